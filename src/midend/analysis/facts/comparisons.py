"""Deciding integer comparisons, outright or given the outcome of another condition."""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.bits import bits_of
from midend.analysis.facts.conditions import relations_of
from midend.analysis.facts.edges import split
from midend.analysis.facts.idioms import (
    conjunct,
    constant_operand,
    disjunct,
    not_operand,
    other_operand,
)
from midend.analysis.facts.intervals import interval_of, narrowed_by_bits
from midend.analysis.facts.non_zero import never_zero
from midend.analysis.facts.query import MAX_DEPTH, Query
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.call import Call, intrinsic_of
from midend.ir.constants import as_int, is_zero
from midend.ir.flags import DISJOINT, EXACT, NSW, NUW, SAMESIGN
from midend.ir.instructions import Compare
from midend.ir.predicates import EQ, NE, UGT, ULE
from midend.ir.value import Value
from midend.support.ranges import Range

# Two integers stand in one of five ways: equal (1), less both ways (2), greater both ways (4), less only when
# signed (8), and less only when unsigned (16). A predicate is the set of those that make it true.
ALL_ORDERS: Final = 31
_SAME_SIGN_ORDERS: Final = 7
_ORDERS: Final = [1, 30, 12, 13, 18, 19, 20, 21, 10, 11]


def orders_of(predicate: int) -> int:
    """The ways for two values to stand that satisfy a predicate. A float predicate is such a set already."""
    return _ORDERS[predicate - EQ] if predicate >= EQ else predicate


def predicate_of(orders: int) -> int:
    """The integer predicate that is true for just these orders; -1 if there is none."""
    return EQ + _ORDERS.index(orders) if orders in _ORDERS else -1


def _verdict(possible: int, predicate: int) -> bool | None:
    wanted = orders_of(predicate)
    return True if possible & ~wanted == 0 else False if possible & wanted == 0 else None


def region_of(predicate: int, bound: int, width: int) -> Range:
    """All x for which `x predicate bound` holds."""
    return Range.allowed(predicates.name_of(predicate), Range.single(bound, width))


def _has_operand(call: Value, operand: Value) -> bool:
    return call.operands[0] is operand or call.operands[1] is operand


def _orders_from_definition(derived: Value, base: Value, query: Query, depth: int) -> int:
    """How an operation on `base` can stand to `base`."""
    opcode = derived.opcode
    if opcode == op.CALL:
        name = intrinsic_of(derived)
        if name == "usub.sat":
            return orders_of(ULE) if derived.operands[0] is base else ALL_ORDERS
        if (name == "umax" or name == "uadd.sat" or name == "umin") and _has_operand(derived, base):
            return orders_of(ULE if name == "umin" else predicates.UGE)
        if (name == "smax" or name == "smin") and _has_operand(derived, base):
            return orders_of(predicates.SLE if name == "smin" else predicates.SGE)
        return ALL_ORDERS
    if not op.ROWS[opcode].is_integer_binary:
        return ALL_ORDERS
    other = other_operand(derived, opcode, base)
    if other is None:
        return ALL_ORDERS
    if derived.operands[0] is not base and not op.is_commutative(opcode):
        return orders_of(predicates.ULT) if opcode == op.UREM else ALL_ORDERS
    flags = query.flags(derived)
    orders = ALL_ORDERS
    if opcode == op.OR or (flags & NUW and (opcode == op.ADD or opcode == op.SHL)):
        orders = orders_of(predicates.UGE)
    elif opcode == op.AND or opcode == op.LSHR or opcode == op.UDIV or opcode == op.UREM:
        orders = orders_of(ULE)
    elif opcode == op.SUB and flags & NUW:
        orders = orders_of(ULE)
    if opcode == op.ADD or opcode == op.SUB or opcode == op.XOR or flags & DISJOINT:
        if never_zero(other, query, depth):
            orders &= orders_of(NE)
    elif opcode == op.LSHR or (opcode == op.SHL and flags != 0):
        if never_zero(other, query, depth) and never_zero(base, query, depth):
            orders &= orders_of(NE)
    if opcode == op.OR or opcode == op.AND or (flags & NSW and opcode in (op.ADD, op.SUB)):
        known = bits_of(other, query, depth)
        if known.is_non_negative() and opcode != op.AND:
            orders &= orders_of(predicates.SLE if opcode == op.SUB else predicates.SGE)
        elif known.is_negative() and opcode != op.OR:
            orders &= orders_of(predicates.SGE if opcode == op.SUB else predicates.SLE)
    return orders


def _mirrored(orders: int) -> int:
    return orders & 1 | (orders & 10) << 1 | (orders & 20) >> 1


