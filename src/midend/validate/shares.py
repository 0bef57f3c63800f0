"""Guesses at how a phi of the source is spread over the lanes and copies of the target. All are checked."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

from midend.ir import opcodes as op
from midend.ir.call import Call, intrinsic_of
from midend.ir.flags import NSZ, REASSOC
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.types import Type
from midend.ir.value import Value
from midend.validate import integers
from midend.validate import terms as t
from midend.validate.lanes import Lane, Lanes
from midend.validate.loop_body import LoopBody
from midend.validate.run import Run

_DEEPEST: Final = 40
_TOTALS: Final = ("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax", "fadd", "fmul")


@dataclass
class Share:
    """Some phis of the target's loop, and the one value that they stand for."""

    body: LoopBody
    parts: list[Phi]

    def value(self, run: Run) -> Lane:
        raise NotImplementedError


@dataclass
class _Total(Share):
    name: str
    flags: int

    def value(self, run: Run) -> Lane:
        type, lanes = self.parts[0].type.scalar, [lane for phi in self.parts for lane in run.values[phi]]
        total = lanes[0]
        for lane in lanes[1:]:
            if type.is_float:
                total = self.body.machine.floats.operation(self.name, self.flags, type, type, (total, lane))
            elif self.name in op.BY_NAME:
                total = integers.arithmetic(self.name, 0, total, lane)
            else:
                total = integers.intrinsic(self.name, type.width, [total, lane])
        return Lane(total.bits, t.any_of(*[lane.poison for lane in lanes]))


@dataclass
class Selection(Share):
    """What the code after the loop would make of the parts, if it were left now."""

    # That code, in order. The last instruction gives the value.
    recipe: list[Instruction]

    def value(self, run: Run) -> Lane:
        machine = self.body.machine
        values: dict[Value, Lanes] = {self.body.next_value(phi): run.values[phi] for phi in self.parts}
        for each in self.recipe:
            given = each.arguments if isinstance(each, Call) else each.operands
            operands = [values.get(operand) or machine.value(run, operand) for operand in given]
            if each.opcode in (op.PHI, op.FREEZE):
                values[each] = operands[0]
            elif isinstance(each, Call):
                values[each] = machine.operations.intrinsic(each, each.intrinsic, operands) or operands[0]
            else:
                values[each] = machine.operations.evaluate(each, each.opcode, operands)
        return values[self.recipe[-1]][0]


def _total_of(body: LoopBody, phi: Phi) -> tuple[str, int] | None:
    """The operation by which a phi gathers a total, with its flags."""
    pending = [body.next_value(phi)] if body.stride(phi) is None else []
    for value in pending:
        name = intrinsic_of(value) or op.NAMES[value.opcode]
        name = "add" if name == "sub" else name
        if name in _TOTALS and phi in value.operands:
            if phi.type.scalar.is_int:
                return name, 0
            return (name, value.flags) if value.flags & REASSOC and not value.flags & NSZ else None
        if body.cycle.defines(value) and value not in body.phis and len(pending) < _DEEPEST:
            pending += value.operands
    return None


def _totals(source: LoopBody, target: LoopBody) -> dict[Phi, Share]:
    kinds: dict[tuple[tuple[str, int], Type], tuple[list[Phi], list[Phi]]] = {}
    for side, body in enumerate((source, target)):
        for phi in body.phis:
            if total := _total_of(body, phi):
                kinds.setdefault((total, phi.type.scalar), ([], []))[side].append(phi)
    found: dict[Phi, Share] = {}
    for (total, _), (mine, theirs) in kinds.items():
        size = len(theirs) // max(len(mine), 1)
        if size > 1 or (size and any(each.type.is_vector for each in theirs)):
            for index, phi in enumerate(mine):
                found[phi] = _Total(target, theirs[index * size : (index + 1) * size], *total)
    return found


def _is_plain(instruction: Instruction) -> bool:
    """Whether it makes no choice, and has no effect."""
    if instruction.type.scalar.is_float and instruction.flags:
        return False
    if isinstance(instruction, Call):
        name = instruction.intrinsic
        return name in integers.INTRINSICS or name.startswith("vector.reduce.")
    is_copy = instruction.opcode in (op.PHI, op.FREEZE) and len(instruction.operands) == 1
    return is_copy or op.is_arithmetic(instruction.opcode)


def _selections(body: LoopBody, entry: Run) -> list[Selection]:
    """Each scalar that the block after the loop computes from its vectors, and hands on."""
    exits = [
        each for block in body.cycle.blocks for each in block.successors if each not in body.cycle.blocks
    ]
    results = {body.next_value(phi): phi for phi in body.phis if phi.type.is_vector}
    needs: dict[Value, dict[Value, None]] = {each: {each: None} for each in results}
    found = []
    for each in filter(_is_plain, exits[0].instructions if len(exits) == 1 else ()):
        given = each.arguments if isinstance(each, Call) else each.operands
        is_known = [operand in entry.values and not body.cycle.defines(operand) for operand in given]
        if all(
            known or operand in needs or operand.row.is_constant for known, operand in zip(is_known, given)
        ):
            steps = needs[each] = {step: None for operand in given for step in needs.get(operand, ())} | {
                each: None
            }
            parts = [results[step] for step in steps if step in results]
            if parts and not each.type.is_vector and any(user.opcode == op.PHI for user in each.users()):
                recipe = [step for step in steps if step not in results and isinstance(step, Instruction)]
                found.append(Selection(body, parts, recipe))
    return found


def shares(source: LoopBody, target: LoopBody, runs: tuple[Run, Run]) -> dict[Phi, Share]:
    """For the totals of the source, and for the phis that keep their value unless a trip selects another."""
    found = _totals(source, target)
    selecting = [
        phi
        for phi in source.phis
        if phi not in found
        and source.next_value(phi).opcode == op.SELECT
        and phi in source.next_value(phi).operands
    ]
    left = _selections(target, runs[1]) if selecting else []
    for phi in selecting:
        for each in left:
            if each.recipe[-1].type is phi.type and each.value(runs[1]).bits is runs[0].values[phi][0].bits:
                found[phi] = each
                left.remove(each)
                break
    return found
