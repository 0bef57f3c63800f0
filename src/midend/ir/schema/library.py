"""One row for each function of the C and C++ libraries whose meaning a standard fixes.

A prototype is a result and parameters, a letter each: `v` void, `i` int, `l` long or long long, `z` size_t, `f` float,
`d` double, `x` long double, `p` any pointer, and `.` for more arguments. Pointers that are not kept: `r` only read, `w`
only written, `n` either. `R` is only read but may be returned. `N` is a new object, and `F` one that is freed.
"""

from __future__ import annotations

from typing import Final, final

from midend.ir.attributes import Attribute, AttributeList, AttributeSet, attribute_set
from midend.ir.layout import DataLayout
from midend.ir.schema import attributes as attr
from midend.ir.schema import payloads as p
from midend.ir.types import DOUBLE, FLOAT, I32, PTR, VOID, FunctionType, Type, function_type

_ENDS: Final = "nounwind willreturn nofree nocallback"
_QUIET: Final = _ENDS + " nosync"
_HEAP: Final = p.INACCESSIBLE_MEMORY | p.WRITE_ERRNO
_EXACT_MATHS: Final = "fabs floor ceil trunc round roundeven rint nearbyint"
_MATHS: Final = """sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 exp10 expm1 log log2 log10 log1p
    cbrt erf erfc logb tgamma sqrt"""


def _in_each_precision(prototype: str, names: str) -> dict[str, str]:
    return {
        prototype.replace("d", letter): " ".join([name + suffix for name in names.split()])
        for letter, suffix in (("d", ""), ("f", "f"), ("x", "l"))
    }


# Function attributes, the memory that may be accessed, and the names by prototype.
_TABLE: Final[list[tuple[str, int, dict[str, str]]]] = [
    (
        _QUIET,
        p.READ_ARGUMENTS,
        {
            "zr": "strlen wcslen",
            "zrz": "strnlen",
            "irr": "strcmp",
            "zrr": "strspn strcspn",
            "irrz": "strncmp memcmp bcmp",
            "pRi": "strchr strrchr",
            "pRiz": "memchr memrchr",
            "pRr": "strstr strpbrk",
        },
    ),
    (
        _QUIET,
        p.ARGUMENT_MEMORY,
        {
            "ppr": "strcpy strcat stpcpy",
            "vrwz": "bcopy",
            "vwz": "bzero",
            "pprz": "strncpy stpncpy strncat memcpy memmove mempcpy",
            "ppiz": "memset",
            "ddw": "frexp modf",
            "ffw": "frexpf modff",
        },
    ),
    (_QUIET, 0, {"ii": "abs ffs isdigit isascii toascii", "ll": "labs llabs", "il": "ffsl ffsll"}),
    (_QUIET, 0, _in_each_precision("dd", _EXACT_MATHS)),
    (_QUIET, 0, _in_each_precision("ddd", "fmin fmax copysign")),
    (_QUIET, p.WRITE_ERRNO, _in_each_precision("dd", _MATHS)),
    (_QUIET, p.WRITE_ERRNO, _in_each_precision("ddd", "pow fmod atan2 hypot fdim remainder nextafter")),
    (_QUIET, p.WRITE_ERRNO, _in_each_precision("dddd", "fma")),
    (_QUIET, p.WRITE_ERRNO, _in_each_precision("ddi", "ldexp scalbn")),
    (
        _ENDS,
        p.ANY_READ,
        {"ir": "atoi", "dr": "atof", "lr": "atol atoll", "irr": "strcasecmp strcoll", "irrz": "strncasecmp"},
    ),
    (_ENDS, p.ANY_ACCESS, {"lRni": "strtol strtoul strtoll strtoull", "dRn": "strtod", "fRn": "strtof"}),
    (
        "nounwind nofree",
        p.ANY_ACCESS,
        {
            "ir": "puts remove",
            "vr": "perror",
            "i": "getchar",
            "pr": "getenv",
            "ppin": "fgets",
            "irp": "vprintf",
            "inrp": "vfprintf vsprintf",
            "inzrp": "vsnprintf",
            "irr.": "sscanf",
            "ii": "putchar",
            "ir.": "printf",
            "inr.": "fprintf sprintf",
            "inzr.": "snprintf",
            "irn": "fputs",
            "iin": "fputc putc ungetc",
            "in": "fgetc getc fflush feof ferror",
            "ln": "ftell",
            "znzzn": "fread fwrite",
            "inli": "fseek",
        },
    ),
    # These end the program if the object is too small.
    (
        "nounwind nofree",
        p.ANY_ACCESS,
        {
            "pprzz": "__memcpy_chk __memmove_chk __mempcpy_chk __strncpy_chk __stpncpy_chk __strncat_chk",
            "ppizz": "__memset_chk",
            "pprz": "__strcpy_chk __stpcpy_chk __strcat_chk",
            "inizr.": "__sprintf_chk",
            "inzizr.": "__snprintf_chk",
        },
    ),
    (_ENDS, _HEAP, {"Nz": "malloc valloc", "Nzz": "calloc"}),
    (_ENDS, _HEAP | p.READ_ARGUMENTS, {"Nr": "strdup", "Nrz": "strndup"}),
    ("nounwind willreturn nocallback", _HEAP | p.ARGUMENT_MEMORY, {"NFz": "realloc"}),
    ("nounwind willreturn nocallback", p.INACCESSIBLE_MEMORY | p.ARGUMENT_MEMORY, {"vF": "free"}),
    # A program may replace these, so they promise nothing but at a call that is marked `builtin`.
    ("", p.ANY_ACCESS, {"pz": "_Znwm _Znam _Znwj _Znaj", "vp": "_ZdlPv _ZdaPv", "vpz": "_ZdlPvm _ZdaPvm"}),
]

