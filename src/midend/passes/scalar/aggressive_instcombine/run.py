"""`aggressive-instcombine`: joined loads and stores, byte swaps, bit reversals and counts, and tests for overflow."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.builder import Builder
from midend.ir.call import intrinsic_of
from midend.ir.constants import is_all_ones
from midend.ir.deletion import erase_with_operands
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, Store
from midend.ir.reporting import count
from midend.ir.types import I1, struct_type
from midend.ir.value import Value
from midend.passes.scalar.aggressive_instcombine.weights import Sum, first_forks
from midend.passes.scalar.aggressive_instcombine.words import join_stores, joined_load

# Fewer operations than this are no shorter as an intrinsic.
_SHORTEST_IDIOM: Final = 6


def run(function: Function) -> None:
    for block in function.blocks:
        instructions = block.instructions
        for instruction in instructions:
            if isinstance(instruction, Store) and not instruction.erased:
                if instruction.value.opcode == op.TRUNC and instruction.value.type.is_int:
                    join_stores(instruction)
        # From the end, so that a whole idiom is met before its parts.
        for instruction in reversed(instructions):
            if instruction.first_use is not None and instruction.type.is_int:
                found = _idiom(instruction)
                if found is not None:
                    instruction.replace_all_uses_with(found)
                    erase_with_operands(instruction)


def _idiom(root: Instruction) -> Value | None:
    opcode = root.opcode
    if isinstance(root, Compare):
        return _overflow_test(root) if opcode == op.ICMP else None
    if opcode == op.OR or opcode == op.ADD:
        parts = Sum()
        if parts.gather(root, None, 0) and len(parts.sources) > 1:
            weights = parts.weights()
            return None if weights is None else joined_load(root, weights)
    if opcode in (op.OR, op.ADD, op.AND, op.LSHR) or intrinsic_of(root) == "fshl":
        for source in reversed(first_forks(root)):
            parts = Sum()
            if parts.gather(root, source, 0) and parts.sources == [source]:
                weights = parts.weights() if len(parts.operations) >= _SHORTEST_IDIOM else None
                name = "" if weights is None else _name_of(weights[source])
                if name:
                    count(f"Number of {name} idioms recognized")
                    builder = Builder(root)
                    return builder.resize(
                        builder.intrinsic(name, [source.type], source.type, [source]), root.type
                    )
    return None


def _name_of(weights: list[int]) -> str:
    width = len(weights)
    if weights == [1] * width:
        return "ctpop"
    if weights == [1 << width - 1 - bit for bit in range(width)]:
        return "bitreverse"
    if width % 16 == 0 and weights == [1 << (width - 8 - bit // 8 * 8 + bit % 8) for bit in range(width)]:
        return "bswap"
    return ""


def _overflow_test(test: Compare) -> Value | None:
    """`x * y / x != y` and `UMAX / x < y` ask whether `x * y` overflows, and pay for a division."""
    for side in (0, 1):
        quotient, other = test.operands[side], test.operands[1 - side]
        if quotient.opcode not in (op.UDIV, op.SDIV) or not quotient.has_one_use():
            continue
        predicate = predicates.swapped(test.predicate) if side else test.predicate
        dividend, divisor = quotient.operands
        if quotient.opcode == op.UDIV and is_all_ones(dividend):
            asks = predicate == predicates.ULT or predicate == predicates.UGE
        else:
            factors = dividend.operands if dividend.opcode == op.MUL else []
            asks = predicates.is_equality(predicate) and factors in ([divisor, other], [other, divisor])
        if asks:
            count("Number of overflow tests recognized")
            builder = Builder(test)
            name = "umul.with.overflow" if quotient.opcode == op.UDIV else "smul.with.overflow"
            pair = builder.intrinsic(name, [other.type], struct_type([other.type, I1]), [divisor, other])
            overflows = builder.extract_value(pair, [1])
            return overflows if predicate in (predicates.NE, predicates.ULT) else builder.not_(overflows)
    return None
