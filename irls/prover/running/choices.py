"""Tells where the source could have done something else than the interpreter did.

A target that differs from such a run may match another, so the run refutes nothing.
"""

import re
from collections.abc import Iterator
from functools import partial

from irls.execute.machine import Probe
from irls.execute.memory.objects import NULL, Pointer, Storage, address_of, located
from irls.execute.values.datum import Datum, UndefOrPoison, undef_or_poison_parts
from irls.execute.values.shapes import FloatShape, scalars_in
from irls.ir.instructions import (
    AtomicRMW,
    BitCast,
    CallBase,
    CmpXchg,
    FastMath,
    FloatBinary,
    FPExt,
    FPTrunc,
    Freeze,
    ICmp,
    Instruction,
    Load,
    PtrToAddr,
    PtrToInt,
    Store,
    Sub,
    calls_intrinsic,
)
from irls.ir.types import PTR, PointerType, scalar
from irls.prover.running.stage import Stage

_EXACT_FLAGS = FastMath.nnan | FastMath.ninf
#: The results of these depend on what LLVM knows or picks, or on addresses.
_UP_TO_LLVM = (
    "is.constant",
    "objectsize",
    "frameaddress",
    "returnaddress",
    "canonicalize",
    "allow.",
    "ptrmask",
)
_EXTREME = re.compile(r"@(llvm\.(m(in|ax)num|vector\.reduce\.fm(in|ax))\..*|fm(in|ax)[fl]?)")
_EXACT = re.compile(
    r"@(llvm\.)?(sqrt|fabs|copysign|fma|fmuladd|floor|ceil|trunc|round|roundeven|rint|nearbyint|fmod"
    r"|ldexp|frexp|modf|f?m(in|ax)(num|imum|imumnum)?|vector|masked)([fl]|\..*)?"
)
#: C specifies only the sign of their results.
_SIGNS = re.compile(r"@(memcmp|bcmp|strn?(case)?cmp|strcoll|isdigit|isascii)")
#: Where the result does not fit, these give the least integer. C leaves that open.
_OVERFLOWING = re.compile(r"@(l{0,2}abs|(llvm\.)?l?l(rint|round)([fl]|\..*)?)")
_PRINTF = re.compile(r"@(f|s|sn)?printf")


