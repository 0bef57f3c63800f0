"""Operations on one lane, extended from the bits that `semantics` knows to undef and poison.

An operation on undef has a set of results. Bitwise operations keep that set exactly. For the others there are
two approximations:
- Normally, some of the results are kept: the chooser's, and those of a few extreme operands. So all that such
  a run does or reports can really happen.
- A *generous* run keeps more than can happen: all values, or poison if the operation can make any. What a
  generous run cannot do, the program cannot do, which is the side that the source of a refinement needs.
"""

from __future__ import annotations

from typing import Final, final

from midend.interpret import choosers
from midend.interpret.choosers import Choice, Chooser
from midend.interpret.stops import UndefinedBehaviour, Unsupported, misuse
from midend.interpret.values import Poison, Undef, any_bits, partly_undef
from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.constants import ConstantExpression
from midend.ir.flags import AFN, ARCP, CONTRACT, NSZ, POISON_FLAGS, REASSOC, flag_names
from midend.ir.instructions import Compare
from midend.ir.value import Value
from midend.semantics import arithmetic
from midend.semantics.arithmetic import POISON, UNDEFINED, UNKNOWN, format_of
from midend.semantics.intrinsics import REDUCTIONS, evaluate_intrinsic, reduce_lanes, with_overflow
from midend.support.floats import FloatFormat
from midend.support.integers import mask, sign_bit, sign_extend

_MOST_SAMPLES: Final = 6
_REWRITE_FLAGS: Final = REASSOC | ARCP | CONTRACT | AFN
_SIGN_OPERATIONS: Final = ("fabs", "copysign")
_POISONING_INTRINSICS: Final = ("abs", "ctlz", "cttz", "sshl.sat", "ushl.sat")


def opcode_of(site: Value) -> int:
    return site.operation if isinstance(site, ConstantExpression) else site.opcode


