"""Completion: the grammar says what can stand at the cursor, and the module which ones exist."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from heapq import nsmallest
from typing import NamedTuple

from irls.analysis.cfg import control_flow
from irls.analysis.dominators import dominators
from irls.ide.completion.context import Context
from irls.ide.completion.intrinsics import intrinsics_for
from irls.ide.navigation.structure import start_with_comment
from irls.ide.reading.cursor import block_at
from irls.ide.wording.glossary import explain_intrinsic, glossary
from irls.ir.function import Block, Function, Parameter
from irls.ir.instructions import Item
from irls.ir.opcodes import FAMILIES, FAST_MATH_FLAGS, PREDICATES, Family
from irls.ir.types import FLOAT_BITS, I1, PTR, FunctionType, PointerType, Type
from irls.syntax.grammar import llvm_grammar
from irls.syntax.names import NAME, canonical, is_numbered
from irls.syntax.outline import Entity, Kind
from irls.syntax.text import Edit, abbreviate

#: With more than this, the editor is told to ask again as the word grows.
MOST = 200

_TYPES = ("i1", "i8", "i16", "i32", "i64", "i128", "ptr", "void", *FLOAT_BITS)
_TOP_LEVEL = (
    "define",
    "declare",
    "attributes",
    "source_filename",
    "target datalayout",
    "target triple",
)
_ORDERINGS = ("unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst")
_FAST_MATH = ("fast", *FAST_MATH_FLAGS)
_FLAGS = {
    **dict.fromkeys(("add", "sub", "mul", "shl", "trunc"), ("nsw", "nuw")),
    **dict.fromkeys(("udiv", "sdiv", "lshr", "ashr"), ("exact",)),
    **dict.fromkeys(("fadd", "fsub", "fmul", "fdiv", "frem", "fneg"), _FAST_MATH),
    **dict.fromkeys(("zext", "uitofp"), ("nneg",)),
    **dict.fromkeys(("load", "store"), ("volatile", "atomic")),
    "or": ("disjoint",),
    "getelementptr": ("inbounds", "nuw", "nusw"),
    "icmp": (*PREDICATES["icmp"], "samesign"),
    "fcmp": (*PREDICATES["fcmp"], *_FAST_MATH),
    "cmpxchg": ("weak", "volatile"),
    "atomicrmw": ("xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin"),
    "fence": _ORDERINGS[2:],
}
_NO_RESULT = frozenset(
    {"store", "fence", *(opcode for opcode, family in FAMILIES.items() if family is Family.CONTROL)}
)
# Words that join the parts of a statement, offered wherever the grammar takes them.
_JOINING_WORDS = ("to", "label", "unwind", "align", "within", "from", "caller", "cleanup", "x")
_INCOMING_BLOCK = re.compile(rf",\s*(%{NAME})\s*\]")


class Sort(Enum):
    VALUE = auto()
    LABEL = auto()
    FUNCTION = auto()
    GLOBAL = auto()
    TYPE = auto()
    CONSTANT = auto()
    KEYWORD = auto()
    REFERENCE = auto()


class Completion(NamedTuple):
    text: str
    sort: Sort
    #: Lower comes first.
    rank: int
    detail: str | None = None
    #: Markdown.
    documentation: str | None = None
    #: What else accepting it does: add a declaration.
    edit: Edit | None = None


def complete(context: Context) -> tuple[list[Completion], bool]:
    """The best ones in order, and whether some were left out."""
    word = context.word.text
    sigil = word[0] if word[:1] in ("%", "@", "!", "#", "$") else ""
    found = {each.text: each for each in _candidates(context) if each.text.startswith(sigil)}
    # The editor filters a short list itself, and in its own fuzzy way.
    is_long = len(found) >= MOST
    wanted = word.removeprefix(sigil).lower() if is_long else ""
    matches = (each for each in found.values() if wanted in each.text.lower())
    return nsmallest(MOST, matches, key=lambda each: each.rank), is_long


def _candidates(context: Context) -> Iterator[Completion]:
    expected, function, tokens = context.expected, context.function, context.tokens
    if function and (not tokens or tokens[1:] == ["="]):
        yield from _opcodes(has_result=bool(tokens))
    elif not tokens:
        yield from (_keyword(word, "keywords") for word in _TOP_LEVEL)
    elif function and _takes_a_label(context):
        yield from _labels(context, function)
    else:
        if "GLOBAL" in expected and "CONSTANT" in expected and "META_ID" not in expected:
            yield from _values(context)
        if "TYPE" in expected:
            yield from _types(context)
        yield from _references(context)
        yield from _words(context)


def _keyword(word: str, topic: str, rank: int = 5) -> Completion:
    entry = glossary()[topic].get(word)
    return Completion(word, Sort.KEYWORD, rank, documentation=entry.markdown if entry else None)


def _opcodes(has_result: bool) -> Iterator[Completion]:
    for opcode, family in FAMILIES.items():
        stands_alone = opcode in _NO_RESULT or family is Family.CALL
        if not has_result or opcode not in _NO_RESULT:
            yield _keyword(opcode, "opcodes", rank=0 if has_result or stands_alone else 1)
    yield from (_keyword(word, "flags") for word in ("tail", "musttail", "notail"))


def _words(context: Context) -> Iterator[Completion]:
    grammar, expected, opcode = llvm_grammar(), context.expected, context.opcode
    others = ("call",) if context.function else ("global", "constant", "alias", "type", "comdat")
    for word in (*_JOINING_WORDS, *others):
        if grammar.kind(word) in expected and (word != "label" or "TYPE" not in expected):
            yield _keyword(word, "keywords")
    if context.previous == "br":
        yield _keyword("label", "keywords", rank=0)
    if "WORD" not in expected or context.word.entity.kind in (Kind.METADATA, Kind.SUMMARY):
        return
    if opcode and FAMILIES[opcode] is not Family.CALL:
        flags = _ORDERINGS if "SYNCSCOPE" in expected else _FLAGS.get(opcode, ())
        for flag in (each for each in flags if each not in context.tokens[-3:]):
            is_predicate = flag in PREDICATES.get(opcode, ())
            yield _keyword(flag, opcode if is_predicate else "flags", 0 if is_predicate else 5)
        return
    if context.word.entity.kind is Kind.ATTRIBUTES or context.previous == ")":
        topics = ["function_attributes"]
    elif len(context.open_lists) > 1:
        topics = ["parameter_attributes"]
    elif opcode:
        topics = ["parameter_attributes"] if "TYPE" in expected else ["function_attributes"]
    else:
        topics = ["modifiers"] if "(" not in context.tokens else ["function_attributes"]
    yield from (_keyword(word, topic, 6) for topic in topics for word in glossary()[topic])


def _types(context: Context) -> Iterator[Completion]:
    wanted = _wanted_type(context)
    if wanted:
        yield Completion(str(wanted), Sort.TYPE, 0)
    others = (name for name in _TYPES if name != str(wanted))
    yield from (Completion(name, Sort.TYPE, 1) for name in others)
    for entity in context.module.entities:
        if entity.kind is Kind.TYPE and entity.name and entity.name != str(wanted):
            yield Completion(entity.name, Sort.TYPE, 2, abbreviate(entity.text.partition("=")[2]))


def _wanted_type(context: Context) -> Type | None:
    if context.previous == "ret" and context.function:
        return context.function.stated_type
    if context.previous in ("br", "select"):
        return I1
    if context.previous == "," and context.opcode in ("load", "store"):
        return PTR
    elements = context.open_lists[-1]
    name = context.tokens[elements[0] - 2] if elements[0] > 1 else ""
    callee = context.module.function(canonical(name)) if name[1:] and name[0] == "@" else None
    if context.opcode and callee and len(elements) <= len(callee.parameters):
        return callee.parameters[len(elements) - 1].type
    return None


def _references(context: Context) -> Iterator[Completion]:
    module, expected = context.module, context.expected
    for kind, token in ((Kind.ATTRIBUTES, "GROUP"), (Kind.COMDAT, "COMDAT_NAME")):
        if token in expected and context.word.text[:1] in ("#", "$"):
            for entity in (each for each in module.entities if each.kind is kind):
                detail = abbreviate(entity.text.partition("=")[2])
                yield Completion(entity.name or "", Sort.REFERENCE, 0, detail)
    if not context.word.text.startswith("!"):
        return
    if "META_ID" in expected:
        numbered = (n for n in module.names.metadata if n.startswith(context.word.text))
        names = nsmallest(MOST, filter(is_numbered, numbered), key=lambda n: (len(n), n))
        yield from (Completion(name, Sort.REFERENCE, 0) for name in names)
    elif context.previous == ",":
        kinds = (w for w in glossary()["metadata"] if w.islower() and "module" not in w)
        yield from (_keyword(word, "metadata") for word in kinds)


# Labels


def _takes_a_label(context: Context) -> bool:
    """`label` is also a type, so by the grammar any value could follow it."""
    return context.previous == "label" or context.expected == {"LOCAL"}


def _labels(context: Context, function: Function) -> Iterator[Completion]:
    block = block_at(function, context.start)
    if context.opcode == "phi" and block:
        listed = _INCOMING_BLOCK.findall(" ".join(context.tokens) + " | " + context.rest_of_line)
        predecessors = control_flow(function).predecessors[block]
        for each in predecessors:
            yield Completion(each.name, Sort.LABEL, int(each.name in listed), "predecessor")
        if predecessors:
            return
    # Nothing may branch to the entry.
    for each in function.blocks[context.opcode != "phi" :]:
        yield Completion(each.name, Sort.LABEL, int(each.offset <= context.start), "label")


# Values


def _values(context: Context) -> Iterator[Completion]:
    stated, same = context.stated_type, context.module.types.same
    is_callee = context.opcode in ("call", "invoke", "callbr") and len(context.open_lists) == 1
    wanted = PTR if is_callee else stated
    for value in _available(context, context.function) if context.function else ():
        fits = wanted and value.type and same(value.type, wanted)
        rank = 4 if not fits else 2 if is_callee else 0
        yield Completion(value.name or "", Sort.VALUE, rank, str(value.type or "") or None)
    if is_callee:
        yield from _callees(context, stated.result if isinstance(stated, FunctionType) else stated)
        return
    is_pointer = isinstance(wanted, PointerType)
    if context.word.text[:1] == "@" or (is_pointer and context.word.text[:1] != "%"):
        for entity in _globals(context):
            if not (entity.name or "").startswith("@llvm."):
                yield _global(entity, 1 if entity.kind is Kind.GLOBAL else 2)
    constants = ("null",) if is_pointer else ("true", "false") if wanted == I1 else ()
    for word in (*constants, "poison", "undef", "zeroinitializer"):
        yield _keyword(word, "keywords", 3)._replace(sort=Sort.CONSTANT)


def _available(context: Context, function: Function) -> list[Parameter | Item]:
    """The values that dominate the cursor, the nearest first."""
    block = block_at(function, context.start)
    values = [v for v in function.body.definitions if not isinstance(v, Block)]
    values.sort(key=lambda v: abs(context.start - v.offset) if isinstance(v, Item) else 1 << 60)
    cfg = control_flow(function)
    # Everything dominates an unreachable block, but here a branch is just not written yet.
    if block is None or not cfg.is_reachable(block):
        return [v for v in values if isinstance(v, Parameter) or v.offset < context.start]
    tree = dominators(function)
    if context.opcode == "phi":
        sources = _incoming_blocks(context, block)
        return [v for v in values if any(tree.is_available_on_edge(v, s, block) for s in sources)]
    here = Item(function.statement, context.start, block)
    return [value for value in values if tree.is_available(value, here)]


def _incoming_blocks(context: Context, block: Block) -> list[Block]:
    """The predecessor that this entry of a phi names, or else any."""
    cfg = control_flow(block.function)
    after = context.rest_of_line[context.whole_word.end - context.word.end :]
    named = _INCOMING_BLOCK.match(after.lstrip())
    predecessors = list(dict.fromkeys(filter(cfg.is_reachable, cfg.predecessors[block])))
    return [p for p in predecessors if named and p.name == canonical(named[1])] or predecessors[:50]


def _globals(context: Context) -> Iterator[Entity]:
    kinds = (Kind.DEFINE, Kind.DECLARE, Kind.GLOBAL)
    return (each for each in context.module.entities if each.kind in kinds and each.name)


def _global(entity: Entity, rank: int) -> Completion:
    """Its detail is cut from the text, since parsing thousands of headers would be felt."""
    start, end = entity.name_span
    after = entity.text[end : end + 200].partition("\n")[0].rstrip("{ \r")
    if entity.kind is Kind.GLOBAL:
        return Completion(entity.name or "", Sort.GLOBAL, rank, after.lstrip(" =")[:80])
    result = entity.text[:start].rstrip()
    result = result[result.rfind("{" if result.endswith("}") else " ") :].strip()
    return Completion(entity.name or "", Sort.FUNCTION, rank, f"{result} {after[:80]}")


def _callees(context: Context, result: Type | None) -> Iterator[Completion]:
    module, returned = context.module, str(result)
    for entity in _globals(context):
        if entity.kind is not Kind.GLOBAL:
            fits = entity.text[: entity.name_span.start].rstrip().endswith(f" {returned}")
            yield _global(entity, 0 if fits else 3)
    at = start_with_comment(context.word.entity, module.source)
    for name, intrinsic in intrinsics_for(returned, context.rest_of_line).items():
        if module.entity(name) is None:
            entry = explain_intrinsic(name)
            yield Completion(
                name,
                Sort.FUNCTION,
                1 if intrinsic.result == returned else 5,
                f"{intrinsic.result} ({', '.join(intrinsic.parameters)})",
                entry.markdown if entry else None,
                Edit(at, at, intrinsic.declaration + module.source.newline * 2),
            )
