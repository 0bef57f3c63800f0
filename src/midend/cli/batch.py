"""`midend opt` and `midend check` on folders: a process for each file, and a line of JSON for each result.

A task carries its files' contents, so the workers of a cluster need no shared disk. Only this process writes
outputs, each before its line; a later run skips a file whose line has the same digest of inputs and flags.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from midend.cli.files import read_bytes
from midend.cli.opt_flags import parse_flags
from midend.pipeline.plan import plan_pipeline
from midend.support.errors import MidendError
from midend.support.output import write_bytes
from midend.support.version import VERSION

Record = dict[str, Any]
_ENTRY = "from midend.cli.main import main; main()"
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
_STATUSES = {
    "opt": {0: "ok", 1: "error"},
    "check": {0: "proved", 1: "counterexample", 2: "error", 3: "undecided"},
}


@dataclass(frozen=True)
class Job:
    inputs: list[str]
    output: str | None


@dataclass(frozen=True)
class Task:
    command: str
    flags: list[str]
    # Contents by path.
    inputs: list[tuple[str, bytes]]
    plugins: list[tuple[str, bytes]]
    seconds: float

    def digest(self) -> str:
        contents = [hashlib.sha256(data).hexdigest() for _, data in self.inputs + self.plugins]
        return hashlib.sha256(repr((VERSION, self.command, self.flags, contents)).encode()).hexdigest()[:24]


def perform(task: Task) -> tuple[Record, bytes]:
    """Runs on a worker. Gives the record and the optimized module."""
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="midend-task-") as folder:
        words = [sys.executable, "-P", "-c", _ENTRY, task.command, *task.flags]
        copies = {}
        for index, (path, data) in enumerate(task.inputs + task.plugins):
            copy = Path(folder, f"{index}-{os.path.basename(path)}")
            copy.write_bytes(data)
            copies[str(copy)] = path
            words.append(str(copy) if index < len(task.inputs) else f"-load-pass-plugin={copy}")
        output = Path(folder, "output")
        words += ["-o", str(output)] if task.command == "opt" else ["--json"]
        try:
            done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, timeout=task.seconds)
        except subprocess.TimeoutExpired:
            return {"status": "timeout", "seconds": task.seconds}, b""
        result = output.read_bytes() if output.exists() else b""
    record: Record = {"status": _STATUSES[task.command].get(done.returncode, "crash")}
    record["seconds"] = round(time.monotonic() - started, 3)
    messages = done.stderr.decode(errors="replace").strip()
    for temporary, path in copies.items():
        messages = messages.replace(temporary, path)
        if task.flags.count("-S"):
            result = result.replace(os.fsencode(temporary), os.fsencode(path))
    if messages:
        record["messages"] = messages
    if task.command == "check" and record["status"] not in ("error", "crash"):
        record.update(json.loads(done.stdout))
    return record, result


def _modules_in(path: str, excluded: str = "") -> list[tuple[str, str]]:
    """Each module's path, and its name within the folder."""
    if not os.path.isdir(path):
        return [(path, os.path.basename(path))]
    found = []
    for folder, inner, names in os.walk(path):
        inner[:] = sorted(each for each in inner if os.path.realpath(os.path.join(folder, each)) != excluded)
        found += [os.path.join(folder, name) for name in sorted(names) if name.endswith((".ll", ".bc"))]
    return [(each, os.path.relpath(each, path)) for each in found]


