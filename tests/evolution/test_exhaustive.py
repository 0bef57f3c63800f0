"""Every small counting loop: at 4 bits, each start, stride, bound, predicate and flag, constant and symbolic."""

import itertools
import random

import pytest
from evolution.observing import Observer
from evolution.random_loops import PREDICATES, PRELUDE

from midend.analysis.evolution.evolution import scalar_evolution
from midend.cfg.loops import loops
from midend.text.reader import parse_module

FLAGS = ["", "nsw", "nuw", "nuw nsw"]
NUMBERS = range(16)
CALLS = {"throws": "tick", "stops": "stop", "observed": "out", "pure": "pure"}


def counting_loop(start, stride, bound, predicate, flags, tested="%next", attribute="", call="", more=""):
    call = call and f"call void @{call}({'i16 0' if call == 'out' else ''})"
    return parse_module(f"""{PRELUDE}
        define i4 @f(i4 %start, i4 %stride, i4 %bound) {attribute} {{
        entry:
          br label %loop
        loop:
          %i = phi i4 [{start}, %entry], [%next, %latch]
          %sum = phi i4 [0, %entry], [%total, %latch]
          %total = add i4 %sum, %i
          {call}
          {more or "br label %latch"}
        latch:
          %next = add {flags} i4 %i, {stride}
          %again = icmp {predicate} i4 {tested}, {bound}
          br i1 %again, label %loop, label %done
        done:
          ret i4 %total
        }}""")


def check(module, inputs, may_spin):
    observer = Observer(module, with_values=False)
    observer.plant()
    for arguments in inputs:
        # A 4-bit counter repeats within 16 trips, so a run that is longer than this never ends.
        outcome, faults = observer.run(arguments, 800)
        assert not faults or (outcome == "endless" and not may_spin), (arguments, faults[0], str(module))


def some(cases, long_profile, count, seed=0):
    cases = list(cases)
    return cases if long_profile or len(cases) <= count else random.Random(seed).sample(cases, count)


@pytest.mark.parametrize("predicate", PREDICATES)
def test_constant_loops(predicate, long_profile):
    for start, stride, bound, flags in some(itertools.product(*[NUMBERS] * 3, FLAGS), long_profile, 12):
        module = counting_loop(start, stride, bound, predicate, flags)
        loop = next(iter(loops(module.functions["f"])))
        has_count = bool(scalar_evolution(loop.function).backedge_count(loop))
        observer = Observer(module, with_values=False)
        observer.plant()
        outcome, faults = observer.run([0, 0, 0], 800)
        assert not faults and (has_count or outcome != "returned"), (start, stride, bound, flags, faults)


@pytest.mark.parametrize("predicate", PREDICATES)
def test_symbolic_loops(predicate, long_profile):
    """The start and the bound are arguments, and the stride is each constant or an argument too."""
    shapes = itertools.product(
        [*NUMBERS, *["%stride"] * (1 if long_profile else 8)], FLAGS, ["%i", "%next"], [0, 1]
    )
    for number, (stride, flags, tested, must_end) in enumerate(some(shapes, long_profile, 8)):
        module = counting_loop(
            "%start", stride, "%bound", predicate, flags, tested, "mustprogress" * must_end
        )
        inputs = itertools.product(NUMBERS, NUMBERS if stride == "%stride" else [0], NUMBERS)
        check(module, some(inputs, long_profile, 10, number), not must_end)


@pytest.mark.parametrize("predicate", PREDICATES)
def test_partly_symbolic_loops(predicate, long_profile):
    shapes = itertools.product(NUMBERS, [*NUMBERS, "%stride"], FLAGS, [0, 1], [0, 1])
    for number, (constant, stride, flags, is_start, must_end) in enumerate(some(shapes, long_profile, 6)):
        start, bound = (constant, "%bound") if is_start else ("%start", constant)
        module = counting_loop(start, stride, bound, predicate, flags, "%next", "mustprogress" * must_end)
        inputs = [
            (each, step, each) for each in NUMBERS for step in (NUMBERS if stride == "%stride" else [0])
        ]
        check(module, some(inputs, long_profile, 8, number), not must_end)


_MIXES = itertools.product(
    [False, True],
    CALLS,
    [False, True],
    [False, True],
    ["", "nuw"],
    ["zero", "positive", "negative", "unknown"],
)


def test_strides_that_may_be_zero(long_profile):
    """A count needs all four: the loop must end, the test is its only exit, the bound is fixed, nothing wraps."""
    strides = {"zero": "0", "positive": "3", "negative": "-3", "unknown": "%stride"}
    for number, mix in enumerate(_MIXES):
        progress, call, two_exits, moving_bound, flags, stride = mix
        more = "%early = icmp eq i4 %sum, 9\n br i1 %early, label %done, label %latch" if two_exits else ""
        more = "%moving = xor i4 %sum, %bound\n" + (more or "br label %latch")
        bound = "%moving" if moving_bound else "%bound"
        attribute = "mustprogress" * progress
        module = counting_loop(
            "%start", strides[stride], bound, "ult", flags, "%next", attribute, CALLS[call], more
        )
        loop = next(iter(loops(module.functions["f"])))
        count = scalar_evolution(loop.function).exit_count(loop, loop.latch()).exact
        must_fire = progress and call == "pure" and not two_exits
        if stride == "unknown":
            assert bool(count) == (must_fire and not moving_bound and flags == "nuw"), mix
            assert not count or "/u (1 umax %stride)" in str(count)
        elif stride == "zero" and not moving_bound:
            assert count.equals(0) if must_fire else not count, mix
        elif not moving_bound:
            assert bool(count) == (flags == "nuw"), mix
        assert count or count.reason
        if long_profile or number % 4 == number // 4 % 4:
            inputs = itertools.product([0, 1, 7, 14], [0, 1, 9], [0, 5, 15])
            check(module, some(inputs, long_profile, 4, number), not progress or call != "pure")
