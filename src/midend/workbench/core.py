"""The classes that views stand for. They have the names of the public ones, so are written as `core.Block`."""

from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.constants import Constant
from midend.ir.function import Argument, Function
from midend.ir.globals import Global, GlobalVariable
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare, MemoryAccess, Phi
from midend.ir.module import Module
from midend.ir.types import Type
from midend.ir.value import Value

__all__ = [
    "Argument",
    "Block",
    "Call",
    "Compare",
    "Constant",
    "Function",
    "Global",
    "GlobalVariable",
    "Instruction",
    "MemoryAccess",
    "Module",
    "Phi",
    "Type",
    "Value",
]
