"""What an instruction's result can be, given facts about its operands."""

from __future__ import annotations

from midend.analysis.facts.intervals import interval_of
from midend.analysis.facts.lattice import (
    ANYTHING,
    NOTHING,
    Fact,
    has_members,
    of_members,
    of_range,
    of_truth,
    other_than,
)
from midend.analysis.facts.query import query_about
from midend.analysis.facts.range_transfer import BINARY_INTRINSICS, UNARY_INTRINSICS, result_range
from midend.analysis.facts.stated import null_is_invalid
from midend.analysis.facts.values import is_non_zero
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.call import Call, intrinsic_of
from midend.ir.constants import is_zero, zero
from midend.ir.flags import INBOUNDS, NUW
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, MemberAccess
from midend.ir.types import StructType, Type
from midend.ir.value import Value
from midend.semantics.intrinsics import OVERFLOW_INTRINSICS


def input_count(instruction: Instruction) -> int:
    """How many of its first operands `transfer` needs facts about; 0 if it has no rule for the instruction."""
    opcode = instruction.opcode
    if op.ROWS[opcode].is_integer_binary or opcode == op.ICMP:
        return 2
    if op.ROWS[opcode].is_resize or opcode == op.GETELEMENTPTR:
        return 1
    if opcode == op.SELECT:
        return 3
    if isinstance(instruction, MemberAccess):
        return len(instruction.operands) if has_members(instruction.operands[0].type) else 0
    if isinstance(instruction, Call):
        name = instruction.intrinsic
        if name:
            return (
                2
                if name in BINARY_INTRINSICS or name in OVERFLOW_INTRINSICS
                else int(name in UNARY_INTRINSICS)
            )
    return 0


def stated_fact(value: Value) -> Fact:
    """What is known with no facts about operands: from attributes, metadata and the kind of value."""
    type = value.type
    if type.is_pointer:
        return other_than(zero(type)) if is_non_zero(value) else ANYTHING
    if not type.scalar.is_int or (
        value.opcode == op.LOAD and isinstance(value, Instruction) and not value.metadata
    ):
        return ANYTHING
    return of_range(interval_of(value, query_about(value), 0))


def transfer(instruction: Instruction, inputs: list[Fact]) -> Fact:
    opcode = instruction.opcode
    first = inputs[0]
    if opcode == op.SELECT:
        truth = first.truth()
        if truth is None:
            return NOTHING if first is NOTHING else inputs[1].join(inputs[2])
        return inputs[1 if truth else 2].or_undef(first.undef)
    if isinstance(instruction, MemberAccess):
        return _member_access(instruction, inputs)
    last = inputs[-1]
    if first is NOTHING or last is NOTHING:
        return NOTHING
    source = instruction.operands[0].type
    if isinstance(instruction, Compare):
        return compare_facts(instruction.predicate, first, last, source)
    flags = instruction.flags
    if opcode == op.GETELEMENTPTR:
        keeps = flags & NUW != 0 or (flags & INBOUNDS != 0 and null_is_invalid(instruction))
        null = first.not_equal()
        if keeps and null is not None and is_zero(null) and null.type is instruction.type:
            return other_than(null, first.undef)
        return ANYTHING
    # The full range stands for a plain undef, and holds for every choice.
    undef = (first.undef and first.range is not None) or (last.undef and last.range is not None)
    left = first.range_for(source)
    right = last.range_for(source)
    name = intrinsic_of(instruction)
    if name in OVERFLOW_INTRINSICS:
        wraps = of_truth(left.overflows(name[1:4], right, name[0] == "s")).or_undef(undef)
        return of_members([of_range(left.binary(name[1:4], right), undef), wraps])
    if first is ANYTHING and last is ANYTHING and instruction.row.is_integer_binary:
        return ANYTHING
    return of_range(result_range(instruction, flags, left, right), undef)


def _member_access(access: MemberAccess, inputs: list[Fact]) -> Fact:
    if access.opcode == op.EXTRACTVALUE:
        return inputs[0].member(access.indices[0])
    type = access.type
    assert isinstance(type, StructType)
    members = [inputs[0].member(index) for index in range(len(type.elements))]
    members[access.indices[0]] = inputs[1]
    return of_members(members)


def compare_facts(predicate: int, left: Fact, right: Fact, type: Type) -> Fact:
    """The outcome of an `icmp` on operands of this type."""
    truth: bool | None = None
    if type.scalar.is_int:
        if left.range is not None or right.range is not None:
            truth = left.range_for(type).compare(predicates.name_of(predicate), right.range_for(type))
    elif type.is_pointer and predicates.is_equality(predicate):
        if left.constant is not None and left.constant is right.constant:
            truth = predicate == predicates.EQ
        elif (right.constant is not None and right.constant is left.not_equal()) or (
            left.constant is not None and left.constant is right.not_equal()
        ):
            truth = predicate == predicates.NE
    return of_truth(truth).or_undef(left.undef or right.undef)
