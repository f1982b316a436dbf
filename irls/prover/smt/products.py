"""Hides the products and quotients of a formula, which are what the solver is slowest at."""

from functools import reduce

import z3

from irls.prover.smt.logic import Term, all_of, implies

_DIVISIONS = (
    *(z3.Z3_OP_BUDIV, z3.Z3_OP_BSDIV, z3.Z3_OP_BUREM, z3.Z3_OP_BSREM),
    *(z3.Z3_OP_BUDIV_I, z3.Z3_OP_BSDIV_I, z3.Z3_OP_BUREM_I, z3.Z3_OP_BSREM_I),
)
#: Walking a larger formula in Python takes longer than it is likely to save.
_MAX_TERMS = 5000


def without_products(formula: Term) -> Term | None:
    """Return a weaker formula with uninterpreted functions for them, or None if there are none.

    If that cannot be satisfied, then nor can `formula`.
    """
    facts: list[Term] = []

    def product(a: Term, b: Term) -> Term:
        times = z3.Function("times", a.sort(), a.sort(), a.sort())
        made = times(a, b)
        facts.append(made == times(b, a))
        for one, other in ((a, b), (b, a)):
            facts.extend(implies(one == n, made == n * other) for n in (-1, 0, 1))
        return made

    pairs = []
    for term in _hard_terms(formula):
        if z3.is_app_of(term, z3.Z3_OP_BMUL):
            known = [each for each in term.children() if z3.is_bv_value(each)]
            hidden = reduce(product, (e for e in term.children() if not z3.is_bv_value(e)))
            pairs.append((term, reduce(lambda a, b: a * b, known, hidden)))
        else:
            quotient = z3.Function(f"hidden {term.decl().name()}", *[term.sort()] * 3)
            pairs.append((term, quotient(*term.children())))
    if not pairs:
        return None
    formula = all_of([formula, *facts])
    # A replacement has the original operands, so the outer terms go first.
    for pair in reversed(pairs):
        formula = z3.substitute(formula, pair)
    return formula


def _hard_terms(formula: Term) -> list[Term]:
    """Each comes after those inside it."""
    found, seen, pending = [], set[int](), [(formula, False)]
    while pending and len(seen) < _MAX_TERMS:
        term, is_done = pending.pop()
        if is_done:
            found.append(term)
        elif z3.is_app(term) and term.get_id() not in seen:
            seen.add(term.get_id())
            parts, kind = term.children(), term.decl().kind()
            if kind == z3.Z3_OP_BMUL:
                is_hard = sum(not z3.is_bv_value(each) for each in parts) > 1
            else:
                is_hard = kind in _DIVISIONS
            pending += [(term, True)] * is_hard + [(each, False) for each in parts]
    return found
