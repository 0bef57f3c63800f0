"""When a linear or quadratic recurrence of constants first fails a comparison with a constant.

The values that pass form one interval on the circle of 2**width numbers. Over the integers the recurrence is a
parabola, so the first trip on which it leaves a copy of that interval is found by bisection on each side of the
vertex. If it has jumped into another copy, the search goes on from there, a few times.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.evolution.expression import CONSTANT, Expression
from midend.ir import predicates
from midend.support.budget import Budget
from midend.support.ranges import Range

_MOST_JUMPS: Final = Budget("evolution.polynomials: most jumps", 24)


def first_failure(predicate: int, recurrence: Expression, bound: int) -> int:
    """The number of trips that pass `recurrence predicate bound` before one fails; -1 if that is not found."""
    operands = recurrence.operands
    if len(operands) > 3 or any(operand.kind != CONSTANT for operand in operands):
        return -1
    width = recurrence.width
    passing = Range.allowed(predicates.name_of(predicate), Range.single(bound, width))
    if passing.is_full:
        return -1
    value = (operands[0].constant - passing.lower) % (1 << width)
    step = operands[1].signed
    growth = operands[2].signed if len(operands) == 3 else 0
    trips = 0
    for _ in range(_MOST_JUMPS.size):
        if value >= passing.size:
            return trips
        more = _first_outside(value, step, growth, passing.size)
        trips += more
        value = _value_at(value, step, growth, more) % (1 << width)
        step += growth * more
    _MOST_JUMPS.run_out()
    return -1


def always_passes(predicate: int, recurrence: Expression, bound: int) -> bool:
    """Whether an affine recurrence of constants goes round and round among values that all pass."""
    if not recurrence.is_affine or any(operand.kind != CONSTANT for operand in recurrence.operands):
        return False
    start, step = recurrence.operands
    failing = Range.allowed(predicates.name_of(predicate), Range.single(bound, recurrence.width)).inverse()
    return (start.constant - failing.lower) % (step.constant & -step.constant) >= failing.size


def _value_at(start: int, step: int, growth: int, trips: int) -> int:
    return start + step * trips + growth * (trips * (trips - 1) // 2)


def _first_outside(start: int, step: int, growth: int, size: int) -> int:
    """The least k for which the value is not in [0, size). The start is, and the value does move."""
    if growth == 0:
        return (size - 1 - start) // step + 1 if step > 0 else start // -step + 1
    # The value is monotonic up to this trip, and again from it on.
    vertex = max(0, -(step // growth))
    inside, outside = 0, vertex
    if 0 <= _value_at(start, step, growth, vertex) < size:
        inside, outside = vertex, vertex + 1
        while 0 <= _value_at(start, step, growth, outside) < size:
            outside += outside - vertex
    while outside - inside > 1:
        middle = (inside + outside) // 2
        if 0 <= _value_at(start, step, growth, middle) < size:
            inside = middle
        else:
            outside = middle
    return outside
