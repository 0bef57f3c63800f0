"""Integer instructions and intrinsics on one lane."""

from collections.abc import Callable
from typing import Final

from midend.ir import predicates
from midend.ir.flags import DISJOINT, EXACT, NNEG, NSW, NUW, SAMESIGN
from midend.support.integers import mask
from midend.validate import terms as t
from midend.validate.lanes import WIDE, Lane
from midend.validate.terms import FALSE, Term

_RING: Final[dict[str, Callable[[Term, Term], Term]]] = {"add": t.add, "sub": t.subtract, "mul": t.multiply}


def _lowest(width: int) -> Term:
    return t.constant(1 << (width - 1), width)


def _differs(left: Term, right: Term) -> Term:
    return t.negate(t.equal(left, right))


def arithmetic(name: str, flags: int, left: Lane, right: Lane, widen: bool = False) -> Lane:
    """A binary operation. With `widen`, one that cannot wrap also gets its 64-bit extensions."""
    a, b = left.bits, right.bits
    width = a.width
    poison = [left.poison, right.poison]
    if name == "shl" and b.is_constant and b.data < width - 1:
        return arithmetic("mul", flags, left, Lane(t.constant(1 << b.data, width), right.poison), widen)
    if name in _RING:
        poison += [t.overflows(name, a, b, flag == NSW) for flag in (NSW, NUW) if flags & flag]
        signed, unsigned = (
            _RING[name](left.extended(WIDE, flag == NSW), right.extended(WIDE, flag == NSW))
            if widen and flags & flag and width < WIDE
            else None
            for flag in (NSW, NUW)
        )
        return Lane(_RING[name](a, b), t.any_of(*poison), signed=signed, unsigned=unsigned)
    result = t.binary(name, a, b)
    if name in ("shl", "lshr", "ashr"):
        poison.append(t.less(t.constant(width - 1, width), b))
        inverses = ((NUW, "lshr"), (NSW, "ashr"), (EXACT, "shl"))
        poison += [_differs(t.binary(inverse, result, b), a) for flag, inverse in inverses if flags & flag]
    elif flags & EXACT:
        poison.append(t.negate(t.is_zero(t.binary(name[0] + "rem", a, b))))
    elif flags & DISJOINT:
        poison.append(t.negate(t.is_zero(t.binary("and", a, b))))
    return Lane(result, t.any_of(*poison))


def division_traps(name: str, left: Lane, right: Lane) -> Term:
    width = left.bits.width
    overflow = FALSE
    if name.startswith("s"):
        lowest = t.any_of(left.poison, t.equal(left.bits, _lowest(width)))
        overflow = t.all_of(lowest, t.equal(right.bits, t.constant(-1, width)))
    return t.any_of(right.poison, t.is_zero(right.bits), overflow)


def holds(predicate: int, left: Term, right: Term) -> Term:
    if predicates.is_equality(predicate):
        return t.equal(left, right) if predicate == predicates.EQ else _differs(left, right)
    if not predicates.is_less(predicate):
        left, right = right, left
    return (t.less if predicates.is_strict(predicate) else t.at_most)(
        left, right, predicates.is_signed(predicate)
    )


def compare(predicate: int, flags: int, left: Lane, right: Lane) -> Lane:
    signs = _differs(t.is_negative(left.bits), t.is_negative(right.bits)) if flags & SAMESIGN else FALSE
    a, b, signed = left.bits, right.bits, not predicates.is_unsigned(predicate)
    wides = [lane.signed if signed else lane.unsigned for lane in (left, right)]
    if any(wide and any(each.operator == "product" for each in wide.arguments) for wide in wides):
        # The solver cannot relate a narrow product to a wide one, so compare as a widened loop would.
        a, b = left.extended(WIDE, signed), right.extended(WIDE, signed)
    return Lane(t.to_bit(holds(predicate, a, b)), t.any_of(left.poison, right.poison, signs))


def resize(name: str, flags: int, operand: Lane, width: int) -> Lane:
    """`trunc`, `zext` or `sext`."""
    bits = operand.bits
    if name == "trunc":
        narrow = t.truncate(bits, width)
        lost = [
            _differs(t.extend(narrow, bits.width, flag == NSW), bits) for flag in (NSW, NUW) if flags & flag
        ]
        return Lane(narrow, t.any_of(operand.poison, *lost))
    result = Lane(operand.extended(width, name == "sext"), operand.poison)
    return result.poisoned(t.is_negative(bits)) if flags & NNEG else result


