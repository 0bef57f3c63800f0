"""Reads a function into its summary. Each loop must leave at its latch alone, by a test of a counter."""

from collections.abc import Iterable, Sequence
from functools import reduce

from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Compare, Load, MemoryAccess, Phi, Store
from midend.ir.types import VOID
from midend.validate import terms as t
from midend.validate.flow import Cycle, Flow
from midend.validate.lanes import NotModelled
from midend.validate.nests import arithmetic, whole
from midend.validate.nests.arithmetic import POINTER_BITS, Number
from midend.validate.nests.facts import Facts
from midend.validate.nests.summary import Access, Carried, Choice, Demand, Loop, Node, Summary, after
from midend.validate.nests.values import Values, as_number, is_plain_call, lane_count
from midend.validate.nests.whole import WIDTH, ZERO, Range, Trip
from midend.validate.setting import Setting
from midend.validate.terms import FALSE, TRUE, Term


def summarize(setting: Setting, flow: Flow, facts: Facts, forced: dict[Block, Block]) -> Summary:
    """`forced` gives the one successor of some branches outside the loops. That they go so is added to the facts."""
    reader = _Reader(setting, flow, facts, forced)
    reader.read(flow.blocks, ())
    if flow.function.signature.result is VOID:
        return reader.summary
    if not reader.returns:
        raise NotModelled("a function that never returns")
    reader.summary.result = _merged(reader.returns)
    return reader.summary


def _common(conditions: Sequence[Term]) -> set[Term]:
    return set(t.conjuncts(conditions[0])).intersection(*map(t.conjuncts, conditions))


def _beyond(condition: Term, common: set[Term]) -> Term:
    return t.all_of(*[each for each in t.conjuncts(condition) if each not in common])


def _either(first: Term, second: Term) -> Term:
    common = _common([first, second])
    return t.all_of(*common, t.any_of(_beyond(first, common), _beyond(second, common)))


def _merged(ways: Sequence[tuple[Term, list[Node]]]) -> list[Node]:
    """The lanes of whichever way was taken."""
    common = _common([condition for condition, _ in ways])
    result = ways[-1][1]
    for condition, lanes in ways[-2::-1]:
        result = [_chosen(_beyond(condition, common), *each) for each in zip(lanes, result)]
    return result


def _chosen(condition: Term, then: Node, otherwise: Node) -> Node:
    if then == otherwise:
        return then
    if isinstance(then, Number) and isinstance(otherwise, Number):
        return arithmetic.chosen(condition, then, otherwise) or Choice(condition, then, otherwise)
    return Choice(condition, then, otherwise)


