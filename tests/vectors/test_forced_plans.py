"""Every legal verb and plan, forced on random loops and nests, leaves the same memory."""

import platform

import pytest

import midend
from midend.analysis.dependence.building import Nest
from midend.analysis.dependence.conditions import Apart
from midend.cfg.loops import loops
from midend.edit.loops.batches import commit_changes
from midend.edit.loops.form import CLOSED, SIMPLIFIED, establish
from midend.edit.loops.nests import plan
from midend.edit.loops.nests.commit import NestChange
from midend.testing.forcing import Forcing, force_plans
from midend.text.reader import parse_module
from midend.verify.verifier import verify_module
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


def test_a_condition_outlives_the_load_that_it_was_asked_for():
    module = parse_module("""
        define void @f(ptr %to, ptr %from, i64 %n) {
          br label %loop
        loop:
          %i = phi i64 [0, %0], [%next, %loop]
          %source = getelementptr i32, ptr %from, i64 %i
          %unused = load i32, ptr %source
          %place = getelementptr i32, ptr %to, i64 %i
          store i32 1, ptr %place
          %next = add nuw i64 %i, 1
          %done = icmp eq i64 %next, %n
          br i1 %done, label %end, label %loop
        end:
          ret void
        }""")
    function = module.functions["f"]
    establish(function, SIMPLIFIED | CLOSED)
    start = plan.plan_for(Nest(loops(function).top_level, keeps_loads=True))
    wide = plan.widen(start, {start.tree.nodes[0]: (4, 1)})
    wide.conditions.add(Apart(*[wide.conditions.extent(each) for each in start.tree.accesses]))
    assert len(wide.tree.accesses) == 1
    commit_changes(function, [NestChange(wide)])
    verify_module(module)
    assert "ptrtoint ptr %from" in str(module)
