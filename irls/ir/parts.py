"""A lit test that `split-file` cuts up is several modules in one file."""

import re
from typing import NamedTuple

from irls.ir.module import Module, per_module
from irls.support.patterns import regex
from irls.syntax.filecheck import read_lit_test
from irls.syntax.outline import Kind

_SEPARATOR = regex(r"^(?:.|//)--- +(\S[^\r\n]*)(?:\r?\n|\Z)", re.MULTILINE)
_ONLY_IN_IR = (Kind.DEFINE, Kind.DECLARE, Kind.GLOBAL, Kind.METADATA, Kind.PROPERTY)


class Part(NamedTuple):
    name: str
    #: Its offset in the whole file.
    start: int
    module: Module

    @property
    def is_ir(self) -> bool:
        if "." in self.name:
            return self.name.endswith(".ll")
        return any(entity.kind in _ONLY_IN_IR for entity in self.module.entities)


@per_module
def parts_of(module: Module) -> list[Part]:
    """Empty unless a RUN line at the top of the file uses `split-file`."""
    if "split-file" not in module.entities[0].text:
        return []
    if not any("split-file" in command for command in read_lit_test(module.source).commands):
        return []
    text = module.source.text
    separators = list(_SEPARATOR.finditer(text))
    ends = [*(each.start() for each in separators[1:]), len(text)]
    return [
        Part(separator[1].strip(), separator.end(), Module.of(text[separator.end() : end]))
        for separator, end in zip(separators, ends, strict=False)
    ]
