"""Loops and their forms against the definitions, on random graphs with irreducible flow."""

import random

import pytest

from midend.cfg.loops import loops
from midend.edit.loops.form import CLOSED, SIMPLIFIED, establish
from midend.ir.cfg_edit import branch_always, split_edge
from midend.ir.instructions import block_of_use
from midend.pipeline.manager import run_pipeline
from midend.support.errors import StaleAnalysisError
from midend.text.reader import parse_module
from midend.verify.verifier import verify_function

NEST = """
define void @f(i1 %c) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  br i1 %c, label %inner, label %latch
latch:
  br i1 %c, label %outer, label %done
done:
  ret void
}
"""


def random_function(seed):
    generator = random.Random(seed)
    size = generator.randint(2, 12)
    text = "define i32 @f(i32 %x) {\n  %slot = alloca i32\n  store i32 0, ptr %slot\n  br label %b0\n"
    for number in range(size):
        text += (
            f"b{number}:\n  %old{number} = load i32, ptr %slot\n  %new{number} = add i32 %old{number}, 1\n"
        )
        if generator.random() < 0.4:
            text += f"  store i32 %new{number}, ptr %slot\n"
        targets = [generator.randint(0, size) for _ in range(generator.choice([0, 1, 1, 2]))]
        cases = " ".join(f"i32 {case}, label %b{target}" for case, target in enumerate(targets))
        text += (
            f"  switch i32 %x, label %b{number + 1} [{cases}]\n" if cases else f"  br label %b{number + 1}\n"
        )
    module = parse_module(f"{text}b{size}:\n  %last = load i32, ptr %slot\n  ret i32 %last\n}}\n")
    run_pipeline(module, "mem2reg", [])
    return module.functions["f"]


def reached(starts, neighbours):
    seen = set(starts)
    pending = list(starts)
    while pending:
        fresh = set(neighbours(pending.pop())) - seen
        seen |= fresh
        pending += fresh
    return seen


def defined_loops(function):
    found = {}
    for header in function.blocks:
        avoiding = reached(
            [function.entry], lambda block, stop=header: [] if block is stop else block.successors
        )
        latches = [block for block in header.predecessors if block is header or block not in avoiding]
        if latches:
            found[header] = reached(
                latches, lambda block, stop=header: [] if block is stop else block.predecessors
            )
    return found


def has_other_cycle(blocks, bodies):
    def onward(block):
        return [each for each in block.successors if each in blocks and block not in bodies.get(each, ())]

    return any(block in reached(onward(block), onward) for block in blocks)


def test_forest_matches_the_definition(long_profile):
    irreducible = 0
    for seed in range(3000 if long_profile else 100):
        function = random_function(seed)
        forest, bodies = loops(function), defined_loops(function)
        assert {loop.header: set(loop.blocks) for loop in forest} == bodies
        assert forest.has_irreducible_cycle == has_other_cycle(set(function.blocks), bodies)
        irreducible += forest.has_irreducible_cycle
        for loop in forest:
            body = bodies[loop.header]
            assert loop.has_irreducible_cycle == has_other_cycle(body, bodies)
            assert loop.depth == sum(loop.header in other for other in bodies.values())
            assert {block for block in function.blocks if loop.contains(block)} == body
            assert set(loop.exit_blocks()) == {each for block in body for each in block.successors} - body
    assert irreducible


def test_forms_hold_and_are_stable(long_profile):
    for seed in range(3000 if long_profile else 100):
        function = random_function(seed)
        before = list(loops(function))
        establish(function, SIMPLIFIED | CLOSED)
        verify_function(function)
        assert set(loops(function)) == set(before)
        for loop in before:
            assert loop.is_simplified(), seed
            for block in loop.blocks:
                assert all(loop.contains(block_of_use(use)) for each in block for use in each.uses()), seed
        epoch = function.epoch
        function.release_analyses()
        establish(function, SIMPLIFIED | CLOSED)
        assert function.epoch == epoch, seed


def test_a_kept_loop_follows_edits_or_raises():
    function = parse_module(NEST).functions["f"]
    establish(function, SIMPLIFIED)
    _, _, header, latch, _ = function.blocks
    inner, outer = loops(function).inner_first()
    middle = split_edge(header, header)
    assert inner.blocks == [header, middle] and inner.latch() is middle and outer.contains(middle)
    branch_always(header, latch)
    assert not inner.exists and outer.children == [] and outer.height == 0
    with pytest.raises(StaleAnalysisError, match="%inner no longer heads a loop"):
        inner.contains(header)
