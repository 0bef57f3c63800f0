"""`constraint-elimination`: decides comparisons and overflow checks that follow from the conditions above them.

The conditions are linear inequalities, in and out of loops, so `i < n` and `n <= capacity` settle `i < capacity`.
Scalar evolution does the reasoning.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.evolution.evolution import scalar_evolution
from midend.analysis.evolution.points import has_expression
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.call import intrinsic_of
from midend.ir.constants import FALSE, aggregate, const_bool, poison
from midend.ir.flags import NSW
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare
from midend.ir.reporting import count
from midend.ir.types import I1
from midend.semantics.intrinsics import OVERFLOW_INTRINSICS
from midend.support.budget import Budget

_MOST_QUESTIONS: Final = Budget("constraint-elimination: most questions in a function", 2000)


def run(function: Function) -> None:
    questions = [each for each in function.instructions if _is_question(each)]
    if not questions:
        return
    outcomes: list[tuple[Instruction, bool]] = []
    with scalar_evolution(function) as evolution:
        for question in _MOST_QUESTIONS.first(questions):
            left, right = [evolution.expression(operand, question.block) for operand in question.operands[:2]]
            scope = evolution.scope(question)
            if isinstance(question, Compare):
                outcome = scope.decide(question.predicate, left, right)
            else:
                opcode, flag = OVERFLOW_INTRINSICS[intrinsic_of(question)]
                outcome = False if scope.stays_in_range(opcode, left, right, flag == NSW) else None
            if outcome is not None:
                outcomes.append((question, outcome))
    count("Number of conditions removed", len(outcomes))
    for question, outcome in outcomes:
        if isinstance(question, Compare):
            question.replace_with(const_bool(outcome))
        else:
            builder = Builder(question)
            opcode = OVERFLOW_INTRINSICS[intrinsic_of(question)][0]
            pair = aggregate(question.type, [poison(question.operands[0].type), FALSE])
            result = builder.binary(opcode, question.operands[0], question.operands[1])
            question.replace_with(builder.insert_value(pair, result, [0]))


def _is_question(instruction: Instruction) -> bool:
    if instruction.opcode != op.ICMP and intrinsic_of(instruction) not in OVERFLOW_INTRINSICS:
        return False
    if (
        instruction.block.is_entry
        or not instruction.has_uses()
        or not has_expression(instruction.operands[0])
    ):
        return False
    return not _feeds_assumption(instruction)


def _feeds_assumption(test: Instruction) -> bool:
    """What is assumed would prove itself, and be lost."""
    users = test.users()
    users += [next for user in users if user.type is I1 and user.opcode != op.PHI for next in user.users()]
    return any(intrinsic_of(user) == "assume" for user in users)
