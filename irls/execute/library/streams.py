"""The state behind a `FILE *`: a buffered file, with its end-of-file and error flags."""

import io
import os
import re
from collections.abc import Callable
from functools import partial
from typing import BinaryIO

from irls.execute.faults import Code, Fault
from irls.execute.library.errors import Errno, from_host, set_errno
from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import LifetimeEnd, Pointer, Site, Storage, describe
from irls.execute.models import variable
from irls.execute.monitors.base import Effect
from irls.support.caches import cached_property

EOF = -1
#: glibc takes the block size of the file, which is nearly always this.
_BUFFER_SIZE = 4096
_NAMES = ("stdin", "stdout", "stderr")
#: Linux's usual limit. Without one, a program that leaks streams would never see a failure.
_MOST_DESCRIPTORS = 1024
_FILE = Site(Storage.EXTERNAL, "inside of a FILE", None, 16)


class Stream:
    """A buffered file. A failed operation sets `errno`, and also the error flag if glibc does."""

    def __init__(self, machine: Machine, file: BinaryIO, reads: bool, writes: bool) -> None:
        self._set_errno = partial(set_errno, machine)
        self._memory, self._monitors = machine.memory, machine.monitors
        #: Whether it only reads a string for `sscanf`, which is not input.
        self.is_string = False
        #: A stream to flush before this one reads or writes, so that a prompt appears in time.
        self.tied: Stream | None = None
        self.attach(file, reads, writes)

    def attach(self, file: BinaryIO, reads: bool, writes: bool) -> None:
        self.file, self.reads, self.writes = file, reads, writes
        self.is_at_end = self.has_failed = False
        #: Whether all writing is at the end of the file.
        self.appends = False
        #: Whether the file is one of irls's own streams, which has a buffer already.
        self.is_borrowed = False
        self.is_line_buffered, self.is_unbuffered = file.isatty(), False
        #: The read buffer. The program has consumed the bytes before `_next`.
        self._input, self._next = b"", 0
        #: The bytes that `ungetc` has pushed back. The last one is read first.
        self._pushed = bytearray()
        self._output = bytearray()

    def fail(self, error: Errno | OSError) -> None:
        if isinstance(error, BrokenPipeError):
            raise error  # Natively, SIGPIPE ends the program.
        self.has_failed = True
        self._set_errno(from_host(error) if isinstance(error, OSError) else error)

    # Writing

    def write(self, data: bytes) -> bool:
        if not data:
            return True
        if self._memory.guard:
            self._monitors.see_effect(Effect.OUTPUT)
        if not self.writes:
            self.fail(Errno.EBADF)
            return False
        if self._input or self._pushed:
            self._give_back_input()
        if self.tied:
            self.tied.flush()
        if self.is_borrowed or len(data) >= _BUFFER_SIZE:
            if not (self._send_output() and self._send(data)):
                return False
        else:
            self._output += data
        is_due = self.is_unbuffered or (self.is_line_buffered and b"\n" in data)
        return self.flush() if is_due or len(self._output) >= _BUFFER_SIZE else True

    def flush(self) -> bool:
        if not self._send_output():
            return False
        try:
            if self.writes:
                self.file.flush()
        except OSError as error:
            self.fail(error)
            return False
        return True

    def _send_output(self) -> bool:
        if not self._output:
            return True
        data, self._output = bytes(self._output), bytearray()
        return self._send(data)

    def _send(self, data: bytes) -> bool:
        try:
            self._write_whole(data)
        except OSError as error:
            self.fail(error)
            return False
        return True

    def _write_whole(self, data: bytes) -> None:
        while data:
            data = data[self.file.write(data) :]

    def write_file(self, data: bytes) -> None:
        """Write without the buffer, as the system call `write` does."""
        self._monitors.see_effect(Effect.OUTPUT)
        if self.tied:
            self.tied.flush()
        self._write_whole(data)
        self.file.flush()

    # Reading

    def peek(self) -> int:
        """Return the next byte or EOF. EOF persists until the end-of-file flag is cleared."""
        if self._memory.guard and not self.is_string:
            self._monitors.see_effect(Effect.INPUT)
        if self._pushed:
            return self._pushed[-1]
        if self._next < len(self._input) or self._refill():
            return self._input[self._next]
        return EOF

    def take(self) -> int:
        byte = self.peek()
        if self._pushed:
            self._pushed.pop()
        elif byte != EOF:
            self._next += 1
        return byte

    def take_back(self, byte: int) -> None:
        if not self._pushed and self._next and self._input[self._next - 1] == byte:
            self._next -= 1
        else:
            self._pushed.append(byte)
        self.is_at_end = False

    def read_some(self, size: int, until: int | None = None) -> bytes:
        """Read at most one buffer's worth, stopping after the byte `until`."""
        if size <= 0 or self.peek() == EOF:
            return b""
        if self._pushed:
            return bytes([self._pushed.pop()])
        start, end = self._next, min(self._next + size, len(self._input))
        if until is not None and (found := self._input.find(until, start, end)) >= 0:
            end = found + 1
        self._next = end
        return self._input[start:end]

    def read(self, size: int, until: int | None = None) -> bytes:
        found = bytearray()
        while piece := self.read_some(size - len(found), until):
            found += piece
            if piece[-1] == until:
                break
        return bytes(found)

    def read_run(self, run: re.Pattern[bytes], size: int) -> bytes:
        """Read while `run` matches. It must be a character class followed by `+`."""
        found = bytearray()
        while len(found) < size and (byte := self.peek()) != EOF:
            text, start = (bytes([byte]), 0) if self._pushed else (self._input, self._next)
            if (match := run.match(text, start)) is None:
                break
            found += self.read_some(min(match.end() - start, size - len(found)))
        return bytes(found)

    def _refill(self) -> bool:
        if not self.reads:
            self.fail(Errno.EBADF)
            return False
        if self.is_at_end or not self._send_output():
            return False
        self._input, self._next = b"", 0
        try:
            self._input = self.read_file(1 if self.is_unbuffered else _BUFFER_SIZE)
        except OSError as error:
            self.fail(error)
            return False
        self.is_at_end = not self._input
        return not self.is_at_end

    def read_file(self, size: int) -> bytes:
        """Read what is available without the buffer, as the system call `read` does."""
        if not self.is_string:
            self._monitors.see_effect(Effect.INPUT)
        if self.tied:
            self.tied.flush()
        read: Callable[[int], bytes] = getattr(self.file, "read1", self.file.read)
        return read(size)

    # Positions

    @property
    def _unread(self) -> int:
        return len(self._input) - self._next + len(self._pushed)

    def _give_back_input(self) -> None:
        """Discard the read-ahead, and seek back to the position that the program has reached."""
        if self.file.seekable():
            self.file.seek(max(self.file.tell() - self._unread, 0))
            self._input, self._next, self._pushed = b"", 0, bytearray()

    def synchronize(self) -> bool:
        """`fflush`, which also drops what was read ahead."""
        if self._unread and not self.file.seekable():
            self._set_errno(Errno.ESPIPE)  # glibc tries to seek, and then ignores the failure.
        elif self._input or self._pushed:
            self._give_back_input()
        return self.flush()

    def tell(self) -> int:
        if not self.file.seekable():
            self._set_errno(Errno.ESPIPE)
            return -1
        if self.appends and self._output:
            self.file.seek(0, os.SEEK_END)
        if (position := self.file.tell() - self._unread + len(self._output)) < 0:
            self._set_errno(Errno.EINVAL)  # `ungetc` has gone back beyond the start.
        return max(position, -1)

    def seek(self, offset: int, whence: int) -> bool:
        if whence == os.SEEK_CUR:
            offset -= self._unread
        if whence in (os.SEEK_SET, os.SEEK_CUR, os.SEEK_END):
            self._pushed.clear()
        if not self.flush() or self.seek_file(offset, whence) < 0:
            return False
        self._input, self._next, self.is_at_end = b"", 0, False
        return True

    def seek_file(self, offset: int, whence: int) -> int:
        """Seek without regard to the buffer, as the system call `lseek` does."""
        is_known = whence in (os.SEEK_SET, os.SEEK_CUR, os.SEEK_END)
        error = Errno.ESPIPE if is_known and not self.file.seekable() else Errno.EINVAL
        if is_known and self.file.seekable():
            before = self.file.tell()
            position = self.file.seek(0, whence) + offset
            try:
                if 0 <= position < 1 << 63:
                    return self.file.seek(position)
            except OSError as refusal:
                error = from_host(refusal)
            self.file.seek(before)
        self._set_errno(error)
        return -1

    def close(self) -> bool:
        is_flushed = self.flush()
        if not self.is_borrowed:
            self.file.close()
        self.attach(io.BytesIO(), reads=False, writes=False)
        return is_flushed


