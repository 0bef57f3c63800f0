"""Ending the program, sorting and searching, and the other utilities of `stdlib.h`."""

from __future__ import annotations

from typing import Final

from midend.interpret.library.request import LibraryFunction, Request
from midend.interpret.memory import copy_bytes
from midend.interpret.stops import Aborted, Exit, misuse
from midend.interpret.values import NULL, SUPPLIED, Allocation, Pointer
from midend.support.integers import to_signed


def _exit(request: Request) -> object:
    raise Exit(request.signed(0), request.name == "exit")


def _abort(request: Request) -> object:
    raise Aborted(f"the program called '{request.name}'")


def _assert_fail(request: Request) -> object:
    condition, file = [request.string(index).decode(errors="replace") for index in range(2)]
    raise Aborted(f"{file}:{request.unsigned(2)}: the assertion '{condition}' failed")


def _atexit(request: Request) -> object:
    request.state.exit_handlers.append((request.pointer(0), request.arguments[1:2]))
    return 0


def _ordering(request: Request, comparison: Pointer, left: Pointer, right: Pointer) -> int:
    result = request.call_back(comparison, [left, right])
    if not isinstance(result, int):
        raise misuse(f"the comparison of '{request.name}' returns", result)
    return to_signed(result, 32)


def _qsort(request: Request) -> object:
    from functools import cmp_to_key

    base = request.pointer(0)
    count = request.unsigned(1)
    size = request.unsigned(2)
    if count * size == 0:
        return None
    target = request.memory.reach(base, count * size, 1, True)

    def compare(left: int, right: int) -> int:
        return _ordering(request, request.pointer(3), base.plus(left * size), base.plus(right * size))

    order = sorted(range(count), key=cmp_to_key(compare))
    request.memory.reach(base, count * size, 1, True)
    offset = base.address - target.address
    unsorted = Allocation(SUPPLIED, None, 0, count * size, 0)
    copy_bytes(unsorted, 0, target, offset, count * size)
    for position, index in enumerate(order):
        copy_bytes(target, offset + position * size, unsorted, index * size, size)
    return None


def _bsearch(request: Request) -> object:
    low = 0
    high = request.unsigned(2)
    while low < high:
        middle = (low + high) // 2
        element = request.pointer(1).plus(middle * request.unsigned(3))
        ordering = _ordering(request, request.pointer(4), request.pointer(0), element)
        if ordering == 0:
            return element
        low, high = (low, middle) if ordering < 0 else (middle + 1, high)
    return NULL


def _abs(request: Request) -> object:
    return abs(request.signed(0))


def _rand(request: Request) -> object:
    state = request.state
    state.random_state = (state.random_state * 6364136223846793005 + 1) % (1 << 64)
    return state.random_state >> 33


def _srand(request: Request) -> object:
    request.state.random_state = request.unsigned(0)
    return None


def _errno_location(request: Request) -> object:
    return request.errno()


RUNTIME_FUNCTIONS: Final[dict[str, LibraryFunction]] = {
    "exit _exit _Exit quick_exit": _exit,
    "abort _ZSt9terminatev __cxa_pure_virtual __cxa_call_unexpected __stack_chk_fail": _abort,
    "__assert_fail": _assert_fail,
    "atexit __cxa_atexit": _atexit,
    "qsort": _qsort,
    "bsearch": _bsearch,
    "abs labs llabs": _abs,
    "rand": _rand,
    "srand": _srand,
    "__errno_location": _errno_location,
}
