"""Branch weights: `!prof !{!"branch_weights", ...}` on a terminator or a select."""

from __future__ import annotations

from midend.ir import opcodes as op
from midend.ir.constants import const_int
from midend.ir.instruction import Instruction
from midend.ir.metadata import Metadata, MetadataNode, MetadataString, ValueMetadata
from midend.ir.types import I32


def branch_weights(instruction: Instruction) -> list[int] | None:
    """One weight for each successor, or each arm of a select; None if there are none."""
    node = instruction.get_metadata("prof")
    if node is None or node.string(0) != "branch_weights":
        return None
    first = 1 if node.string(1) is None else 2
    weights = [node.integer(index) or 0 for index in range(first, len(node.operands))]
    expected = 2 if instruction.opcode == op.SELECT else len(instruction.successors)
    return weights if len(weights) == expected else None


def set_branch_weights(instruction: Instruction, weights: list[int] | None, expected: bool = False) -> None:
    """Attach weights, scaled to fit 32 bits; None removes them. `expected` marks those of `llvm.expect`."""
    if weights is None or len(weights) < 2:
        instruction.set_metadata("prof", None)
        return
    shift = max(max(weights).bit_length() - 32, 0)
    operands: list[Metadata | None] = [MetadataString("branch_weights")]
    if expected:
        operands.append(MetadataString("expected"))
    for weight in weights:
        operands.append(ValueMetadata(const_int(I32, weight >> shift)))
    instruction.set_metadata("prof", MetadataNode(operands))


def swap_branch_weights(instruction: Instruction) -> None:
    weights = branch_weights(instruction)
    if weights is not None:
        set_branch_weights(instruction, weights[::-1])
