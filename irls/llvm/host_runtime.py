"""The host's C library, as a program on the JIT needs it."""

import ctypes
import ctypes.util
import os
import re
import signal
import sys
from collections.abc import Callable
from typing import Any, NoReturn

_LIBRARIES = ("m", "gcc_s", "stdc++", "c++", "atomic")
_Handler = ctypes.CFUNCTYPE(None)

#: Of a `FILE` in Windows' older library.
_FILE_SIZE = 48
_SPELLINGS = {"atexit": ["_crt_atexit"], "__errno_location": ["_errno"]}


class Runtime:
    """That of Linux or macOS."""

    def __init__(self, text: str) -> None:
        self.library = self._load(text)
        #: What C may call, which must outlive it.
        self._callbacks: list[object] = []

    def _load(self, text: str) -> Any:
        return ctypes.CDLL(None)

    def triple(self, host: str) -> str:
        """The one to compile for."""
        return host

    def obstacle(self, triple: str, text: str) -> str | None:
        """Why a module for that system would misbehave on this library."""
        return None

    def supply(self, binding: Any, names: list[str]) -> None:
        """Let the JIT find the symbols with those names."""
        for path in filter(None, map(ctypes.util.find_library, _LIBRARIES)):
            binding.load_library_permanently(path)
        # A static linker supplies these two.
        atexit = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(self._register)
        for name in ("atexit", "__dso_handle"):
            binding.add_symbol(name, self._address_of(atexit))

    def at_exit(self, handler: Callable[[], object]) -> None:
        self._register(self._address_of(_Handler(handler)))

    def environment(self) -> Any:
        return ctypes.c_void_p.in_dll(self.library, "environ")

    def run(self, program: Callable[[], int]) -> NoReturn:
        """Python has changed how some signals are handled, which the program must not notice."""
        for name in "SIGINT", "SIGPIPE":
            if number := getattr(signal, name, None):
                signal.signal(number, signal.SIG_DFL)
        self.library.exit(program())
        raise AssertionError

    def _register(self, handler: int | None) -> int:
        """The argument that the handler gets does no harm."""
        status: int = self.library["__cxa_atexit"](ctypes.c_void_p(handler), None, None)
        return status

    def _address_of(self, thing: Any) -> int | None:
        self._callbacks.append(thing)
        is_function = isinstance(thing, ctypes._CFuncPtr)  # type: ignore[attr-defined]
        return ctypes.cast(thing, ctypes.c_void_p).value if is_function else ctypes.addressof(thing)


class WindowsRuntime(Runtime):
    """Windows has two libraries, each with streams of its own, so a program keeps to one.

    Only the older exports `printf`. Headers for the newer define it in the program itself.
    """

    def _load(self, text: str) -> Any:
        self._is_new = "@__acrt_iob_func" in text or "@__stdio_common_" in text
        library = ctypes.CDLL("ucrtbase" if self._is_new else "msvcrt")
        for descriptor in range(3):
            library._setmode(descriptor, getattr(os, "O_BINARY", 0))
        return library

    def triple(self, host: str) -> str:
        """The JIT cannot link all that a COFF object may hold."""
        return f"{host}-elf"

    def obstacle(self, triple: str, text: str) -> str | None:
        is_foreign = re.search("linux|darwin|macos|bsd", triple)
        if is_foreign and re.search(r'@llvm\.va_start|c"[^"]*%[-+ #0-9.]*l[diouxX]', text):
            return f"it is for {triple}, whose `long` and `va_list` differ from those of Windows"
        return None

    def supply(self, binding: Any, names: list[str]) -> None:
        for name in names:
            if address := self._find(name):
                binding.add_symbol(name, address)
        # A large frame calls it, to touch each of its pages.
        binding.add_symbol("__chkstk", self._address_of(ctypes.CDLL("ntdll")["__chkstk"]))

    def _find(self, name: str) -> int | None:
        if name in (streams := ("stdin", "stdout", "stderr")) and not self._is_new:
            first = self.library["__iob_func"]
            first.restype = ctypes.c_void_p
            return self._address_of(ctypes.c_void_p(first() + _FILE_SIZE * streams.index(name)))
        spellings = *_SPELLINGS.get(name, ()), name, f"_{name}"
        found = next((each for each in spellings if hasattr(self.library, each)), None)
        return self._address_of(self.library[found]) if found else None

    def environment(self) -> Any:
        entries = [os.fsencode(f"{name}={value}") for name, value in os.environ.items()]
        return (ctypes.c_char_p * (len(entries) + 1))(*entries)

    def run(self, program: Callable[[], int]) -> NoReturn:
        if sys.platform == "win32":
            from irls.support.windows import die_of_faults

            die_of_faults()
        super().run(program)

    def _register(self, handler: int | None) -> int:
        name = "_crt_atexit" if self._is_new else "atexit"
        status: int = self.library[name](ctypes.c_void_p(handler))
        return status
