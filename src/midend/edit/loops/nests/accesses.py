"""Turns the loads and stores of a tree into code. No lane touches memory on a trip that would not have."""

from __future__ import annotations

from typing import final

from midend.analysis.dependence.tree import LOAD, STORE, Step
from midend.edit.lanes import concatenate, share_facts, shuffle
from midend.edit.loops.nests.packing import BUFFER_BYTES
from midend.edit.loops.nests.shapes import SAME, SCATTERED, WINDOW, Shape, is_masked
from midend.edit.loops.nests.widening import Lanes, Widener
from midend.ir import opcodes as op
from midend.ir.attributes import EMPTY_SET, NO_ATTRIBUTES
from midend.ir.builder import Builder
from midend.ir.constants import const_int, poison
from midend.ir.instruction import Instruction
from midend.ir.instructions import MemoryAccess
from midend.ir.schema import attributes as attr
from midend.ir.schema import metadata as md
from midend.ir.types import I8, I64, VOID, array_type, vector_type
from midend.ir.value import Value


def _alignment(access: Step) -> int:
    model = access.value
    assert isinstance(model, MemoryAccess)
    return 1 if access.is_speculated else model.alignment


def _wide_alignment(access: Step) -> int:
    """A window starts some elements away, and maybe in a lane that makes no access."""
    return min(_alignment(access), access.size & -access.size)


def _handing_store(load: Step, lanes: Lanes, shape: Shape) -> Step | None:
    """The one store of a loop that stands alone, if it writes just the vector that the load reads next."""
    node = lanes.node
    stores = [step for step in node.steps() if step.kind == STORE]
    if (
        len(stores) != 1
        or node.parent is not None
        or node.children()
        or shape.factor != 1
        or load.guard is not None
    ):
        return None
    store = stores[0]
    if store.guard is not None or store.type is not load.type or store.operands[0] is not load.operands[0]:
        return None
    is_next = not store.form.minus(load.form).offset(-lanes.count * load.size).terms
    return store if is_next and not node.holds(load.operands[0]) else None


