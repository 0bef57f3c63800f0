"""The passes that remove redundancy, run against their input in the interpreter."""

import pytest
from numbering.random_functions import random_module

from midend.analysis.memory.alias import MAY_ALIAS, NO_ALIAS, AliasAnalysis
from midend.analysis.memory.memory_ssa import MemorySSA
from midend.interpret.refinement import find_mismatch
from midend.pipeline.manager import run_pipeline
from midend.pipeline.observers import VerifyAnalyses, VerifyEach
from midend.support.errors import StaleAnalysisError
from midend.text.reader import parse_module

PIPELINES = ["early-cse<memssa>", "newgvn", "gvn", "dse", "memcpyopt,dse,gvn"]


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_output_refines_input(pipeline, long_profile):
    seeds = range(PIPELINES.index(pipeline), 3000 if long_profile else 75, len(PIPELINES))
    removed = 0
    for seed in seeds:
        before, after = (random_module(seed, memory=seed % 4 != 0, flags=True) for _ in range(2))
        run_pipeline(after, pipeline, [VerifyEach(), VerifyAnalyses()])
        assert find_mismatch(before.functions["f"], after.functions["f"], seed, trials=8) is None, seed
        removed += len(before.functions["f"].instructions) - len(after.functions["f"].instructions)
    assert removed > len(seeds)


def test_kept_analyses_follow_edits():
    function = parse_module(
        """
        define i8 @f(ptr %p, ptr %q) {
          %slot = alloca i8
          store ptr null, ptr %p
          store i8 1, ptr %slot
          %loaded = load ptr, ptr %q
          store i8 2, ptr %loaded
          %v = load i8, ptr %slot
          ret i8 %v
        }"""
    ).functions["f"]
    slot, publish, first, _, second, load, _ = function.instructions
    aliases = AliasAnalysis(function)
    memory = MemorySSA(function, aliases)
    old = memory.clobber(load)
    assert old.instruction is first
    assert aliases.alias(aliases.location(first), aliases.location(second)) == NO_ALIAS
    publish.set_operand(0, slot)
    assert aliases.alias(aliases.location(first), aliases.location(second)) == MAY_ALIAS
    assert memory.clobber(load).instruction is second
    with pytest.raises(StaleAnalysisError):
        memory.clobber_from(old, load)
