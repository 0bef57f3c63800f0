"""Switches: removing cases that cannot be taken, and turning simple ones into branches."""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.values import known_bits, value_range
from midend.edit.switch_pruning import remove_cases, remove_default
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.block import Block, distinct_blocks
from midend.ir.branch_weights import branch_weights, set_branch_weights
from midend.ir.builder import Builder
from midend.ir.cfg_edit import CfgEdit
from midend.ir.constants import ConstantInt
from midend.ir.instructions import Switch, conditional_branch
from midend.ir.loop_identity import (
    loop_identity,
)
from midend.ir.schema import metadata as md
from midend.passes.scalar.simplifycfg.context import (
    Context,
    branch_on_select,
    decide,
    jump_target,
    replace_choice,
)

_WIDEST_COVERED: Final = 16


def is_dead_end(block: Block) -> bool:
    return block.first_non_phi().opcode == op.UNREACHABLE


def simplify_switch(switch: Switch, context: Context) -> bool:
    block = switch.block
    value = switch.operands[0]
    if value.opcode == op.SELECT:
        if_true, if_false = value.operands[1], value.operands[2]
        if isinstance(if_true, ConstantInt) and isinstance(if_false, ConstantInt):
            targets = [switch.successors[switch.index_for(arm)] for arm in (if_true, if_false)]
            branch_on_select(block, value, targets[0], targets[1])
            return True
    return (
        _remove_needless_cases(switch)
        or _to_branch(switch, context.options.switch_range_to_icmp)
        or _share_equal_arms(switch)
    )


def _remove_needless_cases(switch: Switch) -> bool:
    value = switch.operands[0]
    bits = known_bits(value)
    bounds = value_range(value)
    default = switch.successors[0]
    needless: list[int] = []
    for index in range(1, len(switch.operands)):
        key = switch.case_value(index).value
        if switch.successors[index] is default or not bits.contains(key) or not bounds.contains(key):
            needless.append(index)
    if needless:
        remove_cases(switch, needless)
        return True
    unknown = value.type.width - (bits.zeros | bits.ones).bit_count()
    possible = min(bounds.size, 1 << unknown) if unknown <= _WIDEST_COVERED else bounds.size
    if possible != len(switch.operands) - 1 or is_dead_end(default):
        return False
    remove_default(switch)
    return True


def _run_of(switch: Switch, target: Block) -> tuple[int, int] | None:
    """The first key and the number of keys that go to a target, if they are consecutive."""
    keys = {switch.case_value(index).value for index in switch.block.edges_to(target) if index}
    mask = (1 << switch.operands[0].type.width) - 1
    starts = [key for key in keys if (key - 1) & mask not in keys]
    return (starts[0], len(keys)) if len(starts) == 1 else None


def _to_branch(switch: Switch, ranges: bool) -> bool:
    block = switch.block
    total = is_dead_end(switch.successors[0]) and len(switch.successors) > 1
    targets = distinct_blocks(switch.successors[1:] if total else switch.successors)
    if len(targets) == 1:
        decide(block, targets[0])
        return True
    if len(targets) != 2:
        return False
    for position in (0, 1) if total else (1,):
        run = _run_of(switch, targets[position])
        if run is None or (run[1] > 1 and not ranges):
            continue
        builder = Builder(switch)
        value = switch.operands[0]
        if run[1] == 1:
            test = builder.compare(predicates.EQ, value, run[0], 0, "cond")
        else:
            test = builder.compare(predicates.ULT, builder.add(value, -run[0]) if run[0] else value, run[1])
        two_way = conditional_branch(test, targets[position], targets[1 - position])
        weights = branch_weights(switch)
        if weights is not None:
            taken = sum([weights[index] for index in block.edges_to(targets[position])])
            set_branch_weights(two_way, [taken, sum(weights) - taken])
        two_way.set_metadata(md.UNPREDICTABLE, switch.get_metadata(md.UNPREDICTABLE))
        replace_choice(block, two_way)
        return True
    return False


def _share_equal_arms(switch: Switch) -> bool:
    """Send cases whose empty blocks bring the same values to the same place through one of them."""
    block = switch.block
    seen: dict[object, Block] = {}
    changed = False
    with CfgEdit(block.function):
        for index, arm in enumerate(switch.successors.copy()):
            target = jump_target(arm) if arm.first is arm.last else None
            if target is not None:
                identity = loop_identity(arm.terminator)
                key: object = (target, identity, *[phi.value_from(arm) for phi in target.phis()])
                shared = seen.setdefault(key, arm)
                if shared is not arm:
                    switch.set_successor(index, shared)
                    changed = True
    return changed
