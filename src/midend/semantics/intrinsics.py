"""What the pure intrinsics mean, in the terms of `arithmetic`: on the bits of one lane, with no poison operand.

An intrinsic is named as `Call.intrinsic` gives it: `ctpop`, `sadd.sat`, `vector.reduce.add`. All of them give
poison for a poison operand.
"""

from typing import Final

from midend.ir import opcodes as op
from midend.ir.flags import NINF, NNAN, NSW, NUW
from midend.ir.types import Type
from midend.semantics.arithmetic import POISON, UNKNOWN, binary, breaks_float_flags, format_of, integer_binary
from midend.semantics.maths import MATHS_ARITY, evaluate_maths
from midend.support import floats, integers
from midend.support.floats import FloatFormat
from midend.support.integers import mask, saturate_signed, saturate_unsigned, to_signed

_ROUNDINGS: Final = {
    "trunc": floats.TOWARD_ZERO,
    "floor": floats.DOWNWARD,
    "ceil": floats.UPWARD,
    "round": floats.NEAREST_AWAY,
    "roundeven": floats.NEAREST_EVEN,
    "rint": floats.NEAREST_EVEN,
    "nearbyint": floats.NEAREST_EVEN,
}
_ROUNDINGS_TO_INTEGER: Final = {
    "lround": floats.NEAREST_AWAY,
    "llround": floats.NEAREST_AWAY,
    "lrint": floats.NEAREST_EVEN,
    "llrint": floats.NEAREST_EVEN,
}
_EXTREMES: Final = ["minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum"]
_INTEGER_NAMES: Final = (
    "abs smin smax umin umax scmp ucmp ctpop ctlz cttz bswap bitreverse fshl fshr uadd.sat sadd.sat usub.sat "
    "ssub.sat ushl.sat sshl.sat"
).split()
_FLOAT_NAMES: Final = (
    "fabs copysign sqrt fma fmuladd canonicalize ldexp powi is.fpclass fptosi.sat fptoui.sat".split()
)

# The intrinsics that `evaluate_intrinsic` knows. Each works lane by lane; a scalar operand serves every lane.
LANE_INTRINSICS: Final = frozenset(
    [*_INTEGER_NAMES, *_FLOAT_NAMES, *_EXTREMES, *_ROUNDINGS, *_ROUNDINGS_TO_INTEGER, *MATHS_ARITY]
)
# For each of these, the operation and the flag that it would break.
OVERFLOW_INTRINSICS: Final = {
    "sadd.with.overflow": (op.ADD, NSW),
    "uadd.with.overflow": (op.ADD, NUW),
    "ssub.with.overflow": (op.SUB, NSW),
    "usub.with.overflow": (op.SUB, NUW),
    "smul.with.overflow": (op.MUL, NSW),
    "umul.with.overflow": (op.MUL, NUW),
}
# For each reduction, the opcode or the intrinsic that joins two lanes.
REDUCTIONS: Final = {
    **{f"vector.reduce.{name}": name for name in "add mul and or xor fadd fmul smin smax umin umax".split()},
    "vector.reduce.fmin": "minnum",
    "vector.reduce.fmax": "maxnum",
    "vector.reduce.fminimum": "minimum",
    "vector.reduce.fmaximum": "maximum",
}


def evaluate_intrinsic(name: str, flags: int, operands: list[int], types: list[Type], result: Type) -> int:
    """One lane of an intrinsic whose operands have these `types`. `flags` are the call's fast-math flags."""
    if name not in LANE_INTRINSICS:
        return UNKNOWN
    if types[0].scalar.is_int:
        return _integer_intrinsic(name, operands, types[0].width, result.width)
    form = format_of(types[0])
    if form is None:
        return UNKNOWN
    if result.scalar.is_int:
        return _float_to_integer(name, operands, form, result.width)
    bits = _float_intrinsic(name, operands, types[-1].width, form)
    if flags & (NNAN | NINF) and bits >= 0:
        if breaks_float_flags(flags, bits, form):
            return POISON
        for index in range(len(operands)):
            if types[index].scalar.is_float and breaks_float_flags(flags, operands[index], form):
                return POISON
    return bits


def with_overflow(name: str, left: int, right: int, width: int) -> tuple[int, int]:
    """The two members of the result of one of the `OVERFLOW_INTRINSICS`."""
    opcode, flag = OVERFLOW_INTRINSICS[name]
    overflows = integer_binary(opcode, flag, left, right, width) == POISON
    return integer_binary(opcode, 0, left, right, width), 1 if overflows else 0


