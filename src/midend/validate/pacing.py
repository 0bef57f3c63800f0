"""Guesses about a loop of the target that makes several trips of the source's at once. All are checked."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.call import intrinsic_of
from midend.ir.instructions import Phi
from midend.ir.value import Value
from midend.support.integers import to_signed
from midend.validate import integers
from midend.validate import terms as t
from midend.validate.lanes import Lane
from midend.validate.loop_body import LoopBody

_FASTEST: Final = 256
_DEEPEST: Final = 40
_TOTALS: Final = ("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax")


def _steps(body: LoopBody, of_pointers: bool) -> list[int]:
    strides = [body.stride(phi) for phi in body.phis if phi.type.is_pointer == of_pointers]
    found = [
        abs(to_signed(each.bits.data, each.bits.width)) for each in strides if each and each.bits.is_constant
    ]
    return [step for step in found if step]


def pace_of(source: LoopBody, target: LoopBody) -> int:
    """How many trips of the source one of the target's stands for."""
    for kinds in ((False, False), (True, True), (None, False)):
        mine, theirs = [1] if kinds[0] is None else _steps(source, kinds[0]), _steps(target, kinds[1])
        if mine and theirs:
            return max(1, min(min(theirs) // min(mine), _FASTEST))
    return 1


def total_of(body: LoopBody, phi: Phi) -> str:
    """The operation by which a phi gathers a total; else empty."""
    if not phi.type.scalar.is_int or body.stride(phi) is not None:
        return ""
    pending: list[Value] = [
        value for value, block in zip(phi.operands, phi.blocks) if block in body.cycle.blocks
    ]
    for value in pending:
        name = intrinsic_of(value) or op.NAMES[value.opcode]
        name = "add" if name == "sub" else name
        if name in _TOTALS and phi in value.operands:
            return name
        if body.cycle.defines(value) and value not in body.phis and len(pending) < _DEEPEST:
            pending += value.operands
    return ""


def shares(source: LoopBody, target: LoopBody) -> dict[Phi, tuple[str, list[Phi]]]:
    """For each total of the source: its operation, and the phis of the target over which it is spread."""
    found: dict[Phi, tuple[str, list[Phi]]] = {}
    for name in _TOTALS:
        for type in {phi.type: None for phi in source.phis}:
            mine, theirs = (
                [phi for phi in body.phis if phi.type.scalar is type and total_of(body, phi) == name]
                for body in (source, target)
            )
            size = len(theirs) // max(len(mine), 1)
            for index, phi in enumerate(
                mine if size > 1 or any(each.type.is_vector for each in theirs) else []
            ):
                found[phi] = (name, theirs[index * size : (index + 1) * size])
    return {phi: share for phi, share in found.items() if share[1]}


def combined(name: str, lanes: list[Lane]) -> Lane:
    total = lanes[0]
    for lane in lanes[1:]:
        if name in op.BY_NAME:
            total = integers.arithmetic(name, 0, total, lane)
        else:
            total = integers.intrinsic(name, total.bits.width, [total, lane])
    return Lane(total.bits, t.any_of(*[lane.poison for lane in lanes]))
