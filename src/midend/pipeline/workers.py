"""Forked processes that share numbered tasks with their parent, and send it their results.

A worker writes to nothing but its pipe, and never outlives the `with` block or the parent.
"""

from __future__ import annotations

import contextlib
import fcntl
import gc
import os
import select
import signal
import warnings
from collections.abc import Callable, Iterator
from typing import Final, NoReturn

from midend.support.errors import MidendError

# All tickets go into a pipe before anyone reads it, so they must fit the smallest pipe.
_MOST_TICKETS: Final = 2048
_TICKET_BYTES: Final = 2
# A message is the number of its task, the length of its result, and the result. Zeros end a worker's messages.
_FIELD_BYTES: Final = 8
_END: Final = bytes(2 * _FIELD_BYTES)
_PIPE_BYTES: Final = 1 << 20


class _Worker:
    def __init__(self, process: int, results: int, lifeline: int) -> None:
        self.process = process
        self.results = results
        self.lifeline = lifeline
        self.received = bytearray()


class Workers:
    """Tasks are taken in the order of their numbers, by whichever process is free."""

    def __init__(self, task_count: int) -> None:
        self._task_count = task_count
        self._ticket_count = min(task_count, _MOST_TICKETS)
        self._tickets, filling = os.pipe()
        os.write(filling, b"".join(each.to_bytes(_TICKET_BYTES) for each in range(self._ticket_count)))
        os.close(filling)
        self._workers: list[_Worker] = []
        self._busy: dict[int, _Worker] = {}
        self._poll = select.poll()

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._busy.values():
            with contextlib.suppress(ProcessLookupError):
                os.kill(worker.process, signal.SIGKILL)
        for worker in self._workers:
            os.close(worker.results)
            os.close(worker.lifeline)
            _wait_for(worker)
        os.close(self._tickets)

    def start(self, count: int, work: Callable[[int], bytes]) -> None:
        """Fork up to `count` workers. If the system allows fewer, the others have more to do."""
        # Held back, so that Ctrl-C cannot come between a fork and the record of it.
        held = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            with contextlib.suppress(OSError), warnings.catch_warnings():
                # Python warns of forking beside threads; but a worker takes no lock that one could hold.
                warnings.simplefilter("ignore", DeprecationWarning)
                for _ in range(count):
                    self._fork(work)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, held)

    def tasks(self) -> Iterator[int]:
        """The tasks that fall to this process."""
        while ticket := os.read(self._tickets, _TICKET_BYTES):
            yield from range(int.from_bytes(ticket), self._task_count, self._ticket_count)

    def results(self, wait: bool) -> Iterator[tuple[int, bytes]]:
        """Each task's number and result: those that have come, or with `wait` all that are left."""
        while self._busy and (ready := self._poll.poll(None if wait else 0)):
            for descriptor, _ in ready:
                yield from self._receive(self._busy[descriptor])

    def _receive(self, worker: _Worker) -> Iterator[tuple[int, bytes]]:
        chunk = os.read(worker.results, _PIPE_BYTES)
        if not chunk:
            del self._busy[worker.results]
            raise MidendError(f"a worker process {_wait_for(worker)}; try again, or with fewer jobs")
        received = worker.received
        received += chunk
        while len(received) >= len(_END):
            if received.startswith(_END):
                self._poll.unregister(worker.results)
                del self._busy[worker.results]
                return
            end = len(_END) + int.from_bytes(received[_FIELD_BYTES : len(_END)])
            if len(received) < end:
                return
            yield int.from_bytes(received[:_FIELD_BYTES]) - 1, bytes(received[len(_END) : end])
            del received[:end]

    def _fork(self, work: Callable[[int], bytes]) -> None:
        with contextlib.ExitStack() as theirs, contextlib.ExitStack() as ours:
            results, sending = os.pipe()
            ours.callback(os.close, results)
            theirs.callback(os.close, sending)
            listening, lifeline = os.pipe()
            ours.callback(os.close, lifeline)
            theirs.callback(os.close, listening)
            worker = _Worker(os.fork(), results, lifeline)
            self._workers.append(worker)
            if worker.process == 0:
                self._serve(work, sending, listening)
            ours.pop_all()
            self._busy[results] = worker
            self._poll.register(results, select.POLLIN)

    def _serve(self, work: Callable[[int], bytes], sending: int, listening: int) -> NoReturn:
        status = 1
        try:
            _end_with_parent(listening)
            for worker in self._workers:
                os.close(worker.results)
                os.close(worker.lifeline)
            gc.freeze()  # A collection would copy every page that is still shared.
            with contextlib.suppress(AttributeError, OSError):
                fcntl.fcntl(sending, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            # The parent reads only between its own tasks, and that must not hold up ours.
            os.set_blocking(sending, False)
            unsent = bytearray()
            for task in self.tasks():
                result = work(task)
                unsent += (task + 1).to_bytes(_FIELD_BYTES) + len(result).to_bytes(_FIELD_BYTES) + result
                with contextlib.suppress(BlockingIOError):
                    del unsent[: os.write(sending, unsent)]
            os.set_blocking(sending, True)
            unsent += _END
            while unsent:
                del unsent[: os.write(sending, unsent)]
            status = 0
        finally:
            os._exit(status)


def _end_with_parent(listening: int) -> None:
    """When the parent's end of this pipe closes, Linux sends SIGIO, which ends even compiled code.

    Elsewhere, a worker whose parent is gone ends when it next writes.
    """
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGIO):
        if number == signal.SIGIO or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT, signal.SIGIO])
    with contextlib.suppress(OSError):
        fcntl.fcntl(listening, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(listening, fcntl.F_SETFL, os.O_ASYNC)


def _wait_for(worker: _Worker) -> str:
    """Wait until it has ended, and say how."""
    process, worker.process = worker.process, 0
    with contextlib.suppress(ChildProcessError):
        if process:
            code = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
            return f"was killed by signal {-code}" if code < 0 else f"ended with status {code}"
    return "ended early"