class _Reader:
    def __init__(self, setting: Setting, flow: Flow, facts: Facts, forced: dict[Block, Block]) -> None:
        self._flow = flow
        self._facts = facts
        self._forced = forced
        self._is_source = flow is setting.source
        self._values = Values(setting, flow)
        # The condition of each edge that may be taken, by its end and its start.
        self._edges: dict[Block, dict[Block, Term]] = {flow.blocks[0]: {flow.blocks[0]: TRUE}}
        # Places are even, which leaves room for a load right after a store.
        self._place = 0
        self.summary = Summary()
        self.returns: list[tuple[Term, list[Node]]] = []

    def read(self, blocks: Iterable[Block], loops: tuple[Loop, ...]) -> None:
        for block in blocks:
            edges = self._edges.pop(block, None)
            if edges is None:
                continue
            reach = reduce(_either, edges.values())
            arrivals: dict[Phi, list[Node]] = {}
            for phi in self._flow.phis[block]:
                if phi.flags and not self._is_source:
                    raise NotModelled("flags on a phi")
                arrivals[phi] = _merged(
                    [(each, self._values.of(phi.value_from(way))) for way, each in edges.items()]
                )
            if block in self._flow.cycles:
                self._read_loop(self._flow.cycles[block], Loop(_trip_of(block), loops, reach), arrivals)
            else:
                self._values.known.update(arrivals.items())
                self._read_block(block, loops, reach)

    def _read_loop(self, cycle: Cycle, loop: Loop, arrivals: dict[Phi, list[Node]]) -> None:
        latch, exit = _shape_of(cycle, self._flow)
        values = self._values
        for phi, lanes in arrivals.items():
            values.known[phi] = [
                self._counter(cycle, loop, phi.value_from(latch), phi, lane, each)
                or Carried(loop, each, each)
                for lane, each in enumerate(lanes)
            ]
        self._read_block(cycle.header, loop.nest, loop.reach)
        self.read(cycle.blocks, loop.nest)
        if latch.terminator.operands[0] not in values.known:
            raise NotModelled("a loop whose latch is never reached")
        for phi in arrivals:
            for node, following in zip(values.of(phi), values.of(phi.value_from(latch))):
                if isinstance(node, Carried):
                    node.following = following
        self._count(loop, latch.terminator, exit)
        self._place += 2
        loop.end = self._place
        for each in cycle.instructions:
            if each in values.known and not all(map(cycle.defines, instruction_users(each))):
                values.known[each] = [after(loop, lane) for lane in values.known[each]]
        self._edges.setdefault(exit, {})[latch] = loop.reach

    def _counter(
        self, cycle: Cycle, loop: Loop, step: object, phi: Phi, lane: int, start: Node
    ) -> Number | None:
        if not isinstance(start, Number) or not isinstance(step, Instruction) or phi not in step.operands:
            return None
        others = step.operands[::-1] if step.opcode == op.ADD and step.operands[1] is phi else step.operands
        if others[0] is not phi or any(map(cycle.defines, others[1:])):
            return None
        if step.opcode == op.GETELEMENTPTR:
            return arithmetic.moved(start, step.flags, self._values.steps(step, lane), loop.trip)
        amount = self._values.of(others[1])[lane] if step.opcode in (op.ADD, op.SUB) else None
        if not isinstance(amount, Number):
            return None
        return arithmetic.stepped(start, step.opcode, step.flags, amount, loop.trip)

    def _count(self, loop: Loop, branch: Instruction, exit: Block) -> None:
        test = branch.operands[0]
        if not isinstance(test, Compare) or self._flow.depth(test.block) != len(loop.nest):
            raise NotModelled("a loop that is not counted")
        stays = test.predicate if branch.successors[1] is exit else predicates.inverse(test.predicate)
        counter, limit = (as_number(self._values.of(each)[0]) for each in test.operands)
        if loop.trip in whole.trips_in(limit.bits):
            counter, limit, stays = limit, counter, predicates.swapped(stays)
        last, proviso = _last_trip(loop.trip, counter, stays, test.flags, limit)
        loop.last = self._facts.plain(last, loop.reach)
        self.summary.counts.append(Demand(loop.outer, loop.reach, proviso))

    def _read_block(self, block: Block, loops: tuple[Loop, ...], reach: Term) -> None:
        values = self._values
        for each in block.instructions[len(self._flow.phis[block]) : -1]:
            if isinstance(each, (Load, Store)):
                self._access(each, loops, reach)
            elif isinstance(each, Call) and each.intrinsic == "assume" and is_plain_call(each):
                condition = as_number(values.of(each.arguments[0])[0])
                self.summary.demands.append(Demand(loops, reach, t.all_of(condition.needs, condition.truth)))
            else:
                values.known[each] = values.compute(each, bool(loops))
        end = block.terminator
        if end.opcode == op.RET:
            self.returns.append((reach, values.of(end.operands[0]) if end.operands else []))
        elif end.opcode == op.UNREACHABLE:
            self.summary.demands.append(Demand(loops, reach, FALSE))
        elif end.opcode == op.BR:
            self._branch(block, loops, reach)
        else:
            raise NotModelled(f"{end.opname} in a function whose nest has changed")

    def _branch(self, block: Block, loops: tuple[Loop, ...], reach: Term) -> None:
        ways = {block.successors[0]: TRUE}
        if block.terminator.operands:
            condition = as_number(self._values.of(block.terminator.operands[0])[0])
            self.summary.demands.append(Demand(loops, reach, condition.needs))
        if any(self._flow.goes_back(block, each) for each in block.successors):
            return
        if block in self._forced:
            is_first = self._forced[block] is block.successors[0]
            self._facts.assume(t.implies(reach, condition.truth if is_first else t.negate(condition.truth)))
            ways = {self._forced[block]: TRUE}
        elif len(set(block.successors)) == 2:
            truth = self._facts.plain(condition.truth, reach)
            ways = dict(zip(block.successors, (truth, t.negate(truth))))
        for successor, taken in ways.items():
            if t.all_of(reach, taken) is not FALSE:
                self._edges.setdefault(successor, {})[block] = t.all_of(reach, taken)

    def _access(self, access: MemoryAccess, loops: tuple[Loop, ...], reach: Term) -> None:
        type, layout = access.accessed_type, self._flow.function.layout
        count, size = lane_count(type), layout.store_size(type.scalar)
        if not access.is_simple or (not type.scalar.is_pointer and type.scalar.width != 8 * size):
            raise NotModelled("such an access in a function whose nest has changed")
        pointer = as_number(self._values.of(access.pointer)[0])
        stored = self._values.of(access.value) if isinstance(access, Store) else None
        lanes: list[Node] = []
        for lane in range(count):
            self._place += 2
            own = arithmetic.plain(
                POINTER_BITS, t.add_constant(pointer.bits, lane * size), pointer.needs, pointer.base
            )
            made = Access(
                access, lane, own, size, loops, reach, self._place, stored[lane] if stored else None
            )
            self.summary.accesses.append(made)
            lanes.append(made)
        self._values.known[access] = lanes


