"""Building shuffles, splats and reductions of fixed vectors, and operations at another number of lanes."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.constants import Constant, aggregate, const_float, const_int, poison, scalar_int, splat
from midend.ir.effects import MAY_TRAP, effects, why_pinned
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare
from midend.ir.metadata import same_metadata
from midend.ir.schema import metadata as md
from midend.ir.types import I32, Type, element_count, function_type, vector_type
from midend.ir.value import Value

_REDUCED_AS: Final = {"minnum": "fmin", "maxnum": "fmax", "minimum": "fminimum", "maximum": "fmaximum"}
_ONE: Final = {32: 0x3F80_0000, 64: 0x3FF0_0000_0000_0000}


def shuffle(builder: Builder, first: Value, second: Value | None, indices: list[int]) -> Value:
    """The lanes `indices` of the two vectors laid end to end; -1 gives poison."""
    if indices == list(range(element_count(first.type))):
        return first
    members: list[Constant] = [poison(I32) if index < 0 else scalar_int(I32, index) for index in indices]
    mask = aggregate(vector_type(I32, len(indices)), members)
    return builder.shuffle(first, poison(first.type) if second is None else second, mask)


def concatenate(builder: Builder, vectors: list[Value], indices: list[int]) -> Value:
    """The lanes `indices` of any number of vectors of one type laid end to end."""
    while len(vectors) > 2:
        both = list(range(2 * element_count(vectors[0].type)))
        pairs = zip(vectors[::2], [*vectors[1::2], poison(vectors[0].type)])
        vectors = [shuffle(builder, first, second, both) for first, second in pairs]
    return shuffle(builder, vectors[0], vectors[1] if len(vectors) > 1 else None, indices)


def identity_of(name: str, type: Type) -> Constant:
    """What `add`, `xor`, `mul`, `fadd` or `fmul` may be done with, to no effect."""
    if type.scalar.is_int:
        return const_int(type, int(name == "mul"))
    width = type.scalar.width
    return const_float(type, 1 << (width - 1) if name == "fadd" else _ONE[width])


def broadcast(builder: Builder, value: Value, lanes: int) -> Value:
    type = vector_type(value.type, lanes)
    if isinstance(value, Constant):
        return splat(type, value)
    return shuffle(builder, builder.insert_element(poison(type), value, 0), None, [0] * lanes)


def combine(builder: Builder, name: str, left: Value, right: Value, flags: int = 0) -> Value:
    """The operation of a reduction: an opcode such as `add`, or an intrinsic such as `smin`."""
    opcode = op.BY_NAME.get(name)
    if opcode is not None:
        return builder.binary(opcode, left, right, flags)
    call = builder.intrinsic(name, [left.type], left.type, [left, right])
    call.set_flags(flags)
    return call


def reduce(builder: Builder, name: str, vector: Value, flags: int = 0) -> Value:
    """All lanes combined by `llvm.vector.reduce.NAME`. `flags` are for floats; without `reassoc` it goes in order."""
    type = vector.type.scalar
    arguments = [vector]
    if name == "fadd" or name == "fmul":
        arguments.insert(0, identity_of(name, type))
    call = builder.intrinsic(f"vector.reduce.{_REDUCED_AS.get(name, name)}", [vector.type], type, arguments)
    if type.is_float:
        call.set_flags(flags)
    return call


def works_by_lane(instruction: Instruction) -> bool:
    """Whether `reshaped` can remake it: each lane of its result is a function of that lane of its operands."""
    if isinstance(instruction, Call):
        if not instruction.intrinsic_row.is_lane_wise or instruction.type.is_aggregate or instruction.bundles:
            return False
        if instruction.opcode != op.CALL or instruction.tail == "musttail" or instruction.stated.convergent:
            return False
        return not effects(instruction) & ~MAY_TRAP and not why_pinned(instruction)
    if not instruction.row.is_elementary or why_pinned(instruction):
        return False
    source = instruction.operands[0].type
    return instruction.opcode != op.BITCAST or element_count(source) == element_count(instruction.type)


def reshaped(
    builder: Builder,
    model: Instruction,
    operands: list[Value],
    lanes: int,
    flags: int,
    element: Type | None = None,
) -> Instruction:
    """The model's operation on so many lanes, or with 0 on scalars. A call's operands leave out the callee."""
    element = element or model.type.scalar
    type = vector_type(element, lanes) if lanes else element
    if isinstance(model, Call):
        signature = function_type(type, [operand.type for operand in operands])
        overloads = model.intrinsic_row.overloads(signature)
        assert overloads is not None
        call = builder.intrinsic(model.intrinsic, overloads, type, operands)
        call.set_flags(flags)
        return call
    if isinstance(model, Compare):
        return builder.compare(model.predicate, operands[0], operands[1], flags)
    return builder.insert(Instruction(model.opcode, type, operands, flags))


def share_part_facts(part: Instruction, whole: Instruction) -> None:
    """Attach what an access of a vector states, as far as it holds for some of the lanes."""
    for name, node in (whole.metadata or {}).items():
        if md.metadata_row(name).traits & md.NARROWED:
            part.set_metadata(name, node)


def share_facts(wide: Instruction, lanes: list[Instruction]) -> None:
    """Attach what every lane states, as far as it holds for a vector."""
    metadata = lanes[0].metadata
    if metadata is not None:
        for name, node in metadata.items():
            if md.metadata_row(name).traits & md.WIDENED:
                if all(same_metadata(node, lane.get_metadata(name)) for lane in lanes):
                    wide.set_metadata(name, node)
