"""Running a program or one function, with Python values going in and out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import final

from midend.interpret import accesses
from midend.interpret.choosers import Chooser, choose_zero
from midend.interpret.code import Program
from midend.interpret.library.output import STREAMS
from midend.interpret.machine import Limits, Machine
from midend.interpret.memory import put_bytes
from midend.interpret.shapes import count_members, filled, is_compound
from midend.interpret.stops import Aborted, Exit, RunError, Unwind
from midend.interpret.values import NULL, SUPPLIED, Pointer, Poison, Undef, members, start_of
from midend.ir.call import Call
from midend.ir.constants import Constant
from midend.ir.function import Function
from midend.ir.module import Module
from midend.ir.types import PTR, VOID, Type, element_type
from midend.semantics.arithmetic import format_of
from midend.support.errors import MidendError
from midend.support.integers import mask, signed_minimum, to_signed


@final
class RunResult:
    """`value` is the function's result, or None if it is void or the program called `exit`."""

    def __init__(self, value: object, exit_status: int | None, machine: Machine) -> None:
        self.value = value
        self.exit_status = exit_status
        self.output = _printed(machine, 1)
        self.error_output = _printed(machine, 2)
        self.steps = machine.steps

    def __repr__(self) -> str:
        ending = f"value={self.value!r}" if self.exit_status is None else f"exit_status={self.exit_status}"
        return f"<RunResult {ending} output={self.output!r}>"


def _printed(machine: Machine, descriptor: int) -> str:
    return machine.library.state.printed[descriptor].decode(errors="replace")


def supply(machine: Machine, data: bytes, alignment: int = 16) -> Pointer:
    """A pointer to a new object that holds these bytes."""
    allocation = machine.memory.allocate(SUPPLIED, None, len(data), alignment)
    put_bytes(allocation, 0, data)
    return start_of(allocation)


def from_python(machine: Machine, value: object, type: Type, depth: int = 0) -> object:
    """A number, a list, None for null, bytes or text for a pointer to them, "undef", "poison", or an IR
    constant."""
    if isinstance(value, Constant) and value.type is type:
        return machine.statics.value_of(value)
    if isinstance(value, Poison) or value == "poison":
        poison = (
            value.spread() if isinstance(value, Poison) else Poison(None, "the caller of the interpreter")
        )
        return filled(machine.layout, type, poison)
    if isinstance(value, Undef) and value.width == machine.layout.bits(type) and not is_compound(type):
        return value
    if value == "undef":
        return filled(machine.layout, type, None)
    form = format_of(type)
    if is_compound(type):
        if isinstance(value, (list, tuple)) and len(value) == count_members(type, depth):
            return [
                from_python(machine, each, element_type(type, at), depth + 1) for at, each in enumerate(value)
            ]
    elif type.is_pointer:
        if isinstance(value, Pointer):
            return value
        if value is None or value == 0:
            return NULL
        if isinstance(value, (bytes, bytearray, str)):
            return supply(
                machine,
                value.encode(errors="surrogateescape") + b"\0" if isinstance(value, str) else bytes(value),
            )
    elif form is not None and isinstance(value, (int, float)):
        return form.from_float(value) if isinstance(value, float) else form.from_integer(value)
    elif type.is_int and isinstance(value, int) and signed_minimum(type.width) <= value <= mask(type.width):
        return value & mask(type.width)
    raise MidendError(f"{value!r} is not a value of type {type}")


def to_python(value: object, type: Type) -> object:
    """Integers become signed, but for `i1`. Pointers, undef and poison stay as they are."""
    if isinstance(value, list):
        return [to_python(member, element_type(type, index)) for index, member in enumerate(value)]
    if not isinstance(value, int):
        return value
    form = format_of(type)
    if form is not None:
        return form.to_float(value)
    return to_signed(value, type.width) if type.is_int and type.width > 1 else value


@final
class PythonExternal:
    """A Python callable that stands for an external function."""

    def __init__(self, machine: Machine, function: Callable[..., object]) -> None:
        self._machine = machine
        self._function = function

    def __call__(self, call: Call, callee: Function, arguments: list[object]) -> object:
        values = [to_python(value, operand.type) for value, operand in zip(arguments, call.operands)]
        result = self._function(*[self._wrapped(value) for value in values])
        if call.type is VOID:
            return None
        if isinstance(result, Address):
            result = result.pointer
        elif isinstance(result, int) and call.type.is_int:
            result &= mask(call.type.width)
        try:
            return from_python(self._machine, result, call.type)
        except MidendError as error:
            raise RunError(f"the Python function for {callee.label()} gave a bad result: {error}") from None

    def _wrapped(self, value: object) -> object:
        return Address(self._machine, value) if isinstance(value, Pointer) else value


