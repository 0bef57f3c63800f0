"""Blocks, and edits of the edges between them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from types import TracebackType
from typing import Any

import midend
from midend.edit import cloning
from midend.ir import cfg_edit
from midend.ir import opcodes as op
from midend.support.errors import IRError
from midend.text.printer import print_value
from midend.workbench import core
from midend.workbench.containers import survivors
from midend.workbench.editing import (
    block_in,
    drop_unreachable_blocks,
    editing,
    editing_edges,
    finished,
    transaction,
)
from midend.workbench.making import as_name
from midend.workbench.read_only import ReadOnly
from midend.workbench.values import rename_local
from midend.workbench.views import alive, as_html, is_erased, label_of, unwrap, view


class Block(ReadOnly):
    """A basic block; `Function.add_block` makes one. Iterating gives its instructions, and `str` its IR."""

    __slots__ = ()
    _core: core.Block

    @property
    def name(self) -> str:
        """Without `%`; empty if it has none. It may be assigned."""
        return self._core.name

    @name.setter
    def name(self, name: str) -> None:
        rename_local(self._core, as_name(name))

    @property
    def erased(self) -> bool:
        """Whether it is gone, as it is once nothing reaches it."""
        return is_erased(self._core)

    @property
    def function(self) -> midend.Function:
        """The function that it is in."""
        return view(alive(self._core).function)

    @property
    def instructions(self) -> tuple[midend.Instruction, ...]:
        """Those that are in it now. Iterating skips one that has been erased by its turn."""
        return survivors(alive(self._core).instructions)

    @property
    def terminator(self) -> midend.Instruction:
        """Its last instruction. It raises if the block is not finished."""
        return view(alive(self._core).terminator)

    @property
    def is_terminated(self) -> bool:
        """Whether it has its terminator yet."""
        return alive(self._core).is_terminated

    @property
    def predecessors(self) -> tuple[Block, ...]:
        """The source of each edge that comes in, so a block may repeat."""
        return survivors(alive(self._core).predecessors)

    @property
    def successors(self) -> tuple[Block, ...]:
        """The target of each edge that goes out, so a block may repeat."""
        return survivors(alive(self._core).successors)

    def phis(self) -> tuple[midend.Instruction, ...]:
        """The phis that it starts with."""
        return survivors(alive(self._core).phis())

    def insertion_point(self) -> midend.Instruction | None:
        """The first instruction that code may be put before; None in the block of a `catchswitch`."""
        found = alive(self._core).insertion_point()
        return None if found is None else view(found)

    def address(self) -> midend.Constant:
        """Its `blockaddress`, for `Builder.indirectbr`."""
        block = alive(self._core)
        if block.is_entry:
            raise IRError("the entry block has no address")
        editing(block.function)
        return view(block.take_address())

    def label(self) -> str:
        """How it is written as an operand: `%loop` or `%7`."""
        return label_of(self._core)

    def __iter__(self) -> Iterator[midend.Instruction]:
        """The instructions that are here now and still here at their turn, so edits do no harm."""
        return (view(each) for each in alive(self._core))

    def __str__(self) -> str:
        return f"{self.label()} (erased)" if self.erased else print_value(self._core)

    def __repr__(self) -> str:
        return f"<Block {self.label()}{' (erased)' if self.erased else ''}>"

    def _repr_html_(self) -> str:
        return as_html(str(self))


@contextmanager
def _edges_open(function: core.Function) -> Iterator[None]:
    with transaction(function.module):
        editing(function)
        # Blocks that die stay until the verifier has seen that nothing needs their values.
        function.ranked = False
        with cfg_edit.CfgEdit(function):
            yield
        if not function.edit_depth and not function.erased:
            drop_unreachable_blocks(finished(function))


class CfgEdit:
    """`with CfgEdit(function):` is a scope in which edges may change, in any order.

    When it ends, phis lose the values of edges that are gone, the function is verified, and blocks that nothing
    reaches are erased. If that fails, or the scope raises, the function is put back as it was, with new blocks and
    instructions; in a pass, once the error ends that.

    All this reads the whole function, so put many changes in one scope.
    """

    def __init__(self, function: midend.Function) -> None:
        self._function = unwrap(function, core.Function, "the function")
        self._scopes: list[AbstractContextManager[None]] = []

    def __enter__(self) -> None:
        scope = _edges_open(self._function)
        scope.__enter__()
        self._scopes.append(scope)

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._scopes.pop().__exit__(kind, error, traceback)


def split_block(before: midend.Instruction, name: str = "") -> Block:
    """Move an instruction and all after it to a new block, which the old one branches to. Gives the new one."""
    position, name = unwrap(before, core.Instruction, "the instruction"), as_name(name)
    if position.opcode == op.PHI or position.row.is_pad:
        raise IRError(f"cannot split a block before {label_of(position)}; use `block.insertion_point()`")
    editing(position.function)
    return view(cfg_edit.split_block(position, name))


def split_edge(source: Block, target: Block, name: str = "") -> Block:
    """Put one new block on all the edges from `source` to `target`, and give it."""
    first, name = unwrap(source, core.Block, "the source"), as_name(name)
    second = block_in(target, first.function)
    if not first.edge_count(second):
        raise IRError(f"no edge leads from {label_of(first)} to {label_of(second)}")
    if not cfg_edit.can_redirect(first) or (second.is_terminated and second.is_pad()):
        raise IRError("an edge that unwinds, or that leaves an `indirectbr` or a `callbr`, cannot be split")
    if not second.is_terminated or any(phi.index_of(first) < 0 for phi in second.phis()):
        raise IRError(f"finish {label_of(second)} and its phis before splitting an edge to it")
    editing(first.function)
    return view(cfg_edit.split_edge(first, second, name))


def clone_blocks(blocks: Iterable[Block], suffix: str = ".copy") -> dict[Any, Any]:
    """Copy blocks within their function, and give the copy of each block and instruction, by its original.

    Call it inside a `CfgEdit`, and branch to the copies before that ends. The phis of the blocks that they exit
    to get values for them. Uses that are further away are for `SsaRepair`.
    """
    originals = list(dict.fromkeys(unwrap(block, core.Block, "a block") for block in blocks))
    if len({block.function for block in originals}) != 1:
        raise IRError("give one or more blocks, all of one function")
    suffix = as_name(suffix)
    editing_edges(originals[0].function, "clone blocks")
    for block in originals:
        if any(phi.index_of(block) < 0 for successor in block.successors for phi in successor.phis()):
            raise IRError(f"give the phis after {label_of(block)} their values before cloning it")
    if not cloning.can_clone(originals):
        raise IRError("these blocks hold something that must not be duplicated")
    mapping: dict[core.Value, core.Value] = {}
    cloning.clone_region(originals, mapping, suffix)
    return {view(original): view(copy) for original, copy in mapping.items()}
