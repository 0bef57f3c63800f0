"""`printf` and its kin. The only files are standard output and standard error, and standard input is
empty."""

from __future__ import annotations

from typing import Final

from midend.interpret.library.formatting import Arguments, format_text
from midend.interpret.library.request import LibraryFunction, Request
from midend.interpret.stops import UndefinedBehaviour

# The variables that hold the streams. Each holds its file descriptor plus one, as if that were an address.
STREAMS: Final = {"stdin": 1, "stdout": 2, "stderr": 3}


def _emit(request: Request, descriptor: int, data: bytes) -> int:
    state = request.state
    if descriptor not in state.printed:
        return -1
    if state.sink is not None:
        state.sink(descriptor, data)
    else:
        request.memory.charge(len(data))
        state.printed[descriptor] += data
    return len(data)


def _stream(request: Request, index: int) -> int:
    address = request.pointer(index).address
    if address not in STREAMS.values():
        raise UndefinedBehaviour(f"'{request.name}' is given a pointer that is no stream")
    return address - 1


def _formatted(request: Request, index: int) -> bytes:
    return format_text(request.string(index), Arguments(request, index + 1, request.name.startswith("v")))


def _printf(request: Request) -> object:
    return _emit(request, 1, _formatted(request, 0))


def _fprintf(request: Request) -> object:
    return _emit(request, _stream(request, 0), _formatted(request, 1))


def _sprintf(request: Request) -> object:
    text = _formatted(request, 1)
    request.memory.write(request.pointer(0), text + b"\0")
    return len(text)


def _snprintf(request: Request) -> object:
    text = _formatted(request, 2)
    room = request.unsigned(1)
    if room:
        request.memory.write(request.pointer(0), text[: min(room - 1, len(text))] + b"\0")
    return len(text)


def _puts(request: Request) -> object:
    return _emit(request, 1, request.string(0) + b"\n")


def _fputs(request: Request) -> object:
    return _emit(request, _stream(request, 1), request.string(0))


def _putchar(request: Request) -> object:
    byte = request.unsigned(0) & 255
    descriptor = 1 if request.name == "putchar" else _stream(request, 1)
    return byte if _emit(request, descriptor, bytes([byte])) > 0 else -1


def _fwrite(request: Request) -> object:
    data = request.memory.read(request.pointer(0), request.unsigned(1) * request.unsigned(2))
    return request.unsigned(2) if _emit(request, _stream(request, 3), data) > 0 else 0


def _write(request: Request) -> object:
    return _emit(request, request.signed(0), request.memory.read(request.pointer(1), request.unsigned(2)))


def _succeed(request: Request) -> object:
    return 0


def _end_of_file(request: Request) -> object:
    return -1


OUTPUT_FUNCTIONS: Final[dict[str, LibraryFunction]] = {
    "printf vprintf": _printf,
    "fprintf vfprintf": _fprintf,
    "sprintf vsprintf": _sprintf,
    "snprintf vsnprintf": _snprintf,
    "puts": _puts,
    "fputs": _fputs,
    "putchar putc fputc": _putchar,
    "fwrite": _fwrite,
    "write": _write,
    "fflush setbuf setvbuf": _succeed,
    "getchar getc fgetc": _end_of_file,
}
