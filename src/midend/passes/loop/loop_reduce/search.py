"""Choosing the counters: hill climbing over sets of candidates.

A set is priced by giving each demand, in turn, the formula that adds least to what is already paid for. A move
drops, adds or exchanges one counter. The climb starts from the counters that are there, and again from a counter for
each base. Both starts are complete answers, so when the budget runs out the best set so far is the fallback.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.counter_uses import split_offset
from midend.analysis.evolution.expression import Expression
from midend.passes.loop.loop_reduce.costs import CostModel, Solution
from midend.passes.loop.loop_reduce.demands import KIND_NAMES, Survey
from midend.passes.loop.loop_reduce.formulae import Formula, Formulae
from midend.text.printing.names import Names

_IMPOSSIBLE: Final = 1 << 40


@final
class Search:
    def __init__(self, survey: Survey, model: CostModel, budget: int) -> None:
        self.survey = survey
        self.model = model
        self.budget = budget
        self.formulae = Formulae(survey)
        self.candidates = self.formulae.candidates()
        # For each counter that has been tried, the formulae of each demand.
        self._table: dict[Expression, list[list[Formula]]] = {}
        self._solutions: dict[tuple[int, ...], Solution] = {}

    def run(self) -> Solution:
        present = self._evaluate(self._completed(self.formulae.present_counters()))
        own: dict[Expression, Expression] = {}
        for demand in self.survey.demands:
            counter = self.formulae.own_counter(demand)
            own.setdefault(split_offset(counter)[0], counter)
        first = self._climb(present)
        if len(own) > len(self.candidates) or self.budget <= 0:
            return first
        second = self._climb(self._evaluate(self._completed(list(own.values()))))
        return second if second.total < first.total else first

    def _completed(self, counters: list[Expression]) -> list[Expression]:
        """With a counter of its own for each demand that the others cannot meet."""
        counters = counters[: len(self.candidates)]
        for index, demand in enumerate(self.survey.demands):
            if not any(self._row(counter)[index] for counter in counters):
                counters.append(self.formulae.own_counter(demand))
        return counters

    def _climb(self, best: Solution) -> Solution:
        while self.budget > 0:
            start = best
            chosen = list({formula.counter: True for formula in best.formulae})
            remainders = [[each for each in chosen if each is not dropped] for dropped in chosen]
            for remainder in remainders:
                best = self._better(best, remainder)
            for candidate in self.candidates:
                if candidate not in chosen:
                    for remainder in [chosen, *remainders]:
                        best = self._better(best, [*remainder, candidate])
                    best = self._better(best, [candidate])
            if best is start:
                break
        return best

    def _better(self, best: Solution, counters: list[Expression]) -> Solution:
        if self.budget <= 0:
            return best
        solution = self._evaluate(counters)
        return solution if solution.total < best.total else best

    def _row(self, counter: Expression) -> list[list[Formula]]:
        row = self._table.get(counter)
        if row is None:
            row = self._table[counter] = [self.formulae.of(each, counter) for each in self.survey.demands]
            for formulae in row:
                for formula in formulae:
                    self.model.price(formula)
        return row

    def _evaluate(self, counters: list[Expression]) -> Solution:
        key = tuple(sorted([counter.number for counter in counters]))
        solution = self._solutions.get(key)
        if solution is None:
            solution = self._solutions[key] = self._assign([self._row(counter) for counter in counters])
        return solution

    def _assign(self, rows: list[list[list[Formula]]]) -> Solution:
        prices = self.model.prices
        paid: set[int] = set()
        chosen: list[Formula] = []
        total = registers = 0
        for index in range(len(self.survey.demands)):
            best: Formula | None = None
            least = _IMPOSSIBLE
            self.budget -= len(rows)
            for row in rows:
                for formula in row[index]:
                    # The first resource is the counter, which the set has in any case.
                    cost = formula.cost
                    resources = formula.resources
                    for position in range(1, len(resources)):
                        if resources[position] not in paid:
                            cost += prices[resources[position]]
                    cost = 2 * cost + int(resources[0] not in paid)
                    if cost < least:
                        best, least = formula, cost
            if best is None:
                return Solution([], _IMPOSSIBLE, 0)
            chosen.append(best)
            total += best.cost
            for resource in best.resources:
                if resource not in paid:
                    paid.add(resource)
                    total += prices[resource]
                    registers += self.model.registers[resource]
        return Solution(chosen, total + self.model.pressure(registers), registers)

    def describe(self, best: Solution, present: Solution) -> str:
        """The uses, the candidates with their costs, and the choice."""
        loop = self.survey.loop
        names = Names(loop.function)
        lines = [f"loop {names.of(loop.header)} in {loop.function.label()}, for {self.survey.target.name}"]
        for index, demand in enumerate(self.survey.demands):
            value = names.of(demand.uses[0].value)
            lines.append(
                f"  use {index}: {KIND_NAMES[demand.kind]} {value} = {demand.recurrence.text(names)}"
            )
        prices = self.model.prices
        for counter, row in self._table.items():
            lines.append(f"  candidate {counter.text(names)}: {prices[self.model.counter_resource(counter)]}")
            for index, formulae in enumerate(row):
                for formula in formulae:
                    cost = formula.cost + sum([prices[each] for each in formula.resources[1:]])
                    lines.append(f"    use {index}: {_text(formula, names)}: {cost}")
        lines.append(f"  present: cost {present.total}, {present.registers} registers")
        lines.append(f"  best: cost {best.total}, {best.registers} registers")
        for index, formula in enumerate(best.formulae):
            lines.append(f"    use {index}: {_text(formula, names)}, counter {formula.counter.text(names)}")
        return "\n".join(lines)


def _text(formula: Formula, names: Names) -> str:
    counter = "next" if formula.is_late else "counter"
    if formula.is_limit:
        return f"{counter} == {formula.rest.text(names)}"
    return f"{formula.rest.text(names)} + {formula.scale} * {counter}"
