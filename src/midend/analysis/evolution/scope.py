"""Questions about expressions at one point of the program: comparisons, ranges, multiples and wrapping.

The conditions that hold at the point become linear facts, when a question first touches what they mention. A
comparison that does not follow from them is tried by induction: it holds at the header of a loop if it holds on
the way in and on the back edge.
"""

from __future__ import annotations

from math import gcd
from typing import Final, final

from midend.analysis.evolution.algebra import Algebra, extreme_kind
from midend.analysis.evolution.expression import (
    CONSTANT,
    LARGEST_SIZE,
    PRODUCT,
    QUOTIENT,
    SUM,
    TRUNCATE,
    ZERO_EXTEND,
    Expression,
    is_extreme,
    loop_signature,
)
from midend.analysis.evolution.iteration import at_entry, is_computable, next_iteration
from midend.analysis.evolution.knowledge import PROOF_DEPTH, Knowledge
from midend.analysis.evolution.linear import (
    Atom,
    Form,
    at_least,
    at_most,
    atom_form,
    constant_form,
    state,
    state_equal,
)
from midend.analysis.evolution.points import Guard
from midend.analysis.evolution.readings import Readings, highest, is_within
from midend.cfg.loops import Loop
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.block import Block
from midend.ir.function import Function
from midend.ir.instruction import Instruction

_HOPS: Final = 3
_NESTED_INDUCTIONS: Final = 2
_ENCLOSING_LOOPS: Final = 4


@final
class _Condition:
    def __init__(self, predicate: int, left: Expression, right: Expression) -> None:
        self.predicate = predicate
        self.left = left
        self.right = right
        self.signature: int = left.signature | right.signature
        # Plain facts are stated first, since they show that the arithmetic in the others does not wrap.
        self.rank: int = 2 if left.has_recurrence or right.has_recurrence else int(left.size + right.size > 2)


