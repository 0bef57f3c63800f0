"""The classes and cases of characters, in the C locale."""

from __future__ import annotations

import re
from typing import Final

from midend.interpret import accesses
from midend.interpret.library.request import LibraryFunction, Request
from midend.interpret.stops import UndefinedBehaviour
from midend.ir.types import PTR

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


CHARACTER_FUNCTIONS: Final[dict[str, LibraryFunction]] = {
    " ".join(_CLASSES): _classify,
    "toupper tolower": _change_case,
    "__ctype_b_loc __ctype_toupper_loc __ctype_tolower_loc": _character_table,
}
