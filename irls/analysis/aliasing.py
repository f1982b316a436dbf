"""Whether two memory accesses in a function can touch the same byte.

An answer holds between any two executions of the accesses in a given loop, and not only within one
iteration: `p[0]` and `p[1]` overlap if `p` advances. It never rests on `!tbaa`, which does not
order two accesses: C lets a store give heap memory a new type.
"""

from functools import cache
from typing import NamedTuple

from irls.analysis.library import library_function
from irls.analysis.regions import Region
from irls.ir.constants import Constant, Global
from irls.ir.function import Function, Parameter, per_function
from irls.ir.instructions import (
    AddrSpaceCast,
    Alloca,
    BitCast,
    CallBase,
    Freeze,
    Gep,
    ICmp,
    Instruction,
    IntToPtr,
    Load,
    MemoryAccess,
    Phi,
    Select,
    Use,
    calls_intrinsic,
)
from irls.ir.layout import DataLayout, UnsizedError
from irls.ir.module import Module, per_module
from irls.ir.values import Value

#: Where a pointer comes from. None if we cannot tell.
Origin = Parameter | Instruction | Global | None

_KEEP_OBJECT = (Gep, BitCast, AddrSpaceCast)
_CHOICES = (Phi, Select)
_MOST_CHOICES = 64  # Keeps each query cheap in a web of phis.


class Location(NamedTuple):
    """The bytes that an access touches."""

    #: The objects that it may lie in.
    objects: frozenset[Origin]
    #: A pointer at a constant distance, and the bytes from there under each layout that may hold.
    base: Origin = None
    extents: tuple[range, ...] = ()

    def at_any_offset(self) -> "Location":
        return Location(self.objects)


class Aliasing:
    def __init__(self, function: Function, module: Module) -> None:
        self._function = function
        self._module = module
        self._layouts = module.likely_layouts
        self._bases: dict[tuple[Value, DataLayout], tuple[Origin, int]] = {}
        self._objects = cache(self._find_objects)
        self.escapes = cache(self._find_escape)

    def accessed_by(self, access: MemoryAccess) -> Location:
        location = self.behind(access.address)
        try:
            sizes = [layout.store_size(access.accessed_type) for layout in self._layouts]
        except UnsizedError:
            return location
        starts = [self._base_of(access.address, layout) for layout in self._layouts]
        extents = (range(at, at + size) for (_, at), size in zip(starts, sizes, strict=True))
        if len({base for base, _ in starts}) > 1:
            return location
        return location._replace(base=starts[0][0], extents=tuple(extents))

    def behind(self, pointer: Value) -> Location:
        """Anything that can be reached by stepping from a pointer."""
        return Location(self._objects(object_of(pointer, self._function)))

    def may_overlap(self, one: Location, other: Location, loop: Region) -> bool:
        varies = isinstance(one.base, Instruction) and one.base.block in loop
        if one.base and one.base == other.base and not varies:
            pairs = zip(one.extents, other.extents, strict=True)
            if all(a.stop <= b.start or b.stop <= a.start for a, b in pairs):
                return False
        return any(not self._are_distinct(a, b) for a in one.objects for b in other.objects)

    def is_constant(self, location: Location) -> bool:
        variables = (each and self._module.variable(each.name) for each in location.objects)
        return all(variable and variable.is_constant for variable in variables)

    # Offsets

    def _base_of(self, pointer: Value, layout: DataLayout) -> tuple[Origin, int]:
        chain: list[tuple[Value, int]] = []
        while isinstance(gep := pointer.operation, Gep) and (pointer, layout) not in self._bases:
            distance = gep.distance(layout)
            if distance is None or distance.terms:
                break
            self._bases[pointer, layout] = _origin(pointer), 0  # Unreachable code may be circular.
            chain.append((pointer, distance.constant))
            pointer = gep.base
        base, total = self._bases.get((pointer, layout), (_origin(pointer), 0))
        for step, constant in reversed(chain):
            total += constant
            self._bases[step, layout] = base, total
        # A total so large may wrap around the address space.
        return (base, total) if abs(total) < 1 << 30 else (None, 0)

    # Objects

    def _find_objects(self, start: Origin) -> frozenset[Origin]:
        seen, pending = {start}, [start]
        while pending:
            if len(seen) > _MOST_CHOICES:
                return frozenset([None])
            match pending.pop():
                case Phi(inputs=choices):
                    found = {object_of(choice, self._function) for choice in choices}
                case Select(if_true=one, if_false=other):
                    found = {object_of(one, self._function), object_of(other, self._function)}
                case _:
                    continue
            pending += found - seen
            seen |= found
        return frozenset(each for each in seen if not isinstance(each, _CHOICES))

    def _are_distinct(self, one: Origin, other: Origin) -> bool:
        if one is None or other is None or one == other:
            return False
        if self._is_identified(one) and self._is_identified(other):
            return True
        return self._is_out_of_reach(one, other) or self._is_out_of_reach(other, one)

    def _is_identified(self, origin: Origin) -> bool:
        if isinstance(origin, Global):
            variable = self._module.variable(origin.name)
            return variable is not None and not variable.is_alias
        return self._is_local(origin)

    def _is_local(self, origin: Origin) -> bool:
        """Whether no pointer that existed when the function was called may be used to reach it."""
        if isinstance(origin, Parameter):
            return bool(origin.attributes.first_of(("noalias", "byval")))
        if not isinstance(origin, CallBase):
            return isinstance(origin, Alloca)
        callee = self._module.callee(origin)
        if "noalias" in origin.result_attributes or (callee and "noalias" in callee.attributes):
            return True
        return library_function(origin, self._module) in ("malloc", "calloc")

    def _is_out_of_reach(self, local: Origin, pointer: Origin) -> bool:
        if not self._is_local(local):
            return False
        if isinstance(pointer, Parameter | Global):
            return True
        return isinstance(pointer, Load) and not self.escapes(local)

    def _find_escape(self, local: Parameter | Instruction) -> bool:
        """Whether a pointer into it may be in memory."""
        seen, pending = {local}, [local]
        while pending:
            for use in pending.pop().uses:
                if isinstance(user := use.user, _KEEP_OBJECT + _CHOICES):
                    if user not in seen:
                        seen.add(user)
                        pending.append(user)
                elif not (use.is_address or isinstance(user, ICmp) or self._is_forgotten(use)):
                    return True
        return False

    def _is_forgotten(self, use: Use) -> bool:
        call = use.user
        if not isinstance(call, CallBase) or use not in call.argument_uses:
            return False
        attributes = self._module.argument_attributes(call, use.position - 1)
        return attributes.captures_nothing or calls_intrinsic(call, "lifetime.")


