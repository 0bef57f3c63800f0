"""Giving a load the value that an earlier instruction put in memory or found there, in whole or in part."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.memory.alias import AliasAnalysis, is_block_operation
from midend.analysis.memory.memory_ssa import LIVE_ON_ENTRY, MemorySSA
from midend.analysis.memory.pointers import Address, initial_value, underlying_object
from midend.cfg.dominators import dominators
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.constants import (
    Constant,
    ConstantInt,
    aggregate,
    const_bytes,
    const_int,
    has_zero,
    is_zero,
    poison,
    undef,
    zero,
)
from midend.ir.deletion import erase_with_operands
from midend.ir.effects import why_pinned
from midend.ir.globals import GlobalVariable
from midend.ir.instruction import Instruction
from midend.ir.instructions import Load, MemoryAccess
from midend.ir.layout import DataLayout
from midend.ir.reporting import PASSED, count, remark, wants_remarks
from midend.ir.schema import metadata as md
from midend.ir.stated_facts import prepare_for_reuse
from midend.ir.types import I32, Type, VectorType, int_type, vector_type, with_scalar
from midend.ir.value import Handle, Value
from midend.simplify.fold import load_from_constant
from midend.support.budget import Budget

_WIDEST_FORWARDED: Final = Budget("edit.forwarding: widest forwarded", 256)
_MOST_EARLIER_LOADS: Final = Budget("edit.forwarding: most earlier loads", 8)


@final
class Available:
    """The bytes of a value from `offset` on; or, if it is `repeated`, its one byte again and again."""

    def __init__(self, value: Value, offset: int = 0, repeated: bool = False) -> None:
        # A handle would keep a constant expression alive, and nothing replaces one meanwhile.
        self.source: Handle | Value = value if isinstance(value, Constant) else value.track()
        self.offset = offset
        self.repeated = repeated
        # The value is an earlier load, whose stated facts the later one never promised.
        self.reloaded = False

    def value(self) -> Value | None:
        return self.source.get() if isinstance(self.source, Handle) else self.source

    def materialize(self, load: Load, before: Instruction) -> Value:
        """The value as the load would give it. Conversions go before an instruction."""
        value = self.value()
        assert value is not None
        if self.reloaded and isinstance(value, Load):
            prepare_for_reuse(value)
        if value.type is load.type:
            return value
        builder = Builder(before=before)
        layout = before.function.layout
        if self.repeated:
            wide = int_type(layout.store_size(load.type) * 8)
            value = builder.resize(value, wide)
            value = builder.mul(value, wide.mask // 255) if wide.width > 8 else value
        return _extract(builder, value, self.offset, load.type, layout)


def _is_plain(type: Type, layout: DataLayout) -> bool:
    """Whether a value of this type can be turned into an integer and back."""
    scalar = type.scalar
    if scalar.is_pointer:
        return layout.is_integral(scalar)
    return scalar.is_int or (scalar.is_float and scalar.text != "ppc_fp128")


def _can_extract(source: Type, offset: int, type: Type, layout: DataLayout) -> bool:
    if not (_is_plain(source, layout) and _is_plain(type, layout)):
        return False
    if isinstance(source, VectorType) and isinstance(type, VectorType) and source.scalable and type.scalable:
        bits = layout.bits(source.element) * source.count
        return offset == 0 and bits % 8 == 0 and bits == layout.bits(type.element) * type.count
    bits = layout.bits(source)
    size = layout.store_size(type)
    if bits <= 0 or bits % 8 or bits > _WIDEST_FORWARDED.size * 8 or size <= 0 or (offset + size) * 8 > bits:
        return False
    lane = layout.bits(type.scalar)
    if source.is_vector and bits != layout.bits(type):
        return lane % 8 == 0 and bits % lane == 0 and offset * 8 % lane == 0
    return True


def _may_spread_poison(load: Instruction, offset: int, type: Type, layout: DataLayout) -> bool:
    """One poison byte spoils a whole lane of a load, so the lanes that are taken from it must be whole."""
    lane = layout.bits(load.type.scalar)
    whole = layout.bits(type.scalar) % lane == 0 and offset * 8 % lane == 0
    return not whole and load.get_metadata(md.NOUNDEF) is None


def _integer_form(type: Type, layout: DataLayout) -> Type:
    return with_scalar(type, int_type(layout.bits(type.scalar))) if type.scalar.is_pointer else type


def _extract(builder: Builder, value: Value, offset: int, type: Type, layout: DataLayout) -> Value:
    value = builder.cast(op.PTRTOINT, value, _integer_form(value.type, layout))
    bits = layout.bits(value.type)
    wanted = layout.bits(type)
    if bits != wanted:
        if value.type.is_vector:
            # By lanes, so that poison in the other lanes stays out of the result.
            lane = _integer_form(type.scalar, layout)
            first = offset * 8 // lane.width
            value = builder.cast(op.BITCAST, value, vector_type(lane, bits // lane.width))
            if isinstance(type, VectorType):
                lanes = [const_int(I32, first + index) for index in range(type.count)]
                value = builder.shuffle(value, poison(value.type), aggregate(with_scalar(type, I32), lanes))
            else:
                value = builder.extract_element(value, first)
        else:
            value = builder.cast(op.BITCAST, value, int_type(bits))
            shift = bits - (offset + layout.store_size(type)) * 8 if layout.big_endian else offset * 8
            value = builder.resize(builder.lshr(value, shift) if shift else value, int_type(wanted))
    return builder.cast(op.INTTOPTR, builder.cast(op.BITCAST, value, _integer_form(type, layout)), type)


def _offset_in(aliases: AliasAnalysis, pointer: Value, address: Address) -> int:
    """How far the address lies after the pointer; negative if before it or not known."""
    start = aliases.address(pointer)
    return address.offset - start.offset if start.base is address.base and start.same_terms(address) else -1


def available_from(
    aliases: AliasAnalysis, source: Instruction, access: MemoryAccess, address: Address
) -> Available | None:
    """What an access of this type and manner would find at the address just after `source`."""
    layout = aliases.layout
    type = access.accessed_type
    if isinstance(source, MemoryAccess):
        if (source.opcode != op.LOAD and source.opcode != op.STORE) or (
            access.ordering and not source.ordering
        ):
            return None
        offset = _offset_in(aliases, source.pointer, address)
        if offset < 0:
            return None
        value = source if source.opcode == op.LOAD else source.operands[0]
        if offset or value.type is not type:
            if isinstance(value, Constant):
                part = _part_of_constant(value, offset, type, layout)
                if part is not None:
                    return Available(part)
            if access.ordering or not _can_extract(value.type, offset, type, layout):
                return None
            if source.opcode == op.LOAD and _may_spread_poison(source, offset, type, layout):
                return None
        available = Available(value, offset)
        available.reloaded = value is source
        return available
    fresh: Value | None = None
    if source is underlying_object(address.base):
        fresh = initial_value(source, type)
    elif isinstance(source, Call):
        if is_block_operation(source):
            return None if access.ordering else _from_block_operation(aliases, source, type, address)
        if source.intrinsic == "lifetime.start" and address.base.opcode == op.ALLOCA:
            fresh = undef(type) if source.operands[source.argument_count - 1] is address.base else None
    return None if fresh is None or not has_zero(type) else Available(fresh)


def _part_of_constant(constant: Constant, offset: int, type: Type, layout: DataLayout) -> Constant | None:
    size = layout.store_size(type)
    if size < 0 or offset + size > layout.store_size(constant.type) or layout.bits(constant.type) % 8:
        return None
    if is_zero(constant) and not constant.type.is_aggregate:
        return zero(type)
    return load_from_constant(constant, offset, type, layout)


def _from_block_operation(
    aliases: AliasAnalysis, call: Call, type: Type, address: Address
) -> Available | None:
    layout = aliases.layout
    length = call.operands[2]
    offset = _offset_in(aliases, call.operands[0], address)
    size = layout.store_size(type)
    if not isinstance(length, ConstantInt) or offset < 0 or size <= 0 or offset + size > length.value:
        return None
    source = call.operands[1]
    found: Constant | None = None
    if not call.intrinsic.startswith("memset"):
        start = aliases.address(source)
        table = start.base
        if isinstance(table, GlobalVariable) and table.is_constant and not start.terms:
            contents = table.definitive_initializer()
            if contents is not None:
                found = load_from_constant(contents, start.offset + offset, type, layout)
    elif is_zero(source):
        found = zero(type)
    elif _WIDEST_FORWARDED.allows(size) and _is_plain(type, layout):
        if not isinstance(source, ConstantInt):
            return Available(source, 0, True)
        found = load_from_constant(const_bytes(bytes([source.value]) * size), 0, type, layout)
    return None if found is None else Available(found)


def plan_forwarding(memory: MemorySSA) -> list[tuple[Load, Available]]:
    """The loads whose value is to be had from one instruction that dominates them."""
    aliases = memory.aliases
    tree = dominators(memory.function)
    plan: list[tuple[Load, Available]] = []
    # By address, in runs of 64 bytes: loads that stay, each dominating the next.
    earlier: dict[object, list[Load]] = {}
    for block in tree.preorder():
        load = block.first
        while load is not None:
            if isinstance(load, Load) and not why_pinned(load):
                address = aliases.address(load.pointer)
                loads = earlier.setdefault((address.origin(), address.offset >> 6), [])
                while loads and not tree.dominates(loads[-1].block, block):
                    loads.pop()
                available = _find_dominating(memory, load, address, loads) if load.is_unordered else None
                if available is None:
                    loads.append(load)
                else:
                    plan.append((load, available))
            load = load.next
    return plan


def _find_dominating(memory: MemorySSA, load: Load, address: Address, loads: list[Load]) -> Available | None:
    clobber = memory.clobber(load)
    if clobber.instruction is not None:
        available = available_from(memory.aliases, clobber.instruction, load, address)
        if available is not None:
            return available
    elif clobber.kind == LIVE_ON_ENTRY and address.base.opcode == op.ALLOCA and has_zero(load.type):
        return Available(undef(load.type))
    for source in reversed(_MOST_EARLIER_LOADS.last(loads)):
        access = memory.access(source)
        if access is None or not memory.dominates(clobber, access.previous):
            break
        available = available_from(memory.aliases, source, load, address)
        if available is not None:
            return available
    return None


def report_load(load: Load) -> None:
    count("Number of loads deleted")
    if wants_remarks():
        remark(PASSED, "LoadElim", load, f"load of type {load.type} eliminated")


def commit_forwarding(plan: list[tuple[Load, Available]]) -> bool:
    """Carry out a plan, and say whether any of its loads was still there."""
    replaced: list[Load] = []
    for load, available in plan:
        if not load.erased and available.value() is not None:
            report_load(load)
            load.replace_all_uses_with(available.materialize(load, load))
            replaced.append(load)
    for load in replaced:
        if not load.erased:
            erase_with_operands(load)
    return len(replaced) > 0
