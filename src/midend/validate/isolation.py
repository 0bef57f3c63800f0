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
from io import BytesIO
from typing import Final, TypeVar

Finding = TypeVar("Finding")
# Memories and terms are searched recursively; interpreted Python does that on the heap.
_RECURSION_LIMIT: Final = 50_000


def last_finding(search: Callable[[], Iterator[Finding]], seconds: float) -> Finding | None:
    """The last thing that `search` yields within the time."""
    if not hasattr(os, "fork"):
        return next(reversed(list(search())), None)
    reader, writer = os.pipe()
    child = os.fork()
    if not child:
        try:
            os.close(reader)
            _serve(search, writer, seconds)
        finally:
            os._exit(0)
    os.close(writer)
    try:
        received = _receive(reader, time.monotonic() + seconds)
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        os.close(reader)
    finding: Finding | None = None
    try:
        while True:
            finding = pickle.load(received)
    except (EOFError, pickle.UnpicklingError):
        return finding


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