@per_module
def aliasing(module: Module, function: Function) -> Aliasing:
    return Aliasing(function, module)


def _origin(pointer: Value) -> Origin:
    return pointer if isinstance(pointer, Parameter | Instruction | Global) else None


@per_function
def _known_objects(_: Function) -> dict[Value, Origin]:
    return {}


def object_of(pointer: Value, function: Function) -> Origin:
    """What is left when offsets and casts are taken off."""
    known, chain = _known_objects(function), []
    while isinstance(step := pointer.operation, _KEEP_OBJECT) and pointer not in known:
        known[pointer] = None  # Unreachable code may be circular.
        chain.append(pointer)
        pointer = step.operands[0]
    origin = known.get(pointer, _origin(pointer))
    known.update(dict.fromkeys(chain, origin))
    return origin


def is_made_from_integer(pointer: Value, function: Function) -> bool:
    """Whether an `inttoptr` leads to it, through offsets, casts, phis and selects."""
    return _holds_inttoptr(pointer) or pointer in _from_integers(function)


def _holds_inttoptr(value: Value) -> bool:
    parts = value.walk() if isinstance(value, Constant) else ()
    return any(isinstance(each.operation, IntToPtr) for each in parts)


@per_function
def _from_integers(function: Function) -> set[Value]:
    passing = (*_KEEP_OBJECT, *_CHOICES, Freeze)
    pending = [
        each
        for each in function.instructions
        if isinstance(each, IntToPtr)
        or (isinstance(each, passing) and any(map(_holds_inttoptr, each.operands)))
    ]
    found = set[Value](pending)
    while pending:
        users = {use.user for use in pending.pop().uses if isinstance(use.user, passing)} - found
        pending += users
        found |= users
    return found
