"""Turns a short `if` or `if`-`else` into selects, by running both arms."""

from __future__ import annotations

from typing import Final

from midend.edit.motion import done, run_unconditionally, speculate
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.builder import Builder
from midend.ir.cfg_edit import CfgEdit
from midend.ir.effects import WRITES, effects, why_pinned
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi, Store
from midend.ir.loop_identity import (
    joint_loop_identity,
    set_loop_identity,
)
from midend.ir.schema import metadata as md
from midend.ir.stated_facts import copy_metadata
from midend.ir.types import TOKEN
from midend.ir.value import Value
from midend.passes.scalar.simplifycfg.context import (
    Context,
    can_run_early,
    cost,
    decide,
    is_rarely_taken,
    jump_target,
)
from midend.support.budget import Budget

# The cost of the arms, and the number of selects: where the join block goes away too, and where it stays.
_BUDGET: Final = 4
_MOST_SELECTS: Final = 3
_SHARED_JOIN_BUDGET: Final = 2
_LONGEST_ARM: Final = Budget("simplifycfg.speculation: longest arm", 10)


def _arm_target(arm: Block) -> Block | None:
    if len(arm.predecessors) != 1 or arm.has_phis() or arm.has_address_taken():
        return None
    return jump_target(arm)


def _earlier_store(store: Store, head: Block) -> Store | None:
    """A store to the same place just before the branch, which shows that storing there again is harmless."""
    earlier = head.terminator.previous
    for _ in range(_LONGEST_ARM.size):
        if earlier is None:
            break
        if isinstance(earlier, Store) and earlier.pointer is store.pointer:
            fits = earlier.value.type is store.value.type and earlier.alignment >= store.alignment
            return (
                earlier if fits and earlier.is_simple and store.is_simple and not why_pinned(store) else None
            )
        if effects(earlier) & WRITES:
            break
        earlier = earlier.previous
    else:
        _LONGEST_ARM.run_out()
    return None


def _arm_cost(arm: Block, head: Block, may_store: bool) -> int:
    total = 0
    instruction = arm.first_non_phi()
    for _ in range(_LONGEST_ARM.size):
        following = instruction.next
        if following is None:
            return total
        if isinstance(instruction, Store):
            if not may_store or following is not arm.last or _earlier_store(instruction, head) is None:
                break
        elif not can_run_early(instruction):
            break
        total += cost(instruction)
        instruction = following
    else:
        _LONGEST_ARM.run_out()
    return _BUDGET + 1


def branch_to_selects(head: Block, context: Context) -> bool:
    choice = head.terminator
    if_true, if_false = head.successors
    after_true, after_false = _arm_target(if_true), _arm_target(if_false)
    if after_true is not None and after_true is after_false:
        join, sources = after_true, [if_true, if_false]
    elif after_true is if_false:
        join, sources = if_false, [if_true, head]
    elif after_false is if_true:
        join, sources = if_true, [head, if_false]
    else:
        return False
    if join is head or not context.options.speculate_blocks:
        return False
    total = 0
    for index, arm in enumerate(sources):
        if arm is not head:
            total += _arm_cost(arm, head, head in sources)
            if total > _BUDGET or is_rarely_taken(choice, index):
                return False
    phis = join.phis()
    differing = [phi for phi in phis if phi.value_from(sources[0]) is not phi.value_from(sources[1])]
    if len(join.predecessors) == 2:
        if len(differing) > _MOST_SELECTS:
            return False
    elif total + len(differing) > _SHARED_JOIN_BUDGET + 1 or (total and head not in sources):
        return False
    for phi in differing:
        if phi.type is TOKEN:
            return False
    with CfgEdit(context.function):
        for index, arm in enumerate(sources):
            if arm is not head:
                _run_always(arm, choice, index)
        for phi in phis:
            value = _choose(choice, phi, phi.value_from(sources[0]), phi.value_from(sources[1]))
            if head in sources:
                phi.set_value_from(head, value)
            else:
                phi.add_incoming(value, head)
        identity = joint_loop_identity(sources[0], sources[1])
        decide(head, join)
        set_loop_identity(head.terminator, identity)
    return True


def _run_always(arm: Block, choice: Instruction, index: int) -> None:
    last = arm.terminator.previous
    earlier = _earlier_store(last, choice.block) if isinstance(last, Store) else None
    for instruction in arm.instructions[:-1]:
        if isinstance(instruction, Store):
            assert earlier is not None
            values = [instruction.value, earlier.value]
            instruction.set_operand(0, _choose(choice, None, values[index], values[1 - index]))
            run_unconditionally(instruction, choice)
        else:
            done(speculate(instruction, choice))


def _choose(choice: Instruction, phi: Phi | None, if_true: Value, if_false: Value) -> Value:
    if if_true is if_false or if_false.opcode == op.POISON:
        return if_true
    if if_true.opcode == op.POISON:
        return if_false
    select = Builder(choice).select(choice.operands[0], if_true, if_false)
    copy_metadata(choice, select, md.ABOUT_CHOICE)
    if phi is not None:
        select.name = phi.name
        select.set_flags(phi.flags)
    return select
