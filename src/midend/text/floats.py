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
    if DOUBLE.is_finite(bits):
        # Six significant digits, if they give back the same value.
        number = DOUBLE.to_float(bits)
        short = format(number, ".5e")
        if float(short) == number:
            return short.replace("e", "0e")
    return "0x" + format(bits, "X")
