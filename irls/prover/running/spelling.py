"""Spells the values of a world, as a `Scene` and a counterexample have them."""

from collections.abc import Sequence

from irls.execute.memory.objects import address_of
from irls.execute.scene import Contents, object_address, object_name
from irls.execute.values.datum import Datum
from irls.execute.values.shapes import PointerShape, Scalar, Shape, scalars_in
from irls.prover.running.world import Region, World


def _spelled(shape: Scalar, bits: int, world: World) -> str:
    if not isinstance(shape, PointerShape):
        return f"{shape.type} {shape.spell(shape.from_bits(bits))}"
    if (index := world.object_at(bits)) is None:
        return f"ptr {bits:#x}" if bits else "ptr null"
    offset = bits - object_address(index)
    return f"ptr {object_name(index)}" + (f" + {offset}" if offset else "")


def spelled_scalars(shape: Shape, value: Datum, world: World) -> list[str]:
    """The value must be an input."""
    return [
        _spelled(part, address_of(each) if isinstance(each, tuple) else part.encode(each), world)
        for part, each in scalars_in(shape, value)
    ]


def contents_of(region: Region, world: World) -> Contents:
    return {offset: _spelled(*cell, world) for offset, cell in sorted(region.cells.items())}


def spell_call(callee: str, arguments: Sequence[tuple[Shape, Datum]]) -> str:
    listed = ", ".join(f"{shape.type} {shape.show(value)}" for shape, value in arguments)
    return f"{callee}({listed})"
