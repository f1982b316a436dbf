"""What holds of an access on every target, for a file whose data layout is not known."""

from collections.abc import Iterable, Iterator

from irls.analysis.index_ranges import Range, Ranges
from irls.analysis.refusal import refuse
from irls.ir.instructions import GepIndex
from irls.ir.layout import DataLayout
from irls.ir.module import Module
from irls.ir.types import ArrayType, StructType
from irls.transforms.memory.splitting.addresses import Access, Hop, starts_with


def require_picked_by_type(access: Access, name: str, ranges: Ranges, module: Module) -> None:
    """Only then does LLVM's default layout find the field that the target's does."""
    what = access.use.user.description
    reason = f"the file has no data layout to tell which field of {name} {what} touches"
    if not starts_with(access.address.pointee, access.type, module.types):
        refuse(access.use, reason)
    for step in (step for gep in access.address.geps for step in gep.steps):
        if step.container and not step.is_field:
            bounds = ranges.at(access.use.user, step.by)
            if not _portable_indices(step, module).contains(bounds):
                refuse(access.use, f"{reason} with the index {step.by} into {step.container}")


def _portable_indices(step: GepIndex, module: Module) -> Range:
    """Past an array's ends lies padding of unknown size. A vector's lanes are found in bytes."""
    container = step.container and module.types.resolve(step.container)
    return Range(0, container.length - 1 if isinstance(container, ArrayType) else 0)


def likely_distances(hops: Iterable[Hop], module: Module) -> list[int]:
    """The numbers of bytes by whose multiples the hops move, on any likely target."""
    return [n for hop in hops for layout in module.likely_layouts for n in _distances(hop, layout)]


def _distances(hop: Hop, layout: DataLayout) -> Iterator[int]:
    type_ = hop.source
    for depth, index in enumerate(hop.indices):
        count = 1 if index.signed is None else index.signed
        match layout.types.resolve(type_) if depth else None:
            case StructType(fields):
                yield layout.field_offsets(type_)[count]
                type_ = fields[count]
            case ArrayType(_, element):
                yield count * layout.size(type_ := element)
            case _:
                yield count * layout.size(type_)
