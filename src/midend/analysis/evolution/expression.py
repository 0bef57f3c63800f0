"""Expressions, and the answer that stands in for one when there is none.

An expression is immutable, interned by an `Algebra`, and states no fact: its arithmetic wraps. `x /u 0` is `x`,
so an expression can always be evaluated. A recurrence `{a,+,b,+,c}` of a loop is `a + b*C(k,1) + c*C(k,2)` when
the back edge has been taken k times. A pointer has one pointer operand, its base, and offsets in its index type.
"""

from __future__ import annotations

from typing import Final, final

from midend.cfg.loops import Loop
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.types import Type
from midend.ir.value import Value
from midend.support.integers import to_decimal, to_signed
from midend.text.printing.names import Names

CONSTANT: Final = 0
UNKNOWN: Final = 1
VSCALE: Final = 2
PTRTOINT: Final = 3
TRUNCATE: Final = 4
ZERO_EXTEND: Final = 5
SIGN_EXTEND: Final = 6
SUM: Final = 7
PRODUCT: Final = 8
QUOTIENT: Final = 9
UMAX: Final = 10
SMAX: Final = 11
UMIN: Final = 12
SMIN: Final = 13
# Like UMIN, but an operand after a zero is not looked at, and so may be poison.
SEQUENTIAL_UMIN: Final = 14
RECURRENCE: Final = 15

KIND_NAMES: Final[list[str]] = (
    "constant unknown vscale ptrtoint trunc zext sext + * /u umax smax umin smin umin_seq recurrence".split()
)
# Sizes are counted as in a tree, so a walk over an expression that is not too large needs no memory.
LARGEST_SIZE: Final = 100
_SIGNATURE_BITS: Final = 59


def is_extreme(kind: int) -> bool:
    """Whether the kind is a minimum or a maximum."""
    return UMAX <= kind <= SEQUENTIAL_UMIN


