"""Describes calls, and the instructions that are treated as calls to unknown code.

An *event* is one that the other function must make too, at the same point in the order of events.
A pure call is no event: it is a value, which the target may compute only if the source does.
"""

from collections.abc import Iterator
from typing import NamedTuple

from irls.analysis.effects import call_effects, may_not_return
from irls.ir.constants import InlineAsm, Metadata
from irls.ir.effects import Access, Effects
from irls.ir.instructions import (
    Alloca,
    CallBase,
    CallBr,
    Fence,
    Instruction,
    Invoke,
    LandingPad,
    MemoryAccess,
    Resume,
    VaArg,
    calls_intrinsic,
)
from irls.ir.instructions import Call as PlainCall
from irls.ir.opcodes import FAST_MATH_FLAGS
from irls.ir.types import PTR
from irls.prover.comparing.annotations import (
    Unchecked,
    excluded_effects,
    unchecked_attributes,
    unchecked_metadata,
    unchecked_on_arguments,
)
from irls.prover.promises.frames import may_reach_frame
from irls.prover.promises.pointers import has_pointers, is_allocation
from irls.prover.proof import NotModelled
from irls.prover.simulation.threads.output import Output, output_of
from irls.prover.simulation.threads.side import Side
from irls.prover.simulation.threads.variables import has_lifetime, is_block_write
from irls.prover.symbolic.library import is_builtin
from irls.prover.symbolic.unknown_call import UnknownCall, may_free
from irls.semantics.accesses import allowed_through
from irls.semantics.annotations import (
    Annotation,
    Annotations,
    attribute_annotations,
    metadata_annotations,
)
from irls.semantics.calls import FORBIDDING, forbids_callers_frame
from irls.semantics.library import required_of_argument
from irls.support.caches import kept

#: After these, an access says nothing more about its object or its alias scopes.
ENDING_A_SCOPE = "stackrestore", "experimental.noalias.scope.decl"
_NONE: Annotations = frozenset()
_DEFINED = frozenset([Annotation("noundef")])
_OF_OUTPUT = "nofree", "nounwind", "captures", "nocapture"
_OF_A_STRING = frozenset([Annotation("nonnull"), Annotation("dereferenceable", (1,))])


class Input(NamedTuple):
    position: int
    annotations: Annotations = _NONE
    #: What may be done through it, if it is a pointer, and to how many bytes.
    access: Access = Access.NONE
    size: int | None = None


class Call(NamedTuple):
    #: Only calls with one signature can match.
    signature: str
    inputs: list[Input]
    #: The target's may be fewer than the source's, but not more.
    promises: frozenset[Unchecked]
    result: Annotations = _NONE
    effects: Effects = Effects()
    is_event: bool = True
    may_free: bool = True
    may_not_return: bool = True
    may_unwind: bool = False
    #: Whether its result is a new object.
    is_fresh: bool = False


@kept
def call_of(side: Side, op: Instruction) -> Call:
    if isinstance(op, CallBase) and not isinstance(op, CallBr):
        return _of_call(side, op)
    if not isinstance(op, MemoryAccess | Fence | VaArg | LandingPad | Resume | Alloca):
        raise NotModelled(f"`{op.opcode}`")
    layout, content = side.layout, side.content
    words = [op.opcode, *op.syntax.flags, *(content.type(e.type) for e in (op, *op.operands))]
    words += (e for e in op.statement.tokens if e[0] == '"' or e in ("catch", "filter", "cleanup"))
    if isinstance(op, MemoryAccess):
        words.append(f"align {op.alignment or layout.alignment(op.accessed_type)}")
    if isinstance(op, Alloca):
        words.append(f"{layout.size(op.allocated_type)} align {op.alignment_in(layout)}")
    inputs = [
        Input(n, access=Access.ANY if e.type == PTR else Access.NONE)
        for n, e in enumerate(op.operands)
    ]
    promises = unchecked_metadata(op.attachments, side.module, content)
    if isinstance(op, Alloca) and has_lifetime(op):
        promises.add(Unchecked("a lifetime"))
    result = metadata_annotations(op, side.module)
    return Call(
        " ".join(words), inputs, frozenset(promises), result, is_fresh=isinstance(op, Alloca)
    )


