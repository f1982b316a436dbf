"""What a `FILE *` stands for."""

from typing import BinaryIO

from irls.execute.faults import Code, Fault
from irls.execute.machine import Machine, per_machine
from irls.execute.models import variable
from irls.execute.objects import Pointer, Site, Storage, describe

_LOOKAHEAD = 4096
_NAMES = ("stdin", "stdout", "stderr")


class Stream:
    def __init__(self, file: BinaryIO, reads: bool, writes: bool) -> None:
        self.file, self.reads, self.writes = file, reads, writes
        #: What has been read from the file or pushed back, and that the program has not had.
        self.ahead = b""
        self.is_at_end = self.has_failed = False
        #: It is flushed before this one waits or writes, so that a prompt shows.
        self.tied: Stream | None = None
        #: Whether each line shows at once.
        self.is_interactive = file.isatty()

    def write(self, data: bytes) -> bool:
        self.has_failed |= not self.writes
        if self.writes:
            self._flush_tied()
            self.file.seek(-len(self.ahead), 1) if self.ahead and self.file.seekable() else None
            self.ahead = b""
            self.file.write(data)
            if self.tied or (self.is_interactive and b"\n" in data):
                self.file.flush()
        return self.writes

    def _flush_tied(self) -> None:
        if self.tied:
            self.tied.file.flush()

    def peek(self) -> bytes:
        """The rest of the line. Empty at the end of the file."""
        self.has_failed |= not self.reads
        if self.reads and not self.ahead.endswith(b"\n") and len(self.ahead) < _LOOKAHEAD:
            self._flush_tied()
            self.ahead += self.file.readline(_LOOKAHEAD)
            self.is_at_end = not self.ahead
        return self.ahead

    def read(self, size: int, until: bytes = b"") -> bytes:
        """It stops after `until`."""
        found = bytearray()
        while len(found) < size and not (until and found.endswith(until)) and self.peek():
            piece = self.ahead[: size - len(found)]
            piece = piece[: piece.index(until) + 1] if until and until in piece else piece
            found, self.ahead = found + piece, self.ahead[len(piece) :]
        return bytes(found)


class Files:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.open: dict[Pointer, Stream] = {}
        given = machine.streams
        self.input = Stream(given.input, reads=True, writes=False)
        self.output = Stream(given.output, reads=False, writes=True)
        self.errors = Stream(given.errors, reads=False, writes=True)
        self.input.tied = self.errors.tied = self.output
        self.standard = [self.input, self.output, self.errors]
        self.handles = [*map(self.add, self.standard)]

    def add(self, stream: Stream) -> Pointer:
        site = Site(Storage.EXTERNAL, "inside of a FILE", None, 16)
        handle = self._machine.memory.allocate_static(site, 0), 0
        self.open[handle] = stream
        return handle

    def __getitem__(self, handle: Pointer) -> Stream:
        if handle not in self.open:
            raise Fault(Code.BAD_CALL, f"{describe(handle)} is not an open stream")
        return self.open[handle]


@per_machine
def files(machine: Machine) -> Files:
    return Files(machine)


@variable("stdin|stdout|stderr|__stdinp|__stdoutp|__stderrp")
def standard_stream(machine: Machine, name: str) -> list[Pointer]:
    return [files(machine).handles[_NAMES.index(name.strip("@_p"))]]
