"""The dominator tree. Keep it across edits if you like: it catches up before each answer.

It listens to the function's edge log, and applies what has gathered there as one batch. A local edit between
two questions costs about as much as the edit; a large batch builds the tree again. A question inside an open
`CfgEdit` that has changed an edge also builds it again.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, final

from midend.cfg.dominator_updates import apply_edge_changes
from midend.cfg.tree import ROOT, BlockTree
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.function import EdgeChange, Function
from midend.ir.instruction import Instruction
from midend.ir.value import Value

# A step of an update costs about as much as building this many blocks' worth of tree.
_STEP_COST: Final = 4


@final
class DominatorTree(BlockTree):
    def __init__(self, function: Function, spare_steps: int = 0) -> None:
        """Get one from `dominators`. `spare_steps` lets an update go on where building afresh is faster."""
        super().__init__(function, True)
        self._spare_steps = spare_steps
        self._log: list[EdgeChange] | None = None

    def find_roots(self) -> list[Block]:
        first = self.function.first
        return [] if first is None else [first]

    def rebuild(self) -> None:
        super().rebuild()
        self._listen()

    def refresh(self) -> None:
        function = self.function
        log = self._log
        if log is not None and log is function.edge_log and function.ranked and function.edit_depth == 0:
            budget = function.block_count // _STEP_COST + self._spare_steps - len(log)
            if budget > 0 and self._has_same_entry() and apply_edge_changes(self, log, budget):
                self.epoch = function.cfg_epoch
                self._listen()
                return
        self.rebuild()

    def _has_same_entry(self) -> bool:
        roots = self.children_of(ROOT)
        return len(roots) == 1 and roots[0] is self.function.first

    def _listen(self) -> None:
        self._log = []
        self.function.edge_log = self._log

    def common(self, first: Block, second: Block) -> Block:
        """The deepest block that dominates both."""
        found = self.nearest_common(first, second)
        assert found is not None
        return found

    def edge_dominates(self, source: Block, target: Block, block: Block) -> bool:
        """Whether every path to `block` takes the edge. No, if there are several from `source` to `target`."""
        if not self.dominates(target, block):
            return False
        if len(target.predecessors) == 1:
            return target.predecessors[0] is source
        edges = 0
        for predecessor in target.predecessors:
            if predecessor is source:
                edges += 1
            elif not self.dominates(target, predecessor):
                return False
        return edges == 1

    def value_dominates(self, value: Value, instruction: Instruction) -> bool:
        """Whether the value is there just before the instruction; for a phi, before all phis of its block."""
        if not isinstance(value, Instruction):
            return True
        block = instruction.block
        if value.parent is block:
            if instruction.opcode != op.PHI and value.comes_before(instruction):
                return True
            return not self.is_reachable(block)
        return self.value_dominates_block(value, block)

    def value_dominates_block(self, value: Value, block: Block) -> bool:
        """Whether the value is there when the block starts."""
        if not isinstance(value, Instruction):
            return True
        if value.opcode == op.INVOKE:
            return self.edge_dominates(value.block, value.successors[0], block)
        return self.dominates(value.block, block) and (
            value.parent is not block or not self.is_reachable(block)
        )

    def describe(self, name_of: Callable[[Value], str] | None = None) -> str:
        """The tree as LLVM prints it."""
        lines = [f"DominatorTree for function: {self.function.name}", "=" * 29 + "-" * 32]
        lines.append("Inorder Dominator Tree: ")
        return "\n".join(lines + describe_nodes(self, name_of, 0)) + "\n"


def describe_nodes(tree: BlockTree, name_of: Callable[[Value], str] | None, first_level: int) -> list[str]:
    """A line for each block, with the times at which a walk of the tree enters and leaves it."""
    order = tree.preorder()
    names = {block: block.label() if name_of is None else name_of(block) for block in order}
    sizes: dict[Block, int] = {}
    for block in reversed(order):
        sizes[block] = 1 + sum([sizes[child] for child in tree.children(block)])
    lines: list[str] = []
    for position, block in enumerate(order):
        level = tree.depth(block) + first_level
        enter = 2 * (position + first_level) - level
        times = f"{{{enter},{enter + 2 * sizes[block] - 1}}}"
        lines.append(f"{'  ' * (level + 1)}[{level + 1}] {names[block]} {times} [{level}]")
    lines.append("Roots: " + "".join([names[root] + " " for root in tree.roots()]))
    return lines


def dominators(function: Function) -> DominatorTree:
    tree = function.analyses.get("dominators")
    if not isinstance(tree, DominatorTree):
        tree = DominatorTree(function)
        function.analyses["dominators"] = tree
    return tree
