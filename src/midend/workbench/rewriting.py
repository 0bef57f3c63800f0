"""The tools that write code for a pass: the expander, and SSA repair."""

from __future__ import annotations

import midend
from midend.analysis.evolution.evolution import scalar_evolution
from midend.analysis.evolution.expression import Expression
from midend.edit import ssa_repair
from midend.edit.loops import expander
from midend.ir import opcodes as op
from midend.ir.type_rules import is_storable
from midend.support.errors import IRError, StaleAnalysisError
from midend.workbench import core
from midend.workbench.editing import (
    block_in,
    check_available,
    check_inside,
    defined,
    editing,
    finished,
    point_of_use,
)
from midend.workbench.expressions import unwrap_expression
from midend.workbench.making import as_name, as_operand, as_type
from midend.workbench.views import alive, expect, label_of, unwrap, view


class Expander:
    """Turns expressions into instructions, inside `with Expander(function) as expander:`.

    What is invariant is computed before its loop, and what exists is reused. New code cannot trap. When the scope
    ends, what was inserted but not used is removed.
    """

    def __init__(self, function: midend.Function) -> None:
        self._function = defined(function)
        self._open: expander.Expander | None = None
        self._evolution = scalar_evolution(self._function)

    def __enter__(self) -> Expander:
        if self._open is not None:
            raise IRError("this expander is open already")
        self._evolution = scalar_evolution(finished(self._function))
        self._open = expander.Expander(self._function).__enter__()
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        scope, self._open = self._open, None
        if scope is not None and not self._function.erased:
            scope.__exit__(kind, error, traceback)

    def _scope(self) -> expander.Expander:
        if self._open is None:
            raise IRError("an expander works only inside its `with` statement")
        if scalar_evolution(finished(self._function)) is not self._evolution:
            raise StaleAnalysisError("passes have run since this expander was opened; open a new one")
        return self._open

    def _request(self, expression: object, before: object) -> tuple[Expression, core.Instruction]:
        position = unwrap(before, core.Instruction, "`before`")
        check_inside(position, self._function)
        return unwrap_expression(expression, self._function), position

    def can_expand(self, expression: midend.Expression, before: midend.Instruction) -> bool:
        """Whether all that the expression mentions is available before an instruction, and its loops are simplified."""
        return self._scope().can_expand(*self._request(expression, before))

    def _possible(
        self, expression: midend.Expression, before: midend.Instruction
    ) -> tuple[Expression, core.Instruction]:
        if not self.can_expand(expression, before):
            raise IRError(f"cannot compute {expression} before {before.label()}; ask `can_expand` first")
        return self._request(expression, before)

    def price(self, expression: midend.Expression, before: midend.Instruction) -> int:
        """About how many simple instructions `expand` would add. It inserts nothing."""
        return self._scope().price(*self._possible(expression, before))

    def expand(self, expression: midend.Expression, before: midend.Instruction) -> midend.Value:
        """A value that equals the expression just before an instruction."""
        scope, request = self._scope(), self._possible(expression, before)
        editing(self._function)
        return view(scope.expand(*request))

    def delete_later(self, value: midend.Value) -> None:
        """When the scope ends, erase a value if it is dead or in a dead cycle, with what that leaves dead."""
        scope, doomed = self._scope(), unwrap(value, core.Value, "the value")
        check_inside(doomed, self._function)
        editing(self._function)
        scope.delete_later(doomed)


class SsaRepair:
    """One variable of a function. Given its values at the ends of some blocks, it places the phis that join them.

    Where no definition reaches, the value is poison. Ask once the edges are in place.
    """

    def __init__(self, function: midend.Function, type: midend.Type | str, name: str = "") -> None:
        self._function = defined(function)
        self._type, self._name = as_type(type, self._function.module), as_name(name)
        if not is_storable(self._type):
            raise IRError(f"no phi can have type {self._type}")
        self._definitions: dict[core.Block, core.Value] = {}
        self._solver: ssa_repair.SsaRepair | None = None
        self._shape = -1
        self._answers: dict[core.Value, None] = {}

    def define(self, block: midend.Block, value: midend.Value | int | float) -> None:
        """Say that the variable has this value at the end of the block."""
        place, operand = block_in(block, self._function), as_operand(value, self._type, self._function)
        check_available(operand, (place, None))
        self._definitions[place] = operand
        self._solver = None

    def _solve(self, block: core.Block, at_end: bool) -> midend.Value:
        function = editing(self._function)
        for value in self._definitions.values():
            alive(value)
        solver = self._solver
        # What it has worked out holds only while the edges, and the phis that it gave, are there.
        if (
            solver is None
            or self._shape != function.cfg_epoch
            or any(each.erased for each in [*self._answers, *solver.phis])
        ):
            solver = self._solver = ssa_repair.SsaRepair(self._type, self._name)
            self._shape, self._answers = function.cfg_epoch, {}
            for place, value in self._definitions.items():
                check_available(value, (alive(place), None))
                solver.define(place, value)
        found = solver.value_at_end(block) if at_end else solver.value_at_start(block)
        self._answers[found] = None
        function.unverified |= any(value.opcode == op.INVOKE for value in self._definitions.values())
        return view(found)

    def value_at_start(self, block: midend.Block) -> midend.Value:
        """The variable's value before any definition in the block itself."""
        return self._solve(block_in(block, self._function), False)

    def value_at_end(self, block: midend.Block) -> midend.Value:
        """The variable's value when the block is left."""
        return self._solve(block_in(block, self._function), True)

    def rewrite_use(self, use: midend.Use) -> None:
        """Give a use the variable's value: its block's own definition if that is an instruction before it."""
        user = unwrap(expect(use, midend.Use, "the use").user, core.Instruction, "the user")
        check_inside(user, self._function)
        if not 0 <= use.index < len(user.operands) or user.operands[use.index].type is not self._type:
            raise IRError(f"{label_of(user)} has no operand {use.index} of type {self._type}")
        block, before = point_of_use(user, use.index)
        own = self._definitions.get(block)
        follows = before is None or (
            isinstance(own, core.Instruction) and own.parent is block and own.comes_before(before)
        )
        view(user).set_operand(use.index, self._solve(block, follows))
