"""Products of symbols, as tuples in which a symbol may repeat."""

from __future__ import annotations

from typing import TypeVar

Factor = TypeVar("Factor")


def quotient(monomial: tuple[Factor, ...], divisor: tuple[Factor, ...]) -> tuple[Factor, ...] | None:
    """None if it does not divide."""
    rest = list(monomial)
    for factor in divisor:
        if factor not in rest:
            return None
        rest.remove(factor)
    return tuple(rest)
