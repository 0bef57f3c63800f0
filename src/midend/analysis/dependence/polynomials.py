"""Polynomials over the trip numbers of a nest's loops and over the values that are fixed while it runs."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.expression import Expression
from midend.ir.value import Value

# A number or a pointer that is fixed before the nest, and is computed from `expression`.
PARAMETER: Final = 0
# How many trips of one loop have been made.
TRIP: Final = 1
# Any other `value` of the nest.
INNER: Final = 2

# Each loop has four bits in a mask of loops, so that the same mask can hold a copy's number for each.
DIGIT: Final = 4
LOWEST: Final = -(1 << 63)
HIGHEST: Final = (1 << 63) - 1


@final
class Symbol:
    """A 64-bit integer between `low` and `high`. A narrower one is extended, with its sign if it is `signed`."""

    def __init__(self, number: int, kind: int) -> None:
        self.number = number
        self.kind = kind
        self.expression: Expression | None = None
        # Of a parameter that has no expression: what it is, modulo 2**64.
        self.definition: Polynomial | None = None
        self.value: Value | None = None
        self.signed = True
        self.low = 0 if kind == TRIP else LOWEST
        self.high = HIGHEST
        # Of a trip: its place in masks; the number of the last one, if known; and numbers that it never exceeds.
        self.shift = 0
        self.mask = 0
        # As a whole number it is an upper bound, and it is exact only modulo 2**64.
        self.last: Polynomial | None = None
        self.limits: list[Polynomial] = []


Monomial = tuple[Symbol, ...]


def _number_of(symbol: Symbol) -> int:
    return symbol.number


@final
class Polynomial:
    """Never changed once made. No coefficient is zero."""

    def __init__(self, terms: dict[Monomial, int]) -> None:
        self.terms = terms

    @property
    def constant(self) -> int:
        return self.terms.get((), 0)

    @property
    def is_constant(self) -> bool:
        return len(self.terms) == int(() in self.terms)

    def key(self) -> object:
        return frozenset(self.terms.items())

    def plus(self, other: Polynomial, factor: int = 1) -> Polynomial:
        terms = self.terms.copy()
        for monomial, coefficient in other.terms.items():
            _add_term(terms, monomial, coefficient * factor)
        return Polynomial(terms)

    def minus(self, other: Polynomial) -> Polynomial:
        return self.plus(other, -1)

    def offset(self, amount: int) -> Polynomial:
        return self.plus(number(amount)) if amount else self

    def scaled(self, factor: int) -> Polynomial:
        return ZERO.plus(self, factor)

    def times(self, other: Polynomial) -> Polynomial:
        terms: dict[Monomial, int] = {}
        for first, left in self.terms.items():
            for second, right in other.terms.items():
                _add_term(terms, tuple(sorted(first + second, key=_number_of)), left * right)
        return Polynomial(terms)

    def symbols(self, kind: int) -> list[Symbol]:
        found = {symbol: None for monomial in self.terms for symbol in monomial if symbol.kind == kind}
        return sorted(found, key=_number_of)

    def coefficient(self, symbol: Symbol) -> Polynomial:
        """What multiplies the symbol."""
        terms: dict[Monomial, int] = {}
        for monomial, coefficient in self.terms.items():
            if symbol in monomial:
                index = monomial.index(symbol)
                terms[monomial[:index] + monomial[index + 1 :]] = coefficient
        return Polynomial(terms)

    def without(self, symbol: Symbol) -> Polynomial:
        return Polynomial({monomial: each for monomial, each in self.terms.items() if symbol not in monomial})

    def substituted(self, symbol: Symbol, value: Polynomial) -> Polynomial:
        """For a symbol that stands at most once in each term."""
        return self.without(symbol).plus(self.coefficient(symbol).times(value))

    def is_linear(self) -> bool:
        """Whether no term has two symbols that change in the nest."""
        for monomial in self.terms:
            if len([symbol for symbol in monomial if symbol.kind != PARAMETER]) > 1:
                return False
        return True

    def bounds(self) -> tuple[int, int]:
        least = greatest = 0
        for monomial, coefficient in self.terms.items():
            low = high = coefficient
            for symbol in monomial:
                corners = [low * symbol.low, low * symbol.high, high * symbol.low, high * symbol.high]
                low, high = min(corners), max(corners)
            least += low
            greatest += high
        return least, greatest


def _add_term(terms: dict[Monomial, int], monomial: Monomial, amount: int) -> None:
    total = terms.get(monomial, 0) + amount
    if total:
        terms[monomial] = total
    else:
        terms.pop(monomial, None)


def number(value: int) -> Polynomial:
    return Polynomial({(): value} if value else {})


def single(symbol: Symbol) -> Polynomial:
    return Polynomial({(symbol,): 1})


def trip_mask(polynomial: Polynomial) -> int:
    mask = 0
    for monomial in polynomial.terms:
        for symbol in monomial:
            mask |= symbol.mask
    return mask


ZERO: Final = number(0)
