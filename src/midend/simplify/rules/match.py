"""One attempt to match a pattern: what its names stand for, and what its expressions come to."""

from __future__ import annotations

from typing import final

from midend.analysis.facts.bits import bits_of, sign_bits_of
from midend.analysis.facts.float_classes import as_float
from midend.analysis.facts.non_zero import has_single_bit, never_zero
from midend.analysis.facts.poison import is_well_defined
from midend.analysis.facts.query import Query
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.constants import FALSE, as_int
from midend.ir.types import VOID, Type
from midend.ir.value import Value
from midend.simplify.rules import functions
from midend.simplify.rules.cost import count_of
from midend.simplify.rules.probes import code_of, predicate_of
from midend.simplify.rules.terms import (
    BOOLEAN,
    CONSTANT,
    FLOAT,
    NUMBER,
    OPERATION,
    PREDICATE,
    VARIABLE,
    WILDCARD,
    Term,
)
from midend.support.floats import FORMATS
from midend.support.integers import wrap


def float_bits(term: Term, type: Type) -> int:
    """The bits of a float literal in a type; -1 if that has no IEEE format."""
    format = FORMATS.get(type.scalar.text)
    return -1 if format is None else format.from_float(float(term.name))


@final
class Match:
    def __init__(self, query: Query, type: Type, slot_count: int) -> None:
        self.query = query
        # The type of the root, and that of its operands if it is a comparison.
        self.type = type
        self.working_type: Type = VOID
        self.values: list[Value] = [FALSE] * slot_count
        self.numbers: list[int] = [0] * slot_count
        # The flags written with `?` that some matched operation lacks.
        self.missing_flags = 0
        self.failed = False

    def root(self, term: Term, operands: list[Value], flags: int, predicate: int) -> bool:
        self.missing_flags = 0
        self.failed = False
        self.working_type = self.type if term.predicate is None else operands[0].type
        return self._operation(term, operands, flags, predicate)

    def _operation(self, term: Term, operands: list[Value], flags: int, predicate: int) -> bool:
        if flags & term.flags != term.flags:
            return False
        self.missing_flags |= term.optional & ~flags
        wanted = term.predicate
        if wanted is not None:
            # Equal addresses are not interchangeable pointers, so no rule about integers may choose between them.
            if self.type.scalar.is_pointer and operands[0].type.scalar.is_pointer:
                return False
            if term.swapped:
                predicate = predicates.swapped(predicate)
            if wanted.binds:
                self.numbers[wanted.slot] = predicate
            elif predicate != (wanted.code if wanted.kind == NUMBER else self.numbers[wanted.slot]):
                return False
        patterns = term.operands
        if term.swapped:
            return self._operand(patterns[0], operands[1]) and self._operand(patterns[1], operands[0])
        for index in range(len(patterns)):
            if not self._operand(patterns[index], operands[index]):
                return False
        return True

    def _operand(self, term: Term, value: Value) -> bool:
        kind = term.kind
        if kind == VARIABLE:
            if term.binds:
                self.values[term.slot] = value
                return True
            return self.values[term.slot] is value
        if kind == OPERATION:
            if value.opcode != term.code and (value.opcode != op.CALL or code_of(value) != term.code):
                return False
            if term.slot >= 0:
                self.values[term.slot] = value
            return self._operation(term, value.operands, self.query.flags(value), predicate_of(value))
        if kind == WILDCARD:
            return True
        if kind == FLOAT:
            number = as_float(value)
            return number is not None and number.bits == float_bits(term, value.type)
        constant = as_int(value)
        if constant is None:
            return False
        if kind == CONSTANT:
            if not term.binds:
                return self.numbers[term.slot] == constant.value
            self.values[term.slot] = value
            self.numbers[term.slot] = constant.value
            return True
        if kind == BOOLEAN:
            return constant.type.width == 1 and constant.value == term.code
        if kind == NUMBER:
            return constant.value == term.code or constant.signed == term.code
        width = constant.type.width
        return constant.value == wrap(self.evaluate(term, width), width) and not self.failed

    def dying_count(self, term: Term, operands: list[Value], kept: list[int]) -> int:
        """How many of the matched instructions die with this one, itself included. Those in `kept` live on."""
        count = count_of(term.code)
        for index in range(len(term.operands)):
            inner = term.operands[index]
            if inner.kind == OPERATION and inner.slot not in kept:
                value = operands[1 - index if term.swapped else index]
                if value.has_one_use():
                    count += self.dying_count(inner, value.operands, kept)
        return count

    def holds(self, condition: Term | None) -> bool:
        return condition is None or (
            self.evaluate(condition, self.working_type.width) != 0 and not self.failed
        )

    def evaluate(self, term: Term, width: int) -> int:
        """The value of an expression, in which `width` and `SMIN` refer to this width. It may set `failed`."""
        kind = term.kind
        if kind == NUMBER or kind == BOOLEAN:
            return term.code
        if kind == CONSTANT or kind == PREDICATE:
            return self.numbers[term.slot]
        code = term.code
        name = term.name
        if code > functions.LAST_ON_PREDICATE:
            return self._ask(term, width)
        if functions.LAST_UNARY < code <= functions.LAST_NULLARY:
            self.failed = self.failed or width == 0
            return functions.apply_nullary(name, max(width, 1))
        first = self.evaluate(term.operands[0], width)
        if code > functions.LAST_NULLARY:
            return functions.apply_to_predicate(name, first)
        if code > functions.LAST_BINARY:
            result = functions.apply_unary(name, first, max(width, 1))
        elif name == "and":
            return 1 if first != 0 and self.evaluate(term.operands[1], width) != 0 else 0
        elif name == "or":
            return 1 if first != 0 or self.evaluate(term.operands[1], width) != 0 else 0
        else:
            result = functions.apply_binary(name, first, self.evaluate(term.operands[1], width))
        self.failed = self.failed or result is None
        return 0 if result is None else result

    def _ask(self, term: Term, width: int) -> int:
        name = term.name
        query = self.query
        value = self.values[term.operands[0].slot]
        if name == "signed":
            constant = as_int(value)
            return 0 if constant is None else constant.signed
        if name == "width_of":
            return value.type.width
        if name == "one_use":
            return int(value.has_one_use())
        if name == "not_poison":
            return int(is_well_defined(value, True, query))
        if not value.type.scalar.is_int:
            return 0
        if name == "non_zero":
            return int(never_zero(value, query))
        if name == "single_bit":
            return int(has_single_bit(value, True, query))
        if name == "has_sign_bits":
            return int(sign_bits_of(value, query) >= self.evaluate(term.operands[1], width))
        known = bits_of(value, query)
        if name == "non_negative":
            return int(known.is_non_negative())
        if name == "zero_bits":
            return int(self.evaluate(term.operands[1], width) & known.unsigned_max() == 0)
        other = self.values[term.operands[1].slot]
        if known.zeros == 0 or other.type is not value.type:
            return 0
        return int(known.is_disjoint_from(bits_of(other, query)))
