"""Takes the phis of a tree's loop through one stage of it: into lanes and copies, round the loop, and out again."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.dependence.tree import Node, Step
from midend.edit.lanes import combine, identity_of, reduce, shuffle
from midend.edit.loops.nests.carried import Carried, Reduction, Selection
from midend.edit.loops.nests.plan import trip_bits
from midend.edit.loops.nests.widening import Widener
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.builder import Builder
from midend.ir.constants import poison, zero
from midend.ir.types import I1, element_count, int_type, vector_type
from midend.ir.value import Value

# Each lane and copy may start with these totals, since taking a value twice changes nothing.
_REPEATABLE: Final = ("and", "or", "smin", "smax", "umin", "umax", "minimum", "maximum", "minnum", "maxnum")


@final
class Stage:
    """One of the loops that make a node's trips."""

    def __init__(self, widener: Widener, node: Node, lanes: int, copies: int) -> None:
        self.widener = widener
        self.node = node
        self.lanes = lanes
        self.copies = copies

    def select_copy(self, outer: int, number: int) -> None:
        self.widener.copy = outer | number << self.node.trip.shift

    def spread(self, value: Value) -> Value:
        return value if self.lanes == 1 else self.widener.code.splat(value, self.lanes)

    def last_lane(self, value: Value) -> Value:
        return value if self.lanes == 1 else self.widener.code.lane(value, self.lanes - 1)


class Carrier:
    """For some phis, in one copy of the loops around. Lists of values are those of the header's new phis."""

    def __init__(self, stage: Stage, outer: int, phis: list[Step]) -> None:
        self.stage = stage
        self.widener = stage.widener
        self.outer = outer
        self.phis = phis

    def initial(self, starts: list[Value]) -> list[Value]:
        return starts

    def bind(self, values: list[Value]) -> None:
        self.stage.select_copy(self.outer, 0)
        for phi, value in zip(self.phis, values):
            self.widener.define(phi, value)

    def advance(self, number: int) -> None:
        """Make the phis for a copy, at their place in the body."""

    def following(self) -> list[Value]:
        self.stage.select_copy(self.outer, self.stage.copies - 1)
        return [self.widener.like(phi, phi.operands[1]) for phi in self.phis]

    def final(self, values: list[Value]) -> list[Value]:
        """What the next trip would start with."""
        return values


@final
class _Previous(Carrier):
    def __init__(self, stage: Stage, outer: int, phi: Step) -> None:
        super().__init__(stage, outer, [phi])
        self.before: list[Value] = []

    def initial(self, starts: list[Value]) -> list[Value]:
        return [self.stage.spread(starts[0])]

    def bind(self, values: list[Value]) -> None:
        self.before = values

    def advance(self, number: int) -> None:
        phi, lanes = self.phis[0], self.stage.lanes
        own = self.widener.like(phi, phi.operands[1])
        value = self.before[0]
        if lanes > 1:
            value = shuffle(self.widener.code.here(), value, own, list(range(lanes - 1, 2 * lanes - 1)))
        self.widener.define(phi, value)
        self.before = [own]

    def final(self, values: list[Value]) -> list[Value]:
        return [self.stage.last_lane(values[0])]


@final
class _Serial(Carrier):
    def __init__(self, stage: Stage, outer: int, carried: Carried) -> None:
        super().__init__(stage, outer, carried.serial_phis)
        self.steps = carried.serial
        self.state: list[Value] = []

    def bind(self, values: list[Value]) -> None:
        self.state = values

    def advance(self, number: int) -> None:
        widener = self.widener
        if self.stage.lanes == 1:
            for phi, value in zip(self.phis, self.state):
                widener.define(phi, value)
            for step in self.steps:
                widener.make(step)
            self.state = [widener.like(phi, phi.operands[1]) for phi in self.phis]
            return
        parts: dict[Step, list[Value]] = {step: [] for step in self.phis + self.steps}
        for step, values in parts.items():
            widener.define_parts(step, values)
        for lane in range(self.stage.lanes):
            for phi, value in zip(self.phis, self.state):
                parts[phi].append(value)
            for step in self.steps:
                parts[step].append(widener.scalar(step, lane))
            self.state = [widener.lane(phi.operands[1], lane) for phi in self.phis]

    def following(self) -> list[Value]:
        return self.state


@final
class _Total(Carrier):
    def __init__(self, stage: Stage, outer: int, reduction: Reduction) -> None:
        super().__init__(stage, outer, [reduction.phi])
        self.name = reduction.name
        self.flags = reduction.flags

    def initial(self, starts: list[Value]) -> list[Value]:
        stage, start = self.stage, starts[0]
        if self.name in _REPEATABLE:
            return [stage.spread(start)] * stage.copies
        nothing = stage.spread(identity_of(self.name, start.type))
        if stage.lanes > 1:
            start = self.widener.code.here().insert_element(nothing, start, 0)
        return [start] + [nothing] * (stage.copies - 1)

    def bind(self, values: list[Value]) -> None:
        for number, value in enumerate(values):
            self.stage.select_copy(self.outer, number)
            self.widener.define(self.phis[0], value)

    def following(self) -> list[Value]:
        values: list[Value] = []
        for number in range(self.stage.copies):
            self.stage.select_copy(self.outer, number)
            values.append(self.widener.like(self.phis[0], self.phis[0].operands[1]))
        return values

    def final(self, values: list[Value]) -> list[Value]:
        builder = self.widener.code.here()
        values = values.copy()
        while len(values) > 1:
            values.append(combine(builder, self.name, values.pop(0), values.pop(0), self.flags))
        return values if self.stage.lanes == 1 else [reduce(builder, self.name, values[0], self.flags)]


