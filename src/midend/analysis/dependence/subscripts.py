"""The equations under which two accesses of one object meet, with subscripts recovered from their offsets.

Each stride that multiplies a trip opens a dimension. That two offsets meet only if they agree in each dimension is
true when all that lies below a stride spans less than it. That is made a condition, so any split is sound.
"""

from __future__ import annotations

from math import gcd
from typing import Final, final

from midend.analysis.dependence.conditions import Conditions
from midend.analysis.dependence.inequalities import Row, combined, may_be_solved
from midend.analysis.dependence.polynomials import PARAMETER, TRIP, ZERO, Monomial, Polynomial, Symbol
from midend.analysis.dependence.tree import Step
from midend.support import monomials

# For a loop of the first access and one of the second: the least and the most that the second's trip is ahead.
Gaps = dict[tuple[Symbol, Symbol], tuple[int, int]]
UNBOUNDED: Final = 1 << 64
# A constant stride opens a dimension only if it is so many times the one below.
_LEAST_ROW: Final = 8
_SMALL: Final = 1 << 32
_FAR: Final = 1 << 58


@final
class _Dimension:
    def __init__(self, monomial: Monomial, factor: int) -> None:
        self.monomial = monomial
        self.factor = factor
        self.stride = Polynomial({monomial: factor})
        # The subscript of each of the two accesses.
        self.sides = [ZERO, ZERO]


@final
class Equations:
    """They hold under `conditions`. `is_exact` is false if the outcome hangs on the value of a parameter."""

    def __init__(self, first: Step, second: Step) -> None:
        self.first = first
        self.second = second
        self.conditions = Conditions()
        self.is_exact = True
        self._rows: list[Row] = []
        self._variables: dict[tuple[Monomial, int], int] = {}

    def admit(self, gaps: Gaps) -> bool:
        rows: list[Row] = []
        for (mine, theirs), (low, high) in gaps.items():
            gap = {self._variable((theirs,), 1): 1, self._variable((mine,), 0): -1}
            if low > -UNBOUNDED:
                rows.append(combined(gap, 1, {0: -low}, 1))
            if high < UNBOUNDED:
                rows.append(combined(gap, -1, {0: high}, 1))
        return may_be_solved(self._rows + rows)

    def _variable(self, monomial: Monomial, side: int) -> int:
        is_trip = len(monomial) == 1 and monomial[0].kind == TRIP
        key = (monomial, side if is_trip else 0)
        if monomial and key not in self._variables:
            variable = self._variables[key] = len(self._variables) + 1
            low, high = Polynomial({monomial: 1}).bounds()
            if low > -_SMALL:
                self._rows.append({variable: 1, 0: -low})
            if high < _SMALL:
                self._rows.append({variable: -1, 0: high})
            for limit in monomial[0].limits if is_trip else []:
                if all(len(each) <= 1 for each in limit.terms):
                    self._rows.append(combined(self._row(limit, side), 1, {variable: 1}, -1))
        return self._variables.get(key, 0)

    def _row(self, polynomial: Polynomial, side: int) -> Row:
        return {self._variable(monomial, side): each for monomial, each in polynomial.terms.items()}

    def state(self, dimensions: list[_Dimension]) -> bool:
        below = [ZERO, ZERO]
        for index, dimension in enumerate(dimensions):
            mine, theirs = dimension.sides
            if index and not self._spans_less(below, dimension.stride):
                return False
            for monomial, each in mine.minus(theirs).terms.items():
                if monomial and monomial[0].kind == PARAMETER:
                    self.is_exact = False
                    # Modulo 2**64 an odd multiple of a free number can be anything.
                    if len(dimensions) == 1 and abs(each) & (abs(each) - 1) and monomial[0].high >= _SMALL:
                        return False
            gap = combined(self._row(theirs, 1), 1, self._row(mine, 0), -1)
            self._rows.append(combined(gap, 1, {0: 0 if index else self.second.size - 1}, 1))
            self._rows.append(combined(gap, -1, {0: 0 if index else self.first.size - 1}, 1))
            below = [below[side].plus(dimension.sides[side].times(dimension.stride)) for side in range(2)]
        return True

    def _spans_less(self, below: list[Polynomial], stride: Polynomial) -> bool:
        for side, size in enumerate([self.first.size, self.second.size]):
            end = self.conditions.extreme(below[side], True)
            start = self.conditions.extreme(below[1 - side], False)
            if end is None or start is None:
                return False
            if not self.conditions.not_negative(stride.minus(end.minus(start)).offset(-size)):
                return False
        return True


