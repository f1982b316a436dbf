"""Whether a callee could reach its caller's stack frame, which a `tail` call may not."""

from irls.analysis.cfg import instructions_after
from irls.ir.function import Function, Parameter
from irls.ir.instructions import (
    Alloca,
    CallBase,
    Gep,
    Instruction,
    Load,
    Phi,
    Select,
    calls_intrinsic,
)
from irls.ir.module import Module, per_module
from irls.ir.types import PointerType
from irls.prover.promises.pointers import is_kept_private, usage_of

_KEEP_NO_ADDRESS = "mem", "lifetime.", "masked.", "prefetch", "objectsize", "threadlocal."


def may_reach_frame(call: CallBase, module: Module) -> bool:
    return call in _reaching(module, call.function)


@per_module
def _reaching(module: Module, function: Function) -> set[Instruction]:
    objects: list[Parameter | Instruction] = [
        e for e in function.parameters if "byval" in e.attributes
    ]
    objects += (each for each in function.instructions if isinstance(each, Alloca))
    found = set[Instruction]()
    escapes: set[Instruction] = {each for each in function.calls if _may_tell_address(each)}
    for each in objects:
        pointers = usage_of(module, each).pointers
        users = {
            use.user for e in pointers if isinstance(e, Parameter | Instruction) for use in e.uses
        }
        found |= users
        if isinstance(each, Parameter) or not is_kept_private(each, module):
            harmless = {e for e in users if isinstance(e, Gep | Phi | Select | Load)}
            escapes |= {e for e in users - harmless if not calls_intrinsic(e, "lifetime.")}
    return found.union(escapes, instructions_after(function, escapes))


def _may_tell_address(call: CallBase) -> bool:
    """As `llvm.frameaddress`, `llvm.va_start` and assembly may."""
    has_pointers = any(isinstance(each.type, PointerType) for each in (call, *call.arguments))
    is_suspect = call.intrinsic and has_pointers and not calls_intrinsic(call, *_KEEP_NO_ADDRESS)
    return bool(call.assembly or "register" in call.intrinsic or is_suspect)
