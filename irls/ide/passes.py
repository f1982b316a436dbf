"""What LLVM's own passes would make of a module. Nothing here changes a file."""

import difflib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from irls.ir.module import Module
from irls.llvm.requests.passes import TRACING, Optimized, RunPasses, Step, TracePasses
from irls.llvm.verdict import LLVMError
from irls.llvm.worker import has_embedded_llvm, start_worker, time_limit
from irls.support.process import LateError, NoAnswerError, StartError, describe_death, run
from irls.syntax.names import spell
from irls.verify.locating.copy import Copy

#: Optimizing takes far longer than verifying.
_SLOWDOWN = 10
_NAME_OF_INPUT = re.compile(
    r"""\A(?:; ModuleID = '.*'\n)?(?:source_filename = "<(?:string|stdin)>"\n)?\n*"""
)
_OPTNONE = re.compile(r"^attributes #\d+ = .* optnone ", re.MULTILINE)
_DUMP = re.compile(r"^\*\*\* IR (?:Dump|Deleted) After (.*?) on (.*) \*\*\*\n", re.MULTILINE)
#: Characters. LLVM writes the whole module for each step, and their number grows with it.
LARGEST_TRACED = 256 << 10
_LEVEL = re.compile(r"(?<![^,])-?(O[0-3sz])(?![^,])")


class Pass(NamedTuple):
    #: As `opt` calls it.
    name: str
    step: Step
    summary: str


_PASSES = (
    Pass("O1", 1, "The pipeline of -O1"),
    Pass("O2", 2, "The pipeline of -O2"),
    Pass("O3", 3, "The pipeline of -O3"),
    Pass("sroa", "sroa", "Split allocas and turn them into values"),
    Pass("instcombine", "instruction_combine", "Rewrite instructions into simpler ones"),
    Pass("simplifycfg", "simplify_cfg", "Merge blocks and remove needless branches"),
    Pass("sccp", "sccp", "Propagate constants within each function"),
    Pass("dce", "dead_code_elimination", "Remove unused instructions"),
    Pass("adce", "aggressive_dce", "Remove whatever is not shown to be needed"),
    Pass("aggressive-instcombine", "aggressive_instcombine", "Try the costlier rewrites"),
    Pass("always-inline", "always_inliner", "Inline the functions marked alwaysinline"),
    Pass("argpromotion", "argument_promotion", "Pass values in place of pointers to them"),
    Pass("break-crit-edges", "break_critical_edges", "Put a block on each critical edge"),
    Pass("constmerge", "constant_merge", "Share equal global constants"),
    Pass("deadargelim", "dead_arg_elimination", "Remove unused parameters and results"),
    Pass("dse", "dead_store_elimination", "Remove stores that nothing reads"),
    Pass("function-attrs", "post_order_function_attributes", "Infer attributes of functions"),
    Pass("globaldce", "global_dead_code_eliminate", "Remove unused functions and globals"),
    Pass("globalopt", "global_opt", "Simplify globals whose address is not taken"),
    Pass("instnamer", "instruction_namer", "Name the numbered values"),
    Pass("ipsccp", "ipsccp", "Propagate constants across calls"),
    Pass("jump-threading", "jump_threading", "Bypass branches whose outcome is known"),
    Pass("lcssa", "lcssa", "Give values that leave a loop a phi at its exit"),
    Pass("loop-deletion", "loop_deletion", "Remove loops that have no effect"),
    Pass("loop-reduce", "loop_strength_reduce", "Reduce the strength of induction variables"),
    Pass("loop-rotate", "loop_rotate", "Move each loop's test to its end"),
    Pass("loop-simplify", "loop_simplify", "Give each loop a preheader and one latch"),
    Pass("loop-unroll", "loop_unroll", "Unroll loops"),
    Pass("lower-switch", "lower_switch", "Turn switches into branches"),
    Pass("memcpyopt", "mem_copy_opt", "Remove or merge copies of memory"),
    Pass("mergefunc", "merge_functions", "Merge functions that are the same"),
    Pass("mergereturn", "unify_function_exit_nodes", "Give each function one return"),
    Pass("newgvn", "new_gvn", "Remove computations that repeat earlier ones"),
    Pass("reassociate", "reassociate", "Reorder arithmetic so that constants meet"),
    Pass("reg2mem", "register_to_memory", "Turn phis and values into allocas"),
    Pass("sink", "sinking", "Move instructions to the paths that use them"),
    Pass("tailcallelim", "tail_call_elimination", "Turn tail recursion into loops"),
)
#: What the embedded LLVM can run.
PASSES = {each.name: each for each in _PASSES}


class PassError(Exception):
    """The passes did not run. The message is for the user."""


class PipelineError(PassError):
    """The request was at fault, whatever the module holds."""


class Stage(NamedTuple):
    """The module after a pass that has changed it."""

    name: str
    #: What the pass was run on, if that was one function or a loop in it.
    function: str | None
    text: str


