"""Runs an optimizer that may crash or hang, each time in a process of its own."""

from __future__ import annotations

import os
import re
import shutil
import signal
import sys
import tempfile
import traceback
from dataclasses import dataclass
from typing import NoReturn

from midend.cli import opt
from midend.support.errors import MidendError

_BISECT = re.compile(r"^BISECT: (NOT )?running pass \((\d+)\) (.*?) on (.*)\n", re.MULTILINE)
# The limit is on processor time, so that a busy machine makes no hang. One that sleeps gets this much longer.
_PATIENCE = 20


@dataclass(frozen=True)
class Step:
    number: int
    pass_name: str
    unit: str

    @property
    def function(self) -> str:
        """Empty for a pass over a module or a call-graph cycle."""
        return "" if self.unit.startswith(("[", "(")) else self.unit.rpartition(" in function ")[2].strip('"')


@dataclass(frozen=True)
class Trial:
    # Negative for a signal.
    status: int
    steps: list[Step]
    messages: str
    output: str

    @property
    def hung(self) -> bool:
        return -self.status in (signal.SIGPROF, signal.SIGALRM)


class Optimizer:
    """A program with `opt`'s flags, or with None midend itself. `flags` are given to every run."""

    def __init__(self, program: str | None, flags: list[str], folder: str) -> None:
        if program is not None and shutil.which(program) is None:
            raise MidendError(f"there is no program '{program}'")
        self.program = program
        self.flags = flags
        self.folder = folder

    def run(
        self, text: str, pipeline: str, seconds: float, limit: int = -1, extra: tuple[str, ...] = ()
    ) -> Trial:
        """Run the first `limit` passes. Zero seconds is no limit."""
        source, output, log = (os.path.join(self.folder, name) for name in ("in.ll", "out.ll", "log"))
        for path, content in ((source, text), (output, "")):
            with open(path, "w", encoding="utf-8", errors="surrogateescape") as file:
                file.write(content)
        arguments = [*self.flags, *extra, f"-passes={pipeline}", "-verify-each", "-S", source, "-o", output]
        arguments.append(f"-opt-bisect-limit={limit}")
        sys.stdout.flush()
        sys.stderr.flush()
        child = os.fork()
        if child == 0:
            self._become(arguments, log, seconds)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        messages = _read(log)
        steps = [
            Step(int(number), name, unit)
            for skipped, number, name, unit in _BISECT.findall(messages)
            if not skipped
        ]
        return Trial(status, steps, _BISECT.sub("", messages).strip(), "" if status else _read(output))

    def _become(self, arguments: list[str], log: str, seconds: float) -> NoReturn:
        status = 1
        try:
            sys.stdout = sys.stderr = open(log, "w", buffering=1, errors="backslashreplace")
            for descriptor in (1, 2):
                os.dup2(sys.stderr.fileno(), descriptor)
            tempfile.tempdir = self.folder
            # Timers outlive `exec`, and their signals end a process even in compiled code.
            for number in (signal.SIGPROF, signal.SIGALRM, signal.SIGINT):
                signal.signal(number, signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_PROF, seconds)
            signal.setitimer(signal.ITIMER_REAL, seconds * _PATIENCE)
            if self.program is not None:
                # Looking up the symbols of a stack dump takes longer than all the rest.
                os.execvpe(
                    self.program,
                    [self.program, *arguments],
                    {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"},
                )
            status = opt.main(arguments)
        except BaseException as error:
            sys.stderr.writelines(traceback.format_exception_only(error))
        finally:
            sys.stderr.flush()
            os._exit(status)


def _read(path: str) -> str:
    # LLVM removes an output that it did not finish.
    if not os.path.exists(path):
        return ""
    with open(path, encoding="utf-8", errors="surrogateescape") as file:
        return file.read()
