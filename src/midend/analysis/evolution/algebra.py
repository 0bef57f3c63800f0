"""Making canonical expressions. Only identities of wrapping arithmetic are used here; facts belong to a `Scope`.

A sum is a constant followed by distinct terms, each a coefficient times a product. Constants are multiplied
through sums. Whatever is invariant in the innermost loop of a sum or a product goes inside that loop's
recurrence. Truncation and `ptrtoint` are pushed down to the leaves. Operands are ordered by age.
"""

from __future__ import annotations

from math import comb
from typing import Final, final

from midend.analysis.evolution.expression import (
    CONSTANT,
    PRODUCT,
    PTRTOINT,
    QUOTIENT,
    RECURRENCE,
    SEQUENTIAL_UMIN,
    SIGN_EXTEND,
    SMAX,
    SMIN,
    SUM,
    TRUNCATE,
    UMAX,
    UMIN,
    UNKNOWN,
    VSCALE,
    ZERO_EXTEND,
    Expression,
)
from midend.cfg.loops import Loop
from midend.ir import opcodes as op
from midend.ir.constants import ConstantInt
from midend.ir.function import Function
from midend.ir.types import Type, int_type
from midend.ir.value import Value
from midend.support.budget import Budget
from midend.support.errors import MidendError
from midend.support.integers import exact_log2, mask, to_signed

_NO_OPERANDS: Final[list[Expression]] = []
_MOST_RECURRENCE_OPERANDS: Final = Budget("evolution.algebra: most recurrence operands", 8)


def _age(expression: Expression) -> int:
    return expression.number


def _innermost_loop(expressions: list[Expression]) -> Loop | None:
    found: Loop | None = None
    for expression in expressions:
        loop = expression.loop
        if loop is not None and loop is not found:
            if found is None or (loop.depth, loop.header.index) > (found.depth, found.header.index):
                found = loop
    return found


def extreme_kind(signed: bool, greatest: bool) -> int:
    if greatest:
        return SMAX if signed else UMAX
    return SMIN if signed else UMIN


