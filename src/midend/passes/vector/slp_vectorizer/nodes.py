"""The plan for one seed: a graph of bundles, each of which becomes one vector."""

from __future__ import annotations

from typing import Final, final

from midend.ir.instruction import Instruction
from midend.ir.value import Value

# A vector that exists already.
EXISTING: Final = 0
# Scalars that are put into a vector one by one.
GATHER: Final = 1
# Lanes picked by `mask` from one or two other nodes.
SHUFFLE: Final = 2
LOAD: Final = 3
PHI: Final = 4
OPERATION: Final = 5


@final
class Form:
    """One operation that runs on all lanes, and the flags that the lanes which want it have in common."""

    def __init__(self, model: Instruction, flags: int) -> None:
        self.model = model
        self.flags = flags


@final
class Node:
    """Its vector is made just before `position`, and holds `lanes`."""

    def __init__(self, kind: int, lanes: list[Value], position: Instruction | None) -> None:
        self.kind = kind
        self.lanes = lanes
        self.position = position
        # The lanes whose work the vector does. The others of an operation just pass through, as `x + 0` does.
        self.members: list[Instruction] = []
        # None stands for an operand that stays scalar.
        self.operands: list[Node | None] = []
        # With two forms, `mask` blends their results.
        self.forms: list[Form] = []
        self.mask: list[int] = []
        # Scalars that the vector code itself uses.
        self.inputs: list[Value] = []
        self.price = 0.0
        # While it is False, only a cycle can lead here.
        self.is_complete = False
        self.vector: Value | None = None


def reachable(roots: list[Node]) -> list[Node]:
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for node in found:
        for operand in node.operands:
            if operand is not None and operand not in seen:
                seen.add(operand)
                found.append(operand)
    return found
