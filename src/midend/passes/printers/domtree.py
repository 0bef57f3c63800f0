"""`print<domtree>`."""

from midend.cfg.dominators import dominators
from midend.ir.function import Function
from midend.text.printer import Names


def describe(function: Function) -> str:
    return dominators(function).describe(Names(function).of)