@final
class Algebra:
    """The expressions of one function. The operands of an operation must have one width."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self._count = 0
        self._constants: dict[int, dict[int, Expression]] = {}
        self._unknowns: dict[Value, Expression] = {}
        self._nodes: dict[object, Expression] = {}

    def _make(
        self,
        kind: int,
        type: Type,
        operands: list[Expression],
        constant: int = 0,
        value: Value | None = None,
        loop: Loop | None = None,
    ) -> Expression:
        self._count += 1
        width = type.width if type.is_int else self.function.layout.index_bits(type)
        return Expression(self.function, self._count, kind, type, width, operands, constant, value, loop)

    def _node(
        self, kind: int, type: Type, operands: list[Expression], loop: Loop | None = None
    ) -> Expression:
        key = (kind, type, loop, tuple(operands))
        node = self._nodes.get(key)
        if node is None:
            node = self._nodes[key] = self._make(kind, type, operands, 0, None, loop)
        return node

    def constant(self, width: int, number: int) -> Expression:
        table = self._constants.get(width)
        if table is None:
            table = self._constants[width] = {}
        number &= mask(width)
        node = table.get(number)
        if node is None:
            node = table[number] = self._make(CONSTANT, int_type(width), _NO_OPERANDS, number)
        return node

    def unknown(self, value: Value) -> Expression:
        """An integer or a pointer, taken as it is."""
        if isinstance(value, ConstantInt):
            return self.constant(value.type.width, value.value)
        node = self._unknowns.get(value)
        if node is None:
            node = self._unknowns[value] = self._make(UNKNOWN, value.type, _NO_OPERANDS, 0, value)
        return node

    def vscale(self, width: int) -> Expression:
        return self._node(VSCALE, int_type(width), _NO_OPERANDS)

    def add(self, left: Expression, right: Expression) -> Expression:
        return self.sum([left, right])

    def offset(self, expression: Expression, amount: int) -> Expression:
        return self.sum([expression, self.constant(expression.width, amount)])

    def negate(self, expression: Expression) -> Expression:
        return self.scale(expression, -1)

    def subtract(self, left: Expression, right: Expression) -> Expression:
        """The difference. That of two pointers is an integer."""
        if right.type.is_pointer:
            left, right = self.to_integer(left), self.to_integer(right)
        return self.sum([left, self.scale(right, -1)])

    def multiply(self, left: Expression, right: Expression) -> Expression:
        return self.product([left, right])

    def split_coefficient(self, term: Expression) -> tuple[int, Expression]:
        """A term as a signed number times the rest."""
        if term.kind != PRODUCT or term.operands[0].kind != CONSTANT:
            return 1, term
        operands = term.operands
        rest = operands[1] if len(operands) == 2 else self._node(PRODUCT, term.type, operands[1:])
        return operands[0].signed, rest

    def sum(self, items: list[Expression]) -> Expression:
        width = items[0].width
        total = 0
        coefficients: dict[Expression, int] = {}
        recurrences: list[Expression] = []
        for item in items:
            if item.width != width:
                raise MidendError(f"cannot add {items[0]} and {item}: their widths differ")
            for term in item.operands if item.kind == SUM else [item]:
                if term.kind == CONSTANT:
                    total += term.constant
                elif term.kind == RECURRENCE:
                    recurrences.append(term)
                else:
                    coefficient, rest = self.split_coefficient(term)
                    coefficients[rest] = coefficients.get(rest, 0) + coefficient
        limit = mask(width)
        terms = [self.constant(width, total)] if total & limit else []
        for rest in sorted(coefficients, key=_age) if len(coefficients) > 1 else list(coefficients):
            if coefficients[rest] & limit:
                terms.append(self.scale(rest, coefficients[rest]))
        if recurrences:
            return self._sum_with_recurrences(terms, recurrences)
        return self._sum_node(terms, width)

    def _sum_node(self, terms: list[Expression], width: int) -> Expression:
        if len(terms) < 2:
            return terms[0] if terms else self.constant(width, 0)
        type: Type = int_type(width)
        for term in terms:
            if term.type.is_pointer:
                type = term.type
        return self._node(SUM, type, terms)

    def _sum_with_recurrences(self, terms: list[Expression], recurrences: list[Expression]) -> Expression:
        loop = _innermost_loop(recurrences)
        assert loop is not None
        columns: list[list[Expression]] = [[]]
        varying: list[Expression] = []
        for term in terms + recurrences:
            if term.loop is loop:
                for index, operand in enumerate(term.operands):
                    if index == len(columns):
                        columns.append([])
                    columns[index].append(operand)
            elif term.is_invariant(loop):
                columns[0].append(term)
            else:
                varying.append(term)
        merged = self.recurrence([each[0] if len(each) == 1 else self.sum(each) for each in columns], loop)
        if merged.loop is not loop:
            return self.sum([*varying, merged])
        return self._sum_node([*varying, merged], merged.width)

    def scale(self, expression: Expression, factor: int) -> Expression:
        width = expression.width
        factor &= mask(width)
        if factor == 1:
            return expression
        if factor == 0 or expression.kind == CONSTANT:
            return self.constant(width, expression.constant * factor)
        if expression.type.is_pointer:
            raise MidendError(f"cannot multiply the pointer {expression}")
        if expression.kind == SUM or expression.kind == RECURRENCE:
            return self.rebuild(expression, [self.scale(operand, factor) for operand in expression.operands])
        coefficient, rest = self.split_coefficient(expression)
        head = self.constant(width, coefficient * factor)
        if head.constant < 2:
            return rest if head.constant else head
        return self._node(
            PRODUCT, rest.type, [head, *rest.operands] if rest.kind == PRODUCT else [head, rest]
        )

    def product(self, items: list[Expression]) -> Expression:
        coefficient = 1
        factors: list[Expression] = []
        for item in items:
            for factor in item.operands if item.kind == PRODUCT else [item]:
                if factor.kind == CONSTANT:
                    coefficient *= factor.constant
                else:
                    factors.append(factor)
        if not factors:
            return self.constant(items[0].width, coefficient)
        loop = _innermost_loop(factors) if len(factors) > 1 else None
        if loop is not None:
            factors = self._merge_factors(factors, loop)
        if len(factors) == 1:
            return self.scale(factors[0], coefficient)
        factors.sort(key=_age)
        return self.scale(self._node(PRODUCT, factors[0].type, factors), coefficient)

    def _merge_factors(self, factors: list[Expression], loop: Loop) -> list[Expression]:
        """Multiply the loop's recurrences, and what is invariant in it, into one recurrence."""
        merged = [self.constant(factors[0].width, 1)]
        others: list[Expression] = []
        for factor in factors:
            if factor.loop is loop and (
                len(merged) == 1 or _MOST_RECURRENCE_OPERANDS.allows(len(merged) + len(factor.operands))
            ):
                merged = self._multiply_recurrences(merged, factor.operands)
            elif factor.is_invariant(loop):
                merged = [self.multiply(operand, factor) for operand in merged]
            else:
                others.append(factor)
        result = self.recurrence(merged, loop)
        if result.loop is not loop and others:
            return [self.product([*others, result])]
        return [*others, result]

    def _multiply_recurrences(self, left: list[Expression], right: list[Expression]) -> list[Expression]:
        # C(k,i) * C(k,j) is the sum over m of C(m,i) * C(i,m-j) * C(k,m).
        columns: list[list[Expression]] = [[] for _ in range(len(left) + len(right) - 1)]
        for i in range(len(left)):
            for j in range(len(right)):
                both = self.multiply(left[i], right[j])
                for m in range(max(i, j), i + j + 1):
                    columns[m].append(self.scale(both, comb(m, i) * comb(i, m - j)))
        return [self.sum(column) for column in columns]

    def recurrence(self, operands: list[Expression], loop: Loop) -> Expression:
        """`{operands[0],+,operands[1],...}`. The operands must be invariant in the loop."""
        count = len(operands)
        while count > 1 and operands[count - 1].equals(0):
            count -= 1
        if count == 1:
            return operands[0]
        return self._node(RECURRENCE, operands[0].type, operands[:count], loop)

    def step(self, recurrence: Expression) -> Expression:
        """What a recurrence gains from this trip to the next."""
        assert recurrence.loop is not None
        return self.recurrence(recurrence.operands[1:], recurrence.loop)

    def divide(self, dividend: Expression, divisor: Expression) -> Expression:
        """The unsigned quotient."""
        if dividend.equals(0):
            return dividend
        if divisor.kind == CONSTANT:
            if divisor.constant < 2:
                return dividend
            if dividend.kind == CONSTANT:
                return self.constant(dividend.width, dividend.constant // divisor.constant)
            if dividend.kind == QUOTIENT and dividend.operands[1].kind == CONSTANT:
                both = divisor.constant * dividend.operands[1].constant
                if both > mask(dividend.width):
                    return self.constant(dividend.width, 0)
                return self.divide(dividend.operands[0], self.constant(dividend.width, both))
        return self._node(QUOTIENT, dividend.type, [dividend, divisor])

    def remainder(self, dividend: Expression, divisor: Expression) -> Expression:
        bits = exact_log2(divisor.constant) if divisor.kind == CONSTANT else -1
        if bits > 0:
            return self.extend(self.truncate(dividend, bits), dividend.width, False)
        return self.subtract(dividend, self.multiply(self.divide(dividend, divisor), divisor))

    def factor_out(self, expression: Expression, factor: int) -> Expression | None:
        """An expression that gives this one when multiplied by `factor`, if every coefficient allows it."""
        if expression.kind == SUM or expression.kind == RECURRENCE:
            operands: list[Expression] = []
            for operand in expression.operands:
                part = self.factor_out(operand, factor)
                if part is None:
                    return None
                operands.append(part)
            return self.rebuild(expression, operands)
        if expression.kind == CONSTANT:
            coefficient, rest = expression.signed, self.constant(expression.width, 1)
        else:
            coefficient, rest = self.split_coefficient(expression)
        return None if coefficient % factor else self.scale(rest, coefficient // factor)

    def truncate(self, expression: Expression, width: int) -> Expression:
        kind = expression.kind
        if width == expression.width:
            return expression
        if kind == CONSTANT:
            return self.constant(width, expression.constant)
        if TRUNCATE <= kind <= SIGN_EXTEND:
            return self.resize(expression.operands[0], width, kind == SIGN_EXTEND)
        if kind == SUM or kind == PRODUCT or kind == RECURRENCE:
            return self.rebuild(expression, [self.truncate(each, width) for each in expression.operands])
        if kind == QUOTIENT and expression.operands[1].kind == CONSTANT:
            # Shifting left and then right loses only high bits, and those are cut off here.
            shift = exact_log2(expression.operands[1].constant)
            if shift > 0 and width + shift <= expression.width:
                unshifted = self.factor_out(expression.operands[0], 1 << shift)
                if unshifted is not None:
                    return self.truncate(unshifted, width)
        return self._node(TRUNCATE, int_type(width), [expression])

    def extend(self, expression: Expression, width: int, signed: bool) -> Expression:
        """An extension. `Scope.extend` also takes it inside arithmetic that does not wrap."""
        kind = expression.kind
        if width == expression.width:
            return expression
        if kind == CONSTANT:
            return self.constant(width, expression.signed if signed else expression.constant)
        if kind == ZERO_EXTEND or (kind == SIGN_EXTEND and signed):
            return self.extend(expression.operands[0], width, kind == SIGN_EXTEND)
        return self._node(SIGN_EXTEND if signed else ZERO_EXTEND, int_type(width), [expression])

    def resize(self, expression: Expression, width: int, signed: bool = False) -> Expression:
        if width < expression.width:
            return self.truncate(expression, width)
        return self.extend(expression, width, signed)

    def to_integer(self, expression: Expression) -> Expression:
        """A pointer's address, in its index type; an integer as it is."""
        if not expression.type.is_pointer:
            return expression
        value = expression.value
        if value is None:
            return self.rebuild(expression, [self.to_integer(each) for each in expression.operands])
        if value.opcode == op.ZERO:
            return self.constant(expression.width, 0)
        return self._node(PTRTOINT, int_type(expression.width), [expression])

    def pointer_base(self, pointer: Expression) -> Expression:
        """The unknown that a pointer is an offset from."""
        for operand in pointer.operands:
            if operand.type.is_pointer:
                return self.pointer_base(operand)
        return pointer

    def extreme(self, kind: int, items: list[Expression]) -> Expression:
        """A minimum or a maximum of integers."""
        if kind == SEQUENTIAL_UMIN:
            return self._sequential_minimum(items)
        width = items[0].width
        signed = kind == SMAX or kind == SMIN
        greatest = kind == SMAX or kind == UMAX
        lowest = -(1 << (width - 1)) if signed else 0
        highest = lowest + mask(width)
        neutral = lowest if greatest else highest
        best = neutral
        operands: list[Expression] = []
        for item in items:
            for operand in item.operands if item.kind == kind else [item]:
                if operand.kind == CONSTANT:
                    number = to_signed(operand.constant, width) if signed else operand.constant
                    best = max(best, number) if greatest else min(best, number)
                elif operand not in operands:
                    operands.append(operand)
        if not operands or best == (highest if greatest else lowest):
            return self.constant(width, best)
        operands.sort(key=_age)
        if best != neutral:
            operands.insert(0, self.constant(width, best))
        return operands[0] if len(operands) == 1 else self._node(kind, operands[0].type, operands)

    def _sequential_minimum(self, items: list[Expression]) -> Expression:
        operands: list[Expression] = []
        for item in items:
            for operand in item.operands if item.kind == SEQUENTIAL_UMIN else [item]:
                if operands and (
                    operand.draws_only_on(operands[-1])
                    or (operands[-1].kind == CONSTANT and operands[-1].constant != 0)
                ):
                    # The earlier operand hides no poison of the later.
                    operands[-1] = self.extreme(UMIN, [operands[-1], operand])
                elif operand not in operands and not (operands and operands[-1].equals(0)):
                    operands.append(operand)
        return operands[0] if len(operands) == 1 else self._node(SEQUENTIAL_UMIN, operands[0].type, operands)

    def rebuild(self, expression: Expression, operands: list[Expression]) -> Expression:
        """The same operation on other operands."""
        kind = expression.kind
        if operands == expression.operands:
            return expression
        if kind == SUM:
            return self.sum(operands)
        if kind == PRODUCT:
            return self.product(operands)
        if expression.loop is not None:
            return self.recurrence(operands, expression.loop)
        if kind == QUOTIENT:
            return self.divide(operands[0], operands[1])
        if kind == PTRTOINT:
            return self.to_integer(operands[0])
        if kind <= SIGN_EXTEND:
            return self.resize(operands[0], expression.width, kind == SIGN_EXTEND)
        return self.extreme(kind, operands)
