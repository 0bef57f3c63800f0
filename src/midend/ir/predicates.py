"""The predicates of `icmp` and `fcmp`, with LLVM's numbers.

A float predicate is a set of outcomes: equal (1), greater (2), less (4) and unordered (8).
"""

from typing import Final

FLOAT_FALSE: Final = 0
FLOAT_OEQ: Final = 1
FLOAT_OGT: Final = 2
FLOAT_OGE: Final = 3
FLOAT_OLT: Final = 4
FLOAT_OLE: Final = 5
FLOAT_ONE: Final = 6
FLOAT_ORD: Final = 7
FLOAT_UNO: Final = 8
FLOAT_UEQ: Final = 9
FLOAT_UGT: Final = 10
FLOAT_UGE: Final = 11
FLOAT_ULT: Final = 12
FLOAT_ULE: Final = 13
FLOAT_UNE: Final = 14
FLOAT_TRUE: Final = 15

EQ: Final = 32
NE: Final = 33
UGT: Final = 34
UGE: Final = 35
ULT: Final = 36
ULE: Final = 37
SGT: Final = 38
SGE: Final = 39
SLT: Final = 40
SLE: Final = 41

_FLOAT_NAMES: Final = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true".split()
_INTEGER_NAMES: Final = "eq ne ugt uge ult ule sgt sge slt sle".split()
FLOAT_BY_NAME: Final[dict[str, int]] = {name: index for index, name in enumerate(_FLOAT_NAMES)}
INTEGER_BY_NAME: Final[dict[str, int]] = {name: EQ + index for index, name in enumerate(_INTEGER_NAMES)}

_INVERSES: Final[list[int]] = [NE, EQ, ULE, ULT, UGE, UGT, SLE, SLT, SGE, SGT]
_SWAPS: Final[list[int]] = [EQ, NE, ULT, ULE, UGT, UGE, SLT, SLE, SGT, SGE]


def name_of(predicate: int) -> str:
    return _INTEGER_NAMES[predicate - EQ] if predicate >= EQ else _FLOAT_NAMES[predicate]


def inverse(predicate: int) -> int:
    """The predicate that holds exactly when this one does not."""
    return _INVERSES[predicate - EQ] if predicate >= EQ else predicate ^ 15


def swapped(predicate: int) -> int:
    """The predicate that gives the same answer with the operands exchanged."""
    if predicate >= EQ:
        return _SWAPS[predicate - EQ]
    return predicate & 9 | (predicate & 2) << 1 | (predicate & 4) >> 1


def is_equality(predicate: int) -> bool:
    return predicate == EQ or predicate == NE


def is_signed(predicate: int) -> bool:
    return predicate >= SGT


def is_unsigned(predicate: int) -> bool:
    return UGT <= predicate <= ULE


def is_strict(predicate: int) -> bool:
    """Whether it is an integer `<` or `>`."""
    return predicate >= UGT and predicate & 1 == 0


def is_less(predicate: int) -> bool:
    """Whether it is an integer `<` or `<=`."""
    return predicate == ULT or predicate == ULE or predicate >= SLT


def holds_when_equal(predicate: int) -> bool:
    """Whether an integer predicate is true of equal operands."""
    return predicate == EQ or (predicate >= UGT and predicate & 1 == 1)


def to_signed(predicate: int) -> int:
    return predicate + 4 if is_unsigned(predicate) else predicate


def to_unsigned(predicate: int) -> int:
    return predicate - 4 if is_signed(predicate) else predicate


def to_strict(predicate: int) -> int:
    return predicate & ~1 if predicate >= UGT else predicate
