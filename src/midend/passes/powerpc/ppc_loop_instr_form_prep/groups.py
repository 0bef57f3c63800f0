"""Choosing the pointer counters of one loop."""

from __future__ import annotations

from math import isqrt
from typing import Final, final

from midend.analysis.evolution.counter_uses import is_usable_recurrence, split_offset
from midend.analysis.evolution.evolution import scalar_evolution
from midend.analysis.evolution.expression import Expression
from midend.analysis.facts.values import is_never_undef_or_poison
from midend.cfg.dominators import dominators
from midend.cfg.loops import Loop
from midend.edit.loops.counters import entry_of
from midend.edit.loops.expander import Expander
from midend.ir import opcodes as op
from midend.ir.constants import ConstantInt
from midend.ir.instruction import Instruction
from midend.ir.instructions import GetElementPtr, Load, MemoryAccess, Phi, Store
from midend.support.budget import Budget
from midend.target.description import Target, access_of

_UPDATE: Final = "the update form"
_DISPLACEMENT: Final = "the DS or DQ form"
_CHAIN: Final = "a shared chain"
_MOST_ANCHORS_TRIED: Final = Budget("ppc_loop_instr_form_prep.groups: most anchors tried", 32)
_FEWEST_CHAINED: Final = 4
_MOST_CHAINED: Final = 64
_HIGHEST_PRICE: Final = 24
_LONGEST_OFFSET_CHAIN: Final = Budget("ppc_loop_instr_form_prep.groups: longest offset chain", 4)


@final
class Group:
    """Each access is at its distance from `recurrence`. The counter is incremented before `position`.

    If it `updates`, the counter starts one step early and the accesses take its increment.
    """

    def __init__(self, loop: Loop, form: str, recurrence: Expression, position: Instruction) -> None:
        self.loop = loop
        self.form = form
        self.recurrence = recurrence
        self.position = position
        self.updates = form == _UPDATE
        self.accesses: list[MemoryAccess] = []
        self.distances: list[Expression] = []


@final
class _Member:
    def __init__(self, instruction: MemoryAccess, recurrence: Expression, offset: int) -> None:
        self.instruction = instruction
        self.access = access_of(instruction)
        self.recurrence = recurrence
        self.offset = offset


def plan_groups(loop: Loop, target: Target, expander: Expander) -> list[Group]:
    return _Planner(loop, target, expander).plan()


