"""Turns the loops of a tree into code. A loop with lanes or copies becomes several stages, from wide to narrow."""

from __future__ import annotations

import functools
from typing import Final, final

from midend.analysis.dependence.polynomials import Symbol
from midend.analysis.dependence.tree import CARRIED, Item, Node, Step
from midend.cfg.loop_metadata import derived_id
from midend.edit.lanes import reduce
from midend.edit.loops.nests.accesses import Accesses
from midend.edit.loops.nests.carrying import Carrier, Stage, carriers_for
from midend.edit.loops.nests.code import Code
from midend.edit.loops.nests.plan import Plan, known_trips
from midend.edit.loops.nests.widening import Lanes, Widener
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.constants import const_int, poison
from midend.ir.instructions import Phi
from midend.ir.metadata import MetadataNode
from midend.ir.types import I64, vector_type
from midend.ir.value import Value

# The requests that are met, or that no longer fit.
_SPENT: Final = [
    *("vectorize.", "interleave.", "unroll_and_jam.", "distribute.", "interchange."),
    *("isvectorized", "parallel_accesses", "estimated_trip_count"),
]


def finished_identity(identity: MetadataNode | None, is_vectorized: bool) -> MetadataNode:
    """No nest is planned around the loop again. One that `is_vectorized` is not vectorized or unrolled again either."""
    if is_vectorized:
        return derived_id(
            identity, [*_SPENT, "unroll.runtime."], ["isvectorized=1", "unroll.runtime.disable"]
        )
    return derived_id(identity, ["unroll_and_jam.", "parallel_accesses"], ["unroll_and_jam.disable"])


def _renewed(identity: MetadataNode | None) -> MetadataNode | None:
    return identity and derived_id(identity, ["distribute.", "interchange.", "parallel_accesses"], [])


@final
class _Progress:
    """What a node's stages hand on: the next trip, the phis' values for it, and the results, for each outer copy."""

    def __init__(self, trip: Value) -> None:
        self.trip = trip
        self.phis: dict[tuple[Step, int], Value] = {}
        self.results: dict[tuple[Step, int], Value] = {}

    def values(self) -> list[Value]:
        return [self.trip, *self.phis.values(), *self.results.values()]

    def assign(self, values: list[Value]) -> None:
        self.trip = values[0]
        self.phis = dict(zip(self.phis, values[1:]))
        self.results = dict(zip(self.results, values[1 + len(self.phis) :]))


