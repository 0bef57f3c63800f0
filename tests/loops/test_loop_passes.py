"""The loop passes keep the behaviour of random programs, as the interpreter sees it."""

import pytest
from loops.loop_programs import loop_program

from midend.interpret.running import run
from midend.pipeline.manager import run_pipeline
from midend.pipeline.observers import VerifyAnalyses, VerifyEach
from midend.text.reader import parse_module

PIPELINES = [
    "licm,loop-rotate,licm",
    "licm,simple-loop-unswitch<nontrivial>,loop-deletion",
    "loop-rotate,simplifycfg,licm,simple-loop-unswitch,loop-idiom,loop-deletion",
    "loop-unroll-full,loop-deletion",
    "loop-rotate,simplifycfg,loop-unroll",
    "loop-rotate,loop-unroll<count=2>",
    "loop-unroll<count=3>,loop-rotate",
]
ARGUMENTS = [(0, 0, 0), (1, 2, 1), (4, 0, 14), (9, 1, 2), (7, 3, 0)]


def behaviour(module):
    events = []
    externals = {
        "observe": events.append,
        "dump": lambda array, scalar: events.append((array.read(192), scalar.read(4))),
    }
    for arguments in ARGUMENTS:
        events.append(run(module, "start", arguments, externals=externals).exit_status)
    return events


def check(seed, pipeline):
    module = parse_module(loop_program(seed))
    run_pipeline(module, "mem2reg", [])
    expected = behaviour(module)
    run_pipeline(module, pipeline, [VerifyEach(), VerifyAnalyses()])
    assert behaviour(module) == expected, f"seed {seed}"


@pytest.mark.parametrize("number", range(len(PIPELINES)))
def test_behaviour_is_kept(number, long_profile):
    for seed in range(400 if long_profile else 6):
        check(1000 * number + seed, PIPELINES[number])
