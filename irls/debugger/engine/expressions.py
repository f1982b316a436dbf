"""What the user types as a condition or a watch: `%i > 2 && %p != null`, or one instruction."""

import operator
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from irls.debugger.engine.snippets import is_instruction, read_instruction
from irls.debugger.engine.terms import Context, Scope, Term, named
from irls.debugger.engine.variables import Held, Item, LookError
from irls.execute.concrete import quotient, remainder
from irls.execute.memory.objects import NULL, address_of
from irls.execute.values.datum import UndefOrPoison
from irls.ir.types import I1, PTR, ArrayType, FloatType, IntegerType, PointerType, Type, signed
from irls.syntax.names import NAME

_LONGEST = 1000
_TOKEN = re.compile(
    rf"[%@]{NAME}|0x[0-9a-fA-F]+|\d+(?:\.\d*)?(?:[eE][-+]?\d+)?|\w+|[=!<>]=|&&|\|\||\S", re.ASCII
)
_INTEGER, _DOUBLE = IntegerType(64), FloatType("double")
_WORDS = {"true": Held(I1, 1), "false": Held(I1, 0), "null": Held(PTR, NULL)}

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": quotient,
    "%": remainder,
    "&": operator.and_,
    "|": operator.or_,
}
#: From the loosest to the tightest. Unlike in C, `%x & 1 == 0` means what it seems to.
_LEVELS = (("||",), ("&&",), tuple(COMPARISONS), ("|",), ("&",), ("+", "-"), ("*", "/", "%"))


def read_expression(text: str, scope: Scope) -> Term:
    """Raises LookError, as does evaluating the result."""
    if len(text) > _LONGEST:
        raise LookError(f"an expression may have at most {_LONGEST} characters")
    if is_instruction(text):
        return read_instruction(text, scope)
    return _Parser(text, scope).whole()


def read_condition(text: str, scope: Scope) -> Callable[[Context], bool]:
    term = read_expression(text, scope)
    if term.type:
        _require_scalar(scope.module.types.resolve(term.type), text)
    return partial(_holds, term._replace(text=text.strip()))


class _Parser:
    def __init__(self, text: str, scope: Scope) -> None:
        self._tokens = _TOKEN.findall(text)[::-1]
        self._scope = scope

    def whole(self) -> Term:
        term = self._binary(0)
        if self._tokens:
            token = self._tokens[-1]
            advice = ". To compare, write `==`" if token == "=" else ""
            if token[1:].isdigit():
                advice += ". A remainder needs a space after its `%`"
            raise LookError(f"expected an operator before `{token}`{advice}")
        return term

    def _take(self, *wanted: str) -> str | None:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in wanted else None

    def _closed(self, bracket: str) -> Term:
        inner = self._binary(0)
        if not self._take(bracket):
            raise LookError(f"expected `{bracket}` after `{inner.text}`")
        return inner

    def _binary(self, level: int) -> Term:
        if level == len(_LEVELS):
            return self._unary()
        left = self._binary(level + 1)
        while sign := self._take(*_LEVELS[level]):
            left = self._joined(sign, left, self._binary(level + 1))
        return left

    def _joined(self, sign: str, left: Term, right: Term) -> Term:
        text = f"{left.text} {sign} {right.text}"
        if sign in ("&&", "||"):
            join = all if sign == "&&" else any
            sides = left, right
            return Term(text, I1, lambda at: Held(I1, join(_holds(each, at) for each in sides)))
        if left.type and right.type:  # Then a mistake shows as soon as it is typed.
            resolve = self._scope.module.types.resolve
            _check(sign, _Operand(left, resolve(left.type)), _Operand(right, resolve(right.type)))
        compute = _compare if sign in COMPARISONS else _calculate
        return Term(text, I1 if sign in COMPARISONS else None, partial(compute, sign, left, right))

    def _unary(self) -> Term:
        if (sign := self._take("!", "-", "*")) is None:
            return self._indexed()
        inner = self._unary()
        text = sign + inner.text
        if sign == "!":
            return Term(text, I1, lambda at: Held(I1, not _holds(inner, at)))
        if sign == "*":
            return Term(text, None, partial(_behind, inner))
        if inner.literal and inner.type != PTR:
            return _literal(text, inner.literal._replace(datum=-inner.literal.datum))
        return self._joined("-", _literal("0", Held(_INTEGER, 0)), inner)._replace(text=text)

    def _indexed(self) -> Term:
        term = self._primary()
        while self._take("["):
            index = self._closed("]")
            term = Term(f"{term.text}[{index.text}]", None, partial(_part, term, index))
        return term

    def _primary(self) -> Term:
        if not self._tokens:
            raise LookError("expected a value at the end")
        token: str = self._tokens.pop()
        if token == "(":
            inner = self._closed(")")
            return inner._replace(text=f"({inner.text})")
        if token[0] in "%@" and len(token) > 1:
            return named(token, self._scope)
        if token in _WORDS:
            return _literal(token, _WORDS[token])
        if token[0] in "0123456789":
            if token.isdigit() or token.startswith("0x"):
                return _literal(token, Held(_INTEGER, int(token, 16 if "x" in token else 10)))
            return _literal(token, Held(_DOUBLE, float(token)))
        known = [f"%{token}"] if f"%{token}" in self._scope.function.body.values else []
        if self._scope.module.symbol(f"@{token}"):
            known.append(f"@{token}")
        advice = f". Did you mean {known[0]}?" if known else ""
        raise LookError(f"expected a value, but found `{token}`{advice}")


