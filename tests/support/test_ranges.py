"""Range arithmetic against plain sets: every pair of 4-bit ranges under --long, else a seeded sample."""

import itertools
import operator
import random

import pytest

from midend.support.ranges import SIGNED, SMALLEST, UNSIGNED, Range

WIDTH = 4
ALL = [Range.empty(WIDTH), Range.full(WIDTH)]
ALL += [Range(WIDTH, lower, size) for lower in range(16) for size in range(1, 16)]


def members(of):
    return {(of.lower + index) % of.modulus for index in range(of.size)}


def signed(value):
    return value - 16 if value >= 8 else value


def clamp(value, least, most):
    return max(least, min(value, most))


# None stands for poison or undefined behaviour.
WRAPPING = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "shl": lambda x, y: x << y if 0 <= y < WIDTH else None,
}
OPERATIONS = WRAPPING | {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "udiv": lambda x, y: x // y if y else None,
    "urem": lambda x, y: x % y if y else None,
    "sdiv": lambda x, y: int(signed(x) / signed(y)) if y and (x, y) != (8, 15) else None,
    "srem": lambda x, y: signed(x) - signed(y) * int(signed(x) / signed(y)) if y else None,
    "lshr": lambda x, y: x >> y if y < WIDTH else None,
    "ashr": lambda x, y: signed(x) >> y if y < WIDTH else None,
    "umin": min,
    "umax": max,
    "smin": lambda x, y: min(x, y, key=signed),
    "smax": lambda x, y: max(x, y, key=signed),
    "uadd.sat": lambda x, y: clamp(x + y, 0, 15),
    "usub.sat": lambda x, y: clamp(x - y, 0, 15),
    "sadd.sat": lambda x, y: clamp(signed(x) + signed(y), -8, 7),
    "ssub.sat": lambda x, y: clamp(signed(x) - signed(y), -8, 7),
    "ushl.sat": lambda x, y: clamp(x << y, 0, 15) if y < WIDTH else None,
    "sshl.sat": lambda x, y: clamp(signed(x) << y, -8, 7) if y < WIDTH else None,
}
PREDICATES = {"eq": operator.eq, "ne": operator.ne}
for name, order in {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}.items():
    PREDICATES["u" + name] = order
    PREDICATES["s" + name] = lambda x, y, order=order: order(signed(x), signed(y))


@pytest.fixture
def pairs(long_profile):
    if long_profile:
        return list(itertools.product(ALL, ALL))
    generator = random.Random(4)
    return [(generator.choice(ALL), generator.choice(ALL)) for _ in range(300)]


def wraps(operation, x, y, as_signed):
    exact = WRAPPING[operation](signed(x), signed(y)) if as_signed else WRAPPING[operation](x, y)
    return None if exact is None else exact not in (range(-8, 8) if as_signed else range(16))


@pytest.mark.parametrize("operation", OPERATIONS)
def test_binary_operations_hold_every_result(operation, pairs):
    table = [[OPERATIONS[operation](x, y) for y in range(16)] for x in range(16)]
    for left, right in pairs:
        operands = members(right)
        results = {table[x][y] for x in members(left) for y in operands} - {None}
        computed = left.binary(operation, right)
        assert all(map(computed.contains, results)), (left, right, computed)
    for x, y in itertools.product(range(16), repeat=2):
        if table[x][y] is not None:
            assert (
                Range.single(x, WIDTH).binary(operation, Range.single(y, WIDTH)).constant == table[x][y] % 16
            )


@pytest.mark.parametrize("as_signed", [False, True])
@pytest.mark.parametrize("operation", WRAPPING)
def test_no_wrap_flags(operation, as_signed, pairs):
    table = [[wraps(operation, x, y, as_signed) for y in range(16)] for x in range(16)]
    for right in ALL:
        safe = {x for x in range(16) if not any(table[x][y] for y in members(right))}
        assert members(Range.no_wrap_region(operation, right, as_signed)) == safe, right
    for left, right in pairs:
        computed = left.binary(operation, right, nsw=as_signed, nuw=not as_signed)
        claim = left.overflows(operation, right, as_signed)
        for x, y in itertools.product(members(left), members(right)):
            assert claim is None or table[x][y] in (claim, None), (left, right)
            assert table[x][y] is not False or computed.contains(WRAPPING[operation](x, y)), (left, right)


@pytest.mark.parametrize("predicate", PREDICATES)
def test_comparisons_are_exact(predicate, pairs):
    holds = [{y for y in range(16) if PREDICATES[predicate](x, y)} for x in range(16)]
    for right in ALL:
        values = members(right)
        assert members(Range.allowed(predicate, right)) == {x for x in range(16) if holds[x] & values}
    for left, right in pairs:
        outcomes = {y in holds[x] for x, y in itertools.product(members(left), members(right))}
        if outcomes:
            assert left.compare(predicate, right) is (outcomes.pop() if len(outcomes) == 1 else None)


def test_set_operations_give_the_smallest_cover(pairs):
    covers = sorted((frozenset(members(each)) for each in ALL), key=len)
    for left, right in pairs:
        x, y = members(left), members(right)
        assert left.includes(right) == (x >= y)
        assert left.overlaps(right) == bool(x & y)
        for exact, method, strict in (
            (x & y, left.intersect, left.exact_intersect),
            (x | y, left.union, left.exact_union),
        ):
            best = next(cover for cover in covers if cover >= exact)
            assert all(members(method(right, prefer)) >= exact for prefer in (SMALLEST, UNSIGNED, SIGNED))
            assert method(right).size == len(best), (left, right)
            assert strict(right) == (method(right) if best == exact else None)


def test_bounds_casts_and_unary_operations():
    for each in ALL[1:]:
        values = members(each)
        assert (each.unsigned_min, each.unsigned_max) == (min(values), max(values))
        assert (each.signed_min, each.signed_max) == (min(map(signed, values)), max(map(signed, values)))
        assert (each.is_non_negative, each.is_negative) == (max(values) < 8, min(values) >= 8)
        assert members(each.negate()) == {-x % 16 for x in values}
        assert members(each.truncate(2)) == {x % 4 for x in values}
        zeros, ones = each.known_bits()
        for x in values:
            assert x & zeros == 0 and x & ones == ones
            assert Range.from_known_bits(zeros, ones, WIDTH).contains(x)
            assert signed(x) >> (WIDTH - each.sign_bits()) in (0, -1)
            assert each.zero_extend(6).contains(x) and each.sign_extend(6).contains(signed(x))
            assert x >= 4 or each.truncate(2, nuw=True).contains(x)
            assert not -2 <= signed(x) < 2 or each.truncate(2, nsw=True).contains(x)
            assert each.absolute(x != 8).contains(abs(signed(x)))
            assert each.count_bits("ctpop").contains(x.bit_count())
            assert each.count_bits("ctlz", x != 0).contains(WIDTH - x.bit_length())
            assert each.count_bits("cttz", x != 0).contains((x & -x).bit_length() - 1 if x else WIDTH)
