"""What branches, switches and assumptions say is equal, for a walk down the dominator tree.

Equal integers stand for each other. Equal floats do only if one is a normal constant, since zeros differ in
sign. Equal pointers may still lead to different objects, so most stand for each other only where the address
alone counts. That goes for null too: a pointer can be led out of its object to address 0, and back again.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.facts.edges import forced_values
from midend.analysis.facts.stated import null_is_invalid
from midend.analysis.memory.pointers import derived_from, is_fresh_call, underlying_object
from midend.analysis.memory.speculation import is_dereferenceable
from midend.cfg.dominators import dominators
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.block import Block
from midend.ir.call import intrinsic_of
from midend.ir.constants import (
    FALSE,
    TRUE,
    Constant,
    ConstantFloat,
    ConstantInt,
    const_bool,
    const_int,
    is_undef_or_poison,
)
from midend.ir.flags import NNAN, NSW, NUW
from midend.ir.function import Argument
from midend.ir.globals import GlobalVariable
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, Load
from midend.ir.types import I1
from midend.ir.value import Value
from midend.support.budget import Budget

# An integer comparison has five outcomes: equal (1), and unsigned less or greater with signed less or greater.
_OUTCOMES: Final = [1, 30, 24, 25, 6, 7, 20, 21, 10, 11]
_EXPONENT_BITS: Final = {"half": 5, "bfloat": 8, "float": 8, "double": 11, "fp128": 15}
_LONGEST_DERIVATION: Final = Budget("numbering.equalities: longest derivation", 32)


@final
class ScopedTable:
    """A dictionary whose entries can be taken back, newest first."""

    def __init__(self) -> None:
        self.entries: dict[object, object] = {}
        self._undo: list[object] = []

    def put(self, key: object, value: object) -> None:
        self._undo.append(key)
        self._undo.append(self.entries.get(key))
        self.entries[key] = value

    def checkpoint(self) -> int:
        return len(self._undo)

    def rewind(self, checkpoint: int) -> None:
        undo = self._undo
        while len(undo) > checkpoint:
            old = undo.pop()
            key = undo.pop()
            if old is None:
                del self.entries[key]
            else:
                self.entries[key] = old


@final
class _SameAddress:
    def __init__(self, pointer: Value) -> None:
        self.pointer = pointer


@final
class Equalities:
    def __init__(self, table: ScopedTable) -> None:
        # Under a value, its substitute; under a pair, the outcomes that comparing them may still have.
        self.table = table

    def learn_edge(self, source: Block, index: int) -> None:
        """Take in what holds on the edge to `source.successors[index]`."""
        terminator = source.terminator
        if terminator.opcode == op.BR and terminator.operands:
            self.learn(terminator.operands[0], index == 0)
        elif terminator.opcode == op.SWITCH and index > 0:
            tested = terminator.operands[0]
            self._learn_equal(tested, terminator.operands[index])
            if tested.opcode == op.FREEZE:
                # What the freeze chose is a value that its operand may have at any use.
                self._learn_equal(tested.operands[0], terminator.operands[index])

    def learn(self, condition: Value, truth: bool) -> None:
        """Take in that a condition, which is not poison, has this value."""
        for part, holds in forced_values(condition, truth):
            if isinstance(part, Constant) or part.type is not I1:
                continue
            self.table.put(part, const_bool(holds))
            if isinstance(part, Compare):
                self._learn_comparison(part, holds)
            elif part.opcode == op.TRUNC and part.flags & (NUW | NSW):
                number = 0 if not holds else 1 if part.flags & NUW else -1
                self._learn_equal(part.operands[0], const_int(part.operands[0].type, number))

    def _learn_comparison(self, compare: Compare, truth: bool) -> None:
        left = compare.operands[0]
        right = compare.operands[1]
        if isinstance(left, Constant) and isinstance(right, Constant):
            return
        if is_undef_or_poison(left) or is_undef_or_poison(right):
            return
        predicate = compare.predicate if truth else predicates.inverse(compare.predicate)
        if predicate == predicates.FLOAT_UEQ and compare.flags & NNAN:
            predicate = predicates.FLOAT_OEQ
        if left.serial > right.serial:
            left, right, predicate = right, left, predicates.swapped(predicate)
        known = self.table.entries.get((left, right))
        outcomes = _outcomes(predicate) & (known if isinstance(known, int) else -1)
        self.table.put((left, right), outcomes)
        if outcomes == 1:
            self._learn_equal(left, right)

    def _learn_equal(self, value: Value, substitute: Value) -> None:
        # Both dominate what the fact governs. The earlier one is kept, as a chain of such steps must end.
        if isinstance(value, Constant) or (
            not isinstance(substitute, Constant) and _comes_first(value, substitute)
        ):
            value, substitute = substitute, value
        if isinstance(value, Constant) or value is substitute:
            return
        if value.type.is_pointer and not _same_provenance(value, substitute):
            self.table.put(value, _SameAddress(substitute))
        elif not value.type.is_float or _is_normal(substitute):
            self.table.put(value, substitute)

    def substitute(self, value: Value, user: Instruction) -> Value:
        """The best value that may stand for this operand of the user."""
        found = self.table.entries.get(value)
        if found is None:
            decided = self.decide(value) if isinstance(value, Compare) else None
            return value if decided is None else decided
        if isinstance(found, _SameAddress):
            found = found.pointer if _needs_only_address(user, found.pointer) else value
        return found if isinstance(found, Value) and not found.erased else value

    def decide(self, compare: Compare) -> ConstantInt | None:
        """The value of a comparison, if earlier ones of the same operands settle it."""
        left = compare.operands[0]
        right = compare.operands[1]
        predicate = compare.predicate
        if left.serial > right.serial:
            left, right, predicate = right, left, predicates.swapped(predicate)
        known = self.table.entries.get((left, right))
        if not isinstance(known, int):
            return None
        holding = known & _outcomes(predicate)
        return TRUE if holding == known else None if holding else FALSE


def _outcomes(predicate: int) -> int:
    return _OUTCOMES[predicate - predicates.EQ] if predicate >= predicates.EQ else predicate


def _comes_first(value: Value, other: Value) -> bool:
    """Of two values that dominate one place."""
    if isinstance(value, Instruction) and isinstance(other, Instruction):
        return dominators(value.function).value_dominates(value, other)
    if isinstance(value, Argument) and isinstance(other, Argument):
        return value.index < other.index
    return isinstance(other, Instruction)


def _is_normal(value: Value) -> bool:
    """Whether it is a float constant that equals nothing else, even where denormals are flushed."""
    bits = _EXPONENT_BITS.get(value.type.text, 0)
    if not isinstance(value, ConstantFloat) or not bits:
        return False
    return value.bits >> (value.type.width - 1 - bits) & ((1 << bits) - 1) != 0


def _same_provenance(pointer: Value, substitute: Value) -> bool:
    if substitute.opcode == op.ZERO:
        # An allocation that failed has no object to be led back to.
        return is_fresh_call(pointer) and null_is_invalid(pointer)
    return _origin(pointer) is _origin(substitute)


def _origin(pointer: Value) -> Value:
    """Its object, or the last call on the way: a laundered pointer differs in what may be assumed of the memory."""
    for _ in range(_LONGEST_DERIVATION.size):
        source = None if intrinsic_of(pointer) else derived_from(pointer)
        if source is None:
            return pointer
        pointer = source
    _LONGEST_DERIVATION.run_out()
    return pointer


def _needs_only_address(user: Instruction, substitute: Value) -> bool:
    if user.opcode == op.ICMP or user.opcode == op.PTRTOADDR:
        return True
    if isinstance(user, Load) and isinstance(substitute, Constant):
        # The bytes at this address are the global's, so the load is of the global or is undefined. It must be
        # constant, since `noalias` and `memory(argmem: ...)` go on speaking of the old pointer.
        target = underlying_object(substitute)
        if not isinstance(target, GlobalVariable) or not target.is_constant:
            return False
        layout = user.function.layout
        return is_dereferenceable(substitute, layout.store_size(user.type), 1, layout)
    return False
