"""Proving that one function, or module, refines another."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import overload

import midend
from midend.validate import result as validator
from midend.validate.check import DEFAULT_TIMEOUT, check_functions
from midend.validate.pairs import pairs_between, pairs_within
from midend.workbench.editing import defined, verified, verified_function
from midend.workbench.making import as_seconds


@dataclass(frozen=True)
class Result:
    """Whether a function refines its source: `verdict` is `proved`, `bounded`, `counterexample` or `unknown`.

    `reason` says what goes wrong, or why there is no proof. `assumptions` are what a proof takes for granted.
    """

    name: str
    verdict: str
    reason: str
    assumptions: tuple[str, ...]
    _details: str = field(repr=False)

    def describe(self) -> str:
        """The verdict and its details, such as the inputs of a counterexample, for people."""
        return self._details

    def __str__(self) -> str:
        return self._details


def public_result(result: validator.Result) -> Result:
    return Result(
        result.name, result.verdict.value, result.reason, tuple(result.assumptions), result.describe()
    )


@overload
def check(source: midend.Function, target: midend.Function, *, timeout: float = ...) -> Result: ...
@overload
def check(
    source: midend.Module, target: midend.Module | None = None, *, timeout: float = ...
) -> dict[str, Result]: ...
def check(
    source: midend.Function | midend.Module,
    target: midend.Function | midend.Module | None = None,
    *,
    timeout: float = DEFAULT_TIMEOUT,
) -> Result | dict[str, Result]:
    """Prove that `target` may replace `source`, spending at most `timeout` seconds on a function.

    Two functions give a result. Two modules give a result for each name that both define; one module compares
    `@src` with `@tgt`, and `@srcX` with `@tgtX`.
    """
    seconds = as_seconds(timeout)
    if isinstance(source, midend.Function):
        first, second = (verified_function(defined(each)) for each in (source, target))
        return public_result(check_functions(first, second, seconds))
    before = verified(source)
    pairs = pairs_within(before) if target is None else pairs_between(before, verified(target))
    return {first.name: public_result(check_functions(first, second, seconds)) for first, second in pairs}
