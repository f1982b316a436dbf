"""What the attributes of a call to unknown code say about it. `calls.py` executes the call."""

from collections.abc import Callable, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import z3

from irls.analysis.effects import call_effects
from irls.analysis.library import is_known_to_llvm
from irls.ir.attributes import Attributes
from irls.ir.constants import Metadata
from irls.ir.effects import Access, Effects
from irls.ir.instructions import CallBase, FastMath, Instruction
from irls.ir.module import Module
from irls.ir.types import FloatType, PointerType, scalar
from irls.prover.comparing.annotations import (
    Unchecked,
    abi_of,
    excluded_effects,
    finer_effects,
    unchecked_attributes,
    unchecked_metadata,
    unchecked_on_arguments,
)
from irls.prover.comparing.content import passes_distinct_node
from irls.prover.promises.pointers import is_allocation, is_plain_bulk
from irls.prover.proof import NotModelled
from irls.prover.smt import logic
from irls.prover.smt.lanes import Lanes
from irls.prover.smt.logic import Term
from irls.prover.symbolic.frame import Frame
from irls.prover.symbolic.initial_state import SHARED
from irls.prover.symbolic.memory import is_visible
from irls.semantics.accesses import allowed_through
from irls.semantics.calls import forbids_callers_frame

#: Selects blocks, such as those that a callee may read.
Blocks = Callable[[Term], Term]
#: LLVM knows no more of these intrinsics than their attributes say.
_PLAIN_INTRINSICS = "trap", "ubsantrap", "sideeffect"
#: These are modelled as far as they bear on the caller.
_MODELLED_IN_PART = "nofree", "returned"


class Footprint(NamedTuple):
    """What a call may do to memory."""

    reads: Blocks
    #: None if it has no side effects.
    writes: Blocks | None
    may_free: bool = False
    reads_inaccessible: bool = False
    #: Whether it may be a lock or the like, after which another thread owns some memory.
    may_synchronize: bool = False


