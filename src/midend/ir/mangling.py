"""The names of overloaded intrinsics, which end in their types: `llvm.memcpy.p0.p0.i64`."""

from __future__ import annotations

from typing import Final

from midend.ir.types import ArrayType, PointerType, StructType, Type, VectorType

_FLOAT_SUFFIXES: Final = {
    "half": "f16",
    "bfloat": "bf16",
    "float": "f32",
    "double": "f64",
    "x86_fp80": "f80",
    "fp128": "f128",
    "ppc_fp128": "ppcf128",
}
_NUMBERED_PREFIXES: Final = ("i", "f", "p", "v", "a", "nxv", "bf", "ppcf")


def type_suffix(type: Type) -> str:
    if isinstance(type, PointerType):
        return f"p{type.address_space}"
    if isinstance(type, VectorType):
        return f"{'nx' if type.scalable else ''}v{type.count}{type_suffix(type.element)}"
    if isinstance(type, ArrayType):
        return f"a{type.count}{type_suffix(type.element)}"
    if isinstance(type, StructType):
        if type.name is not None:
            return f"s_{type.name}s"
        return "sl_" + "".join([type_suffix(element) for element in type.elements]) + "s"
    return _FLOAT_SUFFIXES.get(type.text, type.text)


def _is_type_suffix(word: str) -> bool:
    for prefix in _NUMBERED_PREFIXES:
        if word.startswith(prefix) and word[len(prefix) : len(prefix) + 1].isdigit():
            return True
    return word.startswith(("s_", "sl_", "isVoid"))


def intrinsic_stem(name: str) -> str:
    """`memcpy` for `llvm.memcpy.p0.p0.i64`; empty for a name that is not an intrinsic's."""
    if not name.startswith("llvm."):
        return ""
    words = name.split(".")[1:]
    for index in range(1, len(words)):
        if _is_type_suffix(words[index]):
            return ".".join(words[:index])
    return ".".join(words)
