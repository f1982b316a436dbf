"""A body for a struct type that is used and not defined, such that its uses are valid."""

from dataclasses import dataclass, field

from irls.ir.function import Function, Instruction, per_function
from irls.ir.module import Module
from irls.ir.types import I8, I32, ArrayType, NamedType, StructType, Type

_MOST_FIELDS = 1000


@dataclass
class _Shape:
    """What the indices into an aggregate have shown of it."""

    parts: dict[int, "_Shape"] = field(default_factory=dict)
    is_array: bool = False
    accessed_as: Type | None = None

    def descend(self, index: int | None) -> "_Shape":
        """None stands for an index that a struct cannot have."""
        if index is None or not 0 <= index < _MOST_FIELDS:
            self.is_array, index = True, 0
        return self.parts.setdefault(index, _Shape())

    @property
    def type(self) -> Type:
        if not self.parts:
            return self.accessed_as or I8
        if self.is_array:
            return ArrayType(max(self.parts) + 1, self.parts[0].type)
        indices = range(max(self.parts) + 1)
        return StructType(tuple(self.parts.get(index, _Shape()).type for index in indices))


def guess_struct(name: str, module: Module) -> Type:
    """A field that nothing loads or stores becomes `i8`."""
    root = _Shape()
    functions = (each for each in module.definitions if name in each.entity.text)
    for each in (user for f in functions for user in _indexers(f).get(NamedType(name), ())):
        op, shape = each.op, root
        if op.opcode == "getelementptr":
            for operand in op.operands[2:]:
                shape = shape.descend(operand.integer if operand.type == I32 else None)
            shape.accessed_as = shape.accessed_as or _accessed_type(each)
        else:
            for index in op.indices:
                shape = shape.descend(index)
            shape.accessed_as = op.operands[1].type if op.operands[1:] else _used_type(each)
    return root.type if root.parts else StructType((I8,))


@per_function
def _indexers(function: Function) -> dict[Type | None, list[Instruction]]:
    """The instructions that index into each type."""
    found: dict[Type | None, list[Instruction]] = {}
    for each in function.instructions:
        if each.opcode in ("getelementptr", "extractvalue", "insertvalue"):
            found.setdefault(each.op.stated_type or each.operands[0].type, []).append(each)
    return found


def _accessed_type(pointer: Instruction) -> Type | None:
    for user, operand in pointer.function.uses(pointer):
        if operand is user.op.address:
            held = user.op.stated_type or user.operands[0 if user.opcode == "store" else -1].type
            return None if isinstance(held, NamedType) else held
    return None


def _used_type(value: Instruction) -> Type | None:
    return next((use.operand.type for use in value.function.uses(value)), None)
