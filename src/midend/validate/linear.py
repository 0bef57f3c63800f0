"""Questions about counters and addresses, restated in linear arithmetic over the integers.

A bit-blaster takes seconds to see that `64 * count` stays within a range; the simplex method takes milliseconds. Each
bit-vector becomes its unsigned value. Sums, extensions, slices and masks are exact, wrapping included. Any other term
may have any value of its width, so only "impossible" means something.
"""

from collections.abc import Iterable, Sequence
from typing import Any, Final, NamedTuple

from midend.support.integers import mask, to_signed
from midend.validate import terms as t
from midend.validate.terms import BOOLEAN, Term

_CONNECTIVES: Final = {"not": "NOT", "all": "AND", "choose": "ITE", "equal": "EQUAL"}
_EXACT: Final = frozenset((*_CONNECTIVES, "constant", "less", "sum", "extract", "zero_extend", "sign_extend"))


class _Number(NamedTuple):
    formula: Any
    low: int = 0
    high: int = 1


def _cleared_bits(term: Term) -> int:
    """How many low bits an `and` clears, if it keeps all the others."""
    if term.operator != "and" or not term.arguments[1].is_constant:
        return 0
    step: int = -term.arguments[1].data & mask(term.width)
    return step.bit_length() - 1 if step.bit_count() == 1 else 0


def _is_exact(term: Term) -> bool:
    if term.operator == "overflows":
        return bool(term.data[0] != "mul")
    return term.operator in _EXACT or _cleared_bits(term) > 0


