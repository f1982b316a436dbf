"""What an instruction may do to memory, and whether control comes back from it."""

from enum import Flag, auto
from typing import NamedTuple

from irls.ir.attributes import Attributes
from irls.ir.function import Instruction
from irls.ir.module import Module


class Access(Flag):
    NONE = 0
    READ = auto()
    WRITE = auto()
    ANY = READ | WRITE


class Effects(NamedTuple):
    """Accesses by kind of location, as in the `memory(...)` attribute."""

    arguments: Access = Access.ANY
    inaccessible: Access = Access.ANY
    other: Access = Access.ANY

    @property
    def overall(self) -> Access:
        return self.arguments | self.inaccessible | self.other

    def within(self, bound: "Effects") -> "Effects":
        return Effects(*(mine & theirs for mine, theirs in zip(self, bound, strict=True)))


def _everywhere(access: Access) -> Effects:
    return Effects(access, access, access)


_ACCESSES = {"none": Access.NONE, "read": Access.READ, "write": Access.WRITE}
_BEFORE_LLVM_16 = {
    "readnone": _everywhere(Access.NONE),
    "readonly": _everywhere(Access.READ),
    "writeonly": _everywhere(Access.WRITE),
    "argmemonly": Effects(Access.ANY, Access.NONE, Access.NONE),
    "inaccessiblememonly": Effects(Access.NONE, Access.ANY, Access.NONE),
    "inaccessiblemem_or_argmemonly": Effects(Access.ANY, Access.ANY, Access.NONE),
}
# LLVM knows an intrinsic's attributes by its name, so people leave them out of declarations.
_PURE_INTRINSICS = frozenset(
    """abs bitreverse bswap canonicalize ceil copysign cos ctlz ctpop cttz dbg exp exp2 expect fabs
    floor fma fmuladd fptosi fptoui fshl fshr is llrint llround log log10 log2 lrint lround maximum
    maxnum minimum minnum nearbyint objectsize pow powi ptrmask rint round roundeven sadd scmp sin
    smax smin smul sqrt sshl ssub trunc uadd ucmp umax umin umul ushl usub vector vscale""".split()  # noqa: SIM905
)
_BUNDLES_WITHOUT_EFFECT = frozenset({"funclet", "ptrauth", "kcfi", "convergencectrl"})
_ORDERINGS = frozenset({"monotonic", "acquire", "release", "acq_rel", "seq_cst"})


def is_pure_intrinsic(name: str | None) -> bool:
    if name is None or not name.startswith("@llvm."):
        return False
    return name.split(".")[1] in _PURE_INTRINSICS


def declared_effects(attributes: Attributes) -> Effects:
    """What function attributes promise. Groups must have been expanded."""
    effects = Effects()
    for name, bound in _BEFORE_LLVM_16.items():
        if name in attributes:
            effects = effects.within(bound)
    if memory := attributes.get("memory"):
        entries = [entry.rpartition(":") for entry in "".join(memory.arguments).split(",")]
        named = {place: _ACCESSES.get(access, Access.ANY) for place, _, access in entries}
        default = named.pop("", Access.NONE)
        arguments, inaccessible = (
            named.pop("argmem", default),
            named.pop("inaccessiblemem", default),
        )
        for access in named.values():  # `errnomem`, and whatever a later LLVM splits off.
            default |= access
        effects = effects.within(Effects(arguments, inaccessible, default))
    return effects


def call_effects(call: Instruction, module: Module) -> Effects:
    effects = declared_effects(module.expand(call.op.attributes))
    if any(bundle.tag not in _BUNDLES_WITHOUT_EFFECT for bundle in call.op.bundles):
        return effects  # The bundle adds to whatever the callee does.
    if is_pure_intrinsic(call.op.callee_name):
        return _everywhere(Access.NONE)
    if callee := module.function(call.op.callee_name):
        effects = effects.within(declared_effects(module.expand(callee.attributes)))
    return effects


def memory_access(instruction: Instruction, module: Module) -> Access:
    """Volatile and ordered accesses count as both reads and writes: nothing may cross them."""
    op = instruction.op
    if op.is_call:
        return call_effects(instruction, module).overall
    if op.opcode in ("load", "store"):
        if "volatile" in op.flags or _ORDERINGS.intersection(op.flags):
            return Access.ANY
        return Access.READ if op.opcode == "load" else Access.WRITE
    if op.opcode in ("fence", "cmpxchg", "atomicrmw", "va_arg"):
        return Access.ANY
    # These hand control to the personality routine.
    if op.opcode in ("catchswitch", "catchpad", "catchret", "cleanupret", "resume"):
        return Access.ANY
    return Access.NONE


def may_write(instruction: Instruction, module: Module) -> bool:
    return Access.WRITE in memory_access(instruction, module)


def may_read(instruction: Instruction, module: Module) -> bool:
    return Access.READ in memory_access(instruction, module)


def may_not_return(instruction: Instruction, module: Module) -> bool:
    """Whether it is a call that might unwind, exit or run for ever."""
    if not instruction.op.is_call or is_pure_intrinsic(instruction.op.callee_name):
        return False
    attributes = module.call_attributes(instruction)
    return "willreturn" not in attributes or "nounwind" not in attributes
