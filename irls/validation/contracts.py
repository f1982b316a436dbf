"""What a pass such as `ipsccp` finds out about the values that cross calls.

A function may assume a fact about its arguments if the step of each caller proves it. A caller may
assume one about a result, which the callee's step proves. That is no circle: the first value of a
run to break such a fact would refute the proof of the function that made it.
"""

import re
from typing import NamedTuple

from irls.analysis.libc.table import TABLE
from irls.explore.printed import Parts, Printed, globals_in, header_of
from irls.ir.constants import Float, Global, Integer, Null
from irls.ir.module import Module
from irls.syntax.names import NAME
from irls.validation.whole_module import is_only_called

_ON_VALUES = re.compile(r'("[^"]*")|\b(?:nonnull|noundef|range\([^)]*\)|nofpclass\([^)]*\)) ')
_LOCAL = re.compile(rf'%{NAME}|"[^"]*"')
#: Such a parameter is not the pointer that the caller passes.
_COPIED = "byval", "inalloca", "preallocated"


class _Header(NamedTuple):
    result: str
    parameters: str
    rest: str

    @classmethod
    def of(cls, line: str) -> "_Header":
        header = header_of(line).statement
        listed = header.tree.child("parameters")
        assert listed
        start, end = header.token_span(listed.first).start, header.token_span(listed.last).end
        return cls(line[:start], line[start:end], line[end:])


class Contracts:
    """About one step of a pass on the whole module."""

    def __init__(self, before: Printed, after: Printed) -> None:
        self._before, self._after = before, after
        self._parameters: dict[str, str | None] = {}

    def of_callee(self, name: str) -> tuple[str, str]:
        """Its first line, for the source and for the target of a caller's step."""
        was = self._before.first_line(name)
        if not self._after.defines(name) or was == (now := self._after.first_line(name)):
            return was, was
        old, new = _Header.of(was), _Header.of(now)
        if _differ_only_on_values(old.result, new.result):
            old = old._replace(result=new.result)
        promised = old._replace(parameters=self._new_parameters(name) or old.parameters)
        return "".join(old), "".join(promised)

    def assuming(self, name: str, source: Parts, target: Parts) -> tuple[Parts, list[str]]:
        """A function's source with the facts about its arguments, and who must prove those."""
        old, new = (each[name].partition("\n") for each in (source, target))
        parameters, constants = self._new_parameters(name), self._constants(name, old[2], new[2])
        if not parameters and not constants:
            return source, []
        line = "".join(_Header.of(old[0])._replace(parameters=parameters)) if parameters else old[0]
        body = _LOCAL.sub(lambda each: constants.get(each[0], each[0]), old[2])
        callers = [each for each in self._before.users[name] if each != name]
        if not parameters:
            callers = [each for each in callers if not self._is_untouched(each)]
        return source | {name: f"{line}\n{body}"}, callers

    def _is_untouched(self, caller: str) -> bool:
        """Then it passed the same constants before, and has nothing to prove."""
        return caller in self._after and self._before.code(caller) == self._after.code(caller)

    def _new_parameters(self, name: str) -> str | None:
        if name not in self._parameters:
            was, now = (each.first_line(name) for each in (self._before, self._after))
            old, new = (_Header.of(each).parameters if was != now else "" for each in (was, now))
            is_fact = _differ_only_on_values(old, new) and self._has_known_callers(name)
            self._parameters[name] = new if is_fact else None
        return self._parameters[name]

    def _constants(self, name: str, old: str, new: str) -> dict[str, str]:
        """The parameters that the step has replaced, if every call passes that one constant."""
        gone = {*_LOCAL.findall(old)} - {*_LOCAL.findall(new)}
        function = header_of(self._before.first_line(name))
        replaced = [
            (index, each.name)
            for index, each in enumerate(function.parameters)
            # A type may have the same name.
            if each.name in gone and each.name not in self._before
            if not each.attributes.first_of(_COPIED)
        ]
        if not replaced or not self._has_known_callers(name):
            return {}
        callers = Module.of("\n".join(map(self._after.code, self._after.users[name]))).definitions
        calls = [call for each in callers for call in each.calls if call.callee_name == name]
        if any(each.function_type != function.function_type for each in calls):
            return {}
        passed = {local: {each.arguments[n] for each in calls} for n, local in replaced}
        return {
            local: str(value)
            for local, values in passed.items()
            if local and len(values) == 1
            if isinstance(value := values.pop(), Integer | Float | Null | Global)
            if {*value.globals} <= {*globals_in(new)}
        }

    def _has_known_callers(self, name: str) -> bool:
        """Whether each use is a call from a function whose step sees it as a declaration."""
        function = header_of(self._before.first_line(name))
        convention = function.attributes.calling_convention.removeprefix("ccc")
        modules = self._before, self._after
        return (
            function.is_internal
            and name[1:] not in TABLE
            and {*self._after.users[name]} <= {*self._before.users[name]}
            and all([*globals_in(each.code(name))].count(name) == 1 for each in modules)
            and all(is_only_called(name, convention, each) for each in modules)
        )


def _differ_only_on_values(old: str, new: str) -> bool:
    return old != new and _ON_VALUES.sub(r"\1", old) == _ON_VALUES.sub(r"\1", new)
