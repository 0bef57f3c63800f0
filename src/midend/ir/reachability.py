"""Keeps a function free of unreachable blocks, at a cost that follows the edit: guarantee 4.

Every block but the entry has a predecessor of lower rank, its support; following supports leads to the entry,
so every ranked block is reachable. A new edge cannot break that. After a cut we collect the blocks that lost
support, give new ranks to those that an edge from a supported block still reaches, and delete the rest.

Ranks follow reverse post-order, so in a reducible graph every forward edge is a support, and only a block that
really dies loses it. New blocks go in the gaps. When a gap is used up, all blocks are ranked afresh with gaps of
twice the bits, so repeated splitting pays for that only once in hundreds of edits.
"""

from __future__ import annotations

from bisect import bisect_right
from typing import TYPE_CHECKING, Final

from midend.ir import opcodes as op
from midend.ir.block import UNRANKED, Block
from midend.ir.constants import const_int, expression, poison
from midend.ir.instruction import NO_SUCCESSORS, Instruction
from midend.ir.types import I32

if TYPE_CHECKING:
    from midend.ir.function import Function

FIRST_GAP: Final = 1 << 32
_WIDEST_GAP: Final = 1 << 2048
_VISITED: Final = -2


def remove_unreachable_blocks(function: Function) -> None:
    """Delete what the entry does not reach, and from now on keep it so."""
    if function.ranked:
        function.settle()
    elif function.first is not None:
        function.ranked = True
        _rank_afresh(function)
        _trim_phis(function)


def settle_edges(function: Function) -> None:
    """Rank new blocks, delete those that died, and remove the phi entries of the edges that are gone."""
    if function.ranked:
        suspects: list[Block] = []
        for cut in function.cuts:
            suspects.append(cut.target)
        if function.unranked:
            new = [block for block in function.unranked if block.placed]
            function.unranked = []
            if _rank_new_blocks(function, new):
                _repair_ranks(function, new + suspects, [block for block in new if block.rank < 0])
            else:
                function.rank_gap = min(function.rank_gap * function.rank_gap, _WIDEST_GAP)
                _rank_afresh(function)
        else:
            _repair_ranks(function, suspects, [])
    if function.cuts:
        _trim_phis(function)


def rank_as_if_new(function: Function) -> None:
    function.rank_gap = FIRST_GAP
    _rank_afresh(function)


def _rank_afresh(function: Function) -> None:
    blocks = function.blocks
    for block in blocks:
        block.rank = UNRANKED
    _rank_from(function, [function.entry])
    _delete_unranked(function, blocks)


def _unranked_region(roots: list[Block]) -> list[Block]:
    """The unranked blocks that the roots reach through unranked blocks, in reverse post-order."""
    order: list[Block] = []
    path: list[Block] = []
    positions: list[int] = []
    for root in roots:
        if root.rank != UNRANKED:
            continue
        root.rank = _VISITED
        path.append(root)
        positions.append(0)
        while path:
            block = path[-1]
            position = positions[-1]
            if position == len(block.successors):
                order.append(path.pop())
                positions.pop()
                continue
            positions[-1] = position + 1
            successor = block.successors[position]
            if successor.rank == UNRANKED:
                successor.rank = _VISITED
                path.append(successor)
                positions.append(0)
    order.reverse()
    return order


def _highest_predecessor(block: Block) -> int:
    highest = UNRANKED
    for predecessor in block.predecessors:
        if predecessor.rank > highest:
            highest = predecessor.rank
    return highest


def _rank_from(function: Function, roots: list[Block]) -> None:
    for block in _unranked_region(roots):
        block.rank = _highest_predecessor(block) + function.rank_gap