def _literal(text: str, value: Held) -> Term:
    return Term(text, value.type, lambda _: value, value)


# Evaluating


class _Operand(NamedTuple):
    term: Term
    type: Type
    #: A pointer's is its address.
    number: Any = None


def _require_scalar(type_: Type, text: str) -> None:
    if not isinstance(type_, IntegerType | FloatType | PointerType):
        raise LookError(f"`{text}` has the type {type_}. Pick a part of it, as in `[0]`")


def _operand(term: Term, at: Context) -> _Operand:
    item = term.evaluate(at)
    type_ = at.viewer.resolve(item.type)
    _require_scalar(type_, term.text)
    held = at.viewer.read(item)
    if type(held.datum) is UndefOrPoison:
        raise LookError(f"`{term.text}` is {at.viewer.text(held)}")
    is_pointer = isinstance(type_, PointerType)
    return _Operand(term, type_, address_of(held.datum) if is_pointer else held.datum)


def _holds(term: Term, at: Context) -> bool:
    return bool(_operand(term, at).number != 0)


def _check(sign: str, left: _Operand, right: _Operand) -> None:
    for one, other in (left, right), (right, left):
        _require_scalar(one.type, one.term.text)
        if isinstance(one.type, FloatType) and sign in ("%", "&", "|"):
            raise LookError(f"`{sign}` takes integers, but `{one.term.text}` is a {one.type}")
        fits = isinstance(other.type, PointerType) or other.term.text == "0"
        if isinstance(one.type, PointerType) and not (fits and sign in COMPARISONS):
            text = one.term.text
            advice = "" if one.term.literal else f". For what it points to, write `*{text}`"
            raise LookError(f"`{text}` is a pointer, and only compares with pointers{advice}")


def _compare(sign: str, left: Term, right: Term, at: Context) -> Held:
    one, other = _operand(left, at), _operand(right, at)
    _check(sign, one, other)
    numbers = _fitted(one, other.type, sign, at), _fitted(other, one.type, sign, at)
    return Held(I1, COMPARISONS[sign](*numbers))


def _fitted(operand: _Operand, to: Type, sign: str, at: Context) -> Any:
    """A literal is read in the other side's type, as in IR: `i8 255` equals `i8 -1`."""
    number = operand.number
    if operand.term.literal and isinstance(number, float) and isinstance(to, FloatType):
        return at.viewer.machine.concrete.real(number, to).value  # type: ignore[arg-type]
    is_exact = operand.term.literal and isinstance(number, int) and sign in ("==", "!=")
    if is_exact and isinstance(to, IntegerType) and to.bits > 1 and 0 <= number < 1 << to.bits:
        return signed(number, to.bits)
    return number


def _calculate(sign: str, left: Term, right: Term, at: Context) -> Held:
    """Integers do not wrap. The instructions are there for that."""
    one, other = _operand(left, at), _operand(right, at)
    _check(sign, one, other)
    if sign in ("/", "%") and other.number == 0:
        raise LookError(f"the divisor `{right.text}` is zero")
    if isinstance(one.type, IntegerType) and isinstance(other.type, IntegerType):
        result = int(_ARITHMETIC[sign](one.number, other.number))
        return Held(IntegerType(max(64, result.bit_length() + 1)), result)
    compute = operator.truediv if sign == "/" else _ARITHMETIC[sign]
    try:
        return Held(_DOUBLE, compute(float(one.number), float(other.number)))
    except (OverflowError, ZeroDivisionError):
        raise LookError(f"`{left.text} {sign} {right.text}` does not fit a double") from None


def _behind(term: Term, at: Context) -> Item:
    item = term.evaluate(at)
    if not isinstance(at.viewer.resolve(item.type), PointerType):
        raise LookError(f"`{term.text}` has the type {item.type}, and is not a pointer")
    return at.viewer.target(at.viewer.read(item))[0]


def _part(term: Term, index: Term, at: Context) -> Item:
    item, by, viewer = term.evaluate(at), _operand(index, at), at.viewer
    if not isinstance(by.type, IntegerType):
        raise LookError(f"the index `{index.text}` is not an integer")
    if not isinstance(viewer.resolve(item.type), PointerType):
        return viewer.part(item, by.number)
    first, length = viewer.target(viewer.read(item))
    if length == 1 and isinstance(viewer.resolve(first.type), ArrayType):
        return viewer.part(first, by.number)
    return viewer.element(first, by.number)
