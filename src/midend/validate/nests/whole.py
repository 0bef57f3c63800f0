"""Terms that stand for whole numbers.

They are bit-vectors so wide that no coefficient wraps, which gives polynomials and substitution for nothing. A
machine integer is any number that is congruent to it; `wrapped` picks its signed or its unsigned value.
"""

from collections.abc import Hashable, Iterable
from functools import cache, reduce
from typing import Final, NamedTuple

from midend.support.integers import to_signed
from midend.validate import terms as t
from midend.validate.lanes import NotModelled
from midend.validate.terms import Term

WIDTH: Final = 2048
# Substitution multiplies a few coefficients of this size, which is still far from wrapping.
_MOST_BITS: Final = 160

# Factors, and the coefficient of their product.
Polynomial = dict[tuple[Term, ...], int]


class Range(NamedTuple):
    """The values of a machine integer. As a function's symbol, it brings its argument into them."""

    bits: int
    is_signed: bool

    @property
    def low(self) -> int:
        return -1 << (self.bits - 1) if self.is_signed else 0

    @property
    def high(self) -> int:
        return self.low + (1 << self.bits) - 1


class Unknown(NamedTuple):
    name: Hashable
    range: Range


class Trip(NamedTuple):
    loop: Hashable
    # Tells apart the trips of two accesses in one question.
    copy: int = 0


class Quotient(NamedTuple):
    """Rounds down."""

    divisor: int


def number(value: int) -> Term:
    return t.constant(value, WIDTH)


ZERO: Final = number(0)


def value_of(term: Term) -> int | None:
    return to_signed(term.data, WIDTH) if term.is_constant else None


def scaled(term: Term, factor: int) -> Term:
    return t.linear(WIDTH, [(term, factor)])


def product(left: Term, right: Term) -> Term:
    result = t.multiply(left, right)
    for factors, coefficient in monomials(result).items():
        if coefficient.bit_length() > _MOST_BITS or len(factors) > 4:
            raise NotModelled("a product of that many numbers")
    return result


def less(left: Term, right: Term) -> Term:
    return t.is_negative(t.subtract(left, right))


def at_most(left: Term, right: Term) -> Term:
    return t.negate(less(right, left))


def equal(left: Term, right: Term) -> Term:
    return t.is_zero(t.subtract(left, right))


def between(term: Term, low: int, high: int) -> Term:
    return t.all_of(at_most(number(low), term), at_most(term, number(high)))


def fits(term: Term, range: Range) -> Term:
    return between(term, range.low, range.high)


def wrapped(term: Term, range: Range) -> Term:
    value = value_of(term)
    if value is not None:
        return number((value - range.low) % (1 << range.bits) + range.low)
    return t.apply(range, WIDTH, term)


def quotient(term: Term, divisor: int) -> Term:
    parts = monomials(term)
    exact = {factors: each // divisor for factors, each in parts.items() if not factors or not each % divisor}
    whole_part = from_monomials(exact)
    rest = t.subtract(term, scaled(whole_part, divisor))
    return whole_part if rest.is_constant else t.add(whole_part, t.apply(Quotient(divisor), WIDTH, rest))


def remainder(term: Term, divisor: int) -> Term:
    return t.subtract(term, scaled(quotient(term, divisor), divisor))


def rebuilt(term: Term, arguments: tuple[Term, ...]) -> Term:
    if isinstance(term.data, Range):
        return wrapped(arguments[0], term.data)
    if isinstance(term.data, Quotient):
        return quotient(arguments[0], term.data.divisor)
    return t.rebuild(term, arguments)


def replaced(root: Term, replacements: dict[Term, Term]) -> Term:
    """With other terms in place of some trips."""
    done = dict(replacements)

    def is_settled(term: Term) -> bool:
        if term not in done and trips_in(term).isdisjoint(replacements):
            done[term] = term
        return term in done

    for term in t.walk((root,), is_settled):
        done[term] = rebuilt(term, tuple([done[each] for each in term.arguments]))
    return done[root]


@cache
def trips_in(term: Term) -> frozenset[Term]:
    if isinstance(term.data, Trip):
        return frozenset((term,))
    return frozenset().union(*map(trips_in, term.arguments))


def copy_of(trip: Term, copy: int) -> Term:
    return t.variable(Trip(trip.data.loop, copy), WIDTH)


def renamed(term: Term, copy: int, kept: Iterable[Term] = ()) -> Term:
    return replaced(term, {each: copy_of(each, copy) for each in trips_in(term).difference(kept)})


@cache
def is_linear(term: Term) -> bool:
    return term.operator != "product" and all(map(is_linear, term.arguments))


def monomials(term: Term) -> Polynomial:
    offset, parts = t.summands(term)
    found = {atom.arguments if atom.operator == "product" else (atom,): scale for atom, scale in parts}
    return {factors: to_signed(each, WIDTH) for factors, each in (found | {(): offset}).items() if each}


def from_monomials(polynomial: Polynomial) -> Term:
    one = number(1)
    return t.linear(WIDTH, [(reduce(t.multiply, factors, one), each) for factors, each in polynomial.items()])


def stride(term: Term, trip: Term) -> Term | None:
    """What it gains with each trip, if that is the same for all."""
    step = t.subtract(replaced(term, {trip: t.add_constant(trip, 1)}), term)
    return None if trip in trips_in(step) else step


def wraps_in(term: Term) -> list[Term]:
    return [each for each in t.walk((term,)) if isinstance(each.data, Range)]
