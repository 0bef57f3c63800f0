"""A rough measure of machine code, for passes that weigh copying blocks against what it gains."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import Call, intrinsic_row_of
from midend.ir.function import Function
from midend.ir.instruction import Instruction

_FREE_OPCODES: Final = frozenset(
    [op.PHI, op.FREEZE, op.TRUNC, op.BITCAST, op.PTRTOINT, op.INTTOPTR, op.EXTRACTVALUE, op.UNREACHABLE]
)
_DIVISION_SIZE: Final = 4


def is_real_call(instruction: Instruction) -> bool:
    """Whether it will be a call in machine code too."""
    if not isinstance(instruction, Call):
        return False
    return not instruction.intrinsic or instruction.intrinsic_row.is_plain_block_operation


def instruction_size(instruction: Instruction) -> int:
    """About how many machine instructions it takes."""
    opcode = instruction.opcode
    if opcode in _FREE_OPCODES or intrinsic_row_of(instruction).is_marker:
        return 0
    if opcode == op.BR or opcode == op.SWITCH:
        return len(instruction.operands)
    if opcode == op.GETELEMENTPTR:
        # One scaled index and any constants fit in an addressing mode.
        variables = 0
        for index in range(1, len(instruction.operands)):
            variables += not instruction.operands[index].row.is_constant
        return max(variables - 1, 0)
    if (opcode == op.ZEXT or opcode == op.SEXT) and instruction.operands[0].opcode == op.LOAD:
        return 0
    if is_real_call(instruction):
        return len(instruction.operands)
    return _DIVISION_SIZE if op.is_division(opcode) else 1


def size_of_blocks(blocks: list[Block], limit: int) -> int:
    """Their size, or some number above `limit`."""
    size = 0
    for block in blocks:
        instruction = block.first
        while instruction is not None:
            size += instruction_size(instruction)
            instruction = instruction.next
        if size > limit:
            break
    return size


def wants_small_code(function: Function) -> bool:
    return function.stated.optsize or function.stated.minsize
