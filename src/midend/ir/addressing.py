"""What a GEP adds to its base, in bytes. `operands` are those of the GEP, with the base first."""

from __future__ import annotations

from midend.ir.constants import ConstantInt, as_int
from midend.ir.layout import DataLayout
from midend.ir.types import StructType, Type, element_type
from midend.ir.value import Value
from midend.support.errors import IRError


def walk_indices(
    source: Type,
    operands: list[Value],
    layout: DataLayout,
    steps: list[tuple[int, int]] | None,
    sums_constants: bool = True,
) -> int | None:
    """The constant part, unwrapped. Each other index is added to `steps`, as its position and its stride.

    It is None if a size that matters is not a constant, or if there is such an index and no list. Without
    `sums_constants` every index but a zero is a step, and the step of a field is position 0 and its offset.
    """
    total = 0
    type = source
    for position in range(1, len(operands)):
        index = operands[position]
        if isinstance(index, ConstantInt):
            constant: ConstantInt | None = index
        elif steps is None:
            return None
        else:
            constant = as_int(index)
        outer = type
        if position > 1 and isinstance(outer, StructType):
            if constant is None or constant.value >= len(outer.elements):
                raise IRError(f"{index.label()} is not the number of a field of {outer}")
            type = outer.elements[constant.value]
            if constant.value:
                shape = layout.shape(outer)
                if shape.size < 0:
                    return None
                if steps is None or sums_constants:
                    total += shape.offsets[constant.value]
                else:
                    steps.append((0, shape.offsets[constant.value]))
            continue
        if position > 1:
            type = element_type(outer, 0)
        if constant is not None and not constant.value:
            continue
        # Lanes lie closer than the elements of an array would: those of <4 x i24> are three bytes apart.
        stride = layout.store_size(type) if position > 1 and outer.is_vector else layout.size(type)
        if stride < 0:
            return None
        if constant is not None and sums_constants:
            total += constant.signed * stride
        elif steps is not None:
            steps.append((position, stride))
    return total


def constant_offset(source: Type, operands: list[Value], layout: DataLayout) -> int | None:
    """All that it adds, unwrapped; None unless every index is a scalar constant."""
    return walk_indices(source, operands, layout, None)


def forward_offset(source: Type, operands: list[Value], layout: DataLayout) -> int | None:
    """As `constant_offset`, if no index is negative. No address on the way then lies beyond the last."""
    for position in range(1, len(operands)):
        index = operands[position]
        if not isinstance(index, ConstantInt) or index.signed < 0:
            return None
    return walk_indices(source, operands, layout, None)
