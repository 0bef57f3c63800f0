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
    PRODUCT,
    PTRTOINT,
    QUOTIENT,
    SIGN_EXTEND,
    SMAX,
    SMIN,
    UMIN,
    UNKNOWN,
    VSCALE,
    ZERO_EXTEND,
    Expression,
    NoAnswer,
)
from midend.analysis.evolution.iteration import at_iteration, is_computable, substitute
from midend.analysis.evolution.points import Points
from midend.analysis.evolution.scope import Scope
from midend.analysis.evolution.simulation import MOST_TRIPS, Simulation
from midend.analysis.evolution.termination import Termination, TripBounds
from midend.analysis.evolution.values import Translator
from midend.analysis.facts.intervals import vscale_range
from midend.analysis.facts.values import is_never_poison, known_bits, value_range
from midend.cfg.loops import Loop
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.constants import ConstantExpression
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.types import Type
from midend.ir.value import Value
from midend.support.budget import Budget
from midend.support.integers import trailing_zeros
from midend.support.ranges import Range

# Depth is counted in steps from an instruction to its operand. A proof or a count needs more stack than one step.
_DEEPEST: Final = Budget("evolution.session: deepest", 72)
_PROOF_DEPTH: Final = 10
_MOST_WITNESSES: Final = Budget("evolution.session: most witnesses", 4)
_MOST_COUNTER_USES: Final = Budget("evolution.session: most counter uses", 12)
_NO_WITNESSES: Final[list[Instruction]] = []


