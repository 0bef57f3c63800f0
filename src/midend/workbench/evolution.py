"""Scalar evolution: closed forms, trip counts, and facts about expressions."""

from __future__ import annotations

from dataclasses import dataclass

import midend
from midend.analysis.evolution import evolution as analysis
from midend.analysis.evolution import expression as nodes
from midend.cfg import loops as cycles
from midend.cfg.dominators import dominators
from midend.ir.predicates import INTEGER_BY_NAME
from midend.support.errors import IRError
from midend.workbench import core
from midend.workbench.editing import block_in, check_inside, defined, finished
from midend.workbench.expressions import Expression, Unknown, unwrap_expression, view_answer, view_expression
from midend.workbench.loops import unwrap_loop
from midend.workbench.making import check_module_of, one_of
from midend.workbench.read_only import ReadOnly
from midend.workbench.views import label_of, unwrap, view, view_as


@dataclass(frozen=True)
class ExitCount:
    """The test in the block `exiting` leaves after `expression` back edges, unless the loop was left before."""

    exiting: midend.Block
    expression: Expression


@dataclass(frozen=True)
class UpperBound:
    """The back edge is taken at most `expression` times, and at most `constant` times."""

    expression: Expression
    constant: int


@dataclass(frozen=True)
class CertainCount:
    """Once entered, the loop takes its back edge just `expression` times, and then leaves by a branch.

    Only this kind of count may justify running something early or removing it.
    """

    expression: Expression


