"""Checks `initializes`: those bytes are written before they are read, and before a return."""

from irls.analysis.cfg import control_flow
from irls.ir.attributes import Attributes
from irls.ir.function import Block, Parameter
from irls.ir.instructions import (
    CallBase,
    Gep,
    ICmp,
    Instruction,
    Load,
    Phi,
    Ret,
    Select,
    Store,
)
from irls.ir.module import Module
from irls.ir.types import read_integer
from irls.ir.values import Value
from irls.prover.promises.pointers import is_plain_bulk, usage_of

_MOST_BYTES = 1 << 16


def initializes(parameter: Parameter, module: Module) -> bool:
    if not (wanted := _ranges(parameter.attributes, 0)):
        return False
    pointers, cfg = usage_of(module, parameter).pointers, control_flow(parameter.function)
    missing: dict[Block, frozenset[int]] = {parameter.function.blocks[0]: wanted}
    # A loop only writes more, so one pass in this order sees the least that has been written.
    for block in cfg.reverse_postorder:
        left = missing.get(block, frozenset())
        for op in block.instructions:
            is_user = not isinstance(op, Gep | Phi | Select | ICmp) and not pointers.isdisjoint(
                op.operands
            )
            if left and (is_user or isinstance(op, Ret)):
                if (written := _written(op, parameter, left, module)) is None:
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


def _bytes(start: int, size: int) -> frozenset[int]:
    return frozenset(range(start, start + min(size, _MOST_BYTES)))


def _offset(pointer: Value, parameter: Parameter, module: Module) -> int | None:
    if not isinstance(pointer, Gep):
        return 0 if pointer is parameter else None
    distance, base = pointer.distance(module.layout), _offset(pointer.base, parameter, module)
    return None if base is None or not distance or distance.terms else base + distance.constant


def _written(
    op: Instruction, parameter: Parameter, left: frozenset[int], module: Module
) -> frozenset[int] | None:
    """The bytes that it certainly writes. None if it may read one of `left`, or hand them on."""
    pointers = usage_of(module, parameter).pointers
    positions = [n for n, each in enumerate(op.operands) if each in pointers]
    if len(positions) != 1:
        return None
    start = _offset(op.operands[positions[0]], parameter, module)
    if isinstance(op, CallBase):
        is_plain = start is not None and 0 < positions[0] <= len(op.arguments) and not op.bundles
        return _by_call(op, positions[0] - 1, start or 0, left, module) if is_plain else None
    if (
        not isinstance(op, Load | Store)
        or op.is_volatile
        or op.ordering
        or op.address not in pointers
    ):
        return None
    if start is None:
        return frozenset() if isinstance(op, Store) else None
    touched = _bytes(start, module.layout.store_size(op.accessed_type))
    return touched if isinstance(op, Store) else None if touched & left else frozenset()


def _by_call(
    call: CallBase, index: int, start: int, left: frozenset[int], module: Module
) -> frozenset[int] | None:
    if is_plain_bulk(call) and index == 0:
        return _bytes(start, call.arguments[2].unsigned or 0)
    attributes = module.argument_attributes(call, index)
    is_sure = "nounwind" in module.call_attributes(call) and "byval" not in attributes
    return left if is_sure and left <= _ranges(attributes, start) else None
