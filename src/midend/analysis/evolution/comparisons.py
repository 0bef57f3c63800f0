"""The number of trips for which one comparison keeps a loop going.

The counter is a recurrence of the loop. `!=` is a linear congruence. An ordered comparison is a division, if the
counter cannot jump over its bound and wrap. Proofs are made where the test stands: what holds there of invariant
values may be assumed, since a count means nothing to a run that never makes the test.
"""

from __future__ import annotations

from typing import final

from midend.analysis.evolution.counts import NO_LIMIT, ExitCount, lesser_limit
from midend.analysis.evolution.expression import (
    CONSTANT,
    PRODUCT,
    SIGN_EXTEND,
    UMAX,
    UMIN,
    VSCALE,
    ZERO_EXTEND,
    Expression,
    NoAnswer,
)
from midend.analysis.evolution.iteration import at_entry, is_computable
from midend.analysis.evolution.linear import Form, at_least, at_most, atom_form, greatest, least
from midend.analysis.evolution.polynomials import always_passes, first_failure
from midend.analysis.evolution.readings import highest, lowest
from midend.analysis.evolution.scope import Prover
from midend.analysis.evolution.termination import Obstacle, SoleExit
from midend.analysis.facts.values import is_never_poison, is_power_of_two
from midend.cfg.loops import Loop
from midend.ir import predicates
from midend.ir.block import Block
from midend.ir.value import Value
from midend.support.integers import exact_log2, mask, multiplicative_inverse, trailing_zeros


