"""Carries a rename over to the checks and RUN lines that spell the name.

A check may spell it as IR does, as part of a name that a pass derives from it, or bare, as
assembly and reports do. Where a spelling might mean something else it stays, and we say so.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irls.ide.checks.outdating import has_checks
from irls.ide.checks.reading import lit_test_of, subjects
from irls.ide.checks.risks import risk_of_renaming
from irls.ide.checks.shell import open_quote, quoted_for_shell
from irls.ir.function import Block, Function
from irls.ir.module import Module, per_module
from irls.ir.opcodes import FAMILIES
from irls.support.caches import cached_property
from irls.syntax.filecheck import Directive, command_texts
from irls.syntax.lit_keywords import KEYWORD
from irls.syntax.names import bare_name, is_numbered, spell, unquote
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.tokens import split_tokens

_NAMED = r'(?P<sigil>[@%$!])(?P<name>"[^"]*+"|[-\w$.]++)'
_PLAIN = re.compile(r"[A-Za-z_.][\w$.]*")
_VARIABLE_HEAD = re.compile(r"\[\[(?:#.*|[^:]*+:?)")
#: What stands before a symbol in assembly, in a report, or as an option's value.
_BEFORE_A_SYMBOL = re.compile(
    r"(?:\b(?:call[lq]?|jmp[lq]?|bl?|jal|tail)\s+|\b(?:[Ff]unction|func|for|of|name):\s+"
    r"|\.(?:globl|type|size|weak|hidden|set|long|quad|word|xword)\s+|['<=]"
    r"|@\{\{.*\}\}|\{\{[^}]*_[^}]*\}\}|gv: .*name: \")$"
)
#: After these, it may also be a word of the sentence.
_BEFORE_A_NAME = re.compile(r"\b(?:[Ff]unction|func|for|of)\s+\"?$")
_AFTER_A_SYMBOL = re.compile(r"['\"]?:\s*(?:$|[#;/@{])|@[A-Za-z]|\(%rip\)|>:")
_BEFORE_A_VALUE = re.compile(r"""(?<!\S)(?!-+(?:passes|p|check-prefix\w*|m\w+|o)=)-[-\w]+=\S*$""")
_BEFORE_A_FUNCTION = re.compile(
    r"(?<!\S)-[-\w]*(?:func|symbol|name|glob|api-list|alias)[-\w]*[= ]\S*$"
)


class Respelling(NamedTuple):
    replacements: list[tuple[Place, str]]
    #: Why the test may fail all the same.
    doubt: str | None = None


def respell(
    old: str, new: str, module: Module, function: Function | None = None, only: Entity | None = None
) -> Respelling:
    """`function` is that of a local. `only` limits the rename to one definition's own checks."""
    owner = function.entity if function else only
    checks = [each for each, subject in subjects(module).items() if owner in (None, subject)]
    if function and sum(each.kind is Kind.DEFINE for each in module.entities) == 1:
        checks = list(subjects(module))
    is_test = subjects(module) or lit_test_of(module).commands
    if not is_test or old[0] in "#^" or (old[0] == "!" and is_numbered(old)):
        return Respelling([])  # LLVM numbers those anew whenever it prints.
    speller = _Speller(old, new, module, function)
    found = [each for check in checks for each in speller.in_check(check)]
    if old[0] == "@" and not only:
        quote = ""
        for line in command_texts(module.source):
            found += speller.in_command(line, quote)
            is_continued = line.text.rstrip().endswith("\\")
            quote = open_quote(line.text, quote) if is_continued else ""
    if function:
        speller.look_beyond(
            [each for each, subject in subjects(module).items() if subject != owner]
        )
    if only or not has_checks(module):
        return Respelling(found, speller.doubt if only else None)
    return Respelling(found, speller.doubt or risk_of_renaming(old, new, module, function))


def _is_safe_in_check(text: str, after: str) -> bool:
    """Not if it would start a pattern, end the comment, or spell a keyword such as `RUN:`."""
    is_pattern = "{{" in text or "[[" in text
    return text.isprintable() and not is_pattern and not KEYWORD.search(text + after[:1])


