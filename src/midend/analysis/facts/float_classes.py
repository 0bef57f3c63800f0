"""Which classes a float can be in, as the test bits of `llvm.is.fpclass`. A NaN's sign is never known."""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.bits import WIDEST_PHI
from midend.analysis.facts.conditions import relations_of
from midend.analysis.facts.query import MAX_DEPTH, Query, function_of
from midend.analysis.facts.stated import stated_attributes
from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.constants import ConstantFloat, member_of
from midend.ir.flags import NINF, NNAN, NSZ
from midend.ir.instructions import Phi
from midend.ir.value import Value
from midend.support import floats
from midend.support.floats import FORMATS, FloatFormat

ANY_CLASS: Final = 1023
NAN: Final = 3
INFINITE: Final = 516
ZERO: Final = 96
SUBNORMAL: Final = 144
NEGATIVE: Final = 60
POSITIVE: Final = 960
BELOW_ZERO: Final = 28

ROUNDING_INTRINSICS: Final = frozenset("floor ceil trunc rint nearbyint round roundeven".split())
_EXTREMES: Final = frozenset("minnum maxnum minimum maximum minimumnum maximumnum".split())


def as_float(value: Value) -> ConstantFloat | None:
    """The IEEE float that this value is, or that every lane of it is."""
    lane = member_of(value, 0) if value.opcode == op.SPLAT or value.opcode == op.ZERO else value
    return lane if isinstance(lane, ConstantFloat) and lane.type.text in FORMATS else None


def may_flush_subnormals(value: Value) -> bool:
    """Whether the function that holds the value may treat subnormal numbers as zero."""
    function = function_of(value)
    return function is not None and function.stated.flushes_subnormals


def negated_classes(classes: int) -> int:
    result = classes & NAN
    for index in range(2, 10):
        if classes >> index & 1:
            result |= 1 << (11 - index)
    return result


def _magnitudes(classes: int) -> int:
    return (classes | negated_classes(classes)) & (POSITIVE | NAN)


def _signs(classes: int) -> int:
    """All the classes that have a sign found among these."""
    return (POSITIVE if classes & POSITIVE else 0) | (NEGATIVE if classes & NEGATIVE else 0)


def outcomes_against(classes: int, bits: int, format: FloatFormat) -> int:
    """The possible outcomes of comparing a member of these classes with a constant."""
    if format.is_nan(bits):
        return floats.UNORDERED
    outcomes = floats.UNORDERED if classes & NAN else 0
    own = format.classify(bits)
    if own & ZERO:
        own = ZERO
    if classes & ~NAN & ((own & -own) - 1):
        outcomes |= floats.LESS
    if classes >> own.bit_length():
        outcomes |= floats.GREATER
    if classes & own:
        outcomes |= floats.EQUAL if own & (ZERO | INFINITE) else floats.LESS | floats.EQUAL | floats.GREATER
    return outcomes


def classes_of(value: Value, query: Query, depth: int = 0) -> int:
    format = FORMATS.get(value.type.scalar.text)
    if format is None:
        return ANY_CLASS
    if isinstance(value, ConstantFloat):
        # A constant does not know its function, which may take a subnormal number for zero.
        own = format.classify(value.bits)
        return own | ZERO if own & SUBNORMAL else own
    query.read(value)
    classes = _defined_classes(value, format, query, depth + 1) if depth < MAX_DEPTH else ANY_CLASS
    if may_flush_subnormals(value):
        classes |= ZERO if classes & SUBNORMAL else 0
    elif depth <= 1:
        for relation in relations_of(value, query, False):
            bound = as_float(relation.other)
            if bound is not None:
                for index in range(10):
                    if outcomes_against(1 << index, bound.bits, format) & relation.predicate == 0:
                        classes &= ~(1 << index)
    if value.flags & NSZ:
        # The sign of a zero operand is open too, and shows in the result of a division or of `copysign`.
        flips = value.opcode == op.FDIV or value.opcode == op.CALL
        classes |= negated_classes(classes if flips else classes & ZERO)
    flags = query.flags(value)
    classes &= ~((NAN if flags & NNAN else 0) | (INFINITE if flags & NINF else 0))
    classes &= ~stated_attributes(value, query).nofpclass
    return classes


