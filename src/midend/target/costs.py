"""The one model by which passes price code.

A `Cost` is what some instructions ask of each group of ports, and how long their result takes. A loop body takes as
many cycles as its busiest group needs, or as its longest carried chain, whichever is more. `lanes` is 1 for scalar
code. More lanes than a register holds are split over several, and what has no vector form is priced lane by lane.
"""

from __future__ import annotations

from typing import Final, final

from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.call import Call
from midend.ir.constants import Constant, ConstantInt, as_int, member_of
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, MemoryAccess
from midend.ir.types import DOUBLE, FLOAT, I8, I64, Type, element_count, int_type
from midend.target.cost_tables import TYPES, Entry, read_table
from midend.target.description import Target

# The groups of ports. Those from FLOATS on are parts of the integer or the vector units.
ISSUE: Final = 0
LOADS: Final = 1
STORES: Final = 2
INTEGERS: Final = 3
VECTORS: Final = 4
FLOATS: Final = 5
MULTIPLIER: Final = 6
SHUFFLES: Final = 7
DIVIDER: Final = 8
_GROUPS: Final = 9

_PORTS: Final = {
    name: group
    for group, names in [
        (LOADS, "load masked.load masked.gather"),
        (STORES, "store masked.store masked.scatter"),
        (FLOATS, "fadd fmul fmuladd fma fcmp floor round minnum sitofp uitofp fptosi fptoui"),
        (MULTIPLIER, "mul udiv.constant sdiv.constant"),
        (
            SHUFFLES,
            "splat insert extract reverse permute splice zip unzip zext sext trunc fpext fptrunc bswap",
        ),
        (DIVIDER, "fdiv sqrt"),
    ]
    for name in names.split()
}
# Operations that cost what another does.
_ALIKE: Final = {
    name: row
    for row, names in [
        ("add", "sub and or xor"),
        ("smin", "smax"),
        ("umin", "umax"),
        ("sadd.sat", "ssub.sat"),
        ("uadd.sat", "usub.sat"),
        ("fshl", "fshr"),
        ("fshl.uniform", "fshr.uniform"),
        ("fadd", "fsub"),
        ("fneg", "fabs"),
        ("floor", "ceil rint nearbyint roundeven"),
        ("minnum", "maxnum minimumnum maximumnum fmin fmax"),
        ("minimum", "maximum fminimum fmaximum"),
    ]
    for name in names.split()
}
# On x86 these are dearer across the halves of a wide register than within one.
_WITHIN_HALVES: Final = ("splat", "insert", "extract", "reverse", "permute", "splice", "zip", "unzip")
_DIVISION: Final[Entry] = (2, 16, 7.0)
_CALL: Final[Entry] = (12, 25, 10.0)
_SIMPLE: Final[Entry] = (1, 1, 0.0)
_UNMEASURED: Final[dict[str, Entry]] = {
    "icmp.equal": _SIMPLE,
    "icmp.signed": _SIMPLE,
    "icmp.unsigned": _SIMPLE,
    "fcmp": (1, 3, 1.0),
    "select": _SIMPLE,
    "smin": (2, 2, 0.0),
    "umin": (2, 2, 0.0),
    "minimum": (8, 8, 0.0),
    "uitofp": (6, 10, 2.0),
    "fptoui": (6, 10, 2.0),
    "udiv": _DIVISION,
    "sdiv": _DIVISION,
    "urem": _DIVISION,
    "srem": _DIVISION,
}


@final
class Cost:
    """Never changed once made. `pressure` has the cycles of each group of ports."""

    def __init__(self, instructions: float, latency: float, pressure: list[float]) -> None:
        self.instructions = instructions
        self.latency = latency
        self.pressure = pressure

    def then(self, other: Cost) -> Cost:
        """This, and another that waits for its result."""
        pressure = [self.pressure[group] + other.pressure[group] for group in range(_GROUPS)]
        return Cost(self.instructions + other.instructions, self.latency + other.latency, pressure)

    def beside(self, other: Cost) -> Cost:
        """This, and another that does not wait for it."""
        both = self.then(other)
        return Cost(both.instructions, max(self.latency, other.latency), both.pressure)

    def times(self, count: float) -> Cost:
        """So many of these side by side."""
        pressure = [cycles * count for cycles in self.pressure]
        return Cost(self.instructions * count, self.latency if count else 0.0, pressure)

    @property
    def cycles(self) -> float:
        """Between two of these that are independent."""
        return max(self.pressure)

    @property
    def weight(self) -> float:
        """Its share of the time of straight-line code that is not known to be bound by any one port."""
        return (self.pressure[ISSUE] + self.cycles) / 2

    def __repr__(self) -> str:
        return (
            f"<Cost: {self.instructions:g} instructions, latency {self.latency:g}, {self.cycles:.2f} cycles>"
        )