@final
class _Count(Carrier):
    """Counts the bits of each mask, so that wide totals take no lanes."""

    def __init__(self, stage: Stage, outer: int, phi: Step, counted: Step) -> None:
        super().__init__(stage, outer, [phi])
        self.counted = counted
        self.total: Value = poison(phi.type)

    def bind(self, values: list[Value]) -> None:
        self.total = values[0]
        for number in range(self.stage.copies):
            self.stage.select_copy(self.outer, number)
            self.widener.define(self.phis[0], self.stage.spread(poison(self.total.type)))

    def following(self) -> list[Value]:
        builder, total = self.widener.code.here(), self.total
        type = int_type(self.stage.lanes)
        for number in range(self.stage.copies):
            self.stage.select_copy(self.outer, number)
            bits = builder.cast(op.BITCAST, self.widener.vector(self.counted), type)
            total = builder.add(
                total, builder.resize(builder.intrinsic("ctpop", [type], type, [bits]), total.type)
            )
        return [total]


@final
class _Choice(Carrier):
    """Each copy has its phis, and then the number of the trip that last changed them, or 0."""

    def __init__(self, stage: Stage, outer: int, selection: Selection) -> None:
        super().__init__(stage, outer, selection.phis)
        self.selection = selection
        self.starts: list[Value] = []
        self.marks: list[Value] = []

    def initial(self, starts: list[Value]) -> list[Value]:
        self.starts = starts
        type = I1 if self.selection.is_any else int_type(trip_bits(self.phis))
        never: Value = zero(vector_type(type, self.stage.lanes))
        return [*[self.stage.spread(start) for start in starts], never] * self.stage.copies

    def _by_copy(self, values: list[Value]) -> list[list[Value]]:
        size = len(self.phis) + 1
        return [values[start : start + size] for start in range(0, len(values), size)]

    def bind(self, values: list[Value]) -> None:
        for number, own in enumerate(self._by_copy(values)):
            self.stage.select_copy(self.outer, number)
            self.marks.append(own[-1])
            for phi, value in zip(self.phis, own):
                self.widener.define(phi, value)

    def following(self) -> list[Value]:
        selection, widener = self.selection, self.widener
        values: list[Value] = []
        for number, mark in enumerate(self.marks):
            self.stage.select_copy(self.outer, number)
            test = widener.vector(selection.test)
            builder = widener.code.here()
            if selection.leader is None:
                # A later trip could have overwritten the poison of an earlier one.
                test = builder.freeze(test)
            test = test if selection.taken_if else builder.not_(test)
            if selection.is_any:
                values += [*self._by_copy(self.initial(self.starts))[0][:-1], builder.or_(mark, test)]
                continue
            for phi in self.phis:
                update = phi.operands[1]
                if selection.leader is None:
                    values.append(
                        builder.select(test, widener.vector(selection.chosen(phi)), widener.vector(phi))
                    )
                else:
                    values.append(widener.vector(update))
            values.append(
                builder.select(test, widener.trips(self.stage.node.trip, trip_bits(self.phis)), mark)
            )
        return values

    def final(self, values: list[Value]) -> list[Value]:
        builder = self.widener.code.here()
        rivals = self._by_copy(values)
        if self.selection.is_any:
            marks = rivals[0][-1]
            for rival in rivals[1:]:
                marks = builder.or_(marks, rival[-1])
            taken = reduce(builder, "or", marks)
            chosen = [self.widener.value(self.selection.chosen(phi)) for phi in self.phis]
            return [builder.select(taken, new, old) for new, old in zip(chosen, self.starts)]
        best = rivals[0]
        for rival in rivals[1:]:
            best = self._winner(builder, best, rival)
        while (count := element_count(best[0].type)) > 1:
            low, high = list(range(count // 2)), list(range(count // 2, count))
            halves = [[shuffle(builder, each, None, half) for each in best] for half in (low, high)]
            best = self._winner(builder, halves[0], halves[1])
        return [builder.extract_element(each, 0) for each in best[:-1]]

    def _winner(self, builder: Builder, first: list[Value], second: list[Value]) -> list[Value]:
        selection = self.selection
        order = predicates.ULT if selection.first_wins else predicates.UGT
        wins: Value = builder.compare(order, first[-1], second[-1])
        if selection.leader is not None:
            place = self.phis.index(selection.leader)
            loses = builder.compare(selection.beats, second[place], first[place])
            wins = builder.and_(wins, builder.not_(loses))
            wins = builder.or_(builder.compare(selection.beats, first[place], second[place]), wins)
        return [builder.select(wins, mine, theirs) for mine, theirs in zip(first, second)]


def _copies(widener: Widener, phis: list[Step]) -> list[int]:
    varies = 0
    for phi in phis:
        varies |= phi.varies
    return [copy for copy in widener.copies if not copy & ~varies] if phis else []


def carriers_for(stage: Stage, carried: Carried | None) -> list[Carrier]:
    """Before the stage is opened. `carried` is None if it makes one trip at a time."""
    widener = stage.widener
    if carried is None:
        return [
            Carrier(stage, outer, [phi]) for phi in stage.node.carried for outer in _copies(widener, [phi])
        ]
    found: list[Carrier] = [_Serial(stage, outer, carried) for outer in _copies(widener, carried.serial_phis)]
    for phi in carried.previous:
        found += [_Previous(stage, outer, phi) for outer in _copies(widener, [phi])]
    for selection in carried.selections:
        found += [_Choice(stage, outer, selection) for outer in _copies(widener, selection.phis)]
    for reduction in carried.reductions:
        counted = reduction.counted() if stage.lanes > 1 else None
        for outer in _copies(widener, [reduction.phi]):
            if counted is None:
                found.append(_Total(stage, outer, reduction))
            else:
                found.append(_Count(stage, outer, reduction.phi, counted))
    return found
