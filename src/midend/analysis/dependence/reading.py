"""Reads expressions of scalar evolution as polynomials of a nest's trip numbers.

A polynomial equals its expression modulo the expression's width. To take an extension inside, it must be known that
the narrow value does not wrap; where that is not proved, it becomes a condition.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.dependence.conditions import Conditions, Equals, Holds
from midend.analysis.dependence.polynomials import (
    DIGIT,
    HIGHEST,
    INNER,
    PARAMETER,
    TRIP,
    ZERO,
    Polynomial,
    Symbol,
    number,
    single,
)
from midend.analysis.evolution.evolution import scalar_evolution
from midend.analysis.evolution.expression import (
    CONSTANT,
    PRODUCT,
    SIGN_EXTEND,
    SUM,
    TRUNCATE,
    ZERO_EXTEND,
    Expression,
)
from midend.analysis.facts.edges import forced_values, split
from midend.cfg.loops import Loop
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.constants import is_all_ones, is_zero
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare
from midend.ir.value import Value
from midend.support.budget import Budget

_DEPTH: Final = Budget("dependence: depth of an expression", 24)
_TERMS: Final = Budget("dependence: terms of a polynomial", 24)
# An index of fewer bits is likely meant to wrap.
_NARROWEST_TESTED: Final = 16
_FAR: Final = 1 << 59


@final
class Reader:
    def __init__(self, roots: list[Loop], entry: Instruction) -> None:
        self.roots = roots
        self.entry = entry
        self.evolution = scalar_evolution(entry.function)
        self.trips: dict[Loop, Symbol] = {}
        # Values that are others, once some edges are known not to be taken.
        self.aliases: dict[Value, Value] = {}
        # Parameters that are taken to have one value.
        self.fixed: dict[Expression, int] = {}
        self._symbols: dict[tuple[Expression, bool], Symbol] = {}
        self._count = 0
        self._trip_count = 0
        # The trips whose count may be so large that it reads as negative.
        self._maybe_huge: set[Symbol] = set()

    def is_outside(self, value: Value) -> bool:
        return all(root.is_invariant(value) for root in self.roots)

    def is_steady(self, condition: Value, at: Instruction) -> bool:
        """Whether a boolean is the same on all trips, as when it compares the start of a row with its end."""
        return self.is_outside(condition) or self._fixed_gap(condition, at) is not None

    def _fixed_gap(self, test: Value, at: Instruction) -> Expression | None:
        if (
            not isinstance(test, Compare)
            or test.opcode != op.ICMP
            or not predicates.is_equality(test.predicate)
        ):
            return None
        type = test.operands[0].type
        if not (type.is_int or type.is_pointer):
            return None
        left, right = [self.evolution.expression(operand, at.block) for operand in test.operands]
        gap = self.evolution.algebra.subtract(left, right)
        return gap if gap.width <= 64 and self.is_fixed(gap) else None

    def is_fixed(self, expression: Expression) -> bool:
        return all(expression.is_invariant(root) for root in self.roots)

    def _new_symbol(self, kind: int) -> Symbol:
        self._count += 1
        return Symbol(self._count, kind)

    def add_trip(self, loop: Loop) -> None:
        """For outer loops first."""
        self.trips[loop] = self.new_trip()

    def new_trip(self) -> Symbol:
        trip = self._new_symbol(TRIP)
        trip.shift = DIGIT * self._trip_count
        trip.mask = ((1 << DIGIT) - 1) << trip.shift
        self._trip_count += 1
        return trip

    def symbol(self, expression: Expression, signed: bool = True) -> Symbol:
        """For an expression that is fixed, or is one value of the nest."""
        signed = signed or expression.width == 64
        symbol = self._symbols.get((expression, signed))
        if symbol is None:
            if not signed and self.is_fixed(expression) and self.symbol(expression).low >= 0:
                return self.symbol(expression)
            symbol = self._symbols[expression, signed] = self._unshared_symbol(expression, signed)
        return symbol

    def _unshared_symbol(self, expression: Expression, signed: bool) -> Symbol:
        is_fixed = self.is_fixed(expression)
        symbol = self._new_symbol(PARAMETER if is_fixed else INNER)
        symbol.expression, symbol.value, symbol.signed = expression, expression.value, signed
        if is_fixed and not expression.type.is_pointer:
            symbol.low, symbol.high = self.evolution.bounds(expression, signed, self.entry)
        return symbol

    def defined_symbol(self, definition: Polynomial) -> Symbol:
        symbol = self._new_symbol(PARAMETER)
        symbol.definition = definition
        low, high = definition.bounds()
        if symbol.low <= low and high <= symbol.high:
            symbol.low, symbol.high = low, high
        return symbol

    def _leaf(self, expression: Expression, signed: bool, needs: Conditions) -> Polynomial:
        symbol = self.symbol(expression, signed)
        if expression not in self.fixed:
            return single(symbol)
        needs.add(Equals(symbol, self.fixed[expression]))
        return number(self.fixed[expression])

    def of_value(self, value: Value, at: Instruction, needs: Conditions) -> Polynomial | None:
        return self.read(self.evolution.expression(value, at.block), at, needs)

    def read(
        self, expression: Expression, at: Instruction, needs: Conditions, depth: int = 0
    ) -> Polynomial | None:
        """For a user `at`. A pointer's base is a symbol like any other."""
        if expression.width > 64 or not _DEPTH.has_room(depth):
            return None
        found = self._read(expression, at, needs, depth + 1)
        if found is None and self.is_fixed(expression):
            return self._leaf(expression, True, needs)
        return found if found is not None and found.is_linear() and _TERMS.allows(len(found.terms)) else None

    def _read(
        self, expression: Expression, at: Instruction, needs: Conditions, depth: int
    ) -> Polynomial | None:
        kind = expression.kind
        if kind == CONSTANT:
            return number(expression.signed)
        if expression.value is not None:
            known = self._seen_through(expression, at, needs)
            return (
                self._leaf(expression, True, needs) if known is None else self.read(known, at, needs, depth)
            )
        if kind == ZERO_EXTEND or kind == SIGN_EXTEND:
            return self.exact(expression.operands[0], kind == SIGN_EXTEND, at, needs, depth)
        if kind == TRUNCATE and self.is_fixed(expression):
            return None
        if kind != SUM and kind != PRODUCT and kind != TRUNCATE and not expression.is_affine:
            return None
        parts: list[Polynomial] = []
        for operand in expression.operands:
            part = self.read(operand, at, needs, depth)
            if part is None:
                return None
            parts.append(part)
        if expression.loop is not None:
            trips = self._trips_of(expression.loop, at)
            return None if trips is None else parts[0].plus(parts[1].times(trips))
        total = parts[0]
        for part in parts[1:]:
            total = total.times(part) if kind == PRODUCT else total.plus(part)
        return total

    def _trips_of(self, loop: Loop, at: Instruction) -> Polynomial | None:
        if not loop.contains(at.block):
            return None
        if loop in self.trips:
            return single(self.trips[loop])
        algebra = self.evolution.algebra
        symbol = self.symbol(algebra.recurrence([algebra.constant(64, 0), algebra.constant(64, 1)], loop))
        symbol.low = max(symbol.low, 0)  # No loop makes 2**63 trips.
        return single(symbol)

    def _seen_through(self, unknown: Expression, at: Instruction, needs: Conditions) -> Expression | None:
        """What a phi or a select of the nest is. An index that counts from the end when negative is taken not to be."""
        value = unknown.value
        if not isinstance(value, Instruction) or self.is_outside(value):
            return None
        same = self.aliases.get(value)
        if same is None and value.opcode == op.SELECT:
            test = value.operands[0]
            if isinstance(test, Compare) and test.opcode == op.ICMP:
                if test.predicate == predicates.SLT and is_zero(test.operands[1]):
                    same = value.operands[2] if self.assume(test, False, value, needs) else None
                elif test.predicate == predicates.SGT and is_all_ones(test.operands[1]):
                    same = value.operands[1] if self.assume(test, True, value, needs) else None
        return None if same is None else self.evolution.expression(same, at.block)

    def exact(
        self, narrow: Expression, signed: bool, at: Instruction, needs: Conditions, depth: int = 0
    ) -> Polynomial | None:
        """The extension of an expression to 64 bits."""
        if narrow.width >= 64:
            return self.read(narrow, at, needs, depth)
        is_fixed = self.is_fixed(narrow)
        if narrow.value is not None:
            known = self._seen_through(narrow, at, needs)
            return (
                self._leaf(narrow, signed, needs)
                if known is None
                else self.exact(known, signed, at, needs, depth)
            )
        wide = self.evolution.extend(narrow, 64, signed, at)
        if (wide.kind != ZERO_EXTEND and wide.kind != SIGN_EXTEND) or wide.operands[0] is not narrow:
            return self.read(wide, at, needs, depth)
        if not signed and self.evolution.bounds(narrow, True, at)[0] >= 0:
            return self.exact(narrow, True, at, needs, depth)
        if is_fixed:
            return self._leaf(narrow, signed, needs)
        trial = Conditions()
        found = self.read(narrow, at, trial, depth) if narrow.width >= _NARROWEST_TESTED else None
        half = 1 << (narrow.width - 1)
        if found is None or found.symbols(INNER):
            return None
        if not (trial.within(found, -half, half - 1) if signed else trial.within(found, 0, 2 * half - 1)):
            return None
        needs.take(trial)
        return found

    def assume(self, condition: Value, truth: bool, at: Instruction, needs: Conditions) -> bool:
        """Ask that a boolean have this value whenever `at` runs; False if no test in front of the nest can show it."""
        trial = Conditions()
        for value, holds in (
            [(condition, truth)] if self.is_outside(condition) else forced_values(condition, truth)
        ):
            parts = split(value, holds)
            if self.is_outside(value):
                trial.add(Holds(value, holds))
            elif isinstance(value, Compare):
                if not self._assume_order(value, holds, at, trial):
                    return False
            elif parts is None or not parts.both:
                return False
            elif len(forced_values(condition, truth)) > _TERMS.size // 2:
                return False  # Some parts may have been left out.
        needs.take(trial)
        return True

    def _assume_order(self, test: Compare, truth: bool, at: Instruction, needs: Conditions) -> bool:
        predicate = test.predicate if truth else predicates.inverse(test.predicate)
        fixed = self._fixed_gap(test, at) if predicate == predicates.NE else None
        if fixed is not None:
            needs.add(Equals(self.symbol(fixed), 0, False))
            return True
        if not test.operands[0].type.is_int or predicates.is_equality(predicate):
            return False
        sides: list[Polynomial] = []
        for operand in test.operands:
            side = self.exact(self.evolution.expression(operand, at.block), True, at, needs)
            if side is None or side.symbols(INNER):
                return False
            # Sides that are small are what they seem; and if neither is negative, they compare as signed.
            if not needs.within(side, -_FAR if predicates.is_signed(predicate) else 0, _FAR):
                return False
            sides.append(side)
        for loop, trip in self.trips.items():
            # No loop makes 2**63 trips; but one may be set to, and rely on this test to end it.
            if trip in self._maybe_huge and trip.last is not None and loop.contains(at.block):
                if not needs.not_negative(trip.last):
                    return False
        gap = sides[1].minus(sides[0]) if predicates.is_less(predicate) else sides[0].minus(sides[1])
        return needs.not_negative(gap if predicates.holds_when_equal(predicate) else gap.offset(-1))

    def last_trip(
        self, count: Expression, at: Instruction, trip: Symbol, needs: Conditions, may_stop: bool = False
    ) -> None:
        """Note the count of back edges of a trip's loop, which `at` leads into.

        If an exit with no count `may_stop` it, the count will be cut down to `trip.high`, so it shares no symbol.
        """
        trial = Conditions()
        found = self.exact(count, False, at, trial) if count.width <= 64 else None
        if found is not None and found.symbols(INNER):
            found = None
        if count.width == 64 and self.evolution.bounds(count, False, at)[1] > HIGHEST:
            self._maybe_huge.add(trip)
        if count.kind == CONSTANT and found is not None:
            trip.last = number(count.constant)
            trip.limits.append(trip.last)
            trip.high = min(trip.high, count.constant)
        elif self.is_fixed(count) and count.width <= 64:
            symbol = self.symbol(count, False)
            trip.last = single(self._unshared_symbol(count, symbol.signed) if may_stop else symbol)
            trip.high = min(trip.high, self.evolution.bounds(count, False, self.entry)[1])
            if found is not None and not trial.by_key and not _may_have_wrapped(found):
                trip.limits.append(found)
        elif found is not None and (not _may_have_wrapped(found) or trial.not_negative(found.offset(_FAR))):
            needs.take(trial)
            trip.last = found
            trip.limits.append(found)

    def split_pointer(
        self, pointer: Value, at: Instruction, needs: Conditions
    ) -> tuple[Symbol, Polynomial] | None:
        """A pointer as its base and an offset."""
        trial = Conditions()
        found = self.of_value(pointer, at, trial)
        bases = (
            [] if found is None else [each for each in found.terms if len(each) == 1 and _is_pointer(each[0])]
        )
        if (
            found is None
            or len(bases) != 1
            or found.coefficient(bases[0][0]).minus(number(1)).terms != ZERO.terms
        ):
            return None
        needs.take(trial)
        return bases[0][0], found.without(bases[0][0])


def _is_pointer(symbol: Symbol) -> bool:
    return symbol.expression is not None and symbol.expression.type.is_pointer


def _may_have_wrapped(polynomial: Polynomial) -> bool:
    """Whether it may lie 2**64 below the count that it stands for. No loop makes 2**62 trips."""
    return polynomial.bounds()[0] < -(3 << 62)
