"""Runs the examples in the manual, and holds its tables against the product.

A fenced block whose first line names a file is saved; other `python` and `sh` blocks are run. Each line of a `text`
block, but for `...`, must be in what the block before it printed.
"""

import inspect
import os
import pydoc
import re
import shutil
import subprocess
import sys
import typing
from pathlib import Path

import pytest

import midend
from midend.cli.opt_flags import FLAGS, parse_flags
from midend.pipeline.plan import plan_pipeline
from midend.pipeline.table import PASSES

ROOT = Path(__file__).parents[2]
PAGES = [path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```" in path.read_text()]


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_examples(page, tmp_path, monkeypatch, capsys, tool):
    text = page.read_text()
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


def members(kind):
    return {name for name in [*dir(kind), *getattr(kind, "__dataclass_fields__", ())] if name[0] != "_"}


def test_the_reference_lists_exactly_what_is_public():
    listed, heading = {}, ""
    for first, second in re.findall(
        r"^\| (.*?) \| (.*) \|$", (ROOT / "docs/api.md").read_text(), re.MULTILINE
    ):
        heading = heading if first.startswith("`") or heading == "What" and " " in first else first
        for name in re.findall(r"`(\w+)", first) if heading != "What" else ():
            listed.setdefault(name, set()).update(re.findall(r"`(\w+)", second) if heading == "Class" else ())
    assert sorted(listed) == midend.__all__
    for name, named in listed.items():
        kind = getattr(midend, name)
        if isinstance(kind, type) and not issubclass(kind, Exception):
            inherited = [members(base) for base in kind.__mro__[1:] if base.__name__ in listed]
            assert named == members(kind).difference(*inherited), name


def test_all_that_is_public_has_help_and_hints():
    for name in midend.__all__:
        export = getattr(midend, name)
        assert (
            export.__name__ == name
            and export.__doc__
            and export.__doc__.splitlines()[0] in pydoc.plaintext.document(export)
        )
        parts = (
            [export]
            if inspect.isfunction(export)
            else [vars(export)[each] for each in members(export) & set(vars(export))]
        )
        for part in [getattr(each, "fget", each) for each in parts]:
            if inspect.isfunction(part) and not (isinstance(export, type) and issubclass(export, Exception)):
                hints = typing.get_type_hints(part)
                assert part.__doc__ and "return" in hints, part
                assert set(re.findall(r"midend\.(\w+)", str(hints))) <= {"workbench"}, part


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
