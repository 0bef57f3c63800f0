"""Recognizing calls of the C library, whose meaning the standard fixes."""

from __future__ import annotations

from midend.ir.call import Call
from midend.ir.function import Function
from midend.ir.schema.library import library_row


def library_function(call: Call) -> str:
    """The name of the library function that this calls; empty if it is none, or must not be taken for one."""
    callee = call.called_function
    row = None if callee is None else library_row(callee.name)
    if callee is None or row is None or callee.is_local or call.parent is None or call.convention:
        return ""
    stated = call.stated
    if stated.nobuiltin or stated.strictfp or row.is_replaceable or call.tail == "musttail" or call.bundles:
        return ""
    caller = call.function
    return (
        row.name
        if not caller.stated.withholds(row.name) and row.fits(callee.signature, caller.layout)
        else ""
    )


def may_introduce_call(function: Function, name: str) -> bool:
    """Whether plain code may become a call of this library function: not inside it, which would then call itself."""
    return function.name != name and not function.stated.withholds(name)


def maths_stem(name: str) -> str:
    """`sin` for `sin` and `sinf`; empty for a library function that is not mathematical."""
    row = library_row(name)
    return "" if row is None else row.maths_stem
