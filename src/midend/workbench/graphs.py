"""Graphs that display in a notebook."""

from __future__ import annotations

import shutil
import subprocess

import midend
from midend.analysis.drawing import draw_cfg, draw_dominators
from midend.workbench.editing import defined, finished
from midend.workbench.making import one_of
from midend.workbench.read_only import ReadOnly
from midend.workbench.views import view_as


class Graph(ReadOnly):
    """From `graph`. `str` gives its Graphviz source, and a notebook shows it as a picture if `dot` is installed."""

    __slots__ = ()
    _core: str

    def __repr__(self) -> str:
        return self._core

    def _repr_svg_(self) -> str | None:
        if shutil.which("dot") is None:
            return None
        drawn = subprocess.run(
            ["dot", "-Tsvg"], input=self._core.encode("utf-8", "replace"), capture_output=True
        )
        return drawn.stdout.decode() if drawn.returncode == 0 else None


def graph(function: midend.Function, kind: str = "cfg", *, code: bool = True) -> Graph:
    """The function's `cfg` or `dominators`, for a notebook to display. Without `code`, only names."""
    draw = draw_cfg if one_of(kind, ("cfg", "dominators"), "a kind of graph") == "cfg" else draw_dominators
    return view_as(Graph, draw(finished(defined(function)), bool(code)))
