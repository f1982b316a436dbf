"""Arithmetic, comparisons, casts, and the other instructions that only compute."""

from enum import StrEnum

from irls.ir.instructions.base import FlagField, Instruction, OperandField


class Computation(Instruction):
    """Its result follows from its operands. It touches no memory and does not branch."""

    __slots__ = ()


class Binary(Computation):
    __slots__ = ()

    lhs = OperandField(0)
    rhs = OperandField(1)


class IntegerBinary(Binary):
    __slots__ = ()


class Wrapping(IntegerBinary):
    __slots__ = ()

    nuw = FlagField("nuw")
    nsw = FlagField("nsw")


class Add(Wrapping, opcode="add"):
    __slots__ = ()


class Sub(Wrapping, opcode="sub"):
    __slots__ = ()


class Mul(Wrapping, opcode="mul"):
    __slots__ = ()


class Shl(Wrapping, opcode="shl"):
    __slots__ = ()


class Division(IntegerBinary):
    """A quotient or a remainder, which is undefined for some operands."""

    __slots__ = ()

    exact = FlagField("exact")


class UDiv(Division, opcode="udiv"):
    __slots__ = ()


class SDiv(Division, opcode="sdiv"):
    __slots__ = ()


class URem(Division, opcode="urem"):
    __slots__ = ()


class SRem(Division, opcode="srem"):
    __slots__ = ()


class RightShift(IntegerBinary):
    __slots__ = ()

    exact = FlagField("exact")


class LShr(RightShift, opcode="lshr"):
    __slots__ = ()


class AShr(RightShift, opcode="ashr"):
    __slots__ = ()


class And(IntegerBinary, opcode="and"):
    __slots__ = ()


class Xor(IntegerBinary, opcode="xor"):
    __slots__ = ()


class Or(IntegerBinary, opcode="or"):
    __slots__ = ()

    disjoint = FlagField("disjoint")


class FloatBinary(Binary):
    __slots__ = ()


class FAdd(FloatBinary, opcode="fadd"):
    __slots__ = ()


class FSub(FloatBinary, opcode="fsub"):
    __slots__ = ()


class FMul(FloatBinary, opcode="fmul"):
    __slots__ = ()


class FDiv(FloatBinary, opcode="fdiv"):
    __slots__ = ()


class FRem(FloatBinary, opcode="frem"):
    __slots__ = ()


class Unary(Computation):
    __slots__ = ()

    source = OperandField(0)


class FNeg(Unary, opcode="fneg"):
    __slots__ = ()


class Freeze(Unary, opcode="freeze"):
    __slots__ = ()


class Select(Computation, opcode="select"):
    __slots__ = ()

    condition = OperandField(0)
    if_true = OperandField(1)
    if_false = OperandField(2)


# Comparisons


class IntPredicate(StrEnum):
    EQ, NE = "eq", "ne"
    UGT, UGE, ULT, ULE = "ugt", "uge", "ult", "ule"
    SGT, SGE, SLT, SLE = "sgt", "sge", "slt", "sle"

    @property
    def is_equality(self) -> bool:
        return self in (IntPredicate.EQ, IntPredicate.NE)

    @property
    def is_unsigned(self) -> bool:
        return self[0] == "u"

    @property
    def negated(self) -> "IntPredicate":
        return IntPredicate(self[:-2] + _NEGATED[self[-2:]])

    @property
    def swapped(self) -> "IntPredicate":
        """What holds of the same operands in the other order."""
        return IntPredicate(self.translate(str.maketrans("lg", "gl")))


_NEGATED = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "eq": "ne", "ne": "eq"}


class FloatPredicate(StrEnum):
    FALSE, ORD, UNO, TRUE = "false", "ord", "uno", "true"
    OEQ, OGT, OGE, OLT, OLE, ONE = "oeq", "ogt", "oge", "olt", "ole", "one"
    UEQ, UGT, UGE, ULT, ULE, UNE = "ueq", "ugt", "uge", "ult", "ule", "une"


class Compare(Computation):
    __slots__ = ()

    lhs = OperandField(0)
    rhs = OperandField(1)

    @property
    def predicate(self) -> IntPredicate | FloatPredicate:
        raise NotImplementedError


class ICmp(Compare, opcode="icmp"):
    __slots__ = ()

    samesign = FlagField("samesign")

    @property
    def predicate(self) -> IntPredicate:
        return IntPredicate(self.syntax.flags[-1])


class FCmp(Compare, opcode="fcmp"):
    __slots__ = ()

    @property
    def predicate(self) -> FloatPredicate:
        return FloatPredicate(self.syntax.flags[-1])


# Casts


class Cast(Computation):
    __slots__ = ()

    source = OperandField(0)


class Trunc(Cast, opcode="trunc"):
    __slots__ = ()

    nuw = FlagField("nuw")
    nsw = FlagField("nsw")


class ZExt(Cast, opcode="zext"):
    __slots__ = ()

    nneg = FlagField("nneg")


class UIToFP(Cast, opcode="uitofp"):
    __slots__ = ()

    nneg = FlagField("nneg")


class SExt(Cast, opcode="sext"):
    __slots__ = ()


class FPTrunc(Cast, opcode="fptrunc"):
    __slots__ = ()


class FPExt(Cast, opcode="fpext"):
    __slots__ = ()


class FPToUI(Cast, opcode="fptoui"):
    __slots__ = ()


class FPToSI(Cast, opcode="fptosi"):
    __slots__ = ()


class SIToFP(Cast, opcode="sitofp"):
    __slots__ = ()


class PtrToInt(Cast, opcode="ptrtoint"):
    __slots__ = ()


class PtrToAddr(Cast, opcode="ptrtoaddr"):
    __slots__ = ()


class IntToPtr(Cast, opcode="inttoptr"):
    __slots__ = ()


class BitCast(Cast, opcode="bitcast"):
    __slots__ = ()


class AddrSpaceCast(Cast, opcode="addrspacecast"):
    __slots__ = ()
