"""Simplifying calls of intrinsics."""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.comparisons import decide
from midend.analysis.facts.float_classes import (
    ANY_CLASS,
    INFINITE,
    NAN,
    NEGATIVE,
    ROUNDING_INTRINSICS,
    as_float,
    classes_of,
)
from midend.analysis.facts.non_zero import has_single_bit
from midend.analysis.facts.poison import propagates_poison
from midend.analysis.facts.query import Query
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.call import Call, intrinsic_of
from midend.ir.constants import as_int, const_float, const_int, is_all_ones, is_zero, poison, zero
from midend.ir.flags import NNAN, REASSOC
from midend.ir.value import Value
from midend.semantics.arithmetic import format_of
from midend.simplify.operations.identities import by_identity
from midend.simplify.operations.members import splat_source
from midend.simplify.rules.terms import INTRINSIC_CODES, commutes

# For each, the predicate under which it gives its first operand.
PICKS_FIRST_WHEN: Final = {
    "umin": predicates.ULE,
    "umax": predicates.UGE,
    "smin": predicates.SLE,
    "smax": predicates.SGE,
}
_FLOAT_EXTREMES: Final = frozenset("minnum maxnum minimum maximum minimumnum maximumnum".split())
_INVERSES: Final = {
    "exp": "log",
    "exp2": "log2",
    "exp10": "log10",
    "log": "exp",
    "log2": "exp2",
    "log10": "exp10",
}


def simplify_call(call: Call, operands: list[Value], flags: int, query: Query) -> Value | None:
    name = call.intrinsic
    if not name or call.argument_count == 0 or call.bundles or call.tail == "musttail":
        return None
    arguments = operands[: call.argument_count]
    code = INTRINSIC_CODES.get(name, -1)
    if commutes(code) and arguments[0].row.is_constant:
        arguments.reverse()
    if query.use_undef:
        for index in range(len(arguments)):
            if arguments[index].opcode == op.POISON and propagates_poison(call, index):
                return poison(call.type)
    found = by_identity(code, call.type, arguments, flags, 0, query) if code >= 0 else None
    if found is not None:
        return found
    first = arguments[0]
    if first.type.scalar.is_float:
        return _float_intrinsic(name, call, arguments, flags, query)
    if first.type.scalar.is_int and len(arguments) == 2:
        return _integer_pair(name, call, first, arguments[1], query)
    if name == "ctpop" and has_single_bit(first, False, query):
        return const_int(call.type, 1)
    if name == "ptrmask" and is_all_ones(arguments[1]):
        return first
    if name == "ptrmask" and intrinsic_of(first) == name and first.operands[1] is arguments[1]:
        return first
    if name == "vector.reverse":
        return first.operands[0] if intrinsic_of(first) == name else first if splat_source(first) else None
    return None


def _integer_pair(name: str, call: Call, left: Value, right: Value, query: Query) -> Value | None:
    has_undef = query.use_undef and (left.opcode == op.UNDEF or right.opcode == op.UNDEF)
    predicate = PICKS_FIRST_WHEN.get(name)
    if predicate is not None:
        if has_undef:
            return left if right.opcode == op.UNDEF else right
        if decide(predicate, left, right, query):
            return left
        return right if decide(predicate, right, left, query) else None
    if name == "ucmp" or name == "scmp":
        less = predicates.ULT if name == "ucmp" else predicates.SLT
        if has_undef or decide(predicates.EQ, left, right, query):
            return zero(call.type)
        if decide(less, left, right, query):
            return const_int(call.type, -1)
        return const_int(call.type, 1) if decide(less, right, left, query) else None
    if name == "uadd.sat" or name == "sadd.sat":
        return const_int(call.type, -1) if has_undef else None
    if name == "usub.sat" or name == "ssub.sat":
        return zero(call.type) if has_undef else None
    if name == "usub.with.overflow" or name == "ssub.with.overflow":
        return zero(call.type) if has_undef or left is right else None
    if name == "umul.with.overflow" or name == "smul.with.overflow":
        return zero(call.type) if has_undef or is_zero(left) or is_zero(right) else None
    return None


def _float_intrinsic(name: str, call: Call, arguments: list[Value], flags: int, query: Query) -> Value | None:
    first = arguments[0]
    if call.stated.strictfp or format_of(first.type) is None:
        return None
    if name == "is.fpclass":
        tested = as_int(arguments[1])
        classes = classes_of(first, query) if tested is not None else ANY_CLASS
        if tested is not None and (classes & tested.value == 0 or classes & ~tested.value == 0):
            return const_int(call.type, int(classes & tested.value != 0))
    elif name in ROUNDING_INTRINSICS:
        if (
            first.opcode == op.SITOFP
            or first.opcode == op.UITOFP
            or intrinsic_of(first) in ROUNDING_INTRINSICS
        ):
            return first
    elif name == "fabs":
        return None if classes_of(first, query) & (NAN | NEGATIVE) else first
    elif name == "canonicalize":
        return first if intrinsic_of(first) == name else None
    elif name == "ldexp":
        return first if is_zero(arguments[1]) else None
    elif name == "powi":
        return first if arguments[1] is const_int(arguments[1].type, 1) else None
    elif name in _FLOAT_EXTREMES:
        return _float_extreme(name, first, arguments[1], flags, query)
    elif flags & REASSOC and name in _INVERSES and intrinsic_of(first) == _INVERSES[name]:
        return first.operands[0]
    return None


def _float_extreme(name: str, left: Value, right: Value, flags: int, query: Query) -> Value | None:
    if query.use_undef and (right.opcode == op.UNDEF or right.opcode == op.POISON):
        return left
    format = format_of(left.type)
    bound = as_float(right)
    if bound is None or format is None:
        return None
    prefers_number = name.endswith("num")
    if format.is_nan(bound.bits):
        if not prefers_number:
            return const_float(left.type, format.quiet(bound.bits))
        return None if format.is_signaling(bound.bits) else left
    if format.classify(bound.bits) & INFINITE:
        no_nan = flags & NNAN != 0 or classes_of(left, query) & NAN == 0
        if format.is_negative(bound.bits) == name.startswith("min"):
            return right if prefers_number or no_nan else None
        return left if not prefers_number or no_nan else None
    return None
