"""Simplifying binary operations and casts."""

from __future__ import annotations

from midend.analysis.facts.bits import bits_of, sign_bits_of
from midend.analysis.facts.comparisons import decide, implied
from midend.analysis.facts.float_classes import (
    INFINITE,
    NAN,
    NEGATIVE,
    as_float,
    classes_of,
)
from midend.analysis.facts.intervals import range_of
from midend.analysis.facts.query import Query
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.call import intrinsic_of
from midend.ir.constants import (
    ConstantExpression,
    ConstantInt,
    as_int,
    const_float,
    const_int,
    is_undef_or_poison,
    is_zero,
    poison,
    zero,
)
from midend.ir.flags import EXACT, INBOUNDS, NINF, NNAN, NSZ, REASSOC
from midend.ir.types import I1, Type
from midend.ir.value import Value
from midend.semantics.arithmetic import format_of
from midend.simplify.folding.addresses import strip_offsets
from midend.simplify.folding.operations import binary_with_undef, fold_binary
from midend.simplify.operations.identities import by_identity
from midend.support import floats


def is_foldable(value: Value, query: Query) -> bool:
    """Whether it is a constant that the query lets us look into."""
    if value.opcode in (op.CONSTANT_INT, op.CONSTANT_FLOAT, op.ZERO):
        return True
    if not value.row.is_constant:
        return False
    return query.use_undef or not _holds_undef(value, 0)


def _holds_undef(constant: Value, depth: int) -> bool:
    if constant.row.is_composite:
        for operand in constant.operands:
            if depth > 4 or _holds_undef(operand, depth + 1):
                return True
    return is_undef_or_poison(constant)


def simplify_binary(opcode: int, flags: int, left: Value, right: Value, query: Query) -> Value | None:
    if left.row.is_constant:
        if not op.ROWS[opcode].is_float_binary and is_foldable(left, query) and is_foldable(right, query):
            folded = fold_binary(opcode, flags, left, right, query.layout)
            if folded is not None:
                return folded
        if op.is_commutative(opcode) and left.opcode < right.opcode:
            left, right = right, left
    if query.use_undef and (is_undef_or_poison(left) or is_undef_or_poison(right)):
        if left.opcode == op.POISON or right.opcode == op.POISON or flags & (NNAN | NINF):
            return poison(left.type)
        return binary_with_undef(opcode, left, right)
    found = by_identity(opcode, left.type, [left, right], flags, 0, query)
    if found is not None:
        return found
    if opcode == op.AND or opcode == op.OR:
        return _and_or(opcode, left, right, query)
    if op.is_shift(opcode):
        return _shift(opcode, flags, left, right, query)
    if op.is_division(opcode):
        return _division(opcode, flags, left, right, query)
    if opcode == op.SUB:
        return _pointer_difference(left, right, query)
    return _float_operation(opcode, flags, left, right, query) if op.ROWS[opcode].is_float_binary else None


def combined_conditions(is_and: bool, left: Value, right: Value, query: Query) -> Value | None:
    """`left && right` or `left || right`, when the left settles the right wherever the right matters."""
    found = implied(left, is_and, right, query)
    if found is None:
        return None
    return left if found == is_and else const_int(left.type, int(found))


def _and_or(opcode: int, left: Value, right: Value, query: Query) -> Value | None:
    if left.type.scalar is I1:
        found = combined_conditions(opcode == op.AND, left, right, query)
        return combined_conditions(opcode == op.AND, right, left, query) if found is None else found
    second = bits_of(right, query)
    if second.is_unknown():
        return None
    first = bits_of(left, query)
    if opcode == op.OR:
        first = first.invert()
        second = second.invert()
    if first.zeros | second.ones == first.mask():
        return left
    if second.zeros | first.ones == first.mask():
        return right
    return const_int(left.type, 0 if opcode == op.AND else -1) if first.is_disjoint_from(second) else None


def _shift(opcode: int, flags: int, left: Value, right: Value, query: Query) -> Value | None:
    width = left.type.width
    if isinstance(right, ConstantInt):
        if right.value >= width:
            return poison(left.type)
    else:
        amount = bits_of(right, query)
        if amount.ones >= width:
            return poison(left.type)
        # An amount whose low bits are zero is either zero or too large.
        if 1 << amount.trailing_zeros() >= width:
            return left
    return left if opcode == op.ASHR and sign_bits_of(left, query) == width else None


