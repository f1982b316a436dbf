"""Finds the statement on which LLVM dies, by stubbing halves of the module.

The embedded LLVM has its assertions on, and even a release build aborts on some invalid calls of
intrinsics, as it upgrades them. Either way it names no place.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from irls.ir.function import Function
from irls.ir.instructions import CallBase
from irls.ir.module import Module
from irls.llvm.verdict import Verdict
from irls.syntax.names import is_numbered
from irls.syntax.outline import Kind, Place
from irls.verify.diagnostic import Diagnostic, error, warning
from irls.verify.locating.copy import Copy

T = TypeVar("T")

#: An upgrade has changed a call's result type. If nothing uses it, a release build reads on.
_NEW_RESULT_TYPE = "replaceAllUses of value with new value of different type"
_WRONG_ARGUMENTS = "Calling a function with a bad signature"


class CrashSearch:
    def __init__(self, module: Module, copy: Copy, ask: Callable[[str], Verdict]) -> None:
        self._module = module
        self._copy = copy
        self._ask = ask

    def explain(self, failure: str) -> Diagnostic | None:
        """Find one cause, and stub it in the copy. None if no statement is to blame."""
        if self._ask("").failure:
            return None
        rest = self._copy
        for places in _layers(self._module):
            if found := self._culprit(rest, places, Copy.stub, failure):
                break
            rest = _stubbed(rest, places, Copy.stub)
        else:
            return None
        place, rest, failure = found
        function = self._module.function_of(place.entity)
        if function and function.is_definition and place.start >= function.place.end:
            return self._explain_body(function, rest, failure)
        self._copy.stub(place)
        return _fault(place, failure)

    def _explain_body(self, function: Function, rest: Copy, failure: str) -> Diagnostic:
        calls = [call for call in function.calls if call.intrinsic]
        if found := self._culprit(rest, calls, Copy.stub_item, failure):
            return self._explain_call(found[0], found[2])
        items = [item for block in function.blocks for item in block.items]
        culprit = self._culprit(rest, items, Copy.stub_item, failure)
        self._copy.stub(_body_of(function))
        return _fault(culprit[0].place if culprit else function.name_place, failure)

    def _explain_call(self, call: CallBase, failure: str) -> Diagnostic:
        place, name = call.use(0).place, call.callee_name
        self._copy.stub_item(call)
        if _NEW_RESULT_TYPE in failure and _ignores_result(call):
            for each in self._unused_calls_like(call):
                self._copy.stub_item(each)
            message = f"LLVM fails an assertion as it upgrades {name}, so such calls are unchecked"
            return warning(place, "llvm-unavailable", message)
        if _NEW_RESULT_TYPE in failure:
            reason = f"{name} does not return {call.type}, and LLVM cannot upgrade this call"
        elif _WRONG_ARGUMENTS in failure:
            reason = f"these are not the argument types of {name}, and LLVM aborts on the call"
        else:
            reason = f"this call of {name} is not valid: LLVM {failure}"
        return error(place, "llvm-abort", reason)

    def _unused_calls_like(self, call: CallBase) -> Iterator[CallBase]:
        for entity in self._module.mentions(call.callee_name or ""):
            function = self._module.function_of(entity)
            for each in function.calls if function else ():
                alike = each.callee_name == call.callee_name and each.type == call.type
                if alike and _ignores_result(each):
                    yield each

    def _culprit(
        self, copy: Copy, suspects: Sequence[T], stub: Callable[[Copy, T], object], failure: str
    ) -> tuple[T, Copy, str] | None:
        """The first suspect that LLVM dies of, the copy without those after it, and the death."""
        if not suspects:
            return None
        spared = self._ask(_stubbed(copy, suspects, stub).text)
        if spared.failure:
            return None
        while len(suspects) > 1:
            middle = len(suspects) // 2
            trial = _stubbed(copy, suspects[middle:], stub)
            verdict = self._ask(trial.text)
            if verdict.failure:
                copy, suspects, failure = trial, suspects[:middle], verdict.failure
            else:
                suspects = suspects[middle:]
        return suspects[0], copy, failure


def _ignores_result(call: CallBase) -> bool:
    """The coroutine intrinsics have lost theirs, and what has no result may have no name."""
    is_named = call.name is not None and not is_numbered(call.name)
    return not call.uses and not (is_named and call.intrinsic.startswith("coro.end"))


def _layers(module: Module) -> Iterator[list[Place]]:
    """What can be stubbed, users before what they use, so that no stub upsets what is left."""
    yield [_body_of(function) for function in module.definitions]
    nodes = [
        Place(entity, start, start + len(name))
        for entity in module.entities
        if entity.kind is Kind.METADATA
        for name, start in entity.definitions
    ]
    yield [place for place in nodes if not is_numbered(place.text)]
    for kinds in (Kind.GLOBAL,), (Kind.DEFINE, Kind.DECLARE):
        yield [each.place(each.name_span) for each in module.entities if each.kind in kinds]
    yield [place for place in nodes if is_numbered(place.text)]
    others = Kind.ATTRIBUTES, Kind.TYPE, Kind.PROPERTY
    yield [each.place(each.name_span) for each in module.entities if each.kind in others]


def _body_of(function: Function) -> Place:
    return function.place._replace(start=function.place.end)


def _stubbed(copy: Copy, suspects: Sequence[T], stub: Callable[[Copy, T], object]) -> Copy:
    trial = copy.fork()
    for each in suspects:
        stub(trial, each)
    return trial


def _fault(place: Place, failure: str) -> Diagnostic:
    return error(place, "llvm-abort", f"LLVM cannot read this statement: it {failure}")
