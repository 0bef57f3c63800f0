"""Whether memory may be read at will, and an instruction run where it did not run. Nothing here is cached."""

from __future__ import annotations

from typing import Final

from midend.analysis.memory.pointers import decompose, source_type_of
from midend.ir import opcodes as op
from midend.ir.addressing import forward_offset
from midend.ir.attributes import ANY_WRITE, AttributeSet
from midend.ir.call import Call
from midend.ir.effects import MARKERS, effects
from midend.ir.function import Argument, Function
from midend.ir.globals import GlobalVariable
from midend.ir.instruction import Instruction
from midend.ir.instructions import Alloca, Load, MemoryAccess
from midend.ir.layout import DataLayout, common_alignment
from midend.ir.value import Value

_LONGEST_CHAIN: Final = 12
_LONGEST_SCAN: Final = 16
_SANITIZERS: Final = ("sanitize_address", "sanitize_hwaddress", "sanitize_thread", "sanitize_memtag")


def _attribute_bytes(attributes: AttributeSet, layout: DataLayout) -> int:
    size = attributes.number("dereferenceable")
    if attributes.has("nonnull") and attributes.has("noundef"):
        size = max(size, attributes.number("dereferenceable_or_null"))
    for name in ("byval", "byref", "sret", "inalloca"):
        type = attributes.type_of(name)
        if type is not None:
            size = max(size, layout.size(type))
    return size


def _metadata_number(load: Load, name: str) -> int:
    node = load.get_metadata(name)
    return 0 if node is None else node.integer(0) or 0


def dereferenceable_bytes(base: Value, layout: DataLayout) -> int:
    """How many bytes from here can be read, by what the value itself states."""
    if isinstance(base, Alloca):
        return max(base.size(), 0)
    if isinstance(base, GlobalVariable):
        return 0 if base.linkage == "extern_weak" else max(layout.size(base.value_type), 0)
    if isinstance(base, Argument):
        return _attribute_bytes(base.attributes, layout)
    if isinstance(base, Call):
        if base.intrinsic == "threadlocal.address" and isinstance(base.operands[0], GlobalVariable):
            return dereferenceable_bytes(base.operands[0], layout)
        callee = base.called_function
        declared = 0 if callee is None else _attribute_bytes(callee.attributes.result, layout)
        return max(declared, _attribute_bytes(base.attributes.result, layout))
    return _metadata_number(base, "dereferenceable") if isinstance(base, Load) else 0


def _base_alignment(base: Value, layout: DataLayout) -> int:
    if isinstance(base, Alloca):
        return base.alignment
    if isinstance(base, GlobalVariable):
        return base.alignment or layout.alignment(base.value_type)
    if isinstance(base, Argument):
        return base.attributes.number("align")
    if isinstance(base, Call):
        stated = base.result_attribute("align")
        return int(stated.argument) if stated is not None and stated.argument.isdigit() else 1
    return _metadata_number(base, "align") if isinstance(base, Load) else 1


def known_alignment(pointer: Value, layout: DataLayout) -> int:
    """A power of two that divides the address, unless the pointer is poison."""
    address = decompose(pointer, layout)
    alignment = common_alignment(max(_base_alignment(address.base, layout), 1), address.offset)
    return common_alignment(alignment, address.stride())


def is_dereferenceable(
    pointer: Value, size: int, alignment: int, layout: DataLayout, at: Instruction | None = None
) -> bool:
    """Whether a load of `size` bytes with this alignment cannot trap: anywhere, or just before `at`."""
    if size < 0:
        return False
    base = pointer
    offset = 0
    for _ in range(_LONGEST_CHAIN):
        type = source_type_of(base)
        if type is None:
            if dereferenceable_bytes(base, layout) >= max(offset + size, 1):
                if common_alignment(max(_base_alignment(base, layout), 1), offset) >= alignment:
                    return True
            break
        # Steps forward that end inside the object never left it, so no flag can make them poison.
        step = forward_offset(type, base.operands, layout)
        if step is None:
            break
        offset += step
        base = base.operands[0]
    return at is not None and _was_just_accessed(pointer, size, alignment, layout, at)


def _was_just_accessed(
    pointer: Value, size: int, alignment: int, layout: DataLayout, at: Instruction
) -> bool:
    earlier = at.previous
    for _ in range(_LONGEST_SCAN):
        if earlier is None:
            break
        if isinstance(earlier, MemoryAccess):
            if not earlier.is_unordered:
                break
            if earlier.pointer is pointer and earlier.alignment >= alignment:
                if layout.store_size(earlier.accessed_type) >= size:
                    return True
        elif isinstance(earlier, Call):
            if earlier.memory_access() & ANY_WRITE and earlier.intrinsic not in MARKERS:
                break  # It may free the object.
        elif earlier.opcode == op.FENCE:
            break
        earlier = earlier.previous
    return False


def is_sanitized(function: Function) -> bool:
    """Whether a sanitizer would report a load that the source did not make."""
    for name in _SANITIZERS:
        if function.has_attribute(name):
            return True
    return False


def is_safe_to_speculate(instruction: Instruction, at: Instruction | None = None) -> bool:
    """Whether running it where it did not run, say before `at`, does no harm.

    The caller sees to the operands, to what a load would read there, and to `drop_facts_for_speculation`.
    """
    if isinstance(instruction, Load):
        function = instruction.function
        if not instruction.is_unordered or is_sanitized(function):
            return False
        size = function.layout.store_size(instruction.type)
        return is_dereferenceable(instruction.pointer, size, instruction.alignment, function.layout, at)
    if instruction.opcode == op.PHI or instruction.opcode == op.ALLOCA or effects(instruction):
        return False
    return not (isinstance(instruction, Call) and instruction.has_attribute("convergent"))
