"""Rewrites the uses of a stack slot that `slices` cannot describe into ones that it can."""

from __future__ import annotations

from typing import Final

from midend.analysis.memory.speculation import is_dereferenceable, is_sanitized
from midend.ir import opcodes as op
from midend.ir.block import distinct_blocks
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.constants import FALSE, TRUE, Constant, ConstantInt, const_int, poison
from midend.ir.effects import MAY_LEAVE, WRITES, effects
from midend.ir.flags import INBOUNDS, NUSW
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Alloca, GetElementPtr, Load, MemberAccess, MemoryAccess, Phi
from midend.ir.layout import DataLayout, common_alignment
from midend.ir.stated_facts import keep_metadata
from midend.ir.types import I8, StructType, Type, array_type, element_count, element_type
from midend.ir.value import Value
from midend.passes.scalar.sroa.slices import constant_offset
from midend.support.budget import Budget

_MOST_LEAVES: Final = Budget("sroa.preparation: most leaves", 256)
_LONGEST_SCAN: Final = Budget("sroa.preparation: longest scan", 64)


def slot_and_offset(pointer: Value, layout: DataLayout) -> tuple[Alloca | None, int]:
    """The stack slot that a pointer lies at a constant distance from, if any."""
    offset = 0
    while isinstance(pointer, GetElementPtr):
        step = constant_offset(pointer, layout)
        if step is None:
            break
        offset += step
        pointer = pointer.operands[0]
    return (pointer if isinstance(pointer, Alloca) else None), offset


def prepare(awkward: list[Instruction], queue: dict[Alloca, None]) -> bool:
    """Whether anything changed. Other slots whose uses change are put in the queue."""
    changed = False
    for user in awkward:
        if user.erased:
            continue
        layout = user.function.layout
        if isinstance(user, MemoryAccess):
            changed = _split_aggregate_access(user, layout) or changed
            continue
        if isinstance(user, Call):
            queue[_copy_through_new_slot(user)] = None
            changed = True
            continue
        others = [slot_and_offset(operand, layout)[0] for operand in user.operands]
        if _unfold_index(user) if isinstance(user, GetElementPtr) else _remove_choice(user, layout):
            changed = True
            for other in others:
                if other is not None:
                    queue[other] = None
    return changed


def _copy_through_new_slot(copy: Call) -> Alloca:
    """Make two copies of one within a slot. A wide load and store would let one poison field spoil the rest."""
    destination, source, length = copy.operands[:3]
    assert isinstance(length, ConstantInt)
    written, read = copy.parameter_alignment(0), copy.parameter_alignment(1)
    entry = Builder(copy.function.entry.first_non_phi())
    entry.location = None
    slot = entry.alloca(array_type(I8, length.value), read)
    stem = "memcpy.inline" if copy.intrinsic == "memcpy.inline" else "memcpy"
    builder = Builder(copy)
    builder.memcpy(slot, source, length, (read, read), stem)
    builder.memcpy(destination, slot, length, (written, read), stem)
    copy.erase()
    return slot


def _leaves(type: Type, layout: DataLayout) -> list[tuple[list[int], int, Type]] | None:
    """The path, offset and type of each scalar in an aggregate."""
    leaves: list[tuple[list[int], int, Type]] = []
    pending: list[tuple[list[int], int, Type]] = [([], 0, type)]
    budget = 4 * _MOST_LEAVES.size
    while pending:
        path, offset, type = pending.pop()
        if not type.is_aggregate:
            leaves.append((path, offset, type))
            continue
        budget -= element_count(type)
        if budget < 0:
            return None
        for index in range(element_count(type) - 1, -1, -1):
            member = element_type(type, index)
            step = (
                layout.offsets(type)[index] if isinstance(type, StructType) else index * layout.size(member)
            )
            pending.append(([*path, index], offset + step, member))
    return leaves if _MOST_LEAVES.allows(len(leaves)) else None


def _split_aggregate_access(access: MemoryAccess, layout: DataLayout) -> bool:
    leaves = _leaves(access.accessed_type, layout)
    if leaves is None:
        return False
    builder = Builder(access)
    whole: Value = poison(access.type) if access.opcode == op.LOAD else access.operands[0]
    for path, offset, type in leaves:
        address = builder.offset(access.pointer, offset, INBOUNDS | NUSW)
        alignment = common_alignment(access.alignment, offset)
        if access.opcode == op.LOAD:
            whole = builder.insert_value(whole, builder.load(type, address, alignment), path)
        else:
            builder.store(_member(builder, whole, path), address, alignment)
    if access.opcode == op.LOAD:
        access.replace_with(whole)
    else:
        access.erase()
    return True


