"""Cuts a stack slot into pieces that no access straddles, and picks the type that each is held in."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from typing import Final, final

from midend.ir.constants import is_zero
from midend.ir.instructions import Alloca, MemoryAccess
from midend.ir.layout import DataLayout, common_alignment
from midend.ir.types import I8, ArrayType, StructType, Type, VectorType, array_type, int_type, vector_type
from midend.passes.scalar.sroa.slices import COPY_OUT, FILL, Slice
from midend.support.budget import Budget

_MOST_PIECES: Final = Budget("sroa.partitions: most pieces", 1024)
_WIDEST_PACKED_INTEGER: Final = 16
# In bytes. A conversion may go through one integer of all the bits, which the reader must take.
_LARGEST_CONVERTED: Final = 8192


@final
class Piece:
    def __init__(self, slot: Alloca, start: int, end: int) -> None:
        # The old slot, until the rewriter makes the new.
        self.slot = slot
        self.start = start
        self.end = end
        self.size = end - start
        self.slices: list[Slice] = []
        self.type: Type = array_type(I8, self.size)
        self.promotable = False


def partition(alloca: Alloca, slices: list[Slice]) -> list[Piece]:
    """The pieces, in order. Bytes that nothing reads are in none."""
    cuts = _cuts(slices)
    if not _MOST_PIECES.allows(len(cuts)):
        return [_undivided(alloca, slices)]
    pieces = [Piece(alloca, cuts[index], cuts[index + 1]) for index in range(len(cuts) - 1)]
    for each in slices:
        for index in range(bisect_right(cuts, each.start) - 1, bisect_left(cuts, each.end)):
            pieces[index].slices.append(each)
    needed = [piece for piece in pieces if _is_needed(piece)]
    for piece in needed:
        _choose_type(piece, alloca)
        if not piece.promotable and _loses_alignment(piece, alloca):
            return [_undivided(alloca, slices)]
    return needed


def _undivided(alloca: Alloca, slices: list[Slice]) -> Piece:
    whole = Piece(alloca, 0, alloca.size())
    whole.slices = slices
    if alloca.function.layout.size(alloca.allocated_type) == whole.size:
        whole.type = alloca.allocated_type
    return whole


def _loses_alignment(piece: Piece, alloca: Alloca) -> bool:
    """Whether an atomic or volatile access, which must stay one access, would be misaligned in a slot of its own."""
    kept = common_alignment(alloca.alignment, piece.start)
    for each in piece.slices:
        access = each.user
        if isinstance(access, MemoryAccess) and not access.is_simple:
            needed = min(access.alignment, common_alignment(alloca.alignment, each.start))
            if needed > common_alignment(kept, each.start - piece.start):
                return True
    return False


def _is_needed(piece: Piece) -> bool:
    for each in piece.slices:
        # A plain store is kept until promotion, which turns it into a debug record.
        if each.reads or each.pinned or each.type is not None:
            return True
    return False


def _inside(points: list[int], slices: list[Slice]) -> list[bool]:
    """For each of some sorted offsets, whether it lies strictly within one of the slices."""
    changes = [0] * (len(points) + 1)
    for each in slices:
        changes[bisect_right(points, each.start)] += 1
        changes[bisect_left(points, each.end)] -= 1
    inside: list[bool] = []
    depth = 0
    for index in range(len(points)):
        depth += changes[index]
        inside.append(depth > 0)
    return inside


def _cuts(slices: list[Slice]) -> list[int]:
    points = sorted({each.start for each in slices} | {each.end for each in slices})
    # An integer access is cut only if it is the outermost, so that those of fields stay whole.
    inside = _inside(points, [each for each in slices if each.type is not None])
    for each in slices:
        if each.divisible and each.type is not None:
            each.divisible = not (
                inside[bisect_left(points, each.start)] or inside[bisect_left(points, each.end)]
            )
    inside = _inside(points, [each for each in slices if not each.divisible])
    return [points[index] for index in range(len(points)) if not inside[index]]


def _declared_type(type: Type, start: int, size: int, layout: DataLayout) -> Type | None:
    """The innermost member of a type that is exactly these bytes."""
    found: Type | None = None
    while start >= 0 and start + size <= layout.size(type):
        if start == 0 and layout.store_size(type) == size:
            found = type
        if isinstance(type, ArrayType) and layout.size(type.element) > 0:
            type = type.element
            start %= layout.size(type)
        elif isinstance(type, StructType) and type.elements:
            offsets = layout.offsets(type)
            index = bisect_right(offsets, start) - 1
            start -= offsets[index]
            type = type.elements[index]
        else:
            break
    return found


def is_plain_bits(type: Type, layout: DataLayout) -> bool:
    """Whether a value of this type can be turned into the integer of its bytes, and back."""
    if type.is_int:
        return True
    scalar = type.scalar
    if scalar.is_pointer:
        return layout.is_integral(scalar) and layout.bits(scalar) % 8 == 0
    return (scalar.is_float or scalar.is_int) and layout.bits(type) % 8 == 0


def _fits_lanes(piece: Piece, vector: VectorType, layout: DataLayout) -> bool:
    bits = layout.bits(vector.element)
    for each in piece.slices:
        if (max(each.start, piece.start) - piece.start) * 8 % bits or (
            min(each.end, piece.end) - piece.start
        ) * 8 % bits:
            return False
    return bits % 8 == 0


def _choose_type(piece: Piece, alloca: Alloca) -> None:
    layout = alloca.function.layout
    declared = _declared_type(alloca.allocated_type, piece.start, piece.size, layout)
    if declared is not None:
        piece.type = declared
    whole: list[Type] = []
    uniform = True
    partial = False
    plain = True
    copied = False
    for each in piece.slices:
        if each.pinned:
            return
        partial = partial or each.start > piece.start or each.end < piece.end
        if each.type is not None:
            plain = plain and is_plain_bits(each.type, layout)
            if each.start == piece.start and each.end == piece.end:
                whole.append(each.type)
                uniform = uniform and each.type is whole[0]
            else:
                uniform = False
        elif each.kind == FILL:
            uniform = uniform and is_zero(each.user.operands[1])
        elif each.kind == COPY_OUT:
            copied = True
    # A copy reads every bit of its bytes, and a type such as `i1` does not hold them all.
    if copied and whole and layout.bits(whole[0]) != 8 * piece.size:
        uniform = False
    if whole and uniform and not partial:
        chosen: Type | None = whole[0]
    elif not plain or piece.size > _LARGEST_CONVERTED:
        return
    else:
        if declared is not None and not declared.is_aggregate and is_plain_bits(declared, layout):
            whole.append(declared)
        chosen = _common_type(piece, whole, partial, layout)
    if chosen is not None:
        piece.type = chosen
        piece.promotable = True


def _common_type(piece: Piece, whole: list[Type], partial: bool, layout: DataLayout) -> Type | None:
    for type in whole:
        if isinstance(type, VectorType) and _fits_lanes(piece, type, layout):
            return type
    if [type for type in whole if type.is_vector]:
        for each in piece.slices:
            lane = None if each.type is None else each.type.scalar
            if lane is not None and lane.width >= 8 and 8 * piece.size % lane.width == 0:
                vector = vector_type(lane, 8 * piece.size // lane.width)
                if _fits_lanes(piece, vector, layout):
                    return vector
    if not partial:
        # A pointer first, so that it keeps its provenance where it can.
        for type in whole:
            if type.is_pointer:
                return type
        for type in whole:
            if layout.bits(type) == 8 * piece.size:
                return type
    typed = False
    for each in piece.slices:
        typed = typed or each.type is not None
    if whole or (typed and piece.size <= _WIDEST_PACKED_INTEGER) or layout.is_native_width(8 * piece.size):
        return int_type(8 * piece.size)
    return None
