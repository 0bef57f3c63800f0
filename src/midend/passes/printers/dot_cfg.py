"""`dot-cfg` and `dot-cfg-only`: write each function's CFG for Graphviz, with and without its code."""

from __future__ import annotations

from midend.analysis.drawing import draw_cfg, write_graph
from midend.ir.function import Function


class Options:
    prefix: str = ""


def describe(function: Function, options: Options) -> str:
    return write_graph(options.prefix, function, draw_cfg(function, True))


def describe_shape(function: Function, options: Options) -> str:
    return write_graph(options.prefix, function, draw_cfg(function, False))
