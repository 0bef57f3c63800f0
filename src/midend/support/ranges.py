"""Wrapped ranges: sets of fixed-width integers that are consecutive modulo 2**width.

A `Range` is immutable: `size` values from `lower` on. All values are unsigned ints, except where a name says
`signed`. Every operation is sound: its result holds each value that the operation can give for operands from
the two ranges. Poison and undefined behaviour give no value, so a result may be empty. Predicates and
operations go by their names in the IR ("ult", "add", "umax").
"""

from __future__ import annotations

from typing import Final, final

from midend.support.integers import signed_quotient, to_decimal

# Which range to take when the exact result has two pieces.
SMALLEST: Final = 0
UNSIGNED: Final = 1
SIGNED: Final = 2

_INVERSE: Final = {
    "eq": "ne", "ne": "eq", "ult": "uge", "uge": "ult", "ule": "ugt", "ugt": "ule",
    "slt": "sge", "sge": "slt", "sle": "sgt", "sgt": "sle",
}  # fmt: skip


@final
class Range:
    def __init__(self, width: int, lower: int, size: int) -> None:
        """`size` values from `lower` on. Both are any ints: `lower` wraps, and `size` is clamped."""
        modulus = 1 << width
        if size <= 0:
            lower = size = 0
        elif size >= modulus:
            lower, size = 0, modulus
        elif lower < 0 or lower >= modulus:
            lower &= modulus - 1
        self.width: int = width
        self.modulus: int = modulus
        self.lower: int = lower
        self.size: int = size

    # Construction

    @staticmethod
    def full(width: int) -> Range:
        return Range(width, 0, 1 << width)

    @staticmethod
    def empty(width: int) -> Range:
        return Range(width, 0, 0)

    @staticmethod
    def single(value: int, width: int) -> Range:
        return Range(width, value, 1)

    @staticmethod
    def between(first: int, last: int, width: int) -> Range:
        """`first` to `last` inclusive, signed or unsigned, wrapped into the width. Empty if first > last."""
        return Range(width, first, last - first + 1)

    @staticmethod
    def half_open(lower: int, upper: int, width: int) -> Range:
        """[lower, upper) as `!range` writes it. Equal bounds give the full range."""
        modulus = 1 << width
        return Range(width, lower, (upper - lower) & (modulus - 1) or modulus)

    @staticmethod
    def from_known_bits(zeros: int, ones: int, width: int) -> Range:
        if zeros & ones:
            return Range(width, 0, 0)
        return Range.between(ones, ((1 << width) - 1) & ~zeros, width)

    @staticmethod
    def allowed(predicate: str, other: Range) -> Range:
        """All x such that `x predicate y` for some y in `other`. Exact."""
        width, half = other.width, other.modulus >> 1
        if other.size == 0 or predicate == "eq":
            return other
        if predicate == "ne":
            return other.inverse() if other.size == 1 else Range.full(width)
        if predicate == "ult":
            return Range.between(0, other.unsigned_max - 1, width)
        if predicate == "ule":
            return Range.between(0, other.unsigned_max, width)
        if predicate == "ugt":
            return Range.between(other.unsigned_min + 1, other.modulus - 1, width)
        if predicate == "uge":
            return Range.between(other.unsigned_min, other.modulus - 1, width)
        if predicate == "slt":
            return Range.between(-half, other.signed_max - 1, width)
        if predicate == "sle":
            return Range.between(-half, other.signed_max, width)
        if predicate == "sgt":
            return Range.between(other.signed_min + 1, half - 1, width)
        if predicate == "sge":
            return Range.between(other.signed_min, half - 1, width)
        raise ValueError(f"unknown integer predicate '{predicate}'")

    @staticmethod
    def no_wrap_region(operation: str, other: Range, signed: bool) -> Range:
        """All x such that `x operation y` (add, sub, mul or shl) wraps for no y in `other`."""
        width = other.width
        if operation == "shl":
            other = other.intersect(Range(width, 0, width), UNSIGNED)
        if other.size == 0:
            return Range.full(width)
        least = -(other.modulus >> 1) if signed else 0
        most = least + other.modulus - 1
        low, high = other.minimum(signed), other.maximum(signed)
        if operation == "add":
            return Range.between(max(least, least - low), min(most, most - high), width)
        if operation == "sub":
            return Range.between(max(least, least + high), min(most, most + low), width)
        if operation == "shl":
            amount = min(other.unsigned_max, width - 1)
            return Range.between(least >> amount, most >> amount, width)
        if operation != "mul":
            raise ValueError(f"'{operation}' cannot wrap")
        first, last = least, most
        if high > 0:
            first, last = -(-least // high), most // high
        if low < 0:
            first, last = max(first, -(most // -low)), min(last, least // low)
        return Range.between(first, last, width)

    # Questions. The bounds of an empty range are those of the full one.

    @property
    def is_empty(self) -> bool:
        return self.size == 0

    @property
    def is_full(self) -> bool:
        return self.size == self.modulus

    @property
    def upper(self) -> int:
        """The first value past the end."""
        return (self.lower + self.size) & (self.modulus - 1)

    @property
    def constant(self) -> int | None:
        """The only member, if there is exactly one."""
        return self.lower if self.size == 1 else None

    @property
    def wraps_unsigned(self) -> bool:
        return self.lower + self.size > self.modulus

    @property
    def wraps_signed(self) -> bool:
        return self.size != self.modulus and (self.lower ^ (self.modulus >> 1)) + self.size > self.modulus

    @property
    def unsigned_min(self) -> int:
        return 0 if self.lower + self.size > self.modulus else self.lower

    @property
    def unsigned_max(self) -> int:
        end = self.lower + self.size
        return self.modulus - 1 if end > self.modulus or end == 0 else end - 1

    @property
    def signed_min(self) -> int:
        half = self.modulus >> 1
        biased = self.lower ^ half
        return -half if self.size == 0 or biased + self.size > self.modulus else biased - half

    @property
    def signed_max(self) -> int:
        half = self.modulus >> 1
        end = (self.lower ^ half) + self.size
        return half - 1 if self.size == 0 or end > self.modulus else end - 1 - half

    def minimum(self, signed: bool) -> int:
        return self.signed_min if signed else self.unsigned_min

    def maximum(self, signed: bool) -> int:
        return self.signed_max if signed else self.unsigned_max

    @property
    def is_non_negative(self) -> bool:
        return self.lower + self.size <= self.modulus >> 1

    @property
    def is_negative(self) -> bool:
        return self.size == 0 or self.signed_max < 0

    def contains(self, value: int) -> bool:
        return (value - self.lower) & (self.modulus - 1) < self.size

    def includes(self, other: Range) -> bool:
        """Whether `other` is a subset."""
        if other.size == 0 or self.size == self.modulus:
            return True
        return ((other.lower - self.lower) & (self.modulus - 1)) + other.size <= self.size

    def overlaps(self, other: Range) -> bool:
        if self.size == 0 or other.size == 0:
            return False
        return self.contains(other.lower) or other.contains(self.lower)

    def known_bits(self) -> tuple[int, int]:
        """The masks of the bits that are zero, and that are one, in every member."""
        low = self.unsigned_min
        prefix = self.modulus - (1 << (low ^ self.unsigned_max).bit_length())
        return prefix & ~low, prefix & low

    def sign_bits(self) -> int:
        """How many leading bits equal the sign bit in every member; at least 1."""
        return self.width - max(self.signed_max, ~self.signed_min, 0).bit_length()

    def compare(self, predicate: str, other: Range) -> bool | None:
        """The outcome of `x predicate y`, if it is the same for all members."""
        possible = Range.allowed(predicate, other)
        if not possible.overlaps(self):
            return False
        return None if Range.allowed(_INVERSE[predicate], other).overlaps(self) else True

    def overflows(self, operation: str, other: Range, signed: bool) -> bool | None:
        """Whether add, sub, mul or shl wraps for all members (True), for none (False), or is not known."""
        if Range.no_wrap_region(operation, other, signed).includes(self):
            return False
        return True if self.binary(operation, other, nsw=signed, nuw=not signed).size == 0 else None

    def pieces(self, signed: bool) -> list[tuple[int, int]]:
        """The members as at most two inclusive intervals of signed or unsigned numbers, in order."""
        least = -(self.modulus >> 1) if signed else 0
        first = (self.lower - least) & (self.modulus - 1)
        if self.size == 0:
            return []
        if self.size == self.modulus:
            return [(least, least + self.modulus - 1)]
        end = first + self.size
        if end <= self.modulus:
            return [(least + first, least + end - 1)]
        return [(least, least + end - self.modulus - 1), (least + first, least + self.modulus - 1)]

    def same_as(self, other: Range) -> bool:
        return self.lower == other.lower and self.size == other.size and self.width == other.width

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Range) and self.same_as(other)

    def __hash__(self) -> int:
        return hash((self.width, self.lower, self.size))

    def __str__(self) -> str:
        """LLVM's spelling, with signed bounds."""
        if self.size == 0 or self.size == self.modulus:
            return "full-set" if self.size else "empty-set"
        half = self.modulus >> 1
        return f"[{to_decimal((self.lower ^ half) - half)},{to_decimal((self.upper ^ half) - half)})"

    def __repr__(self) -> str:
        return f"<Range i{self.width} {self}>"

    # Sets

    def inverse(self) -> Range:
        return Range(self.width, self.lower + self.size, self.modulus - self.size)

    def intersect(self, other: Range, prefer: int = SMALLEST) -> Range:
        if self.size == self.modulus or other.size == 0:
            return other
        if other.size == self.modulus or self.size == 0:
            return self
        start = (other.lower - self.lower) & (self.modulus - 1)
        end = start + other.size
        if end <= self.size:
            return other
        if end <= self.modulus:
            return self if start == 0 else Range(self.width, other.lower, self.size - start)
        if start >= self.size:
            return Range(self.width, self.lower, min(end - self.modulus, self.size))
        return _preferred(self, other, prefer)

    def union(self, other: Range, prefer: int = SMALLEST) -> Range:
        if self.includes(other):
            return self
        if other.includes(self):
            return other
        start = (other.lower - self.lower) & (self.modulus - 1)
        back = self.modulus - start
        onward = Range(self.width, self.lower, start + other.size)
        backward = Range(self.width, other.lower, back + self.size)
        if start <= self.size:
            return onward
        return backward if back <= other.size else _preferred(onward, backward, prefer)

    def difference(self, other: Range) -> Range:
        return self.intersect(other.inverse())

    def exact_intersect(self, other: Range) -> Range | None:
        """The intersection, or None if it has two pieces."""
        result = self.intersect(other)
        return result if self.includes(result) and other.includes(result) else None

    def exact_union(self, other: Range) -> Range | None:
        """The union, or None if it has two pieces."""
        rest = self.inverse().exact_intersect(other.inverse())
        return None if rest is None else rest.inverse()

    # Casts

    def zero_extend(self, width: int) -> Range:
        if self.size == 0:
            return Range(width, 0, 0)
        return self if width == self.width else Range.between(self.unsigned_min, self.unsigned_max, width)

    def sign_extend(self, width: int) -> Range:
        if self.size == 0:
            return Range(width, 0, 0)
        return self if width == self.width else Range.between(self.signed_min, self.signed_max, width)

    def truncate(self, width: int, nsw: bool = False, nuw: bool = False) -> Range:
        kept = self
        if nuw:
            kept = kept.intersect(Range(self.width, 0, 1 << width), UNSIGNED)
        if nsw:
            kept = kept.intersect(Range(self.width, -(1 << (width - 1)), 1 << width), SIGNED)
        return Range(width, kept.lower, kept.size)

    # Arithmetic

    def offset(self, amount: int) -> Range:
        """Every member plus `amount`. Exact."""
        return Range(self.width, self.lower + amount, self.size)

    def negate(self) -> Range:
        return Range(self.width, 1 - self.lower - self.size, self.size)

    def add(self, other: Range) -> Range:
        if self.size == 0 or other.size == 0:
            return Range(self.width, 0, 0)
        return Range(self.width, self.lower + other.lower, self.size + other.size - 1)

    def subtract(self, other: Range) -> Range:
        return self.add(other.negate())

    def multiply(self, other: Range) -> Range:
        return self.binary("mul", other)

    def binary(self, operation: str, other: Range, nsw: bool = False, nuw: bool = False) -> Range:
        """An integer instruction, `umin` and its kin, or a saturating intrinsic such as `uadd.sat`.

        An unknown operation gives the full range.
        """
        if self.size == 0 or other.size == 0:
            return Range(self.width, 0, 0)
        if operation == "add":
            result = self.add(other)
        elif operation == "sub":
            result = self.subtract(other)
        elif operation == "mul" or operation == "shl":
            result = _preferred(
                _combine(operation, self, other, False, _WRAP),
                _combine(operation, self, other, True, _WRAP),
                SMALLEST,
            )
            if operation == "shl" and result.size == result.modulus:
                result = Range.from_known_bits((1 << min(other.unsigned_min, self.width)) - 1, 0, self.width)
        elif operation in _SIGNEDNESS:
            return _combine(operation, self, other, _SIGNEDNESS[operation], _WRAP)
        elif operation in _SATURATING:
            return _combine(operation[1:4], self, other, operation[0] == "s", _SATURATE)
        else:
            return Range.full(self.width)
        if nsw:
            result = result.intersect(_combine(operation, self, other, True, _DISCARD))
        if nuw:
            result = result.intersect(_combine(operation, self, other, False, _DISCARD))
        return result

    def absolute(self, minimum_is_poison: bool = False) -> Range:
        result = Range(self.width, 0, 0)
        for low, high in self.pieces(True):
            if minimum_is_poison and low == -(self.modulus >> 1):
                low += 1
            if low <= high:
                piece = Range.between(max(low, -high, 0), max(-low, high), self.width)
                result = result.union(piece, UNSIGNED)
        return result

    def count_bits(self, operation: str, zero_is_poison: bool = False) -> Range:
        """`ctlz`, `cttz` or `ctpop`."""
        width = self.width
        result = Range(width, 0, 0)
        for low, high in self.pieces(False):
            if low == 0 and zero_is_poison:
                low = 1
            if low > high:
                continue
            free = (low ^ high).bit_length()
            if operation == "ctlz":
                first, last = width - high.bit_length(), width - low.bit_length()
            elif operation == "cttz":
                last = max(free - 1, (low & -low).bit_length() - 1) if low else width
                first = 0 if free else last
            else:
                first = (low >> free).bit_count()
                last = first + free
                first += 1 if low & ((1 << free) - 1) else 0
            result = result.union(Range.between(first, last, width), UNSIGNED)
        return result


def _preferred(first: Range, second: Range, prefer: int) -> Range:
    if prefer == UNSIGNED and first.wraps_unsigned != second.wraps_unsigned:
        return second if first.wraps_unsigned else first
    if prefer == SIGNED and first.wraps_signed != second.wraps_signed:
        return second if first.wraps_signed else first
    if first.size == second.size:
        return first if first.lower <= second.lower else second
    return first if first.size < second.size else second


# What becomes of a result that does not fit.
_WRAP: Final = 0
_DISCARD: Final = 1
_SATURATE: Final = 2

_SIGNEDNESS: Final = {
    "udiv": False, "urem": False, "lshr": False, "umin": False, "umax": False,
    "and": False, "or": False, "xor": False,
    "sdiv": True, "srem": True, "ashr": True, "smin": True, "smax": True,
}  # fmt: skip
_SATURATING: Final = frozenset(["uadd.sat", "sadd.sat", "usub.sat", "ssub.sat", "ushl.sat", "sshl.sat"])


def _combine(operation: str, left: Range, right: Range, signed: bool, overflow: int) -> Range:
    """Applies the operation to each pair of intervals as unbounded numbers, then fits the results."""
    width = left.width
    least = -(left.modulus >> 1) if signed else 0
    most = least + left.modulus - 1
    if operation == "sdiv":
        overflow = _DISCARD
    operands = _right_pieces(operation, right, signed)
    result = Range(width, 0, 0)
    for a, b in left.pieces(signed):
        for c, d in operands:
            low, high = _bounds(operation, a, b, c, d)
            if overflow == _DISCARD:
                low, high = max(low, least), min(high, most)
            elif overflow == _SATURATE:
                low, high = min(max(low, least), most), max(min(high, most), least)
            result = result.union(Range.between(low, high, width))
    return result


def _right_pieces(operation: str, right: Range, signed: bool) -> list[tuple[int, int]]:
    """The right operands for which the operation is defined; a divisor's intervals have one sign."""
    result: list[tuple[int, int]] = []
    if operation == "shl" or operation == "lshr" or operation == "ashr":
        for low, high in right.pieces(False):
            if low < right.width:
                result.append((low, min(high, right.width - 1)))
    elif operation == "udiv" or operation == "urem" or operation == "sdiv" or operation == "srem":
        for low, high in right.pieces(signed):
            if low < 0:
                result.append((low, min(high, -1)))
            if high > 0:
                result.append((max(low, 1), high))
    else:
        return right.pieces(signed)
    return result


def _bounds(operation: str, a: int, b: int, c: int, d: int) -> tuple[int, int]:
    """The bounds of `x operation y` for a <= x <= b and c <= y <= d, without wrapping."""
    if operation == "add":
        return a + c, b + d
    if operation == "sub":
        return a - d, b - c
    if operation == "mul":
        return _extremes(a * c, a * d, b * c, b * d)
    if operation == "shl":
        return _extremes(a << c, a << d, b << c, b << d)
    if operation == "lshr" or operation == "ashr":
        return _extremes(a >> c, a >> d, b >> c, b >> d)
    if operation == "udiv" or operation == "sdiv":
        return _extremes(
            signed_quotient(a, c), signed_quotient(a, d), signed_quotient(b, c), signed_quotient(b, d)
        )
    if operation == "urem" or operation == "srem":
        smallest, largest = min(abs(c), abs(d)), max(abs(c), abs(d))
        quotient = signed_quotient(a, smallest)
        if quotient == signed_quotient(b, smallest) and (quotient == 0 or c == d):
            return a - quotient * smallest, b - quotient * smallest
        return max(min(a, 0), 1 - largest), min(max(b, 0), largest - 1)
    if operation == "umin" or operation == "smin":
        return min(a, c), min(b, d)
    if operation == "umax" or operation == "smax":
        return max(a, c), max(b, d)
    return _bitwise_bounds(operation, a, b, c, d)


def _bitwise_bounds(operation: str, a: int, b: int, c: int, d: int) -> tuple[int, int]:
    # Below their common prefix, the members of an interval may have any bits.
    left, right = (1 << (a ^ b).bit_length()) - 1, (1 << (c ^ d).bit_length()) - 1
    if operation == "and":
        return a & ~left & c & ~right, min(b, d, (a | left) & (c | right))
    if operation == "or":
        return max(a, c, (a & ~left) | (c & ~right)), min(b + d, a | left | c | right)
    # Where one side has all the ones that the other can have, xor is a subtraction.
    if (a | left) & ~(c & ~right) == 0:
        return c - b, d - a
    if (c | right) & ~(a & ~left) == 0:
        return a - d, b - c
    return (a ^ c) & ~(left | right), min(b + d, (a ^ c) | left | right)


def _extremes(p: int, q: int, r: int, s: int) -> tuple[int, int]:
    return min(min(p, q), min(r, s)), max(max(p, q), max(r, s))
