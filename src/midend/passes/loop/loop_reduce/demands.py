"""What a loop needs of its counters, and where."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.counted_exits import CountedExit, counted_exit, hardware_exit
from midend.analysis.evolution.counter_uses import CounterUse, CounterUses, is_known_on_entry
from midend.analysis.evolution.counts import CertainCount
from midend.analysis.evolution.evolution import scalar_evolution
from midend.analysis.evolution.expression import Expression
from midend.cfg.dominators import dominators
from midend.edit.loops.counters import entry_of
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.block import Block
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, MemoryAccess, Phi
from midend.target.description import Access, Target, access_of

VALUE: Final = 0
ADDRESS: Final = 1
TEST: Final = 2
KIND_NAMES: Final = ["value", "address", "test"]

# The cost of one instruction on every trip, and on some trips.
EVERY_TRIP: Final = 100
_SOME_TRIPS: Final = 50
_USUAL_TRIPS: Final = 8
_MANY_TRIPS: Final = 50


@final
class Demand:
    """A recurrence that some uses need, to be computed once, before `position`.

    `weight` is the cost of an instruction there. `is_late`: the counters have been incremented by then.
    """

    def __init__(
        self, kind: int, recurrence: Expression, uses: list[CounterUse], position: Instruction
    ) -> None:
        self.kind = kind
        self.recurrence = recurrence
        self.uses = uses
        self.position = position
        self.weight = EVERY_TRIP
        self.is_late = False
        self.access: Access | None = None
        # A test compares with `bound`, for equality or not. It may decide an exit that has a count.
        self.bound: Expression | None = None
        self.is_equality = False
        self.exit: CountedExit | None = None


@final
class Survey:
    """The demands of one loop. New counters will be incremented before `increment_position`, in the latch."""

    def __init__(self, found: CounterUses, target: Target) -> None:
        loop = found.loop
        latch = loop.latch()
        assert latch is not None
        self.loop = loop
        self.latch = latch
        self.entry = entry_of(loop)
        self.target = target
        self.derived = found.derived
        self.evolution = scalar_evolution(loop.function)
        self.tree = dominators(loop.function)
        self.demands: list[Demand] = []
        self.increment_position = self._last_test(found.uses)
        # The cost of one instruction before or after the loop.
        self.once = self._setup_weight()
        self._collect(found.uses)
        self._bound_by_memory()

    def _last_test(self, uses: list[CounterUse]) -> Instruction:
        last: Instruction | None = None
        if self.loop.is_exiting(self.latch):
            for use in uses:
                user = use.user
                if user.opcode == op.ICMP and user.parent is self.latch and self._feeds_branch(user):
                    if last is None or last.comes_before(user):
                        last = user
        return last or self.latch.terminator

    def _feeds_branch(self, test: Instruction) -> bool:
        branch = self.latch.terminator
        return branch.opcode == op.BR and (test in branch.operands or test in branch.operands[0].operands)

    def _setup_weight(self) -> int:
        counts = self.evolution.counts(self.loop)
        most = counts.constant_maximum
        exact = counts.exact
        limit = _MANY_TRIPS if isinstance(exact, Expression) and exact.is_constant else _USUAL_TRIPS
        return EVERY_TRIP // (limit if most < 0 else min(most + 1, limit))

    def weight_of(self, block: Block) -> int:
        if not self.loop.contains(block):
            return self.once
        return EVERY_TRIP if self.tree.dominates(block, self.latch) else _SOME_TRIPS

    def _is_late(self, position: Instruction) -> bool:
        if position.block is self.latch:
            return not position.comes_before(self.increment_position)
        return self.tree.dominates(self.latch, position.block)

    def _collect(self, uses: list[CounterUse]) -> None:
        counted = self._hardware_test()
        plain: dict[tuple[Instruction, bool], list[CounterUse]] = {}
        for use in uses:
            user = use.user
            if user is counted:
                continue
            home = self.loop.forest.loop_of(user.block)
            is_own = home is None or home.contains_loop(self.loop)
            if is_own and isinstance(user, MemoryAccess) and use.index == int(user.opcode == op.STORE):
                self._add(ADDRESS, [use], user).access = access_of(user)
            elif not (home is self.loop and isinstance(user, Compare) and self._add_test(use, user)):
                plain.setdefault((use.value, self._is_late(_place_of(use))), []).append(use)
        for group in plain.values():
            self._add(VALUE, group, self._common_place(group))

    def _hardware_test(self) -> Instruction | None:
        """The test that a hardware loop will remove. It stays as it is, and costs nothing."""
        counter = self.target.hardware_loop
        if counter is None or self.loop.children:
            return None
        exit = hardware_exit(self.loop, counter)
        if isinstance(exit, str):
            return None
        test = exit.branch.operands[0]
        return test if isinstance(test, Compare) and test.has_one_use() else None

    def _add(self, kind: int, uses: list[CounterUse], position: Instruction) -> Demand:
        demand = Demand(kind, self.derived[uses[0].value], uses, position)
        demand.weight = self.weight_of(position.block)
        demand.is_late = self._is_late(position)
        self.demands.append(demand)
        return demand

    def _add_test(self, use: CounterUse, test: Compare) -> bool:
        other = test.operands[1 - use.index]
        if not self.loop.is_invariant(other):
            return False
        bound = self.evolution.expression(other, test.block)
        if not is_known_on_entry(bound, self.loop):
            return False
        demand = self._add(TEST, [use], test)
        demand.bound = bound
        demand.is_equality = predicates.is_equality(test.predicate)
        branch = test.block.terminator
        if test.has_one_use() and test in branch.operands and demand.recurrence.operands[1].is_constant:
            exit = counted_exit(self.loop, test.block)
            if exit is not None and is_known_on_entry(exit.count, self.loop):
                demand.exit = exit
        return True

    def _common_place(self, uses: list[CounterUse]) -> Instruction:
        """One place for all the uses of a value: it is never copied into the predecessors of a phi."""
        value = uses[0].value
        if not self.loop.contains(value.block):
            return value.block.insertion_point() or value if isinstance(value, Phi) else value
        places = [_place_of(use) for use in uses]
        block = places[0].block
        for place in places:
            block = self.tree.common(block, place.block)
        inner = self.loop.forest.loop_of(block)
        while inner is not None and not inner.contains_loop(self.loop):
            above = self.tree.immediate(inner.header)
            assert above is not None
            block = above
            inner = self.loop.forest.loop_of(block)
        first = block.terminator
        for place in places:
            if place.block is block and place.comes_before(first):
                first = place
        return first

    def _bound_by_memory(self) -> None:
        """A loop that is certain to run all its trips cannot walk through more than half of the address space."""
        if len(self.loop.exit_edges()) != 1:
            return
        for test in self.demands:
            exit = test.exit
            if exit is None or not exit.most >> 32:
                continue
            if not isinstance(self.evolution.certain_count(self.loop), CertainCount):
                return
            for demand in self.demands:
                step, access = demand.recurrence.operands[1], demand.position
                if demand.kind != ADDRESS or not step.is_constant or not self.loop.contains(access.block):
                    continue
                if isinstance(access, MemoryAccess) and not access.volatile:
                    # An access of no bytes need not lie in an object.
                    size = access.function.layout.store_size(access.accessed_type)
                    if size > 0 and self.tree.dominates(access.block, self.latch):
                        exit.most = min(exit.most, (1 << step.width - 1) // abs(step.signed) + 1)

    def has_room_for_code(self) -> bool:
        positions = [demand.position for demand in self.demands]
        return not any(each.row.is_pad for each in [*positions, self.increment_position])

    def mentions(self, values: dict[Instruction, bool]) -> bool:
        """Whether an expression of this loop has one of these values among its unknowns."""
        if not values:
            return False
        expressions = list(self.derived.values())
        for demand in self.demands:
            if demand.bound is not None:
                expressions.append(demand.bound)
        for expression in expressions:
            for part in expression.parts():
                if isinstance(part.value, Instruction) and part.value in values:
                    return True
        return False


def _place_of(use: CounterUse) -> Instruction:
    user = use.user
    return user.blocks[use.index].terminator if isinstance(user, Phi) else user
