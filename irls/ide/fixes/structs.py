"""A body for a struct type that is used and not defined, such that its uses are valid."""

from dataclasses import dataclass, field

from irls.ir.function import Function, per_function
from irls.ir.instructions import Gep, InsertValue, Instruction, MemoryAccess, OnAggregate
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
        shape = root
        if isinstance(each, Gep):
            for index in each.indices[1:]:
                shape = shape.descend(index.signed if index.type == I32 else None)
            shape.accessed_as = shape.accessed_as or _accessed_type(each)
        else:
            for number in each.indices:
                shape = shape.descend(number)
            is_inserted = isinstance(each, InsertValue)
            shape.accessed_as = each.use(1).syntax.type if is_inserted else _used_type(each)
    return root.type if root.parts else StructType((I8,))


@per_function
def _indexers(function: Function) -> dict[Type, list[Gep | OnAggregate]]:
    """The instructions that index into each type."""
    found: dict[Type, list[Gep | OnAggregate]] = {}
    for each in function.instructions:
        if isinstance(each, Gep | OnAggregate):
            indexed = each.source_type if isinstance(each, Gep) else each.use(0).syntax.type
            found.setdefault(indexed, []).append(each)
    return found


def _accessed_type(pointer: Gep) -> Type | None:
    for use in pointer.uses:
        if isinstance(use.user, MemoryAccess) and use.is_address:
            held = use.user.accessed_type
            return None if isinstance(held, NamedType) else held
    return None


def _used_type(value: Instruction) -> Type | None:
    return next((use.syntax.type for use in value.uses), None)
