"""`adce`: takes all code to be dead until an effect needs it, after Cytron et al.

A branch is live if a live block is control dependent on it. Unlike theirs, every branch that closes a cycle is
live too, so no loop is removed: it might not end.
"""

from __future__ import annotations

from typing import final

from midend.cfg.order import reverse_postorder
from midend.cfg.post_dominators import post_dominators
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.cfg_edit import CfgEdit, branch_always
from midend.ir.deletion import erase_together, is_removable
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.reporting import count


@final
class _Liveness:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.live: set[Instruction] = set()
        self.pending: list[Instruction] = []
        self.matters = [False] * function.index_limit
        # Blocks that matter, and whose controlling branches are yet to be marked.
        self.new_blocks: list[Block] = []
        self.walked = [False] * function.index_limit

    def mark(self, instruction: Instruction) -> None:
        if instruction not in self.live:
            self.live.add(instruction)
            self.pending.append(instruction)

    def mark_block(self, block: Block) -> None:
        if not self.matters[block.index]:
            self.matters[block.index] = True
            self.new_blocks.append(block)

    def follow_operands(self) -> None:
        while self.pending:
            instruction = self.pending.pop()
            self.mark_block(instruction.block)
            for operand in instruction.operands:
                if isinstance(operand, Instruction):
                    self.mark(operand)
            if isinstance(instruction, Phi):
                for source in instruction.blocks:
                    self.mark(source.terminator)

    def follow_control(self) -> None:
        """Mark the branches on the post-dominance frontier of the new blocks.

        A branch is on it if a successor is in the block's subtree and the branch is not strictly so. Deeper
        blocks go first, and a subtree is walked once: what leaves it was marked on that walk.
        """
        tree = post_dominators(self.function)
        roots = self.new_blocks
        self.new_blocks = []
        for _, _, root in sorted([(-tree.depth(block), block.index, block) for block in roots]):
            depth = tree.depth(root)
            stack = [root]
            while stack:
                block = stack.pop()
                if block is not root and self.walked[block.index]:
                    continue
                for source in block.predecessors:
                    if len(source.successors) > 1 and tree.depth(source) <= depth:
                        self.mark(source.terminator)
                stack.extend(tree.children(block))
            self.walked[root.index] = True


def run(function: Function) -> None:
    order = reverse_postorder(function)
    liveness = _Liveness(function)
    seen = [False] * function.index_limit
    choices: list[Instruction] = []
    for block in order:
        seen[block.index] = True
        for instruction in block.instructions:
            if instruction.opcode == op.BR or instruction.opcode == op.SWITCH:
                if instruction.operands:
                    choices.append(instruction)
                for successor in block.successors:
                    if seen[successor.index]:
                        liveness.mark(instruction)
            elif not is_removable(instruction):
                liveness.mark(instruction)
    while liveness.pending:
        liveness.follow_operands()
        choices = [choice for choice in choices if choice not in liveness.live]
        if choices:
            liveness.follow_control()
    dead = [each for each in function.instructions if each not in liveness.live and not each.is_terminator]
    erase_together(dead)
    count("Number of instructions removed", len(dead))
    # Every way on from a dead branch reaches the same live code, with no cycle and no live phi between.
    with CfgEdit(function):
        for choice in choices:
            branch_always(choice.block, choice.successors[0])
    count("Number of branches removed", len(choices))