def _constant_orders(left: Value, right: Value) -> int:
    first = as_int(left)
    second = as_int(right)
    if first is None or second is None:
        return ALL_ORDERS
    if first is second:
        return 1
    unsigned = orders_of(predicates.ULT if first.value < second.value else UGT)
    return unsigned & orders_of(predicates.SLT if first.signed < second.signed else predicates.SGT)


def _carried(orders: int, keeps_unsigned: bool, keeps_signed: bool) -> int:
    """What is left of an order after both sides go through the same one-to-one function."""
    result = orders & 1 | (30 if orders & 30 else 0)
    for index in range(2, 10):
        if (keeps_signed if index >= 6 else keeps_unsigned) and orders & ~_ORDERS[index] == 0:
            result &= _ORDERS[index]
    return result


def _orders_of_twins(left: Value, right: Value, query: Query, depth: int) -> int:
    """How two results of one operation stand, when they share an operand."""
    opcode = left.opcode
    if opcode == op.ZEXT or opcode == op.SEXT:
        if left.operands[0].type is not right.operands[0].type:
            return ALL_ORDERS
        return _carried(
            structural_orders(left.operands[0], right.operands[0], query, depth), True, opcode == op.SEXT
        )
    if not op.ROWS[opcode].is_integer_binary:
        return ALL_ORDERS
    flags = query.flags(left) & query.flags(right)
    if opcode == op.ADD or opcode == op.XOR or flags & DISJOINT:
        for index in range(2):
            other = other_operand(right, opcode, left.operands[index])
            if other is not None:
                inner = structural_orders(left.operands[1 - index], other, query, depth)
                return _carried(inner, flags & (NUW | DISJOINT) != 0, flags & (NSW | DISJOINT) != 0)
    elif left.operands[1] is right.operands[1]:
        if opcode == op.SUB or (opcode == op.SHL and flags != 0):
            inner = structural_orders(left.operands[0], right.operands[0], query, depth)
            return _carried(inner, flags & NUW != 0, flags & NSW != 0)
        if flags & EXACT:
            return _carried(
                structural_orders(left.operands[0], right.operands[0], query, depth), False, False
            )
    return ALL_ORDERS


def _orders_through_operand(derived: Value, base: Value, query: Query, depth: int) -> int:
    """Transitivity: if `derived <= operand` by its definition and `operand <= base`, then `derived <= base`."""
    orders = ALL_ORDERS
    if derived.row.is_integer_binary or (isinstance(derived, Call) and derived.argument_count == 2):
        for index in range(2):
            operand = derived.operands[index]
            if operand.row.is_instruction or operand.opcode == op.ARGUMENT:
                if operand is not base and operand.type is derived.type:
                    second = _direct_orders(operand, base, query, depth)
                    if second != ALL_ORDERS:
                        orders &= _chained(_orders_from_definition(derived, operand, query, depth), second)
    return orders


def _chained(first: int, second: int) -> int:
    """How a stands to c, given how a stands to b and b to c."""
    orders = ALL_ORDERS
    for index in range(3, 10, 2):
        loose = _ORDERS[index]
        if (first | second) & ~loose == 0:
            orders &= loose if first & second & 1 else loose & 30
    return orders


def _direct_orders(left: Value, right: Value, query: Query, depth: int) -> int:
    query.read(left)
    query.read(right)
    orders = _orders_from_definition(left, right, query, depth)
    return orders & _mirrored(_orders_from_definition(right, left, query, depth))


def structural_orders(left: Value, right: Value, query: Query, depth: int = 0) -> int:
    """How two integers can stand, judging by how one is computed from the other or both from a third."""
    if left is right and left.opcode != op.UNDEF:
        return 1
    if left.row.is_constant or right.row.is_constant:
        return _constant_orders(left, right)
    if depth >= MAX_DEPTH:
        return ALL_ORDERS
    depth += 2
    orders = _direct_orders(left, right, query, depth)
    if left.opcode == right.opcode:
        orders &= _orders_of_twins(left, right, query, depth)
    if orders == ALL_ORDERS and depth == 2:
        orders = _orders_through_operand(left, right, query, depth)
        orders &= _mirrored(_orders_through_operand(right, left, query, depth))
    return orders or ALL_ORDERS


