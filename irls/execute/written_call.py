"""A call as a user types it, such as `@f(i8 127, ptr null)` or just `f(127, null)`.

A counterexample with memory or calls is `@f given {...}`, which `scene` explains.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irls.execute.scene import Scene, read_scene
from irls.ir.constants import Aggregate, Constant, Global, Integer, Null
from irls.ir.function import Function
from irls.ir.instructions import CallBase, Instruction
from irls.ir.module import Module
from irls.ir.operation import read_operation
from irls.ir.symbol import Variable
from irls.ir.types import ArrayType, PointerType, StructType, Type, VectorType, signed
from irls.ir.values import Value
from irls.syntax.names import NAME, canonical
from irls.syntax.statements import parse_statements
from irls.syntax.tokens import split_tokens

_CALL = re.compile(rf"@?({NAME})\s*(?:\((.*)|given\b(.*))?", re.DOTALL)


class CallError(Exception):
    """The message is for the user."""


class WrittenCall(NamedTuple):
    function: Function
    arguments: Sequence[Value]
    #: If there is one, it has the arguments.
    scene: Scene | None = None


def defined_function(module: Module, name: str) -> Function | None:
    """The definition that has this name, or that a chain of aliases with this name leads to."""
    seen = set()
    while isinstance(symbol := module.symbol(name), Variable) and name not in seen:
        seen.add(name)
        aliasee = symbol.initializer
        if symbol.keyword != "alias" or aliasee is None or len(aliasee.globals) != 1:
            return None
        # Casts keep the address. An offset leads into the middle of the code.
        if any(isinstance(part, Integer) and part.unsigned for part in aliasee.walk()):
            return None
        name = aliasee.globals[0]
    return symbol if isinstance(symbol, Function) and symbol.is_definition else None


def read_call(text: str, module: Module) -> WrittenCall:
    if (match := _CALL.fullmatch(text.strip())) is None:
        raise CallError("a call starts with the name of a function, as in `@f(1)`")
    name, rest = canonical(f"@{match[1]}"), match[2] or ""
    function = defined_function(module, name)
    if not (function and (stated := function.function_type)):
        raise CallError(f"the module defines no function {name}")
    if match[3] is not None:
        try:
            return WrittenCall(function, (), read_scene(match[3]))
        except ValueError as error:
            raise CallError(f"what follows `given` is not a counterexample: {error}") from None
    if rest and not rest.endswith(")"):
        raise CallError("the call lacks its closing parenthesis")
    written, count = list(_split(rest[:-1])), len(stated.parameters)
    if len(written) < count or (len(written) > count and not stated.vararg):
        listed = ", ".join(each.typed for each in function.parameters)
        raise CallError(f"{name} takes ({listed}), but the call has {len(written)} arguments")
    types: list[Type | None] = [*stated.parameters, *[None] * (len(written) - count)]
    return WrittenCall(
        function, [_argument(*pair, module) for pair in zip(written, types, strict=True)]
    )


def _split(text: str) -> Iterator[str]:
    """Split a list of arguments at the commas that are outside any brackets."""
    depth, piece = 0, list[str]()
    for token in split_tokens(text):
        depth += (token[-1] in "([{<") - (token[-1] in ")]}>")
        if token == "," and not depth:
            yield " ".join(piece)
            piece = []
        else:
            piece.append(token)
    if piece:
        yield " ".join(piece)


def _argument(text: str, type_: Type | None, module: Module) -> Value:
    """Parse one argument. Its type may be left out if the parameter gives it."""
    value = _constant(text, module) or _constant(f"{type_} {text}", module)
    if value is None or not all(_is_valid(each, module) for each in value.walk()):
        raise CallError(f"`{text}` is not a constant" + (f" of the type {type_}" if type_ else ""))
    if type_ and value.type != type_:
        raise CallError(f"`{text}` is passed for a parameter of the type {type_}")
    for name in value.globals:
        if not module.symbol(name):
            raise CallError(f"the module has no {name}")
    return value


def read_constant(typed: str, module: Module) -> Value | None:
    value = _constant(typed, module)
    is_valid = value and all(_is_valid(each, module) for each in value.walk())
    return value if value and is_valid and all(map(module.symbol, value.globals)) else None


def _constant(typed: str, module: Module) -> Constant | None:
    (_, statement), *others = parse_statements(f"call void @f({typed})")
    if others or statement.tree.rule != "instruction":
        return None
    call = Instruction.unplaced(read_operation(statement), module.types)
    value = call.arguments[0] if isinstance(call, CallBase) and call.arguments else None
    return value if isinstance(value, Constant) else None


def _is_valid(constant: Constant, module: Module) -> bool:
    """Whether a constant fits its type. LLVM's parser never sees this text, so we must check."""
    match constant, module.types.resolve(constant.type):
        case Aggregate(), ArrayType(length, element) | VectorType(length, element):
            return [each.type for each in constant.parts] == [element] * length
        case Aggregate(), StructType(fields):
            return tuple(each.type for each in constant.parts) == fields
        case Integer(bits=bits), _ if str(constant).lstrip("-").isdigit():
            return int(str(constant)) in (constant.unsigned, signed(constant.unsigned, bits))
        case Null() | Global(), resolved:
            return isinstance(resolved, PointerType)
    return type(constant) not in (Constant, Aggregate)
