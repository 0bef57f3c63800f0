"""Turning expressions into code.

    with Expander(function) as expander:
        if expander.can_expand(count, position) and expander.price(count, position) <= budget:
            old.replace_all_uses_with(expander.expand(count, position))
            expander.delete_later(old)

What is invariant is computed before its loop. An existing value is reused only if it is no more poisonous than
the expression. New code has no flags and cannot trap: a divisor that may be zero or poison is frozen and raised to
one. A value that may be undef is frozen once before it is used twice, or on every trip.

The expander is a scope, for guarantee 1. Its cache is checked at each look, and ends with the scope; then what it
inserted but nobody used is removed, and then the deferred deletions run. A value from an earlier loop is taken
from its closing phi if there is one. No such phi is made.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.evolution import scalar_evolution
from midend.analysis.evolution.expression import (
    CONSTANT,
    KIND_NAMES,
    PRODUCT,
    PTRTOINT,
    QUOTIENT,
    SEQUENTIAL_UMIN,
    SIGN_EXTEND,
    SUM,
    UMAX,
    UMIN,
    UNKNOWN,
    VSCALE,
    Expression,
)
from midend.analysis.evolution.iteration import previous_iteration, substitute
from midend.analysis.facts.values import is_never_poison, is_never_undef_or_poison, is_non_zero
from midend.cfg.dominators import dominators
from midend.cfg.loops import Loop, loops
from midend.edit.loops.counters import Counter, entry_of
from midend.edit.loops.reuse import ExistingValues
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.constants import const_int
from midend.ir.deletion import erase_if_dead, erase_if_dead_cycle, erase_together
from midend.ir.function import Function
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Phi
from midend.ir.types import I8
from midend.ir.value import Value
from midend.support.budget import Budget
from midend.support.errors import IRError
from midend.support.integers import exact_log2

MULTIPLICATION_PRICE: Final = 2
DIVISION_PRICE: Final = 8
# A phi and its increment.
COUNTER_PRICE: Final = 2
_NO_LOOPS: Final[list[Loop]] = []
_MOST_COPIES_TRIED: Final = Budget("loops.expander: most copies tried", 4)


@final
class _Made:
    def __init__(self, instruction: Instruction) -> None:
        self.instruction = instruction
        self.changed_at = instruction.changed_at

    def is_intact(self) -> bool:
        instruction = self.instruction
        return instruction.parent is not None and instruction.changed_at == self.changed_at


@final
class Expander:
    """With `reuses_counters` off, no value that varies in a loop is reused: every recurrence gets a new phi."""

    def __init__(self, function: Function, reuses_counters: bool = True) -> None:
        self.function = function
        self._evolution = scalar_evolution(function)
        self._algebra = self._evolution.algebra
        self._forest = loops(function)
        self._tree = dominators(function)
        self._existing = ExistingValues(function, reuses_counters)
        self._is_open = False
        self._made: dict[Expression, list[_Made]] = {}
        self._frozen: dict[Expression, list[_Made]] = {}
        self._counters: dict[Expression, list[_Made]] = {}
        self._post_increment = _NO_LOOPS
        self._inserted: list[Instruction] = []
        self._doomed: list[Value] = []

    def __enter__(self) -> Expander:
        self._is_open = True
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._is_open = False
        self._made, self._frozen, self._counters = {}, {}, {}
        self._existing.forget()
        inserted, doomed = self._inserted, self._doomed
        self._inserted, self._doomed = [], []
        _erase_unused(inserted)
        for value in doomed:
            if isinstance(value, Instruction) and value.parent is not None and not erase_if_dead(value):
                erase_if_dead_cycle(value)
        if doomed:
            _erase_unused(inserted)

    def delete_later(self, value: Value) -> None:
        """When the scope ends, erase a value if it is dead or in a dead cycle, with what that leaves dead."""
        self._check_open()
        self._doomed.append(value)

    def _check_open(self) -> None:
        if not self._is_open:
            raise IRError("an expander works only inside its `with` statement")

    def can_expand(self, expression: Expression, before: Instruction) -> bool:
        """Whether all that the expression mentions is still there, and is available before an instruction."""
        if before.parent is None or before.opcode == op.PHI or before.row.is_pad:
            return False
        for part in expression.parts():
            value, loop = part.value, part.loop
            if value is not None and (value.erased or not self._is_available(value, before)):
                return False
            if loop is not None:
                if not loop.exists or loop.preheader() is None or loop.latch() is None:
                    return False
                if not self._tree.dominates(loop.header, before.block):
                    return False
                if not all(operand.is_invariant(loop) for operand in part.operands):
                    return False
        return True

    def _is_available(self, value: Value, before: Instruction) -> bool:
        if not isinstance(value, Instruction):
            return True
        return value.parent is not None and self._tree.value_dominates(value, before)

    def price(
        self, expression: Expression, before: Instruction, post_increment: list[Loop] | None = None
    ) -> int:
        """What `expand` would add, in simple instructions, wherever they would stand. It inserts nothing."""
        self._check_open()
        self._existing.survey(expression)
        return self._price(expression, before, post_increment or _NO_LOOPS, [])

    def _price(
        self, expression: Expression, before: Instruction, post: list[Loop], paid: list[Expression]
    ) -> int:
        if expression.kind <= UNKNOWN or expression in paid or self._find(expression, before) is not None:
            return 0
        paid.append(expression)
        before = self._hoisted(expression, before)
        kind = expression.kind
        operands = expression.operands
        loop = expression.loop
        if loop is not None:
            if loop in post:
                expression = previous_iteration(self._algebra, expression, loop)
            if self._known_counter(expression) is not None:
                return 0
            total = COUNTER_PRICE
            operands = [expression.operands[0], self._algebra.step(expression)]
        elif kind == SUM:
            total = len(operands) - 1
            operands = [self._magnitude(operand) for operand in operands]
            total += int(all(self._is_negative(each) for each in expression.operands))
        elif kind == PRODUCT:
            is_shift = operands[0].kind == CONSTANT and exact_log2(abs(operands[0].signed)) >= 0
            total = MULTIPLICATION_PRICE * (len(operands) - 1) - int(is_shift)
        elif kind == QUOTIENT:
            total = (
                1
                if operands[1].kind == CONSTANT and exact_log2(operands[1].constant) >= 0
                else DIVISION_PRICE
            )
        else:
            total = 0 if kind == PTRTOINT else max(len(operands) - 1, 1)
        for operand in operands:
            total += self._price(operand, before, post, paid)
        return total

    def expand(
        self, expression: Expression, before: Instruction, post_increment: list[Loop] | None = None
    ) -> Value:
        """A value that equals the expression just before an instruction.

        A recurrence of a loop in `post_increment` is taken from the increment of the counter that is one trip
        behind it, where that increment is available. After its loop, a recurrence has the value of the last trip.
        """
        self._check_open()
        before.check_alive()
        if not self.can_expand(expression, before):
            raise IRError(f"cannot compute {expression} before {before.label()}; ask `can_expand` first")
        self._post_increment = post_increment or _NO_LOOPS
        self._existing.survey(expression)
        return self._expand(self._with_undef_frozen(expression, before), before)

    def counter(self, recurrence: Expression) -> Counter:
        """The expander's own phi and increment for a recurrence."""
        self._check_open()
        loop = recurrence.loop
        latch = None if loop is None or not loop.exists else loop.latch()
        if latch is None or not self.can_expand(recurrence, latch.terminator):
            raise IRError(f"cannot make a counter for {recurrence}")
        self._post_increment = _NO_LOOPS
        self._existing.survey(recurrence)
        return self._counter(self._with_undef_frozen(recurrence, latch.terminator, True))

    def with_frozen(self, expression: Expression, unknown: Expression, before: Instruction) -> Expression:
        """The expression with one of its unknowns frozen, to be expanded at the same place."""
        self._check_open()
        return substitute(self._algebra, expression, unknown, self._freeze(unknown, expression, before))

    def _with_undef_frozen(
        self, expression: Expression, before: Instruction, is_new: bool = False
    ) -> Expression:
        is_new = is_new or expression.loop in self._post_increment
        if not is_new and self._find(expression, before) is not None:
            return expression
        uses: dict[Expression, int] = {}
        for part in expression.parts():
            if part.kind == UNKNOWN:
                uses[part] = uses.get(part, 0) + 1
            elif part.loop is not None:
                if (
                    not is_new
                    and part.loop not in self._post_increment
                    and self._find(part, before) is not None
                ):
                    continue
                for step in part.operands[1:]:
                    for leaf in step.parts():
                        if leaf.kind == UNKNOWN:
                            uses[leaf] = uses.get(leaf, 0) + 1
        for leaf, count in uses.items():
            value = leaf.value
            assert value is not None
            if count > 1 and not is_never_undef_or_poison(value):
                expression = self.with_frozen(expression, leaf, before)
        return expression

    def _freeze(self, leaf: Expression, whole: Expression, before: Instruction) -> Expression:
        for part in whole.parts():
            if part.loop is not None and part.contains(leaf):
                start = entry_of(part.loop)
                before = start if self._tree.dominates(start.block, before.block) else before
        position = self._hoisted(leaf, before)
        frozen = self._lookup(self._frozen, leaf, position)
        if frozen is None:
            value = self._expand(leaf, position)
            frozen = self._own(Builder(position).freeze(value, value.name and value.name + ".frozen"))
            self._frozen.setdefault(leaf, []).append(_Made(frozen))
        return self._algebra.unknown(frozen)

    def _lookup(
        self, cache: dict[Expression, list[_Made]], expression: Expression, before: Instruction
    ) -> Instruction | None:
        copies = cache.get(expression)
        if copies is not None:
            for made in _MOST_COPIES_TRIED.last(copies):
                if made.is_intact() and self._is_available(made.instruction, before):
                    loop = self._forest.loop_of(made.instruction.block)
                    if loop is None or loop.contains(before.block):
                        return made.instruction
        return None

    def _find(self, expression: Expression, before: Instruction) -> Value | None:
        return self._lookup(self._made, expression, before) or self._existing.find(expression, before)

    def _hoisted(self, expression: Expression, before: Instruction) -> Instruction:
        loop = self._forest.loop_of(before.block)
        while loop is not None and expression.is_invariant(loop):
            preheader = loop.preheader()
            if preheader is None:
                break
            before = preheader.terminator
            loop = loop.parent
        return before

    def _own(self, instruction: Instruction) -> Instruction:
        self._inserted.append(instruction)
        return instruction

    def _expand(self, expression: Expression, before: Instruction) -> Value:
        if expression.kind == CONSTANT:
            return const_int(expression.type, expression.constant)
        if expression.value is not None:
            return self._closed(expression.value, before)
        if expression.loop is not None and expression.loop in self._post_increment:
            trailing = previous_iteration(self._algebra, expression, expression.loop)
            behind = self._counter(trailing)
            if self._is_available(behind.increment, before):
                return behind.increment
            return self._step(behind.phi, self._algebra.step(trailing), before)
        found = self._find(expression, before)
        if found is not None:
            return found
        if expression.loop is not None:
            return self._counter(expression).phi
        position = self._hoisted(expression, before)
        result = self._build(expression, position)
        self._made.setdefault(expression, []).append(_Made(result))
        return result

    def _closed(self, value: Value, before: Instruction) -> Value:
        """The phi that carries a value out of the loops that `before` is not in, if there is one."""
        while isinstance(value, Instruction):
            loop = self._forest.loop_of(value.block)
            if loop is None or loop.contains(before.block):
                break
            for user in instruction_users(value):
                if isinstance(user, Phi) and user.unique_value() is value and not loop.contains(user.block):
                    if self._is_available(user, before):
                        value = user
                        break
            else:
                break
        return value

    def _build(self, expression: Expression, before: Instruction) -> Instruction:
        kind = expression.kind
        operands = expression.operands
        builder = Builder(before)
        if kind == SUM:
            return self._sum(expression, before)
        if kind == PRODUCT:
            return self._product(expression, before)
        if kind == QUOTIENT:
            return self._quotient(operands[0], operands[1], before)
        if kind == VSCALE:
            return self._own(builder.intrinsic("vscale", [expression.type], expression.type, []))
        value = self._expand(operands[0], before)
        if kind <= SIGN_EXTEND:
            opcode = op.BY_NAME[KIND_NAMES[kind]]
            return self._own(builder.insert(Instruction(opcode, expression.type, [value])))
        for operand in operands[1:]:
            other = self._expand(operand, before)
            if kind == SEQUENTIAL_UMIN and not is_never_poison(other):
                other = self._own(builder.freeze(other))
            value = self._extreme(UMIN if kind == SEQUENTIAL_UMIN else kind, other, value, before)
        assert isinstance(value, Instruction)
        return value

    def _extreme(self, kind: int, left: Value, right: Value, before: Instruction) -> Instruction:
        stem = KIND_NAMES[kind]
        return self._own(Builder(before).intrinsic(stem, [left.type], left.type, [left, right], stem))

    def _is_negative(self, term: Expression) -> bool:
        return term.kind == PRODUCT and term.operands[0].kind == CONSTANT and term.operands[0].signed < 0

    def _magnitude(self, term: Expression) -> Expression:
        return self._algebra.negate(term) if self._is_negative(term) else term

    def _step(self, value: Value, term: Expression, before: Instruction) -> Instruction:
        """A value with a term added."""
        builder = Builder(before)
        if value.type.is_pointer:
            return self._own(builder.gep(I8, value, [self._expand(term, before)]))
        opcode = op.SUB if self._is_negative(term) else op.ADD
        return self._own(builder.binary(opcode, value, self._expand(self._magnitude(term), before)))

    def _sum(self, expression: Expression, before: Instruction) -> Instruction:
        algebra = self._algebra
        terms = expression.operands
        loop = self._forest.loop_of(before.block)
        fixed = [] if loop is None else [term for term in terms if term.is_invariant(loop)]
        if 1 < len(fixed) < len(terms):
            terms = [algebra.sum(fixed)] + [term for term in terms if term not in fixed]
        if expression.type.is_pointer:
            base = [term for term in terms if term.type.is_pointer][0]
            offset = algebra.sum([term for term in terms if term is not base])
            return self._step(self._expand(base, before), offset, before)
        added = [term for term in terms if term.kind != CONSTANT and not self._is_negative(term)]
        taken = [term for term in terms if self._is_negative(term)]
        constant = [term for term in terms if term.kind == CONSTANT]
        terms = added + taken + constant if added else constant + taken
        value = self._expand(terms[0], before)
        for term in terms[1:]:
            value = self._step(value, term, before)
        assert isinstance(value, Instruction)
        return value

    def _product(self, expression: Expression, before: Instruction) -> Instruction:
        builder = Builder(before)
        coefficient, rest = self._algebra.split_coefficient(expression)
        if rest is not expression:
            value = self._expand(rest, before)
            shift = exact_log2(expression.operands[0].constant)
            if coefficient == -1:
                return self._own(builder.neg(value))
            return self._own(builder.shl(value, shift) if shift >= 0 else builder.mul(value, coefficient))
        factors = expression.operands
        loop = self._forest.loop_of(before.block)
        varying = [] if loop is None else [factor for factor in factors if not factor.is_invariant(loop)]
        last = (varying or factors)[-1]
        others = factors.copy()
        others.remove(last)
        return self._own(
            builder.mul(self._expand(self._algebra.product(others), before), self._expand(last, before))
        )

    def _quotient(self, dividend: Expression, divisor: Expression, before: Instruction) -> Instruction:
        builder = Builder(before)
        value = self._expand(dividend, before)
        if divisor.kind == CONSTANT:
            shift = exact_log2(divisor.constant)
            return self._own(
                builder.lshr(value, shift) if shift >= 0 else builder.udiv(value, divisor.constant)
            )
        if divisor.kind == UMAX and divisor.operands[0].equals(1):
            divisor = self._algebra.extreme(UMAX, divisor.operands[1:])
        size = self._expand(divisor, before)
        is_defined = is_never_undef_or_poison(size, before)
        if not is_defined:
            size = self._own(builder.freeze(size))
        if not is_defined or not is_non_zero(size, before):
            size = self._extreme(UMAX, size, const_int(size.type, 1), before)
        return self._own(builder.udiv(value, size))

    def _known_counter(self, recurrence: Expression) -> Counter | None:
        pair = self._counters.get(recurrence)
        if pair is None or not pair[0].is_intact() or not pair[1].is_intact():
            return None
        phi = pair[0].instruction
        assert isinstance(phi, Phi)
        return Counter(phi, pair[1].instruction)

    def _counter(self, recurrence: Expression) -> Counter:
        counter = self._known_counter(recurrence)
        if counter is not None:
            return counter
        loop = recurrence.loop
        assert loop is not None
        latch = loop.latch()
        assert latch is not None
        # The loop's own post-increment forms would not be available where its counters are updated.
        post_increment = self._post_increment
        self._post_increment = _NO_LOOPS
        start = self._expand(recurrence.operands[0], entry_of(loop))
        phi = Builder(loop.header.terminator).phi(recurrence.type, "counter")
        self._inserted.append(phi)
        increment = self._step(phi, self._algebra.step(recurrence), latch.terminator)
        increment.name = "counter.next"
        for predecessor in loop.header.predecessors:
            phi.add_incoming(increment if predecessor is latch else start, predecessor)
        self._post_increment = post_increment
        self._counters[recurrence] = [_Made(phi), _Made(increment)]
        return Counter(phi, increment)


def _erase_unused(inserted: list[Instruction]) -> None:
    """Erase those of some instructions that nothing else needs, directly or through the others."""
    unused: dict[Value, Instruction] = {each: each for each in inserted if each.parent is not None}
    needed = [each for each in unused if any(user not in unused for user in each.users())]
    for value in needed:
        if unused.pop(value, None) is not None:
            needed.extend(value.operands)
    erase_together(list(unused.values()))