@final
class Scope:
    """The start or the end of a block. Expressions must be those seen from that block."""

    def __init__(self, session: Prover, block: Block, at_end: bool, guards: list[Guard]) -> None:
        self.session = session
        self.algebra = session.algebra
        self.block = block
        self.readings = Readings(session, block, at_end, guards)
        self._waiting: list[_Condition] | None = None
        self._covered = 0
        self._unequal: list[_Condition] = []
        self._non_zero: dict[Expression, bool] = {}
        self._multiples: dict[Expression, int] = {}

    def form(self, expression: Expression, signed: bool) -> Form:
        """The mathematical value of an expression, or of a pointer's address."""
        self._load(expression.signature)
        return self.readings.read(self.algebra.to_integer(expression), signed)

    def assume(self, predicate: int, left: Expression, right: Expression) -> None:
        """Take a comparison as given. This is for a scope that the caller has made for itself."""
        self._load(left.signature | right.signature)
        self._state(_Condition(predicate, self.algebra.to_integer(left), self.algebra.to_integer(right)))
        self._settle()

    def _load(self, signature: int) -> None:
        if signature & ~self._covered == 0:
            return
        if self._waiting is None:
            self._waiting = []
            self._waiting = self._conditions()
            self._covered = 0
        chosen: list[_Condition] = []
        for _ in range(_HOPS):
            signature = self._with_counts(signature)
            self._covered |= signature
            related = [each for each in self._waiting if each.signature & signature]
            if not related:
                break
            self._waiting = [each for each in self._waiting if not each.signature & signature]
            chosen.extend(related)
            for condition in related:
                signature |= condition.signature
        for rank in range(3):
            ranked = [each for each in chosen if each.rank == rank]
            for condition in ranked:
                self._state(condition)
            if ranked:
                self._settle()

    def _conditions(self) -> list[_Condition]:
        conditions: list[_Condition] = []
        for guard in self.readings.guards:
            left = self.session.seen_from(guard.left, self.block)
            right = self.session.seen_from(guard.right, self.block)
            if self.session.can_compare(left, right):
                integers = self.algebra.to_integer(left), self.algebra.to_integer(right)
                conditions.append(_Condition(guard.predicate, integers[0], integers[1]))
        return conditions

    def _with_counts(self, signature: int) -> int:
        """What is known of a recurrence depends on what is known of the limits of its loop."""
        loop = self.session.forest.loop_of(self.block)
        for _ in range(_ENCLOSING_LOOPS):
            if loop is None:
                break
            if signature & loop_signature(loop):
                counts = self.session.counts_unless_busy(loop)
                if counts is not None:
                    for limit in counts.symbolic_limits():
                        signature |= limit.signature
            loop = loop.parent
        return signature

    def _state(self, condition: _Condition) -> None:
        predicate, left, right = condition.predicate, condition.left, condition.right
        read = self.readings.read
        if predicate == predicates.NE:
            difference = self.algebra.subtract(left, right)
            self._non_zero[difference] = self._non_zero[self.algebra.negate(difference)] = True
            self._unequal.append(condition)
        elif predicate == predicates.EQ:
            if right.equals(0):
                self._note_multiple(left)
            state_equal(read(left, False), read(right, False))
            state_equal(read(left, True), read(right, True))
        else:
            state(self._margin(predicate, left, right))

    def _margin(self, predicate: int, left: Expression, right: Expression) -> Form:
        """A form that is not negative exactly when an ordered comparison holds."""
        signed = predicates.is_signed(predicate)
        difference = self.readings.read(left, signed).minus(self.readings.read(right, signed))
        if predicates.is_less(predicate):
            difference = difference.times(-1)
        return difference.plus(-1) if predicates.is_strict(predicate) else difference

    def _note_multiple(self, zero: Expression) -> None:
        """Learn from a remainder that is zero."""
        if zero.kind == ZERO_EXTEND and zero.operands[0].kind == TRUNCATE:
            low_bits = zero.operands[0]
            self._multiples[low_bits.operands[0]] = 1 << low_bits.width
        elif zero.kind == SUM:
            for term in zero.operands:
                rest = self.algebra.split_coefficient(term)[1]
                if rest.kind == QUOTIENT and rest.operands[1].kind == CONSTANT:
                    if self.algebra.remainder(rest.operands[0], rest.operands[1]) is zero:
                        self._multiples[rest.operands[0]] = rest.operands[1].constant

    def _settle(self) -> None:
        """Where one side of `!=` is known to be no greater, it is less."""
        readings = self.readings
        readings.join_twins()
        unequal = self._unequal
        self._unequal = []
        for condition in unequal:
            left, right = condition.left, condition.right
            settled = self._separate(left, right, False)
            if left in readings.forms[1] or right in readings.forms[1] or right.kind == CONSTANT:
                settled = self._separate(left, right, True) or settled
            if not settled:
                self._unequal.append(condition)
        if unequal:
            readings.join_twins()

    def _separate(self, left: Expression, right: Expression, signed: bool) -> bool:
        difference = self.readings.read(left, signed).minus(self.readings.read(right, signed))
        if at_least(difference, 0):
            state(difference.plus(-1))
        elif at_most(difference, 0):
            state(difference.times(-1).plus(-1))
        else:
            return False
        return True

    def follows(self, predicate: int, left: Expression, right: Expression) -> bool:
        """Whether a comparison follows from the facts here, without induction."""
        if left is right:
            return predicates.holds_when_equal(predicate)
        if not self.session.can_compare(left, right):
            return False
        left, right = self.algebra.to_integer(left), self.algebra.to_integer(right)
        self._load(left.signature | right.signature)
        if not predicates.is_equality(predicate):
            return at_least(self._margin(predicate, left, right), 0)
        difference = self.algebra.subtract(left, right)
        if difference.kind == CONSTANT or difference in self._non_zero:
            return difference.equals(0) == (predicate == predicates.EQ)
        for signed in (False, True):
            form = self.readings.read(left, signed).minus(self.readings.read(right, signed))
            if predicate == predicates.EQ:
                if at_least(form, 0) and at_most(form, 0):
                    return True
            elif at_least(form, 1) or at_most(form, -1) or form.constant % max(form.stride(), 1):
                return True
        return predicate == predicates.NE and self._has_a_low_bit(difference)

    def _has_a_low_bit(self, expression: Expression) -> bool:
        """Whether its constant term has a bit set below all the bits that the rest can change."""
        head = expression.operands[0] if expression.kind == SUM or expression.loop is not None else expression
        if head.kind != CONSTANT:
            return False
        rest = self.algebra.offset(expression, -head.constant)
        return self.session.trailing_zeros(rest) > self.session.trailing_zeros(head)

    def holds(self, predicate: int, left: Expression, right: Expression, depth: int = 0) -> bool:
        if self.follows(predicate, left, right):
            return True
        if depth == _NESTED_INDUCTIONS or not (left.has_recurrence or right.has_recurrence):
            return False
        loop = self.session.forest.loop_of(self.block)
        while loop is not None and left.is_invariant(loop) and right.is_invariant(loop):
            loop = loop.parent
        return loop is not None and self._by_induction(predicate, left, right, loop, depth)

    def _by_induction(
        self, predicate: int, left: Expression, right: Expression, loop: Loop, depth: int
    ) -> bool:
        entering, latch = loop.entering_block(), loop.latch()
        if (
            entering is None
            or latch is None
            or not is_computable(left, loop)
            or not is_computable(right, loop)
        ):
            return False
        algebra = self.algebra
        first = at_entry(algebra, left, loop), at_entry(algebra, right, loop)
        if not self.session.edge_scope(entering, loop.header).holds(predicate, first[0], first[1], depth + 1):
            return False
        following = next_iteration(algebra, left, loop), next_iteration(algebra, right, loop)
        step = self.session.private_scope(latch, loop.header)
        step.assume(predicate, left, right)
        return step.follows(predicate, following[0], following[1])

    def decide(self, predicate: int, left: Expression, right: Expression) -> bool | None:
        if self.holds(predicate, left, right):
            return True
        return False if self.holds(predicates.inverse(predicate), left, right) else None

    def is_non_negative(self, expression: Expression) -> bool:
        return self.holds(predicates.SGE, expression, self.algebra.constant(expression.width, 0))

    def is_non_zero(self, expression: Expression) -> bool:
        return self.follows(predicates.NE, expression, self.algebra.constant(expression.width, 0))

    def bounds(self, expression: Expression, signed: bool) -> tuple[int, int]:
        """The least and the greatest value that it can have here."""
        self._load(expression.signature)
        low, high = self.readings.bounds(self.algebra.to_integer(expression), signed)
        return (1 if low == 0 and high > 0 and expression in self._non_zero else low), high

    def multiple(self, expression: Expression) -> int:
        """A number that divides the unsigned value. It is 2**width for zero."""
        form = self.form(expression, False)
        common = form.constant
        for index, atom in enumerate(form.atoms):
            common = gcd(common, form.coefficients[index] * self._atom_multiple(atom))
        return _lcm(
            _lcm(common, self._multiples.get(expression, 1)), 1 << self.trailing_zeros(expression)
        ) or (1 << expression.width)

    def _atom_multiple(self, atom: Atom) -> int:
        expression = atom.expression
        if expression is None:
            return atom.multiple
        if atom.signed and atom.low < 0:
            return 1 << self.trailing_zeros(expression)
        if is_extreme(expression.kind) and not atom.signed:
            return gcd(*[self.multiple(operand) for operand in expression.operands])
        return _lcm(atom.multiple, self._multiples.get(expression, 1))

    def trailing_zeros(self, expression: Expression) -> int:
        self._load(expression.signature)
        return self.session.trailing_zeros(expression, self._multiples)

    def cannot_wrap(self, expression: Expression, signed: bool) -> bool:
        """Whether its outermost operation gives the mathematical result, here.

        A recurrence must have stayed in range on all trips so far. Constants and steps count as signed.
        """
        # A reading may be off by a multiple of 2**width, if the expression is known to have wrapped.
        form = self.form(expression, signed)
        readings = self.readings
        exact: Form | None
        if expression.loop is not None:
            slope = readings.slope(form, expression.loop)
            trips = atom_form(readings.counter(expression.loop))
            travel = None if slope is None else readings.multiply(slope, trips)
            exact = None if travel is None else form.minus(travel)
        else:
            exact = self._unwrapped(self.algebra.to_integer(expression), signed)
        return exact is not None and is_within(exact, expression.width, signed)

    def _unwrapped(self, expression: Expression, signed: bool) -> Form | None:
        """The mathematical result of a sum or a product."""
        if expression.kind != SUM and expression.kind != PRODUCT:
            return self.form(expression, signed or expression.kind == CONSTANT)
        result = constant_form(int(expression.kind == PRODUCT))
        for operand in expression.operands:
            coefficient, rest = self.algebra.split_coefficient(operand)
            term = self.form(rest, signed or rest.kind == CONSTANT).times(coefficient)
            combined = (
                result.combine(1, term, 1) if expression.kind == SUM else self.readings.multiply(result, term)
            )
            if combined is None:
                return None
            result = combined
        return result

    def stays_in_range(self, opcode: int, left: Expression, right: Expression, signed: bool) -> bool:
        """Whether an `add`, a `sub` or a `mul` of these operands could have `nsw`, or `nuw`."""
        first, second = self.form(left, signed), self.form(right, signed)
        if opcode == op.MUL:
            result = self.readings.multiply(first, second)
        else:
            result = first.combine(1, second, 1 if opcode == op.ADD else -1)
        return result is not None and is_within(result, left.width, signed)

    def is_extension(self, wide: Expression, narrow: Expression, signed: bool) -> bool:
        """Whether one expression is the extension of another, here."""
        difference = self.form(narrow, signed).minus(self.form(wide, signed))
        return at_least(difference, 0) and at_most(difference, 0)

    def fits(self, expression: Expression, width: int, signed: bool) -> bool:
        """Whether truncating to a width, and extending again, changes nothing."""
        return is_within(self.form(expression, signed), width, signed)

    def extend(self, expression: Expression, width: int, signed: bool) -> Expression:
        """An extension, taken inside whatever arithmetic is known not to wrap here."""
        if expression.kind != CONSTANT and width != expression.width:
            result = self._expression_of(self.form(expression, signed), width, signed, expression)
            if result is not None:
                return result
        return self.algebra.extend(expression, width, signed)

    def divide(self, dividend: Expression, divisor: Expression) -> Expression:
        """A quotient, with a constant divisor taken inside the dividend where that is exact."""
        size = divisor.constant
        if size > 1 and dividend.operands:
            variable = self.algebra.offset(dividend, -_constant_term(dividend))
            if self.algebra.factor_out(variable, size) is not None:
                form = self.form(self.algebra.divide(dividend, divisor), False)
                result = self._expression_of(form, dividend.width, False, dividend)
                if result is not None:
                    return result
        return self.algebra.divide(dividend, divisor)

    def extreme(self, signed: bool, greatest: bool, left: Expression, right: Expression) -> Expression:
        """A maximum or a minimum; just one of the operands, if the facts say which."""
        at_most_predicate = predicates.SLE if signed else predicates.ULE
        if self.holds(at_most_predicate, left, right):
            return right if greatest else left
        if self.follows(at_most_predicate, right, left):
            return left if greatest else right
        return self.algebra.extreme(extreme_kind(signed, greatest), [left, right])

    def _expression_of(self, form: Form, width: int, signed: bool, origin: Expression) -> Expression | None:
        terms = [self.algebra.constant(width, form.constant)]
        for index, atom in enumerate(form.atoms):
            terms.append(
                self.algebra.scale(self._atom_expression(atom, width, signed), form.coefficients[index])
            )
        result = self.algebra.sum(terms)
        return result if result.size <= LARGEST_SIZE and result.draws_only_on(origin) else None

    def _atom_expression(self, atom: Atom, width: int, signed: bool) -> Expression:
        algebra = self.algebra
        if atom.loop is not None:
            return algebra.recurrence([algebra.constant(width, 0), algebra.constant(width, 1)], atom.loop)
        expression = atom.expression
        if expression is None:
            return algebra.product([self._atom_expression(each, width, signed) for each in atom.factors])
        if atom.low < 0 or atom.high > highest(expression.width, True):
            return algebra.resize(expression, width, atom.signed)
        # Either extension will do. What was asked for is the same wherever it is asked.
        return algebra.resize(expression, width, signed and not self.session.is_never_negative(expression))


def _lcm(first: int, second: int) -> int:
    return first // gcd(first, second) * second


def _constant_term(expression: Expression) -> int:
    while expression.kind == SUM or expression.loop is not None:
        expression = expression.operands[0]
    return expression.constant


class Prover(Knowledge):
    """The scopes of a function, each made once."""

    def __init__(self, function: Function, algebra: Algebra) -> None:
        super().__init__(function, algebra)
        self._scopes: dict[int, Scope] = {}
        self._edge_scopes: dict[tuple[Block, Block], Scope] = {}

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
        self._depth += PROOF_DEPTH
        result = self.scope_of(at).extend(expression, width, signed)
        self._depth -= PROOF_DEPTH
        return result

    def divide_at(self, at: Instruction, dividend: Expression, divisor: Expression) -> Expression:
        self._depth += PROOF_DEPTH
        result = self.scope_of(at).divide(dividend, divisor)
        self._depth -= PROOF_DEPTH
        return result
