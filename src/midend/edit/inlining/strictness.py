"""Making float code fit for a `strictfp` function, where it may not be moved past a change of the rounding mode."""

from __future__ import annotations

from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare
from midend.ir.metadata import MetadataString, MetadataValue
from midend.ir.schema import attributes as attr
from midend.ir.schema.intrinsics import find_intrinsic
from midend.ir.types import METADATA, function_type


def make_strict(instructions: list[Instruction]) -> None:
    """Turn float operations into constrained ones that assume, as they did, the default environment."""
    for instruction in instructions:
        made = None if instruction.erased else _constrained(instruction) or instruction
        if isinstance(made, Call):
            made.set_attributes(made.attributes.with_function(made.attributes.function.adding(attr.STRICTFP)))


def _constrained(instruction: Instruction) -> Call | None:
    name = instruction.intrinsic if isinstance(instruction, Call) else instruction.opname
    row = find_intrinsic("experimental.constrained." + name) if instruction.opcode != op.TRUNC else None
    if row is None:
        return None
    arguments = instruction.arguments if isinstance(instruction, Call) else instruction.operands.copy()
    words = ["round.tonearest", "fpexcept.ignore"][-row.parameters.count("metadata") :]
    if isinstance(instruction, Compare):
        if instruction.predicate in (predicates.FLOAT_FALSE, predicates.FLOAT_TRUE):
            return None
        words[0] = predicates.name_of(instruction.predicate)
    signature = function_type(instruction.type, [each.type for each in arguments] + [METADATA] * len(words))
    overloads = row.overloads(signature)
    if overloads is None:
        return None
    arguments += [MetadataValue(MetadataString(word)) for word in words]
    call = Builder(instruction).intrinsic(row.stem, overloads, instruction.type, arguments)
    instruction.replace_with(call)
    return call
