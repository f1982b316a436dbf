"""Each pointer to the array becomes one for each field that is reached through it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from irls.ir.constants import Global, Null
from irls.ir.instructions import Call, ICmp, Instruction, Item, Load, Phi, Store
from irls.ir.symbol import Variable
from irls.ir.types import PTR, Type
from irls.ir.values import Value
from irls.rewrite.rewriter import Rewriter
from irls.rewrite.variables import Successor, replace_variable
from irls.transforms.memory.split_heap.allocation import Allocation, free_for
from irls.transforms.memory.splitting import variables
from irls.transforms.memory.splitting.addresses import Access, Hop, build_address
from irls.transforms.memory.splitting.calls import calling_like
from irls.transforms.memory.splitting.threads import piece_behind

#: For each old pointer to the array, the new ones by field.
Arrays = Mapping[Value, Mapping[int, Value]]


class FieldAccess(NamedTuple):
    access: Access
    root: Instruction
    field: int
    #: The way from the start of the field's array.
    hops: tuple[Hop, ...]
    alignment: int


@dataclass(frozen=True)
class SplitHeap:
    variable: Variable
    fields: Mapping[int, Type]
    allocation: Allocation
    #: The loads of the global, the allocation, and the phis of these.
    roots: Sequence[Instruction]
    #: The stores to the global, the null tests and the calls of `free`.
    users: Sequence[Instruction]
    accesses: Sequence[FieldAccess]
    obsolete: Sequence[Instruction]
    debug_uses: Sequence[Item]

    def apply(self, rewriter: Rewriter) -> None:
        variable = self.variable
        holders = variables.name_pieces(variable, list(self.fields), rewriter)
        alignment = variable.attributes.integer("align")
        successors = (Successor(each.name, Null(), alignment) for each in holders.values())
        replace_variable(variable, successors, rewriter)
        variables.forget_in_debug_info(variable, self.debug_uses, rewriter)
        rewriter.declare(free_for(self.allocation.call, rewriter.module))

        arrays: Arrays = {
            root: {
                i: rewriter.edit(root.function).fresh_value(PTR, root, f".{i}")
                for i in sorted(fields)
            }
            for root, fields in self._needed_fields().items()
        }
        for root in self.roots:
            self._split_root(root, arrays, holders, rewriter)
        for user in self.users:
            self._split_user(user, arrays, holders, rewriter)
        self._redirect_accesses(arrays, rewriter)
        rewriter.erase(*self.roots, *self.obsolete)

    def _needed_fields(self) -> dict[Instruction, set[int]]:
        needed: dict[Instruction, set[int]] = {root: set() for root in self.roots}
        pending: list[tuple[Value, int]] = [(each.root, each.field) for each in self.accesses]
        pending += [(self.allocation.call, field) for field in self.fields]
        for user in self.users:
            fields = list(self.fields)[: 1 if isinstance(user, ICmp) else None]
            pending += [(root, field) for root in user.operands for field in fields]
        while pending:
            root, field = pending.pop()
            if isinstance(root, Instruction) and root in needed and field not in needed[root]:
                needed[root].add(field)
                pending += [(source, field) for source in root.operands]
        return needed

    def _split_root(
        self, root: Instruction, arrays: Arrays, holders: Mapping[int, Global], rewriter: Rewriter
    ) -> None:
        if root is self.allocation.call:
            sizes = {i: rewriter.module.layout.size(type_) for i, type_ in self.fields.items()}
            self.allocation.split(sizes, arrays[root], rewriter)
        for field, array in arrays[root].items():
            build = rewriter.before(root).defining(array)
            if isinstance(root, Phi):
                build.phi(PTR, [(_part(v, field, arrays), b.name) for v, b in root.incoming])
            elif isinstance(root, Load):
                holder = piece_behind(root.address, holders[field], field, rewriter)
                build.load(PTR, holder, root.alignment)

    def _split_user(
        self, user: Instruction, arrays: Arrays, holders: Mapping[int, Global], rewriter: Rewriter
    ) -> None:
        if isinstance(user, ICmp):  # The pointers are null together, so one stands for all.
            position = 0 if user.lhs.is_local else 1
            first = _part(user.operands[position], min(self.fields), arrays)
            rewriter.line(user).set_operand(position, first)
            return
        free = free_for(self.allocation.call, rewriter.module)
        for field, holder in holders.items():
            if isinstance(user, Store):
                array = _part(user.value, field, arrays)
                address = piece_behind(user.address, holder, field, rewriter)
                rewriter.before(user).store(array, address, user.alignment)
            elif isinstance(user, Call):
                calling_like(user, rewriter).call(free, _part(user.arguments[0], field, arrays))
        rewriter.erase(user)

    def _redirect_accesses(self, arrays: Arrays, rewriter: Rewriter) -> None:
        pointers: dict[object, Value] = {}
        for access, root, field, hops, alignment in self.accesses:
            if (key := (root, access.use.value, field, hops)) not in pointers:
                array = arrays[root][field]
                pointers[key] = build_address(access, array, hops, f".{field}", rewriter)
            access.redirect(pointers[key], alignment, rewriter)


def _part(pointer: Value, field: int, arrays: Arrays) -> Value:
    """What stands for a pointer to the array in one field. A constant stands for itself."""
    return arrays[pointer][field] if pointer.is_local else pointer
