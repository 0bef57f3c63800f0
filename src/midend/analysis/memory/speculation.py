"""Whether memory may be read at will, and an instruction run where it did not run. Nothing here is cached."""

from __future__ import annotations

from typing import Final

from midend.analysis.memory.lifetimes import may_free, outlasts
from midend.analysis.memory.pointers import decompose, source_type_of
from midend.ir.addressing import forward_offset
from midend.ir.attributes import AttributeSet
from midend.ir.call import Call, intrinsic_of
from midend.ir.effects import SIDE_EFFECTS, effects
from midend.ir.function import Argument, Function
from midend.ir.globals import GlobalVariable
from midend.ir.instruction import Instruction
from midend.ir.instructions import Alloca, Load, MemoryAccess
from midend.ir.layout import DataLayout, common_alignment
from midend.ir.schema import attributes as attr
from midend.ir.schema import metadata as md
from midend.ir.schema.payloads import ARGUMENT_MEMORY as ARGUMENT_MEMORY
from midend.ir.schema.payloads import READ_OTHER as READ_OTHER
from midend.ir.schema.payloads import WRITE_OTHER as WRITE_OTHER
from midend.ir.value import Value
from midend.support.budget import Budget

_LONGEST_CHAIN: Final = Budget("memory.speculation: longest chain", 12)
_LONGEST_SCAN: Final = Budget("memory.speculation: longest scan", 16)


def _attribute_bytes(attributes: AttributeSet, layout: DataLayout) -> int:
    size = attributes.dereferenceable
    if attributes.nonnull and attributes.noundef:
        size = max(size, attributes.dereferenceable_or_null)
    return size if attributes.pointee is None else max(size, layout.size(attributes.pointee))


def _metadata_number(load: Load, name: str) -> int:
    node = load.get_metadata(name)
    return 0 if node is None else node.integer(0) or 0


def dereferenceable_bytes(base: Value, layout: DataLayout) -> int:
    """How many bytes from here can be read when the value is made, by what it states."""
    if isinstance(base, Alloca):
        return max(base.size(), 0)
    if isinstance(base, GlobalVariable):
        return 0 if base.linkage == "extern_weak" else max(layout.size(base.value_type), 0)
    if isinstance(base, Argument):
        return _attribute_bytes(base.attributes, layout)
    if isinstance(base, Call):
        if base.intrinsic == "threadlocal.address" and isinstance(base.operands[0], GlobalVariable):
            return dereferenceable_bytes(base.operands[0], layout)
        return _attribute_bytes(base.result, layout)
    return _metadata_number(base, md.DEREFERENCEABLE) if isinstance(base, Load) else 0


def _base_alignment(base: Value, layout: DataLayout) -> int:
    if isinstance(base, Alloca):
        return base.alignment
    if isinstance(base, GlobalVariable):
        return base.alignment or layout.alignment(base.value_type)
    if isinstance(base, Argument):
        return base.attributes.alignment
    if isinstance(base, Call):
        return base.result.alignment
    return _metadata_number(base, md.ALIGN) if isinstance(base, Load) else 1


def known_alignment(pointer: Value, layout: DataLayout) -> int:
    """A power of two that divides the address, unless the pointer is poison."""
    address = decompose(pointer, layout)
    alignment = common_alignment(max(_base_alignment(address.base, layout), 1), address.offset)
    return common_alignment(alignment, address.stride())


def is_dereferenceable(
    pointer: Value,
    size: int,
    alignment: int,
    layout: DataLayout,
    at: Instruction | None = None,
    is_exact_place: bool = True,
) -> bool:
    """Whether a load of `size` bytes with this alignment cannot trap: anywhere, or just before `at`.

    Unless it `is_exact_place`, also at any place on the way to `at`.
    """
    if size < 0:
        return False
    base = pointer
    offset = 0
    for _ in range(_LONGEST_CHAIN.size):
        type = source_type_of(base)
        if type is None:
            if dereferenceable_bytes(base, layout) >= max(offset + size, 1):
                if common_alignment(max(_base_alignment(base, layout), 1), offset) >= alignment:
                    if (_is_never_freed(base) or outlasts(base, at)) and _may_be_read(base, at):
                        return True
            break
        # Steps forward that end inside the object never left it, so no flag can make them poison.
        step = forward_offset(type, base.operands, layout)
        if step is None:
            break
        offset += step
        base = base.operands[0]
    else:
        _LONGEST_CHAIN.run_out()
    return at is not None and is_exact_place and _was_just_accessed(pointer, size, alignment, layout, at)


def _may_be_read(base: Value, at: Instruction | None) -> bool:
    """Whether the function's own attributes allow it. What they rule out is read only on paths that never run."""
    if isinstance(base, Argument):
        stated = base.attributes
        return stated.byval is not None or (
            base.function.stated.memory & ARGUMENT_MEMORY != 0 and stated.access != 0
        )
    if isinstance(base, GlobalVariable) and not base.is_constant and at is not None and at.parent is not None:
        return at.function.stated.memory & (READ_OTHER | WRITE_OTHER) != 0
    return True


def _is_never_freed(base: Value) -> bool:
    if isinstance(base, Alloca):
        return base.is_static()
    return isinstance(base, GlobalVariable) or intrinsic_of(base) == "threadlocal.address"


def _was_just_accessed(
    pointer: Value, size: int, alignment: int, layout: DataLayout, at: Instruction
) -> bool:
    earlier = at.previous
    for _ in range(_LONGEST_SCAN.size):
        if earlier is None:
            break
        if isinstance(earlier, MemoryAccess) and earlier.is_unordered:
            if earlier.pointer is pointer and earlier.alignment >= alignment:
                if layout.store_size(earlier.accessed_type) >= size:
                    return True
        elif may_free(earlier):
            break
        earlier = earlier.previous
    else:
        _LONGEST_SCAN.run_out()
    return False


def is_sanitized(function: Function) -> bool:
    """Whether a sanitizer would report a load that the source did not make."""
    return function.stated.traits & attr.CHECKS_ACCESSES != 0


def why_unsafe_to_speculate(instruction: Instruction, at: Instruction | None = None) -> str:
    """What harm it could do if it ran where it did not run: before `at`, or with None on the way to its own place."""
    if isinstance(instruction, Load):
        function = instruction.function
        if not instruction.is_unordered or is_sanitized(function):
            return "the load is volatile, atomic or checked by a sanitizer"
        size = function.layout.store_size(instruction.type)
        if is_dereferenceable(
            instruction.pointer,
            size,
            instruction.alignment,
            function.layout,
            at or instruction,
            at is not None,
        ):
            return ""
        return "its address may be invalid"
    found = effects(instruction)
    return "it has side effects" if found & SIDE_EFFECTS else "it may trap" if found else ""
