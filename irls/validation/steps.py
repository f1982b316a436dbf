"""Cuts a pipeline into steps of one function each, and gives each step a small pair of modules.

Nothing rests on what LLVM says that a pass has changed. Each step of a function starts from the
version at which its last one ended, or else a further step bridges the gap. The first starts from
the pipeline's input, and the last ends at its output.
"""

import re
from collections import Counter
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from typing import NamedTuple

from irls.analysis.libc.table import TABLE
from irls.explore.log import Run
from irls.explore.printed import Parts, Printed, as_module, globals_in, header_of, own_text
from irls.explore.steps import UNREPORTED
from irls.explore.trace import Moment, Trace
from irls.prover.proof import Proof, Verdict
from irls.support.cancellation import checkpoint
from irls.support.graphs import closure
from irls.syntax.names import spell
from irls.validation.contracts import Contracts
from irls.validation.declarations import accepted, set_apart
from irls.validation.exports import exports_of, new_promise
from irls.validation.whole_module import Facts, is_dead, is_gone, without_local_unnamed_addr

_PROVED = Proof(Verdict.PROVED)
_STARTUP = "@llvm.global_ctors", "@llvm.global_dtors"
#: LLVM can see every access to such a variable.
_INTERNAL_VARIABLE = re.compile(r"@.*? = (?:internal|private) (?:[\w()]+ )*?global ")


class Question(NamedTuple):
    before: str
    after: str
    #: Whether the pass may have known more than these say, so that a counterexample is doubtful.
    is_partial: bool


class Step(NamedTuple):
    run: Run
    #: The index of its moment in the trace. For a gap, that of the moment after it.
    moment: int
    #: None for a change to the variables that the module exports.
    function: str | None
    #: The proof itself, if it needs no solver.
    question: Question | Proof
    #: False if only something that the function uses has changed.
    is_own: bool = True
    #: The defined functions that it names afterwards, and those whose code it may have taken in.
    callees: Sequence[str] = ()
    inlined: Sequence[str] = ()
    #: The library functions that are taken to have the attributes that the pass gives them.
    assumed: Sequence[str] = ()
    #: The functions whose steps, at this moment, prove what it assumes of its arguments.
    callers: Sequence[str] = ()


class _Version(NamedTuple):
    """A function with all that it reaches, but for other functions' definitions."""

    parts: Parts
    callees: list[str]
    header: str

    @classmethod
    def of(cls, name: str, module: Printed, roots: Sequence[str] = ()) -> "_Version":
        """`roots` are kept too, with their bodies."""
        listed = [name, *roots, *(_STARTUP if name == "@main" else ())]
        parts, callees = module.excerpt(listed, listed)
        # As a declaration, the program's own `strlen` would be taken for the library's.
        if namesakes := [each for each in callees if each[1:] in TABLE]:
            return cls.of(name, module, [*roots, *namesakes])
        return cls(parts, callees, module.header(name))

    @property
    def bodies(self) -> list[str]:
        return [name for name, code in self.parts.items() if code.startswith("define ")]

    @property
    def named(self) -> list[str]:
        """All the defined functions that it names, itself included."""
        return [*self.callees, *self.bodies]


class _Sweep(NamedTuple):
    """What is known of a pass that may have changed any function."""

    facts: Facts
    contracts: Contracts


