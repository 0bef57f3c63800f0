"""A pool of forked processes, which see all that their parent held, and never outlive it."""

from __future__ import annotations

import contextlib
import fcntl
import gc
import multiprocessing
import os
import signal
import warnings
from collections.abc import Callable, Generator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool

from midend.support.errors import MidendError

_work: list[Callable[[int], bytes]] = []


def share_out(
    work: Callable[[int], bytes], task_count: int, worker_count: int
) -> Generator[tuple[int, bytes], None, None]:
    """Each task's number and result, as they come. Tasks are begun in the order of their numbers."""
    others = multiprocessing.active_children()
    pool = ProcessPoolExecutor(worker_count, multiprocessing.get_context("fork"), _start, (work,))
    try:
        with warnings.catch_warnings():
            # Python warns of forking beside threads; but a worker takes no lock that one could hold.
            warnings.simplefilter("ignore", DeprecationWarning)
            tasks = {pool.submit(_run, task): task for task in range(task_count)}
        for future in as_completed(tasks):
            yield tasks.pop(future), future.result()
    except BaseException as error:
        for worker in multiprocessing.active_children():
            if worker not in others:
                worker.kill()
        if isinstance(error, BrokenProcessPool):
            raise MidendError("a worker process was killed; try again, or with fewer jobs") from None
        raise
    finally:
        pool.shutdown()


def _start(work: Callable[[int], bytes]) -> None:
    _work[:] = [work]
    gc.freeze()  # A collection would copy every page that is still shared.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGIO):
        if number == signal.SIGIO or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    # When the parent's end of this pipe closes, Linux sends SIGIO, which ends even compiled code.
    parent = multiprocessing.parent_process()
    assert parent is not None
    with contextlib.suppress(OSError):
        fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, os.O_ASYNC)


def _run(task: int) -> bytes:
    return _work[0](task)
