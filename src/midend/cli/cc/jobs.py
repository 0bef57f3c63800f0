"""Asks clang's driver for the commands that it would run, and runs them. Only clang reads its command line."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import Final

from midend.cli.children import end_child
from midend.support.output import write_bytes

_DRY_RUN: Final = "-fdriver-only"
# A word in quotes, or the end of a command.
_TOKEN: Final = r'(?s)"((?:[^"\\]+|\\.)*+)"|\n'
# Past this many characters, the arguments go into a file.
_LONGEST_COMMAND: Final = 100_000


def ask_for_jobs(clang: str, arguments: list[str], folder: str) -> tuple[int, list[list[str]]]:
    """The driver's exit code, and its jobs. It prints its own diagnostics, and puts temporary files in `folder`."""
    log = os.path.join(folder, "jobs")
    environment = {**os.environ, "CC_PRINT_OPTIONS": "1", "CC_PRINT_OPTIONS_FILE": log, "TMPDIR": folder}
    code = _wait_for(subprocess.Popen([clang, _DRY_RUN, *arguments], env=environment, close_fds=False))
    if code or not os.path.exists(log):
        return code, []
    with open(log, "rb") as file:
        text = os.fsdecode(file.read())
    jobs: list[list[str]] = [[]]
    for token in re.finditer(_TOKEN, text):
        if token[1] is None:
            jobs.append([])
        else:
            word = re.sub(r"(?s)\\(.)", r"\1", token[1]) if "\\" in token[1] else token[1]
            # Some words record the command line.
            jobs[-1].append(word.replace(f" {_DRY_RUN}", "", 1))
    _mend_database_entry(arguments)
    return 0, [job for job in jobs if job]


def _mend_database_entry(arguments: list[str]) -> None:
    """What `-MJ` wrote must be the user's command, which compiles."""
    for word, following in zip(arguments, [*arguments[1:], ""]):
        if word.startswith("-MJ") and os.path.isfile(path := word[3:] or following):
            with open(path, "rb") as file:
                entries = file.read()
            write_bytes(path, entries.replace(f'"{_DRY_RUN}", '.encode(), b""))


def value_of(words: list[str], option: str) -> str:
    """The word after the last `option`, or the rest of the last word that starts with it if it ends in `=`."""
    if option.endswith("="):
        return next((word[len(option) :] for word in reversed(words) if word.startswith(option)), "")
    return next((words[at + 1] for at in reversed(range(len(words) - 1)) if words[at] == option), "")


def run(words: list[str], folder: str, meanwhile: Callable[[], object] | None = None) -> int:
    if sum(map(len, words)) > _LONGEST_COMMAND:
        kept = 2 if words[1].startswith("-cc1") else 1
        path = os.path.join(folder, "arguments")
        quoted = ['"' + re.sub(r'["\\]', r"\\\g<0>", word) + '"\n' for word in words[kept:]]
        write_bytes(path, os.fsencode("".join(quoted)))
        words = [*words[:kept], f"@{path}"]
    sys.stderr.flush()
    # A tool may need the descriptors that make or the shell lent it.
    code = _wait_for(subprocess.Popen(words, close_fds=False), meanwhile)
    if code < 0:
        reason = signal.strsignal(-code)
        print(f"midend cc: error: {os.path.basename(words[0])} was killed: {reason}", file=sys.stderr)
    return 128 - code if code < 0 else code


def _wait_for(child: subprocess.Popen[bytes], meanwhile: Callable[[], object] | None = None) -> int:
    try:
        if meanwhile is not None:
            meanwhile()
        return child.wait()
    except BaseException:
        end_child(child)
        raise
