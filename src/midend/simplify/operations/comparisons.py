"""Simplifying `icmp` and `fcmp`."""

from __future__ import annotations

from midend.analysis.facts.comparisons import decide
from midend.analysis.facts.conditions import relations_of
from midend.analysis.facts.float_classes import NAN, as_float, classes_of, outcomes_against
from midend.analysis.facts.non_zero import never_zero
from midend.analysis.facts.query import Query
from midend.analysis.memory.pointers import is_fresh_call, object_size, underlying_object
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.call import intrinsic_of
from midend.ir.constants import const_int, is_undef_or_poison, is_zero, poison
from midend.ir.flags import INBOUNDS, NNAN
from midend.ir.instructions import Alloca
from midend.ir.types import I1, with_scalar
from midend.ir.value import Value
from midend.semantics.arithmetic import format_of
from midend.simplify.folding.addresses import has_own_address, strip_offsets
from midend.simplify.folding.operations import compare_with_undef, fold_compare
from midend.simplify.operations.arithmetic import cast_source, is_foldable
from midend.simplify.operations.identities import by_identity
from midend.support import floats


def simplify_compare(predicate: int, flags: int, left: Value, right: Value, query: Query) -> Value | None:
    type = with_scalar(left.type, I1)
    if left.row.is_constant:
        if predicate >= predicates.EQ and is_foldable(left, query) and is_foldable(right, query):
            folded = fold_compare(predicate, flags, left, right, query.layout)
            if folded is not None:
                return folded
        if left.opcode < right.opcode:
            left, right, predicate = right, left, predicates.swapped(predicate)
    if query.use_undef and is_undef_or_poison(right):
        return poison(type) if right.opcode == op.POISON else compare_with_undef(predicate, type)
    if predicate < predicates.EQ:
        verdict = _compare_floats(predicate, flags, left, right, query)
    else:
        if left.type.scalar.is_int:
            found = by_identity(op.ICMP, type, [left, right], flags, predicate, query)
            if found is not None:
                return found
        verdict = decide(predicate, left, right, query)
        if verdict is None and left.type.is_pointer:
            verdict = _compare_pointers(predicate, left, right, query)
        elif verdict is None:
            verdict = _compare_addresses(predicate, left, right, query)
    return None if verdict is None else const_int(type, int(verdict))


def _compare_addresses(predicate: int, left: Value, right: Value, query: Query) -> bool | None:
    first = cast_source(left, op.PTRTOINT)
    second = None if first is None else cast_source(right, op.PTRTOINT)
    if first is None or second is None or first.type is not second.type or not first.type.is_pointer:
        return None
    if left.type.width != query.layout.pointer_bits(first.type):
        return None
    return _compare_pointers(predicate, first, second, query)


def _compare_pointers(predicate: int, left: Value, right: Value, query: Query) -> bool | None:
    equality = predicates.is_equality(predicate)
    if is_zero(right) or not (equality or (query.trust_flags and predicates.is_unsigned(predicate))):
        return None
    # Within one object, addresses are ordered as their offsets are.
    needed = 0 if equality else INBOUNDS
    first, first_offset = strip_offsets(left, query.layout, needed)
    second, second_offset = strip_offsets(right, query.layout, needed)
    if first is second and first.opcode != op.UNDEF:
        if first_offset == second_offset:
            return predicates.holds_when_equal(predicate)
        return (
            predicate == predicates.NE
            if equality
            else (first_offset < second_offset) == predicates.is_less(predicate)
        )
    if equality and _lie_apart(first, first_offset, second, second_offset, query):
        return predicate == predicates.NE
    return None


def _is_inside_storage(base: Value, offset: int, query: Query) -> bool:
    """Whether the place is within an object that lasts as long as the call."""
    if isinstance(base, Alloca):
        return base.parent is not None and base.is_static() and 0 <= offset < base.size()
    if base.opcode == op.ARGUMENT:
        return 0 <= offset < object_size(base, query.layout)
    return has_own_address(base, offset, query.layout)


def _has_lifetime_markers(value: Value) -> bool:
    if value.opcode != op.ALLOCA:
        return False
    use = value.first_use
    for _ in range(64):
        if use is None:
            return False
        if intrinsic_of(use.user) == "lifetime.start":
            return True
        use = use.next
    return True


def _lie_apart(first: Value, first_offset: int, second: Value, second_offset: int, query: Query) -> bool:
    if _is_inside_storage(first, first_offset, query):
        if _is_inside_storage(second, second_offset, query):
            # Two slots whose lifetimes do not overlap may share an address.
            return not (_has_lifetime_markers(first) and _has_lifetime_markers(second))
        return (
            _is_heap_block(second, second_offset) and first.opcode == op.ALLOCA and never_zero(first, query)
        )
    if _is_heap_block(first, first_offset) and second.opcode == op.ALLOCA:
        return _is_inside_storage(second, second_offset, query) and never_zero(second, query)
    return False


def _is_heap_block(value: Value, offset: int) -> bool:
    return offset == 0 and is_fresh_call(value) and underlying_object(value) is value


def _compare_floats(predicate: int, flags: int, left: Value, right: Value, query: Query) -> bool | None:
    format = format_of(left.type)
    outcomes = predicates.FLOAT_TRUE
    if left is right and left.opcode != op.UNDEF:
        outcomes = floats.EQUAL | floats.UNORDERED
    if format is not None:
        bound = as_float(right)
        # The comparison itself may flush a subnormal constant.
        if bound is not None and not format.is_subnormal(bound.bits):
            outcomes &= outcomes_against(classes_of(left, query), bound.bits, format)
        elif not classes_of(right, query) & NAN and not classes_of(left, query) & NAN:
            outcomes &= ~floats.UNORDERED
    if flags & NNAN:
        outcomes &= ~floats.UNORDERED
    for relation in relations_of(left, query, False):
        if relation.other is right:
            outcomes &= relation.predicate
    return False if outcomes & predicate == 0 else True if outcomes & ~predicate == 0 else None
