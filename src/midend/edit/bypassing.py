"""Sending edges past a block that holds nothing but phis and a jump."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.block import Block, distinct_blocks
from midend.ir.cfg_edit import CfgEdit, can_redirect, redirect_edges
from midend.ir.instructions import Phi
from midend.ir.loop_identity import (
    joint_loop_identity,
    loop_identity,
    set_loop_identity,
)
from midend.ir.value import Value

# Each phi of the successor gets an entry for each predecessor.
_MOST_NEW_ENTRIES: Final = 1000


def bypassing_sources(block: Block) -> list[Block]:
    """The predecessors that could go straight to the block's successor. Whether that harms a loop is not asked."""
    jump = block.terminator
    if (
        jump.opcode != op.BR
        or jump.operands
        or block.first_non_phi() is not jump
        or block.has_address_taken()
    ):
        return []
    target = block.successors[0]
    phis = target.phis()
    if target is block or (len(phis) > 1 and (len(block.predecessors) - 1) * len(phis) > _MOST_NEW_ENTRIES):
        return []
    for own in block.phis():
        for use in own.uses():
            user = use.user
            if not isinstance(user, Phi) or user.blocks[use.index] is not block:
                return []
    return [source for source in distinct_blocks(block.predecessors) if _can_skip(source, block, phis)]


def _can_skip(source: Block, block: Block, phis: list[Phi]) -> bool:
    if not can_redirect(source):
        return False
    # One branch cannot carry the metadata of two loops.
    if loop_identity(block.terminator) is not None:
        if loop_identity(source.terminator) is not None:
            return False
    if phis and source.edge_count(block.successors[0]):
        for phi in phis:
            direct = phi.value_from(source)
            if direct.opcode != op.POISON and direct is not _value_through(phi, block, source):
                return False
    return True


def _value_through(phi: Phi, middle: Block, source: Block) -> Value:
    """What a phi gets from `source` through `middle`. Poison may be anything, so it agrees with a direct edge."""
    value = phi.value_from(middle)
    if isinstance(value, Phi) and value.parent is middle:
        value = value.value_from(source)
    return phi.value_from(source) if value.opcode == op.POISON and phi.index_of(source) >= 0 else value


def bypass(block: Block, sources: list[Block]) -> None:
    """Redirect some of the `bypassing_sources`. The block dies if they are all its predecessors."""
    target = block.successors[0]
    phis = target.phis()
    with CfgEdit(block.function):
        for source in sources:
            loop = joint_loop_identity(source, block)
            edges = redirect_edges(source, block, target)
            for phi in phis:
                value = _value_through(phi, block, source)
                phi.set_value_from(source, value)
                for _ in range(edges):
                    phi.add_incoming(value, source)
            if loop is not loop_identity(source.terminator):
                set_loop_identity(source.terminator, loop)
