"""What the text of one loop says: where it may write, how its counters step, and what it compares them with.

Only `writes` bears on soundness. The rest feeds guesses, which are checked.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Final

from midend.ir import opcodes as op
from midend.ir.attributes import ANY_WRITE, INACCESSIBLE_MEMORY
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.constants import ConstantInt
from midend.ir.flags import NSZ
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, Fence, Load, MemoryAccess, Phi, Store
from midend.ir.types import VOID
from midend.ir.value import Value
from midend.validate import events
from midend.validate import terms as t
from midend.validate.calls import is_ignored
from midend.validate.flow import Cycle
from midend.validate.lanes import WIDE, Lane, Lanes
from midend.validate.machine import Machine
from midend.validate.memory import Area, area_at
from midend.validate.objects import is_volatile
from midend.validate.run import Run
from midend.validate.terms import Term

_DEEPEST: Final = 8


class Stride:
    """What a counter gains in each iteration: a sum of invariant lanes, each with a coefficient."""

    def __init__(self, parts: list[tuple[Lane, int]]) -> None:
        self._parts = parts
        self.poison = t.any_of(*[lane.poison for lane, _ in parts])
        self.bits = t.linear(parts[0][0].bits.width, [(lane.bits, scale) for lane, scale in parts])

    def times(self, factor: int) -> "Stride":
        return Stride([(lane, scale * factor) for lane, scale in self._parts])

    def wide(self, signed: bool) -> Term:
        if self.bits.is_constant:
            return t.extend(self.bits, WIDE, True)
        return t.linear(WIDE, [(lane.extended(WIDE, signed), scale) for lane, scale in self._parts])


class LoopBody:
    """A loop, seen from the run that is about to enter it."""

    def __init__(self, machine: Machine, cycle: Cycle, entry: Run) -> None:
        self.machine = machine
        self.cycle = cycle
        self._entry = entry
        self.phis = machine.flow.phis[cycle.header]
        self.writes: dict[Area, None] = {}
        # The areas that scalar stores write in every iteration alike, and whether each holds a pointer.
        self.cells: dict[Area, bool] = {}
        # The locals whose lifetime starts or ends here.
        self.marked: dict[Term, None] = {}
        self.has_events = False
        # Whether a call may write all shared memory.
        self.calls_write = False
        for instruction in cycle.instructions:
            self._note(instruction)

    def _note(self, instruction: Instruction) -> None:
        if isinstance(instruction, Call):
            name = instruction.intrinsic
            if name.startswith("lifetime."):
                local = self.machine.locals.get(instruction.arguments[-1])
                if local is not None:
                    self.marked[local.owner] = self.writes[Area(local.owner)] = None
            elif instruction.intrinsic_row.is_plain_block_operation and not is_volatile(instruction):
                self.writes[Area(self._owner(instruction.operands[0]))] = None
            elif instruction.intrinsic_row.is_masked:
                if instruction.type is VOID:
                    self.writes[
                        Area(self._owner(instruction.operands[1]) if name == "masked.store" else None)
                    ] = None
            elif name != "assume" and not is_ignored(name) and not events.is_pure(instruction):
                self.has_events = True
                self.calls_write |= bool(instruction.memory_access() & ANY_WRITE & ~INACCESSIBLE_MEMORY)
        elif isinstance(instruction, MemoryAccess):
            self.has_events |= not instruction.is_simple
            self.calls_write |= bool(instruction.ordering)
            if isinstance(instruction, Store):
                self._note_store(instruction)
        elif isinstance(instruction, Fence) or instruction.opcode == op.VA_ARG:
            self.has_events = self.calls_write = True

    def _note_store(self, store: Store) -> None:
        tag = self.machine.tag(store) if store.is_simple else 0
        pointer, type = self.invariant(store.pointer), store.accessed_type
        if pointer is None:
            self.writes[Area(self._owner(store.pointer), tag=tag)] = None
            return
        area = area_at(pointer[0], self.machine.objects.layout.store_size(type), tag)
        self.writes[area] = None
        if not (type.is_aggregate or type.is_vector):
            self.cells[area._replace(tag=0)] = type.is_pointer

    def _owner(self, pointer: Value) -> Term | None:
        while self.cycle.defines(pointer) and pointer.opcode in (op.GETELEMENTPTR, op.BITCAST):
            pointer = pointer.operands[0]
        base = self.invariant(pointer)
        return base[0].provenance if base else None

    def invariant(self, value: Value) -> Lanes | None:
        return self._evaluate(value, self._entry, False, _DEEPEST)

    def at_header(self, value: Value, run: Run) -> Lanes | None:
        """What an expression of the header's phis and of memory would be, for a run that stands at the header."""
        return self._evaluate(value, run, True, _DEEPEST // 2)

    def _evaluate(self, value: Value, run: Run, varying: bool, depth: int) -> Lanes | None:
        machine = self.machine
        if not self.cycle.defines(value) or (varying and value in self.phis):
            return machine.value(run, value) if value in run.values or value.row.is_constant else None
        loads = varying and isinstance(value, Load) and value.is_simple
        if not depth or not (loads or value.row.is_arithmetic) or value.flags & NSZ:
            return None
        operands = []
        for operand in value.operands:
            lanes = self._evaluate(operand, run, varying, depth - 1)
            if lanes is None:
                return None
            operands.append(lanes)
        if isinstance(value, Load):
            # A tag is a promise only where its load is sure to run.
            tag = machine.tag(value) if value.block is self.cycle.header and not self.has_events else 0
            return machine.storage.load(run, operands[0][0], value.type, tag)
        return machine.operations.evaluate(value, value.opcode, operands)

    def computes(self, phi: Phi) -> bool:
        """Whether an iteration plainly gives the phi a new value."""
        values = [value for value, block in zip(phi.operands, phi.blocks) if block in self.cycle.blocks]
        passed_on = [
            value is phi or (value.opcode in (op.PHI, op.SELECT) and value not in self.phis)
            for value in values
        ]
        return not all(passed_on) and phi.unique_value() is None

    def next_value(self, phi: Phi) -> Value:
        """What it gets by its first back edge."""
        return phi.value_from(next(block for block in phi.blocks if block in self.cycle.blocks))

    def stride(self, phi: Phi) -> Stride | None:
        if not (phi.type.scalar.is_int or phi.type.is_pointer):
            return None
        value = self.next_value(phi)
        parts: list[tuple[Lane, int]] = []
        for _ in range(_DEEPEST):
            if value is phi:
                return Stride(parts) if parts else None
            step = self._step(value) if self.cycle.defines(value) and value not in self.phis else None
            if step is None:
                break
            value = step[0]
            parts += step[1]
        return None

    def _step(self, value: Value) -> tuple[Value, list[tuple[Lane, int]]] | None:
        """A value as another plus something invariant."""
        operands = value.operands
        if isinstance(value, Phi):
            return operands[0], []
        invariants = [self.invariant(operand) for operand in operands]
        if value.opcode in (op.ADD, op.SUB) and invariants[1]:
            return operands[0], [(invariants[1][0], 1 if value.opcode == op.ADD else -1)]
        if value.opcode == op.ADD and invariants[0]:
            return operands[1], [(invariants[0][0], 1)]
        if value.opcode == op.GETELEMENTPTR and all(invariants[1:]):
            origin = (Lane(t.constant(0, self.machine.objects.width), owner=t.variable("origin", 16)),)
            indices = [each for each in invariants[1:] if each]
            offset = self.machine.operations.evaluate(value, value.opcode, [origin, *indices])[0]
            return operands[0], [(Lane(offset.bits, t.any_of(*[index[0].poison for index in indices])), 1)]
        return None

    def fill(self) -> tuple[Lane, int, Lane] | None:
        """If it may be a `memset`: where its one store goes first, its size, and the first byte of what it stores."""
        stores = [each for each in self.cycle.instructions if isinstance(each, Store)]
        if len(stores) != 1 or self.has_events or len(self.writes) != 1 or self.cells:
            return None
        start, value = self.at_header(stores[0].pointer, self._entry), self.invariant(stores[0].value)
        if (
            not start
            or not value
            or value[0].bits.width % 8
            or value[0].owner
            or value[0].varies is not t.FALSE
        ):
            return None
        size = self.machine.objects.layout.store_size(stores[0].accessed_type)
        return start[0], size, Lane(t.extend(value[0].bits, 8), value[0].poison)

    def bounds(self) -> list[Term]:
        found = [self.invariant(operand) for test in exit_tests(self.cycle) for operand in test.operands]
        return [each[0].bits for each in found if each]


def exiting_blocks(cycle: Cycle) -> Iterator[Block]:
    return (block for block in cycle.blocks if any(each not in cycle.blocks for each in block.successors))


def exit_tests(cycle: Cycle) -> Iterator[Compare]:
    for block in exiting_blocks(cycle):
        pending = block.terminator.operands[:1]
        for condition in pending:
            if isinstance(condition, Compare) and condition.opcode == op.ICMP:
                yield condition
            elif condition.opcode in (op.AND, op.OR, op.XOR, op.SELECT) and len(pending) < _DEEPEST:
                pending += condition.operands


def fingerprint(cycle: Cycle) -> Counter[Hashable]:
    """The features of a loop that passes tend to keep."""
    features: Counter[Hashable] = Counter({("depth", cycle.depth): 1})
    if cycle.header.name:
        features[cycle.header.name] += 2
    for instruction in cycle.instructions:
        opcode = instruction.opcode
        if isinstance(instruction, Call):
            features[instruction.callee.name if instruction.called_function else "call"] += 1
        elif isinstance(instruction, MemoryAccess):
            features[opcode, instruction.accessed_type.scalar.text] += 1
        elif (op.is_binary(opcode) and not op.ROWS[opcode].is_ring) or opcode in (
            op.SWITCH,
            op.FCMP,
            op.SELECT,
        ):
            last = instruction.operands[-1]
            features[opcode, last.value if isinstance(last, ConstantInt) else None] += 1
    return features
