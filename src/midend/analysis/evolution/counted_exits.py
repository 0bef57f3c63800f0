"""Exits that a counter could decide, and whether a loop may have a hardware counter."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.counts import NO_LIMIT
from midend.analysis.evolution.evolution import scalar_evolution
from midend.analysis.evolution.expression import CONSTANT, Expression
from midend.cfg.dominators import dominators
from midend.cfg.loops import Loop
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.constants import Constant
from midend.ir.globals import depends_on_thread
from midend.ir.instruction import Instruction
from midend.ir.instructions import MemoryAccess
from midend.ir.value import InlineAsm
from midend.support.budget import Budget
from midend.support.integers import mask
from midend.target.description import HardwareLoop

_LOOP_INTRINSICS: Final = (
    "set.loop.iterations start.loop.iterations test.set.loop.iterations test.start.loop.iterations "
    "loop.decrement loop.decrement.reg"
).split()
# Intrinsics that no back end turns into calls.
_INLINE_INTRINSICS: Final = (
    "abs assume bswap expect fabs fmuladd fshl fshr lifetime.end lifetime.start smax smin umax umin".split()
)
_MOST_EXITS_TRIED: Final = Budget("evolution.counted_exits: most exits tried", 8)


@final
class CountedExit:
    """A branch that runs once on every trip, and leaves when `count` back edges have been taken.

    `most` bounds the count.
    """

    def __init__(self, branch: Instruction, count: Expression, most: int, stays_if: bool) -> None:
        self.branch = branch
        self.count = count
        self.most = most
        self.stays_if = stays_if


def counted_exit(loop: Loop, block: Block) -> CountedExit | None:
    branch = block.terminator
    latch, preheader = loop.latch(), loop.preheader()
    if latch is None or preheader is None or branch.opcode != op.BR or len(branch.successors) != 2:
        return None
    stays_if = loop.contains(branch.successors[0])
    if stays_if == loop.contains(branch.successors[1]) or loop.forest.loop_of(block) is not loop:
        return None
    if loop.has_irreducible_cycle or not dominators(loop.function).dominates(block, latch):
        return None
    evolution = scalar_evolution(loop.function)
    counts = evolution.exit_count(loop, block)
    count = counts.exact
    if not isinstance(count, Expression):
        return None
    entry = preheader.terminator
    most = evolution.bounds(count, False, entry)[1]
    # A bound on the trips that run bounds the count only if nothing else can end the loop.
    if NO_LIMIT < counts.constant_maximum < most and len(loop.exit_edges()) == 1:
        if not evolution.abnormal_exits(loop):
            most = counts.constant_maximum
    if most == mask(count.width):
        greatest = evolution.algebra.constant(count.width, most)
        most -= int(evolution.holds(predicates.NE, count, greatest, entry))
    return CountedExit(branch, count, most, stays_if)


def hardware_exit(loop: Loop, counter: HardwareLoop, decrement: int = 1) -> CountedExit | str:
    """The exit that a hardware counter may take over, or the reason why there is none."""
    latch = loop.latch()
    if latch is None or loop.preheader() is None:
        return "the loop has no preheader or several back edges"
    reason = "no exit that every trip passes has an exact count"
    exits = [latch] if counter.in_register else loop.exiting_blocks()[::-1]
    for block in _MOST_EXITS_TRIED.first(exits):
        found = counted_exit(loop, block)
        if found is None:
            continue
        if (found.most + 1) * decrement > mask(counter.width):
            reason = f"the trip count may not fit in {counter.width} bits"
        elif found.count.kind == CONSTANT and found.most + 1 < counter.fewest_trips:
            reason = "the loop makes too few trips"
        elif any(clobbers_counter(each, counter) for each in loop.blocks):
            return "something in the loop may clobber the counter"
        else:
            return found
    return reason


def clobbers_counter(block: Block, counter: HardwareLoop) -> bool:
    """Whether code in a block may overwrite the counter. A counter that survives calls is left to the back end."""
    is_fragile = not counter.survives_calls and not counter.in_register
    for instruction in block.instructions:
        if is_fragile and _may_use_counter(instruction, counter):
            return True
        if isinstance(instruction, Call):
            callee = instruction.callee
            if instruction.intrinsic in _LOOP_INTRINSICS:
                return True
            if isinstance(callee, InlineAsm) and counter.register:
                if "{" + counter.register in callee.constraints.lower():
                    return True
    return False


def _may_use_counter(instruction: Instruction, counter: HardwareLoop) -> bool:
    """Whether it may become a call, or a jump through a register."""
    opcode = instruction.opcode
    if opcode == op.SWITCH or opcode == op.INDIRECTBR:
        return True
    if isinstance(instruction, Call):
        return instruction.intrinsic not in _INLINE_INTRINSICS
    if any(depends_on_thread(operand) for operand in instruction.operands if isinstance(operand, Constant)):
        return True
    if isinstance(instruction, MemoryAccess) and instruction.ordering:
        return instruction.function.layout.bits(instruction.accessed_type) > counter.width
    if op.is_division(opcode):
        return instruction.type.scalar.width > counter.width
    if op.ROWS[opcode].is_float_binary or op.ROWS[opcode].is_float_cast or opcode == op.FCMP:
        widest = max(instruction.type.scalar.width, instruction.operands[0].type.scalar.width)
        return opcode == op.FREM or widest > 64
    return False
