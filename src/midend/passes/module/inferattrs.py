"""`inferattrs`: gives declarations of the C library the attributes that the C standard implies."""

from __future__ import annotations

from typing import Final

from midend.ir import attributes as a
from midend.ir.attributes import Attribute, AttributeList, AttributeSet, attribute_set
from midend.ir.function import Function
from midend.ir.module import Module
from midend.ir.reporting import count
from midend.ir.types import VOID, Type

# A signature is a result and parameters, a letter each: `v` void, `i` integer, `f` float, `p` any pointer, and
# `.` for more arguments. Pointers that are not kept: `r` only read, `w` only written, `n` either. `R` is only
# read but may be returned. `N` is a new object, and `F` one that is freed.
_ENDS: Final = "nounwind willreturn nofree nocallback"
_ALLOCATOR: Final = 'nounwind willreturn nocallback "alloc-family"'
_READS: Final = a.READ_ARGUMENTS
_HEAP: Final = a.INACCESSIBLE_MEMORY | a.WRITE_ERRNO
_MATHS: Final = """acos asin atan cos sin tan cosh sinh tanh acosh asinh atanh exp exp2 expm1 log log2 log10
    log1p sqrt cbrt"""

# Function attributes, the memory that may be accessed, and the names by signature.
_LIBRARY: Final[list[tuple[str, int, dict[str, str]]]] = [
    (
        _ENDS + " nosync",
        _READS,
        {
            "ir": "strlen wcslen",
            "iri": "strnlen",
            "irr": "strcmp strspn strcspn",
            "irri": "strncmp memcmp bcmp",
            "pRi": "strchr strrchr",
            "pRii": "memchr memrchr",
            "pRr": "strstr strpbrk",
        },
    ),
    (
        _ENDS + " nosync",
        a.ARGUMENT_MEMORY,
        {
            "ppr": "strcpy strcat stpcpy",
            "ppri": "strncpy strncat memcpy memmove",
            "ppii": "memset",
            "ffw": "frexp modf",
        },
    ),
    (
        _ENDS + " nosync",
        0,
        {"ii": "abs labs llabs", "ff": "fabs floor ceil trunc round fabsf floorf ceilf truncf"},
    ),
    (
        _ENDS + " nosync",
        a.WRITE_ERRNO,
        {
            "ff": " ".join([name + suffix for name in _MATHS.split() for suffix in ("", "f", "l")]),
            "fff": "pow powf powl fmod fmodf fmodl atan2 atan2f hypot hypotf",
            "ffi": "ldexp ldexpf",
        },
    ),
    (_ENDS, a.ANY_READ, {"ir": "atoi atol atoll", "irr": "strcasecmp strcoll", "irri": "strncasecmp"}),
    (_ENDS, a.ANY_ACCESS, {"iRni": "strtol strtoul strtoll strtoull", "fRn": "strtod strtof"}),
    (
        "nounwind nofree",
        a.ANY_ACCESS,
        {
            "ir": "puts",
            "ii": "putchar",
            "ir.": "printf",
            "inr.": "fprintf sprintf",
            "inir.": "snprintf",
            "irn": "fputs",
            "iin": "fputc putc ungetc",
            "in": "fgetc getc fflush feof ferror ftell",
            "iniin": "fread fwrite",
            "inii": "fseek",
        },
    ),
    (_ALLOCATOR + " nofree alloc,uninitialized", _HEAP, {"Ni": "malloc"}),
    (_ALLOCATOR + " nofree alloc,zeroed", _HEAP, {"Nii": "calloc"}),
    (_ALLOCATOR + " realloc", _HEAP | a.ARGUMENT_MEMORY, {"NFi": "realloc"}),
    (_ALLOCATOR + " free", a.INACCESSIBLE_MEMORY | a.ARGUMENT_MEMORY, {"vF": "free"}),
]
_SIZES: Final = {"malloc": "0", "calloc": "0,1", "realloc": "1"}
_BY_NAME: Final = {
    name: (words, access, signature)
    for words, access, table in _LIBRARY
    for signature, names in table.items()
    for name in names.split()
}


def run(module: Module) -> None:
    # With -fno-builtin or -ffreestanding, a name says nothing about what a function does.
    for function in module.definitions():
        if '"no-builtin' in function.attributes.function.text:
            return
    for function in module.functions.values():
        if function.is_declaration and function.name in _BY_NAME and not function.has_attribute("nobuiltin"):
            words, access, signature = _BY_NAME[function.name]
            if _has_signature(function, signature):
                function.set_attributes(_described(function, words, access, signature))
                count("Number of library functions described")


def _letter_fits(letter: str, type: Type) -> bool:
    if letter == "v":
        return type is VOID
    return type.is_int if letter == "i" else type.is_float if letter == "f" else type.is_pointer


def _has_signature(function: Function, letters: str) -> bool:
    types = [function.signature.result, *function.signature.parameters]
    if function.signature.variadic != letters.endswith(".") or len(types) != len(letters.rstrip(".")):
        return False
    return all(_letter_fits(letter, type) for letter, type in zip(letters, types))


def _parameter(stated: AttributeSet, letter: str) -> AttributeSet:
    if letter in "rwnF":
        stated = stated.adding("captures", "none")
    if letter in "rRw" and not (stated.has("readnone") or stated.has("readonly") or stated.has("writeonly")):
        stated = stated.without(["writable"]).adding("writeonly" if letter == "w" else "readonly")
    return stated.adding("allocptr") if letter == "F" else stated


def _described(function: Function, words: str, access: int, letters: str) -> AttributeList:
    old = function.attributes
    added: list[Attribute] = []
    for word in words.split():
        if word == '"alloc-family"':
            added.append(Attribute(word, '"malloc"'))
        elif word.startswith(("alloc", "realloc", "free")):
            added.append(Attribute("allockind", f'"{word}"'))
        else:
            added.append(Attribute(word))
    if function.name in _SIZES:
        added.append(Attribute("allocsize", _SIZES[function.name]))
    stated = attribute_set(added + old.function.attributes).with_memory(old.function.memory & access)
    result = old.result.adding("noalias") if letters[0] == "N" else old.result
    parameters = [
        _parameter(old.parameter(index), letter) for index, letter in enumerate(letters[1:].rstrip("."))
    ]
    return AttributeList(stated, result, parameters)
