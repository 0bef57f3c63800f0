"""Verdicts on known pairs, and `midend check`."""

import json
import re
import sys
import time
from pathlib import Path

import pytest

from midend.cli.main import dispatch
from midend.pipeline.manager import run_pipeline
from midend.pipeline.validation import Validation
from midend.text.reader import parse_module
from midend.validate.check import check_functions
from midend.validate.mode import Mode
from midend.validate.prover import Prover
from midend.validate.setting import Setting
from midend.validate.solver import Solver
from midend.validate.unrolling import Undecided, Unrolling

PAIRS = Path(__file__).with_name("pairs.ll")
TEXT = PAIRS.read_text()
DUE = re.findall(r"^; (\w+)\ndefine \S+ @src_(\w+)", TEXT, re.M)


@pytest.fixture(scope="module")
def check():
    functions = parse_module(TEXT).functions
    return lambda name, **options: check_functions(
        functions[f"src_{name}"], functions[f"tgt_{name}"], 120, **options
    )


@pytest.mark.parametrize("verdict, name", DUE)
def test_verdict(check, verdict, name):
    result = check(name)
    assert result.verdict == verdict, result.describe()


@pytest.mark.parametrize(
    "name", ["double", "thaw", "alias", "must_end", "null_called", "steps_of_three_folded", "float_doubled"]
)
def test_cvc5_alone_gives_the_same_verdict(check, name, monkeypatch):
    monkeypatch.setitem(sys.modules, "bitwuzla", None)
    result = check(name)
    assert (result.verdict, name) in DUE, result.describe()


def test_a_proof_names_its_assumptions(check):
    assert any(
        "outside undef" in each
        for each in check("alias").assumptions + check("copy", assume_copies=True).assumptions
    )
    assert not check("double").assumptions


def test_copies_are_assumed_only_on_request_and_only_where_needed(check):
    result = check("copy", assume_copies=True)
    assert result.verdict == "proved" and result.assumptions[0].startswith("copies")
    assert check("alias", assume_copies=True).verdict == "counterexample"


def test_a_counterexample_is_shown_and_replayed():
    text = "define i32 @{}(i32 %x) {{\n%r = {} i32 %x, {}\nret i32 %r\n}}\n"
    functions = parse_module(text.format("src", "sdiv", 2) + text.format("tgt", "ashr", 1)).functions
    example = check_functions(functions["src"], functions["tgt"], 120).counterexample
    value = int(example.inputs[0].removeprefix("i32 %x = "))
    assert -16 <= value < 0 and value % 2
    assert example.source[-1] == f"ret i32 %r  ; {-(-value // 2)}"
    assert example.target[-1] == f"ret i32 %r  ; {value // 2}"
    assert example.replayed


def test_a_trace_ends_at_the_undefined_instruction():
    text = "define i8 @{}(i8 noundef %x) {{\n%a = add i8 %x, 1\n%d = {} i8 7, %a\n%e = add i8 %d, 1\nret i8 0\n}}\n"
    functions = parse_module(text.format("src", "mul") + text.format("tgt", "udiv")).functions
    example = check_functions(functions["src"], functions["tgt"], 120).counterexample
    assert example.target == ["%a = add i8 %x, 1  ; 0", "%d = udiv i8 7, %a  ; undefined behaviour"]


@pytest.mark.parametrize("name, code", [("double", 0), ("thaw", 1), ("new_promise", 3)])
def test_exit_codes_and_json(name, code, capsys):
    assert dispatch(["check", "--json", "--timeout=120", f"--function=src_{name}", str(PAIRS)]) == code
    (entry,) = json.loads(capsys.readouterr().out)["functions"]
    assert entry["name"] == f"src_{name}" and (entry["verdict"], name) in DUE


def test_two_files_and_bad_input(tmp_path, capsys):
    one, other = tmp_path / "one.ll", tmp_path / "other.ll"
    one.write_text("define i8 @f(i8 %x) {\n%r = add i8 %x, 0\nret i8 %r\n}")
    other.write_text("define i8 @f(i8 %x) {\nret i8 %x\n}")
    assert dispatch(["check", "--timeout=120", str(one), str(other)]) == 0
    assert capsys.readouterr().out == "@f: proved\n"
    for arguments in ([one], [one, PAIRS], [tmp_path / "missing.ll"], ["--timeout=0", one, other]):
        assert dispatch(["check", *map(str, arguments)]) == 2
        assert "error:" in capsys.readouterr().err


