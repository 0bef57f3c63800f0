"""Correlated value propagation: uses lazy ranges to decide, and to strengthen, single instructions.

It decides comparisons, selects and phi inputs, drops switch cases that cannot be taken, makes signed operations
unsigned, and adds the flags that can be proved. One sweep in reverse post-order does it. Switches change last, so
that the ranges may lean on the dominator tree throughout.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.lattice import ANYTHING, NOTHING, UNDEF, Fact
from midend.analysis.facts.lazy_ranges import LazyRanges, lazy_ranges
from midend.analysis.facts.stated import null_is_invalid
from midend.analysis.facts.transfer import compare_facts
from midend.analysis.facts.values import is_never_poison, is_never_undef_or_poison
from midend.cfg.dominators import dominators
from midend.cfg.order import reverse_postorder
from midend.edit.switch_pruning import prune_switch
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.cfg_edit import branch_always
from midend.ir.constants import Constant, const_bool, is_zero
from midend.ir.deletion import erase_if_dead
from midend.ir.function import Function
from midend.ir.instruction import Instruction, as_instruction
from midend.ir.instructions import Compare, Phi, Switch
from midend.ir.reporting import count
from midend.ir.types import I1
from midend.ir.value import Value
from midend.passes.propagation.range_rewrites import ranges_wanted, strengthen
from midend.support.budget import Budget
from midend.support.ranges import Range

_WIDEST_JOIN: Final = Budget("propagation.correlated_propagation: widest join", 8)
_WIDEST_PHI: Final = Budget("propagation.correlated_propagation: widest phi", 64)


def run(function: Function) -> None:
    ranges = lazy_ranges(function)
    switches: list[tuple[Switch, list[Range]]] = []
    for block in reverse_postorder(function):
        for instruction in block.instructions:
            if instruction.erased:
                continue
            if isinstance(instruction, Switch):
                switches.append((instruction, _possible_values(instruction, ranges)))
                continue
            better = _improve(instruction, ranges)
            if better is not None and better is not instruction:
                count("Number of instructions replaced")
                operands = instruction.operands.copy()
                instruction.replace_with(better)
                for operand in operands:
                    erase_if_dead(operand)
    for switch, possible in switches:
        if not switch.erased and possible:
            count("Number of switch cases removed", prune_switch(switch, possible))
    for block in function.blocks:
        if not block.erased and block.terminator.opcode == op.BR and block.terminator.operands:
            condition = block.terminator.operands[0]
            if condition.opcode == op.CONSTANT_INT:
                branch_always(block, block.successors[int(is_zero(condition))])


def _improve(instruction: Instruction, ranges: LazyRanges) -> Value | None:
    opcode = instruction.opcode
    if isinstance(instruction, Phi):
        return _improve_phi(instruction, ranges)
    if opcode == op.SELECT:
        return _improve_select(instruction, ranges)
    if isinstance(instruction, Compare) and opcode == op.ICMP:
        decided = _decide(instruction, ranges)
        if decided is not None:
            return decided
    elif (opcode == op.BR or opcode == op.RET) and instruction.operands:
        value = instruction.operands[0]
        if isinstance(value, Call) and value.parent is instruction.parent:
            return None  # The result of a `musttail` call must be returned as it is.
        constant = _substitute(ranges.at(value, instruction), value)
        if constant is not None:
            instruction.set_operand(0, constant)
            erase_if_dead(value)
    wanted = ranges_wanted(instruction)
    if wanted == 0:
        return None
    return strengthen(instruction, [_operand_range(instruction, index, ranges) for index in range(wanted)])


def _substitute(fact: Fact, value: Value) -> Constant | None:
    """The constant that may stand for a value. An equal pointer, even null, may have another provenance."""
    return None if value.type.scalar.is_pointer or value.row.is_constant else _constant(fact, value)


def _constant(fact: Fact, value: Value) -> Constant | None:
    return None if not fact.is_decided or fact is NOTHING or fact is UNDEF else fact.as_constant(value.type)


def _operand_range(instruction: Instruction, index: int, ranges: LazyRanges) -> Range:
    """An operand's range, as far as it matters: a result that only one arm or edge uses may be poison elsewhere."""
    value = instruction.operands[index]
    fact = ranges.at(value, instruction)
    use = instruction.first_use
    if use is not None and use.next is None and not value.row.is_constant:
        user = as_instruction(use.user)
        if instruction.row.is_ring:
            if isinstance(user, Phi):
                fact = fact.meet(ranges.on_edge(value, user.blocks[use.index], user.block))
            elif user.opcode == op.SELECT and use.index and user.operands[0].type is I1:
                known = ranges.given(value, user.operands[0], use.index == 1, user.block)
                if known is not ANYTHING and is_never_undef_or_poison(user.operands[0]):
                    fact = fact.meet(known)
    return fact.certain_range(value.type)


