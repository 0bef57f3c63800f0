"""`adce`: takes all code to be dead until an effect needs it, after Cytron et al.

A branch is live if a live block is control dependent on it. Unlike theirs, every branch that closes a cycle is
live too, so no loop is removed: it might not end.
"""

from __future__ import annotations

from typing import Final, final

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

_TAKEN: Final = 1 << 60


@final
class _Dependences:
    """Hands out the branches that a block is control dependent on, each edge once, in logarithmic time.

    An edge decides a block if its target is in the block's subtree of the post-dominator tree, and its source is
    no deeper than the block. In preorder of their targets, the edges into a subtree are a range; a tournament
    tree over them holds the least depth of a source.
    """

    def __init__(self, function: Function) -> None:
        self.tree = post_dominators(function)
        self.sources: list[Block] = []
        self.starts = [0] * function.index_limit
        self.ends = [0] * function.index_limit
        order = self.tree.preorder()
        for block in order:
            self.starts[block.index] = len(self.sources)
            self.sources += [source for source in block.predecessors if len(source.successors) > 1]
            self.ends[block.index] = len(self.sources)
        for block in reversed(order):
            for child in self.tree.children(block):
                self.ends[block.index] = max(self.ends[block.index], self.ends[child.index])
        self.size = 1 << len(self.sources).bit_length()
        self.least = [_TAKEN] * (2 * self.size)
        for position, source in enumerate(self.sources):
            self.least[self.size + position] = self.tree.depth(source)
        for node in range(self.size - 1, 0, -1):
            self.least[node] = min(self.least[2 * node], self.least[2 * node + 1])

    def take(self, block: Block) -> list[Block]:
        found: list[Block] = []
        low, high = self.size + self.starts[block.index], self.size + self.ends[block.index]
        depth = self.tree.depth(block)
        while low < high:
            if low & 1:
                self._take_under(low, depth, found)
            if high & 1:
                self._take_under(high - 1, depth, found)
            low, high = (low + 1) >> 1, high >> 1
        return found

    def _take_under(self, top: int, depth: int, found: list[Block]) -> None:
        least = self.least
        while least[top] <= depth:
            node = top
            while node < self.size:
                node = 2 * node if least[2 * node] <= depth else 2 * node + 1
            found.append(self.sources[node - self.size])
            least[node] = _TAKEN
            while node > 1:
                node >>= 1
                least[node] = min(least[2 * node], least[2 * node + 1])


@final
class _Liveness:
    def __init__(self, function: Function) -> None:
        self.live: set[Instruction] = set()
        self.pending: list[Instruction] = []
        self.matters = [False] * function.index_limit
        # Blocks that matter, and whose controlling branches are yet to be marked.
        self.new_blocks: list[Block] = []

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

    def follow_control(self, dependences: _Dependences) -> None:
        while self.new_blocks:
            for source in dependences.take(self.new_blocks.pop()):
                self.mark(source.terminator)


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
    dependences: _Dependences | None = None
    while liveness.pending:
        liveness.follow_operands()
        while choices and choices[-1] in liveness.live:
            choices.pop()
        if choices:
            dependences = dependences or _Dependences(function)
            liveness.follow_control(dependences)
    choices = [choice for choice in choices if choice not in liveness.live]
    dead = [each for each in function.instructions if each not in liveness.live and not each.is_terminator]
    erase_together(dead)
    count("Number of instructions removed", len(dead))
    # Every way on from a dead branch reaches the same live code, with no cycle and no live phi between.
    with CfgEdit(function):
        for choice in choices:
            branch_always(choice.block, choice.successors[0])
    count("Number of branches removed", len(choices))
