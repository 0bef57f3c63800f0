"""Loads and stores, within a short stretch of one block. Anything further is for GVN and DSE."""

from __future__ import annotations

from typing import Final

from midend.analysis.memory.alias_tags import keeps_type
from midend.analysis.memory.pointers import is_identified_object
from midend.analysis.memory.speculation import is_dereferenceable, is_sanitized
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.effects import ACCESSES_MEMORY, MAY_LEAVE, OBSERVABLE, WRITES, effects, why_pinned
from midend.ir.instruction import Instruction
from midend.ir.instructions import Load, MemoryAccess, Store
from midend.ir.layout import DataLayout
from midend.ir.schema import metadata as md
from midend.ir.stated_facts import intersect_facts, keep_metadata
from midend.ir.value import Value
from midend.passes.scalar.instcombine.combiner import Combiner
from midend.simplify.folding.addresses import strip_offsets
from midend.support.budget import Budget
from midend.support.integers import to_signed, wrap

_LONGEST_SCAN: Final = Budget("instcombine.memory: longest scan", 8)


def _are_apart(first: MemoryAccess, second: MemoryAccess, layout: DataLayout) -> bool:
    first_base, first_offset = strip_offsets(first.pointer, layout)
    second_base, second_offset = strip_offsets(second.pointer, layout)
    if first_base is not second_base:
        return is_identified_object(first_base) and is_identified_object(second_base)
    first_size = layout.store_size(first.accessed_type)
    second_size = layout.store_size(second.accessed_type)
    if first_size < 0 or second_size < 0:
        return False
    distance = second_offset - first_offset
    if not -128 <= distance < 128:
        # Offsets wrap, so the shorter way round counts.
        width = layout.index_bits(first_base.type)
        distance = to_signed(wrap(distance, width), width)
    return first_size <= distance or second_size <= -distance


def _earlier_access(access: MemoryAccess, layout: DataLayout) -> MemoryAccess | None:
    """A nearby load or store of the same place and type, whose value is still there."""
    pointer = access.pointer
    earlier = access.previous
    for _ in range(_LONGEST_SCAN.size):
        if earlier is None:
            break
        if isinstance(earlier, MemoryAccess):
            if not earlier.is_simple:
                break
            if earlier.pointer is pointer and earlier.accessed_type is access.accessed_type:
                return earlier
            if earlier.opcode == op.STORE and not _are_apart(access, earlier, layout):
                break
        elif not earlier.row.is_pure and effects(earlier) & WRITES:
            break
        earlier = earlier.previous
    else:
        _LONGEST_SCAN.run_out()
    return None


def combine_load(load: Load, combiner: Combiner) -> Value | None:
    if not load.is_simple or why_pinned(load):
        return None
    earlier = _earlier_access(load, combiner.layout)
    if isinstance(earlier, Store):
        return earlier.value
    if earlier is not None:
        intersect_facts(earlier, load)
        return earlier
    use = load.first_use
    if use is not None and use.next is None and use.user.opcode == op.BITCAST:
        return _load_as_cast(load, use.user, combiner)
    return _load_both_arms(load, combiner) if load.pointer.opcode == op.SELECT else None


def _is_plain_bits(value: Value) -> bool:
    """Whether it is a scalar whose bytes in memory are just its bits."""
    return not value.type.is_vector and value.type.width % 8 == 0 and 0 < value.type.width <= 64


def _load_as_cast(load: Load, cast: Value, combiner: Combiner) -> Value | None:
    if not (_is_plain_bits(load) and _is_plain_bits(cast) and isinstance(cast, Instruction)):
        return None
    retyped = Builder(before=load).load(cast.type, load.pointer, load.alignment)
    retyped.metadata = load.metadata
    keep_metadata(retyped, md.RETYPED)
    combiner.replace_uses(cast, retyped)
    combiner.erase(cast)
    combiner.push(retyped)
    return combiner.erase(load)


def _load_both_arms(load: Load, combiner: Combiner) -> Value | None:
    """A load through a select of two places that can both be read is a select of two loads."""
    select = load.pointer
    size = combiner.layout.store_size(load.type)
    if not select.has_one_use() or load.type.is_aggregate or is_sanitized(combiner.function):
        return None
    for arm in select.operands[1:]:
        if not is_dereferenceable(arm, size, load.alignment, combiner.layout, load):
            return None
    builder = Builder(before=load)
    loads = [builder.load(load.type, arm, load.alignment) for arm in select.operands[1:]]
    return builder.select(select.operands[0], loads[0], loads[1])


def combine_store(store: Store, combiner: Combiner) -> Value | None:
    if not store.is_simple:
        return None
    value = store.value
    if value.opcode == op.POISON:
        return combiner.erase(store)
    if value.opcode == op.BITCAST and _is_plain_bits(value) and _is_plain_bits(value.operands[0]):
        return combiner.set_operand(store, 0, value.operands[0])
    earlier = _earlier_access(store, combiner.layout)
    if earlier is not None and (earlier.value if isinstance(earlier, Store) else earlier) is value:
        if keeps_type(earlier, store):
            return combiner.erase(store)
    if isinstance(earlier, Store) and not _is_seen_between(earlier, store):
        combiner.erase(earlier)
        return store
    return None


def _is_seen_between(first: Store, second: Store) -> bool:
    between = first.next
    while between is not None and between is not second:
        if between.opcode != op.STORE and effects(between) & (ACCESSES_MEMORY | MAY_LEAVE | OBSERVABLE):
            return True
        between = between.next
    return False
