"""Settles a branch's condition in what its block computes for just one of its edges.

An iterator steps by `zext(more)` before it branches on `more`. The sum is used only where that is true, so it adds one.
"""

from __future__ import annotations

from typing import Final

from midend.cfg.dominators import DominatorTree
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.constants import const_int
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import block_of_use
from midend.ir.reporting import count
from midend.ir.value import Use, Value
from midend.support.budget import Budget

_USES: Final = Budget("numbering.one_sided: uses of a value", 16)


def settle_condition(block: Block, tree: DominatorTree) -> list[Value]:
    """Gives the values that have lost uses."""
    branch = block.terminator
    if branch.opcode != op.BR or not branch.operands:
        return []
    condition = branch.operands[0]
    if not isinstance(condition, Instruction) or condition.parent is not block or condition.has_one_use():
        return []
    changed: list[Value] = []
    for derived in _USES.first(instruction_users(condition)):
        if derived.parent is block and derived.operands[0] is condition:
            if derived.opcode == op.SELECT or derived.opcode == op.ZEXT or derived.opcode == op.SEXT:
                for use in _USES.first(derived.uses()):
                    edge = _edge_for(use, block, tree, True)
                    if edge >= 0:
                        use.user.set_operand(use.index, _value_on(derived, edge))
                        count("Number of uses settled by the branch that they follow")
                        changed.append(derived)
    return changed


def _value_on(derived: Instruction, edge: int) -> Value:
    if derived.opcode == op.SELECT:
        return derived.operands[1 + edge]
    return const_int(derived.type, 0 if edge else 1 if derived.opcode == op.ZEXT else -1)


def _edge_for(use: Use, block: Block, tree: DominatorTree, looks_on: bool) -> int:
    """The index of the one edge after which a use matters; else -1."""
    user = use.user
    if not isinstance(user, Instruction) or user.parent is None:
        return -1
    place = block_of_use(use)
    if place is not block:
        for edge in range(2):
            if tree.edge_dominates(block, block.successors[edge], place):
                return edge
    elif looks_on and user.row.is_ring:
        uses = user.uses()
        edges = {_edge_for(each, block, tree, False) for each in uses} if _USES.allows(len(uses)) else {-1}
        return edges.pop() if len(edges) == 1 else -1
    return -1
