"""Runs the jobs of one command line in order."""

from __future__ import annotations

import contextlib
import gc
import os
import shutil
import sys
import tempfile
from typing import Final

from midend.cli.cc.compiling import Compilation, needs_midend
from midend.cli.cc.jobs import ask_for_jobs, run, value_of
from midend.support.errors import MidendError

_USAGE: Final = """usage: midend cc [CLANG'S FLAGS] FILE...

Compiles as clang does, but optimizes with midend. Use it as `make CC="midend cc" CXX="midend cc --driver-mode=g++"`.
MIDEND_CLANG names the clang to use, and MIDEND_FLAGS holds more flags for midend-opt."""


def find_clang() -> str:
    chosen = os.environ.get("MIDEND_CLANG")
    for name in [chosen] if chosen else ["clang-22", "clang"]:
        path = shutil.which(name)
        if path is not None:
            return path
    raise MidendError(
        f"{chosen or 'clang'} was not found. Install clang 22 (on Debian and Ubuntu, `apt-get install clang-22`), "
        "or name it in MIDEND_CLANG."
    )


def main(arguments: list[str]) -> int:
    if arguments in (["--help"], ["-h"]):
        print(_USAGE)
        return 0
    clang = find_clang()
    with tempfile.TemporaryDirectory(prefix="midend-cc-") as folder:
        if "-###" in arguments:
            return run([clang, *arguments], folder)
        failure, jobs = ask_for_jobs(clang, arguments, folder)
        # As in clang, a failure stops only the jobs that wait for its output.
        missing: set[str] = set()
        for words in jobs:
            output = value_of(words, "-o")
            if missing.isdisjoint(words):
                code = _run_job(words, folder, words is jobs[-1])
                if code == 0:
                    continue
                failure = failure or code
                _remove_stale(output)
            missing.update({output} - {"", "-"})
    return failure


def _run_job(words: list[str], folder: str, is_last: bool) -> int:
    if needs_midend(words):
        code = Compilation(words, folder).run()
        if not is_last:
            gc.unfreeze()
            gc.collect()
        return code
    code = run(words, folder)
    if code and not words[1].startswith("-cc1"):
        print(f"midend cc: error: {os.path.basename(words[0])} failed with exit code {code}", file=sys.stderr)
    return code


def _remove_stale(output: str) -> None:
    """clang does so too, or a later step of the build could take the old file for the new."""
    if output != "-" and os.path.isfile(output) and not os.path.islink(output) and os.access(output, os.W_OK):
        with contextlib.suppress(OSError):
            os.remove(output)