class Preview(NamedTuple):
    """Both texts are as LLVM prints them, so that they differ only by what the passes did."""

    before: str
    after: str
    #: Only if they were asked for. The last has the text `after`.
    stages: Sequence[Stage] = ()

    @property
    def note(self) -> str | None:
        """Why little or nothing has changed, where that would surprise."""
        if _OPTNONE.search(self.before):
            return (
                "Most passes skip the functions marked optnone. "
                "clang leaves that out with -Xclang -disable-O0-optnone."
            )
        return None


def preview_passes(
    module: Module, pipeline: str, opt: str | None = None, *, in_stages: bool = False
) -> Preview:
    """Run a pipeline with the program `opt`, or else with the embedded LLVM. Raises PassError."""
    pipeline = ",".join(name.strip() for name in pipeline.split(","))
    if not pipeline:
        raise PipelineError("name a pipeline, such as O2 or sroa,instcombine")
    text = Copy(module).text
    if in_stages and len(text) > LARGEST_TRACED:
        raise PipelineError(
            f"irls follows passes one by one only in a file of up to {LARGEST_TRACED >> 10} KiB"
        )
    seconds = _SLOWDOWN * time_limit(len(text))
    texts, dumps = (partial(_external, opt) if opt else _embedded)(
        text, pipeline, seconds, in_stages
    )
    before, after = (_NAME_OF_INPUT.sub("", each) for each in texts)
    stages = list(_stages(dumps))
    if in_stages and after != (stages[-1].text if stages else before):
        stages.append(Stage(pipeline, None, after))  # No pass has owned up to the rest.
    return Preview(before, after, stages)


def _stages(dumps: str) -> Iterator[Stage]:
    parts = _DUMP.split(dumps)
    for name, unit, text in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        is_wide = unit == "[module]" or unit.startswith("(")  # The latter is a cycle of calls.
        function = None if is_wide else spell("@", unit.rpartition(" in function ")[2])
        if text.startswith("; ModuleID"):
            plain = name.removesuffix("Pass").lower()
            name = next((each for each in PASSES if each.replace("-", "") == plain), name)
            yield Stage(name, function, _NAME_OF_INPUT.sub("", text))


def _embedded(text: str, pipeline: str, seconds: float, traces: bool) -> tuple[Optimized, str]:
    request = RunPasses(text, tuple(map(_step, pipeline.split(","))))
    if not has_embedded_llvm():
        raise PipelineError("there is no embedded LLVM here. Name an opt with --opt or irls.opt")
    # The judge's worker must stay free to answer while the user types.
    with closing(start_worker()) as worker:
        try:
            if traces:
                return worker.ask(TracePasses(request), seconds=seconds)
            return worker.ask(request, seconds=seconds), ""
        except NoAnswerError as death:
            raise PassError(f"LLVM {death} while it ran {pipeline}") from None
        except LLVMError as error:
            raise PassError(f"LLVM cannot read the file: {_cause(str(error))}") from None


def _step(name: str) -> Step:
    if found := PASSES.get(re.sub(r"^default<(O\d)>$", r"\1", name).removeprefix("-")):
        return found.step
    close = ["sroa"] if name == "mem2reg" else difflib.get_close_matches(name, PASSES, n=1)
    advice = f"Did you mean '{close[0]}'?" if close else f"It has {', '.join(PASSES)}."
    raise PipelineError(
        f"the embedded LLVM has no pass '{name}'. {advice} "
        "For any other pipeline, name an opt with --opt or irls.opt"
    )


def _external(
    opt: str, text: str, pipeline: str, seconds: float, traces: bool
) -> tuple[Optimized, str]:
    if (program := shutil.which(os.path.expanduser(opt))) is None:
        raise PipelineError(f"{opt}: no such program")
    program = os.path.abspath(program)
    passes = _passes_option(program, _LEVEL.sub(r"default<\1>", pipeline))
    before, _ = _run_opt([program], text, seconds)
    after, dumps = _run_opt([program, passes, *TRACING * traces], text, seconds)
    return Optimized(before, after), dumps * traces


def _passes_option(program: str, pipeline: str) -> str:
    """`opt` wants a bare list to hold passes of one kind, so `sroa,O2` must be wrapped."""
    complaints = []
    for option in (f"-passes={pipeline}", f"-passes=module({pipeline})"):
        try:
            _run_opt([program, option], "", time_limit(0))
        except PassError as error:
            complaints.append(str(error))
        else:
            return option
    raise PipelineError(complaints[0])


def _run_opt(command: list[str], text: str, seconds: float) -> tuple[str, str]:
    """Its output and its errors."""
    program = command[0]
    with tempfile.TemporaryDirectory() as folder:  # Passes such as dot-cfg write files.
        try:
            done = run([*command, "-S"], text.encode(), seconds=seconds, folder=folder)
        except LateError as late:
            raise PassError(f"{program} {late}") from None
        except StartError as error:
            raise PassError(f"{program} could not be run: {error.cause}") from None
    errors = done.errors
    if done.status == 1 and errors.strip():
        raise PassError(
            f"{os.path.basename(program)}: {_cause(errors)}".replace(f" {program}:", "")
        )
    if done.status:
        raise PassError(f"{program} {describe_death(done.status, errors)}")
    return done.output.decode(errors="replace"), errors


def _cause(output: str) -> str:
    lines = output.strip().splitlines() or [""]
    return next((line for line in lines if "error: " in line), lines[0])
