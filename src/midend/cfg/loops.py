"""Natural loops.

A back edge goes to a block that dominates its source. The loop of a header is the header with all that reaches
one of its back edges without passing it. A cycle with no such header is irreducible: it is no loop, but the
forest and the loops around it report it, since it may run for ever.

Headers are taken in post-order, each walking backwards from its back edges and stepping over the loops found so
far by union-find. That needs no dominator tree: a walk that gets above its header shows the flow to be
irreducible, and only then is the tree asked which edges are back edges.

The forest and its loops refresh themselves after a CFG edit, at the cost of the whole function, so edit in
batches (`edit.loops.batches`). A `Loop` lives as long as its header heads a loop; after that it raises. The
lists that it hands out are shared, and describe the moment of the call: do not edit them.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import final

from midend.cfg.dominators import dominators
from midend.cfg.order import reverse_postorder
from midend.ir import opcodes as op
from midend.ir.block import Block, distinct_blocks
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.memo import Analysis
from midend.ir.value import Value
from midend.support.errors import StaleAnalysisError


@final
class _Extent:
    """A loop as it is in one state of the CFG."""

    def __init__(self, loop: Loop) -> None:
        self.loop = loop
        self.parent: _Extent | None = None
        # An enclosing loop, for union-find.
        self.outer: _Extent | None = None
        self.children: list[Loop] = []
        self.latches: list[Block] = []
        # The places in reverse post-order of the blocks that are in no inner loop.
        self.positions: list[int] = []
        self.depth = 1
        self.height = 0
        # The depth of the innermost loop, this or one around it, that no edge from inside this one leaves.
        self.kept_depth = 0
        # In pre-order, this loop and those inside it are the `size` loops from `number` on.
        self.number = 0
        self.size = 1
        self.irreducible = False
        self.blocks: list[Block] | None = None
        self.exit_edges: list[tuple[Block, Block]] | None = None

    def encloses(self, other: _Extent | None) -> bool:
        return other is not None and self.number <= other.number < self.number + self.size

    def positions_near_exits(self) -> list[int]:
        """Those of its blocks in order, less the inner loops from which no edge leaves it."""
        if not self.children:
            return self.positions
        positions: list[int] = []
        pending = [self]
        while pending:
            extent = pending.pop()
            positions.extend(extent.positions)
            for child in extent.children:
                inner = child._extent
                if inner is not None and inner.kept_depth < self.depth:
                    pending.append(inner)
        positions.sort()
        return positions

    def outermost(self) -> _Extent:
        root = self
        while root.outer is not None:
            root = root.outer
        step = self
        while step.outer is not None:
            following = step.outer
            step.outer = root
            step = following
        return root


@final
class Loop:
    """A natural loop. It stays the same object across edits, and may be a key."""

    def __init__(self, forest: LoopForest, header: Block) -> None:
        self.forest = forest
        self._header = header
        self._extent: _Extent | None = None

    def _now(self) -> _Extent:
        self.forest.refresh()
        extent = self._extent
        if extent is None:
            raise StaleAnalysisError(f"{self._header.label()} no longer heads a loop; test `.exists` first")
        return extent

    @property
    def exists(self) -> bool:
        """Whether its header still heads a loop. If not, every other question raises."""
        self.forest.refresh()
        return self._extent is not None

    @property
    def function(self) -> Function:
        return self.forest.function

    @property
    def header(self) -> Block:
        self._now()
        return self._header

    @property
    def parent(self) -> Loop | None:
        parent = self._now().parent
        return None if parent is None else parent.loop

    @property
    def children(self) -> list[Loop]:
        """The loops directly inside, in reverse post-order of their headers."""
        return self._now().children

    @property
    def depth(self) -> int:
        """1 for a loop that is in no other."""
        return self._now().depth

    @property
    def height(self) -> int:
        """0 for an innermost loop, else one more than its highest child. Loops of one height are disjoint."""
        return self._now().height

    @property
    def has_irreducible_cycle(self) -> bool:
        """Whether a cycle that is no loop lies inside, at any depth."""
        return self._now().irreducible

    @property
    def blocks(self) -> list[Block]:
        """Its blocks and those of inner loops, in reverse post-order: the header is first."""
        extent = self._now()
        blocks = extent.blocks
        if blocks is None:
            positions: list[int] = []
            for inner in self.forest._preorder[extent.number : extent.number + extent.size]:
                positions.extend(inner.positions)
            positions.sort()
            blocks = extent.blocks = self.forest._blocks_at(positions)
        return blocks

    def own_blocks(self) -> list[Block]:
        """A new list of the blocks that are in no inner loop, in reverse post-order."""
        return self.forest._blocks_at(self._now().positions)

    def nest(self) -> list[Loop]:
        """A new list of this loop and all inside it, each before its children."""
        extent = self._now()
        return [inner.loop for inner in self.forest._preorder[extent.number : extent.number + extent.size]]

    def contains(self, block: Block) -> bool:
        return self._now().encloses(self.forest._extent_of(block))

    def contains_loop(self, other: Loop | None) -> bool:
        """Whether `other` is this loop or lies inside it."""
        return other is not None and other.forest is self.forest and self._now().encloses(other._now())

    def is_invariant(self, value: Value) -> bool:
        """Whether the value is defined outside the loop."""
        return not isinstance(value, Instruction) or not self.contains(value.block)

    def latches(self) -> list[Block]:
        """The sources of the back edges, each once."""
        return self._now().latches

    def latch(self) -> Block | None:
        """The block that all back edges come from."""
        latches = self._now().latches
        return latches[0] if len(latches) == 1 else None

    def entering_block(self) -> Block | None:
        """The only block outside that leads to the header."""
        found: Block | None = None
        for predecessor in self.header.predecessors:
            if predecessor is not found and not self.contains(predecessor):
                if found is not None:
                    return None
                found = predecessor
        return found

    def preheader(self) -> Block | None:
        """The entering block, if it ends in a plain branch."""
        block = self.entering_block()
        if block is None or len(block.successors) != 1 or block.terminator.opcode != op.BR:
            return None
        return block

    def exit_edges(self) -> list[tuple[Block, Block]]:
        """The edges that leave, as (inside, outside). Calls that may not come back are not among them."""
        extent = self._now()
        edges = extent.exit_edges
        if edges is None:
            edges = []
            for block in self.forest._blocks_at(extent.positions_near_exits()):
                for successor in block.successors:
                    if not extent.encloses(self.forest._extent_of(successor)):
                        edges.append((block, successor))
            extent.exit_edges = edges
        return edges

    def exiting_blocks(self) -> list[Block]:
        """A new list of the blocks with an edge that leaves, in reverse post-order."""
        return distinct_blocks([edge[0] for edge in self.exit_edges()])

    def exit_blocks(self) -> list[Block]:
        """A new list of the blocks outside that an edge from inside leads to, each once."""
        return distinct_blocks([edge[1] for edge in self.exit_edges()])

    def tests_first(self) -> bool:
        """Whether it leaves at the top, so that its body does not run on the way out."""
        return self.is_exiting(self.header) and not any(self.is_exiting(each) for each in self.latches())

    def is_exiting(self, block: Block) -> bool:
        """Whether a block of the loop has an edge that leaves."""
        for successor in block.successors:
            if not self.contains(successor):
                return True
        return False

    def has_dedicated_exits(self) -> bool:
        """Whether only the loop leads to its exit blocks."""
        for block in self.exit_blocks():
            for predecessor in block.predecessors:
                if not self.contains(predecessor):
                    return False
        return True

    def is_simplified(self) -> bool:
        """Whether it has a preheader, one back edge and dedicated exits."""
        if len(self.header.predecessors) != 2 or self.preheader() is None:
            return False
        return self.has_dedicated_exits()

    def __repr__(self) -> str:
        return f"<Loop at {self._header.label()}>"


@final
class LoopForest(Analysis):
    """The loops of a function. Iterating gives each before its children, and siblings in the order of control."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self._epoch = -1
        self._order: list[Block] = []
        self._innermost: list[_Extent | None] = []
        self._preorder: list[_Extent] = []
        self._top_level: list[Loop] = []
        self._irreducible_edges: list[tuple[Block, Block]] = []

    @property
    def top_level(self) -> list[Loop]:
        self.refresh()
        return self._top_level

    @property
    def irreducible_edges(self) -> list[tuple[Block, Block]]:
        """The edges that close a cycle and are no back edges. Every cycle that is no loop has one."""
        self.refresh()
        return self._irreducible_edges

    @property
    def has_irreducible_cycle(self) -> bool:
        return len(self.irreducible_edges) > 0

    def __iter__(self) -> Iterator[Loop]:
        return iter(self.outer_first())

    def __len__(self) -> int:
        self.refresh()
        return len(self._preorder)

    def outer_first(self) -> list[Loop]:
        """A new list with each loop before its children."""
        self.refresh()
        return [extent.loop for extent in self._preorder]

    def inner_first(self) -> list[Loop]:
        """A new list with each loop after its children, and siblings in the order of control."""
        order: list[Loop] = []
        pending = self.top_level.copy()
        while pending:
            loop = pending.pop()
            order.append(loop)
            pending.extend(loop.children)
        order.reverse()
        return order

    def loop_of(self, block: Block) -> Loop | None:
        """The innermost loop that holds the block."""
        self.refresh()
        extent = self._extent_of(block)
        return None if extent is None else extent.loop

    def is_header(self, block: Block) -> bool:
        loop = self.loop_of(block)
        return loop is not None and loop._header is block

    def refresh(self) -> None:
        """Catch up with the CFG. Every question does this by itself."""
        if self._epoch != self.function.cfg_epoch:
            self._rebuild()

    def check(self) -> None:
        if self._epoch != self.function.cfg_epoch:
            return
        fresh = LoopForest(self.function)
        if [loop.blocks for loop in self.outer_first()] != [loop.blocks for loop in fresh.outer_first()]:
            raise StaleAnalysisError(f"the loops of {self.function.label()} are stale")

    def _extent_of(self, block: Block) -> _Extent | None:
        if block.function is not self.function or block.index >= len(self._innermost):
            return None
        return self._innermost[block.index]

    def _blocks_at(self, positions: list[int]) -> list[Block]:
        return [self._order[position] for position in positions]

    def _rebuild(self) -> None:
        known: dict[Block, Loop] = {}
        for old in self._preorder:
            old.loop._extent = None
            known[old.loop._header] = old.loop
        function = self.function
        self._order = reverse_postorder(function)
        self._irreducible_edges = []
        self._innermost = []
        self._top_level = []
        self._preorder = []
        positions = [-1] * function.index_limit
        latches: dict[Block, list[Block]] = {}
        position = 0
        for block in self._order:
            positions[block.index] = position
            position += 1
            for successor in block.successors:
                if positions[successor.index] >= 0:
                    sources = latches.setdefault(successor, [])
                    if not sources or sources[-1] is not block:
                        sources.append(block)
        if latches:
            extents = self._discover(latches, positions, known)
            if extents is None:
                extents = self._discover(self._true_latches(latches), positions, known)
                assert extents is not None
            self._link(extents)
        self._epoch = function.cfg_epoch

    def _true_latches(self, candidates: dict[Block, list[Block]]) -> dict[Block, list[Block]]:
        tree = dominators(self.function)
        latches: dict[Block, list[Block]] = {}
        for header, sources in candidates.items():
            for source in sources:
                if tree.dominates(header, source):
                    latches.setdefault(header, []).append(source)
                else:
                    self._irreducible_edges.append((source, header))
        return latches

    def _discover(
        self, latches: dict[Block, list[Block]], positions: list[int], known: dict[Block, Loop]
    ) -> list[_Extent] | None:
        """The loops, each after those inside it; None if a header does not dominate one of its `latches`."""
        innermost: list[_Extent | None] = [None] * len(positions)
        extents: list[_Extent] = []
        for start in sorted([positions[header.index] for header in latches], reverse=True):
            header = self._order[start]
            extent = _Extent(known.get(header) or Loop(self, header))
            extent.latches = latches[header]
            extents.append(extent)
            innermost[header.index] = extent
            pending = extent.latches.copy()
            while pending:
                block = pending.pop()
                if positions[block.index] < start:
                    if positions[block.index] >= 0:
                        return None
                    continue
                inner = innermost[block.index]
                if inner is None:
                    innermost[block.index] = extent
                    pending.extend(block.predecessors)
                    continue
                inner = inner.outermost()
                if inner is not extent:
                    inner.parent = inner.outer = extent
                    extent.size += inner.size
                    extent.height = max(extent.height, inner.height + 1)
                    pending.extend(inner.loop._header.predecessors)
        self._innermost = innermost
        return extents

    def _link(self, extents: list[_Extent]) -> None:
        self._preorder = extents.copy()
        for extent in reversed(extents):
            extent.loop._extent = extent
            parent = extent.parent
            siblings = self._top_level if parent is None else parent.children
            if siblings:
                elder = siblings[-1]._extent
                assert elder is not None
                extent.number = elder.number + elder.size
            elif parent is not None:
                extent.number = parent.number + 1
            if parent is not None:
                extent.depth = parent.depth + 1
            extent.kept_depth = extent.depth
            siblings.append(extent.loop)
            self._preorder[extent.number] = extent
        for position, block in enumerate(self._order):
            owner = self._innermost[block.index]
            if owner is not None:
                owner.positions.append(position)
                for successor in block.successors:
                    other = self._innermost[successor.index]
                    if other is not owner:
                        # An edge enters at most one loop, by its header.
                        depth = 0 if other is None else other.depth - (not other.encloses(owner))
                        owner.kept_depth = min(owner.kept_depth, depth)
        for extent in extents:
            if extent.parent is not None:
                extent.parent.kept_depth = min(extent.parent.kept_depth, extent.kept_depth)
        for source, target in self._irreducible_edges:
            around = self._innermost[target.index]
            while around is not None and not around.irreducible:
                around.irreducible = around.encloses(self._innermost[source.index])
                around = around.parent


def loops(function: Function) -> LoopForest:
    """The natural loops of a function. The result follows later edits."""
    forest = function.analyses.get("loops")
    if not isinstance(forest, LoopForest):
        forest = LoopForest(function)
        function.analyses["loops"] = forest
    return forest
