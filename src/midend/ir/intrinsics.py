"""Declaring intrinsics."""

from __future__ import annotations

from midend.ir.function import Function
from midend.ir.mangling import type_suffix
from midend.ir.module import Module
from midend.ir.schema.intrinsics import intrinsic_attributes
from midend.ir.types import FunctionType, Type
from midend.support.errors import IRError


def declare_intrinsic(module: Module, stem: str, overloads: list[Type], signature: FunctionType) -> Function:
    """The module's declaration of `llvm.STEM` for these overloaded types, made if it is missing."""
    name = ".".join(["llvm", stem] + [type_suffix(type) for type in overloads])
    function = module.functions.get(name)
    if function is None:
        function = module.add_function(name, signature)
        attributes = intrinsic_attributes(stem, signature)
        if attributes is not None:
            function.attributes = attributes
    elif function.signature is not signature:
        raise IRError(f"@{name} is declared as {function.signature}, not as {signature}")
    return function