@final
class ComparisonSolver:
    """For the comparisons that decide one exit."""

    def __init__(self, session: Prover, loop: Loop, exiting: Block) -> None:
        self.session = session
        self.algebra = session.algebra
        self.loop = loop
        self.exiting = exiting
        self.scope = session.private_scope(exiting, None)
        # Whether the comparison in hand is all that can make the branch leave.
        self.decides_alone = True
        self._witness: SoleExit | Obstacle | None = None

    def unknown(self, template: str, subjects: list[Expression | Value]) -> ExitCount:
        return ExitCount(self.exiting, NoAnswer(self.session.function, template, subjects))

    def never(self) -> ExitCount:
        count = self.unknown("the exit from {} is never taken", [self.exiting])
        count.is_never_taken = True
        return count

    def constant(self, width: int, number: int) -> ExitCount:
        return ExitCount(self.exiting, self.algebra.constant(max(width, number.bit_length()), number))

    def counted(self, count: Expression, limit: int = NO_LIMIT) -> ExitCount:
        if count.kind != CONSTANT:
            if limit != 0:
                most = greatest(self.scope.form(count, False), 0)
                limit = lesser_limit(limit, min(max(most, 0), mask(count.width)))
            if limit == 0:
                return self.constant(count.width, 0)
        return ExitCount(self.exiting, count, None, limit)

    def _obstacle(self, must_fire: bool) -> Obstacle | None:
        """What keeps this comparison from being the sole exit, or with `must_fire` one that has to be taken."""
        if not self.decides_alone:
            return Obstacle("the test in {} has other parts", self.exiting, self.exiting.terminator)
        if self._witness is None:
            self._witness = self.session.termination.sole_exit(self.loop, self.exiting)
        witness = self._witness
        if isinstance(witness, Obstacle):
            return witness
        return witness.obstacle_to_ending if must_fire else None

    def _is_sole(self) -> bool:
        return self._obstacle(False) is None

    def _must_fire(self) -> bool:
        return self._obstacle(True) is None

    def _blocked(
        self, template: str, subjects: list[Expression | Value], must_fire: bool = True
    ) -> ExitCount:
        """No count because of a doubt, together with what prevents arguing the doubt away."""
        obstacle = self._obstacle(must_fire)
        if obstacle is None:
            return self.unknown(template, subjects)
        return self.unknown(f"{template}, and {obstacle.template}", [*subjects, obstacle.subject])

    def solve(self, predicate: int, left: Expression, right: Expression) -> ExitCount:
        """The count for a loop that goes on while `left predicate right`."""
        loop = self.loop
        if left.is_invariant(loop) or (right.loop is loop and left.loop is not loop):
            predicate, left, right = predicates.swapped(predicate), right, left
        if left.is_invariant(loop):
            return self._invariant(predicate, left, right)
        if left.loop is loop and right.kind == CONSTANT:
            trips = first_failure(predicate, left, right.constant)
            if trips >= 0:
                return self.constant(left.width, trips)
            if always_passes(predicate, left, right.constant):
                return self.never()
        count = self._varying(predicate, left, right)
        if isinstance(count.exact, NoAnswer) and is_computable(left, loop) and is_computable(right, loop):
            first = at_entry(self.algebra, left, loop), at_entry(self.algebra, right, loop)
            if self.scope.follows(predicates.inverse(predicate), first[0], first[1]):
                return self.constant(left.width, 0)
        return count

    def _invariant(self, predicate: int, left: Expression, right: Expression) -> ExitCount:
        stays = self.scope.decide(predicate, left, right)
        if stays is None and not self._must_fire():
            return self._blocked("the test of {} against {} is the same on every trip", [left, right])
        return self.never() if stays else self.constant(left.width, 0)

    def _varying(self, predicate: int, left: Expression, right: Expression) -> ExitCount:
        if (left.kind == ZERO_EXTEND or left.kind == SIGN_EXTEND) and left.operands[0].loop is self.loop:
            return self._extended(predicate, left, right)
        if predicates.is_equality(predicate):
            difference = self.algebra.subtract(left, right)
            if difference.is_invariant(self.loop):
                return self._invariant(predicate, difference, self.algebra.constant(left.width, 0))
            if difference.loop is not self.loop or not difference.is_affine:
                return self._no_counter(right if left.loop is self.loop and left.is_affine else left)
            if predicate == predicates.EQ:
                return self._while_zero(difference)
            return self._until_zero(difference, left if right.is_invariant(self.loop) else difference)
        if left.loop is not self.loop or not left.is_affine:
            return self._no_counter(left)
        if right.loop is self.loop and right.is_affine:
            return self._closing(predicate, left, right)
        return self._ordered(predicate, left, right)

    def _no_counter(self, tested: Expression) -> ExitCount:
        return self.unknown("the test depends on {}, which does not change by a fixed stride", [tested])

    def _extended(self, predicate: int, left: Expression, right: Expression) -> ExitCount:
        """Compare an extended counter in its own type, if the bound fits there."""
        counter = left.operands[0]
        signed = left.kind == SIGN_EXTEND
        low, high = self.scope.bounds(right, signed)
        fits = lowest(counter.width, signed) <= low and high <= highest(counter.width, signed)
        if not fits and right.is_invariant(self.loop) and self._must_fire():
            # With a bound out of reach the test never fires, unless the bound lies behind the counter.
            if predicate == predicates.NE:
                fits = True
            elif predicate != predicates.EQ:
                view = predicates.is_signed(predicate)
                low, high = self.scope.bounds(right, view)
                if view or not signed:
                    less = predicates.is_less(predicate)
                    fits = (
                        low >= lowest(counter.width, signed)
                        if less
                        else high <= highest(counter.width, signed)
                    )
        if not fits:
            return self._blocked("the counter {} may wrap before it reaches {}", [counter, right])
        narrow = predicate if signed else predicates.to_unsigned(predicate)
        return self.solve(narrow, counter, self.algebra.truncate(right, counter.width))

    def _while_zero(self, difference: Expression) -> ExitCount:
        start, step = difference.operands
        one = self.algebra.constant(start.width, 1)
        if not self.scope.is_non_zero(step):
            return self.unknown("the stride {} may be zero", [step])
        return self.counted(self.algebra.subtract(one, self.scope.extreme(False, False, one, start)))

    def _slope(self, counter: Expression, signed: bool) -> Form | None:
        """The mathematical stride of a counter that has not wrapped by the time of the test."""
        return self.scope.readings.slope(self.scope.form(counter, signed), self.loop)

    def _until_zero(self, difference: Expression, counter: Expression) -> ExitCount:
        algebra = self.algebra
        start, step = difference.operands
        width = start.width
        if step.equals(1) or step.equals(-1):
            return self.counted(algebra.negate(start) if step.equals(1) else start)
        if step.kind == CONSTANT and self.scope.trailing_zeros(start) >= trailing_zeros(step.constant, width):
            if exact_log2(abs(step.signed)) >= 0:
                return self._straight_to_zero(start, step, step.signed < 0)
        for signed in (False, True):
            slope = self._slope(counter, signed)
            # The counter cannot go round, and nothing else ends the loop: so it heads straight for its goal.
            if slope is not None and (at_least(slope, 0) or at_most(slope, 0)) and self._is_sole():
                if not self.scope.is_non_zero(step) and not self._must_fire():
                    return self._blocked("the stride {} may be zero", [step])
                return self._straight_to_zero(start, step, not at_least(slope, 0))
        if step.kind == CONSTANT:
            return self._congruence(start, step)
        for down in (False, True):
            if self._is_power_of_two(algebra.negate(step) if down else step) and self._must_fire():
                return self._straight_to_zero(start, step, down)
        if not self.scope.is_non_zero(step):
            return self._blocked("the stride {} may be zero", [step])
        return self._blocked("the counter {} may step over its goal", [counter], False)

    def _straight_to_zero(self, start: Expression, step: Expression, down: bool) -> ExitCount:
        distance = start if down else self.algebra.negate(start)
        stride = self.algebra.negate(step) if down else step
        return self.counted(self.scope.divide(distance, self._never_zero(stride)))

    def _never_zero(self, stride: Expression) -> Expression:
        if self.scope.is_non_zero(stride):
            return stride
        return self.algebra.extreme(UMAX, [self.algebra.constant(stride.width, 1), stride])

    def _congruence(self, start: Expression, step: Expression) -> ExitCount:
        """The least k with `start + step * k == 0`. There is one if `start` has the step's factors of two."""
        algebra = self.algebra
        width = start.width
        twos = trailing_zeros(step.constant, width)
        if self.scope.trailing_zeros(start) < twos:
            if start.kind == CONSTANT:
                return self.never()
            if not self._must_fire():
                return self._blocked("the distance {} may not be a multiple of the stride {}", [start, step])
        multiple = algebra.scale(start, -multiplicative_inverse(step.constant >> twos, width))
        return self.counted(algebra.divide(multiple, algebra.constant(width, 1 << twos)))

    def _is_power_of_two(self, stride: Expression) -> bool:
        """Or zero. Such a counter meets every value that it can ever have before it wraps."""
        if stride.kind == CONSTANT:
            return stride.constant & (stride.constant - 1) == 0
        if stride.kind == PRODUCT or stride.kind == ZERO_EXTEND:
            return all(self._is_power_of_two(operand) for operand in stride.operands)
        if stride.kind == VSCALE:
            return bool(self.session.function.stated.vscale_range)
        return stride.value is not None and is_power_of_two(stride.value, True)

    def _closing(self, predicate: int, left: Expression, right: Expression) -> ExitCount:
        """Two counters that approach each other by constant strides."""
        if not predicates.is_less(predicate):
            predicate, left, right = predicates.swapped(predicate), right, left
        signed = predicates.is_signed(predicate)
        strict = predicates.is_strict(predicate)
        speed = 0
        if strict and left.operands[1].equals(1) and right.operands[1].equals(-1):
            speed = 2
        else:
            rising, falling = self._slope(left, signed), self._slope(right, signed)
            if rising is not None and falling is not None and not rising.atoms and not falling.atoms:
                speed = rising.constant - falling.constant
        if not strict or not 0 < speed <= mask(left.width):
            return self.unknown("both {} and {} move, and may wrap or never meet", [left, right])
        start = left.operands[0]
        distance = self.algebra.subtract(self.scope.extreme(signed, True, start, right.operands[0]), start)
        return self.counted(self._round_up(distance, self.algebra.constant(left.width, speed)))

    def _ordered(self, predicate: int, counter: Expression, bound: Expression) -> ExitCount:
        """All is said for a counter that rises to its bound; `sign` mirrors it for one that falls."""
        algebra, scope = self.algebra, self.scope
        signed = predicates.is_signed(predicate)
        sign = 1 if predicates.is_less(predicate) else -1
        slack = 0 if predicates.is_strict(predicate) else 1
        width = counter.width
        stride = algebra.scale(counter.operands[1], sign)
        fixed = bound.is_invariant(self.loop)
        edge = highest(width, signed) if sign > 0 else -lowest(width, signed)
        goal = scope.form(bound, signed).times(sign).plus(slack)
        slope = self._slope(counter, signed)
        if slope is not None:
            slope = slope.times(sign)
            if not at_least(slope, 0) and not (fixed and self._is_sole()):
                # Were it the sole exit, a counter that runs away from its bound could not pass the first test.
                return self._blocked(
                    "the stride {} may lead away from the bound", [counter.operands[1]], False
                )
        elif not at_most(goal.combine(1, scope.form(stride, False), 1), edge + 1):
            if not fixed or not self._is_power_of_two(stride) or not self._must_fire():
                if not fixed:
                    return self.unknown("the bound {} changes in the loop", [bound])
                if self._is_power_of_two(stride):
                    return self._blocked("the counter {} may wrap before it passes {}", [counter, bound])
                return self.unknown("the counter {} may wrap before it passes {}", [counter, bound])
        if not scope.is_non_zero(stride):
            if not fixed:
                return self.unknown("the stride {} may be zero, and the bound {} changes", [stride, bound])
            if not self._must_fire():
                return self._blocked("the stride {} may be zero", [counter.operands[1]])
        first = self._first_value(counter, signed).times(sign)
        # A counter that cannot wrap shows, if it must leave here, that its goal is in range.
        beyond = (
            slack > 0 and slope is not None and not at_most(goal, edge) and not (fixed and self._is_sole())
        )
        limit = self._constant_limit(first, goal, stride, edge + int(beyond))
        last_trip = scope.readings.counter(self.loop).high
        if last_trip < limit and self._is_sole():
            limit = last_trip
        if not fixed:
            answer = NoAnswer(self.session.function, "the bound {} changes in the loop", [bound])
            if beyond:
                return ExitCount(self.exiting, answer, None, limit)
            farthest = algebra.constant(width, sign * min(greatest(goal, -edge), edge))
            maximum = self._trips(counter.operands[0], farthest, stride, signed, sign)
            return ExitCount(self.exiting, answer, maximum, limit)
        start = counter.operands[0]
        if beyond:
            if at_least(first, edge - mask(width) + 1):
                return self.counted(
                    self._trips(algebra.offset(start, -sign), bound, stride, signed, sign), limit
                )
            wide = 2 * max(width, 2)
            start, bound = scope.extend(start, wide, signed), scope.extend(bound, wide, signed)
            stride, signed = algebra.extend(stride, wide, False), True
        end = algebra.offset(bound, sign * slack)
        return self.counted(
            self._shortest_formula(start, end, stride, signed, sign, goal.minus(first)), limit
        )

    def _first_value(self, counter: Expression, signed: bool) -> Form:
        """Its form on the first trip. The test is made on every trip, so what holds of it held then."""
        form = self.scope.form(counter, signed)
        slope = self.scope.readings.slope(form, self.loop)
        trips = atom_form(self.scope.readings.counter(self.loop))
        travel = None if slope is None else self.scope.readings.multiply(slope, trips)
        return self.scope.form(counter.operands[0], signed) if travel is None else form.minus(travel)

    def _constant_limit(self, first: Form, goal: Form, stride: Expression, edge: int) -> int:
        distance = min(greatest(goal.minus(first), 0), edge - least(first, edge))
        return -(-max(distance, 0) // max(self.scope.bounds(stride, False)[0], 1))

    def _shortest_formula(
        self, start: Expression, end: Expression, stride: Expression, signed: bool, sign: int, gap: Form
    ) -> Expression:
        """Guards often show that the gap from start to end is not negative, or is less than a stride short."""
        algebra = self.algebra
        distance = algebra.scale(algebra.subtract(end, start), sign)
        if at_least(gap, 1):
            return algebra.offset(
                self.scope.divide(algebra.offset(distance, -1), self._never_zero(stride)), 1
            )
        padded = gap.combine(1, self.scope.form(stride, False), 1).plus(-1)
        if (
            self._may_pad_with(stride, distance)
            and at_least(padded, 0)
            and at_most(padded, mask(start.width))
        ):
            return self.scope.divide(algebra.offset(algebra.add(distance, stride), -1), stride)
        if at_least(gap, 0):
            return self._round_up(distance, stride)
        return self._trips(start, end, stride, signed, sign)

    def _trips(
        self, start: Expression, end: Expression, stride: Expression, signed: bool, sign: int
    ) -> Expression:
        last = self.scope.extreme(signed, sign > 0, start if sign > 0 else end, end if sign > 0 else start)
        return self._round_up(self.algebra.scale(self.algebra.subtract(last, start), sign), stride)

    def _may_pad_with(self, stride: Expression, distance: Expression) -> bool:
        """A loop that leaves at once may have a stride that is poison, and its count must not be."""
        for part in stride.parts():
            if (
                part.value is not None
                and not part.draws_only_on(distance)
                and not is_never_poison(part.value)
            ):
                return False
        return self.scope.is_non_zero(stride)

    def _round_up(self, distance: Expression, stride: Expression) -> Expression:
        algebra = self.algebra
        if stride.equals(1) or distance.equals(0):
            return distance
        padded = self.scope.form(distance, False).combine(1, self.scope.form(stride, False), 1)
        if self._may_pad_with(stride, distance) and at_most(padded, 1 << distance.width):
            return self.scope.divide(algebra.offset(algebra.add(distance, stride), -1), stride)
        # The usual `(distance + stride - 1) / stride` could overflow.
        some = algebra.extreme(UMIN, [algebra.constant(distance.width, 1), distance])
        return algebra.add(algebra.divide(algebra.subtract(distance, some), self._never_zero(stride)), some)
