"""The functions of `math.h`. They never set `errno`."""

from __future__ import annotations

from typing import Final

from midend.interpret import accesses
from midend.interpret.library.request import LibraryFunction, Request
from midend.interpret.stops import UndefinedBehaviour, Unsupported
from midend.ir.types import I32
from midend.semantics.arithmetic import format_of
from midend.semantics.intrinsics import evaluate_intrinsic
from midend.semantics.maths import MATHS_ARITY
from midend.support.floats import TOWARD_ZERO, FloatFormat

# By the C name of the double version: the intrinsic that does the same, and the types of its operands.
_MATHS: Final = {
    **{name: (name, "f" * arity) for name, arity in MATHS_ARITY.items()},
    **{name: (name, "f") for name in "sqrt fabs floor ceil trunc round rint nearbyint roundeven".split()},
    **{name: (name, "f") for name in "lround llround lrint llrint".split()},
    "copysign": ("copysign", "ff"),
    "fmin": ("minimumnum", "ff"),
    "fmax": ("maximumnum", "ff"),
    "fma": ("fma", "fff"),
    "ldexp": ("ldexp", "fi"),
    "scalbn": ("ldexp", "fi"),
    "fmod": ("", "ff"),
    "frexp": ("", "f"),
    "modf": ("", "f"),
}


def split_whole(form: FloatFormat, bits: int) -> tuple[int, int]:
    """The fraction and the whole part, as `modf` gives them."""
    whole = form.round_to_integral(bits, TOWARD_ZERO)
    return form.copy_sign(0 if form.is_infinite(whole) else form.subtract(bits, whole), bits), whole


def _maths(request: Request) -> object:
    name = request.name if request.name in _MATHS else request.name[:-1]
    intrinsic, kinds = _MATHS[name]
    types = [request.type(index) for index in range(len(kinds))]
    operands: list[int] = []
    for index, kind in enumerate(kinds):
        value = request.value(index) if kind == "f" else request.unsigned(index)
        if not isinstance(value, int) or (
            kind == "f" and not (types[index].is_float and types[index] is types[0])
        ):
            raise request.wrong_type(index, "a float")
        operands.append(value)
    form = format_of(types[0])
    if request.call.type is not types[0] and not name.startswith(("lr", "llr")):
        raise UndefinedBehaviour(f"'{request.name}' is called as if it returned {request.call.type}")
    if form is None or intrinsic:
        result = evaluate_intrinsic(intrinsic, 0, operands, types, request.call.type)
        if result < 0:
            raise Unsupported(f"'{request.name}' cannot be run on this {types[0]}")
        return result
    if name == "fmod":
        return form.remainder(operands[0], operands[1])
    if name == "frexp":
        fraction, power = form.split_exponent(operands[0])
        accesses.store(request.machine, request.pointer(1), I32, power & I32.mask, 1)
        return fraction
    fraction, whole = split_whole(form, operands[0])
    accesses.store(request.machine, request.pointer(1), types[0], whole, 1)
    return fraction


MATHS_FUNCTIONS: Final[dict[str, LibraryFunction]] = {
    " ".join([name + suffix for name in _MATHS for suffix in ("", "f", "l")]): _maths,
}
