"""Graphs that display in a notebook."""

from __future__ import annotations

import shutil
import subprocess

from midend.analysis.drawing import draw_cfg, draw_dominators
from midend.ir.function import Function
from midend.workbench.analyses import defined
from midend.workbench.making import one_of


class Graph:
    """Graphviz source. A notebook shows it as a picture if `dot` is installed."""

    def __init__(self, source: str) -> None:
        self._source = source

    def __repr__(self) -> str:
        return self._source

    def _repr_svg_(self) -> str | None:
        if shutil.which("dot") is None:
            return None
        drawn = subprocess.run(
            ["dot", "-Tsvg"], input=self._source.encode("utf-8", "replace"), capture_output=True
        )
        return drawn.stdout.decode() if drawn.returncode == 0 else None


def graph(function: Function, kind: str = "cfg", *, code: bool = True) -> Graph:
    """The function's `cfg` or `dominators`, for a notebook to display. `str` gives its Graphviz source."""
    draw = draw_cfg if one_of(kind, ("cfg", "dominators"), "a kind of graph") == "cfg" else draw_dominators
    return Graph(draw(defined(function), bool(code)))
