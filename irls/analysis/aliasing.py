"""Whether two memory accesses in a function can touch the same byte.

An answer holds between any two executions of the accesses in a given loop, and not only within one
iteration: `p[0]` and `p[1]` overlap if `p` advances.
"""

from functools import cache
from typing import NamedTuple

from irls.analysis.regions import Region
from irls.analysis.tbaa import may_share_type
from irls.ir import gep
from irls.ir.function import Function, Instruction, Parameter, per_function
from irls.ir.layout import DataLayout, UnsizedError, layout_of
from irls.ir.module import Module
from irls.ir.operation import Operand, Operation

#: Where a pointer comes from: a local value, the name of a global, or None if we cannot tell.
Origin = Parameter | Instruction | str | None

_KEEP_OBJECT = ("getelementptr", "bitcast", "addrspacecast")
_CHOICES = ("phi", "select")
#: A file without a layout gets its target's: LLVM's default, or one of the usual two.
_LIKELY_LAYOUTS = ("", "i64:64-i128:128-f80:128", "p:32:32-i64:64-f80:32")
_MOST_CHOICES = 64  # Keeps each query cheap in a web of phis.


class Location(NamedTuple):
    """The bytes that an access touches."""

    #: The objects that it may lie in.
    objects: frozenset[Origin]
    #: A pointer at a constant distance, and the bytes from there under each layout that may hold.
    base: Origin = None
    extents: tuple[range, ...] = ()
    #: Its `!tbaa` node.
    tag: str | None = None

    def at_any_offset(self) -> "Location":
        return Location(self.objects, tag=self.tag)


class Aliasing:
    def __init__(self, function: Function, module: Module) -> None:
        self._function = function
        self._module = module
        self._layouts = [layout_of(module)]
        if module.data_layout is None:
            self._layouts = [DataLayout(each, module.types) for each in _LIKELY_LAYOUTS]
        self._bases: dict[tuple[Instruction | None, DataLayout], tuple[Origin, int]] = {}
        self._objects = cache(self._find_objects)
        self._escapes = cache(self._find_escape)

    def accessed_by(self, access: Instruction) -> Location:
        """For a load or a store."""
        address = access.op.address
        type_ = access.type if access.opcode == "load" else access.operands[0].type
        assert address
        assert type_
        tag = access.op.attachments.get("!tbaa")
        location = self.behind(address)._replace(tag=tag.value if tag else None)
        try:
            sizes = [layout.store_size(type_) for layout in self._layouts]
        except UnsizedError:
            return location
        starts = [self._base_of(address, layout) for layout in self._layouts]
        extents = (range(at, at + size) for (_, at), size in zip(starts, sizes, strict=True))
        if len({base for base, _ in starts}) > 1:
            return location
        return location._replace(base=starts[0][0], extents=tuple(extents))

    def behind(self, pointer: Operand) -> Location:
        """Anything that can be reached by stepping from a pointer."""
        return Location(self._objects(_object_of(pointer, self._function)))

    def may_overlap(self, one: Location, other: Location, loop: Region) -> bool:
        varies = isinstance(one.base, Instruction) and one.base.block in loop
        if one.base and one.base == other.base and not varies:
            pairs = zip(one.extents, other.extents, strict=True)
            if all(a.stop <= b.start or b.stop <= a.start for a, b in pairs):
                return False
        if one.tag and other.tag and not may_share_type(one.tag, other.tag, self._module):
            return False
        return any(not self._are_distinct(a, b) for a in one.objects for b in other.objects)

    def is_constant(self, location: Location) -> bool:
        names = (each if isinstance(each, str) else None for each in location.objects)
        return all((v := self._module.variable(name)) and v.keyword == "constant" for name in names)

    # Offsets

    def _base_of(self, pointer: Operand, layout: DataLayout) -> tuple[Origin, int]:
        chain: list[tuple[Instruction | None, int]] = []
        while (op := _operation(pointer, self._function)) and op.opcode == "getelementptr":
            step = self._function.instruction(pointer)
            if (step, layout) in self._bases:
                break
            offset = gep.offset(op, self._function.types, layout)
            if offset is None or offset.scaled:
                break
            if step:  # Unreachable code may be circular.
                self._bases[step, layout] = step, 0
            chain.append((step, offset.constant))
            pointer = op.operands[0]
        base, total = _origin(pointer, self._function), 0
        if isinstance(base, Instruction):
            base, total = self._bases.get((base, layout), (base, 0))
        for step, constant in reversed(chain):
            total += constant
            if step:
                self._bases[step, layout] = base, total
        # A total so large may wrap around the address space.
        return (base, total) if abs(total) < 1 << 30 else (None, 0)

    # Objects

    def _find_objects(self, start: Origin) -> frozenset[Origin]:
        seen, pending = {start}, [start]
        while pending:
            if len(seen) > _MOST_CHOICES:
                return frozenset([None])
            if isinstance(value := pending.pop(), Instruction) and value.opcode in _CHOICES:
                choices = value.operands[value.opcode == "select" :]
                found = {_object_of(choice, self._function) for choice in choices}
                pending += found - seen
                seen |= found
        choices_made = {e for e in seen if isinstance(e, Instruction) and e.opcode in _CHOICES}
        return frozenset(seen - choices_made)

    def _are_distinct(self, one: Origin, other: Origin) -> bool:
        if one is None or other is None or one == other:
            return False
        if self._is_identified(one) and self._is_identified(other):
            return True
        return self._is_out_of_reach(one, other) or self._is_out_of_reach(other, one)

    def _is_identified(self, origin: Origin) -> bool:
        if isinstance(origin, str):
            variable = self._module.variable(origin)
            return variable is not None and not variable.is_alias
        return self._is_local(origin)

    def _is_local(self, origin: Origin) -> bool:
        """Whether no pointer that existed when the function was called may be used to reach it."""
        if isinstance(origin, Parameter):
            return bool(origin.attributes.first_of(("noalias", "byval")))
        if not isinstance(origin, Instruction):
            return False
        if not origin.op.is_call:
            return origin.opcode == "alloca"
        callee = self._module.function(origin.op.callee_name)
        if "noalias" in origin.op.leading_attributes or (callee and "noalias" in callee.attributes):
            return True
        return bool(callee and not callee.is_definition and callee.name in ("@malloc", "@calloc"))

    def _is_out_of_reach(self, local: Origin, pointer: Origin) -> bool:
        if not self._is_local(local):
            return False
        if isinstance(pointer, Parameter | str):
            return True
        is_loaded = isinstance(pointer, Instruction) and pointer.opcode == "load"
        return is_loaded and not self._escapes(local)

    def _find_escape(self, local: Parameter | Instruction) -> bool:
        """Whether a pointer into it may be in memory."""
        seen, pending = {local}, [local]
        while pending:
            for user, operand in self._function.uses(pending.pop()):
                if user.opcode in _KEEP_OBJECT + _CHOICES:
                    if user not in seen:
                        seen.add(user)
                        pending.append(user)
                elif user.op.is_call:
                    if not self._forgets(user, operand):
                        return True
                elif user.opcode != "icmp" and operand is not user.op.address:
                    return True
        return False

    def _forgets(self, call: Instruction, argument: Operand) -> bool:
        name, arguments = call.op.callee_name, call.op.arguments
        if (name or "").startswith("@llvm.lifetime."):
            return True
        callee = self._module.function(name)
        pairs = zip(arguments, callee.parameters if callee else (), strict=False)
        declared = [parameter.attributes for each, parameter in pairs if each is argument]
        return any(
            "nocapture" in each or ("captures" in each and each["captures"].arguments == ("none",))
            for each in (argument.attributes, *declared)
        )


