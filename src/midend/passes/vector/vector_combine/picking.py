"""Computing some lanes of a vector without computing the vector.

A shuffle or an extraction asks for lanes. The request passes through shuffles, insertions and lane-wise operations
until it meets constants, scalars, loads or opaque vectors. What comes back is a recipe with its price, less that of the
instructions that it leaves dead, so nothing is built unless it gains.
"""

from __future__ import annotations

from typing import Final, final

from midend.edit.lanes import broadcast, reshaped, share_facts, share_part_facts, shuffle, works_by_lane
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.call import Call, intrinsic_row_of
from midend.ir.constants import Constant, ConstantInt, aggregate, const_int, member_of, poison
from midend.ir.effects import why_pinned
from midend.ir.instruction import Instruction
from midend.ir.instructions import Load, MemoryAccess
from midend.ir.layout import common_alignment
from midend.ir.types import I64, Type, element_count, vector_type
from midend.ir.value import Value
from midend.simplify.folding.aggregates import shuffle_indices
from midend.simplify.operations.members import splat_source
from midend.support.budget import Budget
from midend.target.costs import Cost, instruction_cost, operation_cost, reshaped_cost, shuffle_cost
from midend.target.description import Target

_DEPTH: Final = Budget("depth of operations that lanes are picked through", 5)
_MOVES: Final = Budget("shuffles and insertions that a lane is traced through", 80)
# Each instruction weighs a little, whatever the machine makes of it, so that every rewrite has a measure.
_PRESENCE: Final = 0.02

_CONSTANT: Final = 0
_SCALAR: Final = 1
_SHUFFLE: Final = 2
_LOAD: Final = 3
_OPERATION: Final = 4

# A lane of a vector; or with -1, a scalar.
Lane = tuple[Value, int]


@final
class Recipe:
    def __init__(self, kind: int, sources: list[Value], indices: list[int], price: float) -> None:
        self.kind = kind
        self.sources = sources
        self.indices = indices
        self.price = price
        # Of an operation; None for an operand that stays as it is.
        self.operands: list[Recipe | None] = []


def weigh(cost: Cost) -> float:
    return cost.weight + _PRESENCE


def price_of(instruction: Instruction, target: Target) -> float:
    return weigh(instruction_cost(target, instruction))


def is_packed(type: Type, instruction: Instruction) -> bool:
    """Whether lanes of this type lie in memory as the elements of an array do."""
    layout = instruction.function.layout
    return layout.bits(type) == 8 * layout.size(type)