class Files:
    """The open streams. Each has a descriptor, whose number is not the host's."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._open: dict[Pointer, Stream] = {}
        given = machine.streams
        self.input = Stream(machine, given.input, reads=True, writes=False)
        self.output = Stream(machine, given.output, reads=False, writes=True)
        self.errors = Stream(machine, given.errors, reads=False, writes=True)
        self.input.tied = self.errors.tied = self.output
        self.errors.is_unbuffered = True
        self.standard = [self.input, self.output, self.errors]
        for stream in self.standard:
            stream.is_borrowed = True
        self.descriptors = dict(enumerate(self.standard))

    @cached_property
    def handles(self) -> list[Pointer]:
        """The `FILE *` of each standard stream.

        They are allocated on demand, so that a run that is out of memory can still flush its
        streams.
        """
        return [*map(self._new_handle, self.standard)]

    @property
    def is_full(self) -> bool:
        return len(self.descriptors) >= _MOST_DESCRIPTORS

    def add(self, stream: Stream) -> Pointer:
        free = next(n for n in range(len(self.descriptors) + 1) if n not in self.descriptors)
        self.descriptors[free] = stream
        return self._new_handle(stream)

    def _new_handle(self, stream: Stream) -> Pointer:
        handle = self._machine.memory.allocate_static(_FILE, 0), 0
        self._open[handle] = stream
        return handle

    def descriptor(self, handle: Pointer) -> int:
        stream = self[handle]
        return next(number for number, each in self.descriptors.items() if each is stream)

    def close(self, handle: Pointer) -> bool:
        del self.descriptors[self.descriptor(handle)]
        self._machine.memory.release(handle[0], LifetimeEnd(self._machine.at, "was closed"))
        return self._open.pop(handle).close()

    def flush_all(self) -> bool:
        flushed = [stream.flush() for stream in self.descriptors.values()]
        return all(flushed)

    def __getitem__(self, handle: Pointer) -> Stream:
        if handle not in self._open:
            raise Fault(Code.BAD_CALL, f"{describe(handle)} is not an open stream")
        return self._open[handle]


@per_machine
def files(machine: Machine) -> Files:
    return Files(machine)


@variable("stdin|stdout|stderr|__stdinp|__stdoutp|__stderrp")
def standard_stream(machine: Machine, name: str) -> list[Pointer]:
    return [files(machine).handles[_NAMES.index(name.strip("@_p"))]]
