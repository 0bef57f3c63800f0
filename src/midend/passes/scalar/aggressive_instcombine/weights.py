"""An integer as a weighted sum of the bits of others.

Shifts, masks, sums and products by constants keep that form, as long as no carry crosses a place where they cut. In it,
a byte swap, a population count and a word made of bytes each look the same however they were written.
"""

from __future__ import annotations

from typing import Final, final

from midend.ir import opcodes as op
from midend.ir.call import intrinsic_of
from midend.ir.constants import ConstantInt
from midend.ir.value import Value
from midend.support.budget import Budget
from midend.support.integers import mask

# For each source, the weight of each of its bits. No weight is negative, and their total fits the value's type.
Weights = dict[Value, list[int]]

_MOST_OPERATIONS: Final = Budget("aggressive-instcombine: operations in an idiom", 48)
_WIDEST: Final = 64


def _inputs(value: Value) -> list[Value]:
    """The operands that it is a weighted sum of; none for a source."""
    opcode = value.opcode
    if not value.type.is_int or value.type.width > _WIDEST:
        return []
    operands = value.operands
    if opcode == op.OR or opcode == op.ADD or opcode == op.SUB:
        return operands
    if opcode == op.AND or opcode == op.SHL or opcode == op.LSHR or opcode == op.MUL:
        return operands[:1] if operands[1].opcode == op.CONSTANT_INT else []
    if opcode == op.ZEXT or opcode == op.TRUNC:
        return operands if operands[0].type.width <= _WIDEST else []
    if opcode == op.CALL and intrinsic_of(value) == "fshl" and operands[2].opcode == op.CONSTANT_INT:
        return operands[:2]
    return []


@final
class Sum:
    """The operations under a root, operands first, and the sources that they begin with."""

    def __init__(self) -> None:
        self.operations: list[Value] = []
        self.sources: list[Value] = []

    def gather(self, value: Value, stop: Value | None, depth: int) -> bool:
        """False unless there is one source, or all are loads."""
        if value in self.sources or value in self.operations:
            return True
        inputs = [] if value is stop else _inputs(value)
        if not inputs:
            self.sources.append(value)
            if value.row.is_constant:
                return False
            return len(self.sources) == 1 or (value.opcode == op.LOAD and self.sources[0].opcode == op.LOAD)
        if not _MOST_OPERATIONS.has_room(len(self.operations) + depth):
            return False
        for operand in inputs:
            if not self.gather(operand, stop, depth + 1):
                return False
        self.operations.append(value)
        return True

    def weights(self) -> Weights | None:
        known: dict[Value, Weights] = {}
        for source in self.sources:
            known[source] = {source: [1 << bit for bit in range(source.type.width)]}
        for operation in self.operations:
            found = _apply(operation, [known[operand] for operand in _inputs(operation)])
            if found is None:
                return None
            known[operation] = found
        return known[self.operations[-1]]


def first_forks(root: Value) -> list[Value]:
    """The values with several uses on the way down from a root. An idiom of one source begins at one of them."""
    forks: list[Value] = []
    inputs = _inputs(root)
    for _ in range(_MOST_OPERATIONS.size):
        if not inputs:
            break
        if not inputs[0].has_one_use():
            forks.append(inputs[0])
        inputs = _inputs(inputs[0])
    return forks


def _scaled(weights: Weights, factor: int, shift: int, keep: int) -> Weights:
    return {source: [(weight * factor & keep) >> shift for weight in row] for source, row in weights.items()}


def _is_clean_cut(weights: Weights, place: int) -> bool:
    """Whether what lies below a place can never carry into it."""
    low = (1 << place) - 1
    return sum([weight & low for row in weights.values() for weight in row]) <= low


def _masked(weights: Weights | None, keep: int, shift: int = 0) -> Weights | None:
    if weights is None:
        return None
    edges = keep ^ keep << 1
    for place in range(1, edges.bit_length()):
        if edges >> place & 1 and not _is_clean_cut(weights, place):
            return None
    return _scaled(weights, 1, shift, keep)


def _added(left: Weights | None, right: Weights | None, sign: int) -> Weights | None:
    if left is None or right is None:
        return None
    total = left.copy()
    for source, row in right.items():
        total[source] = [old + sign * new for old, new in zip(total.get(source) or [0] * len(row), row)]
        if min(total[source]) < 0:
            return None
    return total


def _possible_bits(weights: Weights) -> int:
    """The bits that may be set; -1 if there may be carries."""
    bits = 0
    for row in weights.values():
        for weight in row:
            if bits & weight:
                return -1
            bits |= weight
    return bits


def _apply(operation: Value, inputs: list[Weights]) -> Weights | None:
    opcode, width, first = operation.opcode, operation.type.width, inputs[0]
    ones = mask(width)
    if opcode == op.ZEXT or opcode == op.TRUNC:
        return _masked(first, ones)
    if opcode == op.OR and _possible_bits(first) & _possible_bits(inputs[1]):
        return None
    if opcode == op.OR or opcode == op.ADD or opcode == op.SUB:
        return _masked(_added(first, inputs[1], -1 if opcode == op.SUB else 1), ones)
    constant = operation.operands[2 if opcode == op.CALL else 1]
    assert isinstance(constant, ConstantInt)
    number = constant.value
    if opcode == op.AND:
        return _masked(first, number)
    if opcode == op.MUL:
        return _masked(_scaled(first, number, 0, -1), ones)
    if number >= width:
        return None
    if opcode == op.LSHR:
        return _masked(first, ones >> number << number, number)
    high = _masked(_scaled(first, 1 << number, 0, -1), ones)
    if opcode == op.SHL:
        return high
    rest = width - number
    return _added(high, _masked(inputs[1], ones >> rest << rest, rest), 1)