def _step(vector: Value, lane: int) -> Lane | None:
    """Where a shuffle or an insertion takes a lane from."""
    if vector.opcode == op.INSERTELEMENT:
        index = vector.operands[2]
        if not isinstance(index, ConstantInt) or index.value >= element_count(vector.type):
            return None
        return (vector.operands[1], -1) if index.value == lane else (vector.operands[0], lane)
    if vector.opcode != op.SHUFFLEVECTOR:
        return None
    picked = member_of(vector.operands[2], lane)
    if not isinstance(picked, ConstantInt):
        return poison(vector.type.scalar), -1
    width = element_count(vector.operands[0].type)
    return vector.operands[picked.value // width], picked.value % width


def _unwrap(scalar: Value) -> Lane | None:
    if scalar.opcode == op.EXTRACTELEMENT:
        index = scalar.operands[1]
        if isinstance(index, ConstantInt) and index.value < element_count(scalar.operands[0].type):
            return scalar.operands[0], index.value
    return None


@final
class Picker:
    """Plans for the one instruction `root`. With `scalar`, one lane is wanted as a scalar."""

    def __init__(self, root: Instruction, target: Target, scalar: bool) -> None:
        self._root = root
        self._target = target
        self._scalar = scalar

    def plan(self, lanes: list[Lane], user: Instruction, depth: int = 0) -> Recipe | None:
        """The cheapest way to these lanes, if `user` and whatever only it uses are to go."""
        best: Recipe | None = None
        dead: dict[Value, None] = {user: None}
        saved = 0.0
        for steps in range(1, _MOVES.size + 2):
            recipe = self._directly(lanes, dead, depth)
            if recipe is not None:
                recipe.price -= saved
                if best is None or recipe.price < best.price:
                    best = recipe
            moves = [value for value in dict.fromkeys([value for value, _ in lanes]) if value.row.moves_lanes]
            # Insertions go first, since they hide the extractions that they insert.
            moves.sort(key=lambda value: value.opcode == op.EXTRACTELEMENT)
            for move in moves:
                traced = [_traced(lane, move) for lane in lanes]
                if traced != lanes and isinstance(move, Instruction):
                    lanes = traced
                    if _only_serves(move, dead) and all(value is not move for value, _ in lanes):
                        dead[move] = None
                        saved += price_of(move, self._target) if move.parent is self._root.parent else 0.0
                    break
            else:
                break
            if not _MOVES.allows(steps):
                break
        return best

    def _directly(self, lanes: list[Lane], dead: dict[Value, None], depth: int) -> Recipe | None:
        type = lanes[0][0].type.scalar
        constants = [_constant(lane) for lane in lanes]
        wanted = [lane for lane, constant in zip(lanes, constants) if constant is None]
        filler: list[Constant] = [poison(type) if each is None else each for each in constants]
        if not wanted:
            whole = filler[0] if self._scalar else aggregate(vector_type(type, len(lanes)), filler)
            return Recipe(_CONSTANT, [whole], [], 0.0)
        has_constants = any(each.opcode != op.POISON for each in filler)
        sources = list(dict.fromkeys([value for value, _ in wanted]))
        if any(index < 0 for _, index in wanted):
            if len(sources) > 1 or has_constants:
                return None
            if self._scalar:
                return Recipe(_SCALAR, sources, [], 0.0)
            if len(wanted) < 2:
                return None
            price = weigh(operation_cost(self._target, "splat", type, len(lanes)))
            insertion = weigh(operation_cost(self._target, "insert", type, len(lanes)))
            return Recipe(_SCALAR, sources, [0] * len(lanes), price + insertion)
        width = element_count(sources[0].type)
        if len(sources) + has_constants > 2 or sources[-1].type is not sources[0].type:
            return None
        if has_constants and width != len(lanes):
            return None
        indices: list[int] = []
        for position, (value, index) in enumerate(lanes):
            if constants[position] is None:
                indices.append(sources.index(value) * width + index)
            else:
                indices.append(-1 if filler[position].opcode == op.POISON else width + position)
        if has_constants:
            sources.append(aggregate(sources[0].type, filler))
        elif len(sources) == 1 and len(lanes) <= width and splat_source(sources[0]) is not None:
            indices = list(range(len(lanes)))
        best = Recipe(_SHUFFLE, sources, indices, self._move_price(type, width, indices))
        source = sources[0]
        if len(sources) == 1 and isinstance(source, Instruction) and _only_serves(source, dead):
            # Work that moves into a loop would be done more often.
            if source.parent is self._root.parent and _DEPTH.allows(depth):
                remade = self._remade(source, indices, depth)
                if remade is not None and remade.price < best.price:
                    return remade
        return best

    def _move_price(self, type: Type, width: int, indices: list[int]) -> float:
        if self._scalar:
            return weigh(operation_cost(self._target, "extract", type, max(width, 2)))
        if _is_identity(indices, width):
            return 0.0
        return weigh(shuffle_cost(self._target, type, width, indices))

    def _remade(self, source: Instruction, indices: list[int], depth: int) -> Recipe | None:
        target = self._target
        count = len(indices)
        width = element_count(source.type)
        if _is_identity(indices, width) and not self._scalar:
            return None
        if isinstance(source, Load):
            first = indices[0]
            if first < 0 or indices != list(range(first, first + count)) or count & (count - 1):
                return None
            if not source.is_simple or why_pinned(source) or not is_packed(source.type.scalar, source):
                return None
            price = weigh(operation_cost(target, "load", source.type.scalar, count))
            return Recipe(_LOAD, [source], indices, price - price_of(source, target))
        # A lane that nobody wants is poison, which a division must not get.
        if count > width or not works_by_lane(source) or (source.row.is_division and -1 in indices):
            return None
        price = weigh(reshaped_cost(target, source, count)) - price_of(source, target)
        recipe = Recipe(_OPERATION, [source], indices, price)
        scalars = intrinsic_row_of(source).scalar_operands
        for position, operand in enumerate(source.arguments if isinstance(source, Call) else source.operands):
            if position in scalars or not operand.type.is_vector:
                recipe.operands.append(None)
                continue
            unwanted: Lane = (poison(operand.type.scalar), -1)
            # An operand that is used twice would be saved twice.
            user = source if source.operands.count(operand) == 1 else self._root
            part = self.plan(
                [unwanted if index < 0 else (operand, index) for index in indices], user, depth + 1
            )
            if part is None:
                return None
            recipe.operands.append(part)
            recipe.price += part.price
        return recipe

    def build(self, recipe: Recipe) -> Value:
        builder = Builder(before=self._root)
        source = recipe.sources[0]
        count = 0 if self._scalar else len(recipe.indices)
        if recipe.kind == _CONSTANT:
            return source
        if recipe.kind == _SCALAR:
            return broadcast(builder, source, count) if count else source
        if recipe.kind == _SHUFFLE:
            if not count:
                return builder.extract_element(source, recipe.indices[0])
            if _is_identity(recipe.indices, element_count(source.type)):
                return source
            return shuffle(
                builder, source, recipe.sources[1] if len(recipe.sources) == 2 else None, recipe.indices
            )
        assert isinstance(source, Instruction)
        if isinstance(source, Load):
            builder = Builder(before=source)
            pointer, alignment = lane_address(builder, source, const_int(I64, recipe.indices[0]))
            type = source.type.scalar
            narrow = builder.load(vector_type(type, count) if count else type, pointer, alignment)
            share_part_facts(narrow, source)
            return narrow
        operands = [
            source.operands[position] if part is None else self.build(part)
            for position, part in enumerate(recipe.operands)
        ]
        builder.location = source.location
        made = reshaped(builder, source, operands, count, source.flags)
        share_facts(made, [source])
        return made


def lane_address(builder: Builder, access: MemoryAccess, index: Value) -> tuple[Value, int]:
    """The address of a lane, and its alignment."""
    layout = access.function.layout
    type = access.accessed_type.scalar
    size = layout.size(type)
    if isinstance(index, ConstantInt):
        offset = index.value * size
        return builder.offset(access.pointer, offset), common_alignment(access.alignment, offset)
    wide = builder.resize(index, layout.index_type(access.pointer.type))
    return builder.gep(type, access.pointer, [wide]), common_alignment(access.alignment, size)


def _is_identity(indices: list[int], width: int) -> bool:
    return len(indices) == width and all(index in (position, -1) for position, index in enumerate(indices))


def _only_serves(value: Value, dead: dict[Value, None]) -> bool:
    use = value.first_use
    while use is not None:
        if use.user not in dead:
            return False
        use = use.next
    return True


def _constant(lane: Lane) -> Constant | None:
    value, index = lane
    if not isinstance(value, Constant):
        return None
    return value if index < 0 else member_of(value, index)


def _traced(lane: Lane, move: Value) -> Lane:
    value, index = lane
    if value is not move:
        return lane
    return (_unwrap(value) if index < 0 else _step(value, index)) or lane


def requested_lanes(instruction: Instruction) -> list[Lane] | None:
    """What a shuffle, an insertion or an extraction with constant indices takes from its operands."""
    if instruction.opcode == op.EXTRACTELEMENT:
        lane = _unwrap(instruction)
        return None if lane is None else [lane]
    if instruction.opcode == op.SHUFFLEVECTOR and shuffle_indices(instruction.operands[2]) is None:
        return None
    width = element_count(instruction.type)
    lanes = [lane for lane in [_step(instruction, index) for index in range(width)] if lane is not None]
    return lanes if 0 < len(lanes) == width <= _MOVES.size else None