class UnknownCall:
    """Each method also records the approximations that its answer involves."""

    def __init__(self, op: CallBase, frame: Frame, earlier: Sequence[Instruction]) -> None:
        """`earlier` has the calls to unknown code that the function has made so far."""
        self._op, self._frame, self._earlier = op, frame, earlier
        self._module, self._content, self._state = frame.module, frame.content, frame.state
        self._callee = self._module.callee(op)
        self._passed = [self._module.argument_attributes(op, n) for n in range(len(op.arguments))]
        self._effects = effects = call_effects(op, self._module)
        if any("byval" in each for each in self._passed):
            self._effects = effects._replace(arguments=effects.arguments | Access.READ)
        if reason := self._what_llvm_may_know():
            self._state.approximate(reason)

    def _what_llvm_may_know(self) -> str | None:
        op, name = self._op, self._op.callee_name or ""
        if op.intrinsic and op.intrinsic.partition(".")[0] not in _PLAIN_INTRINSICS:
            return f"what {name} does"
        if op.bundles:
            return "operand bundles"
        is_defined = self._callee and self._callee.is_definition
        if op.assembly or is_defined or is_known_to_llvm(name[1:].strip('"')):
            return f"what {name or 'this call'} does"
        if self._effects != Effects() and self._earlier:
            return "calls that may be merged or reordered"
        return None

    def footprint(self, arguments: Sequence[Lanes]) -> Footprint:
        op, effects, attributes = self._op, self._effects, self._module.call_attributes(self._op)

        def may(access: Access) -> Blocks:
            if access in effects.other:
                return is_visible
            passed = chain(self._passed, repeat(Attributes()))
            pointers = [
                lane
                for value, each in zip(arguments, passed, strict=False)
                if access in effects.arguments & _allowed_through(each)
                for lane in value
                if isinstance(lane.extra, z3.BitVecRef)
            ]
            return lambda block: logic.any_of(logic.simplified(e.block == block) for e in pointers)

        is_fresh = is_allocation(op, self._module)
        has_side_effects = Access.WRITE in effects.overall or is_fresh or "convergent" in attributes
        synchronizes = may_synchronize(op, self._module)
        if synchronizes and "nofree" in attributes:
            self._state.approximate("whether another thread frees something during a `nofree` call")
        return Footprint(
            may(Access.READ),
            may(Access.WRITE) if has_side_effects else None,
            may_free=may_free(op, self._module),
            reads_inaccessible=Access.READ in effects.inaccessible,
            # An intrinsic such as `llvm.invariant.start` may forbid later stores, as a lock does.
            may_synchronize=synchronizes or _is_intrinsic_on_pointers(op),
        )

    def signature(self) -> str:
        """Describe all that says how the call is made."""
        op, content = self._op, self._content
        kinds = [
            f"{content.type(each.type)} {abi_of(attributes, content)}"
            for each, attributes in zip(op.arguments, self._passed, strict=True)
        ]
        for tag, inputs in op.bundles:
            kinds += tag, *(content.type(each.type) for each in inputs)
        if passes_distinct_node(op, self._module):
            raise NotModelled("distinct metadata as an argument")
        for each in op.operands:
            if isinstance(each, Metadata):
                if each.names_local:
                    raise NotModelled("a value that is passed as metadata")
                kinds.append(content.node(self._module.node(each) or str(each)))
        marks = op.convention, "musttail" if op.is_musttail else "", content.type(op.function_type)
        return f"{' '.join(marks)} {op.assembly or op.intrinsic}({', '.join(kinds)})"

    def unchecked(self) -> set[Unchecked]:
        """The annotations of the call and its callee that only the callee's body could check."""
        op, module, content = self._op, self._module, self._content
        found = unchecked_metadata(op.attachments, module, content)
        # The model applies these flags to the result, but they also bear on the arguments.
        if any(isinstance(scalar(each.type), FloatType) for each in op.arguments):
            flags = op.fast_math & (FastMath.nnan | FastMath.ninf | FastMath.nsz)
            found |= {Unchecked(each.name or "") for each in flags}
        of_call = module.expand(op.attributes), module.callee_attributes(op), op.result_attributes
        own = [each.attributes for each in op.argument_uses]
        assumed = found.union(
            *(
                unchecked_attributes(each, content, but=_MODELLED_IN_PART)
                for each in (*of_call, *own, *self._passed)
            )
        )
        if names := [each.name for each in assumed if each.is_assumed]:
            self._state.approximate(f"what `{min(names)}` promises of a call")
        for each in of_call:
            found |= unchecked_attributes(each, content) | finer_effects(each, content)
        for listed in (own, self._passed):
            found |= unchecked_on_arguments(listed, content)
        if op.is_notail:
            found.add(Unchecked("`notail`", is_fixed=True))
        if forbids_callers_frame(op) and self._frame_may_have_escaped():
            found.add(Unchecked("`tail`"))
            self._state.approximate("what a `tail` call may not access")
        return found | excluded_effects(self._effects)

    def _frame_may_have_escaped(self) -> bool:
        """Whether a callee may know an address in the frame, such as that of an alloca.

        An intrinsic or assembly may give one too, as `llvm.frameaddress` and `llvm.va_start` do.
        """
        calls = (each for each in self._earlier if isinstance(each, CallBase))
        return any(
            each.assembly or "register" in each.intrinsic or _is_intrinsic_on_pointers(each)
            for each in calls
        ) or any(n & SHARED and not each.is_heap for n, each in self._frame.memory.locals.items())

    def may_be_added(self, unchecked: set[Unchecked]) -> bool:
        """Whether it is `speculatable`, and promises only what the source knows of its callee."""
        op, content, declared = self._op, self._content, self._module.callee_attributes(self._op)
        if "speculatable" not in declared:
            return False
        parameters = (self._module.parameter_attributes(op, n) for n in range(len(op.arguments)))
        known = unchecked_attributes(declared, content) | excluded_effects(declared.memory)
        known |= unchecked_on_arguments(parameters, content)
        older = self._frame.initial.subjects[0].module
        old = older.function(op.callee_name)
        # A defined callee may be the very function that is changed, and so recur for ever. The
        # `llvm.vp` intrinsics are undefined for too long a length, despite their attribute.
        was_so = old and not old.is_definition and "speculatable" in older.expand(old.attributes)
        fits = op.intrinsic or (self._callee and self._callee.function_type == op.function_type)
        is_safe = not op.intrinsic.startswith("vp.") if op.intrinsic else was_so
        if fits and is_safe and unchecked <= known:
            return True
        self._state.approximate(f"whether {op.description} is `speculatable` with its attributes")
        return False


def may_synchronize(call: CallBase, module: Module) -> bool:
    """An atomic operation counts as a read and a write, even if only of an argument's memory."""
    is_quiet = is_plain_bulk(call) or "nosync" in module.call_attributes(call)
    return not is_quiet and Access.ANY in call_effects(call, module)


def may_free(call: CallBase, module: Module) -> bool:
    """Even a `nofree` call may hand an object to another thread, which frees it."""
    return "nofree" not in module.call_attributes(call) or may_synchronize(call, module)


def _allowed_through(argument: Attributes) -> Access:
    """The callee gets a copy of a `byval` argument, which the call itself reads."""
    return Access.READ if "byval" in argument else allowed_through(argument)


def _is_intrinsic_on_pointers(call: CallBase) -> bool:
    types = (each.type for each in (call, *call.arguments))
    return bool(call.intrinsic) and any(isinstance(each, PointerType) for each in types)
