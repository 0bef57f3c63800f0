"""What an instruction's flags promise about the mathematical value of its result, unless that is poison."""

from __future__ import annotations

from typing import final

from midend.ir import opcodes as op
from midend.ir.addressing import walk_indices
from midend.ir.call import Call
from midend.ir.constants import ConstantInt
from midend.ir.flags import DISJOINT, NSW, NUSW, NUW
from midend.ir.instruction import Instruction
from midend.ir.instructions import GetElementPtr, MemberAccess
from midend.ir.layout import DataLayout
from midend.ir.types import Type
from midend.ir.value import Value
from midend.semantics.intrinsics import OVERFLOW_INTRINSICS


@final
class Terms:
    """`constant` plus each value times its scale; or, if `is_product`, the product of two values."""

    def __init__(self) -> None:
        self.constant = 0
        self.values: list[Value] = []
        self.scales: list[int] = []
        # Whether each value is read as signed.
        self.signs: list[bool] = []
        self.is_product = False

    def add(self, value: Value, scale: int, signed: bool) -> Terms:
        self.values.append(value)
        self.scales.append(scale)
        self.signs.append(signed)
        return self


def checked_call(value: Value, member: int) -> Call | None:
    """The arithmetic with overflow of which this is the result (member 0) or the overflow bit (member 1)."""
    if isinstance(value, MemberAccess) and value.opcode == op.EXTRACTVALUE and value.indices[0] == member:
        call = value.operands[0]
        if isinstance(call, Call) and call.intrinsic in OVERFLOW_INTRINSICS and call.operands[0].type.is_int:
            return call
    return None


def address_terms(source: Type, operands: list[Value], layout: DataLayout, signed: bool) -> Terms | None:
    """A GEP as its base and scaled indices; None if a size is not a constant."""
    steps: list[tuple[int, int]] = []
    if walk_indices(source, operands, layout, steps, False) is None:
        return None
    terms = Terms().add(operands[0], 1, False)
    for position, size in steps:
        if position:
            terms.add(operands[position], size, signed)
        else:
            terms.constant += size
    return terms


def promise_of(instruction: Instruction, signed: bool) -> Terms | None:
    """The result, read as signed or as unsigned, in terms that do not wrap; None if no flag says so.

    For the result of arithmetic with overflow, the promise holds where the overflow bit is known to be clear.
    """
    opcode = instruction.opcode
    flags = instruction.flags
    operands = instruction.operands
    if isinstance(instruction, GetElementPtr):
        return None if signed else _address_promise(instruction)
    call = checked_call(instruction, 0)
    if call is not None:
        opcode, flags = OVERFLOW_INTRINSICS[call.intrinsic]
        operands = call.operands
    if opcode == op.OR and flags & DISJOINT:
        opcode, flags = op.ADD, NSW | NUW
    if not flags & (NSW if signed else NUW):
        return None
    terms = Terms()
    if opcode == op.TRUNC:
        return terms.add(operands[0], 1, signed)
    if opcode == op.SHL:
        amount = operands[1]
        if not isinstance(amount, ConstantInt) or amount.value >= amount.type.width:
            return None
        return terms.add(operands[0], 1 << amount.value, signed)
    terms.is_product = opcode == op.MUL
    return terms.add(operands[0], 1, signed).add(operands[1], -1 if opcode == op.SUB else 1, signed)


def _address_promise(address: GetElementPtr) -> Terms | None:
    if not address.flags & (NUSW | NUW):
        return None
    layout = address.function.layout
    signed = address.flags & NUSW != 0
    width = layout.index_bits(address.type)
    terms = address_terms(address.source_type, address.operands, layout, signed)
    if terms is None or terms.constant >> (width - 1):
        return None
    for position in range(1, len(terms.values)):
        # A narrow index is sign-extended before `nuw` reads it as unsigned.
        if terms.scales[position] >> (width - 1) or (
            not signed and terms.values[position].type.width != width
        ):
            return None
    return terms
