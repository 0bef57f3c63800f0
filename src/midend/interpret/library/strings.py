"""The `mem*` and `str*` functions, character classes, and numbers from text, in the C locale."""

from __future__ import annotations

import re
from typing import Final

from midend.interpret import accesses
from midend.interpret.library.request import LibraryFunction, Request
from midend.interpret.stops import UndefinedBehaviour
from midend.interpret.values import HEAP, NULL, Pointer, start_of
from midend.ir.types import PTR
from midend.semantics.arithmetic import format_of
from midend.support.floats import DOUBLE
from midend.support.integers import mask, saturate_signed

# The characters of each class, in the order of the bits of glibc's table.
_CLASSES: Final = {
    "isupper": rb"[A-Z]",
    "islower": rb"[a-z]",
    "isalpha": rb"[A-Za-z]",
    "isdigit": rb"[0-9]",
    "isxdigit": rb"[0-9A-Fa-f]",
    "isspace": rb"\s",
    "isprint": rb"[ -~]",
    "isgraph": rb"[!-~]",
    "isblank": rb"[ \t]",
    "iscntrl": rb"[\x00-\x1f\x7f]",
    "ispunct": rb"[!-/:-@\[-`{-~]",
    "isalnum": rb"[0-9A-Za-z]",
}
_REAL: Final = rb"(?i)\s*([-+]?(?:inf(?:inity)?|nan|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?))"
_DIGITS: Final = b"0123456789abcdefghijklmnopqrstuvwxyz"


def _found(start: Pointer, index: int) -> Pointer:
    return NULL if index < 0 else start.plus(index)


def _memcpy(request: Request) -> object:
    size = request.unsigned(2)
    request.memory.copy(request.pointer(0), request.pointer(1), size, request.name == "memmove")
    return request.pointer(0).plus(size if request.name == "mempcpy" else 0)


def _memset(request: Request) -> object:
    request.memory.fill(request.pointer(0), request.unsigned(1) & 255, request.unsigned(2))
    return request.pointer(0)


def _bzero(request: Request) -> object:
    request.memory.fill(request.pointer(0), 0, request.unsigned(1))
    return None


def _difference(left: bytes, right: bytes) -> int:
    for first, second in zip(left, right):
        if first != second:
            return first - second
    return 0


def _memcmp(request: Request) -> object:
    size = request.unsigned(2)
    return _difference(
        request.memory.read(request.pointer(0), size), request.memory.read(request.pointer(1), size)
    )


def _memchr(request: Request) -> object:
    size = request.unsigned(2)
    index = len(request.memory.read_until(request.pointer(0), request.unsigned(1) & 255, size))
    return _found(request.pointer(0), index if index < size else -1)


def _limit(request: Request, index: int) -> int:
    """The length argument of `strncmp` and its like; -1 for the function that has none."""
    return request.unsigned(index) if request.name[3] == "n" else -1


def _strlen(request: Request) -> object:
    return len(request.string(0, _limit(request, 1)))


def _strcmp(request: Request) -> object:
    limit = _limit(request, 2)
    left = request.string(0, limit) + b"\0"
    right = request.string(1, limit) + b"\0"
    return _difference(left.lower(), right.lower()) if "case" in request.name else _difference(left, right)


def _strcpy(request: Request) -> object:
    limit = _limit(request, 2)
    text = request.string(1, limit)
    destination = request.pointer(0)
    request.memory.copy(destination, request.pointer(1), len(text), False)
    request.memory.fill(destination.plus(len(text)), 0, 1 if limit < 0 else limit - len(text))
    return destination.plus(len(text) if request.name.startswith("stp") else 0)


def _strcat(request: Request) -> object:
    end = request.pointer(0).plus(len(request.string(0)))
    request.memory.write(end, request.string(1, _limit(request, 2)) + b"\0")
    return request.pointer(0)


def _strdup(request: Request) -> object:
    text = request.string(0, _limit(request, 1)) + b"\0"
    copy = start_of(request.memory.allocate(HEAP, request.call, len(text), 16))
    request.memory.write(copy, text)
    return copy


def _strchr(request: Request) -> object:
    text = request.string(0) + b"\0"
    byte = request.unsigned(1) & 255
    return _found(request.pointer(0), text.rfind(byte) if request.name == "strrchr" else text.find(byte))


def _strstr(request: Request) -> object:
    return _found(request.pointer(0), request.string(0).find(request.string(1)))


def _span(text: bytes, characters: bytes, inside: bool) -> int:
    length = 0
    while length < len(text) and (text[length] in characters) == inside:
        length += 1
    return length


def _strspn(request: Request) -> object:
    text = request.string(0)
    length = _span(text, request.string(1), request.name == "strspn")
    if request.name == "strpbrk":
        return _found(request.pointer(0), length if length < len(text) else -1)
    return length


