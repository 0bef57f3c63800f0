"""Gives each piece of a stack slot a slot of its own, and rewrites every access to match.

A promotable piece is only ever loaded and stored whole, as its one type.
"""

from __future__ import annotations

from typing import Final, final

from midend.edit.promotion import drop_assumptions_about
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.constants import const_int, poison, zero
from midend.ir.debug_info import declarations_of, fragment_declaration
from midend.ir.flags import INBOUNDS, NUSW
from midend.ir.instructions import Alloca, MemoryAccess
from midend.ir.layout import common_alignment
from midend.ir.schema import attributes as attr
from midend.ir.types import I32, Type, int_type
from midend.ir.value import Value
from midend.passes.scalar.sroa.packing import Packer
from midend.passes.scalar.sroa.partitions import Piece
from midend.passes.scalar.sroa.preparation import slot_and_offset
from midend.passes.scalar.sroa.slices import COPY_IN, COPY_OUT, FILL, LOAD, STORE, Slice, Uses

_WITHIN: Final = INBOUNDS | NUSW


@final
class Rewriter:
    def __init__(self, alloca: Alloca, pieces: list[Piece]) -> None:
        self.alloca = alloca
        self.pieces = pieces
        self.layout = alloca.function.layout
        # Other slots that were copied to or from, and now have narrower accesses.
        self.touched: list[Alloca] = []

    def rewrite(self, uses: Uses) -> None:
        covered: dict[Slice, list[Piece]] = {each: [] for each in uses.slices}
        for number, piece in enumerate(self.pieces):
            self._make_slot(piece, number, uses.markers)
            for each in piece.slices:
                covered[each].append(piece)
        for each, pieces in covered.items():
            user = each.user
            if each.pinned or (each.type is not None and len(pieces) == 1 and not pieces[0].promotable):
                self._repoint(each, pieces[0])
                continue
            packer = Packer(user)
            if each.kind == LOAD:
                user.replace_with(self._load(each, pieces, packer))
                continue
            for piece in pieces:
                if isinstance(user, Call):
                    self._rewrite_intrinsic(each, user, piece, packer)
                else:
                    self._store(each, piece, packer)
            operands = user.operands.copy()
            user.erase()
            if isinstance(user, Call) and each.kind != FILL:
                self._note_other_end(operands[1 if each.kind == COPY_IN else 0])
        for user in uses.idle:
            if user.has_uses():
                user.replace_all_uses_with(zero(user.type) if user.type.is_aggregate else poison(user.type))
            user.erase()
        for marker in uses.markers:
            marker.erase()
        for address in reversed(uses.addresses):
            drop_assumptions_about(address)
            address.erase()
        drop_assumptions_about(self.alloca)
        self.alloca.erase()

    def _note_other_end(self, pointer: Value) -> None:
        other = slot_and_offset(pointer, self.layout)[0]
        if other is not None:
            self.touched.append(other)

    def _make_slot(self, piece: Piece, number: int, markers: list[Call]) -> None:
        old = self.alloca
        slot = Alloca(piece.type, const_int(I32, 1), common_alignment(old.alignment, piece.start))
        slot.type = old.type
        slot.name = old.name and (old.name if piece.size == old.size() else f"{old.name}.sroa.{number}")
        slot.insert_before(old)
        piece.slot = slot
        for declaration in declarations_of(old):
            record = fragment_declaration(declaration, slot, piece.start, piece.size)
            if record is not None:
                old.add_record(record)
        if not piece.promotable:
            for marker in markers:
                if marker.argument_count == 1 and marker.operands[0] is old:
                    copy = marker.clone([slot, marker.callee])
                    copy.insert_before(marker)

    def _address(self, builder: Builder, piece: Piece, start: int) -> tuple[Value, int]:
        offset = start - piece.start
        return builder.offset(piece.slot, offset, _WITHIN), common_alignment(piece.slot.alignment, offset)

    def _repoint(self, access: Slice, piece: Piece) -> None:
        user = access.user
        address, alignment = self._address(Builder(user), piece, access.start)
        index = access.operand
        user.set_operand(index, address)
        if isinstance(user, Call):
            stated = (
                user.attributes.parameter(index)
                .without_trait(attr.ABOUT_EXTENT)
                .adding(attr.ALIGN, str(alignment))
            )
            user.set_attributes(user.attributes.with_parameter(index, stated))
        elif isinstance(user, MemoryAccess) and not user.ordering:
            user.set_alignment(alignment)

    def _read(self, piece: Piece, start: int, type: Type, packer: Packer) -> Value:
        builder = packer.builder
        if not piece.promotable:
            address, alignment = self._address(builder, piece, start)
            return builder.load(type, address, alignment)
        return packer.extract(
            builder.load(piece.type, piece.slot, piece.slot.alignment), start - piece.start, type
        )

    def _write(self, piece: Piece, start: int, value: Value, packer: Packer) -> None:
        builder = packer.builder
        if not piece.promotable:
            address, alignment = self._address(builder, piece, start)
            builder.store(value, address, alignment)
            return
        if self.layout.store_size(value.type) == piece.size:
            value = packer.convert(value, piece.type)
        else:
            old = builder.load(piece.type, piece.slot, piece.slot.alignment)
            value = packer.insert(old, start - piece.start, value)
        builder.store(value, piece.slot, piece.slot.alignment)

    def _load(self, load: Slice, pieces: list[Piece], packer: Packer) -> Value:
        if len(pieces) == 1:
            return self._read(pieces[0], load.start, load.user.type, packer)
        # Bytes that are copied as an integer spread no poison, but the arithmetic that joins them would.
        is_copy = any(user.opcode == op.STORE for user in load.user.users())
        parts: list[tuple[int, Value]] = []
        for piece in pieces:
            start = max(piece.start, load.start)
            type = int_type(8 * (min(piece.end, load.end) - start))
            part = self._read(piece, start, type, packer)
            parts.append((start - load.start, packer.builder.freeze(part) if is_copy else part))
        return packer.join(load.user.type, parts)

    def _store(self, store: Slice, piece: Piece, packer: Packer) -> None:
        assert store.kind == STORE
        start = max(piece.start, store.start)
        size = min(piece.end, store.end) - start
        value = store.user.operands[0]
        if size != store.end - store.start:
            value = packer.extract(value, start - store.start, int_type(8 * size))
        self._write(piece, start, value, packer)

    def _rewrite_intrinsic(self, access: Slice, call: Call, piece: Piece, packer: Packer) -> None:
        builder = packer.builder
        start = max(piece.start, access.start)
        size = min(piece.end, access.end) - start
        length = const_int(call.operands[2].type, size)
        if access.kind == FILL:
            if piece.promotable:
                self._write(
                    piece, start, packer.fill(call.operands[1], packer.part_type(piece.type, size)), packer
                )
            else:
                address, alignment = self._address(builder, piece, start)
                builder.memset(address, call.operands[1], length, alignment)
            return
        index = 1 if access.kind == COPY_IN else 0
        other = builder.offset(call.operands[index], start - access.start, _WITHIN)
        other_alignment = common_alignment(call.parameter_alignment(index), start - access.start)
        if piece.promotable:
            type = packer.part_type(piece.type, size)
            if access.kind == COPY_IN:
                self._write(piece, start, builder.load(type, other, other_alignment), packer)
            else:
                builder.store(self._read(piece, start, type, packer), other, other_alignment)
            return
        # The slot does not escape, so the two ends cannot overlap, and a `memmove` may become a `memcpy`.
        stem = "memcpy.inline" if call.intrinsic == "memcpy.inline" else "memcpy"
        address, alignment = self._address(builder, piece, start)
        if access.kind == COPY_IN:
            builder.memcpy(address, other, length, (alignment, other_alignment), stem)
        else:
            builder.memcpy(other, address, length, (other_alignment, alignment), stem)


def shadow_pieces(alloca: Alloca, pieces: list[Piece]) -> list[Alloca]:
    """For a slot that calls may read, and so must stay: a promotable copy of each piece, to serve its loads."""
    shadows: list[Alloca] = []
    for piece in pieces:
        accesses = [each for each in piece.slices if each.kind != COPY_OUT]
        exact = [each for each in accesses if each.type is piece.type and each.start == piece.start]
        if not piece.promotable or len(exact) < len(accesses) or not [each for each in exact if each.reads]:
            continue
        shadow = Builder(alloca).alloca(piece.type, 0, alloca.name)
        for each in exact:
            if each.reads:
                each.user.set_operand(0, shadow)
            else:
                Builder(each.user).store(each.user.operands[0], shadow)
        shadows.append(shadow)
    return shadows
