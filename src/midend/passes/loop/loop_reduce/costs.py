"""What a trip costs, in hundredths of an instruction.

A formula needs resources: its counter, registers for what is invariant, and instructions. Each is paid for once,
however many formulae need it. Code before the loop is spread over the trips. A register costs little until the
target has none left, and then as much as an instruction.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.counter_uses import split_offset
from midend.analysis.evolution.expression import Expression
from midend.analysis.evolution.promises import address_terms
from midend.edit.loops.expander import Expander
from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.constants import ConstantInt, is_zero
from midend.ir.instruction import Instruction
from midend.ir.instructions import GetElementPtr
from midend.ir.value import Value
from midend.passes.loop.loop_reduce.demands import EVERY_TRIP, TEST, Demand, Survey
from midend.passes.loop.loop_reduce.formulae import Formula
from midend.support.integers import exact_log2
from midend.target.description import WIDE, Access

_REGISTER: Final = 14
_TEMPORARIES: Final = 3
# An index makes an address a little slower, and an offset a little longer.
_INDEX: Final = 2
_OFFSET: Final = 1
_ANY_ACCESS: Final = Access(WIDE, 8)


@final
class Solution:
    """A formula for each demand; none for the code as it stands."""

    def __init__(self, formulae: list[Formula], total: int, registers: int) -> None:
        self.formulae = formulae
        self.total = total
        self.registers = registers


@final
class CostModel:
    """Resources are numbered: `prices` and `registers` say what each costs and occupies."""

    def __init__(self, survey: Survey, expander: Expander) -> None:
        self.survey = survey
        self.target = survey.target
        self.expander = expander
        self.prices: list[int] = []
        self.registers: list[int] = []
        self._numbers: dict[object, int] = {}
        self._setups: dict[Expression, int] = {}
        # The invariant values that the loop holds in registers for other reasons.
        self._held: dict[Value, bool] = {}
        self._room = self._spare_registers()

    def _spare_registers(self) -> int:
        survey = self.survey
        loop = survey.loop
        available = self.target.registers
        taken = _TEMPORARIES
        tests = {demand.position: True for demand in survey.demands if demand.kind == TEST}
        for block in loop.blocks:
            for instruction in block.instructions:
                if instruction in survey.derived or instruction in tests:
                    continue
                if instruction.opcode == op.PHI:
                    taken += int(block is loop.header and _is_integer(instruction))
                    continue
                if isinstance(instruction, Call) and not instruction.intrinsic:
                    if survey.weight_of(block) == EVERY_TRIP:
                        available = self.target.saved_registers + _TEMPORARIES
                for operand in instruction.operands:
                    if _needs_register(operand) and loop.is_invariant(operand):
                        self._held[operand] = True
        return max(available - taken - len(self._held), 0)

    def pressure(self, registers: int) -> int:
        """What is added for the registers that the target does not have."""
        return max(registers - self._room, 0) * (EVERY_TRIP * 2 // 3)

    def _resource(self, key: object, price: int, registers: int) -> int:
        number = self._numbers.get(key)
        if number is None:
            number = self._numbers[key] = len(self.prices)
            self.prices.append(price + registers * _REGISTER)
            self.registers.append(registers)
        return number

    def _setup(self, expression: Expression) -> int:
        price = self._setups.get(expression)
        if price is None:
            price = self._setups[expression] = self.expander.price(expression, self.survey.entry)
        return price * self.survey.once

    def _hold(self, formula: Formula, invariant: Expression) -> None:
        """Keep an invariant at hand throughout the loop."""
        if invariant.is_constant and self.target.is_immediate(invariant.signed):
            return
        value = invariant.value
        if value is None or (value not in self._held and _needs_register(value)):
            formula.resources.append(self._resource(invariant, self._setup(invariant), 1))

    def _compute(self, formula: Formula, part: object, instructions: int) -> None:
        """Instructions that the formulae of one block can share."""
        demand = formula.demand
        key = (formula.counter, formula.is_late, demand.position.block, part)
        formula.resources.append(self._resource(key, instructions * demand.weight, 0))

    def counter_resource(self, counter: Expression) -> int:
        number = self._numbers.get(counter)
        if number is not None:
            return number
        price = 0 if self._advances_for_free(counter) else EVERY_TRIP
        if counter.width not in self.target.native_widths:
            price += EVERY_TRIP // 2
        return self._resource(counter, price + self._setup(counter.operands[0]), 1)

    def _advances_for_free(self, counter: Expression) -> bool:
        target = self.target
        if not counter.type.is_pointer or not (target.pre_increment or target.post_increment):
            return False
        step = counter.operands[1]
        amount = step.signed if step.is_constant else None
        for demand in self.survey.demands:
            access = demand.access
            if access is not None and demand.weight == EVERY_TRIP and demand.recurrence is counter:
                if target.can_advance(access, amount, True) or target.can_advance(access, amount, False):
                    return True
        return False

    def price(self, formula: Formula) -> None:
        demand, counter = formula.demand, formula.counter
        formula.resources.append(self.counter_resource(counter))
        self._hold(formula, counter.operands[1])
        if demand.is_late and not formula.is_late:
            self._compute(formula, "copy", 1)
        if formula.is_limit:
            self._hold(formula, formula.rest)
            is_free = formula.is_late and formula.rest.equals(0) and self._tests_for_free(demand)
            formula.cost = 0 if is_free else demand.weight
            return
        base, offset = split_offset(formula.rest) if formula.keeps_offset else (formula.rest, 0)
        has_base = not base.equals(0)
        if has_base:
            self._hold(formula, base)
        if demand.access is not None:
            self._price_address(formula, demand.access, base if has_base else None, offset)
        else:
            self._price_value(formula, base if has_base else None, offset)
        if demand.bound is not None:
            self._hold(formula, demand.bound)
            formula.cost += demand.weight

    def _tests_for_free(self, demand: Demand) -> bool:
        return self.target.tests_zero_for_free and demand.position is self.survey.increment_position

    def _price_address(self, formula: Formula, access: Access, base: Expression | None, offset: int) -> None:
        target = self.target
        scale = 0 if base is None else formula.scale
        formula.cost = (_INDEX if scale else 0) + (_OFFSET if offset else 0)
        if target.is_legal_address(access, scale, offset):
            return
        if scale != 0 and scale != 1:
            self._compute(formula, scale, 1)
            if target.is_legal_address(access, 1, offset):
                return
        if base is not None:
            self._compute(formula, (scale, base), 1)
        if not target.is_legal_address(access, 0, offset):
            formula.cost += formula.demand.weight

    def _price_value(self, formula: Formula, base: Expression | None, offset: int) -> None:
        target = self.target
        scale = formula.scale
        if scale == 1 and base is None and offset == 0:
            return
        if target.computes_addresses and target.is_legal_address(_ANY_ACCESS, scale, offset):
            self._compute(formula, (scale, base, offset), 1)
            return
        if scale != 1:
            self._compute(
                formula, scale, 1 if exact_log2(scale) >= 0 and not target.computes_addresses else 2
            )
        if base is not None and (scale != -1 or offset != 0):
            self._compute(formula, (scale, base), 1)
        if offset and (base is not None or scale != -1):
            formula.cost += formula.demand.weight

    def present_cost(self) -> Solution:
        """The cost of the code that meets the demands now. What it computes before the loop is not counted."""
        survey = self.survey
        needed: dict[Instruction, bool] = {}
        pending: list[Instruction] = []
        invariants: dict[Value, bool] = {}
        accesses: dict[Value, Access] = {}
        materialized: dict[Value, bool] = {}
        total = 0
        for demand in survey.demands:
            use = demand.uses[0]
            pending.append(use.value)
            if demand.access is not None:
                accesses[use.value] = demand.access
            else:
                materialized[use.value] = True
            if demand.kind == TEST:
                bound = use.user.operands[1 - use.index]
                invariants[bound] = True
                is_free = is_zero(bound) and demand.is_equality and use.value.opcode != op.PHI
                total += 0 if is_free and self._tests_for_free(demand) else demand.weight
        for value in pending:
            if value not in needed:
                needed[value] = True
                for operand in value.operands:
                    if isinstance(operand, Instruction) and operand in survey.derived:
                        pending.append(operand)
                        if value.opcode != op.GETELEMENTPTR:
                            materialized[operand] = True
                    elif value.opcode != op.PHI:
                        invariants[operand] = True
        registers = len([each for each in invariants if each not in self._held and _needs_register(each)])
        for value in needed:
            if value.opcode == op.PHI:
                registers += int(value.block is survey.loop.header)
            else:
                access = None if value in materialized else accesses.get(value, _ANY_ACCESS)
                total += self._present_price(value, access)
        return Solution([], total + registers * _REGISTER + self.pressure(registers), registers)

    def _present_price(self, value: Instruction, access: Access | None) -> int:
        """`access` is given if the value is needed only as an address."""
        weight = self.survey.weight_of(value.block)
        if value.opcode == op.TRUNC or value.opcode == op.BITCAST or value.opcode == op.PTRTOINT:
            return 0
        if not isinstance(value, GetElementPtr):
            return weight * 2 if value.opcode == op.MUL or value.row.is_division else weight
        terms = address_terms(value.source_type, value.operands, value.function.layout, True)
        if terms is None:
            return weight
        scales = [terms.scales[i] for i in range(1, len(terms.values)) if _is_variable(terms.values[i])]
        shifts = len([each for each in scales if not self.target.is_legal_address(_ANY_ACCESS, each, 0)])
        if access is None or len(scales) > 1 or (scales and self._is_indexed(value.operands[0])):
            return weight * (max(len(scales), 1) + shifts)
        scale = scales[0] if scales else 0
        if self.target.is_legal_address(access, scale, terms.constant):
            return _INDEX if scale else _OFFSET
        return weight if self.target.is_legal_address(access, 1, terms.constant) else weight * (1 + shifts)

    def _is_indexed(self, base: Value) -> bool:
        if not isinstance(base, GetElementPtr) or base not in self.survey.derived:
            return False
        return any(_is_variable(index) for index in base.operands[1:])


def _is_variable(value: Value) -> bool:
    return not isinstance(value, ConstantInt)


def _is_integer(value: Value) -> bool:
    return value.type.is_int or value.type.is_pointer


def _needs_register(value: Value) -> bool:
    """A stack slot is reached from the frame's register."""
    if not _is_integer(value) or value.opcode == op.ALLOCA:
        return False
    return not value.row.is_constant or value.opcode == op.VARIABLE or value.opcode == op.EXPRESSION
