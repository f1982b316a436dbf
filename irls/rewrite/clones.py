"""A clone that keeps what ties its original, and no promise that held only for that."""

from irls.analysis.ties import comdat_of_clone, ties
from irls.ir.function import Function
from irls.ir.survival import Change
from irls.rewrite.debug_info import describe_clone
from irls.rewrite.draft import FunctionDraft
from irls.rewrite.promises import keep_true
from irls.rewrite.rewriter import Rewriter


def clone(function: Function, name: str, rewriter: Rewriter) -> FunctionDraft:
    module, draft = rewriter.module, rewriter.clone(function, name)
    describe_clone(draft, rewriter)
    keep_true(draft.header, Change.CLONED, rewriter)
    present = module.expand(draft.header.function_attributes)
    added = [each for each in ties(module, function).attributes if each.name not in present]
    draft.header.add_to_header(added, comdat_of_clone(function, module))
    return draft