@final
class Address:
    """A pointer as Python code sees it. Accesses through it are checked like the program's own."""

    def __init__(self, machine: Machine, pointer: Pointer) -> None:
        self._machine = machine
        self.pointer = pointer

    def read(self, size: int) -> bytes:
        return self._machine.memory.read(self.pointer, max(size, 0))

    def string(self) -> bytes:
        return self._machine.memory.read_string(self.pointer)

    def write(self, data: bytes) -> None:
        self._machine.memory.write(self.pointer, data)

    def __add__(self, offset: int) -> Address:
        return Address(self._machine, self.pointer.plus(offset))

    def __bool__(self) -> bool:
        return self.pointer.address != 0

    def __repr__(self) -> str:
        return repr(self.pointer)


def find_function(module: Module, name: str) -> Function:
    function = module.functions.get(name.removeprefix("@"))
    if function is None or function.is_declaration:
        defined = ", ".join([each.name for each in module.definitions()[:10]]) or "none"
        raise MidendError(f"the module defines no function '{name}' (its first functions: {defined})")
    return function


def takes_command_line(function: Function) -> bool:
    """Whether it is a C `main`, whose arguments are the strings of a command line."""
    types = function.signature.parameters
    return function.name == "main" and len(types) in (2, 3) and types[0].is_int and set(types[1:]) == {PTR}


def _string_table(machine: Machine, words: list[object]) -> Pointer:
    word = machine.memory.pointer_size
    table = supply(machine, bytes(word * (len(words) + 1)))
    for index, text in enumerate(words):
        pointer = supply(machine, str(text).encode(errors="surrogateescape") + b"\0")
        accesses.store(machine, table.plus(index * word), PTR, pointer, 1)
    return table


def _arguments_for(machine: Machine, function: Function, given: list[object]) -> list[object]:
    types = function.signature.parameters
    if takes_command_line(function):
        words: list[object] = [machine.module.identifier, *given]
        count = len(words) & mask(types[0].width)
        return [count, _string_table(machine, words), _string_table(machine, [])][: len(types)]
    if len(given) != len(types):
        raise MidendError(f"{function.label()} takes {len(types)} arguments, and was given {len(given)}")
    return [from_python(machine, value, type) for value, type in zip(given, types)]


def _open_streams(machine: Machine) -> None:
    for name, address in STREAMS.items():
        variable = machine.module.variables.get(name)
        if variable is not None and variable.is_declaration and variable.value_type is PTR:
            machine.statics.define(
                variable, supply(machine, address.to_bytes(machine.memory.pointer_size, machine.memory.order))
            )


def _run_listed(machine: Machine, name: str, descending: bool) -> None:
    """Call the constructors or destructors in a list, by priority."""
    variable = machine.module.variables.get(name)
    if variable is None or variable.initializer is None:
        return
    entries = [members(entry) for entry in members(machine.statics.value_of(variable.initializer))]
    order = [(entry[0], index) for index, entry in enumerate(entries) if isinstance(entry[0], int)]
    for _, index in sorted(order, reverse=descending):
        address = entries[index][1]
        if address is not NULL:
            machine.call(machine.function_at(address), [])


def _finish(machine: Machine) -> None:
    handlers = machine.library.state.exit_handlers
    while handlers:
        address, arguments = handlers.pop()
        handler = machine.function_at(address)
        machine.call(handler, arguments[: len(handler.arguments)])
    _run_listed(machine, "llvm.global_dtors", True)


def run_on(machine: Machine, function: Function, arguments: list[object]) -> RunResult:
    """Run the constructors, the function, and what is to be done at exit."""
    values = _arguments_for(machine, function, arguments)
    _open_streams(machine)
    value: object = None
    status: int | None = None
    try:
        try:
            _run_listed(machine, "llvm.global_ctors", False)
            value = to_python(machine.call(function, values), function.signature.result)
        except Exit as request:
            status = request.status
            if not request.cleans_up:
                raise
        _finish(machine)
    except Exit as request:
        status = request.status
    except Unwind:
        raise Aborted(f"an exception leaves {function.label()}, and nothing catches it") from None
    finally:
        for given, passed in zip(arguments, values):
            if isinstance(given, bytearray) and isinstance(passed, Pointer) and passed.target is not None:
                given[:] = passed.target.data
    return RunResult(Address(machine, value) if isinstance(value, Pointer) else value, status, machine)


def run(
    module: Module,
    function: str | Function = "main",
    arguments: Iterable[object] = (),
    *,
    externals: Mapping[str, Callable[..., object]] | None = None,
    chooser: Chooser = choose_zero,
    limits: Limits | None = None,
) -> RunResult:
    """Run a function of a module in the reference interpreter.

    An argument is a number; a list for a vector or an aggregate; None, bytes or text for a pointer; a
    bytearray for memory that the function may change; or "undef" or "poison". Those of a C `main` are its
    command line. `externals` gives Python callables for declared functions, and `chooser` decides what
    LangRef leaves free. Undefined behaviour raises `UndefinedBehaviour`, and any other early end another
    `RunError`.
    """
    entry = find_function(module, function) if isinstance(function, str) else function
    machine = Machine(Program(module), chooser, limits)
    for name, implementation in (externals or {}).items():
        machine.externals[name] = PythonExternal(machine, implementation)
    try:
        return run_on(machine, entry, list(arguments))
    except RunError as error:
        error.output = _printed(machine, 1)
        raise
