"""Saying why a loop is left alone, in the terms of its source."""

from __future__ import annotations

from midend.ir.call import Call
from midend.ir.debug_info import position_in_caller
from midend.ir.instruction import Instruction
from midend.ir.metadata import MetadataNode
from midend.ir.value import Value


class Declined(Exception):
    """The one thing that stops a change. Nothing has been edited."""


def line_of(location: MetadataNode | None) -> str:
    """` at a.c:12`, or nothing."""
    file, line, _ = position_in_caller(location)
    return f" at {file.rpartition('/')[2]}:{line}" if line else ""


def place_of(value: Value) -> str:
    """`the store at a.c:12`; with no debug information, the instruction by its name or its block."""
    if not isinstance(value, Instruction):
        return value.label()
    what = "branch" if value.row.is_branch else value.opname
    if isinstance(value, Call) and value.callee.name:
        what = f"call of {value.callee.label()}"
    line = line_of(value.location)
    if line or value.parent is None:
        return f"the {what}{line}"
    return f"the {what} {value.label()}" if value.name else f"the {what} in {value.block.label()}"
