"""One interface to what is known about a value.

Flags, attributes, metadata, `llvm.assume` and dominating branches all state facts; these functions read them all.
A fact about bits or ranges holds unless the value is poison, and of a vector it holds for every lane.

Without `at`, an answer holds wherever the value is used, and needs no dominator tree. With it, the answer holds
just before that instruction. Nothing is cached, so nothing is stale; when a cached analysis asks, what the answer
rests on is recorded in the function's memo. With `trust_flags` off, the flags, metadata and result attributes of
instructions are ignored.
"""

from __future__ import annotations

from midend.analysis.facts.bits import bits_of, sign_bits_of
from midend.analysis.facts.comparisons import decide, implied
from midend.analysis.facts.conditions import tested_truth
from midend.analysis.facts.float_classes import classes_of
from midend.analysis.facts.intervals import range_of
from midend.analysis.facts.non_zero import has_single_bit, never_zero
from midend.analysis.facts.poison import (
    can_create_poison,
    is_well_defined,
    poison_implies,
    propagates_poison,
    traps_on_poison,
)
from midend.analysis.facts.query import query_about
from midend.ir.instruction import Instruction
from midend.ir.value import Value
from midend.support.errors import IRError
from midend.support.known_bits import KnownBits
from midend.support.ranges import Range

__all__ = [
    "can_create_poison",
    "compare",
    "float_classes",
    "implies",
    "implies_poison",
    "is_never_poison",
    "is_never_undef_or_poison",
    "is_non_negative",
    "is_non_zero",
    "is_power_of_two",
    "known_bits",
    "known_truth",
    "propagates_poison",
    "sign_bits",
    "traps_on_poison",
    "value_range",
]


def _require_integer(value: Value, or_pointer: bool) -> None:
    scalar = value.type.scalar
    if not scalar.is_int and not (or_pointer and scalar.is_pointer):
        needed = "an integer or a pointer" if or_pointer else "an integer"
        raise IRError(f"{value.label()} has type {value.type}, where {needed} is needed")


def known_bits(value: Value, at: Instruction | None = None, trust_flags: bool = True) -> KnownBits:
    """The known bits of an integer or a pointer."""
    _require_integer(value, True)
    return bits_of(value, query_about(value, at, trust_flags))


def sign_bits(value: Value, at: Instruction | None = None, trust_flags: bool = True) -> int:
    """How many of an integer's top bits equal its sign bit; at least 1."""
    _require_integer(value, False)
    return sign_bits_of(value, query_about(value, at, trust_flags))


def value_range(value: Value, at: Instruction | None = None, trust_flags: bool = True) -> Range:
    _require_integer(value, False)
    return range_of(value, query_about(value, at, trust_flags))


def is_non_zero(value: Value, at: Instruction | None = None, trust_flags: bool = True) -> bool:
    """Whether an integer cannot be zero, or a pointer null."""
    _require_integer(value, True)
    return never_zero(value, query_about(value, at, trust_flags))


def is_non_negative(value: Value, at: Instruction | None = None, trust_flags: bool = True) -> bool:
    return known_bits(value, at, trust_flags).is_non_negative()


def is_power_of_two(value: Value, or_zero: bool = False) -> bool:
    _require_integer(value, False)
    return has_single_bit(value, or_zero, query_about(value))


def float_classes(value: Value, at: Instruction | None = None) -> int:
    """The classes that a float can be in, as the test bits of `llvm.is.fpclass`."""
    return classes_of(value, query_about(value, at))


def is_never_poison(value: Value, at: Instruction | None = None, trust_flags: bool = True) -> bool:
    return is_well_defined(value, True, query_about(value, at, trust_flags))


def is_never_undef_or_poison(value: Value, at: Instruction | None = None, trust_flags: bool = True) -> bool:
    return is_well_defined(value, False, query_about(value, at, trust_flags))


def implies_poison(value: Value, other: Value) -> bool:
    """Whether `other` is poison whenever `value` is."""
    return poison_implies(value, other, query_about(value))


def implies(condition: Value, truth: bool, other: Value, trust_flags: bool = True) -> bool | None:
    """The value that the boolean `other` has, unless it is poison, when `condition` has the value `truth`."""
    return implied(condition, truth, other, query_about(condition, None, trust_flags))


def compare(predicate: int, left: Value, right: Value, at: Instruction | None = None) -> bool | None:
    """The outcome of an `icmp` of two values, if it is certain."""
    _require_integer(left, True)
    return decide(predicate, left, right, query_about(right if left.row.is_constant else left, at))


def known_truth(condition: Value, at: Instruction) -> bool | None:
    """The value of a boolean that a branch or an assumption has tested on every path to `at`."""
    return tested_truth(condition, query_about(condition, at))
