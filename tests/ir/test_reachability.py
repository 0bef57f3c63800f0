"""Guarantee 4: after any edit, the blocks that remain are those that a search from the entry finds."""

import random

import pytest

from midend.ir import cfg_edit
from midend.ir.constants import const_int
from midend.ir.reachability import remove_unreachable_blocks
from midend.ir.types import I32
from midend.text.reader import parse_module
from midend.verify.verifier import verify_function


def random_function(rng, size):
    targets = [[rng.randrange(1, size) for _ in range(rng.choice([1, 2, 2, 3]))] for _ in range(size)]
    lines = []
    for block, successors in enumerate(targets):
        sources = [source for source in range(size) for target in targets[source] if target == block]
        lines.append(f"b{block}:")
        if sources:
            lines.append(f"%p{block} = phi i32 " + ", ".join(f"[{source}, %b{source}]" for source in sources))
        cases = " ".join(f"i32 {key}, label %b{target}" for key, target in enumerate(successors[1:]))
        lines.append(f"switch i32 %x, label %b{successors[0]} [{cases}]")
    return parse_module("define void @f(i32 %x) {\n" + "\n".join(lines) + "\n}").functions["f"]


def reachable(function):
    found, pending = set(), [function.entry]
    while pending:
        block = pending.pop()
        if block not in found:
            found.add(block)
            pending += block.successors
    return found


def edit(rng, function):
    block = rng.choice(function.blocks)
    target = rng.choice(block.successors)
    other = rng.choice(function.blocks[1:])
    kind = rng.randrange(6)
    if kind == 0:
        cfg_edit.branch_always(block, target)
    elif kind == 1:
        cfg_edit.split_edge(block, target)
    elif kind == 2:
        cfg_edit.split_block(block.terminator)
    elif kind == 3 and cfg_edit.can_merge_into_predecessor(other):
        cfg_edit.merge_into_predecessor(other)
    elif kind == 4:
        cfg_edit.split_predecessors(
            target, rng.sample(target.predecessors, len(target.predecessors) // 2 + 1)
        )
    elif block.edge_count(other) == 0:
        for phi in other.phis():
            phi.add_incoming(const_int(I32, 0), block)
        block.terminator.set_successor(rng.randrange(len(block.successors)), other)


@pytest.mark.parametrize("seed", range(30))
def test_random_edits_leave_just_the_reachable_blocks(seed):
    rng = random.Random(seed)
    function = random_function(rng, 40)
    remove_unreachable_blocks(function)
    for _ in range(30):
        with cfg_edit.CfgEdit(function):
            edit(rng, function)
            expected = reachable(function)
        assert set(function.blocks) == expected
        for block in function.blocks[1:]:
            assert any(source.rank < block.rank for source in block.predecessors)
    verify_function(function)


def test_a_dead_cycle_with_a_self_reference_goes_before_the_first_pass():
    text = "define void @f() {\n ret void\ndead:\n %x = add i32 %x, 1\n br label %dead\n}"
    function = parse_module(text).functions["f"]
    dead = function.blocks[1]
    remove_unreachable_blocks(function)
    assert dead.erased and len(function.blocks) == 1


def test_splitting_one_edge_again_and_again_seldom_ranks_afresh():
    function = parse_module("define void @f() {\n br label %end\nend:\n ret void\n}").functions["f"]
    remove_unreachable_blocks(function)
    end = function.blocks[1]
    ranks = set()
    for _ in range(1500):
        cfg_edit.split_edge(function.entry, function.entry.successors[0])
        ranks.add(end.rank)
    assert len(ranks) < 10


def test_a_wide_phi_finds_its_entries_after_removals():
    size = 100
    cases = " ".join(f"i32 {key}, label %b{key}" for key in range(size))
    arms = "".join(f"b{key}:\n br label %end\n" for key in range(size))
    entries = "".join(f", [{key}, %b{key}]" for key in range(size))
    text = (
        f"e:\n switch i32 %x, label %end [{cases}]\n{arms}end:\n %p = phi i32 [-1, %e]{entries}\n ret i32 %p"
    )
    function = parse_module(f"define i32 @f(i32 %x) {{\n{text}\n}}").functions["f"]
    remove_unreachable_blocks(function)
    switch, phi, rng = function.entry.terminator, function.blocks[-1].first, random.Random(0)
    while len(switch.operands) > 1:
        switch.remove_case(rng.randrange(1, len(switch.operands)))
        assert [phi.value_from(block) for block in switch.successors[1:]] == switch.operands[1:]
    assert len(phi.operands) == 1
