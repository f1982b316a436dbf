"""Adds functions that are written out in IR, in a file of the package.

In that file, `;; TITLE` starts a template: the declarations that it needs, and then one definition.
`$name` is the new function's, and `$parameters` a list such as `i64 %a, ptr %b`.
"""

import re
from collections.abc import Sequence
from importlib.resources import files
from string import Template, ascii_lowercase

from irls.ir.types import Type
from irls.rewrite.rewriter import Rewriter

_TEMPLATE = re.compile(r"^;; (\w+)\n((?:declare .*\n)*)(define (?:.*\n)*?\})$", re.MULTILINE)
_DECLARATION = re.compile(r"declare [^@]*(@[^(]*).*")


class Templates:
    def __init__(self, package: str, file: str, rewriter: Rewriter) -> None:
        text = files(package).joinpath(file).read_text(encoding="utf-8")
        self._templates = {title: parts for title, *parts in _TEMPLATE.findall(text)}
        self._rewriter = rewriter

    def add(self, title: str, name: str, parameters: Sequence[Type] = (), **others: str) -> None:
        declarations, definition = self._templates[title]
        pairs = zip(parameters, ascii_lowercase, strict=False)
        listed = ", ".join(f"{type_} %{letter}" for type_, letter in pairs)
        text = Template(definition).substitute(others, name=name, parameters=listed)
        newline = self._rewriter.module.source.newline
        self._rewriter.add_function_text(name, text.replace("\n", newline))
        for match in _DECLARATION.finditer(declarations):
            self._rewriter.add_declaration_text(match[1], match[0])
