"""Two-way branches: deciding them, and folding one into the branch before it."""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.idioms import not_operand
from midend.analysis.facts.values import implies, implies_poison
from midend.edit.cloning import add_entries_like, clone_body, entry_values
from midend.edit.motion import done, speculate, speculative_copy
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.block import Block, distinct_blocks
from midend.ir.branch_weights import branch_weights, set_branch_weights
from midend.ir.builder import Builder
from midend.ir.cfg_edit import CfgEdit, can_redirect, decided_successor, redirect_edges
from midend.ir.constants import BlockAddress, ConstantInt, is_undef_or_poison
from midend.ir.deletion import erase_if_dead
from midend.ir.effects import can_duplicate
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, Phi, branch, conditional_branch, unreachable
from midend.ir.loop_identity import (
    joint_loop_identity,
    set_loop_identity,
)
from midend.ir.value import Value
from midend.passes.scalar.simplifycfg.context import (
    Context,
    branch_on_select,
    can_run_early,
    cost,
    decide,
    is_closed,
    is_rarely_taken,
    is_two_way,
    replace_choice,
)

_FARTHEST_IMPLICATION: Final = 3
_LONGEST_COPIED_BLOCK: Final = 10
_MOST_SELECTS: Final = 2


def fold_decided(block: Block) -> bool:
    """Simplify a terminator whose operand is constant, or that has only one place to go."""
    terminator = block.terminator
    opcode = terminator.opcode
    if not op.ROWS[opcode].is_branch or not terminator.operands:
        return False
    choice = terminator.operands[0]
    target = block.unique_successor()
    if isinstance(choice, ConstantInt):
        target = decided_successor(terminator, choice)
    elif isinstance(choice, BlockAddress):
        target = choice.block if block.edge_count(choice.block) else None
    if target is not None:
        decide(block, target)
    elif is_undef_or_poison(choice) or isinstance(choice, BlockAddress) or not block.successors:
        replace_choice(block, unreachable())
    elif opcode == op.INDIRECTBR and choice.opcode == op.SELECT:
        return _branch_on_addresses(block, choice)
    else:
        return False
    return True


def _branch_on_addresses(block: Block, select: Value) -> bool:
    targets = [arm.block for arm in select.operands[1:] if isinstance(arm, BlockAddress)]
    if len(targets) != 2 or not block.edge_count(targets[0]) or not block.edge_count(targets[1]):
        return False
    branch_on_select(block, select, targets[0], targets[1])
    return True


def fold_implied(block: Block) -> bool:
    """Decide a branch by one just before it."""
    condition = block.terminator.operands[0]
    reached = block
    for _ in range(_FARTHEST_IMPLICATION):
        source = reached.single_predecessor()
        if source is None:
            return False
        earlier = source.terminator
        if is_two_way(earlier):
            outcome = implies(earlier.operands[0], source.successors[0] is reached, condition)
            if outcome is not None:
                decide(block, block.successors[0 if outcome else 1])
                return True
        reached = source
    return False


def _negation(condition: Value, builder: Builder) -> Value:
    inner = not_operand(condition)
    if inner is not None:
        return inner
    if isinstance(condition, Compare):
        left, right = condition.operands
        inverse = predicates.inverse(condition.predicate)
        return builder.compare(
            inverse, left, right, condition.flags, condition.name and condition.name + ".not"
        )
    return builder.not_(condition)


def _extra_cost(block: Block, limit: int) -> int:
    """What the block costs beyond its condition and branch; above the limit if it cannot run early."""
    condition = block.terminator.operands[0]
    total = 0
    instruction = block.first_non_phi()
    for _ in range(_LONGEST_COPIED_BLOCK):
        following = instruction.next
        if following is None:
            return total
        if instruction is not condition:
            total += cost(instruction)
        if total > limit or not can_run_early(instruction):
            break
        instruction = following
    return limit + 1


def _is_self_contained(block: Block) -> bool:
    instruction = block.first
    while instruction is not None:
        if not is_closed(instruction):
            return False
        instruction = instruction.next
    return True


def fold_into_predecessors(block: Block, context: Context) -> bool:
    """`br a, common, block` then `br b, common, other` is `br (a || b), common, other`."""
    if block in context.headers or block.edge_count(block):
        return False
    sources = [source for source in block.predecessors if _shared_edge(source, block) >= 0]
    if not sources:
        return False
    limit = context.options.bonus_inst_threshold
    if _extra_cost(block, limit) * len(sources) > limit:
        return False
    alone = len(block.predecessors) == 1
    if not alone and not _is_self_contained(block):
        return False
    changed = False
    for source in sources:
        if not block.erased and not source.erased and _shared_edge(source, block) >= 0:
            changed = _fold_into(source, block, alone) or changed
    return changed