class Cutter:
    """With a function in the trace's subject, it looks at no other."""

    def __init__(self, trace: Trace) -> None:
        self._trace, self._only = trace, trace.subject.function
        self._printed = lru_cache(3)(Printed)
        #: A function pass knows what defined functions do only through this analysis.
        self._sees_callees = "globals-aa" in trace.optimizer.passes
        self.input = self._printed(trace.ends.before)
        self._latest = {
            e: _Version.of(e, self.input)
            for e in self._defined(self.input)
            if not is_gone(e, self.input)
        }
        self._exports = {} if self._only else exports_of(self.input)
        #: The functions that are followed, each with the defined ones that it names at the start.
        self.callees = {name: each.named for name, each in self._latest.items()}

    def steps(self) -> Generator[Step, None, None]:
        """Raises ExploreError."""
        index, output = -1, self._trace.ends.after
        with closing(self._trace.moments()) as moments:
            for index, moment in enumerate(moments):
                yield from self._of_moment(moment, index)
        yield from self._of_moment(Moment(UNREPORTED, output, output), index + 1)

    def _defined(self, module: Printed) -> list[str]:
        return list(filter(module.defines, [self._only] if self._only else module.globals))

    def _of_moment(self, moment: Moment, index: int) -> Iterator[Step]:
        run, before, after = moment.run, self._printed(moment.before), self._printed(moment.after)
        names = _functions_of(run)
        if is_sweep := not names or not all(map(before.defines, names)):
            names = [*dict.fromkeys([*self._latest, *self._defined(before), *self._defined(after)])]
        is_alone = not (is_sweep or run.is_wide)
        sweep = _Sweep(Facts(before, after), Contracts(before, after)) if is_sweep else None
        names = [each for each in names if self._only in (None, each)]
        # A step builds on its callees' headers and on what it inlines, so those are checked first.
        inlined = {e: _inlined(e, before, after) for e in names if "inline" in run.name}
        used = [*names, *(e for each in inlined.values() for e in each if e in self._latest)]
        used = closure(used, lambda each: self._stale_callees(each, before))
        stale = {each for each in used if self._is_stale(each, before)}
        for name in used:
            checkpoint()
            yield from self._catch_up(name, before, index, stale=stale)
        for name in names:
            checkpoint()
            if name not in self._latest:
                yield from self._catch_up(name, after, index, run)
            elif before is not after:
                step = self._step(name, moment, index, sweep, inlined.get(name, []))
                # A pass on just this function is listed even if it has changed only debug info.
                if step.is_own or step.question != _PROVED or step.assumed or is_alone:
                    yield step
        if is_sweep and not self._only:
            was, self._exports = self._exports, exports_of(after)
            if changed := [e for e in was if not was[e].is_kept_by(self._exports.get(e))]:
                reason = f"it changes {changed[0]}, which other modules can see"
                yield Step(run, index, None, Proof(Verdict.UNKNOWN, reason))

    def _is_stale(self, name: str, module: Printed) -> bool:
        """Whether its header has changed since its last step."""
        old = self._latest.get(name)
        return bool(old and module.defines(name) and old.header != module.header(name))

    def _stale_callees(self, name: str, module: Printed) -> list[str]:
        named = self._latest[name].named if name in self._latest else []
        return [each for each in named if self._is_stale(each, module)]

    def _catch_up(
        self,
        name: str,
        module: Printed,
        index: int,
        run: Run = UNREPORTED,
        stale: Collection[str] = (),
    ) -> Iterator[Step]:
        """The step for what has happened to a function while passes ran on others."""
        old = self._latest.pop(name, None)
        if is_gone(name, module):
            if old and (proof := _of_removal(name, old, module)).verdict is not Verdict.PROVED:
                yield Step(UNREPORTED, index, name, proof)
            return
        self._latest[name] = new = _Version.of(name, module)
        if old is None:
            proof = Proof(Verdict.UNKNOWN, "it is a new function, with none to compare it to")
            yield Step(run, index, name, proof, callees=new.named)
        elif old.parts != new.parts and as_module(old.parts) != as_module(new.parts):
            headers = module.headers(filter(module.defines, [*old.callees, *new.callees]))
            target = new.parts | module.excerpt([name, *_globals(old)], [name])[0]
            question, _ = _question([old.parts, headers], [target, headers], is_partial=True)
            if any(each not in module for each in old.callees):
                question = Proof(Verdict.UNKNOWN, "a function that it called is gone")
            # Each of the two new headers could be proved from the other.
            elif name in stale and (others := [e for e in new.callees if e in stale]):
                question = Proof(Verdict.UNKNOWN, f"its header changes with that of {others[0]}")
            question = _unless_replaceable(question, old, new)
            is_own = own_text(name, old.parts) != own_text(name, new.parts)
            yield Step(UNREPORTED, index, name, question, is_own, new.named)

    def _step(
        self, name: str, moment: Moment, index: int, sweep: _Sweep | None, inlined: list[str]
    ) -> Step:
        run, before, after = moment.run, self._printed(moment.before), self._printed(moment.after)
        old = self._latest.pop(name)
        if is_gone(name, after):
            return Step(run, index, name, _of_removal(name, old, after))
        self._latest[name] = new = _Version.of(name, after)
        is_own = own_text(name, old.parts) != own_text(name, new.parts)
        # Both sides get the globals that either names, so that none seems to have been deleted.
        bodies = [*old.bodies, *new.bodies, *inlined]
        roots = [*bodies, *_globals(old), *_globals(new)]
        (source, called), (target, calls) = (
            each.excerpt(roots, bodies) for each in (before, after)
        )
        # What a callee's header gains is for the callee's own step to prove.
        callees = list(filter(before.defines, [*called, *calls]))
        headers = promised = before.headers(callees)
        callers: list[str] = []
        if sweep:
            facts, contracts = sweep
            source, target = facts.in_source(source), facts.in_target(target)
            source, callers = contracts.assuming(name, source, target)
            headers = before.headers(callees, lambda each: contracts.of_callee(each)[0])
            promised = before.headers(callees, lambda each: contracts.of_callee(each)[1])
        added = after.headers(each for each in calls if not before.defines(each))
        is_partial = (
            run.is_wide
            or not moment.is_exact
            or (self._sees_callees and bool(called))
            or any(map(_INTERNAL_VARIABLE.match, source.values()))
        )
        question, assumed = _question([source, headers], [target, promised, added], is_partial)
        if run.is_wide and (retyped := _retyped([name, *new.callees], before, after)):
            reason = f"it changes the type of {retyped}, which rests on all the calls of that"
            question = Proof(Verdict.UNKNOWN, reason)
        if callers and self._only:
            reason = f"it rests on what {callers[0]} passes, whose step --function leaves out"
            question = Proof(Verdict.UNKNOWN, reason)
        question = _unless_replaceable(question, old, new)
        return Step(run, index, name, question, is_own, new.named, inlined, assumed, callers)


