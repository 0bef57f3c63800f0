"""The uses of a loop's counters.

From the header's phis, follow every instruction that is an affine recurrence of the loop: these are the derived
values. What takes one and is not derived itself is a use. Derived values are followed through closing phis and on
after the loop, so that an access there is seen as an address; they are not followed into other loops.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.evolution import scalar_evolution
from midend.analysis.evolution.expression import LARGEST_SIZE, SUM, UNKNOWN, Expression
from midend.analysis.evolution.iteration import substitute
from midend.cfg.dominators import dominators
from midend.cfg.loops import Loop
from midend.ir.constants import is_undef_or_poison
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.types import Type
from midend.ir.value import Value

_NARROWEST: Final = 8


@final
class CounterUse:
    """Operand `index` of `user` is a derived value. After the loop, its recurrence means the last trip."""

    def __init__(self, user: Instruction, index: int, value: Instruction) -> None:
        self.user = user
        self.index = index
        self.value = value


@final
class CounterUses:
    """`derived` gives the recurrence of each derived value. `widest` bounds the width of those that are followed."""

    def __init__(self, loop: Loop, widest: int) -> None:
        self.loop = loop
        self.derived: dict[Instruction, Expression] = {}
        self.uses: list[CounterUse] = []
        self._widest = widest
        self._evolution = scalar_evolution(loop.function)
        self._pending: list[Instruction] = []
        for phi in loop.header.phis():
            self._follow(phi)
        for value in self._pending:
            for use in reversed(value.uses()):
                user = use.user
                if isinstance(user, Instruction) and user not in self.derived and not self._follow(user):
                    self.uses.append(CounterUse(user, use.index, value))
        # A user after the loop may have become derived once its other operand was.
        self.uses = [use for use in self.uses if use.user not in self.derived]

    def _has_plain_type(self, type: Type) -> bool:
        if type.is_pointer:
            layout = self.loop.function.layout
            return layout.is_integral(type) and layout.pointer_bits(type) == layout.index_bits(type)
        return type.is_int and _NARROWEST <= type.width <= self._widest

    def _follow(self, instruction: Instruction) -> bool:
        if not instruction.row.is_pure or not self._has_plain_type(instruction.type):
            return False
        loop = self.loop
        block = instruction.block
        home = loop.forest.loop_of(block)
        if home is not None and not home.contains_loop(loop):
            return False
        expression: Expression | None
        if isinstance(instruction, Phi) and block is not loop.header:
            only = instruction.unique_value()
            if home is loop or not isinstance(only, Instruction) or block.insertion_point() is None:
                return False
            expression = self.derived.get(only)
        else:
            expression = self._evolution.expression(instruction)
            if home is not loop:
                expression = self._seen_from_inside(expression)
        if expression is None or not is_usable_recurrence(expression, loop):
            return False
        self.derived[instruction] = expression
        self._pending.append(instruction)
        return True

    def _seen_from_inside(self, expression: Expression) -> Expression:
        """After the loop its values are unknowns; put their recurrences in their place."""
        for part in expression.parts():
            value = part.value
            if part.kind == UNKNOWN and isinstance(value, Instruction) and value in self.derived:
                expression = substitute(self._evolution.algebra, expression, part, self.derived[value])
        return expression


def is_usable_recurrence(expression: Expression, loop: Loop) -> bool:
    """Whether it is affine in the loop, with a start and a step that are known on entry."""
    if expression.loop is not loop or not expression.is_affine or expression.size > LARGEST_SIZE:
        return False
    return is_known_on_entry(expression.operands[0], loop) and is_known_on_entry(expression.operands[1], loop)


def is_known_on_entry(expression: Expression, loop: Loop) -> bool:
    for part in expression.parts():
        value: Value | None = part.value
        if isinstance(value, Instruction):
            if not dominators(loop.function).value_dominates_block(value, loop.header):
                return False
            if value.block is loop.header:
                return False
        elif value is not None and is_undef_or_poison(value):
            return False
        outer = part.loop
        if outer is not None:
            if outer is loop or not outer.contains_loop(loop):
                return False
            if outer.preheader() is None or outer.latch() is None:
                return False
    return True


def split_offset(expression: Expression) -> tuple[Expression, int]:
    """An expression without its constant term, and that term. Of a recurrence, it is taken from the start."""
    first = expression
    while first.loop is not None:
        first = first.operands[0]
    if first.kind == SUM:
        first = first.operands[0]
    if not first.is_constant or first.constant == 0:
        return expression, 0
    return scalar_evolution(expression.function).algebra.offset(expression, -first.signed), first.signed
