"""Recognizing calls of the C library, whose meaning the standard fixes."""

from __future__ import annotations

from typing import Final

from midend.ir.call import Call
from midend.ir.function import Function
from midend.ir.layout import DataLayout
from midend.ir.types import DOUBLE, FLOAT, PTR, FunctionType, Type

_UNARY_MATHS: Final = (
    "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 exp10 expm1 log log2 log10 log1p cbrt erf "
    "sqrt fabs floor ceil trunc round roundeven rint nearbyint"
).split()
_BINARY_MATHS: Final = "pow atan2 fmod fmin fmax copysign".split()
# The result, then the parameters: `i` int, `l` long or long long, `z` size_t, `p` pointer, `d` double, `f` float,
# and `v` void.
_PROTOTYPES: Final = {
    **dict.fromkeys(_UNARY_MATHS, "dd"),
    **dict.fromkeys([name + "f" for name in _UNARY_MATHS], "ff"),
    **dict.fromkeys(_BINARY_MATHS, "ddd"),
    **dict.fromkeys([name + "f" for name in _BINARY_MATHS], "fff"),
    **dict.fromkeys(["memcpy", "memmove"], "pppz"),
    **dict.fromkeys(["memcmp", "bcmp", "strncmp"], "ippz"),
    **dict.fromkeys(["memset", "memchr"], "ppiz"),
    **dict.fromkeys(["strchr", "strrchr"], "ppi"),
    **dict.fromkeys(["abs", "isdigit", "isascii"], "ii"),
    **dict.fromkeys(["labs", "llabs"], "ll"),
    "strlen": "zp",
    "strcmp": "ipp",
    "strcpy": "ppp",
    "malloc": "pz",
    "free": "vp",
}


def _has_kind(type: Type, kind: str, layout: DataLayout) -> bool:
    if kind == "z":
        return type is layout.index_type(PTR)
    if kind == "i" or kind == "l":
        return type.is_int and (type.width == 32 or (kind == "l" and type.width == 64))
    if kind == "v":
        return type.text == "void"
    return type is (PTR if kind == "p" else DOUBLE if kind == "d" else FLOAT)


def _has_prototype(signature: FunctionType, prototype: str, layout: DataLayout) -> bool:
    types = [signature.result] + signature.parameters
    if signature.variadic or len(types) != len(prototype):
        return False
    for index in range(len(types)):
        if not _has_kind(types[index], prototype[index], layout):
            return False
    return prototype != "ll" or types[0] is types[1]


def library_function(call: Call) -> str:
    """The name of the library function that this calls; empty if it is none, or must not be taken for one."""
    callee = call.called_function
    prototype = None if callee is None else _PROTOTYPES.get(callee.name)
    if callee is None or prototype is None or callee.is_local or call.parent is None or call.convention:
        return ""
    if (
        call.has_attribute("nobuiltin")
        or call.has_attribute("strictfp")
        or call.tail == "musttail"
        or call.bundles
    ):
        return ""
    caller = call.function
    if caller.has_attribute('"no-builtins"') or caller.has_attribute(f'"no-builtin-{callee.name}"'):
        return ""
    return callee.name if _has_prototype(callee.signature, prototype, caller.layout) else ""


def may_introduce_call(function: Function, name: str) -> bool:
    """Whether plain code may become a call of this library function: not inside it, which would then call itself."""
    if function.name == name or function.has_attribute('"no-builtins"'):
        return False
    return not function.has_attribute(f'"no-builtin-{name}"')


def maths_stem(name: str) -> str:
    """`sin` for `sin` and `sinf`; empty for a library function that is not mathematical."""
    prototype = _PROTOTYPES.get(name, "")
    return name if prototype.startswith("d") else name[:-1] if prototype.startswith("f") else ""
