"""The analyses as users call them. These stay interpreted, to check their arguments and keep their docstrings.

A result that is kept across an edit refreshes itself or raises `StaleAnalysisError`.
"""

from __future__ import annotations

from collections.abc import Iterable

from midend.analysis import alias as aliasing
from midend.analysis import facts
from midend.analysis.evolution import evolution
from midend.analysis.lazy_ranges import lazy_ranges
from midend.analysis.memory_ssa import MemorySSA
from midend.cfg import dominators as forward
from midend.cfg import loops as cycles
from midend.cfg import post_dominators as backward
from midend.ir.block import Block
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import MemoryAccess
from midend.ir.value import Value
from midend.rewrite import cloning
from midend.support.errors import IRError
from midend.support.known_bits import KnownBits
from midend.support.ranges import Range
from midend.workbench.docstrings import documented
from midend.workbench.making import expect


def defined(function: Function) -> Function:
    if expect(function, Function, "the function").is_declaration:
        raise IRError(f"{function.label()} has no body; `module.definitions()` gives those that have")
    for block in function.blocks if not function.ranked else ():
        if not block.is_terminated:
            raise IRError(f"{block.label()} has no terminator yet; finish the function first")
    return function


def dominators(function: Function) -> forward.DominatorTree:
    """The dominator tree: `dominates(a, b)`, `immediate(block)`, `children(block)`, `value_dominates(v, at)`."""
    documented(forward.DominatorTree)
    return forward.dominators(defined(function))


def post_dominators(function: Function) -> backward.PostDominatorTree:
    """The post-dominator tree: `dominates(a, b)`, `immediate(block)`, `children(block)`."""
    return backward.post_dominators(defined(function))


def loops(function: Function) -> cycles.LoopForest:
    """The natural loops, outer ones first; also `inner_first()`, `top_level` and `loop_of(block)`.

    A loop has `header`, `blocks`, `parent`, `children`, `depth`, `preheader()`, `latch()` and `exit_blocks()`.
    """
    documented(cycles.LoopForest)
    return cycles.loops(defined(function))


def scalar_evolution(function: Function) -> evolution.ScalarEvolution:
    """Closed forms: `expression(value)`, `backedge_count(loop)`, `upper_bound(loop)`, `certain_count(loop)`.

    A count that is not known is false, and has a `reason`. `algebra` builds new expressions, and `Expander`
    turns them into instructions.
    """
    documented(evolution.ScalarEvolution)
    return evolution.scalar_evolution(defined(function))


def memory_ssa(function: Function) -> MemorySSA:
    """MemorySSA: `access(instruction)`, and `clobber(load)` for the nearest write that may matter to it."""
    documented(MemorySSA)
    return MemorySSA(defined(function))


def alias(first: Instruction, second: Instruction) -> str:
    """How two loads, stores or atomics overlap: `NoAlias`, `MayAlias`, `PartialAlias` or `MustAlias`."""
    locations = [aliasing.location_of(expect(each, MemoryAccess, "an access")) for each in (first, second)]
    if first.function is not second.function:
        raise IRError(f"{first.label()} and {second.label()} are in different functions")
    return aliasing.ALIAS_NAMES[aliasing.AliasAnalysis(first.function).alias(locations[0], locations[1])]


def _integer(value: Value, at: Instruction | None) -> Value:
    if not expect(value, Value, "the value").type.scalar.is_int:
        raise IRError(f"{value.label()} has type {value.type}, and is no integer")
    if at is not None and not dominators(expect(at, Instruction, "`at`").function).value_dominates(value, at):
        raise IRError(f"{value.label()} does not dominate {at.label()}; ask where it is available")
    return value


def value_range(value: Value, at: Instruction | None = None) -> Range:
    """A range that holds an integer, unless it is poison; with `at`, given the branches that lead there."""
    found = facts.value_range(_integer(value, at), at)
    if at is None or not value.type.is_int:
        return found
    return found.intersect(lazy_ranges(at.function).range_at(value, at))


def known_bits(value: Value, at: Instruction | None = None) -> KnownBits:
    """The bits of an integer that are certain, unless it is poison."""
    return facts.known_bits(_integer(value, at), at)


def clone_blocks(blocks: Iterable[Block], suffix: str = ".copy") -> dict[Value, Value]:
    """Copy blocks within their function, and give each block's and instruction's copy.

    Call it inside `with CfgEdit(function):`, and branch to the copies before that ends. The blocks that they exit
    to get phi entries for them. Uses that are further away are for `SsaRepair`.
    """
    originals = list(dict.fromkeys(expect(block, Block, "a block") for block in blocks))
    if len({block.function for block in originals}) != 1 or not originals[0].function.edit_depth:
        raise IRError("clone blocks of one function, inside `with midend.CfgEdit(function):`")
    if not cloning.can_clone(originals):
        raise IRError("these blocks hold something that must not be duplicated")
    mapping: dict[Value, Value] = {}
    cloning.clone_region(originals, mapping, suffix)
    return mapping
