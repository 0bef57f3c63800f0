"""From the branches that leave a loop to its counts.

A condition is taken apart into comparisons. One that has no closed form may still be run, if it is short and
constant, or be bounded, if it tests a value that is shifted out. The loop's count is the least of its exits'.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.comparisons import ComparisonSolver
from midend.analysis.evolution.counts import NO_LIMIT, ExitCount, LoopCounts, lesser_limit
from midend.analysis.evolution.expression import (
    CONSTANT,
    LARGEST_SIZE,
    PTRTOINT,
    SEQUENTIAL_UMIN,
    UMIN,
    Expression,
    NoAnswer,
)
from midend.analysis.evolution.points import Junction, as_junction, has_expression, is_negation
from midend.analysis.evolution.promises import checked_call
from midend.analysis.evolution.readings import WIDEST_RECURRENCE
from midend.analysis.evolution.scope import Prover
from midend.analysis.evolution.simulation import MOST_TRIPS, Simulation
from midend.analysis.evolution.termination import runs_on_every_trip
from midend.cfg.loops import Loop
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.constants import ConstantInt
from midend.ir.flags import NSW, SAMESIGN
from midend.ir.instructions import Compare, Phi, Switch
from midend.ir.value import Value
from midend.semantics.arithmetic import integer_compare
from midend.semantics.intrinsics import OVERFLOW_INTRINSICS
from midend.support.budget import Budget
from midend.support.integers import mask
from midend.support.ranges import Range

_MOST_COMPARISONS: Final = Budget("evolution.exits: most comparisons", 12)
_MOST_EXITS: Final = Budget("evolution.exits: most exits", 64)


def count_loop(session: Prover, loop: Loop) -> LoopCounts:
    exits: list[ExitCount] = []
    for exiting in loop.exiting_blocks():
        if _MOST_EXITS.has_room(len(exits)) or exiting is loop.latch():
            exits.append(_count_exit(session, loop, exiting))
        else:
            exits.append(ExitCount(exiting, NoAnswer(session.function, "the loop has too many exits")))
    taken = [each for each in exits if not each.is_never_taken]
    maxima = [each.maximum for each in taken if each.maximum is not None]
    maximum = _least(session, maxima, True) if maxima else None
    for each in taken:
        if isinstance(each.exact, NoAnswer):
            if maximum is not None and maximum.equals(0):
                break
            return LoopCounts(exits, each.exact, maximum)
    if maximum is None:
        return LoopCounts(exits, NoAnswer(session.function, "no branch ever leaves the loop"), None)
    if maximum.size > LARGEST_SIZE:
        return LoopCounts(exits, NoAnswer(session.function, "the formula is too large"), None)
    return LoopCounts(exits, maximum, maximum)


def _least(session: Prover, counts: list[Expression], in_order: bool) -> Expression:
    """The least of some counts. Taken `in_order`, a later one may be poison if an earlier one is zero."""
    algebra = session.algebra
    if len(counts) == 1:
        return counts[0]
    width = max(count.width for count in counts)
    if any(count.equals(0) for count in counts):
        return algebra.constant(width, 0)
    wide = [algebra.extend(count, width, False) for count in counts]
    return algebra.extreme(SEQUENTIAL_UMIN if in_order else UMIN, wide)


def _count_exit(session: Prover, loop: Loop, exiting: Block) -> ExitCount:
    branch = exiting.terminator
    session.memo.read(branch)
    function = session.function
    if branch.opcode != op.BR and branch.opcode != op.SWITCH:
        return ExitCount(
            exiting, NoAnswer(function, f"the {branch.opname} in {{}} may leave the loop", [exiting])
        )
    condition = branch.operands[0]
    stays_if = loop.contains(branch.successors[0])
    is_idle = (
        branch.opcode == op.BR and isinstance(condition, ConstantInt) and bool(condition.value) == stays_if
    )
    if not is_idle and not runs_on_every_trip(loop, exiting):
        return ExitCount(exiting, NoAnswer(function, "the test in {} is not made on every trip", [exiting]))
    analysis = _ExitAnalysis(session, loop, exiting)
    count = analysis.switch(branch) if isinstance(branch, Switch) else analysis.condition(condition, stays_if)
    if count.maximum is None and count.constant_maximum != NO_LIMIT:
        width = max(count.constant_maximum.bit_length(), 32)
        count.maximum = session.algebra.constant(width, count.constant_maximum)
    return count


@final
class _ExitAnalysis:
    def __init__(self, session: Prover, loop: Loop, exiting: Block) -> None:
        self.session = session
        self.loop = loop
        self.exiting = exiting
        self.solver = ComparisonSolver(session, loop, exiting)
        self.budget = _MOST_COMPARISONS.size

    def condition(self, value: Value, stays_if: bool) -> ExitCount:
        solver = self.solver
        self.session.memo.read(value)
        self.budget -= 1
        if isinstance(value, ConstantInt):
            return solver.never() if bool(value.value) == stays_if else solver.constant(1, 0)
        if self.budget < 0:
            return solver.unknown("the test in {} has too many parts", [self.exiting])
        if is_negation(value):
            return self.condition(value.operands[0], not stays_if)
        junction = as_junction(value)
        checked = checked_call(value, 1)
        if junction is not None:
            count = self._junction(junction, stays_if)
        elif isinstance(value, Compare) and has_expression(value.operands[0]):
            count = self._compare(value, stays_if)
        elif checked is not None and isinstance(checked.operands[1], ConstantInt):
            count = self._overflow(checked, checked.operands[1], stays_if)
        else:
            expected = self.session.algebra.constant(1, int(stays_if))
            count = solver.solve(predicates.EQ, self._operand(value), expected)
        if isinstance(count.exact, NoAnswer) and not count.is_never_taken:
            return self._simulate(value, stays_if) or count
        return count

    def _operand(self, value: Value) -> Expression:
        return self.session.settled(value, self.exiting)

    def _junction(self, junction: Junction, stays_if: bool) -> ExitCount:
        solver = self.solver
        either_leaves = junction.is_and == stays_if
        for neutral, other in ((junction.left, junction.right), (junction.right, junction.left)):
            if isinstance(neutral, ConstantInt):
                return self.condition(other if bool(neutral.value) == junction.is_and else neutral, stays_if)
        alone = solver.decides_alone
        solver.decides_alone = False
        left = self.condition(junction.left, stays_if)
        right = self.condition(junction.right, stays_if)
        solver.decides_alone = alone
        if either_leaves:
            return self._earlier(left, right, junction.lazy)
        if left.is_never_taken or right.is_never_taken:
            return solver.never()
        # Each part first asks to leave at its count. Later it may or may not.
        if left.exact is right.exact:
            return left
        return solver.unknown("the loop leaves from {} only when two tests agree", [self.exiting])

    def _earlier(self, left: ExitCount, right: ExitCount, lazy: bool) -> ExitCount:
        if left.is_never_taken or right.is_never_taken:
            return right if left.is_never_taken else left
        maxima = [each.maximum for each in (left, right) if each.maximum is not None]
        maximum = _least(self.session, maxima, lazy) if maxima else None
        limit = lesser_limit(left.constant_maximum, right.constant_maximum)
        if limit == 0:
            return self.solver.constant(1 if maximum is None else maximum.width, 0)
        for each in (left, right):
            if isinstance(each.exact, NoAnswer):
                return ExitCount(self.exiting, each.exact, maximum, limit)
        assert maximum is not None
        return ExitCount(self.exiting, maximum, None, limit)

    def switch(self, switch: Switch) -> ExitCount:
        solver = self.solver
        default_stays = self.loop.contains(switch.successors[0])
        cases = [
            switch.operands[index]
            for index in range(1, len(switch.operands))
            if self.loop.contains(switch.successors[index]) != default_stays
        ]
        tested = self._operand(switch.operands[0])
        if len(cases) > (_MOST_COMPARISONS.size if default_stays else 1):
            return solver.unknown("the switch in {} has too many cases that matter", [self.exiting])
        solver.decides_alone = len(cases) == 1
        count = solver.never()
        for case in cases:
            part = solver.solve(
                predicates.NE if default_stays else predicates.EQ, tested, self._operand(case)
            )
            count = self._earlier(count, part, False)
        return count

    def _compare(self, test: Compare, stays_if: bool) -> ExitCount:
        session, solver = self.session, self.solver
        predicate = test.predicate if stays_if else predicates.inverse(test.predicate)
        left, right = self._operand(test.operands[0]), self._operand(test.operands[1])
        if not session.can_compare(left, right) or left.width > WIDEST_RECURRENCE:
            return solver.unknown("{} and {} cannot be compared as plain numbers", [left, right])
        left, right = session.algebra.to_integer(left), session.algebra.to_integer(right)
        count = solver.solve(predicate, left, right)
        if count.maximum is not None and not session.has_plain_address(test.operands[0].type):
            if any(part.kind == PTRTOINT for part in count.maximum.parts()):
                return solver.unknown("the count would need the address of {}", [test.operands[0]])
        if isinstance(count.exact, NoAnswer) and not count.is_never_taken:
            if test.flags & SAMESIGN and predicates.is_unsigned(predicate):
                # The branch would be undefined if the two orders differed.
                if session.points.is_not_poison(test, self.exiting, True):
                    signed = solver.solve(predicates.to_signed(predicate), left, right)
                    count = signed if isinstance(signed.exact, Expression) else count
            if count.constant_maximum == NO_LIMIT and right.kind == CONSTANT:
                count.constant_maximum = self._shift_limit(predicate, test.operands[0], right.constant)
        return count

    def _overflow(self, call: Call, amount: ConstantInt, stays_if: bool) -> ExitCount:
        """An operation with a constant overflows exactly when its other operand is outside one interval."""
        self.session.memo.read(call)
        algebra = self.session.algebra
        opcode, flag = OVERFLOW_INTRINSICS[call.intrinsic]
        width = amount.type.width
        safe = Range.no_wrap_region(op.NAMES[opcode], Range.single(amount.value, width), flag == NSW)
        if safe.is_full:
            return self.solver.constant(width, 0) if stays_if else self.solver.never()
        shifted = algebra.offset(self._operand(call.operands[0]), -safe.lower)
        predicate = predicates.UGE if stays_if else predicates.ULT
        return self.solver.solve(predicate, shifted, algebra.constant(width, safe.size))

    def _simulate(self, condition: Value, stays_if: bool) -> ExitCount | None:
        simulation = Simulation(self.session, self.loop, condition)
        if simulation.is_possible:
            for trips in range(MOST_TRIPS):
                outcome = simulation.current()
                if outcome < 0:
                    break
                if bool(outcome) != stays_if:
                    return self.solver.constant(32, trips)
                simulation.advance()
        return None

    def _shift_limit(self, predicate: int, tested: Value, bound: int) -> int:
        """A value that is shifted on every trip ends as 0 or -1. If that fails the test, the loop has left."""
        latch = self.loop.latch()
        phi = tested.operands[0] if tested.row.is_shift else tested
        if latch is None or not isinstance(phi, Phi) or phi.block is not self.loop.header:
            return NO_LIMIT
        shift = phi.value_from(latch)
        if not shift.row.is_shift or shift.operands[0] is not phi:
            return NO_LIMIT
        if tested is not phi and tested.opcode != shift.opcode:
            return NO_LIMIT
        for value in (phi, shift, tested):
            self.session.memo.read(value)
        amount = self.solver.scope.bounds(self._operand(shift.operands[1]), False)[0]
        width = phi.type.width
        finals = [0]
        if shift.opcode == op.ASHR:
            entering = self.loop.entering_block()
            low, high = -1, 0
            if entering is not None:
                low, high = self.solver.scope.bounds(self._operand(phi.value_from(entering)), True)
            finals = ([0] if high >= 0 else []) + ([mask(width)] if low < 0 else [])
        if amount == 0 or any(integer_compare(predicate, 0, value, bound, width) for value in finals):
            return NO_LIMIT
        return -(-width // amount)
