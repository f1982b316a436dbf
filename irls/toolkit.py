"""What `import irls` offers for reading IR and for writing a transformation."""

from irls.analysis.cfg import control_flow
from irls.analysis.dominators import dominators
from irls.analysis.loops import Loop, loop_forest
from irls.analysis.refusal import refuse, require
from irls.ir import constants, instructions, types
from irls.ir.function import Block, Function
from irls.rewrite.rewriter import Rewriter
from irls.transforms.base import Candidate, Plan, Query, Transformation

__all__ = [
    "Block", "Candidate", "Function", "Loop", "Plan", "Query", "Rewriter", "Transformation",
    "constants", "control_flow", "dominators", "instructions", "loop_forest", "refuse", "require",
    "types",
]  # fmt: skip
