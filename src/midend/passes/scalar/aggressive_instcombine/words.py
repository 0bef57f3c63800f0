"""Loads and stores of the parts of a word, joined into one."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.constants import ConstantInt
from midend.ir.deletion import erase_with_operands
from midend.ir.effects import effects, why_pinned
from midend.ir.instruction import Instruction
from midend.ir.instructions import Load, MemoryAccess, Store
from midend.ir.reporting import count
from midend.ir.schema.kinds import WRITES
from midend.ir.types import int_type
from midend.ir.value import Value
from midend.passes.scalar.aggressive_instcombine.weights import Weights
from midend.simplify.folding.addresses import strip_offsets
from midend.support.budget import Budget

_LONGEST_STRETCH: Final = Budget("aggressive-instcombine: instructions between the parts of a word", 64)
_WORD_WIDTHS: Final = (16, 32, 64)


def _needs_swap(parts: list[MemoryAccess], shifts: list[int]) -> bool | None:
    """For parts that make up a word, each at its shift in the value: whether its bytes lie in the other order."""
    layout = parts[0].function.layout
    widths = [part.accessed_type.width for part in parts]
    width = sum(widths)
    base, first = strip_offsets(parts[0].pointer, layout)
    if width not in _WORD_WIDTHS or (width == 64 and not layout.is_native_width(width)):
        return None
    position = 0
    rising = falling = True
    for part, bits, shift in zip(parts, widths, shifts):
        other, offset = strip_offsets(part.pointer, layout)
        if (
            other is not base
            or 8 * (offset - first) != position
            or bits % 8
            or not part.is_simple
            or why_pinned(part)
        ):
            return None
        rising = rising and shift == position
        falling = falling and shift == width - position - bits
        position += bits
    if falling if layout.big_endian else rising:
        return False
    return True if (rising or falling) and max(widths) == 8 else None


def _by_address(parts: list[MemoryAccess]) -> list[MemoryAccess]:
    layout = parts[0].function.layout
    return sorted(parts, key=lambda part: strip_offsets(part.pointer, layout)[1])


def _swapped(builder: Builder, word: Value) -> Value:
    return builder.intrinsic("bswap", [word.type], word.type, [word])


def _last_if_undisturbed(parts: list[MemoryAccess]) -> Instruction | None:
    """The last of some loads of one block, if nothing between them writes."""
    first: Instruction = parts[0]
    for part in parts:
        if part.parent is not first.parent:
            return None
        if part.comes_before(first):
            first = part
    left = len(parts)
    instruction: Instruction | None = first
    for _ in range(_LONGEST_STRETCH.size):
        if instruction is None or effects(instruction) & WRITES:
            break
        left -= instruction in parts
        if not left:
            return instruction
        instruction = instruction.next
    return None


def joined_load(root: Instruction, weights: Weights) -> Value | None:
    """Every part is in the result, so poison in any byte made it poison before, too."""
    parts: list[MemoryAccess] = [each for each in weights if isinstance(each, Load) and each.has_one_use()]
    if len(parts) != len(weights):
        return None
    parts = _by_address(parts)
    shifts = [weights[part][0].bit_length() - 1 for part in parts]
    lowest = min(shifts)
    for part, shift in zip(parts, shifts):
        if shift < 0 or weights[part] != [1 << shift + bit for bit in range(part.type.width)]:
            return None
    swap = _needs_swap(parts, [shift - lowest for shift in shifts])
    last = _last_if_undisturbed(parts)
    if swap is None or last is None:
        return None
    type = int_type(sum([part.type.width for part in parts]))
    word: Value = Builder(last).load(type, parts[0].pointer, parts[0].alignment)
    builder = Builder(root)
    word = builder.resize(_swapped(builder, word) if swap else word, root.type)
    count("Number of loads joined", len(parts))
    return builder.shl(word, lowest) if lowest else word


def _slice_of(store: Store) -> tuple[Value, int]:
    """The value that it stores a part of, and the part's shift."""
    whole = store.value.operands[0]
    if whole.opcode == op.LSHR or whole.opcode == op.ASHR:
        shift = whole.operands[1]
        if isinstance(shift, ConstantInt) and shift.value + store.value.type.width <= whole.type.width:
            return whole.operands[0], shift.value
    return whole, 0


def join_stores(first: Store) -> bool:
    """Stores of slices of one value, with only arithmetic between them."""
    whole = _slice_of(first)[0]
    stores = [first]
    instruction = first.next
    while instruction is not None and len(stores) < 8:
        if isinstance(instruction, Store) and instruction.value.opcode == op.TRUNC:
            if _slice_of(instruction)[0] is not whole:
                break
            stores.append(instruction)
        elif effects(instruction):
            break
        instruction = instruction.next
    while len(stores) > 1 and not _join(stores, whole):
        stores.pop()
    return len(stores) > 1


def _join(stores: list[Store], whole: Value) -> bool:
    parts = _by_address([*stores])
    shifts = [_slice_of(part)[1] for part in parts if isinstance(part, Store)]
    lowest = min(shifts)
    swap = _needs_swap(parts, [shift - lowest for shift in shifts])
    width = sum([store.value.type.width for store in stores])
    if swap is None or lowest + width > whole.type.width:
        return False
    builder = Builder(stores[-1])
    word = builder.resize(builder.lshr(whole, lowest) if lowest else whole, int_type(width))
    builder.store(_swapped(builder, word) if swap else word, parts[0].pointer, parts[0].alignment)
    count("Number of stores joined", len(stores))
    for store in stores:
        erase_with_operands(store)
    return True
