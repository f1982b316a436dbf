"""`std::streambuf`, which a program may also derive a class from."""

from itertools import islice

from irls.execute.calls.unwinding import InFlight
from irls.execute.faults import cannot_run
from irls.execute.library.cxx.records import Dynamic, Field, distance, opaque
from irls.execute.library.cxx.typeinfo import define_simple_class
from irls.execute.library.streams import EOF, Stream
from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import NULL, LifetimeEnd, Pointer, Site, Storage
from irls.execute.models import Size, model
from irls.execute.values.datum import Datum
from irls.ir.types import I32, I64, PTR, Type

STREAMBUF = "St15basic_streambufIcSt11char_traitsIcEE"
APPEND, AT_THE_END, IN, OUT, TRUNCATE = 1, 2, 8, 16, 32
#: In the order of the vtable, after the destructors.
_VIRTUALS = {
    "imbue": "locale&",
    "setbuf": "char*, long",
    "seekoff": "long, _Ios_Seekdir, _Ios_Openmode",
    "seekpos": "fpos<::__mbstate_t>, _Ios_Openmode",
    "sync": "",
    "showmanyc": "",
    "xsgetn": "char*, long",
    "underflow": "",
    "uflow": "",
    "pbackfail": "int",
    "xsputn": "char*, long",
    "overflow": "int",
}
_INDICES = {name: index for index, name in enumerate(_VIRTUALS, 2)}
_TEXT = Site(Storage.STACK, "text for a stream buffer", None, 1)


@per_machine
def stdio_streams(_: Machine) -> dict[Pointer, Stream]:
    """The stdio stream behind each `streambuf` that forwards all its text to one."""
    return {}


class Buffer(Dynamic):
    eback = Field[Pointer](PTR, 8)
    gptr = Field[Pointer](PTR, 16)
    egptr = Field[Pointer](PTR, 24)
    pbase = Field[Pointer](PTR, 32)
    pptr = Field[Pointer](PTR, 40)
    epptr = Field[Pointer](PTR, 48)
    locale = Field[Pointer](PTR, 56)

    def construct(self, mangled: str) -> None:
        self.become(mangled)
        self.eback = self.gptr = self.egptr = self.pbase = self.pptr = self.epptr = NULL
        self.locale = opaque(self.machine, "locale")

    def call(self, name: str, result: Type, *arguments: tuple[Type, Datum]) -> int:
        unwinder = self.machine.unwinder
        found: int = unwinder.attempt(lambda: self.virtual(_INDICES[name], result, *arguments))
        if isinstance(found, InFlight):
            raise cannot_run("a stream whose buffer throws an exception")
        return found

    def peek(self) -> int:
        if distance(self.gptr, self.egptr) > 0:
            return self.machine.memory.read_bytes(self.gptr, 1)[0]
        return self.call("underflow", I32)

    def take(self) -> int:
        if distance(self.gptr, self.egptr) <= 0:
            return self.call("uflow", I32)
        character = self.peek()
        self.gptr = self.machine.memory.moved(self.gptr, 1)
        return character

    def take_back(self, character: int = EOF) -> int:
        """Put a character back. `EOF` means the one that was read last, as for `sungetc`."""
        if distance(self.eback, self.gptr) > 0:
            before = self.machine.memory.moved(self.gptr, -1)
            if character in (EOF, last := self.machine.memory.read_bytes(before, 1)[0]):
                self.gptr = before
                return last
        return self.call("pbackfail", I32, (I32, character))

    def put(self, character: int) -> int:
        return (
            character
            if self.fill(bytes([character]))
            else self.call("overflow", I32, (I32, character))
        )

    def fill(self, text: bytes) -> int:
        """Write as much as fits in the put area, and return the number of bytes written."""
        if text := text[: distance(self.pptr, self.epptr)]:
            self.machine.memory.write(self.pptr, text)
            self.pptr = self.machine.memory.moved(self.pptr, len(text))
        return len(text)

    def write(self, text: bytes) -> bool:
        machine = self.machine
        if stream := stdio_streams(machine).get(self.at):
            return stream.write(text)
        memory, height = machine.memory, len(machine.memory.stack)
        memory.write(start := memory.push(_TEXT, len(text)), text)
        written = self.call("xsputn", I64, (PTR, start), (I64, len(text)))
        memory.pop_to(height, LifetimeEnd(machine.at, "was given up by the stream"))
        return written == len(text)

    def sync(self) -> int:
        if stream := stdio_streams(self.machine).get(self.at):
            return 0 if stream.flush() else -1
        return self.call("sync", I32)


def define_buffer(mangled: str, name: str, *overridden: str) -> None:
    methods = [
        f"{name if method in overridden else 'streambuf'}::{method}({parameters})"
        for method, parameters in _VIRTUALS.items()
    ]
    define_simple_class(mangled, STREAMBUF if overridden else None, name, methods)


define_buffer(STREAMBUF, "streambuf")


@model("streambuf::streambuf()")
def construct(machine: Machine, this: Buffer) -> None:
    this.construct(STREAMBUF)


@model("streambuf::~streambuf()")
def destroy(machine: Machine, _: Pointer) -> None:
    return


@model("streambuf::sync()")
def succeed(machine: Machine, _: Pointer) -> int:
    return 0


@model("streambuf::underflow()", "streambuf::overflow(int)", "streambuf::pbackfail(int)")
def fail(machine: Machine, _: Pointer, __: int = 0) -> int:
    return EOF


@model("streambuf::uflow()")
def refill_and_take(machine: Machine, this: Buffer) -> int:
    return EOF if this.call("underflow", I32) == EOF else this.take()


@model("streambuf::xsputn(char*, long)")
def put_each(machine: Machine, this: Buffer, start: Pointer, size: Size) -> int:
    text, done = machine.memory.read_raw(start, size), 0
    while (done := done + this.fill(text[done:])) < size and this.put(text[done]) != EOF:
        done += 1
    return done


@model("streambuf::sputn(char*, long)")
def sputn(machine: Machine, this: Buffer, start: Pointer, size: int) -> int:
    return this.call("xsputn", I64, (PTR, start), (I64, size))


@model(*(f"{each}::xsgetn(char*, long)" for each in ("streambuf", "stdio_sync_filebuf", "filebuf")))
def take_each(machine: Machine, this: Buffer, to: Pointer, size: int) -> int:
    machine.memory.write(to, text := bytes(islice(iter(this.take, EOF), max(size, 0))))
    return len(text)


@model("streambuf::sgetn(char*, long)")
def sgetn(machine: Machine, this: Buffer, to: Pointer, size: int) -> int:
    return this.call("xsgetn", I64, (PTR, to), (I64, size))


@model("streambuf::sputc(char)")
def sputc(machine: Machine, this: Buffer, character: Size) -> int:
    return this.put(character)


@model("streambuf::sgetc()")
def sgetc(machine: Machine, this: Buffer) -> int:
    return this.peek()


@model("streambuf::sbumpc()")
def sbumpc(machine: Machine, this: Buffer) -> int:
    return this.take()


@model("streambuf::pubsync()")
def pubsync(machine: Machine, this: Buffer) -> int:
    return this.sync()