# The family, the kind, and the parameters whose product is the size.
_ALLOCATORS: Final[dict[str, tuple[str, str, str]]] = {
    "malloc": ("malloc", "alloc,uninitialized", "0"),
    "valloc": ("malloc", "alloc,uninitialized", "0"),
    **dict.fromkeys(["strdup", "strndup"], ("malloc", "alloc", "")),
    "calloc": ("malloc", "alloc,zeroed", "0,1"),
    "realloc": ("malloc", "realloc", "1"),
    "free": ("malloc", "free", ""),
    **dict.fromkeys(["_Znwm", "_Znwj"], ("_Znwm", "alloc,uninitialized", "0")),
    **dict.fromkeys(["_Znam", "_Znaj"], ("_Znam", "alloc,uninitialized", "0")),
    **dict.fromkeys(["_ZdlPv", "_ZdlPvm"], ("_Znwm", "free", "")),
    **dict.fromkeys(["_ZdaPv", "_ZdaPvm"], ("_Znam", "free", "")),
}

_ENTRIES: Final[dict[str, tuple[str, int, str]]] = {
    name: (words, access, prototype)
    for words, access, group in _TABLE
    for prototype, names in group.items()
    for name in names.split()
}
NAMES: Final[list[str]] = list(_ENTRIES)


@final
class LibraryRow:
    def __init__(self, name: str, words: str, access: int, prototype: str) -> None:
        self.name = name
        self.prototype = prototype
        self.promises = words.split()
        self.access = access
        self.is_replaceable = not words
        family, kind, sizes = _ALLOCATORS.get(name, ("", "", ""))
        self.family = family
        self.allocator = p.decode_allocator(kind)
        self._kind = kind
        self._sizes = sizes
        # `sin` for `sin` and `sinf`; empty unless it takes and gives only floats, or only doubles.
        self.maths_stem = name if not prototype.strip("d") else "" if prototype.strip("f") else name[:-1]

    def fits(self, signature: FunctionType, layout: DataLayout) -> bool:
        letters = self.prototype.rstrip(".")
        types = [signature.result] + signature.parameters
        if signature.variadic != self.prototype.endswith(".") or len(types) != len(letters):
            return False
        for index in range(len(types)):
            if not _fits(letters[index], types[index], layout):
                return False
        return letters != "ll" or types[0] is types[1]

    def signature(self, layout: DataLayout) -> FunctionType:
        """For a new declaration. The prototype must have no `l` or `x`, which differ between systems."""
        sized: dict[str, Type] = {"z": layout.index_type(PTR), "i": I32, "v": VOID, "d": DOUBLE, "f": FLOAT}
        types = [sized.get(letter, PTR) for letter in self.prototype.rstrip(".")]
        return function_type(types[0], types[1:], self.prototype.endswith("."))

    def described(self, old: AttributeList) -> AttributeList:
        """The attributes of a declaration, with those that the standard implies."""
        if self.is_replaceable:
            return old
        added = [Attribute(word) for word in self.promises]
        if self.family:
            added.append(Attribute(attr.ALLOC_FAMILY, f'"{self.family}"'))
            added.append(Attribute(attr.ALLOCKIND, f'"{self._kind}"'))
        if self._sizes:
            added.append(Attribute(attr.ALLOCSIZE, self._sizes))
        stated = attribute_set(added + old.function.attributes).with_memory(old.function.memory & self.access)
        result = old.result.adding(attr.NOALIAS) if self.prototype[0] == "N" else old.result
        letters = self.prototype[1:].rstrip(".")
        parameters = [_parameter(old.parameter(index), letter) for index, letter in enumerate(letters)]
        return AttributeList(stated, result, parameters)


def _fits(letter: str, type: Type, layout: DataLayout) -> bool:
    if letter == "z":
        return type is layout.index_type(PTR)
    if letter == "i" or letter == "l":
        return type.is_int and (type.width == 32 or (letter == "l" and type.width == 64))
    if letter == "x":
        return type.is_float
    return type is (VOID if letter == "v" else DOUBLE if letter == "d" else FLOAT if letter == "f" else PTR)


def _parameter(stated: AttributeSet, letter: str) -> AttributeSet:
    if letter in "rwnF":
        stated = stated.adding(attr.CAPTURES, "none")
    if letter in "rRw" and stated.access == p.ARGUMENT_MEMORY:
        stated = stated.without([attr.WRITABLE]).adding(attr.WRITEONLY if letter == "w" else attr.READONLY)
    return stated.adding(attr.ALLOCPTR) if letter == "F" else stated


_PARSED: Final[dict[str, LibraryRow]] = {}


def library_row(name: str) -> LibraryRow | None:
    """The row for a name. Whether a call may be taken for that function is for `analysis.calls.library` to say."""
    entry = _ENTRIES.get(name)
    if entry is None:
        return None
    found = _PARSED.get(name)
    if found is None:
        found = _PARSED[name] = LibraryRow(name, entry[0], entry[1], entry[2])
    return found
