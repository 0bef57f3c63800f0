"""Folding calls of pure intrinsics and of the maths library."""

from __future__ import annotations

from typing import Final

from midend.analysis.calls.library import library_function, maths_stem
from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.constants import (
    Constant,
    ConstantInt,
    aggregate,
    as_constant,
    const_bool,
    const_int,
    poison,
)
from midend.ir.types import I1, Type, element_count, element_type
from midend.ir.value import Value
from midend.semantics import arithmetic
from midend.semantics.intrinsics import (
    LANE_INTRINSICS,
    OVERFLOW_INTRINSICS,
    REDUCTIONS,
    evaluate_intrinsic,
    reduce_lanes,
    with_overflow,
)
from midend.semantics.maths import MATHS_ARITY
from midend.simplify.folding.aggregates import members_of
from midend.simplify.folding.operations import (
    MOST_LANES,
    from_lanes,
    from_outcome,
    lane_count,
    lane_of,
    scalar_bits,
)

_LIBRARY_SYNONYMS: Final = {"fmin": "minnum", "fmax": "maxnum"}


def _chosen_bits(lane: Value) -> int:
    """The bits of a lane, with undef taken as zero; `POISON`; or `UNKNOWN`."""
    if lane.opcode == op.UNDEF or lane.opcode == op.POISON:
        return 0 if lane.opcode == op.UNDEF else arithmetic.POISON
    bits = scalar_bits(lane)
    return arithmetic.UNKNOWN if bits < 0 else bits


def _lane_bits(arguments: list[Value], index: int) -> list[int]:
    return [_chosen_bits(lane_of(argument, index)) for argument in arguments]


def fold_call(call: Call, arguments: list[Value]) -> Constant | None:
    name = call.intrinsic
    if not name:
        return _fold_library_call(call, arguments)
    type = call.type
    if not arguments or call.stated.strictfp:
        return None
    if name in LANE_INTRINSICS:
        types = [argument.type for argument in arguments]
        lanes: list[Constant | None] = []
        for index in range(lane_count(type, arguments)):
            bits = _lane_bits(arguments, index)
            outcome = min(bits) if min(bits) < 0 else evaluate_intrinsic(name, call.flags, bits, types, type)
            lanes.append(from_outcome(outcome, type.scalar))
        return from_lanes(type, lanes)
    if name in OVERFLOW_INTRINSICS:
        return _fold_with_overflow(name, arguments, type)
    members = members_of(arguments[-1])
    if name in REDUCTIONS and members is not None:
        bits = [_chosen_bits(lane) for lane in arguments[:-1] + list(members)]
        return from_outcome(min(bits) if min(bits) < 0 else reduce_lanes(name, call.flags, bits, type), type)
    if name == "vector.reverse" and members is not None:
        return aggregate(type, members[::-1])
    if name == "is.constant":
        return const_bool(True) if is_manifest(arguments[0]) else None
    if name == "get.active.lane.mask" and 0 < element_count(type) <= MOST_LANES:
        start = arguments[0]
        end = arguments[1]
        if isinstance(start, ConstantInt) and isinstance(end, ConstantInt):
            return aggregate(
                type, [const_bool(start.value + lane < end.value) for lane in range(element_count(type))]
            )
    return as_constant(arguments[0]) if name == "expect" or name == "ssa.copy" else None


def is_manifest(value: Value) -> bool:
    """Whether it is a constant whose bits do not depend on the linker."""
    return value.row.is_constant and not value.tracked


def _fold_with_overflow(name: str, arguments: list[Value], type: Type) -> Constant | None:
    shape = arguments[0].type
    results: list[Constant | None] = []
    carries: list[Constant | None] = []
    for index in range(lane_count(shape, arguments)):
        bits = _lane_bits(arguments, index)
        if min(bits) == arithmetic.UNKNOWN:
            return None
        result, carry = (-1, -1) if min(bits) < 0 else with_overflow(name, bits[0], bits[1], shape.width)
        results.append(poison(shape.scalar) if result < 0 else const_int(shape.scalar, result))
        carries.append(poison(I1) if result < 0 else const_int(I1, carry))
    first = from_lanes(shape, results)
    second = from_lanes(element_type(type, 1), carries)
    return None if first is None or second is None else aggregate(type, [first, second])


def _fold_library_call(call: Call, arguments: list[Value]) -> Constant | None:
    """Only where the function would not set `errno`: its result is a normal number, or an exact zero."""
    stem = maths_stem(library_function(call))
    format = arithmetic.format_of(call.type)
    bits = [scalar_bits(argument) for argument in arguments]
    if not stem or format is None or min(bits) < 0:
        return None
    if stem == "fmod":
        outcome = format.remainder(bits[0], bits[1])
    else:
        types = [argument.type for argument in arguments]
        outcome = evaluate_intrinsic(_LIBRARY_SYNONYMS.get(stem, stem), 0, bits, types, call.type)
    if outcome < 0:
        return None
    if stem in MATHS_ARITY or stem == "sqrt" or stem == "fmod":
        if not format.is_finite(outcome) or format.is_subnormal(outcome):
            return None
        exact = stem == "fmod" or (bits[0] == format.one and len(bits) == 1) or format.is_zero(bits[0])
        if format.is_zero(outcome) and (not exact or stem == "atan2"):
            return None
    return from_outcome(outcome, call.type)
