"""The entry points. They own the process: no cyclic collector, default signals, and no teardown."""

from __future__ import annotations

import gc
import importlib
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
    try:
        code: int = importlib.import_module(f"midend.cli.{name.replace('-', '_')}").main(arguments[1:])
    except MidendError as error:
        text = "\n".join([str(error), *getattr(error, "__notes__", [])])
        print(text if "error:" in text else f"midend {name}: error: {text}", file=sys.stderr)
        return COMMANDS[name][1]
    return code


def _report(error: Exception) -> int:
    if any(note.startswith("in the pass ") for note in getattr(error, "__notes__", [])):
        import traceback

        # A user's pass raised, and its author needs to see where.
        traceback.print_exception(error)
        return 1
    print(f"midend: internal error: {error!r}\nSet MIDEND_TRACEBACK=1 to see where.", file=sys.stderr)
    return INTERNAL_FAULT


def _run(arguments: list[str]) -> NoReturn:
    if arguments[:1] == ["opt"]:
        gc.disable()
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        code = dispatch(arguments)
        sys.stdout.flush()
    except SystemExit as stop:
        code = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
        sys.stdout.flush()
    except BrokenPipeError:
        code = 141
    except KeyboardInterrupt:
        code = 130
    except MemoryError:
        print("midend: error: out of memory", file=sys.stderr)
        code = 1
    except Exception as error:
        if os.environ.get("MIDEND_TRACEBACK"):
            raise
        code = _report(error)
    sys.stderr.flush()
    os._exit(code)


def main() -> NoReturn:
    _run(sys.argv[1:])


def opt_main() -> NoReturn:
    _run(["opt", *sys.argv[1:]])
