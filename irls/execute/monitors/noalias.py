"""Checks `noalias` on a parameter."""

from irls.execute.faults import Remark
from irls.execute.memory.objects import Allocation
from irls.execute.memory.tags import FROM_INTEGER, Tag, tags_of
from irls.execute.monitors.base import Event, Monitor
from irls.execute.monitors.log import AccessLog
from irls.ir.instructions import CallBase
from irls.semantics.accesses import breaks_noalias

#: libstdc++ moves a vector's elements through the `__restrict` parameters of this template, even
#: elements that point into themselves. A correct program can break that, so it is not checked.
RELOCATION = "_ZSt19__relocate_object_a"


class NoAlias(Monitor):
    def __init__(self, tag: Tag, target: Allocation, name: str, stated: Remark) -> None:
        self._tag, self._target, self._name, self._stated = tag, target, name, stated
        #: The accesses that are not based on the parameter, and those that are.
        self._logs = AccessLog[None](), AccessLog[None]()

    def see(self, event: Event) -> None:
        if event.pointer[0] is not self._target or event.frees or _is_by_cxx_library(event):
            return
        tags = tags_of(event.pointer)
        is_based = self._tag in tags
        if not is_based and FROM_INTEGER in tags and self._tag.exposed:
            return  # It may or may not be based on the parameter.
        for earlier, _ in self._logs[not is_based].overlapping(event):
            if breaks_noalias(earlier.access, event.access, overlap=True, only_one_is_based=True):
                now, then = ("", "not ") if is_based else ("not ", "")
                raise event.fault(
                    f" through a pointer that is {now}based on {self._name}, which is `noalias`,"
                    f" after an access through one that is {then}based on it",
                    Remark(earlier.at, f"this {earlier}, earlier in the call"),
                    self._stated,
                )
        self._logs[is_based].add(event, None)

    def on_stop(self) -> None:
        self._tag.is_live = False


def _is_by_cxx_library(event: Event) -> bool:
    """Where an object points into itself, a model need not use the pointer that libstdc++ does."""
    return isinstance(event.at, CallBase) and (event.at.callee_name or "@_Z").startswith("@_Z")