@final
class Session(TripBounds):
    def __init__(self, function: Function, algebra: Algebra) -> None:
        self.function = function
        self.algebra = algebra
        self.memo = function.memo
        self.points = Points(function)
        self.forest = self.points.forest
        self.expressions: dict[Instruction, Expression] = {}
        self.loop_counts: dict[Loop, LoopCounts] = {}
        self._computed_by: dict[Expression, list[Instruction]] = {}
        self._witnesses: dict[Expression, list[Instruction]] = {}
        self._scopes: dict[int, Scope] = {}
        self._edge_scopes: dict[tuple[Block, Block], Scope] = {}
        self._ranges: dict[Expression, Range] = {}
        self._zeros: dict[Expression, int] = {}
        self._finals: dict[tuple[Value, Loop], Expression | NoAnswer] = {}
        self._busy: list[Loop] = []
        self._depth = 0
        # What has been worked out since the outermost phi that is now being solved was begun.
        self._trail: list[Instruction | Loop] = []
        self._cycles = 0
        self._termination: Termination | None = None

    @property
    def termination(self) -> Termination:
        if self._termination is None:
            self._termination = Termination(self.function, self)
        return self._termination

    def may_go_deeper(self) -> bool:
        return _DEEPEST.has_room(self._depth + _PROOF_DEPTH)

    def expression(self, value: Value) -> Expression:
        """The expression of an integer or a pointer, where it is defined."""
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
        if not _DEEPEST.has_room(self._depth) or not self.points.tree.is_reachable(value.block):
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

    def witnesses(self, expression: Expression) -> list[Instruction]:
        """Some instructions that compute an expression and may have something to promise about it."""
        return self._witnesses.get(expression, _NO_WITNESSES)

    def computed_by(self, expression: Expression) -> list[Instruction]:
        """The instructions found so far to have this expression."""
        return self._computed_by.get(expression, _NO_WITNESSES)

    def seen_from(self, value: Value, block: Block) -> Expression:
        """The expression of a value for a user in a block, to which the recurrences of other loops mean nothing."""
        if isinstance(value, Instruction) and value.parent is not block:
            loop = self.forest.loop_of(value.block)
            if loop is not None and not loop.contains(block):
                self.memo.read(value)
                return self.algebra.unknown(value)
        return self.expression(value)

    def begin_cycle(self, phi: Phi) -> int:
        self.expressions[phi] = self.algebra.unknown(phi)
        self._cycles += 1
        return len(self._trail)

    def end_cycle(self, phi: Phi, mark: int, solved: bool) -> None:
        """Once more is known of the phi, forget what was derived from less."""
        self._cycles -= 1
        if solved:
            unknown = self.algebra.unknown(phi)
            for item in self._trail[mark:]:
                if isinstance(item, Loop):
                    self.loop_counts.pop(item, None)
                elif item in self.expressions:
                    known = self.expressions[item]
                    if item.opcode != op.PHI or known.loop is None or known.contains(unknown):
                        del self.expressions[item]
            del self._trail[mark:]
        if not self._cycles:
            self._trail = []

    def scope(self, block: Block, at_end: bool) -> Scope:
        key = 2 * block.index + at_end
        scope = self._scopes.get(key)
        if scope is None or (scope.readings.is_provisional and not self._busy):
            loop = self.forest.loop_of(block)
            if loop is not None:
                self.counts_unless_busy(loop)
            scope = Scope(self, block, at_end, self.points.guards(block, at_end))
            if not self._cycles:
                self._scopes[key] = scope
        return scope

    def scope_of(self, instruction: Instruction) -> Scope:
        """A scope whose facts hold whenever the instruction runs."""
        return self.scope(instruction.block, self.points.reaches_end(instruction))

    def edge_scope(self, source: Block, target: Block) -> Scope:
        if len(source.successors) == 1:
            return self.scope(source, True)
        scope = self._edge_scopes.get((source, target))
        if scope is None or scope.readings.is_provisional:
            scope = self._edge_scopes[(source, target)] = self.private_scope(source, target)
        return scope

    def private_scope(self, block: Block, target: Block | None) -> Scope:
        """A new scope at the end of a block, or on its edge to `target`."""
        guards = self.points.guards(block, True)
        if target is not None:
            guards.extend(self.points.guards_on_edge(block, target))
        return Scope(self, block, True, guards)

    def extend_at(self, at: Instruction, expression: Expression, width: int, signed: bool) -> Expression:
        self._depth += _PROOF_DEPTH
        result = self.scope_of(at).extend(expression, width, signed)
        self._depth -= _PROOF_DEPTH
        return result

    def divide_at(self, at: Instruction, dividend: Expression, divisor: Expression) -> Expression:
        self._depth += _PROOF_DEPTH
        result = self.scope_of(at).divide(dividend, divisor)
        self._depth -= _PROOF_DEPTH
        return result

    def counts_unless_busy(self, loop: Loop) -> LoopCounts | None:
        counts = self.loop_counts.get(loop)
        if counts is None and loop not in self._busy and self.may_go_deeper():
            self._busy.append(loop)
            self._depth += _PROOF_DEPTH
            counts = self.loop_counts[loop] = count_loop(self, loop)
            self._depth -= _PROOF_DEPTH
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
        """Like `seen_from`, with closed forms for what inner loops leave, and for constants from earlier ones."""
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
        self._depth += _PROOF_DEPTH
        result = self._evaluate(value, self.settled(value, loop.header), loop, count)
        self._depth -= _PROOF_DEPTH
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

    def has_plain_address(self, type: Type) -> bool:
        """Whether values of this type are, for comparing and converting, just the number that GEPs add to."""
        layout = self.function.layout
        return type.is_int or (
            layout.is_integral(type) and layout.pointer_bits(type) == layout.index_bits(type)
        )

    def can_compare(self, left: Expression, right: Expression) -> bool:
        """Whether comparing two values is comparing their expressions: not if a pointer has bits above its index."""
        layout = self.function.layout
        return all(
            not each.type.is_pointer or layout.pointer_bits(each.type) == each.width for each in (left, right)
        )

    def leaf_range(self, leaf: Expression) -> Range:
        """What is known of an unknown wherever it is, unless it is poison."""
        known = self._ranges.get(leaf)
        if known is None:
            value = leaf.value
            if value is None:
                known = vscale_range(self.function, leaf.width)
            elif value.opcode == op.UNDEF or value.opcode == op.POISON:
                known = Range.full(leaf.width)
            else:
                known = value_range(value, None, _is_independent(value))
            self._ranges[leaf] = known
        return known

    def is_never_negative(self, expression: Expression) -> bool:
        """Whether that is plain without any proof."""
        kind = expression.kind
        operands = expression.operands
        if kind == CONSTANT:
            return expression.signed >= 0
        if kind == UNKNOWN or kind == VSCALE:
            return self.leaf_range(expression).is_non_negative
        if kind == QUOTIENT:
            return operands[1].constant > 1 or self.is_never_negative(operands[0])
        if kind == SMAX or kind == UMIN:
            return any(self.is_never_negative(operand) for operand in operands)
        if kind == SMIN or kind == SIGN_EXTEND:
            return all(self.is_never_negative(operand) for operand in operands)
        return kind == ZERO_EXTEND

    def trailing_zeros(self, expression: Expression, multiples: dict[Expression, int] | None = None) -> int:
        """How many low bits are zero, given that some expressions are known `multiples`."""
        if multiples:
            stated = trailing_zeros(multiples.get(expression, 1), expression.width)
            return max(stated, self._count_zeros(expression, multiples))
        zeros = self._zeros.get(expression)
        if zeros is None:
            zeros = self._zeros[expression] = self._count_zeros(expression, None)
        return zeros

    def _count_zeros(self, expression: Expression, multiples: dict[Expression, int] | None) -> int:
        kind = expression.kind
        width = expression.width
        value = expression.value
        if kind == CONSTANT:
            return trailing_zeros(expression.constant, width)
        if value is not None:
            if value.opcode == op.UNDEF or value.opcode == op.POISON:
                return 0
            return min(known_bits(value, None, _is_independent(value)).trailing_zeros(), width)
        if kind == VSCALE or kind == QUOTIENT:
            return 0
        counts = [self.trailing_zeros(operand, multiples) for operand in expression.operands]
        if kind == PTRTOINT and not self.has_plain_address(expression.operands[0].type):
            return 0
        return min(sum(counts) if kind == PRODUCT else min(counts), width)


def _is_independent(value: Value) -> bool:
    """Whether no fact ties an unknown to its operands. What flags say of it then cannot leak to other values."""
    return not value.row.is_nonlinear
