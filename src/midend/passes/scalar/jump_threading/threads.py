"""The rewrites that remove a branch from some or all of the paths through it."""

from __future__ import annotations

from typing import Final

from midend.edit.ssa_repair import uses_outside
from midend.ir import opcodes as op
from midend.ir.block import Block, distinct_blocks
from midend.ir.cfg_edit import branch_always, can_redirect
from midend.ir.constants import const_bool
from midend.ir.deletion import erase_if_dead
from midend.ir.instruction import Instruction, as_instruction
from midend.ir.instructions import Phi
from midend.ir.reporting import MISSED, PASSED, count, remark, wants_remarks
from midend.ir.value import Value
from midend.passes.scalar.jump_threading.context import FORBIDDEN, Context, ends_in_jump
from midend.passes.scalar.jump_threading.duplication import Group, duplicate, replace_and_simplify
from midend.passes.scalar.jump_threading.outcomes import (
    Destinations,
    Viewpoint,
    is_undefined,
    repeats_frozen_test,
)
from midend.support.budget import Budget

_WIDEST_EARLIER_JOIN: Final = Budget("jump_threading.threads: widest earlier join", 16)


def fold_decided(block: Block, context: Context) -> bool:
    """Replace a terminator that always goes the same way."""
    target = block.unique_successor() or repeats_frozen_test(block)
    if target is None:
        fact = Viewpoint(context.ranges, block, None, block).condition()
        target = _quietest(block) if is_undefined(fact) else Destinations(block.terminator).of(fact)
    if target is not None:
        _fold(block, target, context)
    return target is not None


def _quietest(block: Block) -> Block:
    """The successor with the fewest predecessors: cutting the other edges simplifies the most phis."""
    best = block.successors[0]
    for successor in block.successors:
        if len(successor.predecessors) < len(best.predecessors):
            best = successor
    return best


def _fold(block: Block, target: Block, context: Context) -> None:
    terminator = block.terminator
    condition = terminator.operands[0]
    count("Number of terminators folded")
    if terminator.opcode == op.BR and block.unique_successor() is None:
        if isinstance(condition, Instruction) and condition.parent is block:
            # Uses beyond the block come after the branch, which would have been undefined on poison.
            for use in uses_outside(condition):
                context.touch(as_instruction(use.user).block)
                use.user.set_operand(use.index, const_bool(target is block.successors[0]))
    context.touch_all(block.successors)
    dying = [each for each in block.successors if each is not target and len(each.predecessors) == 1]
    for each in dying:
        context.touch_all(each.successors)
    branch_always(block, target)
    erase_if_dead(condition)


def thread_edges(block: Block, context: Context) -> bool:
    """Send the predecessors that decide the terminator straight to their successor, in groups."""
    destinations = Destinations(block.terminator)
    decided: dict[Block, list[Block]] = {}
    indifferent: list[Block] = []
    undecided = 0
    for source in distinct_blocks(block.predecessors):
        fact = Viewpoint(context.ranges, block, source, block).condition()
        target = destinations.of(fact)
        if target is not None:
            decided.setdefault(target, []).append(source)
        elif is_undefined(fact):
            indifferent.append(source)
        else:
            undecided += 1
    if not decided and not indifferent:
        return False
    popular = _most_popular(decided) if decided else _quietest(block)
    decided.setdefault(popular, []).extend(indifferent)
    if undecided == 0 and len(decided) == 1:
        _fold(block, popular, context)
        return True
    cost = context.copy_cost(block, block.terminator)
    if cost > context.threshold:
        _explain_cost(block, cost, context)
        return False
    groups: list[Group] = []
    for target, sources in decided.items():
        movable = [source for source in sources if can_redirect(source)]
        # A second way into a header would give its loop another latch, or another entry.
        if context.is_loop_entry(target) or not movable or not context.spend(cost):
            movable = []
        else:
            groups.append(Group(movable, target))
        undecided += len(sources) - len(movable)
    if not groups:
        return False
    # If nothing else comes here, the block itself serves the last group.
    last = groups.pop().target if undecided == 0 else None
    _report(block, groups)
    duplicate(block, groups, context)
    if last is not None:
        _fold(block, last, context)
    return True


def _most_popular(decided: dict[Block, list[Block]]) -> Block:
    targets = list(decided)
    best = targets[0]
    for target in targets:
        if len(decided[target]) > len(decided[best]):
            best = target
    return best


