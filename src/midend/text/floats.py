"""How float constants are written. A `float` is written as the `double` of the same value."""

from __future__ import annotations

import re
from typing import Final

from midend.ir.types import Type
from midend.support.floats import DOUBLE, FORMATS

_LETTERS: Final = {"half": "H", "bfloat": "R", "x86_fp80": "K", "fp128": "L", "ppc_fp128": "M"}
_LITERAL: Final = re.compile(r"0x[HRKLM]?[0-9A-Fa-f]+|[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?")
_LOW_WORD: Final = (1 << 64) - 1


def parse_float(text: str, type: Type) -> int | None:
    """The bits of a literal; None if it is malformed, or not exactly a value of the type."""
    if _LITERAL.fullmatch(text) is None:
        return None
    if text.startswith("0x") and text[2] in "HRKLM":
        digits = text[3:]
        if _LETTERS.get(type.text) != text[2] or len(digits) * 4 > type.width:
            return None
        if type.width == 128:
            # The low word comes first.
            return (
                int(digits, 16) << 64
                if len(digits) < 16
                else int(digits[:16], 16) | int(digits[16:] or "0", 16) << 64
            )
        if type.width == 80:
            return int(digits[:4], 16) << 64 | int(digits[4:] or "0", 16)
        return int(digits, 16)
    bits = int(text, 16) if text.startswith("0x") else DOUBLE.from_float(float(text))
    if bits >> 64 or type.width > 64:
        return None
    if type.width == 64:
        return bits
    format = FORMATS[type.text]
    narrow = DOUBLE.convert(bits, format, False)
    return narrow if format.convert(narrow, DOUBLE, False) == bits else None


def spell_float(bits: int, type: Type) -> str:
    letter = _LETTERS.get(type.text)
    if letter is not None:
        if type.width == 128:
            bits = (bits & _LOW_WORD) << 64 | bits >> 64
        return "0x" + letter + format(bits, "X").zfill(type.width // 4)
    if type.width == 32:
        bits = FORMATS["float"].convert(bits, DOUBLE, False)
    short = _six_digits(DOUBLE.to_float(bits)) if DOUBLE.is_finite(bits) else "nan"
    return short if float(short) == DOUBLE.to_float(bits) else "0x" + format(bits, "X")


def _six_digits(number: float) -> str:
    """Six significant digits. LLVM cuts to about that many before it rounds, so 9.2 comes out as 9.19999."""
    if not number:
        return format(number, "e")
    numerator, denominator = abs(number).as_integer_ratio()
    places = denominator.bit_length() - 1
    whole: int = numerator * 5**places
    digits = str(whole)
    kept = digits[: len(digits) - max(whole.bit_length() - 20, 0) * 59 // 196]
    rounded = str(int(kept[:6].ljust(6, "0")) + (kept[6:7] >= "5"))
    exponent = len(digits) - 1 - places + len(rounded) - 6
    return f"{'-' if number < 0 else ''}{rounded[0]}.{rounded[1:6]}0e{format(exponent, '+03d')}"