def _decide(test: Compare, ranges: LazyRanges) -> Constant | None:
    left, right = test.operands[0], test.operands[1]
    if not left.type.scalar.is_int and not right.row.is_constant:
        return None
    other = ranges.at(right, test)
    outcome = compare_facts(test.predicate, ranges.at(left, test), other, left.type)
    if outcome.is_decided:
        return outcome.as_constant(test.type)
    # The join of two ranges may hold values that neither does, so ask about each edge.
    block = test.block
    if (
        test.type is not I1
        or not other.is_decided
        or not (1 < len(block.predecessors) and _WIDEST_JOIN.allows(len(block.predecessors)))
    ):
        return None
    local = isinstance(left, Instruction) and left.parent is block
    if local and not isinstance(left, Phi):
        return None
    agreed: bool | None = None
    for source in block.predecessors:
        value = left.value_from(source) if local and isinstance(left, Phi) else left
        fact = ranges.on_edge(value, source, block)
        if fact is not NOTHING:
            truth = compare_facts(test.predicate, fact, other, left.type).truth()
            if truth is None or (agreed is not None and truth != agreed):
                return None
            agreed = truth
    return None if agreed is None else const_bool(agreed)


def _improve_select(select: Instruction, ranges: LazyRanges) -> Value | None:
    condition = select.operands[0]
    truth = ranges.at(condition, select).truth()
    return None if truth is None else select.operands[1 if truth else 2]


def _improve_phi(phi: Phi, ranges: LazyRanges) -> Value | None:
    block = phi.block
    if not _WIDEST_PHI.allows(len(phi.operands)) or not (phi.type.is_int or phi.type.is_pointer):
        return None
    common = _common_value(phi, ranges)
    if common is not None:
        return common
    for index in range(len(phi.operands)):
        value, source = phi.operands[index], phi.blocks[index]
        if value.row.is_constant:
            continue
        better: Value | None = _substitute(ranges.on_edge(value, source, block), value)
        if better is None and value.opcode == op.SELECT:
            truth = ranges.on_edge(value.operands[0], source, block).truth()
            better = None if truth is None else value.operands[1 if truth else 2]
        if better is not None:
            count("Number of phi inputs simplified")
            phi.set_value_from(source, better)
            erase_if_dead(value)
            if phi.erased:
                return None
    return phi.unique_value()


def _common_value(phi: Phi, ranges: LazyRanges) -> Value | None:
    """The phi's one input that is not constant, if on each other edge it equals the constant that comes in."""
    common: Value | None = None
    for value in phi.operands:
        if not value.row.is_constant:
            if common is not None and value is not common:
                return None
            common = value
    block = phi.block
    if common is None or not dominators(block.function).value_dominates_block(common, block):
        return None
    for index in range(len(phi.operands)):
        value, source = phi.operands[index], phi.blocks[index]
        if value is not common and not _equals_on_edge(common, value, source, block, ranges):
            return None
    return common


def _equals_on_edge(value: Value, constant: Value, source: Block, target: Block, ranges: LazyRanges) -> bool:
    # Only a pointer that leads to no object loses nothing when an equal one takes its place.
    if value.type.is_pointer and not (is_zero(constant) and null_is_invalid(value)):
        return False
    fact = ranges.on_edge(value, source, target)
    if fact.undef or _constant(fact, value) is not constant:
        return False
    # A fact allows poison, which must not take the place of a constant.
    return is_never_poison(value, source.terminator) or is_never_poison(value, target.first_non_phi())


def _possible_values(switch: Switch, ranges: LazyRanges) -> list[Range]:
    """Ranges that together hold every value that the switch can test; none if nothing is known."""
    value, block = switch.operands[0], switch.block
    facts = [ranges.at(value, switch)]
    local = isinstance(value, Instruction) and value.parent is block
    if (
        1 < len(block.predecessors)
        and _WIDEST_JOIN.allows(len(block.predecessors))
        and (not local or isinstance(value, Phi))
    ):
        facts = [
            ranges.on_edge(
                value.value_from(source) if local and isinstance(value, Phi) else value, source, block
            ).meet(facts[0])
            for source in block.predecessors
        ]
    possible = [fact.range_for(value.type) for fact in facts if fact is not NOTHING]
    for each in possible:
        if each.is_full:
            return []
    return possible
