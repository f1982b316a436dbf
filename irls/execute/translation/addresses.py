"""`getelementptr`. Its rule is long, so the fast path tests a plain case that breaks none of it:
going forwards, or in one step, to a place within the object.
"""

from typing import NamedTuple

from irls.execute.operations import operation
from irls.execute.translation.source import Source
from irls.execute.values.shapes import Vector
from irls.ir.instructions import Gep, Load, Store
from irls.ir.types import I1
from irls.ir.values import Value


class Address(NamedTuple):
    #: They leave the object in `o` and the offset in `k`, which may be past its end.
    lines: list[str] | None
    #: The pointer in any case.
    slow: str


def address(source: Source, pointer: Value) -> Address:
    if isinstance(pointer, Gep) and _is_deferred(source, pointer):
        return _of_gep(source, pointer)
    return Address([f"o, k = {source.code(pointer)}"], source.code(pointer))


def gep(source: Source, op: Gep) -> None:
    if _is_deferred(source, op):
        return
    target = source.variable(op)
    if all(each.signed == 0 for each in op.indices) and op.type == op.base.type:
        source.add(f"{target} = {source.code(op.base)}")
        return
    lines, slow = _of_gep(source, op)
    fast = lines and [*lines, "if k > o.size: raise TypeError", f"{target} = o, k"]
    source.add_with_fallback(fast, f"{target} = {slow}")


def _is_deferred(source: Source, op: Gep) -> bool:
    """Whether each access works it out for itself, which spares a tuple and a test."""
    return not source.machine.watcher and all(
        use.is_address and isinstance(use.user, Load | Store) and use.user.block is op.block
        for use in op.uses
    )


def _of_gep(source: Source, op: Gep) -> Address:
    function = source.name(operation(op, source.machine.concrete, op))
    return Address(_fast_path(source, op), f"{function}({source.listed(op.operands)})")


def _fast_path(source: Source, op: Gep) -> list[str] | None:
    distance = op.distance(source.machine.layout)
    if distance is None or isinstance(source.shapes[op.type], Vector):
        return None
    moving = [each for each in op.indices if each.signed != 0]
    may_go_back = not op.nuw and (len(moving) <= 1 or not op.nusw)
    if any(each.type == I1 or ((each.signed or 0) < 0 and not may_go_back) for each in moving):
        return None
    if any(abs(each.signed or 0) >> 24 for each in moving):  # The constant part may have wrapped.
        return None
    indices = [source.code(term.by) for term in distance.terms]
    addends = [
        source.code(t.by) + (f" * {t.stride}" if t.stride != 1 else "") for t in distance.terms
    ]
    if distance.constant:
        addends.append(str(distance.constant))
    signs = indices
    if may_go_back:
        signs = ["k"] if indices or distance.constant < 0 else []
    return [
        f"o, k = {source.code(op.base)}",
        *([f"k += {' + '.join(addends)}"] if addends else []),
        *(f"if {each} < 0: raise TypeError" for each in signs),
    ]
