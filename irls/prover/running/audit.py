"""Runs a world again, slowly, to make sure that the difference in it refutes the pair."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from irls.execute.calls import signature as signatures
from irls.execute.calls.signature import Signature
from irls.execute.machine import Machine, Probe
from irls.execute.memory.objects import Pointer, Storage
from irls.execute.monitors.budget import Account
from irls.execute.scene import Answer
from irls.execute.session import StepCounter
from irls.execute.values.datum import Datum, UndefOrPoison
from irls.execute.values.shapes import Scalar, Shape, assembled, scalars_in
from irls.ir.function import Function
from irls.ir.instructions import CallBase, Instruction, Load
from irls.ir.types import PTR, VOID
from irls.prover.pairs import Subject
from irls.prover.proof import Executed
from irls.prover.running.callees import initialized_ranges
from irls.prover.running.choices import Choices
from irls.prover.running.overlaps import Overlaps
from irls.prover.running.spinning import Spinning
from irls.prover.running.stage import Outside, Stage
from irls.prover.running.trial import Trial, try_world
from irls.prover.running.variables import Directory
from irls.prover.running.world import Plan, Universe, World

_MOST_LINES = 200
_ON_RESULTS = "noalias", "dereferenceable", "dereferenceable_or_null"
#: What the target's loads get for uninitialized bits.
_FILLS = 0x5A5A_5A5A_5A5A_5A5A, 0


class Watched(Stage):
    """Keeps a trace, and what each call of a declared function did."""

    def __init__(self, subject: Subject, directory: Directory) -> None:
        super().__init__(subject, directory, watcher=self)
        self.choices = Choices(self)
        self.trace: list[Executed] = []
        self.answers: list[tuple[str, Callable[[], Answer]]] = []
        self._modelled: dict[Instruction | None, str] = {}

    def begin(self, world: World, outside: Outside, steps: int) -> None:
        super().begin(world, outside, steps)
        self.trace, self.answers = [], []
        self.choices.begin()

    def note(self, callee: str, answer: Callable[[], Answer]) -> None:
        self.answers.append((callee, answer))

    def stand_in(self, signature: Signature, target: Pointer) -> signatures.Callee | None:
        found = super().stand_in(signature, target)
        if found is None:
            self._modelled[signature.call] = target[0].site.name
        return found

    def before(self, machine: Machine, instruction: Instruction) -> None:
        if instruction.function is self.function and len(self.trace) < _MOST_LINES:
            self.trace.append(Executed(instruction.offset, instruction.name or "", ""))

    def after(self, machine: Machine, instruction: Instruction, value: Datum) -> None:
        library = None
        if isinstance(instruction, CallBase):
            library = instruction.callee_name if instruction.intrinsic else None
            library = library or self._modelled.get(instruction)
        self.choices.see_result(instruction, value, library)
        if instruction.function is self.function and instruction.type != VOID:
            for index in reversed(range(len(self.trace))):
                if (line := self.trace[index]).offset == instruction.offset and not line.value:
                    shown = f"{instruction.type} {self.shapes[instruction.type].show(value)}"
                    self.trace[index] = line._replace(value=shown)
                if line.offset == instruction.offset or not isinstance(instruction, CallBase):
                    break


class _Source(Watched):
    def __init__(self, subject: Subject, directory: Directory) -> None:
        super().__init__(subject, directory)
        self.memory.on_exposure = self.choices.see_exposure
        self._overlaps = Overlaps(self)

    def begin(self, world: World, outside: Outside, steps: int) -> None:
        super().begin(world, outside, steps)
        self._overlaps = Overlaps(self)
        self.monitors.start(self._overlaps, Account(self.monitors.budget))

    @property
    def is_certain(self) -> bool:
        """A deep recursion stops the oldest monitors, which then miss undefined behaviour."""
        has_choice = self.choices.is_open or self.globals.has_address_constant
        return self._overlaps.is_active and not has_choice

    def probe(self, instruction: Instruction) -> Probe | None:
        return self.choices.probe(instruction)

    def entry(self, function: Function) -> signatures.Callee:
        entry = super().entry(function)
        ranges = [
            (each.index, *pair)
            for each in function.parameters
            for pair in initialized_ranges(each.attributes)
        ]
        if ranges or function.result_attributes.first_of(_ON_RESULTS):
            return partial(self._with_claims, function, ranges, entry)
        return entry

    def _with_claims(
        self,
        function: Function,
        ranges: list[tuple[int, int, int]],
        entry: signatures.Callee,
        *arguments: Datum,
    ) -> Datum:
        """Check `initializes`, and what the interpreter does not check of a result."""
        for index, start, end in ranges:
            if isinstance(pointer := arguments[index], tuple):
                target, offset = pointer
                if 0 <= offset + start <= offset + end <= len(target.writable):
                    undef = target.site.uninitialized
                    self.memory.cells.fill(target, offset + start, undef, end - start)
        first = self.memory.next_address
        result = entry(*arguments)
        if function.stated_type == PTR and isinstance(result, tuple):
            is_old = "noalias" in function.result_attributes and not self._is_new(result, first)
            self.choices.is_open |= is_old or bool(result[0].provenance.end)
        return result

    def _is_new(self, pointer: Pointer, first_address: int) -> bool:
        home = pointer[0].provenance
        if self.memory.is_shared(home):
            return self.region_of(home).is_exclusive
        return home.site.storage is Storage.NONE or home.base >= first_address


class _Resolved(Stage):
    """Picks a value for each undef. The interpreter spreads undef further than LLVM does."""

    def __init__(self, subject: Subject, directory: Directory) -> None:
        super().__init__(subject, directory, watcher=StepCounter())
        self.globals.resolves_undef, self.fill = True, 0

    def filter(self, instruction: Instruction) -> Callable[[Datum], Datum] | None:
        is_load = isinstance(instruction, Load)
        return partial(self._resolved, self.shapes[instruction.type]) if is_load else None

    def _resolved(self, shape: Shape, value: Datum) -> Datum:
        scalars = scalars_in(shape, value)
        return assembled(shape, lambda _: self._scalar(*next(scalars)))

    def _scalar(self, shape: Scalar, value: Datum) -> Datum:
        if type(value) is not UndefOrPoison or value.is_poison:
            return value
        return shape.from_bits(value.known | value.unknown & self.fill)


class Finding(NamedTuple):
    world: World
    trial: Trial
    source: Watched
    target: Watched


class Auditor:
    def __init__(self, source: Subject, target: Subject, plain: Stage, universe: Universe) -> None:
        """`plain` runs the source without watching it."""
        self._plain, directory = plain, plain.directory
        self._spinning = Spinning(target, directory)
        self._source, self._target = _Source(source, directory), Watched(target, directory)
        self._resolved, self._universe = _Resolved(target, directory), universe

    def confirm(self, plan: Plan, steps: int, may_fail: bool) -> Finding | None:
        """`may_fail` says that neither side has lost an allocation, so one may fail in both."""
        source, target, world = self._source, self._target, World(self._universe, plan)
        trial = try_world(source, target, world, steps)
        if trial.is_endless:
            again = World(self._universe, world.plan)
            trial = try_world(self._plain, self._spinning, again, steps)._replace(is_endless=True)
        if not (trial.difference and source.is_certain):
            return None
        if source.choices.has_stored_poison and trial.difference.is_about_poison:
            return None
        if source.choices.inexact and source.choices.inexact != target.choices.inexact:
            return None
        if not _fail_alike(source, target, may_fail):
            return None
        is_confirmed = trial.is_endless or self._differs_without_undef(world.plan, steps)
        return Finding(world, trial, source, target) if is_confirmed else None

    def _differs_without_undef(self, plan: Plan, steps: int) -> bool:
        for self._resolved.fill in _FILLS:
            world = World(self._universe, plan)
            if try_world(self._plain, self._resolved, world, steps).difference:
                return True
        return False


def _fail_alike(source: Stage, target: Stage, may_fail: bool) -> bool:
    """LLVM may remove an allocation and take it to succeed, so a failure must be on both sides."""
    logs = source.allocations, target.allocations
    failures = [index for log in logs for index, (_, _, fails) in enumerate(log) if fails]
    end = max(failures, default=-1) + 1
    return not failures or (may_fail and logs[0][:end] == logs[1][:end])
