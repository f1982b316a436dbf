"""Changes to a global's header that are harmless because of how the whole module uses it.

A proof sees one function and could not tell. So they are checked here, and then made on both sides.
"""

import re
from collections.abc import Iterator
from enum import Flag, auto

from irls.explore.printed import Parts, Printed, globals_in
from irls.ir.function import Function
from irls.ir.instructions import Call, Gep, Load, Phi, Select, Store
from irls.ir.instructions.base import Use
from irls.ir.module import Module
from irls.ir.values import Value
from irls.support.caches import cached_property

#: The words of a header that come before a function's name, or before a variable's type.
_KEYWORDS = re.compile(r'(?:@"[^"]*"|@\S+) = (?:[\w()]+ )*?(?:global|constant) |define [^@]*')
_INTERNAL = re.compile(r"(?:^define|=) (?:internal|private) ")
_DISCARDABLE = re.compile(r"^define (?:internal|private|linkonce|available_externally)")
_FASTER = re.compile(r"^define \w+ (fastcc|coldcc) ")
_COPIES = "memcpy", "memmove", "memset"


class _Usage(Flag):
    READ = 0
    WRITTEN = auto()
    #: Its address is compared, or goes where it is not followed.
    ESCAPES = auto()


def without_local_unnamed_addr(parts: Parts) -> Parts:
    """`globalopt` puts it on nearly everything, and it lets LLVM merge nothing."""
    return {
        name: _without("local_unnamed_addr", code) if name[0] == "@" else code
        for name, code in parts.items()
    }


def is_gone(name: str, module: Printed) -> bool:
    """Whether a function has no body. The inliner empties an unused one before it deletes that."""
    if not module.defines(name):
        return True
    code = module.code(name)
    is_emptied = code.endswith("{\n  unreachable\n}") and _DISCARDABLE.match(code)
    return bool(is_emptied) and module.users[name] == [name]


def is_dead(name: str, line: str, module: Printed) -> bool:
    """Whether a function that is gone, and had this first line, was free to go."""
    if name in module and not module.defines(name):
        return line.startswith("define available_externally ")
    return bool(_DISCARDABLE.match(line))


class Facts:
    """About one step of a pass on the whole module."""

    def __init__(self, before: Printed, after: Printed) -> None:
        self._before, self._after = before, after
        self._usages: dict[str, _Usage] = {}

    def in_source(self, parts: Parts) -> Parts:
        """With what the step has found out about internal variables, if that is true."""
        return {name: self._strengthened(name, code) for name, code in parts.items()}

    def in_target(self, parts: Parts) -> Parts:
        """Without the marks that the step has given to functions that are only ever called."""
        parts = dict(parts)
        for user in [name for name, code in parts.items() if code.startswith("define ")]:
            for name in self._only_called.keys() & globals_in(parts[user]):
                if convention := self._only_called[name]:
                    named = rf" {convention}(?= [^@\n]*{re.escape(name)}\()"
                    parts[user] = re.sub(named, "", parts[user])
            if user in self._only_called and " unnamed_addr" not in self._before.first_line(user):
                parts[user] = _without("unnamed_addr", parts[user])
        return parts

    @cached_property
    def _only_called(self) -> dict[str, str]:
        """Each internal function that is, with the calling convention that it has been given."""
        found = {}
        for name in filter(self._after.defines, filter(self._before.defines, self._before.globals)):
            was, now = self._before.first_line(name), self._after.first_line(name)
            old, new = (match[1] if (match := _FASTER.match(e)) else "" for e in (was, now))
            is_marked = old != new or was.count(" unnamed_addr") != now.count(" unnamed_addr")
            if (
                is_marked
                and _INTERNAL.search(was)
                and old in ("", new)
                and is_only_called(name, old, self._before)
                and is_only_called(name, new, self._after)
            ):
                found[name] = "" if old else new
        return found

    def _strengthened(self, name: str, code: str) -> str:
        was = _KEYWORDS.match(code) if code.startswith("@") else None
        if not was or not _INTERNAL.search(was[0]) or "externally_initialized" in was[0]:
            return code
        kept = _KEYWORDS.match(self._after.code(name)) if name in self._after else None
        words, now = was[0], kept[0] if kept else " constant "
        if words.endswith(" global ") and now.endswith(" constant ") and not self._usage(name):
            words = words.removesuffix("global ") + "constant "
        is_marked = " unnamed_addr " in now and " unnamed_addr " not in words
        if is_marked and _Usage.ESCAPES not in self._usage(name):
            words = re.sub(r"(?=(?:addrspace\S+ )?\w+ $)\b", "unnamed_addr ", words, count=1)
        return words + code[was.end() :]

    def _usage(self, name: str) -> _Usage:
        if name not in self._usages:
            usage = _Usage.READ
            for user in self._before.users[name]:
                code = self._before.code(user)
                if self._before.defines(user) and name not in [
                    *globals_in(code.partition("\n")[0])
                ]:
                    usage |= _usage_in(next(iter(Module.of(code).definitions)), name)
                elif user != name or [*globals_in(code)].count(name) > 1:
                    usage |= _Usage.ESCAPES
            self._usages[name] = usage
        return self._usages[name]


def _without(word: str, code: str) -> str:
    """Takes a keyword out of the first line, and leaves strings alone."""
    line, newline, rest = code.partition("\n")
    return re.sub(rf'("[^"]*")| {word}\b(?![-$.])', r"\1", line) + newline + rest


def is_only_called(name: str, convention: str, module: Printed) -> bool:
    """Whether every mention of it, but for its header, is a call with that convention."""
    stated = rf"(?=[^@\n]* {convention} )" if convention else r"(?![^@\n]* (?:\w+cc|cc ?\d+) )"
    call = rf'(?m)^(?:define|  (?:\S+ = )?(?:tail |notail )?(?:call|invoke)){stated} [^@\n"]*'
    calls = re.compile(rf"{call}{re.escape(name)}\(")
    return all(
        len(calls.findall(code)) == [*globals_in(code)].count(name) and "musttail " not in code
        for code in map(module.code, module.users[name])
    )


def _usage_in(function: Function, name: str) -> _Usage:
    usage, seen = _Usage.READ, set()
    pending = list(_uses_of(name, function))
    for use in pending:
        match user := use.user:
            case _ if name in use.value.globals and not _is_based_on(use.value, name):
                return _Usage.ESCAPES
            case Load() | Store() if use.is_address:
                is_read = isinstance(user, Load) and not user.is_volatile
                usage |= _Usage.READ if is_read else _Usage.WRITTEN
            case Gep() | Phi() | Select():
                if user not in seen:
                    seen.add(user)
                    pending += user.uses
            case Call() if user.intrinsic.partition(".")[0] in _COPIES:
                is_read = use == user.argument_uses[1] and user.arguments[3].unsigned == 0
                usage |= _Usage.READ if is_read else _Usage.WRITTEN
            case _:
                return _Usage.ESCAPES
    return usage


def _uses_of(name: str, function: Function) -> Iterator[Use]:
    for instruction in function.instructions:
        if name in instruction.named_globals:
            operands = enumerate(instruction.operands)
            yield from (instruction.use(n) for n, each in operands if name in each.globals)


def _is_based_on(constant: Value, name: str) -> bool:
    """Whether it is that global, or a place in it."""
    if isinstance(gep := constant.operation, Gep):
        return not any(each.globals for each in gep.indices) and _is_based_on(gep.base, name)
    return str(constant) == name