def _report(block: Block, groups: list[Group]) -> None:
    count("Number of jumps threaded", len(groups))
    if wants_remarks():
        for group in groups:
            if group.target is not None:
                sources = ", ".join([source.label() for source in group.sources])
                message = f"threaded {sources} past {block.label()} to {group.target.label()}"
                remark(PASSED, "Threaded", block.terminator, message)


def _explain_cost(block: Block, cost: int, context: Context) -> None:
    if wants_remarks():
        reason = f"a copy costs more than the threshold of {context.threshold}"
        if cost == FORBIDDEN:
            reason = "it holds something that must not be copied"
        remark(MISSED, "NotThreaded", block.terminator, f"did not thread past {block.label()}: {reason}")


def thread_two_blocks(block: Block, context: Context) -> bool:
    """Thread a block with one predecessor, if one way into that predecessor decides it. Both are copied."""
    middle = block.single_predecessor()
    if middle is None or not (
        1 < len(middle.predecessors) and _WIDEST_EARLIER_JOIN.allows(len(middle.predecessors))
    ):
        return False
    if middle.terminator.opcode != op.BR or len(middle.successors) != 2 or block.terminator.opcode != op.BR:
        return False
    cost = context.copy_cost(block, block.terminator) + context.copy_cost(middle, middle.terminator)
    if cost > context.threshold or context.is_header(middle):
        return False
    destinations = Destinations(block.terminator)
    decided: dict[Block, list[Block]] = {}
    for source in distinct_blocks(middle.predecessors):
        if can_redirect(source):
            target = destinations.of(Viewpoint(context.ranges, block, source, middle).condition())
            if target is not None:
                decided.setdefault(target, []).append(source)
    for target, sources in decided.items():
        if len(sources) > 1 or middle.unique_predecessor() is not None or context.is_loop_entry(target):
            continue
        if context.is_loop_entry(middle.successors[1 if middle.successors[0] is block else 0]):
            continue
        if context.spend(cost):
            groups = [Group(duplicate(middle, [Group(sources, None)], context), target)]
            _report(block, groups)
            duplicate(block, groups, context)
            return True
    return False


def _leads_to_header(block: Block, context: Context) -> bool:
    for successor in block.successors:
        if context.is_loop_entry(successor):
            return True
    return False


def split_on_xor(block: Block, context: Context) -> bool:
    """A branch on `a ^ b` is a branch on b or its negation, for the predecessors that know a."""
    xor = block.terminator.operands[0]
    if (
        xor.opcode != op.XOR
        or not isinstance(xor, Instruction)
        or xor.parent is not block
        or not block.has_phis()
    ):
        return False
    if xor.operands[0].row.is_constant or xor.operands[1].row.is_constant:
        return False
    sources = distinct_blocks(block.predecessors)
    for side in range(2):
        # The predecessors for which it is false, true, and free to choose.
        sorts: list[list[Block]] = [[], [], []]
        for source in sources:
            fact = Viewpoint(context.ranges, block, source, block).fact(xor.operands[side])
            truth = fact.truth()
            if truth is not None or is_undefined(fact):
                sorts[2 if truth is None else int(truth)].append(source)
        value = len(sorts[1]) > len(sorts[0])
        chosen = sorts[int(value)] + sorts[2]
        if len(chosen) == len(sources):
            if value:
                xor.set_operand(side, const_bool(True))
            else:
                replace_and_simplify(xor, xor.operands[1 - side], context)
            return True
        chosen = [source for source in chosen if can_redirect(source)]
        if chosen:
            group = Group(chosen, None)
            group.known[xor.operands[side]] = const_bool(value)
            return _copy_branch(block, group, context)
    return False


def split_on_phi(block: Block, context: Context) -> bool:
    """Move a branch on a phi into a predecessor, where it is a branch on a comparison and needs no boolean."""
    condition = block.terminator.operands[0]
    phi: Value = condition.operands[0] if condition.opcode == op.FREEZE else condition
    if not isinstance(phi, Phi) or phi.parent is not block:
        return False
    for source in block.predecessors:
        if ends_in_jump(source):
            return _copy_branch(block, Group([source], None), context)
    return False


def _copy_branch(block: Block, group: Group, context: Context) -> bool:
    cost = context.copy_cost(block, block.terminator)
    if cost > context.threshold or _leads_to_header(block, context) or not context.spend(cost):
        return False
    count("Number of branch blocks duplicated to eliminate phi")
    duplicate(block, [group], context)
    return True
