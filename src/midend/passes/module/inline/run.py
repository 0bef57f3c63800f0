"""`inline`: inlines calls whose cost is under a threshold, bottom-up, so that callees are already simplified.

A call that inlining brings in is looked at again only if it knows more than it did in the callee. It is never
inlined if its callee is among those that brought it in, so the process ends.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.calls.call_graph import calls_in
from midend.cfg.loops import loops
from midend.edit.inlining.inline import inline_call
from midend.edit.inlining.legality import obstacle_at_call, obstacle_in_body
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.branch_weights import branch_weights
from midend.ir.call import Call
from midend.ir.function import Function
from midend.ir.reachability import remove_unreachable_blocks
from midend.ir.reporting import MISSED, PASSED, count, remark, wants_remarks
from midend.passes.module.inline.cost import PROHIBITIVE, inlining_cost, points_to_slot
from midend.support.budget import Budget

_COLD_THRESHOLD: Final = 45
_BRANCHES_ABOVE: Final = 3
_SIZE_THRESHOLD: Final = 50
_MINIMUM_SIZE_THRESHOLD: Final = 5
# Inlining the only call of a local function adds nothing, since the function then goes. LLVM allows ten times
# this, but a larger body gains little from losing its call, and would be optimized again at each level.
_LAST_CALL_BONUS: Final = 1500
_STACK_LIMIT: Final = 1 << 20
_RECURSIVE_STACK_LIMIT: Final = 1024
# Inlining reads the whole callee, however little of it the arguments leave.
_MOST_SHARED_BLOCKS: Final = 512
_DEEPEST_HISTORY: Final = Budget("inline: deepest history", 8)
# How many calls may be inlined in the wake of one of the caller's own. Depth alone would allow exponentially many.
_MOST_FOLLOWERS: Final = Budget("inline: most followers", 64)


class Options:
    threshold: int = 225
    hint_threshold: int = 325
    # For a call two loops deep, of a `hot` function, or with a hint, a slot and a number; 0 makes those like any other.
    hot_threshold: int = 0
    only_mandatory: bool = False


def run(component: list[Function], options: Options) -> None:
    for caller in component:
        if not caller.erased and not caller.stated.optnone:
            _inline_into(caller, component, options)


def _inline_into(caller: Function, component: list[Function], options: Options) -> None:
    calls = calls_in(caller)
    recursive = len(component) > 1 or len([call for call in calls if call.callee is caller]) > 0
    stack_limit = _RECURSIVE_STACK_LIMIT if recursive else _STACK_LIMIT
    # Last first, so that splitting a block moves each instruction once.
    pending: list[tuple[Call, list[Function]]] = [(call, []) for call in calls if not call.intrinsic]
    hot = {call for call, _ in pending if options.hot_threshold and _is_hot(call)}
    followers = 0
    while pending:
        call, history = pending.pop()
        if history and not _MOST_FOLLOWERS.has_room(followers) and not call.stated.alwaysinline:
            continue
        callee = None if call.erased else call.called_function
        if callee is None or callee.is_declaration or callee in history:
            continue
        obstacle = _decide(call, callee, options, stack_limit, call in hot)
        if wants_remarks():
            message = f"{callee.label()} is {'not ' if obstacle else ''}inlined into {caller.label()}"
            if obstacle:
                remark(MISSED, "NotInlined", call, f"{message}: {obstacle}")
            else:
                remark(PASSED, "Inlined", call, message)
        if obstacle:
            continue
        followers = followers + 1 if history else 0
        remove_unreachable_blocks(callee)
        for original, copy in inline_call(call, callee):
            if _DEEPEST_HISTORY.has_room(len(history)) and not copy.intrinsic and _knows_more(copy, original):
                pending.append((copy, [*history, callee]))
        count("Number of calls inlined")
        if callee.is_discardable and not callee.has_uses() and (callee.comdat is None or callee.is_local):
            callee.module.erase([callee])
            count("Number of functions deleted because all callers were found")


def _knows_more(copy: Call, original: Call) -> bool:
    for new, old in zip(copy.operands, original.operands):
        if new is not old and (new.row.is_constant or (points_to_slot(new) and not points_to_slot(old))):
            return True
    return False


def _decide(call: Call, callee: Function, options: Options, stack_limit: int, is_hot: bool) -> str:
    """Why the call is not to be inlined; empty if it is."""
    if call.attributes.function.noinline:
        return "the call is `noinline`"
    if not call.stated.alwaysinline:
        if callee.stated.noinline or callee.stated.optnone:
            return "it is `noinline`"
        if options.only_mandatory:
            return "it is not `alwaysinline`"
        if callee.block_count > _MOST_SHARED_BLOCKS and not callee.has_one_use():
            return "it is too large"
        threshold = _threshold(call, callee, options, is_hot)
        cost = inlining_cost(call, callee, threshold, stack_limit)
        if cost == PROHIBITIVE:
            return "it needs too much of the stack, or a varying amount"
        if cost >= max(threshold, 1):
            return f"it costs more than the threshold of {threshold}"
    return obstacle_at_call(call, callee) or obstacle_in_body(callee, call.stated.alwaysinline)


def _threshold(call: Call, callee: Function, options: Options, is_hot: bool) -> int:
    caller = call.function
    threshold = options.threshold
    if caller.stated.minsize:
        threshold = min(threshold, _MINIMUM_SIZE_THRESHOLD)
    elif caller.stated.optsize:
        threshold = min(threshold, _SIZE_THRESHOLD)
    elif call.stated.cold or _is_seldom_reached(call.block):
        threshold = min(threshold, _COLD_THRESHOLD)
    elif is_hot or (callee.stated.inlinehint and options.hot_threshold and _drives_a_local(call)):
        threshold = max(threshold, options.hot_threshold)
    elif callee.stated.inlinehint:
        threshold = max(threshold, options.hint_threshold)
    onward = call.successors[0] if call.opcode == op.INVOKE else call.block
    if onward.terminator.opcode == op.UNREACHABLE:
        return 0
    if callee.block_count == 1:
        threshold += threshold // 2
    return threshold + _LAST_CALL_BONUS if callee.is_local and callee.has_one_use() else threshold


def _drives_a_local(call: Call) -> bool:
    """Whether it passes a stack slot and a number, as to a hasher or a parser that the caller has just set up.

    What the slot holds then decides many branches, which the cost cannot see until the slot is promoted.
    """
    arguments = call.arguments
    return any(points_to_slot(each) for each in arguments) and any(
        each.opcode == op.CONSTANT_INT for each in arguments
    )


def _is_hot(call: Call) -> bool:
    loop = loops(call.function).loop_of(call.block)
    return call.stated.hot or (loop is not None and loop.parent is not None)


def _is_seldom_reached(block: Block) -> bool:
    """Whether a branch just above it, by its weights, comes this way less than once in fifty times."""
    for _ in range(_BRANCHES_ABOVE):
        source = block.single_predecessor()
        if source is None:
            break
        weights = branch_weights(source.terminator)
        if weights is not None and len(weights) == len(source.successors):
            if 50 * weights[source.successors.index(block)] < sum(weights):
                return True
        block = source
    return False
