"""What a call of `printf`, `puts` or the like prints."""

from collections.abc import Sequence
from typing import NamedTuple

from irls.execute.faults import cannot_run
from irls.execute.library.arguments import Arguments
from irls.execute.library.printf import formatted
from irls.execute.machine import Machine
from irls.execute.memory.objects import Pointer
from irls.execute.models import TypedValue
from irls.execute.values.datum import Datum
from irls.ir.instructions import CallBase
from irls.ir.types import I32, PTR, VOID, IntegerType


class Printed(NamedTuple):
    text: bytes
    #: None for the functions that name no stream.
    stream: Pointer | None
    result: int


def printed(machine: Machine, name: str, op: CallBase, arguments: Sequence[Datum]) -> Printed:
    string = machine.memory.string
    typed = [TypedValue(e.type, value) for e, value in zip(op.arguments, arguments, strict=True)]
    kinds = "".join("p" if e.type == PTR else "i" if e.type == I32 else "n" for e in typed)
    if not (op.type == VOID or isinstance(op.type, IntegerType)):
        raise cannot_run(f"this call of {name}")
    match name[1:].removesuffix("_unlocked"), arguments:
        case "printf", [template, *_] if kinds.startswith("p"):
            text = formatted(string(template), Arguments(machine, typed[1:]))
            return Printed(text, None, len(text))
        case "fprintf", [stream, template, *_] if kinds.startswith("pp"):
            text = formatted(string(template), Arguments(machine, typed[2:]))
            return Printed(text, stream, len(text))
        case "puts", [pointer] if kinds == "p":
            return Printed(string(pointer) + b"\n", None, 1)
        case "fputs", [pointer, stream] if kinds == "pp":
            return Printed(string(pointer), stream, 1)
        case "putchar" | "putc" | "fputc", [byte, *streams] if kinds in ("i", "ip"):
            return Printed(bytes([byte % 256]), streams[0] if streams else None, byte % 256)
        case "fwrite", [pointer, int(size), int(count), stream] if kinds[::3] == "pp":
            if size >= 0 <= count:
                text = machine.memory.read_bytes(pointer, size * count)
                return Printed(text, stream, count if text else 0)
    raise cannot_run(f"this call of {name}")