@final
class Lanes:
    def __init__(self, chooser: Chooser, generous: bool) -> None:
        self._chooser = chooser
        self.generous = generous
        self.choices_made = 0

    def choose(self, reason: str, count: int, site: Value) -> int:
        self.choices_made += 1
        return self._chooser(Choice(reason, count, site)) % count

    def pick(self, value: Undef, site: Value, reason: str = choosers.UNDEF) -> int:
        """One of the values of an undef."""
        samples = value.samples
        if samples is not None:
            return samples[self.choose(choosers.SAMPLE, len(samples), site)]
        return value.bits | self.choose(reason, 1 << value.width, site) & value.free

    def apply(self, site: Value, operands: list[object], width: int) -> object:
        """One lane, of `width` bits, of an arithmetic instruction or a pure intrinsic. No operand is a
        pointer."""
        opcode = opcode_of(site)
        if op.is_division(opcode):
            self._check_division(opcode, operands[0], operands[1], width)
        bits: list[int] = []
        for operand in operands:
            if isinstance(operand, Poison):
                return operand.spread()
            if isinstance(operand, int):
                bits.append(operand)
        if len(bits) == len(operands):
            return self._finish(site, bits, _compute(site, bits), width)
        exact = None if site.flags else _bitwise(opcode, operands[0], operands[-1], width)
        if exact is not None:
            return exact
        return self._widen(site, operands, width) if self.generous else self._sample(site, operands, width)

    def _check_division(self, opcode: int, dividend: object, divisor: object, width: int) -> None:
        if isinstance(divisor, Poison):
            raise misuse("division by", divisor)
        if isinstance(divisor, Undef):
            if self.generous or 0 in divisor.probes():
                raise misuse("division by", divisor)
        elif divisor == 0:
            raise UndefinedBehaviour("division by zero")
        elif (opcode == op.SDIV or opcode == op.SREM) and divisor == mask(width):
            if isinstance(dividend, Poison) or (self.generous and isinstance(dividend, Undef)):
                raise misuse("signed division by -1 of", dividend)

    def _finish(self, site: Value, operands: list[int], result: int, width: int) -> object:
        if result == POISON:
            return Poison(site, _poison_reason(site, operands))
        if result == UNDEFINED:
            raise UndefinedBehaviour(arithmetic.undefined_reason(opcode_of(site), operands[1]))
        if result == UNKNOWN:
            if isinstance(site, Call) and site.intrinsic.startswith(("lr", "llr")):
                return self.choose(choosers.FREEZE, 1 << width, site)
            types = " and ".join(
                [operand.type.text for operand in site.operands if not operand.type.is_pointer]
            )
            name = site.callee.label() if isinstance(site, Call) else f"'{op.NAMES[opcode_of(site)]}'"
            raise Unsupported(f"{name} cannot be run on {types}")
        form = format_of(site.type)
        return result if form is None else self._vary_float(site, operands, result, form)

    def _vary_float(self, site: Value, operands: list[int], result: int, form: FloatFormat) -> object:
        """Apply the freedoms that a float operation has."""
        name = site.intrinsic if isinstance(site, Call) else ""
        if name == "fmuladd":
            fused = form.multiply_add(operands[0], operands[1], operands[2])
            if fused != result and self.choose(choosers.FLOAT, 2, site):
                result = fused
        makes_nan = form.is_nan(result) and site.opcode != op.FNEG and name not in _SIGN_OPERATIONS
        if self.generous:
            return _widen_float(site, operands, result, form, makes_nan)
        if makes_nan:
            choice = self.choose(choosers.FLOAT, 4, site)
            return (form.nan if choice & 2 else result) ^ (form.sign_bit if choice & 1 else 0)
        if site.flags & NSZ and form.is_zero(result) and self.choose(choosers.FLOAT, 2, site):
            return form.negate(result)
        return result

    def _widen(self, site: Value, operands: list[object], width: int) -> object:
        opcode = opcode_of(site)
        form = format_of(site.operands[0].type)
        if opcode == op.FCMP and form is not None:
            bits = [_lowest(each) for each in operands if isinstance(each, int) or form.is_nan(_lowest(each))]
            if len(bits) == 2 and (form.nan & bits[0] == form.nan or form.nan & bits[1] == form.nan):
                return self._finish(site, bits, _compute(site, bits), width)
        may_poison = site.flags & POISON_FLAGS != 0 or opcode == op.FPTOSI or opcode == op.FPTOUI
        if op.is_shift(opcode):
            amount = operands[1]
            may_poison = may_poison or not isinstance(amount, int) or amount >= width
        elif isinstance(site, Call) and site.intrinsic in _POISONING_INTRINSICS:
            may_poison = True
        return Poison(site, "an operation on undef") if may_poison else any_bits(width)

    def _sample(self, site: Value, operands: list[object], width: int) -> object:
        chosen = [self.pick(each, site) if isinstance(each, Undef) else _lowest(each) for each in operands]
        first = self._finish(site, chosen, _compute(site, chosen), width)
        if not isinstance(first, int):
            return first
        samples = [first]
        for index, operand in enumerate(operands):
            if isinstance(operand, Undef):
                for probe in _probes_near(operand, chosen):
                    varied = chosen.copy()
                    varied[index] = probe
                    result = _compute(site, varied)
                    if result >= 0 and result not in samples and len(samples) < _MOST_SAMPLES:
                        samples.append(result)
        return first if len(samples) == 1 else Undef(width, first, 0, samples)

    def either(self, site: Value, condition: Undef, if_true: object, if_false: object, width: int) -> object:
        """A scalar `select` whose condition is undef."""
        are_bits = isinstance(if_true, (int, Undef)) and isinstance(if_false, (int, Undef))
        if self.generous:
            if not are_bits:
                return Poison(site, "a choice by undef")
            free = _free(if_true) | _free(if_false) | _lowest(if_true) ^ _lowest(if_false)
            return partly_undef(width, _lowest(if_true), free)
        chosen, other = (if_true, if_false) if self.pick(condition, site) else (if_false, if_true)
        if isinstance(chosen, int) and isinstance(other, int) and chosen != other:
            return Undef(width, chosen, 0, [chosen, other])
        return chosen


