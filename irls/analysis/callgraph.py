"""Who calls whom, and what code outside our sight can call or name."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from irls.analysis.components import strongly_connected
from irls.analysis.libc.entry import CType
from irls.analysis.libc.table import OPERATORS
from irls.analysis.library import library_entry, library_function
from irls.analysis.linkage import not_defined_here, require_fixed_body, sections_of
from irls.analysis.refusal import refusal_of, refuse, require
from irls.ir.constants import BlockAddress, Global
from irls.ir.function import Function
from irls.ir.instructions import CallBase, CallBr
from irls.ir.module import Module
from irls.ir.references import named_in_assembly
from irls.ir.symbol import Symbol
from irls.ir.types import I32, PTR, VOID
from irls.syntax.names import bare_name
from irls.syntax.outline import Entity, Kind, Place


class Exposure(NamedTuple):
    """Why unknown code can use a global: a clause, and where to look."""

    reason: str
    place: Place


class CallGraph:
    """Its functions are those whose bodies are known. Every other is unknown code."""

    def __init__(self, module: Module, faulty: Collection[Entity], whole_program: bool) -> None:
        self.module = module
        self.faulty = faulty
        self.whole_program = whole_program
        self.functions = [each for each in module.definitions if self.is_known(each)]
        #: The calls that are certain to run one of `functions`, with arguments that fit.
        self.callee: dict[CallBase, Function] = {}
        self.calls_in: dict[Function, list[CallBase]] = {each: [] for each in self.functions}
        self.calls_of: dict[Function, list[CallBase]] = {each: [] for each in self.functions}
        #: The calls of `qsort` and `bsearch` whose comparator is one of `functions`.
        self.comparator: dict[CallBase, Function] = {}
        self.comparing_calls_in: dict[Function, list[CallBase]] = defaultdict(list)
        #: The calls of `__cxa_atexit` that register one of `functions` for a global's end.
        self.destructor: dict[CallBase, Function] = {}
        self._exposures: dict[str | None, Exposure] = {}
        for function in self.functions:
            self._read(function)
        self._read_the_rest()

    def require_known(self, symbol: Symbol) -> None:
        """Refuse if we cannot tell what a function does, or what a variable starts as."""
        if symbol.entity in self.faulty or symbol.is_broken:
            refuse(symbol, f"{symbol.name} has an error")
        if isinstance(symbol, Function):
            if not symbol.is_definition:
                refuse(symbol, not_defined_here(symbol))
            if symbol.body.broken:
                refuse(symbol, f"irls cannot read a statement of {symbol.name}")
            require_fixed_body(symbol, self.module)

    def is_known(self, symbol: Symbol) -> bool:
        return not refusal_of(self.require_known, symbol)

    def require_followed(self, call: CallBase) -> None:
        """Refuse a call that counts as a call of unknown code."""
        require(not call.assembly, call, "it is inline assembly")
        if (callee := self.module.callee(call)) is None:
            refuse(call, "its callee is not known")
        if callee not in self.calls_of:
            self.require_known(callee)
        require(not call.is_musttail, call, "it is musttail, so its arguments cannot change")
        if isinstance(call, CallBr) or not _fits(call, callee):
            refuse(call, f"its type or convention is not that of {callee.name}")

    def exposure(self, symbol: Symbol) -> Exposure | None:
        """How unknown code can call a function or reach a variable, if it can."""
        name = symbol.name
        if found := self._exposures.get(name):
            return found
        if name.startswith("@llvm.") or (
            not isinstance(symbol, Function) and sections_of(symbol, self.module)
        ):
            return Exposure(f"the linker or loader reads {name}", symbol.place)
        if symbol.is_internal:
            return None
        if name == "@main":
            return Exposure("@main is called from outside the module", symbol.place)
        if name[1:] in OPERATORS:
            return Exposure(f"the C++ library calls {name}", symbol.place)
        if self.whole_program:
            return None
        advice = "pass --whole-program if nothing outside the module uses it"
        return Exposure(f"{name} is exported: {advice}", symbol.place)

    def is_address_taken(self, declared: Function) -> bool:
        return declared.name in self._exposures

    def components(self) -> Iterator[list[Function]]:
        """The sets of functions that call each other, callees first."""
        return strongly_connected(self.functions, self.callees)

    def callees(self, function: Function) -> Iterator[Function]:
        yield from (self.callee[call] for call in self.calls_in[function])
        yield from (self.comparator[call] for call in self.comparing_calls_in[function])

    def _read(self, function: Function) -> None:
        for constant in function.data.values():
            self._take_addresses(constant.globals, function.place)
            for name in constant.globals:  # Prefix data is read through the function's address.
                reason = f"the code of {function.name} holds the address of {name}"
                self._exposures.setdefault(name, Exposure(reason, function.place))
        for instruction in function.instructions:
            if not instruction.named_globals or instruction.is_debug:
                continue
            operands = instruction.operands
            if isinstance(instruction, CallBase) and (callee := self.module.callee(instruction)):
                operands = operands[1:]
                if callee in self.calls_of:
                    self._add_call(instruction, callee)
                elif library_entry(instruction, self.module).takes(CType.COMPARATOR):
                    self._add_comparator(instruction)
                elif self._add_destructor(instruction):
                    operands = operands[1:]
            for operand in operands:
                if not operand.is_local and not isinstance(operand, BlockAddress):
                    self._take_addresses(operand.globals, instruction.place)

    def _add_call(self, call: CallBase, callee: Function) -> None:
        if refusal := refusal_of(self.require_followed, call):
            reason = f"a call of {callee.name} cannot be followed: {refusal.reason}"
            self._exposures.setdefault(callee.name, Exposure(reason, call.place))
        else:
            self.callee[call] = callee
            self.calls_in[call.function].append(call)
            self.calls_of[callee].append(call)

    def _add_comparator(self, call: CallBase) -> None:
        comparator = call.arguments[-1]
        function = self.module.function(comparator.name) if isinstance(comparator, Global) else None
        if function is None or function not in self.calls_of:
            return
        if [parameter.type for parameter in function.parameters] == [PTR, PTR]:
            self.comparator[call] = function
            self.comparing_calls_in[call.function].append(call)

    def _add_destructor(self, call: CallBase) -> bool:
        if library_function(call, self.module) != "__cxa_atexit" or call.arguments[1].is_local:
            return False
        named = call.arguments[0]
        function = self.module.function(named.name) if isinstance(named, Global) else None
        if (
            function
            and function in self.calls_of
            and [e.type for e in function.parameters] == [PTR]
        ):
            self.destructor[call] = function
        return call in self.destructor

    def _read_the_rest(self) -> None:
        for name, place in named_in_assembly(self.module).items():
            reason = f"assembly code names {bare_name(name)}"
            self._exposures.setdefault(name, Exposure(reason, place))
        for entity in self.module.entities:
            symbol = self.module.symbol_of(entity)
            if symbol is None or entity.kind is Kind.DECLARE or symbol in self.calls_of:
                continue
            if refusal := refusal_of(self.require_known, symbol):
                for name in entity.mentioned_globals:
                    clause = refusal.reason + (
                        f", and it uses {name}" if name != symbol.name else ""
                    )
                    self._exposures.setdefault(name, Exposure(clause, symbol.name_place))
            elif not isinstance(symbol, Function) and symbol.initializer:
                self._take_addresses(symbol.initializer.globals, symbol.place)

    def _take_addresses(self, names: Iterable[str], place: Place) -> None:
        for name in names:
            if self.module.function(name):
                reason = f"the address of {name} is taken, so its callers are not known"
                self._exposures.setdefault(name, Exposure(reason, place))


def _fits(call: CallBase, callee: Function) -> bool:
    """Old C calls through `(...)`, which is as good when the actual types match.

    It also takes a function that it has not seen declared to return an `int`, which it ignores.
    """
    ours, theirs = call.function_type, callee.function_type
    if call.convention != callee.attributes.calling_convention:
        return False
    if theirs is None or theirs.vararg:
        return ours == theirs
    actual = tuple(argument.type for argument in call.arguments)
    is_ignored = ours.result == I32 and theirs.result == VOID and not call.uses
    return actual == theirs.parameters and (ours.result == theirs.result or is_ignored)
