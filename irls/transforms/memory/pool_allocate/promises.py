"""Takes back the attributes that pool calls make untrue.

They read and write a descriptor, take a lock, and free. That holds for the function that makes
them, for each call of it, and so on up through its callers.
"""

from collections.abc import Container, Iterable

from irls.ir.attributes import Attributes
from irls.ir.function import Function
from irls.ir.references import direct_calls
from irls.rewrite.attributes import withdraw
from irls.rewrite.draft import FunctionDraft
from irls.rewrite.line import Line
from irls.rewrite.promises import with_callers
from irls.rewrite.rewriter import Rewriter
from irls.syntax.outline import Entity

_OF_EFFECTS = frozenset(
    {"memory", "nofree", "nosync", "speculatable", "readnone", "readonly", "writeonly"}
    | {"argmemonly", "inaccessiblememonly", "inaccessiblemem_or_argmemonly"}
)
_OF_ALLOCATORS = frozenset({"allocsize", "allockind", '"alloc-family"', "builtin"})


class Promises:
    def __init__(self, rewriter: Rewriter, faulty: Container[Entity]) -> None:
        self._faulty = faulty
        self._rewriter = rewriter
        self._module = rewriter.module
        self._clones: dict[Function, FunctionDraft] = {}

    def note_clone(self, draft: FunctionDraft) -> None:
        self._clones[draft.function] = draft

    def withdraw(self, line: Line, of_allocator: bool = False) -> None:
        """From a header or a call."""
        untrue = _OF_EFFECTS | _OF_ALLOCATORS if of_allocator else _OF_EFFECTS
        withdraw(line, self._rewriter, untrue)

    def withdraw_from_callers(self, functions: Iterable[Function]) -> None:
        seen: set[Function] = set()
        for changed in functions:
            for function in with_callers(changed, self._module, seen):
                if self._must_edit(function, function.attributes):
                    self.withdraw(self._rewriter.edit(function).header)
                for call in direct_calls(function, self._module):
                    if clone := self._clones.get(call.function):
                        self.withdraw(clone.line(call))
                    if self._must_edit(call.function, call.attributes):
                        self.withdraw(self._rewriter.edit(call.function).line(call))

    def _must_edit(self, function: Function, attributes: Attributes) -> bool:
        """A function with an error cannot be rewritten."""
        is_sound = function.entity not in self._faulty and not function.body.broken
        return is_sound and not _OF_EFFECTS.isdisjoint(self._module.expand(attributes))
