"""Saying why a loop is left alone, in the terms of its source."""

from __future__ import annotations

from midend.analysis.dependence.tree import Node
from midend.analysis.memory.pointers import underlying_object
from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.debug_info import position_in_caller
from midend.ir.instruction import Instruction
from midend.ir.instructions import MemoryAccess
from midend.ir.metadata import MetadataNode
from midend.ir.value import Value


class Declined(Exception):
    """The one thing that stops a change. Nothing has been edited."""


def line_of(location: MetadataNode | None) -> str:
    """` at a.c:12`, or nothing."""
    file, line, _ = position_in_caller(location)
    return f" at {file.rpartition('/')[2]}:{line}" if line else ""


def place_of(value: Value) -> str:
    """`the store at a.c:12`; with no debug information, by its name, its block or what it accesses."""
    if not isinstance(value, Instruction):
        return value.label()
    what = "branch" if value.row.is_branch else value.opname
    if isinstance(value, Call) and value.callee.name:
        what = f"call of {value.callee.label()}"
    line = line_of(value.location)
    if line or value.parent is None:
        return f"the {what}{line}"
    if value.name:
        return f"the {what} {value.label()}"
    if value.block.name:
        return f"the {what} in {value.block.label()}"
    base = underlying_object(value.pointer) if isinstance(value, MemoryAccess) else value
    return f"the {what} through {base.label()}" if base.name or base.opcode == op.ARGUMENT else f"the {what}"


def loop_name(node: Node) -> str:
    header = node.loop.header
    place = f" at {header.label()}" if header.name else f" at depth {node.loop.depth}"
    return f"the loop{line_of(node.location) or place}"
