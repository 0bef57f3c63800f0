"""A batch of replacements, made together when its `with` statement ends."""

from __future__ import annotations

from typing import final

from midend.analysis.evolution.evolution import scalar_evolution
from midend.analysis.evolution.expression import Expression
from midend.cfg.loops import Loop
from midend.edit.loops.expander import Expander
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.builder import Builder
from midend.ir.function import Function
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.reporting import count
from midend.ir.value import Value
from midend.simplify.simplifier import simplify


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
        # Where `right` is computed, if that is to be earlier.
        self.right_position = position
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

    def _value(self, source: Expression | Value, frozen: list[Expression], position: Instruction) -> Value:
        if isinstance(source, Value):
            return source
        for unknown in frozen:
            source = self.expander.with_frozen(source, unknown, position)
        return self.expander.expand(source, position)

    def _commit(self) -> None:
        made = []
        for _, _, recipe in self._changes:
            value = self._value(recipe.left, recipe.frozen, recipe.position)
            if recipe.right is not None:
                right = self._value(recipe.right, [], recipe.right_position)
                value = Builder(recipe.position).compare(recipe.predicate, value, right, 0, "exitcond")
            made.append(value.track())
        for instruction, flags in self._flags:
            instruction.set_flags(flags)
        touched: list[Instruction] = []
        for position, handle in enumerate(made):
            instruction, index, _ = self._changes[position]
            new = handle.get()
            assert new is not None
            if index >= 0:
                self.expander.delete_later(instruction.operands[index])
                instruction.set_operand(index, new)
            elif new is not instruction and instruction not in new.operands:
                self._replace_now(instruction, new, touched)
        for user in touched:
            # Closing phis stay, for the sake of the loop's form.
            if user.has_uses() and (user.opcode != op.PHI or len(user.operands) > 1):
                simpler = simplify(user)
                if simpler is not None and simpler is not user:
                    self._replace_now(user, simpler, touched)

    def _replace_now(self, old: Instruction, new: Value, touched: list[Instruction]) -> None:
        if new.row.is_constant:
            touched.extend(instruction_users(old))
        old.replace_all_uses_with(new)
        self.expander.delete_later(old)


def preheader_of(loop: Loop) -> Block:
    preheader = loop.preheader()
    assert preheader is not None
    return preheader


def latch_of(loop: Loop) -> Block:
    latch = loop.latch()
    assert latch is not None
    return latch
