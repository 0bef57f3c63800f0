"""The test in front of a nest. It cannot trap, and it fails wherever a number is too large to be computed exactly."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.dependence.conditions import (
    Apart,
    Condition,
    Equals,
    Extent,
    Holds,
    NotNegative,
    Outside,
)
from midend.analysis.dependence.polynomials import PARAMETER, TRIP, Polynomial, Symbol
from midend.analysis.dependence.tree import OUTER, Step
from midend.edit.loops.nests.code import Code
from midend.edit.loops.nests.looping import finished_identity
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.constants import TRUE, const_int
from midend.ir.instructions import MemoryAccess
from midend.ir.types import I64, PTR
from midend.ir.value import Value

_EXACT: Final = 1 << 61


def polynomials_of(condition: Condition) -> list[Polynomial]:
    if isinstance(condition, NotNegative):
        return [condition.polynomial]
    if isinstance(condition, Outside):
        return [condition.offset]
    if isinstance(condition, Apart):
        return [end for each in (condition.first, condition.second) for end in (each.start, each.end)]
    return []


def anchors_of(condition: Condition) -> list[Step]:
    if isinstance(condition, Outside):
        return [condition.first, condition.second]
    return [condition.first.anchor, condition.second.anchor] if isinstance(condition, Apart) else []


def is_scanned(condition: Condition) -> bool:
    """Whether it takes a loop over a table of rows."""
    return isinstance(condition, Apart) and any(
        each.anchor.kind != OUTER for each in (condition.first, condition.second)
    )


def _magnitude(polynomial: Polynomial, bits: int) -> int:
    total = 0
    for monomial, coefficient in polynomial.terms.items():
        for symbol in monomial:
            coefficient *= min(max(-symbol.low, symbol.high), 1 << bits)
        total += abs(coefficient)
    return total


@final
class EntryTests:
    def __init__(self, code: Code) -> None:
        self.code = code
        self._bits: dict[Symbol, int] = {}

    def all_of(self, conditions: list[Condition]) -> Value:
        tests = [self._test(condition) for condition in conditions]
        for symbol, bits in self._bits.items():
            moved = self.code.plus(self.code.symbols[symbol], 1 << bits)
            tests.append(self.code.compare(predicates.ULE, moved, 2 << bits))
        self._bits = {}
        result: Value = TRUE
        for test in tests:
            result = test if result is TRUE else self.code.here().and_(result, test)
        return result

    def _test(self, condition: Condition) -> Value:
        code = self.code
        if isinstance(condition, Holds):
            value = code.here().freeze(condition.value)
            return value if condition.truth else code.here().not_(value)
        if isinstance(condition, Equals):
            return code.compare(
                predicates.EQ if condition.truth else predicates.NE,
                code.symbols[condition.symbol],
                condition.value,
            )
        if isinstance(condition, NotNegative):
            return self._not_negative(condition.polynomial)
        if isinstance(condition, Outside):
            gap = code.binary(op.SUB, self._address(condition.second), self._address(condition.first))
            gap = code.add(gap, code.number(condition.offset.offset(-condition.low)))
            return code.compare(predicates.UGT, gap, condition.high - condition.low)
        assert isinstance(condition, Apart)
        return self._for_each([condition.first, condition.second], [])

    def _not_negative(self, polynomial: Polynomial) -> Value:
        if list(polynomial.terms.values()) != [1] or len(next(iter(polynomial.terms))) != 1:
            bits = next((bits for bits in range(63, 0, -1) if _magnitude(polynomial, bits) < _EXACT), 0)
            if not bits:
                return const_int(TRUE.type, 0)
            for symbol in polynomial.symbols(PARAMETER):
                if max(-symbol.low, symbol.high) > 1 << bits:
                    self._bits[symbol] = min(bits, self._bits.get(symbol, bits))
        return self.code.compare(predicates.SGE, self.code.number(polynomial), 0)

    def _pointer(self, anchor: Step) -> Value:
        return anchor.value if anchor.symbol is None else self.code.symbols[anchor.symbol]

    def _address(self, anchor: Step) -> Value:
        return self._as_number(self._pointer(anchor))

    def _as_number(self, pointer: Value) -> Value:
        """A pointer that no trip uses may be poison."""
        return self.code.once("address", [pointer], lambda at: at.freeze(at.cast(op.PTRTOINT, pointer, I64)))

    def _for_each(self, extents: list[Extent], addresses: list[Value]) -> Value:
        """Whether the extents are apart for all values of the anchors that have no address yet."""
        code = self.code
        if len(addresses) == len(extents):
            # They meet if the second starts less than its length before the first, or less than the first's after it.
            first, second = extents
            gap = code.add(
                code.binary(op.SUB, addresses[1], addresses[0]), code.number(second.end.minus(first.start))
            )
            lengths = first.end.minus(first.start).plus(second.end.minus(second.start))
            return code.compare(predicates.UGE, code.plus(gap, -1), code.number(lengths.offset(-1)))
        anchor = extents[len(addresses)].anchor
        if anchor.kind == OUTER:
            return self._for_each(extents, [*addresses, self._address(anchor)])
        trip, model = anchor.form.symbols(TRIP)[0], anchor.value
        assert trip.last is not None and isinstance(model, MemoryAccess)
        depth = code.begin_loop("rows")
        row = code.symbols[trip] = code.loop_phi(depth, const_int(I64, 0))
        so_far = code.loop_phi(depth, TRUE)
        place = code.address(self._pointer(anchor.operands[0]), anchor.form)
        address = self._as_number(code.here().load(PTR, place, model.alignment))
        is_apart = self._for_each(extents, [*addresses, address])
        is_apart = code.here().and_(so_far, is_apart)
        repeats = code.compare(predicates.NE, row, code.number(trip.last))
        return code.end_loop(
            repeats, {row: code.plus(row, 1), so_far: is_apart}, [is_apart], finished_identity(None, True)
        )[0]
