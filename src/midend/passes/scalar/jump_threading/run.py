"""Jump threading: a predecessor that decides a block's terminator goes straight to the successor.

Every edit removes the blocks that it cuts off before the next question is asked, so no instruction is ever its own
operand, and nothing here guards against one. The pass uses no dominator tree. It never copies a loop header or
adds an edge to one, so it neither peels a loop nor makes one irreducible.

It ends because each rewrite lowers the pair (allowance, size), in that order. The allowance is linear in the number
of blocks; each copy, unfolded select, moved load and bypass spends some. Every other rewrite removes an edge, an
instruction or an operand that is not constant, and adds none. A block is looked at again only after a rewrite.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.memory.alias import AliasAnalysis
from midend.cfg.order import reverse_postorder
from midend.edit.bypassing import bypass, bypassing_sources
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.cfg_edit import can_merge_into_predecessor, merge_into_predecessor
from midend.ir.deletion import erase_if_dead
from midend.ir.function import Function
from midend.passes.scalar.jump_threading.context import Context, ends_in_jump, is_choice
from midend.passes.scalar.jump_threading.duplication import replace_and_simplify
from midend.passes.scalar.jump_threading.loads import remove_redundant_load
from midend.passes.scalar.jump_threading.selects import unfold_incoming_select, unfold_select_on_phi
from midend.passes.scalar.jump_threading.threads import (
    fold_decided,
    split_on_phi,
    split_on_xor,
    thread_edges,
    thread_two_blocks,
)
from midend.support.budget import Budget

# A block with more predecessors is not bypassed: a chain of such would move the same edges again and again.
_WIDEST_BYPASS: Final = Budget("jump_threading: widest bypass", 64)
# After a rewrite, a block with more predecessors waits for the next round, in which many changes are seen at once.
_WIDEST_RETRY: Final = Budget("jump_threading: widest retry", 16)


class Options:
    # The most that the copy of a block may cost: 1 for a plain instruction, and 4 for a call.
    threshold: int = 6


def run(function: Function, options: Options) -> None:
    if function.block_count < 2:
        return
    context = Context(function, options.threshold)
    aliases = AliasAnalysis(function)
    blocks = reverse_postorder(function)
    while blocks:
        for block in blocks:
            if not block.erased:
                _visit(block, context, aliases)
        blocks = sorted([block for block in context.touched if not block.erased], key=_rank)
        context.touched = {}


def _rank(block: Block) -> int:
    return block.rank


def _visit(block: Block, context: Context, aliases: AliasAnalysis) -> None:
    context.touched.pop(block, None)
    while True:
        _remove_idle_phis(block, context)
        if can_merge_into_predecessor(block):
            source = block.predecessors[0]
            merge_into_predecessor(block)
            block = source
        elif not _rewrite(block, context, aliases):
            break
        elif not _WIDEST_RETRY.allows(len(block.predecessors)):
            context.touch(block)
            return
    if ends_in_jump(block):
        _bypass(block, context)


def _remove_idle_phis(block: Block, context: Context) -> None:
    if block.has_phis():
        for phi in block.phis():
            if not phi.erased and not erase_if_dead(phi):
                value = phi.unique_value()
                if value is not None:
                    replace_and_simplify(phi, value, context)


def _rewrite(block: Block, context: Context, aliases: AliasAnalysis) -> bool:
    terminator = block.terminator
    joins = block.unique_predecessor() is None and not block.is_entry
    if is_choice(terminator):
        if fold_decided(block, context):
            return True
        if remove_redundant_load(block, context, aliases):
            return True
        if not joins:
            return thread_two_blocks(block, context)
        if context.is_header(block):
            return False
        if thread_edges(block, context) or unfold_incoming_select(block, context):
            return True
        if terminator.opcode == op.BR and (split_on_xor(block, context) or split_on_phi(block, context)):
            return True
    return joins and unfold_select_on_phi(block, context)


def _bypass(block: Block, context: Context) -> None:
    target = block.successors[0]
    if block.first_non_phi() is not block.last or not _WIDEST_BYPASS.allows(len(block.predecessors)):
        return
    if context.is_header(block) or context.is_loop_entry(target):
        return
    sources = bypassing_sources(block)
    if sources and context.spend(0):
        bypass(block, sources)
        context.touch_all([source for source in sources if len(source.successors) <= 2] + [block, target])
