"""Matches the globals of two modules, and finds those whose meaning differs between them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from irls.ir.attributes import Attributes
from irls.ir.constants import Constant
from irls.ir.function import Function
from irls.ir.instructions import CallBase
from irls.ir.module import Module, per_module
from irls.ir.symbol import Symbol, Variable
from irls.prover.comparing.annotations import (
    LINKER_PROPERTIES,
    Treatment,
    Unchecked,
    objection,
    treatment,
    unchecked_attribute,
    unchecked_metadata,
)
from irls.prover.comparing.content import Content
from irls.prover.pairs import Subject
from irls.syntax.names import canonical


class Difference(NamedTuple):
    name: str
    #: Whether it is a constant of one type in both modules, so that each side's model is exact.
    is_in_contents_only: bool


class Globals:
    """The globals that two functions reach, by naming them or through initializers.

    Each has a *key*, which is equal for matching globals. That is its name, except for a private
    constant whose address does not matter: a compiler numbers those, so their content is the key.
    """

    def __init__(self, source: Subject, target: Subject) -> None:
        self._subjects = source, target
        self._is_one_module = source.module is target.module
        self.keys = [{} if self._is_one_module else _keys(each) for each in self._subjects]

    def key(self, name: str, module: Module) -> str:
        return self.keys[module is self._subjects[1].module].get(name, name)

    def differences(self) -> list[Difference]:
        """The globals that have one name in both modules, but another meaning in the target's."""
        source, target = self._subjects
        taken = {name for each in self._subjects for name in _addresses_in(each.function)}
        for subject in () if self._is_one_module else self._subjects:
            taken.update(*(_data(subject.module, each) for each in reached_by(subject).values()))
        found = []
        for name in {} if self._is_one_module else self.keys[0] | self.keys[1]:
            old, new = source.module.symbol(name), target.module.symbol(name)
            if not old or not new:
                is_exported = (
                    old
                    and has_final_definition(old, self._subjects[0].module)
                    and not old.is_internal
                )
                if is_exported or name.startswith("@llvm.global_"):
                    found.append(Difference(name, False))
            elif name in (self.keys[0].get(name), self.keys[1].get(name)):
                is_only_called = isinstance(old, Function) and name not in taken
                if not self._is_kept(old, new, is_only_called):
                    found.append(Difference(name, False))
                elif self._initializer(old, 0) != self._initializer(new, 1):
                    found.append(Difference(name, isinstance(old, Variable) and old.is_constant))
        return found

    def _is_kept(self, old: Symbol, new: Symbol, is_only_called: bool) -> bool:
        """Whether everything but the initializer is the same, or has changed as it may."""
        modules = [each.module for each in self._subjects]
        was, now = ({*_facts(*each)} for each in zip((old, new), modules, strict=True))
        if is_only_called and old.is_internal:
            now = {each for each in now if each.name != "unnamed_addr"}
        # What a declaration newly promises is checked at each of its calls.
        if is_only_called and isinstance(old, Function) and not old.is_definition:
            now = {
                e
                for e in now
                if e in was
                or e.is_fixed
                or e.name.startswith(("!", "unnamed_addr", "speculatable"))
            }
        alignments = [each.attributes.integer("align") or 0 for each in (old, new)]
        # Whoever defines a global may align it more. For a declaration, that would be a claim.
        if isinstance(old, Function):
            is_raised = old.is_definition and alignments[0] <= alignments[1]
        else:
            is_raised = (
                has_final_definition(old, self._subjects[0].module)
                and self._alignment(old) <= alignments[1]
            )
        return (alignments[0] == alignments[1] or is_raised) and not objection(was, now)

    def _alignment(self, variable: Symbol) -> int:
        assert variable.stated_type
        layout = self._subjects[0].module.layout
        return variable.attributes.integer("align") or layout.alignment(variable.stated_type)

    def _initializer(self, symbol: Symbol, side: int) -> list[str]:
        keys = self.keys[side]
        return [keys.get(each, each) for each in _data(self._subjects[side].module, symbol)]


def has_final_definition(symbol: Symbol, module: Module) -> bool:
    """Whether it is a variable whose size and initializer are those that the program will have."""
    is_defined = isinstance(symbol, Variable) and not symbol.is_alias and symbol.initializer_syntax
    is_bound = symbol.is_internal or symbol.attributes.first_of(
        ("dso_local", "hidden", "protected")
    )
    may_be_interposed = module.flag("SemanticInterposition") and not is_bound
    return bool(is_defined) and not symbol.is_replaceable and not may_be_interposed


