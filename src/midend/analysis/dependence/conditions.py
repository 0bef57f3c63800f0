"""What may be tested in front of a nest, so that an answer about it holds."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.dependence.polynomials import TRIP, Polynomial, Symbol, single
from midend.analysis.dependence.tree import Step
from midend.ir.value import Value

_ALL_TRIPS: Final = 1 << 48


class Condition:
    def key(self) -> object:
        raise NotImplementedError


@final
class Holds(Condition):
    """A boolean from outside the nest has this value."""

    def __init__(self, value: Value, truth: bool) -> None:
        self.value = value
        self.truth = truth

    def key(self) -> object:
        return self.value, self.truth


@final
class NotNegative(Condition):
    """A polynomial of parameters is zero or more, and they are so small that it can be computed exactly."""

    def __init__(self, polynomial: Polynomial) -> None:
        self.polynomial = polynomial

    def key(self) -> object:
        return self.polynomial.key()


@final
class Equals(Condition):
    def __init__(self, symbol: Symbol, value: int, truth: bool = True) -> None:
        self.symbol = symbol
        self.value = value
        self.truth = truth

    def key(self) -> object:
        return self.symbol, self.value, self.truth


@final
class Extent:
    """The bytes from `anchor + start` up to `anchor + end`. An anchor that the nest loads stands for all its values."""

    def __init__(self, anchor: Step, start: Polynomial, end: Polynomial) -> None:
        self.anchor = anchor
        self.start = start
        self.end = end

    def family(self) -> object:
        """The same for extents that differ by constants, which one test serves."""
        start, end = self.start, self.end
        return self.anchor.origin, start.offset(-start.constant).key(), end.offset(-end.constant).key()


@final
class Apart(Condition):
    def __init__(self, first: Extent, second: Extent) -> None:
        self.first = first
        self.second = second

    def key(self) -> object:
        return frozenset([self.first.family(), self.second.family()])


@final
class Outside(Condition):
    """`second + offset` lies neither `low`, nor `high`, nor any number between, of bytes after `first`."""

    def __init__(self, first: Step, second: Step, offset: Polynomial, low: int, high: int) -> None:
        self.first = first
        self.second = second
        self.offset = offset.offset(-offset.constant)
        self.low = low - offset.constant
        self.high = high - offset.constant

    def key(self) -> object:
        return self.first.origin, self.second.origin, self.offset.key()


@final
class Conditions:
    """All that is needed so far. Conditions of one key are joined into one that implies them."""

    def __init__(self) -> None:
        self.by_key: dict[object, Condition] = {}

    def copy(self) -> Conditions:
        copy = Conditions()
        copy.by_key = self.by_key.copy()
        return copy

    def all(self) -> list[Condition]:
        return list(self.by_key.values())

    def overlap_tests(self) -> int:
        return len([each for each in self.by_key.values() if isinstance(each, (Apart, Outside))])

    def add(self, condition: Condition) -> None:
        key = condition.key()
        old = self.by_key.get(key)
        if isinstance(old, Outside) and isinstance(condition, Outside):
            low, high = min(old.low, condition.low), max(old.high, condition.high)
            condition = Outside(old.first, old.second, old.offset, low, high)
        elif isinstance(old, Apart) and isinstance(condition, Apart):
            is_swapped = old.first.family() != condition.first.family()
            first = _hull(old.first, condition.second if is_swapped else condition.first)
            condition = Apart(first, _hull(old.second, condition.first if is_swapped else condition.second))
        self.by_key[key] = condition

    def take(self, other: Conditions) -> None:
        for condition in other.all():
            self.add(condition)

    def not_negative(self, polynomial: Polynomial) -> bool:
        """Ask that a linear polynomial be zero or more on every trip; False if that cannot be, or be tested."""
        least = self.extreme(polynomial, False)
        if least is None:
            return False
        low, high = least.bounds()
        if low < 0 <= high:
            self.add(NotNegative(least))
        return high >= 0

    def within(self, polynomial: Polynomial, low: int, high: int) -> bool:
        return self.not_negative(polynomial.offset(-low)) and self.not_negative(
            polynomial.scaled(-1).offset(high)
        )

    def extreme(self, polynomial: Polynomial, greatest: bool) -> Polynomial | None:
        """A bound over all trips, in parameters alone. It asks that those which multiply a trip be not negative."""
        while trips := polynomial.symbols(TRIP):
            trip = trips[-1]  # The innermost, whose last trip may depend on the others.
            terms = polynomial.coefficient(trip).terms
            pushing = Polynomial(
                {monomial: each for monomial, each in terms.items() if (each > 0) == greatest}
            )
            for monomial in terms:
                for symbol in monomial:
                    if symbol.low < 0:
                        self.add(NotNegative(single(symbol)))
            polynomial = polynomial.without(trip)
            if pushing.terms:
                if trip.last is None:
                    return None
                polynomial = polynomial.plus(pushing.times(trip.last))
        return polynomial

    def extent(self, access: Step) -> Extent | None:
        start, end = self.extreme(access.form, False), self.extreme(access.form, True)
        if start is None or end is None:
            return None
        # This also sees to it that the length does not overflow.
        span = end.minus(start)
        if span.bounds()[0] < 0 or span.bounds()[1] > _ALL_TRIPS:
            self.add(NotNegative(span))
        return Extent(access.operands[0], start, end.offset(access.size))


def _hull(first: Extent, second: Extent) -> Extent:
    start = first.start if first.start.constant <= second.start.constant else second.start
    return Extent(first.anchor, start, first.end if first.end.constant >= second.end.constant else second.end)
