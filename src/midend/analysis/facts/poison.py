"""Where poison and undef come from, where they spread, and where they are undefined behaviour."""

from __future__ import annotations

from typing import Final

from midend.analysis.facts.bits import WIDEST_PHI
from midend.analysis.facts.conditions import USE_LIMIT, assumed_bundle, runs_before
from midend.analysis.facts.query import MAX_DEPTH, Query
from midend.analysis.facts.stated import is_stated_defined
from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.constants import ConstantExpression, ConstantInt, is_zero
from midend.ir.flags import POISON_FLAGS
from midend.ir.instruction import Instruction
from midend.ir.instructions import MemoryAccess, Phi
from midend.ir.schema import attributes as attr
from midend.ir.stated_facts import states_poison
from midend.ir.types import VectorType
from midend.ir.value import Value

# Intrinsics whose result is poison exactly when an argument is.
_STRICT_INTRINSICS: Final = frozenset(
    "umin umax smin smax ucmp scmp ctpop bswap bitreverse uadd.sat usub.sat sadd.sat ssub.sat uadd.with.overflow "
    "usub.with.overflow umul.with.overflow sadd.with.overflow ssub.with.overflow smul.with.overflow fabs sqrt "
    "floor ceil trunc rint nearbyint round roundeven canonicalize".split()
)
# These make poison of their own when their second argument is true.
_OPTIONALLY_POISON: Final = ("abs", "ctlz", "cttz")
_TOTAL_INTRINSICS: Final = frozenset(
    "fshl fshr copysign fma fmuladd minnum maxnum minimum maximum is.fpclass fptosi.sat fptoui.sat ptrmask".split()
)


def _all_below(value: Value, limit: int) -> bool:
    if isinstance(value, ConstantInt):
        return value.value < limit
    if value.opcode == op.SPLAT or value.opcode == op.AGGREGATE:
        for lane in value.operands:
            if not isinstance(lane, ConstantInt) or lane.value >= limit:
                return False
        return True
    return value.opcode == op.ZERO


def has_poison_attributes(call: Call) -> bool:
    """Whether an attribute that `drop_poison_facts` leaves, on an argument or on the callee, can make poison."""
    callee = call.called_function
    if callee is not None and callee.attributes.result.traits & attr.GIVES_POISON:
        return True
    for index in range(call.argument_count):
        if call.parameter(index).traits & attr.GIVES_POISON:
            return True
    return False


def can_create_poison(instruction: Value, consider_flags: bool = True) -> bool:
    """Whether it may give poison or undef though its operands are neither.

    Without `consider_flags`, the answer is for the instruction after `drop_poison_facts`.
    """
    if not isinstance(instruction, Instruction):
        return True
    if consider_flags and states_poison(instruction):
        return True
    opcode = instruction.opcode
    operands = instruction.operands
    if op.is_shift(opcode):
        return not _all_below(operands[1], instruction.type.width)
    if opcode == op.EXTRACTELEMENT or opcode == op.INSERTELEMENT or opcode == op.SHUFFLEVECTOR:
        shape = operands[0].type
        count = shape.count if isinstance(shape, VectorType) else 0
        return not _all_below(operands[-1], 2 * count if opcode == op.SHUFFLEVECTOR else count)
    if isinstance(instruction, Call):
        callee = instruction.called_function
        if callee is None or has_poison_attributes(instruction):
            return True
        if callee.intrinsic in _OPTIONALLY_POISON:
            return not is_zero(operands[1])
        return callee.intrinsic not in _STRICT_INTRINSICS and callee.intrinsic not in _TOTAL_INTRINSICS
    if opcode == op.FPTOSI or opcode == op.FPTOUI or opcode == op.ADDRSPACECAST:
        return True
    return not op.ROWS[opcode].is_pure and opcode != op.ALLOCA


def propagates_poison(instruction: Value, index: int) -> bool:
    """Whether the result is poison whenever that operand is. For vectors this holds lane by lane."""
    opcode = instruction.opcode
    if op.ROWS[opcode].is_elementary or opcode == op.GETELEMENTPTR:
        return index == 0 if opcode == op.SELECT else opcode != op.BITCAST or not _changes_lanes(instruction)
    if isinstance(instruction, Call) and index < instruction.argument_count:
        return instruction.intrinsic in _STRICT_INTRINSICS or instruction.intrinsic in _OPTIONALLY_POISON
    return False


def _changes_lanes(cast: Value) -> bool:
    return cast.type.is_vector or cast.operands[0].type.is_vector