def _functions_of(run: Run) -> list[str]:
    """Those that it ran on, as far as LLVM's words tell."""
    if run.function:
        return [run.function]
    return [spell("@", each) for each in run.unit[1:-1].split(", ") if run.unit.startswith("(")]


def _globals(version: _Version) -> list[str]:
    return [name for name in version.parts if name[0] == "@"]


def _question(
    source: list[Parts], target: list[Parts], is_partial: bool
) -> tuple[Question | Proof, list[str]]:
    """Also the library functions whose new attributes it assumes. Headers follow the code."""
    (old, *called), (new, *calls) = (map(without_local_unnamed_addr, e) for e in (source, target))
    declared: Parts = {}
    if changed := accepted(old, new):
        (old, _), (new, declared) = (set_apart([*changed], each) for each in (old, new))
    before, after = as_module(old, declared, *called), as_module(new, declared, *calls)
    question = _PROVED if before == after else Question(before, after, is_partial)
    return question, [name for name, is_assumed in changed.items() if is_assumed]


def _unless_replaceable(
    question: Question | Proof, old: _Version, new: _Version
) -> Question | Proof:
    """Callers will rely on a new attribute, whichever definition the linker takes."""
    if word := new_promise(old.header, new.header):
        return Proof(Verdict.UNKNOWN, f"it adds {word}, but the linker may take another definition")
    return question


def _of_removal(name: str, old: _Version, module: Printed) -> Proof:
    if is_dead(name, old.parts[name], module):
        return _PROVED
    return Proof(Verdict.UNKNOWN, "it removes the definition, which rests on the whole program")


def _inlined(name: str, before: Printed, after: Printed) -> list[str]:
    """The functions that it names less often than it would have without inlining them."""
    if not (before.defines(name) and after.defines(name)):
        return []
    expected, left = (Counter(globals_in(each.code(name))) for each in (before, after))
    found: list[str] = []
    while fewer := [e for e in expected - left if before.defines(e) and e not in (name, *found)]:
        found += fewer
        for callee in fewer:
            copies = expected[callee] - left[callee]
            body = before.code(callee).partition("\n")[2]
            expected.update([*globals_in(body)] * copies)
    return found


def _retyped(names: Sequence[str], before: Printed, after: Printed) -> str | None:
    for name in filter(before.defines, names):
        was, now = before.first_line(name), after.first_line(name)
        if was != now and header_of(was).function_type != header_of(now).function_type:
            return name
    return None
