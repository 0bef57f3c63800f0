"""Fixed-width integers, held as plain ints.

A value of `width` bits is an unsigned int in [0, 2**width). Every function here takes and returns that form,
unless its name says "signed". `to_signed` and `wrap` convert between the two readings.
"""

from typing import Final

_TABLE_WIDTH: Final = 128
_MASKS: Final = [(1 << width) - 1 for width in range(_TABLE_WIDTH + 1)]
_SIGN_BITS: Final = [(1 << width) >> 1 for width in range(_TABLE_WIDTH + 1)]
# `str` and `int` refuse more than 4,300 digits.
_DIGITS_AT_ONCE: Final = 4000


def mask(width: int) -> int:
    """All ones: the largest unsigned value, and the bits of -1."""
    return _MASKS[width] if width <= _TABLE_WIDTH else (1 << width) - 1


def sign_bit(width: int) -> int:
    """The top bit alone, which is also the bits of the smallest signed value."""
    return _SIGN_BITS[width] if width <= _TABLE_WIDTH else 1 << (width - 1)


def signed_minimum(width: int) -> int:
    """The smallest signed value, as a negative int."""
    return -sign_bit(width)


def signed_maximum(width: int) -> int:
    return mask(width - 1)


def wrap(value: int, width: int) -> int:
    """Any int, negative or too large, reduced to `width` bits."""
    return value & mask(width)


def to_signed(value: int, width: int) -> int:
    sign = sign_bit(width)
    return value if value < sign else value - sign - sign


def is_negative(value: int, width: int) -> bool:
    return value >= sign_bit(width)


def fits_signed(number: int, width: int) -> bool:
    """Whether a mathematical integer is a signed value of `width` bits."""
    sign = sign_bit(width)
    return -sign <= number < sign


def fits_unsigned(number: int, width: int) -> bool:
    return 0 <= number <= mask(width)


def sign_extend(value: int, width: int, new_width: int) -> int:
    """Sign-extend, or truncate when `new_width` is the smaller."""
    return to_signed(value, width) & mask(new_width)


def signed_quotient(dividend: int, divisor: int) -> int:
    """Division of mathematical integers that rounds toward zero, as `sdiv` does."""
    if dividend < 0:
        return -dividend // -divisor if divisor < 0 else -(-dividend // divisor)
    return -(dividend // -divisor) if divisor < 0 else dividend // divisor


def signed_remainder(dividend: int, divisor: int) -> int:
    """The remainder that has the sign of the dividend, as `srem` gives."""
    return dividend - signed_quotient(dividend, divisor) * divisor


def is_power_of_two(value: int) -> bool:
    return value > 0 and value & (value - 1) == 0


def exact_log2(value: int) -> int:
    """The exponent of a power of two, or -1 for any other value."""
    return value.bit_length() - 1 if is_power_of_two(value) else -1


def is_low_mask(value: int) -> bool:
    """Whether the value is 0...01...1, with at least one bit set."""
    return value > 0 and value & (value + 1) == 0


def align_up(value: int, alignment: int) -> int:
    return (value + alignment - 1) // alignment * alignment


def count_ones(value: int) -> int:
    return value.bit_count()


def leading_zeros(value: int, width: int) -> int:
    return width - value.bit_length()


def trailing_zeros(value: int, width: int) -> int:
    return (value & -value).bit_length() - 1 if value else width


def count_sign_bits(value: int, width: int) -> int:
    """How many of the top bits equal the sign bit, itself included."""
    return leading_zeros(value ^ mask(width) if is_negative(value, width) else value, width)


def reverse_bits(value: int, width: int) -> int:
    return int(format(value, "b").zfill(width)[::-1], 2)


def swap_bytes(value: int, width: int) -> int:
    return int.from_bytes(value.to_bytes(width // 8, "little"), "big")


def funnel_shift_left(high: int, low: int, amount: int, width: int) -> int:
    return ((high << width | low) >> (width - amount % width)) & mask(width)


def funnel_shift_right(high: int, low: int, amount: int, width: int) -> int:
    return ((high << width | low) >> (amount % width)) & mask(width)


def saturate_signed(number: int, width: int) -> int:
    """The bits of the signed value nearest to a mathematical integer."""
    return max(signed_minimum(width), min(signed_maximum(width), number)) & mask(width)


def saturate_unsigned(number: int, width: int) -> int:
    return max(0, min(mask(width), number))


def multiplicative_inverse(odd: int, width: int) -> int:
    """The x with odd * x == 1 modulo 2**width."""
    return int(pow(odd, -1, 1 << width))


def to_decimal(number: int) -> str:
    """`str` of a mathematical integer, however long."""
    if number.bit_length() <= 3 * _DIGITS_AT_ONCE:
        return str(number)
    half = number.bit_length() // 7
    scale: int = 10**half
    high, low = divmod(abs(number), scale)
    return ("-" if number < 0 else "") + to_decimal(high) + to_decimal(low).zfill(half)


def from_decimal(digits: str) -> int:
    """`int` of digits, however many."""
    if len(digits) <= _DIGITS_AT_ONCE:
        return int(digits)
    half = len(digits) // 2
    scale: int = 10**half
    return from_decimal(digits[:-half]) * scale + from_decimal(digits[-half:])
