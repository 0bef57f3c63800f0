"""What a pipeline did to each loop, or what stopped it, for `midend explain` and `midend.numba.explain`."""

from __future__ import annotations

from dataclasses import dataclass

from midend.ir.reporting import PASSED
from midend.pipeline.remarks import CollectRemarks

_PLANNERS = ("loop-nest", "loop-vectorize")
_REMOVERS = ("loop-unroll-full", "loop-idiom")


@dataclass(frozen=True)
class LoopNote:
    function: str
    file: str
    # 0 where there is no debug information.
    line: int
    text: str
    is_change: bool


class LoopNotes(CollectRemarks):
    def notes(self) -> list[LoopNote]:
        """In the order of the source. A loop that has been copied may have several."""
        found = [
            LoopNote(each.function, each.file, each.line, each.message, each.kind == PASSED)
            for each in self.remarks
            if each.pass_name in _PLANNERS or (each.pass_name in _REMOVERS and each.kind == PASSED)
        ]
        planned = {
            (each.function, each.line) for each in self.remarks if each.name == "Planned" and each.line
        }
        found = [
            note
            for note in found
            if (note.function, note.line) not in planned or note.text.startswith("planned")
        ]
        return sorted(dict.fromkeys(found), key=lambda note: (note.file, note.line))
