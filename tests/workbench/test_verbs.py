"""The verbs of the API: motion, metadata, work across functions, and schedules."""

import contextlib
import random
import runpy
from pathlib import Path

import pytest

import midend
from midend.testing.generator.modules import random_module
from midend.testing.generator.nests import random_nest

ROOT = Path(__file__).parents[2]
PLANS = ROOT / "tests/lit/loop-nest/plans.ll"
GUARDED = """
define i32 @f(ptr dereferenceable(4) align 4 %p, i32 %d, i1 %c) {
entry:
  br i1 %c, label %then, label %else
then:
  %x = load i32, ptr %p, !noundef !0
  %q = udiv i32 %x, %d
  %a = add nsw i32 %d, 1
  %r = add i32 %q, %a
  ret i32 %r
else:
  %b = add i32 %d, 1
  ret i32 %b
}
!0 = !{}
"""


@pytest.fixture
def example():
    return lambda name: runpy.run_path(str(ROOT / "examples" / f"{name}.py"))


def test_motion_weakens_facts_or_refuses():
    f = midend.parse(GUARDED).functions["f"]
    end = f.entry.instructions[-1]
    midend.speculate(f["x"], end)
    assert "noundef" not in f["x"].metadata
    assert not midend.can_speculate(f["q"], end)
    with pytest.raises(midend.IRError, match="cannot speculate %q"):
        midend.speculate(f["q"], end)
    assert midend.merge([f["a"], f["b"]], end).flags == ()
    midend.sink(f["x"], f["q"])
    assert f["x"].block is f["q"].block


def test_metadata_is_read_copied_and_checked():
    module = midend.parse(GUARDED)
    load = module.functions["f"]["x"]
    new = midend.Builder(before=load).load("i32", load.pointer)
    new.metadata.update(load.metadata)
    new.metadata["mine"] = midend.Metadata("note", 4)
    assert set(new.metadata) == {"noundef", "mine"} and new.metadata["mine"].operands[0] == "note"
    with pytest.raises(midend.IRError, match="cannot have this !range"):
        new.metadata["range"] = midend.Metadata("no range")
    assert '!{!"note", i64 4}' in str(midend.parse(str(module)))


def test_structs_aliases_and_the_abi_of_calls():
    module = midend.parse("declare void @g(i8 signext)\ndefine void @f() {\n ret void\n}")
    f = module.functions["f"]
    module.add_variable("v", module.add_struct("pair", ["i8", "i32"]))
    module.add_alias("other", f)
    call = midend.Builder(before=f.instructions[0]).call(module.functions["g"], [1])
    call.parameter(0).add_attribute("noundef")
    text = str(midend.parse(str(module)))
    assert (
        "%pair = type { i8, i32 }" in text and "@other = alias" in text and "(i8 noundef signext 1)" in text
    )


def test_a_clone_has_its_own_debug_information_and_can_be_inlined():
    module = midend.load(PLANS)
    original = module.functions["product"]
    copy = original.clone("copy")
    assert copy.source_position == original.source_position == ("a.c", 1, 0)
    assert midend.loops(copy)[1].source_position[:2] == ("a.c", 3)
    caller = module.functions["sweeps"]
    x, _, n = caller.arguments
    call = midend.Builder(before=midend.loops(caller)[0].header.instructions[-1]).call(copy, [x, x, x, n])
    assert midend.call_graph(module)[caller] == (copy,)
    midend.inline(call)
    assert len(midend.loops(midend.parse(str(module)).functions["sweeps"])) == 5


def test_a_wrong_verb_names_the_dependence_and_changes_nothing():
    module = midend.load(PLANS)
    before = str(module)
    outer, inner = midend.loops(module.functions["skewed"])
    assert ("<", ">") in [each.directions for each in midend.dependences(outer)]
    with pytest.raises(
        midend.MidendError, match="the load at a.c:14 may read what the store at a.c:13 writes"
    ):
        midend.interchange(outer, inner)
    assert str(module) == before


