"""The command line, and the page that it writes."""

from __future__ import annotations

import html
import json
import re
import sys
from pathlib import Path
from typing import Any

from midend.cli.files import display_name, read_bytes
from midend.cli.opt_flags import parse_flags
from midend.cli.report.recording import Recorder
from midend.cli.report.sources import demangled
from midend.ir.copying import Snapshot
from midend.pipeline.manager import Manager
from midend.pipeline.plan import plan_pipeline
from midend.support.errors import MidendError
from midend.support.output import write_bytes
from midend.verify.loading import load_module

_USAGE = """usage: midend report FILE [-O2 | -passes=PIPELINE] [-validate] [-o report.html]

Writes a page that works offline. It also takes -load-pass-plugin, -mtriple, -mcpu, -validate-timeout and the
options of passes, as midend-opt does."""


def _page(title: str, recorder: Recorder) -> str:
    histories = list(recorder.histories.values())
    titles = demangled([each.function.name for each in histories])
    index = {
        "functions": [{**each.summary(), "title": name} for each, name in zip(histories, titles)],
        "passes": recorder.totals,
    }
    data = f'<script type="application/json" id="index">{json.dumps(index).replace("<", chr(92) + "u003c")}</script>\n'
    for number, history in enumerate(histories):
        data += f'<script type="text/plain" id="history-{number}">{history.packed()}</script>\n'
    parts = {"title": html.escape(title), "data": data}
    parts["script"] = Path(__file__).with_name("page.js").read_text(encoding="utf-8")
    template = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    return re.sub(r"\{\{(\w+)\}\}", lambda found: parts[found[1]], template)


def main(arguments: list[str]) -> int:
    flags = parse_flags(arguments)
    if flags.has("help"):
        print(_USAGE)
        return 0
    if len(flags.inputs) != 1:
        raise MidendError(f"expected one input\n{_USAGE}")
    pipeline = flags.pipeline or "default<O2>"
    plan = plan_pipeline(pipeline, flags.settings)
    name = display_name(flags.inputs[0])
    module = load_module(read_bytes(flags.inputs[0]), name, flags.get("mtriple"), flags.get("data-layout"))
    module.cpu = flags.get("mcpu")
    checkers: list[Any] = []
    if flags.has("validate"):
        from midend.pipeline.validation import DEFAULT_TIMEOUT, Change, Validation

        class Shown(Validation):
            def refuted(self, change: Change, before: Snapshot, after: Snapshot) -> None:
                """Before it may be undone."""
                proof = change.result and change.result.describe()
                print(f"the pass '{change.pass_name}' miscompiled {proof}", file=sys.stderr)
                recorder.histories[change.function].record(
                    name=change.pass_name, verdict=change.verdict, proof=proof
                )
                super().refuted(change, before, after)

        checkers.append(
            Shown(flags.number("validate-timeout", DEFAULT_TIMEOUT), flags.get("validate") == "revert")
        )
    recorder = Recorder(module, checkers[0].changes if checkers else [])
    try:
        Manager(module, [recorder, *checkers, recorder.stopwatch]).run(plan)
    finally:
        # The steps before a pass that raises are what one wants to see.
        page = _page(f"{Path(name).name}: {pipeline}", recorder)
        write_bytes(flags.get("o", "report.html"), page.encode("utf-8", "replace"))
    return 0
