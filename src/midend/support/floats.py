"""IEEE 754 arithmetic on bit patterns, exact in every binary format.

A float is the unsigned int that holds its bits. Operations compute the exact result as `significand *
2**exponent` and round it once, to nearest with ties to even. `float` and `double` take a short cut through
the host's doubles, which gives the same bits: a double is wide enough that rounding twice is harmless for a
float.

A NaN result is the first NaN operand made quiet, or else the preferred NaN. `ppc_fp128` is a pair of doubles
and no IEEE format, so it has no `FloatFormat`.
"""

import math
import struct
from typing import Final, cast, final

# The outcomes of `compare`. An `fcmp` predicate, in LLVM's numbering, is the set of outcomes that make it
# true.
EQUAL: Final = 1
GREATER: Final = 2
LESS: Final = 4
UNORDERED: Final = 8

# The results of `classify`: the test bits of `llvm.is.fpclass` and `nofpclass`.
SIGNALING_NAN: Final = 1
QUIET_NAN: Final = 2
NEGATIVE_INFINITY: Final = 4
NEGATIVE_NORMAL: Final = 8
NEGATIVE_SUBNORMAL: Final = 16
NEGATIVE_ZERO: Final = 32
POSITIVE_ZERO: Final = 64
POSITIVE_SUBNORMAL: Final = 128
POSITIVE_NORMAL: Final = 256
POSITIVE_INFINITY: Final = 512
_CLASS_NAMES: Final = "snan qnan ninf nnorm nsub nzero pzero psub pnorm pinf".split()

# The directions of `round_to_integral`.
TOWARD_ZERO: Final = 0
NEAREST_EVEN: Final = 1
UPWARD: Final = 2
DOWNWARD: Final = 3
NEAREST_AWAY: Final = 4

_DOUBLE_BYTES: Final = struct.Struct("<d")
_FLOAT_BYTES: Final = struct.Struct("<f")
_BITS_64: Final = struct.Struct("<Q")
_BITS_32: Final = struct.Struct("<I")
_LARGEST_FLOAT: Final = 3.4028234663852886e38


