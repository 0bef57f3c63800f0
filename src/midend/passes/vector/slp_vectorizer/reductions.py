"""Seeds that are many terms joined by one associative operation."""

from __future__ import annotations

from typing import Final

from midend.edit.lanes import combine, reduce, works_by_lane
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.deletion import erase_with_operands
from midend.ir.flags import FAST, NNAN, NSZ, REASSOC
from midend.ir.instruction import Instruction
from midend.ir.reporting import PASSED, count, remark
from midend.ir.stated_facts import regrouped_flags
from midend.ir.types import I1, I8, Type, element_count, vector_type
from midend.ir.value import Use, Value
from midend.passes.vector.slp_vectorizer.context import Context
from midend.passes.vector.slp_vectorizer.emission import Emission
from midend.passes.vector.slp_vectorizer.growth import Growth
from midend.passes.vector.slp_vectorizer.nodes import GATHER, Node
from midend.passes.vector.slp_vectorizer.prices import Balance
from midend.target.costs import operation_cost, reduction_cost

# For each operation: its name as a reduction, and the flags that let it be regrouped.
_OPERATIONS: Final[dict[str, tuple[str, int]]] = {
    **{name: (name, 0) for name in "add mul and or xor smin smax umin umax".split()},
    "fadd": ("fadd", REASSOC),
    "fmul": ("fmul", REASSOC),
    "minnum": ("fmin", NNAN | NSZ),
    "maxnum": ("fmax", NNAN | NSZ),
    "minimum": ("fminimum", 0),
    "maximum": ("fmaximum", 0),
}
_FEWEST_TERMS: Final = 4
_NARROWER_MARGIN: Final = 1.25


def _operation(value: Value) -> str:
    name = value.intrinsic if isinstance(value, Call) else value.row.name
    found = _OPERATIONS.get(name)
    return name if found is not None and value.flags & found[1] == found[1] else ""


def _continues(value: Value, user: Value) -> bool:
    """Whether the value is an inner step of the same reduction as its user."""
    if value.opcode != user.opcode or not value.has_one_use():
        return False
    if (
        not isinstance(value, Instruction)
        or not isinstance(user, Instruction)
        or value.parent is not user.parent
    ):
        return False
    return _operation(value) == _operation(user) and works_by_lane(value)


def ends_reduction(instruction: Instruction) -> bool:
    use = instruction.first_use
    if use is None or len(instruction.operands) < 2 or _continues(instruction, use.user):
        return False
    if not (
        _continues(instruction.operands[0], instruction) or _continues(instruction.operands[1], instruction)
    ):
        return False
    return bool(_operation(instruction)) and works_by_lane(instruction)


def pack_reduction(root: Instruction, context: Context) -> None:
    name = _operation(root)
    steps = [root]
    # Packing changes the uses of the steps, so it is noted now which operands are terms.
    places: list[tuple[Value, int]] = []
    terms: list[Use] = []
    flags = FAST
    for step in steps:
        flags &= step.flags
        for index in range(2):
            operand, use = step.operands[index], step.link(index)
            if isinstance(operand, Instruction) and _continues(operand, step):
                steps.append(operand)
                continue
            places.append((step, index))
            if use is not None:
                terms.append(use)
    if len(terms) < _FEWEST_TERMS or not context.fits_lanes(root.type):
        return
    if _OPERATIONS[name][1] == REASSOC:
        flags = regrouped_flags(flags)
    emission = Emission(context)
    builder = Builder(before=root)
    vectors: dict[Type, Value] = {}
    packed: set[tuple[Value, int]] = set()
    for group in _groups(terms, context):
        while len(group) >= _FEWEST_TERMS:
            made = _pack(group, root, name, vectors, emission, context)
            if not made:
                break
            for vector in made:
                sofar = vectors.get(vector.type)
                vectors[vector.type] = (
                    vector if sofar is None else combine(builder, name, sofar, vector, flags)
                )
            taken = element_count(made[0].type) * len(made)
            packed.update([(use.user, use.index) for use in group[:taken]])
            group = group[taken:]
    if not vectors:
        return
    values = [reduce(builder, _OPERATIONS[name][0], vector, flags) for vector in vectors.values()]
    # The terms of the innermost step go last: that is where a loop's running value is.
    values += [user.operands[index] for user, index in places if (user, index) not in packed]
    result = values[0]
    for value in values[1:]:
        result = combine(builder, name, result, value, flags)
    count("Number of reductions vectorized")
    remark(
        PASSED, "VectorizedHorizontalReduction", root, f"reduced {len(packed)} terms of `{name}` in vectors"
    )
    root.replace_all_uses_with(result)
    erase_with_operands(root)
    emission.sweep()


def _term(use: Use) -> Value:
    return use.user.operands[use.index]


def _groups(terms: list[Use], context: Context) -> list[list[Use]]:
    """Terms of one shape that read from one place, in the order of their addresses."""
    groups: dict[object, list[tuple[int, int, Use]]] = {}
    for position, use in enumerate(terms):
        value = _term(use)
        origin, offset = context.source_of(value)
        groups.setdefault((value.opcode, origin), []).append((offset, -position, use))
    return [[each[2] for each in sorted(group, key=lambda each: each[:2])] for group in groups.values()]


def _pack(
    group: list[Use],
    root: Instruction,
    name: str,
    vectors: dict[Type, Value],
    emission: Emission,
    context: Context,
) -> list[Value]:
    """Vectors for the first terms of a group, at the width that gains most."""
    target, type, block = context.target, root.type, root.block
    best: tuple[float, list[Node], Balance] | None = None
    width = min(1 << (len(group).bit_length() - 1), context.most_lanes(I8))
    while width >= (2 if len(group) >= 2 * _FEWEST_TERMS else _FEWEST_TERMS):
        taken = group[: len(group) // width * width]
        growth = Growth(context, [])
        roots = [
            growth.grow([_term(use) for use in taken[start : start + width]], root)
            for start in range(0, len(taken), width)
        ]
        if all(node.kind != GATHER for node in roots):
            balance = Balance(roots, set(taken), context)
            gain = balance.gain + context.scalar_price(root) * (len(taken) - 1)
            gain -= context.price(operation_cost(target, name, type, width), block) * (len(roots) - 1)
            if type is I1:
                gain -= context.price(operation_cost(target, "any", I8, width), block)
            elif vector_type(type, width) not in vectors:
                gain -= context.price(reduction_cost(target, name, type, width), block)
            # The code generator finds sums of products and of differences only in one wide vector.
            if gain > (0.0 if best is None else best[0] * _NARROWER_MARGIN):
                best = (gain, roots, balance)
        if best is not None and width <= context.most_lanes(type):
            break
        width //= 2
    return [] if best is None else emission.commit(best[1], best[2])
