"""The known bits and sign bits of integers and pointers. Of a vector: what all its lanes share.

A fact holds unless the value is poison. Undef has no known bits.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.conditions import assumed_bundle, relations_of
from midend.analysis.facts.idioms import recurrence_index
from midend.analysis.facts.query import MAX_DEPTH, Query
from midend.analysis.facts.stated import stated_alignment, stated_range
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.addressing import walk_indices
from midend.ir.call import Call
from midend.ir.constants import ConstantExpression, ConstantInt, as_int, is_zero
from midend.ir.flags import EXACT, NNEG, NSW, NUW
from midend.ir.instructions import GetElementPtr, Phi
from midend.ir.types import Type
from midend.ir.value import Value
from midend.support.integers import count_sign_bits, is_power_of_two
from midend.support.known_bits import KnownBits
from midend.support.ranges import Range

WIDEST_PHI: Final = 8
# Conditions are looked up only for values this close to the one asked about.
CONDITION_DEPTH: Final = 2
_UNKNOWN: Final = [KnownBits(width) for width in range(65)]


def unknown_bits(width: int) -> KnownBits:
    return _UNKNOWN[width] if width <= 64 else KnownBits(width)


def bits_of_range(range: Range) -> KnownBits:
    zeros, ones = range.known_bits()
    return unknown_bits(range.width) if zeros & ones else KnownBits(range.width, zeros, ones)


def bits_of(value: Value, query: Query, depth: int = 0) -> KnownBits:
    if isinstance(value, ConstantInt):
        return KnownBits.constant(value.type.width, value.value)
    width = query.width(value)
    if value.row.is_constant:
        return _constant_bits(value, width, query, depth)
    query.read(value)
    known = _defined_bits(value, width, query, depth)
    if query.at is not None and depth <= CONDITION_DEPTH:
        return _with_conditions(known, value, query)
    return known


def _alignment_bits(alignment: int, width: int) -> KnownBits:
    return KnownBits(width, (alignment - 1) & ((1 << width) - 1)) if alignment > 1 else unknown_bits(width)


def _constant_bits(value: Value, width: int, query: Query, depth: int) -> KnownBits:
    opcode = value.opcode
    if opcode == op.ZERO:
        return KnownBits.constant(width, 0)
    if opcode == op.VARIABLE:
        return _alignment_bits(stated_alignment(value, query), width)
    if depth >= MAX_DEPTH:
        return unknown_bits(width)
    if isinstance(value, ConstantExpression):
        if value.source_type is not None:
            return _address_bits(value, value.source_type, width, query, depth + 1)
        if value.operation == op.PTRTOINT:
            return bits_of(value.operands[0], query, depth + 1).resize(width)
    elif opcode == op.SPLAT or opcode == op.AGGREGATE:
        shared: KnownBits | None = None
        for lane in value.operands:
            if lane.opcode != op.POISON or not query.use_undef:
                known = bits_of(lane, query, depth + 1)
                shared = known if shared is None else shared.either(known)
        if shared is not None:
            return shared
    return unknown_bits(width)


def _defined_bits(value: Value, width: int, query: Query, depth: int) -> KnownBits:
    opcode = value.opcode
    if value.row.is_opaque:
        known = _stated_bits(value, width, query)
        if depth < MAX_DEPTH and isinstance(value, Call) and value.intrinsic:
            return known.both(_intrinsic_bits(value, width, query, depth + 1))
        return known
    if depth >= MAX_DEPTH:
        return unknown_bits(width)
    depth += 1
    operands = value.operands
    if op.ROWS[opcode].is_integer_binary:
        flags = query.flags(value)
        right = bits_of(operands[1], query, depth)
        if right.is_unknown() and (opcode == op.XOR or (opcode in (op.ADD, op.SUB) and not flags & NUW)):
            return right
        left = bits_of(operands[0], query, depth)
        known = binary_bits(opcode, left, right, flags)
        return known.either(left.add(right)) if query.may_be_a_sum(value) else known
    if op.is_cast(opcode):
        return _cast_bits(value, width, query, depth)
    if opcode == op.SELECT:
        # The select's own condition is not used: an undef arm may differ from what the condition saw.
        known = bits_of(operands[2], query, depth)
        return known if known.is_unknown() else known.either(bits_of(operands[1], query, depth))
    if isinstance(value, Phi):
        return _phi_bits(value, width, query, depth)
    if isinstance(value, GetElementPtr):
        return _address_bits(value, value.source_type, width, query, depth)
    if opcode == op.EXTRACTELEMENT:
        return bits_of(operands[0], query, depth)
    if opcode == op.INSERTELEMENT or opcode == op.SHUFFLEVECTOR:
        if query.use_undef and operands[0].opcode == op.POISON:
            return bits_of(operands[1], query, depth)
        known = bits_of(operands[0], query, depth)
        if known.is_unknown() or (query.use_undef and operands[1].opcode == op.POISON):
            return known
        return known.either(bits_of(operands[1], query, depth))
    return unknown_bits(width)


def binary_bits(opcode: int, left: KnownBits, right: KnownBits, flags: int = 0) -> KnownBits:
    """The bits of an integer binary operation, from those of its operands."""
    if opcode == op.AND:
        return left.and_(right)
    if opcode == op.OR:
        return left.or_(right)
    if opcode == op.XOR:
        return left.xor(right)
    if opcode == op.ADD:
        return left.add(right, flags & NUW != 0, flags & NSW != 0)
    if opcode == op.SUB:
        return left.sub(right, flags & NUW != 0, flags & NSW != 0)
    if opcode == op.MUL:
        return left.mul(right, flags & NSW != 0)
    if opcode == op.SHL:
        return left.shl(right, flags & NUW != 0, flags & NSW != 0)
    if opcode == op.LSHR:
        return left.lshr(right, flags & EXACT != 0)
    if opcode == op.ASHR:
        return left.ashr(right, flags & EXACT != 0)
    if opcode == op.UDIV:
        return left.udiv(right)
    if opcode == op.SDIV:
        return left.sdiv(right)
    return left.urem(right) if opcode == op.UREM else left.srem(right)


def _stated_bits(value: Value, width: int, query: Query) -> KnownBits:
    if value.type.scalar.is_pointer:
        return _alignment_bits(stated_alignment(value, query), width)
    range = stated_range(value, query)
    return unknown_bits(width) if range is None else bits_of_range(range)


def _cast_bits(cast: Value, width: int, query: Query, depth: int) -> KnownBits:
    opcode = cast.opcode
    source = cast.operands[0]
    if opcode == op.ZEXT:
        known = bits_of(source, query, depth)
        return (known.with_zeros(known.sign_bit()) if query.flags(cast) & NNEG else known).zext(width)
    if opcode == op.SEXT or opcode == op.TRUNC:
        return bits_of(source, query, depth).resize(width, True)
    if opcode == op.PTRTOINT and query.layout.is_integral(source.type):
        return bits_of(source, query, depth).resize(width)
    if opcode == op.INTTOPTR and query.layout.is_integral(cast.type):
        return bits_of(source, query, depth).resize(width)
    return unknown_bits(width)


def _phi_bits(phi: Phi, width: int, query: Query, depth: int) -> KnownBits:
    # An input may be from an earlier iteration, about which the conditions at the query's place say nothing.
    anywhere = query.moved_to(None)
    index = recurrence_index(phi)
    if index >= 0:
        return _recurrence_bits(phi, index, anywhere, depth)
    if len(phi.operands) > WIDEST_PHI:
        return unknown_bits(width)
    shared: KnownBits | None = None
    for incoming in phi.operands:
        if incoming is not phi:
            known = bits_of(incoming, anywhere, max(depth, MAX_DEPTH - 1))
            shared = known if shared is None else shared.either(known)
            if shared.is_unknown():
                break
    return unknown_bits(width) if shared is None else shared


def _recurrence_bits(phi: Phi, index: int, query: Query, depth: int) -> KnownBits:
    """Induction: guess the runs of bits at both ends of the start, and keep those that a step preserves."""
    step = phi.operands[index]
    query.read(step)
    start = bits_of(phi.operands[1 - index], query, max(depth, MAX_DEPTH - 2))
    if start.is_unknown():
        return start
    amount = bits_of(step.operands[1 if step.operands[0] is phi else 0], query, max(depth, MAX_DEPTH - 1))
    opcode = op.ADD if query.may_be_a_sum(step) else step.opcode
    width = start.width
    if opcode == op.ADD or opcode == op.SUB:
        low = (1 << amount.trailing_zeros()) - 1
        known = KnownBits(width, start.zeros & low, start.ones & low)
        if query.flags(step) & NSW:
            rises = amount.is_non_negative() if opcode == op.ADD else amount.is_negative()
            falls = amount.is_negative() if opcode == op.ADD else amount.is_non_negative()
            if rises and start.is_non_negative():
                return known.with_zeros(start.sign_bit())
            if falls and start.is_negative():
                return known.with_ones(start.sign_bit())
        return known
    if opcode == op.LSHR or opcode == op.UDIV or (opcode == op.ASHR and start.is_non_negative()):
        return unknown_bits(width).at_most(start.unsigned_max())
    guess = start
    if not op.is_bitwise(opcode):
        guess = KnownBits(width, (1 << start.trailing_zeros()) - 1 | start.zeros & start.sign_bit())
    for _ in range(3):
        following = guess.either(binary_bits(opcode, guess, amount, query.flags(step)))
        if following == guess:
            return guess
        guess = following
    return unknown_bits(width)


def _address_bits(address: Value, type: Type, width: int, query: Query, depth: int) -> KnownBits:
    """Only the alignment is followed through address arithmetic."""
    known = bits_of(address.operands[0], query, depth)
    if known.is_unknown():
        return known
    layout = query.layout
    low = min(width, layout.index_bits(address.type))
    steps: list[tuple[int, int]] = []
    offset = walk_indices(type, address.operands, layout, steps)
    if offset is None:
        return unknown_bits(width)
    for position, stride in steps:
        if stride:
            zeros = bits_of(address.operands[position], query, depth).trailing_zeros()
            low = min(low, zeros + (stride & -stride).bit_length() - 1)
    known = known.add(KnownBits.constant(width, offset))
    return KnownBits(width, known.zeros & ((1 << low) - 1), known.ones & ((1 << low) - 1))


def _intrinsic_bits(call: Call, width: int, query: Query, depth: int) -> KnownBits:
    name = call.intrinsic
    operands = call.operands
    if name == "umin" or name == "umax" or name == "smin" or name == "smax":
        left = bits_of(operands[0], query, depth)
        right = bits_of(operands[1], query, depth)
        if name == "umin":
            return left.umin(right)
        if name == "umax":
            return left.umax(right)
        return left.smin(right) if name == "smin" else left.smax(right)
    if name == "ctpop" or name == "ctlz" or name == "cttz":
        known = bits_of(operands[0], query, depth)
        if name == "ctpop":
            return KnownBits.between(width, known.ones.bit_count(), known.unsigned_max().bit_count())
        least = known.leading_zeros() if name == "ctlz" else known.trailing_zeros()
        most = known.max_leading_zeros() if name == "ctlz" else known.max_trailing_zeros()
        if most == width and least < width and query.trust_flags and not is_zero(operands[1]):
            most -= 1
        return KnownBits.between(width, least, most)
    if name == "abs":
        return bits_of(operands[0], query, depth).absolute(query.trust_flags and not is_zero(operands[1]))
    if name == "bswap":
        return bits_of(operands[0], query, depth).swap_bytes()
    if name == "bitreverse":
        return bits_of(operands[0], query, depth).reverse_bits()
    if name == "fshl" or name == "fshr":
        constant = as_int(operands[2])
        if constant is not None and constant.value % width:
            amount = constant.value % width if name == "fshl" else width - constant.value % width
            high = bits_of(operands[0], query, depth).shl_by(amount)
            return high.or_(bits_of(operands[1], query, depth).lshr_by(width - amount))
    elif name == "usub.sat":
        return unknown_bits(width).at_most(bits_of(operands[0], query, depth).unsigned_max())
    elif name == "ptrmask" and operands[1].type.width == width:
        return bits_of(operands[0], query, depth).and_(bits_of(operands[1], query, depth))
    return unknown_bits(width)


def _with_conditions(known: KnownBits, value: Value, query: Query) -> KnownBits:
    width = known.width
    if value.type.is_pointer:
        bundle = assumed_bundle(value, "align", query)
        alignment = None if bundle is None or len(bundle) != 2 else as_int(bundle[1])
        if alignment is not None and is_power_of_two(alignment.value):
            return known.both(_alignment_bits(alignment.value, width))
        return known
    for relation in relations_of(value, query):
        constant = as_int(relation.other)
        subject = relation.subject
        predicate = relation.predicate
        if constant is None:
            continue
        operand = None if subject is value else as_int(subject.operands[1])
        if subject.opcode == op.AND and operand is not None:
            if predicate == predicates.EQ:
                known = known.both(KnownBits(width, operand.value & ~constant.value, constant.value))
            elif predicate == predicates.NE and constant.value == 0 and is_power_of_two(operand.value):
                known = known.with_ones(operand.value)
        else:
            region = Range.allowed(predicates.name_of(predicate), Range.single(constant.value, width))
            known = known.both(bits_of_range(region if operand is None else region.offset(-operand.value)))
    return known


def sign_bits_of(value: Value, query: Query, depth: int = 0) -> int:
    """How many of the top bits of an integer equal its sign bit; at least 1."""
    if isinstance(value, ConstantInt):
        return count_sign_bits(value.value, value.type.width)
    count = 0
    if depth < MAX_DEPTH:
        query.read(value)
        count = _copied_sign_bits(value, query, depth + 1)
    if count > 1 and depth > 0:
        return count
    return max(count, bits_of(value, query, depth if depth == 0 else max(depth, MAX_DEPTH - 2)).sign_bits())


def _shared_sign_bits(first: Value, second: Value, query: Query, depth: int) -> int:
    count = sign_bits_of(second, query, depth)
    return 1 if count == 1 else min(count, sign_bits_of(first, query, depth))


def _copied_sign_bits(value: Value, query: Query, depth: int) -> int:
    opcode = value.opcode
    operands = value.operands
    width = value.type.width
    if opcode == op.SEXT or opcode == op.TRUNC:
        return sign_bits_of(operands[0], query, depth) + width - operands[0].type.width
    if op.is_bitwise(opcode):
        return _shared_sign_bits(operands[0], operands[1], query, depth)
    if opcode == op.ADD or opcode == op.SUB:
        return _shared_sign_bits(operands[0], operands[1], query, depth) - 1
    if opcode == op.MUL:
        count = sign_bits_of(operands[1], query, depth)
        return 1 if count == 1 else count + sign_bits_of(operands[0], query, depth) - width - 1
    if opcode == op.SELECT:
        return _shared_sign_bits(operands[1], operands[2], query, depth)
    if opcode == op.ASHR or opcode == op.SHL or opcode == op.SDIV or opcode == op.SREM:
        constant = as_int(operands[1])
        if constant is None or constant.signed < 0:
            return sign_bits_of(operands[0], query, depth) if opcode == op.ASHR or opcode == op.SREM else 1
        count = sign_bits_of(operands[0], query, depth)
        if opcode == op.SHL:
            return count - constant.value
        if opcode == op.SREM:
            return max(count, width - max(constant.value - 1, 0).bit_length())
        return min(width, count + (constant.value if opcode == op.ASHR else constant.value.bit_length() - 1))
    if isinstance(value, Phi) and 0 < len(operands) <= 4:
        count = width
        for incoming in operands:
            if count > 1:
                count = min(count, sign_bits_of(incoming, query.moved_to(None), max(depth, MAX_DEPTH - 1)))
        return count
    if isinstance(value, Call) and (value.intrinsic == "smin" or value.intrinsic == "smax"):
        return _shared_sign_bits(operands[0], operands[1], query, depth)
    stated = stated_range(value, query)
    return 1 if stated is None else stated.sign_bits()
