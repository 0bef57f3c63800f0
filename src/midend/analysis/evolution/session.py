"""All that scalar evolution has worked out about one state of a function.

Everything is computed on demand and from nearby code only: a value from an earlier loop is an unknown, guards
are sought a bounded distance up the dominator tree, and recursion has a limit. So a session is cheap to start
again, and it is thrown away whole when anything that it read changes.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.algebra import Algebra
from midend.analysis.evolution.counts import ExitCount, LoopCounts
from midend.analysis.evolution.exits import count_loop
from midend.analysis.evolution.expression import (
    CONSTANT,
    LARGEST_SIZE,
    Expression,
    NoAnswer,
)
from midend.analysis.evolution.iteration import at_iteration, is_computable, substitute
from midend.analysis.evolution.knowledge import DEEPEST, PROOF_DEPTH
from midend.analysis.evolution.scope import Prover
from midend.analysis.evolution.simulation import MOST_TRIPS, Simulation
from midend.analysis.evolution.values import Translator
from midend.analysis.facts.values import is_never_poison
from midend.cfg.loops import Loop
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.constants import ConstantExpression
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.value import Value
from midend.support.budget import Budget

_MOST_WITNESSES: Final = Budget("evolution.session: most witnesses", 4)
_MOST_COUNTER_USES: Final = Budget("evolution.session: most counter uses", 12)


@final
class Session(Prover):
    def __init__(self, function: Function, algebra: Algebra) -> None:
        super().__init__(function, algebra)
        self._finals: dict[tuple[Value, Loop], Expression | NoAnswer] = {}

    def expression(self, value: Value) -> Expression:
        if not isinstance(value, Instruction):
            self.memo.read(value)
            return (
                self._constant_expression(value)
                if value.opcode == op.EXPRESSION
                else self.algebra.unknown(value)
            )
        result = self.expressions.get(value)
        if result is not None:
            return result
        self.memo.read(value)
        if not DEEPEST.has_room(self._depth) or not self.points.tree.is_reachable(value.block):
            return self.algebra.unknown(value)
        self._depth += 1
        result = Translator(self).translate(value)
        self._depth -= 1
        if result is None or result.size > LARGEST_SIZE:
            result = self.algebra.unknown(value)
        elif result.operands:
            self._index(value, result)
        self.expressions[value] = result
        if self._cycles:
            self._trail.append(value)
        elif result.loop is not None and value.opcode == op.PHI:
            self._read_promising_users(value)
        return result

    def _read_promising_users(self, counter: Instruction) -> None:
        """Make the flags of the additions to a counter known, before anything is asked about their results."""
        use = counter.first_use
        for _ in range(_MOST_COUNTER_USES.size):
            if use is None:
                break
            user = use.user
            if user.opcode == op.ADD and user.flags and user.operands[1].opcode == op.CONSTANT_INT:
                if isinstance(user, Instruction) and user.parent is not None:
                    self.expression(user)
            use = use.next
        else:
            _MOST_COUNTER_USES.run_out()

    def _constant_expression(self, value: Value) -> Expression:
        if isinstance(value, ConstantExpression) and value.operation == op.PTRTOINT:
            pointer = value.operands[0]
            if self.has_plain_address(pointer.type):
                return self.algebra.resize(
                    self.algebra.to_integer(self.algebra.unknown(pointer)), value.type.width
                )
        return self.algebra.unknown(value)

    def _index(self, instruction: Instruction, expression: Expression) -> None:
        known = self._computed_by.setdefault(expression, [])
        if instruction not in _MOST_WITNESSES.last(known):
            known.append(instruction)
        opcode = instruction.opcode
        if opcode == op.PHI:
            if expression.loop is None or expression.loop.header is not instruction.block:
                return
        elif opcode != op.EXTRACTVALUE and opcode != op.UREM:
            if not instruction.flags or not (
                op.ROWS[opcode].is_ring
                or op.ROWS[opcode].is_division
                or opcode in (op.SHL, op.OR, op.TRUNC, op.GETELEMENTPTR)
            ):
                return
            if opcode == op.UDIV or opcode == op.SDIV:
                return
        witnesses = self._witnesses.setdefault(self.algebra.to_integer(expression), [])
        if instruction not in witnesses:
            if not _MOST_WITNESSES.has_room(len(witnesses)):
                del witnesses[1]
            witnesses.append(instruction)

    def counts_unless_busy(self, loop: Loop) -> LoopCounts | None:
        counts = self.loop_counts.get(loop)
        if counts is None and loop not in self._busy and self.may_go_deeper():
            self._busy.append(loop)
            self._depth += PROOF_DEPTH
            counts = self.loop_counts[loop] = count_loop(self, loop)
            self._depth -= PROOF_DEPTH
            self._busy.pop()
            if self._cycles:
                self._trail.append(loop)
        return counts

    def counts(self, loop: Loop) -> LoopCounts:
        counts = self.counts_unless_busy(loop)
        if counts is None:
            return LoopCounts([], NoAnswer(self.function, "the count depends on too many other loops"), None)
        return counts

    def exit_count(self, loop: Loop, exiting: Block) -> ExitCount:
        count = self.counts(loop).by_block.get(exiting)
        if count is not None:
            return count
        return ExitCount(exiting, NoAnswer(self.function, "no edge from {} leaves the loop", [exiting]))

    def is_bounded(self, loop: Loop) -> bool:
        return self.counts(loop).maximum is not None

    def settled(self, value: Value, block: Block) -> Expression:
        expression = self.seen_from(value, block)
        if not expression.has_instruction:
            return expression
        around = self.forest.loop_of(block)
        for part in expression.parts():
            origin = part.value
            if isinstance(origin, Instruction):
                loop = self.forest.loop_of(origin.block)
                if loop is not None and not loop.contains(block):
                    while loop.parent is not None and not loop.parent.contains(block):
                        loop = loop.parent
                    closed = self.value_after(origin, loop)
                    if isinstance(closed, Expression) and self._improves(expression, part, closed, around):
                        if not self.dormant_unknowns(origin, loop, self.counts(loop).exact, closed):
                            expression = substitute(self.algebra, expression, part, closed)
        return expression

    def dormant_unknowns(
        self, value: Instruction, loop: Loop, count: Expression | NoAnswer, formula: Expression
    ) -> list[Expression]:
        """The unknowns that could make the formula for a value after a loop poison, where the value is not.

        They are in its strides, which play no part until a back edge is taken.
        """
        if isinstance(count, NoAnswer) or count.is_constant:
            return []
        risks = [
            part for part in formula.parts() if part.value is not None and not is_never_poison(part.value)
        ]
        dormant: list[Expression] = []
        for part in self.settled(value, loop.header).parts() if risks else []:
            if part.loop is loop:
                start = part.operands[0]
                for leaf in risks:
                    if leaf not in dormant and any(step.contains(leaf) for step in part.operands[1:]):
                        if start.has_recurrence or not leaf.draws_only_on(start):
                            dormant.append(leaf)
        return dormant

    def _improves(self, whole: Expression, part: Expression, closed: Expression, around: Loop | None) -> bool:
        if closed.kind == CONSTANT:
            return True
        return (
            around is not None
            and not part.is_invariant(around)
            and whole.size * closed.size <= 4 * LARGEST_SIZE
        )

    def value_after(self, value: Instruction, loop: Loop) -> Expression | NoAnswer:
        """The value of an instruction on the last trip of a loop around it, if the loop is left by a branch."""
        known = self._finals.get((value, loop))
        if known is None:
            known = self.value_after_trips(value, loop, self.counts(loop).exact)
            if not self._busy and not self._cycles or isinstance(known, Expression):
                self._finals[(value, loop)] = known
        return known

    def value_after_trips(
        self, value: Instruction, loop: Loop, count: Expression | NoAnswer
    ) -> Expression | NoAnswer:
        """The value of an instruction on the trip that follows `count` back edges, if it runs on that trip."""
        if not self.may_go_deeper():
            return NoAnswer(self.function, "{} depends on too many other loops", [value])
        self._depth += PROOF_DEPTH
        result = self._evaluate(value, self.settled(value, loop.header), loop, count)
        self._depth -= PROOF_DEPTH
        if isinstance(result, Expression) and result.size > LARGEST_SIZE:
            return NoAnswer(self.function, "the formula for {} is too large", [value])
        return result

    def _evaluate(
        self, value: Instruction, expression: Expression, loop: Loop, count: Expression | NoAnswer
    ) -> Expression | NoAnswer:
        if expression.is_invariant(loop):
            return expression
        if isinstance(count, NoAnswer):
            return count
        if is_computable(expression, loop):
            return at_iteration(self.algebra, expression, loop, count)
        if count.kind == CONSTANT and count.constant <= MOST_TRIPS and value.type.is_int:
            simulation = Simulation(self, loop, value)
            if simulation.is_possible:
                for _ in range(count.constant):
                    simulation.advance()
                if simulation.current() >= 0:
                    return self.algebra.constant(expression.width, simulation.current())
        return NoAnswer(self.function, "{} is no function of the trip number", [value])
