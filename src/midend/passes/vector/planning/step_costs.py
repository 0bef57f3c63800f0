"""What one step of a tree costs, alone or in the lanes of one of the loops around it."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.dependence.tree import COMPUTE, COUNTER, LOAD, STORE, Node, Step
from midend.edit.loops.nests.carried import operation_of
from midend.edit.loops.nests.narrowing import sum_idiom
from midend.edit.loops.nests.plan import Plan
from midend.edit.loops.nests.shapes import SAME, SCATTERED, WINDOW, is_masked
from midend.ir import opcodes as op
from midend.ir.types import I8, I16, I32, I64, Type
from midend.target.costs import (
    FREE,
    Cost,
    cast_cost,
    interleave_cost,
    operation_cost,
    operation_name,
    registers_for,
    reshaped_cost,
)
from midend.target.description import Target

# In simple instructions; and the vectors that may be stored before the first has reached the cache.
_STALL: Final = 50
_IN_FLIGHT: Final = 8


@final
class StepCosts:
    """`node` has the lanes; it is None if there are none."""

    def __init__(self, plan: Plan, target: Target, node: Node | None, lanes: int) -> None:
        self.plan = plan
        self.target = target
        self.node = node
        self.lanes = lanes
        self.mask = 0 if node is None else node.trip.mask
        self.simple = operation_cost(target, "add", I64)
        # Steps that are part of a larger idiom, and the registers of totals that take fewer than their type says.
        self._special: dict[Step, Cost] = {}
        self._registers: dict[Step, int] = {}
        self._serial: list[Step] = []
        if node is not None:
            self._find_idioms(node)

    def _find_idioms(self, node: Node) -> None:
        target, lanes = self.target, self.lanes
        carried = self.plan.carried(node, True)
        self._serial = carried.serial
        for reduction in carried.reductions:
            addend, total = reduction.addend, reduction.chain[-1]
            if addend is None:
                continue
            idiom = sum_idiom(addend) if target.core.like == "x86-64" else ""
            if reduction.counted() is not None:
                bits = operation_cost(target, "ctpop", I32).then(self.simple)
                counting = operation_cost(target, "any", I8, lanes).then(bits)
                self._special.update({addend: counting, total: self.simple})
                self._registers[reduction.phi] = 0
            elif idiom and lanes >= (16 if idiom == "differences" else 8):
                narrow = I8 if idiom == "differences" else I16
                parts = (
                    addend.operands
                    if idiom == "products"
                    else [addend.operands[0], *addend.operands[0].operands]
                )
                self._special.update(dict.fromkeys(parts, FREE))
                self._special[addend] = operation_cost(
                    target, "add" if narrow is I8 else "mul", narrow, lanes
                )
                self._special[total] = operation_cost(target, "add", narrow, lanes)
                self._registers[reduction.phi] = registers_for(target, narrow, lanes)

    def is_wide(self, step: Step) -> bool:
        return step.varies & self.mask != 0

    def held_type(self, step: Step) -> Type:
        return step.type if self.node is None else self.plan.narrowing(self.node).type_of(step)

    def registers(self, step: Step, is_wide: bool) -> int:
        """How many vector registers hold it."""
        if not is_wide:
            return int(step.type.is_float or step.type.is_vector)
        return self._registers.get(step, registers_for(self.target, self.held_type(step), self.lanes))

    def of(self, step: Step) -> Cost:
        node = self.node
        if node is None or not self.is_wide(step):
            return self.scalar(step)
        if step in self._special:
            return self._special[step]
        if step in self._serial or step in self.plan.by_lane(node):
            cost = self.scalar(step)
            for operand in step.operands:
                if operand not in self._serial and operand not in self.plan.by_lane(node):
                    cost = cost.beside(self._moved("extract", operand))
            return cost.times(self.lanes)
        cost = self._access(node, step) if step.is_access else self._wide(node, step)
        for operand in step.inputs():
            if operand in self._serial:
                cost = cost.beside(self._moved("insert", operand).times(self.lanes))
        return cost

    def scalar(self, step: Step) -> Cost:
        if step.is_access:
            cost = operation_cost(self.target, "load" if step.kind == LOAD else "store", step.type.scalar)
        elif step.kind == COMPUTE:
            cost = reshaped_cost(self.target, step.model, 1)
        else:
            cost = self.simple if step.kind == COUNTER else FREE
        # A branch that depends on the data is often mispredicted.
        return cost if step.guard is None else cost.beside(self.simple.times(6))

    def _moved(self, name: str, step: Step) -> Cost:
        is_held = self.is_wide(step) and step.kind in (COMPUTE, LOAD)
        return operation_cost(self.target, name, step.type, self.lanes) if is_held else FREE

    def _wide(self, node: Node, step: Step) -> Cost:
        target, lanes = self.target, self.lanes
        type, name = self.held_type(step), operation_of(step)
        if step.kind != COMPUTE:
            return operation_cost(target, "add", type, lanes)
        if name in ("zext", "sext", "trunc") and step.operands[0].type.width > 1:
            return self._resize(self.held_type(step.operands[0]), type, step.value.opcode)
        bits = self.plan.narrowing(node).bits.get(step)
        if bits is None or op.is_cast(step.value.opcode):
            cost = reshaped_cost(target, step.model, lanes)
        else:
            type = I8 if bits == 8 else I16 if bits == 16 else I32
            cost = operation_cost(target, operation_name(step.model), type, lanes)
        for operand in step.operands:
            if self.is_wide(operand) and operand.type.is_int and operand.type.width > 1:
                cost = self._resize(self.held_type(operand), type if bits else operand.type, op.ZEXT).then(
                    cost
                )
        return cost

    def _resize(self, source: Type, result: Type, opcode: int) -> Cost:
        if source is result:
            return FREE
        widening = op.SEXT if opcode == op.SEXT else op.ZEXT
        return cast_cost(
            self.target, op.TRUNC if result.width < source.width else widening, source, result, self.lanes
        )

    def _access(self, node: Node, access: Step) -> Cost:
        target, lanes, type = self.target, self.lanes, access.type
        shape = self.plan.shapes(node)[access]
        is_load = access.kind == LOAD
        plain = "load" if is_load else "store"
        if access in self.plan.packed(node):
            return operation_cost(target, plain, type, lanes)
        if is_masked(access, node):
            name = plain if shape.kind == WINDOW else "gather" if is_load else "scatter"
            cost = operation_cost(target, f"masked.{name}", type, lanes)
        elif shape.kind == WINDOW and abs(shape.factor) > 1:
            fields = len(set(shape.members.values()))
            whole = interleave_cost(target, type, lanes, abs(shape.factor), fields, not is_load)
            cost = whole.times(1 / len(shape.members))
        elif shape.kind == WINDOW:
            cost = operation_cost(target, plain, type, lanes)
        else:
            move = operation_cost(target, "insert" if is_load else "extract", type, lanes)
            cost = operation_cost(target, plain, type).then(move)
            if shape.kind == SCATTERED and access.operands[0] not in self.plan.by_lane(node):
                cost = cost.then(operation_cost(target, "extract", I64, lanes))
            cost = cost if shape.kind == SAME else cost.times(lanes)
        if shape.kind == WINDOW and is_load and self._straddles(node, access):
            cost = cost.beside(self.simple.times(_STALL))
        if shape.kind == WINDOW and shape.factor < 0:
            cost = cost.then(operation_cost(target, "reverse", type, lanes))
        for stored in access.operands[1:]:
            if self.is_wide(stored) and stored.type.is_int:
                cost = self._resize(self.held_type(stored), stored.type, op.ZEXT).then(cost)
        return cost

    def _straddles(self, node: Node, load: Step) -> bool:
        """Whether it reads parts of two vectors that have just been stored, and so waits till they are in the cache."""
        stride = load.form.coefficient(node.trip).constant
        for store in node.steps():
            gap = store.form.minus(load.form)
            if store.kind == STORE and store.operands[0] is load.operands[0] and gap.is_constant:
                if (
                    0 < gap.constant // stride < _IN_FLIGHT * self.lanes
                    and gap.constant // stride % self.lanes
                ):
                    return True
        return False
