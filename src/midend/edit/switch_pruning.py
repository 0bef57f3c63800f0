"""Removing the edges of a switch that its operand cannot choose."""

from __future__ import annotations

from midend.ir import opcodes as op
from midend.ir.branch_weights import branch_weights, set_branch_weights
from midend.ir.cfg_edit import CfgEdit, branch_always
from midend.ir.deletion import erase_if_dead
from midend.ir.instructions import Switch, unreachable
from midend.ir.loop_identity import (
    leave_loop_identity,
    loop_identity,
)
from midend.support.ranges import Range


def remove_cases(switch: Switch, indices: list[int]) -> None:
    """Remove some cases, and keep the weights of the rest."""
    if not indices:
        return
    if loop_identity(switch) is not None:
        gone = set(indices)
        leave_loop_identity(switch, [each for at, each in enumerate(switch.successors) if at not in gone])
    weights = branch_weights(switch)
    with CfgEdit(switch.function):
        for index in sorted(indices, reverse=True):
            switch.remove_case(index)
            if weights is not None:
                weights[index] = weights[-1]
                weights.pop()
        set_branch_weights(switch, weights)


def remove_default(switch: Switch) -> None:
    """Say that the cases cover every value."""
    leave_loop_identity(switch, switch.successors[1:])
    weights = branch_weights(switch)
    with CfgEdit(switch.function):
        end = switch.function.add_block("default.unreachable", switch.block)
        end.append(unreachable())
        switch.set_successor(0, end)
        if weights is not None:
            set_branch_weights(switch, [0, *weights[1:]])


def prune_switch(switch: Switch, possible: list[Range]) -> int:
    """The operand lies in one of these ranges. Returns how many edges went. If one target is left, it is a jump."""
    block, value = switch.block, switch.operands[0]
    dead: list[int] = []
    covered = [0] * len(possible)
    for index in range(1, len(switch.operands)):
        alive = False
        for position in range(len(possible)):
            if possible[position].contains(switch.case_value(index).value):
                covered[position] += 1
                alive = True
        if not alive:
            dead.append(index)
    needs_default = covered != [each.size for each in possible]
    drops_default = not needs_default and switch.successors[0].first_non_phi().opcode != op.UNREACHABLE
    with CfgEdit(block.function):
        remove_cases(switch, dead)
        targets = switch.successors if needs_default else switch.successors[1:]
        if targets and targets.count(targets[0]) == len(targets):
            branch_always(block, targets[0])
        elif drops_default:
            remove_default(switch)
    if switch.erased:
        erase_if_dead(value)
    return len(dead) + int(drops_default)
