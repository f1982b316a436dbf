"""Assembly for a module or one function, and the line of the IR behind each instruction."""

import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from typing import NamedTuple

from irls.explore.errors import CrashError, ExploreError, RequestError, UnreadableError
from irls.explore.extraction import Revision, extract
from irls.explore.linkage import exported
from irls.explore.lit_tests import lit_test
from irls.explore.located import Locator, without_debug_info
from irls.explore.log import Message
from irls.explore.subject import for_llvm
from irls.explore.tools import Tool
from irls.ir.function import Function
from irls.ir.module import Module
from irls.llvm.programs import command_for
from irls.llvm.worker import has_embedded_llvm

#: To choose from. Any other triple of these back ends, and of more, works too.
TARGETS = {
    "x86_64-unknown-linux-gnu": "x86-64 Linux",
    "x86_64-pc-windows-msvc": "x86-64 Windows",
    "i686-unknown-linux-gnu": "x86 Linux",
    "aarch64-unknown-linux-gnu": "AArch64 Linux",
    "arm64-apple-macosx": "AArch64 macOS",
    "armv7-unknown-linux-gnueabihf": "32-bit Arm Linux",
    "riscv64-unknown-linux-gnu": "RISC-V Linux",
    "powerpc64le-unknown-linux-gnu": "PowerPC Linux",
    "wasm32-unknown-unknown": "WebAssembly",
    "nvptx64-nvidia-cuda": "NVIDIA GPUs",
    "amdgcn-amd-amdhsa": "AMD GPUs",
}

_PROCESSOR = re.compile(r'\s*"(?:target-cpu|tune-cpu|target-features)"\s*=\s*"[^"]*"')
_ABI = re.compile(r'!"(?:target-abi|riscv-isa)"')
_PIC = re.compile(r'!"PIC Level",\s*i32 [12]')
_LOCATION = re.compile(r"\s*\.loc\s+\d+\s+(\d+)")
_NOISE = re.compile(
    r"\s*(?:\.(?:cfi_|seh_|file\b|loc\b|p2align|size\b|type\b|globl\b|text\b|section\b)"
    r"|(?:#|//|;|@) *(?:-- (?:Begin|End) function|kill:)|$)"
)
_OWN_LABEL = re.compile(r"\s*((?:\.L|L|\$L__|\$)(?:tmp|func_begin|func_end)\d+):")
_NO_INSTRUCTION = re.compile(r"\s*(?:[.#;{}]|//|@ )|\S+:")
_LLC = Tool("LLVM", command_for("llc"), prints_ir=False)


class Machine(NamedTuple):
    """Each that is given overrides what the module says."""

    target: str | None = None
    cpu: str | None = None


class Line(NamedTuple):
    text: str
    #: The line of the IR that an instruction comes from, from 1.
    origin: int | None


def assembly_of(module: Module, function: Function | None, machine: Machine) -> str:
    """What an assembler takes. One function comes without debug info. Raises ExploreError."""
    if function is None:
        text = module.source.text
        return _compile(
            _PROCESSOR.sub("", text) if _is_other(module, machine) else text, module, machine
        )
    return _compile(
        _extract(module, function, machine, without_debug_info(module)), module, machine
    )


def listing_of(module: Module, function: Function | None, machine: Machine) -> list[Line]:
    """The functions alone, without the directives that say nothing of their code."""
    locator = Locator(module, "DebugDirectivesOnly")
    text = locator.complete(_extract(module, function, machine, locator.revise))
    try:
        return list(_listing(_compile(text, module, machine)))
    except CrashError:
        assembly_of(module, function, machine)  # It offers the user's text, and not our copy.
        raise


def processors_of(target: str | None) -> list[str]:
    """Raises ExploreError."""
    _, messages = _llc([f"-mtriple={target or ''}", "-mcpu=help"], "")
    listed = "\n".join(each.text for each in messages)
    return list(dict.fromkeys(re.findall(r"^\s+(\S+)\s+- Select the ", listed, re.MULTILINE)))


def _extract(module: Module, function: Function | None, machine: Machine, revise: Revision) -> str:
    if function and function.linkage == "available_externally":
        raise RequestError(f"{function.name} is available_externally, so it gets no code")

    def retargeted(name: str, code: str) -> str:
        code = revise(name, code)
        if function and name == function.name:  # A GPU's back end drops what nothing calls.
            code = exported(name, code)
        if not _is_other(module, machine):
            return code
        is_for_other = name[0] == "!" and machine.target and _ABI.search(code)
        return "" if is_for_other else _PROCESSOR.sub("", code)

    return extract(module, [function] if function else module.definitions, retargeted)


def _is_other(module: Module, machine: Machine) -> bool:
    """Whether the processor that the functions name no longer applies."""
    ours, theirs = ((each or "").partition("-")[0] for each in (machine.target, module.triple))
    return bool(machine.cpu or (ours and ours != theirs))


def _compile(text: str, module: Module, machine: Machine) -> str:
    target = machine.target or module.triple
    options = [f"-mtriple={target}"] if target else []
    if machine.cpu:
        options.append(f"-mcpu={machine.cpu}")
    if _PIC.search(text):
        options.append("-relocation-model=pic")
    text = for_llvm(text)
    try:
        output, messages = _llc(options, text)
    except CrashError as crash:
        _require_known(machine.cpu, target)
        test = lit_test(["llc", *options], text)
        raise CrashError(f"{crash}{_culprit(options, text)}", test) from None
    except UnreadableError:
        _require_known(machine.cpu, target)
        raise
    if any("not a recognized processor" in each.text for each in messages):
        _require_known(machine.cpu, target)
    return output


def _llc(options: list[str], text: str) -> tuple[str, list[Message]]:
    if not has_embedded_llvm():
        raise RequestError("assembly needs the embedded LLVM, and there is none here")
    try:
        return _LLC.run(options, text)
    except UnreadableError as error:
        if unknown := re.search("unknown target .*", str(error)):
            raise RequestError(f"{unknown[0]}. Try one like {', '.join(TARGETS)}") from None
        raise


def _require_known(cpu: str | None, target: str | None) -> None:
    if cpu not in (None, "native") and cpu not in (known := processors_of(target)):
        close = get_close_matches(cpu or "", known, n=1)
        advice = f"Did you mean '{close[0]}'?" if close else f"It has {', '.join(known)}."
        raise RequestError(f"{target or 'this machine'} has no CPU '{cpu}'. {advice}")


def _culprit(options: list[str], text: str) -> str:
    started = []
    with suppress(ExploreError):
        for event in _LLC.events([*options, "-debug-pass=Executions"], text):
            if isinstance(event, Message):
                started += re.findall(r"Executing Pass '(.*)' on (?:Function '(.*)')?", event.text)
        return ""
    return "".join(
        f" in '{name}'" + (f" on @{bare}" if bare else "") for name, bare in started[-1:]
    )


def _listing(assembly: str) -> Iterator[Line]:
    code = "\n".join(re.findall(r"(?s)-- Begin function[^\n]*\n(.*?)-- End function", assembly))
    words = set(re.findall(r"[\w.$]+(?![\w.$:])", re.sub(r"(?m)^\s*\.(?:size|cfi_).*", "", code)))
    origin = None
    for text in code.splitlines():
        if location := _LOCATION.match(text):
            origin = int(location[1]) or None
        label = _OWN_LABEL.match(text)
        if not (
            _NOISE.match(text)
            or text.strip() in ("#", "//", ";", "@")
            or (label and label[1] not in words)
        ):
            yield Line(text.expandtabs().rstrip(), None if _NO_INSTRUCTION.match(text) else origin)
