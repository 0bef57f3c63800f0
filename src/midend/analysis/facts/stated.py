"""What attributes and metadata state about a value, whichever of the two forms it comes in."""

from __future__ import annotations

from midend.analysis.facts.query import Query, function_of
from midend.ir.attributes import EMPTY_SET, AttributeSet
from midend.ir.call import Call
from midend.ir.function import Argument
from midend.ir.globals import GlobalVariable
from midend.ir.instruction import Instruction
from midend.ir.instructions import Alloca
from midend.ir.metadata import MetadataNode
from midend.ir.schema import metadata as md
from midend.ir.types import address_space_of
from midend.ir.value import Value
from midend.support.ranges import Range


def stated_attributes(value: Value, query: Query) -> AttributeSet:
    """The attributes of an argument or of a call's result."""
    if isinstance(value, Argument):
        return value.attributes
    return value.result if query.trust_flags and isinstance(value, Call) else EMPTY_SET


def stated_metadata(value: Value, name: str, query: Query) -> MetadataNode | None:
    return value.get_metadata(name) if query.trust_flags and isinstance(value, Instruction) else None


def is_stated_non_null(value: Value, query: Query) -> bool:
    return stated_attributes(value, query).nonnull or stated_metadata(value, md.NONNULL, query) is not None


def is_stated_dereferenceable(value: Value, query: Query) -> bool:
    stated = stated_attributes(value, query)
    return stated.dereferenceable > 0 or stated_metadata(value, md.DEREFERENCEABLE, query) is not None


def is_stated_defined(value: Value, query: Query) -> bool:
    if stated_attributes(value, query).noundef or stated_metadata(value, md.NOUNDEF, query) is not None:
        return True
    return is_stated_dereferenceable(value, query)


def stated_range(value: Value, query: Query) -> Range | None:
    """The range outside which an integer is poison."""
    if isinstance(value, Instruction) and value.metadata is None and not isinstance(value, Call):
        return None
    width = value.type.width
    found: Range | None = None
    node = stated_metadata(value, md.RANGE, query)
    if node is not None:
        for index in range(0, len(node.operands) - 1, 2):
            lower = node.integer(index)
            upper = node.integer(index + 1)
            if lower is None or upper is None:
                return None
            piece = Range.half_open(lower, upper, width)
            found = piece if found is None else found.union(piece)
    bounds = stated_attributes(value, query).range
    if len(bounds) == 2:
        piece = Range.half_open(bounds[0] % (1 << width), bounds[1] % (1 << width), width)
        found = piece if found is None else found.intersect(piece)
    return found


def stated_alignment(value: Value, query: Query) -> int:
    """The alignment that a pointer's own definition gives it."""
    if isinstance(value, Alloca):
        return max(value.alignment, 1)
    if isinstance(value, GlobalVariable):
        return value.alignment or (query.layout.alignment(value.value_type) if value.operands else 1)
    node = stated_metadata(value, md.ALIGN, query)
    return stated_attributes(value, query).alignment or (1 if node is None else node.integer(0) or 1)


def null_is_invalid(pointer: Value) -> bool:
    """Whether no object can lie at the null address of this pointer's address space."""
    if address_space_of(pointer.type) != 0:
        return False
    function = function_of(pointer)
    if function is None:
        return pointer.row.is_constant
    return not function.stated.null_pointer_is_valid


def returned_argument(call: Call) -> Value | None:
    """The argument that has the `returned` attribute."""
    for index in range(call.argument_count):
        if call.operands[index].type is call.type and call.parameter(index).returned:
            return call.operands[index]
    return None
