"""Finding and calling a library function."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from midend.interpret.library.characters import CHARACTER_FUNCTIONS
from midend.interpret.library.cxx import CXX_FUNCTIONS
from midend.interpret.library.heap import HEAP_FUNCTIONS
from midend.interpret.library.maths import MATHS_FUNCTIONS
from midend.interpret.library.output import OUTPUT_FUNCTIONS
from midend.interpret.library.parsing import PARSING_FUNCTIONS
from midend.interpret.library.request import LibraryState, Request
from midend.interpret.library.runtime import RUNTIME_FUNCTIONS
from midend.interpret.library.strings import STRING_FUNCTIONS
from midend.interpret.shapes import filled
from midend.interpret.stops import UndefinedBehaviour
from midend.interpret.values import Pointer
from midend.ir.call import Call
from midend.ir.types import VOID
from midend.support.integers import mask

if TYPE_CHECKING:
    from midend.interpret.machine import Machine

# A key of these lists the names that share one implementation.
_TABLES: Final = [
    CHARACTER_FUNCTIONS,
    CXX_FUNCTIONS,
    HEAP_FUNCTIONS,
    MATHS_FUNCTIONS,
    OUTPUT_FUNCTIONS,
    PARSING_FUNCTIONS,
    RUNTIME_FUNCTIONS,
    STRING_FUNCTIONS,
]
_FUNCTIONS: Final = {name: table[names] for table in _TABLES for names in table for name in names.split()}


@final
class Library:
    def __init__(self) -> None:
        self.state = LibraryState()

    def has(self, name: str) -> bool:
        return name in _FUNCTIONS

    def call(self, machine: Machine, call: Call, name: str, arguments: list[object]) -> object:
        result = _FUNCTIONS[name](Request(machine, self.state, call, name, arguments))
        type = call.type
        if type is VOID:
            return None
        if result is None:
            return filled(machine.layout, type, None)
        if isinstance(result, int) and (type.is_int or type.is_float):
            return result & mask(type.width)
        if isinstance(result, Pointer) and type.is_pointer:
            return result
        raise UndefinedBehaviour(f"'{name}' is called as if it returned {type}")