def _facts(symbol: Symbol, module: Module) -> Iterator[Unchecked]:
    """What a global's header says. A defined function's attributes belong to its own proof."""
    content = Content(module)
    if isinstance(symbol, Function):
        kind = "definition" if symbol.is_definition else "declaration"
        type_ = symbol.function_type
    else:
        assert isinstance(symbol, Variable)
        kind, type_ = f"{symbol.keyword} {bool(symbol.initializer_syntax)}", symbol.stated_type  # type: ignore[assignment]
    assert type_
    convention = symbol.attributes.calling_convention
    yield Unchecked(f"{kind} {convention} {content.type(type_)} at {symbol.type}", is_fixed=True)
    if module.flag("SemanticInterposition") and "dso_local" in symbol.attributes:
        yield Unchecked("dso_local", is_fixed=True)
    if symbol.comdat:
        yield Unchecked(f"comdat {module.comdat_selection(symbol.comdat)}", is_fixed=True)
    yield from unchecked_metadata(symbol.attachments, module, content, of_global=True)
    listed: list[Attributes] = [module.expand(symbol.attributes)]
    if isinstance(symbol, Function):
        listed += [each.attributes for each in symbol.parameters]
    for number, attributes in enumerate(listed):
        for name, each in attributes.items():
            if name == "unnamed_addr":
                yield Unchecked(name)
            elif treatment(name) is Treatment.HARMLESS or (
                name == "align" and kind != "declaration"
            ):
                continue
            elif kind != "definition" or name in LINKER_PROPERTIES:
                yield unchecked_attribute(each, content, f" {number}")


@per_module
def _data(module: Module, symbol: Symbol) -> list[str]:
    """Describe a variable's initializer, or a function's prefix, prologue and personality."""
    statement = symbol.statement
    if isinstance(symbol, Variable):
        nodes = [written.node] if (written := symbol.initializer_syntax) else []
    else:
        nodes = statement.tree.each("function_data")
    tokens = Content(module).statement(statement, {}) if nodes else []
    return [token for node in nodes for token in tokens[node.first : node.last + 1]]


def header_data(subject: Subject, keys: Mapping[str, str]) -> list[str]:
    return [keys.get(each, each) for each in _data(subject.module, subject.function)]


def named_by(function: Function) -> list[str]:
    """The globals that a function's instructions name, in order, without debug info."""
    statements = (each.statement for each in function.instructions if not each.is_debug)
    tokens = (token for each in statements for token in each.tokens if token[0] == "@")
    return list(dict.fromkeys(map(canonical, tokens)))


def reached_by(subject: Subject) -> dict[str, Symbol]:
    """The function itself, the globals that it names, and those that their initializers name."""
    function, module = subject
    pending = [function.name, *named_by(function)]
    # A program starts with its constructors, and other modules read what it exports.
    if function.name == "@main":
        pending += [each.name for each in module.variables if not each.is_internal]
    found: dict[str, Symbol] = {}
    for name in pending:
        symbol = module.symbol(name)
        is_intrinsic = isinstance(symbol, Function) and name.startswith("@llvm.")
        if symbol and name not in found and not is_intrinsic:
            found[name] = symbol
            pending += [each for each in _data(module, symbol) if each[0] == "@"]
    return found


def _keys(subject: Subject) -> dict[str, str]:
    keys, ranks, module = {}, Counter[str](), subject.module
    for name, symbol in reached_by(subject).items():
        keys[name], data = name, _data(module, symbol)
        if _is_anonymous(symbol) and not any(each[0] == "@" for each in data):
            facts = sorted(each.name for each in _facts(symbol, module))
            key = " ".join([*facts, str(symbol.attributes.integer("align")), *data])
            ranks[key] += 1
            keys[name] = f"{key} #{ranks[key]}"
    return keys


def _is_anonymous(symbol: Symbol) -> bool:
    is_constant = isinstance(symbol, Variable) and symbol.is_constant
    return is_constant and symbol.is_internal and "unnamed_addr" in symbol.attributes


def _addresses_in(function: Function) -> Iterator[str]:
    """The globals that a function uses other than by calling them."""
    for op in function.instructions:
        for operand in op.operands[isinstance(op, CallBase) :]:
            yield from operand.globals if isinstance(operand, Constant) else ()
