"""Each transfer function against the concrete operation, on every member of its operands."""

import itertools
import random

import pytest

from midend.support.known_bits import KnownBits

WIDTH = 4
MASK = 15
ALL = [KnownBits(WIDTH, zeros, ones) for zeros in range(16) for ones in range(16) if not zeros & ones]
MEMBERS = {known: [value for value in range(16) if known.contains(value)] for known in ALL}


def signed(value):
    return value - 16 if value & 8 else value


def fitting(value, low, high):
    return value if low <= value <= high else None


def quotient(a, b):
    return int(signed(a) / signed(b)) if b and (a, b) != (8, MASK) else None


# (method, keyword that is set, the concrete operation or None where it is poison)
OPERATIONS = [
    ("and_", "", lambda a, b: a & b),
    ("or_", "", lambda a, b: a | b),
    ("xor", "", lambda a, b: a ^ b),
    ("add", "", lambda a, b: a + b),
    ("add", "nuw", lambda a, b: fitting(a + b, 0, MASK)),
    ("add", "nsw", lambda a, b: fitting(signed(a) + signed(b), -8, 7)),
    ("sub", "", lambda a, b: a - b),
    ("sub", "nuw", lambda a, b: fitting(a - b, 0, MASK)),
    ("sub", "nsw", lambda a, b: fitting(signed(a) - signed(b), -8, 7)),
    ("mul", "", lambda a, b: a * b),
    ("mul", "nsw", lambda a, b: fitting(signed(a) * signed(b), -8, 7)),
    ("udiv", "", lambda a, b: a // b if b else None),
    ("urem", "", lambda a, b: a % b if b else None),
    ("sdiv", "", quotient),
    ("srem", "", lambda a, b: None if quotient(a, b) is None else signed(a) - quotient(a, b) * signed(b)),
    ("shl", "", lambda a, b: a << b if b < WIDTH else None),
    ("shl", "nuw", lambda a, b: fitting(a << b, 0, MASK) if b < WIDTH else None),
    ("shl", "nsw", lambda a, b: fitting(signed(a) << b, -8, 7) if b < WIDTH else None),
    ("lshr", "", lambda a, b: a >> b if b < WIDTH else None),
    ("lshr", "exact", lambda a, b: a >> b if b < WIDTH and a >> b << b == a else None),
    ("ashr", "", lambda a, b: signed(a) >> b if b < WIDTH else None),
    ("umin", "", min),
    ("umax", "", max),
    ("smin", "", lambda a, b: min(a, b, key=signed)),
    ("smax", "", lambda a, b: max(a, b, key=signed)),
]


@pytest.mark.parametrize(("method", "flag", "concrete"), OPERATIONS)
def test_binary_operations_are_sound(method, flag, concrete, long_profile):
    pairs = list(itertools.product(ALL, ALL))
    for left, right in pairs if long_profile else random.Random(1).sample(pairs, 300):
        result = getattr(left, method)(right, **({flag: True} if flag else {}))
        assert result.zeros & result.ones == 0
        for a, b in itertools.product(MEMBERS[left], MEMBERS[right]):
            value = concrete(a, b)
            assert value is None or result.contains(value & MASK), (left, right, a, b, result)


def test_addition_loses_nothing():
    for left, right in random.Random(2).sample(list(itertools.product(ALL, ALL)), 300):
        best = KnownBits(WIDTH, MASK, MASK)
        for a, b in itertools.product(MEMBERS[left], MEMBERS[right]):
            best = best.either(KnownBits.constant(WIDTH, a + b))
        assert left.add(right) == best


def test_bounds_and_unary_operations():
    for known, members in MEMBERS.items():
        assert (known.unsigned_min(), known.unsigned_max()) == (min(members), max(members))
        values = [signed(member) for member in members]
        assert (known.signed_min(), known.signed_max()) == (min(values), max(values))
        for value in values:
            assert known.absolute().contains(abs(value) & MASK)
            assert known.sext(8).contains(value & 255)
            assert known.zext(8).contains(value & MASK)
