"""`dot-dom` and `dot-dom-only`: write each function's dominator tree for Graphviz, with and without its code."""

from __future__ import annotations

from midend.analysis.drawing import draw_dominators, write_graph
from midend.ir.function import Function


class Options:
    prefix: str = ""


def describe(function: Function, options: Options) -> str:
    return write_graph(options.prefix or "dom", function, draw_dominators(function, True))


def describe_shape(function: Function, options: Options) -> str:
    return write_graph(options.prefix or "domonly", function, draw_dominators(function, False))
