"""Growing the plan from a seed towards the operands, as Rosen, Nuzman and Zaks's bottom-up SLP does.

Nothing is scheduled. An operation's vector is made just after its last lane, where all lanes have run, so only loads
move. A part of the plan that would cost more than packing its scalars is cut off as soon as it is complete.
"""

from __future__ import annotations

from typing import Final, final

from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import intrinsic_row_of
from midend.ir.constants import Constant, ConstantInt
from midend.ir.effects import why_pinned
from midend.ir.instruction import Instruction
from midend.ir.instructions import Load, Phi
from midend.ir.types import element_count
from midend.ir.value import Value
from midend.passes.vector.slp_vectorizer.accesses import can_join, first_of, is_plain, last_of, runs_holding
from midend.passes.vector.slp_vectorizer.context import Context
from midend.passes.vector.slp_vectorizer.matching import Match, match_operations
from midend.passes.vector.slp_vectorizer.nodes import EXISTING, GATHER, LOAD, OPERATION, PHI, SHUFFLE, Node
from midend.passes.vector.slp_vectorizer.prices import node_price
from midend.support.budget import Budget

_DEPTH: Final = Budget("depth of packed operations", 128)
_WIDEST_PHI: Final = Budget("slp_vectorizer.growth: widest phi", 8)