def _trip_of(header: Block) -> Term:
    return t.variable(Trip(header), WIDTH)


def _shape_of(cycle: Cycle, flow: Flow) -> tuple[Block, Block]:
    """Its latch and its exit."""
    latches = [each for each in cycle.header.predecessors if each in cycle.blocks]
    exits = [(block, each) for block in cycle.blocks for each in block.successors if each not in cycle.blocks]
    if len(latches) != 1 or [block for block, _ in exits] != latches or flow.depth(latches[0]) != cycle.depth:
        raise NotModelled("a loop that does not leave at its latch alone")
    if flow.goes_back(*exits[0]):
        raise NotModelled("two loops with one latch")
    return exits[0]


def _last_trip(trip: Term, counter: Number, stays: int, flags: int, limit: Number) -> tuple[Term, Term]:
    """The first trip on which the test fails, and a condition under which that is so."""
    is_signed = arithmetic.reads_signed(stays, flags)
    if stays == predicates.NE:
        value, bound = counter.bits, limit.bits
    else:
        value, bound = counter.read(is_signed), limit.read(is_signed)
    may_wrap = stays != predicates.NE and isinstance(value.data, Range)
    range = value.data if may_wrap else None
    value = value.arguments[0] if may_wrap else value
    step = whole.value_of(whole.stride(value, trip) or ZERO)
    if not step or trip in whole.trips_in(bound):
        raise NotModelled("a loop that is not counted")
    gap = whole.scaled(t.subtract(bound, whole.replaced(value, {trip: ZERO})), 1 if step > 0 else -1)
    if stays == predicates.NE:
        gap = whole.wrapped(gap, Range(counter.width, False))
        return whole.quotient(gap, abs(step)), t.is_zero(whole.remainder(gap, abs(step)))
    if stays == predicates.EQ or predicates.is_less(stays) != (step > 0):
        raise NotModelled("a loop that is not counted")
    trips = whole.quotient(t.add_constant(gap, abs(step) - predicates.is_strict(stays)), abs(step))
    last = t.choose(t.is_negative(trips), ZERO, trips)
    ends = [whole.replaced(value, {trip: each}) for each in (ZERO, last)]
    return last, t.all_of(*[whole.fits(each, range) for each in ends]) if range else TRUE
