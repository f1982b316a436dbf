"""Each pointer to the array becomes one for each field that is reached through it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from irls.ir.function import Instruction, Item
from irls.ir.layout import layout_of
from irls.ir.operation import Operand
from irls.ir.symbol import Variable
from irls.ir.types import PTR, Type
from irls.rewrite.draft import format_incoming
from irls.rewrite.rewriter import Rewriter
from irls.transforms.memory.split_heap.allocation import Allocation, call_like, free_head
from irls.transforms.memory.splitting import variables
from irls.transforms.memory.splitting.addresses import Access, Hop, emit, emit_address

#: For each old pointer to the array, the names of the new ones by field.
Names = Mapping[Instruction, Mapping[int, str]]


class FieldAccess(NamedTuple):
    access: Access
    root: Instruction
    field: int
    #: The way from the start of the field's array.
    hops: Sequence[Hop]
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
        globals_ = variables.name_pieces(variable, list(self.fields), rewriter)
        stated = variable.attributes.get("align")
        definitions = [
            variables.define_piece(variable, name, PTR, "null", stated.integer if stated else None)
            for name in globals_.values()
        ]
        variables.replace_definition(variable, definitions, rewriter)
        variables.forget_in_debug_info(variable, self.debug_uses, rewriter)
        rewriter.declare("@free", f"declare {self._free(rewriter)}(ptr)")

        names = {
            root: {
                i: rewriter.edit(root.function).fresh(root.name, f".{i}") for i in sorted(fields)
            }
            for root, fields in self._needed_fields().items()
        }
        for root in self.roots:
            self._split_root(root, names, globals_, rewriter)
        for user in self.users:
            self._split_user(user, names, globals_, rewriter)
        self._redirect_accesses(names, rewriter)
        for instruction in (*self.roots, *self.obsolete):
            rewriter.edit(instruction.function).line(instruction).erase()

    def _free(self, rewriter: Rewriter) -> str:
        return free_head(self.allocation.call, rewriter.module)

    def _needed_fields(self) -> dict[Instruction, set[int]]:
        needed: dict[Instruction, set[int]] = {root: set() for root in self.roots}
        pending = [(each.root, each.field) for each in self.accesses]
        pending += [(self.allocation.call, field) for field in self.fields]
        for user in self.users:
            fields = list(self.fields)[: 1 if user.opcode == "icmp" else None]
            pending += [(root, field) for root in _sources(user) for field in fields]
        while pending:
            root, field = pending.pop()
            if root in needed and field not in needed[root]:
                needed[root].add(field)
                pending += [(source, field) for source in _sources(root)]
        return needed

    def _split_root(
        self, root: Instruction, names: Names, globals_: Mapping[int, str], rewriter: Rewriter
    ) -> None:
        draft = rewriter.edit(root.function)
        if root is self.allocation.call:
            layout = layout_of(rewriter.module)
            sizes = {field: layout.size(type_) for field, type_ in self.fields.items()}
            self.allocation.emit(draft, sizes, names[root], self._free(rewriter))
            return
        for field, name in names[root].items():
            if root.opcode == "phi":
                entries = [(_part(root, v, field, names), b.text) for v, b in root.op.incoming]
                text = f"phi ptr {format_incoming(entries)}"
            else:
                text = f"load ptr, {_place(root, globals_[field])}"
            emit(draft, draft.line(root), name, text)

    def _split_user(
        self, user: Instruction, names: Names, globals_: Mapping[int, str], rewriter: Rewriter
    ) -> None:
        draft = rewriter.edit(user.function)
        line, op = draft.line(user), user.op
        if op.opcode == "icmp":  # The pointers are null together, so one stands for all.
            position = next(i for i, operand in enumerate(op.operands) if operand.is_local)
            first = _part(user, op.operands[position], min(self.fields), names)
            line.set_operand(line.op.operands[position], first)
            return
        for field in self.fields:
            if op.opcode == "store":
                value = _part(user, op.operands[0], field, names)
                emit(draft, line, None, f"store ptr {value}, {_place(user, globals_[field])}")
            else:
                value = _part(user, op.arguments[0], field, names)
                emit(draft, line, None, call_like(user, self._free(rewriter), f"ptr {value}"))
        line.erase()

    def _redirect_accesses(self, names: Names, rewriter: Rewriter) -> None:
        pointers: dict[object, str] = {}
        for access, root, field, hops, alignment in self.accesses:
            draft = rewriter.edit(root.function)
            key = root, access.operand.name, field, str(hops)
            if key not in pointers:
                pointers[key] = emit_address(draft, access, names[root][field], hops, f".{field}")
            access.redirect(draft.line(access.instruction), pointers[key], alignment)


def _sources(user: Instruction) -> list[Instruction]:
    return [each for each in map(user.function.instruction, user.operands) if each]


def _part(user: Instruction, operand: Operand, field: int, names: Names) -> str:
    """What stands for a pointer to the array in one field. A constant stands for itself."""
    root = user.function.instruction(operand)
    return names[root][field] if root else operand.text


def _place(access: Instruction, name: str) -> str:
    """The end of a load or store like this one, of another global."""
    op = access.op
    assert op.address
    return f"{op.address.type} {name}" + (f", align {op.alignment}" if op.alignment else "")
