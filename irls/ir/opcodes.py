"""The one table of opcodes."""

from enum import Enum, auto


class Family(Enum):
    """Opcodes that are treated alike."""

    INTEGER_BINARY = auto()
    FLOAT_BINARY = auto()
    UNARY = auto()
    COMPARE = auto()
    CAST = auto()
    ELEMENT = auto()  # Takes apart or builds a vector or an aggregate.
    MEMORY = auto()
    CALL = auto()
    PAD = auto()
    CONTROL = auto()
    OTHER = auto()


_TABLE = {
    Family.INTEGER_BINARY: "add sub mul udiv sdiv urem srem shl lshr ashr and or xor",
    Family.FLOAT_BINARY: "fadd fsub fmul fdiv frem",
    Family.UNARY: "fneg freeze",
    Family.COMPARE: "icmp fcmp",
    Family.CAST: "trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp"
    " ptrtoint ptrtoaddr inttoptr bitcast addrspacecast",
    Family.ELEMENT: "extractelement insertelement shufflevector extractvalue insertvalue",
    Family.MEMORY: "alloca load store fence cmpxchg atomicrmw va_arg",
    Family.CALL: "call invoke callbr",
    Family.PAD: "landingpad catchswitch catchpad cleanuppad",
    Family.CONTROL: "ret br switch indirectbr unreachable resume catchret cleanupret",
    Family.OTHER: "getelementptr phi select",
}

FAMILIES = {opcode: family for family, opcodes in _TABLE.items() for opcode in opcodes.split()}
TERMINATORS = frozenset({*_TABLE[Family.CONTROL].split(), "invoke", "callbr", "catchswitch"})

FAST_MATH_FLAGS = ("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn")
PREDICATES = {
    "icmp": ("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"),
    "fcmp": (
        *("oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
        *("ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true", "false"),
    ),
}