@final
class _Planner:
    def __init__(self, loop: Loop, target: Target, expander: Expander) -> None:
        latch = loop.latch()
        assert latch is not None
        self.loop = loop
        self.latch = latch
        self.entry = entry_of(loop)
        self.target = target
        self.expander = expander
        self.evolution = scalar_evolution(loop.function)
        self.algebra = self.evolution.algebra
        self.tree = dominators(loop.function)

    def plan(self) -> list[Group]:
        if self.latch.terminator.row.is_pad:
            return []
        families: dict[tuple[Expression, Expression], list[list[_Member]]] = {}
        for recurrence, members in self._buckets().items():
            key = (self.algebra.pointer_base(recurrence), recurrence.operands[1])
            families.setdefault(key, []).append(members)
        groups: list[Group] = []
        for buckets in families.values():
            chains = self._chains(buckets)
            groups += chains
            if not chains:
                for members in buckets:
                    groups += self._groups(members)
        groups = [group for group in groups if self._is_affordable(group)]
        return groups[: self.target.registers // 2]

    def _buckets(self) -> dict[Expression, list[_Member]]:
        """The accesses that lie constant distances apart, in the order of control."""
        buckets: dict[Expression, list[_Member]] = {}
        layout = self.loop.function.layout
        for block in self.loop.blocks:
            for instruction in block.instructions:
                if not isinstance(instruction, Load) and not isinstance(instruction, Store):
                    continue
                pointer = instruction.pointer
                if instruction.ordering or not layout.is_integral(pointer.type):
                    continue
                recurrence = self.evolution.expression(pointer, block)
                if is_usable_recurrence(recurrence, self.loop):
                    bare, offset = split_offset(recurrence)
                    buckets.setdefault(bare, []).append(_Member(instruction, recurrence, offset))
        return buckets

    def _is_affordable(self, group: Group) -> bool:
        for expression in [*group.recurrence.operands, *group.distances]:
            if not self.expander.can_expand(expression, self.entry):
                return False
            if self.expander.price(expression, self.entry) > _HIGHEST_PRICE:
                return False
        return True

    def _reaches(self, anchor: _Member, member: _Member) -> bool:
        return self.target.is_legal_address(member.access, 0, member.offset - anchor.offset)

    def _can_update(self, anchor: _Member) -> bool:
        step = anchor.recurrence.operands[1]
        if not self.target.can_advance(anchor.access, step.signed if step.is_constant else None, True):
            return False
        return self.tree.dominates(anchor.instruction.block, self.latch)

    def _groups(self, members: list[_Member]) -> list[Group]:
        """A counter for the most accesses that one can reach, and more for the rest while each reaches several."""
        groups: list[Group] = []
        while members and len(groups) < self.target.registers:
            anchor = members[0]
            best = 0
            for candidate in _MOST_ANCHORS_TRIED.first(members):
                reached = [each for each in members if self._reaches(candidate, each)]
                score = 2 * len(reached) + int(self._update_position(candidate, reached) is not None)
                if score > best:
                    anchor, best = candidate, score
            reached = [each for each in members if self._reaches(anchor, each)]
            members = [each for each in members if not self._reaches(anchor, each)]
            if not self._shares_a_counter(members):
                reached, members = reached + members, []
            group = self._group(anchor, reached)
            if group is not None:
                groups.append(group)
        return groups

    def _shares_a_counter(self, members: list[_Member]) -> bool:
        tried = _MOST_ANCHORS_TRIED.first(members)
        return any(
            first is not second and self._reaches(first, second) for first in tried for second in tried
        )

    def _update_position(self, anchor: _Member, members: list[_Member]) -> Instruction | None:
        """Where the increment must stand for the anchor to absorb it: in its block, and before all the others."""
        if not self._can_update(anchor):
            return None
        first: Instruction = anchor.instruction
        for member in members:
            instruction = member.instruction
            if not self.tree.dominates(first.block, instruction.block):
                return None
            if instruction.block is first.block and instruction.comes_before(first):
                first = instruction
        return first

    def _group(self, anchor: _Member, members: list[_Member]) -> Group | None:
        """None if the accesses are as good as they are."""
        position = self._update_position(anchor, members)
        reached = len([each for each in members if self._reaches(anchor, each)])
        direct = len([each for each in members if self._is_direct(each)])
        if position is not None and (direct < reached or not any(self._updates(each) for each in members)):
            group = Group(self.loop, _UPDATE, anchor.recurrence, position)
        elif reached > max(direct, 1):
            group = Group(self.loop, _DISPLACEMENT, anchor.recurrence, self.latch.terminator)
        else:
            return None
        for member in members:
            group.accesses.append(member.instruction)
            group.distances.append(
                self.algebra.constant(anchor.recurrence.width, member.offset - anchor.offset)
            )
        return group

    def _is_direct(self, member: _Member) -> bool:
        """Whether the access is a legal displacement from a pointer counter already."""
        pointer = member.instruction.pointer
        for _ in range(_LONGEST_OFFSET_CHAIN.size):
            if not isinstance(pointer, GetElementPtr) or self._is_increment(pointer):
                break
            if not all(isinstance(index, ConstantInt) for index in pointer.operands[1:]):
                return False
            pointer = pointer.operands[0]
        else:
            _LONGEST_OFFSET_CHAIN.run_out()
        if not isinstance(pointer, Instruction) or not self.loop.contains(pointer.block):
            return False
        if not isinstance(pointer, Phi) and not self._is_increment(pointer):
            return False
        distance = self.algebra.subtract(member.recurrence, self.evolution.expression(pointer))
        return distance.is_constant and self.target.is_legal_address(member.access, 0, distance.signed)

    def _is_increment(self, value: Instruction) -> bool:
        if value.opcode != op.GETELEMENTPTR:
            return False
        phi = value.operands[0]
        return isinstance(phi, Phi) and phi.block is self.loop.header and phi.value_from(self.latch) is value

    def _updates(self, member: _Member) -> bool:
        pointer = member.instruction.pointer
        if not isinstance(pointer, Instruction) or pointer.parent is not member.instruction.parent:
            return False
        return self._is_increment(pointer) and self._can_update(member)

    def _chains(self, buckets: list[list[_Member]]) -> list[Group]:
        """Cut accesses into runs of one length that have the same distances from their first, as square as can be."""
        size = len(buckets)
        if not _FEWEST_CHAINED <= size <= _MOST_CHAINED or any(len(bucket) > 1 for bucket in buckets):
            return []
        members = [bucket[0] for bucket in buckets]
        root = isqrt(size)
        for length in [*range(root, size // 2 + 1), *range(root - 1, 1, -1)]:
            if size % length == 0:
                chains = [self._chain(members[first : first + length]) for first in range(0, size, length)]
                if all(chain.accesses and chain.distances == chains[0].distances for chain in chains):
                    return chains
        return []

    def _chain(self, members: list[_Member]) -> Group:
        """It is empty if the head could spoil an address that does not depend on it."""
        head = members[0]
        group = Group(self.loop, _CHAIN, head.recurrence, self.latch.terminator)
        leaves = [part.value for part in head.recurrence.operands[0].parts() if part.value is not None]
        is_defined = all(is_never_undef_or_poison(leaf, self.entry) for leaf in leaves)
        for member in members:
            # An address that has been accessed is well defined.
            if not is_defined and not self.tree.dominates(head.instruction.block, member.instruction.block):
                return Group(self.loop, _CHAIN, head.recurrence, self.latch.terminator)
            group.accesses.append(member.instruction)
            group.distances.append(self.algebra.subtract(member.recurrence, head.recurrence))
        return group
