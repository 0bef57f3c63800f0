"""Multiplication of unknowns as an uninterpreted function, with the few lemmas that loop proofs need.

Strength reduction needs no more than congruence, since terms are polynomials. Widening needs to know that the
product of two narrow numbers fits. Neither is worth a multiplier's circuit.
"""

from collections.abc import Sequence
from functools import cache, reduce
from typing import Final

from midend.validate import terms as t
from midend.validate.lanes import WIDE
from midend.validate.terms import BOOLEAN, Term

_DIVISIONS: Final = ("udiv", "urem", "sdiv", "srem")


def _widened(factor: Term) -> Term:
    """Some 64-bit term with the same low bits, chosen so that narrow and wide products meet."""
    if factor.operator == "extract" and not factor.data and factor.arguments[0].width == WIDE:
        return factor.arguments[0]
    return t.extend(factor, WIDE, True)


def _times(left: Term, right: Term) -> Term:
    return t.apply("times", WIDE, *sorted((left, right), key=lambda term: term.number))


@cache
def abstracted(term: Term) -> Term:
    if not term.arguments:
        return term
    arguments = [abstracted(argument) for argument in term.arguments]
    if term.operator == "product" and 8 < term.width <= WIDE:
        return t.truncate(reduce(_times, map(_widened, arguments)), term.width)
    if len(arguments) == 2 and arguments[0].width > 8 and not any(each.is_constant for each in arguments):
        if term.operator in _DIVISIONS:
            return t.apply(term.operator, term.width, *arguments)
        if term.operator == "overflows" and term.data[0] == "mul":
            return t.apply("signed overflow" if term.data[1] else "overflow", BOOLEAN, *arguments)
    return term if tuple(arguments) == term.arguments else t.rebuild(term, arguments)


def _fits(term: Term, width: int, signed: bool) -> Term:
    return t.equal(t.extend(t.truncate(term, width), term.width, signed), term)


def lemmas(assertions: Sequence[Term]) -> list[Term]:
    found = []
    for term in t.walk(assertions):
        if isinstance(term.data, t.Defined) and term.data.commutes():
            found.append(t.equal(term, t.apply(term.data, term.width, *reversed(term.arguments))))
        if term.operator != "apply" or term.data not in ("times", "overflow", "signed overflow"):
            continue
        a, b = term.arguments
        half = a.width // 2
        signed, unsigned = (t.all_of(_fits(a, half, each), _fits(b, half, each)) for each in (True, False))
        found.append(t.equal(term, t.apply(term.data, term.width, b, a)))
        if term.data != "times":
            found.append(t.implies(unsigned if term.data == "overflow" else signed, t.negate(term)))
            continue
        limit = 1 << (WIDE - 2)
        found.append(t.implies(signed, t.at_most(t.add_constant(term, limit), t.constant(2 * limit, WIDE))))
        found.append(t.implies(t.all_of(signed, unsigned), t.less(term, t.constant(limit, WIDE))))
        found.append(t.implies(t.any_of(t.is_zero(a), t.is_zero(b)), t.is_zero(term)))
    return found
