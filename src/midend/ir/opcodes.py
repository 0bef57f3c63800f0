"""The tag that every value has in `opcode`. Use as `from midend.ir import opcodes as op`."""

from typing import Final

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

NAMES: Final[list[str]] = (
    "constant_int constant_float zero undef poison splat aggregate bytes expression block_address "
    "function variable alias argument block inline_asm metadata placeholder ret br switch indirectbr "
    "invoke callbr resume catchswitch catchret cleanupret unreachable add sub mul udiv sdiv urem srem shl "
    "lshr ashr and or xor fadd fsub fmul fdiv frem trunc zext sext fptrunc fpext fptoui fptosi uitofp "
    "sitofp ptrtoint ptrtoaddr inttoptr bitcast addrspacecast fneg icmp fcmp select getelementptr "
    "extractelement insertelement shufflevector extractvalue insertvalue freeze phi call alloca load "
    "store fence cmpxchg atomicrmw va_arg landingpad catchpad cleanuppad dso_local_equivalent no_cfi "
    "ptrauth "
).split()
BY_NAME: Final[dict[str, int]] = {NAMES[opcode]: opcode for opcode in range(RET, CLEANUPPAD + 1)}


def is_constant(opcode: int) -> bool:
    return opcode <= ALIAS


def is_instruction(opcode: int) -> bool:
    return opcode >= RET


def is_terminator(opcode: int) -> bool:
    return RET <= opcode <= UNREACHABLE


def is_binary(opcode: int) -> bool:
    return ADD <= opcode <= FREM


def is_division(opcode: int) -> bool:
    """Integer division or remainder."""
    return UDIV <= opcode <= SREM


def is_shift(opcode: int) -> bool:
    return SHL <= opcode <= ASHR


def is_bitwise(opcode: int) -> bool:
    return AND <= opcode <= XOR


def is_cast(opcode: int) -> bool:
    return TRUNC <= opcode <= ADDRSPACECAST


def is_arithmetic(opcode: int) -> bool:
    """Whether the result is a function of the operands. A division among these may still trap."""
    return ADD <= opcode <= INSERTVALUE


def is_commutative(opcode: int) -> bool:
    return opcode == ADD or opcode == MUL or AND <= opcode <= FADD or opcode == FMUL


def is_pad(opcode: int) -> bool:
    """Whether it must come first, after the phis, in a block that only unwinding enters."""
    return LANDINGPAD <= opcode <= CLEANUPPAD or opcode == CATCHSWITCH
