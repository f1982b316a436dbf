"""Executes a call: applies its attributes, and picks a rule, a model or unknown code for it."""

from collections.abc import Callable, Sequence

import z3

from irls.analysis.library import library_function
from irls.ir.attributes import EXTENSION_ATTRIBUTES, Attributes
from irls.ir.instructions import CallBase, calls_intrinsic
from irls.ir.opcodes import FAST_MATH_FLAGS
from irls.ir.types import PointerType
from irls.ir.values import Value
from irls.prover.comparing.annotations import (
    IRRELEVANT_TO_BODY,
    Unchecked,
    excluded_effects,
    finer_effects,
    unchecked_attributes,
    unchecked_on_arguments,
)
from irls.prover.proof import NotModelled
from irls.prover.smt import logic
from irls.prover.smt.lanes import Lane, Lanes, scalars_of
from irls.prover.smt.logic import FALSE, TRUE, Term, constant, negated
from irls.prover.smt.rules import applied
from irls.prover.symbolic.declarations import Declaration, true_declaration
from irls.prover.symbolic.instructions import Instructions
from irls.prover.symbolic.library import is_builtin, model_of
from irls.prover.symbolic.masked import is_masked, run_masked
from irls.prover.symbolic.sve import sve_model
from irls.prover.symbolic.vectors import rearrangement
from irls.semantics import meaning_of
from irls.semantics.annotations import Annotation, attribute_annotations, metadata_annotations
from irls.semantics.assumptions import HINTS, meaning_of_bundle
from irls.semantics.calls import FORBIDDING, Ending
from irls.semantics.library import required_of_argument


