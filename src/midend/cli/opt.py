"""`midend opt`, which is also `midend-opt`."""

from __future__ import annotations

import os
import sys

from midend.cli.files import display_name, read_bytes
from midend.cli.main import INTERNAL_FAULT, tidy_up_on_signals, version_text
from midend.cli.opt_flags import Flags, help_text, parse_flags, passes_text
from midend.ir.module import Module
from midend.ir.reporting import REPORTS
from midend.pipeline import observers
from midend.pipeline.manager import Manager, Observer
from midend.pipeline.plan import Group, plan_pipeline
from midend.support.errors import MidendError, PassFault
from midend.support.output import write_bytes
from midend.text.files import encode_module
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
    plan = flags.plan()
    if flags.has("print-pipeline-passes"):
        print(plan.text)
        return 0
    if len(flags.inputs) > 1:
        raise MidendError(f"expected one input, not {len(flags.inputs)}")
    return _optimize_file(flags.inputs[0] if flags.inputs else "-", flags.get("o", "-"), flags, plan)


def _optimize_file(path: str, output: str, flags: Flags, plan: Group) -> int:
    writes = not flags.has("disable-output")
    if writes and output == "-" and not flags.has("S") and not flags.has("f") and sys.stdout.isatty():
        raise MidendError("not writing bitcode to a terminal; give -S for text, or -o FILE")
    jobs, watchers = flags.jobs, observers_for(flags)
    if flags.has("validate"):
        tidy_up_on_signals()
    data = read_bytes(path)
    manager = Manager(flags.load(data, display_name(path)), watchers, jobs)
    if not run_plan(manager, plan, flags, data):
        return INTERNAL_FAULT
    if manager.skipped_optnone and not manager.optimized_any:
        print(
            "midend-opt: warning: every function is `optnone`, so nothing was optimized. Compile with "
            "`-O2 -Xclang -disable-llvm-passes`, or with `-O0 -Xclang -disable-O0-optnone`.",
            file=sys.stderr,
        )
    if writes:
        write_bytes(output, encode_module(manager.module, not flags.has("S")))
    return 0


def run_plan(manager: Manager, plan: Group, flags: Flags, data: bytes) -> bool:
    """False after a fault of ours, which is reported. `data` is the file that the module was read from."""
    manager.is_last_user = True
    try:
        manager.run(plan)
        if not flags.has("disable-verify") and plan.items:
            _verify_output(manager.module)
    except PassFault as fault:
        if os.environ.get("MIDEND_TRACEBACK"):
            raise
        print(f"midend-opt: internal error: {fault}", file=sys.stderr)
        print(f"To reproduce it: {_write_reproducer(data, flags, plan)}", file=sys.stderr)
        return False
    return True


def _verify_output(module: Module) -> None:
    try:
        verify_module(module)
    except MidendError as error:
        raise PassFault(f"the output is not valid; -verify-each names the pass at fault:\n{error}") from error


def observers_for(flags: Flags, remarks: Observer | None = None) -> list[Observer]:
    """Outermost first, so that timing sees the pass alone, and the IR is verified before it is printed.

    Only one observer can hear the remarks, so `remarks` takes the place of what the flags ask for.
    """
    found: list[Observer] = []
    REPORTS.traced = flags.items("debug-only")
    if flags.has("opt-bisect-limit"):
        found.append(observers.Bisect(int(flags.number("opt-bisect-limit", -1))))
    before = ["*"] if flags.has("print-before-all") else flags.items("print-before")
    after = ["*"] if flags.has("print-after-all") else flags.items("print-after")
    shown = observers.Shown(flags.items("filter-print-funcs"), flags.has("print-module-scope"))
    if before or after:
        found.append(observers.PrintAround(before, after, shown))
    if flags.has("print-changed"):
        found.append(observers.PrintChanged(flags.get("print-changed"), shown))
    if flags.has("stats"):
        found.append(observers.Statistics())
    if remarks is not None:
        found.append(remarks)
    elif any(name.startswith("pass-remarks") for name in flags.values):
        from midend.pipeline.remarks import Remarks

        missed = "|".join(filter(None, map(flags.get, ["pass-remarks-missed", "pass-remarks-analysis"])))
        written = flags.get("pass-remarks-output"), flags.get("pass-remarks-filter")
        found.append(Remarks(flags.get("pass-remarks"), missed, *written))
    if flags.has("validate"):
        from midend.pipeline.validation import DEFAULT_TIMEOUT, ReportedValidation

        timeout = flags.number("validate-timeout", DEFAULT_TIMEOUT)
        found.append(ReportedValidation(timeout, flags.get("validate") == "revert", flags.jobs))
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

    names = ("mtriple", "mcpu", "mattr", "relocation-model", "data-layout", "load-pass-plugin")
    words = ["midend-opt", "-disable-output", "-verify-each", "-verify-analyses", f"-passes={plan.text}"]
    # A standard level skips passes that its printed form would run, so it goes by name where it can.
    if flags.pipeline and plan_pipeline(flags.pipeline).text == plan.text:
        words[-1] = f"-passes={flags.pipeline}"
    words += [f"-{name}={value}" for name in names for value in flags.values.get(name, [])]
    suffix = ".bc" if data.startswith(b"BC") else ".ll"
    with tempfile.NamedTemporaryFile(prefix="midend-fault-", suffix=suffix, delete=False) as file:
        file.write(data)
    return shlex.join([*words, file.name])
