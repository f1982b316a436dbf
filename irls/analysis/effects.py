"""What an instruction may do to memory, and whether control comes back from it."""

from irls.ir.effects import Access, Effects
from irls.ir.instructions import (
    CallBase,
    CatchPad,
    CatchRet,
    CatchSwitch,
    CleanupRet,
    Dereference,
    Fence,
    Instruction,
    Load,
    Ordering,
    Resume,
    Store,
)
from irls.ir.module import Module

#: Every target has these, and their results are made from their arguments alone. No attribute of
#: LLVM's says that: `llvm.frameaddress` and `llvm.thread.pointer` are `memory(none)` too.
_PURE_INTRINSICS = frozenset(
    """abs bitreverse bswap canonicalize ceil copysign cos ctlz ctpop cttz dbg exp exp2 expect fabs
    floor fma fmuladd fptosi fptoui fshl fshr is llrint llround log log10 log2 lrint lround maximum
    maxnum minimum minnum nearbyint objectsize pow powi ptrmask rint round roundeven sadd scmp sin
    smax smin smul sqrt sshl ssub trunc uadd ucmp umax umin umul ushl usub vector vscale""".split()  # noqa: SIM905
)
_BUNDLES_WITHOUT_EFFECT = frozenset({"funclet", "ptrauth", "kcfi", "convergencectrl"})
#: These hand control to the personality routine.
_UNWINDING = (CatchSwitch, CatchPad, CatchRet, CleanupRet, Resume)


def is_pure_intrinsic(call: CallBase) -> bool:
    return call.intrinsic.partition(".")[0] in _PURE_INTRINSICS


def call_effects(call: CallBase, module: Module) -> Effects:
    effects = module.expand(call.attributes).memory
    if any(bundle.tag not in _BUNDLES_WITHOUT_EFFECT for bundle in call.bundles):
        return effects  # The bundle adds to whatever the callee does.
    if call.is_debug:  # LLVM turns these into records, so it has no attributes for them.
        return Effects.everywhere(Access.NONE)
    return effects.within(module.callee_attributes(call).memory)


def memory_access(instruction: Instruction, module: Module) -> Access:
    """Volatile and ordered accesses count as both reads and writes: nothing may cross them."""
    match instruction:
        case CallBase():
            return call_effects(instruction, module).overall
        case Load(is_volatile=False, ordering=None | Ordering.UNORDERED):
            return Access.READ
        case Store(is_volatile=False, ordering=None | Ordering.UNORDERED):
            return Access.WRITE
    is_barrier = isinstance(instruction, (Dereference, Fence, *_UNWINDING))
    return Access.ANY if is_barrier else Access.NONE


def may_write(instruction: Instruction, module: Module) -> bool:
    return Access.WRITE in memory_access(instruction, module)


def may_not_return(instruction: Instruction, module: Module) -> bool:
    """Whether it is a call that might unwind, exit or run for ever."""
    if not isinstance(instruction, CallBase) or instruction.is_debug:
        return False
    attributes = module.call_attributes(instruction)
    return "willreturn" not in attributes or "nounwind" not in attributes
