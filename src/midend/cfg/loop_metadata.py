"""Loop metadata: the `!llvm.loop` node on the branches of a loop's back edges.

The node is distinct and names itself first. Its other operands are source locations, and options of the form
`!{!"llvm.loop.NAME", arguments...}`. Names here may leave out the `llvm.loop.`.
"""

from __future__ import annotations

from typing import Final

from midend.cfg.loops import Loop
from midend.ir.constants import const_int
from midend.ir.loop_identity import (
    loop_identity,
)
from midend.ir.metadata import Metadata, MetadataNode, MetadataString, ValueMetadata
from midend.ir.types import I32

_PREFIX: Final = "llvm.loop."


def _loop_id(loop: Loop) -> MetadataNode | None:
    """The node that all back edges carry."""
    found: MetadataNode | None = None
    for latch in loop.latches():
        node = loop_identity(latch.terminator)
        if node is None or node.node(0) is not node or (found is not None and node is not found):
            return None
        inner = loop.forest.loop_of(latch)
        if inner is not None and inner is not loop and inner.header in latch.successors:
            return None  # The branch closes an inner loop too, and the node is about that one.
        found = node
    return found


def _find_option(identity: MetadataNode | None, name: str) -> MetadataNode | None:
    if identity is not None:
        spelling = name if name.startswith("llvm.") else _PREFIX + name
        for operand in identity.operands:
            if isinstance(operand, MetadataNode) and operand.string(0) == spelling:
                return operand
    return None


def has_option(loop: Loop, name: str) -> bool:
    """Whether an option such as `mustprogress` is there, and not given as false."""
    option = _find_option(_loop_id(loop), name)
    return option is not None and option.integer(1) != 0


def option_number(loop: Loop, name: str) -> int | None:
    """The argument of an option such as `unroll.count`."""
    option = _find_option(_loop_id(loop), name)
    return None if option is None else option.integer(1)


def parallel_groups(loop: Loop) -> list[Metadata | None]:
    """The access groups between whose members, its front end promises, the loop carries no dependence."""
    option = _find_option(_loop_id(loop), "parallel_accesses")
    # clang says so of every `omp for` with a dynamic schedule too, where trips may well share a thread's own arrays.
    return [] if option is None or not option_number(loop, "vectorize.enable") else option.operands[1:]


def loop_location(loop: Loop) -> MetadataNode | None:
    """Where the loop begins in the source."""
    identity = _loop_id(loop)
    if identity is not None:
        for operand in identity.operands:
            if isinstance(operand, MetadataNode) and operand.kind == "DILocation":
                return operand
    preheader = loop.preheader()
    location = None if preheader is None else preheader.terminator.location
    return loop.header.terminator.location if location is None else location


def derived_id(identity: MetadataNode | None, dropped: list[str], added: list[str]) -> MetadataNode:
    """A new node without the options whose names begin with one of `dropped`, and with those `added`.

    An added option may have a number, as in `isvectorized=1`.
    """
    operands: list[Metadata | None] = [None]
    if identity is not None:
        for operand in identity.operands[1:]:
            name = operand.string(0) if isinstance(operand, MetadataNode) else None
            if name is None or not any(name.startswith(_PREFIX + start) for start in dropped):
                operands.append(operand)
    for option in added:
        word, _, number = option.partition("=")
        parts: list[Metadata | None] = [MetadataString(_PREFIX + word)]
        if number:
            parts.append(ValueMetadata(const_int(I32, int(number))))
        operands.append(MetadataNode(parts))
    node = MetadataNode(operands, True)
    operands[0] = node
    return node
