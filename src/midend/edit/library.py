"""Making new calls of the C library."""

from __future__ import annotations

from typing import Final

from midend.analysis.calls.library import may_introduce_call
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.function import Function
from midend.ir.schema import attributes as attr
from midend.ir.schema.library import library_row
from midend.ir.types import I32
from midend.ir.value import Value

_WITHOUT_LIBRARY: Final = ("nvptx", "amdgcn", "r600", "spir", "bpf", "dxil", "avr", "msp430")
# Functions outside standard C, and the systems that have them.
_EXTENSIONS: Final = {"bcmp": ("linux", "freebsd", "solaris")}
# Here a caller extends an `int` to the width of a register.
_EXTENDING: Final = ("powerpc64", "ppc64", "riscv64", "s390x", "mips", "loongarch", "sparcv9")


def can_call_library(function: Function, name: str) -> bool:
    """Whether the function may get a call of this name, and that would reach the library."""
    module = function.module
    row = library_row(name)
    if row is None or not may_introduce_call(function, name) or module.triple.startswith(_WITHOUT_LIBRARY):
        return False
    if not any(system in module.triple for system in _EXTENSIONS.get(name, ("",))):
        return False
    found = module.lookup(name)
    if found is None:
        # 32-bit Windows has the functions on floats only as macros.
        return not ("f" in row.prototype and "msvc" in module.triple)
    if (
        not isinstance(found, Function)
        or not found.is_declaration
        or found.convention
        or found.stated.nobuiltin
    ):
        return False
    return row.fits(found.signature, module.layout)


def call_library(builder: Builder, name: str, arguments: list[Value]) -> Call:
    """A call that `can_call_library` allows."""
    module = builder.block.function.module
    callee = module.functions.get(name)
    if callee is None:
        row = library_row(name)
        assert row is not None
        callee = module.add_function(name, row.signature(module.layout))
        stated = row.described(callee.attributes)
        if module.triple.startswith(_EXTENDING):
            for index, type in enumerate(callee.signature.parameters):
                if type is I32:
                    stated = stated.with_parameter(index, stated.parameter(index).adding(attr.SIGNEXT))
        callee.attributes = stated
    return builder.call(callee, arguments)