def needs_defined_operand(instruction: Instruction, index: int) -> bool:
    """Whether running it is undefined behaviour when that operand is poison or has an undef bit."""
    opcode = instruction.opcode
    if opcode == op.BR or opcode == op.SWITCH:
        return index == 0
    if isinstance(instruction, Call):
        if index < instruction.argument_count:
            return instruction.parameter(index).noundef
        return index == len(instruction.operands) - 1
    if isinstance(instruction, MemoryAccess):
        return index == (1 if opcode == op.STORE else 0)
    return opcode == op.RET and instruction.function.attributes.result.noundef


def traps_on_poison(instruction: Instruction, index: int) -> bool:
    """Whether running it is undefined behaviour when that operand is poison."""
    return index == 1 if instruction.row.is_division else needs_defined_operand(instruction, index)


def is_well_defined(value: Value, allow_undef: bool, query: Query, depth: int = 0) -> bool:
    """Whether no part of the value is poison, nor, unless `allow_undef`, undef."""
    opcode = value.opcode
    if opcode in (op.CONSTANT_INT, op.CONSTANT_FLOAT, op.ZERO, op.FREEZE, op.ALLOCA):
        return True
    if opcode == op.UNDEF or opcode == op.POISON:
        return allow_undef and opcode == op.UNDEF
    if opcode == op.BYTES or opcode in (op.BLOCK_ADDRESS, op.FUNCTION, op.VARIABLE, op.ALIAS):
        return True
    if depth >= MAX_DEPTH:
        return False
    if op.is_constant(opcode):
        if isinstance(value, ConstantExpression) and (
            value.flags & POISON_FLAGS or value.operation == op.SHL
        ):
            return False
        return _operands_are_defined(value, allow_undef, query, depth + 1)
    query.read(value)
    if is_stated_defined(value, query):
        return True
    if not can_create_poison(value) and (query.trust_flags or not _may_have_had_flags(value)):
        if isinstance(value, Phi):
            if _inputs_are_defined(value, allow_undef, query, depth + 1):
                return True
        elif _operands_are_defined(value, allow_undef, query, depth + 1):
            return True
    return query.at is not None and _was_checked(value, allow_undef, query)


def _may_have_had_flags(value: Value) -> bool:
    """Whether it could stand for a twin that has poison flags."""
    return value.opcode != op.AND and value.opcode != op.XOR and value.opcode != op.SEXT


def _operands_are_defined(value: Value, allow_undef: bool, query: Query, depth: int) -> bool:
    for operand in value.operands:
        if not is_well_defined(operand, allow_undef, query, depth):
            return False
    return True


def _inputs_are_defined(phi: Phi, allow_undef: bool, query: Query, depth: int) -> bool:
    if len(phi.operands) > WIDEST_PHI:
        return False
    for index in range(len(phi.operands)):
        incoming = phi.operands[index]
        there = query.moved_to(phi.blocks[index].last)
        if incoming is not phi and not is_well_defined(
            incoming, allow_undef, there, max(depth, MAX_DEPTH - 2)
        ):
            return False
    return True


def _was_checked(value: Value, allow_undef: bool, query: Query, nested: bool = False) -> bool:
    """Whether something that has run already would have had undefined behaviour otherwise."""
    use = value.first_use
    budget = 4 if nested else USE_LIMIT
    while use is not None and budget > 0:
        user = use.user
        if isinstance(user, Instruction) and user.parent is not None:
            if traps_on_poison(user, use.index) if allow_undef else needs_defined_operand(user, use.index):
                if runs_before(user, query):
                    return True
            elif (
                allow_undef and not nested and not value.type.is_vector and propagates_poison(user, use.index)
            ):
                if _was_checked(user, True, query, True):
                    query.read(user)
                    return True
        use = use.next
        budget -= 1
    return not nested and assumed_bundle(value, "noundef", query) is not None


def poison_reaches(source: Value, target: Value, depth: int = 0) -> bool:
    """Whether `target` is poison whenever `source` is, because it is computed from it."""
    if source is target:
        return True
    if depth < 3 and target.row.is_instruction:
        for index in range(len(target.operands)):
            if propagates_poison(target, index) and poison_reaches(source, target.operands[index], depth + 1):
                return True
    return False


def poison_implies(source: Value, target: Value, query: Query, depth: int = 0) -> bool:
    """Whether `target` is poison whenever `source` is."""
    if poison_reaches(source, target) or is_well_defined(source, True, query, MAX_DEPTH - 2):
        return True
    if (
        depth >= 2
        or not query.trust_flags
        or not (source.row.is_elementary or source.opcode == op.GETELEMENTPTR)
    ):
        return False
    if can_create_poison(source) or (source.opcode == op.BITCAST and _changes_lanes(source)):
        return False
    for operand in source.operands:
        if not poison_implies(operand, target, query, depth + 1):
            return False
    return True
