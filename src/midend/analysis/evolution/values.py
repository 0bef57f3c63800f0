"""The expression of each instruction.

It has the instruction's value whenever that runs and is not poison, and is poison only if the instruction is. It
may rest on what is certain where the instruction stands. Its recurrences belong to loops around the instruction:
a value from a loop that has been left is an unknown.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.algebra import extreme_kind
from midend.analysis.evolution.expression import (
    CONSTANT,
    QUOTIENT,
    SEQUENTIAL_UMIN,
    SMAX,
    SMIN,
    TRUNCATE,
    UMAX,
    UMIN,
    UNKNOWN,
    ZERO_EXTEND,
    Expression,
)
from midend.analysis.evolution.iteration import at_entry, is_computable, previous_iteration
from midend.analysis.evolution.points import as_junction
from midend.analysis.evolution.promises import address_terms, checked_call
from midend.analysis.evolution.scope import Prover
from midend.analysis.facts.values import is_never_poison, is_never_undef_or_poison, known_bits
from midend.cfg.loops import Loop
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.call import Call
from midend.ir.constants import ConstantInt
from midend.ir.flags import DISJOINT, NNEG
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, GetElementPtr, Phi
from midend.ir.types import VectorType
from midend.ir.value import Value
from midend.semantics.intrinsics import OVERFLOW_INTRINSICS
from midend.support.budget import Budget
from midend.support.integers import is_low_mask, mask, sign_bit, trailing_zeros

# Proofs about counters that start from one another cost the cube of their number.
_MOST_NESTED_STARTS: Final = Budget("evolution.values: most nested starts", 8)


@final
class Translator:
    """Each method gives None for an instruction that is best left as an unknown."""

    def __init__(self, session: Prover) -> None:
        self.session = session
        self.algebra = session.algebra

    def operand(self, instruction: Instruction, index: int) -> Expression:
        return self.session.seen_from(instruction.operands[index], instruction.block)

    def translate(self, instruction: Instruction) -> Expression | None:
        opcode = instruction.opcode
        if op.ROWS[opcode].is_integer_binary:
            return self._binary(
                instruction, opcode, self.operand(instruction, 0), self.operand(instruction, 1)
            )
        if isinstance(instruction, Phi):
            return self._phi(instruction)
        if isinstance(instruction, GetElementPtr):
            return self._address(instruction)
        if op.is_cast(opcode):
            return self._cast(instruction)
        if opcode == op.SELECT:
            return self._select(instruction)
        if opcode == op.FREEZE and is_never_undef_or_poison(instruction.operands[0]):
            return self.operand(instruction, 0)
        if isinstance(instruction, Call):
            return self._intrinsic(instruction)
        call = checked_call(instruction, 0)
        if call is not None:
            self.session.memo.read(call)
            left = self.session.seen_from(call.operands[0], instruction.block)
            right = self.session.seen_from(call.operands[1], instruction.block)
            return self._binary(instruction, OVERFLOW_INTRINSICS[call.intrinsic][0], left, right)
        return None

    def _binary(self, at: Instruction, opcode: int, left: Expression, right: Expression) -> Expression | None:
        algebra = self.algebra
        if opcode == op.ADD:
            return algebra.add(left, right)
        if opcode == op.SUB:
            return algebra.subtract(left, right)
        if opcode == op.MUL:
            return algebra.multiply(left, right)
        if opcode == op.UDIV:
            return self._divide(at, left, right)
        if opcode == op.UREM:
            return algebra.remainder(left, right)
        if opcode == op.SDIV or opcode == op.SREM:
            if not self.session.is_never_negative(left) or not self.session.is_never_negative(right):
                return None
            return algebra.divide(left, right) if opcode == op.SDIV else algebra.remainder(left, right)
        if op.is_shift(opcode):
            return self._shift(at, left, right.constant) if right.kind == CONSTANT else None
        return self._bitwise(at, right, left) if left.kind == CONSTANT else self._bitwise(at, left, right)

    def _divide(self, at: Instruction, dividend: Expression, divisor: Expression) -> Expression:
        if divisor.kind == CONSTANT and dividend.operands and self.session.may_go_deeper():
            return self.session.divide_at(at, dividend, divisor)
        return self.algebra.divide(dividend, divisor)

    def _shift(self, at: Instruction, value: Expression, amount: int) -> Expression | None:
        algebra = self.algebra
        width = value.width
        if amount >= width:
            return None
        if at.opcode == op.SHL:
            return algebra.scale(value, 1 << amount)
        if at.opcode == op.LSHR or amount == 0 or self.session.is_never_negative(value):
            return self._divide(at, value, algebra.constant(width, 1 << amount))
        high_bits = algebra.truncate(
            algebra.divide(value, algebra.constant(width, 1 << amount)), width - amount
        )
        if high_bits.kind == TRUNCATE and high_bits.operands[0].kind == QUOTIENT:
            return None
        return self._extend(at, high_bits, width, True)

    def _bitwise(self, at: Instruction, left: Expression, right: Expression) -> Expression | None:
        algebra = self.algebra
        width = left.width
        opcode = at.opcode
        if width == 1:
            if opcode == op.XOR:
                return algebra.add(left, right)
            return algebra.extreme(UMIN if opcode == op.AND else UMAX, [left, right])
        if opcode == op.OR and at.flags & DISJOINT:
            return algebra.add(left, right)
        if right.kind != CONSTANT:
            return None
        bits = right.constant
        if opcode == op.AND:
            return self._mask(at, left, bits)
        if opcode == op.XOR and bits == mask(width):
            return algebra.subtract(right, left)
        if bits >> self.session.trailing_zeros(left) == 0 or (opcode == op.XOR and bits == sign_bit(width)):
            return algebra.add(left, right)
        if opcode == op.XOR and left.kind == ZERO_EXTEND and bits == mask(left.operands[0].width):
            return algebra.subtract(right, left)
        return None

    def _mask(self, at: Instruction, value: Expression, bits: int) -> Expression | None:
        """`value & bits` for one run of bits, in which those that the value never has may be missing."""
        algebra = self.algebra
        width = value.width
        if bits == 0 or value.kind == CONSTANT:
            return algebra.constant(width, bits & value.constant)
        shift = trailing_zeros(bits, width)
        length = bits.bit_length() - shift
        if not is_low_mask(bits >> shift):
            if not isinstance(at.operands[1], ConstantInt):
                return None
            zeros = known_bits(at.operands[0], None, False).zeros
            if (mask(length) << shift) & ~bits & ~zeros:
                return None
        if self.session.trailing_zeros(value) >= shift:
            shift, length = 0, bits.bit_length()
        shifted = algebra.divide(value, algebra.constant(width, 1 << shift))
        if shift + length < width:
            shifted = self._extend(at, algebra.truncate(shifted, length), width, False)
        return algebra.scale(shifted, 1 << shift)

    def _extend(self, at: Instruction, value: Expression, width: int, signed: bool) -> Expression:
        if value.kind == UNKNOWN or value.kind == CONSTANT or not self.session.may_go_deeper():
            return self.algebra.extend(value, width, signed and not self.session.is_never_negative(value))
        return self.session.extend_at(at, value, width, signed)

    def _cast(self, cast: Instruction) -> Expression | None:
        opcode = cast.opcode
        source = cast.operands[0].type
        width = cast.type.width
        if opcode == op.TRUNC:
            return self.algebra.truncate(self.operand(cast, 0), width)
        if opcode == op.ZEXT or opcode == op.SEXT:
            operand = self.operand(cast, 0)
            result = self._extend(cast, operand, width, opcode == op.SEXT)
            if cast.flags & NNEG and operand.loop is not None and result.loop is None:
                if self.session.points.is_not_poison(cast, cast.block, self.session.points.reaches_end(cast)):
                    signed = self._extend(cast, operand, width, True)
                    # With a negative start the run is undefined, and the two readings would contradict.
                    if signed.loop is not None and not _is_negative_constant(signed.operands[0]):
                        return signed
            return result
        if opcode == op.BITCAST and source is cast.type:
            return self.operand(cast, 0)
        if opcode == op.PTRTOINT and self.session.has_plain_address(source):
            return self.algebra.resize(self.algebra.to_integer(self.operand(cast, 0)), width)
        return None

    def _address(self, address: GetElementPtr) -> Expression | None:
        algebra = self.algebra
        layout = address.function.layout
        source = address.source_type
        base = self.operand(address, 0)
        width = base.width
        if isinstance(source, VectorType) and source.scalable and len(address.operands) == 2:
            bits = source.count * layout.bits(source.element)
            if bits % 8 or bits & (bits - 1):
                return None
            size = algebra.scale(algebra.vscale(width), bits // 8)
            return algebra.add(base, algebra.multiply(size, self._index(address, address.operands[1], width)))
        terms = address_terms(source, address.operands, layout, True)
        if terms is None:
            return None
        parts = [base, algebra.constant(width, terms.constant)]
        for position in range(1, len(terms.values)):
            parts.append(
                algebra.scale(self._index(address, terms.values[position], width), terms.scales[position])
            )
        return algebra.sum(parts)

    def _index(self, address: Instruction, value: Value, width: int) -> Expression:
        index = self.session.seen_from(value, address.block)
        if index.width >= width:
            return self.algebra.truncate(index, width)
        return self._extend(address, index, width, True)

    def _intrinsic(self, call: Call) -> Expression | None:
        algebra = self.algebra
        stem = call.intrinsic
        if stem == "vscale":
            return algebra.vscale(call.type.width)
        if stem == "abs":
            value = self.operand(call, 0)
            return algebra.extreme(SMAX, [value, algebra.negate(value)])
        if stem == "loop.decrement.reg":
            return algebra.subtract(self.operand(call, 0), self.operand(call, 1))
        if stem not in ("smax", "smin", "umax", "umin", "usub.sat", "uadd.sat"):
            return None
        left, right = self.operand(call, 0), self.operand(call, 1)
        if stem == "usub.sat":
            return algebra.subtract(left, algebra.extreme(UMIN, [left, right]))
        if stem == "uadd.sat":
            return algebra.add(algebra.extreme(UMIN, [left, self._complement(right)]), right)
        return algebra.extreme(extreme_kind(stem[0] == "s", stem[1:] == "max"), [left, right])

    def _complement(self, value: Expression) -> Expression:
        return self.algebra.offset(self.algebra.negate(value), -1)

    def _select(self, select: Instruction) -> Expression | None:
        algebra = self.algebra
        condition = select.operands[0]
        if isinstance(condition, ConstantInt):
            return self.operand(select, 1 if condition.value else 2)
        junction = as_junction(select)
        if junction is not None:
            left, right = self.operand(select, 0), self.operand(select, 1 if junction.is_and else 2)
            if junction.is_and:
                return algebra.extreme(SEQUENTIAL_UMIN, [left, right])
            neither = algebra.extreme(SEQUENTIAL_UMIN, [self._complement(left), self._complement(right)])
            return self._complement(neither)
        return self._choice(select, condition, self.operand(select, 1), self.operand(select, 2))

    def _choice(
        self, at: Instruction, test: Value, if_true: Expression, if_false: Expression
    ) -> Expression | None:
        """A choice between two values, as a minimum or a maximum plus what the two have in common."""
        algebra = self.algebra
        if if_true is if_false:
            return if_true
        width = if_true.width
        if not isinstance(test, Compare) or not at.type.is_int or not test.operands[0].type.is_int:
            return None
        if test.operands[0].type.width > width:
            return None
        self.session.memo.read(test)
        predicate = test.predicate
        signed = predicates.is_signed(predicate)
        left = self.session.seen_from(test.operands[0], at.block)
        right = self.session.seen_from(test.operands[1], at.block)
        if left.width < width:
            left, right = self._extend(at, left, width, signed), self._extend(at, right, width, signed)
        if predicates.is_equality(predicate):
            if predicate == predicates.NE:
                if_true, if_false = if_false, if_true
            return self._choice_on_zero(at, left, if_true, if_false) if right.equals(0) else None
        if predicates.is_less(predicate):
            left, right = right, left
        common = algebra.subtract(if_true, left)
        if common is algebra.subtract(if_false, right):
            return algebra.add(algebra.extreme(SMAX if signed else UMAX, [left, right]), common)
        common = algebra.subtract(if_true, right)
        if common is algebra.subtract(if_false, left):
            return algebra.add(algebra.extreme(SMIN if signed else UMIN, [left, right]), common)
        return None

    def _choice_on_zero(
        self, at: Instruction, tested: Expression, if_zero: Expression, otherwise: Expression
    ) -> Expression | None:
        algebra = self.algebra
        common = algebra.subtract(otherwise, tested)
        floor = algebra.subtract(if_zero, common)
        if floor.equals(0) or floor.equals(1):
            return algebra.add(algebra.extreme(UMAX, [tested, floor]), common)
        is_minimum = otherwise.kind == UMIN or otherwise.kind == SEQUENTIAL_UMIN
        if at.opcode == op.SELECT and if_zero.equals(0) and is_minimum and tested in otherwise.operands:
            return algebra.extreme(SEQUENTIAL_UMIN, [tested, otherwise])
        return None

    def _phi(self, phi: Phi) -> Expression | None:
        block = phi.block
        only = phi.unique_value()
        if only is not None:
            return self.session.seen_from(only, block)
        loop = self.session.forest.loop_of(block)
        if loop is not None and loop.header is block:
            return self._header_phi(phi, loop)
        tree = self.session.points.tree
        fork = tree.immediate(block)
        if len(phi.operands) != 2 or fork is None or self.session.forest.has_irreducible_cycle:
            return None
        branch = fork.terminator
        if branch.opcode != op.BR or len(fork.successors) != 2 or fork.successors[0] is fork.successors[1]:
            return None
        self.session.memo.read(branch)
        for first in range(2):
            if self._comes_by(phi, first, branch, 0) and self._comes_by(phi, 1 - first, branch, 1):
                return self._choice(
                    phi, branch.operands[0], self.operand(phi, first), self.operand(phi, 1 - first)
                )
        return None

    def _comes_by(self, phi: Phi, entry: int, branch: Instruction, edge: int) -> bool:
        """Whether an entry of a phi is taken only after one edge of a branch."""
        source = phi.blocks[entry]
        if source is branch.block:
            return branch.successors[edge] is phi.block
        return self.session.points.tree.edge_dominates(branch.block, branch.successors[edge], source)

    def _header_phi(self, phi: Phi, loop: Loop) -> Expression | None:
        first: Value | None = None
        following: Value | None = None
        for index, value in enumerate(phi.operands):
            if loop.contains(phi.blocks[index]):
                if following is not None and following is not value:
                    return None
                following = value
            elif first is not None and first is not value:
                return None
            else:
                first = value
        if first is None or following is None:
            return None
        session = self.session
        start = session.seen_from(first, phi.block)
        if not _MOST_NESTED_STARTS.has_room(_nested_starts(start)):
            start = self.algebra.unknown(first)
        if following.opcode == op.ADD and following.operands[0] is phi:
            if loop.is_invariant(following.operands[1]):
                session.memo.read(following)
                return self.algebra.recurrence(
                    [start, session.seen_from(following.operands[1], phi.block)], loop
                )
        # The phi is an unknown while its next value is worked out. That is true, only less than there is to know.
        mark = session.begin_cycle(phi)
        result = self._solve(self.algebra.unknown(phi), start, session.seen_from(following, phi.block), loop)
        session.end_cycle(phi, mark, result is not None)
        return result

    def _solve(
        self, current: Expression, start: Expression, following: Expression, loop: Loop
    ) -> Expression | None:
        algebra = self.algebra
        if not following.contains(current):
            # It trails another value by one trip.
            if not is_computable(following, loop):
                return None
            trailing = previous_iteration(algebra, following, loop)
            if at_entry(algebra, trailing, loop) is not start:
                return None
            # `umin(0, n)` is 0, but on the first trip the phi has none of the poison of `n`.
            own = start.poisoning_values()
            is_as_safe = all(each in own or is_never_poison(each) for each in trailing.poisoning_values())
            return trailing if is_as_safe else None
        if current.type.is_pointer and algebra.pointer_base(following) is not current:
            return None
        step = algebra.subtract(following, current)
        if step.is_invariant(loop):
            return algebra.recurrence([start, step], loop)
        return algebra.recurrence([start, *step.operands], loop) if step.loop is loop else None


def _nested_starts(expression: Expression) -> int:
    """How many recurrences start from one another here."""
    count = 0
    while expression.loop is not None:
        expression = expression.operands[0]
        count += 1
    return count


def _is_negative_constant(expression: Expression) -> bool:
    return expression.is_constant and expression.signed < 0
