"""Proving that one function, or module, refines another."""

from __future__ import annotations

from typing import overload

from midend.ir.function import Function
from midend.ir.module import Module
from midend.validate.check import DEFAULT_TIMEOUT, check_functions
from midend.validate.pairs import pairs_between, pairs_within
from midend.validate.result import Result
from midend.verify.verifier import verify_function, verify_module
from midend.workbench.making import expect


@overload
def check(source: Function, target: Function, *, timeout: float = ...) -> Result: ...
@overload
def check(source: Module, target: Module | None = None, *, timeout: float = ...) -> dict[str, Result]: ...
def check(
    source: Function | Module, target: Function | Module | None = None, *, timeout: float = DEFAULT_TIMEOUT
) -> Result | dict[str, Result]:
    """Prove that `target` may replace `source`, spending at most `timeout` seconds on a function.

    Two functions give a result, with a `verdict` of `proved`, `bounded`, `counterexample` or `unknown`, and
    `describe()` for the details. Two modules give a result for each name that both define; one module compares
    `@src` with `@tgt`, and `@srcX` with `@tgtX`.
    """
    if isinstance(source, Function):
        other = expect(target, Function, "the target")
        verify_function(expect(source, Function, "the source"))
        verify_function(other)
        return check_functions(source, other, timeout)
    verify_module(expect(source, Module, "the source"))
    if target is None:
        pairs = pairs_within(source)
    else:
        after = expect(target, Module, "the target")
        verify_module(after)
        pairs = pairs_between(source, after)
    return {first.name: check_functions(first, second, timeout) for first, second in pairs}
