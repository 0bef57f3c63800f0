"""The `mem*` and `str*` functions, in the C locale."""

from __future__ import annotations

from typing import Final

from midend.interpret.library.heap import allocate
from midend.interpret.library.request import LibraryFunction, Request
from midend.interpret.values import NULL, Pointer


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
    copy = allocate(request, len(text))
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


STRING_FUNCTIONS: Final[dict[str, LibraryFunction]] = {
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
}
