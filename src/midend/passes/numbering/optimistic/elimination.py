"""Acting on a converged partition: branches that go one way, idle stores, and values that a twin dominates."""

from __future__ import annotations

from midend.analysis.memory.memory_ssa import DEFINITION
from midend.cfg.dominators import dominators
from midend.edit.forwarding import report_load
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.cfg_edit import CfgEdit, branch_always
from midend.ir.constants import ConstantInt
from midend.ir.deletion import erase_if_dead
from midend.ir.instruction import Instruction
from midend.ir.instructions import Load
from midend.ir.reporting import count
from midend.ir.stated_facts import intersect_facts, prepare_for_reuse
from midend.ir.value import Value
from midend.passes.numbering.optimistic.partition import Congruence, Node
from midend.passes.numbering.optimistic.solver import Solver


def eliminate(solver: Solver) -> None:
    loose: list[Value] = []
    weakened: set[Congruence] = set()
    _fold_branches(solver, loose)
    idle = _idle_stores(solver, weakened)
    replacements = _choose_survivors(solver, weakened)
    for store in idle:
        loose.extend(store.operands)
        store.erase()
    for instruction, survivor in replacements:
        if isinstance(instruction, Load):
            report_load(instruction)
        loose.extend(instruction.operands)
        if instruction.opcode == op.CALL and solver.values[instruction].derived:
            # Its value is known, but no twin has shown that it returns.
            instruction.replace_all_uses_with(survivor)
            loose.append(instruction)
        else:
            instruction.replace_with(survivor)
    count("Number of stores deleted", len(idle))
    count("Number of instructions deleted", len(replacements))
    for value in loose:
        erase_if_dead(value)


def _fold_branches(solver: Solver, loose: list[Value]) -> None:
    """Cut the edges that were never reached. Afterwards more values dominate their twins."""
    decided: list[tuple[Block, Block]] = []
    for block in solver.function.blocks:
        if solver.is_reached(block) and block.successors and not solver.open_blocks[block.index]:
            assert isinstance(solver.class_of(block.terminator.operands[0]).fixed, ConstantInt)
            decided.append((block, [each for each in block.successors if solver.has_edge(block, each)][0]))
    with CfgEdit(solver.function):
        for block, target in decided:
            loose.append(block.terminator.operands[0])
            branch_always(block, target)
    count("Number of branches folded", len(decided))


def _idle_stores(solver: Solver, weakened: set[Congruence]) -> list[Instruction]:
    stores: list[Instruction] = []
    for state, node in solver.states.items():
        if node.derived and state.kind == DEFINITION and state.instruction is not None:
            stores.append(state.instruction)
            _weaken(solver, solver.class_of(state.instruction.operands[0]), weakened)
    return stores


def _choose_survivors(solver: Solver, weakened: set[Congruence]) -> list[tuple[Instruction, Value]]:
    """Pair each value with the member of its class that dominates it, and leave that only the facts of both."""
    tree = dominators(solver.function)
    replacements: list[tuple[Instruction, Value]] = []
    # In preorder, a member that fails to dominate one block dominates no later one.
    latest: dict[Congruence, Node] = {}
    for block in tree.preorder():
        for position in range(solver.starts[block.index], solver.ends[block.index]):
            node = solver.partition.nodes[position]
            congruence = node.congruence
            instruction = node.instruction
            if congruence is None or instruction is None or node.state is not None:
                continue
            if congruence.fixed is not None:
                replacements.append((instruction, congruence.fixed))
            elif congruence.size > 1:
                holder = latest.get(congruence)
                survivor = None if holder is None else holder.instruction
                if holder is None or survivor is None or not _is_at_hand(solver, survivor, instruction):
                    latest[congruence] = node
                    continue
                replacements.append((instruction, survivor))
                if _is_copy(holder) or _is_copy(node):
                    _weaken(solver, congruence, weakened)
                elif not node.derived:
                    intersect_facts(survivor, instruction)
    return replacements


def _is_at_hand(solver: Solver, survivor: Instruction, instruction: Instruction) -> bool:
    return survivor.parent is instruction.parent or solver.tree.value_dominates(survivor, instruction)


def _is_copy(node: Node) -> bool:
    """Whether it passes on other members of its class, as a phi or a load does, and they need not dominate it."""
    instruction = node.instruction
    return node.derived and instruction is not None and instruction.opcode in (op.PHI, op.LOAD)


def _weaken(solver: Solver, start: Congruence, weakened: set[Congruence]) -> None:
    """Make the members of a class truly equal: give them, and all twins that feed them, only shared facts.

    A copy keeps no fact that makes poison, since the members that it passes on never stated it.
    """
    pending = [start]
    while pending:
        congruence = pending.pop()
        if congruence.fixed is not None or congruence.size == 1 or congruence in weakened:
            continue
        weakened.add(congruence)
        twins: list[Instruction] = []
        for member in congruence.present_members():
            instruction = member.instruction
            if instruction is None:
                continue
            if not member.derived:
                twins.append(instruction)
            elif _is_copy(member):
                prepare_for_reuse(instruction)
        if len(twins) > 1:
            for twin in twins[1:]:
                _share_facts(twins[0], twin)
            for twin in twins:
                _share_facts(twin, twins[0])
                for operand in twin.operands:
                    if operand in solver.values:
                        pending.append(solver.class_of(operand))


def _share_facts(instruction: Instruction, twin: Instruction) -> None:
    if instruction is not twin:
        intersect_facts(instruction, twin)
