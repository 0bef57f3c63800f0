"""The world outside a module, for refinement by running.

It plays every unknown function, doing whatever the attributes allow: it reads and writes the memory that it
can reach, keeps a pointer, throws, or never returns. All that it does is a function of a seed and of what no
correct pass can change, so two runs meet the same world. What it sees goes to `events`.
"""

from __future__ import annotations

import zlib
from typing import Final, final

from midend.interpret.machine import Machine
from midend.interpret.observations import Event, name_of, observe, observe_bytes
from midend.interpret.shapes import count_members, is_compound
from midend.interpret.stops import Exit, UndefinedBehaviour, Unwind, misuse
from midend.interpret.values import HEAP, SUPPLIED, Allocation, Pointer, Poison, Undef, leaves, start_of
from midend.ir import attributes
from midend.ir.call import Call
from midend.ir.function import Function
from midend.ir.types import VOID, ArrayType, Type, element_type
from midend.ir.value import Value
from midend.semantics.arithmetic import format_of
from midend.support.integers import mask

# How many bytes are looked at behind a pointer.
_WINDOW: Final = 16
# One call in so many throws, if it may; and one in so many never returns.
_THROW_ODDS: Final = 5
_EXIT_ODDS: Final = 9
_WRITES_WORLD: Final = attributes.ANY_WRITE & ~attributes.WRITE_ARGUMENTS


