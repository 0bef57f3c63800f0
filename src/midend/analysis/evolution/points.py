"""What is certain at a point of the program: the conditions that hold, and the values that are not poison.

A point is the start or the end of a block. A flag says nothing by itself, since its breach only gives poison. It
counts at a point if that poison would reach an instruction for which poison is undefined behaviour, and that
instruction either has run already or is certain to run.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.facts.edges import branch_truth, forced_values, split
from midend.analysis.facts.idioms import conjunct, disjunct
from midend.analysis.facts.values import propagates_poison, traps_on_poison
from midend.cfg.dominators import dominators
from midend.cfg.loops import loops
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.block import Block
from midend.ir.call import Call, intrinsic_of
from midend.ir.constants import FALSE, TRUE, is_all_ones
from midend.ir.effects import may_leave
from midend.ir.flags import SAMESIGN
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, Switch
from midend.ir.types import I1
from midend.ir.value import Value
from midend.semantics.intrinsics import OVERFLOW_INTRINSICS
from midend.support.budget import Budget

_MOST_CARRIERS: Final = Budget("evolution.points: most carriers", 16)
_MOST_USES: Final = Budget("evolution.points: most uses", 64)
_BLOCKS_AHEAD: Final = 3
# Dominators are visited up to this many in a row; then the walk jumps to the header of the loop, if any.
_NEAR_DOMINATORS: Final = 24
_MOST_DOMINATORS: Final = Budget("evolution.points: most dominators", 72)
_MOST_GUARDS: Final = Budget("evolution.points: most guards", 32)
_MOST_CASES: Final = Budget("evolution.points: most cases", 8)


@final
class Guard:
    """A comparison of integers or pointers that is known to hold."""

    def __init__(self, predicate: int, left: Value, right: Value) -> None:
        self.predicate = predicate
        self.left = left
        self.right = right

    @property
    def is_equation(self) -> bool:
        return self.predicate == predicates.EQ


@final
class Junction:
    """`left and right` or `left or right`. If `lazy`, the right side counts only when the left does not decide."""

    def __init__(self, is_and: bool, left: Value, right: Value, lazy: bool) -> None:
        self.is_and = is_and
        self.left = left
        self.right = right
        self.lazy = lazy


def as_junction(value: Value) -> Junction | None:
    both = conjunct(value)
    right = both or disjunct(value)
    if right is None or value.type is not I1:
        return None
    return Junction(both is not None, value.operands[0], right, value.opcode == op.SELECT)


def is_negation(value: Value) -> bool:
    return value.opcode == op.XOR and is_all_ones(value.operands[1])


def has_expression(value: Value) -> bool:
    return value.type.is_int or value.type.is_pointer


@final
class _Summary:
    def __init__(self) -> None:
        self.first_barrier: Instruction | None = None
        self.last_barrier: Instruction | None = None
        self.assumptions: list[Instruction] = []


@final
class Points:
    """Answers for one state of a function. Its reads go to the entry of the memo that is active."""

    def __init__(self, function: Function) -> None:
        self.memo = function.memo
        self.tree = dominators(function)
        self.forest = loops(function)
        self._summaries: dict[Block, _Summary] = {}
        self._entry_guards: dict[Block, list[Guard]] = {}
        self._sinks: dict[Value, list[Instruction]] = {}

    def _summary(self, block: Block) -> _Summary:
        summary = self._summaries.get(block)
        if summary is None:
            summary = self._summaries[block] = _Summary()
            self.memo.read_effects(block)
            instruction = block.first
            while instruction is not None and instruction is not block.last:
                if not instruction.row.is_pure and not instruction.row.is_terminator:
                    stem = intrinsic_of(instruction)
                    if stem == "assume" or stem == "experimental.guard":
                        summary.assumptions.append(instruction)
                    if may_leave(instruction):
                        summary.first_barrier = summary.first_barrier or instruction
                        summary.last_barrier = instruction
                instruction = instruction.next
        return summary

    def reaches_end(self, instruction: Instruction) -> bool:
        """Whether control is certain to go on from an instruction to the terminator of its block."""
        barrier = self._summary(instruction.block).last_barrier
        return barrier is None or barrier.comes_before(instruction)

    def is_certain(self, instruction: Instruction, block: Block, at_end: bool) -> bool:
        """Whether the instruction has run whenever control is at the point, or else is about to."""
        home = instruction.block
        if home is block and at_end:
            return True
        if home is not block and self.tree.dominates(home, block):
            return True
        for _ in range(_BLOCKS_AHEAD + 1):
            barrier = None if at_end else self._summary(block).first_barrier
            if block is home:
                return barrier is None or not barrier.comes_before(instruction)
            if barrier is not None or len(block.successors) != 1 or block.terminator.opcode != op.BR:
                return False
            if self.tree.dominates(block.successors[0], block):
                return False
            block = block.successors[0]
            at_end = False
        return False

    def is_not_poison(self, value: Instruction, block: Block, at_end: bool) -> bool:
        for sink in self._sinks_of(value):
            if self.is_certain(sink, block, at_end):
                return True
        return False

    def _sinks_of(self, value: Instruction) -> list[Instruction]:
        """Instructions that have undefined behaviour if the value is poison."""
        sinks = self._sinks.get(value)
        if sinks is None:
            sinks = self._sinks[value] = []
            carriers = [value]
            budget = _MOST_USES.size
            for carrier in carriers:
                use = carrier.first_use
                while use is not None and budget > 0:
                    budget -= 1
                    user = use.user
                    if isinstance(user, Instruction) and user.parent is not None:
                        if (
                            traps_on_poison(user, use.index)
                            or intrinsic_of(user) == "assume"
                            and use.index == 0
                        ):
                            self.memo.read(user)
                            sinks.append(user)
                        elif _MOST_CARRIERS.has_room(len(carriers)) and carries_poison(user, use.index):
                            if user not in carriers:
                                self.memo.read(user)
                                carriers.append(user)
                    use = use.next
        return sinks

    def guards(self, block: Block, at_end: bool) -> list[Guard]:
        """Conditions that hold at the point, the nearest last."""
        guards: list[Guard] = []
        current: Block | None = block
        run = 0
        for _ in range(_MOST_DOMINATORS.size):
            if current is None or not _MOST_GUARDS.has_room(len(guards)):
                break
            for call in _MOST_GUARDS.last(self._summary(current).assumptions):
                # A guard intrinsic may leave, so what it checks is known only behind it.
                if current is not block or at_end:
                    self.add_condition(call.operands[0], True, guards)
                elif intrinsic_of(call) == "assume" and self.is_certain(call, block, False):
                    self.add_condition(call.operands[0], True, guards)
            guards.extend(self.guards_on_entry(current))
            loop = self.forest.loop_of(current)
            run = 0 if loop is not None and loop.header is current else run + 1
            if run < _NEAR_DOMINATORS:
                current = self.tree.immediate(current)
            else:
                current = None if loop is None else loop.header
        else:
            _MOST_DOMINATORS.run_out()
        guards.reverse()
        return guards

    def guards_on_entry(self, block: Block) -> list[Guard]:
        guards = self._entry_guards.get(block)
        if guards is None:
            source = block.unique_predecessor()
            loop = self.forest.loop_of(block)
            if loop is not None and loop.header is block:
                source = loop.entering_block()
            guards = self._entry_guards[block] = [] if source is None else self.guards_on_edge(source, block)
        return guards

    def guards_on_edge(self, source: Block, target: Block) -> list[Guard]:
        guards: list[Guard] = []
        branch = source.terminator
        self.memo.read(branch)
        truth = branch_truth(source, target)
        if truth is not None:
            self.add_condition(branch.operands[0], truth, guards)
        elif isinstance(branch, Switch):
            edges = source.edges_to(target)
            if len(edges) == 1 and edges[0] > 0:
                guards.append(Guard(predicates.EQ, branch.operands[0], branch.operands[edges[0]]))
            elif len(edges) == 1:
                for case in branch.operands[1 : _MOST_CASES.size + 1]:
                    guards.append(Guard(predicates.NE, branch.operands[0], case))
        return guards

    def add_condition(self, condition: Value, truth: bool, guards: list[Guard]) -> None:
        for value, holds in forced_values(condition, truth):
            self.memo.read(value)
            parts = split(value, holds)
            if isinstance(value, Compare) and has_expression(value.operands[0]):
                predicate = value.predicate if holds else predicates.inverse(value.predicate)
                left, right = value.operands
                guards.append(Guard(predicate, left, right))
                if value.flags & SAMESIGN and not predicates.is_equality(predicate):
                    signed = predicates.is_signed(predicate)
                    twin = predicates.to_unsigned(predicate) if signed else predicates.to_signed(predicate)
                    guards.append(Guard(twin, left, right))
            elif parts is None or not parts.both:
                guards.append(Guard(predicates.EQ, value, TRUE if holds else FALSE))


def carries_poison(user: Instruction, index: int) -> bool:
    """Whether poison in this operand makes all of the result poison."""
    if user.opcode == op.PHI:
        return len(user.operands) == 1
    if user.opcode == op.EXTRACTVALUE:
        return isinstance(user.operands[0], Call)
    if intrinsic_of(user) in OVERFLOW_INTRINSICS:
        return True
    return not user.type.is_vector and propagates_poison(user, index)
