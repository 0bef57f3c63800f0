"""Says, by Python line, what midend does to the loops of a numba function."""

from __future__ import annotations

import html
import linecache
import warnings
from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaDebugInfoWarning

from midend.numba.hooks import SWITCH, marked, settings_of
from midend.numba.optimizing import Settings
from midend.pipeline.loop_notes import LoopNote, LoopNotes
from midend.pipeline.manager import Run
from midend.support.errors import MidendError


class Explanation:
    """For each signature, notes with a `line`, a `text`, and whether each `is_change`. It prints as the source does."""

    def __init__(self, name: str, notes: dict[str, list[LoopNote]]) -> None:
        self.name = name
        self.notes = notes

    def _rows(self, notes: list[LoopNote]) -> list[tuple[int, str, list[LoopNote]]]:
        lines = dict.fromkeys([(note.file, note.line) for note in notes])
        return [
            (line, linecache.getline(file, line).strip(), [note for note in notes if note.line == line])
            for file, line in lines
        ]

    def __repr__(self) -> str:
        lines: list[str] = []
        for signature, notes in self.notes.items():
            lines.append(f"{self.name}{signature}" + ("" if notes else ": no loops"))
            for line, source, own in self._rows(notes):
                lines.append(f"{line:5}  {source}")
                lines += [f"         {'+' if note.is_change else '-'} {note.text}" for note in own]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        parts: list[str] = []
        for signature, notes in self.notes.items():
            parts.append(f"<table><caption>{html.escape(self.name + signature)}</caption>")
            for line, source, own in self._rows(notes):
                said = "<br>".join(
                    [("&#10003; " if note.is_change else "") + html.escape(note.text) for note in own]
                )
                cells = [str(line), f"<code>{html.escape(source)}</code>", said]
                parts.append(
                    "<tr>" + "".join([f'<td style="text-align:left">{cell}</td>' for cell in cells]) + "</tr>"
                )
            parts.append("</table>" if notes else "<tr><td>no loops</td></tr></table>")
        return "".join(parts)


class _Notes(LoopNotes):
    def before(self, run: Run) -> None:
        """numba keeps functions with debug information from being inlined, which would hide what really happens."""
        super().before(run)
        for function in run.functions:
            if function.has_attribute("noinline") and not function.name.startswith("NRT_"):
                attributes = function.attributes
                function.set_attributes(attributes.with_function(attributes.function.without(["noinline"])))


def explanation(function: Any, arguments: tuple[Any, ...]) -> Explanation:
    source = getattr(function, "py_func", function)
    signatures = [tuple(map(numba.typeof, arguments))] if arguments else getattr(function, "signatures", [])
    if not signatures:
        raise MidendError("call the function first, or give example arguments: explain(function, x, y)")
    options = dict(getattr(function, "targetoptions", {"nopython": True}))
    # Line numbers come only with debug information, which would also turn checks of bounds on.
    options.update(debug=True, boundscheck=bool(options.get("boundscheck")))
    settings = settings_of(source) or SWITCH.settings or Settings()
    twin = numba.jit(locals=getattr(function, "locals", {}), **options)(marked(source, settings))
    file = source.__code__.co_filename
    found: dict[str, list[LoopNote]] = {}
    for signature in signatures:
        observer = _Notes()
        with global_compiler_lock, warnings.catch_warnings():
            warnings.simplefilter("ignore", NumbaDebugInfoWarning)
            SWITCH.observers.append(observer)
            try:
                twin.compile(signature)
            finally:
                SWITCH.observers.remove(observer)
        own = [each for each in observer.notes() if each.line and file.endswith(each.file.rpartition("/")[2])]
        notes = [LoopNote(source.__name__, file, each.line, each.text, each.is_change) for each in own]
        found[f"({', '.join(map(str, signature))})"] = list(dict.fromkeys(notes))
    return Explanation(source.__qualname__, found)
