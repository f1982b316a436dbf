"""The options. To add one, add a field and run `make docs`.

A field of `Options` reaches every command that looks for sites. Any other is named in the rows of
`irls/cli/commands.py` that use it.

Each source of settings gives a dictionary of just what the user has set, so that one can be laid
over another with `dataclasses.replace`.
"""

from dataclasses import dataclass
from typing import Annotated

from irls.settings.declaration import About, options_of
from irls.settings.values import At, read_at, read_positive, read_seconds


@dataclass(frozen=True, kw_only=True)
class Options:
    """What a transformation may read."""

    aggregate_args: Annotated[
        bool,
        About("Extraction passes its inputs and outputs in one struct.", editor="aggregateArgs"),
    ] = False
    check_functions: Annotated[
        tuple[str, ...],
        About(
            "Further names of functions that count as run-time checks, as globs.",
            "GLOB",
            editor="checkFunctions",
            flag="--check-function",
        ),
    ] = ()
    whole_program: Annotated[
        bool,
        About(
            "Nothing outside the module uses its definitions, `main` aside.", editor="wholeProgram"
        ),
    ] = False
    assignments: Annotated[
        tuple[str, ...],
        About(
            "Options of the transformations that other packages add, each as `NAME.OPTION=VALUE`.",
            "NAME.OPTION=VALUE",
            editor="set",
            flag="--set",
        ),
    ] = ()


@dataclass(frozen=True, kw_only=True)
class Settings(Options):
    """All that the user can set, on the command line or in an editor."""

    # What is reported

    format: Annotated[
        str,
        About(
            "The form of the output. Only `--check` has the last two.",
            choices=("text", "json", "sarif", "github"),
        ),
    ] = "text"
    strict: Annotated[
        bool, About("A warning fails a check, and any verdict but `proved` a proof.")
    ] = False
    ignore: Annotated[
        tuple[str, ...],
        About(
            "The codes of diagnostics to hide.",
            "CODE[,CODE...]",
            editor="ignore",
            takes_commas=True,
        ),
    ] = ()
    expect_failures: Annotated[
        bool, About("Errors do not count in a test whose RUN line expects them, as `not opt` does.")
    ] = False
    only: Annotated[
        tuple[str, ...], About("Only those transformations.", "NAME[,NAME...]", takes_commas=True)
    ] = ()
    all: Annotated[bool, About("Also list the refused sites, with their reasons.")] = False
    at: Annotated[
        At | None,
        About(
            "Only the site, region or function there.",
            "LINE[:COLUMN|-LINE]",
            parse=read_at,
            is_per_run=True,
        ),
    ] = None

    # Where a result goes

    output: Annotated[
        str | None,
        About(
            "Write the result to that file.",
            "FILE",
            flag="-o",
            one_of="destination",
            is_per_run=True,
        ),
    ] = None
    fix: Annotated[
        bool,
        About("Apply in place each fix that is the only reading of the text.", is_per_run=True),
    ] = False
    in_place: Annotated[
        bool, About("Rewrite each file.", one_of="destination", is_per_run=True)
    ] = False
    diff: Annotated[bool, About("Print a unified diff.", one_of="destination", is_per_run=True)] = (
        False
    )

    # Running
    call: Annotated[
        str | None,
        About(
            "Run a call such as `@f(i8 127)` in place of `@main`, and print its result.",
            "CALL",
            is_per_run=True,
        ),
    ] = None
    trace: Annotated[bool, About("Print each instruction with its value, on standard error.")] = (
        False
    )
    max_steps: Annotated[
        int | None,
        About(
            "Stop after so many instructions. The default is a billion.", "N", parse=read_positive
        ),
    ] = None
    native: Annotated[
        bool,
        About("No checks, and full speed: compile it with the embedded LLVM.", is_per_run=True),
    ] = False
    files: Annotated[
        str | None, About("Let the program use the files in that folder.", "DIR", is_per_run=True)
    ] = None

    # Exploring
    function: Annotated[str | None, About("Only that function.", "NAME", is_per_run=True)] = None
    each: Annotated[
        bool, About("Show a diff for each pass that changes something.", is_per_run=True)
    ] = False
    step: Annotated[
        int | None,
        About(
            "Print that step of `--each` as a test, with a RUN line.",
            "N",
            parse=read_positive,
            is_per_run=True,
        ),
    ] = None
    target: Annotated[
        str | None, About("The target to compile for, in place of the module's.", "TRIPLE")
    ] = None
    cpu: Annotated[
        str | None, About("The processor, in place of the one that the functions name.", "NAME")
    ] = None

    # Proving
    against: Annotated[
        str | None,
        About(
            "Compare each function with the one of its name in that file.", "AFTER", is_per_run=True
        ),
    ] = None
    validate: Annotated[
        bool, About("Prove each changed function, or else compare runs of `@main`.")
    ] = False
    unroll: Annotated[
        int,
        About(
            "How many rounds of a loop a proof follows. The default is 8.",
            "N",
            editor="unroll",
            parse=read_positive,
        ),
    ] = 8
    no_undef: Annotated[
        bool,
        About(
            "Let proofs take arguments, memory and the results of calls to hold no `undef`.",
            editor="noUndef",
        ),
    ] = False
    timeout: Annotated[
        float | None,
        About(
            "Seconds for the solver on one pair (10 by default), or for one test (60).",
            "SECONDS",
            editor="timeout",
            parse=read_seconds,
        ),
    ] = None

    # Testing
    tools: Annotated[
        str | None,
        About(
            "The folder with `opt`, `llc` and `FileCheck`, such as a build's `bin`.",
            "DIR",
            editor="tools",
            is_program=True,
        ),
    ] = None
    replace_checks: Annotated[bool, About("Replace hand-written checks too.", is_per_run=True)] = (
        False
    )

    # LLVM

    jobs: Annotated[
        int | None,
        About(
            "Files or proofs to work on at once. The default is one a core.",
            "N",
            parse=read_positive,
        ),
    ] = None
    llvm: Annotated[
        str | None,
        About(
            "An `llvm-as` to verify with, in place of the embedded LLVM: for newer, older or "
            "forked IR.",
            "PATH",
            editor="llvm",
            is_program=True,
        ),
    ] = None
    no_llvm: Annotated[
        bool,
        About("Only irls's own checks, which leave out attributes, intrinsics and debug info."),
    ] = False
    opt: Annotated[
        str | None,
        About(
            "An `opt` to preview passes with. It takes any pipeline, where the embedded LLVM has "
            "O1 to O3 and some single passes.",
            "PATH",
            editor="opt",
            is_program=True,
        ),
    ] = None


OPTIONS = options_of(Settings)
