"""Which bits of a fixed-width integer are known, and how operations carry that knowledge.

A `KnownBits` stands for the set of values that have a 0 wherever `zeros` has a 1, and a 1 wherever `ones`
has. Every operation is sound: its result holds each value that the concrete operation can give on members
of its operands, leaving out the inputs on which that operation is poison or undefined. Objects are immutable.
"""

from __future__ import annotations

from typing import Final, final

# Shifts by a partly known amount try each possible amount, up to this many.
_SHIFT_AMOUNT_LIMIT: Final = 128


def trailing_ones(bits: int) -> int:
    """The number of consecutive 1 bits at the low end of a non-negative number."""
    return (bits ^ (bits + 1)).bit_length() - 1


@final
class KnownBits:
    """The bits of a `width`-bit integer that are known to be 0 (`zeros`) and to be 1 (`ones`)."""

    def __init__(self, width: int, zeros: int = 0, ones: int = 0) -> None:
        self.width: Final = width
        self.zeros: Final = zeros
        self.ones: Final = ones

    @staticmethod
    def constant(width: int, value: int) -> KnownBits:
        mask = (1 << width) - 1
        value &= mask
        return KnownBits(width, value ^ mask, value)

    @staticmethod
    def between(width: int, low: int, high: int) -> KnownBits:
        """The bits shared by all unsigned values from `low` to `high`, both included."""
        differing = (low ^ high).bit_length()
        shared = (1 << width) - (1 << differing)
        return KnownBits(width, ~low & shared, low & shared)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, KnownBits)
            and self.width == other.width
            and self.zeros == other.zeros
            and self.ones == other.ones
        )

    def __hash__(self) -> int:
        return hash((self.width, self.zeros, self.ones))

    def __repr__(self) -> str:
        digits = ["?01!"[(self.zeros >> at & 1) | (self.ones >> at & 1) << 1] for at in range(self.width)]
        return "".join(reversed(digits))

    # Questions

    def mask(self) -> int:
        return (1 << self.width) - 1

    def sign_bit(self) -> int:
        return 1 << (self.width - 1)

    def contains(self, value: int) -> bool:
        return value & self.zeros == 0 and value & self.ones == self.ones

    def is_unknown(self) -> bool:
        return self.zeros == 0 and self.ones == 0

    def is_constant(self) -> bool:
        """Whether every bit is known; the value is then `ones`."""
        return self.zeros ^ self.ones == self.mask()

    def is_zero(self) -> bool:
        return self.zeros == self.mask()

    def is_non_zero(self) -> bool:
        return self.ones != 0

    def is_negative(self) -> bool:
        return self.ones >> (self.width - 1) != 0

    def is_non_negative(self) -> bool:
        return self.zeros >> (self.width - 1) != 0

    def unsigned_min(self) -> int:
        return self.ones

    def unsigned_max(self) -> int:
        return self.zeros ^ self.mask()

    def signed_min(self) -> int:
        if self.is_non_negative():
            return self.ones
        return (self.ones | self.sign_bit()) - (1 << self.width)

    def signed_max(self) -> int:
        if self.is_negative():
            return self.unsigned_max() - (1 << self.width)
        return self.unsigned_max() & (self.mask() >> 1)

    def trailing_zeros(self) -> int:
        """The least number of trailing zeros of any member."""
        return trailing_ones(self.zeros)

    def max_trailing_zeros(self) -> int:
        return (self.ones & -self.ones).bit_length() - 1 if self.ones else self.width

    def leading_zeros(self) -> int:
        """The least number of leading zeros of any member."""
        return self.width - self.unsigned_max().bit_length()

    def max_leading_zeros(self) -> int:
        return self.width - self.ones.bit_length()

    def leading_ones(self) -> int:
        return self.width - (self.ones ^ self.mask()).bit_length()

    def sign_bits(self) -> int:
        """How many of the top bits are known to equal the sign bit, itself included."""
        return max(self.leading_zeros(), self.leading_ones(), 1)

    def differs_from(self, other: KnownBits) -> bool:
        """Whether some bit is known on both sides and differs."""
        return self.ones & other.zeros != 0 or self.zeros & other.ones != 0

    def is_disjoint_from(self, other: KnownBits) -> bool:
        """Whether no bit can be set on both sides."""
        return self.zeros | other.zeros == self.mask()

    # Combining knowledge

    def either(self, other: KnownBits) -> KnownBits:
        """What is known of a value that is one or the other."""
        return KnownBits(self.width, self.zeros & other.zeros, self.ones & other.ones)

    def both(self, other: KnownBits) -> KnownBits:
        """What is known of a value that both describe. Contradictory knowledge keeps `self`."""
        zeros = self.zeros | other.zeros
        ones = self.ones | other.ones
        return self if zeros & ones else KnownBits(self.width, zeros, ones)

    def with_zeros(self, zeros: int) -> KnownBits:
        return self if zeros & self.ones else KnownBits(self.width, self.zeros | zeros, self.ones)

    def with_ones(self, ones: int) -> KnownBits:
        return self if ones & self.zeros else KnownBits(self.width, self.zeros, self.ones | ones)

    def at_most(self, bound: int) -> KnownBits:
        """Adds the leading zeros that an unsigned upper bound gives."""
        length = bound.bit_length()
        return self if length >= self.width else self.with_zeros((1 << self.width) - (1 << length))

    # Casts

    def trunc(self, width: int) -> KnownBits:
        mask = (1 << width) - 1
        return KnownBits(width, self.zeros & mask, self.ones & mask)

    def zext(self, width: int) -> KnownBits:
        return KnownBits(width, self.zeros | ((1 << width) - (1 << self.width)), self.ones)

    def sext(self, width: int) -> KnownBits:
        high = (1 << width) - (1 << self.width)
        if self.is_non_negative():
            return KnownBits(width, self.zeros | high, self.ones)
        return KnownBits(width, self.zeros, self.ones | high if self.is_negative() else self.ones)

    def resize(self, width: int, signed: bool = False) -> KnownBits:
        if width <= self.width:
            return self if width == self.width else self.trunc(width)
        return self.sext(width) if signed else self.zext(width)

    # Bitwise operations

    def invert(self) -> KnownBits:
        return KnownBits(self.width, self.ones, self.zeros)

    def and_(self, other: KnownBits) -> KnownBits:
        return KnownBits(self.width, self.zeros | other.zeros, self.ones & other.ones)

    def or_(self, other: KnownBits) -> KnownBits:
        return KnownBits(self.width, self.zeros & other.zeros, self.ones | other.ones)

    def xor(self, other: KnownBits) -> KnownBits:
        zeros = self.zeros & other.zeros | self.ones & other.ones
        return KnownBits(self.width, zeros, self.zeros & other.ones | self.ones & other.zeros)

    def reverse_bits(self) -> KnownBits:
        pattern = "0" + str(self.width) + "b"
        zeros = int(format(self.zeros, pattern)[::-1], 2)
        return KnownBits(self.width, zeros, int(format(self.ones, pattern)[::-1], 2))

    def swap_bytes(self) -> KnownBits:
        size = self.width // 8
        zeros = int.from_bytes(self.zeros.to_bytes(size, "little"), "big")
        return KnownBits(self.width, zeros, int.from_bytes(self.ones.to_bytes(size, "little"), "big"))

    # Shifts

    def shl_by(self, amount: int) -> KnownBits:
        mask = self.mask()
        return KnownBits(self.width, (((self.zeros + 1) << amount) - 1) & mask, self.ones << amount & mask)

    def lshr_by(self, amount: int) -> KnownBits:
        return KnownBits(self.width, (self.unsigned_max() >> amount) ^ self.mask(), self.ones >> amount)

    def ashr_by(self, amount: int) -> KnownBits:
        mask = self.mask()
        high = mask ^ (mask >> amount)
        zeros = self.zeros >> amount | (high if self.is_non_negative() else 0)
        return KnownBits(self.width, zeros, self.ones >> amount | (high if self.is_negative() else 0))

    def shl(self, amount: KnownBits, nuw: bool = False, nsw: bool = False) -> KnownBits:
        result = self._shift(amount, 0, self.max_leading_zeros() if nuw else self.width)
        if nsw and self.is_non_negative():
            return result.with_zeros(self.sign_bit())
        return result.with_ones(self.sign_bit()) if nsw and self.is_negative() else result

    def lshr(self, amount: KnownBits, exact: bool = False) -> KnownBits:
        return self._shift(amount, 1, self.max_trailing_zeros() if exact else self.width)

    def ashr(self, amount: KnownBits, exact: bool = False) -> KnownBits:
        return self._shift(amount, 2, self.max_trailing_zeros() if exact else self.width)

    def _shift_by(self, amount: int, kind: int) -> KnownBits:
        if kind == 0:
            return self.shl_by(amount)
        return self.lshr_by(amount) if kind == 1 else self.ashr_by(amount)

    def _shift(self, amount: KnownBits, kind: int, largest: int) -> KnownBits:
        low = amount.ones
        high = min(amount.unsigned_max(), min(self.width - 1, largest))
        if low > high or high - low > _SHIFT_AMOUNT_LIMIT:
            return KnownBits(self.width)
        result = self._shift_by(low, kind)
        if self.is_unknown():
            return result  # A longer shift only brings in more zeros.
        for candidate in range(low + 1, high + 1):
            if result.is_unknown():
                break
            if amount.contains(candidate):
                result = result.either(self._shift_by(candidate, kind))
        return result

    # Arithmetic

    def _add_with_carry(self, other: KnownBits, carry: int) -> KnownBits:
        # Carries are monotone in the operands, so a carry that is the same in the least and in the greatest
        # sum is the same in all.
        least = self.ones + other.ones + carry
        greatest = self.unsigned_max() + other.unsigned_max() + carry
        known = (self.zeros | self.ones) & (other.zeros | other.ones) & ~(least ^ greatest)
        return KnownBits(self.width, ~least & known, least & known)

    def _within_signed(self, low: int, high: int) -> KnownBits:
        limit = self.sign_bit()
        low = max(low, -limit)
        high = min(high, limit - 1)
        if low > high or (low < 0 and high >= 0):
            return self
        return self.both(KnownBits.between(self.width, low & self.mask(), high & self.mask()))

    def _within_unsigned(self, low: int, high: int) -> KnownBits:
        low = max(low, 0)
        high = min(high, self.mask())
        return self if low > high else self.both(KnownBits.between(self.width, low, high))

    def add(self, other: KnownBits, nuw: bool = False, nsw: bool = False) -> KnownBits:
        if self.is_unknown() and other.is_unknown():
            return self
        result = self._add_with_carry(other, 0)
        if nuw:
            result = result._within_unsigned(
                self.ones + other.ones, self.unsigned_max() + other.unsigned_max()
            )
        if nsw:
            low = self.signed_min() + other.signed_min()
            result = result._within_signed(low, self.signed_max() + other.signed_max())
        return result

    def sub(self, other: KnownBits, nuw: bool = False, nsw: bool = False) -> KnownBits:
        if self.is_unknown() and other.is_unknown():
            return self
        result = self._add_with_carry(other.invert(), 1)
        if nuw:
            result = result._within_unsigned(
                self.ones - other.unsigned_max(), self.unsigned_max() - other.ones
            )
        if nsw:
            low = self.signed_min() - other.signed_max()
            result = result._within_signed(low, self.signed_max() - other.signed_min())
        return result

    def mul(self, other: KnownBits, nsw: bool = False) -> KnownBits:
        # Write each side as (known low part) + (multiple of a power of two): every cross term is a multiple
        # of 2**low, so below that the product is that of the known parts.
        low = min(
            trailing_ones(self.zeros | self.ones) + other.trailing_zeros(),
            trailing_ones(other.zeros | other.ones) + self.trailing_zeros(),
            self.width,
        )
        known = (1 << low) - 1
        product = self.ones * other.ones
        result = KnownBits(self.width, ~product & known, product & known)
        result = result.at_most(self.unsigned_max() * other.unsigned_max())
        if nsw and (
            (self.is_non_negative() and other.is_non_negative())
            or (self.is_negative() and other.is_negative())
        ):
            return result.with_zeros(self.sign_bit())
        return result

    def udiv(self, other: KnownBits) -> KnownBits:
        low = self.ones // max(other.unsigned_max(), 1)
        return KnownBits.between(self.width, low, self.unsigned_max() // max(other.ones, 1))

    def sdiv(self, other: KnownBits) -> KnownBits:
        if self.is_non_negative() and other.is_non_negative():
            return self.udiv(other)
        return KnownBits(self.width, self.sign_bit() if self.is_negative() and other.is_negative() else 0)

    def _remainder_low_bits(self, other: KnownBits) -> KnownBits:
        low = (1 << other.trailing_zeros()) - 1
        return KnownBits(self.width, self.zeros & low, self.ones & low)

    def urem(self, other: KnownBits) -> KnownBits:
        bound = min(self.unsigned_max(), max(other.unsigned_max() - 1, 0))
        return self._remainder_low_bits(other).at_most(bound)

    def srem(self, other: KnownBits) -> KnownBits:
        result = self._remainder_low_bits(other)
        largest = max(other.signed_max(), -other.signed_min(), 1) - 1
        if self.is_non_negative():
            return result.at_most(min(self.unsigned_max(), largest))
        if self.is_negative() and result.ones:
            return result._within_signed(-largest, -1)
        return result

    def umin(self, other: KnownBits) -> KnownBits:
        high = min(self.unsigned_max(), other.unsigned_max())
        return self.either(other)._within_unsigned(min(self.ones, other.ones), high)

    def umax(self, other: KnownBits) -> KnownBits:
        return self.invert().umin(other.invert()).invert()

    def smin(self, other: KnownBits) -> KnownBits:
        low = min(self.signed_min(), other.signed_min())
        return self.either(other)._within_signed(low, min(self.signed_max(), other.signed_max()))

    def smax(self, other: KnownBits) -> KnownBits:
        return self.invert().smin(other.invert()).invert()

    def absolute(self, minimum_is_poison: bool = False) -> KnownBits:
        if self.is_non_negative():
            return self
        result = self.either(KnownBits.constant(self.width, 0).sub(self))
        if minimum_is_poison or self.ones & (self.mask() >> 1):
            return result.with_zeros(self.sign_bit())
        return result
