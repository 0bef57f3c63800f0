"""What each instruction that touches no memory gives in each lane: a whole number where it can, or else opaque."""

from collections.abc import Hashable, Sequence
from typing import Final

from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.addressing import walk_indices
from midend.ir.call import Call, intrinsic_row_of
from midend.ir.constants import ConstantExpression, ConstantInt, is_undef_or_poison, member_of
from midend.ir.function import Argument
from midend.ir.globals import GlobalVariable
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, GetElementPtr
from midend.ir.schema import metadata as md
from midend.ir.types import Type
from midend.ir.value import Value
from midend.validate import terms as t
from midend.validate.admission import constant_key
from midend.validate.claims import metadata_key
from midend.validate.contracts import UNCONSTRAINED, attribute_constraints, attribute_lists, promises_of_site
from midend.validate.flow import Flow
from midend.validate.lanes import NotModelled, scalars
from midend.validate.nests import arithmetic, whole
from midend.validate.nests.arithmetic import POINTER_BITS, Number
from midend.validate.nests.summary import Fixed, Node, Operation
from midend.validate.setting import Setting

FREEZE: Final = "freeze"
_UNDEFINED: Final = Fixed(None)
_EXTREMES: Final = {
    "smin": predicates.SLT,
    "smax": predicates.SGT,
    "umin": predicates.ULT,
    "umax": predicates.UGT,
}


def lane_count(type: Type) -> int:
    if type.is_aggregate:
        raise NotModelled("an aggregate in a nest")
    return len(scalars(type))


def as_number(node: Node) -> Number:
    if not isinstance(node, Number):
        raise NotModelled("an address or a branch that depends on data")
    return node


def _literal(width: int, value: int) -> Number:
    return arithmetic.plain(width, whole.number(value))


class Values:
    def __init__(self, setting: Setting, flow: Flow) -> None:
        self._setting = setting
        self._flow = flow
        self.known: dict[Value, list[Node]] = {}

    def of(self, value: Value) -> list[Node]:
        if value not in self.known:
            self.known[value] = self._outside(value)
        return self.known[value]

    def _outside(self, value: Value) -> list[Node]:
        count, type = lane_count(value.type), value.type
        if isinstance(value, Argument):
            name = ("argument", self._flow.function.arguments.index(value))
            if type.is_vector or type.is_float or not value.attributes.noundef:
                return [Fixed((name, lane)) for lane in range(count)]
            return [arithmetic.pointer_to(name) if type.is_pointer else arithmetic.unknown(name, type.width)]
        if isinstance(value, GlobalVariable) and value.name and not value.thread_local:
            self._setting.check_variable(value)
            return [arithmetic.pointer_to(value.name)]
        if (
            isinstance(value, ConstantExpression)
            and value.operation == op.GETELEMENTPTR
            and not value.inrange
        ):
            return self._addresses(value)
        if isinstance(value, ConstantInt):
            return [_literal(type.width, value.value)]
        if is_undef_or_poison(value):
            return [_UNDEFINED] * count
        if type.is_vector:
            members = [member_of(value, index) for index in range(count)]
            return [_UNDEFINED if each is None else self.of(each)[0] for each in members]
        if not value.row.is_literal:
            raise NotModelled(f"{value.label()} in a nest")
        return [Fixed(constant_key(value))]

    def steps(self, gep: Value, lane: int) -> list[tuple[Number, int]]:
        """Each index with its stride."""
        assert isinstance(gep, (GetElementPtr, ConstantExpression)) and gep.source_type is not None
        found: list[tuple[int, int]] = []
        if walk_indices(gep.source_type, gep.operands, self._flow.function.layout, found, False) is None:
            raise NotModelled("a size that is no constant")
        return [
            (as_number(self._lane(gep.operands[place], lane)) if place else _literal(POINTER_BITS, 1), stride)
            for place, stride in found
        ]

    def _lane(self, value: Value, lane: int) -> Node:
        return self.of(value)[lane if value.type.is_vector else 0]

    def _addresses(self, gep: Value) -> list[Node]:
        return [
            arithmetic.moved(as_number(self._lane(gep.operands[0], lane)), gep.flags, self.steps(gep, lane))
            for lane in range(lane_count(gep.type))
        ]

    def compute(self, instruction: Instruction, is_in_loop: bool) -> list[Node]:
        count = lane_count(instruction.type)
        if instruction.opcode == op.GETELEMENTPTR:
            return self._addresses(instruction)
        if instruction.row.moves_lanes:
            return self._rearranged(instruction)
        key = _key(instruction)
        operands = instruction.arguments if isinstance(instruction, Call) else instruction.operands
        if instruction.row.is_cast and lane_count(operands[0].type) != count:
            raise NotModelled("a cast to another number of lanes")
        results: list[Node] = []
        for lane in range(count):
            nodes = [self._lane(each, lane) for each in operands]
            numbers = [each for each in nodes if isinstance(each, Number)]
            if instruction.row.is_division and not _is_safe_divisor(nodes[1]):
                raise NotModelled("a division that may trap")
            if instruction.opcode == op.FREEZE and numbers and (numbers[0].needs is t.TRUE or not is_in_loop):
                found = _frozen(numbers[0], (instruction, lane))
            else:
                found = _exactly(instruction, numbers) if len(numbers) == len(nodes) else None
            results.append(found or Operation(key, instruction.flags, nodes))
        return results

    def _rearranged(self, instruction: Instruction) -> list[Node]:
        *data, places = map(self.of, instruction.operands)
        lanes = data[0] + data[1] if instruction.opcode == op.SHUFFLEVECTOR else data[0]
        indices = [_index(each, len(lanes)) for each in places]
        if instruction.opcode != op.INSERTELEMENT:
            return [_UNDEFINED if each is None else lanes[each] for each in indices]
        if indices[0] is None:
            return [_UNDEFINED] * len(lanes)
        return [data[1][0] if index == indices[0] else each for index, each in enumerate(lanes)]


