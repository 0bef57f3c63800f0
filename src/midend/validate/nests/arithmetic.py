"""Counters, bounds and addresses as whole numbers."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Final

from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.flags import DISJOINT, EXACT, INBOUNDS, NNEG, NSW, NUSW, NUW, SAMESIGN
from midend.validate import terms as t
from midend.validate.nests import whole
from midend.validate.nests.whole import WIDTH, ZERO, Range, Unknown
from midend.validate.terms import BOOLEAN, TRUE, Term

POINTER_BITS: Final = 64
OFFSETS: Final = Range(POINTER_BITS, True)
_RING: Final[dict[int, Callable[[Term, Term], Term]]] = {
    op.ADD: t.add,
    op.SUB: t.subtract,
    op.MUL: whole.product,
}


@dataclass(frozen=True)
class Number:
    """It is poison unless `needs` holds, and the other terms speak only of where that does.

    `bits` is congruent to it. A pointer has the `base` that it comes from, and is `is_inside` if it has come by
    `inbounds` steps alone.
    """

    width: int
    bits: Term
    signed: Term
    unsigned: Term
    needs: Term = TRUE
    base: Hashable = None
    is_inside: bool = False

    def read(self, is_signed: bool) -> Term:
        return self.signed if is_signed else self.unsigned

    @property
    def truth(self) -> Term:
        return t.equal(self.unsigned, whole.number(1))

    @property
    def offset(self) -> Term:
        return t.subtract(self.bits, address_of(self.base))

    def at(self, trips: dict[Term, Term]) -> "Number":
        bits, signed, unsigned, needs = (
            whole.replaced(each, trips) for each in (self.bits, self.signed, self.unsigned, self.needs)
        )
        return Number(self.width, bits, signed, unsigned, needs, self.base, self.is_inside)


def plain(
    width: int, bits: Term, needs: Term = TRUE, base: Hashable = None, is_inside: bool = False
) -> Number:
    signed, unsigned = (whole.wrapped(bits, Range(width, each)) for each in (True, False))
    return Number(width, signed if bits.is_constant else bits, signed, unsigned, needs, base, is_inside)


def _known(width: int, value: Term, is_signed: bool, needs: Term) -> Number:
    """From its signed or its unsigned value."""
    other = whole.wrapped(value, Range(width, not is_signed))
    return Number(width, value, value if is_signed else other, other if is_signed else value, needs)


def from_truth(truth: Term, needs: Term) -> Number:
    unsigned, signed = (t.choose(truth, whole.number(each), ZERO) for each in (1, -1))
    return Number(1, unsigned, signed, unsigned, needs)


def unknown(name: Hashable, width: int) -> Number:
    if width == 1:
        return from_truth(t.variable(name, BOOLEAN), TRUE)
    return _known(width, t.variable(Unknown(name, Range(width, True)), WIDTH), True, TRUE)


def address_of(base: Hashable) -> Term:
    return t.variable(Unknown(("address", base), Range(POINTER_BITS, False)), WIDTH)


def is_address(term: Term) -> bool:
    return isinstance(term.data, Unknown) and not term.data.range.is_signed


def pointer_to(base: Hashable) -> Number:
    return plain(POINTER_BITS, address_of(base), TRUE, base, True)


def chosen(condition: Term, then: Number, otherwise: Number, needs: Term = TRUE) -> Number | None:
    if then.base != otherwise.base:
        return None
    start = ZERO if then.base is None else address_of(then.base)
    offset = t.choose(condition, t.subtract(then.bits, start), t.subtract(otherwise.bits, start))
    needs = t.all_of(needs, t.choose(condition, then.needs, otherwise.needs))
    if then.width == 1:
        return from_truth(t.choose(condition, then.truth, otherwise.truth), needs)
    signed, unsigned = (t.choose(condition, then.read(each), otherwise.read(each)) for each in (True, False))
    is_inside = then.is_inside and otherwise.is_inside
    return Number(then.width, t.add(start, offset), signed, unsigned, needs, then.base, is_inside)


def _combined(operate: Callable[[Term, Term], Term], flags: int, left: Number, right: Number) -> Number:
    width, needs = left.width, [left.needs, right.needs]
    bits = operate(left.bits, right.bits)
    values = []
    for flag, range in ((NSW, Range(width, True)), (NUW, Range(width, False))):
        if flags & flag:
            values.append(operate(left.read(range.is_signed), right.read(range.is_signed)))
            needs.append(whole.fits(values[-1], range))
        else:
            values.append(whole.wrapped(bits, range))
    return Number(width, values[0] if flags & NSW else bits, values[0], values[1], t.all_of(*needs))


def stepped(start: Number, opcode: int, flags: int, step: Number, trip: Term) -> Number:
    """After so many additions or subtractions. They all go one way, so none wraps if the last does not."""
    idle = Number(step.width, step.bits, step.signed, step.unsigned, t.any_of(t.is_zero(trip), step.needs))
    return _combined(lambda left, right: _RING[opcode](left, whole.product(right, trip)), flags, start, idle)


def binary(opcode: int, flags: int, left: Number, right: Number) -> Number | None:
    width, needs = left.width, t.all_of(left.needs, right.needs)
    if width == 1 and op.ROWS[opcode].is_bitwise and not flags:
        a, b = left.truth, right.truth
        truth = {op.AND: t.all_of(a, b), op.OR: t.any_of(a, b), op.XOR: t.negate(t.equal(a, b))}[opcode]
        return from_truth(truth, needs)
    if opcode in _RING:
        return _combined(_RING[opcode], flags, left, right)
    if opcode == op.OR and flags & DISJOINT:
        total = _combined(t.add, NSW | NUW, left, right)
        is_disjoint = t.apply(("disjoint", width), BOOLEAN, left.bits, right.bits)
        return replace(total, needs=t.all_of(total.needs, is_disjoint))
    amount = whole.value_of(right.unsigned)
    if not amount:
        return None
    if opcode == op.SHL and amount < width - 1:
        return _combined(whole.product, flags, left, plain(width, whole.number(1 << amount), right.needs))
    if opcode == op.XOR and amount == Range(width, False).high:
        return _combined(t.subtract, 0, right, left)
    if opcode == op.AND:
        step = (1 << width) - amount
        if step.bit_count() == 1:
            return plain(width, whole.scaled(whole.quotient(left.bits, step), step), needs)
        is_low = (amount + 1).bit_count() == 1
        return _known(width, whole.remainder(left.bits, amount + 1), False, needs) if is_low else None
    if opcode == op.UREM:
        return _known(width, whole.remainder(left.unsigned, amount), False, needs)
    if opcode == op.UDIV or (opcode in (op.LSHR, op.ASHR) and amount < width):
        value, divisor = left.read(opcode == op.ASHR), amount if opcode == op.UDIV else 1 << amount
        if flags & EXACT:
            needs = t.all_of(needs, t.is_zero(whole.remainder(value, divisor)))
        return _known(width, whole.quotient(value, divisor), opcode == op.ASHR, needs)
    return None


def resized(opcode: int, flags: int, operand: Number, width: int) -> Number:
    if opcode == op.SEXT:
        return _known(width, operand.signed, True, operand.needs)
    if opcode == op.ZEXT:
        value = operand.read(bool(flags & NNEG))
        needs = t.all_of(operand.needs, whole.at_most(ZERO, value) if flags & NNEG else TRUE)
        return Number(width, value, value, value, needs)
    promised = [Range(width, flag == NSW) for flag in (NSW, NUW) if flags & flag]
    needs = t.all_of(operand.needs, *[whole.fits(operand.read(each.is_signed), each) for each in promised])
    return plain(width, operand.bits, needs)


def reads_signed(predicate: int, flags: int) -> bool:
    return not predicates.is_unsigned(predicate) or bool(flags & SAMESIGN)


def compared(predicate: int, flags: int, left: Number, right: Number) -> Number:
    a, b = (each.read(reads_signed(predicate, flags)) for each in (left, right))
    needs = [left.needs, right.needs]
    if flags & SAMESIGN:
        needs.append(t.equal(t.is_negative(a), t.is_negative(b)))
    if predicates.is_equality(predicate):
        truth = whole.equal(a, b) if predicate == predicates.EQ else t.negate(whole.equal(a, b))
    else:
        a, b = (a, b) if predicates.is_less(predicate) else (b, a)
        truth = whole.less(a, b) if predicates.is_strict(predicate) else whole.at_most(a, b)
    return from_truth(truth, t.all_of(*needs))


def moved(
    pointer: Number, flags: int, steps: Sequence[tuple[Number, int]], times: Term | None = None
) -> Number:
    """A GEP by these indices and strides, or so many of them in a row."""
    is_exact = bool(flags & NUSW) and all(index.width <= POINTER_BITS for index, _ in steps)
    indices = [index.signed if is_exact or index.width < POINTER_BITS else index.bits for index, _ in steps]
    strides = tuple([stride for _, stride in steps])
    distance = t.linear(WIDTH, zip(indices, strides))
    needs = t.all_of(*[index.needs for index, _ in steps])
    if times is not None:
        distance, needs = whole.product(distance, times), t.any_of(t.is_zero(times), needs)
    is_inside = pointer.is_inside and is_exact and bool(flags & INBOUNDS)
    if flags:
        # The objects are not modelled, so the target may have such flags only where the source has just the same.
        kind = ("keeps flags", flags, pointer.base, strides, tuple([index.width for index, _ in steps]))
        count = whole.number(1) if times is None else times
        needs = t.all_of(
            needs, t.apply(kind, BOOLEAN, pointer.offset, count, *[each.signed for each, _ in steps])
        )
    if is_inside:
        needs = t.all_of(needs, whole.fits(t.add(pointer.offset, distance), OFFSETS))
    return plain(
        POINTER_BITS, t.add(pointer.bits, distance), t.all_of(pointer.needs, needs), pointer.base, is_inside
    )
