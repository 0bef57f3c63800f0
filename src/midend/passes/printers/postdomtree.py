"""`print<postdomtree>`."""

from midend.cfg.post_dominators import post_dominators
from midend.ir.function import Function
from midend.text.printer import Names


def describe(function: Function) -> str:
    return post_dominators(function).describe(Names(function).of)
