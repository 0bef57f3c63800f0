"""Moving expressions in time: to the first trip of a loop, the next, the one before, or any given one."""

from __future__ import annotations

from math import comb, factorial

from midend.analysis.evolution.algebra import Algebra
from midend.analysis.evolution.expression import CONSTANT, Expression
from midend.cfg.loops import Loop
from midend.support.integers import multiplicative_inverse, trailing_zeros


def is_computable(expression: Expression, loop: Loop) -> bool:
    """Whether it changes in the loop through the loop's own recurrences alone, if at all."""
    if expression.loop is loop or expression.is_invariant(loop):
        return True
    if expression.value is not None or expression.loop is not None:
        return False
    for operand in expression.operands:
        if not is_computable(operand, loop):
            return False
    return True


def at_iteration(algebra: Algebra, expression: Expression, loop: Loop, count: Expression) -> Expression:
    """With the loop's recurrences evaluated after `count` back edges: an unsigned number of any width."""
    if not expression.has_recurrence:
        return expression
    if expression.loop is not loop:
        return algebra.rebuild(
            expression, [at_iteration(algebra, operand, loop, count) for operand in expression.operands]
        )
    terms = [expression.operands[0]]
    for degree in range(1, len(expression.operands)):
        choices = binomial(algebra, count, degree, expression.width)
        terms.append(algebra.multiply(expression.operands[degree], choices))
    return algebra.sum(terms)


def at_entry(algebra: Algebra, expression: Expression, loop: Loop) -> Expression:
    return at_iteration(algebra, expression, loop, algebra.constant(1, 0))


def binomial(algebra: Algebra, count: Expression, degree: int, width: int) -> Expression:
    """C(count, degree) modulo 2**width.

    The odd part of `degree!` has an inverse. Its power of two is divided out in a type with as many more bits.
    """
    if count.kind == CONSTANT:
        return algebra.constant(width, comb(count.constant, degree))
    divisor = factorial(degree)
    twos = trailing_zeros(divisor, divisor.bit_length())
    # Where `count - index` wraps, an earlier factor is zero.
    factors = [algebra.resize(algebra.offset(count, -index), width + twos) for index in range(degree)]
    shifted = algebra.divide(algebra.product(factors), algebra.constant(width + twos, 1 << twos))
    return algebra.scale(algebra.truncate(shifted, width), multiplicative_inverse(divisor >> twos, width))


def next_iteration(algebra: Algebra, expression: Expression, loop: Loop) -> Expression:
    """The post-increment form: with the loop's recurrences one trip ahead."""
    return _shifted(algebra, expression, loop, True)


def previous_iteration(algebra: Algebra, expression: Expression, loop: Loop) -> Expression:
    """The inverse of `next_iteration`."""
    return _shifted(algebra, expression, loop, False)


def _shifted(algebra: Algebra, expression: Expression, loop: Loop, forward: bool) -> Expression:
    if not expression.has_recurrence:
        return expression
    if expression.loop is not loop:
        return algebra.rebuild(
            expression, [_shifted(algebra, operand, loop, forward) for operand in expression.operands]
        )
    operands = expression.operands.copy()
    if forward:
        for index in range(len(operands) - 1):
            operands[index] = algebra.add(operands[index], operands[index + 1])
    else:
        for index in range(len(operands) - 2, -1, -1):
            operands[index] = algebra.subtract(operands[index], operands[index + 1])
    return algebra.recurrence(operands, loop)


def substitute(algebra: Algebra, expression: Expression, old: Expression, new: Expression) -> Expression:
    """With an unknown replaced. Inside a recurrence, `new` must be invariant in its loop."""
    if expression is old:
        return new
    if old.signature & ~expression.signature:
        return expression
    return algebra.rebuild(expression, [substitute(algebra, each, old, new) for each in expression.operands])