def _of_call(side: Side, op: CallBase) -> Call:
    module, attributes = side.module, side.module.call_attributes(op)
    if stated := attributes.first_of(("returns_twice", "convergent", "noduplicate")):
        raise NotModelled(f"a `{stated}` call")
    callee, effects = module.callee(op), call_effects(op, module)
    described = UnknownCall(op, side.frame, [])
    promises = described.unchecked() | {
        Unchecked(e) for e in FORBIDDING.values() if e in attributes
    }
    promises |= {Unchecked(each.name or "") for each in op.fast_math}
    if Access.WRITE not in effects.overall:
        promises = {e for e in promises if not e.name.startswith("readonly on argument")}
    # It is undefined for a call to end in a way that its function may not.
    inherited = ["willreturn", *([] if isinstance(op, Invoke) else ["nounwind"])]
    promises |= {Unchecked(each) for each in inherited if each in side.attributes}
    if "willreturn" in attributes or side.must_progress(op.block):
        promises.add(Unchecked("progress"))
    if forbids_callers_frame(op) and effects.overall and may_reach_frame(op, module):
        promises.add(Unchecked("`tail`"))
    result = attribute_annotations(op.result_attributes)
    if callee and not op.intrinsic:
        result |= attribute_annotations(callee.result_attributes)
    attached = metadata_annotations(op, module)
    promises |= {Unchecked(f"!{e}", str(e.numbers)) for e in attached if e.name != "range"}
    result |= {each for each in attached if each.name == "range"}
    is_fresh = is_allocation(op, module)
    may_unwind = isinstance(op, Invoke) and "nounwind" not in attributes
    is_event = Access.WRITE in effects.overall or is_fresh or may_not_return(op, module)
    is_plain = (
        isinstance(op, PlainCall) and not (op.bundles or op.is_musttail) and effects == Effects()
    )
    is_plain = is_plain and result <= _DEFINED and is_builtin(op, side.frame)
    if is_plain and (output := output_of(op, module)):
        return _of_output(side, op, output, promises)
    return Call(
        f"{'invoke' if may_unwind else 'call'} {described.signature()}",
        [*_inputs(side, op, effects)],
        frozenset(promises),
        result,
        effects,
        is_event or isinstance(op, Invoke) or bool(op.bundles or op.assembly or op.is_musttail),
        may_free(op, module) or calls_intrinsic(op, *ENDING_A_SCOPE),
        may_not_return(op, module),
        may_unwind,
        is_fresh,
    )


def _of_output(side: Side, op: CallBase, output: Output, promises: set[Unchecked]) -> Call:
    """What is true of every function that prints need not be promised by both calls."""
    inputs = [_argument(side, op, n, Effects()) for n in output.arguments]
    inputs = [each._replace(annotations=each.annotations | _DEFINED) for each in inputs]
    if b"%s" in output.format.replace(b"%%", b""):
        inputs[-1] = inputs[-1]._replace(annotations=inputs[-1].annotations | _OF_A_STRING)
    for n in {*range(len(op.arguments))} - {*output.arguments}:
        stated = attribute_annotations(side.module.argument_attributes(op, n))
        if not stated <= _DEFINED | _OF_A_STRING:
            raise NotModelled(f"the attributes of {op.description}")
    is_stream_first = output.has_stream and output.arguments[0] == 0
    true = _OF_OUTPUT if is_stream_first else (*_OF_OUTPUT, "readonly on argument 1")
    left = frozenset(e for e in promises if not e.name.startswith(true) and not e.is_fixed)
    kinds = [str(op.arguments[n].type) for n in output.arguments]
    return Call(f"prints {output.format!r} {output.has_stream} {kinds}", inputs, left)


def _inputs(side: Side, op: CallBase, effects: Effects) -> Iterator[Input]:
    if not (op.intrinsic or isinstance(op.callee, InlineAsm)):
        yield Input(0, frozenset([Annotation("noundef")]))
    for position, value in enumerate(op.operands[1:], 1):
        if position > len(op.arguments):
            yield Input(position, access=Access.ANY if value.type == PTR else Access.NONE)
        elif not isinstance(value, Metadata):
            yield _argument(side, op, position - 1, effects)


def _argument(side: Side, op: CallBase, index: int, effects: Effects) -> Input:
    module, type_ = side.module, op.arguments[index].type
    own, stated = op.use(1 + index).attributes, module.parameter_attributes(op, index)
    annotations = attribute_annotations(own) | attribute_annotations(stated)
    if not has_pointers(type_, op.types):
        return Input(1 + index, annotations)
    if type_ != PTR:
        raise NotModelled("a call with pointers inside an argument")
    size = op.arguments[2].unsigned if is_block_write(op) else None
    if size:
        annotations |= {Annotation("dereferenceable", (size,))}
    elif is_builtin(op, side.frame):
        annotations |= required_of_argument(op, index, module)
    if "byval" in own | stated:  # Its `align` is that of the copy.
        return Input(1 + index, frozenset(e for e in annotations if e.name != "align"), Access.READ)
    access = effects.arguments & allowed_through(own | stated)
    if calls_intrinsic(op, "lifetime."):
        access = Access.WRITE
    return Input(1 + index, annotations, access, size)


def beyond_intrinsic(side: Side, op: CallBase, *modelled: str) -> set[Unchecked]:
    """What a call of an intrinsic promises, apart from what is true of each such call."""
    module, content = side.module, side.content
    own, implied = module.expand(op.attributes), module.callee_attributes(op)
    added = unchecked_metadata(op.attachments, module, content)
    added |= unchecked_on_arguments((each.attributes for each in op.argument_uses), content)
    added |= unchecked_attributes(own, content, but=implied) | excluded_effects(own.memory)
    added |= unchecked_attributes(op.result_attributes, content, but=["fast", *FAST_MATH_FLAGS])
    added |= {Unchecked(f"!{e}") for e in metadata_annotations(op, module) if e.name != "range"}
    added |= {Unchecked(e) for e in FORBIDDING.values() if e in own and e not in implied}
    return {
        e for e in added - excluded_effects(implied.memory) if e.name not in ("!fpmath", *modelled)
    }
