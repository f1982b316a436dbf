"""Turns a model from the solver into a counterexample that a person can read."""

from collections.abc import Iterator
from typing import Any

import z3

from irls.execute.memory.address_space import Memory
from irls.execute.values.shapes import Shapes
from irls.ir.instructions import CallBase
from irls.ir.types import I8, VOID, ArrayType, PointerType, StructType, Type, VectorType, signed
from irls.prover.proof import Counterexample, Executed
from irls.prover.smt.lanes import Lane, Lanes, scalars_of
from irls.prover.smt.logic import Term
from irls.prover.solving.refinement import Failure, Kind
from irls.prover.solving.search import Model, Search
from irls.prover.symbolic.calls import CallEvent
from irls.prover.symbolic.execution import Execution

_MAX_LINES = 200


class CounterexampleBuilder:
    """Evaluates terms in a model, with the source's choices as in the search's first guess."""

    def __init__(self, search: Search, model: Model, may_be_undef: set[str]) -> None:
        self.refinement, self.initial = search.refinement, search.refinement.initial
        self._search, self._model, self._may_be_undef = search, model, may_be_undef
        self._shapes = Shapes(self.initial.layout, Memory(self.initial.layout))
        self.source, self.target = (each.function.name for each in self.refinement.executions)
        if self.source == self.target:
            self.source, self.target = "the old one", f"the new {self.target}"
        self._blocks = {number: name for name, number in self.initial.globals.items()}
        for parameter, listed in zip(
            self.refinement.source.function.parameters, self.initial.inputs, strict=True
        ):
            for lane in (each.lane for each in listed if each.lane.extra is not None):
                self._blocks.setdefault(self._number(lane.block), f"object{parameter.index + 1}")

    def _value(self, term: Term) -> Any:
        first = self._search.first
        return self._model.eval(z3.substitute(term, first) if first else term, True)

    def holds(self, term: Term) -> bool:
        return bool(z3.is_true(self._value(term)))

    def _number(self, term: Term) -> int:
        return int(self._value(term).as_binary_string(), 2)

    def _pointer(self, block: Term, address: Term, execution: Execution) -> str:
        number, at = self._number(block), self._number(address)
        if not number:
            return f"{at:#x}" if at else "null"
        if number in execution.memory.locals:
            base, name = execution.memory.locals[number].extent.base, f"local{number % 256 + 1}"
        else:
            base = self.initial.extent(self._value(block)).base
            name = self._blocks.setdefault(
                number, f"object{len(self.initial.inputs) + len(self._blocks) + 1}"
            )
        offset = signed(at - self._number(base), self.initial.width)
        return f"{name} {'+' if offset > 0 else '-'} {abs(offset)}" if offset else name

    def _scalar(self, type_: Type, lane: Lane, execution: Execution) -> str:
        if self.holds(lane.poison):
            return "poison"
        if isinstance(type_, PointerType):
            return self._pointer(lane.block, lane.bits, execution)
        shape = self._shapes.scalar(type_)
        return shape.show(shape.decode(self._number(lane.bits)))

    def _format(self, type_: Type, scalars: Iterator[str]) -> str:
        match resolved := self.initial.layout.types.resolve(type_):
            case VectorType(length, element) | ArrayType(length, element):
                types = [element] * length
                ends = "<>" if isinstance(resolved, VectorType) else "[]"
            case StructType(fields):
                types, ends = list(fields), "{}"
            case _:
                return next(scalars, "none")
        return (
            ends[0] + ", ".join(f"{each} {self._format(each, scalars)}" for each in types) + ends[1]
        )

    def show(self, type_: Type, value: Lanes, execution: Execution) -> str:
        pairs = zip(scalars_of(type_, self.initial.layout), value, strict=False)
        return self._format(
            type_, (self._scalar(slot.type, lane, execution) for slot, lane in pairs)
        )

    @property
    def counterexample(self) -> Counterexample:
        source, arguments = self.refinement.source, {}
        for parameter, listed in zip(source.function.parameters, self.initial.inputs, strict=True):
            scalars = (
                "undef"
                if each.name in self._may_be_undef
                and self.holds(each.is_undef)
                and not self.holds(each.lane.poison)
                else self._scalar(each.scalar.type, each.lane, source)
                for each in listed
            )
            arguments[parameter.name] = f"{parameter.type} {self._format(parameter.type, scalars)}"
        return Counterexample(arguments, self._run(source), self._run(self.refinement.target))

    def _run(self, execution: Execution) -> list[Executed]:
        fault = next(
            (each for each in execution.state.undefined if self.holds(each.condition)), None
        )
        if fault and fault.at is None:
            return []
        found: list[Executed] = []
        for step, (op, guard, value) in enumerate(execution.trace):
            if self.holds(guard) and len(found) < _MAX_LINES:
                is_last = bool(fault and fault.step == step)
                shown = (
                    ""
                    if op.type == VOID or is_last
                    else f"{op.type} {self.show(op.type, value, execution)}"
                )
                found.append(Executed(op.offset, op.name or "", shown, is_last))
                if is_last:
                    break
        return found

    @property
    def reason(self) -> str:
        failure = next(each for each in self._search.failures if self.holds(each.condition))
        source, target = self.source, self.target
        match failure.kind:
            case Kind.UNDEFINED:
                fault = next(
                    e for e in self.refinement.target.state.undefined if self.holds(e.condition)
                )
                what = (
                    f"`{' '.join(fault.at.statement.text.split())}`" if fault.at else "its header"
                )
                cause = f"{what} {fault.reason}"
                return f"{target} has undefined behaviour where {source} has none: {cause}"
            case Kind.RESULT:
                return self._of_results()
            case Kind.CALL:
                assert isinstance(failure.subject, CallEvent)
                call = self._call(failure.subject)
                return f"{target} makes {call}, which {source} does not make at that point"
            case Kind.MEMORY:
                return self._of_memory(failure)
        return f"{target} does not make all the calls that {source} makes"

    def _of_results(self) -> str:
        executions, type_ = (
            self.refinement.executions,
            self.refinement.source.function.stated_type or VOID,
        )
        old, new = (
            self.show(type_, v, execution)
            for v, execution in zip(self.refinement.results, executions, strict=True)
        )
        if old == new:
            return (
                f"{self.target} returns a value that may change with each use, unlike {self.source}"
            )
        if any(each.kind != "address" for each in self._search.choices) and "poison" not in new:
            return f"{self.target} can return {new}, which {self.source} cannot"
        return f"{self.target} returns {new} where {self.source} returns {old}"

    def _call(self, event: CallEvent) -> str:
        op, execution = event.at, self.refinement.target
        lanes, shown = event.arguments[1:], []
        for argument in op.arguments if isinstance(op, CallBase) else ():
            shown.append(f"{argument.type} {self.show(argument.type, lanes, execution)}")
            lanes = lanes[len(scalars_of(argument.type, self.initial.layout)) :]
        return f"{op.description}({', '.join(shown)})"

    def _byte(self, byte: Lane) -> str:
        """Format a byte. It is shown as `undef` if other choices would give it another value."""
        flipped = [(each, ~self._value(each)) for each in byte.undefs]
        other = z3.substitute(byte.bits, flipped) if flipped else byte.bits
        if self._number(other) != self._number(byte.bits) and not self.holds(byte.poison):
            return "undef"
        return self._scalar(I8, byte, self.refinement.source)

    def _of_memory(self, failure: Failure) -> str:
        refinement, execution = self.refinement, self.refinement.source
        place = self._pointer(refinement.block, refinement.address, execution)
        when = (
            f"at {failure.subject.at.description}"
            if isinstance(failure.subject, CallEvent)
            else "at the end"
        )
        pairs = ([self._byte(each) for each in pair] for pair in refinement.compared)
        old, new = next((pair for pair in pairs if pair[0] not in (pair[1], "poison")), ("", ""))
        if not old:
            return f"{when}, {self.target} has freed or changed {place}, and {self.source} has not"
        return f"{when}, the byte at {place} is {new} in {self.target}, and {old} in {self.source}"
