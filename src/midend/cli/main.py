"""The entry points. They own the process: no cyclic collector, default signals, and no teardown."""

from __future__ import annotations

import gc
import os
import signal
import sys
from typing import Final, NoReturn

from midend.support.errors import MidendError

# Each is a module of this package: its summary, and its exit code for bad input.
COMMANDS: Final = {
    "opt": ("optimize a module; takes the flags of LLVM's opt", 1),
    "run": ("run a module in the reference interpreter", 1),
    "check": ("prove that one function refines another", 2),
    "explain": ("describe each loop: counters, trip count, exits and strides", 1),
    "cc": ("compile C or C++ with midend between clang and LLVM's code generator", 1),
    "report": ("write a web page of what each pass did", 1),
    "blame": ("find the pass at fault, and shrink the input to a test", 1),
    "update-checks": ("write or refresh the FileCheck lines of a test", 1),
}
INTERNAL_FAULT: Final = 70
_ENDING_SIGNALS: Final = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
# It stays false in a program that only calls `dispatch`.
_OWNS_PROCESS = False


def version_text() -> str:
    from midend.ir import value
    from midend.support.version import VERSION

    build = "pure Python" if value.__file__.endswith(".py") else "compiled"
    return f"midend {VERSION} ({build}), for LLVM 22 IR"


def _usage() -> str:
    rows = "".join(f"  {name:15}{summary}\n" for name, (summary, _) in COMMANDS.items())
    return f"usage: midend COMMAND [ARGUMENT...]\n\n{rows}\n`midend COMMAND --help` tells more."


def dispatch(arguments: list[str]) -> int:
    name = arguments[0] if arguments else ""
    if name in ("--version", "-version", "-h", "--help", "help"):
        print(version_text() if "version" in name else _usage())
        return 0
    if name not in COMMANDS:
        from midend.pipeline.options import suggestion

        problem = f"midend: error: unknown command '{name}'{suggestion(name, COMMANDS)}\n" if name else ""
        print(problem + _usage(), file=sys.stderr)
        return 2
    from midend.support.importing import import_module

    try:
        code: int = import_module(f"midend.cli.{name.replace('-', '_')}").main(arguments[1:])
    except MidendError as error:
        text = "\n".join([str(error), *getattr(error, "__notes__", [])])
        print(text if "error:" in text else f"midend {name}: error: {text}", file=sys.stderr)
        return COMMANDS[name][1]
    return code


def _report(error: Exception, failure: int) -> int:
    if any(note.startswith("in the pass ") for note in getattr(error, "__notes__", [])):
        import traceback

        # A user's pass raised, and its author needs to see where.
        traceback.print_exception(error)
        return 1
    if isinstance(error, MemoryError):
        print("midend: error: out of memory", file=sys.stderr)
        return failure
    if isinstance(error, OSError):
        # A full disk, or the like.
        print(f"{error.filename or 'midend'}: error: {error.strerror or error}", file=sys.stderr)
        return failure
    print(f"midend: internal error: {error!r}\nSet MIDEND_TRACEBACK=1 to see where.", file=sys.stderr)
    return INTERNAL_FAULT


class _Signalled(BaseException):
    """The process was asked to end. Its argument is the signal."""


def _raise_signalled(number: int, _: object) -> NoReturn:
    for each in _ENDING_SIGNALS:
        signal.signal(each, signal.SIG_IGN)  # A second one must not cut the tidying short.
    raise _Signalled(number)


def tidy_up_on_signals() -> None:
    """Have Ctrl-C and SIGTERM unwind the stack, so that children are ended and temporary files removed."""
    if _OWNS_PROCESS:
        for number in _ENDING_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, _raise_signalled)


def _open_streams() -> None:
    """Give standard output a buffer even under `PYTHONUNBUFFERED`, without which a short write goes unnoticed."""
    if sys.stdout is None:
        # It was closed. Writing must fail, and no file may be opened in its place.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 1)
    sys.stdout = open(1, "w", buffering=1, errors="backslashreplace", closefd=False)
    sys.stderr = sys.stderr or open(os.devnull, "w")


def _exit_code(arguments: list[str]) -> int:
    try:
        try:
            return dispatch(arguments)
        finally:
            sys.stdout.flush()
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except BrokenPipeError:
        return 141
    except KeyboardInterrupt:
        return 130
    except _Signalled as stop_request:
        # Shells and make tell death by a signal from an exit code.
        signal.signal(stop_request.args[0], signal.SIG_DFL)
        signal.raise_signal(stop_request.args[0])
        return 1
    except Exception as error:
        if os.environ.get("MIDEND_TRACEBACK"):
            raise
        return _report(error, COMMANDS.get(arguments[0] if arguments else "", ("", 1))[1])


def _run(arguments: list[str]) -> NoReturn:
    global _OWNS_PROCESS
    _OWNS_PROCESS = True
    if arguments[:1] in (["opt"], ["cc"]):
        gc.disable()
    if arguments[:1] in (["opt"], ["run"], ["explain"]):
        # Compiled loops run no Python handler, and these commands have nothing to tidy up.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    else:
        tidy_up_on_signals()
    _open_streams()
    try:
        code = _exit_code(arguments)
        sys.stderr.flush()
    except OSError:
        code = 1  # Not even the message could be written.
    os._exit(code)


def main() -> NoReturn:
    _run(sys.argv[1:])


def opt_main() -> NoReturn:
    _run(["opt", *sys.argv[1:]])