def _defined_classes(value: Value, format: FloatFormat, query: Query, depth: int) -> int:
    opcode = value.opcode
    operands = value.operands
    if opcode == op.ZERO:
        return floats.POSITIVE_ZERO
    if opcode == op.POISON:
        return 0 if query.use_undef else ANY_CLASS
    if opcode == op.SPLAT or opcode == op.AGGREGATE:
        return _joined(operands, query, depth)
    if opcode == op.SELECT:
        return _joined(operands[1:], query, depth)
    if isinstance(value, Phi) and len(operands) <= WIDEST_PHI:
        return _joined(operands, query.moved_to(None), max(depth, MAX_DEPTH - 1))
    if opcode == op.EXTRACTELEMENT:
        return classes_of(operands[0], query, depth)
    if opcode == op.INSERTELEMENT or opcode == op.SHUFFLEVECTOR:
        return _joined(operands[:2], query, depth)
    if opcode == op.FNEG:
        return negated_classes(classes_of(operands[0], query, depth))
    if opcode == op.UITOFP or opcode == op.SITOFP:
        classes = floats.POSITIVE_ZERO | floats.POSITIVE_NORMAL
        if operands[0].type.width - (opcode == op.SITOFP) > format.bias:
            classes |= floats.POSITIVE_INFINITY
        return (
            classes if opcode == op.UITOFP else (classes | negated_classes(classes)) & ~floats.NEGATIVE_ZERO
        )
    if opcode == op.FPEXT or opcode == op.FPTRUNC:
        source = classes_of(operands[0], query, depth)
        classes = _signs(source) | (NAN if source & NAN else 0)
        return classes & (source | ~INFINITE) if opcode == op.FPEXT else classes
    if op.ROWS[opcode].is_float_binary:
        return _arithmetic_classes(value, query, depth)
    if isinstance(value, Call) and value.intrinsic:
        return _intrinsic_classes(value, query, depth)
    return ANY_CLASS


def _joined(values: list[Value], query: Query, depth: int) -> int:
    classes = 0
    for value in values:
        if classes != ANY_CLASS:
            classes |= classes_of(value, query, depth)
    return classes


def _arithmetic_classes(value: Value, query: Query, depth: int) -> int:
    opcode = value.opcode
    right = classes_of(value.operands[1], query, depth)
    if right == ANY_CLASS and opcode != op.FREM:
        return ANY_CLASS
    left = classes_of(value.operands[0], query, depth)
    nan = (left | right) & NAN != 0
    if opcode == op.FADD or opcode == op.FSUB:
        if opcode == op.FSUB:
            right = negated_classes(right)
        classes = _signs(left | right)
        if not left & right & floats.NEGATIVE_ZERO and not may_flush_subnormals(value):
            classes &= ~floats.NEGATIVE_ZERO
        if not (left | right) & BELOW_ZERO:
            classes &= ~BELOW_ZERO
        nan = nan or left & negated_classes(right) & INFINITE != 0
    elif opcode == op.FREM:
        classes = _signs(left) & ~INFINITE
        nan = nan or left & INFINITE != 0 or right & ZERO != 0
    else:
        classes = POSITIVE if _signs(left) & _signs(right) else 0
        classes |= NEGATIVE if _signs(left) & negated_classes(_signs(right)) else 0
        if opcode == op.FMUL:
            nan = (
                nan
                or (left & ZERO != 0 and right & INFINITE != 0)
                or (left & INFINITE != 0 and right & ZERO != 0)
            )
        else:
            nan = (
                nan
                or (left & ZERO != 0 and right & ZERO != 0)
                or (left & INFINITE != 0 and right & INFINITE != 0)
            )
    return classes | NAN if nan else classes


def _intrinsic_classes(call: Call, query: Query, depth: int) -> int:
    name = call.intrinsic
    if call.argument_count == 0 or call.operands[0].type is not call.type:
        return ANY_CLASS
    source = classes_of(call.operands[0], query, depth)
    nan = NAN if source & NAN else 0
    if name == "fabs":
        return _magnitudes(source)
    if name == "copysign":
        sign = classes_of(call.operands[1], query, depth)
        magnitudes = _magnitudes(source)
        return (magnitudes | negated_classes(magnitudes)) & (ANY_CLASS if sign & NAN else _signs(sign) | NAN)
    if name == "sqrt":
        nan = NAN if source & (NAN | BELOW_ZERO) else 0
        return nan | source & (ZERO | floats.POSITIVE_INFINITY) | POSITIVE & ~INFINITE
    if name == "exp" or name == "exp2" or name == "exp10":
        return nan | POSITIVE
    if name == "sin" or name == "cos":
        return ANY_CLASS & ~INFINITE & ~(0 if source & (NAN | INFINITE) else NAN)
    if name in ROUNDING_INTRINSICS:
        return nan | _signs(source) & ~SUBNORMAL & (source | ~INFINITE)
    if name == "canonicalize" or name == "arithmetic.fence":
        return nan | source
    if name == "ldexp":
        return nan | _signs(source)
    if name in _EXTREMES:
        other = classes_of(call.operands[1], query, depth)
        classes = (source | other) & ~NAN
        if name.endswith("num"):
            keeps_nan = source & NAN != 0 and other & NAN != 0 or (source | other) & floats.SIGNALING_NAN != 0
            lower_bound = source & (NAN | BELOW_ZERO) == 0 or other & (NAN | BELOW_ZERO) == 0
        else:
            keeps_nan = (source | other) & NAN != 0
            lower_bound = source & BELOW_ZERO == 0 or other & BELOW_ZERO == 0
        if lower_bound and name.startswith("max"):
            classes &= ~BELOW_ZERO
        return classes | NAN if keeps_nan else classes
    return ANY_CLASS
