"""The one reader of what taking an edge implies: which booleans then have which values."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.facts.idioms import conjunct, disjunct, not_operand
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.value import Value
from midend.support.budget import Budget

_PARTS: Final = Budget("edges: parts of a condition", 16)


def branch_truth(source: Block, target: Block) -> bool | None:
    """The value of the condition of `source` on the way to `target`; None unless it is a two-way branch."""
    successors = source.successors
    if len(successors) != 2 or source.terminator.opcode != op.BR or successors[0] is successors[1]:
        return None
    return successors[0] is target


@final
class Split:
    """A condition has its value because `first` and `second` have the value `truth`: both, or at least one."""

    def __init__(self, first: Value, second: Value | None, truth: bool, both: bool) -> None:
        self.first = first
        self.second = second
        self.truth = truth
        self.both = both


def split(condition: Value, truth: bool) -> Split | None:
    """One step into a negation, a conjunction or a disjunction that is not poison."""
    inner = not_operand(condition)
    if inner is not None:
        return Split(inner, None, not truth, True)
    inner = conjunct(condition)
    if inner is not None:
        return Split(condition.operands[0], inner, truth, truth)
    inner = disjunct(condition)
    return None if inner is None else Split(condition.operands[0], inner, truth, not truth)


def forced_values(condition: Value, truth: bool) -> list[tuple[Value, bool]]:
    """The condition, and each of its parts whose value follows from its own."""
    found = [(condition, truth)]
    for value, holds in found:
        parts = split(value, holds)
        if parts is not None and parts.both and _PARTS.has_room(len(found)):
            if parts.second is not None:
                found.append((parts.second, parts.truth))
            found.append((parts.first, parts.truth))
    return found
