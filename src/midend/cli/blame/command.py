"""The command line."""

from __future__ import annotations

import argparse
import re
import tempfile

from midend.cli.blame.reduction import isolate, lit_test, shrunk
from midend.cli.blame.search import Search, say
from midend.cli.blame.trials import Optimizer
from midend.cli.files import display_name, read_bytes
from midend.pipeline.levels import LEVELS
from midend.support.errors import MidendError
from midend.support.output import write_bytes
from midend.text.files import module_text
from midend.verify.loading import load_module


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="midend blame",
        allow_abbrev=False,
        description="Find the first pass that crashes, hangs, miscompiles or fails a test, and shrink its input.",
        epilog="Other flags, as -flag=value, go to the optimizer. Exits with 0 if a pass is at fault, with 3 if "
        "none is found, and with 1 on bad input.",
    )
    parser.add_argument("input", metavar="FILE")
    parser.add_argument(
        "-passes", "--passes", "-p", default="default<O2>", help="the pipeline (default %(default)s)"
    )
    for level in LEVELS:
        parser.add_argument(
            f"-{level}",
            dest="passes",
            action="store_const",
            const=f"default<{level}>",
            help=argparse.SUPPRESS,
        )
    parser.add_argument("--opt", metavar="PROGRAM", help="blame a pass of this program, such as opt-22")
    parser.add_argument(
        "--test", metavar="COMMAND", help="exits with 0 on a good module, whose path is put for {} or last"
    )
    parser.add_argument("-o", dest="output", default="-", metavar="FILE", help="where to write the test")
    for flag, default, summary in (
        ("--timeout", 30, "processor time after which a run has hung"),
        ("--validate-timeout", 5, "for one proof"),
        ("--shrink-time", 120, "for shrinking"),
    ):
        parser.add_argument(
            flag, type=float, default=default, metavar="SECONDS", help=f"{summary} (default {default})"
        )
    return parser


def main(arguments: list[str]) -> int:
    # argparse would read a flag such as -opt-bisect-limit=3 as -o with a value.
    own = re.compile(
        r"[^-]|-$|--?passes(=|$)|-[oph]$|-[op]=|-O.$|--(opt|test|timeout|validate-timeout|shrink-time|help)(=|$)"
    )
    options = _parser().parse_args([each for each in arguments if own.match(each)])
    flags = [each for each in arguments if not own.match(each)]
    if not (0 < options.timeout < 1e6 and 0 < options.validate_timeout < 1e6):
        raise MidendError("a time limit must be a positive number of seconds")
    name = display_name(options.input)
    data = module_text(read_bytes(options.input), name)
    load_module(data, name)
    text = data.decode("utf-8", "surrogateescape")
    with tempfile.TemporaryDirectory(prefix="midend-blame-") as folder:
        search = Search(Optimizer(options.opt, flags, folder), options)
        fault = search.find(text)
        if fault is None:
            for line in search.details.splitlines():
                if line.startswith(("not proved", "and ")):
                    say(line[:200])
            say("No pass was found at fault.")
            return 3
        say(f"The pass '{fault.step.pass_name}' {fault.kind}: step {fault.step.number}, on {fault.step.unit}")
        isolated, pipeline = isolate(search, fault, text)
        small = shrunk(search, fault, isolated, pipeline, options.shrink_time)
        for line in search.details.splitlines()[:20]:
            if folder not in line:
                say("  " + line[:200])
        say(f"Shrunk from {len(text.splitlines())} lines to {len(small.splitlines())}.")
        write_bytes(
            options.output,
            lit_test(search, fault, small, pipeline, options.output).encode("utf-8", "surrogateescape"),
        )
    return 0
