"""What passes tell the user: statistics, debug traces and remarks. Each costs almost nothing when off."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Final, final

from midend.ir.debug_info import position_in_caller, source_position
from midend.ir.metadata import MetadataNode
from midend.support import per_thread

if TYPE_CHECKING:
    from midend.ir.instruction import Instruction

PASSED: Final = "Passed"
MISSED: Final = "Missed"
REPORTS: Final = per_thread.REPORTS


@final
class Remark:
    """What a pass did (`PASSED`) or why it did not (`MISSED`). `name` is a stable word, such as `Inlined`."""

    def __init__(
        self,
        kind: str,
        pass_name: str,
        name: str,
        function: str,
        message: str,
        position: tuple[str, int, int],
    ) -> None:
        self.kind = kind
        self.pass_name = pass_name
        self.name = name
        self.function = function
        self.message = message
        file, line, column = position
        self.file = file
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return f"{self.file or '<unknown>'}:{self.line}:{self.column}: {self.message}"


def count(description: str, amount: int = 1) -> None:
    """Add to a statistic of the running pass, such as `Number of allocas promoted`."""
    statistics = REPORTS.statistics
    if statistics is not None and amount:
        key = (REPORTS.pass_name, description)
        statistics[key] = statistics.get(key, 0) + amount


def give_up(why: str) -> None:
    """Say that the running pass hit a limit that only a fault of its own can reach. The IR is still right."""
    REPORTS.given_up = why
    count("Number of runs given up")


def tracing() -> bool:
    """Whether `-debug-only=` names the running pass. Ask before building a costly message."""
    return bool(REPORTS.traced) and REPORTS.pass_name in REPORTS.traced


def trace(message: str) -> None:
    if tracing():
        print(message, file=sys.stderr)


def wants_remarks() -> bool:
    """Ask before building a costly message."""
    return REPORTS.remarks is not None


def remark(kind: str, name: str, at: Instruction, message: str, place: MetadataNode | None = None) -> None:
    """Say what the running pass did at an instruction that is still in its block, or why it did not."""
    if REPORTS.remarks is not None:
        position = source_position(at.location) if place is None else position_in_caller(place)
        REPORTS.remarks.append(Remark(kind, REPORTS.pass_name, name, at.function.name, message, position))
