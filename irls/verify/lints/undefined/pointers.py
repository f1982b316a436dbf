"""Accesses, calls and jumps through an invalid pointer, and pointers that outlive their alloca."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from irls.execute.memory.objects import in_bytes
from irls.execute.values.datum import UndefOrPoison
from irls.ir.constants import BlockAddress, Global, Poison, Undef
from irls.ir.effects import Access
from irls.ir.instructions import (
    Alloca,
    CallBase,
    IndirectBr,
    Instruction,
    Load,
    MemoryAccess,
    Ret,
    Use,
    VaArg,
    calls_intrinsic,
)
from irls.ir.layout import UnsizedError
from irls.ir.module import Module
from irls.ir.types import ArrayType, PointerType, StructType, Type
from irls.ir.values import Value
from irls.semantics.accesses import Location, Violation, violations
from irls.semantics.calls import forbids_callers_frame
from irls.verify.diagnostic import Diagnostic, Note, warning
from irls.verify.lints.calls import mismatches
from irls.verify.lints.undefined import is_amd_gpu
from irls.verify.lints.undefined.known import Known
from irls.verify.lints.undefined.results import indefinite

#: How each intrinsic that takes a length accesses its leading pointer arguments.
_BULK = {
    "memcpy.": (Access.WRITE, Access.READ),
    "memmove.": (Access.WRITE, Access.READ),
    "memset.": (Access.WRITE,),
}
#: The same for the intrinsics that access an unknown number of bytes.
_UNSIZED = {
    "va_start": (Access.ANY,),
    "va_copy": (Access.WRITE, Access.READ),
    "stackrestore": (Access.ANY,),
}
#: LLVM aligns a global of more than 16 bytes to 16, unless the global states an alignment.
_LARGE_GLOBAL = 16


class _PointerAccess(NamedTuple):
    """An access to memory through one pointer operand."""

    use: Use
    kind: Access
    size: int | None = None
    #: The alignment that the instruction states, if it states one.
    alignment: int | None = None
    is_volatile: bool = False
    natural_alignment: int = 1


class _Object(NamedTuple):
    """The size and alignment of an alloca or a global."""

    size: int | None
    alignment: int
    #: Whether the alignment is written in the IR, and not just LLVM's default.
    is_stated: bool
    note: Note


class Pointers:
    """Checks the pointer operands of an instruction against what is known about them."""

    def __init__(self, module: Module, known: Known) -> None:
        self._module, self._known, self._layout = module, known, known.layout

    def faults(self, op: Instruction) -> Iterator[Diagnostic]:
        with suppress(UnsizedError):
            for access in self._accesses(op):
                if fault := self._violation(access):
                    yield fault
        match op:
            case CallBase():
                yield from self._callee(op)
                yield from self._overlap(op)
                for use in op.argument_uses if forbids_callers_frame(op) else ():
                    if "byval" not in use.attributes:
                        yield from self._dangling(use, "a tail call may not use the frame")
            case Ret() if op.operands:
                yield from self._dangling(op.use(0), "it is freed on return")
            case IndirectBr():
                yield from self._jump(op)

    def _accesses(self, op: Instruction) -> Iterator[_PointerAccess]:
        match op:
            case MemoryAccess(accessed_type=type_):
                access = Access.READ if isinstance(op, Load) else Access.WRITE
                natural, size = self._layout.alignment(type_), None
                with suppress(UnsizedError):
                    size = self._layout.store_size(type_)
                if size != 0:
                    use = op.use(op.address_position)
                    yield _PointerAccess(use, access, size, op.alignment, op.is_volatile, natural)
            case VaArg():
                yield _PointerAccess(op.use(0), Access.ANY)
            case CallBase(intrinsic=name) if name:
                for use, access in zip(
                    op.argument_uses, _UNSIZED.get(name.partition(".")[0], ()), strict=False
                ):
                    yield _PointerAccess(use, access)
                if length := self._length(op):
                    accesses = _BULK[name[: name.index(".") + 1]]
                    is_volatile = op.arguments[3].unsigned == 1
                    for use, access in zip(op.argument_uses, accesses, strict=False):
                        alignment = use.attributes.integer("align")
                        yield _PointerAccess(use, access, length, alignment, is_volatile)
            case CallBase():
                yield from self._passed_in_memory(op)

    def _passed_in_memory(self, call: CallBase) -> Iterator[_PointerAccess]:
        for use in call.argument_uses:
            for name, access in (("byval", Access.READ), ("sret", Access.WRITE)):
                if (attribute := use.attributes.get(name)) is None or attribute.type is None:
                    continue
                # The optimizer passes poison for a result that the callee never writes.
                is_unused = name == "sret" and isinstance(use.value, Undef | Poison)
                if not is_unused and (size := self._layout.store_size(attribute.type)):
                    yield _PointerAccess(use, access, size)

    def _length(self, call: CallBase) -> int | None:
        """The constant length of a copy or a fill. With a length of zero, any pointer is valid."""
        if not calls_intrinsic(call, *_BULK) or len(call.arguments) != 4:
            return None
        if "pattern" in call.intrinsic or "atomic" in call.intrinsic:
            return None
        return call.arguments[2].unsigned

    def _violation(self, access: _PointerAccess) -> Diagnostic | None:
        """Apply the rules for accesses. A fact that is not known is taken to be harmless."""
        evidence = {
            Violation.NO_OBJECT: self._invalid(access),
            Violation.CONSTANT_WRITE: self._constant(access.use),
        }
        if not evidence[Violation.NO_OBJECT]:
            with suppress(UnsizedError):
                evidence |= self._misplacements(access)
        location = Location(
            has_object=not evidence[Violation.NO_OBJECT],
            is_alive=True,
            is_on_stack=False,
            is_in_bounds=Violation.OUT_OF_BOUNDS not in evidence,
            is_constant=bool(evidence[Violation.CONSTANT_WRITE]),
            is_aligned=Violation.MISALIGNED not in evidence,
        )
        broken = (each for each, holds in violations(access.kind, location) if holds)
        return next((evidence[each] for each in broken), None)

    def _invalid(self, access: _PointerAccess) -> Diagnostic | None:
        use = access.use
        base, _ = self._known.base_and_offset(use.value)
        address = self._known.address(base, use.user)
        if type(address) is UndefOrPoison:
            subject = "the callee" if use.is_callee else "the address"
            return indefinite(use, address, "invalid-pointer", subject)
        if isinstance(base, BlockAddress):
            what = "the address of a block"
        elif address in (0, 1, -1) and not access.is_volatile and not self._may_be_mapped(use):
            what = f"the address {address}" if address else "null"
        else:
            return None
        verb = (
            "calls"
            if use.is_callee
            else "writes to"
            if Access.WRITE in access.kind
            else "reads from"
        )
        return warning(use.place, "invalid-pointer", f"this {_name(use)} {verb} {what}")

    def _may_be_mapped(self, use: Use) -> bool:
        """Whether null and the addresses near it may be valid for this pointer."""
        attributes = self._module.expand(use.user.function.attributes)
        return self._space(use.value) != 0 or "null_pointer_is_valid" in attributes

    def _space(self, pointer: Value) -> int | None:
        type_ = pointer.type
        return self._layout.address_space(type_) if isinstance(type_, PointerType) else None

    def _constant(self, use: Use) -> Diagnostic | None:
        """If the pointer is to a constant, the warning that a write through it would get."""
        module = self._module
        base, _ = self._known.base_and_offset(use.value)
        start = f"this {_name(use)} writes to"
        if is_amd_gpu(module) and self._space(use.value) in (4, 6):
            return warning(use.place, "constant-write", f"{start} a constant address space")
        if isinstance(base, Global):
            variable, function = module.variable(base.name), module.function(base.name)
            if symbol := function or (variable if variable and variable.is_constant else None):
                message = f"{start} the {'function' if function else 'constant'} {base}"
                note = Note(symbol.name_place, f"{base} is declared here")
                return warning(use.place, "constant-write", message, note)
        return None

    def _misplacements(
        self, access: _PointerAccess
    ) -> Iterator[tuple[Violation, Diagnostic | None]]:
        """Yield the warnings for an access that is out of bounds or misaligned."""
        use, size = access.use, access.size
        base, offset = self._known.base_and_offset(use.value)
        if offset is None or size is None or (extent := self._object(base)) is None:
            return
        where = f"at offset {offset} of {base}"
        if extent.size is not None and not 0 <= offset <= extent.size - size:
            is_passed = isinstance(use.user, CallBase) and not use.user.intrinsic
            message = f"this {_name(use)} touches {in_bytes(size)} {where}, which has {extent.size}"
            found = warning(use.place, "out-of-bounds", message, extent.note)
            # The lint `oversized-access` reports an access to a whole alloca.
            is_oversized = isinstance(use.value, Alloca) and not is_passed
            yield Violation.OUT_OF_BOUNDS, None if is_oversized else found
        either = extent.alignment | offset
        given = either & -either
        # If neither side states an alignment, the back end is likely to align the object enough.
        is_left_open = given == extent.alignment and not (extent.is_stated or access.alignment)
        if given < (needed := access.alignment or access.natural_alignment) and not is_left_open:
            message = (
                f"this {_name(use)} needs an alignment of {needed}, "
                f"but the address {where} is sure only of {given}"
            )
            yield Violation.MISALIGNED, warning(use.place, "misaligned", message, extent.note)

    def _object(self, base: Value) -> _Object | None:
        if isinstance(base, Alloca):
            type_, stated = base.allocated_type, base.alignment
            count = base.count.unsigned if base.count else 1
            note = Note(base.name_place, f"{base} is allocated here")
        elif isinstance(base, Global) and (variable := self._module.variable(base.name)):
            # The linker may pick another definition, which may be larger or more aligned.
            if variable.is_alias or variable.is_replaceable or variable.initializer is None:
                return None
            type_, stated = variable.initializer.type, variable.attributes.integer("align")
            count, note = 1, Note(variable.name_place, f"{base} is defined here")
        else:
            return None
        size = None if count is None else count * self._layout.size(type_)
        is_large = isinstance(base, Global) and self._layout.size(type_) > _LARGE_GLOBAL
        unstated = max(self._preferred_alignment(type_), _LARGE_GLOBAL if is_large else 1)
        return _Object(size, stated or unstated, bool(stated), note)

    def _preferred_alignment(self, type_: Type) -> int:
        """The alignment of an object that states none, which can be more than the ABI requires."""
        layout = self._layout
        is_aggregate = isinstance(resolved := layout.types.resolve(type_), StructType)
        if isinstance(resolved, ArrayType):
            return self._preferred_alignment(resolved.element) if layout.size(type_) else 8
        return max(layout.alignment(type_), 8 if is_aggregate or layout.size(type_) >= 8 else 1)

    def _callee(self, call: CallBase) -> Iterator[Diagnostic]:
        if fault := self._invalid(_PointerAccess(call.use(0), Access.READ)):
            yield fault
        # `lint_calls` checks direct calls. This is for an indirect call with a known target.
        target = self._known.source(call.callee)
        is_resolved = isinstance(target, Global) and call.callee_name is None
        if is_resolved and (callee := self._module.function(target.name)):
            yield from mismatches(call, callee)

    def _overlap(self, call: CallBase) -> Iterator[Diagnostic]:
        """Report a `memcpy` whose sides overlap in part. LLVM allows them to be identical."""
        if call.intrinsic.startswith("memcpy.") and (length := self._length(call)):
            (one, to), (other, source) = map(self._known.base_and_offset, call.arguments[:2])
            if (
                one == other
                and to is not None
                and source is not None
                and 0 < abs(to - source) < length
            ):
                message = (
                    f"this memcpy of {in_bytes(length)} overlaps itself: "
                    f"its two sides are {in_bytes(abs(to - source))} apart"
                )
                yield warning(call.use(1).place, "overlapping-copy", message)

    def _dangling(self, use: Use, reason: str) -> Iterator[Diagnostic]:
        base, _ = self._known.base_and_offset(use.value)
        if isinstance(base, Alloca):
            what = (
                f"the alloca {base}" if use.value is base else f"a pointer into the alloca {base}"
            )
            verb = "returns" if isinstance(use.user, Ret) else "passes"
            note = Note(base.name_place, f"{base} is allocated here")
            yield warning(use.place, "dangling-alloca", f"this {verb} {what}, but {reason}", note)

    def _jump(self, jump: IndirectBr) -> Iterator[Diagnostic]:
        target, _ = self._known.base_and_offset(jump.destination)
        if not jump.labels:
            message = "this indirectbr lists no destination"
        elif isinstance(target, BlockAddress):
            if target.function == jump.function.name and target.label in jump.labels:
                return
            block = f"{target.label} of {target.function}"
            message = f"this indirectbr goes to {block}, which it does not list"
        elif (
            isinstance(target, Alloca)
            or not (target.is_local or target.operation)
            or self._known.address(target, jump) is not None
        ):
            message = f"this indirectbr goes to {target}, which is not the address of a block"
        else:
            return
        yield warning(jump.use(0).place, "undefined-branch", message)


def _name(use: Use) -> str:
    user = use.user
    return (isinstance(user, CallBase) and user.intrinsic.partition(".")[0]) or user.opcode
