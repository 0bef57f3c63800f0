"""Turns the branches of one loop's body into booleans that say which blocks run."""

from __future__ import annotations

from typing import final

from midend.analysis.dependence.tree import COMPUTE, OUTER, Item, Step
from midend.cfg.dominators import DominatorTree
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.constants import FALSE, TRUE, poison
from midend.ir.instruction import Instruction
from midend.ir.types import I1

# Booleans with the values that they must have. A later one may be poison where an earlier one fails.
Path = list[tuple[Step, bool]]


@final
class Guards:
    """Blocks are entered in reverse post-order. An inner loop counts as its header."""

    def __init__(self, items: list[Item]) -> None:
        self._items = items
        self._paths: dict[Block, Path] = {}
        self._incoming: dict[Block, list[tuple[Block, Path]]] = {}
        self._edges: list[tuple[Block, Block]] = []
        self._steps: dict[object, Step] = {}

    def is_reached(self, block: Block) -> bool:
        return block in self._paths

    def add_edge(self, owner: Block, source: Block, target: Block, path: Path) -> None:
        self._edges.append((owner, target))
        self._incoming.setdefault(target, []).append((source, path))

    def edges_into(self, block: Block) -> list[tuple[Block, Path]]:
        return self._incoming[block]

    def enter(self, block: Block, tree: DominatorTree, is_header: bool) -> Path | None:
        """When the block runs; None if it never does."""
        edges = self._incoming.get(block)
        if edges is None and not is_header:
            return None
        path: Path = [] if edges is None else edges[0][1]
        if edges is not None and len(edges) > 1:
            above = tree.immediate(block)
            while above is not None and above not in self._paths:
                above = tree.immediate(above)
            assert above is not None
            path = self._paths[above]
            if self._may_be_passed_by(block, above, tree):
                either = self._conjunction(edges[0][1][len(path) :])
                for _, other in edges[1:]:
                    either = self._select(either, _constant(True), self._conjunction(other[len(path) :]))
                path = [*path, (either, True)]
        self._paths[block] = path
        return path

    def _may_be_passed_by(self, block: Block, above: Block, tree: DominatorTree) -> bool:
        for source, target in self._edges:
            if target is not block and tree.dominates(above, source):
                if target not in self._paths or not tree.dominates(above, target):
                    return True
        return False

    def step_for(self, path: Path) -> Step | None:
        return self._conjunction(path) if path else None

    def choice(self, edge: Path, block: Block, taken: Step, other: Step) -> Step:
        """`taken` if the block is entered by that edge, and `other` if by another."""
        own = self._paths[block]
        shared = 0
        while shared < min(len(own), len(edge)) and own[shared] == edge[shared]:
            shared += 1
        if len(edge) == shared + 1 and not edge[-1][1]:
            return self._select(edge[-1][0], other, taken)
        return self._select(self._conjunction(edge[shared:]), taken, other)

    def negation(self, step: Step) -> Step:
        return self._made(step, op.XOR, [step, _constant(True)])

    def _conjunction(self, path: Path) -> Step:
        result: Step | None = None
        for step, truth in path:
            literal = step if truth else self.negation(step)
            result = (
                literal
                if result is None
                else self._made((result, literal), op.SELECT, [result, literal, _constant(False)])
            )
        return _constant(True) if result is None else result

    def _select(self, condition: Step, if_true: Step, if_false: Step) -> Step:
        return self._made((condition, if_true, if_false), op.SELECT, [condition, if_true, if_false])

    def _made(self, key: object, opcode: int, operands: list[Step]) -> Step:
        step = self._steps.get(key)
        if step is None:
            type = operands[1].type if opcode == op.SELECT else I1
            step = self._steps[key] = Step(
                COMPUTE, Instruction(opcode, type, [poison(each.type) for each in operands]), operands
            )
            self._items.append(step)
        return step


def _constant(truth: bool) -> Step:
    return Step(OUTER, TRUE if truth else FALSE, [])


def selection(condition: Step, if_true: Step, if_false: Step) -> Step:
    operands = [condition, if_true, if_false]
    return Step(
        COMPUTE, Instruction(op.SELECT, if_true.type, [poison(each.type) for each in operands]), operands
    )
