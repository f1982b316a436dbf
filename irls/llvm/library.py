"""LLVM itself, which can abort, crash or hang on bad input. Only a worker imports this module."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from irls.llvm.verdict import LLVMError
from irls.support.caches import cached_property
from irls.support.serving import RequestError


class Library:
    """What each request is served with."""

    def __init__(self) -> None:
        #: A text that was found valid before anyone asked.
        self.accepted: str | None = None
        with suppress(RequestError):  # Each request will say why.
            _ = self.binding

    @cached_property
    def binding(self) -> Any:
        try:
            from llvmlite import binding
        except Exception as error:
            from irls.llvm.worker import NotLoadedError

            # llvmlite's own message only guesses at what the system's loader has said.
            cause = error.__context__ or error
            raise NotLoadedError(
                f"could not be loaded ({cause}; reinstall llvmlite, or name an llvm-as with --llvm)"
            ) from None
        return binding

    def parse(self, text: str, context: Any, keep_debug_info: bool = True) -> Any:
        self._keep_debug_info(keep_debug_info)
        return self.binding.parse_assembly(text, context)

    def parse_bitcode(self, bitcode: bytes, context: Any) -> Any:
        self._keep_debug_info(True)
        return self.binding.parse_bitcode(bitcode, context)

    def target_machine(self, triple: str, code_model: str = "jitdefault") -> Any:
        """None for a target that this LLVM lacks."""
        self.binding.initialize_all_targets()
        try:
            return self.binding.Target.from_triple(triple).create_target_machine(
                codemodel=code_model
            )
        except RuntimeError:
            return None

    @contextmanager
    def context(self) -> Iterator[Any]:
        """A fresh one, as the global one leaks and renames types. Errors become LLVMError."""
        with self.errors(), self.binding.create_context() as context:
            yield context

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Turns llvmlite's exceptions into LLVMError."""
        try:
            yield
        except RuntimeError as error:
            raise LLVMError(str(error)) from None
        except UnicodeDecodeError as error:  # LLVM's message quotes bytes from the file.
            raise LLVMError(error.object.decode(errors="replace")) from None

    def _keep_debug_info(self, keep: bool) -> None:
        # Unless this is set, LLVM verifies while it parses, and aborts at the first fault.
        self.binding.set_option("irls", f"-disable-auto-upgrade-debug-info={str(keep).lower()}")
