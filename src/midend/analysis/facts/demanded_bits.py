"""Which bits of each integer can affect anything: a backward data-flow problem over uses.

Flags are left out of account. Whoever changes a bit that is not demanded must drop the poison flags of the users,
as far as the change can reach.
"""

from __future__ import annotations

from midend.ir import opcodes as op
from midend.ir.constants import as_int
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.value import Value
from midend.support.integers import mask, sign_bit


def operand_demand(instruction: Value, index: int, demanded: int) -> int:
    """The bits of an integer operand that the demanded bits of an integer result depend on."""
    opcode = instruction.opcode
    width = instruction.operands[index].type.width
    if op.ROWS[opcode].is_ring:
        return mask(demanded.bit_length())
    if op.is_bitwise(opcode):
        constant = as_int(instruction.operands[1 - index])
        if constant is None or opcode == op.XOR:
            return demanded
        return demanded & (constant.value if opcode == op.AND else ~constant.value)
    if op.is_shift(opcode) and index == 0:
        constant = as_int(instruction.operands[1])
        if constant is None or constant.value >= width:
            return mask(demanded.bit_length()) if opcode == op.SHL else mask(width)
        if opcode == op.SHL:
            return demanded >> constant.value
        return _with_sign(demanded << constant.value, width, opcode == op.ASHR)
    if op.ROWS[opcode].is_resize:
        return _with_sign(demanded, width, opcode == op.SEXT)
    return demanded if opcode == op.PHI or (opcode == op.SELECT and index > 0) else mask(width)


def _with_sign(demanded: int, width: int, copies_sign: bool) -> int:
    """The demand on `width` bits, of which those above are zeros or copies of the sign."""
    return demanded & mask(width) | (sign_bit(width) if copies_sign and demanded >> width else 0)


def is_tracked(instruction: Instruction) -> bool:
    """Whether it is an integer operation that matters only through its bits."""
    return instruction.type.scalar.is_int and instruction.row.is_pure


def demanded_bits(function: Function) -> dict[Value, int]:
    """The demanded bits of each tracked instruction, in the order of the text. Demands only grow, so it ends."""
    demands: dict[Value, int] = {}
    pending: list[Instruction] = []
    for instruction in function.instructions:
        if is_tracked(instruction):
            demands[instruction] = 0
        # A division that is kept still traps on its operands, so it is treated as a root too.
        if not is_tracked(instruction) or instruction.row.is_division:
            pending.append(instruction)
    while pending:
        user = pending.pop()
        demanded = demands.get(user, -1)
        operands = user.operands
        for index in range(len(operands)):
            operand = operands[index]
            if isinstance(operand, Instruction):
                before = demands.get(operand, -1)
                if before >= 0:
                    needed = (
                        mask(operand.type.width) if demanded < 0 else operand_demand(user, index, demanded)
                    )
                    if needed & ~before:
                        demands[operand] = _grown(operand, before, needed)
                        pending.append(operand)
    return demands


def _grown(value: Value, before: int, needed: int) -> int:
    """A shift in a cycle would add one bit a round, so a phi that grows again jumps to a power of two."""
    if before == 0 or value.opcode != op.PHI:
        return before | needed
    length = max(8, 1 << ((before | needed).bit_length() - 1).bit_length())
    return mask(min(length, value.type.width))