def _compute(site: Value, operands: list[int]) -> int:
    opcode = opcode_of(site)
    type = site.operands[0].type
    if op.is_binary(opcode):
        return arithmetic.binary(opcode, site.flags, operands[0], operands[1], type)
    if isinstance(site, Compare):
        if type.scalar.is_pointer:
            width = site.function.layout.pointer_bits(type)
            return arithmetic.integer_compare(site.predicate, site.flags, operands[0], operands[1], width)
        return arithmetic.compare(site.predicate, site.flags, operands[0], operands[1], type)
    if opcode == op.FNEG:
        return arithmetic.float_negate(site.flags, operands[0], type)
    if not isinstance(site, Call):
        return arithmetic.cast(opcode, site.flags, operands[0], type, site.type)
    name = site.intrinsic
    if name in REDUCTIONS:
        return reduce_lanes(name, site.flags, operands, site.type)
    if site.type.is_aggregate:
        # Both members of an overflow intrinsic's result, as one number.
        value, overflow = with_overflow(name, operands[0], operands[1], type.width)
        return overflow << type.width | value
    return evaluate_intrinsic(name, site.flags, operands, [each.type for each in site.arguments], site.type)


def _poison_reason(site: Value, operands: list[int]) -> str:
    opcode = opcode_of(site)
    if op.is_shift(opcode) and operands[1] >= site.type.width:
        return f"a shift of {site.type.width} bits by {operands[1]}"
    shown = ", ".join([str(bits) if bits < 1 << 128 else "a wide number" for bits in operands])
    if site.flags & POISON_FLAGS:
        return f"operands ({shown}) that break '{' '.join(flag_names(site.flags & POISON_FLAGS))}'"
    return f"operands ({shown}) that are out of range"


def _widen_float(site: Value, operands: list[int], result: int, form: FloatFormat, makes_nan: bool) -> object:
    source = format_of(site.operands[0].type)
    if site.flags & _REWRITE_FLAGS:
        return Poison(site, "a fast-math flag") if site.flags & POISON_FLAGS else any_bits(form.width)
    free = 0
    if source is not None:
        for bits in operands:
            if bits <= mask(source.width) and source.is_signaling(bits):
                return any_bits(form.width)
            if site.flags & NSZ and source.is_zero(bits):
                free = form.sign_bit
    if makes_nan:
        free = form.sign_bit | form.quiet_bit - 1
    elif site.flags & NSZ and form.is_zero(result):
        free = form.sign_bit
    return partly_undef(form.width, result, free)


def _probes_near(value: Undef, others: list[int]) -> list[int]:
    """The extremes of an undef, and its values that are closest to the other operands."""
    return value.probes() + [value.bits | other & value.free for other in others]


def _lowest(value: object) -> int:
    if isinstance(value, Undef):
        return value.bits
    assert isinstance(value, int)
    return value


def _free(value: object) -> int:
    return value.free if isinstance(value, Undef) else 0


def _bitwise(opcode: int, left: object, right: object, width: int) -> object:
    """The exact result of an operation with no flags on partly undef operands; None if it has no such
    form."""
    for operand in (left, right):
        if isinstance(operand, Undef) and operand.samples is not None:
            return None
    bits = _lowest(left)
    free = _free(left)
    other_bits = _lowest(right)
    other_free = _free(right)
    ones = mask(width)
    if opcode == op.AND:
        return partly_undef(
            width, bits & other_bits, (bits | free) & (other_bits | other_free) & (free | other_free)
        )
    if opcode == op.OR:
        return partly_undef(width, bits | other_bits, (free | other_free) & ~(bits | other_bits))
    if opcode == op.XOR:
        return partly_undef(width, bits ^ other_bits, free | other_free)
    if opcode == op.ADD or opcode == op.SUB:
        return any_bits(width) if free == ones or other_free == ones else None
    if opcode == op.TRUNC or opcode == op.ZEXT:
        return partly_undef(width, bits & ones, free & ones)
    if not isinstance(left, Undef):
        return None
    known_sign = not free & sign_bit(left.width)
    if opcode == op.SEXT and known_sign:
        return Undef(width, sign_extend(bits, left.width, width), free)
    if op.is_shift(opcode) and not other_free and other_bits < width:
        if opcode == op.SHL:
            return partly_undef(width, bits << other_bits & ones, free << other_bits & ones)
        if opcode == op.LSHR or known_sign:
            return partly_undef(
                width, arithmetic.integer_binary(opcode, 0, bits, other_bits, width), free >> other_bits
            )
    return None
