"""`midend run`: run a module in the reference interpreter."""

from __future__ import annotations

import argparse
import ast
import sys

from midend.cli.files import display_name, read_bytes
from midend.interpret.choosers import SeededChooser, choose_zero
from midend.interpret.code import Program
from midend.interpret.machine import Limits, Machine
from midend.interpret.running import find_function, run_on, takes_command_line
from midend.interpret.stops import Aborted, LimitExceeded, UndefinedBehaviour
from midend.ir.types import VOID
from midend.verify.loading import load_module

# Those of `timeout`, and of a process that is killed by SIGILL and by SIGABRT.
_STATUSES = {LimitExceeded: 124, UndefinedBehaviour: 132, Aborted: 134}
_WORDS: dict[str, object] = {"true": 1, "false": 0, "null": None}


def _parser() -> argparse.ArgumentParser:
    defaults = Limits()
    parser = argparse.ArgumentParser(
        prog="midend run",
        description="Run LLVM IR, and stop with a report at the first undefined behaviour.",
        epilog="The exit status is the program's; or 132 for undefined behaviour, 124 for a limit, 134 for an abort.",
    )
    parser.add_argument("file", help="a .ll or .bc file, or - for standard input")
    parser.add_argument(
        "arguments",
        nargs="*",
        metavar="ARG",
        help="the command line of main; or for another function: 7, -0x10, 1.5, [1,2], true, null, undef, poison, text",
    )
    parser.add_argument(
        "--function", default="main", metavar="NAME", help="run this function and print its result"
    )
    parser.add_argument("--seed", type=int, help="choose undef and frozen values at random, not as zero")
    parser.add_argument(
        "--max-steps", type=int, default=defaults.steps, metavar="N", help="default: %(default)s"
    )
    parser.add_argument(
        "--max-depth", type=int, default=defaults.depth, metavar="N", help="default: %(default)s"
    )
    parser.add_argument(
        "--max-memory", type=int, default=defaults.memory, metavar="BYTES", help="default: %(default)s"
    )
    return parser


def _literal(text: str, is_pointer: bool) -> object:
    if text in _WORDS:
        return _WORDS[text]
    if is_pointer:
        return text
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return float(text) if text.lstrip("+-") in ("inf", "nan") else text


def _write(descriptor: int, data: bytes) -> None:
    if descriptor == 1:
        sys.stdout.buffer.write(data)
    else:
        sys.stdout.flush()
        sys.stderr.buffer.write(data)
    if descriptor == 2 or sys.stdout.isatty():
        (sys.stdout if descriptor == 1 else sys.stderr).flush()


def main(arguments: list[str]) -> int:
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options = _parser().parse_intermixed_args(arguments[:end])
    module = load_module(read_bytes(options.file), display_name(options.file))
    function = find_function(module, options.function)
    values: list[object] = options.arguments + arguments[end + 1 :]
    if not takes_command_line(function):
        pointers = [argument.index for argument in function.arguments if argument.type.is_pointer]
        values = [_literal(str(text), index in pointers) for index, text in enumerate(values)]
    chooser = choose_zero if options.seed is None else SeededChooser(options.seed)
    machine = Machine(
        Program(module), chooser, Limits(options.max_steps, options.max_depth, options.max_memory)
    )
    machine.library.state.sink = _write
    try:
        result = run_on(machine, function, values)
    except (LimitExceeded, UndefinedBehaviour, Aborted) as error:
        sys.stdout.flush()
        print(f"midend run: {error}", file=sys.stderr)
        return next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    finally:
        sys.stdout.flush()
    if result.exit_status is not None:
        return result.exit_status & 255
    if function.name == "main" and isinstance(result.value, int):
        return result.value & 255
    if function.signature.result is not VOID:
        print(result.value)
    return 0