def random_verb(source, function, loops):
    first, second = source.choice(loops), source.choice(loops)
    stores = [each for each in function.instructions if each.opname == "store"]
    verb, *arguments = source.choice(
        [
            (midend.interchange, first, second),
            (midend.fuse, first, second),
            (midend.tile, first, source.choice([0, 2, 3])),
            (midend.distribute, first, source.sample(stores, min(len(stores), 1))),
            (midend.vectorize, first, source.choice([2, 3, 4])),
            (midend.unroll_and_jam, first, 2),
            (midend.unroll, first, source.choice([2, 3])),
            (midend.peel, first, source.choice([1, 2])),
            (midend.dependences, first),
        ]
    )
    verb(*arguments)


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_random_schedules_keep_the_memory(depth, long_profile):
    from midend.interpret.code import Program
    from midend.interpret.refinement import Baseline
    from midend.text.reader import parse_module

    changed = 0
    for seed in range(150 if long_profile else 4):
        source = random.Random(seed)
        module = midend.parse(random_nest(source, depth, 2))
        midend.optimize(module, "sroa")
        before = parse_module(str(module))
        function = module.functions["nest"]
        loops = list(midend.loops(function))
        for _ in range(5):
            with contextlib.suppress(midend.MidendError):
                random_verb(source, function, loops)
                changed += 1
        after = parse_module(str(midend.parse(str(module))))
        assert (
            Baseline(Program(before), [0], [before.functions["main"]], 400_000).check(Program(after)) is None
        ), seed
    assert changed


def test_random_misuse_gives_errors_and_valid_modules(long_profile):
    done = 0
    for seed in range(400 if long_profile else 12):
        source = random.Random(seed)
        module = midend.parse(random_module(source, True))
        for number in range(25):
            function = source.choice(module.definitions())
            first, second, third = source.choices(function.instructions, k=3)
            calls = [each for each in function.instructions if each.opname in ("call", "invoke")] or [first]
            loops = list(midend.loops(function)) or [None]
            action, *arguments = source.choice(
                [
                    (midend.speculate, first, second),
                    (midend.sink, first, second),
                    (midend.merge, [first, third], second),
                    (first.clone, second),
                    (first.clone, None, first.operands[::-1]),
                    (first.metadata.update, second.metadata),
                    (
                        first.metadata.update,
                        {source.choice(["tbaa", "range", "dbg", "x"]): midend.Metadata(1, 2)},
                    ),
                    (function.clone, f"copy{number}"),
                    (midend.inline, source.choice(calls)),
                    (midend.optimize_function, function, source.choice(["licm", "inline", "gvn"])),
                    (random_verb, source, function, loops),
                ]
            )
            try:
                action(*arguments)
                done += 1
            except (midend.MidendError, TypeError) as error:
                assert "failed on" not in str(error)
            midend.parse(str(module))
    assert done > 50


def test_hoisting_in_python_passes_the_traps_of_licm(example):
    example("hoist")
    traps = [
        path for path in (ROOT / "tests/traps").glob("*.ll") if "licm" in path.read_text().partition("\n")[0]
    ]
    for path in traps:
        module = midend.load(path)
        expected = midend.run(module).output
        midend.optimize(module, "hoist")
        assert midend.run(module).output == expected, path.name
    assert traps and "0 failures" in midend.check_pass("hoist", examples=30)


def test_the_schedule_and_the_tracer_take_their_places(example):
    example("schedule")
    module = midend.load(PLANS)
    midend.optimize(module, "default<O2>")
    assert "call <4 x double> @llvm.fmuladd" in str(module.functions["product"])
    example("trace_stores")
    module = midend.load(PLANS)
    midend.optimize(module, "default<O2>")
    assert ", i32 13), !dbg" in str(module.functions["skewed"])


def test_a_pass_that_never_fires_is_called_out():
    midend.loop_pass("idle")(lambda loop: None)
    with pytest.warns(UserWarning, match="NEVER FIRED"):
        assert " 0 changed" in midend.check_pass("idle", examples=10)


def test_a_load_is_not_moved_past_a_store_that_may_change_it():
    module = midend.parse("""define i32 @f(ptr dereferenceable(4) align 4 %p, ptr %q, ptr noalias %own) {
      %first = load i32, ptr %p
      store i32 1, ptr %own
      store i32 0, ptr %q
      %second = load i32, ptr %p
      %sum = add i32 %first, %second
      ret i32 %sum
    }""")
    first, apart, store, second, total, _ = module.functions["f"].instructions
    assert not midend.can_speculate(second, store)
    with pytest.raises(midend.MidendError, match="may change what it reads"):
        midend.sink(first, total)
    with pytest.raises(midend.MidendError, match="may change what it reads"):
        midend.merge([first, second], total)
    midend.sink(first, store)
    assert module.functions["f"].instructions[:2] == (apart, first)


def test_a_standard_level_runs_on_one_function():
    function = midend.parse("define i32 @f(i32 %x) {\n %y = sub i32 %x, %x\n ret i32 %y\n}").functions["f"]
    midend.optimize_function(function, "default<O2>")
    assert [str(each).strip() for each in function.instructions] == ["ret i32 0"]
