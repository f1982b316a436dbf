"""`std::stringbuf`. As in libstdc++, it writes past its string's size, up to the capacity."""

from irls.execute.library.cxx.buffers import APPEND, AT_THE_END, IN, OUT, Buffer, define_buffer
from irls.execute.library.cxx.records import Field, distance
from irls.execute.library.cxx.string_layout import Piece, String
from irls.execute.library.streams import EOF
from irls.execute.machine import Machine
from irls.execute.memory.objects import NULL, Pointer, address_of
from irls.execute.models import Size, model
from irls.ir.types import I32

_STRINGBUF = "NSt7__cxx1115basic_stringbufIcSt11char_traitsIcESaIcEEE"
_LEAST_GROWTH = 512

_OVERRIDDEN = "setbuf", "seekoff", "seekpos", "showmanyc", "underflow", "pbackfail", "overflow"
define_buffer(_STRINGBUF, "stringbuf", *_OVERRIDDEN)


class StringBuffer(Buffer):
    SIZE = 104
    mode = Field[int](I32, 64)

    @property
    def string(self) -> String:
        return String(self.machine, self.inner(72))

    def open(self, text: Piece, mode: int) -> None:
        self.construct(_STRINGBUF)
        self.string.construct(text)
        self.rewind(mode)

    def dispose(self) -> None:
        self.string.dispose()

    def rewind(self, mode: int) -> None:
        self.mode = mode
        self.point(0, self.string.size if mode & (APPEND | AT_THE_END) else 0)

    def point(self, read: int, written: int) -> None:
        string = self.string
        start, end = string.data, string.place(string.size)
        if self.mode & IN:
            self.eback, self.gptr, self.egptr = start, string.place(read), end
        elif self.mode & OUT:
            self.eback = self.gptr = self.egptr = end
        if self.mode & OUT:
            self.pbase, self.pptr = start, string.place(written)
            self.epptr = string.place(string.capacity)

    @property
    def end(self) -> Pointer:
        return max(self.pptr, self.egptr, key=address_of)

    @property
    def contents(self) -> Piece:
        if self.pptr == NULL:
            return self.string.whole
        return Piece(distance(self.pbase, self.end), self.pbase)

    def replace(self, text: Piece) -> None:
        self.string.assign(text)
        self.rewind(self.mode)


@model("stringbuf::stringbuf()", "stringbuf::stringbuf(_Ios_Openmode)")
def construct(machine: Machine, this: StringBuffer, mode: int = IN | OUT) -> None:
    this.open(Piece(0), mode)


@model("stringbuf::stringbuf(string&, _Ios_Openmode)")
def construct_from(machine: Machine, this: StringBuffer, text: String, mode: int) -> None:
    this.open(text.whole, mode)


@model("stringbuf::~stringbuf()")
def destroy(machine: Machine, this: StringBuffer) -> None:
    this.dispose()


@model("stringbuf::str()")
def contents(machine: Machine, result: String, this: StringBuffer) -> None:
    result.construct(this.contents)


@model("stringbuf::str(string&)")
def replace(machine: Machine, this: StringBuffer, text: String) -> None:
    this.replace(text.whole)


@model("stringbuf::_M_stringbuf_init(_Ios_Openmode)")
def rewind(machine: Machine, this: StringBuffer, mode: int) -> None:
    this.rewind(mode)


@model("stringbuf::_M_sync(char*, ulong, ulong)")
def point(machine: Machine, this: StringBuffer, _: Pointer, read: Size, written: Size) -> None:
    this.point(read, written)


@model("stringbuf::underflow()")
def underflow(machine: Machine, this: StringBuffer) -> int:
    if not this.mode & IN:
        return EOF
    this.egptr = this.end
    return this.peek() if distance(this.gptr, this.egptr) > 0 else EOF


@model("stringbuf::overflow(int)")
def overflow(machine: Machine, this: StringBuffer, character: int) -> int:
    if not this.mode & OUT:
        return EOF
    if character == EOF:
        return 0
    if not this.fill(bytes([character])):
        string, read = this.string, distance(this.eback, this.gptr)
        string.cut(string.capacity)
        string.reserve(max(2 * string.size, _LEAST_GROWTH))
        string.append(Piece(1, fill=character))
        this.point(read, string.size)
    return character
