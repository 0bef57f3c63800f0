"""The range passes against the interpreter, on programs made to give them work."""

import pytest
from threading_programs import branchy_module

from midend.cfg.loops import loops
from midend.cfg.order import reverse_postorder
from midend.interpret.refinement import find_mismatch
from midend.pipeline.manager import run_pipeline
from midend.pipeline.observers import VerifyAnalyses, VerifyEach
from midend.text.printer import print_module
from midend.text.reader import parse_module

PIPELINES = [
    "jump-threading",
    "correlated-propagation",
    "sccp",
    "ipsccp",
    "jump-threading<threshold=30>,correlated-propagation,jump-threading",
]


def assert_all_reachable(function):
    assert len(reverse_postorder(function)) == function.block_count


def check_seed(seed, passes):
    """Returns whether the passes changed anything."""
    module = parse_module(branchy_module(seed, undef=seed % 3 == 0))
    run_pipeline(module, "mem2reg", [])
    before = print_module(module)
    function = module.functions["f"]
    function.after_edit = assert_all_reachable
    was_irreducible = loops(function).has_irreducible_cycle
    run_pipeline(module, passes, [VerifyEach(), VerifyAnalyses()])
    assert was_irreducible or not loops(function).has_irreducible_cycle, seed
    mismatch = find_mismatch(parse_module(before).functions["f"], function, seed, 12)
    assert mismatch is None, f"seed {seed}: {mismatch}"
    return print_module(module) != before


@pytest.mark.parametrize("passes", PIPELINES)
def test_passes_keep_behaviour_and_reachability(passes, long_profile):
    seeds = range(2000 if long_profile else 15)
    assert sum(check_seed(seed, passes) for seed in seeds) > len(seeds) / 2
