"""The forms that loop passes work on. A pass names those that it needs, as `FORM = SIMPLIFIED | CLOSED`.

`SIMPLIFIED`: each loop has a preheader, one back edge, and exit blocks that only it leads to. Edges of
`indirectbr` and `callbr`, and those into funclet pads, cannot be split, so a pass still asks `Loop.is_simplified`.

`CLOSED` (LCSSA): a value made in a loop is used outside it only by phis on the edges that leave. Tokens cannot
go through phis, and are the exception.

Each is made from one look at the loops, and remembered by epoch: asking again of an unchanged function is free.
"""

from __future__ import annotations

from bisect import bisect_right
from typing import Final, final

from midend.cfg.dominators import dominators
from midend.cfg.loops import Loop, LoopForest, loops
from midend.edit.promotion import is_lifetime_marker
from midend.ir import opcodes as op
from midend.ir.block import Block, distinct_blocks
from midend.ir.cfg_edit import CfgEdit, can_redirect, redirect_edges, split_predecessors
from midend.ir.function import Function
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Phi, block_of_use, branch
from midend.ir.loop_identity import (
    loop_identity,
    set_loop_identity,
)
from midend.ir.memo import Analysis
from midend.ir.reachability import remove_unreachable_blocks
from midend.ir.reporting import count
from midend.ir.types import TOKEN
from midend.ir.value import Use, Value

SIMPLIFIED: Final = 1
CLOSED: Final = 2
# Work on a loop costs as much as all that is in it, so working on every level of a deep nest would be quadratic.
# The loops with more levels than this inside them run too seldom to matter.
GREATEST_HEIGHT: Final = 16


@final
class _Established(Analysis):
    def __init__(self) -> None:
        self.simplified_at = -1
        self.closed_at = -1


def establish(function: Function, form: int) -> None:
    """Bring all loops of the function into these forms."""
    known = function.analyses.get("loop form")
    if not isinstance(known, _Established):
        known = _Established()
        function.analyses["loop form"] = known
    remove_unreachable_blocks(function)
    if form & SIMPLIFIED and known.simplified_at != function.cfg_epoch:
        _simplify(function)
        known.simplified_at = function.cfg_epoch
    if form & CLOSED and known.closed_at != function.epoch:
        _close(function)
        known.closed_at = function.epoch


def loops_to_optimize(function: Function) -> list[Loop]:
    """The loops up to `GREATEST_HEIGHT`, each after those inside it."""
    return [loop for loop in loops(function).inner_first() if loop.height <= GREATEST_HEIGHT]


@final
class _Arrivals:
    """The predecessors of a block that come from one loop, or from none."""

    def __init__(self, leaves_loop: bool, is_back_edge: bool) -> None:
        self.sources: list[Block] = []
        self.leaves_loop = leaves_loop
        self.is_back_edge = is_back_edge


@final
class _Junction:
    """A header or an exit block whose incoming edges need blocks of their own."""

    def __init__(self, forest: LoopForest, block: Block) -> None:
        self.block = block
        self.is_header = forest.is_header(block)
        # Latches whose `!llvm.loop` is about this loop, and not about an inner one that they close too.
        self.carriers: list[Block] = []
        home = forest.loop_of(block)
        groups: dict[Loop | None, _Arrivals] = {}
        for source in distinct_blocks(block.predecessors):
            loop = forest.loop_of(source)
            is_back_edge = self.is_header and home is not None and home.contains(source)
            group = groups.get(loop)
            if group is None:
                group = groups[loop] = _Arrivals(loop is not None and not loop.contains(block), is_back_edge)
            group.sources.append(source)
            if is_back_edge and loop is not None and (loop is home or loop.header not in source.successors):
                self.carriers.append(source)
        self.groups = list(groups.values())


def _simplify(function: Function) -> None:
    forest = loops(function)
    untidy: dict[Block, None] = {}
    for loop in forest.outer_first():
        if len(loop.header.predecessors) != 2 or loop.preheader() is None:
            untidy[loop.header] = None
        for block in loop.own_blocks():
            for target in block.successors:
                if target not in untidy and not loop.contains(target):
                    untidy[target] = None
    junctions = [_Junction(forest, block) for block in untidy if len(block.predecessors) > 1]
    with CfgEdit(function):
        for junction in junctions:
            if len(junction.groups) > 1:
                _tidy(junction)


def _tidy(junction: _Junction) -> None:
    block = junction.block
    if block.is_pad():
        if block.first_non_phi().opcode != op.LANDINGPAD:
            return
        _split_landing_pad(block, junction.groups)
    entering: list[Block] = []
    latches: list[Block] = []
    for group in junction.groups:
        if group.leaves_loop and _can_redirect_all(group.sources):
            group.sources = [_split(block, group.sources, ".loopexit", None)]
        (latches if group.is_back_edge else entering).extend(group.sources)
    if not junction.is_header:
        return
    first = entering[0]
    if len(entering) > 1 or len(first.successors) > 1 or first.terminator.opcode != op.BR:
        if _can_redirect_all(entering):
            _split(block, entering, ".preheader", None)
    if (len(latches) > 1 or latches[0].edge_count(block) > 1) and _can_redirect_all(latches):
        latches = [_split(block, latches, ".backedge", latches[-1])]
    if len(latches) == 1 and latches[0] not in junction.carriers:
        _move_identity(junction.carriers, latches[0])


def _move_identity(carriers: list[Block], latch: Block) -> None:
    """Put the loop's metadata on its new latch. Back edges that disagree come from different source loops."""
    nodes = dict.fromkeys([loop_identity(carrier.terminator) for carrier in carriers])
    for carrier in carriers:
        set_loop_identity(carrier.terminator, None)
    if len(nodes) == 1:
        set_loop_identity(latch.terminator, list(nodes)[0])