@final
class Environment:
    """`buffers` are objects that the outside has pointers to; `private` ones it only looks at in the end."""

    def __init__(
        self, machine: Machine, seed: int, buffers: list[Allocation], private: list[Allocation]
    ) -> None:
        self.machine = machine
        self.memory = machine.memory
        self.seed = seed
        self.events: list[Event] = []
        self._private = private
        self._shared = buffers.copy()
        self._numbers: list[Allocation] = []
        self._kept: Pointer | None = None
        # The number of calls so far that may have changed the world.
        self._time = 0
        machine.environment = self.play
        machine.on_volatile = self._note_volatile
        for variable in machine.module.variables.values():
            if variable.is_discardable or variable.name.startswith("llvm."):
                continue
            address = machine.statics.value_of(variable)
            if isinstance(address, Pointer) and address.target is not None and address.target.size:
                if _holds_numbers(variable.value_type):
                    if not variable.is_constant or variable.definitive_initializer() is None:
                        # Code in other modules has run before, or the linker took another definition.
                        address.target.data[0] = self._draw(variable.name) & 1
                        address.target.state[0] = 0
                    if not variable.is_constant:
                        self._numbers.append(address.target)
                if not variable.is_constant:
                    self._shared.append(address.target)

    def _draw(self, key: str) -> int:
        return zlib.crc32(f"{self.seed} {key}".encode(errors="replace")) * 0x9E3779B1 >> 20

    def _note_volatile(self, site: Value, operands: list[object]) -> None:
        event = Event("a volatile access")
        event.parts["its operands"] = observe(self.memory, operands)
        self.events.append(event)

    def note_ending(self, title: str, result: object) -> None:
        """Record what the caller sees when a function has returned or thrown."""
        event = Event(title)
        event.parts["the result"] = observe(self.memory, result)
        for index, leaf in enumerate(leaves(result)):
            if isinstance(leaf, Pointer):
                self._look_behind(event, f"the memory behind pointer {index} of the result", leaf)
        self._look_around(event, self._shared + self._private)
        self.events.append(event)
        self._kept = None

    def _look_behind(self, event: Event, name: str, pointer: Pointer) -> None:
        target = self.memory.target_of(pointer)
        start = pointer.address - target.address
        if target.accessible and 0 <= start < target.size:
            end = min(start + _WINDOW, target.size)
            self._note_read(pointer, end - start)
            event.parts[name] = observe_bytes(self.memory, target, start, end, [])

    def _note_read(self, pointer: Pointer, size: int) -> None:
        # Only the source is held to this: a target may rightly hand over another object, with more behind it.
        if self.machine.lanes.generous:
            self.memory.note_outside_read(pointer, size)

    def _look_around(self, event: Event, allocations: list[Allocation]) -> None:
        found: list[Pointer] = []
        for allocation in allocations:
            if allocation.accessible:
                self._note_read(start_of(allocation), allocation.size)
                contents = observe_bytes(self.memory, allocation, 0, allocation.size, found)
                event.parts[f"the memory of {name_of(allocation)}"] = contents
        if found:
            self._kept = found[0]
            self._look_behind(event, "the memory behind the first stored pointer", found[0])

    def play(self, call: Call, callee: Function, arguments: list[object]) -> object:
        access = call.memory_access()
        pointers: dict[int, Pointer] = {}
        for index, argument in enumerate(arguments):
            if isinstance(argument, Pointer):
                pointers[index] = argument
            elif call.operands[index].type.is_pointer:
                raise misuse(f"{callee.label()} is given", argument)
        for restriction in self.memory.restrictions:
            if access & ~restriction.access & (attributes.INACCESSIBLE_MEMORY | attributes.WRITE_OTHER):
                raise UndefinedBehaviour(f"the call breaks the 'memory' attribute of {restriction.name}")
        event = self._inspect(call, callee, arguments, pointers, access)
        poison: Poison | None = None
        if access & _WRITES_WORLD:
            self.events.append(event)
            self._time += 1
            key = str(self._time)
            self._scribble(call, pointers, access, key)
        else:
            # Such a call may be repeated, merged or dropped, so it leaves no trace and depends on its inputs
            # alone.
            inputs = leaves(
                [list(part) if isinstance(part, bytes) else part for part in event.parts.values()]
            )
            if access & attributes.READ_OTHER:
                inputs += [self.memory.read_bits(each, 0, 1, 8) for each in self._numbers]
            for leaf in inputs:
                if isinstance(leaf, (Poison, Undef)):
                    if not (call.stated.nounwind and call.stated.willreturn):
                        raise misuse(f"whether {callee.label()} returns depends on", leaf)
                    poison = Poison(call, "a call on poison or undef")
            time = self._time if access & (attributes.READ_OTHER | attributes.READ_INACCESSIBLE) else 0
            key = f"{callee.name} {time} {inputs}"
        for index, pointer in pointers.items():
            if access & attributes.WRITE_ARGUMENTS and not _has_any(
                call, index, ["readnone", "readonly", "byval"]
            ):
                self._maybe_write(pointer, f"{key} {index}", poison)
        may_stay = not call.stated.willreturn
        never_returns = call.stated.noreturn
        if not call.stated.nounwind:
            if self._draw(f"throw {key}") % _THROW_ODDS == 0 or (never_returns and not may_stay):
                raise Unwind()
        if may_stay and (never_returns or self._draw(f"exit {key}") % _EXIT_ODDS == 0):
            if any(frame.code.function.stated.willreturn for frame in self.machine.frames):
                raise UndefinedBehaviour("a 'willreturn' function never returns")
            if self.machine.lanes.generous and not access & _WRITES_WORLD and promises_progress(self.machine):
                raise UndefinedBehaviour(
                    "a call with no side effect never returns, where progress is promised"
                )
            raise Exit(0)
        for index, argument in enumerate(arguments):
            if call.parameter(index).returned:
                return argument
        return self._result(call, call.type, poison, key)

    def _inspect(
        self, call: Call, callee: Function, arguments: list[object], pointers: dict[int, Pointer], access: int
    ) -> Event:
        event = Event(f"a call of {callee.label()}")
        for index, argument in enumerate(arguments):
            seen = observe(self.memory, argument)
            # A pass may hand over another object in place of one whose address the callee cannot keep.
            if not (index in pointers and _is_borrowed(call, index)):
                event.parts[f"argument {index}"] = seen
        for index, pointer in pointers.items():
            if access & attributes.READ_ARGUMENTS and not _has_any(call, index, ["readnone", "writeonly"]):
                self._look_behind(event, f"the memory behind argument {index}", pointer)
        if access & attributes.READ_OTHER and access & _WRITES_WORLD:
            self._look_around(event, self._shared)
            kept = self._kept
            if kept is not None:
                self._look_behind(event, "the memory behind a pointer that was kept", kept)
        return event

    def _scribble(self, call: Call, pointers: dict[int, Pointer], access: int, key: str) -> None:
        """Write to what the outside can reach by itself, and keep a pointer for later."""
        if access & attributes.WRITE_OTHER:
            for allocation in self._numbers + [each for each in self._shared if each.kind == SUPPLIED]:
                self._maybe_write(start_of(allocation), f"{key} {name_of(allocation)}", None)
            kept = self._kept
            if kept is not None:
                if not self.memory.target_of(kept).accessible and self.machine.lanes.generous:
                    # Inlining may revive the object, so this run cannot say what the target may do.
                    self.memory.address_observed = True
                self._maybe_write(kept, f"{key} kept", None)
        for index, pointer in pointers.items():
            if access & attributes.WRITE_INACCESSIBLE and not _is_borrowed(call, index):
                self._kept = pointer

    def _maybe_write(self, pointer: Pointer, key: str, poison: Poison | None) -> None:
        draw = self._draw(f"write {key}")
        target = self.memory.target_of(pointer)
        if target.accessible and target.writable and 0 <= pointer.address - target.address < target.size:
            if poison is not None or draw % 3:
                self.memory.fill(pointer, draw >> 8 & 1 if poison is None else poison, 1)

    def _result(self, call: Call, type: Type, poison: Poison | None, key: str) -> object:
        if type is VOID:
            return None
        if is_compound(type):
            count = count_members(type)
            return [self._result(call, element_type(type, at), poison, f"{key} {at}") for at in range(count)]
        if poison is not None:
            return poison
        draw = self._draw(f"result {key}")
        if type.is_pointer:
            if call.result.noalias:
                fresh = start_of(self.memory.allocate(HEAP, call, 4 * _WINDOW, 16))
                self.memory.fill(fresh, 0, 4 * _WINDOW)
                return fresh
            return start_of(self._shared[0])
        number = (draw >> 4) % 7 - 2 if draw % 4 else draw >> 4
        form = format_of(type)
        return number & mask(type.width) if form is None else form.from_integer(number)


def promises_progress(machine: Machine) -> bool:
    """Whether anything that is running might promise to end or to have side effects."""
    for frame in machine.frames:
        function = frame.code.function
        if function.stated.mustprogress or function.stated.willreturn:
            return True
        if any(block.terminator.get_metadata("llvm.loop") is not None for block in function.blocks):
            return True
    return False


def _has_any(call: Call, index: int, names: list[str]) -> bool:
    return any(call.parameter_attribute(index, name) is not None for name in names)


def _is_borrowed(call: Call, index: int) -> bool:
    captures = call.parameter_attribute(index, "captures")
    return (captures is not None and captures.argument == "none") or _has_any(call, index, ["byval"])


def _holds_numbers(type: Type) -> bool:
    while isinstance(type, ArrayType):
        type = type.element
    return type.scalar.is_int
