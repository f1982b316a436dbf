"""The passes that the embedded LLVM can run. It takes no pipeline strings, so we read them."""

import re
from typing import NamedTuple

#: A level of optimization, or llvmlite's name for a pass.
Step = int | str

_NESTING = re.compile(r"\b(?:module|function|cgscc|loop|loop-mssa)\(|\)")
#: Spellings of what a pass does anyway.
_DEFAULTS = re.compile(r"^default<(O\d)>$|^(instcombine)<no-verify-fixpoint>$|^(sroa)<modify-cfg>$")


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
PASSES = {each.name: each for each in _PASSES}


def names_in(pipeline: str) -> list[str]:
    """In order, and spelt as in `PASSES` if they are there. Each gets the manager that it needs."""
    names = (name.strip().removeprefix("-") for name in _NESTING.sub("", pipeline).split(","))
    return [_DEFAULTS.sub(r"\1\2\3", name) for name in names if name != "verify"]
