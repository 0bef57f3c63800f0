"""Turns the computations of a tree into code, for the lanes and copies of the loops that are open.

A step is made once for each copy in which it varies, and as a vector only if it varies from lane to lane.
"""

from __future__ import annotations

from typing import final

from midend.analysis.dependence.polynomials import TRIP, Polynomial, Symbol, number, single
from midend.analysis.dependence.tree import COUNTER, OUTER, Node, Step
from midend.edit.lanes import reshaped
from midend.edit.loops.nests.carried import operation_of
from midend.edit.loops.nests.code import Code, lane_numbers
from midend.edit.loops.nests.narrowing import Narrowing
from midend.edit.loops.nests.plan import Plan
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.call import Call, intrinsic_row_of
from midend.ir.constants import FALSE, const_int, poison
from midend.ir.flags import EXACT, FAST
from midend.ir.instructions import GetElementPtr, Phi
from midend.ir.schema import metadata as md
from midend.ir.stated_facts import drop_facts_for_speculation, drop_poison_facts
from midend.ir.types import I64, Type, int_type, vector_type, with_scalar
from midend.ir.value import Value


@final
class Lanes:
    """The open loop that has lanes."""

    def __init__(self, plan: Plan, node: Node, count: int, copies: int, depth: int, start: Value) -> None:
        self.node = node
        self.count = count
        self.width = count * copies
        self.depth = depth
        self.start = start
        self.shapes = plan.shapes(node)
        self.by_lane = plan.by_lane(node)
        self.narrowing: Narrowing = plan.narrowing(node)
        # Vectors of a multiple of each lane's trip, and what each trip adds to them.
        self.counters: dict[object, Phi] = {}
        self.strides: dict[Phi, Value] = {}
        # Phis that get what the last copy has stored.
        self.handed: dict[Phi, Step] = {}


