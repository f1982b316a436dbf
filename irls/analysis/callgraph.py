"""Who calls whom, and what code outside our sight can call or name."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from irls.analysis.cloning import why_replaceable
from irls.ir.function import Function, Instruction
from irls.ir.module import Module
from irls.ir.symbol import Symbol
from irls.ir.types import PTR
from irls.syntax.names import bare_name
from irls.syntax.outline import Entity, Kind, Place

_WORD = re.compile(r"[A-Za-z_][\w.]*")
#: The functions of libc that take a comparator, as the last of so many arguments.
_COMPARING = {"@qsort": 4, "@bsearch": 5}
_ESCAPE = re.compile(r"\\[0-9A-Fa-f]{2}")


class Exposure(NamedTuple):
    """Why unknown code can use a global: a clause, and where to look."""

    reason: str
    place: Place


class CallGraph:
    """Its functions are those whose bodies are known. Every other is unknown code."""

    def __init__(self, module: Module, faulty: Collection[Entity], whole_program: bool) -> None:
        self.module = module
        self.faulty = faulty
        self._whole_program = whole_program
        self.functions = [each for each in module.definitions if not self.why_unknown(each)]
        #: The calls that are certain to run one of `functions`, with arguments that fit.
        self.callee: dict[Instruction, Function] = {}
        self.calls_in: dict[Function, list[Instruction]] = {each: [] for each in self.functions}
        self.calls_of: dict[Function, list[Instruction]] = {each: [] for each in self.functions}
        #: The calls of `qsort` and `bsearch` whose comparator is one of `functions`.
        self.comparator: dict[Instruction, Function] = {}
        self.comparing_calls_in: dict[Function, list[Instruction]] = defaultdict(list)
        self._exposures: dict[str | None, Exposure] = {}
        for function in self.functions:
            self._read(function)
        self._read_the_rest()

    def why_unknown(self, symbol: Symbol) -> str | None:
        """Why we cannot tell what a function does, or what a variable starts as."""
        if symbol.entity in self.faulty or symbol.statement.fault:
            return f"{symbol.name} has an error"
        if not isinstance(symbol, Function):
            return None
        if not symbol.is_definition:
            return f"{symbol.name} is not defined in this module"
        if symbol.body.broken:
            return f"irls cannot read a statement of {symbol.name}"
        return why_replaceable(symbol, self.module)

    def why_not_followed(self, call: Instruction) -> str | None:
        """Why a call counts as a call of unknown code."""
        op = call.op
        if op.callee.kind == "asm":
            return "it is inline assembly"
        if (callee := self.module.function(op.callee_name)) is None:
            return "its callee is not known"
        if callee not in self.calls_of:
            return self.why_unknown(callee)
        if "musttail" in op.flags:
            return "it is musttail, so its arguments cannot change"
        if op.opcode == "callbr" or not _fits(call, callee):
            return f"its type or convention is not that of {callee.name}"
        return None

    def exposure(self, symbol: Symbol) -> Exposure | None:
        """How unknown code can call a function or reach a variable, if it can."""
        name = symbol.name
        if found := self._exposures.get(name):
            return found
        if name.startswith("@llvm.") or (
            "section" in symbol.attributes and not isinstance(symbol, Function)
        ):
            return Exposure(f"the linker or loader reads {name}", symbol.place)
        if symbol.is_internal:
            return None
        if name == "@main":
            return Exposure("@main is called from outside the module", symbol.place)
        if self._whole_program:
            return None
        advice = "pass --whole-program if nothing outside the module uses it"
        return Exposure(f"{name} is exported: {advice}", symbol.place)

    def components(self) -> Iterator[list[Function]]:
        """The sets of functions that call each other, callees first (Tarjan's algorithm)."""
        index: dict[Function, int] = {}
        lowest: dict[Function, int] = {}  # Holds only those that are in no component yet.
        waiting: list[Function] = []
        path: list[tuple[Function, Iterator[Function], int]] = []

        def enter(function: Function) -> None:
            index[function] = lowest[function] = len(index)
            path.append((function, self._callees(function), len(waiting)))
            waiting.append(function)

        for root in self.functions:
            if root not in index:
                enter(root)
            while path:
                function, callees, start = path[-1]
                if callee := next(callees, None):
                    if callee not in index:
                        enter(callee)
                    elif callee in lowest:
                        lowest[function] = min(lowest[function], index[callee])
                    continue
                path.pop()
                if lowest[function] < index[function]:
                    caller = path[-1][0]
                    lowest[caller] = min(lowest[caller], lowest[function])
                    continue
                component, waiting[start:] = waiting[start:], []
                for member in component:
                    del lowest[member]
                yield component

    def _callees(self, function: Function) -> Iterator[Function]:
        yield from (self.callee[call] for call in self.calls_in[function])
        yield from (self.comparator[call] for call in self.comparing_calls_in[function])

    def _read(self, function: Function) -> None:
        for operand in function.data.values():
            self._take_addresses(operand.globals, function.place)
        for instruction in function.instructions:
            if "@" not in instruction.statement.text or instruction.is_debug:
                continue
            operands = instruction.operands
            if (callee := self.module.function(instruction.op.callee_name)) is not None:
                operands = operands[1:]
                if callee in self.calls_of:
                    self._add_call(instruction, callee)
                elif callee.name in _COMPARING and not callee.is_definition:
                    self._add_comparator(instruction, _COMPARING[callee.name])
            for operand in operands:
                if not operand.is_local and operand.kind != "blockaddress":
                    self._take_addresses(operand.globals, instruction.place)
        if "asm" in function.entity.text:
            for call in function.instructions:
                if call.op.is_call and call.op.callee.kind == "asm":
                    self._read_assembly(call.op.callee.text, call.place)

    def _add_call(self, call: Instruction, callee: Function) -> None:
        if reason := self.why_not_followed(call):
            reason = f"a call of {callee.name} cannot be followed: {reason}"
            self._exposures.setdefault(callee.name, Exposure(reason, call.place))
        else:
            self.callee[call] = callee
            self.calls_in[call.function].append(call)
            self.calls_of[callee].append(call)

    def _add_comparator(self, call: Instruction, argument_count: int) -> None:
        arguments = call.op.arguments
        if len(arguments) != argument_count or arguments[-1].kind != "global":
            return
        function = self.module.function(arguments[-1].name)
        if function is None or function not in self.calls_of:
            return
        if [parameter.type for parameter in function.parameters] == [PTR, PTR]:
            self.comparator[call] = function
            self.comparing_calls_in[call.function].append(call)

    def _read_the_rest(self) -> None:
        for entity in self.module.entities:
            symbol = self.module.symbol_of(entity)
            if entity.kind is Kind.PROPERTY and entity.text.lstrip().startswith("module"):
                self._read_assembly(entity.text, entity.place(entity.name_span))
            elif symbol is None or entity.kind is Kind.DECLARE or symbol in self.calls_of:
                continue
            elif reason := self.why_unknown(symbol):
                for name in entity.mentioned_globals:
                    clause = reason if name == symbol.name else f"{reason}, and it uses {name}"
                    self._exposures.setdefault(name, Exposure(clause, symbol.name_place))
            elif not isinstance(symbol, Function) and "@" in entity.text[entity.name_span.end :]:
                initializer = symbol.initializer
                self._take_addresses(initializer.globals if initializer else [], symbol.place)

    def _take_addresses(self, names: list[str], place: Place) -> None:
        for name in names:
            if self.module.function(name):
                reason = f"the address of {name} is taken, so its callers are not known"
                self._exposures.setdefault(name, Exposure(reason, place))

    def _read_assembly(self, text: str, place: Place) -> None:
        for word in _assembly_words(text):
            if symbol := self.module.symbol(f"@{word}"):
                reason = f"assembly code names {bare_name(symbol.name)}"
                self._exposures.setdefault(symbol.name, Exposure(reason, place))


def _assembly_words(text: str) -> set[str]:
    """What may be a symbol's name in a string of assembly, with and without Mach-O's `_`."""
    words = _WORD.findall(_ESCAPE.sub(" ", text.partition('"')[2]))
    return {*words, *(word.removeprefix("_") for word in words)}


def _fits(call: Instruction, callee: Function) -> bool:
    """Old C calls through `(...)`, which is as good when the actual types match."""
    ours, theirs = call.op.function_type, callee.function_type
    if call.op.leading_attributes.calling_convention != callee.attributes.calling_convention:
        return False
    if theirs is None or theirs.vararg:
        return ours == theirs
    actual = tuple(argument.type for argument in call.op.arguments)
    return (ours.result, actual) == (theirs.result, theirs.parameters)
