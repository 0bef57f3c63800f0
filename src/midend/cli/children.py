"""Ending a child process."""

from __future__ import annotations

import subprocess
from typing import Final

_SECONDS_TO_TIDY_UP: Final = 2


def end_child(child: subprocess.Popen[bytes]) -> None:
    """It is asked first, so that it can remove its half-written files and end its own children."""
    child.terminate()
    try:
        child.wait(_SECONDS_TO_TIDY_UP)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()
