"""The switch for numba, each case in a process of its own."""

import os
import subprocess
import sys

import pytest

KERNEL = """
import sys, warnings, numba, numpy as np
warnings.simplefilter("error")

@numba.njit(cache=True)
def column_sums(table, out):
    for j in range(table.shape[1]):
        total = 0.0
        for i in range(table.shape[0]):
            total += table[i, j] / (j + 1)
        out[j] = total

out = np.empty(37)
column_sums(np.random.default_rng(0).random((50, 37)), out)
print(out.tobytes().hex(), "midend.pipeline.manager" in sys.modules, sum(column_sums.stats.cache_hits.values()))
"""
# Of numba's own suite: loops, exceptions, containers, recursion, `parallel` and callbacks.
QUICK = ["test_range.TestRange.test_loop1_int16", "test_try_except.TestTryBareExcept.test_try_inner_raise"]
LONG = """test_range test_try_except test_recursion test_cfunc test_listobject.TestCreateAppendLength
    test_parfors.TestPrangeBasic.test_prange09 test_boundscheck.TestBoundsCheckError""".split()


def run(arguments, switch, folder):
    environment = os.environ | {"MIDEND_NUMBA": switch, "NUMBA_CACHE_DIR": str(folder / "cache")}
    result = subprocess.run(
        [sys.executable, *arguments], env=environment, cwd=folder, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result


def test_the_switch_keeps_results_and_has_a_cache_of_its_own(tmp_path):
    (tmp_path / "script.py").write_text(KERNEL)
    off, on, again = (run(["script.py"], switch, tmp_path).stdout.split() for switch in "011")
    assert off[0] == on[0] == again[0]
    assert (off[1:], on[1:], again[2]) == (["False", "0"], ["True", "0"], "1")


@pytest.mark.parametrize("name", QUICK + LONG)
def test_a_sample_of_numbas_suite(name, tmp_path, long_profile):
    if name in LONG and not long_profile:
        pytest.skip("slow; run with --long")
    result = run(["-m", "unittest", f"numba.tests.{name}"], "1", tmp_path)
    assert "midend" not in result.stderr and "OK" in result.stderr
