"""Runs the examples in the manual, and holds its tables against the product.

A fenced block whose first line names a file is saved; other `python` and `sh` blocks are run. Each line of a `text`
block, but for `...`, must be in what the block before it printed.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import midend
from midend.cli.opt_flags import FLAGS, parse_flags
from midend.pipeline.plan import plan_pipeline
from midend.pipeline.table import PASSES

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["tutorial.md", "api.md", "workbench.md"])
def test_examples(page, tmp_path, monkeypatch, capsys, tool):
    text = (ROOT / "docs" / page).read_text()
    if "clang-22" in text:
        tool("clang-22")
    shutil.copy(ROOT / "examples/sum.ll", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], os.path.dirname(sys.executable)]))
    names, printed = {}, ""
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert blocks
    for language, code in blocks:
        if saved := re.match(r"(?://|#) (\w+\.\w+)\n", code):
            Path(saved[1]).write_text(code)
        elif language == "python":
            exec(code, names)
            printed = capsys.readouterr().out
        elif language == "sh":
            done = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
            printed = done.stdout + done.stderr
            assert done.returncode == 0, printed
        else:
            assert [line for line in code.splitlines() if line != "..." and line not in printed] == [], (
                printed
            )


def test_the_reference_names_every_export():
    text = (ROOT / "docs/api.md").read_text()
    assert [name for name in midend.__all__ if not re.search(rf"`(with )?{name}[`(]", text)] == []


def is_accepted(word):
    try:
        if word.startswith("-"):
            parse_flags([word, "1"] if word != "-load-pass-plugin" else [word, __file__])
        else:
            plan_pipeline(word)
    except midend.MidendError:
        return False
    return True


def test_the_table_of_flags_and_passes_is_true():
    rows = re.findall(r"^\| (`.*`) \| (.*) \|$", (ROOT / "docs/from-opt.md").read_text(), re.MULTILINE)
    claims = {word: fate != "Refused" for words, fate in rows for word in re.findall("`(.*?)`", words)}
    assert {word: is_accepted(word) for word in claims} == claims
    ours = {name for name, info in PASSES.items() if info.built_in} | {f"-{name}" for name in FLAGS}
    assert ours - set(claims) == {"-help", "-version"}
