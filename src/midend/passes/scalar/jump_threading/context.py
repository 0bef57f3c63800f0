"""What the parts of jump threading share: loop headers, the cost of a copy, and the blocks to look at again."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.facts.lazy_ranges import lazy_ranges
from midend.cfg.order import cycle_headers
from midend.edit.ssa_repair import uses_outside
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.effects import can_duplicate
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.support.budget import Budget

FORBIDDEN: Final = 1 << 30
_MINIMUM_SIZE_THRESHOLD: Final = 3
_MOST_PHIS: Final = 76
_CALL_COST: Final = 4
# Removing a jump through a table is worth more than removing a branch.
_BONUS: Final = {op.SWITCH: 6, op.INDIRECTBR: 8}
_ALLOWANCE_PER_BLOCK: Final = 24
_LEAST_ALLOWANCE: Final = 256
_REPAIR_PER_BLOCK: Final = 48
_LONGEST_DESCENT: Final = Budget("jump_threading.context: longest descent", 32)
_WIDEST_EXAMINED_TARGET: Final = Budget("jump_threading.context: widest examined target", 32)


@final
class Context:
    def __init__(self, function: Function, threshold: int) -> None:
        self.function = function
        self.ranges = lazy_ranges(function, False)
        small = function.stated.minsize
        self.threshold = min(threshold, _MINIMUM_SIZE_THRESHOLD) if small else threshold
        # What may still be spent on rewrites that do not shrink the function.
        self.allowance = _LEAST_ALLOWANCE + function.block_count * max(_ALLOWANCE_PER_BLOCK, threshold)
        # How many blocks SSA repair may still search. Past that, no value that needs repair is copied.
        self.repair_budget = _LEAST_ALLOWANCE + function.block_count * _REPAIR_PER_BLOCK
        self.touched: dict[Block, None] = {}
        # Every cycle held one of these at the start.
        self._headers = cycle_headers(function)

    def spend(self, amount: int) -> bool:
        if self.allowance <= amount:
            return False
        self.allowance -= amount + 1
        return True

    def touch(self, block: Block) -> None:
        self.touched[block] = None

    def touch_all(self, blocks: list[Block]) -> None:
        for block in blocks:
            self.touched[block] = None

    def is_header(self, block: Block) -> bool:
        """True of every block that dominates a predecessor, also of one that only an edit has made so.

        Such a predecessor has a higher rank, since its supports lead through the block.
        """
        marked = block in self._headers
        for predecessor in block.predecessors:
            if predecessor.rank >= block.rank and (marked or not _has_way_around(predecessor, block)):
                return True
        return False

    def is_loop_entry(self, target: Block) -> bool:
        """Whether a new edge to the block would enter or close a loop. Cheap however many edges it has."""
        if not _WIDEST_EXAMINED_TARGET.allows(len(target.predecessors)):
            return target in self._headers
        return self.is_header(target)

    def copy_cost(self, block: Block, end: Instruction) -> int:
        """The cost of a copy of the block up to `end`. The count stops once it is above the threshold."""
        if block.is_pad():
            return FORBIDDEN
        cost = -_BONUS.get(end.opcode, 0)
        phis = 0
        instruction = block.first
        while instruction is not None and instruction is not end and cost <= self.threshold:
            opcode = instruction.opcode
            if self.repair_budget <= 0 and uses_outside(instruction):
                return FORBIDDEN
            if opcode == op.PHI:
                phis += 1
            elif opcode == op.ALLOCA or not can_duplicate(instruction):
                return FORBIDDEN
            elif isinstance(instruction, Call):
                name = instruction.intrinsic
                cost += 0 if instruction.intrinsic_row.is_marker else 2 if name else _CALL_COST
            elif not _is_free(instruction):
                cost += 1
            instruction = instruction.next
        return FORBIDDEN if phis > _MOST_PHIS else max(cost, 0)


def _has_way_around(start: Block, avoided: Block) -> bool:
    """Whether a short search finds a path from the entry to `start` that does not meet `avoided`."""
    block = start
    for _ in range(_LONGEST_DESCENT.size):
        if block is avoided:
            return False
        if block.rank <= avoided.rank:
            return True
        lowest = block
        for predecessor in block.predecessors:
            if predecessor.rank < lowest.rank and predecessor is not avoided:
                lowest = predecessor
        if lowest is block:
            return False
        block = lowest
    _LONGEST_DESCENT.run_out()
    return False


def _is_free(instruction: Instruction) -> bool:
    opcode = instruction.opcode
    if opcode == op.GETELEMENTPTR:
        for index in range(1, len(instruction.operands)):
            if not instruction.operands[index].row.is_constant:
                return False
        return True
    return opcode in (op.BITCAST, op.PTRTOINT, op.INTTOPTR, op.TRUNC, op.FREEZE, op.EXTRACTVALUE)


def is_choice(terminator: Instruction) -> bool:
    """Whether its first operand chooses among its successors."""
    return terminator.row.is_branch and bool(terminator.operands) and bool(terminator.successors)


def ends_in_jump(block: Block) -> bool:
    return len(block.successors) == 1 and block.terminator.opcode == op.BR
