"""Checks `initializes`: those bytes are written before they are read, and before a return."""

from irls.analysis.cfg import control_flow
from irls.ir.attributes import Attributes
from irls.ir.function import Block, Parameter
from irls.ir.instructions import CallBase, Gep, Instruction, Load, Ret, Store, calls_intrinsic
from irls.ir.module import Module
from irls.ir.types import read_integer
from irls.ir.values import Value
from irls.prover.promises.pointers import usage_of

_MOST_BYTES = 1 << 16


def initializes(parameter: Parameter, module: Module) -> bool:
    wanted = _ranges(parameter.attributes, 0)
    if not wanted:
        return False
    pointers, cfg = usage_of(module, parameter).pointers, control_flow(parameter.function)
    missing: dict[Block, frozenset[int]] = {parameter.function.blocks[0]: wanted}
    # A loop only writes more, so one pass in this order sees the least that has been written.
    for block in cfg.reverse_postorder:
        left = missing.get(block, frozenset())
        for op in block.instructions:
            if left and isinstance(op, Ret):
                return False
            if (left and any(each in pointers for each in op.operands) and op not in pointers) or (
                left and isinstance(op, CallBase) and op in pointers
            ):
                if (written := _written(op, parameter, pointers, left, module)) is None:
                    return False
                left -= written
        for each in cfg.successors[block]:
            missing[each] = missing.get(each, frozenset()) | left
    return True


def _ranges(attributes: Attributes, start: int) -> frozenset[int]:
    words = attributes["initializes"].words if "initializes" in attributes else ()
    ends = [start + read_integer(each) for each in words if each not in "(),"]
    ranges = [range(*each) for each in zip(ends[::2], ends[1::2], strict=True)]
    return frozenset().union(*ranges) if sum(map(len, ranges)) <= _MOST_BYTES else frozenset()


def _offset(pointer: Value, parameter: Parameter, module: Module) -> int | None:
    if (
        isinstance(pointer, Gep)
        and (distance := pointer.distance(module.layout))
        and not distance.terms
    ):
        base = _offset(pointer.base, parameter, module)
        return None if base is None else base + distance.constant
    return 0 if pointer is parameter else None


def _written(
    op: Instruction,
    parameter: Parameter,
    pointers: frozenset[Value],
    left: frozenset[int],
    module: Module,
) -> frozenset[int] | None:
    """The bytes that it certainly writes. None if it may read one of `left`, or hand them on."""
    if isinstance(op, Load | Store):
        if op.is_volatile or op.ordering or (isinstance(op, Store) and op.value in pointers):
            return None
        start = _offset(op.address, parameter, module)
        if start is None:
            return frozenset() if isinstance(op, Store) else None
        touched = frozenset(
            range(start, start + min(module.layout.store_size(op.accessed_type), _MOST_BYTES))
        )
        return touched if isinstance(op, Store) else None if touched & left else frozenset()
    if not isinstance(op, CallBase):
        return frozenset() if op.opcode == "icmp" else None
    passed = [n for n, each in enumerate(op.arguments) if each in pointers]
    if (
        len(passed) != 1
        or op.bundles
        or (start := _offset(op.arguments[passed[0]], parameter, module)) is None
    ):
        return None
    is_bulk = calls_intrinsic(op, "memset.p0", "memcpy.p", "memmove.p")
    if is_bulk and passed == [0] and op.arguments[-1].unsigned == 0:
        return frozenset(range(start, start + min(op.arguments[2].unsigned or 0, _MOST_BYTES)))
    attributes = module.argument_attributes(op, passed[0])
    written = (
        _ranges(attributes, start) if "nounwind" in module.call_attributes(op) else frozenset()
    )
    return written if left <= written and "byval" not in attributes else None
