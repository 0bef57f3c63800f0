"""Values that cannot be zero or null, and values that have at most one bit set."""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.bits import CONDITION_DEPTH, WIDEST_PHI, bits_of
from midend.analysis.facts.conditions import USE_LIMIT, assumed_bundle, relations_of, runs_before
from midend.analysis.facts.idioms import negated_operand, recurrence_index
from midend.analysis.facts.query import MAX_DEPTH, Query
from midend.analysis.facts.stated import (
    is_stated_dereferenceable,
    is_stated_non_null,
    null_is_invalid,
    returned_argument,
    stated_attributes,
    stated_range,
)
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.call import Call
from midend.ir.constants import ConstantExpression, ConstantInt, as_int, is_zero
from midend.ir.flags import EXACT, INBOUNDS, NSW, NUW
from midend.ir.globals import Global, GlobalAlias
from midend.ir.instructions import MemoryAccess, Phi
from midend.ir.value import Value
from midend.support.integers import is_power_of_two
from midend.support.ranges import Range

_KEEPS_POPULATION: Final = ("bswap", "bitreverse")
_PICKS_AN_OPERAND: Final = ("umin", "umax", "smin", "smax")


def never_zero(value: Value, query: Query, depth: int = 0) -> bool:
    """Whether an integer or a pointer, or each lane of it, is poison or other than zero."""
    if isinstance(value, ConstantInt):
        return value.value != 0
    if depth > MAX_DEPTH:
        return False
    if value.row.is_constant:
        return _constant_is_non_zero(value, query, depth + 1)
    query.read(value)
    if _defined_non_zero(value, query, depth + 1):
        return True
    if query.at is not None and depth <= CONDITION_DEPTH and _tested_non_zero(value, query):
        return True
    return depth <= 1 and value.type.scalar.is_int and bits_of(value, query, depth).ones != 0


def _constant_is_non_zero(value: Value, query: Query, depth: int) -> bool:
    if isinstance(value, Global):
        if isinstance(value, GlobalAlias) or value.get_metadata("absolute_symbol") is not None:
            return False
        return value.linkage != "extern_weak" and null_is_invalid(value)
    if isinstance(value, ConstantExpression):
        source = value.operands[0]
        if value.operation == op.GETELEMENTPTR:
            return value.flags & INBOUNDS != 0 and null_is_invalid(value) and never_zero(source, query, depth)
        if value.operation == op.PTRTOINT or value.operation == op.INTTOPTR:
            return query.width(source) <= query.width(value) and never_zero(source, query, depth)
        return False
    if value.opcode == op.SPLAT or value.opcode == op.AGGREGATE:
        for lane in value.operands:
            if not (lane.opcode == op.POISON and query.use_undef) and not never_zero(lane, query, depth):
                return False
        return True
    return value.opcode == op.BLOCK_ADDRESS and null_is_invalid(value)


def _defined_non_zero(value: Value, query: Query, depth: int) -> bool:
    opcode = value.opcode
    operands = value.operands
    flags = query.flags(value)
    if opcode == op.ALLOCA:
        return null_is_invalid(value)
    if value.row.is_opaque:
        if _stated_non_zero(value, query):
            return True
        return isinstance(value, Call) and _call_is_non_zero(value, query, depth)
    if opcode == op.GETELEMENTPTR:
        if flags & NUW or (flags & INBOUNDS and null_is_invalid(value)):
            return never_zero(operands[0], query, depth)
        return False
    if opcode == op.OR or (opcode == op.ADD and flags & NUW):
        return never_zero(operands[1], query, depth) or never_zero(operands[0], query, depth)
    if opcode == op.ADD:
        # Two values below half the range cannot wrap to zero.
        if depth > 2 or not bits_of(operands[1], query, depth).is_non_negative():
            return False
        if not bits_of(operands[0], query, depth).is_non_negative():
            return False
        return never_zero(operands[1], query, depth) or never_zero(operands[0], query, depth)
    if opcode == op.SUB:
        return is_zero(operands[0]) and never_zero(operands[1], query, depth)
    if opcode == op.MUL:
        if flags & (NUW | NSW) or bits_of(operands[1], query, max(depth, MAX_DEPTH - 1)).ones & 1:
            return never_zero(operands[1], query, depth) and never_zero(operands[0], query, depth)
        return False
    if opcode == op.SHL and bits_of(operands[0], query, max(depth, MAX_DEPTH - 1)).ones & 1:
        return True
    if opcode == op.LSHR and bits_of(operands[0], query, max(depth, MAX_DEPTH - 1)).is_negative():
        return True
    if (
        opcode == op.ZEXT
        or opcode == op.SEXT
        or (
            (value.row.is_integer_binary or opcode == op.TRUNC)
            and not value.row.is_ring
            and flags & (NUW | NSW | EXACT)
        )
    ):
        return never_zero(operands[0], query, depth)
    if opcode == op.PTRTOINT or opcode == op.INTTOPTR:
        pointer = operands[0] if opcode == op.PTRTOINT else value
        if query.width(operands[0]) > query.width(value) or not query.layout.is_integral(pointer.type):
            return False
        return never_zero(operands[0], query, depth)
    if opcode == op.SELECT:
        return never_zero(operands[2], query, depth) and never_zero(operands[1], query, depth)
    return isinstance(value, Phi) and _phi_is_non_zero(value, query, depth)


