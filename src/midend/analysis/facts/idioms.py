"""Operations that the IR spells with others: not, negation, `&&` and `||`."""

from __future__ import annotations

from midend.ir import opcodes as op
from midend.ir.constants import ConstantInt, as_int, is_all_ones, is_zero
from midend.ir.instructions import Phi
from midend.ir.types import I1
from midend.ir.value import Value


def not_operand(value: Value) -> Value | None:
    """The x of `xor x, -1`."""
    if value.opcode != op.XOR:
        return None
    if is_all_ones(value.operands[1]):
        return value.operands[0]
    return value.operands[1] if is_all_ones(value.operands[0]) else None


def negated_operand(value: Value) -> Value | None:
    """The x of `sub 0, x`."""
    return value.operands[1] if value.opcode == op.SUB and is_zero(value.operands[0]) else None


def conjunct(value: Value) -> Value | None:
    """The b of a boolean `and a, b` or `select a, b, false`; a is the first operand."""
    if value.type.scalar is not I1:
        return None
    if value.opcode == op.AND:
        return value.operands[1]
    if value.opcode == op.SELECT and is_zero(value.operands[2]) and value.operands[0].type is value.type:
        return value.operands[1]
    return None


def disjunct(value: Value) -> Value | None:
    """The b of a boolean `or a, b` or `select a, true, b`; a is the first operand."""
    if value.type.scalar is not I1:
        return None
    if value.opcode == op.OR:
        return value.operands[1]
    if value.opcode == op.SELECT and is_all_ones(value.operands[1]) and value.operands[0].type is value.type:
        return value.operands[2]
    return None


def other_operand(value: Value, opcode: int, operand: Value) -> Value | None:
    """The y of `opcode operand, y` or `opcode y, operand`."""
    if value.opcode != opcode:
        return None
    if value.operands[0] is operand:
        return value.operands[1]
    return value.operands[0] if value.operands[1] is operand else None


def constant_operand(value: Value, opcode: int) -> ConstantInt | None:
    """The C of `opcode x, C`."""
    return as_int(value.operands[1]) if value.opcode == opcode else None


def recurrence_index(phi: Phi) -> int:
    """Which of a phi's two inputs is a binary operation on the phi itself; -1 if neither is."""
    if len(phi.operands) == 2:
        for index in range(2):
            step = phi.operands[index]
            if step.row.is_integer_binary and phi.operands[1 - index] is not step:
                if step.operands[0] is phi or (step.operands[1] is phi and step.row.is_commutative):
                    return index
    return -1
