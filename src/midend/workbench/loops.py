"""Loops and dominators. A view holds a header or a function and asks afresh, so it outlives any analysis."""

from __future__ import annotations

from collections.abc import Iterator

import midend
from midend.cfg import dominators as forward
from midend.cfg import loops as cycles
from midend.cfg import post_dominators as backward
from midend.cfg.loop_metadata import loop_location
from midend.cfg.tree import BlockTree
from midend.ir.debug_info import source_position
from midend.support.errors import IRError, StaleAnalysisError
from midend.workbench import core
from midend.workbench.containers import survivors
from midend.workbench.editing import block_in, check_inside, defined
from midend.workbench.read_only import ReadOnly
from midend.workbench.views import alive, expect, is_erased, label_of, unwrap, view, view_as


def _block(block: core.Block | None) -> midend.Block | None:
    return None if block is None else view(block)


def view_loop(loop: cycles.Loop) -> Loop:
    return view_as(Loop, loop.header)


def unwrap_loop(loop: object, function: core.Function) -> cycles.Loop:
    found = expect(loop, Loop, "the loop")._now()
    if found.function is not function:
        raise IRError(f"{loop!r} is in {found.function.label()}, not in {function.label()}")
    return found


class Loop(ReadOnly):
    """A natural loop, from `loops`. It follows edits for as long as its header heads a loop."""

    __slots__ = ()
    _core: core.Block

    def _now(self) -> cycles.Loop:
        header = self._core
        loop = cycles.loops(header.function).loop_of(header) if self.exists else None
        if loop is None:
            raise StaleAnalysisError(f"{label_of(header)} no longer heads a loop; test `.exists` first")
        return loop

    @property
    def exists(self) -> bool:
        """Whether its header still heads a loop. If not, every other question raises `StaleAnalysisError`."""
        return not is_erased(self._core) and cycles.loops(self._core.function).is_header(self._core)

    @property
    def function(self) -> midend.Function:
        """The function that it is in."""
        return view(self._now().function)

    @property
    def header(self) -> midend.Block:
        """The block that it is entered by."""
        return view(self._now().header)

    @property
    def parent(self) -> Loop | None:
        """The loop directly around it."""
        parent = self._now().parent
        return None if parent is None else view_loop(parent)

    @property
    def children(self) -> tuple[Loop, ...]:
        """The loops directly inside."""
        return tuple(map(view_loop, self._now().children))

    @property
    def depth(self) -> int:
        """1 for a loop that is in no other."""
        return self._now().depth

    @property
    def blocks(self) -> tuple[midend.Block, ...]:
        """Its blocks and those of inner loops, in reverse post-order: the header is first."""
        return survivors(self._now().blocks)

    @property
    def has_irreducible_cycle(self) -> bool:
        """Whether a cycle that is no loop lies inside, at any depth."""
        return self._now().has_irreducible_cycle

    @property
    def source_position(self) -> tuple[str, int, int] | None:
        """The file, line and column at which debug information says that it begins."""
        location = loop_location(self._now())
        return None if location is None else source_position(location)

    def own_blocks(self) -> tuple[midend.Block, ...]:
        """The blocks that are in no inner loop."""
        return survivors(self._now().own_blocks())

    def preheader(self) -> midend.Block | None:
        """The only block outside that leads to the header, if it leads nowhere else."""
        return _block(self._now().preheader())

    def latch(self) -> midend.Block | None:
        """The block that all back edges come from."""
        return _block(self._now().latch())

    def exiting_blocks(self) -> tuple[midend.Block, ...]:
        """The blocks inside with an edge that leaves. See also `ScalarEvolution.abnormal_exits`."""
        return survivors(self._now().exiting_blocks())

    def exit_blocks(self) -> tuple[midend.Block, ...]:
        """The blocks outside that an edge from inside leads to."""
        return survivors(self._now().exit_blocks())

    def contains(self, block: midend.Block) -> bool:
        """Whether a block is in it, or in an inner loop."""
        return self._now().contains(block_in(block, self._core.function))

    def is_invariant(self, value: midend.Value) -> bool:
        """Whether a value is defined outside it."""
        check_inside(found := unwrap(value, core.Value, "the value"), self._core.function)
        return self._now().is_invariant(found)

    def __repr__(self) -> str:
        return f"<Loop at {label_of(self._core)}{'' if self.exists else ' (gone)'}>"


