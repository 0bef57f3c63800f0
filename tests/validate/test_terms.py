"""The simplifier of terms never changes a value, and the solvers agree with it."""

import random
import time

from midend.validate import terms as t
from midend.validate.isolation import Search
from midend.validate.solver import Solver, _Cvc5

BINARY = ["and", "or", "xor", "shl", "lshr", "ashr", "udiv", "urem", "sdiv", "srem"]


def build(source, leaves, depth):
    """The same random 8-bit expression for the same seed, whatever the leaves are."""
    if not depth:
        return source.choice([*leaves, t.constant(source.choice([0, 1, 2, 4, 7, 15, 127, 128, 255]), 8)])
    a, b = build(source, leaves, depth - 1), build(source, leaves, source.randrange(depth))
    signed, low = source.random() < 0.5, source.randrange(5)
    test = source.choice(
        [t.equal(a, b), t.less(a, b, signed), t.overflows(source.choice(["add", "sub", "mul"]), a, b, signed)]
    )
    return source.choice(
        [
            t.add(a, b),
            t.subtract(a, b),
            t.multiply(a, b),
            t.binary(source.choice(BINARY), a, b),
            t.choose(t.any_of(test, t.all_of(t.negate(test), t.is_zero(b))), a, b),
            t.extend(t.to_bit(test), 8, signed),
            t.extend(t.extract(a, low, 3), 8, signed),
            t.extract(t.extend(a, 16, signed), low + 3, 8),
            t.concatenate([t.extract(a, low, 4), t.extract(b, 4, 4)]),
        ]
    )


def test_simplifying_first_gives_the_value_that_folding_does():
    variables = [t.variable(name, 8) for name in "xy"]
    solver = Solver()
    for seed in range(600):
        values = [t.constant(random.Random(seed + 1000 * index).randrange(256), 8) for index in (1, 2)]
        general, folded = (build(random.Random(seed), leaves, 3) for leaves in (variables, values))
        assert t.substitute(general, dict(zip(variables, values))) is folded, seed
        if seed % 10 == 0:
            model = solver.solve(list(map(t.equal, variables, values)), 60).model
            assert model.value(general) == folded.data, seed


def test_an_address_and_its_running_sum_are_one_term():
    base, count, stride = (t.variable(name, 64) for name in ("base", "count", "stride"))
    at = t.add(base, t.multiply(t.add_constant(count, 1), t.binary("shl", stride, t.constant(2, 64))))
    step = t.multiply(t.constant(4, 64), stride)
    assert at is t.add(t.add(t.multiply(step, count), base), step)


def test_the_integer_solver_decides_what_is_hard_for_bits():
    a, b = t.variable("a", 64), t.variable("b", 64)
    remainder = t.binary("urem", a, b)
    assert _Cvc5().is_impossible([t.negate(t.is_zero(b)), t.at_most(b, remainder)], 60)
    assert not _Cvc5().is_impossible([t.less(remainder, a)], 60)


def test_a_search_that_ignores_its_limit_is_stopped():
    def stubborn():
        yield "first"
        time.sleep(600)
        yield "second"

    assert Search(stubborn, 0.5).last_finding() in ("first", None)
    assert Search(lambda: iter(["first", "second"]), 60).last_finding() == "second"
