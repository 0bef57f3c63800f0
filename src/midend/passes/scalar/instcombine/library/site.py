"""One call of the library, and what its rewrites need."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.memory.alias import AliasAnalysis, Location
from midend.edit.library import call_library, can_call_library
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.constants import ConstantInt, const_bytes, const_int, is_zero, poison
from midend.ir.effects import WRITES, effects
from midend.ir.globals import GlobalVariable
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare
from midend.ir.types import I8, PTR
from midend.ir.value import Value
from midend.simplify.folding.memory import constant_bytes, constant_string
from midend.support.budget import Budget

_SCAN: Final = Budget("instructions searched for the copy that filled a string", 12)
_CHOICES: Final = Budget("strings among which a pointer chooses", 8)


@final
class Site:
    def __init__(self, name: str, call: Call) -> None:
        self.name = name
        self.call = call
        self.arguments = call.arguments
        self.builder = Builder(before=call)
        self.layout = call.function.layout

    def size(self, number: int) -> Value:
        return const_int(self.layout.index_type(PTR), number)

    def result(self, number: int) -> Value:
        return const_int(self.call.type, number)

    def unused(self) -> Value:
        """What stands for a result that nothing uses."""
        return poison(self.call.type)

    def number(self, index: int) -> int:
        """An argument that is a constant, unsigned; else -1."""
        argument = self.arguments[index]
        return argument.value if isinstance(argument, ConstantInt) else -1

    def may_call(self, name: str) -> bool:
        return can_call_library(self.call.function, name)

    def emit(self, name: str, arguments: list[Value]) -> Call:
        return call_library(self.builder, name, arguments)

    def copy(self, destination: Value, source: Value, size: Value) -> None:
        self.builder.memcpy(destination, source, size, (1, 1))

    def byte_at(self, pointer: Value) -> Value:
        return self.builder.resize(self.builder.load(I8, pointer, 1), self.call.type)

    def is_only_tested_for_zero(self) -> bool:
        for user in self.call.users():
            if not isinstance(user, Compare) or not predicates.is_equality(user.predicate):
                return False
            if not is_zero(user.operands[1]):
                return False
        return True

    def data(self, index: int) -> bytes | None:
        return constant_bytes(self.arguments[index], self.layout)

    def constant_text(self, index: int) -> bytes | None:
        return constant_string(self.arguments[index], self.layout)

    def text(self, index: int) -> bytes | None:
        """The string that an argument points to: a constant, or one that has just been copied there."""
        found = self.constant_text(index)
        return self._copied_text(self.arguments[index]) if found is None else found

    def _copied_text(self, pointer: Value) -> bytes | None:
        writers: list[Instruction] = []
        earlier = self.call.previous
        for _ in range(_SCAN.size):
            if earlier is None:
                return None
            if isinstance(earlier, Call) and earlier.intrinsic == "memcpy" and earlier.operands[0] is pointer:
                text, size = constant_string(earlier.operands[1], self.layout), earlier.operands[2]
                if text is None or not isinstance(size, ConstantInt) or size.value <= len(text):
                    return None
                aliases, place = AliasAnalysis(self.call.function), Location(pointer, len(text) + 1)
                changed = any(aliases.mod_ref(writer, place) & WRITES for writer in writers)
                return None if changed or not is_zero(earlier.operands[3]) else text
            if effects(earlier) & WRITES:
                writers.append(earlier)
            earlier = earlier.previous
        return None

    def known_length(self, index: int) -> int:
        """The length of a string, which may be one of several of that length; else -1."""
        text = self.text(index)
        if text is not None:
            return len(text)
        length = -1
        reached = [self.arguments[index]]
        for pointer in reached:
            if pointer.opcode == op.SELECT or pointer.opcode == op.PHI:
                arms = pointer.operands[1:] if pointer.opcode == op.SELECT else pointer.operands
                reached += [arm for arm in dict.fromkeys(arms) if arm not in reached]
                if not _CHOICES.allows(len(reached)):
                    return -1
                continue
            text = constant_string(pointer, self.layout)
            if text is None or length not in (-1, len(text)):
                return -1
            length = len(text)
        return length

    def length(self, index: int) -> Value | None:
        """The length of a string, if that takes no search."""
        known = self.known_length(index)
        if known >= 0:
            return self.size(known)
        choice = self.arguments[index]
        if choice.opcode != op.SELECT:
            return None
        first, second = (constant_string(arm, self.layout) for arm in choice.operands[1:])
        if first is None or second is None:
            return None
        return self.builder.select(choice.operands[0], self.size(len(first)), self.size(len(second)))

    def new_string(self, text: bytes) -> Value | None:
        module = self.call.function.module
        if self.layout.global_address_space:
            return None
        contents = const_bytes(text + b"\0")
        variable = GlobalVariable(module, module.unused_name("str"), contents.type)
        variable.linkage = "private"
        variable.unnamed_addr = "unnamed_addr"
        variable.is_constant = True
        variable.alignment = 1
        variable.set_initializer(contents)
        module.add(variable)
        return variable