class Loops(ReadOnly):
    """The loops of a function, from `loops`. Iterating gives each before its children, and skips one that is gone."""

    __slots__ = ()
    _core: core.Function

    def _now(self) -> cycles.LoopForest:
        return cycles.loops(alive(self._core))

    @property
    def top_level(self) -> tuple[Loop, ...]:
        """Those that are in no other."""
        return tuple(map(view_loop, self._now().top_level))

    @property
    def has_irreducible_cycle(self) -> bool:
        """Whether the function has a cycle with two ways in, which is no loop."""
        return self._now().has_irreducible_cycle

    def inner_first(self) -> tuple[Loop, ...]:
        """Each loop after its children."""
        return tuple(map(view_loop, self._now().inner_first()))

    def loop_of(self, block: midend.Block) -> Loop | None:
        """The innermost loop that holds a block."""
        loop = self._now().loop_of(block_in(block, self._core))
        return None if loop is None else view_loop(loop)

    def __iter__(self) -> Iterator[Loop]:
        return (loop for loop in list(map(view_loop, self._now().outer_first())) if loop.exists)

    def __len__(self) -> int:
        return len(self._now())

    def __getitem__(self, index: int) -> Loop:
        return view_loop(self._now().outer_first()[expect(index, int, "the index")])

    def __repr__(self) -> str:
        return f"<Loops of {self._core.label()}: {', '.join(loop.header.label() for loop in self) or 'none'}>"


class DominatorTree(ReadOnly):
    """From `dominators` or `post_dominators`. It follows edits. Every block dominates an unreachable one."""

    __slots__ = ()
    _core: tuple[core.Function, bool]

    def _now(self) -> BlockTree:
        function, is_forward = self._core
        return (forward.dominators if is_forward else backward.post_dominators)(alive(function))

    def dominates(
        self, first: midend.Block | midend.Value, second: midend.Block | midend.Instruction
    ) -> bool:
        """Whether a block dominates another, or itself; or whether a value may be used just before an instruction."""
        function, tree = self._core[0], self._now()
        if isinstance(first, midend.Block) or not isinstance(tree, forward.DominatorTree):
            return tree.dominates(block_in(first, function), block_in(second, function))
        value, at = unwrap(first, core.Value, "the value"), unwrap(second, core.Instruction, "the place")
        check_inside(value, function)
        check_inside(at, function)
        return tree.value_dominates(value, at)

    def immediate(self, block: midend.Block) -> midend.Block | None:
        """A block's parent in the tree; None for a root, and for an unreachable block."""
        return _block(self._now().immediate(block_in(block, self._core[0])))

    def children(self, block: midend.Block) -> tuple[midend.Block, ...]:
        """The blocks whose parent it is."""
        return survivors(self._now().children(block_in(block, self._core[0])))

    def nearest_common(self, first: midend.Block, second: midend.Block) -> midend.Block | None:
        """The deepest block that dominates both."""
        function = self._core[0]
        return _block(self._now().nearest_common(block_in(first, function), block_in(second, function)))

    def __iter__(self) -> Iterator[midend.Block]:
        """The reachable blocks, each before those that it dominates."""
        return iter(survivors(self._now().preorder()))

    def __repr__(self) -> str:
        return f"<DominatorTree{'' if self._core[1] else ' (post)'} of {self._core[0].label()}>"


def loops(function: midend.Function) -> Loops:
    """The natural loops, outer ones first."""
    return view_as(Loops, defined(function))


def dominators(function: midend.Function) -> DominatorTree:
    """The dominator tree."""
    return view_as(DominatorTree, (defined(function), True))


def post_dominators(function: midend.Function) -> DominatorTree:
    """The post-dominator tree. It knows only edges, so a call that may not return is no exit to it."""
    return view_as(DominatorTree, (defined(function), False))
