"""Small programs, each built around a known kind of optimizer bug. Their headers say what must hold."""

import re
from pathlib import Path

import pytest

import midend
from midend.interpret.running import run
from midend.pipeline.manager import run_pipeline
from midend.pipeline.observers import VerifyAnalyses, VerifyEach
from midend.verify.loading import load_module

TRAPS = sorted(Path(__file__).parent.glob("*.ll"))


@pytest.mark.parametrize("whole", [False, True], ids=["own passes", "O2"])
@pytest.mark.parametrize("path", TRAPS, ids=lambda path: path.stem)
def test_trap(path, whole):
    text = path.read_text()

    def header(key):
        return re.findall(rf"^; {key}: (.*)$", text, re.MULTILINE)

    module = load_module(path.read_bytes(), path.name)
    run_pipeline(module, "default<O2>" if whole else header("PASSES")[0], [VerifyEach(), VerifyAnalyses()])
    result = str(midend.parse(str(module)))
    if not whole:
        assert not [pattern for pattern in header("REJECT") if re.search(pattern, result)]
        assert all(re.search(pattern, result) for pattern in header("REQUIRE"))
    # The interpreter has no signals, with which some traps end a loop that must not be removed.
    if header("OUTPUT") and "@signal" not in text and not header("NATIVE"):
        assert run(module).output.splitlines() == header("OUTPUT")
