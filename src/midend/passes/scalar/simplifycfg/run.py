"""`simplifycfg`: local rewrites of blocks and branches, repeated where something has changed.

Each sweep visits the blocks that are next to a change of the sweep before. No rewrite needs a dominator tree.
"""

from __future__ import annotations

from typing import Final

from midend.cfg.order import reverse_postorder
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.function import Function
from midend.ir.instructions import Switch
from midend.ir.reporting import count
from midend.passes.scalar.simplifycfg import (
    blocks,
    branches,
    cases,
    common_code,
    dead_ends,
    speculation,
    switches,
    tables,
    unwinding,
)
from midend.passes.scalar.simplifycfg.context import Context
from midend.passes.scalar.simplifycfg.context import Options as Options
from midend.support.budget import Budget

# Real code settles in three or four. The limit keeps the time linear where each sweep enables one more rewrite.
_MOST_SWEEPS: Final = Budget("simplifycfg: most sweeps", 24)


def run(function: Function, options: Options) -> None:
    for block in function.blocks:
        if not block.erased:
            dead_ends.cut_at_certain_end(block)
    blocks.merge_exits(function)
    context = Context(function, options)
    pending = reverse_postorder(function)
    for _ in range(_MOST_SWEEPS.size):
        epoch = function.epoch
        for block in pending:
            if not block.erased and _simplify(block, context):
                count("Number of blocks simplified")
        if function.epoch == epoch:
            return
        pending = [block for block in function.blocks if _is_near_change(block, epoch)]
    _MOST_SWEEPS.run_out()


def _is_near_change(block: Block, epoch: int) -> bool:
    if block.changed_at > epoch:
        return True
    for other in block.successors:
        if other.changed_at > epoch:
            return True
        if len(other.successors) == 1 and other.successors[0].changed_at > epoch:
            return True
    for other in block.predecessors:
        if other.changed_at > epoch:
            return True
    return False


def _simplify(block: Block, context: Context) -> bool:
    changed = False
    if block.has_phis():
        changed = blocks.simplify_phis(block)
        if dead_ends.cut_undefined_edges(block):
            return True
        if block.erased:
            return True
    changed = branches.fold_decided(block) or changed
    while not block.erased and blocks.absorb_successor(block, context):
        branches.fold_decided(block)
        changed = True
    if block.erased:
        return True
    if context.options.sink_common_insts and common_code.sink(block, context):
        return True
    return _simplify_terminator(block, context) or changed


def _simplify_terminator(block: Block, context: Context) -> bool:
    terminator = block.terminator
    opcode = terminator.opcode
    if opcode == op.BR and not terminator.operands:
        return blocks.bypass_if_empty(block, context) or cases.absorb_default_test(block)
    if opcode == op.BR:
        return context.options.simplify_cond_branch and (
            branches.fold_implied(block)
            or cases.use_predecessor_test(block, context)
            or cases.switch_from_comparisons(block)
            or branches.fold_into_predecessors(block, context)
            or common_code.hoist(block, context)
            or speculation.branch_to_selects(block, context)
            or branches.thread_constant_phi(block, context)
        )
    if isinstance(terminator, Switch):
        return (
            cases.use_predecessor_test(block, context)
            or switches.simplify_switch(terminator, context)
            or tables.switch_to_values(terminator, context)
            or common_code.hoist(block, context)
        )
    if opcode == op.UNREACHABLE:
        return dead_ends.avoid_unreachable(block)
    if opcode == op.RESUME:
        return unwinding.remove_empty_cleanups(block)
    return False
