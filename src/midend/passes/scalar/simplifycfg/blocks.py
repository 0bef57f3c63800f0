"""Merging blocks, bypassing empty ones, and tidying phis."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.block import Block, distinct_blocks
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.cfg_edit import (
    CfgEdit,
    branch_always,
    can_merge_into_predecessor,
    can_redirect,
    merge_into_predecessor,
    redirect_edges,
)
from midend.ir.debug_info import line_zero
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.stated_facts import intersect_facts
from midend.ir.types import TOKEN
from midend.ir.value import Value
from midend.passes.scalar.simplifycfg.context import Context, is_closed

# Bypassing a block gives each phi of its successor an entry for each predecessor.
_MOST_NEW_ENTRIES: Final = 1000
_WIDEST_COMPARED_PHI: Final = 32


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
    compares = len(phis) > 1 and len(block.predecessors) <= _WIDEST_COMPARED_PHI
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


def _value_through(phi: Phi, middle: Block, source: Block) -> Value:
    """What a phi gets when control comes from `source` through `middle`."""
    value = phi.value_from(middle)
    return value.value_from(source) if isinstance(value, Phi) and value.parent is middle else value


def _can_skip(source: Block, middle: Block, target: Block, phis: list[Phi]) -> bool:
    if not can_redirect(source):
        return False
    # One branch cannot carry the metadata of two loops.
    if middle.terminator.get_metadata("llvm.loop") is not None:
        if source.terminator.get_metadata("llvm.loop") is not None:
            return False
    if phis and source.edge_count(target):
        for phi in phis:
            if phi.value_from(source) is not _through_poison(phi, middle, source):
                if phi.value_from(source).opcode != op.POISON:
                    return False
    return True


def _through_poison(phi: Phi, middle: Block, source: Block) -> Value:
    """As `_value_through`; but poison may be anything, so it agrees with the direct edge."""
    value = _value_through(phi, middle, source)
    return phi.value_from(source) if value.opcode == op.POISON and phi.index_of(source) >= 0 else value


def bypass_if_empty(block: Block, context: Context) -> bool:
    """Send the predecessors of a block that only branches straight to its successor."""
    target = block.successors[0]
    if (
        block.first_non_phi() is not block.last
        or target is block
        or block.is_entry
        or block.has_address_taken()
    ):
        return False
    if context.options.keep_loops and len(block.predecessors) > 1:
        if block in context.headers or target in context.headers:
            return False
    for own in block.phis():
        if not is_closed(own):
            return False
    phis = target.phis()
    if len(phis) > 1 and (len(block.predecessors) - 1) * len(phis) > _MOST_NEW_ENTRIES:
        return False
    sources = distinct_blocks(block.predecessors)
    movable = [source for source in sources if _can_skip(source, block, target, phis)]
    if not movable or (len(movable) < len(sources) and block in context.headers):
        return False
    context.hand_over(block, target)
    loop = block.terminator.get_metadata("llvm.loop")
    with CfgEdit(context.function):
        for source in movable:
            edges = redirect_edges(source, block, target)
            for phi in phis:
                value = _through_poison(phi, block, source)
                phi.set_value_from(source, value)
                for _ in range(edges):
                    phi.add_incoming(value, source)
            if loop is not None:
                source.terminator.set_metadata("llvm.loop", loop)
    return True


def _can_share(exit: Instruction) -> bool:
    previous = exit.previous
    if previous is not None and previous.opcode == op.BITCAST:
        previous = previous.previous
    if isinstance(previous, Call) and (
        previous.tail == "musttail" or previous.intrinsic == "experimental.deoptimize"
    ):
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
