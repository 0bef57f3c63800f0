"""The fixed point of value numbering: congruence, folding, memory and reachable edges at once.

This module says what each node's key is, or which class it is plainly the same as; `partition` forces descent.
A class holds values that are equal once their flags and other stated facts are dropped. Undef and poison are
constants like any other, and are never folded. The solver changes nothing in the function.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, final

from midend.analysis.memory.alias_tags import keeps_type
from midend.analysis.memory.memory_ssa import DEFINITION, LIVE_ON_ENTRY, Access, MemorySSA
from midend.cfg.dominators import dominators
from midend.cfg.order import reverse_postorder
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.constants import TRUE, ConstantInt, is_undef_or_poison
from midend.ir.effects import why_pinned
from midend.ir.instruction import Instruction
from midend.ir.instructions import Load, MemoryAccess, Phi, Store, Switch
from midend.ir.types import VOID
from midend.ir.value import Value
from midend.passes.numbering.expression_keys import (
    checked_key,
    checked_operation,
    expression_key,
    is_repeatable_call,
)
from midend.passes.numbering.optimistic.partition import Congruence, Node, Partition
from midend.simplify.fold import load_through
from midend.simplify.simplifier import Query, simplify_with
from midend.support.budget import Budget

# Gives an existing value that the instruction equals when it has these operands, or None.
Simplifier = Callable[[Instruction, list[Value]], Value | None]

_MOST_JUMPS: Final = Budget("optimistic.solver: most jumps", 8)
_VISITS_PER_NODE: Final = 24


@final
class Solver:
    """Without a `simplifier` it uses the usual one, and takes the instructions as they stand to be simplified."""

    def __init__(self, memory: MemorySSA, simplifier: Simplifier | None = None) -> None:
        self.function = memory.function
        self.memory = memory
        self.simplifier = simplifier
        self.tree = dominators(self.function)
        # A leader's flags are not those of its class.
        self.query = Query(self.function.layout, False, False, None)
        self.partition = Partition()
        self.values: dict[Value, Node] = {}
        self.states: dict[Access, Node] = {}
        limit = self.function.index_limit
        # By block: its nodes' positions, and the sources of the edges into it that have been reached.
        self.starts = [0] * limit
        self.ends = [0] * limit
        self.sources: list[list[Block] | None] = [None] * limit
        self.edges: set[int] = set()
        self.open_blocks = [False] * limit
        self._entry_state = self.partition.fixed(self.function.entry)
        self.optimistic = True
        self._add_nodes()

    def _add_nodes(self) -> None:
        partition = self.partition
        for block in reverse_postorder(self.function):
            self.starts[block.index] = len(partition.nodes)
            merge = self.memory.merge(block)
            if merge is not None:
                self.states[merge] = partition.add(block, None, merge)
            instruction = block.first
            while instruction is not None:
                if not instruction.row.is_pure:
                    access = self.memory.access(instruction)
                    if access is not None and access.kind == DEFINITION:
                        self.states[access] = partition.add(block, instruction, access)
                if instruction.type is not VOID or instruction.successors:
                    self.values[instruction] = partition.add(block, instruction, None)
                instruction = instruction.next
            self.ends[block.index] = len(partition.nodes)

    def solve(self) -> None:
        self._reach_block(self.function.entry, [])
        partition = self.partition
        patience = _VISITS_PER_NODE * len(partition.nodes)
        node = partition.next()
        while node is not None:
            patience -= 1
            if patience == 0:
                self._give_up_optimism()
            old = node.congruence
            self.visit(node)
            instruction = node.instruction
            if (
                old is not None
                and node.congruence is not old
                and instruction is not None
                and node.state is None
            ):
                self._touch_users(instruction)
            node = partition.next()

    def _give_up_optimism(self) -> None:
        """Descent ends by itself, but may take a sweep for each phi. Here all that remain descend at once."""
        self.optimistic = False
        for node in self.partition.nodes:
            if node.congruence is not None and (
                node.instruction is None or node.instruction.opcode == op.PHI
            ):
                self.partition.touch(node)

    def _touch_users(self, instruction: Instruction) -> None:
        use = instruction.first_use
        while use is not None:
            user = use.user
            node = self.values.get(user)
            if isinstance(user, Store):
                access = self.memory.access(user)
                node = None if access is None else self.states.get(access)
            if node is not None and self.is_reached(node.block):
                self.partition.touch(node)
            use = use.next

    def is_reached(self, block: Block) -> bool:
        return self.sources[block.index] is not None

    def has_edge(self, source: Block, target: Block) -> bool:
        return source.index * len(self.sources) + target.index in self.edges

    def _reach_block(self, block: Block, sources: list[Block]) -> None:
        self.sources[block.index] = sources
        for position in range(self.starts[block.index], self.ends[block.index]):
            self.partition.touch(self.partition.nodes[position])

    def _reach_edge(self, source: Block, target: Block) -> None:
        edge = source.index * len(self.sources) + target.index
        if edge in self.edges:
            return
        self.edges.add(edge)
        sources = self.sources[target.index]
        if sources is None:
            self._reach_block(target, [source])
            return
        sources.append(source)
        for position in range(self.starts[target.index], self.ends[target.index]):
            node = self.partition.nodes[position]
            if node.instruction is not None and node.instruction.opcode != op.PHI:
                break
            self.partition.touch(node)

    def class_of(self, value: Value) -> Congruence:
        """The class of a value that has been visited, or that is no instruction."""
        if not value.row.is_instruction:
            return self.partition.fixed(value)
        congruence = self.values[value].congruence
        assert congruence is not None
        return congruence

    def _watched(self, node: Node, watcher: Node) -> Congruence:
        if node.watchers is None:
            node.watchers = [watcher]
        elif node.watchers[-1] is not watcher:
            node.watchers.append(watcher)
        assert node.congruence is not None
        return node.congruence

    def _watched_value(self, value: Value, watcher: Node) -> Congruence:
        if not value.row.is_instruction:
            return self.partition.fixed(value)
        return self._watched(self.values[value], watcher)

    def _watched_state(self, state: Access, watcher: Node) -> Congruence:
        if state.kind == LIVE_ON_ENTRY:
            return self._entry_state
        return self._watched(self.states[state], watcher)

    def name_of(self, value: Value) -> Value:
        """The value that stands for this one's class in keys. It stays the same as long as the class lasts."""
        if not value.row.is_instruction:
            return value
        return self.class_of(value).name

    def visit(self, node: Node) -> None:
        instruction = node.instruction
        if instruction is None or isinstance(instruction, Phi):
            self._visit_phi(node, instruction)
        elif node.state is not None:
            if isinstance(instruction, Store) and instruction.is_simple:
                self._visit_store(node, instruction, node.state)
            else:
                self.partition.place(node, None)
        elif instruction.row.is_arithmetic:
            self._visit_operation(node, instruction)
        elif isinstance(instruction, Load) and instruction.is_simple and not why_pinned(instruction):
            self._visit_load(node, instruction)
        elif isinstance(instruction, Call) and is_repeatable_call(instruction):
            self._visit_operation(node, instruction)
        else:
            if instruction.type is not VOID:
                # A freeze is among these: two of one value may choose differently, unless one replaces the other.
                self.partition.place(node, None)
            if instruction.successors:
                self._visit_terminator(instruction)

    def _visit_terminator(self, terminator: Instruction) -> None:
        block = terminator.block
        if self.open_blocks[block.index]:
            return
        if terminator.operands and (terminator.opcode == op.BR or terminator.opcode == op.SWITCH):
            condition = self.class_of(terminator.operands[0]).fixed
            if isinstance(condition, ConstantInt):
                if isinstance(terminator, Switch):
                    index = terminator.index_for(condition)
                else:
                    index = 0 if condition is TRUE else 1
                self._reach_edge(block, block.successors[index])
                return
        self.open_blocks[block.index] = True
        for successor in block.successors:
            self._reach_edge(block, successor)

    def _visit_phi(self, node: Node, phi: Phi | None) -> None:
        """A phi of values, or of memory states. Edges that have not been reached do not count."""
        partition = self.partition
        old = node.congruence
        if old is not None and old.leader is node and old.size == 1:
            return  # It can descend no further, and a wide phi costs much to look at.
        sources = self.sources[node.block.index]
        assert sources is not None
        key: list[object] = [node.block]
        common: Congruence | None = None
        differs = False
        for source in sources:
            origin: Node | None
            if phi is not None:
                value = phi.value_from(source)
                origin = self.values.get(value)
                congruence = self.class_of(value)
            else:
                assert node.state is not None and node.state.incoming is not None
                state = node.state.incoming[source]
                origin = self.states.get(state)
                congruence = self._watched_state(state, node)
            if self.starts[source.index] >= self.starts[node.block.index]:
                if not self.optimistic:
                    partition.place(node, None)
                    return
                # A back edge brings the classes of the last sweep. What was then in the phi's class may follow
                # it to a new one; if it does not, the next sweep finds out.
                if origin is not None and origin.moved_in == partition.sweep and origin.former is not None:
                    congruence = origin.former
                    partition.touch(node)
                if congruence is old:
                    key.append(congruence)
                    continue
            if common is None:
                common = congruence
            differs = differs or congruence is not common
            key.append(congruence)
        if common is None:
            common = old
        if differs or common is None or not partition.join(node, common):
            partition.place(node, tuple(key))
        elif old is not None and common is not old:
            partition.touch(node)

    def _visit_operation(self, node: Node, instruction: Instruction) -> None:
        names = instruction.operands
        for index in range(len(names)):
            name = self.name_of(names[index])
            if name is not names[index]:
                if names is instruction.operands:
                    names = names.copy()
                names[index] = name
        if names is not instruction.operands or self.simplifier is not None:
            same = self._simplified(instruction, names)
            if same is not None and self.partition.join(node, self._watched_value(same, node)):
                return
        checked = checked_operation(instruction) if instruction.opcode == op.EXTRACTVALUE else None
        if checked is not None:
            left = self._watched_value(checked.operands[0], node).name
            key = checked_key(checked, left, self._watched_value(checked.operands[1], node).name)
        else:
            key = expression_key(instruction, names)
        if instruction.opcode == op.CALL and self.memory.access(instruction) is not None:
            key = (key, self._state_seen_by(instruction, node))
        self.partition.place(node, key)

    def _simplified(self, instruction: Instruction, names: list[Value]) -> Value | None:
        """An existing value that may replace the instruction."""
        operands: list[Value] = []
        for index in range(len(names)):
            operand = names[index]
            if is_undef_or_poison(operand):
                return None
            if operand.row.is_instruction or operand.opcode == op.PLACEHOLDER:
                # The simplifier looks into an operand, which tells nothing where that has not been computed.
                leader = self.class_of(instruction.operands[index]).leader
                assert leader is not None and leader.instruction is not None
                if self.tree.value_dominates(leader.instruction, instruction):
                    operand = leader.instruction
                else:
                    operand = instruction.operands[names.index(operand)]
            operands.append(operand)
        if self.simplifier is None:
            same = simplify_with(instruction, operands, self.query)
        else:
            same = self.simplifier(instruction, operands)
        # A simplification may remove poison, so it works in one direction alone: the result has to be at hand.
        if same is None or is_undef_or_poison(same) or not self.tree.value_dominates(same, instruction):
            return None
        return same

    def _state_seen_by(self, reader: Instruction, node: Node) -> Congruence:
        """The class of the nearest state that matters to an access, past those that equal an earlier one."""
        clobber = self.memory.clobber(reader)
        congruence = self._watched_state(clobber, node)
        for _ in range(_MOST_JUMPS.size):
            earlier = None if congruence.leader is None else congruence.leader.state
            if earlier is None or earlier is clobber or not self.memory.dominates(earlier, clobber):
                break
            clobber = self.memory.clobber_from(earlier, reader)
            congruence = self._watched_state(clobber, node)
        else:
            _MOST_JUMPS.run_out()
        return congruence

    def _stored_in(self, state: Congruence, access: MemoryAccess, node: Node) -> Congruence | None:
        """What lies where the access points, if the last store of a state has just put it there."""
        store = None if state.leader is None else state.leader.instruction
        if (
            not isinstance(store, Store)
            or not store.is_unordered
            or store.value.type is not access.accessed_type
        ):
            return None
        if self._watched_value(store.pointer, node) is not self.class_of(access.pointer):
            if not self.tree.value_dominates(store, access):
                return None
            if self.memory.aliases.distance(store.pointer, access.pointer) != 0:
                return None
        return self._watched_value(store.value, node)

    def _visit_load(self, node: Node, load: Load) -> None:
        pointer = self.class_of(load.pointer)
        state = self._state_seen_by(load, node)
        same = self._stored_in(state, load, node)
        if same is None and pointer.fixed is not None and pointer.fixed is not load.pointer:
            constant = load_through(pointer.fixed, load.type, self.function.layout)
            same = None if constant is None else self.partition.fixed(constant)
        if same is None or not self.partition.join(node, same):
            self.partition.place(node, (op.LOAD, load.type, pointer, state))

    def _shows_type(self, witness: Instruction, store: Store) -> bool:
        """An equal access on another path tells the value that is there, but not its type."""
        is_on_path = not self.function.module.has_type_tags or self.tree.value_dominates(witness, store)
        return is_on_path and keeps_type(witness, store)

    def _visit_store(self, node: Node, store: Store, access: Access) -> None:
        pointer = self.class_of(store.pointer)
        value = self._watched_value(store.value, node)
        before = self._watched_state(access.previous, node)
        # Only a value that was loaded or stored before can be there already, and finding out costs a walk.
        source = store.value if value.leader is None else value.leader.instruction
        if source is not None and (source.opcode == op.LOAD or value.size != 1 or not source.has_one_use()):
            state = self._state_seen_by(store, node)
            witness: Instruction | None = None
            if value.leader is not None and value.key == (op.LOAD, store.value.type, pointer, state):
                witness = value.leader.instruction
            elif state.leader is not None and self._stored_in(state, store, node) is value:
                witness = state.leader.instruction
            if witness is not None and self._shows_type(witness, store) and self.partition.join(node, before):
                return
        self.partition.place(node, (op.STORE, pointer, value, before))
