"""Candidate counters, and the ways to meet a demand from one.

Arithmetic wraps, so `rest + scale * counter` is an identity. Four things are not, and are checked here:

- A pointer keeps its provenance: it comes from its own base, or from a counter that has that base.
- An unknown of the counter's start may cancel against `rest`. If it could be undef or poison, the start is frozen,
  and `rest` is computed from the frozen value.
- A step that could be undef or poison is frozen, so nothing may rely on its cancelling, or on its being cut off.
- A test may move to a counter with another step only if that counter cannot come round to its limit too early.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.algebra import Algebra
from midend.analysis.evolution.counter_uses import split_offset
from midend.analysis.evolution.expression import SUM, Expression
from midend.analysis.facts.values import is_never_undef_or_poison
from midend.passes.loop.loop_reduce.demands import TEST, Demand, Survey
from midend.support.budget import Budget
from midend.support.integers import trailing_zeros

_MOST_CANDIDATES: Final = Budget("loop_reduce.formulae: most candidates", 40)
_OFFSETS_PER_BASE: Final = 2


@final
class Formula:
    """`rest + scale * counter`; or for a test that `is_limit`, the comparison of the counter with `rest`.

    The counter is read after its increment if `is_late`, and is truncated to the width of `rest`.
    """

    def __init__(
        self, demand: Demand, counter: Expression, is_late: bool, scale: int, rest: Expression
    ) -> None:
        self.demand = demand
        self.counter = counter
        self.is_late = is_late
        self.scale = scale
        self.rest = rest
        self.is_limit = False
        # Whether the limit comes from the exit's count, and not from the test's own bound.
        self.is_counted = False
        self.needs_frozen_start = False
        # Whether the constant term of `rest` is added in the loop, where an instruction may absorb it.
        self.keeps_offset = True
        # What it costs: alone, and as numbers of resources that other formulae may share.
        self.cost = 0
        self.resources: list[int] = []


def _coefficient(algebra: Algebra, step: Expression) -> int:
    while step.kind == SUM or step.loop is not None:
        step = step.operands[-1]
    return step.signed if step.is_constant else algebra.split_coefficient(step)[0]


@final
class Formulae:
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.algebra = survey.evolution.algebra
        self._defined: dict[Expression, bool] = {}
        self._ratios: dict[tuple[Expression, Expression], int] = {}

    def _counter(self, start: Expression, step: Expression) -> Expression:
        return self.algebra.recurrence([start, step], self.survey.loop)

    def present_counters(self) -> list[Expression]:
        derived = self.survey.derived
        return [derived[phi] for phi in self.survey.loop.header.phis() if phi in derived]

    def own_counter(self, demand: Demand) -> Expression:
        """The counter that is the demand itself."""
        start, step = demand.recurrence.operands[0], demand.recurrence.operands[1]
        if demand.is_late and step.is_constant:
            return self._counter(self.algebra.subtract(start, step), step)
        return demand.recurrence

    def candidates(self) -> list[Expression]:
        """The most promising first: those that are there, those that end at zero, and the demands' own."""
        algebra = self.algebra
        own: list[Expression] = []
        bare: list[Expression] = []
        steps: dict[Expression, bool] = {}
        offsets: dict[Expression, int] = {}
        for demand in self.survey.demands:
            counter = self.own_counter(demand)
            start, step = counter.operands[0], counter.operands[1]
            steps[step] = True
            stripped = split_offset(counter)[0]
            offsets[stripped] = offsets.get(stripped, 0) + 1
            if offsets[stripped] > _OFFSETS_PER_BASE:
                continue
            own.append(counter)
            bare.append(stripped)
            if start.type.is_pointer:
                index = algebra.subtract(stripped, algebra.pointer_base(start))
                bare.append(index)
                if demand.access is not None and demand.access.size > 1:
                    element_step = algebra.factor_out(step, demand.access.size)
                    if element_step is not None:
                        steps[element_step] = True
                        bare.append(algebra.factor_out(index, demand.access.size) or index)
        from_zero = [self._counter(algebra.constant(step.width, 0), step) for step in steps]
        found = self.present_counters() + self._ending_at_zero(list(steps)) + own + from_zero + bare
        distinct = {each: True for each in found if each.loop is self.survey.loop}
        return _MOST_CANDIDATES.first(list(distinct))

    def _ending_at_zero(self, steps: list[Expression]) -> list[Expression]:
        algebra = self.algebra
        found: list[Expression] = []
        for demand in self.survey.demands:
            exit, bound = demand.exit, demand.bound
            if exit is not None and demand.is_late:
                for step in [algebra.constant(exit.count.width, -1), *steps[:4]]:
                    if step.is_constant:
                        trips = self._trips(exit.count, step.width, True)
                        found.append(self._counter(algebra.scale(trips, -step.signed), step))
            if bound is not None and demand.is_equality and demand.is_late:
                found.append(algebra.subtract(self.own_counter(demand), bound))
        return found

    def _trips(self, count: Expression, width: int, is_late: bool) -> Expression:
        """How often a counter of some width has been incremented when an exit is taken."""
        algebra, survey = self.algebra, self.survey
        if count.width >= width:
            return algebra.offset(algebra.truncate(count, width), int(is_late))
        if is_late and survey.evolution.bounds(count, False, survey.entry)[1] + 1 < 1 << count.width:
            return algebra.extend(algebra.offset(count, 1), width, False)
        return algebra.offset(algebra.extend(count, width, False), int(is_late))

    def of(self, demand: Demand, counter: Expression) -> list[Formula]:
        value = self._as_value(demand, counter)
        found = [] if value is None else [value]
        if value is not None and demand.kind != TEST:
            base, offset = split_offset(value.rest)
            if offset and not base.equals(0):
                folded = Formula(demand, counter, value.is_late, value.scale, value.rest)
                folded.needs_frozen_start = value.needs_frozen_start
                folded.keeps_offset = False
                found.append(folded)
        if demand.kind == TEST:
            limit = None if value is None else self._from_bound(value)
            limit = limit or self._from_count(demand, counter)
            if limit is not None:
                found.append(limit)
        return found

    def _ratio(self, wanted: Expression, step: Expression) -> int:
        """The number that turns one step into the other, or 0."""
        ratio = self._ratios.get((wanted, step))
        if ratio is None:
            algebra = self.algebra
            narrow = algebra.truncate(step, wanted.width)
            unit = _coefficient(algebra, narrow)
            ratio = _coefficient(algebra, wanted) // unit if unit else 0
            if algebra.scale(narrow, ratio) is not wanted:
                ratio = 0
            self._ratios[(wanted, step)] = ratio
        return ratio

    def _as_value(self, demand: Demand, counter: Expression) -> Formula | None:
        algebra = self.algebra
        wanted = demand.recurrence
        start, step = counter.operands[0], counter.operands[1]
        if wanted.width > counter.width:
            return None
        scale = self._ratio(wanted.operands[1], step)
        if scale == 0:
            return None
        is_step_defined = self._is_defined(step)
        if not is_step_defined and not step.draws_only_on(wanted.operands[1]):
            return None
        if counter.type.is_pointer:
            if scale != 1 or algebra.pointer_base(wanted) is not algebra.pointer_base(start):
                return None
            rest = algebra.subtract(wanted.operands[0], start)
        else:
            rest = algebra.add(
                wanted.operands[0], algebra.scale(algebra.truncate(start, wanted.width), -scale)
            )
        is_late = demand.is_late and (is_step_defined or not _share_unknowns(start, step))
        if is_late:
            later = algebra.subtract(rest, wanted.operands[1])
            is_late = later.signature & step.signature == 0 or not _share_unknowns(later, step)
            rest = later if is_late else rest
        formula = Formula(demand, counter, is_late, scale, rest)
        if not self._is_defined(start):
            is_foreign = not start.draws_only_on(wanted.operands[0])
            formula.needs_frozen_start = is_foreign or _share_unknowns(rest, start)
            if formula.needs_frozen_start and counter.type.is_pointer:
                return None
        return formula

    def _is_defined(self, expression: Expression) -> bool:
        known = self._defined.get(expression)
        if known is None:
            known = True
            for part in expression.parts():
                if part.value is not None and not is_never_undef_or_poison(part.value, self.survey.entry):
                    known = False
            self._defined[expression] = known
        return known

    def _from_bound(self, value: Formula) -> Formula | None:
        """`rest + counter == bound` is `counter == bound - rest`."""
        algebra = self.algebra
        demand, counter = value.demand, value.counter
        bound = demand.bound
        if bound is None or not demand.is_equality or abs(value.scale) != 1 or bound.width != counter.width:
            return None
        if counter.type.is_pointer:
            limit = algebra.subtract(bound, value.rest)
        else:
            distance = algebra.subtract(algebra.to_integer(bound), algebra.to_integer(value.rest))
            limit = algebra.scale(distance, value.scale)
        formula = Formula(demand, counter, value.is_late, 1, limit)
        formula.is_limit = True
        formula.needs_frozen_start = value.needs_frozen_start
        return formula

    def _from_count(self, demand: Demand, counter: Expression) -> Formula | None:
        algebra = self.algebra
        exit = demand.exit
        start, step = counter.operands[0], counter.operands[1]
        if exit is None or not step.is_constant:
            return None
        if exit.most >> (step.width - trailing_zeros(step.constant, step.width)):
            return None
        distance = algebra.scale(self._trips(exit.count, step.width, demand.is_late), step.signed)
        formula = Formula(demand, counter, demand.is_late, 1, algebra.add(start, distance))
        formula.is_limit = formula.is_counted = True
        # With a constant limit, the start is the count itself.
        formula.needs_frozen_start = not self._is_defined(start) and not formula.rest.is_constant
        return formula


def _share_unknowns(first: Expression, second: Expression) -> bool:
    for part in second.parts():
        if part.value is not None and first.contains(part):
            return True
    return False
