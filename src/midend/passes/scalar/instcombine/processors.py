"""Intrinsics of x86 and AArch64 that plain IR can say. Other passes see through that, and `llc` selects them again."""

from __future__ import annotations

from typing import Final

from midend.edit.lanes import shuffle
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.constants import FALSE, ConstantInt, member_of, zero
from midend.ir.types import VectorType, element_count, int_type, with_scalar
from midend.ir.value import Value
from midend.support.integers import mask

_X86_SHIFTS: Final = {"pslli": op.SHL, "psrli": op.LSHR, "psrai": op.ASHR}
_X86_FAMILIES: Final = ("sse", "sse2", "ssse3", "sse41", "avx", "avx2", "avx512")
_NEON_BY_LANE: Final = {
    "smax": "smax",
    "smin": "smin",
    "umax": "umax",
    "umin": "umin",
    "sqadd": "sadd.sat",
    "uqadd": "uadd.sat",
    "sqsub": "ssub.sat",
    "uqsub": "usub.sat",
}


def combine_processor_intrinsic(name: str, call: Call) -> Value | None:
    words = name.split(".")
    if len(words) < 3 or not call.argument_count:
        return None
    if words[0] == "x86" and words[1] == "bmi":
        return _bit_field(words[2], call)
    first = call.operands[0].type
    if not isinstance(first, VectorType) or first.scalable or first.count == 1:
        return None
    if words[0] == "x86" and words[1] in _X86_FAMILIES:
        return _x86(words[2], words[3] if len(words) > 3 else "", call, first)
    return _neon(words[2], call, first) if words[:2] == ["aarch64", "neon"] else None


def _constant_lanes(value: Value) -> list[int] | None:
    lanes = (
        [member_of(value, index) for index in range(element_count(value.type))]
        if value.row.is_constant
        else []
    )
    numbers = [lane.value for lane in lanes if isinstance(lane, ConstantInt)]
    return numbers if lanes and len(numbers) == len(lanes) else None


def _signs(builder: Builder, vector: Value) -> Value:
    integers = with_scalar(vector.type, int_type(vector.type.scalar.width))
    return builder.compare(predicates.SLT, builder.cast(op.BITCAST, vector, integers), 0)


def _x86(stem: str, detail: str, call: Call, type: VectorType) -> Value | None:
    operands = call.arguments
    builder = Builder(call)
    if (
        stem in _X86_SHIFTS
        and len(operands) == 2
        and call.type is type
        and isinstance(operands[1], ConstantInt)
    ):
        width, amount = type.scalar.width, operands[1].value
        if amount >= width and stem != "psrai":
            return zero(type)
        return builder.binary(_X86_SHIFTS[stem], operands[0], min(amount, width - 1))
    if (stem == "movmsk" or stem == "pmovmskb") and call.type.is_int:
        return builder.resize(
            builder.cast(op.BITCAST, _signs(builder, operands[0]), int_type(type.count)), call.type
        )
    if stem.startswith(("blendv", "pblendvb")) and [each.type for each in operands] == [call.type] * 3:
        return builder.select(_signs(builder, operands[2]), operands[1], operands[0])
    if stem == "pshuf" and detail == "b" and len(operands) == 2 and call.type is type:
        lanes = _constant_lanes(operands[1])
        if lanes is not None:
            # Each group of 16 bytes picks from itself, and a set top bit picks zero.
            picks = [type.count if lane & 128 else at & ~15 | lane & 15 for at, lane in enumerate(lanes)]
            return shuffle(builder, operands[0], zero(type), picks)
    return None


def _bit_field(stem: str, call: Call) -> Value | None:
    control = call.operands[1] if call.argument_count == 2 else None
    if (
        not isinstance(control, ConstantInt)
        or stem not in ("bzhi", "bextr")
        or call.operands[0].type is not call.type
    ):
        return None
    start, length = (
        (0, control.value & 255) if stem == "bzhi" else (control.value & 255, control.value >> 8 & 255)
    )
    if start >= call.type.width:
        return zero(call.type)
    builder = Builder(call)
    return builder.and_(builder.lshr(call.operands[0], start), mask(min(length, call.type.width)))


def _neon(stem: str, call: Call, type: VectorType) -> Value | None:
    operands = call.arguments
    builder = Builder(call)
    if stem in _NEON_BY_LANE and [each.type for each in operands] == [call.type] * 2:
        return builder.intrinsic(_NEON_BY_LANE[stem], [type], type, operands)
    if stem == "abs" and call.type is type and type.scalar.is_int:
        return builder.intrinsic("abs", [type], type, [operands[0], FALSE])
    if stem == "tbl1" and len(operands) == 2 and operands[1].type is call.type:
        lanes = _constant_lanes(operands[1])
        if lanes is not None:
            return shuffle(builder, operands[0], zero(type), [min(lane, type.count) for lane in lanes])
    return None