class ScalarEvolution(ReadOnly):
    """Integers and pointers as functions of loop trips, from `scalar_evolution`. It follows edits.

    A count is unsigned, and may be wider or narrower than the loop's counters. What is not known is an `Unknown`.
    """

    __slots__ = ()
    _core: core.Function

    def _now(self) -> analysis.ScalarEvolution:
        return analysis.scalar_evolution(finished(self._core))

    def _view(self, node: nodes.Expression) -> Expression:
        return view_expression(node, self._now().algebra)

    def _loop(self, loop: object) -> cycles.Loop:
        return unwrap_loop(loop, self._core)

    def _value(self, value: object) -> core.Value:
        found = unwrap(value, core.Value, "the value")
        check_inside(found, self._core)
        if isinstance(found, core.Constant):
            check_module_of(found, self._core.module)
        return found

    def _at(self, at: object, *expressions: nodes.Expression) -> core.Instruction:
        """The instruction, if the expressions have values there."""
        place = unwrap(at, core.Instruction, "`at`")
        check_inside(place, self._core)
        tree = dominators(self._core)
        for part in [part for expression in expressions for part in expression.parts()]:
            if (part.value is not None and not tree.value_dominates(part.value, place)) or (
                part.loop is not None and not tree.dominates(part.loop.header, place.block)
            ):
                raise IRError(f"{part} has no value at {label_of(place)}; ask where it is available")
        return place

    def expression(self, value: midend.Value, block: midend.Block | None = None) -> Expression:
        """The expression of an integer or a pointer: where it is defined, or for a user in `block`."""
        subject, place = self._value(value), None if block is None else block_in(block, self._core)
        if isinstance(subject, core.Instruction) and place is not None:
            if not dominators(self._core).dominates(subject.block, place):
                raise IRError(
                    f"{label_of(subject)} has no value in {label_of(place)}; ask where it is available"
                )
        return self._view(self._now().expression(subject, place))

    def backedge_count(self, loop: midend.Loop) -> Expression | Unknown:
        """How often the back edge is taken, on the condition that the loop is left by a branch."""
        return view_answer(self._now().backedge_count(self._loop(loop)), self._now().algebra)

    def exit_count(self, loop: midend.Loop, exiting: midend.Block) -> ExitCount | Unknown:
        """The count up to the exit from one block, whatever the other exits do."""
        count = self._now().exit_count(self._loop(loop), block_in(exiting, self._core)).exact
        return (
            Unknown(count.reason)
            if isinstance(count, nodes.NoAnswer)
            else ExitCount(exiting, self._view(count))
        )

    def upper_bound(self, loop: midend.Loop) -> UpperBound | Unknown:
        """A count that is never exceeded, however the loop is left."""
        bound = self._now().upper_bound(self._loop(loop))
        if isinstance(bound, nodes.NoAnswer):
            return Unknown(bound.reason)
        return UpperBound(self._view(bound.expression), bound.constant)

    def certain_count(self, loop: midend.Loop) -> CertainCount | Unknown:
        """The count of a loop that has no abnormal exit, and so is certain to run all its trips."""
        count = self._now().certain_count(self._loop(loop))
        return (
            Unknown(count.reason)
            if isinstance(count, nodes.NoAnswer)
            else CertainCount(self._view(count.expression))
        )

    def abnormal_exits(self, loop: midend.Loop) -> dict[midend.Instruction, str]:
        """What may unwind, not return, or spin for ever inside the loop, each with the reason."""
        evolution = self._now()
        return {
            view(each.at): evolution.explain(each).reason
            for each in evolution.abnormal_exits(self._loop(loop))
        }

    def value_after(self, value: midend.Value, loop: midend.Loop) -> Expression | Unknown:
        """What a value is once the loop has been left by a branch. It must dominate the place where it is wanted.

        After zero trips it does not depend on its stride, but the formula does: freeze a stride that may be poison.
        """
        return view_answer(self._now().value_after(self._value(value), self._loop(loop)), self._now().algebra)

    def at_iteration(
        self, expression: Expression, loop: midend.Loop, count: Expression | int
    ) -> Expression | Unknown:
        """The value of an expression on the trip that follows `count` back edges."""
        trips = int(count) if isinstance(count, int) else unwrap_expression(count, self._core)
        if not isinstance(trips, int) and trips.type.is_pointer:
            raise IRError(f"the count {count} is a pointer")
        answer = self._now().at_iteration(unwrap_expression(expression, self._core), self._loop(loop), trips)
        return view_answer(answer, self._now().algebra)

    def decide(
        self, predicate: str, left: Expression, right: Expression | int, at: midend.Instruction
    ) -> bool | None:
        """The outcome of a comparison such as `slt` whenever an instruction runs; None if it is not certain."""
        evolution, code = (
            self._now(),
            INTEGER_BY_NAME[one_of(predicate, INTEGER_BY_NAME, "an integer predicate")],
        )
        first = unwrap_expression(left, self._core)
        is_number = isinstance(right, int) and not first.type.is_pointer
        second = unwrap_expression(left * 0 + right if is_number else right, self._core)
        if first.type is not second.type:
            raise IRError(f"{left} has type {first.type} and {right} has {second.type}; use `resize`")
        return evolution.decide(code, first, second, self._at(at, first, second))

    def bounds(
        self, expression: Expression, at: midend.Instruction, *, signed: bool = False
    ) -> tuple[int, int]:
        """The least and the greatest value whenever an instruction runs."""
        node = unwrap_expression(expression, self._core)
        return self._now().bounds(node, bool(signed), self._at(at, node))

    def cannot_wrap(self, expression: Expression, at: midend.Instruction, *, signed: bool = False) -> bool:
        """Whether a sum, a product or an affine recurrence has its mathematical value when an instruction runs."""
        node = unwrap_expression(expression, self._core)
        if node.kind not in (nodes.SUM, nodes.PRODUCT) and not node.is_affine:
            raise IRError(f"{expression} is no sum, product or affine recurrence")
        return self._now().cannot_wrap(node, bool(signed), self._at(at, node))

    def __repr__(self) -> str:
        return f"<ScalarEvolution of {self._core.label()}>"


def scalar_evolution(function: midend.Function) -> ScalarEvolution:
    """The closed forms of a function's integers and pointers, and the trip counts of its loops."""
    return view_as(ScalarEvolution, finished(defined(function)))