FREE: Final = Cost(0.0, 0.0, [0.0] * _GROUPS)


@final
class Work:
    """The sum of many costs, such as those of a loop's body."""

    def __init__(self) -> None:
        self.instructions = 0.0
        self.pressure = [0.0] * _GROUPS

    def add(self, cost: Cost, times: float = 1.0) -> None:
        self.instructions += cost.instructions * times
        for group in range(_GROUPS):
            self.pressure[group] += cost.pressure[group] * times

    def cycles(self) -> float:
        return max(self.pressure)


def lane_bits(type: Type) -> int:
    """The width of the lanes that hold this scalar type: 8, 16, 32 or 64; 0 if no vector does."""
    if type.is_pointer:
        return 64
    if type.is_int and type.width <= 64:
        return max(8, 1 << (type.width - 1).bit_length())
    return type.width if type is FLOAT or type is DOUBLE else 0


def registers_for(target: Target, type: Type, lanes: int) -> int:
    """How many registers hold so many lanes of a scalar type."""
    bits = lane_bits(type)
    vector = target.vector
    return lanes if vector is None or not bits else max(1, -(-lanes * bits // vector.bits))


def operation_cost(target: Target, name: str, type: Type, lanes: int = 1) -> Cost:
    """`name` is an opcode, an intrinsic's stem, or another row of the tables. `type` is a scalar type.

    For conversions see `cast_cost`. Of a comparison `type` is that of the operands, and of a mask that of the lanes
    that it selects. `insert` and `extract` are for one lane, whatever `lanes` is.
    """
    key: object = (name, type, lanes)
    known = target.known_costs.get(key)
    if isinstance(known, Cost):
        return known
    name = _ALIKE.get(name, name)
    cost = _scalar_cost(target, name, type) if lanes == 1 else _vector_cost(target, name, type, lanes)
    target.known_costs[key] = cost
    return cost


def _column(type: Type) -> int:
    bits = lane_bits(type)
    return -1 if not bits else bits.bit_length() - (2 if type.is_float else 4)


def _vector_entry(target: Target, name: str, type: Type) -> Entry | None:
    vector = target.vector
    column = _column(type)
    if vector is None or column < 0:
        return None
    entry = vector.costs.get(f"{name} {TYPES[column]}")
    if entry is not None:
        return entry
    if name.startswith("masked."):
        bits = lane_bits(type)
        lanes = vector.bits // bits
        if name == "masked.load" or name == "masked.store":
            # Masked stores are slower on AMD's cores before AVX-512 than llvm-mca's Intel core says.
            slow = name == "masked.store" and not vector.mask_registers
            return (2, 8, 3.0 if slow else 1.0) if vector.masks(bits) else None
        if not vector.gathers(bits) or (name == "masked.scatter" and not vector.scatters):
            return None
        return (3, 20, lanes * (0.75 if name == "masked.gather" else 1.5))
    row = read_table(vector.like).get(name)
    return None if row is None else row[column]


def _priced(target: Target, name: str, entry: Entry, in_vector_units: bool) -> Cost:
    instructions, latency, cycles = entry
    core = target.core
    pressure = [0.0] * _GROUPS
    pressure[ISSUE] = instructions / core.issue_width
    units = VECTORS if in_vector_units else INTEGERS
    group = DIVIDER if entry == _DIVISION else _PORTS.get(name, units)
    if group == LOADS or group == STORES:
        pressure[group] = max(cycles, 1 / (core.loads if group == LOADS else core.stores))
    else:
        pressure[units] = instructions / (core.vector_units if in_vector_units else core.integer_units)
        if group != units and (in_vector_units or group != SHUFFLES):
            pressure[group] = cycles
    return Cost(float(instructions), float(latency), pressure)


def _scalar_cost(target: Target, name: str, type: Type) -> Cost:
    if _PORTS.get(name) == SHUFFLES and name not in read_table(target.core.like):
        return FREE
    if name.startswith("masked."):
        plain = "load" if name == "masked.load" or name == "masked.gather" else "store"
        return _scalar_cost(target, plain, type)
    column = _column(type)
    if column < 0:
        if type.is_int and name in ("add", "load", "store", "select", "icmp.equal", "zext", "sext", "trunc"):
            return _scalar_cost(target, name, I64).times(-(-type.width // 64))
        if name in ("load", "store", "select"):
            return _scalar_cost(target, name, DOUBLE)
        return _priced(target, "", _CALL, False)
    row = read_table(target.core.like).get(name)
    entry = None if row is None else row[column]
    if type.is_float and _PORTS.get(name) == FLOATS:
        # An extension that has a vector form, such as a fused multiply-add, has a scalar one too.
        vector_entry = _vector_entry(target, name, type)
        if vector_entry is not None and vector_entry[0] == 1:
            entry = vector_entry
    if entry is None:
        entry = (3, 3, 0.0) if name == "select" and type.is_float else _UNMEASURED.get(name, _CALL)
    return _priced(target, name, entry, type.is_float)


def _vector_cost(target: Target, name: str, type: Type, lanes: int) -> Cost:
    entry = _vector_entry(target, name, type)
    if entry is None:
        return _lane_by_lane(target, name, type, lanes)
    vector = target.vector
    if vector is not None and vector.like.startswith("avx") and name in _WITHIN_HALVES and not vector.costs:
        if lanes * lane_bits(type) <= 128:
            entry = read_table("sse4")[name][_column(type)] or entry
    cost = _priced(target, name, entry, True)
    registers = registers_for(target, type, lanes)
    if name == "insert" or name == "extract" or name == "splat":
        return cost
    if name == "any":
        return operation_cost(target, "or", type, 2).times(registers - 1).then(cost)
    return cost.times(registers * registers if name == "permute" else registers)


def _lane_by_lane(target: Target, name: str, type: Type, lanes: int) -> Cost:
    if name == "insert" or name == "extract":
        return FREE
    one = operation_cost(target, name, type)
    insert = operation_cost(target, "insert", type, lanes)
    extract = operation_cost(target, "extract", type, lanes)
    if not name.startswith("masked."):
        return extract.times(2).then(one).then(insert).times(lanes)
    one = one.then(insert) if name == "masked.load" or name == "masked.gather" else extract.then(one)
    if name == "masked.gather" or name == "masked.scatter":
        return operation_cost(target, "extract", I64, lanes).then(one).times(lanes)
    # Each lane gets a branch, which may be mispredicted.
    return operation_cost(target, "add", I64).times(6).then(one).times(lanes)


def cast_cost(target: Target, opcode: int, source: Type, result: Type, lanes: int = 1) -> Cost:
    """A conversion between scalar types. A mask counts as an integer of the width that was compared."""
    name = op.NAMES[opcode]
    if opcode in (op.BITCAST, op.PTRTOINT, op.PTRTOADDR, op.INTTOPTR, op.ADDRSPACECAST):
        return FREE
    if opcode == op.FPEXT or opcode == op.FPTRUNC:
        return operation_cost(target, name, result, lanes)
    if source.is_int and result.is_int:
        return _resize_cost(target, name, source, result, lanes)
    real, whole = (source, result) if source.is_float else (result, source)
    if whole.width < real.width:
        # A narrower integer fits the signed range of one of the float's width.
        name = "fptosi" if source.is_float else "sitofp"
    cost = operation_cost(target, name, real, lanes)
    if lanes == 1 or whole.width == real.width:
        return cost
    if whole.width > real.width:
        return _lane_by_lane(target, name, real, lanes)
    if real is DOUBLE:
        # Between doubles and 32-bit integers, all machines convert as fast as they extend a float.
        cost = operation_cost(target, "fpext", DOUBLE, lanes)
    word = int_type(32)
    if source.is_float:
        return cost.then(_resize_cost(target, "trunc", word, whole, lanes))
    return _resize_cost(target, "sext" if opcode == op.SITOFP else "zext", whole, word, lanes).then(cost)


def _resize_cost(target: Target, name: str, source: Type, result: Type, lanes: int) -> Cost:
    before, after = lane_bits(source), lane_bits(result)
    if lanes == 1 or not before or not after:
        return FREE if name == "trunc" and lanes == 1 else operation_cost(target, name, result, lanes)
    if before == after:
        return FREE if source is result else operation_cost(target, "and", result, lanes)
    vector = target.vector
    if after > before and vector is not None and vector.like in ("sse4", "avx2", "avx512"):
        # These extend by any factor at once, but only from the low lanes of a register.
        moves = registers_for(target, result, lanes) - registers_for(target, source, lanes)
        return (
            operation_cost(target, "zip", I8, 2)
            .times(moves / 6)
            .then(operation_cost(target, name, result, lanes))
        )
    cost = FREE
    while before != after:
        before = before * 2 if before < after else before // 2
        cost = cost.then(operation_cost(target, name, int_type(before), lanes))
    return cost


def interleave_cost(target: Target, type: Type, lanes: int, factor: int, fields: int, storing: bool) -> Cost:
    """Loading `factor * lanes` elements and taking `fields` of the fields apart; or the reverse, for a store."""
    access = operation_cost(target, "store" if storing else "load", type, lanes * factor)
    vector = target.vector
    if vector is not None and factor <= vector.structure_fields:
        return access.then(operation_cost(target, "zip", type, lanes).times(factor / 2))
    if factor & (factor - 1) == 0:
        # A tree of steps that each take the even or the odd lanes of two registers.
        steps = min(fields * (factor - 1), factor * (factor.bit_length() - 1))
        return access.then(operation_cost(target, "zip" if storing else "unzip", type, lanes).times(steps))
    registers = registers_for(target, type, lanes)
    width = max(lanes // registers, 2)
    step = operation_cost(target, "permute", type, width).then(operation_cost(target, "blend", type, width))
    return access.then(step.times(registers * fields * factor))


def shuffle_cost(target: Target, type: Type, width: int, indices: list[int]) -> Cost:
    """Picking `indices` from two vectors of `width` lanes laid end to end; -1 picks nothing."""
    picked = [(lane, index) for lane, index in enumerate(indices) if index >= 0]
    lanes = max(len(indices), 2)
    if not picked:
        return FREE
    shifts = {index - lane for lane, index in picked}
    sources = len({index // width for _, index in picked})
    if len(shifts) == 1:
        start = min(shifts) % width
        vector = target.vector
        if sources == 1 and (
            start == 0 or (vector is not None and start * lane_bits(type) % vector.bits == 0)
        ):
            return FREE
        # Half a register moves in one step, whatever its lanes.
        return operation_cost(target, "zip" if start % min(lanes, width) == 0 else "splice", type, 2)
    name = "permute"
    if len({index for _, index in picked}) == 1:
        name = "splat"
    elif all(index % width == lane for lane, index in picked):
        name = "blend"
    elif sources == 1 and len({index + lane for lane, index in picked}) == 1:
        name = "reverse"
    elif len({index - lane % 2 * width - lane // 2 for lane, index in picked}) == 1:
        name = "zip"
    elif len({index - 2 * lane for lane, index in picked}) == 1:
        name = "unzip"
    cost = operation_cost(target, name, type, lanes)
    if name == "permute" and sources == 2 and lanes > 2:
        return cost.then(operation_cost(target, "blend", type, lanes))
    return cost


def reduction_cost(target: Target, name: str, type: Type, lanes: int) -> Cost:
    """Combining all lanes into one scalar by the operation `name`, in any order."""
    registers = registers_for(target, type, lanes)
    step = operation_cost(target, name, type, 2)
    cost = step.times(registers - 1)
    for _ in range((max(lanes // registers, 1) - 1).bit_length()):
        cost = cost.then(operation_cost(target, "reverse", I64, 2)).then(step)
    return cost.then(operation_cost(target, "extract", type, lanes))


def operation_name(instruction: Instruction) -> str:
    """The name under which an instruction that is no cast is priced. Constant operands make some cheaper."""
    opcode = instruction.opcode
    if isinstance(instruction, Compare) and opcode == op.ICMP:
        if predicates.is_equality(instruction.predicate):
            return "icmp.equal"
        return "icmp.signed" if predicates.is_signed(instruction.predicate) else "icmp.unsigned"
    if isinstance(instruction, Call):
        stem = instruction.intrinsic
        if (stem == "fshl" or stem == "fshr") and as_int(instruction.operands[2]) is not None:
            return f"{stem}.uniform"
        # The intrinsic that rounds towards zero shares its name with the cast.
        return "floor" if stem == "trunc" else stem or "call"
    name = op.NAMES[opcode]
    if opcode == op.MUL or op.is_shift(opcode) or op.is_division(opcode):
        constant = as_int(instruction.operands[1])
        if constant is not None:
            if op.is_shift(opcode):
                return f"{name}.uniform"
            if constant.value & (constant.value - 1) == 0 and opcode != op.SDIV and opcode != op.SREM:
                return "shl.uniform"
            if opcode != op.MUL:
                return "udiv.constant" if opcode == op.UDIV or opcode == op.UREM else "sdiv.constant"
    return name


def _shape(instruction: Instruction) -> Type:
    if isinstance(instruction, MemoryAccess):
        return instruction.accessed_type
    if instruction.row.is_comparison or instruction.opcode == op.EXTRACTELEMENT:
        return instruction.operands[0].type
    return instruction.type


def instruction_cost(target: Target, instruction: Instruction, lanes: int = 1) -> Cost:
    """What an instruction costs as it stands; or a scalar one on so many lanes, with a plain wide access."""
    shape = _shape(instruction)
    return reshaped_cost(
        target, instruction, lanes * max(element_count(shape), 1) if shape.is_vector else lanes
    )


def reshaped_cost(target: Target, instruction: Instruction, lanes: int) -> Cost:
    """What its operation costs on so many lanes, however many it has."""
    opcode = instruction.opcode
    operands = instruction.operands
    shape = _shape(instruction)
    type = shape.scalar
    if opcode in (op.PHI, op.FREEZE, op.EXTRACTVALUE, op.INSERTVALUE, op.ALLOCA, op.UNREACHABLE):
        return FREE
    if op.is_terminator(opcode) and not isinstance(instruction, Call):
        return operation_cost(target, "add", I64).times(min(len(operands), 4))
    if op.is_cast(opcode):
        source = operands[0]
        if (source.opcode == op.ICMP or source.opcode == op.FCMP) and lanes > 1:
            compared = int_type(lane_bits(source.operands[0].type.scalar) or 64)
            cost = operation_cost(target, "and", compared, lanes)
            if type.is_int:
                opcode = op.SEXT if type.width > compared.width else op.TRUNC
            return cost.then(cast_cost(target, opcode, compared, type, lanes))
        if source.opcode == op.LOAD and lanes == 1 and (opcode == op.ZEXT or opcode == op.SEXT):
            return FREE
        return cast_cost(target, opcode, source.type.scalar, type, lanes)
    if opcode == op.GETELEMENTPTR:
        variables = 0
        for index in range(1, len(operands)):
            variables += not isinstance(operands[index], Constant)
        # One scaled index and any constants fit in an addressing mode.
        return operation_cost(target, "add", I64, lanes).times(
            max(variables - 1, 0) if lanes == 1 else 2 * variables + 1
        )
    if opcode == op.EXTRACTELEMENT or opcode == op.INSERTELEMENT:
        return operation_cost(
            target, "extract" if opcode == op.EXTRACTELEMENT else "insert", type, max(lanes, 2)
        )
    if opcode == op.SHUFFLEVECTOR:
        mask = [member_of(operands[2], lane) for lane in range(element_count(shape))]
        indices = [member.value if isinstance(member, ConstantInt) else -1 for member in mask]
        return shuffle_cost(target, type, element_count(operands[0].type), indices)
    if isinstance(instruction, Call):
        stem = instruction.intrinsic
        if instruction.intrinsic_row.is_marker:
            return FREE
        if stem.startswith("vector.reduce."):
            reduced = instruction.operands[instruction.argument_count - 1].type
            return reduction_cost(target, stem[14:], reduced.scalar, max(element_count(reduced), 2))
        if stem.endswith(".with.overflow"):
            return operation_cost(target, stem[1:4], operands[0].type.scalar, lanes).times(2)
    cost = operation_cost(target, operation_name(instruction), type, lanes)
    if (opcode == op.UREM or opcode == op.SREM) and operation_name(instruction).endswith(".constant"):
        return cost.then(operation_cost(target, "mul", type, lanes)).then(
            operation_cost(target, "sub", type, lanes)
        )
    return cost
