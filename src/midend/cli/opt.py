"""`midend opt`, which is also `midend-opt`."""

from __future__ import annotations

import gc
import os
import sys

from midend.cli.files import display_name, read_bytes
from midend.cli.main import INTERNAL_FAULT, version_text
from midend.cli.opt_flags import Flags, help_text, parse_flags, passes_text
from midend.ir.module import Module
from midend.ir.reporting import REPORTS
from midend.pipeline import observers
from midend.pipeline.manager import Manager, Observer
from midend.pipeline.plan import Group, plan_pipeline
from midend.support.errors import MidendError, PassFault
from midend.support.output import write_bytes
from midend.text.files import encode_module, read_module
from midend.verify.loading import load_module
from midend.verify.verifier import verify_module


def main(arguments: list[str]) -> int:
    if any(map(os.path.isdir, arguments)):
        from midend.cli.batch import run as batch

        if (code := batch.main("opt", arguments)) is not None:
            return code
    flags = parse_flags(arguments)
    if flags.has("help") or flags.has("version") or flags.has("print-passes"):
        print(help_text() if flags.has("help") else version_text() if flags.has("version") else passes_text())
        return 0
    plan = plan_pipeline(flags.pipeline, flags.settings)
    if flags.has("print-pipeline-passes"):
        print(plan.text)
        return 0
    if len(flags.inputs) > 1:
        raise MidendError(f"expected one input, not {len(flags.inputs)}")
    return optimize_file(flags.inputs[0] if flags.inputs else "-", flags.get("o", "-"), flags, plan)


def optimize_file(path: str, output: str, flags: Flags, plan: Group, hints: bool = True) -> int:
    writes = not flags.has("disable-output")
    if writes and output == "-" and not flags.has("S") and not flags.has("f") and sys.stdout.isatty():
        raise MidendError("not writing bitcode to a terminal; give -S for text, or -o FILE")
    jobs = flags.jobs
    watchers = _observers(flags)
    data = read_bytes(path)
    module = _read(data, display_name(path), flags)
    if not gc.isenabled() and gc.get_freeze_count() == 0:
        gc.freeze()  # What was just read is all live, so no collection need look at it.
    manager = Manager(module, watchers, jobs)
    try:
        manager.run(plan)
        if not flags.has("disable-verify") and plan.items:
            _verify_output(module)
    except PassFault as fault:
        if os.environ.get("MIDEND_TRACEBACK"):
            raise
        print(f"midend-opt: internal error: {fault}", file=sys.stderr)
        print(f"To reproduce it: {_write_reproducer(data, flags, plan)}", file=sys.stderr)
        return INTERNAL_FAULT
    if hints and manager.skipped_optnone and not manager.optimized_any:
        print(
            "midend-opt: warning: every function is `optnone`, so nothing was optimized. Compile with "
            "`-O2 -Xclang -disable-llvm-passes`, or with `-O0 -Xclang -disable-O0-optnone`.",
            file=sys.stderr,
        )
    if writes:
        write_bytes(output, encode_module(module, not flags.has("S")))
    return 0


def _read(data: bytes, name: str, flags: Flags) -> Module:
    read = read_module if flags.has("disable-verify") else load_module
    module = read(data, name, flags.get("mtriple"), flags.get("data-layout"))
    module.cpu = flags.get("mcpu")
    return module


def _verify_output(module: Module) -> None:
    try:
        verify_module(module)
    except MidendError as error:
        raise PassFault(f"the output is not valid; -verify-each names the pass at fault:\n{error}") from error


def _observers(flags: Flags) -> list[Observer]:
    """Outermost first, so that timing sees the pass alone, and the IR is verified before it is printed."""
    found: list[Observer] = []
    REPORTS.traced = flags.items("debug-only")
    if flags.has("opt-bisect-limit"):
        found.append(observers.Bisect(int(flags.number("opt-bisect-limit", -1))))
    before = ["*"] if flags.has("print-before-all") else flags.items("print-before")
    after = ["*"] if flags.has("print-after-all") else flags.items("print-after")
    if before or after:
        found.append(observers.PrintAround(before, after))
    if flags.has("print-changed"):
        found.append(observers.PrintChanged(flags.get("print-changed")))
    if flags.has("stats"):
        found.append(observers.Statistics())
    if flags.has("pass-remarks") or flags.has("pass-remarks-missed") or flags.has("pass-remarks-output"):
        from midend.pipeline.remarks import Remarks

        patterns = flags.get("pass-remarks"), flags.get("pass-remarks-missed")
        found.append(Remarks(*patterns, flags.get("pass-remarks-output")))
    if flags.has("validate"):
        from midend.pipeline.validation import DEFAULT_TIMEOUT, ReportedValidation

        timeout = flags.number("validate-timeout", DEFAULT_TIMEOUT)
        found.append(ReportedValidation(timeout, flags.get("validate") == "revert"))
    if flags.has("verify-analyses"):
        found.append(observers.VerifyAnalyses())
    if flags.has("verify-each"):
        found.append(observers.VerifyEach())
    if flags.has("time-passes"):
        found.append(observers.TimePasses())
    return found


def _write_reproducer(data: bytes, flags: Flags, plan: Group) -> str:
    """Keep the input in a file of its own, and give the command that fails on it."""
    import shlex
    import tempfile

    names = ("mtriple", "mcpu", "data-layout", "load-pass-plugin")
    words = ["midend-opt", "-disable-output", "-verify-each", "-verify-analyses", f"-passes={plan.text}"]
    if not flags.settings:
        words[-1] = f"-passes={flags.pipeline}"
    words += [f"-{name}={value}" for name in names for value in flags.values.get(name, [])]
    suffix = ".bc" if data.startswith(b"BC") else ".ll"
    with tempfile.NamedTemporaryFile(prefix="midend-fault-", suffix=suffix, delete=False) as file:
        file.write(data)
    return shlex.join([*words, file.name])
