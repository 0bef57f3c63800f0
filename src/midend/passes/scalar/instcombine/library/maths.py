"""The mathematical functions, and `llvm.pow` and `llvm.exp2`.

Without `afn`, a call becomes only what gives the correctly rounded result. One that may set `errno` keeps doing so.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.float_classes import as_float
from midend.edit.freezing import frozen
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.constants import const_float, const_int
from midend.ir.flags import AFN, NINF, NSZ
from midend.ir.instruction import Instruction
from midend.ir.types import DOUBLE, FLOAT, I32
from midend.ir.value import Value
from midend.passes.scalar.instcombine.library.site import Site
from midend.semantics.arithmetic import format_of

_EXACT: Final = frozenset("fabs floor ceil trunc round roundeven rint nearbyint copysign fmin fmax".split())
_AS_INTRINSIC: Final = frozenset("sqrt fma sin cos tan exp exp2 log log2 log10 pow".split())
_RENAMED: Final = {"fmin": "minnum", "fmax": "maxnum"}
_LARGEST_POWER: Final = 32


def _made(site: Site, result: Instruction) -> Instruction:
    result.set_flags(site.call.flags)
    return result


def _intrinsic(site: Site, stem: str, arguments: list[Value]) -> Instruction:
    type = arguments[0].type
    overloads = [type, arguments[1].type] if stem == "powi" or stem == "ldexp" else [type]
    return _made(site, site.builder.intrinsic(stem, overloads, type, arguments))


def _literal(site: Site, number: float) -> Value:
    format = format_of(site.call.type.scalar)
    assert format is not None
    return const_float(site.call.type, format.from_float(number))


def _number(value: Value) -> float | None:
    constant, format = as_float(value), format_of(value.type.scalar)
    return None if constant is None or format is None else format.to_float(constant.bits)


def _small_integer(value: Value) -> Value | None:
    """The integer that was converted, if `int` holds it."""
    if value.opcode != op.SITOFP and value.opcode != op.UITOFP:
        return None
    whole = value.operands[0]
    return whole if whole.type.is_int and whole.type.width < 32 + (value.opcode == op.SITOFP) else None


def mathematics(site: Site, stem: str) -> Value | None:
    call = site.call
    is_quiet = call.memory_access() == 0
    if call.type.scalar is FLOAT or call.type.scalar is DOUBLE:
        found = _power(site, is_quiet) if stem == "pow" else None
        if found is None and (stem == "exp2" or (stem == "pow" and _number(site.arguments[0]) == 2.0)):
            found = _power_of_two(site, is_quiet)
        if found is None and not call.intrinsic:
            found = _narrowed(site, stem)
        if found is not None:
            return found
    if not call.intrinsic and (stem in _EXACT or (stem in _AS_INTRINSIC and is_quiet)):
        return _intrinsic(site, _RENAMED.get(stem, stem), site.arguments)
    return None


def _power(site: Site, is_quiet: bool) -> Value | None:
    call, builder = site.call, site.builder
    base, exponent = site.arguments
    power = _number(exponent)
    if power == 0.0 or _number(base) == 1.0:
        return _literal(site, 1.0)
    if power == 1.0:
        return base
    # The square of an `int` can neither overflow nor underflow.
    if power == 2.0 and (is_quiet or _small_integer(base) is not None):
        base = frozen(base, call)  # A square is never negative, even that of undef.
        return _made(site, builder.binary(op.FMUL, base, base))
    if not is_quiet or power is None:
        return None
    if power == -1.0:
        return _made(site, builder.binary(op.FDIV, _literal(site, 1.0), base))
    if power == 0.5 or (power == -0.5 and call.flags & AFN):
        # `pow` gives +0 for -0, and +infinity for -infinity.
        base = frozen(base, call)
        root = _intrinsic(site, "sqrt", [base])
        if not call.flags & NSZ:
            root = _intrinsic(site, "fabs", [root])
        if not call.flags & NINF:
            root.set_flags(0)
            is_lowest = builder.compare(predicates.FLOAT_OEQ, base, _literal(site, float("-inf")))
            root = builder.select(is_lowest, _literal(site, float("inf")), root)
        return root if power > 0 else _made(site, builder.binary(op.FDIV, _literal(site, 1.0), root))
    if call.flags & AFN and abs(power) <= _LARGEST_POWER and power.is_integer():
        return _intrinsic(site, "powi", [base, const_int(I32, int(power))])
    return None


def _power_of_two(site: Site, is_quiet: bool) -> Value | None:
    exponent = site.arguments[-1]
    whole = _small_integer(exponent)
    name = "ldexp" if site.call.type is DOUBLE else "ldexpf"
    if whole is not None and site.may_call(name):
        arguments = [_literal(site, 1.0), site.builder.resize(whole, I32, exponent.opcode == op.SITOFP)]
        return _intrinsic(site, "ldexp", arguments) if is_quiet else site.emit(name, arguments)
    if len(site.arguments) == 2 and is_quiet and site.call.flags & AFN and site.may_call("exp2"):
        return _intrinsic(site, "exp2", [exponent])
    return None


def _narrowed(site: Site, stem: str) -> Value | None:
    """A function of floats whose result is wanted only as a float. A root that is rounded twice is still right."""
    call = site.call
    if call.type is not DOUBLE or (stem != "sqrt" and not (call.flags & AFN and call.memory_access() == 0)):
        return None
    if any(each.opcode != op.FPEXT or each.operands[0].type is not FLOAT for each in site.arguments):
        return None
    if any(user.opcode != op.FPTRUNC or user.type is not FLOAT for user in call.users()):
        return None
    if not site.may_call(stem + "f"):
        return None
    narrow = site.emit(stem + "f", [each.operands[0] for each in site.arguments])
    narrow.set_attributes(narrow.attributes.with_function(call.attributes.function))
    return site.builder.cast(op.FPEXT, _made(site, narrow), DOUBLE)
