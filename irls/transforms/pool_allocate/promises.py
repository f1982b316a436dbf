"""Takes back the attributes that pool calls make untrue.

They read and write a descriptor, take a lock, and free. That holds for the function that makes
them, for each call of it, and so on up through its callers.
"""

from collections.abc import Iterable
from itertools import count

from irls.analysis.references import direct_calls
from irls.ir.attributes import Attribute, Attributes, read_attributes
from irls.ir.function import Function
from irls.rewrite.draft import FunctionDraft, Line
from irls.rewrite.rewriter import Rewriter
from irls.syntax.outline import Kind
from irls.syntax.text import Edit

_OF_EFFECTS = frozenset(
    {"memory", "nofree", "nosync", "speculatable", "readnone", "readonly", "writeonly"}
    | {"argmemonly", "inaccessiblememonly", "inaccessiblemem_or_argmemonly"}
)
_OF_ALLOCATORS = frozenset({"allocsize", "allockind", '"alloc-family"', "builtin"})


class Promises:
    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter = rewriter
        self._module = rewriter.module
        self._clones: dict[Function, FunctionDraft] = {}
        self._groups: dict[str, str] = {}
        self._last_group = None
        numbers = [-1]
        for entity in self._module.entities:
            if entity.kind is Kind.ATTRIBUTES and entity.name:
                numbers.append(int(entity.name[1:]))
                self._last_group = entity
        self._numbers = count(max(numbers) + 1)

    def note_clone(self, draft: FunctionDraft) -> None:
        self._clones[draft.function] = draft

    def withdraw(self, line: Line, of_allocator: bool = False) -> None:
        """From a header or a call."""
        untrue = _OF_EFFECTS | _OF_ALLOCATORS if of_allocator else _OF_EFFECTS
        for attribute in reversed(list(_function_attributes(line).values())):
            members = self._module.expand(Attributes([attribute]))
            kept = [each for name, each in members.items() if name not in untrue]
            if members and not kept:
                line.remove([_function_attributes(line)[attribute.name]])
            elif len(kept) < len(members):
                line.edit([Edit(*attribute.span, self._group_of(kept))])

    def withdraw_from_callers(self, functions: Iterable[Function]) -> None:
        pending = list(functions)
        seen = set(pending)
        for function in pending:
            for call in direct_calls(function, self._module):
                caller = call.function
                if clone := self._clones.get(caller):
                    self.withdraw(clone.line(call))
                if self._has_promise(call.op.attributes):
                    self.withdraw(self._rewriter.edit(caller).line(call))
                if caller not in seen:
                    seen.add(caller)
                    pending.append(caller)
                    if self._has_promise(caller.attributes):
                        self.withdraw(self._rewriter.edit(caller).header)

    def _has_promise(self, attributes: Attributes) -> bool:
        return not _OF_EFFECTS.isdisjoint(self._module.expand(attributes))

    def _group_of(self, attributes: list[Attribute]) -> str:
        """A new group, since other functions may share the old one."""
        text = " ".join(attribute.text for attribute in attributes)
        if text not in self._groups:
            name = self._groups[text] = f"#{next(self._numbers)}"
            assert self._last_group
            self._rewriter.add(f"attributes {name} = {{ {text} }}", self._last_group)
        return self._groups[text]


def _function_attributes(line: Line) -> Attributes:
    if (parameters := line.statement.tree.child("parameters")) is None:
        return line.op.attributes
    following = (node for node in line.statement.tree.children if node.first > parameters.last)
    return read_attributes(line.statement, following)
