"""The formats of `printf`, as glibc prints them. Floats are converted exactly, in any format."""

from __future__ import annotations

import re
from typing import Final, final

from midend.interpret import accesses, variadic
from midend.interpret.library.request import Request
from midend.interpret.stops import UndefinedBehaviour, Unsupported, misuse
from midend.interpret.values import Pointer
from midend.ir import types
from midend.ir.types import Type
from midend.semantics.arithmetic import format_of
from midend.support.floats import FloatFormat
from midend.support.integers import mask, to_signed

_DIRECTIVE: Final = r"(?s)%([-+ #0']*)(\*|\d*)(?:\.(\*|\d*))?(hh|h|ll|l|q|j|z|t|L)?(.?)"
_WIDEST_FIELD: Final = 4000
_DIGITS: Final = {"d": "d", "i": "d", "u": "d", "o": "o", "x": "x", "X": "X"}


@final
class Arguments:
    """The values to format: the call's own from `position` on, or those of the `va_list` there."""

    def __init__(self, request: Request, position: int, from_list: bool) -> None:
        self.request = request
        self._position = position
        self._cursor: Pointer | None = None
        if from_list:
            self._cursor = variadic.cursor_of_parameter(
                request.machine, request.call, request.pointer(position)
            )

    def take(self, type: Type) -> object:
        request = self.request
        if self._cursor is not None:
            value, self._cursor = variadic.read(request.machine, request.call, self._cursor, type)
            if not isinstance(value, (int, Pointer)):
                raise misuse(f"'{request.name}' is given", value)
            return value
        index = self._position
        self._position += 1
        passed = request.type(index)
        # An integer of another width is common in test programs, and works on the usual targets.
        if passed is not type and not (passed.is_int and type.is_int):
            raise request.wrong_type(index, type.text)
        return request.value(index)

    def bits(self, type: Type) -> int:
        value = self.take(type)
        assert isinstance(value, int)
        return value & mask(type.width)

    def pointer(self) -> Pointer:
        return accesses.as_address(self.take(types.PTR))


def format_text(template: bytes, arguments: Arguments) -> bytes:
    text = template.decode("latin-1")
    result = ""
    end = 0
    for directive in re.finditer(_DIRECTIVE, text):
        result += text[end : directive.start()]
        end = directive.end()
        flags, width_text, precision_text, length, letter = directive.groups()
        width = _number(width_text, arguments)
        precision = -1 if precision_text is None else _number(precision_text, arguments)
        if precision > _WIDEST_FIELD and letter != "s" or abs(width) > arguments.request.memory.limit:
            raise Unsupported(f"the field of '{directive.group()}' is too wide")
        if letter == "n":
            type = types.int_type(_integer_width(length or "", arguments))
            accesses.store(arguments.request.machine, arguments.pointer(), type, len(result) & type.mask, 1)
            continue
        prefix, body, pads_with_zeros = _convert(letter, flags, precision, length or "", arguments)
        if "-" in flags or width < 0:
            result += (prefix + body).ljust(abs(width))
        elif "0" in flags and pads_with_zeros:
            result += prefix + body.rjust(width - len(prefix), "0")
        else:
            result += (prefix + body).rjust(width)
    return (result + text[end:]).encode("latin-1")


def _number(text: str, arguments: Arguments) -> int:
    return to_signed(arguments.bits(types.I32), 32) if text == "*" else int(text[:18] or "0")


def _integer_width(length: str, arguments: Arguments) -> int:
    if length in ("l", "z", "t"):
        return 8 * arguments.request.memory.pointer_size
    return {"": 32, "h": 16, "hh": 8}.get(length, 64)


