"""Finding an instruction that already computes an expression, and that may stand for it.

Candidates are sought among the near users of the expression's unknowns and of its loops' phis. One will do if it
is available, and if it can be poison only where the expression is: its flags must be known to hold, and it must
not depend on a value that has cancelled out of the expression.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.evolution import ScalarEvolution, scalar_evolution
from midend.analysis.evolution.expression import UNKNOWN, Expression
from midend.analysis.evolution.points import has_expression
from midend.analysis.facts.values import can_create_poison, is_never_undef_or_poison
from midend.cfg.dominators import dominators
from midend.cfg.loops import loops
from midend.ir import opcodes as op
from midend.ir.call import intrinsic_of
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.value import Value
from midend.support.budget import Budget

_MOST_SURVEYED: Final = Budget("loops.reuse: most surveyed", 48)
_MOST_CANDIDATES: Final = Budget("loops.reuse: most candidates", 6)
_LONGEST_DERIVATION: Final = Budget("loops.reuse: longest derivation", 24)


@final
class ExistingValues:
    """Remembers its findings, so that pricing and then expanding asks scalar evolution only once."""

    def __init__(self, function: Function, with_recurrences: bool) -> None:
        self._evolution = scalar_evolution(function)
        self._with_recurrences = with_recurrences
        self._surveyed: dict[Expression, bool] = {}
        self._found: dict[tuple[Expression, Instruction], tuple[Instruction | None, int]] = {}

    def forget(self) -> None:
        self._surveyed = {}
        self._found = {}

    def survey(self, expression: Expression) -> None:
        """Make scalar evolution look at the instructions that might compute parts of an expression."""
        if not expression.operands or expression in self._surveyed:
            return
        self._surveyed[expression] = True
        values: list[Value] = []
        for part in expression.parts():
            if part.value is not None:
                values.append(part.value)
            elif part.loop is not None and self._with_recurrences:
                values.extend(_MOST_SURVEYED.first(part.loop.header.phis()))
        budget = _MOST_SURVEYED.size
        with self._evolution as evolution:
            for value in values:
                if not has_expression(value) or value.row.is_constant:
                    continue
                if evolution.expression(value).signature & ~expression.signature:
                    continue
                use = value.first_use
                while use is not None and budget > 0:
                    budget -= 1
                    user = use.user
                    if isinstance(user, Instruction) and user.parent is not None and user not in values:
                        if user.row.is_pure or intrinsic_of(user):
                            values.append(user)
                    use = use.next

    def find(self, expression: Expression, before: Instruction) -> Instruction | None:
        if expression.kind <= UNKNOWN or (expression.has_recurrence and not self._with_recurrences):
            return None
        known = self._found.get((expression, before))
        if known is not None:
            found = known[0]
            if found is None or (found.parent is not None and found.changed_at == known[1]):
                return found
        with self._evolution as evolution:
            found = _search(evolution, expression, before)
        self._found[(expression, before)] = (found, 0 if found is None else found.changed_at)
        return found


def _search(evolution: ScalarEvolution, expression: Expression, before: Instruction) -> Instruction | None:
    for candidate in _MOST_CANDIDATES.last(evolution.computed_by(expression)):
        loop = loops(evolution.function).loop_of(candidate.block)
        if (loop is None or loop.contains(before.block)) and dominators(evolution.function).value_dominates(
            candidate, before
        ):
            if _adds_no_poison(evolution, candidate, expression, before):
                return candidate
    return None


def _adds_no_poison(
    evolution: ScalarEvolution, candidate: Instruction, expression: Expression, before: Instruction
) -> bool:
    leaves = [part.value for part in expression.parts() if part.value is not None]
    poisoning = expression.poisoning_values()
    # Each with whether its poison is known not to arrive, and whether it comes through a phi, as a stride does.
    sources: list[tuple[Value, bool, bool]] = [(candidate, False, False)]
    for source, is_excused, is_carried in sources:
        if source in poisoning or (source in leaves and (is_excused or is_carried)):
            continue
        if source.opcode == op.FUNCTION or is_never_undef_or_poison(source):
            continue
        if not isinstance(source, Instruction):
            return False
        # What is no poison may still be undef, by a value that has cancelled out.
        is_excused = is_excused or evolution.is_not_poison(source, before)
        if source in leaves:
            if is_excused:
                continue
            return False
        if not _LONGEST_DERIVATION.allows(len(sources)) or not (source.row.is_pure or intrinsic_of(source)):
            return False
        if not is_excused and can_create_poison(source):
            return False
        is_carried = is_carried or source.opcode == op.PHI
        following = [(operand, is_excused, is_carried) for operand in source.operands]
        sources.extend([each for each in following if each not in sources])
    return True
