"""The work on one file. A task carries its files' contents, so the workers of a cluster need no shared disk."""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from midend.support.version import VERSION

Record = dict[str, Any]
_ENTRY = "from midend.cli.main import main; main()"
_STATUSES = {
    "opt": {0: "ok", 1: "error"},
    "check": {0: "proved", 1: "counterexample", 2: "error", 3: "undecided"},
}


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