def reduce_lanes(name: str, flags: int, lanes: list[int], type: Type) -> int:
    """One of the `REDUCTIONS`, from left to right. A start value comes first in `lanes`."""
    step = REDUCTIONS[name]
    opcode = -1 if step in LANE_INTRINSICS else op.BY_NAME[step]
    form = format_of(type)
    total = lanes[0]
    if form is not None and breaks_float_flags(flags, total, form):
        return POISON
    for lane in lanes[1:]:
        if opcode < 0:
            total = evaluate_intrinsic(step, flags, [total, lane], [type, type], type)
        else:
            total = binary(opcode, flags, total, lane, type)
        if total < 0:
            break
    return total


def _integer_intrinsic(name: str, operands: list[int], width: int, result_width: int) -> int:
    value = operands[0]
    if name == "ctpop":
        return integers.count_ones(value)
    if name == "bswap":
        return integers.swap_bytes(value, width)
    if name == "bitreverse":
        return integers.reverse_bits(value, width)
    other = operands[1]
    if name == "abs":
        return POISON if other and value == integers.sign_bit(width) else abs(to_signed(value, width))
    if name == "ctlz" or name == "cttz":
        if other and value == 0:
            return POISON
        return (
            integers.leading_zeros(value, width) if name == "ctlz" else integers.trailing_zeros(value, width)
        )
    if name == "fshl":
        return integers.funnel_shift_left(value, other, operands[2], width)
    if name == "fshr":
        return integers.funnel_shift_right(value, other, operands[2], width)
    # The rest come in pairs, whose first letter says how the operands are read.
    signed = name.startswith("s")
    operation = name[1:]
    left = to_signed(value, width) if signed else value
    right = to_signed(other, width) if signed else other
    if operation == "min":
        return value if left < right else other
    if operation == "max":
        return value if left > right else other
    if operation == "cmp":
        return mask(result_width) if left < right else 1 if left > right else 0
    if operation == "shl.sat":
        if other >= width:
            return POISON
        exact = left << other
    else:
        exact = left + right if operation == "add.sat" else left - right
    return saturate_signed(exact, width) if signed else saturate_unsigned(exact, width)


def _float_to_integer(name: str, operands: list[int], form: FloatFormat, width: int) -> int:
    bits = operands[0]
    if name == "is.fpclass":
        return 1 if form.classify(bits) & operands[1] else 0
    number = form.to_integer(bits, _ROUNDINGS_TO_INTEGER.get(name, floats.TOWARD_ZERO))
    if name in _ROUNDINGS_TO_INTEGER:
        # Out of range, the result is some value that the target picks.
        return number & mask(width) if number is not None and integers.fits_signed(number, width) else UNKNOWN
    if number is None:
        number = 0 if form.is_nan(bits) else -1 << width if form.is_negative(bits) else 1 << width
    return saturate_signed(number, width) if name == "fptosi.sat" else saturate_unsigned(number, width)


def _float_intrinsic(name: str, operands: list[int], last_width: int, form: FloatFormat) -> int:
    bits = operands[0]
    if name == "fabs":
        return form.absolute(bits)
    if name == "copysign":
        return form.copy_sign(bits, operands[1])
    if name == "sqrt":
        return form.square_root(bits)
    if name == "fma":
        return form.multiply_add(bits, operands[1], operands[2])
    if name == "fmuladd":
        # Fusing is allowed too. Two roundings are what a target without the instruction gives.
        return form.add(form.multiply(bits, operands[1]), operands[2])
    if name == "canonicalize":
        return form.scale(bits, 0)
    if name == "ldexp":
        return form.scale(bits, to_signed(operands[1], last_width))
    if name == "powi":
        return _integer_power(bits, to_signed(operands[1], last_width), form)
    if name in _ROUNDINGS:
        return form.round_to_integral(bits, _ROUNDINGS[name])
    if name in _EXTREMES:
        prefer_number = name.endswith("num")
        if name == "minnum" or name == "maxnum":
            prefer_number = not form.is_signaling(bits) and not form.is_signaling(operands[1])
        return form.extreme(bits, operands[1], name.startswith("max"), prefer_number)
    return evaluate_maths(name, operands, form)


def _integer_power(base: int, power: int, form: FloatFormat) -> int:
    """By repeated squaring, as the run-time library does; LangRef leaves the order of the products open."""
    result = form.one
    rest = abs(power)
    while rest:
        if rest & 1:
            result = form.multiply(result, base)
        base = form.multiply(base, base)
        rest >>= 1
    return form.divide(form.one, result) if power < 0 else result
