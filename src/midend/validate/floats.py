"""Float instructions and intrinsics on one lane.

A float is its bits. Classes, comparisons and signs are bit-vector terms; only rounding needs the solver's
theory of floats. The sign and payload of a NaN result are choices, within LangRef's rules.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Final

from midend.ir.flags import AFN, ARCP, CONTRACT, NINF, NNAN, NSZ, REASSOC
from midend.ir.types import Type
from midend.support import floats as ieee
from midend.support.floats import FORMATS, FloatFormat
from midend.support.integers import mask, to_signed
from midend.validate import terms as t
from midend.validate.lanes import Lane
from midend.validate.terms import BOOLEAN, FALSE, Term
from midend.validate.undef import Renaming, Shapes

NAN: Final = ieee.SIGNALING_NAN | ieee.QUIET_NAN
INFINITE: Final = ieee.NEGATIVE_INFINITY | ieee.POSITIVE_INFINITY
ZERO: Final = ieee.NEGATIVE_ZERO | ieee.POSITIVE_ZERO
# Why an operation may be taken as some function of its operands.
OPAQUE_FLOATS: Final = frozenset(("frem", "fast-math rewriting", "x86_fp80", "ppc_fp128", "!fpmath"))
# These allow a different computation, which we cannot describe.
_REWRITING_FLAGS: Final = REASSOC | ARCP | CONTRACT | AFN


def _to_integral(direction: int) -> Callable[..., int]:
    return lambda format, bits: format.round_to_integral(bits, direction)


# Each operation's name and rounding mode in the solver, and its value on constants.
_ROUNDED: Final[dict[str, tuple[str, str, Callable[..., int]]]] = {
    "fadd": ("FP_ADD", "RNE", FloatFormat.add),
    "fsub": ("FP_SUB", "RNE", FloatFormat.subtract),
    "fmul": ("FP_MUL", "RNE", FloatFormat.multiply),
    "fdiv": ("FP_DIV", "RNE", FloatFormat.divide),
    "fma": ("FP_FMA", "RNE", FloatFormat.multiply_add),
    "sqrt": ("FP_SQRT", "RNE", FloatFormat.square_root),
    "floor": ("FP_RTI", "RTN", _to_integral(ieee.DOWNWARD)),
    "ceil": ("FP_RTI", "RTP", _to_integral(ieee.UPWARD)),
    "trunc": ("FP_RTI", "RTZ", _to_integral(ieee.TOWARD_ZERO)),
    "round": ("FP_RTI", "RNA", _to_integral(ieee.NEAREST_AWAY)),
    "roundeven": ("FP_RTI", "RNE", _to_integral(ieee.NEAREST_EVEN)),
    "rint": ("FP_RTI", "RNE", _to_integral(ieee.NEAREST_EVEN)),
    "nearbyint": ("FP_RTI", "RNE", _to_integral(ieee.NEAREST_EVEN)),
}
_EXTREMES: Final = ("minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum")
_SIGN_OPERATIONS: Final = ("fneg", "fabs", "copysign")
INTRINSICS: Final = frozenset(
    [*_ROUNDED, *_EXTREMES, *_SIGN_OPERATIONS, "fmuladd", "fptosi.sat", "fptoui.sat"]
)


def _format(type: Type) -> FloatFormat | None:
    """None for the two formats that SMT-LIB cannot express."""
    return None if type.text in ("x86_fp80", "ppc_fp128") else FORMATS[type.text]


def _sort(format: FloatFormat) -> tuple[int, int]:
    return format.exponent_bits, format.precision


def _magnitude(bits: Term) -> Term:
    return t.truncate(bits, bits.width - 1)


def _sign(bits: Term) -> Term:
    return t.extract(bits, bits.width - 1, 1)


def _negated(bits: Term) -> Term:
    return t.binary("xor", bits, t.constant(1 << (bits.width - 1), bits.width))


def _in_classes(bits: Term, format: FloatFormat, classes: int) -> Term:
    magnitude = _magnitude(bits)

    def between(low: int, high: int) -> Term:
        first, last = t.constant(low, magnitude.width), t.constant(high, magnitude.width)
        if low == high:
            return t.equal(magnitude, first)
        return t.all_of(t.at_most(first, magnitude), t.at_most(magnitude, last))

    infinity = format.infinity
    tests = []
    if classes & NAN:
        low = infinity + 1 if classes & ieee.SIGNALING_NAN else format.nan
        tests.append(between(low, format.magnitude_mask if classes & ieee.QUIET_NAN else format.nan - 1))
    negative = t.is_set(_sign(bits))
    spans = ((infinity, infinity), (format.leading_bit, infinity - 1), (1, format.leading_bit - 1), (0, 0))
    for index, span in enumerate(spans):
        below, above = classes & ieee.NEGATIVE_INFINITY << index, classes & ieee.POSITIVE_INFINITY >> index
        if below or above:
            tests.append(
                t.all_of(between(*span), t.choose(negative, t.boolean(bool(below)), t.boolean(bool(above))))
            )
    return t.any_of(*tests)


def _order_key(bits: Term) -> Term:
    """A signed integer that orders like the float, with -0 below +0."""
    flipped = t.binary("xor", bits, t.constant(mask(bits.width - 1), bits.width))
    return t.choose(t.is_set(_sign(bits)), flipped, bits)


def _nan(choices: Shapes, format: FloatFormat, operand_format: FloatFormat, operands: Sequence[Term]) -> Term:
    """Any NaN that an operation may give: the preferred one, or an operand's, made quiet or not."""
    width, quiet = format.fraction_bits, t.constant(format.quiet_bit, format.fraction_bits)
    payload = quiet
    for index, operand in enumerate(operands):
        own, spare = t.truncate(operand, operand_format.fraction_bits), width - operand_format.fraction_bits
        own = t.concatenate((t.constant(0, spare), own)) if spare > 0 else t.extract(own, -spare, width)
        unchanged = t.all_of(choices.pick("signaling", BOOLEAN, *operands), t.negate(t.is_zero(own)))
        taken = t.all_of(
            _in_classes(operand, operand_format, NAN), choices.pick(("nan", index), BOOLEAN, *operands)
        )
        payload = t.choose(taken, t.choose(unchanged, own, t.binary("or", own, quiet)), payload)
    return t.concatenate((payload, t.constant(-1, format.exponent_bits), choices.pick("sign", 1, *operands)))


