"""The operators and functions of a rule's constant expressions and conditions.

Numbers are unbounded, and a condition is the number 0 or 1. A constant `C` reads as unsigned.
"""

from __future__ import annotations

from typing import Final

from midend.ir import predicates
from midend.support import integers

# By name: the kinds of argument. `n` is a number, `v` a value or a constant, and `p` a predicate.
SIGNATURES: Final = {
    **dict.fromkeys("and or == != < <= > >= + - * & | ^ / % << >> min max".split(), "nn"),
    **dict.fromkeys("not ~ negative wrap log2 trailing_zeros mask is_power_of_two is_mask fits".split(), "n"),
    **dict.fromkeys("fits_signed is_positive_signed".split(), "n"),
    **dict.fromkeys("width SMIN SMAX UMAX".split(), ""),
    **dict.fromkeys("inverse swapped to_signed to_unsigned to_strict is_equality is_signed".split(), "p"),
    **dict.fromkeys("is_unsigned is_less is_strict".split(), "p"),
    **dict.fromkeys("signed width_of non_negative non_zero single_bit not_poison".split(), "v"),
    **dict.fromkeys("one_use".split(), "v"),
    **dict.fromkeys("zero_bits has_sign_bits".split(), "vn"),
    "disjoint": "vv",
}
FUNCTION_NAMES: Final = list(SIGNATURES)
FUNCTION_CODES: Final = {name: code for code, name in enumerate(FUNCTION_NAMES)}
LAST_BINARY: Final[int] = FUNCTION_CODES["max"]
LAST_UNARY: Final[int] = FUNCTION_CODES["is_positive_signed"]
LAST_NULLARY: Final[int] = FUNCTION_CODES["UMAX"]
LAST_ON_PREDICATE: Final[int] = FUNCTION_CODES["is_strict"]
# What the analyses answer. "No" means "not known", so a rule may not negate these.
FACTS: Final = frozenset(
    "non_negative non_zero single_bit not_poison zero_bits has_sign_bits disjoint".split()
)
_LONGEST_SHIFT: Final = 1 << 16


def apply_binary(name: str, left: int, right: int) -> int | None:
    """None where the operator has no value, which keeps the rule from applying."""
    if name == "==":
        return int(left == right)
    if name == "!=":
        return int(left != right)
    if name == "&":
        return left & right
    if name == "+":
        return left + right
    if name == "-":
        return left - right
    if name == "<" or name == ">=":
        return int((left < right) == (name == "<"))
    if name == ">" or name == "<=":
        return int((left > right) == (name == ">"))
    if name == "<<" or name == ">>":
        if not 0 <= right <= _LONGEST_SHIFT:
            return None
        return left << right if name == "<<" else left >> right
    if name == "/" or name == "%":
        if right == 0:
            return None
        return (
            integers.signed_quotient(left, right) if name == "/" else integers.signed_remainder(left, right)
        )
    if name == "min" or name == "max":
        return min(left, right) if name == "min" else max(left, right)
    return left * right if name == "*" else left | right if name == "|" else left ^ right


def apply_unary(name: str, number: int, width: int) -> int | None:
    if name == "is_power_of_two":
        return int(integers.is_power_of_two(number))
    if name == "negative":
        return -number
    if name == "~":
        return ~number
    if name == "not":
        return int(number == 0)
    if name == "wrap":
        return integers.wrap(number, width)
    if name == "is_mask":
        return int(integers.is_low_mask(number))
    if name == "fits":
        return int(integers.fits_unsigned(number, width))
    if name == "fits_signed":
        return int(integers.fits_signed(number, width))
    if name == "is_positive_signed":
        return int(0 < number < integers.sign_bit(width))
    if name == "mask":
        return integers.mask(number) if 0 <= number <= _LONGEST_SHIFT else None
    if number <= 0:
        return None
    return number.bit_length() - 1 if name == "log2" else integers.trailing_zeros(number, width)


def apply_nullary(name: str, width: int) -> int:
    if name == "width":
        return width
    if name == "UMAX":
        return integers.mask(width)
    return integers.sign_bit(width) if name == "SMIN" else integers.signed_maximum(width)


def apply_to_predicate(name: str, predicate: int) -> int:
    if name == "is_equality":
        return int(predicates.is_equality(predicate))
    if name == "is_signed":
        return int(predicates.is_signed(predicate))
    if name == "is_unsigned":
        return int(predicates.is_unsigned(predicate))
    if name == "is_less":
        return int(predicates.is_less(predicate))
    if name == "is_strict":
        return int(predicates.is_strict(predicate))
    if name == "inverse":
        return predicates.inverse(predicate)
    if name == "swapped":
        return predicates.swapped(predicate)
    if name == "to_strict":
        return predicates.to_strict(predicate)
    return predicates.to_signed(predicate) if name == "to_signed" else predicates.to_unsigned(predicate)
