"""How `!llvm.loop` follows edits of the CFG. It stands on the branches of a loop's back edges, and nowhere else."""

from __future__ import annotations

from midend.ir.block import Block
from midend.ir.instruction import Instruction
from midend.ir.metadata import MetadataNode
from midend.ir.schema import metadata as md


def loop_identity(terminator: Instruction) -> MetadataNode | None:
    return terminator.get_metadata(md.LOOP)


def set_loop_identity(terminator: Instruction, identity: MetadataNode | None) -> None:
    terminator.set_metadata(md.LOOP, identity)


def pass_loop_identity(old: Instruction, new: Instruction) -> None:
    """`new` takes over the back edge of `old`."""
    set_loop_identity(new, loop_identity(old))


def leave_loop_identity(terminator: Instruction, kept: list[Block]) -> None:
    """Drop `!llvm.loop` if the back edge may not be among the edges that are kept.

    On another edge, its `mustprogress` could come to be read as the promise of the loop around.
    """
    if loop_identity(terminator) is not None:
        staying = set(kept)
        for target in terminator.successors:
            # A header dominates its latch, so it does not rank higher.
            if target.rank <= terminator.block.rank and target not in staying:
                set_loop_identity(terminator, None)


def joint_loop_identity(first: Block, second: Block) -> MetadataNode | None:
    """The `!llvm.loop` for a terminator that takes over the edges of both blocks.

    Back edges to one header that disagree come from different source loops, so neither speaks for both.
    """
    mine = loop_identity(first.terminator)
    theirs = loop_identity(second.terminator)
    if mine is theirs:
        return mine
    if mine is not None and theirs is not None:
        return None
    for target in first.successors:
        if target.rank <= first.rank and second.edge_count(target):
            return None
    return theirs if mine is None else mine
