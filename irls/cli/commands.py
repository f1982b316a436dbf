"""The commands. The grammar, the help and the manual's tables all come from this one table."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from irls.settings.declaration import options_of
from irls.settings.options import Options, Settings

USAGE = "irls COMMAND [OPTION...] [PATH...]"


class Command(NamedTuple):
    flag: str
    #: The heading that `--help` lists it under.
    job: str
    help: str
    #: The module with its `run(invocation)`, or `run(invocation, verifier)` if it `needs_verifier`.
    module: str
    #: The fields of `Settings` that it reads.
    options: tuple[str, ...] = ()
    #: What the help calls the flag's own value, if it has one.
    operand: str = ""
    #: What the help calls its paths. If it takes any, it needs one.
    paths: str = ""
    #: Whether the words after `--` are for a program that it runs, and so are not paths.
    passes_arguments: bool = False
    #: Whether it has LLVM verify all of its input, which can then start before we have loaded.
    checks_input: bool = True

    @property
    def needs_verifier(self) -> bool:
        """A command that can be told to do without LLVM is otherwise given it."""
        return "no_llvm" in self.options

    @property
    def usage(self) -> str:
        words = self.flag, self.operand, self.paths, "[-- ARG...]" if self.passes_arguments else ""
        return " ".join(filter(None, words))


class Invocation(NamedTuple):
    """What one command line asks for."""

    command: Command
    operand: str
    paths: list[str]
    #: Only what the command takes is set. The project is that of the first path.
    settings: Settings
    #: For a command that `passes_arguments`.
    arguments: list[str]
    #: What the flags say, by the fields of `Settings`.
    given: Mapping[str, Any] = {}


_VERIFIER = "llvm", "no_llvm"
_VALIDATE = "validate", "unroll", "no_undef", "timeout", "strict"
_SCOPE = "function", "at"
_SITES = tuple(options_of(Options))

SERVE = Command(
    "--stdio",
    "Set-up",
    "Serve LSP on standard input and output",
    "irls.cli.handlers.serve",
    ("llvm",),
)

COMMANDS = (
    Command(
        "--check",
        "Check",
        "Report every diagnostic",
        "irls.cli.handlers.check",
        ("format", "strict", "ignore", "expect_failures", "fix", "diff", "jobs", *_VERIFIER),
        paths="PATH...",
    ),
    Command(
        "--list",
        "Transform",
        "List where a transformation applies",
        "irls.cli.handlers.sites",
        ("all", "only", "format", "at", *_SITES, "jobs", *_VERIFIER),
        paths="PATH...",
    ),
    Command(
        "--apply",
        "Transform",
        "Apply each in turn, and print the result",
        "irls.cli.handlers.apply",
        ("output", "in_place", "diff", "at", *_SITES, *_VALIDATE, "ignore", *_VERIFIER),
        operand="NAME[,NAME...]",
        paths="PATH...",
    ),
    Command(
        "--runtime",
        "Transform",
        "Print the paths of the runtime's C files",
        "irls.cli.handlers.runtime",
    ),
    Command(
        "--run",
        "Run",
        "Run @main, and stop at undefined behaviour",
        "irls.cli.handlers.run",
        ("call", "trace", "max_steps", "native", "files", *_VERIFIER),
        paths="FILE",
        passes_arguments=True,
    ),
    Command(
        "--prove",
        "Prove",
        "Prove that @tgt may replace @src",
        "irls.cli.handlers.prove",
        ("against", "unroll", "no_undef", "timeout", "format", "strict", "jobs", *_VERIFIER),
        paths="PATH...",
    ),
    Command(
        "--cfg",
        "Explore",
        "Print a control-flow graph as DOT",
        "irls.cli.handlers.graph",
        ("output", *_SITES, *_VERIFIER),
        operand="FUNCTION",
        paths="FILE",
    ),
    Command(
        "--passes",
        "Explore",
        "Show as a diff what O1 to O3 or a pass does",
        "irls.cli.handlers.passes",
        (*_SCOPE, "each", "step", "format", "output", "opt", *_VALIDATE, "jobs", *_VERIFIER),
        operand="PIPELINE",
        paths="FILE",
        checks_input=False,
    ),
    Command(
        "--remarks",
        "Explore",
        "Say what the passes did and missed, and why",
        "irls.cli.handlers.remarks",
        (*_SCOPE, "format", "output", "opt", *_VERIFIER),
        operand="PIPELINE",
        paths="FILE",
        checks_input=False,
    ),
    Command(
        "--asm",
        "Explore",
        "Print assembly",
        "irls.cli.handlers.assembly",
        (*_SCOPE, "target", "cpu", "format", "output", *_VERIFIER),
        paths="FILE",
        checks_input=False,
    ),
    Command(
        "--extract",
        "Explore",
        "Print those functions and what they need",
        "irls.cli.handlers.extract",
        ("output", *_VERIFIER),
        operand="NAME[,NAME...]",
        paths="FILE",
        checks_input=False,
    ),
    Command(
        "--test",
        "Test",
        "Run the RUN lines, with lit",
        "irls.cli.handlers.test",
        ("tools", "opt", "timeout", "format", "jobs"),
        paths="PATH...",
    ),
    Command(
        "--update-checks",
        "Test",
        "Write CHECK lines from the real output",
        "irls.cli.handlers.update_checks",
        ("output", "in_place", "diff", *_SCOPE, "replace_checks", "tools", "opt", "timeout"),
        paths="PATH...",
    ),
    SERVE,
    Command(
        "--debug-adapter",
        "Set-up",
        "Serve the Debug Adapter Protocol likewise",
        "irls.cli.handlers.debug_adapter",
        _VERIFIER,
    ),
    Command(
        "--trust",
        "Set-up",
        "Let the irls.toml there name programs",
        "irls.cli.handlers.trust",
        operand="DIR",
    ),
    Command(
        "--explain",
        "About",
        "Explain a transformation or a code",
        "irls.cli.handlers.explain",
        operand="NAME",
    ),
    Command(
        "--version",
        "About",
        "Print the versions of irls and LLVM",
        "irls.cli.handlers.version",
        _VERIFIER,
    ),
)
