"""What linear arithmetic must be told about products: that one of two numbers which are not negative is not either."""

from math import gcd
from typing import Final

from midend.validate import terms as t
from midend.validate.nests import whole
from midend.validate.nests.whole import ZERO
from midend.validate.terms import BOOLEAN, Term

# A lemma may bring in this many products that the question lacks, as `i < n` times `n` does.
_MOST_NEW: Final = 2


def product_lemmas(question: Term) -> list[Term]:
    terms = list(t.walk((question,)))
    known = {each for each in terms if each.operator == "product"}
    factors = {factor for each in known for factor in each.arguments}
    certain = {bound: None for each in t.conjuncts(question) for bound in _stated(each)}
    possible = {bound: None for each in terms if each.width == BOOLEAN for bound in _sides(each)}
    ranges = [each for factor in factors for each in _range_of(factor)]
    certain |= dict.fromkeys(ranges)

    def is_of_factors(bound: Term) -> bool:
        return whole.is_linear(bound) and any(
            factors.issuperset(each) for each in whole.monomials(bound) if each
        )

    pairs = [
        (first, second, t.multiply(first, second))
        for first in filter(is_of_factors, certain | possible)
        for second in filter(is_of_factors, certain)
        if first not in certain or first.number <= second.number
    ]
    pairs = [(first, second, product) for first, second, product in pairs if _is_expanded(product)]
    wider = set(known)
    for first, _, product in pairs:
        own = _products_in(product)
        if first in certain and own & known and len(own - known) <= _MOST_NEW and len(own) <= _MOST_NEW + 1:
            wider |= own
    return [
        t.implies(t.all_of(_holds(first), _holds(second)), _holds(product))
        for first, second, product in pairs
        if _products_in(product) <= (wider if first in certain else known)
    ]


def _holds(bound: Term) -> Term:
    return whole.at_most(ZERO, bound)


def _products_in(term: Term) -> set[Term]:
    return {atom for atom, _ in t.summands(term)[1] if atom.operator == "product"}


def _is_expanded(term: Term) -> bool:
    return all(factor.operator != "sum" for each in _products_in(term) for factor in each.arguments)


def _reduced(bound: Term) -> Term:
    """The same bound with the least coefficients, which over whole numbers is tighter."""
    parts = whole.monomials(bound)
    divisor = gcd(*[scale for factors, scale in parts.items() if factors]) or 1
    return whole.from_monomials({factors: scale // divisor for factors, scale in parts.items()})


def _stated(fact: Term) -> list[Term]:
    """Numbers that it shows not to be negative."""
    if fact.operator == "less":
        return _sides(fact)[1:]
    inner = fact.arguments[0] if fact.operator == "not" else fact
    if inner.operator == "less":
        return _sides(inner)[:1]
    return _sides(fact)[::2] if fact.operator == "equal" else []


def _sides(test: Term) -> list[Term]:
    """For each outcome of a comparison, a number that is then not negative."""
    if test.operator not in ("less", "equal") or test.arguments[0].width == BOOLEAN:
        return []
    gap = t.subtract(*test.arguments)
    gaps = [gap, whole.scaled(gap, -1)] if test.operator == "equal" else [gap]
    return [_reduced(each) for one in gaps for each in (one, t.add_constant(whole.scaled(one, -1), -1))]


def _range_of(factor: Term) -> list[Term]:
    range = factor.data.range if isinstance(factor.data, whole.Unknown) else factor.data
    if not isinstance(range, whole.Range) or range.bits > 32:
        return []
    return [t.add_constant(factor, -range.low), t.subtract(whole.number(range.high), factor)]