def _member(builder: Builder, aggregate: Value, path: list[int]) -> Value:
    source = aggregate
    for _ in range(_LONGEST_SCAN.size):
        if not isinstance(source, MemberAccess) or source.opcode != op.INSERTVALUE:
            break
        if source.indices == path:
            return source.operands[1]
        if source.indices == path[: len(source.indices)]:
            break
        source = source.operands[0]
    else:
        _LONGEST_SCAN.run_out()
    return builder.extract_value(source, path)


def _unfold_index(address: GetElementPtr) -> bool:
    """`gep p, (select c, 1, 2)` is `select c, (gep p, 1), (gep p, 2)`."""
    choice = address.operands[-1]
    indices: list[Value] = choice.operands[1:] or [const_int(choice.type, 1), const_int(choice.type, 0)]
    for operand in address.operands[1:-1] + indices:
        if operand.opcode != op.CONSTANT_INT:
            return False
    builder = Builder(address)
    arms = [builder.insert(address.clone([*address.operands[:-1], arm])) for arm in indices]
    address.replace_with(builder.select(choice.operands[0], arms[0], arms[1]))
    return True


def _remove_choice(choice: Instruction, layout: DataLayout) -> bool:
    """Get rid of a phi or a select of pointers."""
    only = choice.unique_value() if isinstance(choice, Phi) else _decided_arm(choice)
    if only is not None or not choice.has_uses():
        if only is not None:
            choice.replace_all_uses_with(only)
        choice.erase()
        return True
    users = instruction_users(choice)
    for user in users:
        if isinstance(user, GetElementPtr) and user.type is choice.type:
            if constant_offset(user, layout) is None or not _can_push_address(choice, layout):
                return False
        elif not (isinstance(user, Load) and user.is_simple and _can_push_load(choice, user, layout)):
            return False
    for user in users:
        user.replace_with(_push_through(choice, user))
    choice.erase()
    return True


def _decided_arm(select: Instruction) -> Value | None:
    if select.operands[0] is TRUE or select.operands[1] is select.operands[2]:
        return select.operands[1]
    return select.operands[2] if select.operands[0] is FALSE else None


def _can_push_address(choice: Instruction, layout: DataLayout) -> bool:
    if not isinstance(choice, Phi):
        return True
    for value, block in zip(choice.operands, choice.blocks):
        fixed = isinstance(value, Constant) or value.opcode == op.ARGUMENT
        if (
            not fixed
            and slot_and_offset(value, layout)[0] is None
            or block.terminator.opcode == op.CATCHSWITCH
        ):
            return False
    return True


def _is_readable(pointer: Value, load: Load, at: Instruction, layout: DataLayout) -> bool:
    if is_sanitized(load.function):
        return False
    return is_dereferenceable(pointer, layout.store_size(load.type), load.alignment, layout, at)


def _can_push_load(choice: Instruction, load: Load, layout: DataLayout) -> bool:
    if not isinstance(choice, Phi):
        return _is_readable(choice.operands[1], load, load, layout) and _is_readable(
            choice.operands[2], load, load, layout
        )
    if load.parent is not choice.parent:
        return False
    between = 0
    earlier = load.previous
    for _ in range(_LONGEST_SCAN.size):
        if earlier is None or earlier.opcode == op.PHI:
            break
        between |= effects(earlier)
        earlier = earlier.previous
    else:
        return False
    if between & WRITES:
        return False
    for value, block in zip(choice.operands, choice.blocks):
        end = block.terminator
        if end.opcode != op.BR and end.opcode != op.SWITCH:
            return False
        certain = len(block.successors) == 1 and not between & MAY_LEAVE
        if not certain and not _is_readable(value, load, end, layout):
            return False
    return True


def _applied(user: Instruction, pointer: Value, position: Instruction) -> Instruction:
    copy = user.clone([pointer, *user.operands[1:]])
    keep_metadata(copy, 0)
    copy.name = user.name and user.name + ".speculated"
    copy.insert_before(position)
    return copy


def _push_through(choice: Instruction, user: Instruction) -> Value:
    """Apply a load or a GEP to each pointer that may be chosen, and choose among the results."""
    if not isinstance(choice, Phi):
        if_true = _applied(user, choice.operands[1], user)
        if_false = _applied(user, choice.operands[2], user)
        return Builder(user).select(choice.operands[0], if_true, if_false)
    results: dict[Value, Value] = {}
    for block in distinct_blocks(choice.blocks):
        results[block] = _applied(user, choice.value_from(block), block.terminator)
    merged = Builder(choice).phi(user.type)
    for block in choice.blocks:
        merged.add_incoming(results[block], block)
    return merged