WRONG = [
    Path(__file__).with_name(name).read_text() for name in ("wrong.ll", "more_wrong.ll", "wrong_objects.ll")
]


@pytest.fixture(scope="module")
def wrong():
    return {name: function for text in WRONG for name, function in parse_module(text).functions.items()}


@pytest.mark.parametrize("name", re.findall(r"@src_(\w+)", "".join(WRONG)))
def test_a_wrong_target_is_not_proved(wrong, name):
    source, target = wrong[f"src_{name}"], wrong[f"tgt_{name}"]
    result = check_functions(source, target, 120)
    assert result.verdict != "proved" and "internal error" not in result.reason
    assert check_functions(target, target, 120).verdict == "proved"


@pytest.mark.parametrize(
    "text, old, new",
    [
        ("@a = constant ptr @b\n@b = constant i8 1\ndefine ptr @f() {\nret ptr @a\n}", "i8 1", "i8 2"),
        (
            "define void @f(i8 %x) {\nret void\n}",
            "ret void\n}",
            "call i8 @new(i8 %x)\nret void\n}\ndefine internal i8 @new(i8 %x) speculatable memory(none) nounwind "
            "willreturn {\n%q = udiv i8 1, %x\nret i8 %q\n}",
        ),
        ("@a = global i8 0\ndefine ptr @f() {\nret ptr @a\n}", "global", "thread_local global"),
        ("%T = type {i8, i32}\ndefine void @f(%T %x) {\nret void\n}", "{i8, i32}", "<{i8, i32}>"),
        (
            "%T = type {i8, i8, i16}\n@c = constant %T zeroinitializer\ndefine ptr @f() {\nret ptr @c\n}",
            "i8, i8,",
            "i8,",
        ),
        (
            "declare i32 @a()\ndeclare i32 @b()\ndefine void @f() personality ptr @a {\nret void\n}",
            "ptr @a",
            "ptr @b",
        ),
        (
            "declare i8 @g() memory(none) nounwind willreturn\ndefine i8 @f() {\n;%r = call i8 @g()\nret i8 0\n}",
            "willreturn\ndefine i8 @f() {\n;",
            "willreturn speculatable\ndefine i8 @f() {\n",
        ),
    ],
)
def test_a_change_outside_the_function_is_noticed(text, old, new):
    source, target = (parse_module(each).functions["f"] for each in (text, text.replace(old, new)))
    assert check_functions(source, target, 120).reason.startswith("not modelled")


ABS = "declare i32 @abs(i32) {}\ndefine i32 @f(i32 %x) {{\n%r = call i32 @abs(i32 %x)\nret i32 %r\n}}"
MEMCMP = "declare i32 @memcmp(ptr {}, ptr, i64) {}\ndefine i32 @f(ptr %p, ptr %q) {{\n"
MEMCMP += "%r = call i32 @memcmp(ptr %p, ptr %q, i64 1)\nret i32 %r\n}}"
STORES = "define void @f(ptr %p) {} {{\nstore i8 0, ptr %p\nret void\n}}"
HOISTED = "@a = external global i32, align {}\ndeclare void @g()\ndefine void @f() {{\n{}\n"
HOISTED += "call void @g()\n%y = load i32, ptr @a\nret void\n}}"


@pytest.mark.parametrize(
    "text, before, after, holds",
    [
        (ABS, [""], ["nounwind willreturn memory(none)"], True),
        (MEMCMP, ["", ""], ["readonly captures(none)", "nofree memory(argmem: read)"], True),
        (MEMCMP, ["", ""], ["", "memory(none)"], False),
        (MEMCMP, ["", ""], ["writeonly", ""], False),
        (MEMCMP, ["", ""], ["byval(i64)", ""], False),
        (STORES, [""], ["memory(write, target_mem0: none)"], True),
        (STORES, ["memory(write, target_mem0: none)"], ["memory(write)"], True),
        (HOISTED, [4, ""], [16, "%x = load i32, ptr @a, align 16"], False),
    ],
)
def test_a_declaration_may_gain_only_what_is_true(text, before, after, holds):
    source, target = (parse_module(text.format(*each)).functions["f"] for each in (before, after))
    result = check_functions(source, target, 120)
    assert (result.verdict == "proved") == holds and "internal error" not in result.reason


