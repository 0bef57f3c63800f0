"""The trees and frontiers against their definitions, on random graphs, irreducible ones too, under random edits."""

import random

import pytest

from midend.cfg.dominators import DominatorTree, dominators
from midend.cfg.frontiers import JoinEdges, iterated_frontier
from midend.cfg.post_dominators import post_dominators
from midend.ir import cfg_edit
from midend.ir.constants import const_int
from midend.ir.instructions import Switch, branch, unreachable
from midend.ir.module import Module
from midend.ir.reachability import remove_unreachable_blocks
from midend.ir.types import I32, VOID, function_type


def jump(targets):
    if len(targets) < 2:
        return branch(targets[0]) if targets else unreachable()
    return Switch([const_int(I32, index) for index in range(len(targets))], targets)


def random_function(generator, size):
    function = Module().add_function("f", function_type(VOID, []))
    blocks = [function.add_block(f"b{index}") for index in range(size)]
    for index, block in enumerate(blocks):
        near = blocks[max(index - 2, 1) : index + 5]
        targets = blocks[index + 1 : index + 2] if generator.random() < 0.85 else []
        targets += generator.choices(
            near if generator.random() < 0.8 else blocks[1:], k=generator.randrange(2)
        )
        block.append(jump(targets))
    remove_unreachable_blocks(function)
    return function


def reached(roots, avoided, forward=True):
    seen = {root for root in roots if root is not avoided}
    pending = list(seen)
    while pending:
        block = pending.pop()
        fresh = set(block.successors if forward else block.predecessors) - seen - {avoided}
        seen |= fresh
        pending += fresh
    return seen


def naive_dominated(function, roots, forward=True):
    return {block: set(function.blocks) - reached(roots, block, forward) for block in function.blocks}


def assert_matches(tree, dominated, generator):
    above = {block: [each for each in dominated if block in dominated[each]] for block in dominated}
    for block in dominated:
        strict = [each for each in above[block] if each is not block]
        assert tree.immediate(block) is max(strict, key=lambda each: len(above[each]), default=None)
        assert all(tree.immediate(child) is block for child in tree.children(block))
    assert sum(len(tree.children(block)) for block in dominated) + len(tree.roots()) == len(dominated)
    for _ in range(3):
        first, second = generator.choices(list(dominated), k=2)
        shared = [each for each in above[first] if each in above[second]]
        assert tree.common(first, second) is max(shared, key=lambda each: len(above[each]), default=None)
        assert tree.dominates(first, second) == (second in dominated[first])
        assert tree.depth(first) == len(above[first]) - 1


def random_edit(function, generator):
    blocks = function.blocks
    block = generator.choice(blocks)
    others = blocks[1:]
    kind = generator.randrange(7)
    if kind == 0 and block.successors:
        cfg_edit.split_edge(block, generator.choice(block.successors))
    elif kind == 1:
        cfg_edit.split_block(block.terminator)
    elif kind == 2 and cfg_edit.can_merge_into_predecessor(block):
        cfg_edit.merge_into_predecessor(block)
    elif kind == 3 and len(block.successors) > 1:
        cfg_edit.replace_terminator(
            block, jump(generator.sample(block.successors, len(block.successors) - 1))
        )
    elif kind == 4 and block.successors and others:
        block.terminator.set_successor(generator.randrange(len(block.successors)), generator.choice(others))
    elif kind == 5 and block.predecessors:
        with cfg_edit.CfgEdit(function):
            copy = function.add_block()
            copy.append(
                jump(generator.sample(block.successors, min(len(block.successors), generator.randint(1, 2))))
            )
            cfg_edit.redirect_edges(generator.choice(block.predecessors), block, copy)
    elif others:
        cfg_edit.replace_terminator(block, jump([*block.successors, generator.choice(others)]))


@pytest.mark.parametrize("batch", [1, 2, 5])
def test_updates_match_the_naive_tree(batch, long_profile):
    updates = 0
    for seed in range(2000 if long_profile else 25):
        generator = random.Random(seed)
        function = random_function(generator, generator.randint(4, 24))
        tree = DominatorTree(function, spare_steps=1000)
        for _ in range(15):
            for _ in range(batch):
                random_edit(function, generator)
            tree.roots()
            updates += tree.edited
            assert_matches(tree, naive_dominated(function, [function.entry]), generator)
    assert updates > 100


def test_post_dominators_and_frontiers_match_their_definitions(long_profile):
    for seed in range(3000 if long_profile else 80):
        generator = random.Random(seed)
        function = random_function(generator, generator.randint(2, 40))
        for tree in dominators(function), post_dominators(function):
            dominated = naive_dominated(function, tree.roots(), tree.forward)
            assert_matches(tree, dominated, generator)
            order = tree.preorder()
            for position, block in enumerate(order):
                assert set(order[position : position + len(dominated[block])]) == dominated[block]
            if tree.forward:
                check_frontiers(tree, dominated, generator)


def check_frontiers(tree, dominated, generator):
    blocks = tree.function.blocks
    defining = generator.choices(blocks, k=3)
    expected, pending = set(), list(defining)
    for block in pending:
        for inside in dominated[block]:
            fresh = set(inside.successors) - (dominated[block] - {block}) - expected
            expected |= fresh
            pending += fresh
    assert set(iterated_frontier(tree, defining)) == expected
    live = generator.choices(blocks, k=2)
    for block in live:
        live += set(block.predecessors) - set(live) - set(defining)
    assert set(iterated_frontier(tree, defining, set(live))) == expected & set(live)
    edges, top = JoinEdges(tree), defining[0]
    assert set(edges.iterated_frontier(defining, None)) == expected
    assert set(edges.iterated_frontier(defining, top)) == expected & (dominated[top] - {top})


def test_local_edits_of_a_deep_tree_never_build_it_again():
    function = Module().add_function("f", function_type(VOID, []))
    blocks = [function.add_block() for _ in range(2000)]
    for index, block in enumerate(blocks):
        block.append(jump(blocks[index + 1 : index + 3] if index % 2 == 0 else blocks[index + 1 : index + 2]))
    remove_unreachable_blocks(function)
    tree = dominators(function)
    assert tree.depth(blocks[-2]) == 999
    for block in blocks[:400:2]:
        tail = cfg_edit.split_block(block.terminator)
        assert tree.dominates(tail, blocks[-1]) and tree.edited
        middle = cfg_edit.split_edge(tail, tail.successors[1])
        assert not tree.dominates(middle, blocks[-1]) and tree.edited
    assert tree.depth(blocks[-2]) == 1199
    tree.check()