@final
class Widener:
    def __init__(self, plan: Plan, code: Code) -> None:
        self.plan = plan
        self.code = code
        self.lanes: Lanes | None = None
        # The copy that is being made: one digit for each loop. And all the copies of the open loops, in order.
        self.copy = 0
        self.copies = [0]
        self._totals = plan.totals()
        self._values: dict[tuple[Step, int], Value] = {}
        self._parts: dict[tuple[Step, int], list[Value]] = {}

    def is_wide(self, step: Step) -> bool:
        return self.lanes is not None and step.varies & self.lanes.node.trip.mask != 0

    def copies_of(self, step: Step) -> list[int]:
        return [copy for copy in self.copies if not copy & ~step.varies]

    def define(self, step: Step, value: Value) -> None:
        self._parts.pop((step, self.copy & step.varies), None)
        self._values[step, self.copy & step.varies] = value

    def define_parts(self, step: Step, parts: list[Value]) -> None:
        self._parts[step, self.copy & step.varies] = parts

    def held(self, step: Step) -> Value:
        """As it was computed: a scalar, or a vector whose lanes may be narrower than its type."""
        if step.kind == OUTER:
            return step.value if step.symbol is None else self.code.symbols[step.symbol]
        parts = self._parts.get((step, self.copy & step.varies))
        return self._values[step, self.copy & step.varies] if parts is None else self.packed(parts)

    def packed(self, parts: list[Value]) -> Value:
        def pack(builder: Builder) -> Value:
            vector: Value = poison(vector_type(parts[0].type, len(parts)))
            for lane, part in enumerate(parts):
                vector = builder.insert_element(vector, part, lane)
            return vector

        return self.code.once("packed", parts, pack)

    def value(self, step: Step, type: Type | None = None) -> Value:
        """With lanes of its own type, or of a narrower one."""
        value = self.held(step)
        wanted = type or step.type
        if value.type is wanted or value.type.scalar is wanted:
            return value
        signed = self.lanes is not None and step in self.lanes.narrowing.signed
        return self.code.resize(value, with_scalar(value.type, wanted), signed)

    def vector(self, step: Step, type: Type | None = None) -> Value:
        assert self.lanes is not None
        value = self.value(step, type)
        return value if self.is_wide(step) else self.code.splat(value, self.lanes.count)

    def like(self, phi: Step, step: Step) -> Value:
        """A step as a value for a phi."""
        return self.vector(step) if self.is_wide(phi) else self.value(step)

    def lane(self, step: Step, lane: int) -> Value:
        parts = self._parts.get((step, self.copy & step.varies))
        if parts is not None:
            return parts[lane]
        if step.kind == COUNTER and self.is_wide(step):
            return self._counter_at(step, lane)
        return self.code.lane(self.value(step), lane) if self.is_wide(step) else self.value(step)

    def shifted(self, form: Polynomial, lane: int = 0) -> Polynomial:
        """For a lane of the present copy, in terms of the first trips of the open loops."""
        result = form
        for trip in form.symbols(TRIP):
            ahead = (self.copy & trip.mask) >> trip.shift
            if self.lanes is not None and trip is self.lanes.node.trip:
                ahead = ahead * self.lanes.count + lane
            result = result.plus(form.coefficient(trip), ahead) if ahead else result
        return result

    def make(self, step: Step) -> None:
        """For a counter or a computation."""
        lanes = self.lanes
        if lanes is None or not self.is_wide(step):
            self.define(step, self.scalar(step, 0))
        elif step in lanes.by_lane:
            self.define_parts(step, [self.scalar(step, lane) for lane in range(lanes.count)])
        elif step.kind != COUNTER:
            self.define(step, self._wide(step, lanes))
        elif step.type.is_pointer:
            offsets = self.spread(step.form, I64)
            self.define(step, self.code.offset(self.vector(step.operands[0]), offsets))
        else:
            self.define(step, self.spread(step.form, lanes.narrowing.type_of(step)))

    def scalar(self, step: Step, lane: int) -> Value:
        if step.kind == COUNTER:
            return self._counter_at(step, lane)
        model = step.model
        operands = [self.lane(operand, lane) for operand in step.operands]
        if step.guard is not None:
            self.code.begin_if(self.lane(step.guard, lane))
        copy = model.clone([*operands, model.callee] if isinstance(model, Call) else operands)
        drop_facts_for_speculation(copy)
        # A share of a total is another number; and a `trunc` may be given only the bits that it keeps.
        if step in self._totals or model.opcode == op.TRUNC:
            drop_poison_facts(copy)
            copy.set_flags(model.flags & FAST)
        self._builder(step, operands).insert(copy)
        return copy if step.guard is None else self.code.end_if([copy], [poison(copy.type)])[0]

    def _builder(self, step: Step, operands: list[Value]) -> Builder:
        # Each run of a `freeze` may choose anew, but need not.
        builder = self.code.here() if step.may_trap else self.code.at(self.code.depth_for(operands))
        builder.location = step.model.location or self.code.location
        return builder

    def _counter_at(self, step: Step, lane: int) -> Value:
        form = self.shifted(step.form, lane)
        if step.type.is_pointer:
            return self.code.address(self.lane(step.operands[0], lane), form)
        return self.code.resize(self.code.number(form), step.type)

    def spread(self, form: Polynomial, type: Type) -> Value:
        """A polynomial in each lane of the present copy."""
        lanes, code = self.lanes, self.code
        assert lanes is not None
        trip = lanes.node.trip
        rest = code.splat(code.resize(code.number(self.shifted(form).without(trip)), type), lanes.count)
        stride = form.coefficient(trip)
        return code.add(self._lane_counter(lanes, stride, type), rest) if stride.terms else rest

    def _lane_counter(self, lanes: Lanes, stride: Polynomial, type: Type) -> Value:
        code = self.code
        key = (stride.key(), type)
        if key not in lanes.counters:
            step = code.splat(code.resize(code.number(stride), type), lanes.count)
            trips = code.add(
                code.splat(code.resize(lanes.start, type), lanes.count), lane_numbers(type, lanes.count)
            )
            phi = lanes.counters[key] = code.loop_phi(lanes.depth, code.multiply(trips, step))
            lanes.strides[phi] = code.multiply(step, const_int(step.type, lanes.width))
        return lanes.counters[key]

    def trips(self, trip: Symbol, bits: int) -> Value:
        """How many trips each lane has made, its present one included."""
        return self.spread(single(trip).plus(number(1)), int_type(bits))

    def _wide(self, step: Step, lanes: Lanes) -> Value:
        model, name = step.model, operation_of(step)
        if isinstance(model, GetElementPtr):
            operands = [self.value(operand) for operand in step.operands]
            address = GetElementPtr(model.source_type, operands, model.flags)
            return self._builder(step, operands).insert(address)
        bits = lanes.narrowing.bits.get(step)
        if name in ("zext", "sext", "trunc"):
            source, result = step.operands[0], lanes.narrowing.type_of(step)
            value = self.vector(source, result if result.width < source.type.width else None)
            return self.code.resize(value, with_scalar(value.type, result), name == "sext")
        scalars = intrinsic_row_of(model).scalar_operands
        operands = []
        for index, operand in enumerate(step.operands):
            if index in scalars:
                # The least of the narrow numbers is no longer one to be excused.
                operands.append(FALSE if bits and name == "abs" else self.value(operand))
            else:
                operands.append(
                    self.vector(operand, int_type(bits) if bits and operand.type.width > 1 else None)
                )
        flags = model.flags & FAST if bits or step in self._totals else model.flags
        if name == "select" and step in self._totals:
            flags = 0  # A lane may hold on to its start for longer than the source does.
        if step.guard is not None:
            # A lane that does not divide gets a divisor that cannot trap.
            safe = const_int(operands[1].type, 1)
            operands[1] = self.code.here().select(self.vector(step.guard), operands[1], safe)
            flags &= ~EXACT
        type = lanes.narrowing.type_of(step)
        wide = reshaped(self._builder(step, operands), model, operands, lanes.count, flags, type)
        wide.set_metadata(md.FPMATH, model.get_metadata(md.FPMATH))
        return wide
