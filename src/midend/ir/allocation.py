"""Calls that allocate and release memory."""

from __future__ import annotations

from midend.ir.call import Call
from midend.ir.schema.library import LibraryRow, library_row
from midend.ir.schema.payloads import FREES
from midend.ir.value import Value


def _replaceable_row(call: Call) -> LibraryRow | None:
    """The row of an `operator new` or `delete` that the call may take for the library's.

    One that is defined here is not: the other of the pair may get inlined, and its effects would then stay alone.
    """
    callee = call.called_function
    if callee is None or not call.attributes.function.builtin or not callee.is_declaration:
        return None
    row = library_row(callee.name)
    return row if row is not None and row.is_replaceable else None


def allocator_kinds(call: Call) -> int:
    """The bits of the call's `allockind`, such as `ALLOCATES` and `ZEROED`; none if it must not be assumed."""
    stated = call.stated
    if call.called_function is None or (stated.nobuiltin and not call.attributes.function.builtin):
        return 0
    row = None if stated.allocator else _replaceable_row(call)
    return stated.allocator if row is None else row.allocator


def allocation_family(call: Call) -> str:
    row = _replaceable_row(call)
    return call.stated.family if row is None else row.family


def released_pointer(call: Call) -> Value | None:
    """What the call frees, if that is all that it does."""
    if not allocator_kinds(call) & FREES:
        return None
    for index in range(call.argument_count):
        if call.parameter(index).allocptr:
            return call.operands[index]
    return None if _replaceable_row(call) is None else call.operands[0]


def releases(call: Call, allocation: Call) -> bool:
    """Whether the call frees this allocation, and is of its family, so that the two may go together."""
    return released_pointer(call) is allocation and allocation_family(call) == allocation_family(allocation)