def _strtok(request: Request) -> object:
    start = request.pointer(0) if request.pointer(0).address else request.state.objects.get("strtok", NULL)
    text = request.memory.read_string(start)
    separators = request.string(1)
    first = _span(text, separators, True)
    end = first + _span(text[first:], separators, False)
    if end < len(text):
        request.memory.write(start.plus(end), b"\0")
    request.state.objects["strtok"] = start.plus(min(end + 1, len(text)))
    return _found(start, first if first < end else -1)


def _report_end(request: Request, length: int) -> None:
    if "strto" in request.name and request.pointer(1).address:
        accesses.store(request.machine, request.pointer(1), PTR, request.pointer(0).plus(length), 1)


def _strtol(request: Request) -> object:
    text = request.string(0).lower()
    base = request.signed(2) if "strto" in request.name else 10
    if base == 1 or not 0 <= base <= 36:
        return 0
    position = len(text) - len(text.lstrip())
    sign = text[position : position + 1]
    position += sign in (b"-", b"+")
    if base in (0, 16) and re.match(rb"0x[0-9a-f]", text[position:]):
        base = 16
        position += 2
    elif base == 0:
        base = 8 if text.startswith(b"0", position) else 10
    count = _span(text[position:], _DIGITS[:base], True)
    _report_end(request, position + count if count else 0)
    number = 0
    width = max(request.call.type.width, 1)
    for digit in text[position : position + count]:
        number = min(number * base + _DIGITS.index(digit), 1 << width)
    if "strtou" in request.name:
        return mask(width) if number > mask(width) else -number if sign == b"-" else number
    return saturate_signed(-number if sign == b"-" else number, width)


def _strtod(request: Request) -> object:
    found = re.match(_REAL, request.string(0))
    _report_end(request, 0 if found is None else found.end())
    return (format_of(request.call.type) or DOUBLE).from_float(
        0.0 if found is None else float(found.group(1))
    )


def _character(request: Request) -> bytes:
    code = request.signed(0)
    if not -128 <= code < 256:
        raise UndefinedBehaviour(f"'{request.name}' is given {code}, which is no character")
    return bytes([code & 255])


def _classify(request: Request) -> object:
    return 1 if re.match(_CLASSES[request.name], _character(request)) else 0


def _change_case(request: Request) -> object:
    character = _character(request)
    if not character.isalpha():
        return request.signed(0)
    return (character.upper() if request.name == "toupper" else character.lower())[0]


def _table_entry(request: Request, code: int) -> bytes:
    character = bytes([code & 255])
    if request.name == "__ctype_b_loc":
        matches = [re.match(pattern, character) is not None for pattern in _CLASSES.values()]
        return sum([1 << bit for bit, found in enumerate(matches) if found]).to_bytes(2, "big")
    changed = character.upper() if "upper" in request.name else character.lower()
    return (code if code == -1 else changed[0]).to_bytes(4, request.memory.order, signed=True)


def _character_table(request: Request) -> object:
    """What glibc's macros `isalpha`, `toupper` and so on index: an entry for each character from -128 on."""
    if request.name not in request.state.objects:
        entries = b"".join([_table_entry(request, code) for code in range(-128, 256)])
        table = request.static_object(f"the table of {request.name}", entries)
        holder = request.static_object(request.name, bytes(request.memory.pointer_size))
        accesses.store(request.machine, holder, PTR, table.plus(len(entries) // 3), 1)
    return request.state.objects[request.name]


_BY_NAMES: Final[dict[str, LibraryFunction]] = {
    "memcpy memmove mempcpy": _memcpy,
    "memset": _memset,
    "bzero": _bzero,
    "memcmp bcmp": _memcmp,
    "memchr": _memchr,
    "strlen strnlen": _strlen,
    "strcmp strncmp strcoll strcasecmp strncasecmp": _strcmp,
    "strcpy strncpy stpcpy stpncpy": _strcpy,
    "strcat strncat": _strcat,
    "strdup strndup": _strdup,
    "strchr strrchr": _strchr,
    "strstr": _strstr,
    "strspn strcspn strpbrk": _strspn,
    "strtok": _strtok,
    "atoi atol atoll strtol strtoll strtoul strtoull": _strtol,
    "__isoc23_strtol __isoc23_strtoll __isoc23_strtoul __isoc23_strtoull": _strtol,
    "atof strtod strtof": _strtod,
    " ".join(_CLASSES): _classify,
    "toupper tolower": _change_case,
    "__ctype_b_loc __ctype_toupper_loc __ctype_tolower_loc": _character_table,
}
STRING_FUNCTIONS: Final = {name: function for names, function in _BY_NAMES.items() for name in names.split()}
