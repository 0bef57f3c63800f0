"""Giving a value one defined reading, before it is branched on or used twice."""

from __future__ import annotations

from midend.analysis.facts.values import is_never_undef_or_poison
from midend.ir.builder import Builder
from midend.ir.instruction import Instruction
from midend.ir.value import Value


def frozen(value: Value, before: Instruction, name: str = "") -> Value:
    """The value, frozen if it may be undef or poison. It needs no dominator tree, so it suits edits of the CFG."""
    return value if is_never_undef_or_poison(value) else Builder(before).freeze(value, name)