def equations_for(first: Step, second: Step, splits_constants: bool) -> Equations | None:
    """For accesses with one anchor. None if their offsets cannot be compared in this way."""
    # What both offsets have cancels, and so need not be placed in any dimension.
    shared = Polynomial(
        {
            monomial: each
            for monomial, each in first.form.terms.items()
            if second.form.terms.get(monomial) == each and all(symbol.kind != TRIP for symbol in monomial)
        }
    )
    forms = [first.form.minus(shared), second.form.minus(shared)]
    dimensions = _dimensions(forms, splits_constants)
    if splits_constants and len([each for each in dimensions if not each.monomial]) == 1:
        return None
    for side in range(2):
        for monomial, each in forms[side].terms.items():
            _place(dimensions, side, monomial, each)
    equations = Equations(first, second)
    return equations if equations.state(dimensions) and _cannot_wrap(forms, equations.conditions) else None


def _cannot_wrap(forms: list[Polynomial], conditions: Conditions) -> bool:
    """Ask that each offset and stride be small. A form is right only modulo 2**64, where `16 * q` may be -16."""
    for form in forms:
        for monomial, each in form.terms.items():
            fixed = tuple([symbol for symbol in monomial if symbol.kind != TRIP])
            if fixed and not conditions.within(Polynomial({fixed: each}), -_FAR, _FAR):
                return False
    return True


def _dimensions(forms: list[Polynomial], splits_constants: bool) -> list[_Dimension]:
    """From the lowest. A stride that outer loops step by is taken to be the larger."""
    factors: dict[Monomial, int] = {}
    outermost: dict[Monomial, int] = {}
    constants: set[int] = set()
    for form in forms:
        for trip in form.symbols(TRIP):
            for monomial, each in form.coefficient(trip).terms.items():
                if monomial:
                    factors[monomial] = gcd(factors.get(monomial, 0), each)
                    outermost[monomial] = min(outermost.get(monomial, trip.number), trip.number)
                else:
                    constants.add(abs(each))
    dimensions = [_Dimension((), 1)]
    steps = sorted(constants) if splits_constants else []
    for index in range(1, len(steps)):
        if steps[index] >= _LEAST_ROW * steps[index - 1] and all(
            each % steps[index] == 0 for each in steps[index:]
        ):
            dimensions.append(_Dimension((), steps[index]))
    strides = list(factors)
    ranks = sorted([(len(each), -outermost[each], index) for index, each in enumerate(strides)])
    return dimensions + [_Dimension(strides[index], factors[strides[index]]) for _, _, index in ranks]


def _place(dimensions: list[_Dimension], side: int, monomial: Monomial, amount: int) -> None:
    stride = tuple([symbol for symbol in monomial if symbol.kind != TRIP])
    for dimension in reversed(dimensions):
        rest = monomials.quotient(monomial, dimension.monomial)
        if rest is None or (stride != monomial and stride != dimension.monomial):
            continue
        # A plain number is rounded to whole rows.
        times = (amount + dimension.factor // 2) // dimension.factor
        if times and (not monomial or amount % dimension.factor == 0):
            dimension.sides[side] = dimension.sides[side].plus(Polynomial({rest: times}))
            amount -= times * dimension.factor
