"""One walk down the dominator tree that simplifies, applies known equalities and removes repeated work.

Memory is followed without alias analysis: each write and each join starts a new generation, and what was loaded
or stored is reused within its generation. The CFG is left as it is.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.memory.alias_tags import keeps_type
from midend.analysis.memory.memory_ssa import memory_effects
from midend.cfg.dominators import dominators
from midend.edit.motion import replace_by_equal
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.constants import ConstantInt
from midend.ir.deletion import erase_if_dead, is_removable
from midend.ir.effects import MAY_LEAVE, READS, WRITES, effects, why_pinned
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, MemoryAccess, Phi
from midend.ir.reporting import count
from midend.ir.schema import metadata as md
from midend.ir.stated_facts import intersect_facts
from midend.ir.value import Value
from midend.passes.numbering.equalities import Equalities, ScopedTable
from midend.passes.numbering.expression_keys import (
    checked_key,
    checked_operation,
    expression_key,
    is_repeatable_call,
)
from midend.passes.numbering.one_sided import settle_condition
from midend.simplify.simplifier import simplify

_WIDE_PHI: Final = 8
# Tags for the keys of what is stated about memory at a pointer. Its contents go under the pointer alone.
_GROUP: Final = -2
_FROZEN: Final = -3


@final
class _Seen:
    """An instruction whose result or stored value may be reused while the generation lasts."""

    def __init__(self, instruction: Instruction, generation: int) -> None:
        self.instruction = instruction
        self.generation = generation


def eliminate_by_dominance(function: Function, simplified_at: int = -1) -> None:
    """Instructions that have not changed since the epoch `simplified_at` are not simplified again."""
    _Walk(function, simplified_at).run()


@final
class _Walk:
    def __init__(self, function: Function, simplified_at: int) -> None:
        self.function = function
        self.simplified_at = simplified_at
        self.tree = dominators(function)
        self.table = ScopedTable()
        # In preorder, one that fails to dominate a block dominates no later one. So nothing need be taken back.
        self.computed: dict[object, Instruction] = {}
        self.facts = ScopedTable()
        self.equalities = Equalities(self.facts)
        self.generation = 0
        self.generations = 0
        # The last store of this block, if nothing can have seen it yet.
        self.unread: MemoryAccess | None = None
        self.maybe_dead: list[Value] = []
        # Each phi, with the epoch at which it was visited.
        self.phis: list[tuple[Instruction, int]] = []

    def run(self) -> None:
        # The state at the end of each block on the path from the entry.
        path: list[tuple[int, int, int]] = []
        for block in self.tree.preorder():
            depth = self.tree.depth(block)
            if depth:
                checkpoint, fact_checkpoint, self.generation = path[depth - 1]
                del path[depth:]
                self.table.rewind(checkpoint)
                self.facts.rewind(fact_checkpoint)
            self.visit(block)
            path.append((self.table.checkpoint(), self.facts.checkpoint(), self.generation))
        self.revisit_phis()
        for value in self.maybe_dead:
            erase_if_dead(value)

    def revisit_phis(self) -> None:
        """A back edge may have brought a simpler value since its phi was visited. Each step erases something."""
        pending: list[Value] = [phi for phi, epoch in self.phis if phi.changed_at > epoch]
        while pending:
            instruction = pending.pop()
            if isinstance(instruction, Instruction) and not instruction.erased and is_removable(instruction):
                value = simplify(instruction)
                if value is not None:
                    pending.extend(instruction.users())
                    self.remove(instruction, value, "Number of instructions simplified")

    def new_generation(self) -> None:
        self.generations += 1
        self.generation = self.generations

    def visit(self, block: Block) -> None:
        self.unread = None
        if len(block.predecessors) != 1:
            self.new_generation()
        self.learn_way_in(block)
        self.maybe_dead.extend(settle_condition(block, self.tree))
        instruction = block.first
        while instruction is not None:
            following = instruction.next
            self.visit_instruction(instruction)
            instruction = following
        for index in range(len(block.successors)):
            if block.successors[index].has_phis():
                self.visit_edge(block, index)

    def learn_way_in(self, block: Block) -> None:
        """If one edge leads in, but for those from below, what holds on it holds in all that the block dominates."""
        found = -1
        for slot in range(len(block.predecessors)):
            if len(block.predecessors) == 1 or not self.tree.dominates(block, block.predecessors[slot]):
                if found >= 0:
                    return
                found = slot
        if found >= 0:
            self.equalities.learn_edge(block.predecessors[found], block.edge_indices[found])

    def visit_edge(self, source: Block, index: int) -> None:
        """Put constants in the phi entries of an edge."""
        target = source.successors[index]
        checkpoint = self.facts.checkpoint()
        if len(source.successors) == 2 and source.successors[1 - index] is not target:
            self.equalities.learn_edge(source, index)
        if self.facts.entries and (len(source.successors) <= 2 or len(target.predecessors) <= _WIDE_PHI):
            for phi in target.phis():
                value = phi.value_from(source)
                substitute = self.equalities.substitute(value, phi)
                if substitute is not value and substitute.row.is_constant and not _repeats(phi, value):
                    phi.set_value_from(source, substitute)
                    self.maybe_dead.append(value)
        self.facts.rewind(checkpoint)

    def remove(self, instruction: Instruction, value: Value | None, statistic: str) -> None:
        self.maybe_dead.extend(instruction.operands)
        if value is None:
            instruction.erase()
        else:
            instruction.replace_with(value)
        count(statistic)

    def unite(self, instruction: Instruction, twin: Instruction, statistic: str) -> bool:
        self.maybe_dead.extend(instruction.operands)
        declined = replace_by_equal(instruction, twin)
        count(statistic, int(not declined))
        return not declined

    def visit_instruction(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        if opcode == op.BR and not instruction.operands:
            return
        if instruction.first_use is None and opcode != op.STORE and is_removable(instruction):
            self.remove(instruction, None, "Number of dead instructions removed")
            return
        written = instruction.operands
        if self.facts.entries and opcode != op.PHI:
            written = self.substitute_operands(instruction)
        if instruction.first_use is not None and self.simplify(instruction):
            return
        if op.ROWS[opcode].is_computation:
            self.visit_pure(instruction, written)
        elif (
            isinstance(instruction, MemoryAccess) and instruction.is_unordered and not why_pinned(instruction)
        ):
            if opcode == op.LOAD:
                self.visit_load(instruction)
            else:
                self.visit_store(instruction)
        elif isinstance(instruction, Call):
            self.visit_call(instruction)
        elif opcode == op.PHI:
            self.phis.append((instruction, self.function.epoch))
        elif memory_effects(instruction):
            self.unread = None
            self.new_generation()

    def substitute_operands(self, instruction: Instruction) -> list[Value]:
        """Apply the equalities, and give the operands as they were."""
        written = instruction.operands
        if isinstance(instruction, Call) and instruction.intrinsic_row.is_lifetime:
            return written
        for index in range(len(written)):
            operand = written[index]
            if not operand.row.is_constant:
                substitute = self.equalities.substitute(operand, instruction)
                if substitute is not operand and not _must_stay(instruction, operand):
                    if written is instruction.operands:
                        written = written.copy()
                    instruction.set_operand(index, substitute)
                    self.maybe_dead.append(operand)
                    count("Number of uses replaced by an equal value")
        return written

    def simplify(self, instruction: Instruction) -> bool:
        value: Value | None = None
        if isinstance(instruction, Compare) and self.facts.entries:
            value = self.equalities.decide(instruction)
        if value is None and instruction.changed_at > self.simplified_at:
            value = simplify(instruction)
        if value is None or value is instruction:
            return False
        if not is_removable(instruction):
            if not (isinstance(instruction, Call) and instruction.tail == "musttail"):
                instruction.replace_all_uses_with(value)
            return False
        self.remove(instruction, value, "Number of instructions simplified")
        return True

    def visit_pure(self, instruction: Instruction, written: list[Value]) -> None:
        checked = checked_operation(instruction) if instruction.opcode == op.EXTRACTVALUE else None
        if checked is None:
            key = expression_key(instruction, instruction.operands)
        else:
            key = checked_key(checked, checked.operands[0], checked.operands[1])
        twin: Instruction | None = self.computed.setdefault(key, instruction)
        if written is not instruction.operands and not self.is_at_hand(twin, instruction):
            twin = self.computed.get(expression_key(instruction, written))
        if twin is not None and self.is_at_hand(twin, instruction):
            if self.unite(instruction, twin, "Number of instructions CSE'd"):
                return
        if twin is not instruction:
            self.computed[key] = instruction

    def is_at_hand(self, twin: Instruction | None, instruction: Instruction) -> bool:
        """For a twin that the walk has passed."""
        if twin is None or twin is instruction or twin.parent is None:
            return False
        return self.tree.dominates(twin.parent, instruction.block)

    def visit_call(self, call: Call) -> None:
        intrinsic = call.intrinsic
        if intrinsic == "assume":
            if is_removable(call):
                self.remove(call, None, "Number of dead instructions removed")
            else:
                self.equalities.learn(call.operands[0], True)
            return
        effect = memory_effects(call)
        if effect & READS or effects(call) & MAY_LEAVE:
            self.unread = None
        if intrinsic == "invariant.start":
            if call.first_use is None:
                self.table.put((_FROZEN, call.operands[1]), _Seen(call, self.generation))
        elif effect & WRITES:
            self.new_generation()
        elif is_repeatable_call(call):
            key = expression_key(call, call.operands)
            seen = self.table.entries.get(key)
            if isinstance(seen, _Seen) and (not effect or seen.generation == self.generation):
                if self.unite(call, seen.instruction, "Number of calls CSE'd"):
                    return
            self.table.put(key, _Seen(call, self.generation))

    def source_of(self, access: MemoryAccess) -> MemoryAccess | None:
        """An earlier access that has loaded or stored what lies where this one points."""
        pointer = access.pointer
        entries = self.table.entries
        seen = entries.get(pointer)
        if isinstance(seen, _Seen) and _can_supply(seen.instruction, access):
            if seen.generation == self.generation or (access.opcode == op.LOAD and self.lasts(seen, access)):
                assert isinstance(seen.instruction, MemoryAccess)
                return seen.instruction
        if access.opcode == op.LOAD and access.get_metadata(md.INVARIANT_GROUP) is not None:
            member = entries.get((_GROUP, pointer))
            if isinstance(member, MemoryAccess) and _can_supply(member, access):
                return member
        return None

    def lasts(self, seen: _Seen, load: MemoryAccess) -> bool:
        """Whether the memory is stated not to have changed since it was seen."""
        if seen.instruction.get_metadata(md.INVARIANT_LOAD) is not None:
            return True
        if load.get_metadata(md.INVARIANT_LOAD) is not None:
            return True
        frozen = self.table.entries.get((_FROZEN, load.pointer))
        if not isinstance(frozen, _Seen) or frozen.generation > seen.generation:
            return False
        size = frozen.instruction.operands[0]
        return isinstance(size, ConstantInt) and 0 <= self.function.layout.store_size(load.type) <= size.value

    def remember(self, access: MemoryAccess) -> None:
        self.table.put(access.pointer, _Seen(access, self.generation))
        if access.get_metadata(md.INVARIANT_GROUP) is not None:
            self.table.put((_GROUP, access.pointer), access)

    def visit_load(self, load: MemoryAccess) -> None:
        source = self.source_of(load)
        if source is None:
            self.unread = None
            self.remember(load)
            return
        if source.opcode == op.LOAD:
            intersect_facts(source, load)
        if load.get_metadata(md.INVARIANT_GROUP) is not None:
            self.table.put((_GROUP, load.pointer), source)
        self.remove(load, _contents(source), "Number of loads CSE'd")

    def visit_store(self, store: MemoryAccess) -> None:
        source = self.source_of(store)
        if source is not None and _contents(source) is store.operands[0] and keeps_type(source, store):
            self.remove(store, None, "Number of stores of the present value removed")
            return
        unread = self.unread
        if unread is not None and unread.pointer is store.pointer and _can_supply(store, unread):
            self.remove(unread, None, "Number of overwritten stores removed")
        self.new_generation()
        self.remember(store)
        self.unread = store


def _contents(access: MemoryAccess) -> Value:
    return access if access.opcode == op.LOAD else access.operands[0]


def _can_supply(source: Instruction, access: MemoryAccess) -> bool:
    if source.erased or not isinstance(source, MemoryAccess):
        return False
    return source.accessed_type is access.accessed_type and (bool(source.ordering) or not access.ordering)


def _repeats(phi: Phi, value: Value) -> bool:
    """Whether other entries hold the value too, so that the phi may yet fold to it."""
    return len(phi.operands) <= _WIDE_PHI and phi.operands.count(value) > 1


def _must_stay(user: Instruction, operand: Value) -> bool:
    """A `musttail` call's result must be what is returned."""
    return user.opcode == op.RET and isinstance(operand, Call) and operand.tail == "musttail"
