"""Making a rule's target. Types flow down from the root and up from the variables; a rule applies only if they fit."""

from __future__ import annotations

from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.constants import const_float, const_int
from midend.ir.instruction import Instruction
from midend.ir.types import I1, Type, with_scalar
from midend.ir.value import Value
from midend.simplify.rules.match import Match, float_bits
from midend.simplify.rules.terms import (
    BOOLEAN,
    FIRST_INTRINSIC,
    FLOAT,
    FLOAT_INTRINSICS,
    INTRINSICS_WITH_OPTION,
    OPERATION,
    VARIABLE,
    Term,
)


def _own_type(term: Term, match: Match) -> Type | None:
    """The type that a term has wherever it stands, if any."""
    if term.kind == VARIABLE:
        return match.values[term.slot].type
    if term.kind != OPERATION or op.is_cast(term.code):
        return None
    for index in range(1 if term.code == op.SELECT else 0, len(term.operands)):
        type = _own_type(term.operands[index], match)
        if type is not None:
            return type if term.predicate is None else with_scalar(type, I1)
    return None


def operand_type(term: Term, index: int, type: Type, match: Match) -> Type | None:
    """The type of an operand of an operation whose result has `type`."""
    if term.predicate is not None:
        return _own_type(term.operands[0], match) or _own_type(term.operands[1], match)
    if op.is_cast(term.code):
        return _own_type(term.operands[0], match)
    if term.code == op.SELECT and index == 0:
        return _own_type(term.operands[0], match) or with_scalar(type, I1)
    return I1 if index == 1 and term.name in INTRINSICS_WITH_OPTION else type


def _can_cast(code: int, source: Type, target: Type) -> bool:
    if with_scalar(source, I1) is not with_scalar(target, I1) or source.width == 0 or target.width == 0:
        return False
    if source.scalar.is_float != (code in (op.FPTRUNC, op.FPEXT, op.FPTOUI, op.FPTOSI)):
        return False
    if target.scalar.is_float != (code in (op.FPTRUNC, op.FPEXT, op.UITOFP, op.SITOFP)):
        return False
    if not op.changes_width(code) or source is target:
        return True
    return (
        source.width > target.width if code == op.TRUNC or code == op.FPTRUNC else source.width < target.width
    )


def _accepts(term: Term, first: Type, type: Type) -> bool:
    code = term.code
    if op.is_cast(code):
        return _can_cast(code, first, type)
    if term.predicate is not None:
        return with_scalar(first, I1) is type and first.scalar.is_float == (code == op.FCMP)
    if code == op.SELECT:
        if (term.flags or term.optional) and not type.scalar.is_float:
            return False
        return first is I1 or first is with_scalar(type, I1)
    if op.ROWS[code].is_float_binary or code == op.FNEG or term.name in FLOAT_INTRINSICS:
        return type.scalar.is_float
    return code == op.FREEZE or (type.scalar.is_int and (term.name != "bswap" or type.width % 16 == 0))


def fits(term: Term, type: Type, match: Match) -> bool:
    """Whether the term can be made with this type."""
    if term.kind == VARIABLE:
        return match.values[term.slot].type is type
    if term.kind == FLOAT:
        return float_bits(term, type) >= 0
    if term.kind != OPERATION:
        if not type.scalar.is_int or (term.kind == BOOLEAN and type.width != 1):
            return False
        match.evaluate(term, type.width)
        return not match.failed
    for index in range(len(term.operands)):
        needed = operand_type(term, index, type, match)
        if needed is None or (index == 0 and not _accepts(term, needed, type)):
            return False
        if not fits(term.operands[index], needed, match):
            return False
    return term.name not in INTRINSICS_WITH_OPTION or _is_immediate(term.operands[1], match)


def _is_immediate(term: Term, match: Match) -> bool:
    return (
        match.values[term.slot].opcode == op.CONSTANT_INT if term.kind == VARIABLE else term.kind != OPERATION
    )


def leaf_value(term: Term, type: Type, match: Match) -> Value:
    """The value of a target that `fits` and is no operation."""
    if term.kind == VARIABLE:
        return match.values[term.slot]
    if term.kind == FLOAT:
        return const_float(type, float_bits(term, type))
    return const_int(type, match.evaluate(term, type.width))


def build(term: Term, type: Type, match: Match, builder: Builder) -> Value:
    """Insert the instructions of a target that `fits`."""
    if term.kind != OPERATION:
        return leaf_value(term, type, match)
    operands: list[Value] = []
    for index in range(len(term.operands)):
        needed = operand_type(term, index, type, match)
        assert needed is not None
        operands.append(build(term.operands[index], needed, match, builder))
    flags = term.flags | term.optional & ~match.missing_flags
    if term.predicate is not None:
        return builder.compare(match.evaluate(term.predicate, 0), operands[0], operands[1], flags)
    if op.is_cast(term.code):
        return builder.cast(term.code, operands[0], type, flags)
    if term.code < FIRST_INTRINSIC:
        return builder.insert(Instruction(term.code, type, operands, flags))
    call = builder.intrinsic(term.name, [type], type, operands)
    call.set_flags(flags)
    return call
