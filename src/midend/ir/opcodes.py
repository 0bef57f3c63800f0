"""The tag that every value has in `opcode`. Use as `from midend.ir import opcodes as op`.

The order of the numbers means nothing: ask `value.row` or `op.ROWS[opcode]` for a property.
"""

from typing import Final

from midend.ir.schema.operations import ROWS as ROWS

# Constants. Globals are constants too: their value is their address.
CONSTANT_INT: Final = 0
CONSTANT_FLOAT: Final = 1
ZERO: Final = 2
UNDEF: Final = 3
POISON: Final = 4
SPLAT: Final = 5
AGGREGATE: Final = 6
BYTES: Final = 7
EXPRESSION: Final = 8
BLOCK_ADDRESS: Final = 9
FUNCTION: Final = 10
VARIABLE: Final = 11
ALIAS: Final = 12

# Other values that are not instructions.
ARGUMENT: Final = 13
BLOCK: Final = 14
INLINE_ASM: Final = 15
METADATA: Final = 16
PLACEHOLDER: Final = 17

# Terminators. BR is [] or [condition], with successors [target] or [if true, if false].
RET: Final = 18
BR: Final = 19
SWITCH: Final = 20
INDIRECTBR: Final = 21
INVOKE: Final = 22
CALLBR: Final = 23
RESUME: Final = 24
CATCHSWITCH: Final = 25
CATCHRET: Final = 26
CLEANUPRET: Final = 27
UNREACHABLE: Final = 28

# Binary operations.
ADD: Final = 29
SUB: Final = 30
MUL: Final = 31
UDIV: Final = 32
SDIV: Final = 33
UREM: Final = 34
SREM: Final = 35
SHL: Final = 36
LSHR: Final = 37
ASHR: Final = 38
AND: Final = 39
OR: Final = 40
XOR: Final = 41
FADD: Final = 42
FSUB: Final = 43
FMUL: Final = 44
FDIV: Final = 45
FREM: Final = 46

# Casts.
TRUNC: Final = 47
ZEXT: Final = 48
SEXT: Final = 49
FPTRUNC: Final = 50
FPEXT: Final = 51
FPTOUI: Final = 52
FPTOSI: Final = 53
UITOFP: Final = 54
SITOFP: Final = 55
PTRTOINT: Final = 56
PTRTOADDR: Final = 57
INTTOPTR: Final = 58
BITCAST: Final = 59
ADDRSPACECAST: Final = 60

# Other operations whose result depends on their operands alone. A shuffle's mask is its third operand.
FNEG: Final = 61
ICMP: Final = 62
FCMP: Final = 63
SELECT: Final = 64
GETELEMENTPTR: Final = 65
EXTRACTELEMENT: Final = 66
INSERTELEMENT: Final = 67
SHUFFLEVECTOR: Final = 68
EXTRACTVALUE: Final = 69
INSERTVALUE: Final = 70

# The rest.
FREEZE: Final = 71
PHI: Final = 72
CALL: Final = 73
ALLOCA: Final = 74
LOAD: Final = 75
STORE: Final = 76
FENCE: Final = 77
CMPXCHG: Final = 78
ATOMICRMW: Final = 79
VA_ARG: Final = 80
LANDINGPAD: Final = 81
CATCHPAD: Final = 82
CLEANUPPAD: Final = 83

# Operations that only a constant expression has.
DSO_LOCAL_EQUIVALENT: Final = 84
NO_CFI: Final = 85
PTRAUTH: Final = 86

NAMES: Final[list[str]] = [row.name for row in ROWS if row.name]
BY_NAME: Final[dict[str, int]] = {row.name: opcode for opcode, row in enumerate(ROWS) if row.is_instruction}


def is_constant(opcode: int) -> bool:
    return ROWS[opcode].is_constant


def is_instruction(opcode: int) -> bool:
    return ROWS[opcode].is_instruction


def is_terminator(opcode: int) -> bool:
    return ROWS[opcode].is_terminator


def is_binary(opcode: int) -> bool:
    return ROWS[opcode].is_binary


def is_division(opcode: int) -> bool:
    return ROWS[opcode].is_division


def is_shift(opcode: int) -> bool:
    return ROWS[opcode].is_shift


def is_bitwise(opcode: int) -> bool:
    return ROWS[opcode].is_bitwise


def is_cast(opcode: int) -> bool:
    return ROWS[opcode].is_cast


def is_arithmetic(opcode: int) -> bool:
    return ROWS[opcode].is_arithmetic


def is_commutative(opcode: int) -> bool:
    return ROWS[opcode].is_commutative


def is_pad(opcode: int) -> bool:
    return ROWS[opcode].is_pad


def changes_width(opcode: int) -> bool:
    """Whether it is a cast between two integers or between two floats."""
    return ROWS[opcode].is_resize or opcode == FPTRUNC or opcode == FPEXT