def _rank_new_blocks(function: Function, new: list[Block]) -> bool:
    """Fit new blocks below the old ones that they lead to. False if there is no room."""
    ceilings = [successor.rank for block in new for successor in block.successors if successor.rank >= 0]
    ceilings.sort()
    order = _unranked_region([block for block in new if _highest_predecessor(block) >= 0])
    # How many new blocks lie on the longest path from each, so that they share a gap evenly.
    heights: dict[Block, int] = {}
    for block in reversed(order):
        height = 0
        for successor in block.successors:
            height = max(height, heights.get(successor, 0))
        heights[block] = height + 1
    for block in order:
        # The lowest, since a block that takes over a back edge and the way in must support the header.
        floor = UNRANKED
        for predecessor in block.predecessors:
            if predecessor.rank >= 0 and (floor < 0 or predecessor.rank < floor):
                floor = predecessor.rank
        above = bisect_right(ceilings, floor)
        step = function.rank_gap
        if above < len(ceilings):
            step = (ceilings[above] - floor) // (heights[block] + 1)
        if step == 0:
            return False
        block.rank = floor + step
    return True


def _repair_ranks(function: Function, suspects: list[Block], lost: list[Block]) -> None:
    """`lost` starts as the new blocks that have no rank."""
    # Most edits lose only blocks that no edge leads to any more, and those need no search.
    plain = not lost
    while suspects:
        # In waves, so that a block with many predecessors is looked at once for all that died together.
        wave = suspects if len(suspects) < 4 else list(dict.fromkeys(suspects))
        suspects = []
        for block in wave:
            rank = block.rank
            for predecessor in block.predecessors:
                if 0 <= predecessor.rank < rank:
                    break
            else:
                if rank >= 0 and block is not function.first:
                    block.rank = UNRANKED
                    lost.append(block)
                    suspects += block.successors
                    if block.predecessors or block.first is None:
                        plain = False
    if not plain:
        _rank_from(function, [block for block in lost if _highest_predecessor(block) >= 0])
        _delete_unranked(function, list(dict.fromkeys(lost)))
    elif lost:
        delete_blocks(function, lost)


def _delete_unranked(function: Function, blocks: list[Block]) -> None:
    dead: list[Block] = []
    for block in blocks:
        if block.rank < 0:
            if block.is_terminated or block.predecessors or block.first is not None:
                dead.append(block)
            else:
                function.unranked.append(block)  # Made ahead of time, and not begun yet.
    if dead:
        delete_blocks(function, dead)


def _trim_phis(function: Function) -> None:
    cuts = function.cuts
    if not cuts:
        return
    function.cuts = []
    done: set[tuple[Block, Block]] = set()
    for cut in cuts:
        source = cut.source
        target = cut.target
        if not target.has_phis() or (source, target) in done:
            continue
        done.add((source, target))
        edges = source.edge_count(target)
        for phi in target.phis():
            for _ in range(len(phi.indices_of(source)) - edges):
                phi.remove_incoming(phi.index_of(source))


def delete_blocks(function: Function, blocks: list[Block]) -> None:
    """Erase blocks that no other block leads to. Their values may use one another."""
    instructions: list[Instruction] = []
    for block in blocks:
        for index in range(len(block.successors)):
            block.unlink_edge(index)
        block.successors = NO_SUCCESSORS
        instruction = block.first
        while instruction is not None:
            instruction.record_change()
            instruction.drop_operands()
            instructions.append(instruction)
            instruction = instruction.next
        block.first = None
        block.last = None
    _trim_phis(function)
    for instruction in instructions:
        instruction.parent = None
        instruction.previous = None
        instruction.next = None
        instruction.records = None
        if instruction.first_use is not None:
            instruction.replace_all_uses_with(poison(instruction.type))
        instruction.mark_erased()
    for block in blocks:
        address = block.address
        if address is not None:
            # Nothing can jump there, so any address that is not null will do.
            address.replace_all_uses_with(expression(op.INTTOPTR, address.type, [const_int(I32, 1)]))
            address.drop_operands()
            address.mark_erased()
            block.address = None
        block.record_change()
        block.rank = UNRANKED
        function.unplace(block)
        block.mark_erased()
