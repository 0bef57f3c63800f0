"""Running one trip of a loop on what is known of its values, without changing the IR."""

from __future__ import annotations

from typing import final

from midend.cfg.loops import Loop
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.cfg_edit import decided_successor
from midend.ir.constants import Constant, is_undef_or_poison
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.value import Value
from midend.simplify.simplifier import Query, simplify_with


@final
class Trip:
    """One trip of a loop whose header phis have the given values; those that are missing are unknown.

    Visit the loop's blocks in their order. `values` then maps instructions to what they equal on this trip: a
    value from outside the loop, or an earlier instruction of the same trip.
    """

    def __init__(self, loop: Loop, starts: dict[Value, Value]) -> None:
        self.loop = loop
        self.values = starts
        self._query = Query(loop.function.layout, False, True, None)
        # The blocks from which each block may be entered on this trip.
        self._arrivals: dict[Block, list[Block]] = {}

    def value_of(self, value: Value) -> Value:
        return self.values.get(value, value)

    def reaches(self, block: Block) -> bool:
        """Whether a block may run, given that all before it have been visited."""
        return block is self.loop.header or block in self._arrivals or self.loop.has_irreducible_cycle

    @property
    def may_repeat(self) -> bool:
        """Whether a visited block may take the back edge."""
        return self.loop.header in self._arrivals

    def visit(self, block: Block) -> list[Block]:
        """Evaluate a block that is reached, and return the successors to which it may go."""
        loop = self.loop
        # A cycle inside brings values along edges that have not been looked at yet.
        merges = not loop.has_irreducible_cycle and not loop.forest.is_header(block)
        instruction = block.first
        while instruction is not None:
            if not isinstance(instruction, Phi):
                self._evaluate(instruction)
            elif merges:
                self._merge(instruction, self._arrivals[block])
            instruction = instruction.next
        terminator = block.terminator
        targets = block.successors
        if terminator.operands:
            target = decided_successor(terminator, self.value_of(terminator.operands[0]))
            if target is not None:
                targets = [target]
        for successor in targets:
            self._arrivals.setdefault(successor, []).append(block)
        return targets

    def _merge(self, phi: Phi, sources: list[Block]) -> None:
        shared: Value | None = None
        has_poison = False
        for source in sources:
            value = self.value_of(phi.value_from(source))
            if value.opcode == op.POISON:
                has_poison = True
            elif shared is None:
                shared = value
            elif value is not shared:
                return
        # An instruction that only some edges bring may not have run on the others.
        if shared is not None and not (has_poison and isinstance(shared, Instruction)):
            self._learn(phi, shared)

    def _evaluate(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        # Not `freeze`: what is known here may be a refinement of poison, which it need not choose.
        if not (op.is_arithmetic(opcode) or opcode == op.CALL or opcode == op.LOAD):
            return
        operands: list[Value] | None = None
        for index in range(len(instruction.operands)):
            known = self.values.get(instruction.operands[index])
            if known is not None:
                if operands is None:
                    operands = instruction.operands.copy()
                operands[index] = known
        if operands is not None:
            value = simplify_with(instruction, operands, self._query)
            if value is not None and value is not instruction:
                self._learn(instruction, self.value_of(value))

    def _learn(self, instruction: Instruction, value: Value) -> None:
        # An instruction of an inner loop may have moved on by the time that this one is used.
        if isinstance(value, Instruction) and self.loop.contains(value.block):
            if self.loop.forest.loop_of(value.block) is not self.loop or self.loop.has_irreducible_cycle:
                return
        if not is_undef_or_poison(value):
            self.values[instruction] = value

    def next_trip(self) -> Trip:
        """The trip after this one, which knows the constants that come round the back edge."""
        latch = self.loop.latch()
        assert latch is not None
        starts: dict[Value, Value] = {}
        for phi in self.loop.header.phis():
            value = self.value_of(phi.value_from(latch))
            if isinstance(value, Constant) and not is_undef_or_poison(value):
                starts[phi] = value
        return Trip(self.loop, starts)


def first_trip(loop: Loop) -> Trip:
    """The first trip of a loop that has a preheader."""
    preheader = loop.preheader()
    assert preheader is not None
    starts: dict[Value, Value] = {}
    for phi in loop.header.phis():
        value = phi.value_from(preheader)
        if not is_undef_or_poison(value):
            starts[phi] = value
    return Trip(loop, starts)
