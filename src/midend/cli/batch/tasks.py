"""The work on one file. A task carries its files' contents, so the workers of a cluster need no shared disk."""

from __future__ import annotations

import hashlib
import json
import marshal
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

from midend.cli.batch.reads import fingerprint
from midend.cli.children import end_child
from midend.support.version import VERSION

Record = dict[str, Any]
_STATUSES = {
    "opt": {0: "ok", 1: "error"},
    "check": {0: "proved", 1: "counterexample", 2: "error", 3: "undecided"},
}
# The processes of the tasks that are under way here.
RUNNING: Final[set[subprocess.Popen[bytes]]] = set()


@dataclass(frozen=True)
class Plugins:
    paths: list[str]
    # Whether the pipeline has a pass in Python, be it from an installed package.
    are_used: bool
    # The plugins and the files that they read as they load, by absolute path.
    files: list[tuple[str, bytes]]
    # For a cluster: the folder that they were loaded in. It is laid out again there, with those files.
    mirrored_folder: str | None


@dataclass(frozen=True)
class Task:
    command: str
    flags: list[str]
    # Contents by path.
    inputs: list[tuple[str, bytes]]
    plugins: Plugins
    seconds: float

    def digest(self) -> str:
        contents = [hashlib.sha256(data).hexdigest() for _, data in self.inputs + self.plugins.files]
        return hashlib.sha256(repr((VERSION, self.command, self.flags, contents)).encode()).hexdigest()[:24]


def perform(task: Task) -> tuple[Record, bytes]:
    """Runs on a worker. Gives the record and the optimized module."""
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="midend-task-") as folder:
        words, place = _lay_out(task, Path(folder))
        pipe = subprocess.PIPE
        with subprocess.Popen(words, cwd=place, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe) as child:
            RUNNING.add(child)
            try:
                printed, errors = child.communicate(timeout=task.seconds)
            except subprocess.TimeoutExpired:
                end_child(child)
                return {"status": "timeout", "seconds": task.seconds}, b""
            finally:
                RUNNING.discard(child)
        output = Path(folder, "output")
        result = output.read_bytes() if output.exists() else b""
        reads = _later_reads(task, folder)
    record: Record = {"status": _STATUSES[task.command].get(child.returncode, "crash")}
    record["seconds"] = round(time.monotonic() - started, 3)
    if messages := errors.decode(errors="replace").strip():
        record["messages"] = messages.replace(os.path.join(folder, "root"), "")
    if reads:
        record["reads"] = reads
    if task.command == "check" and record["status"] not in ("error", "crash"):
        record.update(json.loads(printed))
    return record, result


def _lay_out(task: Task, folder: Path) -> tuple[list[str], Path | None]:
    """Write the task's files. Gives its command, and where to run it if not here."""
    stand_ins = {path: str(folder / f"input{index}") for index, (path, _) in enumerate(task.inputs)}
    for path, data in task.inputs:
        Path(stand_ins[path]).write_bytes(data)
    (folder / "stand-ins").write_bytes(marshal.dumps((stand_ins, task.plugins.are_used)))
    plugins, place = task.plugins.paths, None
    if task.plugins.mirrored_folder is not None and plugins:
        place = _mirrored(folder, task.plugins.mirrored_folder)
        place.mkdir(parents=True)
        for path, data in task.plugins.files:
            _mirrored(folder, path).parent.mkdir(parents=True, exist_ok=True)
            _mirrored(folder, path).write_bytes(data)
        plugins = [str(_mirrored(folder, path)) if os.path.isabs(path) else path for path in plugins]
    words = [sys.executable, "-P", "-m", "midend.cli.batch.child", str(folder), task.command, *task.flags]
    words += [f"-load-pass-plugin={path}" for path in plugins]
    words += ["-o", str(folder / "output")] if task.command == "opt" else ["--json"]
    return [*words, "--", *(path for path, _ in task.inputs)], place


def _mirrored(folder: Path, path: str) -> Path:
    return folder.joinpath("root", *Path(path).parts[1:])


def _later_reads(task: Task, folder: str) -> dict[str, str]:
    """The files that passes read as they ran, which the digest does not cover, each with its fingerprint."""
    log = Path(folder, "reads")
    paths = set(map(os.fsdecode, log.read_bytes().split(b"\0")[:-1])) if log.exists() else set()
    paths -= {path for path, _ in task.plugins.files}
    return {path: fingerprint(path) for path in sorted(paths) if not path.startswith(folder)}
