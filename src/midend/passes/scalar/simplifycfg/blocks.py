"""Merging blocks, bypassing empty ones, and tidying phis."""

from __future__ import annotations

from typing import Final

from midend.analysis.calls.call_graph import is_bound_to_return
from midend.edit.bypassing import bypass, bypassing_sources
from midend.ir import opcodes as op
from midend.ir.block import Block, distinct_blocks
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.cfg_edit import (
    CfgEdit,
    branch_always,
    can_merge_into_predecessor,
    merge_into_predecessor,
)
from midend.ir.debug_info import line_zero
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.stated_facts import intersect_facts
from midend.ir.types import TOKEN
from midend.ir.value import Value
from midend.passes.scalar.simplifycfg.context import Context, jump_target
from midend.support.budget import Budget

_WIDEST_COMPARED_PHI: Final = Budget("simplifycfg.blocks: widest compared phi", 32)
_MOST_EDGES_HANDED_ON: Final = Budget("simplifycfg.blocks: most edges handed on", 16)


def absorb_successor(block: Block, context: Context) -> bool:
    if len(block.successors) != 1 or not can_merge_into_predecessor(block.successors[0]):
        return False
    context.hand_over(block.successors[0], block)
    merge_into_predecessor(block.successors[0])
    return True


def simplify_phis(block: Block) -> bool:
    """Remove the phis that are unused, have one value, or equal an earlier one."""
    changed = False
    phis = block.phis()
    compares = len(phis) > 1 and _WIDEST_COMPARED_PHI.allows(len(block.predecessors))
    seen: dict[object, Phi] = {}
    for phi in phis:
        same = phi.unique_value()
        if same is None and compares and phi.has_uses():
            key: object = tuple([phi.value_from(source) for source in block.predecessors])
            twin = seen.setdefault(key, phi)
            if twin is not phi:
                intersect_facts(twin, phi)
                same = twin
        if same is not None:
            phi.replace_all_uses_with(same)
        if not phi.has_uses():
            phi.erase()
            changed = True
    return changed


def bypass_if_empty(block: Block, context: Context) -> bool:
    """Send the predecessors of a block that only branches straight to its successor."""
    if block.first_non_phi() is not block.last:
        return False
    if not _MOST_EDGES_HANDED_ON.allows(len(block.predecessors)):
        # From the end of a chain of such blocks, or the edges that gather would move once for each.
        for later in reversed(_empty_blocks_after(block, context)):
            _bypass(later, context)
    return _bypass(block, context)


def _empty_blocks_after(block: Block, context: Context) -> list[Block]:
    chain: list[Block] = []
    later = jump_target(block)
    while later is not None and later not in context.chained and later not in context.headers:
        following = jump_target(later)
        if following is None or later.first_non_phi() is not later.last:
            break
        context.chained.add(later)
        chain.append(later)
        later = following
    return chain


def _bypass(block: Block, context: Context) -> bool:
    target = block.successors[0]
    is_header = block in context.headers
    if (
        context.options.keep_loops
        and len(block.predecessors) > 1
        and (is_header or target in context.headers)
    ):
        return False
    sources = bypassing_sources(block)
    if not sources or (is_header and len(sources) < len(distinct_blocks(block.predecessors))):
        return False
    context.hand_over(block, target)
    bypass(block, sources)
    return True


def _can_share(exit: Instruction) -> bool:
    previous = exit.previous
    if previous is not None and previous.opcode == op.BITCAST:
        previous = previous.previous
    if isinstance(previous, Call) and is_bound_to_return(previous):
        return False
    return not exit.operands or exit.operands[0].type is not TOKEN


def merge_exits(function: Function) -> None:
    """Give all returns one block, and all resumes, so that the code before them can be merged or speculated."""
    for opcode in (op.RET, op.RESUME):
        exits = [block.terminator for block in function.blocks if not block.successors]
        exits = [exit for exit in exits if exit.opcode == opcode and _can_share(exit)]
        exits = [
            exit for exit in exits if not exit.operands or exit.operands[0].type is exits[0].operands[0].type
        ]
        if len(exits) < 2:
            continue
        with CfgEdit(function):
            common = function.add_block(f"common.{op.NAMES[opcode]}")
            operands: list[Value] = []
            if exits[0].operands:
                phi = Builder(at_end=common).phi(exits[0].operands[0].type, f"{common.name}.op")
                for exit in exits:
                    phi.add_incoming(exit.operands[0], exit.block)
                operands.append(phi)
            merged = exits[0].clone(operands)
            merged.location = line_zero(merged.location)
            common.append(merged)
            for exit in exits:
                branch_always(exit.block, common)
