"""The shapes and immediate arguments of the intrinsics that compute. Each call fits its intrinsic's signature."""

from __future__ import annotations

from typing import Final

from midend.ir.call import Call
from midend.ir.constants import ConstantInt
from midend.ir.metadata import MetadataString, MetadataValue
from midend.ir.type_rules import same_shape
from midend.ir.types import I1, METADATA, Type, VectorType
from midend.ir.value import Value

_INTEGER_REDUCTIONS: Final = "add mul and or xor smax smin umax umin".split()
_LANE_BY_LANE: Final = frozenset("scmp ucmp lround llround lrint llrint".split())
_ROUNDINGS: Final = ["round." + each for each in "tonearest tonearestaway downward upward towardzero".split()]
_EXCEPTIONS: Final = ("fpexcept.ignore", "fpexcept.maytrap", "fpexcept.strict")
# By intrinsic: the position of an immediate argument, and its least and greatest values.
_RANGES: Final[dict[str, list[tuple[int, int, int]]]] = {
    "prefetch": [(1, 0, 1), (2, 0, 3), (3, 0, 1)],
    "is.fpclass": [(1, 0, 1023)],
    "experimental.get.vector.length": [(1, 1, (1 << 31) - 1)],
}


def arithmetic_fault(call: Call, stem: str) -> str:
    type = call.type
    for index, least, greatest in _RANGES.get(stem, []):
        if not least <= _number(call.operands[index], least) <= greatest:
            return f"argument {index + 1} of this intrinsic must be from {least} to {greatest}"
    if stem.startswith("vector."):
        return _vector_fault(call, stem[7:])
    if stem in _LANE_BY_LANE and not same_shape(type, call.operands[0].type):
        return "the result of this intrinsic must have as many lanes as its argument"
    if (stem == "scmp" or stem == "ucmp") and type.width < 2:
        return "a three-way comparison needs a result of at least 2 bits"
    if stem[1:] in ("mul.fix", "mul.fix.sat", "div.fix", "div.fix.sat"):
        if _number(call.operands[2], 0) > type.width - (stem[0] == "s"):
            return "the scale is too large for the type"
    if stem == "bswap" and type.width % 16:
        return "bswap needs an even number of bytes"
    if stem == "stepvector" and not (type.scalar.is_int and type.width >= 8):
        return "stepvector needs integers of at least 8 bits"
    if stem == "get.active.lane.mask" and type.scalar is not I1:
        return "get.active.lane.mask must give a vector of i1"
    if stem == "fptrunc.round" and _string(call.operands[1]) not in _ROUNDINGS:
        return "invalid rounding mode"
    return _constrained_fault(call, stem) if stem.startswith("experimental.constrained.") else ""


def _number(value: Value, default: int) -> int:
    return value.value if isinstance(value, ConstantInt) else default


def _string(value: Value) -> str:
    held = value.metadata if isinstance(value, MetadataValue) else None
    return held.text if isinstance(held, MetadataString) else ""


def _constrained_fault(call: Call, stem: str) -> str:
    modes = [_string(argument) for argument in call.arguments if argument.type is METADATA]
    if modes[-1] not in _EXCEPTIONS:
        return "invalid exception behaviour"
    if len(modes) == 2 and ".fcmp" not in stem and modes[0] not in _ROUNDINGS and modes[0] != "round.dynamic":
        return "invalid rounding mode"
    return ""


def _vector_fault(call: Call, name: str) -> str:
    type = call.type
    if name.startswith("reduce."):
        fits = type.is_int if name[7:] in _INTEGER_REDUCTIONS else type.is_float
        return "" if fits else "this reduction cannot take a vector of this type"
    if name == "insert":
        return _part_fault(type, call.operands[1].type, _number(call.operands[2], 0))
    if name == "extract":
        return _part_fault(call.operands[0].type, type, _number(call.operands[1], 0))
    return ""


def _part_fault(whole: Type, part: Type, start: int) -> str:
    assert isinstance(whole, VectorType) and isinstance(part, VectorType)
    overruns = whole.scalable == part.scalable and start + part.count > whole.count
    if whole.element is part.element and start % part.count == 0 and not overruns:
        return ""
    return "a part of a vector must have its type of lane, start at a multiple of its own length, and fit"
