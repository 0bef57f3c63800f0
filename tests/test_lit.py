"""Runs the IR tests in `lit/`, a folder at a time. `lit tests/lit` runs them alone."""

import subprocess
import sys
from pathlib import Path

import pytest

FOLDERS = sorted({path.parent for path in (Path(__file__).parent / "lit").glob("*/*.ll")})


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_ir_files(folder):
    lit = Path(sys.executable).with_name("lit")
    done = subprocess.run([lit, "-v", "-j1", folder], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
