"""What `opt` and `llc` have in common: reading a module for a target, and leaving."""

import argparse
import os
import re
import sys
from typing import Any, NoReturn

from irls.llvm.library import Library
from irls.llvm.verdict import LLVMError
from irls.support.tuning import crash_quietly

_PROPERTY = r'(?m)^[ \t]*target\s+{}\s*=\s*"([^"]*)"'
_TARGETS = "aarch64", "amdgcn", "arm", "nvptx", "ppc64", "riscv64", "systemz", "wasm32", "x86-64"


class Program:
    def __init__(self, name: str, options: dict[str, str], switches: dict[str, str]) -> None:
        """Both map a flag to its field. LLVM itself gets the flags that are in neither."""
        self.name = name
        self.llvm = Library()
        parser = argparse.ArgumentParser(
            name, add_help=False, allow_abbrev=False, fromfile_prefix_chars="@"
        )
        parser.add_argument("input", nargs="?", default="-")
        for flag, field in (options | {"o": "output", "mtriple": "triple"}).items():
            parser.add_argument(f"--{flag}", dest=field)
        for flag, field in switches.items():
            parser.add_argument(f"--{flag}", dest=field, action="store_const", const=flag)
        words = [re.sub(r"^-(?=\w)", "--", word) for word in sys.argv[1:]]
        self.given, self.others = parser.parse_known_args(words)
        crash_quietly()
        if "--version" in self.others:
            self._tell_version()
        for option in self.others:
            self.llvm.binding.set_option(name, option)

    def _tell_version(self) -> NoReturn:
        binding = self.llvm.binding
        lines = [f"LLVM version {'.'.join(map(str, binding.llvm_version_info))}"]
        lines.append(f"Default target: {binding.get_default_triple()}")
        names = {name: name.replace("x86-64", "x86_64") for name in _TARGETS}
        lines += (f"  {name} - yes" for name in names if self.llvm.target_machine(names[name]))
        self.finish("\n".join(lines) + "\n")

    def read(self, layout: str | None = None) -> Any:
        """A module that states no layout gets that of its target."""
        path = self.given.input
        try:
            with open(0 if path == "-" else path, encoding="utf-8", errors="replace") as stream:
                text = stream.read()
        except OSError as error:
            self.fail(f"{path}: error: {error.strerror}")
        triple = self.given.triple or "".join(re.findall(_PROPERTY.format("triple"), text)[-1:])
        stated = "".join(re.findall(_PROPERTY.format("datalayout"), text)[-1:])
        if not (layout := layout or stated) and (machine := self.llvm.target_machine(triple)):
            layout = str(machine.target_data)
        if layout and layout != stated:
            text = re.sub(_PROPERTY.format("datalayout"), "", text)
            text = f'target datalayout = "{layout}" {text}'
        try:
            with self.llvm.errors():
                context = self.llvm.binding.create_context()
                module = self.llvm.parse(text, context, keep_debug_info=False)
                module.verify()
        except LLVMError as error:
            self.fail(str(error).removeprefix("LLVM IR parsing error\n"))
        module.name = "<stdin>" if path == "-" else path
        if self.given.triple:
            module.triple = triple
        return module

    def finish(self, output: str) -> NoReturn:
        path = self.given.output
        with open(1 if path in (None, "-") else path, "wb") as stream:
            stream.write(output.encode())
        os._exit(0)  # Taking the module apart would only cost time.

    def fail(self, message: str) -> NoReturn:
        print(f"{self.name}: {message}", file=sys.stderr, flush=True)
        os._exit(1)
