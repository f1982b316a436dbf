"""What LLVM's own passes would make of a module. Nothing here changes a file."""

import difflib
import os
import re
import shutil
import tempfile
from contextlib import closing
from typing import NamedTuple

from irls.ir.module import Module
from irls.llvm.requests.passes import Optimized, RunPasses, Step
from irls.llvm.verdict import LLVMError
from irls.llvm.worker import has_embedded_llvm, start_worker, time_limit
from irls.support.process import LateError, NoAnswerError, StartError, describe_death, run
from irls.verify.locating.copy import Copy

#: Optimizing takes far longer than verifying.
_SLOWDOWN = 10
_NAME_OF_INPUT = re.compile(
    r"""\A(?:; ModuleID = '.*'\n)?(?:source_filename = "<(?:string|stdin)>"\n)?\n*"""
)
_OPTNONE = re.compile(r"^attributes #\d+ = .* optnone ", re.MULTILINE)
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


class Preview(NamedTuple):
    """Both texts are as LLVM prints them, so that they differ only by what the passes did."""

    before: str
    after: str

    @property
    def note(self) -> str | None:
        """Why little or nothing has changed, where that would surprise."""
        if _OPTNONE.search(self.before):
            return (
                "Most passes skip the functions marked optnone. "
                "clang leaves that out with -Xclang -disable-O0-optnone."
            )
        return None


def preview_passes(module: Module, pipeline: str, opt: str | None = None) -> Preview:
    """Run a pipeline with the program `opt`, or else with the embedded LLVM. Raises PassError."""
    pipeline = ",".join(name.strip() for name in pipeline.split(","))
    if not pipeline:
        raise PipelineError("name a pipeline, such as O2 or sroa,instcombine")
    text = Copy(module).text
    seconds = _SLOWDOWN * time_limit(len(text))
    texts = _external(opt, text, pipeline, seconds) if opt else _embedded(text, pipeline, seconds)
    return Preview(*(_NAME_OF_INPUT.sub("", each) for each in texts))


def _embedded(text: str, pipeline: str, seconds: float) -> Optimized:
    steps = tuple(map(_step, pipeline.split(",")))
    if not has_embedded_llvm():
        raise PipelineError("there is no embedded LLVM here. Name an opt with --opt or irls.opt")
    # The judge's worker must stay free to answer while the user types.
    with closing(start_worker()) as worker:
        try:
            return worker.ask(RunPasses(text, steps), seconds=seconds)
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


def _external(opt: str, text: str, pipeline: str, seconds: float) -> Optimized:
    if (program := shutil.which(os.path.expanduser(opt))) is None:
        raise PipelineError(f"{opt}: no such program")
    program = os.path.abspath(program)
    passes = _passes_option(program, _LEVEL.sub(r"default<\1>", pipeline))
    return Optimized(_run_opt([program], text, seconds), _run_opt([program, passes], text, seconds))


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


def _run_opt(command: list[str], text: str, seconds: float) -> str:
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
    return done.output.decode(errors="replace")


def _cause(output: str) -> str:
    lines = output.strip().splitlines() or [""]
    return next((line for line in lines if "error: " in line), lines[0])