def _division(opcode: int, flags: int, left: Value, right: Value, query: Query) -> Value | None:
    type = left.type
    for lane in right.operands if right.opcode == op.AGGREGATE else [right]:
        if is_zero(lane) or (query.use_undef and is_undef_or_poison(lane)):
            return poison(type)
    divisor = as_int(right)
    if flags & EXACT and divisor is not None:
        if bits_of(left, query).ones & ((divisor.value & -divisor.value) - 1):
            return poison(type)
    if opcode == op.UDIV or opcode == op.UREM:
        smaller = decide(predicates.ULT, left, right, query) is True
    else:
        magnitude = range_of(right, query).absolute()
        smaller = (
            magnitude.unsigned_min > 0 and range_of(left, query).absolute().compare("ult", magnitude) is True
        )
    if smaller:
        return left if opcode == op.UREM or opcode == op.SREM else zero(type)
    return None


def cast_source(value: Value, opcode: int) -> Value | None:
    """The operand of a cast of this kind, be it an instruction or a constant."""
    own = value.operation if isinstance(value, ConstantExpression) else value.opcode
    return value.operands[0] if own == opcode else None


def _pointer_difference(left: Value, right: Value, query: Query) -> Value | None:
    first = cast_source(left, op.PTRTOINT)
    second = None if first is None else cast_source(right, op.PTRTOINT)
    if (
        first is None
        or second is None
        or not first.type.is_pointer
        or not query.layout.is_integral(first.type)
    ):
        return None
    # In a type wider than the index, the difference is the offset only if the addition did not wrap.
    wider = left.type.width > query.layout.index_bits(first.type)
    if wider and not query.trust_flags:
        return None
    first_base, first_offset = strip_offsets(first, query.layout, INBOUNDS if wider else 0)
    second_base, second_offset = strip_offsets(second, query.layout, INBOUNDS if wider else 0)
    return const_int(left.type, first_offset - second_offset) if first_base is second_base else None


def _float_operation(opcode: int, flags: int, left: Value, right: Value, query: Query) -> Value | None:
    type = left.type
    format = format_of(type)
    if format is None:
        return None
    for operand in (left, right):
        constant = as_float(operand)
        if constant is not None and format.is_nan(constant.bits):
            return poison(type) if flags & NNAN else const_float(type, format.quiet(constant.bits))
        if constant is not None and flags & NINF and format.is_infinite(constant.bits):
            return poison(type)
    constant = as_float(left)
    if opcode == op.FREM and flags & NNAN and constant is not None and format.is_zero(constant.bits):
        return left
    constant = as_float(right)
    if constant is not None and format.is_zero(constant.bits):
        if opcode == op.FADD or opcode == op.FSUB:
            return None if classes_of(left, query) & floats.NEGATIVE_ZERO else left
        if opcode == op.FMUL:
            classes = classes_of(left, query) & ~(NAN | INFINITE if flags & NNAN else 0)
            if not classes & (NAN | INFINITE) and (flags & NSZ or not classes & NEGATIVE):
                return right
    if flags & REASSOC and flags & NSZ:
        return _cancelled(opcode, flags, left, right)
    return None


def _cancelled(opcode: int, flags: int, left: Value, right: Value) -> Value | None:
    """Operations that undo one another over the reals, which `reassoc` lets us assume."""
    if opcode == op.FADD:
        for difference, other in ((left, right), (right, left)):
            if difference.opcode == op.FSUB and difference.operands[1] is other:
                return difference.operands[0]
    elif opcode == op.FSUB and right.opcode == op.FSUB and right.operands[0] is left:
        return right.operands[1]
    elif (opcode == op.FSUB and left.opcode == op.FADD) or (
        opcode == op.FDIV and flags & NNAN and left.opcode == op.FMUL
    ):
        if left.operands[0] is right or left.operands[1] is right:
            return left.operands[1 if left.operands[0] is right else 0]
    elif opcode == op.FMUL and flags & NNAN and left is right and intrinsic_of(left) == "sqrt":
        return left.operands[0]
    return None


def simplify_cast(opcode: int, flags: int, source: Value, type: Type, query: Query) -> Value | None:
    if source.type is type:
        return source
    if not source.row.is_cast:
        return None
    origin = source.operands[0]
    if origin.type is not type:
        return None
    if opcode == op.BITCAST:
        return origin if source.opcode == op.BITCAST else None
    if opcode == op.PTRTOINT:
        # The other way round, the pointer would regain a provenance that it may not have.
        whole = source.opcode == op.INTTOPTR and type.width <= query.layout.pointer_bits(source.type)
        return origin if whole and query.layout.is_integral(source.type) else None
    return by_identity(opcode, type, [source], flags, 0, query) if op.changes_width(opcode) else None
