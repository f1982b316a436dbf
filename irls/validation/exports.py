"""What other modules can see of a module's variables, and may assume of its functions."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from irls.explore.printed import Printed, as_module, header_of, own_text
from irls.ir.layout import UnsizedError
from irls.ir.module import Module
from irls.prover.comparing.annotations import Treatment, treatment
from irls.validation.whole_module import without_local_unnamed_addr

_EXPORTED = re.compile(r'(?:@"[^"]*"|@\S+) = (?!internal|private|extern|linkonce|available_ext)')
_ALIGNMENT = re.compile(r", align (\d+)(?=$|, !)", re.MULTILINE)
#: The linker may take another module's definition. Even an ODR one may be optimized differently.
_INEXACT = re.compile(r"define (?:weak|linkonce|available_externally)")


class Export(NamedTuple):
    #: Its code, and that of the types and variables that it reaches, without alignments.
    contents: list[str]
    alignment: int

    def is_kept_by(self, new: "Export | None") -> bool:
        """A pass may align a variable more."""
        return bool(new and new.contents == self.contents and new.alignment >= self.alignment)


def exports_of(module: Printed) -> Mapping[str, Export]:
    """For each variable and alias that is exported."""
    found = {}
    texts: dict[str, str] = {}
    for name in module.globals:
        if not _EXPORTED.match(module.first_line(name)):
            continue
        parts = without_local_unnamed_addr(module.excerpt([name], ())[0])
        data = [each for each, code in parts.items() if code[:1] in ("@", "%")]
        for each in (each for each in data if each not in texts):
            texts[each] = _ALIGNMENT.sub("", own_text(each, parts))
        stated = _ALIGNMENT.search(parts[name])
        alignment = int(stated[1]) if stated else _natural_alignment(name, as_module(parts))
        found[name] = Export([texts[each] for each in data], alignment)
    return found


def _natural_alignment(name: str, text: str) -> int:
    module = Module.of(text)
    variable = module.variable(name)
    if not variable or variable.is_alias or not variable.stated_type:
        return 1
    try:
        return module.layout.alignment(variable.stated_type)
    except UnsizedError:
        return 1


def new_promise(was: str, now: str) -> str | None:
    """An attribute that a header has gained, if the body that would prove it may be replaced."""
    if was == now or not _INEXACT.match(now):
        return None
    return min((word for _, word in _promises(now) - _promises(was)), default=None)


def _promises(line: str) -> set[tuple[int, str]]:
    function = header_of(line)
    listed = function.attributes, function.result_attributes
    return {
        (place, str(attribute))
        for place, attributes in enumerate((*listed, *(e.attributes for e in function.parameters)))
        for name, attribute in attributes.items()
        if name[0] != '"' and name != "local_unnamed_addr"
        if treatment(name) is not Treatment.HARMLESS
    }
