"""The ways in which an exception leaves a function."""

from collections.abc import Container

from irls.analysis.cfg import control_flow
from irls.ir.constants import Null
from irls.ir.function import Function
from irls.ir.instructions import Call, CallBase, Invoke, LandingPad, Resume
from irls.ir.module import Module
from irls.ir.opcodes import FAST_MATH_FLAGS
from irls.ir.types import TYPE_RULES
from irls.rewrite.draft import BlockDraft, FunctionDraft
from irls.rewrite.line import Line
from irls.syntax.text import Edit

_PERSONALITY = "@__gxx_personality_v0"


def erase_call(call: CallBase, draft: FunctionDraft) -> None:
    """If it is an invoke, its landing pad must have no phis."""
    if isinstance(call, Invoke):
        draft.before(call).br(call.normal.name)
    draft.line(call).erase()


def can_clean_up_after_any_exception(function: Function, module: Module) -> bool:
    """Whether no exception could pass by the function after `clean_up_when_unwinding`."""
    resuming = _pads_before_resume(function)
    return _is_cxx(function, module) and all(
        pad in resuming or pad.is_cleanup or any(isinstance(each, Null) for each in pad.clauses)
        for pad in (block.pad for block in function.blocks)
        if isinstance(pad, LandingPad)
    )


def _is_cxx(function: Function, module: Module) -> bool:
    personality = function.data.get("personality")
    return personality.name == _PERSONALITY if personality else bool(module.function(_PERSONALITY))


def clean_up_when_unwinding(
    draft: FunctionDraft, erased: Container[CallBase], module: Module
) -> None:
    """Make each C++ exception that leaves the function pass through a `resume`."""
    function = draft.function
    personality = function.data.get("personality")
    if not _is_cxx(function, module) or "nounwind" in module.expand(function.attributes):
        return
    for pad in _pads_before_resume(function):
        if not pad.is_cleanup:
            line = draft.line(pad)
            at = line.statement.span(line.syntax.node.each(*TYPE_RULES)[0]).end
            line.edit_text([Edit(at, at, " cleanup")])
    calls = [each for each in function.calls if each not in erased and _may_throw(each, module)]
    if not calls:
        return
    if not personality:
        header = draft.header.statement
        following = [node.first for node in header.tree.each("attachment")]
        at = header.token_span(min(following, default=len(header.tokens) - 1) - 1).end
        draft.header.edit_text([Edit(at, at, f" personality ptr {_PERSONALITY}")])
    blocks = {block.name: block for block in draft.blocks}
    cleanup = _add_cleanup(draft)
    for call in reversed(calls):  # So that no line moves twice.
        _make_invoke(draft.line(call), cleanup, draft, blocks)


def _may_throw(call: CallBase, module: Module) -> bool:
    is_ordinary = isinstance(call, Call) and not call.intrinsic and not call.assembly
    return is_ordinary and "nounwind" not in module.call_attributes(call)


def _pads_before_resume(function: Function) -> list[LandingPad]:
    """Any other has no way to pass on an exception that it does not catch."""
    blocks = [each for each in function.blocks if isinstance(each.terminator, Resume)]
    seen, predecessors = set(blocks), control_flow(function).predecessors
    for block in blocks:  # It grows as we go.
        for source in () if block.pad else predecessors[block]:
            if source not in seen:
                seen.add(source)
                blocks.append(source)
    return [block.pad for block in blocks if isinstance(block.pad, LandingPad)]


def _add_cleanup(draft: FunctionDraft) -> BlockDraft:
    """All landing pads of a function have one type."""
    pads = (block.pad for block in draft.function.blocks)
    type_ = next((pad.type for pad in pads if pad), "{ ptr, i32 }")
    block, exception = draft.add_block(draft.fresh("%unwinding")), draft.fresh("%exception")
    block.insert_text(0, f"{exception} = landingpad {type_} cleanup")
    block.insert_text(1, f"resume {type_} {exception}")
    return block


def _make_invoke(
    line: Line, unwind: BlockDraft, draft: FunctionDraft, blocks: dict[str, BlockDraft]
) -> None:
    block = line.block
    assert block
    rest = draft.add_block(draft.fresh("%returned"), after=block)
    for each in block.lines[block.index_of(line) + 1 :]:
        rest.adopt(each)
    for label in dict.fromkeys(rest.terminator.labels):
        for phi in blocks[label].phis if label in blocks else ():
            phi.set_incoming((v, rest.name if at == block.name else at) for v, at in phi.incoming)
    attributes = line.result_attributes
    fast_math = (attributes[name] for name in ("fast", *FAST_MATH_FLAGS) if name in attributes)
    line.remove(fast_math)
    line.remove(line.syntax.node.each("flag"))
    line.detach("!tbaa", "!fpmath")
    start, end = line.statement.span(line.syntax.node)
    targets = f" to label {rest.name} unwind label {unwind.name}"
    line.edit_text([Edit(start, start + len("call"), "invoke"), Edit(end, end, targets)])
