"""Symbolic execution of constants, and of instructions other than terminators."""

from collections.abc import Sequence
from contextlib import suppress

import z3

from irls.ir.constants import (
    Composite,
    Constant,
    Expression,
    Float,
    Global,
    Integer,
    Metadata,
    Null,
    Poison,
    Undef,
)
from irls.ir.effects import Access
from irls.ir.instructions import (
    Alloca,
    AtomicRMW,
    CallBase,
    CmpXchg,
    Combiner,
    FastMath,
    Fence,
    FNeg,
    Gep,
    ICmp,
    Instruction,
    IntToPtr,
    LandingPad,
    Load,
    MemoryAccess,
    PtrToAddr,
    PtrToInt,
    Select,
    Store,
    VaArg,
    calls_intrinsic,
)
from irls.ir.types import ArrayType, FloatType, PointerType, StructType, Type, VectorType, scalar
from irls.ir.values import Local, Value
from irls.prover.comparing.annotations import (
    FAST_MATH_ATTRIBUTES,
    Unchecked,
    float_environment,
    unchecked_metadata,
)
from irls.prover.comparing.globals import has_final_definition, named_by
from irls.prover.proof import NotModelled
from irls.prover.smt import logic
from irls.prover.smt.encoding import from_bytes, to_bytes
from irls.prover.smt.lanes import (
    Lane,
    Lanes,
    plain,
    poisoned,
    scalars_of,
    undef,
)
from irls.prover.smt.logic import Term, constant, is_set
from irls.prover.smt.reals import Real
from irls.prover.smt.rules import REWRITING, applied
from irls.prover.symbolic.calls import Calls, as_keys
from irls.prover.symbolic.denormals import applied_in_mode
from irls.prover.symbolic.escapes import may_escape
from irls.prover.symbolic.frame import Capture, Frame
from irls.prover.symbolic.library import model_of
from irls.prover.symbolic.moves import moved
from irls.semantics import meaning_of
from irls.semantics.annotations import fast_math_annotations, metadata_annotations
from irls.semantics.denormals import BITWISE, obeys_mode
from irls.semantics.rules import Meaning, gives_floats, stem

#: The size in bytes of the largest constant global whose contents are encoded.
_LARGEST_TABLE = 1024
#: LLVM's passes and its reference disagree on what these make of a signalling NaN.
_DISPUTED_ON_SIGNALLING_NAN = "minnum", "maxnum", "vector.reduce.fmin", "vector.reduce.fmax"
_UNSPECIFIED_OUT_OF_RANGE = "lrint", "llrint", "lround", "llround"


