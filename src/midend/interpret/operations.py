"""The instructions whose result depends on their operands alone, on whole values: pointers, vectors, aggregates.

A *site* is the instruction or the constant expression that asks. It gives the types and the flags, and is
named as the origin of any poison.
"""

from __future__ import annotations

from typing import final

from midend.interpret import choosers
from midend.interpret.lanes import Lanes, opcode_of
from midend.interpret.memory import Memory
from midend.interpret.shapes import count_members, is_compound, regroup
from midend.interpret.stops import Unsupported
from midend.interpret.values import EXTERNAL, NOTHING, NULL, Pointer, Poison, Undef, members, partly_undef
from midend.ir import opcodes as op
from midend.ir.addressing import walk_indices
from midend.ir.constants import ConstantExpression
from midend.ir.flags import INBOUNDS, NINF, NNAN, NSZ, NUSW, NUW, SAMESIGN, flag_names
from midend.ir.instructions import Compare, GetElementPtr, MemberAccess
from midend.ir.layout import DataLayout
from midend.ir.predicates import is_equality
from midend.ir.types import Type, element_type
from midend.ir.value import Value
from midend.semantics.arithmetic import breaks_float_flags, format_of
from midend.support.integers import fits_signed, mask, to_signed


@final
class Term:
    """One index of a GEP, which adds `scale` times operand `position`; or just `scale`, if that is 0."""

    def __init__(self, position: int, scale: int, width: int) -> None:
        self.position = position
        self.scale = scale
        self.width = width


def address_terms(site: Value, layout: DataLayout) -> list[Term]:
    assert isinstance(site, (GetElementPtr, ConstantExpression))
    type = site.source_type
    assert type is not None
    steps: list[tuple[int, int]] = []
    if walk_indices(type, site.operands, layout, steps, False) is None:
        raise Unsupported(f"the size of {type} is not known")
    return [
        Term(position, scale, site.operands[position].type.width if position else 64)
        for position, scale in steps
    ]


def lane_of(operands: list[object], index: int) -> list[object]:
    """One lane of each operand. A scalar serves every lane."""
    return [operand[index] if isinstance(operand, list) else operand for operand in operands]


