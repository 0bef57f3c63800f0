"""Predicts the cycles that a nest takes with given lanes and copies, without building it.

A trip takes as long as its busiest ports or its longest carried chain need, with spills on top.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.dependence.conditions import Apart, Conditions
from midend.analysis.dependence.tree import COMPUTE, LOAD, OUTER, Node, Step, path_to
from midend.edit.loops.nests.plan import Plan, known_trips
from midend.edit.loops.nests.shapes import STRIDED
from midend.ir.types import DOUBLE, I32
from midend.passes.vector.planning.estimates import SIDE, likely_trips
from midend.passes.vector.planning.step_costs import StepCosts
from midend.passes.vector.planning.traffic import Traffic, Widths
from midend.target.costs import FREE, ISSUE, Cost, Work, operation_cost, reduction_cost
from midend.target.description import Target

# The loops that are open, each with its mask and its copies.
_Open = tuple[tuple[int, int], ...]
# Going into a loop and out again, with the share of a misprediction.
_ENTRY: Final = 6.0
# What a taken branch costs beside its instructions.
_BRANCH: Final = 0.5
# No processor keeps its busiest port at work all the time.
_CROWDING: Final = 0.15
# How much of the shorter of computing and waiting for memory is not hidden by the longer.
_UNHIDDEN: Final = 0.4


def _instances(varies: int, open: _Open) -> int:
    count = 1
    for mask, copies in open:
        if varies & mask:
            count *= copies
    return count


def _add(table: dict[int, int], varies: int, amount: int) -> None:
    table[varies] = table.get(varies, 0) + amount


@final
class _Body:
    """The steps of one loop, summed up by the loops in which they vary."""

    def __init__(self, node: Node, costs: StepCosts) -> None:
        self.work: dict[int, Cost] = {}
        # Vector registers: of phis, of what comes from outside, and of what several copies may share.
        self.carried: dict[int, int] = {}
        self.kept: dict[int, int] = {}
        self.shared: dict[int, int] = {}
        self.pointers: dict[int, int] = {}
        self.latencies: dict[Step, float] = {}
        self._costs = costs
        seen: set[object] = set()
        own: dict[Step, Cost] = {}
        for step in node.steps():
            if step.varies & node.trip.mask or step.is_access or step.may_trap:
                cost = own[step] = costs.of(step)
                self.work[step.varies] = self.work.get(step.varies, FREE).beside(cost)
                self._note_operands(node, step, seen)
        for phi in node.carried:
            _add(self.carried, phi.varies, costs.registers(phi, costs.is_wide(phi)))
            ready = {phi: 0.0}
            for step, cost in own.items():
                waits = [ready[operand] for operand in step.operands if operand in ready]
                if waits:
                    # Only some processors have vector operations that take a single cycle.
                    ready[step] = max(waits) + max(
                        cost.latency, 2.0 * (costs.is_wide(step) and cost.latency > 0)
                    )
            self.latencies[phi] = ready.get(phi.operands[1], 0.0)

    def _note_operands(self, node: Node, step: Step, seen: set[object]) -> None:
        costs = self._costs
        if step.is_access:
            self._note_pointer(node, step, seen)
        for operand in step.operands[int(step.is_access) :]:
            if operand not in seen and operand.varies != step.varies:
                seen.add(operand)
                is_wide = costs.is_wide(step)
                is_fixed = (
                    not operand.varies & node.trip.mask
                    and operand.parent is not node
                    or operand.kind == COMPUTE
                )
                registers = costs.registers(operand, is_wide) if costs.is_wide(operand) or not is_wide else 1
                is_kept = is_fixed and not operand.varies & node.trip.mask
                _add(self.kept if is_kept else self.shared, operand.varies, registers)
                if is_wide and not is_kept and not costs.is_wide(operand) and not self._loads_splat(operand):
                    splat = operation_cost(costs.target, "splat", operand.type, costs.lanes)
                    self.work[operand.varies] = self.work.get(operand.varies, FREE).beside(splat)

    def _loads_splat(self, step: Step) -> bool:
        vector = self._costs.target.vector
        return step.kind == LOAD and vector is not None and not vector.like.startswith("sse")

    def _note_pointer(self, node: Node, access: Step, seen: set[object]) -> None:
        """Copies that are a number of bytes apart that is no constant each need a register for their address."""
        key = (access.operands[0], access.form.offset(-access.form.constant).key())
        if key not in seen and access.varies & node.trip.mask:
            seen.add(key)
            apart = access.operands[0].varies
            for outer in path_to(access):
                apart |= 0 if access.form.coefficient(outer.trip).is_constant else outer.trip.mask
            costs = self._costs
            if costs.node is not None and access in costs.plan.packed(costs.node):
                _add(self.pointers, 0, 1)
                return
            shape = None if costs.node is None else costs.plan.shapes(costs.node).get(access)
            is_strided = shape is not None and shape.kind == STRIDED and apart & costs.mask
            _add(self.pointers, apart, costs.lanes if is_strided else 1)


@final
class Pricer:
    def __init__(self, plan: Plan, target: Target, counts_memory: bool) -> None:
        self.plan = plan
        self.target = target
        self.trips = {node: likely_trips(plan.tree, node) for node in plan.tree.nodes}
        self._traffic = Traffic(plan.tree, target.core, self.trips) if counts_memory else None
        self._costs: dict[tuple[Node | None, int], StepCosts] = {}
        self._bodies: dict[tuple[Node, StepCosts], _Body] = {}
        self._trip_cycles: dict[object, float] = {}
        self._widths: Widths = {}

    def cycles(self, widths: Widths) -> float:
        self._widths = widths
        roots = [item for item in self.plan.tree.body if isinstance(item, Node)]
        computing = sum([self._loop(root, self._step_costs(None, 1), ()) for root in roots])
        waiting = 0.0 if self._traffic is None else self._traffic.cycles(roots, widths)
        return max(computing, waiting) + _UNHIDDEN * min(computing, waiting)

    def size(self, widths: Widths) -> int:
        """About how many instructions the plan adds."""
        self._widths = widths
        return sum(
            [
                self._size(item, self._step_costs(None, 1), ())
                for item in self.plan.tree.nodes
                if not item.parent
            ]
        )

    def _step_costs(self, node: Node | None, lanes: int) -> StepCosts:
        if (node, lanes) not in self._costs:
            self._costs[node, lanes] = StepCosts(self.plan, self.target, node, lanes)
        return self._costs[node, lanes]

    def _body(self, node: Node, costs: StepCosts) -> _Body:
        if (node, costs) not in self._bodies:
            self._bodies[node, costs] = _Body(node, costs)
        return self._bodies[node, costs]

    def _stages(self, node: Node) -> list[tuple[int, int]]:
        lanes, copies = self._widths.get(node, (1, 1))
        return self.plan.stages(node, lanes, copies, known_trips(node))

    def _loop(self, node: Node, outer_costs: StepCosts, outer: _Open) -> float:
        left, total = float(self.trips[node]), 0.0
        for lanes, copies in self._stages(node):
            width = node.tile or lanes * copies
            # Of a number of trips that is not known, any remainder is as likely as any other.
            rest = left % width if known_trips(node) else min(left, (width - 1) / 2) if not node.tile else 0.0
            groups, left = (left - rest) / width, rest
            costs = self._step_costs(node, lanes) if lanes > 1 else outer_costs
            open = (*outer, (node.trip.mask, copies)) if copies > 1 else outer
            cycles = self._trip(node, costs, open, lanes * copies)
            cycles += sum([self._loop(child, costs, open) for child in node.children()])
            total += groups * cycles + _ENTRY * min(groups, 1.0) + self._ending(node, lanes, copies, outer)
        return total

    def _ending(self, node: Node, lanes: int, copies: int, outer: _Open) -> float:
        if lanes * copies == 1:
            return 0.0
        carried = self.plan.carried(node, lanes > 1)
        cycles = 6.0 * len(carried.selections) * (copies + lanes.bit_length())
        for each in carried.reductions:
            cost = reduction_cost(self.target, each.name, each.phi.type, lanes * copies)
            cycles += max(cost.latency, cost.cycles * _instances(each.phi.varies, outer))
        return cycles

    def _trip(self, node: Node, costs: StepCosts, open: _Open, width: int) -> float:
        key = (node, costs, open)
        if key not in self._trip_cycles:
            body, work = self._body(node, costs), self._work(node, costs, open, width)
            latency = 0.0
            carried = self.plan.carried(node, costs.node is node) if width > 1 else None
            for phi, cycles in body.latencies.items():
                latency = max(latency, cycles * width if carried and phi in carried.serial_phis else cycles)
            busiest = max(work.cycles(), latency, 1.0)
            self._trip_cycles[key] = (
                _BRANCH + busiest + _CROWDING * (work.pressure[ISSUE] + min(work.cycles(), latency))
            )
        return self._trip_cycles[key]

    def _work(self, node: Node, costs: StepCosts, open: _Open, width: int) -> Work:
        target, body, work = self.target, self._body(node, costs), Work()
        work.add(costs.simple, 2)
        for varies, cost in body.work.items():
            work.add(cost, _instances(varies, open))
        if costs.node is node:
            carried = self.plan.carried(node, True)
            copies = width // costs.lanes
            for phi in carried.previous:
                work.add(
                    operation_cost(target, "splice", phi.type, costs.lanes), _instances(phi.varies, open)
                )
            for selection in carried.selections:
                work.add(operation_cost(target, "select", selection.phis[0].type, costs.lanes), 2 * copies)
            for stop in self.plan.tree.stops:
                work.add(operation_cost(target, "any", stop.type, costs.lanes))
        if node.diverges:
            work.add(operation_cost(target, "any", I32, max(costs.lanes, 2)), _instances(-1, open))
        if not node.children():
            self._spill(body, open, work, costs)
        return work

    def _spill(self, body: _Body, open: _Open, work: Work, costs: StepCosts) -> None:
        target = self.target
        carried, kept, pointers = (
            sum([count * _instances(varies, open) for varies, count in table.items()])
            for table in (body.carried, body.kept, body.pointers)
        )
        # Of what is shared along two loops, only the smaller part need be held all through a trip.
        shared = [count * _instances(varies, open) for varies, count in body.shared.items()] if open else []
        free = (16 if target.vector is None else target.vector.registers) - 1 - min(shared, default=0)
        load, store = operation_cost(target, "load", DOUBLE), operation_cost(target, "store", DOUBLE)
        work.add(load.then(store), 4 * max(0, carried + min(kept, 2) - free))
        work.add(load, max(0, min(kept, carried + kept - free)))
        # Many rows at once also crowd the sets of the cache.
        work.add(load.then(costs.simple), max(0, pointers - target.registers + 3) * (1 + pointers / 8))

    def _size(self, node: Node, outer_costs: StepCosts, outer: _Open) -> int:
        total = 0
        for lanes, copies in self._stages(node):
            costs = self._step_costs(node, lanes) if lanes > 1 else outer_costs
            open = (*outer, (node.trip.mask, copies)) if copies > 1 else outer
            for varies, cost in self._body(node, costs).work.items():
                total += int(cost.instructions * _instances(varies, open))
            total += 6 + sum([self._size(child, costs, open) for child in node.children()])
        return total


def test_cycles(conditions: Conditions) -> float:
    """Of the test in front of a nest."""
    cycles = float(len(conditions.by_key) + 2 * conditions.overlap_tests())
    for condition in conditions.all():
        if isinstance(condition, Apart):
            tables = [each for each in (condition.first, condition.second) if each.anchor.kind != OUTER]
            cycles += 1.5 * SIDE ** len(tables) if tables else 0.0
    return cycles
