"""`malloc`, `free` and their kin."""

from __future__ import annotations

from typing import Final

from midend.interpret import accesses
from midend.interpret.library.request import EINVAL, ENOMEM, LibraryFunction, Request
from midend.interpret.stops import UndefinedBehaviour
from midend.interpret.values import HEAP, NULL, Allocation, Pointer, start_of
from midend.ir.types import PTR
from midend.support.integers import is_power_of_two, signed_maximum

_LEAST_ALIGNMENT: Final = 16


def allocate(request: Request, size: int, alignment: int = 1) -> Pointer:
    """Null for a size that no machine could give. A lesser one may still exceed the run's limit."""
    if size > signed_maximum(8 * request.memory.pointer_size) or not is_power_of_two(alignment):
        return NULL
    return start_of(request.memory.allocate(HEAP, request.call, size, max(alignment, _LEAST_ALIGNMENT)))


def heap_object(request: Request, pointer: Pointer) -> Allocation:
    target = request.memory.target_of(pointer)
    if target.kind != HEAP or pointer.address != target.address:
        raise UndefinedBehaviour(f"'{request.name}' of {pointer}, which is not the start of a heap object")
    if target.released:
        raise UndefinedBehaviour(f"'{request.name}' of {target.describe()}, which was freed already")
    return target


def _malloc(request: Request) -> object:
    return allocate(request, request.unsigned(0))


def _calloc(request: Request) -> object:
    size = request.unsigned(0) * request.unsigned(1)
    pointer = allocate(request, size)
    if pointer.address:
        request.memory.fill(pointer, 0, size)
    return pointer


def _aligned_alloc(request: Request) -> object:
    return allocate(request, request.unsigned(1), request.unsigned(0))


def _posix_memalign(request: Request) -> object:
    alignment = request.unsigned(1)
    if alignment < request.memory.pointer_size or not is_power_of_two(alignment):
        return EINVAL
    pointer = allocate(request, request.unsigned(2), alignment)
    if not pointer.address:
        return ENOMEM
    accesses.store(request.machine, request.pointer(0), PTR, pointer, 1)
    return 0


def free(request: Request) -> object:
    if request.pointer(0).address:
        request.memory.release(heap_object(request, request.pointer(0)))
    return None


def _realloc(request: Request) -> object:
    size = request.unsigned(1)
    if not request.pointer(0).address:
        return allocate(request, size)
    old = heap_object(request, request.pointer(0))
    new = allocate(request, size)
    if new.address:
        request.memory.copy(new, start_of(old), min(size, old.size), False)
        request.memory.release(old)
    return new


HEAP_FUNCTIONS: Final[dict[str, LibraryFunction]] = {
    "malloc": _malloc,
    "calloc": _calloc,
    "realloc": _realloc,
    "aligned_alloc memalign": _aligned_alloc,
    "posix_memalign": _posix_memalign,
    "free": free,
}
