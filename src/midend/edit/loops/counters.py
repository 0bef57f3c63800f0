"""Building counters out of values."""

from __future__ import annotations

from typing import final

from midend.analysis.facts.values import is_never_undef_or_poison
from midend.cfg.loops import Loop
from midend.ir.builder import Builder
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.types import I8
from midend.ir.value import Value


@final
class Counter:
    """The code of a recurrence: its value on this trip, and on the next."""

    def __init__(self, phi: Phi, increment: Instruction) -> None:
        self.phi = phi
        self.increment = increment


def entry_of(loop: Loop) -> Instruction:
    """The branch of the preheader, which the loop must have."""
    preheader = loop.preheader()
    assert preheader is not None
    return preheader.terminator


def pinned(value: Value, before: Instruction) -> Value:
    """The value, frozen if it may be undef or poison."""
    return value if is_never_undef_or_poison(value, before) else Builder(before).freeze(value)


def add_counter(loop: Loop, start: Value, step: Value, position: Instruction, name: str) -> Counter:
    """A phi and its increment, which stands before `position`. Every trip must pass there once."""
    phi = Builder(loop.header.terminator).phi(start.type, name)
    builder = Builder(position)
    increment: Instruction = builder.gep(I8, phi, [step]) if start.type.is_pointer else builder.add(phi, step)
    increment.name = name + ".next"
    for predecessor in loop.header.predecessors:
        phi.add_incoming(increment if loop.contains(predecessor) else start, predecessor)
    return Counter(phi, increment)
