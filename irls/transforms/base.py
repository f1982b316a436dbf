"""What a transformation is: a cheap search for candidates, and for each a plan or a refusal."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from irls.analysis.refusal import Refusal, refuse
from irls.ir.function import Block, Function
from irls.ir.instructions import Instruction
from irls.ir.module import Module
from irls.rewrite.rewriter import Rewriter
from irls.settings.options import Options
from irls.support.caches import cached_property
from irls.syntax.outline import Entity, Place
from irls.syntax.text import Span
from irls.verify.diagnostic import Diagnostic


class Plan(Protocol):
    def apply(self, rewriter: Rewriter) -> None:
        """Other sites of the same input may have changed the drafts already."""


@dataclass(frozen=True)
class Query:
    module: Module
    #: The module's diagnostics. Nothing is transformed in a function that has an error.
    diagnostics: Sequence[Diagnostic] = ()
    options: Options = field(default_factory=Options)
    #: The cursor, line or selection. None asks about the whole module.
    focus: Span | None = None
    #: Whether the user chose `focus` as a region, and does not merely point at it.
    is_selection: bool = False
    #: An instance of `Transformation.own_options`. Unless given, it comes from `--set`.
    own_options: Any = None

    @property
    def entities(self) -> Sequence[Entity]:
        source = self.module.source
        return source.entities_in(self.focus) if self.focus else source.entities

    def definitions(self, mentioning: str = "") -> Iterator[Function]:
        """The functions in focus. One whose text lacks `mentioning` is not even parsed."""
        for entity in self.entities:
            function = self.module.function_of(entity) if mentioning in entity.text else None
            if function and function.is_definition:
                yield function

    def blocks(self, function: Function) -> Sequence[Block]:
        """Those that the focus may touch, found without going through all of them."""
        blocks = function.blocks
        if self.focus is None:
            return blocks
        start, end = self.focus.shifted(-self.module.source.start_of(function.entity))
        first, last = (bisect_right(blocks, at, key=lambda b: b.offset) for at in (start - 1, end))
        return blocks[max(first - 1, 0) : last]

    def instructions(self, function: Function) -> Iterator[Instruction]:
        return (each for block in self.blocks(function) for each in block.instructions)

    def is_in_focus(self, place: Place) -> bool:
        if self.focus is None:
            return True
        start, end = self.module.source.span_of(place)
        return start <= self.focus.end and self.focus.start <= end

    def first_in_focus(self, *places: Place) -> Place | None:
        """For a site that is offered in several places."""
        return next(filter(self.is_in_focus, places), None)

    def require_sound(self, entity: Entity) -> None:
        """Refuse unless we understand all of an entity. The engine does this for a site's own."""
        if fault := self._errors.get(entity):
            refuse(fault.place, f"{entity.name or 'the file'} has an error: {fault.message}")
        symbol = self.module.symbol_of(entity)
        unread = [symbol.place] if symbol and symbol.is_broken else []
        if isinstance(symbol, Function):
            unread += [item.place for item in symbol.body.broken]
        if unread:
            reason = f"irls cannot read a statement of {entity.name}, so its effects are unknown"
            refuse(unread[0], reason)

    @property
    def faulty(self) -> frozenset[Entity]:
        """The entities that have an error."""
        return frozenset(self._errors)

    @cached_property
    def _errors(self) -> dict[Entity, Diagnostic]:
        return {each.place.entity: each for each in reversed(self.diagnostics) if each.is_error}


@dataclass(frozen=True)
class Candidate:
    """A statement that looks like a site. It may be in a function that is full of errors."""

    place: Place
    title: str
    #: Checks the rules, and may refuse. It is called only if the entity is sound.
    plan: Callable[[], Plan]
    #: Further lines of plain text for hover. Likewise.
    details: Callable[[], Iterable[str]] = tuple


@dataclass(frozen=True)
class Site:
    transformation: "Transformation"
    place: Place
    title: str
    #: A site has exactly one of these two.
    plan: Plan | None = None
    refusal: Refusal | None = None
    details: Callable[[], Iterable[str]] = tuple


@dataclass(frozen=True)
class Transformation:
    name: str
    #: Its module's docstring: a summary, the rules, and an example under `Before:` and `After:`.
    documentation: str | None
    find: Callable[[Query], Iterable[Candidate]]
    #: `refactor.rewrite`, `refactor.extract`, or `source` if its one site is the whole file.
    category: str = "refactor.rewrite"
    #: Of all eligible sites, those that can be applied together.
    choose: Callable[[list[Site]], list[Site]] = list
    #: Whether its purpose is to mend errors, so that a refusal is a failure.
    mends: bool = False
    #: Whether it takes input with errors, even if it does not mend them.
    takes_errors: bool = False
    #: Whether it is refused unless it mends every one of them.
    mends_all: bool = False
    #: Whether it works on IR with typed pointers.
    reads_old_ir: bool = False
    #: Whether each function that it changes refines the old one by itself, which can be proved.
    is_local: bool = False
    #: For one that another package adds: a dataclass of its options, each with a default.
    own_options: type | None = None

    @property
    def kind(self) -> str:
        return f"{self.category}.{self.name}"

    @property
    def summary(self) -> str:
        return (self.documentation or "").strip().partition("\n")[0]
