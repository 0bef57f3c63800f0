"""What attributes and metadata state about a value, whichever of the two forms it comes in."""

from __future__ import annotations

from midend.analysis.facts.query import Query, function_of
from midend.ir import opcodes as op
from midend.ir.attributes import Attribute
from midend.ir.call import Call
from midend.ir.function import Argument
from midend.ir.globals import GlobalVariable
from midend.ir.instruction import Instruction
from midend.ir.instructions import Alloca
from midend.ir.metadata import MetadataNode
from midend.ir.types import address_space_of
from midend.ir.value import Value
from midend.support.ranges import Range


def stated_attribute(value: Value, name: str, query: Query) -> Attribute | None:
    """An attribute of an argument or of a call's result."""
    if isinstance(value, Argument):
        return value.attributes.get(name)
    return value.result_attribute(name) if query.trust_flags and isinstance(value, Call) else None


def stated_metadata(value: Value, name: str, query: Query) -> MetadataNode | None:
    return value.get_metadata(name) if query.trust_flags and isinstance(value, Instruction) else None


def is_stated(value: Value, name: str, query: Query) -> bool:
    """Whether an attribute or an attachment of this name, such as `nonnull`, is present."""
    return stated_attribute(value, name, query) is not None or stated_metadata(value, name, query) is not None


def stated_range(value: Value, query: Query) -> Range | None:
    """The range outside which an integer is poison."""
    if isinstance(value, Instruction) and value.metadata is None and not isinstance(value, Call):
        return None
    width = value.type.width
    found: Range | None = None
    node = stated_metadata(value, "range", query)
    if node is not None:
        for index in range(0, len(node.operands) - 1, 2):
            lower = node.integer(index)
            upper = node.integer(index + 1)
            if lower is None or upper is None:
                return None
            piece = Range.half_open(lower, upper, width)
            found = piece if found is None else found.union(piece)
    attribute = stated_attribute(value, "range", query)
    if attribute is not None:
        words = attribute.argument.replace(",", " ").split()
        if len(words) == 3 and words[1].lstrip("-").isdigit() and words[2].lstrip("-").isdigit():
            piece = Range.half_open(int(words[1]) % (1 << width), int(words[2]) % (1 << width), width)
            found = piece if found is None else found.intersect(piece)
    return found


def stated_alignment(value: Value, query: Query) -> int:
    """The alignment that a pointer's own definition gives it."""
    if isinstance(value, Alloca):
        return max(value.alignment, 1)
    if isinstance(value, GlobalVariable):
        return value.alignment or (query.layout.alignment(value.value_type) if value.operands else 1)
    attribute = stated_attribute(value, "align", query)
    if attribute is not None and attribute.argument.isdigit():
        return int(attribute.argument)
    node = stated_metadata(value, "align", query)
    return 1 if node is None else node.integer(0) or 1


def null_is_invalid(pointer: Value) -> bool:
    """Whether no object can lie at the null address of this pointer's address space."""
    if address_space_of(pointer.type) != 0:
        return False
    function = function_of(pointer)
    if function is None:
        return op.is_constant(pointer.opcode)
    return not function.has_attribute("null_pointer_is_valid")


def returned_argument(call: Call) -> Value | None:
    """The argument that has the `returned` attribute."""
    for index in range(call.argument_count):
        if call.operands[index].type is call.type and call.parameter_attribute(index, "returned") is not None:
            return call.operands[index]
    return None