class Linear:
    def __init__(self) -> None:
        import cvc5

        self._library = cvc5
        self._manager = cvc5.TermManager()
        self._numbers: dict[Term, _Number] = {}
        self._quotients: dict[tuple[Term, int], Any] = {}
        # What defines the unknowns that each term has brought in.
        self._definitions: dict[Term, list[Any]] = {}

    def is_impossible(self, assertions: Sequence[Term], seconds: float) -> bool | None:
        """None if the time ran out."""
        solver = self._library.Solver(self._manager)
        solver.setOption("tlimit-per", str(max(1, int(seconds * 1000))))
        solver.setLogic("QF_LIA")
        for term in t.walk(assertions, self._is_unknown):
            if term not in self._numbers:
                self._numbers[term] = self._translate(term, self._definitions.setdefault(term, []))
        reached = list(t.walk(assertions, lambda each: not _is_exact(each)))
        for term in dict.fromkeys([*reached, *[each for user in reached for each in user.arguments]]):
            for definition in self._definitions[term]:
                solver.assertFormula(definition)
        for assertion in assertions:
            solver.assertFormula(self._numbers[assertion].formula)
        result = solver.checkSat()
        return True if result.isUnsat() else False if result.isSat() else None

    def _is_unknown(self, term: Term) -> bool:
        """Give a term that is not linear its unknown, and say that its arguments do not matter."""
        if term not in self._numbers and not _is_exact(term):
            needs = self._definitions[term] = []
            self._numbers[term] = (
                _Number(self._unknown(0, mask(term.width), needs), 0, mask(term.width))
                if term.width
                else _Number(self._manager.mkConst(self._manager.getBooleanSort()))
            )
        return term in self._numbers

    def _make(self, kind: str, *arguments: Any) -> Any:
        return self._manager.mkTerm(getattr(self._library.Kind, kind), *arguments)

    def _constant(self, value: int) -> Any:
        return self._manager.mkInteger(str(value))

    def _sum(self, parts: Iterable[tuple[Any, int]], offset: int = 0) -> Any:
        scaled = [self._make("MULT", self._constant(scale), each) for each, scale in parts]
        return self._make("ADD", self._constant(offset), *scaled)

    def _between(self, formula: Any, low: int, high: int) -> Any:
        return self._make("LEQ", self._constant(low), formula, self._constant(high))

    def _unknown(self, low: int, high: int, needs: list[Any]) -> Any:
        unknown = self._manager.mkConst(self._manager.getIntegerSort())
        needs.append(self._between(unknown, low, high))
        return unknown

    def _less_from(self, formula: Any, limit: int, amount: int) -> Any:
        """The value, less `amount` if it has reached `limit`."""
        below = self._make("LT", formula, self._constant(limit))
        return self._make("ITE", below, formula, self._sum([(formula, 1)], -amount))

    def _value(self, term: Term, signed: bool) -> Any:
        number, half = self._numbers[term], 1 << (term.width - 1)
        if not signed or number.high < half:
            return number.formula
        return self._less_from(number.formula, half, 2 * half)

    def _quotient(self, term: Term, bits: int, needs: list[Any]) -> Any:
        formula, low, high = self._numbers[term]
        if not bits:
            return formula
        if low >> bits == high >> bits:
            return self._constant(low >> bits)
        if (term, bits) not in self._quotients:
            self._quotients[term, bits] = self._manager.mkConst(self._manager.getIntegerSort())
        quotient = self._quotients[term, bits]
        needs.append(self._between(quotient, low >> bits, high >> bits))
        needs.append(self._between(self._sum([(formula, 1), (quotient, -1 << bits)]), 0, mask(bits)))
        return quotient

    def _condition(self, term: Term) -> Any:
        if term.is_constant:
            return self._manager.mkBoolean(bool(term.data))
        if term.operator == "less":
            return self._make("LT", *[self._value(each, term.data) for each in term.arguments])
        if term.operator == "overflows":
            (name, signed), width = term.data, term.arguments[0].width
            left, right = (self._value(each, signed) for each in term.arguments)
            lowest = -1 << (width - 1) if signed else 0
            exact = self._sum([(left, 1), (right, 1 if name == "add" else -1)])
            return self._make("NOT", self._between(exact, lowest, lowest + mask(width)))
        operands = [self._numbers[each].formula for each in term.arguments]
        return self._make(_CONNECTIVES[term.operator], *operands)

    def _translate(self, term: Term, needs: list[Any]) -> _Number:
        operator, width = term.operator, term.width
        if width == BOOLEAN:
            return _Number(self._condition(term))
        if term.is_constant:
            return _Number(self._constant(term.data), term.data, term.data)
        first, operands = term.arguments[0], [self._numbers[each] for each in term.arguments]
        if operator == "choose":
            chosen = self._make("ITE", *[each.formula for each in operands])
            return _Number(
                chosen, min(each.low for each in operands[1:]), max(each.high for each in operands[1:])
            )
        if operator == "zero_extend":
            return operands[0]
        if operator == "sign_extend":
            half = 1 << (first.width - 1)
            return _Number(
                self._less_from(operands[0].formula, half, 2 * half - (1 << width)), 0, mask(width)
            )
        if operator == "extract":
            kept, above = (self._quotient(first, low, needs) for low in (term.data, term.data + width))
            return _Number(self._sum([(kept, 1), (above, -1 << width)]), 0, mask(width))
        if operator == "and":
            bits = _cleared_bits(term)
            return _Number(self._sum([(self._quotient(first, bits, needs), 1 << bits)]), 0, operands[0].high)
        return self._wrapped(term, operands, needs)

    def _wrapped(self, term: Term, operands: list[_Number], needs: list[Any]) -> _Number:
        width = term.width
        offset, scales = to_signed(term.data[0], width), [to_signed(each, width) for each in term.data[1]]
        ends = [sorted((each.low * scale, each.high * scale)) for each, scale in zip(operands, scales)]
        low, high = (offset + sum(each) for each in zip(*ends))
        fewest, most = low >> width, high >> width
        laps = fewest << width
        formula = self._sum(zip([each.formula for each in operands], scales), offset - laps)
        if fewest == most:
            return _Number(formula, low - laps, high - laps)
        if most == fewest + 1:
            return _Number(self._less_from(formula, 1 << width, 1 << width), 0, mask(width))
        formula = self._sum([(formula, 1), (self._unknown(0, most - fewest, needs), -1 << width)])
        needs.append(self._between(formula, 0, mask(width)))
        return _Number(formula, 0, mask(width))
