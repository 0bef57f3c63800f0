"""Builds the tree of a loop nest, or says why it has none.

An exit that an inner loop could take is ruled out by a condition, and so is skipping an inner loop for a reason that
is fixed outside. An exit of the outermost loop that has a count only limits the trips: the original makes the rest.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.dependence.conditions import Conditions
from midend.analysis.dependence.guards import Guards, Path
from midend.analysis.dependence.polynomials import INNER, PARAMETER, TRIP, ZERO, Polynomial, Symbol
from midend.analysis.dependence.reading import Reader
from midend.analysis.dependence.reasons import Declined, place_of
from midend.analysis.dependence.strides import name_strides
from midend.analysis.dependence.tree import (
    CARRIED,
    COMPUTE,
    COUNTER,
    LOAD,
    OUTER,
    STORE,
    Item,
    Node,
    Step,
    Tree,
)
from midend.analysis.evolution.expression import SEQUENTIAL_UMIN, Expression
from midend.cfg.dominators import dominators
from midend.cfg.loop_metadata import loop_location
from midend.cfg.loops import Loop
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.block import Block, distinct_blocks
from midend.ir.call import Call
from midend.ir.constants import FALSE, poison
from midend.ir.effects import MAY_TRAP, effects, why_immovable
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, GetElementPtr, Load, MemoryAccess, Phi, Store, Switch
from midend.ir.loop_identity import loop_identity
from midend.ir.types import I1, I8, I64, PTR, Type
from midend.ir.value import Value
from midend.support.budget import Budget

_BLOCKS: Final = Budget("dependence: blocks of a nest", 96)
_INSTRUCTIONS: Final = Budget("dependence: instructions of a nest", 1200)
_LOOPS: Final = Budget("dependence: loops of a nest", 12)
_CASES: Final = Budget("dependence: cases of a switch", 8)
_LONGEST_STRIDE: Final = 1 << 32
_LONGEST_GUARDED_STRIDE: Final = 1 << 8


@final
class Nest:
    """A loop with all inside it, or several in a row. They are simplified and closed. It raises `Declined`."""

    def __init__(
        self, roots: list[Loop], fixed: dict[Expression, int] | None = None, keeps_loads: bool = False
    ) -> None:
        preheader = roots[0].preheader()
        if preheader is None:
            raise Declined("it has no single way in")
        self.roots = roots
        self.function = roots[0].function
        self.reader = Reader(roots, preheader.terminator)
        self.reader.fixed = fixed or {}
        self.conditions = Conditions()
        self.tree = Tree()
        self.tree.keeps_loads = keeps_loads
        # Whether the tree makes all the trips, so that the original is needed only where a condition fails.
        self.finishes = True
        self.declares_scopes = False
        # The inner loops whose trips are not counted, even those that compute nothing and so have left the tree.
        self.uncounted: list[Node] = []
        # The counters of the outermost header, for when the original loop takes over.
        self.resumed: dict[Phi, Step] = {}
        check_shape(roots)
        _Builder(self).build()


def check_shape(roots: list[Loop]) -> None:
    """All that can be told without scalar evolution, since most loops fail here."""
    blocks = [block for root in roots for block in root.blocks]
    if not _BLOCKS.allows(len(blocks)) or not _LOOPS.allows(sum([len(root.nest()) for root in roots])):
        raise Declined("it is too large")
    size = 0
    for block in blocks:
        instruction = block.first
        while instruction is not None:
            size += 1
            if not instruction.row.is_pure or instruction.metadata is not None:
                _check_instruction(instruction)
            instruction = instruction.next
    if not _INSTRUCTIONS.allows(size):
        raise Declined("it is too large")
    layout = roots[0].function.layout
    if layout.index_bits(PTR) != 64 or layout.pointer_bits(PTR) != 64 or not layout.is_integral(PTR):
        raise Declined("its pointers are not plain 64-bit addresses")
    for root in roots:
        if root.has_irreducible_cycle or not all(loop.is_simplified() for loop in root.nest()):
            raise Declined("its control flow is too tangled")


def _check_instruction(instruction: Instruction) -> None:
    if instruction.opcode == op.BR or instruction.opcode == op.PHI:
        return
    if instruction.opcode == op.SWITCH and _CASES.allows(len(instruction.successors)):
        return
    if isinstance(instruction, Call) and instruction.intrinsic_row.is_note:
        return
    reason = why_immovable(instruction)
    if isinstance(instruction, (Load, Store)):
        if not instruction.is_simple:
            reason = "it is volatile or atomic"
        elif (
            instruction.pointer.type is not PTR
            or instruction.function.layout.store_size(instruction.accessed_type) <= 0
        ):
            reason = "it is in another address space, or has no fixed size"
    elif effects(instruction) & ~MAY_TRAP:
        reason = "it may have side effects, or access memory"
    elif isinstance(instruction, Call) and instruction.bundles:
        reason = "it has a bundle"
    if reason:
        raise Declined(f"{place_of(instruction)} cannot be moved: {reason}")


def _may_wrap_round(access: Step) -> bool:
    """Offsets are compared as whole numbers. One that is used on every trip stays in its object, and cannot wrap.

    One that is used on some trips only can, though with a short stride that would take years.
    """
    item: Item | None = access
    while item is not None and item.guard is None:
        item = item.parent
    for monomial, factor in access.form.terms.items():
        if any(symbol.kind == TRIP for symbol in monomial):
            stride = abs(factor)
            for symbol in monomial if item is not None else ():
                stride *= 1 if symbol.kind == TRIP else max(-symbol.low, symbol.high)
            if stride > (_LONGEST_STRIDE if item is None else _LONGEST_GUARDED_STRIDE):
                return True
    return False


@final
class _Builder:
    def __init__(self, nest: Nest) -> None:
        self.nest = nest
        self.reader = nest.reader
        self.evolution = nest.reader.evolution
        self.dominators = dominators(nest.function)
        self.steps: dict[Value, Step] = {}
        self.anchors: dict[Symbol, Step] = {}
        self.items: list[Item] = nest.tree.body
        self.guards = Guards(self.items)

    def build(self) -> None:
        nest = self.nest
        for root in nest.roots:
            for loop in root.nest():
                self.reader.add_trip(loop)
        for root in nest.roots:
            nest.tree.body.append(self._loop(root))
        last = nest.roots[-1]
        latch = last.latches()[0]
        for target in latch.successors if nest.finishes else []:
            for phi in [] if last.contains(target) else target.phis():
                nest.tree.results[phi] = self.step(phi.value_from(latch))
        for phi in nest.roots[0].header.phis():
            nest.resumed[phi] = self.steps[phi]
            if self.steps[phi].kind == CARRIED:
                nest.tree.results[phi] = self.steps[phi].operands[1]
        nest.tree.can_resume = len(nest.roots) == 1
        nest.tree.refresh()
        for access in nest.tree.accesses:
            if _may_wrap_round(access) and nest.conditions.extent(access) is None:
                raise Declined(f"the offset of {place_of(access.value)} may wrap round")
        name_strides(nest.tree.accesses, self.reader)

    def step(self, value: Value) -> Step:
        found = self.steps.get(value)
        if found is None:
            if not self.reader.is_outside(value):
                raise Declined(f"{value.label()} comes by a way that is never taken")
            found = self.steps[value] = Step(OUTER, value, [])
        return found

    def _add(self, step: Step) -> Step:
        self.items.append(step)
        return step

    def _compute(self, opcode: int, type: Type, operands: list[Step]) -> Step:
        return self._add(
            Step(COMPUTE, Instruction(opcode, type, [poison(each.type) for each in operands]), operands)
        )

    def _loop(self, loop: Loop) -> Node:
        node = Node(loop, self.reader.trips[loop])
        latch = loop.latches()[0]
        node.identity, node.location = loop_identity(latch.terminator), loop_location(loop)
        preheader = loop.preheader()
        assert preheader is not None
        counted = self._count(node, latch, preheader.terminator)
        if node.trip.last is None:
            if loop in self.nest.roots or not loop.is_exiting(latch) or latch.terminator.opcode != op.BR:
                raise Declined(self._why_uncounted(loop))
            self.nest.uncounted.append(node)
        outer_items, outer_guards = self.items, self.guards
        starts = {phi: self.step(phi.value_from(preheader)) for phi in loop.header.phis()}
        self.items = node.body
        self.guards = Guards(node.body)
        for phi, start in starts.items():
            counter = self._counter(phi)
            self.steps[phi] = counter or Step(CARRIED, phi, [start])
            if counter is None:
                node.carried.append(self.steps[phi])
        for block in loop.blocks:
            inner = loop.forest.loop_of(block)
            assert inner is not None
            if inner is loop or (inner.header is block and inner.parent is loop):
                self._visit(node, block, inner, counted)
        if not self.guards.is_reached(latch):
            raise Declined("no trip would reach its end")
        for step in node.carried:
            assert isinstance(step.value, Phi)
            step.operands.append(self.step(step.value.value_from(latch)))
        if node.trip.last is None:
            test = self.step(latch.terminator.operands[0])
            node.repeat = test if latch.successors[0] is loop.header else self.guards.negation(test)
        self.items, self.guards = outer_items, outer_guards
        return node

    def _why_uncounted(self, loop: Loop) -> str:
        count = self.evolution.backedge_count(loop)
        return (
            "it leaves in mid-trip"
            if isinstance(count, Expression)
            else f"its trips cannot be counted: {count.reason}"
        )

    def _count(self, node: Node, latch: Block, entry: Instruction) -> list[Block]:
        """Note the last trip of a loop, and give the blocks whose exits that accounts for."""
        loop, nest = node.loop, self.nest
        exiting = loop.exiting_blocks()
        may_stop_short = nest.roots == [loop] and exiting != [latch]
        counted: list[Block] = []
        counts: list[Expression] = []
        for block in exiting if may_stop_short else [latch] if latch in exiting else []:
            count = self.evolution.exit_count(loop, block).exact
            if loop.forest.loop_of(block) is loop and self.dominators.dominates(block, latch):
                if isinstance(count, Expression) and count.width <= 64:
                    counted.append(block)
                    counts.append(count)
        if counted and not may_stop_short or counted == [latch] and loop.children:
            self.reader.last_trip(counts[0], entry, node.trip, nest.conditions)
        elif counted:
            # These trips are all made in full. A later count may be poison where an earlier exit is taken at once.
            algebra = self.evolution.algebra
            least = algebra.extreme(SEQUENTIAL_UMIN, [algebra.resize(count, 64) for count in counts])
            may_stop = len(counted) < len(exiting)
            self.reader.last_trip(algebra.offset(least, -1), entry, node.trip, nest.conditions, may_stop)
            nest.finishes = False
        return counted

    def _visit(self, node: Node, block: Block, inner: Loop, counted: list[Block]) -> None:
        loop = node.loop
        path = self.guards.enter(block, self.dominators, block is loop.header)
        if path is None:
            return
        if inner is not loop:
            guard = self.guards.step_for(path)
            child = self._loop(inner)
            child.guard = guard
            self.items.append(child)
            source = inner.latches()[0]
            targets = [target for target in source.successors if not inner.contains(target)]
            if len(targets) != 1 or not loop.contains(targets[0]):
                raise Declined(f"{place_of(source.terminator)} leaves several loops at once")
            self.guards.add_edge(block, source, targets[0], path)
            return
        for instruction in block.instructions[:-1]:
            if isinstance(instruction, Phi):
                if block is not loop.header:
                    self.steps[instruction] = self._join(instruction)
            else:
                self._instruction(instruction, path)
        if block is not loop.latches()[0]:
            self._edges(node, block, path, counted)
        elif loop in self.nest.roots and block not in counted and loop.is_exiting(block):
            self._exit(node, block, path)

    def _edges(self, node: Node, block: Block, path: Path, counted: list[Block]) -> None:
        end = block.terminator
        targets = [target for target in distinct_blocks(block.successors) if node.loop.contains(target)]
        if len(targets) < len(distinct_blocks(block.successors)) and block not in counted:
            self._exit(node, block, path)
        elif len(targets) == 2 and end.opcode == op.BR and self.reader.is_steady(end.operands[0], end):
            entering = [target for target in targets if self._leads_to_loop(node.loop, block, target)]
            if len(entering) == 1:
                if self.reader.assume(end.operands[0], entering[0] is targets[0], end, self.nest.conditions):
                    targets = entering
        for target in targets:
            taken = path if len(targets) == 1 else [*path, self._literal(end, target)]
            self.guards.add_edge(block, block, target, taken)

    def _leads_to_loop(self, loop: Loop, source: Block, target: Block) -> bool:
        return any(self.dominators.edge_dominates(source, target, child.header) for child in loop.children)

    def _literal(self, end: Instruction, target: Block) -> tuple[Step, bool]:
        tested = self.step(end.operands[0])
        if not isinstance(end, Switch):
            return tested, end.successors[0] is target
        is_default = end.successors[0] is target
        found = self.step(FALSE)
        for index in range(1, len(end.operands)):
            if (end.successors[index] is target) != is_default:
                model = Compare(predicates.EQ, poison(tested.type), poison(tested.type))
                equal = self._add(Step(COMPUTE, model, [tested, self.step(end.operands[index])]))
                found = equal if found.kind == OUTER else self._compute(op.OR, I1, [found, equal])
        return found, not is_default

    def _exit(self, node: Node, block: Block, path: Path) -> None:
        end = block.terminator
        nest = self.nest
        if end.opcode == op.BR:
            stays_if = node.loop.contains(block.successors[0])
            if self.reader.assume(end.operands[0], stays_if, end, nest.conditions):
                return
            if nest.roots == [node.loop] and not node.loop.children and not nest.finishes:
                stop = self.guards.step_for([*path, (self.step(end.operands[0]), not stays_if)])
                assert stop is not None
                nest.tree.stops.append(stop)
                return
        raise Declined(f"{place_of(end)} may leave the loop, and no test in front of it can tell")

    def _join(self, phi: Phi) -> Step:
        edges = self.guards.edges_into(phi.block)
        values = [phi.value_from(source) for source, _ in edges]
        if all(value is values[0] for value in values):
            self.reader.aliases[phi] = values[0]
        result = self.step(values[-1])
        for index in range(len(edges) - 2, -1, -1):
            other = self.step(values[index])
            if other is not result:
                result = self.guards.choice(edges[index][1], phi.block, other, result)
        return result

    def _instruction(self, instruction: Instruction, path: Path) -> None:
        if isinstance(instruction, Call) and instruction.intrinsic_row.is_note:
            self.nest.declares_scopes |= instruction.intrinsic != "assume"
            return
        if isinstance(instruction, MemoryAccess):
            anchor, offset = self._address(instruction)
            stored = [self.step(instruction.operands[0])] if instruction.opcode == op.STORE else []
            step = Step(STORE if stored else LOAD, instruction, [anchor, *stored])
            step.type, step.form = instruction.accessed_type, offset
            step.size = self.nest.function.layout.store_size(step.type)
        else:
            operands = instruction.arguments if isinstance(instruction, Call) else instruction.operands
            step = Step(COMPUTE, instruction, [self.step(operand) for operand in operands])
            step.may_trap = effects(instruction) != 0
            if instruction.row.is_resize and step.operands[0].kind == COUNTER:
                counter = self._counter(instruction)
                if counter is not None:
                    self.steps[instruction] = counter
                    return
        if step.is_access or step.may_trap:
            step.guard = self.guards.step_for(path)
        self.steps[instruction] = self._add(step)

    def _counter(self, instruction: Instruction) -> Step | None:
        """A step that computes the value from trip numbers, if that takes no condition."""
        needs = Conditions()
        operands: list[Step] = []
        # The original loop may resume with a phi's value for one trip more than a condition covers.
        may_ask = bool(self.reader.fixed) and (self.nest.finishes or instruction.opcode != op.PHI)
        if instruction.type is PTR:
            found = self.reader.split_pointer(instruction, instruction, needs)
            if found is None or found[0].value is instruction or (needs.by_key and not may_ask):
                return None
            operands, form = [self._base(found[0])], found[1]
        elif instruction.type.is_int:
            read = self.reader.of_value(instruction, instruction, needs)
            if read is None or (needs.by_key and not may_ask):
                return None
            form = read
        else:
            return None
        if form.symbols(INNER):
            return None
        self.nest.conditions.take(needs)
        step = self._add(Step(COUNTER, instruction, operands))
        step.form = form
        return step

    def _base(self, symbol: Symbol) -> Step:
        if symbol.kind != PARAMETER:
            assert symbol.value is not None
            return self.step(symbol.value)
        if symbol not in self.anchors:
            self.anchors[symbol] = Step(OUTER, symbol.value or poison(PTR), [])
            self.anchors[symbol].symbol = symbol
        return self.anchors[symbol]

    def _address(self, access: MemoryAccess) -> tuple[Step, Polynomial]:
        needs = Conditions()
        found = self.reader.split_pointer(access.pointer, access, needs)
        if found is None or (found[1].symbols(INNER) and not found[1].symbols(TRIP)):
            return self.step(access.pointer), ZERO
        self.nest.conditions.take(needs)
        anchor, offset = self._base(found[0]), found[1]
        for symbol in offset.symbols(INNER):
            assert symbol.value is not None
            index = self.step(symbol.value)
            if index.type is not I64:
                index = self._compute(op.SEXT if symbol.signed else op.ZEXT, I64, [index])
            scale = self._add(Step(COUNTER, poison(I64), []))
            scale.form = offset.coefficient(symbol)
            model = GetElementPtr(I8, [poison(PTR), poison(I64)])
            anchor = self._add(Step(COMPUTE, model, [anchor, self._compute(op.MUL, I64, [index, scale])]))
            offset = offset.without(symbol)
        return anchor, offset
