"""The narrowest lanes in which each integer of a widened loop can be computed.

A step of `bits[step]` bits gets operands that are right in so many low bits. Either its users need no more bits than
that, or its value is known to fit and is extended for them.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.dependence.tree import CARRIED, COMPUTE, COUNTER, Item, Step, flattened
from midend.analysis.facts.values import value_range
from midend.edit.loops.nests.carried import Carried, constant_of, operation_of
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare
from midend.ir.types import Type, int_type

# The low bits of these depend on the low bits of their operands alone.
_LOW_BITS: Final = ("add", "sub", "mul", "and", "or", "xor", "select", "shl", "zext", "sext", "trunc")
_UNSIGNED: Final = ("lshr", "umin", "umax", "udiv", "urem")
_SIGNED: Final = ("ashr", "smin", "smax", "abs")


def _lanes_for(bits: int) -> int:
    return max(8, 1 << (bits - 1).bit_length())


def bits_to_hold(step: Step, signed: bool) -> int:
    value = step.value
    # A phi that stands for a cell serves other loads than the one that it is named after.
    is_cell = step.kind == CARRIED and value.opcode != op.PHI
    if is_cell or (isinstance(value, Instruction) and value.parent is None):
        return step.type.width
    known = value_range(value)
    if known.is_empty:
        return step.type.width
    if signed:
        return 1 + max(max(known.signed_max, 0).bit_length(), max(~known.signed_min, 0).bit_length())
    return known.unsigned_max.bit_length()


@final
class Narrowing:
    """`totals` are steps that must keep their type."""

    def __init__(self, carried: Carried, users: dict[Step, list[Item | None]], totals: set[Step]) -> None:
        node = carried.node
        # Of a comparison, the bits of its operands.
        self.bits: dict[Step, int] = {}
        self.signed: set[Step] = set()
        steps = [each for each in flattened(node.body) if isinstance(each, Step)]
        # What is known of a total does not hold for a lane's share of it.
        kept: set[Step] = {*carried.serial, *totals}
        for selection in carried.selections:
            kept.update([phi.operands[1] for phi in selection.phis])
            kept.update([] if selection.leader is None else [selection.test])
        for reduction in carried.reductions:
            kept.update(reduction.chain)
            # The code generator knows these sums by their full width.
            if reduction.addend is not None and sum_idiom(reduction.addend):
                kept.update([reduction.addend, reduction.addend.operands[0]])
        for step in reversed(steps):
            if step.varies & node.trip.mask and step not in kept and not step.may_trap:
                shown = step.operands[0] if operation_of(step) == "icmp" else step
                if shown.type.is_int and shown.type.width > 8:
                    needed = max([self._needed_by(user, step) for user in users.get(step, [None])])
                    bits = _lanes_for(self._least(step, needed))
                    if bits < shown.type.width:
                        self.bits[step] = bits

    def type_of(self, step: Step) -> Type:
        """Of the lanes that hold it."""
        return int_type(self.bits[step]) if step in self.bits and step.type.width > 1 else step.type

    def _needed_by(self, user: Item | None, step: Step) -> int:
        if not isinstance(user, Step) or user.kind != COMPUTE:
            return step.type.width
        return min(step.type.width, self.bits.get(user, user.type.width if _resizes(user) else 1 << 30))

    def _least(self, step: Step, needed: int) -> int:
        name = operation_of(step)
        full = 1 << 30
        if step.kind == COUNTER:
            return needed
        amount = constant_of(step.operands[1]) if name in ("shl", "lshr", "ashr") else 0
        if amount is None:
            return full
        if name in _LOW_BITS:
            unsigned, signed = bits_to_hold(step, False), bits_to_hold(step, True)
            if _lanes_for(signed) < _lanes_for(unsigned):
                self.signed.add(step)
            return max(min(needed, unsigned, signed), amount + 1)
        model = step.value
        if name == "icmp" and isinstance(model, Compare):
            # Extension with the sign keeps both orders; extension with zeros keeps the unsigned one.
            least = max([bits_to_hold(each, True) for each in step.operands])
            if predicates.is_signed(model.predicate):
                return least
            return min(least, max([bits_to_hold(each, False) for each in step.operands]))
        if name not in _UNSIGNED and name not in _SIGNED:
            return full
        least = max(
            [bits_to_hold(each, name in _SIGNED) for each in step.operands[: 1 if name == "abs" else 2]]
        )
        if name in _SIGNED and name != "abs":
            self.signed.add(step)
        if name == "lshr" or name == "ashr":
            least = max(min(least, needed + amount), amount + 1)
        return least


def _resizes(step: Step) -> bool:
    return operation_of(step) in ("zext", "sext", "trunc")


def sum_idiom(addend: Step) -> str:
    """`differences` for `abs(zext a - zext b)` of bytes, `products` for a product of 16-bit numbers; else empty."""
    name = operation_of(addend)
    if addend.type.width != 32:
        return ""
    if name == "abs" and operation_of(addend.operands[0]) == "sub":
        parts = addend.operands[0].operands
        if all(operation_of(each) == "zext" and each.operands[0].type.width == 8 for each in parts):
            return "differences"
    if name == "mul" and all(_resizes(each) and bits_to_hold(each, True) <= 16 for each in addend.operands):
        return "products"
    return ""
