"""Plain aliases for the functions whose names `opt` cannot take in an option or report clearly.

LLVM writes a name into its log without quotes, so one with a comma, a bracket or a line end is
ambiguous there. Such a function goes by an alias while `opt` runs.
"""

import re

from irls.explore.log import Dump, Event, Invalidated, Message, Run
from irls.syntax.names import bare_name, quote, spell
from irls.syntax.text import Edit, apply_edits
from irls.syntax.tokens import find_in_code

FILTER = "-filter-print-funcs="

_QUOTED_DEFINITION = re.compile(r'\bdefine\b[^@;]*+(@"[^"]*+")')
_ODD_CHARACTER = re.compile(r"[^-\w$.?@<>:]", re.ASCII)
_ALIAS = re.compile(r"irls\.[0-9]+\.alias")
#: A string or a name. The `$` before a comdat's name is not part of it.
_WORD = re.compile(r'"[^"\n]*+"|[-\w.][-\w$.]*+', re.ASCII)


class Aliases:
    def __init__(self, text: str) -> None:
        defined = map(bare_name, _QUOTED_DEFINITION.findall(text)) if '@"' in text else ()
        odd = dict.fromkeys(filter(_ODD_CHARACTER.search, defined))
        self._alias_of = {name: f"irls.{number}.alias" for number, name in enumerate(odd)}
        self._name_of = {alias: name for name, alias in self._alias_of.items()}

    def apply_to_module(self, text: str) -> str:
        """A comdat of the same name is renamed with its function."""
        if not self._alias_of:
            return text
        edits = [
            Edit(*match.span(), match[0][0] + alias)
            for match in find_in_code(r'[@$]"[^"]*+"', text)
            if (alias := self._alias_of.get(bare_name(match[0])))
        ]
        return apply_edits(text, edits)

    def apply_to_option(self, option: str) -> str:
        if option.startswith(FILTER) and (alias := self._alias_of.get(option[len(FILTER) :])):
            return FILTER + alias
        return option

    def restore_module(self, text: str) -> str:
        """It also restores the names that a pass has derived from an alias."""
        return _WORD.sub(self._restore_word, text) if self._name_of else text

    def restore_event(self, event: Event) -> Event:
        match event:
            case Run():
                return self._restore_run(event)
            case Dump(run, moment, text):
                return Dump(self._restore_run(run), moment, self.restore_module(text))
            case Invalidated(run):
                return Invalidated(self._restore_run(run))
        return Message(event.run and self._restore_run(event.run), self._restore(event.text))

    def _restore_run(self, run: Run) -> Run:
        if self._name_of and run.function:
            return run._replace(real_name=spell("@", self._restore(bare_name(run.function))))
        return run

    def _restore_word(self, match: re.Match[str]) -> str:
        word = match[0]
        restored = _ALIAS.sub(lambda alias: quote(self._restore(alias[0]))[1:-1], word)
        return restored if restored == word or word[0] == '"' else f'"{restored}"'

    def _restore(self, text: str) -> str:
        return _ALIAS.sub(lambda alias: self._name_of.get(alias[0], alias[0]), text)
