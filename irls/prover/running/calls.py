"""Answers the calls of unknown functions. The source's are recorded, and the target must follow."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from irls.execute.faults import Code, Fault, cannot_run
from irls.execute.memory.objects import Allocation, Pointer, Site, Storage, describe
from irls.execute.scene import Answer, Write
from irls.execute.values.datum import Datum, UndefOrPoison, require_noundef, undef_or_poison_parts
from irls.execute.values.shapes import PointerShape, Shape, scalars_in
from irls.ir.effects import Access
from irls.ir.instructions import CallBase
from irls.ir.types import PTR, VOID
from irls.prover.running.callees import Callee, Role
from irls.prover.running.circumstances import Circumstances, circumstances
from irls.prover.running.comparison import SOURCE, TARGET, Comparison, Difference
from irls.prover.running.images import View, open_objects, view_of
from irls.prover.running.printing import printed
from irls.prover.running.spelling import contents_of, spell_call, spelled_scalars
from irls.prover.running.stage import Stage

#: After this many calls, a callee sees only the objects that it is given. A run has at most this
#: many, besides those of a long loop.
_VIEWED, _MOST = 24, 60
#: The chances that a callee overwrites a local object that it is given, an input, and a variable.
_WRITES_LOCAL, _WRITES_INPUT, _WRITES_VARIABLE = 0.85, 0.2, 0.05
#: The chances that a pure callee reads a byte through an argument, and that it writes some.
_READS, _WRITES_PURE, _PURE_BYTES = 0.4, 0.7, 64
#: The most bytes that a callee with `allocsize` may be asked for. Every object has more.
_LARGEST = 3000
_PRINTS = "the output"


class Halted(Exception):
    """A callee does not return."""


class Event(NamedTuple):
    name: str
    arguments: Sequence[tuple[Shape, Datum]]
    view: View
    #: The bytes that it overwrites, by the index of an argument or by the name of a variable.
    writes: dict[int | str, int]
    may_halt: bool = False
    text: bytes | None = None
    #: Whether its callee returns, and uses only its own memory and that of its arguments.
    is_aloof: bool = False


class _Calls:
    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        #: The number of events so far.
        self.count = 0

    def call(self, callee: Callee, op: CallBase, arguments: Sequence[Datum]) -> Datum:
        stage = self.stage
        if callee.role is Role.PURE:
            return self._pure(callee, op, arguments)
        if callee.role is Role.PRINTER:
            return self._print(callee, op, arguments)
        passed = [self._passed(op, index, each) for index, each in enumerate(arguments)]
        with self._ending_at_difference(callee):
            writes, index = self._event(callee, op, passed), self.count
        self.count += 1
        if not callee.may_return or index == stage.world.last_call:
            stage.note(callee.name, lambda: Answer(halts=True))
            raise Halted
        return self._answer(callee, op, arguments, index, writes)

    def _pure(self, callee: Callee, op: CallBase, arguments: Sequence[Datum]) -> Datum:
        """Its accesses are real ones, so that it is a function that LLVM has to allow for."""
        world, key = self.stage.world, self._key(callee, op, arguments)
        writes = dict[int | str, int]()
        for index, access in enumerate(callee.accesses):
            is_written = index in callee.initialized or (
                Access.WRITE in access and world.toss((callee.name, index, "writes"), _WRITES_PURE)
            )
            if is_written:
                require_noundef(pointer := arguments[index], f"an argument of {callee.name}")
                size = min(len(pointer[0].writable) - pointer[1], _PURE_BYTES)
                size = max(size, callee.initialized.get(index, 1))
                writes[index] = world.write_sizes.setdefault((key, index), size)
        return self._answer(callee, op, arguments, key, writes)

    @contextmanager
    def _ending_at_difference(self, callee: Callee) -> Iterator[None]:
        try:
            yield
        except Difference:
            self.stage.note(callee.name, lambda: Answer(halts=True))
            raise

    def _event(
        self, callee: Callee, op: CallBase, arguments: Sequence[tuple[Shape, Datum]]
    ) -> dict[int | str, int]:
        raise NotImplementedError

    def _output(self, text: bytes, stream: Sequence[tuple[Shape, Datum]]) -> None:
        raise NotImplementedError

    def _passed(self, op: CallBase, index: int, value: Datum) -> tuple[Shape, Datum]:
        """An argument that is passed `byval` becomes a copy, whose place does not matter."""
        stage, use = self.stage, op.use(1 + index)
        if (byval := use.attributes.get("byval")) and byval.type:
            site, size = Site(Storage.STACK, "a copy", op, 16), stage.layout.size(byval.type)
            original, value = value, (stage.memory.allocate(site, size), 0)
            stage.memory.copy(value, original, size)
        return stage.shapes[use.value.type], value

    def _key(self, callee: Callee, op: CallBase, arguments: Sequence[Datum]) -> object:
        """The part of the arguments that is sure to be the same on both sides."""
        stage, key = self.stage, list[object]([callee.name])
        for index, access in enumerate(callee.accesses):
            if Access.READ in access and stage.world.toss((callee.name, index, "reads"), _READS):
                key.append(stage.memory.read_bytes(arguments[index], 1))
        for use, argument in zip(op.argument_uses, arguments, strict=True):
            for shape, value in scalars_in(stage.shapes[use.value.type], argument):
                if type(value) is UndefOrPoison:
                    self._see_undefined_argument()
                    key.append(None)
                elif not isinstance(shape, PointerShape):
                    key.append(shape.encode(value) if value == value else None)
        return tuple(key)

    def _see_undefined_argument(self) -> None:
        return

    def _answer(
        self,
        callee: Callee,
        op: CallBase,
        arguments: Sequence[Datum],
        key: object,
        writes: dict[int | str, int],
    ) -> Datum:
        stage, shape = self.stage, self.stage.shapes[op.type]
        for to, size in writes.items():
            pointer = arguments[to] if isinstance(to, int) else stage.globals.address(to)
            place = stage.memory.check_access(pointer, size, Access.WRITE, at=op)
            stage.memory.cells.overwrite(*place, size, stage.world.region((key, to)))
        if callee.returned is not None and op.arguments[callee.returned].type == op.type:
            result, returned = arguments[callee.returned], callee.returned
        elif callee.returned is not None or (callee.is_noalias and callee.role is Role.PURE):
            raise cannot_run(f"this call of {callee.name}")
        elif not all(
            0 <= arguments[each] <= _LARGEST ** (1 / len({*callee.sizes})) for each in callee.sizes
        ):
            raise Fault(Code.RUN_LIMIT, "the object is too large")
        else:
            is_new = callee.is_noalias or bool(callee.sizes)
            result, returned = stage.input((callee.name, key), shape, is_new), None
        stage.note(callee.name, partial(self._noted, shape, result, returned, key, writes))
        return result

    def _noted(
        self,
        shape: Shape,
        result: Datum,
        returned: int | None,
        key: object,
        writes: dict[int | str, int],
    ) -> Answer:
        world = self.stage.world
        made = [
            Write(to, n, contents_of(world.region((key, to)), world)) for to, n in writes.items()
        ]
        scalars = spelled_scalars(shape, result, world) if returned is None else None
        return Answer(scalars, made or (), returned)

    def _print(self, callee: Callee, op: CallBase, arguments: Sequence[Datum]) -> Datum:
        stage = self.stage
        for part in undef_or_poison_parts(tuple(arguments)):
            raise part.fault(f"an argument of {callee.name}")
        text, stream, number = printed(stage, callee.name, op, arguments)
        if text:
            with self._ending_at_difference(callee):
                self._output(text, [(stage.shapes[PTR], stream)] if stream else [])
            self.count += 1
        shape = stage.shapes[op.type]
        result = None if op.type == VOID else stage.shapes.scalar(op.type).from_bits(number)
        stage.note(callee.name, lambda: Answer(spelled_scalars(shape, result, stage.world)))
        return result


class Recorder(_Calls):
    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self.events: list[Event] = []

    def _see_undefined_argument(self) -> None:
        raise cannot_run("a call with an argument that the source may choose")

    def _output(self, text: bytes, stream: Sequence[tuple[Shape, Datum]]) -> None:
        circumstances(self.stage)
        view = view_of(self.stage.memory, (), _objects(stream))
        self.events.append(Event(_PRINTS, stream, view, {}, text=text))

    def _event(
        self, callee: Callee, op: CallBase, arguments: Sequence[tuple[Shape, Datum]]
    ) -> dict[int | str, int]:
        for _ in undef_or_poison_parts(tuple(value for _, value in arguments)):
            self._see_undefined_argument()
        if self.count > _MOST + 8 * self.stage.world.style.rounds:
            raise Fault(Code.RUN_LIMIT, "there are too many calls")
        allowed = circumstances(self.stage)
        may_halt = callee.may_halt and allowed.may_halt
        if not (may_halt or callee.may_return):
            raise Fault(Code.BROKEN_PROMISE, "a call that must return does not")
        writes = self._writes(callee, op, arguments, allowed) if allowed.uses_memory else {}
        for index, size in callee.initialized.items():
            if not allowed.uses_memory:
                raise cannot_run(f"a call of {callee.name} that must write, and may not")
            writes[index] = max(size, writes.get(index, 0))
        view = self._view(callee, arguments, allowed)
        self.events.append(
            Event(callee.name, arguments, view, writes, may_halt, None, _is_aloof(callee))
        )
        return writes

    def _view(
        self, callee: Callee, arguments: Sequence[tuple[Shape, Datum]], allowed: Circumstances
    ) -> View:
        memory = self.stage.memory
        if not allowed.uses_memory:
            return view_of(memory, (), _objects(arguments))
        pairs = zip(arguments, callee.accesses, strict=True)
        readable = _objects([e for e, access in pairs if Access.READ in access and _is_pointer(e)])
        # Other memory may lead to an object that the callee has promised not to read.
        is_wide = Access.READ in callee.effects.other and len(readable) == len(_objects(arguments))
        is_wide &= self.count < _VIEWED
        readable += open_objects(memory, is_end=False) if is_wide else ()
        return view_of(memory, readable, _objects(arguments), is_wide, allowed.uses_stack)

    def _writes(
        self,
        callee: Callee,
        op: CallBase,
        arguments: Sequence[tuple[Shape, Datum]],
        allowed: Circumstances,
    ) -> dict[int | str, int]:
        stage, writes = self.stage, dict[int | str, int]()
        for index, (argument, access) in enumerate(zip(arguments, callee.accesses, strict=True)):
            if Access.WRITE not in access or not _is_pointer(argument):
                continue
            target, offset = argument[1]
            is_local = target.site.storage is Storage.STACK
            if offset >= len(target.writable) or "byval" in op.use(1 + index).attributes:
                continue
            if is_local and not allowed.uses_stack:
                continue
            is_shared = stage.memory.is_shared(target)
            if not is_shared and target.site.storage is Storage.GLOBAL:
                continue
            if stage.world.toss((self.count, index), _WRITES_INPUT if is_shared else _WRITES_LOCAL):
                writes[index] = min(target.size - offset, stage.world.universe.room)
        if Access.WRITE in callee.effects.other and self.count < _VIEWED:
            for variable in stage.globals.exported(stage.function):
                if stage.world.toss((self.count, variable.site.name), _WRITES_VARIABLE):
                    writes[variable.site.name] = variable.size
        return writes


class Follower(_Calls):
    """Raises `Difference` at the first call that is not the source's."""

    def __init__(self, stage: Stage, source: Stage, events: Sequence[Event]) -> None:
        super().__init__(stage)
        self._source, self._events = source, events

    def _output(self, text: bytes, stream: Sequence[tuple[Shape, Datum]]) -> None:
        self._match(_PRINTS, stream, text)

    def _event(
        self, callee: Callee, op: CallBase, arguments: Sequence[tuple[Shape, Datum]]
    ) -> dict[int | str, int]:
        for event in self._events[self.count : self.count + 1]:
            if event.name != callee.name and (event.is_aloof or _is_aloof(callee)):
                raise cannot_run("calls whose order may not matter")
        return self._match(callee.name, arguments, None).writes

    def _match(
        self, name: str, arguments: Sequence[tuple[Shape, Datum]], text: bytes | None
    ) -> Event:
        if self.count >= len(self._events):
            raise Difference(f"{TARGET} {_doing(name, arguments, text)} where {SOURCE} returns")
        event = self._events[self.count]
        comparison = Comparison(self._source, self.stage, event.view)
        # The C library's own `putchar` may be inlined, and it names the stream.
        count = len(arguments if text is None else event.arguments)
        if (name, text, count) != (
            event.name,
            event.text,
            len(event.arguments),
        ) or not all(map(comparison.refines, event.arguments, arguments)):
            made = _doing(name, arguments, text)
            raise Difference(f"{TARGET} {made} where {SOURCE} {self.missing}")
        if difference := comparison.memory_difference(is_end=False):
            raise Difference(f"at the call of {name}, {difference}")
        return event

    @property
    def missing(self) -> str | None:
        """What the source does next, if it makes another call."""
        if self.count >= len(self._events):
            return None
        event = self._events[self.count]
        return _doing(event.name, event.arguments, event.text)


def _doing(name: str, arguments: Sequence[tuple[Shape, Datum]], text: bytes | None) -> str:
    if text is None:
        return f"calls {spell_call(name, arguments)}"
    stream = "".join(f" to {describe(pointer)}" for _, pointer in arguments)
    return f"prints {repr(text[:200])[1:]}{stream}"


def _is_aloof(callee: Callee) -> bool:
    return not callee.effects.other and not callee.may_halt


def _is_pointer(argument: tuple[Shape, Datum]) -> bool:
    return isinstance(argument[0], PointerShape)


def _objects(values: Sequence[tuple[Shape, Datum]]) -> list[Allocation]:
    return [pointer[0].provenance for pointer in pointers_in(values)]


def pointers_in(values: Sequence[tuple[Shape, Datum]]) -> list[Pointer]:
    scalars = (each for value in values for each in scalars_in(*value))
    return [value for _, value in scalars if isinstance(value, tuple)]