def decide(predicate: int, left: Value, right: Value, query: Query) -> bool | None:
    """The outcome of comparing two integers or pointers, if it is certain."""
    if left.row.is_constant and not right.row.is_constant:
        return decide(predicates.swapped(predicate), right, left, query)
    if left.type.is_int and left.opcode in (op.PHI, op.LOAD) and right.row.is_constant:
        # The common case: only tests of the value itself can help, so one look for them will do.
        if not relations_of(left, query):
            query = query.moved_to(None)
    orders = ALL_ORDERS
    if left.type.scalar.is_int or left is right:
        orders = structural_orders(left, right, query)
    if is_zero(right):
        orders &= orders_of(predicates.UGE)
        if not predicates.is_signed(predicate) and never_zero(left, query):
            orders &= orders_of(NE)
    if not right.row.is_constant or not left.type.is_int:
        for relation in relations_of(left, query, False):
            if relation.other is right:
                orders &= _tested_orders(relation.test, relation.predicate, query)
            elif left.type.is_int:
                given = orders_of(relation.predicate)
                orders &= _chained(given, structural_orders(relation.other, right, query, 2))
    verdict = _verdict(orders, predicate)
    if verdict is not None or not left.type.scalar.is_int:
        return verdict
    right_bits = bits_of(right, query)
    left_bits = bits_of(left, query)
    if left_bits.differs_from(right_bits):
        orders &= orders_of(NE)
        if predicates.is_equality(predicate):
            return predicate == NE
    first = narrowed_by_bits(interval_of(left, query, 0), left_bits)
    second = narrowed_by_bits(interval_of(right, query, 0), right_bits)
    if first.size == first.modulus and second.size == second.modulus:
        return None
    if first.is_non_negative and second.is_non_negative:
        verdict = _verdict(orders & _SAME_SIGN_ORDERS, predicate)
    return first.compare(predicates.name_of(predicate), second) if verdict is None else verdict


def _tested_orders(test: Compare, predicate: int, query: Query) -> int:
    orders = orders_of(predicate)
    return orders & _SAME_SIGN_ORDERS if query.flags(test) & SAMESIGN else orders


def tested_region(test: Compare, truth: bool) -> tuple[Value, Range] | None:
    """For a comparison with a constant: a value, and just those of its values that give this outcome."""
    bound = as_int(test.operands[1])
    if bound is None or test.opcode != op.ICMP:
        return None
    subject = test.operands[0]
    predicate = test.predicate if truth else predicates.inverse(test.predicate)
    region = region_of(predicate, bound.value, subject.type.width)
    addend = constant_operand(subject, op.ADD)
    return (subject, region) if addend is None else (subject.operands[0], region.offset(-addend.value))


def implied(condition: Value, truth: bool, other: Value, query: Query, depth: int = 0) -> bool | None:
    """The value of the boolean `other`, or poison, when `condition` has the given one."""
    if condition is other:
        return truth
    if depth >= MAX_DEPTH or condition.type is not other.type:
        return None
    query.read(condition)
    query.read(other)
    if isinstance(condition, Compare) and isinstance(other, Compare):
        return implied_comparison(
            condition, truth, other.predicate, other.operands[0], other.operands[1], query
        )
    inner = not_operand(other)
    if inner is not None:
        found = implied(condition, truth, inner, query, depth + 1)
        return None if found is None else not found
    parts = split(condition, truth)
    if parts is not None and parts.both:
        found = implied(parts.first, parts.truth, other, query, depth + 1)
        if found is None and parts.second is not None:
            found = implied(parts.second, parts.truth, other, query, depth + 1)
        if found is not None:
            return found
    inner = disjunct(other)
    deciding = inner is not None
    if inner is None:
        inner = conjunct(other)
    if inner is None:
        return None
    first = implied(condition, truth, other.operands[0], query, depth + 2)
    second = implied(condition, truth, inner, query, depth + 2)
    if first is deciding or second is deciding:
        return deciding
    return None if first is None else second


def implied_comparison(
    test: Compare, truth: bool, predicate: int, left: Value, right: Value, query: Query
) -> bool | None:
    """The outcome of `left predicate right` when `test` has the given one."""
    given = test.predicate if truth else predicates.inverse(test.predicate)
    first = test.operands[0]
    second = test.operands[1]
    if first.type is not left.type:
        return None
    if (first is right or second is left) and first is not left:
        left, right, predicate = right, left, predicates.swapped(predicate)
    orders = _tested_orders(test, given, query)
    if first is left and second is right:
        return _verdict(orders, predicate)
    if not left.type.scalar.is_int:
        return None
    bound = as_int(right)
    tested = None if bound is None else tested_region(test, truth)
    if bound is not None and tested is not None:
        query.read(first)
        query.read(left)
        subject, region = tested
        wanted = region_of(predicate, bound.value, left.type.width)
        addend = constant_operand(left, op.ADD)
        if addend is not None and left.operands[0] is subject:
            left, wanted = subject, wanted.offset(-addend.value)
        if left is subject:
            return True if wanted.includes(region) else None if wanted.overlaps(region) else False
    anywhere = query.moved_to(None)
    if first is left and bound is not None:
        region = Range.allowed(predicates.name_of(given), interval_of(second, anywhere, 1))
        return region.compare(predicates.name_of(predicate), Range.single(bound.value, left.type.width))
    if first is not left:
        orders = _chained(structural_orders(left, first, anywhere, 2), orders)
    if second is not right and orders != ALL_ORDERS:
        orders = _chained(orders, structural_orders(second, right, anywhere, 2))
    return _verdict(orders, predicate)
