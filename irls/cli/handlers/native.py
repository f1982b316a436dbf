"""`irls --run --native`."""

import io
import signal

from irls.cli.status import UsageError, tell, tidy_up_when_terminated
from irls.execute.faults import Verdict
from irls.execute.interpreter import Interpreter
from irls.execute.machine import Streams
from irls.execute.memory.objects import Site, Storage
from irls.execute.session import Request
from irls.execute.written_call import WrittenCall
from irls.ir.module import Module
from irls.ir.types import VOID
from irls.llvm.native import ENTRY, run_natively
from irls.llvm.worker import has_embedded_llvm
from irls.verify.findings import printable


def run(module: Module, request: Request, path: str) -> int:
    if not has_embedded_llvm():
        raise UsageError("--native needs the embedded LLVM, which this system does not have")
    tidy_up_when_terminated()
    text, call = module.source.text, request.call
    # It runs nothing, but knows how a value lies in memory.
    machine = Interpreter(module, Streams(io.BytesIO(), io.BytesIO(), io.BytesIO()), 0)
    type_ = (call and call.function.stated_type) or VOID
    shape = machine.shapes[type_]
    done = run_natively(text + (_entry(call) if call else ""), request.arguments, shape.size)
    if done.obstacle:
        tell(printable(f"{path}: error: cannot run this natively: {done.obstacle}"))
        return Verdict.UNSUPPORTED
    if done.status < 0:
        name = signal.Signals(-done.status).name
        tell(printable(f"{path}: the program died of {name}. Without --native, irls may say why"))
        return 128 - done.status
    if done.result is not None:
        holder = machine.memory.allocate(Site(Storage.STACK, "result", None, 16), shape.size)
        machine.memory.write((holder, 0), done.result)
        print("void" if type_ == VOID else f"{type_} {shape.show(shape.load(holder, 0))}")
    return done.status


def _entry(call: WrittenCall) -> str:
    function = call.function
    listed = ", ".join(each.typed for each in call.arguments)
    convention = function.attributes.calling_convention
    line = f"call {convention} {function.function_type} {function.name}({listed})"
    if function.stated_type != VOID:
        line = f"%result = {line}\n  store {function.stated_type} %result, ptr %to, align 1"
    return f"\ndefine void @{ENTRY}(ptr %to) {{\n  {line}\n  ret void\n}}\n"
