"""Translates `getelementptr`.

Its general rule is slow, so it has a fast path of its own. That covers a result inside the object,
reached by moving only forwards or in a single step, because no flag can then make poison.
"""

from typing import NamedTuple

from irls.analysis.aliasing import object_of
from irls.execute.memory.tags import derived
from irls.execute.operations import operation
from irls.execute.translation.source import Source
from irls.execute.values.shapes import Vector
from irls.ir.constants import Global
from irls.ir.instructions import Alloca, Gep, Load, Store
from irls.ir.types import I1
from irls.ir.values import Value


class Address(NamedTuple):
    #: The fast path, if any. It leaves the object in `o` and the offset in `k`, which may be too
    #: large.
    lines: list[str] | None
    #: An expression that computes the pointer on the slow path.
    slow: str
    #: An expression for the pointer that the fast path has found, with its tags.
    found: str


def address(source: Source, pointer: Value) -> Address:
    if isinstance(pointer, Gep) and _is_deferred(source, pointer):
        return _of_gep(source, pointer)
    code = source.code(pointer)
    return Address([f"o, k = {code}"], code, code)


def gep(source: Source, op: Gep) -> None:
    if _is_deferred(source, op):
        return
    target = source.variable(op)
    if all(each.signed == 0 for each in op.indices) and op.type == op.base.type:
        source.add(f"{target} = {source.code(op.base)}")
        return
    lines, slow, found = _of_gep(source, op)
    fast = lines and [*lines, "if k > o.size: raise TypeError", f"{target} = {found}"]
    source.add_with_fallback(fast, f"{target} = {slow}")


def _is_deferred(source: Source, op: Gep) -> bool:
    """Whether to fold the `getelementptr` into its loads and stores, saving a tuple and a test."""
    return not source.machine.watcher and all(
        use.is_address and isinstance(use.user, Load | Store) and use.user.block is op.block
        for use in op.uses
    )


def _of_gep(source: Source, op: Gep) -> Address:
    function = source.name(operation(op, source.machine.concrete, op))
    found = "(o, k)"
    if _may_have_tags(op):
        found = f"({source.name(derived)}({source.code(op.base)}, (o, k)) if guard else (o, k))"
    return Address(_fast_path(source, op), f"{function}({source.listed(op.operands)})", found)


def _may_have_tags(op: Gep) -> bool:
    return not isinstance(object_of(op, op.function), Alloca | Global)


def _fast_path(source: Source, op: Gep) -> list[str] | None:
    distance = op.distance(source.machine.layout)
    if distance is None or isinstance(source.shapes[op.type], Vector):
        return None
    moving = [each for each in op.indices if each.signed != 0]
    may_go_back = not op.nuw and (len(moving) <= 1 or not op.nusw)
    if any(each.type == I1 or ((each.signed or 0) < 0 and not may_go_back) for each in moving):
        return None
    # With an index this large, the constant part of the offset may have wrapped.
    if any(abs(each.signed or 0) >> 24 for each in moving):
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