class CallSites:
    def __init__(
        self,
        instructions: Instructions,
        use: Callable[[Value], Lanes],
        leave: Callable[[Term, Ending], None],
    ) -> None:
        """`use` reads an operand. `leave` follows the paths on which the call does not return."""
        self.instructions, self._use, self._leave = instructions, use, leave
        self.frame, self.state, self.calls = (
            instructions.frame,
            instructions.state,
            instructions.calls,
        )
        self.module = self.frame.module

    def run(self, op: CallBase) -> Lanes:
        frame, module, callee = self.frame, self.module, self.module.callee(op)
        meaning = meaning_of(op)
        model = None if meaning else model_of(op, frame)
        arguments = [self._argument(op, n, bool(model)) for n in range(len(op.arguments))]
        if meaning and not meaning.is_simplified:
            self._assume_bundles(op)
            self._claim_annotations(op, arguments)
            result = self.instructions.apply(meaning, op, arguments)
        elif on_vectors := run_masked if is_masked(op) else rearrangement(op):
            self._claim_annotations(op, arguments)
            result = self.instructions.with_fast_math(op, on_vectors(frame, op, arguments))
        elif predicated := sve_model(op):
            self._claim_annotations(op, arguments)
            result = predicated(self.instructions, op, arguments)
        elif model:
            scalars_of(op.type, frame.layout)  # This checks the width of an address.
            self._claim_annotations(op, arguments)
            result = model(frame, op, [value[0] for value in arguments])
        else:
            result = self.instructions.with_fast_math(op, self._call_unknown(op, arguments))
        # Of the metadata on values, the language reference gives only `!range` a meaning on a call.
        attached = metadata_annotations(op, module)
        others = {Unchecked(f"!{e}", str(e.numbers)) for e in attached if e.name != "range"}
        self.instructions.claim(op, arguments, others)
        annotations = attribute_annotations(op.result_attributes)
        annotations |= {each for each in attached if each.name == "range"}
        # LLVM discards the attributes that an intrinsic is declared with.
        if callee and not op.intrinsic:
            annotations |= attribute_annotations(callee.result_attributes)
        return frame.apply_annotations(annotations, result, op.type, "its result")

    def _argument(self, op: CallBase, index: int, has_model: bool) -> Lanes:
        use, stated = op.use(1 + index), self.module.parameter_attributes(op, index)
        annotations = attribute_annotations(use.attributes) | attribute_annotations(stated)
        if is_builtin(op, self.frame):
            annotations |= required_of_argument(op, index, self.module)
        copied = (use.attributes | stated).get("byval")
        # The access itself checks this `align`, and gives the better message.
        is_bulk = has_model and op.intrinsic.startswith("mem") and "align" not in stated
        if copied or (is_bulk and not any(each.forbids_poison for each in annotations)):
            annotations -= {each for each in annotations if each.name == "align"}
        if copied and copied.type:
            annotations |= {Annotation("dereferenceable", (self.frame.layout.size(copied.type),))}
        value, what = self._use(use.value), f"argument {index + 1}"
        return self.frame.apply_annotations(annotations, value, use.value.type, what)

    def _claim_annotations(self, op: CallBase, arguments: Sequence[Lanes]) -> None:
        """Record what a call to a modelled function says beyond what is known to be true."""
        module, content, callee = self.module, self.frame.content, self.module.callee(op)
        if FORBIDDING[Ending.RETURNS] in module.call_attributes(op):
            self.state.undefined_if(TRUE, "is `noreturn`, but returns")

        def of_function(attributes: Attributes) -> set[Unchecked]:
            # No rule that the floating-point environment affects is applied under `strictfp`.
            found = unchecked_attributes(attributes, content, but=[*IRRELEVANT_TO_BODY, "strictfp"])
            if any(isinstance(each.type, PointerType) for each in (op, *op.arguments)):
                return (
                    found | excluded_effects(attributes.memory) | finer_effects(attributes, content)
                )
            return {each for each in found if each.name != "nofree"}

        own = [each.attributes for each in op.argument_uses]
        added = unchecked_on_arguments(own, content) | of_function(module.expand(op.attributes))
        added |= unchecked_attributes(op.result_attributes, content, but=["fast", *FAST_MATH_FLAGS])
        declared = [module.parameter_attributes(op, n) for n in range(len(own))]
        # An intrinsic has LLVM's attributes, whatever its declaration says.
        known = Declaration(module.callee_attributes(op), declared)
        if callee and not op.intrinsic:
            added |= of_function(known.function) | unchecked_on_arguments(declared, content)
            known = true_declaration(library_function(op, module) or callee.name[1:])
        added -= of_function(known.function) | unchecked_on_arguments(known.parameters, content)
        added = {each for each in added if not each.name.startswith(EXTENSION_ATTRIBUTES)}
        named = {each._replace(name=f"`{each.name}` for {op.callee_name}") for each in added}
        self.instructions.claim(op, arguments, named)
        self.instructions.claim_metadata(op, arguments)

    def _assume_bundles(self, op: CallBase) -> None:
        for bundle in op.bundles:
            is_assumed = calls_intrinsic(op, "assume")
            if is_assumed and bundle.tag.strip('"') in HINTS:
                continue
            if not is_assumed or not (meaning := meaning_of_bundle(bundle)):
                raise NotModelled(f"the bundle {bundle.tag} of this call of {op.callee_name}")
            inputs = [*map(self._use, bundle.inputs)]
            for each in inputs:
                self.frame.require_well_defined(each, "what it assumes")
            applied(meaning, inputs, self.frame.memory)

    def _callee(self, op: CallBase) -> Lane:
        if op.assembly or op.intrinsic:
            return Lane(constant(0, 1))
        state, (target,) = self.state, self._use(op.callee)
        self.frame.require_well_defined((target,), "its callee")
        if op.callee.type == PointerType() and "null_pointer_is_valid" not in self.frame.attributes:
            state.undefined_if(logic.simplified(target.bits == 0), "calls null")
        if not (callee := self.module.callee(op)) or callee.function_type != op.function_type:
            state.approximate("what a call through a pointer or with another type may call")
        elif callee.result_attributes.calling_convention != op.convention:
            state.undefined_if(TRUE, "has another calling convention than its callee")
        return target

    def _call_unknown(self, op: CallBase, arguments: list[Lanes]) -> Lanes:
        state, attributes = self.state, self.module.call_attributes(op)
        if "returns_twice" in attributes:
            raise NotModelled("a call that returns twice")
        callee = self._callee(op)
        inputs = [self._use(each) for bundle in op.bundles for each in bundle.inputs]
        value, ending, unwinding_epoch = self.calls.call(op, callee, [*arguments, *inputs])
        endings = {
            Ending.RETURNS: ending == Ending.RETURNS.value,
            Ending.HALTS: ending == Ending.HALTS.value,
            Ending.UNWINDS: z3.UGE(ending, Ending.UNWINDS.value),
        }
        if "speculatable" in attributes:
            endings = {each: logic.truth(each is Ending.RETURNS) for each in Ending}
        for each, attribute in FORBIDDING.items():
            if attribute in attributes:
                state.undefined_if(endings[each], f"breaks its `{attribute}`")
                endings[each] = FALSE
        returns, halts, unwinds = endings.values()
        if "mustprogress" in attributes and not self.calls.events[-1].has_side_effects:
            state.approximate("what `mustprogress` promises of a call", halts)
        self._leave(halts, Ending.HALTS)
        epoch, state.epoch = state.epoch, unwinding_epoch
        self._leave(unwinds, Ending.UNWINDS)
        state.epoch = epoch
        state.advance(FALSE if returns is FALSE else negated(logic.either(halts, unwinds)))
        returned = (
            each
            for n, each in enumerate(arguments)
            if "returned" in self.module.argument_attributes(op, n)
            and op.arguments[n].type == op.type
        )
        return next(returned, value)
