"""The hard time limit: a search runs in a child process, which is killed when its time is up.

The child also takes the interned terms and the solvers' memory with it, and a solver that crashes does no harm.
"""

import gc
import os
import pickle
import select
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BytesIO
from typing import Final, Generic, TypeVar

Finding = TypeVar("Finding")
# Memories and terms are searched recursively; interpreted Python does that on the heap.
_RECURSION_LIMIT: Final = 50_000


class Search(Generic[Finding]):
    """It begins at once, and sees this process as it is now."""

    def __init__(self, search: Callable[[], Iterator[Finding]], seconds: float) -> None:
        self.end = time.monotonic() + seconds
        self._finding: Finding | None = None
        self._child = 0
        if not hasattr(os, "fork"):
            self._finding = next(reversed(list(search())), None)
            return
        self._reader, writer = os.pipe()
        self._child = os.fork()
        if not self._child:
            try:
                os.close(self._reader)
                _serve(search, writer, seconds)
            finally:
                os._exit(0)
        os.close(writer)

    def last_finding(self) -> Finding | None:
        """The last thing that it yields within the time."""
        try:
            received = _receive(self._reader, self.end) if self._child else BytesIO()
        finally:
            self.stop()
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._finding = pickle.load(received)
        return self._finding

    def stop(self) -> None:
        if self._child:
            os.kill(self._child, signal.SIGKILL)
            os.waitpid(self._child, 0)
            os.close(self._reader)
            self._child = 0


def _serve(search: Callable[[], Iterator[Finding]], writer: int, seconds: float) -> None:
    # The alarm ends the child even if its parent is killed first.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(int(min(seconds, 1e8)) + 2)
    gc.disable()
    sys.setrecursionlimit(_RECURSION_LIMIT)
    with os.fdopen(writer, "wb") as pipe:
        for finding in search():
            pickle.dump(finding, pipe)
            pipe.flush()


def _receive(reader: int, end: float) -> BytesIO:
    chunks = []
    while select.select([reader], [], [], min(max(0.0, end - time.monotonic()), 1e8))[0]:
        chunk = os.read(reader, 1 << 16)
        if not chunk:
            break
        chunks.append(chunk)
    return BytesIO(b"".join(chunks))