def test_a_callee_may_not_change_its_convention():
    text = "declare {} void @g()\ndefine void @f() {{\ncall void @g()\nret void\n}}"
    source, target = (parse_module(text.format(each)).functions["f"] for each in ("", "fastcc"))
    assert check_functions(source, target, 120).verdict != "proved"


SPINS = "br label %loop\nloop:\n{}br i1 %c, label %loop, label %exit\nexit:"


@pytest.mark.parametrize(
    "given, added, body",
    [
        *[
            ("", name, "call void @g(ptr %p)")
            for name in ("nofree", "nosync", "nounwind", "norecurse", "willreturn")
        ],
        ("", "nosync", "fence seq_cst"),
        ("", "willreturn", SPINS.format("")),
        ("", "mustprogress", SPINS.format("")),
        ("mustprogress", "willreturn", SPINS.format("call void @g(ptr %p) willreturn\n")),
        ("", "memory(argmem: read)", "store i8 0, ptr %p"),
        ("", "memory(argmem: readwrite)", "store i8 0, ptr @v"),
        ("", "memory(argmem: readwrite)", "%q = load ptr, ptr %p\nstore i8 0, ptr %q"),
        ("", "memory(argmem: readwrite)", "call void @g(ptr @v) memory(argmem: write)"),
        ("", "memory(readwrite, argmem: none)", "call void @g(ptr %p) memory(argmem: write)"),
        ("", "memory(argmem: read)", "%x = load volatile i8, ptr %p"),
        ("memory(argmem: write)", "memory(none)", "%q = inttoptr i64 4096 to ptr\nstore i8 0, ptr %q"),
    ],
)
def test_an_attribute_that_the_body_breaks_is_not_proved(given, added, body):
    text = "@v = global i8 0\ndeclare void @g(ptr)\n"
    text += "define void @f(ptr noundef %p, i1 noundef %c) {} {{\n{}\nret void\n}}"
    source, target = (parse_module(text.format(each, body)).functions["f"] for each in (given, added))
    result = check_functions(source, target, 120)
    assert result.verdict != "proved" and "internal error" not in result.reason


@pytest.mark.parametrize(
    "declared, test, holds",
    [("", "eq", True), ("", "ne", False), ("nobuiltin", "eq", False), ("noreturn", "eq", False)],
)
def test_free_of_null_is_no_event(declared, test, holds):
    text = f"declare void @free(ptr) {declared}\n"
    text += "define void @f(ptr noundef %p) {{\n%skip = {}\nbr i1 %skip, label %done, label %call\n"
    text += "call:\ncall void @free(ptr %p)\nbr label %done\ndone:\nret void\n}}"
    source, target = (
        parse_module(text.format(each)).functions["f"]
        for each in (f"icmp {test} ptr %p, null", "and i1 0, 0")
    )
    assert (check_functions(source, target, 120).verdict == "proved") == holds


def test_a_module_pass_is_held_against_the_module_as_it_was():
    module = parse_module(
        "@g = internal global i8 5\ndefine i8 @reads() {\n%x = load i8, ptr @g\nret i8 %x\n}\n"
        "define i8 @folds() {\n%x = add i8 1, 2\nret i8 %x\n}"
    )
    validation = Validation(120)
    run_pipeline(module, "ipsccp", [validation])
    assert {each.function: each.verdict for each in validation.changes} == {
        "reads": "unknown",
        "folds": "proved",
    }


def test_a_dangling_pointer_gains_no_object_by_being_spilled():
    functions = parse_module("""
        define i8 @src(ptr noundef %p, ptr noundef %other) {
          store i8 1, ptr %other
          %slot = alloca ptr
          store ptr %p, ptr %slot
          %again = load ptr, ptr %slot
          %v = load i8, ptr %again
          ret i8 %v
        }
        define i8 @tgt(ptr noundef %p, ptr noundef %other) {
          store i8 1, ptr %other
          %v = load i8, ptr %p
          ret i8 %v
        }""").functions
    setting = Setting(functions["src"], functions["tgt"], True)
    prover = Prover(setting.objects, Solver(), time.monotonic() + 60)
    with pytest.raises(Undecided):
        Unrolling(setting, Mode(True, False), prover, 1).search()
