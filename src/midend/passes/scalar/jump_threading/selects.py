"""Turning a select into a branch, where that lets one of its arms be threaded."""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.idioms import conjunct, disjunct
from midend.edit.freezing import frozen
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.builder import Builder
from midend.ir.cfg_edit import CfgEdit, replace_terminator, split_block
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Phi, conditional_branch
from midend.ir.reporting import count
from midend.ir.types import I1
from midend.ir.value import Value
from midend.passes.scalar.jump_threading.context import Context, ends_in_jump
from midend.passes.scalar.jump_threading.outcomes import Destinations, Viewpoint

_UNFOLDING_COST: Final = 3


def _branch_like(select: Instruction, block: Block, join: Block) -> Block:
    """Make the block's jump to `join` a branch on the select's condition. Returns the new block of the true arm."""
    # A select on poison gives poison, but a branch on it is undefined behaviour.
    condition = frozen(select.operands[0], block.terminator, "cond.fr")
    arm = block.function.add_block("select.unfold", block)
    builder = Builder(at_end=arm)
    builder.location = select.location
    builder.branch(join)
    choice = conditional_branch(condition, arm, join)
    choice.location = select.location
    for name in ("prof", "unpredictable"):
        choice.set_metadata(name, select.get_metadata(name))
    replace_terminator(block, choice)
    count("Number of selects unfolded")
    return arm


def _is_choice_select(value: Value) -> bool:
    return (
        value.opcode == op.SELECT and value.operands[0].type is I1 and not value.operands[0].row.is_constant
    )


def unfold_incoming_select(block: Block, context: Context) -> bool:
    """Unfold selects that a phi brings to the terminator, if their arms do not fare alike."""
    tested = block.terminator.operands[0]
    if tested.opcode == op.ICMP or tested.opcode == op.FCMP:
        tested = tested.operands[0]
    elif block.terminator.opcode != op.SWITCH:
        return False
    if not isinstance(tested, Phi) or tested.parent is not block:
        return False
    if context.function.stated.sanitize_memory:
        return False
    destinations = Destinations(block.terminator)
    changed = False
    for source in block.predecessors.copy():
        select = tested.value_from(source)
        if not isinstance(select, Instruction) or not _is_choice_select(select) or not select.has_one_use():
            continue
        if select.parent is not source or not ends_in_jump(source):
            continue
        view = Viewpoint(context.ranges, block, source, block)
        view.supposed_phi = tested
        targets: list[Block | None] = []
        for index in range(1, 3):
            view.supposed_input = select.operands[index]
            target = destinations.of(view.condition())
            targets.append(None if target is None or context.is_loop_entry(target) else target)
        if targets[0] is targets[1] or context.copy_cost(block, block.terminator) > context.threshold:
            continue
        if not context.spend(_UNFOLDING_COST):
            break
        with CfgEdit(context.function):
            arm = _branch_like(select, source, block)
            for phi in block.phis():
                phi.add_incoming(select.operands[1] if phi is tested else phi.value_from(source), arm)
            tested.set_value_from(source, select.operands[2])
        select.erase()
        context.touch(source)
        changed = True
    return changed


def unfold_select_on_phi(block: Block, context: Context) -> bool:
    """Split the block at a select whose condition a constant input of one of its phis decides."""
    phi = block.first
    while isinstance(phi, Phi):
        select = _select_on(phi) if phi.type.is_int and _has_constant_input(phi) else None
        if select is not None and _is_worth_unfolding(select, context):
            with CfgEdit(context.function):
                join = split_block(select)
                arm = _branch_like(select, block, join)
                merged = Builder(select).phi(select.type, select.name)
                merged.add_incoming(select.operands[1], arm)
                merged.add_incoming(select.operands[2], block)
            select.replace_with(merged)
            context.touch_all([arm, join])
            return True
        phi = phi.next
    return False


def _has_constant_input(phi: Phi) -> bool:
    for value in phi.operands:
        if value.opcode == op.CONSTANT_INT:
            return True
    return False


def _select_on(phi: Phi) -> Instruction | None:
    for user in instruction_users(phi):
        condition: Value = phi
        if user.opcode == op.ICMP and user.has_one_use() and user.operands[1].opcode == op.CONSTANT_INT:
            condition = user
            user = instruction_users(user)[0]
        if user.parent is phi.parent and _is_choice_select(user) and user.operands[0] is condition:
            if conjunct(user) is None and disjunct(user) is None:
                return user
    return None


def _is_worth_unfolding(select: Instruction, context: Context) -> bool:
    if context.function.stated.sanitize_memory or context.is_header(select.block):
        return False
    return context.copy_cost(select.block, select) <= context.threshold and context.spend(_UNFOLDING_COST)
