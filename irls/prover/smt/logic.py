"""Constructors for Z3 terms. They fold constants at once, which keeps formulas small."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import count
from typing import Any

import z3

#: A Z3 expression: a Boolean, a bit-vector or a float.
Term = Any
TRUE, FALSE = z3.BoolVal(True), z3.BoolVal(False)
_serials = count()


def variable(name: str, width: int = 0) -> Term:
    """Return a fresh bit-vector variable, or a Boolean one if `width` is 0."""
    name = f"{name}!{next(_serials)}"
    return z3.BitVec(name, width) if width else z3.Bool(name)


def fresh_like(term: Term) -> Term:
    """Return a fresh variable of the same sort as `term`."""
    return variable("fresh", 0 if z3.is_bool(term) else term.size())


@cache
def constant(number: int, width: int) -> Term:
    number %= 1 << width
    # Z3 takes numbers as decimal text, and Python limits how many digits it will convert.
    if width > 4096:
        return z3.Concat(constant(number >> 4096, width - 4096), constant(number, 4096))
    return z3.BitVecVal(number, width)


def truth(value: bool) -> Term:
    return TRUE if value else FALSE


def simplified(term: Term) -> Term:
    """Simplify a term. A Boolean constant comes back as `TRUE` or `FALSE`, for use with `is`."""
    term = z3.simplify(term)
    return TRUE if z3.is_true(term) else FALSE if z3.is_false(term) else term


def number_of(term: Term) -> int | None:
    """Return the term's value if it simplifies to a constant, and otherwise None."""
    term = z3.simplify(term)
    return int(term.as_binary_string(), 2) if z3.is_bv_value(term) else None


def any_of(terms: Iterable[Term]) -> Term:
    return _connected(terms, FALSE, TRUE, z3.Z3_mk_or)


def all_of(terms: Iterable[Term]) -> Term:
    return _connected(terms, TRUE, FALSE, z3.Z3_mk_and)


def _connected(terms: Iterable[Term], neutral: Term, decisive: Term, connect: Any) -> Term:
    left = list({id(each): each for each in terms if each is not neutral}.values())
    if any(each is decisive for each in left):
        return decisive
    if len(left) < 2:
        return left[0] if left else neutral
    # Call the C API directly, because `z3.And` spends most of its time checking argument types.
    listed = (z3.Ast * len(left))(*(each.ast for each in left))
    return z3.BoolRef(connect(TRUE.ctx_ref(), len(left), listed), TRUE.ctx)


def either(*terms: Term) -> Term:
    return any_of(terms)


def both(*terms: Term) -> Term:
    return all_of(terms)


def negated(term: Term) -> Term:
    return FALSE if term is TRUE else TRUE if term is FALSE else z3.Not(term)


def implies(premise: Term, conclusion: Term) -> Term:
    return either(negated(premise), conclusion)


def equal(one: Term, other: Term) -> Term:
    if one is other or one.eq(other):
        return TRUE
    return FALSE if type(one) is type(other) is z3.BitVecNumRef else one == other


def ite(condition: Term, if_true: Term, if_false: Term) -> Term:
    """If-then-else."""
    if condition is FALSE:
        return if_false
    if condition is TRUE or if_true is if_false:
        return if_true
    made = z3.Z3_mk_ite(TRUE.ctx_ref(), condition.ast, if_true.ast, if_false.ast)
    kinds = z3.BoolRef, z3.BitVecRef, z3.FPRef
    return next(kind for kind in kinds if isinstance(if_true, kind))(made, TRUE.ctx)


def resized(term: Term, width: int, is_signed: bool = False) -> Term:
    if (more := width - term.size()) <= 0:
        return part(term, 0, width)
    return z3.SignExt(more, term) if is_signed else z3.ZeroExt(more, term)


def part(term: Term, start: int, width: int) -> Term:
    """Extract `width` bits, of which the lowest is bit `start`."""
    return term if width == term.size() else z3.Extract(start + width - 1, start, term)


def joined(parts: Iterable[Term]) -> Term:
    """Concatenate bit-vectors, given with the least significant first."""
    listed = list(parts)[::-1]
    return z3.Concat(listed) if len(listed) > 1 else listed[0]


def is_set(term: Term, bit: int = 0) -> Term:
    return part(term, bit, 1) == constant(1, 1)


def as_bit(condition: Term) -> Term:
    return ite(condition, constant(1, 1), constant(0, 1))


def choices_in(term: Term) -> set[str]:
    """The names of the choice variables in a term. Z3 prints it faster than Python can walk it."""
    return set(re.findall(r"choice!\d+", term.sexpr()))
