"""Runs the tasks, here or on a cluster, and keeps their results.

Only this process writes outputs, each before its line. A later run skips a file whose line has the same digest of
inputs and flags.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from threading import Thread
from typing import Any, TextIO

from midend.cli.batch.planning import Job, check_work, opt_work
from midend.cli.batch.reads import fingerprint, watch_reads
from midend.cli.batch.tasks import RUNNING, Plugins, Record, Task, perform
from midend.cli.children import end_child
from midend.cli.files import read_bytes
from midend.cli.main import tidy_up_on_signals
from midend.support.errors import MidendError
from midend.support.output import write_bytes

_ERASE_LINE = "\r\x1b[K"
# From the worst to the best, with the exit code that each gives the whole run.
_CHECK_CODES = {
    "counterexample": 1,
    "error": 2,
    "crash": 3,
    "lost": 3,
    "timeout": 3,
    "undecided": 3,
    "proved": 0,
}


def _earlier_records(path: str) -> dict[str, Record]:
    records = {}
    for line in read_bytes(path).splitlines() if os.path.isfile(path) else []:
        try:
            record = json.loads(line)
            if record["status"] not in ("lost", "timeout", "crash"):
                records[record["file"]] = record
        except (ValueError, KeyError, TypeError):
            # An interruption may cut a line short.
            if not line.startswith(b'{"file"'[: len(line)]):
                raise MidendError(f"{path} holds something other than results; name another file") from None
    return records


class _Batch:
    def __init__(self, command: str, flags: list[str], plugins: Plugins, seconds: float) -> None:
        self.command = command
        self.flags = flags
        self.plugins = plugins
        self.seconds = seconds
        self.tally: Counter[str] = Counter()

    def task(self, job: Job) -> Task:
        inputs = [(path, read_bytes(path)) for path in job.inputs]
        return Task(self.command, self.flags, inputs, self.plugins, self.seconds)

    def is_done(self, job: Job, record: Record | None) -> bool:
        if record is None or record.get("output", job.output) != job.output:
            return False
        try:
            unchanged = record.get("digest") == self.task(job).digest()
        except MidendError:
            return False
        unchanged &= all(fingerprint(path) == known for path, known in record.get("reads", {}).items())
        return unchanged and (record["status"] != "ok" or job.output is None or os.path.exists(job.output))

    def results(self, jobs: list[Job], executor: Executor, window: int) -> Iterator[Record]:
        """As they come. Only `window` tasks are in memory at a time."""
        waiting = jobs[::-1]
        running: dict[Future[tuple[Record, bytes]], tuple[Job, str]] = {}
        while waiting or running:
            while waiting and len(running) < window:
                job = waiting.pop()
                try:
                    task = self.task(job)
                    running[executor.submit(perform, task)] = job, task.digest()
                except MidendError as error:
                    yield {"file": job.inputs[0], "status": "error", "messages": str(error)}
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, digest = running.pop(future)
                try:
                    record, module = future.result()
                except Exception as error:
                    record, module = {"status": "lost", "messages": repr(error)}, b""
                if job.output is not None and record["status"] == "ok":
                    os.makedirs(os.path.dirname(job.output), exist_ok=True)
                    write_bytes(job.output, module)
                    record["output"] = job.output
                yield {"file": job.inputs[0], **record, "digest": digest}

    def summary(self) -> str:
        return ", ".join(f"{count} {status}" for status, count in sorted(self.tally.items()))

    def show_progress(self, total: int) -> None:
        if sys.stderr.isatty():
            done = self.tally.total()
            line = f"[{'#' * (30 * done // total):30}] {done}/{total} {self.summary()}"
            # A line that wrapped could not be erased.
            columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            sys.stderr.write(f"{_ERASE_LINE}{line[: columns - 1]}")
            sys.stderr.flush()


def _erase_progress() -> None:
    if sys.stderr.isatty():
        print(end=_ERASE_LINE, file=sys.stderr, flush=True)


def _stop(pool: ThreadPoolExecutor) -> None:
    """End the tasks that an interruption left under way. Each then removes its own files."""
    closing = Thread(target=pool.shutdown, kwargs={"cancel_futures": True})
    closing.start()
    # A task may be just about to start its process.
    while closing.is_alive():
        for child in RUNNING.copy():
            end_child(child)
        closing.join(0.05)


def _executor(options: argparse.Namespace, stack: ExitStack) -> tuple[Executor, int]:
    if options.scheduler is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        jobs = options.jobs or cores
        pool = ThreadPoolExecutor(jobs)
        stack.callback(_stop, pool)
        return pool, jobs
    try:
        from distributed import Client
    except ImportError:
        raise MidendError("--scheduler needs Dask: pip install 'midend[dask]'") from None
    connect: Any = Client
    try:
        client = stack.enter_context(connect(options.scheduler, set_as_default=False))
    except (OSError, ValueError) as error:
        raise MidendError(f"cannot reach the scheduler at {options.scheduler}: {error}") from None
    return client.get_executor(pure=False), options.jobs or max(16, 2 * sum(client.nthreads().values()))


def _open_results(path: str, kept: list[Record], stack: ExitStack) -> TextIO:
    if path == "-":
        return sys.stdout
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    write_bytes(path, "".join(json.dumps(record) + "\n" for record in kept).encode())
    return stack.enter_context(open(path, "a"))


def main(command: str, arguments: list[str]) -> int | None:
    """None if no input is a folder after all."""
    parser = argparse.ArgumentParser(prog=f"midend {command}", add_help=False, allow_abbrev=False)
    parser.add_argument("--jobs", type=int, default=0)
    parser.add_argument("--results")
    parser.add_argument("--scheduler")
    parser.add_argument("--file-timeout", type=float, default=3600)
    options, rest = parser.parse_known_args(arguments)
    if options.jobs < 0 or not 0 < options.file_timeout < 1e6:
        raise MidendError("--jobs and --file-timeout must be positive")
    reads: list[str] = []
    if any("load-pass-plugin" in word for word in rest):
        watch_reads(reads.append)
    work = opt_work(rest) if command == "opt" else check_work(rest)
    if work is None:
        return None
    tidy_up_on_signals()
    needed = dict.fromkeys([*map(os.path.abspath, work.plugins), *reads])
    files = [(path, read_bytes(path)) for path in needed if os.path.isfile(path)]
    plugins = Plugins(work.plugins, work.uses_plugins, files, os.getcwd() if options.scheduler else None)
    jobs, options.jobs = work.jobs, work.processes or options.jobs
    if not jobs:
        raise MidendError("there are no .ll or .bc files in the folder")
    path = options.results or work.results
    batch = _Batch(command, work.flags, plugins, options.file_timeout)
    earlier = {} if path == "-" else _earlier_records(path)
    remaining = [job for job in jobs if not batch.is_done(job, earlier.get(job.inputs[0]))]
    for job in remaining:
        earlier.pop(job.inputs[0], None)
    batch.tally.update(earlier[job.inputs[0]]["status"] for job in jobs if job.inputs[0] in earlier)
    try:
        with ExitStack() as stack:
            stack.callback(_erase_progress)
            executor, window = _executor(options, stack)
            file = _open_results(path, list(earlier.values()), stack)
            batch.show_progress(len(jobs))
            for record in batch.results(remaining, executor, window):
                _erase_progress()
                print(json.dumps(record), file=file, flush=True)
                batch.tally[record["status"]] += 1
                batch.show_progress(len(jobs))
    except BrokenPipeError:
        raise
    except OSError as error:
        raise MidendError(f"{error.filename}: error: could not write output: {error.strerror}") from None
    resumed = f" ({len(jobs) - len(remaining)} done earlier)" if len(remaining) < len(jobs) else ""
    print(
        f"{len(jobs)} file{'s' * (len(jobs) > 1)}{resumed}: {batch.summary()}"
        + ("" if path == "-" else f"; see {path}"),
        file=sys.stderr,
    )
    if command == "opt":
        return int(batch.tally["ok"] != len(jobs))
    return next(code for status, code in _CHECK_CODES.items() if batch.tally[status])