@final
class Accesses:
    def __init__(self, widener: Widener) -> None:
        self.widener = widener
        self.code = widener.code
        # What is known to be in memory: the last window stored and those loaded since, each for its block.
        self._windows: dict[object, Value] = {}
        # While a loop runs on packed loads: the buffer, the trip that it begins with, the bytes that a trip takes, and
        # where among those each copy of each load is.
        self._buffer: Value | None = None
        self._first: Value | None = None
        self._stride = 0
        self._slots: dict[tuple[Step, int], int] = {}

    def lay_out(self, loads: list[Step]) -> int:
        """Give packed loads their places. Gives how many trips the buffer holds."""
        assert self.widener.lanes is not None
        self._slots, self._stride = {}, 0
        for load in loads:
            for copy in self.widener.copies_of(load):
                self._slots[load, copy] = self._stride
                self._stride += load.size * self.widener.lanes.count
        return BUFFER_BYTES // self._stride

    def begin_buffer(self, first: Value) -> None:
        self._first = first
        if self._buffer is None:
            entry = self.code.function.entry
            self._buffer = Builder(before=entry.first_non_phi()).alloca(
                array_type(I8, BUFFER_BYTES), 64, "packed"
            )

    def end_buffer(self) -> None:
        self._slots = {}

    def fill_buffer(self) -> None:
        """For the trip that is open."""
        widener = self.widener
        assert widener.lanes is not None
        for load, copy in self._slots:
            widener.copy = copy
            parts = [
                part for lane in range(widener.lanes.count) if (part := self._one(load, lane)) is not None
            ]
            self.code.here().store(widener.packed(parts), self._slot_of(load), load.size)
        widener.copy = 0

    def _slot_of(self, load: Step) -> Value:
        code = self.code
        assert self._buffer is not None and self._first is not None and load.parent is not None
        trips = code.binary(op.SUB, code.symbols[load.parent.trip], self._first)
        row = code.offset(self._buffer, code.multiply(trips, const_int(I64, self._stride)))
        return code.offset(row, const_int(I64, self._slots[load, self.widener.copy & load.varies]))

    def make(self, access: Step) -> None:
        widener, code = self.widener, self.code
        lanes = widener.lanes if widener.is_wide(access) else None
        guard = None if lanes is not None and is_masked(access, lanes.node) else access.guard
        outer_location, code.location = code.location, access.model.location
        if access.kind != LOAD:
            self._windows = {}
        if guard is not None:
            code.begin_if(widener.value(guard))
        value = self._one(access, 0) if lanes is None else self._wide(access, lanes, lanes.shapes[access])
        if guard is not None:
            made = [] if value is None else [value]
            made = code.end_if(made, [poison(each.type) for each in made])
            value = made[0] if made else None
        if value is not None:
            widener.define(access, value)
        code.location = outer_location

    def _with_facts(self, made: Instruction, accesses: list[Step]) -> Instruction:
        if not self.widener.plan.tree.stops and not any(access.is_speculated for access in accesses):
            share_facts(made, [access.model for access in accesses])
        made.set_metadata(md.ACCESS_GROUP, None)
        if self.widener.plan.nest.declares_scopes or len(self.widener.plan.nest.roots) > 1:
            # They speak of one trip, or one loop.
            made.set_metadata(md.ALIAS_SCOPE, None)
            made.set_metadata(md.NOALIAS, None)
        return made

    def _one(self, access: Step, lane: int) -> Value | None:
        widener = self.widener
        pointer = self.code.address(
            widener.lane(access.operands[0], lane), widener.shifted(access.form, lane)
        )
        if access.kind == LOAD:
            return self._with_facts(self.code.here().load(access.type, pointer, _alignment(access)), [access])
        value = widener.lane(access.operands[1], lane)
        self._with_facts(self.code.here().store(value, pointer, _alignment(access)), [access])
        return None

    def _wide(self, access: Step, lanes: Lanes, shape: Shape) -> Value | None:
        widener = self.widener
        if (access, widener.copy & access.varies) in self._slots:
            return self.code.here().load(
                vector_type(access.type, lanes.count), self._slot_of(access), access.size
            )
        if shape.kind == WINDOW and access not in lanes.by_lane:
            return self._window(access, lanes, shape)
        if is_masked(access, lanes.node):
            offsets = widener.spread(access.form, I64)
            pointers = self.code.offset(widener.vector(access.operands[0]), offsets)
            return self._masked(access, pointers, list(range(lanes.count)), True)
        if shape.kind == SAME and access.kind != LOAD:
            return self._one(access, lanes.count - 1)
        if shape.kind == SAME:
            loaded = self._one(access, 0)
            assert loaded is not None
            return self.code.splat(loaded, lanes.count)
        assert shape.kind == SCATTERED or access.form.coefficient(lanes.node.trip).terms
        parts = [part for lane in range(lanes.count) if (part := self._one(access, lane)) is not None]
        if access in lanes.by_lane:
            widener.define_parts(access, parts)
            return None
        return widener.packed(parts) if parts else None

    def _window(self, access: Step, lanes: Lanes, shape: Shape) -> Value | None:
        widener, code = self.widener, self.code
        count, span = lanes.count, abs(shape.factor)
        form = access.form.offset(shape.start - access.form.constant)
        lowest = 0 if shape.factor > 0 else count - 1
        pointer = code.address(widener.value(access.operands[0]), widener.shifted(form, lowest))
        places = [abs(lane - lowest) * span + shape.members[access] for lane in range(count)]
        if is_masked(access, lanes.node):
            return self._masked(access, pointer, places, False)
        members = list(shape.members)
        alignment = _wide_alignment(access)
        if access.kind == LOAD:
            type = vector_type(access.type, count * span)
            key = (pointer, type, code.block)
            store = None if widener.copy else _handing_store(access, lanes, shape)
            if store is not None:
                return self._handed(access, store, lanes)
            if key not in self._windows:
                window = self._windows[key] = code.here().load(type, pointer, alignment)
                if len(set(shape.members.values())) == span:
                    self._with_facts(window, members)
            return shuffle(code.here(), self._windows[key], None, places)
        if access is members[-1]:
            members.sort(key=lambda member: shape.members[member])
            fields = [widener.vector(member.operands[1]) for member in members]
            order = [field * count + abs(lane - lowest) for lane in range(count) for field in range(span)]
            value = concatenate(code.here(), fields, order)
            self._with_facts(code.here().store(value, pointer, alignment), members)
            self._windows[pointer, value.type, code.block] = value
        return None

    def _handed(self, load: Step, store: Step, lanes: Lanes) -> Value:
        """The vector that the last trip stored; the first trip loads it in front of the loop."""
        code, trip = self.code, lanes.node.trip
        present, code.symbols[trip] = code.symbols[trip], lanes.start
        pointer = code.address(self.widener.value(load.operands[0]), load.form)
        code.symbols[trip] = present
        type = vector_type(load.type, lanes.count)
        phi = code.loop_phi(lanes.depth, code.at(lanes.depth - 1).load(type, pointer, _wide_alignment(load)))
        lanes.handed[phi] = store.operands[1]
        return phi

    def _masked(self, access: Step, pointer: Value, order: list[int], is_scattered: bool) -> Value | None:
        """`order` is its own inverse."""
        assert access.guard is not None
        widener = self.widener
        mask = widener.vector(access.guard)
        stored = [widener.vector(operand) for operand in access.operands[1:]]
        builder = self.code.here()
        type = vector_type(access.type, len(order))
        arguments = [pointer, shuffle(builder, mask, None, order)]
        if stored:
            stem = "masked.scatter" if is_scattered else "masked.store"
            arguments.insert(0, shuffle(builder, stored[0], None, order))
        else:
            stem = "masked.gather" if is_scattered else "masked.load"
            arguments.append(poison(type))
        call = builder.intrinsic(stem, [type, pointer.type], VOID if stored else type, arguments)
        aligned = EMPTY_SET.adding(attr.ALIGN, str(_wide_alignment(access)))
        call.set_attributes(NO_ATTRIBUTES.with_parameter(len(stored), aligned))
        self._with_facts(call, [access])
        return None if stored else shuffle(builder, call, None, order)