def _shared_edge(source: Block, block: Block) -> int:
    """Which edge of a two-way predecessor goes where one of the block's does; -1 if none."""
    if is_two_way(source.terminator):
        index = 1 if source.successors[0] is block else 0
        common = source.successors[index]
        if common is not block and (common is block.successors[0] or common is block.successors[1]):
            return -1 if is_rarely_taken(source.terminator, 1 - index) else index
    return -1


def _fold_into(source: Block, block: Block, alone: bool) -> bool:
    first, second = source.terminator, block.terminator
    index = _shared_edge(source, block)
    common = source.successors[index]
    position = 0 if block.successors[0] is common else 1
    other = block.successors[1 - position]
    mapping = entry_values(block, source)
    differing: list[Phi] = []
    for phi in common.phis():
        value = phi.value_from(block)
        if phi.value_from(source) is not mapping.get(value, value):
            differing.append(phi)
    if other is common or len(differing) > (_MOST_SELECTS if block.first is second else 0):
        return False
    with CfgEdit(block.function):
        if alone:
            for phi in block.phis():
                phi.replace_with(mapping[phi])
        for instruction in block.instructions:
            if instruction is not second and instruction.opcode != op.PHI:
                _run_early(instruction, first, mapping, alone)
        builder = Builder(first)
        earlier = first.operands[0]
        for phi in differing:
            arms = [phi.value_from(source), phi.value_from(block)]
            phi.set_value_from(source, builder.select(earlier, arms[index], arms[1 - index]))
        if index != position:
            earlier = _negation(earlier, builder)
        later = mapping.get(second.operands[0], second.operands[0])
        # Poison in the later condition must not count when the earlier decides, unless it cannot be alone.
        if implies_poison(later, earlier):
            joined = builder.binary(op.AND if position else op.OR, earlier, later, 0, "or.cond")
        else:
            joined = builder.logical_and(earlier, later) if position else builder.logical_or(earlier, later)
            joined.name = "or.cond"
        merged = conditional_branch(joined, block.successors[0], block.successors[1])
        set_branch_weights(merged, _joined_weights(first, index, second, position))
        identity = joint_loop_identity(source, block)
        add_entries_like(other, block, source, mapping)
        replace_choice(source, merged)
        set_loop_identity(merged, identity)
    return True


def _run_early(
    instruction: Instruction, position: Instruction, mapping: dict[Value, Value], move: bool
) -> None:
    if move:
        done(speculate(instruction, position))
    else:
        operands = [mapping.get(operand, operand) for operand in instruction.operands]
        mapping[instruction] = speculative_copy(instruction, operands, position)


def _joined_weights(first: Instruction, index: int, second: Instruction, position: int) -> list[int] | None:
    earlier, later = branch_weights(first), branch_weights(second)
    if earlier is None and later is None:
        return None
    earlier, later = earlier or [1, 1], later or [1, 1]
    common = earlier[index] * sum(later) + earlier[1 - index] * later[position]
    other = earlier[1 - index] * later[1 - position]
    return [other, common] if position else [common, other]


def _known_outcome(condition: Value, source: Block, block: Block) -> int:
    """The edge that the block takes when it is entered from `source`; -1 if that is not known."""
    if isinstance(condition, Instruction) and condition.parent is block:
        value = condition.value_from(source) if isinstance(condition, Phi) else None
        return 1 - value.value if isinstance(value, ConstantInt) else -1
    earlier = source.terminator
    if is_two_way(earlier) and earlier.operands[0] is condition and source.unique_successor() is None:
        return 0 if source.successors[0] is block else 1
    return -1


def thread_constant_phi(block: Block, context: Context) -> bool:
    """Send the predecessors that decide a short block's branch through a copy of it."""
    terminator = block.terminator
    if len(block.predecessors) < 2 or block in context.headers:
        return False
    condition = terminator.operands[0]
    sources = [source for source in block.predecessors if _known_outcome(condition, source, block) >= 0]
    if not sources or not _is_cheap_to_copy(block):
        return False
    changed = False
    function = block.function
    with CfgEdit(function):
        for source in distinct_blocks(sources):
            target = block.successors[_known_outcome(condition, source, block)]
            if (
                target is block
                or not can_redirect(source)
                or (changed and block.first_non_phi() is not terminator)
            ):
                continue
            copy = function.add_block(target.name and target.name + ".critedge", source)
            mapping = entry_values(block, source)
            copies = clone_body(block, mapping, copy, terminator)
            Builder(at_end=copy).insert(branch(target)).location = terminator.location
            add_entries_like(target, block, copy, mapping)
            redirect_edges(source, block, copy)
            for instruction in reversed(copies):
                erase_if_dead(instruction)
            changed = True
    return changed


def _is_cheap_to_copy(block: Block) -> bool:
    instruction: Instruction | None = block.first_non_phi()
    for _ in range(_LONGEST_COPIED_BLOCK):
        if instruction is None:
            return _is_self_contained(block)
        if not can_duplicate(instruction) or instruction.row.is_pad:
            break
        instruction = instruction.next
    return False
