"""Turns a model from the solver into a counterexample that a person can read."""

from collections.abc import Iterator
from typing import Any

import z3

from irls.execute.memory.address_space import Memory
from irls.execute.values.shapes import Shapes
from irls.ir.instructions import CallBase
from irls.ir.types import I8, VOID, ArrayType, PointerType, StructType, Type, VectorType, signed
from irls.prover.proof import Counterexample, Executed
from irls.prover.smt import logic
from irls.prover.smt.lanes import Lane, Lanes, scalars_of
from irls.prover.smt.logic import Term
from irls.prover.solving.failures import Failure, Kind
from irls.prover.solving.search import Model, Search
from irls.prover.symbolic.calls import CallEvent
from irls.prover.symbolic.execution import Execution
from irls.prover.symbolic.initial_state import Input
from irls.prover.symbolic.state import MEMORY, RESULTS, reading
from irls.semantics.calls import Ending

_MAX_LINES = 200


class CounterexampleBuilder:
    """Evaluates terms in a model, with the source's choices as in the search's first guess."""

    def __init__(self, search: Search, model: Model) -> None:
        self.refinement, self.initial = search.refinement, search.refinement.initial
        self._search, self._model = search, model
        self._failure = next(e for e in search.failures if search.holds(e.condition, model))
        self._as_used = [*self._decisive_choices()]
        self._shapes = Shapes(self.initial.layout, Memory(self.initial.layout))
        self.source, self.target = (each.function.name for each in self.refinement.executions)
        if self.source == self.target:
            self.source, self.target = "the old one", f"the new {self.target}"
        self._blocks = {number: each.name for number, each in self.initial.symbols.items()}
        for parameter, listed in zip(
            self.refinement.source.function.parameters, self.initial.inputs, strict=True
        ):
            for lane in (each.lane for each in listed if each.lane.extra is not None):
                self._blocks.setdefault(self._number(lane.block), f"object{parameter.index + 1}")

    def _decisive_choices(self) -> Iterator[tuple[Term, Term]]:
        """Pair each `undef` in a definition with its choice in the use that shows the failure.

        Each use chooses anew, so a trace of the definitions' own choices would not match the
        failure.
        """
        condition = self._failure.condition
        if self._failure.kind is Kind.UNDEFINED:
            faults = self.refinement.target.state.undefined
            condition = next(
                e.condition for e in faults if self._search.holds(e.condition, self._model)
            )
        decisive = logic.choices_in(condition)
        live = {each.name for each in (*self._search.choices, *self._search.others)}
        for state in (each.state for each in self.refinement.executions):
            taken = set()
            listed = [each for each in state.choices.values() if each.name in live]
            for used in sorted(listed, key=lambda each: each.name not in decisive):
                earlier = state.replaced.get(id(used.variable))
                while earlier and earlier not in taken and state.choices[earlier].name not in live:
                    taken.add(earlier)
                    yield state.choices[earlier].variable, used.variable
                    earlier = state.replaced.get(earlier)

    def _value(self, term: Term) -> Any:
        used = z3.substitute(term, self._as_used) if self._as_used else term
        return self._search.value(used, self._model)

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

    def _format(self, type_: Type, scalars: Iterator[str], execution: Execution) -> str:
        match resolved := execution.frame.layout.types.resolve(type_):
            case VectorType(_, element):
                types, ends = [element] * execution.frame.layout.length(resolved), "<>"
            case ArrayType(length, element):
                types, ends = [element] * length, "[]"
            case StructType(fields):
                types, ends = list(fields), "{}"
            case _:
                return next(scalars, "none")
        listed = ", ".join(f"{each} {self._format(each, scalars, execution)}" for each in types)
        return f"{ends[0]}{listed}{ends[1]}"

    def show(self, type_: Type, value: Lanes, execution: Execution) -> str:
        pairs = zip(scalars_of(type_, execution.frame.layout), value, strict=False)
        scalars = (self._scalar(slot.type, lane, execution) for slot, lane in pairs)
        return self._format(type_, scalars, execution)

    def _is_undef(self, given: Input) -> bool:
        may_be = given.name in self.refinement.may_be_undef
        return may_be and self.holds(given.is_undef) and not self.holds(given.lane.poison)

    @property
    def counterexample(self) -> Counterexample:
        source, arguments = self.refinement.source, {}
        for parameter, listed in zip(source.function.parameters, self.initial.inputs, strict=True):
            scalars = (
                "undef"
                if self._is_undef(each)
                else self._scalar(each.scalar.type, each.lane, source)
                for each in listed
            )
            shown = self._format(parameter.type, scalars, source)
            arguments[parameter.name] = f"{parameter.type} {shown}"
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

    def remark_on_undef(self, is_needed: bool) -> str:
        """Say which inputs are `undef`. `is_needed` says that every counterexample has some."""
        found, may_be = self._undefs(), self.refinement.may_be_undef
        if is_needed and may_be:
            others = [each for each in (MEMORY, RESULTS) if each in may_be] or ["an argument"]
            return f". This needs `undef`, in {' or '.join(found or others)}"
        return f". This uses `undef`, in {' and '.join(found)}" if found else ""

    def _undefs(self) -> list[str]:
        """Describe the inputs whose uses get different values."""
        search, source, found = self._search, self.refinement.source, []
        for parameter, listed in zip(source.function.parameters, self.initial.inputs, strict=True):
            for each in filter(self._is_undef, listed):
                uses = (e.variable for e in search.others if e.input == each.name)
                lanes = (
                    each.lane._replace(bits=reading([each.key], e, each.lane.bits)) for e in uses
                )
                values = [*dict.fromkeys(self._scalar(each.scalar.type, e, source) for e in lanes)]
                if len(values) > 1:
                    found.append(f"{parameter.name}, whose uses get {' and '.join(values)}")
        return found

    @property
    def reason(self) -> str:
        failure, source, target = self._failure, self.source, self.target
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
            case Kind.RACE:
                refinement = self.refinement
                place = self._pointer(
                    refinement.memory.block, refinement.memory.address, refinement.source
                )
                return (
                    f"{target} writes the byte at {place}, which {source} leaves to other threads"
                )
        old, new = (self.holds(each.ends(Ending.RETURNS)) for each in self.refinement.executions)
        if old != new and not any(each.calls.events for each in self.refinement.executions):
            stuck, other = (target, source) if old else (source, target)
            return f"{stuck} loops for ever where {other} returns"
        old, new = (self.holds(each.ends(Ending.UNWINDS)) for each in self.refinement.executions)
        if old != new and self.initial.expects_exceptions:
            thrower, other = (source, target) if old else (target, source)
            return f"an exception leaves {thrower}, but not {other}"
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
            lanes = lanes[len(scalars_of(argument.type, execution.frame.layout)) :]
        return f"{op.description}({', '.join(shown)})"

    def _byte(self, byte: Lane) -> str:
        """Format a byte. It is shown as `undef` if other choices would give it another value."""
        flipped = [(e, ~self._value(e)) for e in byte.undefs if not self.refinement.may_be_undef]
        other = z3.substitute(byte.bits, flipped) if flipped else byte.bits
        if self._number(other) != self._number(byte.bits) and not self.holds(byte.poison):
            return "undef"
        return self._scalar(I8, byte, self.refinement.source)

    def _has_other_object(self, pair: tuple[Lane, Lane]) -> bool:
        return self.holds(self.initial.only_provenance_differs(*pair))

    def _of_memory(self, failure: Failure) -> str:
        refinement, execution = self.refinement, self.refinement.source
        place = self._pointer(refinement.memory.block, refinement.memory.address, execution)
        when = (
            f"at {failure.subject.at.description}"
            if isinstance(failure.subject, CallEvent)
            else "at the end"
        )
        pairs = ([self._byte(each) for each in pair] for pair in refinement.memory.compared)
        old, new = next((pair for pair in pairs if pair[0] not in (pair[1], "poison")), ("", ""))
        if not old and any(map(self._has_other_object, refinement.memory.compared)):
            objects = f"one object in {self.target}, and another in {self.source}"
            return f"{when}, the pointer at {place} has the same address, but {objects}"
        if not old:
            return f"{when}, {self.target} has freed or changed {place}, and {self.source} has not"
        return f"{when}, the byte at {place} is {new} in {self.target}, and {old} in {self.source}"