def _stated_non_zero(value: Value, query: Query) -> bool:
    if value.type.scalar.is_int:
        range = stated_range(value, query)
        return range is not None and not range.contains(0)
    if is_stated_non_null(value, query):
        return True
    if is_stated_dereferenceable(value, query) or stated_attributes(value, query).byval is not None:
        return null_is_invalid(value)
    return False


def _call_is_non_zero(call: Call, query: Query, depth: int) -> bool:
    name = call.intrinsic
    operands = call.operands
    if name in _KEEPS_POPULATION or name == "abs" or name == "ctpop":
        return never_zero(operands[0], query, depth)
    if name == "umax" or name == "uadd.sat":
        return never_zero(operands[1], query, depth) or never_zero(operands[0], query, depth)
    if name in _PICKS_AN_OPERAND:
        return never_zero(operands[1], query, depth) and never_zero(operands[0], query, depth)
    if name == "vscale":
        return True
    returned = returned_argument(call)
    return returned is not None and never_zero(returned, query, depth)


def _phi_is_non_zero(phi: Phi, query: Query, depth: int) -> bool:
    if not 0 < len(phi.operands) <= WIDEST_PHI:
        return False
    index = recurrence_index(phi)
    start = None if index < 0 else as_int(phi.operands[1 - index])
    if start is not None and start.value != 0:
        step = phi.operands[index]
        flags = query.flags(step)
        amount = as_int(step.operands[1])
        if step.opcode == op.SHL or step.opcode == op.ADD:
            if flags & NUW or (flags & NSW and step.opcode == op.SHL):
                return True
            return flags & NSW != 0 and amount is not None and (amount.signed < 0) == (start.signed < 0)
    for index in range(len(phi.operands)):
        incoming = phi.operands[index]
        if incoming is not phi:
            if not never_zero(incoming, query.moved_to(phi.blocks[index].last), max(depth, MAX_DEPTH - 2)):
                return False
    return True


def _tested_non_zero(value: Value, query: Query) -> bool:
    for relation in relations_of(value, query, False):
        if relation.predicate == predicates.UGT:
            return True
        constant = as_int(relation.other)
        if constant is not None:
            bound = Range.single(constant.value, value.type.width)
            if not Range.allowed(predicates.name_of(relation.predicate), bound).contains(0):
                return True
        elif relation.predicate == predicates.NE and is_zero(relation.other):
            return True
    if not value.type.is_pointer:
        return False
    if assumed_bundle(value, "nonnull", query) is not None:
        return True
    use = value.first_use
    budget = USE_LIMIT if null_is_invalid(value) else 0
    while use is not None and budget > 0:
        user = use.user
        if isinstance(user, MemoryAccess):
            if (
                user.pointer is value
                and not user.volatile
                and query.layout.store_size(user.accessed_type) > 0
            ):
                if runs_before(user, query):
                    return True
        elif isinstance(user, Call) and use.index < user.argument_count:
            if user.parameter(use.index).nonnull and user.parameter(use.index).noundef:
                if runs_before(user, query):
                    return True
        use = use.next
        budget -= 1
    return False


def has_single_bit(value: Value, or_zero: bool, query: Query, depth: int = 0) -> bool:
    """Whether an integer is a power of two; or, if `or_zero`, has at most one bit set."""
    if isinstance(value, ConstantInt):
        return is_power_of_two(value.value) or (or_zero and value.value == 0)
    if depth >= MAX_DEPTH:
        return False
    depth += 1
    query.read(value)
    opcode = value.opcode
    operands = value.operands
    flags = query.flags(value)
    if opcode == op.SPLAT or opcode == op.ZEXT or (opcode == op.TRUNC and (or_zero or flags & NUW)):
        return has_single_bit(operands[0], or_zero, query, depth)
    if opcode == op.SHL or opcode == op.LSHR:
        constant = as_int(operands[0])
        if constant is not None and constant.value == (
            1 if opcode == op.SHL else 1 << (value.type.width - 1)
        ):
            return True
        return (or_zero or flags != 0) and has_single_bit(operands[0], or_zero, query, depth)
    if opcode == op.UDIV:
        return flags & EXACT != 0 and has_single_bit(operands[0], or_zero, query, depth)
    if opcode == op.AND and or_zero:
        if negated_operand(operands[0]) is operands[1] or negated_operand(operands[1]) is operands[0]:
            query.read(operands[0])
            query.read(operands[1])
            return True
        return has_single_bit(operands[1], True, query, depth) or has_single_bit(
            operands[0], True, query, depth
        )
    name = value.intrinsic if isinstance(value, Call) else ""
    if name in _KEEPS_POPULATION:
        return has_single_bit(operands[0], or_zero, query, depth)
    if opcode == op.SELECT or name in _PICKS_AN_OPERAND or (opcode == op.MUL and (or_zero or flags != 0)):
        first = 1 if opcode == op.SELECT else 0
        if has_single_bit(operands[first + 1], or_zero, query, depth):
            return has_single_bit(operands[first], or_zero, query, depth)
    return False