class _Speller:
    def __init__(self, old: str, new: str, module: Module, function: Function | None) -> None:
        self._module, self._function = module, function
        self._sigil, self._old, self._new = old[0], bare_name(old), bare_name(new)
        self._is_numbered = is_numbered(old)
        self._is_block = bool(function and isinstance(function.body.values.get(old), Block))
        self._spelt = _spelt_in(module)
        self._is_compiled = any(re.search(r"llc\b|llc_", e) for e in lit_test_of(module).commands)
        # A hyphen ends a bare word, as in `.Lend-f`, unless the module has such a name.
        hyphenated = sorted(e for e in (self._old, *self._others) if "-" in e and self._old in e)
        whole = "".join(rf"{re.escape(each)}(?![-\w$.])|" for each in hyphenated)
        self._word = re.compile(rf"{_NAMED}|(?P<bare>{whole}[\w.][\w$.]*+)")
        self._within = re.compile(rf"(?<![A-Za-z0-9]){re.escape(self._old)}(?![A-Za-z0-9])")
        self.doubt: str | None = None

    def in_check(self, check: Directive) -> Iterator[tuple[Place, str]]:
        entity, start, end = check.pattern
        parts = list(check.pattern_parts())
        for match in self._word.finditer(entity.text, start, end):
            part = next((p for _, p in parts if p.start <= match.start() < p.end), None)
            head = part and _VARIABLE_HEAD.match(entity.text, part.start, part.end)
            if head and match.start() < head.end():
                continue
            place = Place(entity, *match.span())
            before, after = entity.text[start : match.start()], entity.text[match.end() : end]
            if match["sigil"]:
                text = self._named(match["sigil"], match["name"], after, check)
            elif self._sigil == "@":
                text = self._symbol(match["bare"], before, after, check)
            else:
                text = self._block_label(match["bare"], before, after, check)
            if text is None:
                self._note_if_like(place, after)
            elif not _is_safe_in_check(text, after):
                self._note(place)
            else:
                yield place, re.sub(r"[][$^*+?(){}|\\]", r"\\\g<0>", text) if part else text

    def in_command(self, line: Place, quote: str) -> Iterator[tuple[Place, str]]:
        """`quote` is the one that an earlier line of the command has left open, if any."""
        entity, start, end = line
        word = re.compile(rf"(?<![-\w$.%/]){re.escape(self._old)}(?![-\w$./])")
        for match in word.finditer(entity.text, start, end):
            place, before = Place(entity, *match.span()), entity.text[start : match.start()]
            is_named = before.endswith("@") or _BEFORE_A_FUNCTION.search(before)
            is_value = _BEFORE_A_VALUE.search(before)
            if (is_named or (is_value and self._is_distinctive)) and _PLAIN.fullmatch(self._new):
                yield place, quoted_for_shell(self._new, open_quote(before, quote))
                if "$" in self._new:  # The option may take a regular expression.
                    self._note(place)
            elif is_named or is_value or self._is_distinctive:
                self._note(place)

    def look_beyond(self, checks: Sequence[Directive]) -> None:
        """Inlining takes a local into other functions, and some checks have no function."""
        spelt = re.compile(rf"(?:%|^|@[\w.]+\.){re.escape(self._old)}(?![A-Za-z_0-9])")
        name = spell("%", self._old)
        for check in checks:
            if match := spelt.search(check.pattern.text):
                subject = subjects(self._module)[check]
                other = subject and self._module.function_of(subject)
                is_inlined = check.pattern.text.startswith(".i", match.end())
                if is_inlined or not (other and name in other.body.values):
                    self._note(check.pattern)

    # The new spelling of one word, or None if it stays

    def _named(self, sigil: str, token: str, after: str, check: Directive) -> str | None:
        name = unquote(token) if token[0] == '"' else token
        # A comdat goes with its function. An undefined one is a pass's, or assembly's immediate.
        is_comdat = (sigil, self._sigil) == ("$", "@") and (
            name == self._old or not self._module.entity(spell("$", name))
        )
        if (sigil, self._sigil) == ("%", "@") and spell("%", name) not in self._spelt.tokens:
            # Passes name blocks, types and allocas after a global.
            stem, *rest = re.split(r"(?=\.(?:exit|Frame))", name)
            is_made = stem == self._old and (rest or self._module.variable(spell("@", stem)))
            return spell("%", self._new + "".join(rest)) if is_made else None
        if sigil == "@" and self._is_block and self._function:  # A region that was extracted
            stem = name.removesuffix(f".{self._old}")
            is_ours = stem != name and re.sub(r"\.[0-9]+$", "", stem) == self._function.name[1:]
            return spell("@", f"{stem}.{self._new}") if is_ours else None
        if sigil != self._sigil and not is_comdat:
            return None
        if name == self._old:
            return spell(sigil, self._new)
        if self._is_numbered or name in self._others:
            return None
        if derived := self._derived(name):
            return spell(sigil, derived)
        # FileCheck is content with the start of a name.
        subject = subjects(self._module)[check]
        is_own = subject and subject.name == spell("@", self._old)
        if is_own and self._old.startswith(name) and not after.strip():
            return spell(sigil, self._new)
        return None

    def _block_label(self, word: str, before: str, after: str, check: Directive) -> str | None:
        if self._is_block and after[:1] == ":" and not before.strip("{^} "):
            named = self._named("%", word, after, check)
            return named and named[1:]
        number, _, name = word.removeprefix("bb.").partition(".")  # As machine IR has it.
        is_ours = self._is_block and word.startswith("bb.") and name == self._old
        return f"bb.{number}.{self._new}" if is_ours else None

    def _symbol(self, word: str, before: str, after: str, check: Directive) -> str | None:
        """A global's name without its sigil."""
        if self._is_numbered or word in self._others:
            return None
        if after[:1] == ":" and f"{word}:" in self._spelt.tokens and not self._is_compiled:
            return None  # The label of a block.
        is_label = check.suffix == "LABEL" and not re.search(r'@[\w"{]', before + after)
        is_quoted = before[-1:] in ("'", '"')
        if is_quoted and self._is_in_a_string and not re.search(r"(?i)function:? .$", before):
            return None
        stands_alone = not (before.strip() or self._is_in_code) and after.strip()[:1] in "("
        is_sure = (
            is_label
            or stands_alone
            or self._is_distinctive
            or _BEFORE_A_SYMBOL.search(before)
            or _AFTER_A_SYMBOL.match(after)
        )
        if not (is_sure or _BEFORE_A_NAME.search(before)):
            return None
        new = self._new if word == self._old else self._derived(word)
        # Each tool has its own way to quote a name.
        if new and not (is_sure and _PLAIN.fullmatch(self._new)):
            self._note(check.pattern)
        return new

    def _derived(self, name: str) -> str | None:
        """Such as `f.cold.1`, `__profc_f` or `_f`, unless a longer name accounts for it."""
        match = self._within.search(name) or re.search(
            rf"(?<=^\.L){re.escape(self._old)}(?![A-Za-z0-9])", name
        )
        if match is None and self._sigil == "%":  # LLVM tells copies apart by a number.
            match = re.match(rf"{re.escape(self._old)}(?<![0-9])(?=[0-9]+$)", name)
        if match is None or name.startswith("llvm."):
            return None
        if any(self._old in each and each in name for each in self._others):
            return None
        head, tail = name[: match.start()], name[match.end() :]
        is_plain = head in ("", "_", ".L") and tail[:1] != "_"
        is_made = self._sigil == "@" and (self._is_distinctive or re.match(r"__|.*\.$", head))
        return head + self._new + tail if is_plain or is_made else None

    # Doubts

    def _note_if_like(self, place: Place, after: str) -> None:
        """A word that stays may still depend on the name, as a part of it or by a pattern."""
        sigil = place.text[0] if place.text[0] in "@%$!" else ""
        word = place.text.removeprefix(sigil).strip('"')
        if word in self._others or sigil not in ("", self._sigil):
            return
        if self._sigil != "@" and not sigil:
            is_like = word == self._old and not self._is_in_code and not self._is_numbered
        elif sigil:
            is_like = self._old in word or (self._old.startswith(word) and after[:1] != "(")
        elif word == self._old:
            is_string = after[:1] == '"' and self._is_in_a_string
            is_label = after[:1] == ":" and f"{word}:" in self._spelt.tokens
            is_like = not (self._is_in_code or is_string or is_label)
        else:
            is_part = len(word) > 3 and word in self._old and word not in self._spelt.words
            is_like = is_part or (
                len(self._old) > 2 and self._old in word and word not in self._spelt.words
            )
        if is_like:
            self._note(place)

    def _note(self, place: Place) -> None:
        line = self._module.source.position_of(place).line + 1
        self.doubt = self.doubt or f"line {line} may still depend on the old name"

    # What else the name could mean

    @cached_property
    def _others(self) -> set[str]:
        names = self._function.body.values if self._function else self._module.names.indices
        return {bare_name(each) for each in names if each[0] == self._sigil} - {self._old}

    @cached_property
    def _is_in_code(self) -> bool:
        return self._old in self._spelt.words

    @cached_property
    def _is_in_a_string(self) -> bool:
        strings = (each for each in self._spelt.tokens if each[-1] == '"' and each[0] in 'c"')
        return any(map(self._within.search, strings))

    @cached_property
    def _is_distinctive(self) -> bool:
        """Whether it could hardly be a mnemonic, a register or a word of a message."""
        is_word = re.fullmatch(r"[A-Za-z][a-z]*|[a-z]{1,3}[0-9]{1,2}|.{,2}", self._old)
        return not (is_word or self._is_in_code or self._is_in_a_string)


class _Spelt(NamedTuple):
    tokens: set[str]
    #: Keywords, types and opcodes.
    words: set[str]


@per_module
def _spelt_in(module: Module) -> _Spelt:
    """What the code has. A summary's strings follow a rename, so they do not count."""
    texts = (each.text for each in module.entities if each.kind is not Kind.SUMMARY)
    tokens = {token for text in texts for token in split_tokens(text)}
    return _Spelt(tokens, {each for each in tokens if each.isidentifier()} | set(FAMILIES))
