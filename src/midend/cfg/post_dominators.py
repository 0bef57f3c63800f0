"""The post-dominator tree: `dominates(a, b)` says that every path from b out of the function meets a.

Its roots are the blocks with no successor, and one block of each cycle that leads to none of those. It knows
only edges, so a call that may not return is no exit to it. It is built again after any change to the CFG.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import final

from midend.cfg.dominators import describe_nodes
from midend.cfg.order import reverse_postorder
from midend.cfg.tree import BlockTree
from midend.ir.block import Block
from midend.ir.function import Function
from midend.ir.value import Value


@final
class PostDominatorTree(BlockTree):
    def __init__(self, function: Function) -> None:
        super().__init__(function, False)

    def find_roots(self) -> list[Block]:
        order = reverse_postorder(self.function)
        exits = [block for block in order if not block.successors]
        roots: list[Block] = []
        covered = [False] * self.function.index_limit
        for root in exits + order[::-1]:
            if covered[root.index]:
                continue
            roots.append(root)
            covered[root.index] = True
            pending = [root]
            while pending:
                for predecessor in pending.pop().predecessors:
                    if not covered[predecessor.index]:
                        covered[predecessor.index] = True
                        pending.append(predecessor)
        return roots

    def common(self, first: Block, second: Block) -> Block | None:
        """The nearest block that post-dominates both, if there is one."""
        return self.nearest_common(first, second)

    def describe(self, name_of: Callable[[Value], str] | None = None) -> str:
        """The tree as LLVM prints it."""
        lines = [f"PostDominatorTree for function: {self.function.name}", "=" * 29 + "-" * 32]
        lines.append("Inorder PostDominator Tree: ")
        lines.append(f"  [1]  <<exit node>> {{0,{2 * len(self.preorder()) + 1}}} [0]")
        return "\n".join(lines + describe_nodes(self, name_of, 1)) + "\n"


def post_dominators(function: Function) -> PostDominatorTree:
    tree = function.analyses.get("post-dominators")
    if not isinstance(tree, PostDominatorTree):
        tree = PostDominatorTree(function)
        function.analyses["post-dominators"] = tree
    return tree
