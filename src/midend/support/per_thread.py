"""State that each thread has for itself, so that threads may optimize separate modules at once.

This file stays interpreted, since mypyc cannot compile a subclass of `threading.local`.
"""

from __future__ import annotations

from _thread import _local
from typing import TYPE_CHECKING, Final

if TYPE_CHECKING:
    from midend.ir.reporting import Remark


class Reports(_local):
    """Where the pass that this thread runs sends what it tells the user."""

    def __init__(self) -> None:
        self.pass_name = ""
        self.statistics: dict[tuple[str, str], int] | None = None
        self.traced: list[str] = []
        self.remarks: list[Remark] | None = None
        # Why the running pass stopped short, if it did.
        self.given_up = ""


REPORTS: Final = Reports()