def _convert(
    letter: str, flags: str, precision: int, length: str, arguments: Arguments
) -> tuple[str, str, bool]:
    """The sign or prefix, the rest, and whether the `0` flag applies."""
    positive = "+" if "+" in flags else " " if " " in flags else ""
    if letter in _DIGITS:
        width = _integer_width(length, arguments)
        number = arguments.bits(types.int_type(max(width, 32))) & mask(width)
        prefix = ""
        if letter in "di":
            number = to_signed(number, width)
            prefix = "-" if number < 0 else positive
        digits = (
            "" if number == 0 and precision == 0 else format(abs(number), _DIGITS[letter]).zfill(precision)
        )
        if "#" in flags and letter == "o" and not digits.startswith("0"):
            digits = "0" + digits
        elif "#" in flags and letter in "xX" and number:
            prefix = "0" + letter
        return prefix, digits, precision < 0
    if letter and letter in "fFeEgGaA":
        type = _long_double(arguments) if length == "L" else types.DOUBLE
        form = format_of(type)
        if form is None:
            raise Unsupported(f"{type} cannot be printed")
        bits = arguments.bits(type)
        body = _float_text(form, form.absolute(bits), letter.lower(), precision, "#" in flags)
        body = body.upper() if letter.isupper() else body
        sign = "-" if form.is_negative(bits) else positive
        if letter in "aA" and form.is_finite(bits):
            return sign + body[:2], body[2:], True
        return sign, body, form.is_finite(bits)
    if letter == "%":
        return "", "%", False
    if length or letter in ("$", "b", "B", "m", "C", "S", "w"):
        raise Unsupported(f"the conversion '%{length}{letter}' is not supported")
    if letter == "c":
        return "", chr(arguments.bits(types.I32) & 255), False
    memory = arguments.request.memory
    if letter == "s":
        return "", memory.read_string(arguments.pointer(), max(precision, -1)).decode("latin-1"), False
    if letter == "p":
        pointer = arguments.pointer()
        memory.expose(pointer)
        return "", hex(pointer.address) if pointer.address else "(nil)", False
    raise UndefinedBehaviour(
        f"the format of '{arguments.request.name}' has the unknown conversion '%{letter}'"
    )


def _long_double(arguments: Arguments) -> Type:
    triple = arguments.request.machine.module.triple
    if triple.startswith(("arm", "thumb", "aarch64-apple")) or "windows-msvc" in triple:
        return types.DOUBLE
    if triple.startswith("powerpc"):
        return types.PPC_FP128
    return types.FP128 if triple.startswith(("aarch64", "riscv", "s390x", "wasm")) else types.X86_FP80


def _float_text(form: FloatFormat, bits: int, letter: str, precision: int, alternate: bool) -> str:
    from decimal import MAX_PREC, Context, Decimal

    if not form.is_finite(bits):
        return "nan" if form.is_nan(bits) else "inf"
    if letter == "a":
        if precision >= 0 or form.width != 64:
            raise Unsupported("'%a' is supported for a double with no precision only")
        fraction, _, power = form.to_float(bits).hex().partition("p")
        fraction = fraction.rstrip("0")
        return f"{fraction if alternate else fraction.rstrip('.')}p{power}"
    if precision < 0:
        precision = 6
    if form.width == 64 or form.is_zero(bits):
        return format(form.to_float(bits), f"{'#' if alternate else ''}.{precision}{letter}")
    significand, exponent = form.decode(bits)
    scaled = significand << exponent if exponent >= 0 else significand * 5**-exponent
    exact = Decimal(scaled).scaleb(min(exponent, 0), Context(prec=MAX_PREC))
    trims = letter == "g" and not alternate
    if letter == "g":
        precision = max(precision, 1) - 1
        magnitude = int(format(exact, f".{precision}e").partition("e")[2])
        letter = "f" if -4 <= magnitude <= precision else "e"
        precision -= magnitude if letter == "f" else 0
    digits, _, power = format(exact, f".{precision}{letter}").partition("e")
    if trims and "." in digits:
        digits = digits.rstrip("0").rstrip(".")
    elif alternate and "." not in digits:
        digits += "."
    return f"{digits}e{int(power):+03d}" if power else digits
