"""The value of each instruction and intrinsic that touches no memory, on whole vectors and aggregates."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Final

from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.constants import ConstantExpression, ConstantInt, member_of
from midend.ir.flags import INBOUNDS, NUSW, NUW
from midend.ir.instructions import Compare, GetElementPtr, MemberAccess
from midend.ir.types import StructType, Type, element_type
from midend.ir.value import Value
from midend.validate import floats, integers
from midend.validate import terms as t
from midend.validate.floats import Floats
from midend.validate.lanes import ANYTHING, Lane, Lanes, NotModelled, merge_lane, poison_lane, scalars
from midend.validate.objects import Objects
from midend.validate.terms import BOOLEAN, FALSE, Term
from midend.validate.undef import derive, extracted, inserted, may_trap

_REDUCTIONS: Final = {"fmin": "minnum", "fmax": "maxnum", "fminimum": "minimum", "fmaximum": "maximum"}
_INTEGER_REDUCTIONS: Final = ("add", "mul", "and", "or", "xor")
_IDENTITIES: Final = ("expect", "expect.with.probability", "ssa.copy", "start.loop.iterations", "annotation")
_INJECTIVE: Final = ("add", "sub", "xor", "zext", "sext")


@dataclass(frozen=True)
class _BadAddress(t.Defined):
    """That a GEP breaks its flags. The arguments are the owner, the base, and an index for each scale."""

    objects: Objects
    flags: int
    scales: tuple[int, ...]

    def unfold(self, *arguments: Term) -> Term:
        owner, address, *indices = arguments
        width, flags = address.width, self.flags
        total = nothing = t.constant(0, width)
        broken, inside = [], [self.objects.within(owner, address, nothing)]
        for written, scale in zip(indices, self.scales):
            index, size = t.truncate(written, width), t.constant(scale, width)
            offset = t.multiply(index, size)
            for flag in (NUSW, NUW):
                if flags & flag:
                    broken.append(t.negate(t.equal(t.extend(index, written.width, flag == NUSW), written)))
                    broken.append(t.overflows("mul", index, size, flag == NUSW))
            moved = t.add(address, offset)
            if flags & INBOUNDS:
                # No object wraps or fills half of memory, so a step within one cannot wrap but by going back.
                inside.append(self.objects.within(owner, moved, nothing))
                broken.append(t.is_negative(offset) if flags & NUW else FALSE)
            else:
                if flags & NUSW:
                    broken.append(t.overflows("add", total, offset, True))
                    broken.append(
                        t.choose(t.is_negative(offset), t.less(address, moved), t.less(moved, address))
                    )
                broken.append(t.overflows("add", address, offset, False) if flags & NUW else FALSE)
            address, total = moved, t.add(total, offset)
        if flags & INBOUNDS:
            broken.append(t.negate(t.any_of(t.all_of(*map(t.is_zero, indices)), t.all_of(*inside))))
        return t.any_of(*broken)


class Operations:
    """With `widen`, no-wrap flags give 64-bit forms; with `whole_copies`, integers carry provenance."""

    def __init__(self, objects: Objects, float_operations: Floats, widen: bool, whole_copies: bool) -> None:
        self._objects = objects
        self._floats = float_operations
        self._widen = widen
        self._whole_copies = whole_copies

    def width_of(self, scalar: Type) -> int:
        return self._objects.width if scalar.is_pointer else scalar.width

    def poison(self, type: Type) -> Lanes:
        return tuple([poison_lane(self.width_of(scalar), scalar.is_pointer) for scalar in scalars(type)])

    def traps(self, opcode: int, operands: Sequence[Lanes]) -> Term:
        if not op.is_division(opcode):
            return FALSE
        name = op.NAMES[opcode]
        conditions = []
        for left, right in zip(*operands):
            minus_one = t.equal(right.bits, t.constant(-1, right.bits.width))
            may_overflow = name[0] == "s" and (minus_one is not FALSE or right.varies is not FALSE)
            matters = (left, right) if may_overflow else (right,)
            conditions.append(may_trap(integers.division_traps(name, left, right), name, matters))
        return t.any_of(*conditions)

    def evaluate(self, value: Value, opcode: int, operands: Sequence[Lanes]) -> Lanes:
        """An instruction, or a constant expression with this operation."""
        scalars(value.type)
        if opcode == op.GETELEMENTPTR:
            return self._addresses(value, operands)
        if opcode == op.SELECT:
            return self._select(value, *operands)
        if opcode == op.BITCAST:
            return (
                operands[0] if value.type.scalar.is_pointer else self.regroup(operands[0], value.type.width)
            )
        if isinstance(value, MemberAccess):
            return _access_member(value, operands)
        if op.ROWS[opcode].moves_lanes:
            return self._rearrange(value, opcode, operands)
        if not op.is_arithmetic(opcode) or opcode == op.ADDRSPACECAST:
            raise NotModelled(op.NAMES[opcode])
        return tuple([self._lane(value, opcode, lanes) for lanes in zip(*operands)])

    def _lane(self, value: Value, opcode: int, lanes: Lanes) -> Lane:
        name, flags, first = op.NAMES[opcode], value.flags, lanes[0]
        type, operand_type = value.type.scalar, value.operands[0].type.scalar
        if isinstance(value, Compare):
            return self._compare(value, operand_type, *lanes)
        if op.ROWS[opcode].is_integer_binary:
            result = integers.arithmetic(name, flags, first, lanes[1], self._widen)
        elif op.ROWS[opcode].is_resize:
            result = integers.resize(name, flags, first, type.width)
        elif opcode in (op.PTRTOINT, op.PTRTOADDR):
            result = Lane(
                t.extend(first.bits, type.width), first.poison, first.owner if self._whole_copies else None
            )
        elif opcode == op.INTTOPTR:
            result = self.to_pointer(
                Lane(t.extend(first.bits, self._objects.width), first.poison, first.owner)
            )
        else:
            result = self._floats.operation(name, flags, operand_type, type, lanes)
            if opcode == op.UITOFP and flags:
                result = result.poisoned(t.is_negative(first.bits))
        return derive(result, (name, flags, operand_type, type), lanes, name in _INJECTIVE)

    def to_pointer(self, lane: Lane) -> Lane:
        """Give an address with no provenance that of the object which lies there."""
        found = self._objects.from_address(lane.bits)
        return lane._replace(owner=t.choose(t.is_zero(lane.provenance), found, lane.provenance))

    def _compare(self, compare: Compare, type: Type, left: Lane, right: Lane) -> Lane:
        predicate, flags = compare.predicate, compare.flags
        if compare.opcode == op.FCMP:
            return derive(
                self._floats.compare(predicate, flags, type, left, right),
                (predicate, flags, type),
                (left, right),
            )
        result = derive(integers.compare(predicate, flags, left, right), (predicate, flags), (left, right))
        # Against a wholly undefined operand both outcomes occur, unless the other is at an end of the range.
        width = left.bits.width
        lowest = 1 << (width - 1) if predicates.is_signed(predicate) else 0
        for lane in (left, right):
            if lane.shape is not None:
                outcomes = [
                    integers.holds(predicate, *((end, right.bits) if lane is left else (left.bits, end)))
                    for end in (t.constant(lowest, width), t.constant(lowest - 1, width))
                ]
                differ = t.TRUE if predicates.is_equality(predicate) else t.negate(t.equal(*outcomes))
                whole = t.all_of(lane.varies, t.equal(lane.shape, ANYTHING), differ)
                result = result._replace(varies=t.any_of(result.varies, whole))
        return result

    def _select(self, value: Value, conditions: Lanes, first: Lanes, second: Lanes) -> Lanes:
        result = []
        for index, scalar in enumerate(scalars(value.type)):
            condition = conditions[index if len(conditions) > 1 else 0]
            chosen = merge_lane(t.is_set(condition.bits), first[index], second[index])
            lane = self._floats.flagged(chosen, scalar, value.flags).poisoned(condition.poison)
            if condition.varies is not FALSE:
                lane = derive(
                    lane, ("select", value.flags, len(conditions)), (condition, first[index], second[index])
                )
            elif lane != chosen:
                lane = derive(
                    lane, ("selected", value.flags), (Lane(t.to_bit(condition.poison)), chosen), True
                )
            result.append(inserted(lane, 1) if len(conditions) > 1 else lane)
        return tuple(result)

    def regroup(self, lanes: Lanes, width: int) -> Lanes:
        """The same bits, cut into lanes of another width."""
        old = lanes[0].bits.width
        if old == width:
            return lanes
        order = -1 if self._objects.layout.big_endian else 1
        lanes = lanes[::order]
        result = []
        for low in range(0, old * len(lanes), width):
            parts = lanes[low // old : (low + width - 1) // old + 1]
            bits = t.extract(t.concatenate([part.bits for part in parts]), low % old, width)
            lane = Lane(bits, t.any_of(*[part.poison for part in parts]))
            result.append(derive(lane, ("regroup", old, low % old), parts))
        return tuple(result[::order])

    def _rearrange(self, value: Value, opcode: int, operands: Sequence[Lanes]) -> Lanes:
        vector, missing = operands[0], self.poison(value.type.scalar)[0]
        if opcode == op.SHUFFLEVECTOR:
            both = [inserted(extracted(lane), 1) for lane in vector + operands[1]]
            picks = [member_of(value.operands[2], index) for index in range(len(operands[2]))]
            return tuple([both[pick.value] if isinstance(pick, ConstantInt) else missing for pick in picks])
        (index,) = operands[-1]
        wide = t.extend(index.bits, max(index.bits.width, 32))
        bad = t.any_of(index.poison, t.at_most(t.constant(len(vector), wide.width), wide))
        hits = [t.equal(wide, t.constant(position, wide.width)) for position in range(len(vector))]
        if opcode == op.EXTRACTELEMENT:
            lanes = list(map(extracted, vector))
            result = [
                reduce(lambda rest, pair: merge_lane(pair[0], pair[1], rest), zip(hits, lanes), lanes[0])
            ]
        else:
            result = [merge_lane(hit, inserted(operands[1][0], 1), lane) for hit, lane in zip(hits, vector)]
        if bad is FALSE and index.varies is FALSE:
            return tuple(result)
        inputs = [lane for operand in operands for lane in operand]
        return tuple(
            [derive(lane.poisoned(bad), (opcode, position), inputs) for position, lane in enumerate(result)]
        )

    def _addresses(self, value: Value, operands: Sequence[Lanes]) -> Lanes:
        assert isinstance(value, (GetElementPtr, ConstantExpression)) and value.source_type is not None
        if isinstance(value, ConstantExpression) and value.inrange:
            raise NotModelled("inrange")
        count = max(map(len, operands))
        # A scalar that serves every lane is used once, so the lanes do not vary on their own.
        spread = [
            each if len(each) == count else (derive(each[0], "spread", each, True),) * count
            for each in operands
        ]
        return tuple(self._address(value.source_type, value.flags, list(lanes)) for lanes in zip(*spread))

    def _address(self, type: Type, flags: int, lanes: list[Lane]) -> Lane:
        layout, width = self._objects.layout, self._objects.width
        base = lanes[0]
        steps: list[tuple[Term, int]] = []
        for position, index in enumerate(lanes[1:]):
            if position and isinstance(type, StructType):
                steps.append((t.constant(layout.offsets(type)[index.bits.data], width), 1))
                type = type.elements[index.bits.data]
                continue
            if position and type.is_vector and layout.bits(type.scalar) != 8 * layout.size(type.scalar):
                raise NotModelled(f"a GEP into {type}")
            type = element_type(type, 0) if position else type
            if layout.size(type) < 0:
                raise NotModelled(f"a GEP over {type}")
            steps.append((index.extended(max(width, index.bits.width), True), layout.size(type)))
        offsets = tuple([scale if not term.is_constant else (term, scale) for term, scale in steps])
        steps = [step for step in steps if t.is_zero(step[0]) is not t.TRUE]
        address = t.linear(
            width, [(base.bits, 1), *[(t.truncate(term, width), scale) for term, scale in steps]]
        )
        poison = [lane.poison for lane in lanes]
        if flags and steps:
            symbol = _BadAddress(self._objects, flags, tuple([scale for _, scale in steps]))
            arguments = [base.provenance, base.bits, *[term for term, _ in steps]]
            folds = base.provenance.is_constant and all(term.is_constant for term, _ in steps)
            bad = symbol.unfold(*arguments) if folds else None
            poison.append(
                bad if bad is not None and bad.is_constant else t.apply(symbol, BOOLEAN, *arguments)
            )
        result = Lane(address, t.any_of(*poison), base.owner)
        return derive(
            result, ("address", flags, offsets), lanes, all(lane.varies is FALSE for lane in lanes[1:])
        )

    def intrinsic(self, call: Value, name: str, operands: Sequence[Lanes]) -> Lanes | None:
        """None if it is not one of those that we know."""
        if name in _IDENTITIES and not call.flags:
            return operands[0]
        if name.removeprefix("experimental.").startswith("vector.reduce."):
            return self._reduce(call, name.partition("reduce.")[2], operands)
        operation = self._lane_operation(call, name)
        if operation is None:
            return None
        rows = [[each[min(index, len(each) - 1)] for each in operands] for index in range(len(operands[0]))]
        key: Hashable = (name, call.flags, call.operands[0].type.scalar)
        results = [
            [derive(lane, (key, member), row) for member, lane in enumerate(operation(row))] for row in rows
        ]
        return tuple([lane for column in zip(*results) for lane in column])

    def _lane_operation(self, call: Value, name: str) -> Callable[[list[Lane]], Sequence[Lane]] | None:
        type, operand_type = call.type.scalar, call.operands[0].type.scalar
        if name in integers.INTRINSICS:
            return lambda row: [integers.intrinsic(name, type.width, row)]
        if name in integers.WITH_OVERFLOW:
            return lambda row: integers.with_overflow(name, *row)
        if name in floats.INTRINSICS:
            return lambda row: [self._floats.operation(name, call.flags, operand_type, type, row)]
        if name == "is.fpclass":
            in_classes = self._floats.in_classes
            return lambda row: [
                Lane(t.to_bit(in_classes(row[0].bits, operand_type, row[1].bits.data)), row[0].poison)
            ]
        if name == "loop.decrement.reg":
            return lambda row: [integers.arithmetic("sub", 0, row[0], row[1])]
        if name == "ptrmask":
            return lambda row: [integers.arithmetic("and", 0, row[0], row[1])._replace(owner=row[0].owner)]
        return None

    def _reduce(self, call: Value, name: str, operands: Sequence[Lanes]) -> Lanes | None:
        type = call.type

        def combine(left: Lane, right: Lane) -> Lane:
            if name in _INTEGER_REDUCTIONS:
                return integers.arithmetic(name, 0, left, right)
            if type.is_int:
                return integers.intrinsic(name, type.width, [left, right])
            return self._floats.operation(_REDUCTIONS.get(name, name), call.flags, type, type, (left, right))

        if name not in (*_INTEGER_REDUCTIONS, *_REDUCTIONS, "fadd", "fmul", "smin", "smax", "umin", "umax"):
            return None
        lanes = [lane for operand in operands for lane in operand]
        result = self._floats.flagged(reduce(combine, lanes), type, call.flags if len(lanes) == 1 else 0)
        return (derive(result, ("reduce", name, call.flags, type), lanes),)


def _access_member(access: MemberAccess, operands: Sequence[Lanes]) -> Lanes:
    type, start = access.operands[0].type, 0
    for index in access.indices:
        if isinstance(type, StructType):
            start += sum(len(scalars(element)) for element in type.elements[:index])
        else:
            start += index * len(scalars(element_type(type, 0)))
        type = element_type(type, index)
    end = start + len(scalars(type))
    whole = operands[0]
    if access.opcode == op.EXTRACTVALUE:
        return (extracted(whole[start]),) if end - start == 1 else whole[start:end]
    return (*whole[:start], *[inserted(lane, end - start) for lane in operands[1]], *whole[end:])