@final
class Looper:
    def __init__(self, plan: Plan, code: Code) -> None:
        self.plan = plan
        self.code = code
        self.widener = Widener(plan, code)
        self._is_widened = any(node.width > 1 for node in plan.tree.nodes)
        self._accesses = Accesses(self.widener)
        self._tiles: dict[Symbol, tuple[Value, Value]] = {}
        # Those of the innermost open loop, by the phi that marks their place in its body.
        self._carriers: list[Carrier] = []

    def items(self, items: list[Item]) -> None:
        """The copies go through each stretch of steps one after another."""
        stretch: list[Step] = []
        for item in items:
            if isinstance(item, Step):
                stretch.append(item)
            elif isinstance(item, Node):
                self._stretch(stretch)
                stretch = []
                self._guarded(item)
        self._stretch(stretch)

    def _stretch(self, steps: list[Step]) -> None:
        widener = self.widener
        if steps and steps[0].parent is not None and steps[0].parent.is_lockstep:
            order = [(copy, step) for step in steps for copy in widener.copies]
        else:
            order = [(copy, step) for copy in widener.copies for step in steps]
        for copy, step in order:
            widener.copy = copy
            if step.kind == CARRIED:
                self._advance(step, copy)
            elif not copy & ~step.varies:
                (self._accesses.make if step.is_access else widener.make)(step)

    def _advance(self, phi: Step, copy: int) -> None:
        assert phi.parent is not None
        trip = phi.parent.trip
        for carrier in self._carriers:
            if carrier.phis[0] is phi and carrier.outer == copy & ~trip.mask:
                carrier.advance((copy & trip.mask) >> trip.shift)

    def _guarded(self, node: Node) -> None:
        widener = self.widener
        widener.copy = 0
        if node.guard is not None:
            self.code.begin_if(self._any([node.guard]) if node.diverges else widener.value(node.guard))
        results = self._stages(node, self.stages_of(node), False).results
        values = list(results.values())
        if node.guard is not None:
            values = self.code.end_if(values, [poison(value.type) for value in values])
        self._publish(dict(zip(results, values)))

    def _publish(self, results: dict[tuple[Step, int], Value]) -> None:
        for (step, copy), value in results.items():
            self.widener.copy = copy
            self.widener.define(step, value)
        self.widener.copy = 0

    def stages_of(self, node: Node) -> list[tuple[int, int]]:
        return self.plan.stages(
            node, node.lanes, node.copies, 0 if self.plan.tree.stops else known_trips(node)
        )

    def begin(self, node: Node, wanted: list[tuple[int, int]]) -> Value:
        """Run some stages of the outermost loop, the last of which is known to have trips. Gives how many they made."""
        progress = self._stages(node, wanted, True)
        self._publish(progress.results)
        return progress.trip

    def span(self, node: Node) -> tuple[Value, Value | None]:
        """The first trip, and the one after the last."""
        last = None if node.diverges else node.trip.last
        if node.trip in self._tiles:
            return self._tiles[node.trip]
        return const_int(I64, 0), None if last is None else self.code.number(last.offset(1))

    def _stages(self, node: Node, wanted: list[tuple[int, int]], has_enough: bool) -> _Progress:
        widener, code = self.widener, self.code
        outer_location, code.location = code.location, node.location
        start, end = self.span(node)
        progress = _Progress(start)
        for phi in node.carried:
            for copy in widener.copies_of(phi):
                widener.copy = copy
                progress.phis[phi, widener.copy] = widener.like(phi, phi.operands[0])
        lanes = widener.lanes
        for step in node.results:
            type = step.type
            if lanes is not None and widener.is_wide(step):
                type = vector_type(lanes.narrowing.type_of(step), lanes.count)
            progress.results.update({(step, copy): poison(type) for copy in widener.copies_of(step)})
        is_known = known_trips(node) > 0 and not self.plan.tree.stops
        for count, copies in wanted:
            limit = end
            if end is not None and count > 1 and self.plan.spares_last_trip(node):
                limit = code.plus(end, -1)
            is_certain = is_known or (len(wanted) == 1 and (has_enough or count * copies == 1))
            skipped = progress.values()
            if not is_certain:
                assert limit is not None
                left = code.binary(op.SUB, limit, progress.trip)
                code.begin_if(code.compare(predicates.UGE, left, count * copies))
            packed = (
                []
                if lanes is None
                else [each for each in self.plan.packed(lanes.node) if each.parent is node]
            )
            if packed and node.width == 1 and limit is not None:
                self._packed_stage(Stage(widener, node, count, copies), progress, limit, packed)
            else:
                self._stage(Stage(widener, node, count, copies), progress, limit)
            if not is_certain:
                progress.assign(code.end_if(progress.values(), skipped))
        code.location = outer_location
        return progress

    def _packed_stage(self, stage: Stage, progress: _Progress, end: Value, loads: list[Step]) -> None:
        code, node, start = self.code, stage.node, progress.trip
        middle = node.parent
        assert middle is not None
        room = self._accesses.lay_out(loads)
        if not room:
            self._accesses.end_buffer()
            self._stage(stage, progress, end)
            return
        is_first = code.compare(predicates.EQ, code.symbols[middle.trip], self.span(middle)[0])
        is_long = code.compare(predicates.UGT, code.binary(op.SUB, end, start), room)
        must_fill = code.binary(op.OR, is_first, is_long)
        depth = code.begin_loop()
        first = code.loop_phi(depth, start)
        held = {key: code.loop_phi(depth, value) for key, value in progress.phis.items()}
        stop = code.here().intrinsic("umin", [I64], I64, [code.plus(first, room), end])
        self._accesses.begin_buffer(first)
        code.begin_if(must_fill)
        trip = code.symbols[node.trip] = code.loop_phi(code.begin_loop("pack"), first)
        self._accesses.fill_buffer()
        after = code.plus(trip, 1)
        code.end_loop(
            code.compare(predicates.NE, after, stop), {trip: after}, [], finished_identity(None, True)
        )
        code.end_if([], [])
        progress.trip = first
        progress.phis.update(held)
        self._stage(stage, progress, stop)
        self._accesses.end_buffer()
        following: dict[Phi, Value] = {first: stop}
        following.update({phi: progress.phis[key] for key, phi in held.items()})
        repeats = code.compare(predicates.NE, stop, end)
        progress.assign(code.end_loop(repeats, following, progress.values(), finished_identity(None, True)))

    def _stage(self, stage: Stage, progress: _Progress, limit: Value | None) -> None:
        widener, code, node = self.widener, self.code, stage.node
        width = node.tile or stage.lanes * stage.copies
        carried = self.plan.carried(node, node.lanes > 1) if stage.lanes * stage.copies > 1 else None
        carriers = carriers_for(stage, carried)
        firsts = [
            each.initial([progress.phis[phi, each.outer & phi.varies] for phi in each.phis])
            for each in carriers
        ]
        outer = (widener.copies, widener.lanes, self._carriers)
        depth = code.begin_loop("vector.body" if stage.lanes > 1 else "")
        trip = code.symbols[node.trip] = code.loop_phi(depth, progress.trip)
        phis = [[code.loop_phi(depth, first) for first in each] for each in firsts]
        widener.copies = [copy | own << node.trip.shift for copy in outer[0] for own in range(stage.copies)]
        if stage.copies > len(outer[0]):
            # What the copies of the faster loop share stays in registers, so that should be the one with fewer.
            widener.copies.sort(key=lambda copy: copy & node.trip.mask)
        if stage.lanes > 1:
            widener.lanes = Lanes(self.plan, node, stage.lanes, stage.copies, depth, progress.trip)
        self._carriers = carriers
        for carrier, own in zip(carriers, phis):
            carrier.bind(list(own))
        self._body(node, carried.schedule() if carried else node.body, trip, limit)

        nexts = [carrier.following() for carrier in carriers]
        following: dict[Phi, Value] = {
            phi: value for own, values in zip(phis, nexts) for phi, value in zip(own, values)
        }
        if stage.lanes > 1 and widener.lanes is not None:
            following.update({phi: code.add(phi, step) for phi, step in widener.lanes.strides.items()})
            stage.select_copy(0, stage.copies - 1)
            following.update({phi: widener.vector(step) for phi, step in widener.lanes.handed.items()})
        after = following[trip] = code.plus(trip, width)
        repeats = self._repeats(node, after, progress.trip, limit, width)
        if self.plan.tree.stops:
            stop = self._any(self.plan.tree.stops)
            repeats = code.here().select(stop, const_int(stop.type, 0), repeats)
            after = code.here().select(stop, trip, after)
        carries = {phi.operands[1]: phi for carrier in carriers for phi in carrier.phis}
        lasts = {
            key: self._last(stage, key) for key in progress.results if not self._is_carried(key, carries)
        }
        is_vectorized = node.width > 1 or len(widener.copies) > 1 or widener.lanes is not None
        values = code.end_loop(
            repeats,
            following,
            [after, *lasts.values(), *[value for each in nexts for value in each]],
            finished_identity(node.identity, is_vectorized) if self._is_widened else _renewed(node.identity),
        )
        widener.copies, widener.lanes, self._carriers = outer

        progress.trip = values.pop(0)
        for key in lasts:
            value = values.pop(0)
            progress.results[key] = stage.last_lane(value) if key[0].varies & node.trip.mask else value
        for carrier, own in zip(carriers, phis):
            for phi, value in zip(carrier.phis, carrier.final([values.pop(0) for _ in own])):
                progress.phis[phi, carrier.outer & phi.varies] = value
        for key in [key for key in progress.results if key not in lasts]:
            progress.results[key] = progress.phis[carries[key[0]], key[1]]

    def _is_carried(self, key: tuple[Step, int], carries: dict[Step, Step]) -> bool:
        """Whether a result is what some phi would start the next trip with, in the same form."""
        step, lanes = key[0], self.widener.lanes
        if (
            lanes is not None
            and lanes.node is not carries.get(step, step).parent
            and step in lanes.narrowing.bits
        ):
            return False
        phi = carries.get(step)
        return phi is not None and phi.parent is not None and phi.varies == step.varies & phi.parent.enclosing

    def _last(self, stage: Stage, key: tuple[Step, int]) -> Value:
        stage.select_copy(key[1], stage.copies - 1)
        return self.widener.value(key[0]) if stage.lanes > 1 else self.widener.held(key[0])

    def _body(self, node: Node, items: list[Item], trip: Value, limit: Value | None) -> None:
        if not node.tile:
            self.items(items)
            return
        assert limit is not None
        builder = self.code.here()
        self._tiles[node.trip] = (
            trip,
            builder.intrinsic("umin", [I64], I64, [builder.add(trip, node.tile), limit]),
        )
        self.items(items)
        del self._tiles[node.trip]

    def _repeats(self, node: Node, after: Value, start: Value, limit: Value | None, width: int) -> Value:
        code = self.code
        if limit is None:
            assert node.repeat is not None
            self.widener.copy = 0
            return self._any([node.repeat]) if node.diverges else self.widener.value(node.repeat)
        if node.tile:
            return code.compare(predicates.ULT, after, limit)
        if width & (width - 1):
            return code.compare(predicates.ULE, after, code.plus(limit, -width))
        if width > 1:
            whole = code.binary(op.AND, code.binary(op.SUB, limit, start), const_int(I64, -width))
            limit = code.add(start, whole)
        return code.compare(predicates.NE, after, limit)

    def _any(self, tests: list[Step]) -> Value:
        """Whether one holds in any lane of any copy. Lanes past the first that leaves a loop may be poison."""
        widener, builder = self.widener, self.code.here()
        values: list[Value] = []
        for test in tests:
            for copy in widener.copies_of(test):
                widener.copy = copy
                value = widener.vector(test) if widener.lanes else widener.value(test)
                values.append(builder.freeze(value) if self.plan.tree.stops else value)
        widener.copy = 0
        found = functools.reduce(builder.or_, values)
        return reduce(builder, "or", found) if widener.lanes else found
