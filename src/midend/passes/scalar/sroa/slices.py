"""Which bytes of a stack slot each of its uses touches."""

from __future__ import annotations

from typing import Final, final

from midend.edit.promotion import is_assumption_about, is_lifetime_marker
from midend.ir import addressing
from midend.ir import opcodes as op
from midend.ir.attributes import ANY_WRITE
from midend.ir.call import Call
from midend.ir.constants import ConstantInt, is_zero
from midend.ir.instruction import Instruction, as_instruction
from midend.ir.instructions import Alloca, GetElementPtr, Load, MemoryAccess, Store
from midend.ir.layout import DataLayout
from midend.ir.schema import payloads
from midend.ir.types import Type
from midend.ir.value import Value

LOAD: Final = 0
STORE: Final = 1
FILL: Final = 2
COPY_IN: Final = 3
COPY_OUT: Final = 4

_LONGEST_INNER_COPY: Final = 32


@final
class Slice:
    """One access to the bytes from `start` up to `end`. `type` is None for a memory intrinsic."""

    def __init__(self, kind: int, user: Instruction, start: int, end: int, type: Type | None) -> None:
        self.kind = kind
        self.user = user
        self.start = start
        self.end = end
        self.type = type
        # It must remain one access to memory.
        self.pinned = False
        # It may be cut where narrower accesses begin and end.
        self.divisible = type is None

    @property
    def operand(self) -> int:
        """Which operand of the user is the address."""
        return 1 if self.kind == STORE or self.kind == COPY_OUT else 0

    @property
    def reads(self) -> bool:
        return self.kind == LOAD or self.kind == COPY_OUT


@final
class Uses:
    def __init__(self) -> None:
        self.escapes = False
        # It is passed to a call that can only read it.
        self.lent = False
        self.slices: list[Slice] = []
        # Addresses derived from the slot, each after its base.
        self.addresses: list[Instruction] = []
        self.markers: list[Call] = []
        # Accesses that do nothing, or lie outside the slot and so are undefined.
        self.idle: list[Instruction] = []
        # Phis, selects, copies within the slot and accesses of whole aggregates, which `preparation` may get rid of.
        self.awkward: list[Instruction] = []


def constant_offset(address: GetElementPtr, layout: DataLayout) -> int | None:
    return addressing.constant_offset(address.source_type, address.operands, layout)


def find_slices(alloca: Alloca) -> Uses:
    layout = alloca.function.layout
    size = alloca.size()
    half = 1 << (layout.index_bits(alloca.type) - 1)
    found = Uses()
    copies: dict[Instruction, Slice | None] = {}
    pending: list[tuple[Value, int]] = [(alloca, 0)]
    while pending and not found.escapes:
        pointer, offset = pending.pop()
        for use in pointer.uses():
            user = as_instruction(use.user)
            if isinstance(user, Load) or (isinstance(user, Store) and use.index == 1):
                _add_access(found, user, offset, size, layout)
            elif isinstance(user, GetElementPtr) and user.type.is_pointer:
                step = constant_offset(user, layout)
                if step is not None:
                    found.addresses.append(user)
                    pending.append((user, (offset + step + half) % (2 * half) - half))
                elif len(user.operands) <= 3 and _is_either_of_two(user.operands[-1]):
                    found.awkward.append(user)
                else:
                    found.escapes = True
            elif (user.opcode == op.BITCAST or user.opcode == op.ADDRSPACECAST) and user.type.is_pointer:
                found.addresses.append(user)
                pending.append((user, offset))
            elif user.opcode == op.PHI or user.opcode == op.SELECT:
                found.awkward.append(user)
            elif isinstance(user, Call) and is_lifetime_marker(user):
                found.markers.append(user)
            elif is_assumption_about(use):
                continue
            elif isinstance(user, Call) and not user.intrinsic and _only_reads(user, use.index):
                found.lent = True
            elif isinstance(user, Call) and use.index < 2:
                _add_intrinsic(found, user, use.index, offset, size, copies)
            else:
                found.escapes = True
    for each in found.slices:
        if each.pinned and each.user.operands[each.operand].type is not alloca.type:
            found.escapes = True
    return found


def _is_either_of_two(index: Value) -> bool:
    return index.opcode == op.SELECT or (index.opcode == op.ZEXT and index.operands[0].type.width == 1)


def _only_reads(call: Call, index: int) -> bool:
    if index >= call.argument_count:
        return False
    if call.parameter(index).byval is not None:
        return True
    stated = call.parameter(index)
    if stated.any_captures & payloads.CAPTURES_PROVENANCE == payloads.CAPTURES_PROVENANCE:
        return False
    return not stated.access & payloads.WRITE_ARGUMENTS or not call.memory_access() & ANY_WRITE


def _add_access(found: Uses, access: MemoryAccess, offset: int, size: int, layout: DataLayout) -> None:
    type = access.accessed_type
    length = layout.store_size(type)
    if length < 0:
        found.escapes = True
    elif not access.volatile and (length == 0 or offset >= size or offset + length <= 0):
        found.idle.append(access)
    elif type.is_aggregate and access.is_simple:
        found.awkward.append(access)
    elif offset < 0 or offset + length > size or length == 0:
        found.escapes = True
    else:
        piece = Slice(LOAD if access.opcode == op.LOAD else STORE, access, offset, offset + length, type)
        piece.pinned = access.volatile or type.is_aggregate
        piece.divisible = type.is_int and access.is_simple and type.width == 8 * length
        found.slices.append(piece)


def _add_intrinsic(
    found: Uses, call: Call, index: int, offset: int, size: int, copies: dict[Instruction, Slice | None]
) -> None:
    intrinsic = call.intrinsic
    if intrinsic not in ("memset", "memcpy", "memmove", "memcpy.inline", "memset.inline"):
        found.escapes = True
        return
    length = call.operands[2]
    if not isinstance(length, ConstantInt) or not is_zero(call.operands[3]):
        found.escapes = True
    elif length.value == 0:
        if call not in copies:
            found.idle.append(call)
        copies[call] = None
    elif offset < 0 or offset + length.value > size:
        found.escapes = True
    else:
        kind = FILL if intrinsic.startswith("memset") else COPY_IN if index == 0 else COPY_OUT
        piece = Slice(kind, call, offset, offset + length.value, None)
        other = copies.get(call)
        copies[call] = piece
        if other is not None and other.start == offset:
            found.slices.remove(other)
            found.idle.append(call)
            return
        if other is not None and length.value <= _LONGEST_INNER_COPY:
            found.awkward.append(call)
        elif other is not None:
            # A long copy within the slot stays whole, since its two ends would be cut differently.
            piece.pinned = other.pinned = True
            piece.divisible = other.divisible = False
        found.slices.append(piece)
