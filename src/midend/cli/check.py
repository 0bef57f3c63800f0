"""`midend check`: prove that functions refine others."""

from __future__ import annotations

import argparse
import json
import os
from typing import Final

from midend.cli.files import display_name, read_bytes
from midend.ir.module import Module
from midend.validate.check import DEFAULT_TIMEOUT, check_functions
from midend.validate.modules import module_differences
from midend.validate.pairs import pairs_between, pairs_within
from midend.validate.result import Verdict
from midend.verify.loading import load_module

ALL_PROVED: Final = 0
REFUTED: Final = 1
UNDECIDED: Final = 3


def argument_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="midend check",
        description="Prove that each target function refines its source.",
        epilog="Exits with 0 if all is proved, 1 on a counterexample, 2 on bad input, and 3 otherwise. "
        "Folders may stand for the files; they take --jobs N, --results FILE, --file-timeout SECONDS and "
        "--scheduler ADDRESS.",
    )
    parser.add_argument(
        "before", metavar="FILE", help="a module with @src and @tgt, @srcX and @tgtX, and so on"
    )
    parser.add_argument(
        "after", metavar="AFTER", nargs="?", help="compare with the functions of the same names here"
    )
    parser.add_argument(
        "--timeout",
        type=float,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="for each function (default %(default)g)",
    )
    parser.add_argument("--json", action="store_true", help="print the verdicts as JSON")
    parser.add_argument(
        "--function", action="append", metavar="NAME", help="check only this source function; may be repeated"
    )
    parser.add_argument(
        "--assume-copies",
        action="store_true",
        help="assume, as -validate does, that bytes copied as an integer stay as they were",
    )
    return parser


def _load(path: str) -> Module:
    return load_module(read_bytes(path), display_name(path))


def main(arguments: list[str]) -> int:
    if any(map(os.path.isdir, arguments)):
        from midend.cli.batch import run as batch

        if (code := batch.main("check", arguments)) is not None:
            return code
    options = argument_parser().parse_args(arguments)
    before = _load(options.before)
    results = []
    if options.after is None:
        pairs = pairs_within(before, options.function)
    else:
        after = _load(options.after)
        pairs = pairs_between(before, after, options.function)
        results = [] if options.function else module_differences(before, after)
        for result in [] if options.json else results:
            print(result.describe())
    for source, target in pairs:
        results.append(check_functions(source, target, options.timeout, options.assume_copies))
        if not options.json:
            print(results[-1].describe(), flush=True)
    if options.json:
        print(json.dumps({"functions": [result.to_json() for result in results]}, indent=2))
    verdicts = {result.verdict for result in results}
    if Verdict.COUNTEREXAMPLE in verdicts:
        return REFUTED
    return ALL_PROVED if verdicts == {Verdict.PROVED} else UNDECIDED
