"""The run-time support of C++: `new` and `delete`, exceptions, and the guards of local statics."""

from __future__ import annotations

from typing import Final

from midend.interpret.library.heap import allocate, free, heap_object
from midend.interpret.library.request import LibraryFunction, Request
from midend.interpret.stops import Aborted, UndefinedBehaviour, Unsupported, Unwind

# The single and the array forms, with a size of either width, and with an alignment.
_NEW: Final = " ".join(
    [f"_Zn{form}{size}{aligned}" for form in "wa" for size in "mj" for aligned in ("", "St11align_val_t")]
)
_DELETE: Final = " ".join(
    [
        f"_Zd{form}Pv{size}{aligned}"
        for form in "la"
        for size in ("", "m", "j")
        for aligned in ("", "St11align_val_t")
    ]
)


def _new(request: Request) -> object:
    pointer = allocate(request, request.unsigned(0), request.unsigned(1) if "align" in request.name else 1)
    if not pointer.address:
        raise Unsupported(f"'{request.name}' fails, and 'std::bad_alloc' cannot be thrown")
    return pointer


def _throw(request: Request) -> object:
    request.machine.exceptions.destructors[request.pointer(0).address] = request.pointer(2)
    raise Unwind(request.pointer(0), request.pointer(1))


def _raise(request: Request) -> object:
    raise request.machine.exceptions.resumed(request.pointer(0))


def _begin_catch(request: Request) -> object:
    exceptions = request.machine.exceptions
    exception = request.pointer(0)
    if request.name == "__cxa_begin_catch":
        exceptions.caught.append(exception)
    return exceptions.received.get(exception.address, exception)


def _end_catch(request: Request) -> object:
    exceptions = request.machine.exceptions
    if not exceptions.caught:
        raise UndefinedBehaviour("'__cxa_end_catch' is called outside a handler")
    exception = exceptions.caught.pop()
    if exception.address in exceptions.rethrown:
        exceptions.rethrown.remove(exception.address)
    elif exception.address in exceptions.destructors:
        if all(other.address != exception.address for other in exceptions.caught):
            destructor = exceptions.destructors.pop(exception.address)
            if destructor.address:
                request.call_back(destructor, [exception])
            request.memory.release(heap_object(request, exception))
    return None


def _rethrow(request: Request) -> object:
    exceptions = request.machine.exceptions
    if not exceptions.caught:
        raise Aborted("the program throws again when no exception is being handled")
    exceptions.rethrown.append(exceptions.caught[-1].address)
    raise exceptions.resumed(exceptions.caught[-1])


def _guard(request: Request) -> object:
    if request.name == "__cxa_guard_release":
        request.memory.write(request.pointer(0), b"\1")
    return 1 if request.memory.read(request.pointer(0), 1) == b"\0" else 0


CXX_FUNCTIONS: Final[dict[str, LibraryFunction]] = {
    f"{_NEW} __cxa_allocate_exception": _new,
    f"{_DELETE} __cxa_free_exception": free,
    "__cxa_throw": _throw,
    "_Unwind_RaiseException _Unwind_Resume": _raise,
    "__cxa_begin_catch __cxa_get_exception_ptr": _begin_catch,
    "__cxa_end_catch": _end_catch,
    "__cxa_rethrow": _rethrow,
    "__cxa_guard_acquire __cxa_guard_release __cxa_guard_abort": _guard,
}
