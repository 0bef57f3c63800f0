"""Lining up the operands of alike operations, so that each column can be packed in its turn."""

from __future__ import annotations

from typing import Final, final

from midend.edit.lanes import works_by_lane
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.call import Call, intrinsic_row_of
from midend.ir.constants import Constant, ConstantInt, const_int
from midend.ir.flags import DISJOINT, NSW, NUW
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, Load
from midend.ir.value import Value
from midend.passes.vector.slp_vectorizer.context import Context
from midend.passes.vector.slp_vectorizer.nodes import Form

_LOOK_AHEAD: Final = 2
_NEUTRAL: Final = {
    op.ADD: 0,
    op.SUB: 0,
    op.OR: 0,
    op.XOR: 0,
    op.SHL: 0,
    op.LSHR: 0,
    op.ASHR: 0,
    op.MUL: 1,
    op.AND: -1,
}


@final
class Match:
    """Lane `i` is `forms[choices[i]]` applied to `rows[i]`."""

    def __init__(self, form: Form) -> None:
        self.forms = [form]
        self.choices: list[int] = []
        self.rows: list[list[Value]] = []
        self.members: list[Instruction] = []

    def column(self, index: int) -> list[Value]:
        return [row[index] for row in self.rows]

    def add(self, choice: int, row: list[Value], flags: int, member: Instruction | None) -> None:
        self.forms[choice].flags &= flags
        self.choices.append(choice)
        self.rows.append(row)
        if member is not None:
            self.members.append(member)


def match_operations(lanes: list[Value], context: Context) -> Match | None:
    """The one or two operations that give these lanes."""
    model = _commonest(lanes)
    if model is None or not works_by_lane(model):
        return None
    for operand in _operands(model):
        if not context.fits_lanes(operand.type):
            return None
    match = Match(Form(model, model.flags))
    for lane in lanes:
        if isinstance(lane, Instruction) and lane.parent is model.parent and works_by_lane(lane):
            if _add_alike(match, lane):
                continue
        # `x` is `x + 0`, whatever the flags. No such rule keeps the bits of a NaN, and in one bit 1 is -1.
        neutral = _NEUTRAL.get(model.opcode)
        if neutral is None or (neutral == 1 and lane.type.width == 1) or lane.row.is_terminator:
            return None
        match.add(0, [lane, const_int(lane.type, neutral)], -1, None)
    if len(match.members) < 2 or 2 * len(match.members) < len(lanes):
        return None
    for index in intrinsic_row_of(model).scalar_operands:
        if len(set(match.column(index))) > 1:
            return None
    _order_operands(match, context)
    return match


def _operands(instruction: Instruction) -> list[Value]:
    return instruction.arguments if isinstance(instruction, Call) else instruction.operands.copy()


def _commonest(lanes: list[Value]) -> Instruction | None:
    """The lane whose operation the most lanes have. A product or a sum wins over what it can stand for."""
    votes: dict[int, int] = {}
    for lane in lanes:
        if isinstance(lane, Instruction) and (lane.row.is_elementary or lane.opcode == op.CALL):
            votes[lane.opcode] = votes.get(lane.opcode, 0) + 1
    for general, special in ((op.MUL, op.SHL), (op.ADD, op.OR)):
        if general in votes and special in votes:
            votes[general] += votes[special]
    best: Instruction | None = None
    for lane in lanes:
        if isinstance(lane, Instruction) and votes.get(lane.opcode, 0) > (
            0 if best is None else votes[best.opcode]
        ):
            best = lane
    return best


def _add_alike(match: Match, lane: Instruction) -> bool:
    model = match.forms[0].model
    row = _operands(lane)
    if lane.opcode == model.opcode:
        if row[0].type is not model.operands[0].type:
            return False
        if isinstance(lane, Call):
            if lane.callee is not model.operands[-1]:
                return False
        elif isinstance(lane, Compare) and isinstance(model, Compare) and lane.predicate != model.predicate:
            if predicates.swapped(lane.predicate) != model.predicate:
                return False
            row.reverse()
        match.add(0, row, lane.flags, lane)
        return True
    if model.opcode == op.ADD and lane.opcode == op.OR and lane.flags & DISJOINT:
        match.add(0, row, NUW | NSW, lane)
        return True
    amount = row[-1]
    if model.opcode == op.MUL and lane.opcode == op.SHL and isinstance(amount, ConstantInt):
        if amount.value < lane.type.width:
            match.add(0, [row[0], const_int(lane.type, 1 << amount.value)], 0, lane)
            return True
    # Both operations run on every lane, so neither may trap.
    if not (lane.row.is_binary and model.row.is_binary) or lane.row.is_division or model.row.is_division:
        return False
    if len(match.forms) == 1:
        match.forms.append(Form(lane, lane.flags))
    if match.forms[1].model.opcode != lane.opcode:
        return False
    match.add(1, row, lane.flags, lane)
    return True


def _commutes(value: Value) -> bool:
    if isinstance(value, Compare):
        return predicates.swapped(value.predicate) == value.predicate
    return value.row.is_commutative or intrinsic_row_of(value).is_commutative


def _order_operands(match: Match, context: Context) -> None:
    """Swap the operands of a lane where they then follow those of the lane before more closely."""
    rows = match.rows
    for index in range(1, len(rows)):
        before, row = rows[index - 1], rows[index]
        if _commutes(match.forms[match.choices[index]].model):
            swapping = [row]
        elif all(_commutes(match.forms[choice].model) for choice in match.choices[:index]):
            swapping = rows[:index]
        else:
            continue
        straight = _pair_score(before[0], row[0], before[1], row[1], _LOOK_AHEAD, context)
        if _pair_score(before[0], row[1], before[1], row[0], _LOOK_AHEAD, context) > straight:
            for each in swapping:
                each[0], each[1] = each[1], each[0]


def _pair_score(
    one: Value, next_one: Value, two: Value, next_two: Value, depth: int, context: Context
) -> int:
    return _score(one, next_one, depth, context) + _score(two, next_two, depth, context)


def _score(value: Value, following: Value, depth: int, context: Context) -> int:
    """How cheaply the two could be neighbouring lanes."""
    if isinstance(value, Constant) and isinstance(following, Constant):
        return 4
    if value is following:
        return 5
    if value.opcode != following.opcode or value.type is not following.type:
        return 0
    if not isinstance(value, Instruction) or not isinstance(following, Instruction):
        return 0
    if value.parent is not following.parent:
        return 0
    if isinstance(value, Load):
        distance = context.aliases.distance(value.pointer, following.operands[0])
        return 1 if distance is None else 8 if distance == context.layout.size(value.type) else 4
    if value.opcode == op.EXTRACTELEMENT:
        return 7 if value.operands[0] is following.operands[0] else 2
    first, second = value.operands, following.operands
    if depth == 0 or not first or len(first) != len(second):
        return 2
    if len(first) == 1:
        return 2 + _score(first[0], second[0], depth - 1, context)
    best = _pair_score(first[0], second[0], first[1], second[1], depth - 1, context)
    if _commutes(value):
        best = max(best, _pair_score(first[0], second[1], first[1], second[0], depth - 1, context))
    return 2 + best
