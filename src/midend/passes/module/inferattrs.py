"""`inferattrs`: gives declarations of the C library the attributes that the C standard implies."""

from __future__ import annotations

from midend.ir.module import Module
from midend.ir.reporting import count
from midend.ir.schema.library import library_row


def run(module: Module) -> None:
    # With -fno-builtin or -ffreestanding, a name says nothing about what a function does.
    for function in module.definitions():
        if function.stated.limits_builtins:
            return
    for function in module.functions.values():
        row = (
            library_row(function.name) if function.is_declaration and not function.stated.nobuiltin else None
        )
        if row is not None and not row.is_replaceable and row.fits(function.signature, module.layout):
            function.set_attributes(row.described(function.attributes))
            count("Number of library functions described")