def _round(name: str, format: FloatFormat, operands: Sequence[Term]) -> Term:
    kind, rounding, fold = _ROUNDED[name]
    if all(operand.is_constant for operand in operands):
        return t.constant(fold(format, *[operand.data for operand in operands]), format.width)
    # An exact identity, which takes the solver many minutes to find.
    one = t.constant(format.from_integer(1), format.width)
    if name == "fma" and one in operands[:2]:
        return _round("fadd", format, [operands[operands[0] is one], operands[2]])
    return t.make("float", format.width, tuple(operands), (kind, rounding, _sort(format), _sort(format)))


@dataclass(frozen=True)
class _Rounded(t.Defined):
    """An operation from floats to a float."""

    name: str
    operand_format: FloatFormat
    format: FloatFormat

    def commutes(self) -> bool:
        return self.name in ("fadd", "fmul")

    def unfold(self, *arguments: Term) -> Term:
        return self.compute(Shapes(), arguments)

    def compute(self, choices: Shapes, operands: Sequence[Term]) -> Term:
        format, first = self.format, operands[0]
        if self.name in _ROUNDED:
            result = _round(self.name, format, operands)
        elif first.is_constant:
            result = t.constant(self.operand_format.convert(first.data, format), format.width)
        else:
            data = ("FP_TO_FP_FROM_FP", "RNE", _sort(self.operand_format), _sort(format))
            result = t.make("float", format.width, (first,), data)
        is_nan = _in_classes(result, format, NAN)
        if is_nan is FALSE:
            return result
        return t.choose(is_nan, _nan(choices, format, self.operand_format, operands), result)


@dataclass(frozen=True)
class _FromInteger(t.Defined):
    signed: bool
    format: FloatFormat

    def unfold(self, *arguments: Term) -> Term:
        (bits,) = arguments
        if bits.is_constant:
            number = to_signed(bits.data, bits.width) if self.signed else bits.data
            return t.constant(self.format.from_integer(number), self.format.width)
        # One more bit keeps a one-bit operand, which the solver refuses, out of the way.
        wider = t.extend(bits, bits.width + 1, self.signed)
        return t.make(
            "float", self.format.width, (wider,), ("FP_TO_FP_FROM_SBV", "RNE", (), _sort(self.format))
        )