def _can_redirect_all(sources: list[Block]) -> bool:
    for source in sources:
        if not can_redirect(source):
            return False
    return True


def _split(block: Block, sources: list[Block], suffix: str, after: Block | None) -> Block:
    count("Number of pre-header, latch or exit blocks inserted")
    return split_predecessors(block, sources, block.name and block.name + suffix, after)


def _split_landing_pad(block: Block, groups: list[_Arrivals]) -> None:
    """Give each group a landing pad of its own, which goes on to the block by a plain branch."""
    pad = block.first_non_phi()
    phis = block.phis()
    caught = Phi(pad.type)
    for group in groups:
        suffix = ".loopexit" if group.leaves_loop else ".split-lp"
        landing = block.function.add_block(block.name and block.name + suffix, block.previous)
        for source in group.sources:
            redirect_edges(source, block, landing)
        for phi in phis:
            merged = Phi(phi.type)
            for source in group.sources:
                merged.add_incoming(phi.value_from(source), source)
            landing.append(merged)
            phi.add_incoming(merged, landing)
        copy = pad.clone()
        landing.append(copy)
        landing.append(branch(block))
        landing.terminator.location = pad.location
        caught.add_incoming(copy, landing)
        group.sources = [landing]
        group.leaves_loop = False
    caught.insert_before(pad)
    pad.replace_with(caught)
    if not caught.has_uses():
        caught.erase()


def _close(function: Function) -> None:
    forest = loops(function)
    closer = _Closer(forest)
    for loop in forest.inner_first():
        for block in loop.own_blocks():
            instruction = block.first
            while instruction is not None:
                if instruction.first_use is not None:
                    closer.close(instruction, loop)
                instruction = instruction.next
    while closer.new_phis:
        phi = closer.new_phis.pop()
        around = forest.loop_of(phi.block)
        if around is not None:
            closer.close(phi, around)


@final
class _Closer:
    """Routes a value through phis at the gates of its loop.

    A gate is a block outside whose immediate dominator is inside. Each block that the value reaches outside the
    loop lies under one gate, and cannot get a newer value without passing that gate again. So the gates are
    the only places for phis, and no search through the CFG is needed.
    """

    def __init__(self, forest: LoopForest) -> None:
        self.forest = forest
        self.new_phis: list[Phi] = []
        self._preorder: list[Block] = []
        self._numbers: dict[Block, int] = {}
        self._only_exits: dict[Loop, Block | None] = {}
        self._gates: dict[Loop, list[int]] = {}

    def close(self, value: Instruction, loop: Loop) -> None:
        outside: list[Use] | None = None
        home = value.parent
        use = value.first_use
        while use is not None:
            user = use.user
            if isinstance(user, Instruction) and user.parent is not None:
                block = user.blocks[use.index] if isinstance(user, Phi) else user.parent
                if block is not home and not loop.contains(block):
                    if outside is None:
                        outside = []
                    outside.append(use)
            use = use.next
        if outside is None or value.type is TOKEN:
            return
        if value.opcode == op.ALLOCA and any(is_lifetime_marker(each.user) for each in outside):
            # A marker must name the slot itself. With none, the slot lives as long as its frame.
            outside = [each for each in outside if not is_lifetime_marker(each.user)]
            for marker in instruction_users(value):
                if is_lifetime_marker(marker):
                    marker.erase()
        self._route(value, loop, outside)

    def _route(self, value: Instruction, loop: Loop, uses: list[Use]) -> None:
        count("Number of values live out of a loop")
        phis: dict[Block, Phi] = {}
        unfilled: list[Phi] = []
        for use in uses:
            use.user.set_operand(use.index, self._seen_from(block_of_use(use), value, loop, phis, unfilled))
        while unfilled:
            phi = unfilled.pop()
            for source in phi.block.predecessors:
                phi.add_incoming(self._seen_from(source, value, loop, phis, unfilled), source)
            self.new_phis.append(phi)

    def _seen_from(
        self, block: Block, value: Instruction, loop: Loop, phis: dict[Block, Phi], unfilled: list[Phi]
    ) -> Value:
        if loop.contains(block):
            return value
        gate = self._gate_above(block, loop)
        phi = phis.get(gate)
        if phi is None:
            phi = phis[gate] = Phi(value.type)
            phi.name = value.name and value.name + ".lcssa"
            phi.location = value.location
            gate.insert_phi(phi)
            unfilled.append(phi)
        return phi

    def _gate_above(self, block: Block, loop: Loop) -> Block:
        if len(block.predecessors) == 1 and loop.contains(block.predecessors[0]):
            return block
        if loop not in self._only_exits:
            exits = loop.exit_blocks()
            self._only_exits[loop] = exits[0] if len(exits) == 1 else None
        only = self._only_exits[loop]
        if only is not None:
            return only
        gates = self._gates.get(loop)
        if gates is None:
            gates = self._gates[loop] = self._find_gates(loop)
        return self._preorder[gates[bisect_right(gates, self._numbers[block]) - 1]]

    def _find_gates(self, loop: Loop) -> list[int]:
        """The places of the gates in the dominator tree's pre-order, ascending."""
        tree = dominators(self.forest.function)
        if not self._preorder:
            self._preorder = tree.preorder()
            self._numbers = {block: number for number, block in enumerate(self._preorder)}
        gates: list[int] = []
        for block in loop.blocks:
            for child in tree.children(block):
                if not loop.contains(child):
                    gates.append(self._numbers[child])
        gates.sort()
        return gates