def _opt_jobs(
    arguments: list[str], options: argparse.Namespace
) -> tuple[list[Job], list[str], list[str], str | None]:
    """The jobs, the flags and plugins for each, and the default place of the results."""
    flags = parse_flags(arguments)
    if not any(map(os.path.isdir, flags.inputs)):
        return [], [], [], None
    if flags.has("j"):
        options.jobs = flags.jobs  # Files at a time, which beats sharing out each one.
    pipeline = plan_pipeline(flags.pipeline, flags.settings).text if flags.settings else flags.pipeline
    plan_pipeline(pipeline)
    target = None if flags.has("disable-output") else flags.get("o", "-")
    if target == "-" or flags.has("pass-remarks-output"):
        raise MidendError("for a folder give -o FOLDER or -disable-output, and no -pass-remarks-output")
    excluded = os.path.realpath(target) if target else ""
    if excluded in map(os.path.realpath, flags.inputs):
        raise MidendError("the output folder must not be an input")
    suffix = ".ll" if flags.has("S") else ".bc"
    jobs: dict[str, Job] = {}
    for path, name in [each for place in flags.inputs for each in _modules_in(place, excluded)]:
        output = os.path.join(target, os.path.splitext(name)[0] + suffix) if target else None
        if output in jobs:
            raise MidendError(f"{jobs[output].inputs[0]} and {path} would both be written to {output}")
        jobs[output or path] = Job([path], output)
    words = [f"-passes={pipeline}"]
    for name, values in flags.values.items():
        if name not in ("o", "j", "passes", "load-pass-plugin"):
            words += [f"-{name}={value}" if value else f"-{name}" for value in values]
    results = os.path.join(target, "results.jsonl") if target else "-"
    return list(jobs.values()), words, flags.values.get("load-pass-plugin", []), results


def _check_jobs(arguments: list[str]) -> tuple[list[Job], list[str], list[str], str | None]:
    folders = [each for each in arguments if os.path.isdir(each)]
    if len(folders) > 2:
        raise MidendError("give one folder of pairs, or a folder BEFORE and a folder AFTER")
    jobs = [
        Job([path, *(os.path.join(after, name) for after in folders[1:])], None)
        for path, name in _modules_in(folders[0])
    ]
    return jobs, [each for each in arguments if each not in folders], [], "-"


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
    def __init__(self, command: str, flags: list[str], plugins: list[str], seconds: float) -> None:
        self.command = command
        self.flags = flags
        self.plugins = [(path, read_bytes(path)) for path in plugins]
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
            sys.stderr.write(f"\r\x1b[K[{'#' * (30 * done // total):30}] {done}/{total} {self.summary()}\r")
            sys.stderr.flush()


def _executor(options: argparse.Namespace, stack: ExitStack) -> tuple[Executor, int]:
    if options.scheduler is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        jobs = options.jobs or cores
        return stack.enter_context(ThreadPoolExecutor(jobs)), jobs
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
    jobs, flags, plugins, default = _opt_jobs(rest, options) if command == "opt" else _check_jobs(rest)
    if default is None:
        return None
    if not jobs:
        raise MidendError("there are no .ll or .bc files in the folder")
    path = options.results or default
    batch = _Batch(command, flags, plugins, options.file_timeout)
    earlier = {} if path == "-" else _earlier_records(path)
    remaining = [job for job in jobs if not batch.is_done(job, earlier.get(job.inputs[0]))]
    for job in remaining:
        earlier.pop(job.inputs[0], None)
    batch.tally.update(earlier[job.inputs[0]]["status"] for job in jobs if job.inputs[0] in earlier)
    try:
        with ExitStack() as stack:
            executor, window = _executor(options, stack)
            file = _open_results(path, list(earlier.values()), stack)
            batch.show_progress(len(jobs))
            for record in batch.results(remaining, executor, window):
                print(json.dumps(record), file=file, flush=True)
                batch.tally[record["status"]] += 1
                batch.show_progress(len(jobs))
    except BrokenPipeError:
        raise
    except OSError as error:
        raise MidendError(f"{error.filename}: error: could not write output: {error.strerror}") from None
    resumed = f" ({len(jobs) - len(remaining)} done earlier)" if len(remaining) < len(jobs) else ""
    erase = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(
        f"{erase}{len(jobs)} file{'s' * (len(jobs) > 1)}{resumed}: {batch.summary()}"
        + ("" if path == "-" else f"; see {path}"),
        file=sys.stderr,
    )
    if command == "opt":
        return int(batch.tally["ok"] != len(jobs))
    return next(code for status, code in _CHECK_CODES.items() if batch.tally[status])
