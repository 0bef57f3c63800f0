"""A batch of replacements, made together when its `with` statement ends."""

from __future__ import annotations

from typing import final

from midend.analysis.evolution.evolution import scalar_evolution
from midend.analysis.evolution.expression import Expression
from midend.cfg.loops import Loop
from midend.ir.block import Block
from midend.ir.builder import Builder
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.reporting import count
from midend.ir.value import Value
from midend.rewrite.expander import Expander


@final
class Recipe:
    """How to make a value: it is `left`, or the comparison of `left` with `right`, built before `position`."""

    def __init__(
        self,
        position: Instruction,
        left: Expression | Value,
        predicate: int = -1,
        right: Expression | Value | None = None,
    ) -> None:
        self.position = position
        self.left = left
        self.predicate = predicate
        self.right = right
        # Unknowns of `left` whose poison must not reach the result.
        self.frozen: list[Expression] = []


@final
class Plan:
    """All code is made first, while the analysis still stands. Then uses are redirected, and then the dead go."""

    def __init__(self, function: Function) -> None:
        self.evolution = scalar_evolution(function)
        self.expander = Expander(function)
        # Each is (instruction, the operand to set or -1 for all its uses, recipe).
        self._changes: list[tuple[Instruction, int, Recipe]] = []
        self._flags: list[tuple[Instruction, int]] = []

    def __enter__(self) -> Plan:
        self.expander.__enter__()
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if error is None:
            self._commit()
        self.expander.__exit__(kind, error, traceback)

    def is_affordable(self, expression: Expression, position: Instruction, budget: int) -> bool:
        return (
            self.expander.can_expand(expression, position)
            and self.expander.price(expression, position) <= budget
        )

    def replace(self, instruction: Instruction, recipe: Recipe, statistic: str) -> None:
        self.set_operand(instruction, -1, recipe, statistic)

    def set_operand(self, user: Instruction, index: int, recipe: Recipe, statistic: str) -> None:
        self._changes.append((user, index, recipe))
        count(statistic)

    def set_flags(self, instruction: Instruction, flags: int) -> None:
        self._flags.append((instruction, flags))

    def _value(self, source: Expression | Value, recipe: Recipe) -> Value:
        if isinstance(source, Value):
            return source
        for unknown in recipe.frozen:
            source = self.expander.with_frozen(source, unknown, recipe.position)
        return self.expander.expand(source, recipe.position)

    def _commit(self) -> None:
        made = []
        for _, _, recipe in self._changes:
            value = self._value(recipe.left, recipe)
            if recipe.right is not None:
                right = self._value(recipe.right, recipe)
                value = Builder(recipe.position).compare(recipe.predicate, value, right, 0, "exitcond")
            made.append(value.track())
        for instruction, flags in self._flags:
            instruction.set_flags(flags)
        for position, handle in enumerate(made):
            instruction, index, _ = self._changes[position]
            new = handle.get()
            assert new is not None
            if index >= 0:
                self.expander.delete_later(instruction.operands[index])
                instruction.set_operand(index, new)
            elif new is not instruction and instruction not in new.operands:
                instruction.replace_all_uses_with(new)
                self.expander.delete_later(instruction)


def preheader_of(loop: Loop) -> Block:
    preheader = loop.preheader()
    assert preheader is not None
    return preheader


def latch_of(loop: Loop) -> Block:
    latch = loop.latch()
    assert latch is not None
    return latch
