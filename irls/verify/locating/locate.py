"""Finds what a complaint of the verifier is about.

The verifier prints values in its own spelling and with its own numbers. An instruction is known
by its tag, a global by its name, and a metadata node or debug record by its likeness to ours.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from irls.ir.function import Function
from irls.ir.instructions import Item
from irls.ir.module import Module
from irls.llvm.verdict import Complaint
from irls.support.caches import cached_property
from irls.support.patterns import regex
from irls.syntax.names import NAME, canonical
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.statements import parse_statements
from irls.syntax.text import Span
from irls.syntax.tokens import scan, split_tokens
from irls.verify.locating.copy import TAG, Copy

_GLOBAL = regex(rf"(?:ptr(?: addrspace\(\d+\))? |declare [^@]*|define [^@]*)?([@$]{NAME})")
_NODE = regex(r"(![-\w$.]+|<0x\w+>) = (.*)")
_NUMBER = regex(r"(?<=[!%#])\d+|<0x\w+>")
_FIELD = regex(r'(?:[^,"(){}]|"[^"]*")+')
_WORD = regex(r"[a-z][a-z0-9]+")
# LLVM's parser gives these at the next token, which may begin another statement.
_ABOUT_PREVIOUS = regex(
    r"^[Ee]xpected (?!top-level|instruction opcode|uselistorder)"
    r"|ordering|cannot be (?:unordered|monotonic)|structure type .* is recursive|^unknown "
)
# Too common, in messages or in IR, to point anywhere.
_EMPTY_WORDS = frozenset(
    """an and are be call declare define for function global have in is label llvm metadata must
    not of on one only or ptr the to type value void with""".split()  # noqa: SIM905
)


class Locator:
    def __init__(self, module: Module, copy: Copy) -> None:
        self._module = module
        self._copy = copy
        self._used: set[tuple[str, Place]] = set()

    def places(self, complaint: Complaint) -> list[Place]:
        """The place to blame and then related ones. Empty if it prints nothing that we know."""
        subjects = complaint.subjects
        instructions = [each for each in map(self._copy.tagged, subjects) if each]
        # Where several are printed, the user comes after what it uses.
        places = [_narrowed(each, complaint) for each in reversed(instructions)]
        named = [canonical(match[1]) for match in map(_GLOBAL.match, subjects) if match]
        functions = [each for each in map(self._module.function, named) if each]
        for subject in subjects:
            if subject.lstrip().startswith("#dbg_") or (
                subject[:2] == "  " and not TAG.search(subject)
            ):
                places += self._like_item(subject, functions, complaint)
        for subject in subjects:
            if node := _NODE.match(subject):
                places += self._like_node(node[1], node[2], complaint)
            elif match := _GLOBAL.match(subject):
                places += self._global(canonical(match[1]), complaint)
        return list(dict.fromkeys(places))

    def by_words(self, complaint: Complaint, culprit: Function | None = None) -> Place:
        """The statement that has most in common with a complaint that points nowhere.

        `culprit` is the function in whose body the fault is known to be.
        """
        if culprit:
            places = [item.place for block in culprit.blocks for item in block.items]
        else:
            places = [
                entity.place(Span(offset, offset + len(statement.text)))
                for entity in self._module.entities
                for offset, statement in parse_statements(entity.text)
            ]
        if not places:
            return self._module.source.place_at(0)
        wanted = _words(complaint.message)
        shared = [_words(place.text) & wanted for place in places]
        counts = Counter(word for words in shared for word in words)
        likeliest = "call" if culprit else " = !{"  # What most rules that name nothing are about.
        printed = [subject.strip() for subject in complaint.subjects]
        scored = [
            (
                sum(1 + 1 / counts[word] for word in words)
                + (5 if any(subject in place.text for subject in printed) else 0)
                + (0.1 if likeliest in place.text else 0),
                place,
            )
            for place, words in zip(places, shared, strict=True)
        ]
        return _narrowed(self._best(scored, complaint), complaint)

    def _best(self, scored: list[tuple[float, Place]], complaint: Complaint) -> Place:
        """Of equally good places, the first that no such complaint has taken."""
        top = max(score for score, _ in scored)
        ties = [place for score, place in scored if score == top]
        place = next((tie for tie in ties if (complaint.message, tie) not in self._used), ties[0])
        self._used.add((complaint.message, place))
        return place

    def _global(self, name: str, complaint: Complaint) -> Iterator[Place]:
        if symbol := self._module.symbol(name):
            narrowed = _narrowed(symbol.place, complaint)
            yield symbol.name_place if narrowed == symbol.place else narrowed
        elif place := self._module.definition_place(name):
            yield place
        else:  # An intrinsic that LLVM declared itself, or renamed for its types.
            while name.count(".") > 1 and not self._module.mentions(name):
                name = name.rpartition(".")[0]
            for entity in self._module.entities:
                if (start := entity.text.find(name)) >= 0 and entity.kind is not Kind.PREAMBLE:
                    yield _token_at(entity, start)
                    return

    def _like_item(
        self, printed: str, functions: list[Function], complaint: Complaint
    ) -> list[Place]:
        """A debug record, which can carry no tag, or a call that LLVM has upgraded."""
        wanted = set(split_tokens(_NUMBER.sub("", printed).replace("#dbg_", "@llvm.dbg.")))
        items: list[Item] = [
            item
            for function in functions or self._module.definitions
            for block in function.blocks
            for item in block.items
            if "@llvm." in item.statement.text or item.statement.rule == "record"
        ]
        scored = [
            (_likeness(wanted, split_tokens(_NUMBER.sub("", text))), item.place)
            for item in items
            for text in [item.statement.text.replace("#dbg_", "@llvm.dbg.")]
        ]
        return [self._best(scored, complaint)] if scored else []

    def _like_node(self, name: str, printed: str, complaint: Complaint) -> list[Place]:
        if name[0] == "!" and not name[1:].isdigit():
            place = self._module.definition_place(name)
            return [place] if place else []
        kind, wanted = _features(printed)
        scored = [
            (_likeness(wanted, features) + (0.01 if place.text == name else 0), place)
            for features, place in self._nodes.get(kind, ())
        ]
        # A node written inside an instruction or another node has no definition to match.
        alike = [(score, place) for score, place in scored if score > (0.9 if kind == "!" else 0.3)]
        return [self._best(alike, complaint)] if alike else []

    @cached_property
    def _nodes(self) -> dict[str, list[tuple[set[str], Place]]]:
        nodes: dict[str, list[tuple[set[str], Place]]] = {}
        for entity in self._module.entities:
            if entity.kind is not Kind.METADATA:
                continue
            ends = [offset for _, offset in entity.definitions[1:]] + [len(entity.text)]
            for (name, start), end in zip(entity.definitions, ends, strict=True):
                if name[1:].isdigit():
                    kind, features = _features(entity.text[start:end].partition("=")[2])
                    place = Place(entity, start, start + len(name))
                    nodes.setdefault(kind, []).append((features, place))
        return nodes


def _features(node: str) -> tuple[str, set[str]]:
    """A node's kind, and its fields without the numbers of other nodes."""
    code = node[: max(node.rfind(")"), node.rfind("}")) + 1]
    kind, *fields = ["".join(part.split()) for part in _FIELD.findall(_NUMBER.sub("", code))] or [
        ""
    ]
    if kind.endswith("!"):  # A tuple, whose order counts.
        fields = [f"{index} {field}" for index, field in enumerate(fields)]
    return kind.removeprefix("distinct"), {kind, *fields}


