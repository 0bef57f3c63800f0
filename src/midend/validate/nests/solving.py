"""Satisfiability over the integers, with cvc5. A product is an unknown of its own, so only "impossible" counts."""

import time
from typing import Any, Final

from midend.validate import terms as t
from midend.validate.nests import whole
from midend.validate.nests.whole import Quotient, Range, Unknown
from midend.validate.prover import OutOfTime
from midend.validate.terms import Term

_KINDS: Final = {
    "not": "NOT",
    "all": "AND",
    "choose": "ITE",
    "equal": "EQUAL",
    "less": "LT",
}


class Solver:
    def __init__(self, end: float) -> None:
        import cvc5

        self._library = cvc5
        self._manager = cvc5.TermManager()
        self._end = end
        self._formulas: dict[Term, Any] = {}
        # What bounds the unknowns that a term has brought in.
        self._definitions: dict[Term, Any] = {}

    def is_impossible(self, term: Term, most_seconds: float) -> bool:
        seconds = self._end - time.monotonic()
        if seconds <= 0:
            raise OutOfTime
        solver = self._library.Solver(self._manager)
        solver.setOption("tlimit-per", str(1 + int(1000 * min(seconds, most_seconds))))
        solver.setLogic("QF_LIA")
        for each in t.walk((term,)):
            if each not in self._formulas:
                self._formulas[each] = self._translate(each)
            if each in self._definitions:
                solver.assertFormula(self._definitions[each])
        solver.assertFormula(self._formulas[term])
        return bool(solver.checkSat().isUnsat())

    def _make(self, kind: str, *arguments: Any) -> Any:
        return self._manager.mkTerm(getattr(self._library.Kind, kind), *arguments)

    def _number(self, value: int) -> Any:
        return self._manager.mkInteger(str(value))

    def _scaled(self, formula: Any, factor: int) -> Any:
        return self._make("MULT", self._number(factor), formula)

    def _bound(self, term: Term, formula: Any, low: int, high: int) -> None:
        self._definitions[term] = self._make("LEQ", self._number(low), formula, self._number(high))

    def _translate(self, term: Term) -> Any:
        manager, symbol = self._manager, term.data
        arguments = [self._formulas[each] for each in term.arguments]
        if term.is_constant:
            return self._number(whole.value_of(term) or 0) if term.width else manager.mkBoolean(bool(symbol))
        if term.operator == "sum":
            offset, *scales = [whole.value_of(whole.number(each)) or 0 for each in (symbol[0], *symbol[1])]
            return self._make("ADD", self._number(offset), *map(self._scaled, arguments, scales))
        if term.operator in _KINDS:
            return self._make(_KINDS[term.operator], *arguments)
        unknown = manager.mkConst(manager.getIntegerSort() if term.width else manager.getBooleanSort())
        if isinstance(symbol, Unknown):
            self._bound(term, unknown, symbol.range.low, symbol.range.high)
        elif isinstance(symbol, Quotient):
            rest = self._make("SUB", arguments[0], self._scaled(unknown, symbol.divisor))
            self._bound(term, rest, 0, symbol.divisor - 1)
        elif isinstance(symbol, Range):
            unknown = self._make("SUB", arguments[0], self._scaled(unknown, 1 << symbol.bits))
            self._bound(term, unknown, symbol.low, symbol.high)
        return unknown