@final
class Expression:
    """One node. Compare with `is`."""

    def __init__(
        self,
        function: Function,
        number: int,
        kind: int,
        type: Type,
        width: int,
        operands: list[Expression],
        constant: int,
        value: Value | None,
        loop: Loop | None,
    ) -> None:
        self.function = function
        self.number = number
        self.kind = kind
        self.type = type
        self.width = width
        self.operands = operands
        # The unsigned value of a CONSTANT, the value of an UNKNOWN, and the loop of a RECURRENCE.
        self.constant = constant
        self.value = value
        self.loop = loop
        self.size = 1
        self.has_recurrence: bool = loop is not None
        self.has_instruction: bool = isinstance(value, Instruction)
        # A bit for each unknown and loop inside. Expressions that share no bit have nothing in common.
        self.signature = 0
        if kind == UNKNOWN or kind == VSCALE:
            self.signature = 1 << number % _SIGNATURE_BITS
        elif loop is not None:
            self.signature = loop_signature(loop)
        for operand in operands:
            self.size += operand.size
            self.has_recurrence = self.has_recurrence or operand.has_recurrence
            self.has_instruction = self.has_instruction or operand.has_instruction
            self.signature |= operand.signature

    @property
    def is_constant(self) -> bool:
        return self.kind == CONSTANT

    @property
    def signed(self) -> int:
        """The signed value of a constant."""
        return to_signed(self.constant, self.width)

    @property
    def is_affine(self) -> bool:
        """Whether it is a recurrence with an invariant step, `{operands[0],+,operands[1]}`."""
        return self.kind == RECURRENCE and len(self.operands) == 2

    def equals(self, number: int) -> bool:
        return self.kind == CONSTANT and self.constant == number & ((1 << self.width) - 1)

    def is_invariant(self, loop: Loop) -> bool:
        """Whether it has one value throughout a run of the loop."""
        if not self.has_recurrence and not self.has_instruction:
            return True
        value = self.value
        if value is not None:
            return loop.is_invariant(value)
        if self.loop is not None and loop.contains_loop(self.loop):
            return False
        for operand in self.operands:
            if not operand.is_invariant(loop):
                return False
        return True

    def parts(self) -> list[Expression]:
        """This node and all below it, once for each time that they occur."""
        parts = [self]
        for part in parts:
            parts.extend(part.operands)
        return parts

    def contains(self, other: Expression) -> bool:
        if self is other:
            return True
        if other.signature & ~self.signature == 0:
            for operand in self.operands:
                if operand.contains(other):
                    return True
        return False

    def draws_only_on(self, other: Expression) -> bool:
        """Whether `other` has all its unknowns and loops. It is then available, and no more poisonous."""
        if self.signature & ~other.signature:
            return False
        theirs = other.parts()
        for part in self.parts():
            if part.kind == UNKNOWN and part not in theirs:
                return False
            if part.loop is not None and part.loop not in [each.loop for each in theirs]:
                return False
        for part in theirs:
            if part.kind == SEQUENTIAL_UMIN:
                return self._is_made_of(other._unshielded_parts())
        return True

    def _unshielded_parts(self) -> list[Expression]:
        """The parts whose poison no sequential minimum can hide."""
        parts = [self]
        for part in parts:
            parts.extend(part.operands[:1] if part.kind == SEQUENTIAL_UMIN else part.operands)
        return parts

    def poisoning_values(self) -> list[Value]:
        """The unknowns whose poison it has on every trip: those in no stride, and behind no sequential minimum."""
        parts = [self]
        for part in parts:
            is_guarded = part.kind == SEQUENTIAL_UMIN or part.loop is not None
            parts.extend(part.operands[:1] if is_guarded else part.operands)
        return [part.value for part in parts if part.value is not None]

    def _is_made_of(self, pieces: list[Expression]) -> bool:
        if self in pieces:
            return True
        return self.kind != UNKNOWN and all(operand._is_made_of(pieces) for operand in self.operands)

    def text(self, names: Names) -> str:
        """In LLVM's notation."""
        kind = self.kind
        if kind == CONSTANT:
            return to_decimal(self.signed) if self.width > 1 else "true" if self.constant else "false"
        if self.value is not None:
            return value_text(self.value, names)
        texts = [operand.text(names) for operand in self.operands]
        if self.loop is not None:
            header = names.of(self.loop.header) if self.loop.exists else "a loop that is gone"
            return "{" + ",+,".join(texts) + "}<" + header + ">"
        if kind == VSCALE:
            return "vscale"
        if kind <= SIGN_EXTEND:
            return f"({KIND_NAMES[kind]} {self.operands[0].type} {texts[0]} to {self.type})"
        return "(" + f" {KIND_NAMES[kind]} ".join(texts) + ")"

    def __str__(self) -> str:
        return self.text(Names(self.function))

    def __repr__(self) -> str:
        return f"<Expression {self}>"


def loop_signature(loop: Loop) -> int:
    return 1 << (_SIGNATURE_BITS - 1 - loop.header.index % _SIGNATURE_BITS)


def value_text(value: Value, names: Names) -> str:
    return value.label() if value.erased else names.of(value)


@final
class NoAnswer:
    """Stands where an expression or a count is not known, and says why. It is false in a test.

    Each `{}` of the template is filled by one of the subjects, when someone asks.
    """

    def __init__(
        self, function: Function, template: str, subjects: list[Expression | Value] | None = None
    ) -> None:
        self.function = function
        self.template = template
        self.subjects: list[Expression | Value] = subjects or []

    @property
    def reason(self) -> str:
        return self.text(Names(self.function))

    def text(self, names: Names) -> str:
        texts = [
            each.text(names) if isinstance(each, Expression) else value_text(each, names)
            for each in self.subjects
        ]
        return self.template.format(*texts)

    def __bool__(self) -> bool:
        return False

    def __str__(self) -> str:
        return f"unknown: {self.reason}"

    def __repr__(self) -> str:
        return f"<NoAnswer: {self.reason}>"
