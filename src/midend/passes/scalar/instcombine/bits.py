"""Rewrites that rest on bits: those that are known, and those that nothing looks at."""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.bits import binary_bits, bits_of, sign_bits_of
from midend.analysis.facts.demanded_bits import operand_demand
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.constants import as_int, const_int
from midend.ir.flags import DISJOINT, EXACT, NNEG, NSW, NUW
from midend.ir.instruction import Instruction
from midend.ir.value import Value
from midend.passes.scalar.instcombine.combiner import Combiner
from midend.support.budget import Budget
from midend.support.integers import fits_signed, mask
from midend.support.known_bits import KnownBits

_DEMAND_DEPTH: Final = Budget("instcombine.bits: demand depth", 4)


def use_known_bits(instruction: Instruction, combiner: Combiner) -> Value | None:
    """Replace an integer operation whose bits are all known, or give it the flags that it is known to keep."""
    opcode = instruction.opcode
    query = combiner.anywhere
    operands = instruction.operands
    if op.is_cast(opcode):
        flags = _cast_flags(instruction, combiner)
    else:
        right = bits_of(operands[1], query, 1)
        if right.is_unknown() and opcode != op.SUB:
            return None
        left = bits_of(operands[0], query, 1)
        if not left.is_unknown():
            result = binary_bits(opcode, left, right, instruction.flags)
            if result.is_constant():
                return const_int(instruction.type, result.ones)
        flags = _binary_flags(instruction, left, right, combiner)
    if flags & ~instruction.flags == 0:
        return None
    instruction.set_flags(instruction.flags | flags)
    return instruction


def _cast_flags(cast: Instruction, combiner: Combiner) -> int:
    source = cast.operands[0]
    if cast.opcode == op.ZEXT:
        return NNEG if not cast.flags and bits_of(source, combiner.query, 1).is_non_negative() else 0
    if cast.opcode != op.TRUNC or cast.flags == NUW | NSW:
        return 0
    dropped = source.type.width - cast.type.width
    zeros = bits_of(source, combiner.anywhere, 1).leading_zeros()
    if zeros >= dropped:
        return NUW | NSW if zeros > dropped else NUW
    return NSW if sign_bits_of(source, combiner.anywhere, 1) > dropped else 0


def _binary_flags(instruction: Instruction, left: KnownBits, right: KnownBits, combiner: Combiner) -> int:
    opcode = instruction.opcode
    width = left.width
    if opcode == op.OR:
        return DISJOINT if left.is_disjoint_from(right) else 0
    if opcode == op.LSHR or opcode == op.ASHR:
        return EXACT if left.trailing_zeros() >= right.unsigned_max() else 0
    if opcode == op.SHL:
        flags = NUW if left.leading_zeros() >= right.unsigned_max() else 0
        if left.sign_bits() > right.unsigned_max():
            flags |= NSW
        return flags | NUW if (flags | instruction.flags) & NSW and left.is_non_negative() else flags
    if not op.ROWS[opcode].is_ring or instruction.flags == NUW | NSW:
        return 0
    if opcode == op.SUB:
        flags = NUW if left.ones >= right.unsigned_max() else 0
    else:
        first = left.unsigned_max()
        second = right.unsigned_max()
        flags = NUW if (first + second if opcode == op.ADD else first * second) <= mask(width) else 0
    if instruction.flags & NSW or _fits_signed(instruction, left, right, combiner):
        flags |= NSW
        if opcode != op.SUB and left.is_non_negative() and right.is_non_negative():
            flags |= NUW
    return flags


def _fits_signed(instruction: Instruction, left: KnownBits, right: KnownBits, combiner: Combiner) -> bool:
    low, high = _signed_bounds(instruction.operands[0], left, combiner)
    other_low, other_high = _signed_bounds(instruction.operands[1], right, combiner)
    if instruction.opcode == op.ADD:
        corners = [low + other_low, high + other_high]
    elif instruction.opcode == op.SUB:
        corners = [low - other_high, high - other_low]
    else:
        corners = [low * other_low, low * other_high, high * other_low, high * other_high]
    return fits_signed(min(corners), left.width) and fits_signed(max(corners), left.width)