class Choices:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.is_open = False
        #: LLVM may then copy several bytes as one integer, and so spread the poison.
        self.has_stored_poison = False
        #: The library calls whose results LLVM may compute in another way than the library does.
        #: They leave no choice if the target makes the same ones.
        self.inexact: list[str] = []
        self._subtracted: dict[int, object] = {}
        self._is_subtracting = False

    def begin(self) -> None:
        self.is_open = self.has_stored_poison = self._is_subtracting = False
        self.inexact, self._subtracted = [], {}

    def probe(self, op: Instruction) -> Probe | None:
        match op:
            case Freeze():
                return Probe(self._freeze, op.operands)
            case Store() if self._has_padding(op):
                return Probe(self._open, ())
            case Load() | BitCast() if self._is_long_float(op):
                return Probe(self._open, ())
            case CallBase() if _PRINTF.fullmatch(op.callee_name or ""):
                return Probe(self._format, op.arguments[len(op.function_type.parameters) :])
            case Store():
                return Probe(self._store, [op.value])
            case PtrToInt() | PtrToAddr():
                is_distance = all(_subtracts_pointers(each.user) for each in op.uses)
                return Probe(partial(self._convert, is_distance), op.operands)
            case Sub() if _subtracts_pointers(op):
                return Probe(self._subtract, op.operands)
            case ICmp() if isinstance(scalar(op.lhs.type), PointerType):
                return Probe(partial(self._compare, op), op.operands)
            case CmpXchg() | AtomicRMW():
                is_weak = "weak" in op.statement.tokens
                return Probe(self._open, ()) if is_weak or op.accessed_type == PTR else None
            case CallBase() if calls_intrinsic(op, *_UP_TO_LLVM):
                return Probe(self._open, ())
            case CallBase() if calls_intrinsic(op, "fmuladd"):
                return Probe(partial(self._multiply_add, op), op.arguments)
            case CallBase() if _EXTREME.fullmatch(op.callee_name or ""):
                return Probe(partial(self._extreme, op), op.arguments)
        return None

    def _open(self) -> None:
        self.is_open = True

    def _has_padding(self, op: Store) -> bool:
        """The store makes that undef, where the interpreter leaves it alone."""
        shape = self._stage.shapes[op.accessed_type]
        return sum(each.size for each, _ in scalars_in(shape, shape.zero)) < shape.size

    def _is_long_float(self, op: Instruction) -> bool:
        """The interpreter does not keep all the bits of each NaN, or of each `x86_fp80`."""
        shape = self._stage.shapes[op.type]
        return any(type(e) is FloatShape and e.width > 64 for e, _ in scalars_in(shape, shape.zero))

    def _format(self, *values: Datum) -> None:
        """glibc prints `(null)` for a null string, but C does not require that."""
        self.is_open |= any(isinstance(each, tuple) and each[0] is NULL[0] for each in values)

    def _freeze(self, value: Datum) -> None:
        self.is_open |= any(True for _ in undef_or_poison_parts(value))

    def _store(self, value: Datum) -> None:
        self.has_stored_poison |= any(each.is_poison for each in undef_or_poison_parts(value))

    # Addresses

    def _is_placed_by_llvm(self, pointer: Pointer) -> bool:
        home = pointer[0].provenance
        return home.site.storage is not Storage.NONE and not self._stage.memory.is_shared(home)

    def see_exposure(self, pointer: Pointer) -> None:
        self.is_open |= self._is_placed_by_llvm(pointer) and not self._is_subtracting

    def _convert(self, is_distance: bool, pointer: Datum) -> None:
        if type(pointer) is UndefOrPoison:
            return
        if isinstance(pointer[0], tuple | UndefOrPoison):  # It is a vector.
            self.is_open = True
        elif self._is_placed_by_llvm(pointer):
            self._subtracted[address_of(pointer)] = pointer[0].provenance
            self.is_open |= not is_distance
            self._is_subtracting = True

    def _subtract(self, one: Datum, other: Datum) -> None:
        if isinstance(one, int) and isinstance(other, int):
            self.is_open |= self._subtracted.get(one) is not self._subtracted.get(other)

    def _compare(self, op: ICmp, ones: Datum, others: Datum) -> None:
        shape = self._stage.shapes[op.lhs.type]
        pairs = zip(scalars_in(shape, ones), scalars_in(shape, others), strict=True)
        for (_, one), (_, other) in pairs:
            if isinstance(one, tuple) and isinstance(other, tuple):
                self.is_open |= not self._is_settled(op.predicate in ("eq", "ne"), one, other)

    def _is_settled(self, is_equality: bool, one: Pointer, other: Pointer) -> bool:
        placed = [each for each in (one, other) if self._is_placed_by_llvm(each)]
        if not placed:
            return True
        homes = [each[0].provenance for each in (one, other)]
        if homes[0] is homes[1]:
            return is_equality or one[0] is other[0]
        if NULL in (one, other):
            return placed[0][0].size >= 0
        is_mergeable = all(e.site.storage in (Storage.CONSTANT, Storage.FUNCTION) for e in homes)
        return is_equality and not is_mergeable and _is_inside(one) and _is_inside(other)

    # Floats

    def _floats(self, op: CallBase, values: Datum) -> Iterator[list[Datum]]:
        shapes = self._stage.shapes
        for argument, value in zip(op.arguments, values, strict=True):
            yield [each for _, each in scalars_in(shapes[argument.type], value)]

    def _multiply_add(self, op: CallBase, *values: Datum) -> None:
        shape = self._stage.shapes.scalar(op.type)
        assert isinstance(shape, FloatShape)
        mul, add, fma = map(shape.format.operation, ("mul", "add", "fma"))
        for a, b, c in zip(*self._floats(op, values), strict=True):
            if UndefOrPoison not in map(type, (a, b, c)):
                self.is_open |= shape.encode(add(mul(a, b), c)) != shape.encode(fma(a, b, c))

    def _extreme(self, op: CallBase, *values: Datum) -> None:
        """Either zero may be the result, and a signalling NaN may be passed over or not."""
        found = [
            e for each in self._floats(op, values) for e in each if type(e) is not UndefOrPoison
        ]
        self.is_open |= found.count(0) > 1 or any(each != each for each in found)

    def see_result(self, op: Instruction, value: Datum, library: str | None) -> None:
        """`library` names the intrinsic or the modelled function that it has called."""
        self._is_subtracting = False
        if op.fast_math & ~_EXACT_FLAGS or "!fpmath" in op.attachments:
            self.is_open = True
        if library or isinstance(op, FloatBinary | FPExt | FPTrunc):
            scalars = scalars_in(self._stage.shapes[op.type], value)
            floats = [each for shape, each in scalars if isinstance(shape, FloatShape)]
            # A NaN may have any payload and sign.
            self.is_open |= any(type(e) is not UndefOrPoison and e != e for e in floats)
            if library and floats and not _EXACT.fullmatch(library):
                self.inexact.append(library)
        if library and _OVERFLOWING.fullmatch(library):
            scalars = scalars_in(self._stage.shapes[op.type], value)
            self.is_open |= any(type(e) is int and e == -1 << s.width - 1 for s, e in scalars)
        if library and _SIGNS.fullmatch(library) and not _only_sign_is_used(op):
            self.inexact.append(library)


def _subtracts_pointers(op: Instruction) -> bool:
    return isinstance(op, Sub) and all(
        isinstance(each, PtrToInt | PtrToAddr) and str(each.type) == "i64" for each in op.operands
    )


def _is_inside(pointer: Pointer) -> bool:
    """Whether no pointer to another object can have its address."""
    home, offset = located(pointer)
    is_function = home.site.storage is Storage.FUNCTION and not offset
    return is_function or (not home.end and 0 <= offset < home.size)


def _only_sign_is_used(op: Instruction) -> bool:
    return all(isinstance(e.user, ICmp) and e.user.rhs.signed == 0 for e in op.uses)