def _likeness(one: set[str], other: Iterable[str]) -> float:
    others = set(other)
    return len(one & others) / len(one | others)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower())) - _EMPTY_WORDS


def _narrowed(statement: Place, complaint: Complaint) -> Place:
    """The attribute that a complaint quotes, if the statement has it just once."""
    for quoted in re.findall(r"""['"]([-\w]+)""", complaint.message)[:1]:
        found = [(at, token) for at, token in scan(statement.text) if token.strip('"') == quoted]
        if len(found) == 1:
            start = statement.start + found[0][0]
            return Place(statement.entity, start, start + len(found[0][1]))
    return statement


def _token_at(entity: Entity, offset: int) -> Place:
    start, token = next(scan(entity.text, offset), (offset, ""))
    return Place(entity, start, start + len(token))


def blamed_token(place: Place, message: str, module: Module) -> Place:
    """The token for a parse error. LLVM often stops at the one after the statement at fault."""
    entity, offset = place.entity, place.start
    statements = [(start, each) for start, each in parse_statements(entity.text) if start <= offset]
    inside = bool(statements) and offset < statements[-1][0] + len(statements[-1][1].text)
    at_start = inside and offset == statements[-1][0]
    if inside and not (at_start and _ABOUT_PREVIOUS.search(message)):
        return _token_at(entity, offset)
    earlier = statements[:-1] if at_start else statements
    index = module.source.index_of(entity)
    while not earlier and index > 0:
        index -= 1
        entity = module.entities[index]
        earlier = list(parse_statements(entity.text))
    if not earlier:
        return _token_at(place.entity, offset)
    start, statement = earlier[-1]
    return Place(entity, start, start + len(statement.text))
