"""The range of an integer, from its definition and from the conditions at the query's place."""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.bits import CONDITION_DEPTH, WIDEST_PHI, bits_of
from midend.analysis.facts.conditions import relations_of
from midend.analysis.facts.idioms import recurrence_index
from midend.analysis.facts.query import Query, function_of
from midend.analysis.facts.range_transfer import BINARY_INTRINSICS, UNARY_INTRINSICS, result_range
from midend.analysis.facts.stated import stated_range
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.call import Call
from midend.ir.constants import ConstantInt, as_int
from midend.ir.flags import NSW, NUW
from midend.ir.function import Function
from midend.ir.instructions import Phi
from midend.ir.value import Value
from midend.support.integers import mask
from midend.support.known_bits import KnownBits
from midend.support.ranges import Range

_RANGE_DEPTH: Final = 3
_FULL: Final = [Range.full(width) for width in range(65)]


def full_range(width: int) -> Range:
    return _FULL[width] if width <= 64 else Range.full(width)


def narrowed_by_bits(range: Range, known: KnownBits) -> Range:
    if known.is_unknown():
        return range
    return range.intersect(Range.from_known_bits(known.zeros, known.ones, known.width))


def range_of(value: Value, query: Query) -> Range:
    """The best range that intervals and known bits give together."""
    if isinstance(value, ConstantInt):
        return Range.single(value.value, value.type.width)
    return narrowed_by_bits(interval_of(value, query, 0), bits_of(value, query))


def interval_of(value: Value, query: Query, depth: int) -> Range:
    if isinstance(value, ConstantInt):
        return Range.single(value.value, value.type.width)
    query.read(value)
    range = _defined_interval(value, query, depth)
    if query.at is not None and depth < CONDITION_DEPTH:
        for relation in relations_of(value, query):
            subject = relation.subject
            if subject is value or subject.opcode == op.ADD:
                other = interval_of(relation.other, query, _RANGE_DEPTH - 1)
                region = Range.allowed(predicates.name_of(relation.predicate), other)
                addend = None if subject is value else as_int(subject.operands[1])
                range = range.intersect(region if addend is None else region.offset(-addend.value))
    # No value fits where the code is dead or the value is poison; callers need not think of that.
    return full_range(range.width) if range.size == 0 else range


def _defined_interval(value: Value, query: Query, depth: int) -> Range:
    opcode = value.opcode
    width = value.type.width
    operands = value.operands
    if opcode == op.ZERO:
        return Range.single(0, width)
    if opcode == op.SPLAT or opcode == op.AGGREGATE:
        return _union(operands, query, depth + 1, width)
    if value.row.is_opaque:
        stated = stated_range(value, query)
        if isinstance(value, Call) and value.intrinsic and depth < _RANGE_DEPTH:
            computed = _intrinsic_interval(value, query, depth + 1)
            return computed if stated is None else computed.intersect(stated)
        return full_range(width) if stated is None else stated
    if opcode == op.ZEXT or opcode == op.SEXT:
        source = operands[0]
        range = (
            interval_of(source, query, depth + 1) if depth < _RANGE_DEPTH else full_range(source.type.width)
        )
        return result_range(value, query.flags(value), range, range)
    if depth >= _RANGE_DEPTH:
        return full_range(width)
    depth += 1
    if value.row.is_integer_binary or opcode == op.TRUNC:
        left = interval_of(operands[0], query, depth)
        right = left if opcode == op.TRUNC else interval_of(operands[1], query, depth)
        if left is right and left is full_range(width):
            return left
        range = result_range(value, query.flags(value), left, right)
        return range.union(left.add(right)) if query.may_be_a_sum(value) else range
    if opcode == op.SELECT:
        return _union(operands[1:], query, depth, width)
    if isinstance(value, Phi) and len(operands) <= WIDEST_PHI:
        index = recurrence_index(value)
        if index >= 0:
            return _counter_interval(value, index, query.moved_to(None))
        return _union(operands, query.moved_to(None), _RANGE_DEPTH, width)
    return full_range(width)


def _union(values: list[Value], query: Query, depth: int, width: int) -> Range:
    range = Range.empty(width)
    for value in values:
        if range.size != range.modulus and (value.opcode != op.POISON or not query.use_undef):
            range = range.union(interval_of(value, query, depth))
    return range


def _counter_interval(phi: Phi, index: int, query: Query) -> Range:
    """A counter that does not wrap stays on one side of its start."""
    step = phi.operands[index]
    width = phi.type.width
    flags = query.flags(step)
    if step.opcode != op.ADD or flags == 0:
        return full_range(width)
    start = interval_of(phi.operands[1 - index], query, _RANGE_DEPTH)
    range = Range.allowed("uge", start) if flags & NUW else full_range(width)
    amount = as_int(step.operands[1])
    if flags & NSW and amount is not None:
        return range.intersect(Range.allowed("sge" if amount.signed >= 0 else "sle", start))
    return range


def _intrinsic_interval(call: Call, query: Query, depth: int) -> Range:
    name = call.intrinsic
    operands = call.operands
    width = call.type.width
    if name in BINARY_INTRINSICS or name in UNARY_INTRINSICS:
        left = interval_of(operands[0], query, depth)
        right = interval_of(operands[1], query, depth) if name in BINARY_INTRINSICS else left
        return result_range(call, 0, left, right, query.trust_flags)
    if name == "scmp" or name == "ucmp":
        return Range.between(-1, 1, width)
    function = function_of(call)
    return vscale_range(function, width) if name == "vscale" and function is not None else full_range(width)


def vscale_range(function: Function, width: int) -> Range:
    limits = function.stated.vscale_range
    low = limits[0] if limits else 1
    high = limits[-1] if limits and limits[-1] else mask(width)
    return Range.between(low, high, width) if 0 < low <= high <= mask(width) else full_range(width)
