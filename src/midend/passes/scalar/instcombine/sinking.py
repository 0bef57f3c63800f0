"""Moving an instruction into the one successor that needs it, so that the other paths do not run it."""

from __future__ import annotations

from typing import Final

from midend.edit import motion
from midend.ir import opcodes as op
from midend.ir.effects import SIDE_EFFECTS, effects
from midend.ir.instruction import Instruction
from midend.ir.instructions import Load, block_of_use
from midend.passes.scalar.instcombine.combiner import Combiner
from midend.support.budget import Budget

_MOST_USES: Final = Budget("instcombine.sinking: most uses", 8)
_LONGEST_SCAN: Final = Budget("instcombine.sinking: longest scan", 16)


def sink(instruction: Instruction, combiner: Combiner) -> None:
    """The successor has no other predecessor, so it runs no more often. Moves only go forward, so they end."""
    use = instruction.first_use
    is_load = isinstance(instruction, Load) and instruction.is_simple
    if use is None or not (is_load or instruction.row.is_arithmetic):
        return
    block = instruction.block
    target = block_of_use(use)
    if target is block or len(target.predecessors) != 1 or target.predecessors[0] is not block:
        return
    for _ in range(_MOST_USES.size):
        use = use.next
        if use is None:
            break
        if block_of_use(use) is not target:
            return
    else:
        _MOST_USES.run_out()
    position = target.insertion_point()
    if use is not None or position is None or block.terminator.opcode not in (op.BR, op.SWITCH):
        return
    if (is_load and not _nothing_writes_after(instruction)) or motion.sink(instruction, position):
        return
    for operand in instruction.operands:
        if isinstance(operand, Instruction) and operand.parent is block:
            combiner.push(operand)


def _nothing_writes_after(load: Instruction) -> bool:
    later = load.next
    for _ in range(_LONGEST_SCAN.size):
        if later is None:
            return True
        if effects(later) & SIDE_EFFECTS:
            return False
        later = later.next
    _LONGEST_SCAN.run_out()
    return False