def with_overflow(name: str, left: Lane, right: Lane) -> tuple[Lane, Lane]:
    """`sadd.with.overflow` and its kin."""
    poison = t.any_of(left.poison, right.poison)
    overflow = t.overflows(name[1:4], left.bits, right.bits, name[0] == "s")
    return Lane(_RING[name[1:4]](left.bits, right.bits), poison), Lane(t.to_bit(overflow), poison)


def _pieces(bits: Term, width: int) -> list[Term]:
    return [t.extract(bits, low, width) for low in range(0, bits.width, width)]


def _count_zeros(bits: Term, flag: Term, leading: bool) -> Lane:
    width = bits.width
    count = t.constant(width, width)
    pieces = _pieces(bits, 1)
    for index, bit in enumerate(pieces if leading else reversed(pieces)):
        count = t.choose(t.is_set(bit), t.constant(width - 1 - index, width), count)
    return Lane(count, t.all_of(t.is_set(flag), t.is_zero(bits)))


def _count_ones(bits: Term) -> Lane:
    narrow = bits.width.bit_length()
    return Lane(
        t.extend(t.linear(narrow, [(t.extend(bit, narrow), 1) for bit in _pieces(bits, 1)]), bits.width)
    )


def _absolute(bits: Term, flag: Term) -> Lane:
    magnitude = t.choose(t.is_negative(bits), t.linear(bits.width, ((bits, -1),)), bits)
    return Lane(magnitude, t.all_of(t.is_set(flag), t.equal(bits, _lowest(bits.width))))


def _funnel(high: Term, low: Term, amount: Term, left: bool) -> Lane:
    width = high.width
    shift = t.extend(t.binary("urem", amount, t.constant(width, width)), 2 * width)
    shifted = t.binary("shl" if left else "lshr", t.concatenate((low, high)), shift)
    return Lane(t.extract(shifted, width if left else 0, width))


def _saturating(name: str, a: Term, b: Term) -> Lane:
    width, signed, operation = a.width, name[0] == "s", name[1:4]
    if signed:
        limit = t.choose(t.is_negative(a), _lowest(width), t.constant(mask(width - 1), width))
    else:
        limit = t.constant(0 if operation == "sub" else -1, width)
    if operation != "shl":
        return Lane(t.choose(t.overflows(operation, a, b, signed), limit, _RING[operation](a, b)))
    shifted = t.binary("shl", a, b)
    kept = t.equal(t.binary("ashr" if signed else "lshr", shifted, b), a)
    return Lane(t.choose(kept, shifted, limit), t.less(t.constant(width - 1, width), b))


def extreme(a: Term, b: Term, largest: bool, signed: bool) -> Lane:
    if a.number > b.number:
        a, b = b, a
    return Lane(t.choose(t.less(a, b, signed), *((b, a) if largest else (a, b))))


def intrinsic(name: str, width: int, operands: list[Lane]) -> Lane:
    """One of `INTRINSICS`, with a result of `width` bits."""
    bits = [operand.bits for operand in operands]
    if name.endswith(".sat"):
        result = _saturating(name, *bits)
    elif name[1:] == "cmp":
        order = t.choose(t.equal(*bits), t.constant(0, width), t.constant(1, width))
        result = Lane(t.choose(t.less(bits[0], bits[1], name[0] == "s"), t.constant(-1, width), order))
    elif name[1:] in ("min", "max"):
        result = extreme(bits[0], bits[1], name[1:] == "max", name[0] == "s")
    else:
        result = _PLAIN[name](*bits)
    return result.poisoned(t.any_of(*[operand.poison for operand in operands]))


_PLAIN: Final[dict[str, Callable[..., Lane]]] = {
    "abs": _absolute,
    "ctpop": _count_ones,
    "ctlz": lambda bits, flag: _count_zeros(bits, flag, True),
    "cttz": lambda bits, flag: _count_zeros(bits, flag, False),
    "bswap": lambda bits: Lane(t.concatenate(_pieces(bits, 8)[::-1])),
    "bitreverse": lambda bits: Lane(t.concatenate(_pieces(bits, 1)[::-1])),
    "fshl": lambda high, low, amount: _funnel(high, low, amount, True),
    "fshr": lambda high, low, amount: _funnel(high, low, amount, False),
}
INTRINSICS: Final = frozenset(_PLAIN) | {
    sign + stem for sign in "su" for stem in ("min", "max", "cmp", "add.sat", "sub.sat", "shl.sat")
}
WITH_OVERFLOW: Final = frozenset(f"{sign}{stem}.with.overflow" for sign in "su" for stem in _RING)
