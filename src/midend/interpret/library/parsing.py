"""Numbers from text: `strtol`, `strtod` and their kin."""

from __future__ import annotations

import re
from typing import Final

from midend.interpret import accesses
from midend.interpret.library.request import EINVAL, ERANGE, LibraryFunction, Request
from midend.ir.types import PTR
from midend.semantics.arithmetic import format_of
from midend.support.floats import DOUBLE, FloatFormat
from midend.support.integers import mask, saturate_signed, to_signed

_DIGITS: Final = b"0123456789abcdefghijklmnopqrstuvwxyz"
# The sign; then a word, or hexadecimal digits and a power of two, or decimal digits and a power of ten.
_REAL: Final = (
    rb"\s*([-+]?)(?:(inf(?:inity)?|nan(?:\(\w*\))?)"
    rb"|0x([\da-f]+\.?[\da-f]*|\.[\da-f]+)(?:p([-+]?\d+))?"
    rb"|(\d+\.?\d*|\.\d+)(?:e([-+]?\d+))?)"
)
# Past this power, of two or of ten, one digit is out of the range of every format.
_HUGE_POWER: Final = 20_000


def _report_end(request: Request, length: int) -> None:
    if "strto" in request.name and request.pointer(1).address:
        accesses.store(request.machine, request.pointer(1), PTR, request.pointer(0).plus(length), 1)


def _value_of(digits: bytes, base: int, most: int = 0) -> int:
    """At most `most`, if that is given. Python's `int` would refuse a long text."""
    number = 0
    for digit in digits:
        number = number * base + _DIGITS.index(digit)
        if 0 < most <= number:
            return most
    return number


def _strtol(request: Request) -> object:
    text = request.string(0).lower()
    base = request.signed(2) if "strto" in request.name else 10
    if base == 1 or not 0 <= base <= 36:
        request.set_errno(EINVAL)
        return 0
    position = len(text) - len(text.lstrip())
    sign = text[position : position + 1]
    position += sign in (b"-", b"+")
    if base in (0, 16) and re.match(rb"0x[0-9a-f]", text[position:]):
        base = 16
        position += 2
    elif base in (0, 2) and "isoc23" in request.name and re.match(rb"0b[01]", text[position:]):
        base = 2
        position += 2
    elif base == 0:
        base = 8 if text.startswith(b"0", position) else 10
    end = len(text) - len(text[position:].lstrip(_DIGITS[:base]))
    _report_end(request, end if end > position else 0)
    width = max(request.call.type.width, 1)
    magnitude = _value_of(text[position:end], base, 1 << width)
    number = -magnitude if sign == b"-" else magnitude
    if "strtou" in request.name:
        result = mask(width) if magnitude > mask(width) else number
    else:
        result = to_signed(saturate_signed(number, width) & mask(width), width)
    if result != number:
        request.set_errno(ERANGE)
    return result


def _nearest(request: Request, form: FloatFormat, digits: bytes, power_text: bytes, base: int) -> int:
    whole, _, fraction = digits.partition(b".")
    power = _value_of(power_text.lstrip(b"-+"), 10, _HUGE_POWER + 4 * len(digits))
    power = (-power if power_text.startswith(b"-") else power) - len(fraction) * (4 if base == 16 else 1)
    scale: int = (2 if base == 16 else 10) ** abs(power)
    numerator = _value_of(whole + fraction, base) * (scale if power > 0 else 1)
    denominator = 1 if power > 0 else scale
    bits = form.from_ratio(numerator, denominator)
    if form.is_infinite(bits):
        request.set_errno(ERANGE)
    elif form.is_zero(bits) or form.is_subnormal(bits):
        # So small a value is a multiple of the smallest, and only a loss of digits is an error.
        if bits * denominator != numerator << -form.lowest_exponent:
            request.set_errno(ERANGE)
    return bits


def _strtod(request: Request) -> object:
    found = re.match(_REAL, request.string(0).lower())
    _report_end(request, 0 if found is None else found.end())
    if found is None:
        return 0
    form = format_of(request.call.type) or DOUBLE
    sign, word, hexadecimal, twos, decimal, tens = found.groups(b"")
    if word:
        bits = form.nan if word.startswith(b"nan") else form.infinity
    else:
        bits = _nearest(request, form, hexadecimal or decimal, twos or tens, 16 if hexadecimal else 10)
    return form.negate(bits) if sign == b"-" else bits


PARSING_FUNCTIONS: Final[dict[str, LibraryFunction]] = {
    "atoi atol atoll strtol strtoll strtoul strtoull": _strtol,
    "__isoc23_strtol __isoc23_strtoll __isoc23_strtoul __isoc23_strtoull": _strtol,
    "atof strtod strtof": _strtod,
}
