"""Every legal verb and plan, forced on random loops and nests, leaves the same memory."""

import platform

import pytest

import midend
from midend.edit.loops.nests import plan
from midend.testing.forcing import Forcing, force_plans
from midend.workbench.views import view


def memory_after_native_run(module):
    compiled = midend.jit(view(module))
    compiled.main()
    return {name: bytes(compiled[name]) for name in module.variables if name != "table"}


@pytest.mark.parametrize(("depth", "quick", "long"), [(1, 25, 1500), (2, 4, 60), (3, 1, 10), (4, 1, 4)])
def test_forced_plans_keep_the_memory(depth, quick, long, long_profile):
    record = Forcing()
    for seed in range(long if long_profile else quick):
        force_plans(seed, depth, 1000 if long_profile else 2, record)
    assert not record.failures, record.failures[0]
    assert record.vectorized > 0.7 * record.modules > 0


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the nests are written for x86-64")
@pytest.mark.parametrize("depth", [1, 2])
def test_forced_plans_run_natively(depth, long_profile):
    record = Forcing()
    for seed in range(10_000, 10_150 if long_profile else 10_003):
        force_plans(seed, depth, 8 if long_profile else 1, record, memory_after_native_run)
    assert record.plans and not record.failures, record.failures[:1]


def test_a_missed_dependence_is_caught(monkeypatch):
    if not plan.__file__.endswith(".py"):
        pytest.skip("compiled code cannot be patched")
    monkeypatch.setattr(plan, "check_order", lambda *_: None)
    record = Forcing()
    seeds = iter(range(100))
    while not record.failures:
        force_plans(next(seeds), 1, 3, record)
    assert "differs" in record.failures[0] or "undefined" in record.failures[0]
