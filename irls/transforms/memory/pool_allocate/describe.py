"""What hover says about an allocation."""

from collections.abc import Iterable, Iterator

from irls.analysis.points_to.graph import Mark
from irls.analysis.points_to.heap import called, constant_size
from irls.ir.instructions import CallBase
from irls.syntax.outline import Place
from irls.syntax.source import Source
from irls.transforms.memory.pool_allocate.rules import name_of
from irls.transforms.memory.pool_allocate.structures import (
    Pool,
    Structures,
    downwards,
    upwards,
)

_MOST_STRUCTURES = 4
_MOST_ITEMS = 8


def describe(call: CallBase, structures: Structures) -> Iterator[str]:
    pool = structures.pool_at(call)
    served = [each for each in upwards([pool] if pool else []) if not each.is_parameter]
    served.sort(key=lambda each: each.refusal is not None)
    source = structures.calls.module.source
    for number, structure in enumerate(served[:_MOST_STRUCTURES], 1):
        title = f"Structure {number} of {len(served)}" if len(served) > 1 else "Structure"
        if (refusal := structure.refusal) is None:
            owner = structure.function
            yield f"{title}: " + (f"{owner.name} would own its pool" if owner else "a global pool")
            if structure.why_global:
                yield f"No function can own it: {structure.why_global}"
        elif len(served) > 1:
            yield f"{title} stays on the heap: {refusal.reason} ({_line(refusal.place, source)})"
        yield from _sites(structure, source)
        if refusal:
            yield from _escape_path(structure, structures, source)
    if len(served) > _MOST_STRUCTURES:
        yield f"It serves {len(served) - _MOST_STRUCTURES} more"


def _sites(structure: Pool, source: Source) -> Iterator[str]:
    pools = downwards([structure])
    sites = [call for pool in pools for call in pool.sites]
    sites.sort(key=lambda call: source.span_of(call.place))
    allocations = [call for call in sites if called(call).allocates]
    frees = [call for call in sites if called(call).frees]
    sizes = {constant_size(call) for call in allocations}
    known = [f"{size} bytes" for size in sorted(size for size in sizes if size is not None)]
    yield f"Node size: {_listed(known + (['set at run time'] if None in sizes else []))}"
    yield f"Allocated in {_listed(_site(call, source) for call in allocations)}"
    yield f"Freed in {_listed(_site(call, source) for call in frees)}" if frees else "Never freed"
    if structure.refusal is None:
        cloned = [pool.function.name for pool in pools if pool.function and pool.is_parameter]
        yield f"Would clone {_listed(cloned)}" if cloned else "Needs no clone"
    elif structure.node.stride == 1 and structure.node.fields:
        yield "Its fields count as one, since some offset into it is not known"


def _escape_path(structure: Pool, structures: Structures, source: Source) -> Iterator[str]:
    if escape := structures.points_to.escape(structure.node):
        steps = []
        for holder in escape.holders[:_MOST_ITEMS]:
            origin = holder.marks.get(Mark.FOREIGN) or holder.marks.get(Mark.ALLOCATED)
            where = f" ({_line(origin.place, source)})" if origin else ""
            steps.append(f"stored in {name_of(holder)}{where}")
        if len(escape.holders) > _MOST_ITEMS:
            steps.append("…")
        steps.append(f"{escape.witness.clause} ({_line(escape.witness.place, source)})")
        yield f"Escapes: {' → '.join(steps)}"


def _site(call: CallBase, source: Source) -> str:
    return f"{call.function.name} ({_line(call.place, source)})"


def _line(place: Place, source: Source) -> str:
    return f"line {source.position_of(place).line + 1}"


def _listed(items: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(items))
    rest = len(distinct) - _MOST_ITEMS
    return ", ".join(distinct[:_MOST_ITEMS]) + (f" and {rest} more" if rest > 0 else "")
