"""What is known of one state of a function, as the parts of scalar evolution share it.

Expressions need proofs, proofs need trip counts, and trip counts need expressions. The three questions that close this
circle are declared here and answered in `session`, so each part imports only those below it: `readings`, `scope`, then
`values` and `exits`.
"""

from __future__ import annotations

from typing import Final

from midend.analysis.evolution.algebra import Algebra
from midend.analysis.evolution.counts import LoopCounts
from midend.analysis.evolution.expression import (
    CONSTANT,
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
)
from midend.analysis.evolution.points import Points
from midend.analysis.evolution.termination import Termination, TripBounds
from midend.analysis.facts.intervals import vscale_range
from midend.analysis.facts.values import known_bits, value_range
from midend.cfg.loops import Loop
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.types import Type
from midend.ir.value import Value
from midend.support.budget import Budget
from midend.support.integers import trailing_zeros
from midend.support.ranges import Range

# Depth is counted in steps from an instruction to its operand. A proof or a count needs more stack than one step.
DEEPEST: Final = Budget("evolution.knowledge: deepest", 72)
PROOF_DEPTH: Final = 10
_NO_WITNESSES: Final[list[Instruction]] = []


class Knowledge(TripBounds):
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
        self._ranges: dict[Expression, Range] = {}
        self._zeros: dict[Expression, int] = {}
        self._busy: list[Loop] = []
        self._depth = 0
        # What has been worked out since the outermost phi that is now being solved was begun.
        self._trail: list[Instruction | Loop] = []
        self._cycles = 0
        self._termination: Termination | None = None

    def expression(self, value: Value) -> Expression:
        """The expression of an integer or a pointer, where it is defined."""
        raise NotImplementedError

    def settled(self, value: Value, block: Block) -> Expression:
        """Like `seen_from`, with closed forms for what inner loops leave, and for constants from earlier ones."""
        raise NotImplementedError

    def counts_unless_busy(self, loop: Loop) -> LoopCounts | None:
        """None while they are being worked out, or where that would recurse too deep."""
        raise NotImplementedError

    @property
    def termination(self) -> Termination:
        if self._termination is None:
            self._termination = Termination(self.function, self)
        return self._termination

    def may_go_deeper(self) -> bool:
        return DEEPEST.has_room(self._depth + PROOF_DEPTH)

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