def _signed_bounds(value: Value, known: KnownBits, combiner: Combiner) -> tuple[int, int]:
    if value.opcode != op.SEXT and value.opcode != op.ASHR:
        return known.signed_min(), known.signed_max()
    limit = 1 << (known.width - sign_bits_of(value, combiner.anywhere, 2))
    return max(known.signed_min(), -limit), min(known.signed_max(), limit - 1)


def drop_unused_bits(instruction: Instruction, combiner: Combiner) -> Value | None:
    """Simplify the operand of a mask, a shift or a truncation, knowing which of its bits are ignored."""
    everything = mask(instruction.type.width)
    demanded = operand_demand(instruction, 0, everything)
    if demanded == mask(instruction.operands[0].type.width):
        return None
    return instruction if _relax_operand(instruction, 0, demanded, combiner, 0) else None


def _relax_operand(user: Instruction, index: int, demanded: int, combiner: Combiner, depth: int) -> bool:
    operand = user.operands[index]
    if not isinstance(operand, Instruction) or not operand.row.is_elementary:
        return False
    simpler = _bypass(operand, demanded, combiner)
    if simpler is None and operand.has_one_use() and _DEMAND_DEPTH.has_room(depth):
        simpler = _relax(operand, demanded, combiner, depth + 1)
    if simpler is None:
        return False
    # The flags spoke of the bits that have just changed.
    user.set_flags(0)
    if depth > 0:
        user.disown()
    combiner.set_operand(user, index, simpler)
    combiner.push(simpler)
    return True


def _bypass(instruction: Instruction, demanded: int, combiner: Combiner) -> Value | None:
    """An operand that agrees with the instruction on the demanded bits."""
    opcode = instruction.opcode
    if opcode == op.ADD or opcode == op.SUB:
        demanded = mask(demanded.bit_length())
    elif not op.is_bitwise(opcode):
        return None
    for index in range(1, 0 if opcode == op.SUB else -1, -1):
        known = bits_of(instruction.operands[index], combiner.anywhere, 3)
        if demanded & ~(known.ones if opcode == op.AND else known.zeros) == 0:
            return instruction.operands[1 - index]
    return None


def _relax(instruction: Instruction, demanded: int, combiner: Combiner, depth: int) -> Value | None:
    """Simplify an instruction whose one user looks only at the demanded bits."""
    opcode = instruction.opcode
    operands = instruction.operands
    type = instruction.type
    if opcode == op.SEXT and demanded >> operands[0].type.width == 0:
        return Builder(before=instruction).cast(op.ZEXT, operands[0], type)
    constant = as_int(operands[1]) if op.is_binary(opcode) else None
    if constant is not None:
        if (
            opcode == op.ASHR
            and constant.value < type.width
            and demanded >> (type.width - constant.value) == 0
        ):
            return Builder(before=instruction).lshr(operands[0], operands[1], instruction.flags)
        # A wider mask costs nothing and a `not` is special, so only bits that are set or flipped in vain go.
        if (opcode == op.OR or (opcode == op.XOR and constant.signed != -1)) and constant.value & ~demanded:
            instruction.disown()
            return combiner.set_operand(instruction, 1, const_int(type, constant.value & demanded))
    if not (op.is_binary(opcode) or op.ROWS[opcode].is_resize or opcode == op.SELECT):
        return None
    for index in range(1 if opcode == op.SELECT else 0, len(operands)):
        needed = operand_demand(instruction, index, demanded)
        if needed != mask(operands[index].type.width):
            if _relax_operand(instruction, index, needed, combiner, depth):
                return instruction
    return None
