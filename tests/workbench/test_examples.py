"""Each example runs as a script, and prints what it should."""

import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
EXPECTED = {
    "peephole": ["udiv-to-shift: proved", "sdiv-to-shift: counterexample", "inputs:"],
    "loop_table": ["%count", "load 4"],
    "prefetch": ["call void @llvm.prefetch.p0(", "prefetched 8 trips ahead"],
    "count_blocks": ["entry 1\ntest 112\nstep 111\neven 70\nodd 41\nexit 1\n"],
    "specialize": ["@scale.special0(", "shl i32 %x, 3"],
    "tiny_language": ["phi i64", "[2.0, 2.5, 4.25]"],
}


# The others are plugins, which test_verbs.py runs.
@pytest.mark.parametrize("path", [EXAMPLES / f"{name}.py" for name in EXPECTED], ids=lambda path: path.stem)
def test_example(path, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(path)])
    runpy.run_path(str(path), run_name="__main__")
    output = capsys.readouterr().out
    assert [text for text in EXPECTED[path.stem] if text not in output] == [], output