def _index(node: Node, count: int) -> int | None:
    value = whole.value_of(node.unsigned) if isinstance(node, Number) and node.needs is t.TRUE else None
    return value if value is not None and value < count else None


def _is_safe_divisor(node: Node) -> bool:
    return isinstance(node, Number) and node.needs is t.TRUE and (whole.value_of(node.signed) or -1) != -1


def _frozen(number: Number, name: Hashable) -> Number | None:
    if number.needs is t.TRUE:
        return number
    defined = Number(number.width, number.bits, number.signed, number.unsigned, t.TRUE, number.base)
    return arithmetic.chosen(number.needs, defined, arithmetic.unknown(name, number.width))


def is_plain_call(call: Call) -> bool:
    """Whether it states nothing that its intrinsic does not."""
    sets = [each for one in attribute_lists(call) for each in (one.result, *one.parameters)]
    is_free = call.intrinsic == "assume" or all(attribute_constraints(each) == UNCONSTRAINED for each in sets)
    return is_free and not (call.bundles or call.stated.noreturn or promises_of_site(call))


def _key(instruction: Instruction) -> Hashable:
    """What it does to each lane."""
    if instruction.opcode == op.FREEZE:
        return FREEZE
    name: Hashable = instruction.predicate if isinstance(instruction, Compare) else None
    operands = instruction.operands
    if isinstance(instruction, Call):
        name, operands = instruction.intrinsic, instruction.arguments
        row = intrinsic_row_of(instruction)
        if not (row.is_lane_wise and row.attributes.function.speculatable and is_plain_call(instruction)):
            raise NotModelled("a call in a function whose nest has changed")
    elif not instruction.row.is_elementary or instruction.opcode == op.INTTOPTR:
        raise NotModelled(f"{instruction.opname} in a function whose nest has changed")
    if set(instruction.metadata or ()) & {md.RANGE, md.NOUNDEF, "nofpclass"}:
        raise NotModelled("facts about a computed value")
    types = tuple([each.type.scalar.text for each in (instruction, *operands)])
    return instruction.opcode, name, types, metadata_key(instruction.get_metadata(md.FPMATH))


def _exactly(instruction: Instruction, operands: Sequence[Number]) -> Number | None:
    opcode, flags, first = instruction.opcode, instruction.flags, operands[0]
    if isinstance(instruction, Compare):
        return arithmetic.compared(instruction.predicate, flags, *operands)
    if isinstance(instruction, Call):
        predicate = _EXTREMES.get(instruction.intrinsic)
        test = None if predicate is None else arithmetic.compared(predicate, 0, *operands)
        return test and arithmetic.chosen(test.truth, first, operands[1], test.needs)
    if opcode == op.SELECT:
        return arithmetic.chosen(first.truth, operands[1], operands[2], first.needs)
    if instruction.row.is_integer_binary:
        return arithmetic.binary(opcode, flags, *operands)
    if instruction.row.is_resize:
        return arithmetic.resized(opcode, flags, first, instruction.type.scalar.width)
    if opcode in (op.PTRTOINT, op.PTRTOADDR) and instruction.type.scalar.width <= POINTER_BITS:
        return arithmetic.plain(instruction.type.scalar.width, first.bits, first.needs)
    return None