def aliasing(function: Function, module: Module) -> Aliasing:
    if (key := (Aliasing, function)) not in module.memo:
        module.memo[key] = Aliasing(function, module)
    return module.memo[key]  # type: ignore[return-value]


def _operation(operand: Operand, function: Function) -> Operation | None:
    instruction = function.instruction(operand)
    return instruction.op if instruction else operand.expression


def _origin(pointer: Operand, function: Function) -> Origin:
    if pointer.kind == "global":
        return pointer.name
    value = function.value(pointer)
    return value if isinstance(value, Parameter | Instruction) else None


@per_function
def _known_objects(_: Function) -> dict[Instruction, Origin]:
    return {}


def _object_of(pointer: Operand, function: Function) -> Origin:
    """What is left when offsets and casts are taken off."""
    known, chain = _known_objects(function), []
    while (op := _operation(pointer, function)) and op.opcode in _KEEP_OBJECT:
        if step := function.instruction(pointer):
            if step in known:
                break
            known[step] = None  # Unreachable code may be circular.
            chain.append(step)
        pointer = op.operands[0]
    origin = _origin(pointer, function)
    if isinstance(origin, Instruction):
        origin = known.get(origin, origin)
    known.update(dict.fromkeys(chain, origin))
    return origin


def stack_object(pointer: Operand, function: Function) -> Instruction | None:
    """The alloca that a pointer certainly points into."""
    origin = _object_of(pointer, function)
    return origin if isinstance(origin, Instruction) and origin.opcode == "alloca" else None


def is_made_from_integer(pointer: Operand, function: Function) -> bool:
    """Whether an `inttoptr` leads to it, through offsets, casts, phis and selects."""
    return _spells_inttoptr(pointer) or function.instruction(pointer) in _from_integers(function)


def _spells_inttoptr(operand: Operand) -> bool:
    return "inttoptr" in operand.statement.tokens[operand.node.first : operand.node.last]


@per_function
def _from_integers(function: Function) -> set[Instruction]:
    passing = (*_KEEP_OBJECT, *_CHOICES, "freeze")
    pending = [
        each
        for each in function.instructions
        if each.opcode == "inttoptr"
        or (each.opcode in passing and any(map(_spells_inttoptr, each.operands)))
    ]
    found = set(pending)
    while pending:
        users = {use.user for use in function.uses(pending.pop()) if use.user.opcode in passing}
        pending += users - found
        found |= users
    return found