class Instructions:
    def __init__(self, frame: Frame, calls: Calls) -> None:
        self.frame, self.calls = frame, calls
        self.memory, self.state, self.initial = frame.memory, frame.state, frame.initial
        self.layout = frame.layout
        #: The values that it has stored, which a choice of the source may have to reproduce.
        self.stored: list[Lane] = []
        self._named: set[str] = set()

    def constant(self, value: Value) -> Lanes:
        scalars = scalars_of(value.type, self.layout)
        match value:
            case Integer(unsigned=bits) | Float(bits=bits):
                return (Lane(constant(bits, scalars[0].width)),)
            case Null() if scalars:
                return (plain(scalars[0], constant(0, scalars[0].width)),)
            case Undef():
                return tuple(undef(each, self.state) for each in scalars)
            case Poison():
                return tuple(map(poisoned, scalars))
            case Global():
                return (self.address(value.name),)
            case Composite():
                return tuple(lane for each in self._elements(value) for lane in self.constant(each))
            case Expression(operation=op):
                if op.statement.tokens.count("inrange"):
                    self.skip("`inrange`")
                return self.compute(op, [self.constant(each) for each in op.operands])
            case Metadata():
                return ()
        raise NotModelled(f"the constant {value}")

    def _elements(self, value: Composite) -> list[Constant]:
        match resolved := self.layout.types.resolve(value.type):
            case StructType(fields):
                return [*map(value.element, range(len(fields)))]
            case VectorType():
                return [*map(value.element, range(self.layout.length(resolved)))]
            case ArrayType(length):
                return [*map(value.element, range(length))]
        raise NotModelled(f"the type {value.type}")

    def skip(self, restriction: str) -> None:
        """Leave out something that can only make a function less defined. So only a source may."""
        if not self.state.is_source:
            raise NotModelled(restriction)
        self.state.approximate(restriction)

    def encode_constants(self) -> None:
        """Encode the constants that the function names before it runs, for any pointer to find."""
        for name in named_by(self.frame.function):
            if (variable := self.frame.module.variable(name)) and variable.is_constant:
                with suppress(NotModelled):
                    self.address(name)

    def address(self, name: str) -> Lane:
        """Return a global's address. The first use of a constant also encodes its contents."""
        module = self.frame.module
        address, variable = self.initial.address(name, module), module.variable(name)
        if name not in self._named and variable and variable.is_constant and variable.initializer:
            self._named.add(name)
            is_final = (
                has_final_definition(variable, module)
                and "externally_initialized" not in variable.attributes
            )
            contents = self._contents(variable.initializer) if is_final else None
            if contents:
                self.memory.constants[logic.number_of(address.block) or 0] = contents
            elif is_final or variable.linkage == "available_externally":
                self.state.approximate(f"the contents of {name}")
        return address

    def _contents(self, value: Constant) -> list[Lane] | None:
        try:
            if self.layout.size(value.type) > _LARGEST_TABLE:
                return None
            return to_bytes(self.constant(value), value.type, self.memory)
        except NotModelled:
            return None

    def claim_metadata(self, op: Instruction, operands: Sequence[Lanes]) -> None:
        """Record the metadata of an instruction other than an access, as a claim on operands."""
        claimed = unchecked_metadata(op.attachments, self.frame.module, self.frame.content)
        # Metadata such as `!dereferenceable` is modelled only on a load or a call.
        if not isinstance(op, CallBase):
            claimed |= {
                Unchecked(f"!{e}", str(e.numbers))
                for e in metadata_annotations(op, self.frame.module)
            }
        self.claim(op, operands, {each for each in claimed if each.name != "!fpmath"})

    def claim(self, op: Instruction, operands: Sequence[Lanes], claimed: set[Unchecked]) -> None:
        if claimed:
            subject = op.callee_name or "" if isinstance(op, CallBase) else op.opcode
            lanes = (lane for value in operands for lane in value)
            terms = [term for lane in lanes for term in as_keys(lane)]
            self.state.claim(subject, [self.state.epoch, *terms], claimed)

    def run(self, op: Instruction, operands: Sequence[Lanes]) -> Lanes:
        if not isinstance(op, MemoryAccess):
            self.claim_metadata(op, operands)
        match op:
            case MemoryAccess() if (
                op.is_volatile or op.ordering or isinstance(op, AtomicRMW | CmpXchg)
            ):
                return self._apply_metadata(op, self._opaque(op, operands))
            case Fence() | VaArg() | LandingPad():
                return self._opaque(op, operands)
            case Load():
                return self._load(op, operands[0][0])
            case Store():
                pointer, data = operands[1][0], to_bytes(operands[0], op.accessed_type, self.memory)
                size = self._check_access(op, pointer, Access.WRITE)
                self.frame.accesses.claim_metadata(pointer, size, Access.WRITE, data)
                self.frame.capture(operands[0], Capture.STORED, [pointer.bits])
                self.memory.write(pointer, data)
                self.stored += operands[0]
                return ()
            case Alloca():
                return (self._alloca(op, operands),)
        return self.compute(op, operands)

    def _opaque(
        self, op: Instruction, operands: Sequence[Lanes], has_side_effects: bool = True
    ) -> Lanes:
        types = (self.frame.content.type(each.type) for each in op.operands)
        words = [op.opcode, *op.syntax.flags, *types]
        if isinstance(op, MemoryAccess):
            words.append(f"align {op.alignment or self.layout.alignment(op.accessed_type)}")
        if isinstance(op, LandingPad):
            words.append(str(op.statement.tokens.count("catch")))
        words += [token for token in op.statement.tokens if token[0] == '"']
        lanes = tuple(lane for value in operands for lane in value)
        if isinstance(op, AtomicRMW) and (stored := self._stored_by(op, operands[1])):
            words.remove(op.combiner or "")
            lanes = (*operands[0], *stored)
        return self.calls.opaque(op, f"`{' '.join(words)}`", lanes, has_side_effects)

    def _stored_by(self, op: AtomicRMW, value: Lanes) -> Lanes | None:
        """What it stores over an arbitrary old value, so that `add 0` matches `or 0`.

        A choice in its operand could be made to suit that old value, so there may be none.
        """
        if op.is_volatile or not op.combiner or len(value) != 1 or isinstance(op.type, PointerType):
            return None
        if logic.choices_in(value[0].bits) or float_environment(self.frame.attributes):
            return None
        if op.combiner is Combiner.XCHG:
            return value
        old, meaning = Lane(z3.BitVec("old value", value[0].bits.size())), meaning_of(op)
        return meaning and applied(meaning, [(old,), value], self.memory)

    def _check_access(self, op: MemoryAccess, pointer: Lane, access: Access) -> Term:
        """Check a load or a store, and return its size."""
        count = self.layout.store_size(op.accessed_type)
        size = constant(count, self.initial.width)
        if not count:
            self.frame.accesses.require_defined(pointer)
            claimed = Unchecked("that an access of no bytes is valid", is_assumed=False)
            self.state.claim(f"align {op.alignment}", [pointer.bits, pointer.extra], {claimed})
        alignment = op.alignment or self.layout.alignment(op.accessed_type)
        self.frame.accesses.check(pointer, size, access, alignment)
        return size

    def _load(self, op: Load, pointer: Lane) -> Lanes:
        scalars_of(op.type, self.layout)
        size = self._check_access(op, pointer, Access.READ)
        data = self.frame.accesses.reader(pointer)(0, size.as_long())
        self.frame.accesses.claim_metadata(pointer, size, Access.READ, data)
        return self._apply_metadata(op, from_bytes(data, op.type, pointer, self.memory))

    def _apply_metadata(self, op: MemoryAccess, value: Lanes) -> Lanes:
        annotations = metadata_annotations(op, self.frame.module)
        return self.frame.apply_annotations(annotations, value, op.type, "the loaded value")

    def _alloca(self, op: Alloca, operands: Sequence[Lanes]) -> Lane:
        if flags := op.syntax.flags:
            raise NotModelled(f"`alloca {' '.join(flags)}`")
        scalars_of(op.type, self.layout)  # This checks the width of its address.
        width, each = self.initial.width, self.layout.size(op.allocated_type)
        size = constant(each, width)
        if operands:
            self.frame.require_well_defined(operands[0], "its count")
            count = logic.resized(operands[0][0].bits, max(width, operands[0][0].bits.size()))
            self.state.undefined_if(
                logic.simplified(z3.UGT(count, ((1 << width - 1) - 1) // max(each, 1))),
                "is too large",
            )
            size = z3.simplify(size * logic.part(count, 0, width))
        elif each >> width - 1:
            raise NotModelled("an `alloca` that is too large for its addresses")
        alignment = op.alignment_in(self.layout)
        pointer = self.memory.allocate(
            size, alignment, may_escape(op, lambda call: bool(model_of(call, self.frame)))
        )
        if any(calls_intrinsic(use.user, "lifetime.start") for use in op.uses):
            self.memory.mark_lifetime(pointer, is_start=False)
        return pointer

    def apply(self, meaning: Meaning, op: Instruction, operands: Sequence[Lanes]) -> Lanes:
        """Evaluate an instruction by its rule in `semantics`."""
        types = [scalar(each.type) for each in (op, *meaning.operands)]
        has_floats = any(isinstance(each, FloatType) for each in types)
        is_bitwise = isinstance(op, FNeg) or (isinstance(op, CallBase) and stem(op) in BITWISE)
        mode = has_floats and not is_bitwise and float_environment(self.frame.attributes)
        if mode and "strictfp" in self.frame.attributes:
            raise NotModelled("floating point under strictfp")
        for name in FAST_MATH_ATTRIBUTES if has_floats else ():
            if self.frame.attributes.string(name) == "true":
                self.skip(f"floating point under {name}")
        if isinstance(op, ICmp | PtrToInt | PtrToAddr) and isinstance(types[1], PointerType):
            self.initial.sees_addresses = True
            self.frame.capture([e for value in operands for e in value], Capture.INSPECTED)
        if isinstance(op, CallBase) and stem(op) in _DISPUTED_ON_SIGNALLING_NAN:
            self._approximate_signalling_nans(types[0], operands)
        if isinstance(op, PtrToInt | PtrToAddr | IntToPtr) and self.initial.has_address_spaces:
            self._require_stable_addresses()
        if isinstance(op, PtrToAddr):
            # It does not expose the object as `ptrtoint` does, which the model cannot tell.
            claimed = Unchecked("that nothing needs the object to be exposed", is_assumed=False)
            for lane in operands[0]:
                self.state.claim("ptrtoaddr", [lane.block], {claimed})
        flags = op.fast_math if gives_floats(op) else FastMath.NONE
        if mode and obeys_mode(op):
            result = applied_in_mode(self.frame, meaning, op, operands, flags)
        else:
            result = applied(meaning, operands, self.memory, flags)
        if isinstance(op, Gep) and not op.inbounds:
            return tuple(self.memory.conversions.guess_again(each, op.type) for each in result)
        if isinstance(op, CallBase) and stem(op) in _UNSPECIFIED_OUT_OF_RANGE:
            pairs = zip(operands[0], result, strict=True)
            return tuple(self._if_in_range(stem(op), types[1], *each) for each in pairs)
        return result

    def _require_stable_addresses(self) -> None:
        """A collector may move the objects of a non-integral address space at any time."""
        if any(each.startswith(("ni:", "pu", "pe")) for each in self.layout.description.split("-")):
            raise NotModelled("the address of a non-integral pointer")

    def _if_in_range(self, name: str, type_: Type, given: Lane, result: Lane) -> Lane:
        """Make the result of `lrint` or its kin arbitrary, unless it certainly fits."""
        assert isinstance(type_, FloatType)
        real, width = Real(type_, given.bits, given.extra, self.state), result.bits.size()
        most = (1 << width - 1) - 1
        fits = logic.both((real.truncated < most).term, (real.truncated > -most).term)
        fits = logic.both(fits, logic.negated(real.is_nan.term))
        self.state.approximate(f"what llvm.{name} gives out of range", logic.negated(fits))
        other = self.state.apply(f"{name} of {type_}", [given.bits], width)
        return result._replace(bits=logic.ite(fits, result.bits, other))

    def _approximate_signalling_nans(self, type_: Type, operands: Sequence[Lanes]) -> None:
        assert isinstance(type_, FloatType)
        for lane in (lane for value in operands for lane in value):
            is_nan = z3.fpIsNaN(Real(type_, lane.bits, lane.extra, self.state).number)
            is_quiet = is_set(lane.bits, type_.precision - 2)
            self.state.approximate(
                "a signalling NaN in a minimum or maximum",
                logic.both(is_nan, logic.negated(is_quiet)),
            )

    def compute(self, op: Instruction, operands: Sequence[Lanes]) -> Lanes:
        """Evaluate an instruction or a constant expression that does not access memory."""
        if meaning := meaning_of(op):
            return (
                self._opaque(op, operands, False)
                if meaning.is_simplified
                else self.apply(meaning, op, operands)
            )
        value = moved(op, operands, self.state, self.layout)
        return self.with_fast_math(op, value) if isinstance(op, Select) else value

    def with_fast_math(self, op: Instruction, value: Lanes) -> Lanes:
        """Apply the fast-math flags of a phi, select or unknown call, which have no rule."""
        flags, lanes = op.fast_math & ~REWRITING, list[Lane]()
        value = self.frame.apply_annotations(fast_math_annotations(flags), value, op.type, "it")
        if FastMath.nsz not in flags:
            return value
        for slot, lane in zip(scalars_of(op.type, self.layout), value, strict=True):
            same = Meaning(lambda _, each: each, [Local(slot.type, "%")], slot.type, str)
            lanes += applied(same, [(lane,)], self.memory, FastMath.nsz)
        return tuple(lanes)
