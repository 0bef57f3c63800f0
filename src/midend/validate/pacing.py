"""Guesses about a loop of the target that makes several trips of the source's at once. All are checked."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final, NamedTuple

from midend.ir import opcodes as op
from midend.ir.call import intrinsic_of
from midend.ir.flags import NSZ, REASSOC
from midend.ir.instructions import Phi
from midend.ir.types import Type
from midend.ir.value import Value
from midend.support.integers import to_signed
from midend.validate import integers
from midend.validate import terms as t
from midend.validate.knowledge import Path
from midend.validate.lanes import Lane
from midend.validate.loop_body import LoopBody
from midend.validate.run import Run
from midend.validate.terms import Term

_FASTEST: Final = 256
_DEEPEST: Final = 40
_TOTALS: Final = ("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax", "fadd", "fmul")


class Total(NamedTuple):
    name: str
    flags: int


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


def depends_on_data(condition: Term, count: Term) -> bool:
    """Whether it looks at something that is loaded anew in each round."""
    return count in t.walk([leaf for leaf in t.leaves(condition) if leaf.arguments])


def pin_constants(path: Path, runs: Iterable[Run], known: dict[Term, Term]) -> None:
    """Put in what the facts say that unknowns are: that a stride is 1, say, or that what was frozen is no poison."""
    pinned = dict(known)
    for fact in path.facts:
        if fact.operator == "equal" and fact.arguments[1].is_constant and t.is_leaf(fact.arguments[0]):
            pinned[fact.arguments[0]] = fact.arguments[1]
        elif fact.operator == "not" and t.is_leaf(fact.arguments[0]):
            pinned[fact.arguments[0]] = t.FALSE
    if not pinned:
        return
    for fact in list(path.facts):
        path.assume(t.substitute(fact, pinned))
    for run in runs:
        for key, lanes in run.values.items():
            if all(lane.varies is t.FALSE for lane in lanes):
                new = [Lane._make([term and t.substitute(term, pinned) for term in lane]) for lane in lanes]
                run.values[key] = tuple([lane._replace(owner=old.owner) for lane, old in zip(new, lanes)])


def total_of(body: LoopBody, phi: Phi) -> Total | None:
    """The operation by which a phi gathers a total."""
    if body.stride(phi) is not None:
        return None
    pending: list[Value] = [
        value for value, block in zip(phi.operands, phi.blocks) if block in body.cycle.blocks
    ]
    for value in pending:
        name = intrinsic_of(value) or op.NAMES[value.opcode]
        name = "add" if name == "sub" else name
        if name in _TOTALS and phi in value.operands:
            if phi.type.scalar.is_int:
                return Total(name, 0)
            return Total(name, value.flags) if value.flags & REASSOC and not value.flags & NSZ else None
        if body.cycle.defines(value) and value not in body.phis and len(pending) < _DEEPEST:
            pending += value.operands
    return None


def shares(source: LoopBody, target: LoopBody) -> dict[Phi, tuple[Total, list[Phi]]]:
    """For each total of the source: its operation, and the phis of the target over which it is spread."""
    kinds: dict[tuple[Total, Type], tuple[list[Phi], list[Phi]]] = {}
    for side, body in enumerate((source, target)):
        for phi in body.phis:
            if total := total_of(body, phi):
                kinds.setdefault((total, phi.type.scalar), ([], []))[side].append(phi)
    found: dict[Phi, tuple[Total, list[Phi]]] = {}
    for (total, _), (mine, theirs) in kinds.items():
        size = len(theirs) // max(len(mine), 1)
        if size > 1 or (size and any(each.type.is_vector for each in theirs)):
            for index, phi in enumerate(mine):
                found[phi] = (total, theirs[index * size : (index + 1) * size])
    return found


def combined(body: LoopBody, total: Total, type: Type, lanes: list[Lane]) -> Lane:
    result = lanes[0]
    for lane in lanes[1:]:
        if type.is_float:
            result = body.machine.floats.operation(total.name, total.flags, type, type, (result, lane))
        elif total.name in op.BY_NAME:
            result = integers.arithmetic(total.name, 0, result, lane)
        else:
            result = integers.intrinsic(total.name, type.width, [result, lane])
    return Lane(result.bits, t.any_of(*[lane.poison for lane in lanes]))
