"""Scalar evolution: the questions that passes and users ask.

The object follows edits. All that it knows is one entry of the function's memo, which is evicted when anything
that it read changes; inserting plain arithmetic evicts nothing. Expressions outlive that, and stay true for as
long as the values that they mention keep their meaning. Ask in batches all the same: plan, then commit.

Where a question takes `at`, the answer holds whenever that instruction runs. Ask at a terminator for the end of a
block, and at a preheader's for the way into a loop. The expressions must be those seen from there.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution import iteration
from midend.analysis.evolution.algebra import Algebra
from midend.analysis.evolution.counts import NO_LIMIT, CertainCount, ExitCount, LoopCounts, UpperBound
from midend.analysis.evolution.expression import CONSTANT, Expression, NoAnswer
from midend.analysis.evolution.points import has_expression
from midend.analysis.evolution.scope import Scope
from midend.analysis.evolution.session import Session
from midend.analysis.evolution.termination import Obstacle, SoleExit
from midend.cfg.loops import Loop
from midend.ir.block import Block
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.memo import Analysis, Entry, MemoTable
from midend.ir.types import Type
from midend.ir.value import Value
from midend.support.errors import MidendError, StaleAnalysisError

_LARGEST_TRIP_MULTIPLE: Final = 1 << 31


@final
class _Visit:
    """Entering gives the current session, and credits what is read meanwhile to its entry."""

    def __init__(self, function: Function, algebra: Algebra) -> None:
        self.function = function
        self.algebra = algebra
        self.table: MemoTable[Session] = MemoTable(function)
        self.entries: list[Entry] = []

    def held(self) -> Session:
        assert self.entries, "this question is for the inside of `with evolution:`"
        return self.table.answer(self.entries[-1])

    def __enter__(self) -> Session:
        table = self.table
        entry = table.find(self)
        if entry is None:
            if self.function.is_declaration:
                raise MidendError(f"{self.function.label()} has no body")
            entry = table.begin(self)
            table.memo.read_cfg()
            table.finish(entry, Session(self.function, self.algebra))
        table.memo.active.append(entry)
        self.entries.append(entry)
        return table.answer(entry)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        entry = self.entries.pop()
        active = self.table.memo.active
        while active and active.pop() is not entry:
            pass
        if error is not None:
            self.table.discard(self)


@final
class ScalarEvolution(Analysis):
    """Integers and pointers as functions of loop trips, and the trip counts of loops.

    `algebra` makes expressions. What is not known is a `NoAnswer`, which is false and has a `reason`.
    """

    def __init__(self, function: Function) -> None:
        self.function = function
        self.algebra = Algebra(function)
        self._visit = _Visit(function, self.algebra)

    def __enter__(self) -> ScalarEvolution:
        """Hold it open, so that scopes may be asked for and kept. Edit nothing meanwhile."""
        self._visit.__enter__()
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._visit.__exit__(kind, error, traceback)

    def scope(self, at: Instruction) -> Scope:
        """What holds whenever the instruction runs."""
        return self._visit.held().scope_of(at)

    def scope_on_entry(self, block: Block) -> Scope:
        """What holds before anything in the block has run, its assumptions included."""
        session = self._visit.held()
        return Scope(session, block, False, session.points.guards_on_entry(block))

    def scope_assuming(self, block: Block, conditions: list[Value], truth: bool) -> Scope:
        """A new scope at the end of a block, which may be told more. A condition that may be poison is left out."""
        session = self._visit.held()
        guards = session.points.guards(block, True)
        for condition in conditions:
            if isinstance(condition, Instruction) and session.points.is_not_poison(condition, block, True):
                session.points.add_condition(condition, truth, guards)
        return Scope(session, block, True, guards)

    def computed_by(self, expression: Expression) -> list[Instruction]:
        """The instructions found so far to have this expression."""
        return self._visit.held().computed_by(expression)

    def has_plain_address(self, type: Type) -> bool:
        return self._visit.held().has_plain_address(type)

    def can_compare(self, left: Expression, right: Expression) -> bool:
        return self._visit.held().can_compare(left, right)

    def value_after_trips(
        self, value: Instruction, loop: Loop, count: Expression | NoAnswer
    ) -> Expression | NoAnswer:
        """The value of an instruction on the trip that follows `count` back edges, if it runs on that trip."""
        return self._visit.held().value_after_trips(value, loop, count)

    def dormant_unknowns(
        self, value: Instruction, loop: Loop, count: Expression | NoAnswer, formula: Expression
    ) -> list[Expression]:
        """What must be frozen in the formula for a value after a loop."""
        return self._visit.held().dormant_unknowns(value, loop, count, formula)

    def expression(self, value: Value, block: Block | None = None) -> Expression:
        """The expression of an integer or a pointer: where it is defined, or for a user in `block`."""
        self._check_value(value)
        with self._visit as session:
            return session.expression(value) if block is None else session.seen_from(value, block)

    def _check_value(self, value: Value) -> None:
        value.check_alive()
        if not has_expression(value):
            raise MidendError(
                f"{value.label()} has type {value.type}; only integers and pointers have expressions"
            )
        if isinstance(value, Instruction) and value.function is not self.function:
            raise MidendError(f"{value.label()} is not in {self.function.label()}")

    def counts(self, loop: Loop) -> LoopCounts:
        """All counts of a loop and of its exits."""
        if loop.function is not self.function:
            raise MidendError(f"the loop at {loop.header.label()} is not in {self.function.label()}")
        with self._visit as session:
            return session.counts(loop)

    def backedge_count(self, loop: Loop) -> Expression | NoAnswer:
        """How often the back edge is taken, on the condition that the loop is left by a branch."""
        return self.counts(loop).exact

    def exit_count(self, loop: Loop, exiting: Block) -> ExitCount:
        """The count up to the exit from one block, if the loop is not left in another way before."""
        with self._visit as session:
            return session.exit_count(loop, exiting)

    def upper_bound(self, loop: Loop) -> UpperBound | NoAnswer:
        """A count that is never exceeded, however the loop is left."""
        counts = self.counts(loop)
        maximum = counts.maximum
        if maximum is None:
            assert isinstance(counts.exact, NoAnswer)
            return counts.exact
        limit = counts.constant_maximum
        return UpperBound(maximum, (1 << maximum.width) - 1 if limit == NO_LIMIT else limit)

    def certain_count(self, loop: Loop) -> CertainCount | NoAnswer:
        """The count of a loop that has no abnormal exit, and so is certain to run all its trips."""
        count = self.backedge_count(loop)
        if isinstance(count, NoAnswer):
            return count
        with self._visit as session:
            abnormal = session.termination.abnormal_exits(loop, True)
        return self.explain(abnormal[0]) if abnormal else CertainCount(count)

    def trip_multiple(self, loop: Loop) -> int:
        """A number, at most 2**31, that divides `backedge_count + 1`; 1 if there is no count."""
        count = self.backedge_count(loop)
        entering = loop.entering_block()
        if isinstance(count, NoAnswer) or entering is None:
            return 1
        trips = self.algebra.offset(count, 1)
        with self._visit as session:
            scope = session.edge_scope(entering, loop.header)
            multiple = count.constant + 1 if count.kind == CONSTANT else scope.multiple(trips)
            # Zero trips stand for 2**width, which only powers of two divide.
            if multiple > _LARGEST_TRIP_MULTIPLE or not (count.kind == CONSTANT or scope.is_non_zero(trips)):
                multiple = min(multiple & -multiple, _LARGEST_TRIP_MULTIPLE)
        return multiple

    def abnormal_exits(self, loop: Loop, first_only: bool = False) -> list[Obstacle]:
        """What may unwind, not return, or spin for ever inside the loop."""
        with self._visit as session:
            return session.termination.abnormal_exits(loop, first_only)

    def is_known_to_end(self, loop: Loop) -> bool:
        """Whether the loop's own trips are bounded, or it must end. See also `abnormal_exits`."""
        with self._visit as session:
            return session.termination.is_known_to_end(loop)

    def obstacle_to_completion(self, loop: Loop) -> NoAnswer | None:
        """None if the loop, with all inside it, is certain to be left by one of its edges; else the reason."""
        with self._visit as session:
            abnormal = session.termination.abnormal_exits(loop, True)
            if abnormal:
                return self.explain(abnormal[0])
            obstacle = session.termination.obstacle_to_ending(loop)
            return None if obstacle is None or session.is_bounded(loop) else self.explain(obstacle)

    def sole_exit(self, loop: Loop, exiting: Block) -> SoleExit | Obstacle:
        with self._visit as session:
            return session.termination.sole_exit(loop, exiting)

    def explain(self, obstacle: Obstacle) -> NoAnswer:
        return NoAnswer(self.function, obstacle.template, [obstacle.subject])

    def value_after(self, value: Value, loop: Loop, exiting: Block | None = None) -> Expression | NoAnswer:
        """What a value is once the loop has been left by a branch; by the one in `exiting`, if that is given.

        The value must dominate the place where it is wanted. After zero trips it does not depend on its stride, but
        the formula does: code for it must freeze a stride that may be poison.
        """
        self._check_value(value)
        with self._visit as session:
            if not isinstance(value, Instruction) or loop.is_invariant(value):
                return session.seen_from(value, loop.header)
            if exiting is None:
                return session.value_after(value, loop)
            return session.value_after_trips(value, loop, session.exit_count(loop, exiting).exact)

    def at_iteration(
        self, expression: Expression, loop: Loop, count: Expression | int
    ) -> Expression | NoAnswer:
        """The value of an expression on the trip that follows `count` back edges."""
        if not iteration.is_computable(expression, loop):
            return NoAnswer(self.function, "{} is no function of the trip number", [expression])
        if isinstance(count, int):
            if count < 0:
                raise MidendError(f"there is no iteration {count}")
            count = self.algebra.constant(count.bit_length() + 1, count)
        return iteration.at_iteration(self.algebra, expression, loop, count)

    def decide(self, predicate: int, left: Expression, right: Expression, at: Instruction) -> bool | None:
        """The outcome of a comparison, if it is certain."""
        with self._visit as session:
            return session.scope_of(at).decide(predicate, left, right)

    def holds(self, predicate: int, left: Expression, right: Expression, at: Instruction) -> bool:
        with self._visit as session:
            return session.scope_of(at).holds(predicate, left, right)

    def bounds(self, expression: Expression, signed: bool, at: Instruction) -> tuple[int, int]:
        """The least and the greatest value."""
        with self._visit as session:
            return session.scope_of(at).bounds(expression, signed)

    def multiple(self, expression: Expression, at: Instruction) -> int:
        """A number that divides the unsigned value."""
        with self._visit as session:
            return session.scope_of(at).multiple(expression)

    def cannot_wrap(self, expression: Expression, signed: bool, at: Instruction) -> bool:
        """Whether a sum, a product or an affine recurrence has its mathematical value."""
        with self._visit as session:
            return session.scope_of(at).cannot_wrap(expression, signed)

    def extend(self, expression: Expression, width: int, signed: bool, at: Instruction) -> Expression:
        """An extension, taken inside the arithmetic that does not wrap."""
        with self._visit as session:
            return session.extend_at(at, expression, width, signed)

    def is_not_poison(self, value: Instruction, at: Instruction) -> bool:
        """Whether poison in a value would be undefined behaviour for every run that comes to `at`."""
        with self._visit as session:
            return session.points.is_not_poison(value, at.block, session.points.reaches_end(at))

    def check(self) -> None:
        """Budgets make answers depend on the order of questions, so only contradictions count."""
        if self.function.is_declaration or self._visit.table.find(self._visit) is None:
            return
        with self._visit as session:
            fresh = Session(self.function, self.algebra)
            for instruction, expression in list(session.expressions.items()):
                if instruction.erased or self._differ(expression, fresh.expression(instruction)):
                    raise StaleAnalysisError(f"the expression of {instruction.label()} is stale")
            for loop, counts in list(session.loop_counts.items()):
                if not loop.exists or _contradict(counts, fresh.counts(loop)):
                    raise StaleAnalysisError(f"the counts of a loop in {self.function.label()} are stale")

    def _differ(self, first: Expression, second: Expression) -> bool:
        if any(part.value is not None and part.value.erased for part in first.parts()):
            return True
        difference = self.algebra.subtract(first, second)
        return difference.kind == CONSTANT and difference.constant != 0


def _contradict(first: LoopCounts, second: LoopCounts) -> bool:
    mine, theirs = first.exact, second.exact
    if isinstance(mine, NoAnswer) or isinstance(theirs, NoAnswer):
        return False
    return mine.kind == CONSTANT and theirs.kind == CONSTANT and mine.constant != theirs.constant


def scalar_evolution(function: Function) -> ScalarEvolution:
    """The scalar evolution of a function. The result follows later edits."""
    evolution = function.analyses.get("scalar evolution")
    if not isinstance(evolution, ScalarEvolution):
        evolution = ScalarEvolution(function)
        function.analyses["scalar evolution"] = evolution
    return evolution