@final
class Operations:
    def __init__(self, layout: DataLayout, memory: Memory, lanes: Lanes) -> None:
        self.layout = layout
        self.memory = memory
        self.lanes = lanes

    def evaluate(self, site: Value, operands: list[object]) -> object:
        """An arithmetic instruction, a `freeze`, or an intrinsic that works lane by lane."""
        opcode = opcode_of(site)
        if opcode == op.FREEZE:
            return self.freeze(site, operands[0], site.type)
        if opcode == op.BITCAST:
            return self.reinterpret(operands[0], site.operands[0].type, site.type)
        if opcode == op.SELECT:
            return self.apply_float_flags(site, self._select(site, operands, site.type), site.type)
        if isinstance(site, MemberAccess):
            return _access_member(operands, site.indices)
        if op.ROWS[opcode].moves_lanes:
            return self._rearrange(site, opcode, operands)
        if site.type.is_vector:
            count = count_members(site.type)
            return [self._scalar(site, opcode, lane_of(operands, index)) for index in range(count)]
        return self._scalar(site, opcode, operands)

    def _scalar(self, site: Value, opcode: int, operands: list[object]) -> object:
        if opcode == op.GETELEMENTPTR:
            return self.offset(site, address_terms(site, self.layout), operands)
        if op.ROWS[opcode].is_reinterpretation:
            return self._cast_pointer(site, opcode, operands[0])
        if isinstance(site, Compare) and site.operands[0].type.scalar.is_pointer:
            self._note_comparison(site, operands[0], operands[1])
            operands = [each.address if isinstance(each, Pointer) else each for each in operands]
        return self.lanes.apply(site, operands, site.type.width)

    def freeze(self, site: Value, value: object, type: Type) -> object:
        if isinstance(value, list):
            return [
                self.freeze(site, member, element_type(type, index)) for index, member in enumerate(value)
            ]
        if isinstance(value, Poison):
            bits = self.lanes.choose(choosers.FREEZE, 1 << max(self.layout.bits(type), 0), site)
        elif isinstance(value, Undef):
            bits = self.lanes.pick(value, site, choosers.FREEZE)
        else:
            return value
        return Pointer(NOTHING, bits) if type.is_pointer else bits

    def reinterpret(self, value: object, source: Type, target: Type) -> object:
        if source.width == target.width and source.is_vector == target.is_vector:
            return value
        lanes = value if isinstance(value, list) else [value]
        if not source.scalar.is_pointer:
            if not source.width or not target.width:
                raise Unsupported(f"a bitcast from {source} to {target} cannot be run")
            lanes = regroup(lanes, source.width, target.width, self.layout.big_endian)
        return lanes if target.is_vector else lanes[0]

    def apply_float_flags(self, site: Value, value: object, type: Type) -> object:
        """The fast-math flags of a `select`, a `phi` or a call, which speak of the result."""
        if not site.flags & (NNAN | NINF | NSZ):
            return value
        if isinstance(value, list):
            return [
                self.apply_float_flags(site, each, element_type(type, at)) for at, each in enumerate(value)
            ]
        form = format_of(type)
        if form is None or isinstance(value, (Poison, Pointer)):
            return value
        if isinstance(value, Undef):
            if self.lanes.generous:
                return Poison(site, "a fast-math flag on undef")
            return value
        assert isinstance(value, int)
        if breaks_float_flags(site.flags, value, form):
            return Poison(site, f"a value that breaks '{' '.join(flag_names(site.flags & (NNAN | NINF)))}'")
        if site.flags & NSZ and form.is_zero(value) and self.lanes.choose(choosers.FLOAT, 2, site):
            return form.negate(value)
        return value

    def _select(self, site: Value, operands: list[object], type: Type) -> object:
        condition = operands[0]
        if isinstance(condition, int):
            return operands[1] if condition else operands[2]
        if is_compound(type):
            if isinstance(condition, Undef) and not self.lanes.generous:
                return operands[1] if self.lanes.pick(condition, site) else operands[2]
            count = count_members(type)
            return [self._select(site, lane_of(operands, at), element_type(type, at)) for at in range(count)]
        if isinstance(condition, Undef):
            return self.lanes.either(site, condition, operands[1], operands[2], self.layout.bits(type))
        return condition

    def _rearrange(self, site: Value, opcode: int, operands: list[object]) -> object:
        vector = members(operands[0])
        if opcode == op.SHUFFLEVECTOR:
            both = vector + members(operands[1])
            unpicked = Poison(site, "a poison lane of a shuffle's mask")
            return [both[index] if isinstance(index, int) else unpicked for index in members(operands[2])]
        index = operands[-1]
        if isinstance(index, Undef) and not self.lanes.generous:
            index = self.lanes.pick(index, site)
        if isinstance(index, int) and index < len(vector):
            if opcode == op.EXTRACTELEMENT:
                return vector[index]
            return [*vector[:index], operands[1], *vector[index + 1 :]]
        poison = index.spread() if isinstance(index, Poison) else Poison(site, "a lane index out of range")
        return poison if opcode == op.EXTRACTELEMENT else [poison] * len(vector)

    # Pointers

    def _cast_pointer(self, site: Value, opcode: int, value: object) -> object:
        width = self.layout.bits(site.type.scalar)
        if isinstance(value, Poison):
            return value.spread()
        if isinstance(value, Undef):
            value = partly_undef(width, value.bits & mask(width), value.free & mask(width))
        if isinstance(value, int):
            if not site.type.scalar.is_pointer:
                return value
            return Pointer(None, value & mask(width)) if value & mask(width) else NULL
        if not isinstance(value, Pointer):
            return value
        if opcode == op.ADDRSPACECAST:
            return Pointer(value.target, value.address & mask(width), value.loan)
        if opcode == op.PTRTOINT:
            self.memory.expose(value)
        else:
            self.memory.observe(value)
        return value.address & mask(width)

    def _note_comparison(self, site: Compare, left: object, right: object) -> None:
        """Note whether the answer could depend on where objects lie."""
        if not isinstance(left, Pointer) or not isinstance(right, Pointer):
            return
        same_object = left.target is right.target
        if is_equality(site.predicate) and not site.flags & SAMESIGN:
            if same_object or (_is_inside(left, 0) and _is_inside(right, 0)):
                return
        elif same_object and _is_inside(left, 1) and _is_inside(right, 1):
            return
        self.memory.observe(left)
        self.memory.observe(right)

    def offset(self, site: Value, terms: list[Term], operands: list[object]) -> object:
        """One lane of a GEP."""
        for operand in operands:
            if isinstance(operand, Poison):
                return operand.spread()
        generous = self.lanes.generous
        base = operands[0]
        if not isinstance(base, Pointer):
            return Poison(site, "an offset from undef") if generous and terms else base
        indices: list[int] = []
        for term in terms:
            index = operands[term.position] if term.position else 1
            if isinstance(index, Undef):
                if generous:
                    return Poison(site, "an index that is undef")
                index = self.lanes.pick(index, site)
            assert isinstance(index, int)
            indices.append(index)
        return self._checked_offset(site, terms, base, indices)

    def _checked_offset(self, site: Value, terms: list[Term], base: Pointer, indices: list[int]) -> object:
        flags = site.flags
        width = self.layout.index_bits(site.type)
        ones = mask(width)
        target = self.memory.target_of(base)
        # Where the bounds are not known, only a generous run may take the pointer to be outside them.
        bounded = self.lanes.generous or not (
            target.kind == EXTERNAL or (base.target is None and target is NOTHING)
        )
        checks_bounds = flags & INBOUNDS != 0 and bounded and any(indices)
        high_bits = base.address & ~ones
        address = base.address & ones
        total = 0
        broken = 0
        if checks_bounds and not 0 <= base.address - target.address <= target.size:
            broken = INBOUNDS | NUSW
        for term, bits in zip(terms, indices):
            index = to_signed(bits, term.width)
            unsigned = bits if term.width > width else index & ones
            step = to_signed(index & ones, width) * term.scale
            total += step
            if flags & NUSW:
                if not (fits_signed(index, width) and fits_signed(step, width) and fits_signed(total, width)):
                    broken |= flags & (INBOUNDS | NUSW)
                elif not 0 <= address + step <= ones:
                    broken |= flags & (INBOUNDS | NUSW)
            if flags & NUW and (unsigned > ones or address + unsigned * term.scale > ones):
                broken |= NUW
            address = (address + step) & ones
            if checks_bounds and not 0 <= (high_bits | address) - target.address <= target.size:
                broken |= INBOUNDS | NUSW
        if flags & (NUW | NUSW) and not checks_bounds and not 0 <= address - target.address <= target.size:
            self.memory.observe(base)
        if broken:
            return Poison(
                site, f"an offset of {total} from {base}, which breaks '{' '.join(flag_names(broken))}'"
            )
        return Pointer(base.target, high_bits | address, base.loan)


def _is_inside(pointer: Pointer, slack: int) -> bool:
    target = pointer.target
    if target is None or target is NOTHING:
        return pointer.address == 0
    return 0 <= pointer.address - target.address < target.size + slack


def _access_member(operands: list[object], indices: list[int]) -> object:
    path = [operands[0]]
    for index in indices:
        path.append(members(path[-1])[index])
    if len(operands) == 1:
        return path[-1]
    result = operands[1]
    for depth in range(len(indices) - 1, -1, -1):
        copy = members(path[depth]).copy()
        copy[indices[depth]] = result
        result = copy
    return result
