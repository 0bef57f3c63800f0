"""One call of a library function, and the state that such calls share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Final, final

from midend.interpret.memory import put_bytes
from midend.interpret.stops import UndefinedBehaviour, misuse
from midend.interpret.values import GLOBAL, Pointer, Poison, Undef, start_of
from midend.ir.call import Call
from midend.ir.types import Type
from midend.support.integers import to_signed

if TYPE_CHECKING:
    from midend.interpret.machine import Machine

# As Linux numbers them.
ENOMEM: Final = 12
EINVAL: Final = 22
ERANGE: Final = 34


@final
class LibraryState:
    def __init__(self) -> None:
        # What the program printed to streams 1 and 2, unless `sink` takes it as it comes.
        self.printed = {1: bytearray(), 2: bytearray()}
        self.sink: Callable[[int, bytes], None] | None = None
        self.exit_handlers: list[tuple[Pointer, list[object]]] = []
        self.random_state = 1
        self.objects: dict[str, Pointer] = {}


@final
class Request:
    """The accessors check that the program passed what the function takes, and that it is well defined."""

    def __init__(
        self, machine: Machine, state: LibraryState, call: Call, name: str, arguments: list[object]
    ) -> None:
        self.machine = machine
        self.memory = machine.memory
        self.state = state
        self.call = call
        self.name = name
        self.arguments = arguments

    def value(self, index: int) -> object:
        if index >= len(self.arguments):
            raise UndefinedBehaviour(f"'{self.name}' is given too few arguments")
        value = self.arguments[index]
        if isinstance(value, (Poison, Undef)):
            raise misuse(f"'{self.name}' is given", value)
        return value

    def type(self, index: int) -> Type:
        self.value(index)
        return self.call.operands[index].type

    def wrong_type(self, index: int, expected: str) -> UndefinedBehaviour:
        return UndefinedBehaviour(
            f"'{self.name}' needs {expected} as argument {index + 1}, not {self.type(index)}"
        )

    def unsigned(self, index: int) -> int:
        value = self.value(index)
        if not isinstance(value, int) or not self.type(index).is_int:
            raise self.wrong_type(index, "an integer")
        return value

    def signed(self, index: int) -> int:
        return to_signed(self.unsigned(index), self.type(index).width)

    def pointer(self, index: int) -> Pointer:
        value = self.value(index)
        if not isinstance(value, Pointer):
            raise self.wrong_type(index, "a pointer")
        return value

    def string(self, index: int, limit: int = -1) -> bytes:
        return self.memory.read_string(self.pointer(index), limit)

    def call_back(self, function: Pointer, arguments: list[object]) -> object:
        callee = self.machine.function_at(function)
        if not all(parameter.is_pointer for parameter in callee.signature.parameters):
            raise UndefinedBehaviour(f"'{self.name}' is given {callee.label()}, which has the wrong type")
        return self.machine.call(callee, arguments)

    def static_object(self, name: str, contents: bytes) -> Pointer:
        """An object of the library's own, made on first use."""
        if name not in self.state.objects:
            allocation = self.memory.allocate(GLOBAL, None, len(contents), 16)
            put_bytes(allocation, 0, contents)
            self.state.objects[name] = start_of(allocation)
        return self.state.objects[name]

    def errno(self) -> Pointer:
        return self.static_object("errno", bytes(4))

    def set_errno(self, code: int) -> None:
        # Unchecked, since a `memory` attribute counts `errno` apart from other memory.
        put_bytes(self.memory.target_of(self.errno()), 0, code.to_bytes(4, self.memory.order))


# It gives a `Pointer`, None, the bits of a float, or any int, which is wrapped to the type of the call.
LibraryFunction = Callable[[Request], object]
