"""The heap, ending the program, sorting, maths, and the C++ run-time support for exceptions and statics."""

from __future__ import annotations

from typing import Final

from midend.interpret import accesses
from midend.interpret.library.request import LibraryFunction, Request
from midend.interpret.memory import copy_bytes
from midend.interpret.stops import Aborted, Exit, UndefinedBehaviour, Unsupported, Unwind, misuse
from midend.interpret.values import HEAP, NULL, SUPPLIED, Allocation, Pointer, start_of
from midend.ir.types import I32, PTR
from midend.semantics.arithmetic import format_of
from midend.semantics.intrinsics import evaluate_intrinsic
from midend.semantics.maths import MATHS_ARITY
from midend.support.floats import TOWARD_ZERO
from midend.support.integers import is_power_of_two, signed_maximum, to_signed

_HEAP_ALIGNMENT: Final = 16
# By the C name of the double version: the intrinsic that does the same, and the types of its operands.
_MATHS: Final = {
    **{name: (name, "f" * arity) for name, arity in MATHS_ARITY.items()},
    **{name: (name, "f") for name in "sqrt fabs floor ceil trunc round rint nearbyint roundeven".split()},
    **{name: (name, "f") for name in "lround llround lrint llrint".split()},
    "copysign": ("copysign", "ff"),
    "fmin": ("minimumnum", "ff"),
    "fmax": ("maximumnum", "ff"),
    "fma": ("fma", "fff"),
    "ldexp": ("ldexp", "fi"),
    "scalbn": ("ldexp", "fi"),
    "fmod": ("", "ff"),
    "frexp": ("", "f"),
    "modf": ("", "f"),
}


def _allocate(request: Request, size: int, alignment: int = _HEAP_ALIGNMENT) -> Pointer:
    """Null for a size that no machine could give. A lesser one may still exceed the run's limit."""
    if size > signed_maximum(8 * request.memory.pointer_size) or not is_power_of_two(alignment):
        return NULL
    return start_of(request.memory.allocate(HEAP, request.call, size, max(alignment, _HEAP_ALIGNMENT)))


def _malloc(request: Request) -> object:
    return _allocate(request, request.unsigned(0), request.unsigned(1) if "align" in request.name else 1)


def _calloc(request: Request) -> object:
    size = request.unsigned(0) * request.unsigned(1)
    pointer = _allocate(request, size)
    if pointer.address:
        request.memory.fill(pointer, 0, size)
    return pointer


def _aligned_alloc(request: Request) -> object:
    return _allocate(request, request.unsigned(1), request.unsigned(0))


def _posix_memalign(request: Request) -> object:
    pointer = _allocate(request, request.unsigned(2), request.unsigned(1))
    if not pointer.address:
        return 12
    accesses.store(request.machine, request.pointer(0), PTR, pointer, 1)
    return 0


def _heap_object(request: Request, pointer: Pointer) -> Allocation:
    target = request.memory.target_of(pointer)
    if target.kind != HEAP or pointer.address != target.address:
        raise UndefinedBehaviour(f"'{request.name}' of {pointer}, which is not the start of a heap object")
    if target.released:
        raise UndefinedBehaviour(f"'{request.name}' of {target.describe()}, which was freed already")
    return target


def _free(request: Request) -> object:
    if request.pointer(0).address:
        request.memory.release(_heap_object(request, request.pointer(0)))
    return None


def _realloc(request: Request) -> object:
    size = request.unsigned(1)
    if not request.pointer(0).address:
        return _allocate(request, size)
    old = _heap_object(request, request.pointer(0))
    new = _allocate(request, size)
    if new.address:
        request.memory.copy(new, start_of(old), min(size, old.size), False)
        request.memory.release(old)
    return new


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
    return request.static_object("errno", bytes(4))


def _maths(request: Request) -> object:
    name = request.name if request.name in _MATHS else request.name[:-1]
    intrinsic, kinds = _MATHS[name]
    types = [request.type(index) for index in range(len(kinds))]
    operands: list[int] = []
    for index, kind in enumerate(kinds):
        value = request.value(index) if kind == "f" else request.unsigned(index)
        if not isinstance(value, int) or (
            kind == "f" and not (types[index].is_float and types[index] is types[0])
        ):
            raise request.wrong_type(index, "a float")
        operands.append(value)
    form = format_of(types[0])
    if request.call.type is not types[0] and not name.startswith(("lr", "llr")):
        raise UndefinedBehaviour(f"'{request.name}' is called as if it returned {request.call.type}")
    if form is None or intrinsic:
        result = evaluate_intrinsic(intrinsic, 0, operands, types, request.call.type)
        if result < 0:
            raise Unsupported(f"'{request.name}' cannot be run on this {types[0]}")
        return result
    if name == "fmod":
        return form.remainder(operands[0], operands[1])
    if name == "frexp":
        fraction, power = form.split_exponent(operands[0])
        accesses.store(request.machine, request.pointer(1), I32, power & I32.mask, 1)
        return fraction
    whole = form.round_to_integral(operands[0], TOWARD_ZERO)
    accesses.store(request.machine, request.pointer(1), types[0], whole, 1)
    return form.copy_sign(0 if form.is_infinite(whole) else form.subtract(operands[0], whole), operands[0])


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
    thrown = exceptions.thrown.get(exception.address)
    described = None if thrown is None else request.memory.target_of(thrown.type_info).owner
    if described is not None and described.name.startswith("_ZTIP"):
        # The handler of a thrown pointer gets the pointer itself.
        return accesses.load(request.machine, request.call, exception, PTR, 1)
    return exception.plus(exceptions.base_offset)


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
            request.memory.release(_heap_object(request, exception))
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


_BY_NAMES: Final[dict[str, LibraryFunction]] = {
    "malloc _Znwm _Znam _Znwj _Znaj _ZnwmSt11align_val_t _ZnamSt11align_val_t __cxa_allocate_exception": _malloc,
    "calloc": _calloc,
    "realloc": _realloc,
    "aligned_alloc memalign": _aligned_alloc,
    "posix_memalign": _posix_memalign,
    "free _ZdlPv _ZdaPv _ZdlPvm _ZdaPvm _ZdlPvj _ZdaPvj _ZdlPvmSt11align_val_t __cxa_free_exception": _free,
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
    " ".join([name + suffix for name in _MATHS for suffix in ("", "f", "l")]): _maths,
    "__cxa_throw": _throw,
    "_Unwind_RaiseException _Unwind_Resume": _raise,
    "__cxa_begin_catch __cxa_get_exception_ptr": _begin_catch,
    "__cxa_end_catch": _end_catch,
    "__cxa_rethrow": _rethrow,
    "__cxa_guard_acquire __cxa_guard_release __cxa_guard_abort": _guard,
}
RUNTIME_FUNCTIONS: Final = {name: function for names, function in _BY_NAMES.items() for name in names.split()}
