"""Running the part of a short loop that depends on constants alone, for what no recurrence describes."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.expression import CONSTANT
from midend.analysis.evolution.knowledge import Knowledge
from midend.cfg.loops import Loop
from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.constants import ConstantFloat, ConstantInt
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, Phi
from midend.ir.value import Value
from midend.semantics.arithmetic import UNKNOWN, binary, cast, compare, format_of
from midend.semantics.intrinsics import LANE_INTRINSICS, evaluate_intrinsic
from midend.support.budget import Budget

MOST_TRIPS: Final = 100
_MOST_INSTRUCTIONS: Final = Budget("evolution.simulation: most instructions", 48)


@final
class Simulation:
    """The values of one instruction of a loop, trip after trip. Check `is_possible` first."""

    def __init__(self, session: Knowledge, loop: Loop, target: Value) -> None:
        self._session = session
        self._loop = loop
        self._target = target
        self._fixed: dict[Value, int] = {}
        self._phis: list[Phi] = []
        self._following: list[Value] = []
        self._values: dict[Value, int] = {}
        self.is_possible = self._plan()

    def _plan(self) -> bool:
        loop = self._loop
        entering, latch = loop.entering_block(), loop.latch()
        if entering is None or latch is None:
            return False
        needed = [self._target]
        for value in needed:
            if not _MOST_INSTRUCTIONS.allows(len(needed)) or not (value.type.is_int or value.type.is_float):
                return False
            if not isinstance(value, Instruction) or not loop.contains(value.block):
                self._fixed[value] = self._constant(value, loop)
                if self._fixed[value] < 0:
                    return False
                continue
            self._session.memo.read(value)
            if isinstance(value, Phi) and value.block is loop.header:
                operands = [value.value_from(latch)]
                self._values[value] = self._constant(value.value_from(entering), loop)
                self._phis.append(value)
                self._following.append(operands[0])
                if self._values[value] < 0:
                    return False
            elif isinstance(value, Call) and value.intrinsic in LANE_INTRINSICS and value.type.is_int:
                operands = value.arguments
            elif value.row.is_elementary and value.opcode != op.FNEG:
                operands = value.operands
            else:
                return False
            needed.extend([operand for operand in dict.fromkeys(operands) if operand not in needed])
        return len(self._phis) > 0

    def _constant(self, value: Value, loop: Loop) -> int:
        if isinstance(value, ConstantFloat):
            return value.bits
        if isinstance(value, ConstantInt):
            return value.value
        if value.type.is_int:
            expression = self._session.settled(value, loop.header)
            if expression.kind == CONSTANT:
                return expression.constant
        return UNKNOWN

    def current(self) -> int:
        """The bits of the target on this trip; negative if they are not known."""
        return self._evaluate(self._target)

    def advance(self) -> None:
        following = [self._evaluate(value) for value in self._following]
        self._values = {}
        for phi, bits in zip(self._phis, following):
            self._values[phi] = bits

    def _evaluate(self, value: Value) -> int:
        bits = self._fixed.get(value)
        if bits is None:
            bits = self._values.get(value)
        if bits is None:
            bits = self._values[value] = self._compute(value)
        return bits

    def _compute(self, value: Value) -> int:
        sources = value.arguments if isinstance(value, Call) else value.operands
        operands = [self._evaluate(operand) for operand in sources]
        if min(operands) < 0:
            return UNKNOWN
        opcode = value.opcode
        type = sources[0].type
        for source, bits in zip(sources, operands):
            # The bits of a NaN are open, the function may flush tiny numbers, and fast arithmetic may round otherwise.
            form = format_of(source.type)
            if form is not None and (value.flags or form.is_nan(bits) or form.is_subnormal(bits)):
                return UNKNOWN
        if isinstance(value, Call):
            return evaluate_intrinsic(
                value.intrinsic, 0, operands, [each.type for each in sources], value.type
            )
        if isinstance(value, Compare):
            return compare(value.predicate, 0, operands[0], operands[1], type)
        if opcode == op.SELECT:
            return operands[1] if operands[0] else operands[2]
        if op.is_cast(opcode):
            return cast(opcode, 0, operands[0], type, value.type)
        return binary(opcode, 0, operands[0], operands[1], type)