@final
class FloatFormat:
    """One binary format. `precision` counts the leading bit, which only x86's format stores."""

    def __init__(self, name: str, width: int, precision: int, stores_leading_bit: bool = False) -> None:
        self.name: Final = name
        self.width: Final = width
        self.precision: Final = precision
        self.fraction_bits: Final[int] = precision if stores_leading_bit else precision - 1
        self.exponent_bits: Final[int] = width - 1 - self.fraction_bits
        self.bias: Final[int] = (1 << (self.exponent_bits - 1)) - 1
        self.leading_bit: Final[int] = 1 << (precision - 1)
        self.stored_leading_bit: Final[int] = self.leading_bit if stores_leading_bit else 0
        self.quiet_bit: Final[int] = 1 << (precision - 2)
        self.sign_bit: Final[int] = 1 << (width - 1)
        self.magnitude_mask: Final[int] = self.sign_bit - 1
        self.infinity: Final[int] = self.sign_bit - (1 << self.fraction_bits) + self.stored_leading_bit
        self.nan: Final[int] = self.infinity | self.quiet_bit
        self.one: Final[int] = self.bias << self.fraction_bits | self.stored_leading_bit
        self.lowest_exponent: Final[int] = 2 - self.bias - precision
        self.is_native: Final[bool] = width == 32 or width == 64

    def __repr__(self) -> str:
        return f"<float format {self.name}>"

    # Classes and signs

    def is_nan(self, bits: int) -> bool:
        if self.stored_leading_bit and not bits & self.leading_bit:
            # x86 refuses an "unnormal" as it does a NaN.
            return (bits & self.magnitude_mask) >> self.fraction_bits != 0
        return bits & self.magnitude_mask > self.infinity

    def is_signaling(self, bits: int) -> bool:
        return self.is_nan(bits) and not bits & self.quiet_bit

    def is_infinite(self, bits: int) -> bool:
        return bits & self.magnitude_mask == self.infinity

    def is_finite(self, bits: int) -> bool:
        return not self.is_nan(bits) and not self.is_infinite(bits)

    def is_zero(self, bits: int) -> bool:
        return bits & self.magnitude_mask == 0

    def is_subnormal(self, bits: int) -> bool:
        return 0 < bits & self.magnitude_mask < self.leading_bit

    def is_negative(self, bits: int) -> bool:
        """Whether the sign bit is set, for zeros and NaNs too."""
        return bits >= self.sign_bit

    def classify(self, bits: int) -> int:
        if self.is_nan(bits):
            return QUIET_NAN if bits & self.quiet_bit else SIGNALING_NAN
        negative = self.is_negative(bits)
        if self.is_infinite(bits):
            return NEGATIVE_INFINITY if negative else POSITIVE_INFINITY
        if self.is_zero(bits):
            return NEGATIVE_ZERO if negative else POSITIVE_ZERO
        if self.is_subnormal(bits):
            return NEGATIVE_SUBNORMAL if negative else POSITIVE_SUBNORMAL
        return NEGATIVE_NORMAL if negative else POSITIVE_NORMAL

    def negate(self, bits: int) -> int:
        return bits ^ self.sign_bit

    def absolute(self, bits: int) -> int:
        return bits & self.magnitude_mask

    def copy_sign(self, bits: int, sign: int) -> int:
        return bits & self.magnitude_mask | sign & self.sign_bit

    def quiet(self, nan: int) -> int:
        return nan | self.nan

    # Exact values

    def decode(self, bits: int) -> tuple[int, int]:
        """A finite value as (significand, exponent). The significand has the sign, which a zero loses."""
        field = (bits & self.magnitude_mask) >> self.fraction_bits
        significand = bits & ((1 << self.fraction_bits) - 1)
        exponent = self.lowest_exponent
        if field:
            significand |= self.leading_bit
            exponent += field - 1
        return -significand if self.is_negative(bits) else significand, exponent

    def encode(self, significand: int, exponent: int) -> int:
        """The value nearest to significand * 2**exponent. A zero significand gives +0."""
        if significand == 0:
            return 0
        sign = self.sign_bit if significand < 0 else 0
        magnitude = abs(significand)
        unit = max(exponent + magnitude.bit_length() - self.precision, self.lowest_exponent)
        magnitude = _shift_rounding(magnitude, unit - exponent, NEAREST_EVEN)
        if magnitude >> self.precision:
            magnitude >>= 1
            unit += 1
        if magnitude < self.leading_bit:
            return sign | magnitude
        field = unit - self.lowest_exponent + 1
        if field > 2 * self.bias:
            return sign | self.infinity
        return sign | field << self.fraction_bits | magnitude - self.leading_bit | self.stored_leading_bit

    def from_ratio(self, numerator: int, denominator: int, exponent: int = 0) -> int:
        """The value nearest to numerator / denominator * 2**exponent."""
        shift = max(0, self.precision + 2 + denominator.bit_length() - numerator.bit_length())
        quotient, rest = divmod(abs(numerator) << shift, abs(denominator))
        # One more bit, set when something was left over, is all that rounding needs to know of the rest.
        sticky = quotient << 1 | (1 if rest else 0)
        return self.encode(sticky if (numerator < 0) == (denominator < 0) else -sticky, exponent - shift - 1)

    # Conversions

    def from_integer(self, number: int) -> int:
        return self.encode(number, 0)

    def to_integer(self, bits: int, direction: int = TOWARD_ZERO) -> int | None:
        """The value rounded to a mathematical integer, or None when it is not finite."""
        if not self.is_finite(bits):
            return None
        significand, exponent = self.decode(bits)
        return _shift_rounding(significand, -exponent, direction)

    def exact_integer(self, bits: int) -> int | None:
        """The integer that the value equals, if there is one. Both zeros give 0."""
        below = self.to_integer(bits, DOWNWARD)
        return below if below == self.to_integer(bits, UPWARD) else None

    def convert(self, bits: int, target: "FloatFormat", quiet: bool = True) -> int:
        """The nearest value of `target`. With `quiet` off, a signaling NaN stays one if its payload
        allows."""
        sign = target.sign_bit if self.is_negative(bits) else 0
        if self.is_nan(bits):
            payload = (bits & (self.leading_bit - 1)) << target.precision >> self.precision
            return sign | (target.nan if quiet or payload == 0 else target.infinity) | payload
        if self.is_infinite(bits):
            return sign | target.infinity
        significand, exponent = self.decode(bits)
        return sign | target.encode(significand, exponent)

    def converts_exactly(self, bits: int, target: "FloatFormat") -> bool:
        return target.convert(self.convert(bits, target, False), self, False) == bits

    def to_float(self, bits: int) -> float:
        """The nearest Python float."""
        if self.width == 32:
            return cast(float, _FLOAT_BYTES.unpack(_BITS_32.pack(bits))[0])
        double = bits if self.width == 64 else self.convert(bits, DOUBLE)
        return cast(float, _DOUBLE_BYTES.unpack(_BITS_64.pack(double))[0])

    def from_float(self, number: float) -> int:
        if self.width == 32 and -_LARGEST_FLOAT <= number <= _LARGEST_FLOAT:
            return cast(int, _BITS_32.unpack(_FLOAT_BYTES.pack(number))[0])
        bits: int = _BITS_64.unpack(_DOUBLE_BYTES.pack(number))[0]
        return bits if self.width == 64 else DOUBLE.convert(bits, self)

    # Arithmetic

    def _nan_from(self, left: int, right: int) -> int:
        if self.is_nan(left):
            return self.quiet(left)
        return self.quiet(right) if self.is_nan(right) else self.nan

    def _from_host(self, result: float, left: int, right: int) -> int:
        return self._nan_from(left, right) if math.isnan(result) else self.from_float(result)

    def add(self, left: int, right: int) -> int:
        if self.is_native:
            return self._from_host(self.to_float(left) + self.to_float(right), left, right)
        return self.multiply_add(left, self.one, right)

    def subtract(self, left: int, right: int) -> int:
        return self.add(left, right if self.is_nan(right) else self.negate(right))

    def multiply(self, left: int, right: int) -> int:
        if self.is_native:
            return self._from_host(self.to_float(left) * self.to_float(right), left, right)
        return self.multiply_add(left, right, self.sign_bit)  # x + -0 is x, for both zeros too

    def multiply_add(self, left: int, right: int, addend: int) -> int:
        """left * right + addend, rounded once."""
        if self.is_nan(left) or self.is_nan(right):
            return self._nan_from(left, right)
        if self.is_nan(addend):
            return self.quiet(addend)
        sign = (left ^ right) & self.sign_bit
        is_zero = self.is_zero(left) or self.is_zero(right)
        if self.is_infinite(left) or self.is_infinite(right):
            product = sign | self.infinity
            return self.nan if is_zero or addend == self.negate(product) else product
        if self.is_infinite(addend):
            return addend
        if is_zero and self.is_zero(addend):
            return sign & addend
        first, first_exponent = self.decode(left)
        second, second_exponent = self.decode(right)
        third, third_exponent = self.decode(addend)
        exponent = first_exponent + second_exponent
        if third == 0:
            return self.encode(first * second, exponent)
        unit = min(exponent, third_exponent)
        return self.encode((first * second << (exponent - unit)) + (third << (third_exponent - unit)), unit)

    def divide(self, left: int, right: int) -> int:
        if self.is_native and not self.is_zero(right):
            return self._from_host(self.to_float(left) / self.to_float(right), left, right)
        if self.is_nan(left) or self.is_nan(right):
            return self._nan_from(left, right)
        sign = (left ^ right) & self.sign_bit
        if self.is_infinite(left):
            return self.nan if self.is_infinite(right) else sign | self.infinity
        if self.is_zero(right):
            return self.nan if self.is_zero(left) else sign | self.infinity
        if self.is_infinite(right):
            return sign
        numerator, numerator_exponent = self.decode(left)
        denominator, denominator_exponent = self.decode(right)
        return sign | self.from_ratio(numerator, denominator, numerator_exponent - denominator_exponent)

    def remainder(self, left: int, right: int) -> int:
        """C's fmod: exact, with the sign of `left`."""
        if not self.is_finite(left) or self.is_nan(right) or self.is_zero(right):
            return self._nan_from(left, right)
        if self.is_infinite(right):
            return left
        dividend, dividend_exponent = self.decode(self.absolute(left))
        divisor, divisor_exponent = self.decode(self.absolute(right))
        unit = min(dividend_exponent, divisor_exponent)
        rest = (dividend << (dividend_exponent - unit)) % (divisor << (divisor_exponent - unit))
        return self.copy_sign(self.encode(rest, unit), left)

    def square_root(self, bits: int) -> int:
        if self.is_zero(bits) or bits == self.infinity:
            return bits
        if self.is_nan(bits) or self.is_negative(bits):
            return self._nan_from(bits, bits)
        significand, exponent = self.decode(bits)
        shift = 2 * self.precision + 4 + (exponent & 1)
        root = math.isqrt(significand << shift)
        sticky = root << 1 | (0 if root * root == significand << shift else 1)
        return self.encode(sticky, (exponent - shift) // 2 - 1)

    def scale(self, bits: int, power: int) -> int:
        """C's ldexp: the value times 2**power."""
        if not self.is_finite(bits):
            return self.quiet(bits) if self.is_nan(bits) else bits
        significand, exponent = self.decode(bits)
        limit = 4 * (self.bias + self.precision)
        return self.copy_sign(self.encode(significand, exponent + max(-limit, min(limit, power))), bits)

    def split_exponent(self, bits: int) -> tuple[int, int]:
        """C's frexp: a fraction of magnitude in [0.5, 1) and a power of two, which is 0 if there is none."""
        if self.is_zero(bits) or not self.is_finite(bits):
            return self.scale(bits, 0), 0
        significand, exponent = self.decode(bits)
        length = significand.bit_length()
        return self.encode(significand, -length), exponent + length

    def round_to_integral(self, bits: int, direction: int) -> int:
        number = self.to_integer(bits, direction)
        return self.scale(bits, 0) if number is None else self.copy_sign(self.from_integer(number), bits)

    def exact_reciprocal(self, bits: int) -> int | None:
        """1 / value, when both are normal powers of two."""
        if not self.is_finite(bits) or self.is_zero(bits) or bits & (self.leading_bit - 1):
            return None
        reciprocal = self.divide(self.one, bits)
        return None if self.is_subnormal(reciprocal) else reciprocal

    # Order

    def order_key(self, bits: int) -> int:
        """An int that orders all values but NaNs, with -0 below +0."""
        return -1 - self.absolute(bits) if self.is_negative(bits) else bits

    def compare(self, left: int, right: int) -> int:
        if self.is_nan(left) or self.is_nan(right):
            return UNORDERED
        if left == right or self.is_zero(left | right):
            return EQUAL
        return LESS if self.order_key(left) < self.order_key(right) else GREATER

    def extreme(self, left: int, right: int, largest: bool, prefer_number: bool) -> int:
        """The smaller or larger value. A lone NaN wins, unless `prefer_number`."""
        if self.is_nan(left) or self.is_nan(right):
            if prefer_number and self.is_nan(left) != self.is_nan(right):
                return right if self.is_nan(left) else left
            return self._nan_from(left, right)
        return left if (self.order_key(left) > self.order_key(right)) == largest else right


def named_classes(argument: str) -> int:
    """The classes in the argument of `nofpclass`. A name without its first letter stands for a pair."""
    classes = 0
    for word in argument.split():
        if word.isdigit():
            classes |= int(word)
        for position, name in enumerate(_CLASS_NAMES):
            if word == name or word == name[1:] or word == "all":
                classes |= 1 << position
    return classes


def _shift_rounding(number: int, shift: int, direction: int) -> int:
    """number / 2**shift, rounded to an integer."""
    if shift <= 0:
        return number << -shift
    below = number >> shift
    rest = number - (below << shift)
    if rest == 0 or direction == DOWNWARD:
        return below
    half = 1 << (shift - 1)
    if direction == UPWARD:
        goes_up = True
    elif direction == TOWARD_ZERO:
        goes_up = number < 0
    elif rest != half:
        goes_up = rest > half
    else:
        goes_up = number > 0 if direction == NEAREST_AWAY else below & 1 == 1
    return below + 1 if goes_up else below


HALF: Final = FloatFormat("half", 16, 11)
BFLOAT: Final = FloatFormat("bfloat", 16, 8)
FLOAT: Final = FloatFormat("float", 32, 24)
DOUBLE: Final = FloatFormat("double", 64, 53)
X86_FP80: Final = FloatFormat("x86_fp80", 80, 64, True)
FP128: Final = FloatFormat("fp128", 128, 113)

# By the name of the IR type.
FORMATS: Final = {each.name: each for each in (HALF, BFLOAT, FLOAT, DOUBLE, X86_FP80, FP128)}
