"""From a type to its parts at given offsets, and from such parts to a type."""

from collections.abc import Mapping

from irls.ir.layout import DataLayout
from irls.ir.types import I8, ArrayType, StructType, Type, VectorType


def is_bytes(type_: Type, layout: DataLayout) -> bool:
    """Optimizers and rustc give this type to objects that hold anything."""
    resolved = layout.types.resolve(type_)
    return isinstance(resolved, ArrayType) and resolved.element == I8


def part_at(type_: Type, offset: int, layout: DataLayout) -> tuple[Type, int]:
    """The largest part that starts there, and how many such lie there in a row."""
    if not offset:
        return type_, 1
    match layout.types.resolve(type_):
        case ArrayType(length, element) if size := layout.size(element):
            index, within = divmod(offset, size)
            return part_at(element, within, layout) if within else (element, length - index)
    field = _field_at(type_, offset, layout)
    return part_at(*field, layout) if field else (I8, 1)


def scalar_at(type_: Type, offset: int, layout: DataLayout) -> Type | None:
    """None in padding, and in the middle of a scalar. The type repeats past its end."""
    offset %= max(layout.size(type_), 1)
    match resolved := layout.types.resolve(type_):
        case ArrayType(_, element) | VectorType(_, element):
            return scalar_at(element, offset, layout)
        case StructType():
            field = _field_at(resolved, offset, layout)
            return scalar_at(*field, layout) if field else None
    return None if offset else resolved


def _field_at(type_: Type, offset: int, layout: DataLayout) -> tuple[Type, int] | None:
    """The field of a struct that covers an offset, and the offset within that field."""
    if isinstance(struct := layout.types.resolve(type_), StructType):
        for start, field in zip(layout.field_offsets(type_), struct.fields, strict=True):
            if start <= offset < start + layout.size(field):
                return field, offset - start
    return None


def type_with(parts: Mapping[int, Type], layout: DataLayout) -> Type:
    """The element type, if the parts could be elements of one array. Otherwise a struct."""
    first, *others = parts.values()
    size = max(layout.size(first), 1)
    if all(each == first for each in others) and not any(offset % size for offset in parts):
        return first
    return struct_with(parts, layout)


def struct_with(parts: Mapping[int, Type], layout: DataLayout, size: int | None = None) -> Type:
    """A struct with these parts at these offsets, and bytes in any gaps."""
    offsets = tuple(sorted(parts))
    natural = StructType(tuple(parts[each] for each in offsets))
    if layout.field_offsets(natural) == offsets and size in (None, layout.size(natural)):
        return natural
    fields, end = list[Type](), 0
    for offset in offsets:
        if offset > end:
            fields.append(ArrayType(offset - end, I8))
        if offset >= end:
            fields.append(parts[offset])
            end = offset + layout.size(parts[offset])
    if size and size > end:
        fields.append(ArrayType(size - end, I8))
    return StructType(tuple(fields), packed=True)
