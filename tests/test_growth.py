"""The work on some shapes of the benchmark, counted in calls, grows no faster than the shape."""

import sys
from pathlib import Path

import pytest

from midend.ir import value
from midend.pipeline.manager import run_pipeline
from midend.text.printer import print_module
from midend.verify.loading import load_module
from midend.verify.verifier import verify_module

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
import sys

from shapes import SHAPES


def optimized(shape, size, pipeline, profiler=None):
    module = load_module(SHAPES[shape](size).encode(), shape)
    sys.setprofile(profiler)
    try:
        run_pipeline(module, pipeline)
    finally:
        sys.setprofile(None)
    verify_module(module)
    return module


def calls(shape, size, pipeline):
    events = [0]

    def profiler(frame, event, argument):
        events[0] += 1

    optimized(shape, size, pipeline, profiler)
    return events[0]


@pytest.mark.skipif(not value.__file__.endswith(".py"), reason="compiled calls cannot be counted")
@pytest.mark.parametrize(
    ("shape", "size", "pipeline"),
    [
        ("deep_nest", 160, "licm,loop-rotate"),
        ("deep_exits", 240, "lcssa"),
        ("equality_ladder", 160, "simplifycfg"),
        ("long_lives", 400, "mem2reg"),
        ("many_arguments", 100, "ipsccp,deadargelim"),
        ("stacked_labels", 100, "simplifycfg"),
    ],
)
def test_four_times_the_size_takes_about_four_times_the_calls(shape, size, pipeline):
    optimized(shape, 40, pipeline)
    assert calls(shape, 4 * size, pipeline) < 6 * calls(shape, size, pipeline)


def test_slots_past_the_budget_get_only_the_phis_that_they_need():
    # A slot has a phi where its branch joins, and another in the header of the loop, as the counter has.
    text = print_module(optimized("loop_results", 1000, "mem2reg"))
    assert text.count(" = phi ") == 2 * 100 + 1


def test_every_shape_is_valid(long_profile):
    for shape in SHAPES:
        assert optimized(shape, 100, "default<O2>" if long_profile else "verify").definitions()


def test_constants_of_modules_that_are_gone_are_forgotten():
    from midend.ir.types import I64
    from midend.text.reader import parse_module

    if len(sys._current_frames()) > 1:
        pytest.skip("another thread might be looking a constant up")
    kept = parse_module("@k = global i64 123456789").variables["k"]
    for start in range(0, 400_000, 20_000):
        parse_module(
            f"@t = constant [20000 x i64] [{', '.join(f'i64 {start + each}' for each in range(20_000))}]"
        )
    assert len(I64.constants) < 300_000 and I64.constants[123456789] is kept.initializer