@dataclass(frozen=True)
class _ToInteger(t.Defined):
    """Rounding toward zero, as a signed integer. It is some fixed function where that does not fit."""

    format: FloatFormat
    width: int

    def unfold(self, *arguments: Term) -> Term:
        (bits,) = arguments
        if bits.is_constant:
            return t.constant(self.format.to_integer(bits.data) or 0, self.width)
        return t.make("float", self.width, arguments, ("FP_TO_SBV", "RTZ", _sort(self.format), ()))


@dataclass(frozen=True)
class Reassociable:
    """The symbol of an `fadd` or `fmul` under `reassoc`. It is opaque to all but `totals`."""

    name: str
    format: FloatFormat
    flags: int

    @property
    def neutral(self) -> Term:
        width = self.format.width
        return t.constant(1 << (width - 1) if self.name == "fadd" else self.format.from_integer(1), width)


def _applied(symbol: t.Defined, width: int, operand: Term) -> Term:
    return symbol.unfold(operand) if operand.is_constant else t.apply(symbol, width, operand)


class Floats:
    """The float operations of one side. It tells `approximate` of each that it leaves uninterpreted.

    `ordinal` counts how often the side has made one choice, so that it may choose anew each time.
    """

    def __init__(
        self, choices: Shapes, approximate: Callable[[str], None], ordinal: Callable[[Term], int]
    ) -> None:
        self._choices = choices
        self._approximate = approximate
        self._ordinal = ordinal

    def _opaque(self, why: str, symbol: Hashable, width: int, operands: Sequence[Term]) -> Term:
        self._approximate(why)
        return t.apply(symbol, width, *operands)

    def in_classes(self, bits: Term, type: Type, classes: int) -> Term:
        format = _format(type)
        if format is None:
            return self._opaque(type.text, ("classes", type, classes), BOOLEAN, (bits,))
        return _in_classes(bits, format, classes)

    def is_excluded(self, bits: Term, type: Type, flags: int) -> Term:
        classes = (NAN if flags & NNAN else 0) | (INFINITE if flags & NINF else 0)
        return t.any_of(*[self.in_classes(bits, type, part) for part in (NAN, INFINITE) if classes & part])

    def _flips_zero(self, bits: Term, place: Hashable) -> Term:
        """Whether `nsz` changes a sign. The nth time that it meets one term in one place, both sides agree."""
        if isinstance(self._choices, Renaming):
            return self._choices.pick("zero", BOOLEAN, bits)
        occasion = t.apply(("zero", place), BOOLEAN, bits)
        return t.variable((occasion, self._ordinal(occasion)), BOOLEAN)

    def flagged(self, lane: Lane, type: Type, flags: int, place: Hashable = None) -> Lane:
        """An operand or a result under fast-math flags."""
        if not flags or not type.is_float:
            return lane
        bits = lane.bits
        if flags & NSZ:
            flip = t.all_of(self.in_classes(bits, type, ZERO), self._flips_zero(bits, place))
            bits = t.choose(flip, _negated(bits), bits)
        return Lane(bits, t.any_of(lane.poison, self.is_excluded(lane.bits, type, flags)))

    def compare(self, predicate: int, flags: int, type: Type, left: Lane, right: Lane) -> Lane:
        a, b = left.bits, right.bits
        poison = t.any_of(
            left.poison, right.poison, self.is_excluded(a, type, flags), self.is_excluded(b, type, flags)
        )
        if _format(type) is None:
            return Lane(self._opaque(type.text, ("fcmp", type, predicate), 1, (a, b)), poison)
        unordered = t.any_of(self.in_classes(a, type, NAN), self.in_classes(b, type, NAN))
        same = t.any_of(
            t.equal(a, b), t.all_of(self.in_classes(a, type, ZERO), self.in_classes(b, type, ZERO))
        )
        equal, greater, less, neither = (t.boolean(bool(predicate >> bit & 1)) for bit in range(4))
        ordered = t.choose(same, equal, t.choose(t.less(_order_key(a), _order_key(b), True), less, greater))
        return Lane(t.to_bit(t.choose(unordered, neither, ordered)), poison)

    def operation(
        self, name: str, flags: int, operand_type: Type, type: Type, operands: Sequence[Lane]
    ) -> Lane:
        """Arithmetic, a conversion, or one of `INTRINSICS`."""
        given = [operand.bits for operand in operands]
        operands = [
            self.flagged(
                operand, operand_type, flags, (name, frozenset(given), given[:index].count(operand.bits))
            )
            for index, operand in enumerate(operands)
        ]
        bits = [operand.bits for operand in operands]
        poison = t.any_of(*[operand.poison for operand in operands])
        symbol = (name, operand_type, type)
        exotic = [each.text for each in (operand_type, type) if each.is_float and _format(each) is None]
        if name in _SIGN_OPERATIONS and type.text != "ppc_fp128":
            sign = _sign(bits[1]) if name == "copysign" else t.constant(0, 1)
            result = Lane(_negated(bits[0]) if name == "fneg" else t.concatenate((_magnitude(bits[0]), sign)))
        elif exotic or name == "frem":
            why = exotic[0] if exotic else name
            result = Lane(self._opaque(why, (symbol, flags & _REWRITING_FLAGS), type.width, bits))
            if name in ("fptosi", "fptoui"):
                result = result.poisoned(t.apply(symbol, BOOLEAN, *bits))
        elif flags & _REWRITING_FLAGS:
            regroups = flags & REASSOC and name in ("fadd", "fmul")
            opaque = Reassociable(name, FORMATS[type.text], flags) if regroups else (symbol, flags)
            result = Lane(self._opaque("fast-math rewriting", opaque, type.width, bits))
        elif type.is_int:
            result = self._to_integer(name, bits[0], FORMATS[operand_type.text], type.width)
        elif operand_type.is_int:
            result = Lane(_applied(_FromInteger(name == "sitofp", FORMATS[type.text]), type.width, bits[0]))
        else:
            result = Lane(self._arithmetic(name, FORMATS[operand_type.text], FORMATS[type.text], bits))
        return self.flagged(result.poisoned(poison), type, flags)

    def _arithmetic(
        self, name: str, operand_format: FloatFormat, format: FloatFormat, bits: list[Term]
    ) -> Term:
        if name in _EXTREMES:
            return self._extreme(name, format, *bits)
        if name == "fmuladd":
            product = self._arithmetic("fmul", format, format, bits[:2])
            apart = self._arithmetic("fadd", format, format, [product, bits[2]])
            fused = self._arithmetic("fma", format, format, bits)
            return t.choose(self._choices.pick("fused", BOOLEAN, *bits), fused, apart)
        if name in ("fadd", "fmul"):
            bits = sorted(bits, key=lambda term: term.number)
        symbol = _Rounded(name, operand_format, format)
        if isinstance(self._choices, Renaming) or all(operand.is_constant for operand in bits):
            return symbol.compute(self._choices, bits)
        return t.apply(symbol, format.width, *bits)

    def _extreme(self, name: str, format: FloatFormat, a: Term, b: Term) -> Term:
        a_nan, b_nan = _in_classes(a, format, NAN), _in_classes(b, format, NAN)
        gives_nan = t.any_of(a_nan, b_nan) if name.endswith("imum") else t.all_of(a_nan, b_nan)
        if name in ("minnum", "maxnum"):
            signaling = t.any_of(*[_in_classes(each, format, ieee.SIGNALING_NAN) for each in (a, b)])
            gives_nan = t.any_of(gives_nan, t.all_of(signaling, self._choices.pick("signals", BOOLEAN, a, b)))
        below = t.less(_order_key(a), _order_key(b), True)
        first = t.choose(a_nan, FALSE, t.any_of(b_nan, below if name.startswith("min") else t.negate(below)))
        return t.choose(gives_nan, _nan(self._choices, format, format, (a, b)), t.choose(first, a, b))

    def _to_integer(self, name: str, bits: Term, format: FloatFormat, width: int) -> Lane:
        signed = name.startswith("fptosi")
        # Anything below `limit` fits two more bits, where the range can be tested exactly.
        limit = t.constant(format.from_integer(1 << (width + 1)), format.width - 1)
        wide = _applied(_ToInteger(format, width + 2), width + 2, bits)
        result = t.truncate(wide, width)
        fits = t.all_of(t.less(_magnitude(bits), limit), t.equal(t.extend(result, wide.width, signed), wide))
        if not name.endswith(".sat"):
            return Lane(result, t.negate(fits))
        lowest = 1 << (width - 1) if signed else 0
        bound = t.choose(t.is_set(_sign(bits)), t.constant(lowest, width), t.constant(lowest - 1, width))
        return Lane(
            t.choose(_in_classes(bits, format, NAN), t.constant(0, width), t.choose(fits, result, bound))
        )
