"""Gives a stride that is a sum, such as the `m + 1` of `table[i * (m + 1) + j]`, a symbol of its own.

The symbol is defined as the sum modulo 2**64, so no offset changes. But now the stride can open one dimension.
"""

from __future__ import annotations

from math import gcd

from midend.analysis.dependence.polynomials import TRIP, ZERO, Monomial, Polynomial, Symbol, single
from midend.analysis.dependence.reading import Reader
from midend.analysis.dependence.tree import Step


def name_strides(accesses: list[Step], reader: Reader) -> None:
    names: dict[object, Symbol] = {}
    for access in accesses:
        for trip in access.form.symbols(TRIP)[::-1]:
            stride = _without_factors(access.form.coefficient(trip))
            parts = [
                monomial[0] for monomial, each in stride.terms.items() if len(monomial) == 1 and each == 1
            ]
            if len(stride.terms) > 1 and parts and all(len(monomial) <= 1 for monomial in stride.terms):
                if stride.key() not in names:
                    names[stride.key()] = reader.defined_symbol(stride)
                part = single(names[stride.key()]).minus(stride).plus(single(parts[0]))
                for other in accesses:
                    if other.operands[0] is access.operands[0]:
                        other.form = _replaced(other.form, parts[0], part)


def _without_factors(polynomial: Polynomial) -> Polynomial:
    """Divided by the number and the symbols that all its terms share."""
    terms: dict[Monomial, int] = polynomial.terms
    for symbol in next(iter(terms), ()):
        if all(symbol in monomial for monomial in terms):
            terms = {
                each[: each.index(symbol)] + each[each.index(symbol) + 1 :]: terms[each] for each in terms
            }
    factor = gcd(*terms.values())
    return Polynomial({monomial: each // factor for monomial, each in terms.items()})


def _replaced(polynomial: Polynomial, symbol: Symbol, value: Polynomial) -> Polynomial:
    total = ZERO
    for monomial, coefficient in polynomial.terms.items():
        term = Polynomial({tuple([each for each in monomial if each is not symbol]): coefficient})
        for _ in range(monomial.count(symbol)):
            term = term.times(value)
        total = total.plus(term)
    return total
