"""Putting new instructions on edges, for partial redundancy elimination."""

from __future__ import annotations

from typing import final

from midend.cfg.dominators import dominators
from midend.edit.motion import done, sink
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.cfg_edit import CfgEdit, can_split_edge, split_edge
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.value import Value


@final
class EdgeCode:
    """New instructions for edges. Critical edges are split at the end, so the CFG stands still till then."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self._waiting: dict[tuple[Block, Block], list[Instruction]] = {}
        self._misplaced: set[Value] = set()

    def accepts(self, source: Block, target: Block) -> bool:
        if len(source.successors) == 1:
            return source.terminator.opcode == op.BR
        # Splitting a back edge would put the loop's exit test away from its latch.
        if dominators(self.function).dominates(target, source) or source.terminator.opcode == op.INVOKE:
            return False
        return can_split_edge(source, target) and source.edge_count(target) == 1

    def add(self, instruction: Instruction, source: Block, target: Block) -> None:
        instruction.insert_before(source.terminator)
        if len(source.successors) > 1:
            self._waiting.setdefault((source, target), []).append(instruction)
            self._misplaced.add(instruction)

    def is_waiting(self, value: Value) -> bool:
        """Whether it stands in a block, but will run on one of its edges alone."""
        return value in self._misplaced

    def finish(self) -> None:
        with CfgEdit(self.function):
            for (source, target), instructions in self._waiting.items():
                alive = [instruction for instruction in instructions if not instruction.erased]
                if alive:
                    end = split_edge(source, target).terminator
                    for instruction in alive:
                        done(sink(instruction, end))
