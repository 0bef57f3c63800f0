"""`div-rem-pairs`: a quotient and a remainder of the same operands share one division.

Either traps exactly when the other does, so the later one may run where the earlier one does.
"""

from __future__ import annotations

from midend.cfg.dominators import dominators
from midend.edit.freezing import frozen
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.reporting import count
from midend.ir.value import Value
from midend.target.machines import target_of


def run(function: Function) -> None:
    quotients: dict[tuple[bool, Value, Value], Instruction] = {}
    remainders: list[Instruction] = []
    for instruction in function.instructions:
        if (
            instruction.row.is_division
            and instruction.type.is_int
            and not instruction.operands[1].row.is_constant
        ):
            if instruction.opcode == op.UREM or instruction.opcode == op.SREM:
                remainders.append(instruction)
            else:
                quotients.setdefault(_key(instruction), instruction)
    for remainder in remainders:
        quotient = None if remainder.erased else quotients.get(_key(remainder))
        if quotient is not None and not quotient.erased and quotient.operands == remainder.operands:
            _pair(quotient, remainder)


def _key(division: Instruction) -> tuple[bool, Value, Value]:
    return (
        division.opcode == op.SDIV or division.opcode == op.SREM,
        division.operands[0],
        division.operands[1],
    )


def _pair(quotient: Instruction, remainder: Instruction) -> None:
    tree = dominators(quotient.function)
    first = quotient if tree.value_dominates(quotient, remainder) else remainder
    if first is remainder and not tree.value_dominates(remainder, quotient):
        return
    target = target_of(quotient.function)
    dividend, divisor = quotient.operands
    builder = Builder(first)
    if target.core.divides_with_remainder and quotient.type.width <= target.native_widths[-1]:
        # The code generator joins the two if they are in one block.
        if quotient.parent is not remainder.parent:
            count("Number of divisions hoisted to their twins")
            later = remainder if first is quotient else quotient
            later.replace_with(builder.binary(later.opcode, dividend, divisor))
        return
    count("Number of remainders computed from their quotients")
    # Each is now read twice, and must be the same both times.
    dividend, divisor = frozen(dividend, first), frozen(divisor, first)
    shared = builder.binary(quotient.opcode, dividend, divisor)
    builder = Builder(remainder)
    remainder.replace_with(builder.sub(dividend, builder.mul(shared, divisor)))
    quotient.replace_with(shared)