@final
class Growth:
    """`stores` are the seed's, which will all move down to the last of them."""

    def __init__(self, context: Context, stores: list[Instruction]) -> None:
        self.context = context
        self._stores = set(stores)
        self._last_store = last_of(stores) if stores else None
        self._nodes: list[Node] = []
        self._by_lanes: dict[object, Node] = {}
        self._holders: dict[Value, Node] = {}
        # The price of the nodes so far, less that of their members.
        self._balance = 0.0

    def grow(self, lanes: list[Value], at: Instruction, depth: int = 0) -> Node:
        """A node for these lanes, whose vector can be used just before `at`."""
        key: object = tuple(lanes)
        known = self._by_lanes.get(key)
        if known is not None and self._is_ready(known, at):
            return known
        vector = self.context.made.get(key)
        if vector is not None and not vector.erased and self.context.is_available(vector, at):
            return self._shuffle(lanes, [self._existing(vector)], list(range(len(lanes))), at)
        gather = self._gather(lanes, at)
        count, balance = len(self._nodes), self._balance
        if len(set(lanes)) > 1 and _DEPTH.allows(depth) and self.context.may_go_on():
            node = self._packed(lanes, at, depth + 1)
            if node is not None and self._balance - balance < gather.price:
                return node
        while len(self._nodes) > count:
            self._forget(self._nodes.pop())
        self._balance = balance + gather.price
        self._remember(gather)
        return gather

    def _packed(self, lanes: list[Value], at: Instruction, depth: int) -> Node | None:
        first = lanes[0]
        if not self.context.fits_lanes(first.type):
            return None
        node = self._from_vectors(lanes, at)
        if node is not None:
            return node
        instructions = [
            lane for lane in lanes if isinstance(lane, Instruction) and lane.opcode == first.opcode
        ]
        alike = len(instructions) == len(lanes) and len({lane.parent for lane in instructions}) == 1
        if alike and first.opcode == op.LOAD:
            return self._loads([lane for lane in lanes if isinstance(lane, Load)], at)
        unique = list(dict.fromkeys(lanes))
        if len(unique) < len(lanes) and len(unique) & (len(unique) - 1) == 0:
            source = self.grow(unique, at, depth)
            return self._shuffle(lanes, [source], [unique.index(lane) for lane in lanes], at)
        if alike and first.opcode == op.PHI:
            return self._phis([lane for lane in lanes if isinstance(lane, Phi)], depth)
        match = match_operations(lanes, self.context)
        return None if match is None else self._operation(lanes, match, at, depth)

    def _is_ready(self, node: Node, at: Instruction) -> bool:
        position = node.position
        return position is None or self.context.is_no_later(position, at)

    def _remember(self, node: Node) -> None:
        self._nodes.append(node)
        self._by_lanes[tuple(node.lanes)] = node
        if node.kind >= LOAD:
            for member in node.members:
                self._holders[member] = node

    def _forget(self, node: Node) -> None:
        self._by_lanes.pop(tuple(node.lanes), None)
        for member in node.members:
            if self._holders.get(member) is node:
                del self._holders[member]

    def _completed(self, node: Node) -> Node:
        node.is_complete = True
        node.price = node_price(node, self.context)
        self._balance += node.price
        for member in set(node.members):
            self._balance -= self.context.scalar_price(member)
        return node

    def _existing(self, vector: Value) -> Node:
        node = Node(EXISTING, [], None)
        node.vector = vector
        node.is_complete = True
        return node

    def _gather(self, lanes: list[Value], at: Instruction) -> Node:
        blocks = [lane.block for lane in lanes if isinstance(lane, Instruction)]
        node = Node(GATHER, lanes, self.context.outside_loops(at, blocks))
        node.inputs = [lane for lane in dict.fromkeys(lanes) if not isinstance(lane, Constant)]
        node.is_complete = True
        node.price = node_price(node, self.context)
        return node

    def _shuffle(self, lanes: list[Value], sources: list[Node], mask: list[int], at: Instruction) -> Node:
        blocks: list[Block] = []
        for source in sources:
            place = source.vector if source.position is None else source.position
            if isinstance(place, Instruction):
                blocks.append(place.block)
        node = Node(SHUFFLE, lanes, self.context.outside_loops(at, blocks))
        node.operands = list(sources)
        node.mask = mask
        if all(source.kind == EXISTING for source in sources):
            node.members = [lane for lane in lanes if isinstance(lane, Instruction) and _is_replaceable(lane)]
        self._remember(node)
        return self._completed(node)

    def _from_vectors(self, lanes: list[Value], at: Instruction) -> Node | None:
        """Lanes that one or two vectors hold, be those in the function or in the plan."""
        if all(_is_extraction(lane) for lane in lanes):
            vectors = list(dict.fromkeys([lane.operands[0] for lane in lanes]))
            if len(vectors) > 2 or vectors[0].type is not vectors[-1].type:
                return None
            width = element_count(vectors[0].type)
            mask = [vectors.index(lane.operands[0]) * width + _extracted_lane(lane) for lane in lanes]
            return self._shuffle(lanes, [self._existing(vector) for vector in vectors], mask, at)
        sources: list[Node] = []
        picked: list[int] = []
        for lane in lanes:
            holder = self._holders.get(lane)
            if holder is None or not (holder.is_complete or holder.kind == PHI):
                return None
            if holder not in sources:
                sources.append(holder)
                if (
                    len(sources) > 2
                    or len(holder.lanes) != len(sources[0].lanes)
                    or not self._is_ready(holder, at)
                ):
                    return None
            picked.append(sources.index(holder) * len(holder.lanes) + holder.lanes.index(lane))
        return self._shuffle(lanes, sources, picked, at)

    def _operation(self, lanes: list[Value], match: Match, at: Instruction, depth: int) -> Node | None:
        model = match.forms[0].model
        local = [lane for lane in lanes if isinstance(lane, Instruction) and lane.parent is model.parent]
        position = last_of(local).next
        if position is None or not self.context.is_no_later(position, at):
            return None
        if len(match.members) < len(lanes):
            if not all(self.context.is_available(lane, position) for lane in lanes):
                return None
        node = Node(OPERATION, lanes, position)
        node.members = match.members
        node.forms = match.forms
        node.mask = [choice * len(lanes) + index for index, choice in enumerate(match.choices)]
        scalars = intrinsic_row_of(model).scalar_operands
        for index in range(len(match.rows[0])):
            column = match.column(index)
            if index in scalars or (index == 0 and model.opcode == op.SELECT and len(set(column)) == 1):
                node.operands.append(None)
                node.inputs.append(column[0])
            else:
                node.operands.append(self.grow(column, position, depth))
        # A cycle through a phi may have come back to these lanes, and packed them already.
        known = self._by_lanes.get(tuple(lanes))
        if known is not None and known.kind == OPERATION:
            return known
        self._remember(node)
        return self._completed(node)

    def _phis(self, phis: list[Phi], depth: int) -> Node | None:
        position = phis[0].block.insertion_point()
        blocks = phis[0].blocks
        if position is None or not _WIDEST_PHI.allows(len(blocks)) or any(why_pinned(phi) for phi in phis):
            return None
        for block in blocks:
            if not block.terminator.row.is_branch:
                return None
        node = Node(PHI, list(phis), position)
        node.members = list(phis)
        self._remember(node)
        incoming: dict[Block, Node] = {}
        for block in blocks:
            if block not in incoming:
                incoming[block] = self.grow([phi.value_from(block) for phi in phis], block.terminator, depth)
            node.operands.append(incoming[block])
        return self._completed(node)

    def _loads(self, loads: list[Load], at: Instruction) -> Node | None:
        """Pick the lanes from one or two runs of adjacent loads. No byte is read that the block does not read."""
        if not self.context.fits_memory(loads[0].type):
            return None
        options = [runs_holding(loads, width, self.context) for width in (len(loads) // 2, len(loads))]
        runs = min([runs for runs in options if runs], key=len, default=None)
        if runs is None:
            return None
        sources = [source for source in [self._load(run, at) for run in runs] if source is not None]
        if len(sources) < len(runs):
            return None
        joined = [load for run in runs for load in run]
        if joined == loads and len(runs) == 1:
            return sources[0]
        return self._shuffle(list(loads), sources, [joined.index(load) for load in loads], at)

    def _load(self, run: list[Load], at: Instruction) -> Node | None:
        lanes: list[Value] = list(run)
        known = self._by_lanes.get(tuple(lanes))
        if known is not None and known.kind == LOAD and self._is_ready(known, at):
            return known
        context = self.context
        vector = context.made.get(tuple(lanes))
        if vector is not None and not vector.erased and context.is_available(vector, at):
            return self._existing(vector)
        if not all(not load.erased and is_plain(load) for load in run):
            return None
        members: list[Instruction] = list(run)
        position = last_of(members).next
        assert position is not None
        anchor: Instruction = run[0]
        last_store = self._last_store
        passes_stores = last_store is not None and context.is_no_later(position, last_store)
        ignored: set[Instruction] = self._stores if passes_stores else set()
        if not context.is_no_later(position, at) or not can_join(context.aliases, members, True, ignored):
            position = anchor = first_of(members)
            # A load from below the stores would go up as they come down, and neither is checked against the other.
            if not passes_stores and last_store is not None and context.is_no_later(position, last_store):
                return None
            if not context.is_no_later(position, at) or not can_join(context.aliases, members, False, set()):
                return None
        node = Node(LOAD, lanes, position)
        node.members = members
        node.inputs = [anchor.operands[0]]
        node.mask = [members.index(anchor)]
        self._remember(node)
        return self._completed(node)


def _is_replaceable(lane: Instruction) -> bool:
    """Whether it only fetches a value, so that nothing else is saved with it."""
    return _is_extraction(lane) or (isinstance(lane, Load) and lane.is_simple)


def _is_extraction(value: Value) -> bool:
    return value.opcode == op.EXTRACTELEMENT and 0 <= _extracted_lane(value) < element_count(
        value.operands[0].type
    )


def _extracted_lane(extraction: Value) -> int:
    index = extraction.operands[1]
    return index.value if isinstance(index, ConstantInt) else -1
