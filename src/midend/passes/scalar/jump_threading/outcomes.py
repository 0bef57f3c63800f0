"""Where a terminator goes: always, or when control has come along a given path.

The condition is evaluated in the lattice of lazy ranges. Instructions on the path are evaluated afresh, with each
phi standing for its input. Any other value is asked about on the path's first edge. The path starts at no loop
header, so nothing that it defines is live on that edge, and a value never means two things.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.facts.comparisons import implied_comparison
from midend.analysis.facts.lattice import ANYTHING, NOTHING, UNDEF, Fact, of_constant, of_truth
from midend.analysis.facts.lazy_ranges import LazyRanges
from midend.analysis.facts.query import query_about
from midend.analysis.facts.transfer import input_count, stated_fact, transfer
from midend.analysis.facts.values import compare, implies, is_never_undef_or_poison
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.constants import BlockAddress, Constant
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, Phi, Switch
from midend.ir.types import I1
from midend.ir.value import Value
from midend.simplify.fold import fold_facts
from midend.support.budget import Budget

_DEEPEST_EXPRESSION: Final = Budget("jump_threading.outcomes: deepest expression", 6)
_DEEPEST_OFF_PATH: Final = 2
_STEPS: Final = 32
_BRANCHES_CONSULTED: Final = 4
_WIDEST_SEARCHED_SWITCH: Final = Budget("jump_threading.outcomes: widest searched switch", 64)


@final
class Viewpoint:
    """The end of `block`, as reached from `source` through `first`; or with no source, as reached in any way."""

    def __init__(self, ranges: LazyRanges, block: Block, source: Block | None, first: Block) -> None:
        self.ranges = ranges
        self.block = block
        self.source = source
        self.first = first
        # Supposes that a phi of the path has another input.
        self.supposed_phi: Phi | None = None
        self.supposed_input: Value | None = None
        self._steps = _STEPS

    def condition(self) -> Fact:
        value = self.block.terminator.operands[0]
        self._steps = _STEPS
        if value.opcode == op.FREEZE and self._is_private(value):
            # The branch alone sees the choice that the freeze makes, so we may make it.
            return self._evaluate(value.operands[0], 0, True)
        return self._evaluate(value, 0, True)

    def fact(self, value: Value) -> Fact:
        self._steps = _STEPS
        return self._evaluate(value, 0, False)

    def _is_private(self, value: Value) -> bool:
        return value.has_one_use() and isinstance(value, Instruction) and value.parent is self.block

    def _is_on_path(self, value: Value) -> bool:
        if self.source is None or not isinstance(value, Instruction):
            return False
        return value.parent is self.block or value.parent is self.first

    def _translate(self, value: Value) -> Value:
        source = self.source
        if source is not None and isinstance(value, Phi) and value.parent is self.first:
            supposed = self.supposed_input
            return (
                supposed if supposed is not None and value is self.supposed_phi else value.value_from(source)
            )
        return value

    def _evaluate(self, value: Value, depth: int, private: bool) -> Fact:
        """`private` says that the terminator is all that depends on the user of this value."""
        value = self._translate(value)
        if isinstance(value, Constant):
            return of_constant(value)
        on_path = self._is_on_path(value)
        fact = ANYTHING
        self._steps -= 1
        if isinstance(value, Instruction) and self._steps > 0 and _DEEPEST_EXPRESSION.has_room(depth):
            # Its operands may have been tested since it was computed, so look into it even off the path.
            deeper = (
                depth + 1
                if on_path or value.type is I1
                else depth + _DEEPEST_EXPRESSION.size // _DEEPEST_OFF_PATH
            )
            fact = self._compute(value, deeper, private and self._is_private(value))
            if fact.is_decided:
                return fact
            if on_path or (value.has_one_use() and value.parent is self.block):
                if value.row.is_arithmetic and value.opcode != op.SELECT and not value.type.is_pointer:
                    return fact
                if value.opcode == op.LOAD or value.opcode == op.CALL:
                    if value.has_one_use():
                        return fact.meet(stated_fact(value))
        source = self.source
        if source is None:
            return fact.meet(self.ranges.at(value, self.block.terminator))
        if on_path and isinstance(value, Instruction):
            return fact.meet(self.ranges.at(value, value))
        return fact.meet(self.ranges.on_edge(value, source, self.first))

    def _compute(self, instruction: Instruction, depth: int, private: bool) -> Fact:
        opcode = instruction.opcode
        operands = instruction.operands
        if opcode == op.FREEZE:
            if not private and not is_never_undef_or_poison(self._translate(operands[0])):
                return ANYTHING
            fact = self._evaluate(operands[0], depth, private)
            return ANYTHING if fact is NOTHING or fact is UNDEF else fact
        count = input_count(instruction)
        if count == 0:
            if opcode != op.FCMP and not op.is_cast(opcode):
                return ANYTHING
            inputs = [self._evaluate(operand, depth, private) for operand in operands]
            fact = ANYTHING
        else:
            inputs = [self._evaluate(operands[index], depth, private) for index in range(count)]
            fact = transfer(instruction, inputs)
        if not fact.is_decided and len(inputs) == len(operands):
            folded = fold_facts(instruction, inputs)
            fact = fact if folded is None else folded.meet(fact)
        if fact is ANYTHING and isinstance(instruction, Compare) and instruction.type is I1:
            return of_truth(self._relate(instruction))
        return fact

    def _relate(self, test: Compare) -> bool | None:
        """Decide a comparison by how its operands are related, which ranges do not capture."""
        left, right = self._translate(test.operands[0]), self._translate(test.operands[1])
        translated = left is not test.operands[0] or right is not test.operands[1]
        if right.opcode == op.CONSTANT_INT or right.opcode == op.ZERO:
            return None
        if test.opcode == op.ICMP and (translated or left is right):
            truth = compare(test.predicate, left, right)
            if truth is not None:
                return truth
        target = self.first
        source = target.unique_predecessor() if self.source is None else self.source
        for _ in range(_BRANCHES_CONSULTED):
            if source is None:
                break
            branch = source.terminator
            if branch.opcode == op.BR and source.unique_successor() is None:
                condition, taken = branch.operands[0], source.successors[0] is target
                if not translated:
                    truth = implies(condition, taken, test)
                elif isinstance(condition, Compare):
                    truth = implied_comparison(
                        condition, taken, test.predicate, left, right, query_about(test)
                    )
                else:
                    truth = None
                if truth is not None:
                    return truth
            target = source
            source = target.unique_predecessor()
        return None


def repeats_frozen_test(block: Block) -> Block | None:
    """Where a branch on `freeze c` may go, if the one before it was on another freeze of `c`."""
    condition = block.terminator.operands[0]
    source = block.single_predecessor()
    if source is None or condition.opcode != op.FREEZE or not condition.has_one_use():
        return None
    if (
        not isinstance(condition, Instruction)
        or condition.parent is not block
        or block.terminator.opcode != op.BR
    ):
        return None
    earlier = source.terminator
    if earlier.opcode != op.BR or not earlier.operands or earlier.operands[0].opcode != op.FREEZE:
        return None
    if earlier.operands[0].operands[0] is not condition.operands[0]:
        return None
    return block.successors[0 if source.successors[0] is block else 1]


@final
class Destinations:
    """Maps facts about a terminator's operand to successors."""

    def __init__(self, terminator: Instruction) -> None:
        self.terminator = terminator
        self._cases: dict[int, Block] | None = None

    def of(self, fact: Fact) -> Block | None:
        terminator = self.terminator
        successors = terminator.successors
        if not isinstance(terminator, Switch):
            if terminator.opcode == op.BR:
                truth = fact.truth()
                return None if truth is None else successors[0 if truth else 1]
            address = fact.constant
            if isinstance(address, BlockAddress) and terminator.block.edge_count(address.block):
                return address.block
            return None
        possible = fact.range
        if possible is None or (possible.size > 1 and not _WIDEST_SEARCHED_SWITCH.allows(len(successors))):
            return None
        cases = self._cases
        if cases is None:
            cases = {
                terminator.case_value(index).value: successors[index] for index in range(1, len(successors))
            }
            self._cases = cases
        if possible.size == 1:
            return cases.get(possible.lower, successors[0])
        reached = [target for value, target in cases.items() if possible.contains(value)]
        if len(reached) < possible.size:
            reached.append(successors[0])
        return reached[0] if reached.count(reached[0]) == len(reached) else None


def is_undefined(fact: Fact) -> bool:
    """Whether branching on it is undefined behaviour, or never happens, so that any successor will do."""
    return fact is NOTHING or fact is UNDEF
