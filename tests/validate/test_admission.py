"""No wrong rewrite is proved, and the validator has sorted every field of the IR."""

from pathlib import Path

import pytest

from midend.cli.main import dispatch
from midend.text.reader import parse_module
from midend.validate.admission import GLOBAL_FIELDS, INSTRUCTION_FIELDS, MODULE_FIELDS
from midend.validate.check import check_functions
from midend.validate.modules import module_differences

WRONG = sorted(
    path for path in (Path(__file__).parent / "pairs/wrong").iterdir() if ".after." not in path.name
)
EVERYTHING = """
@g = global i32 0
@a = alias i32, ptr @g
declare i32 @p(...)
define void @f(ptr %x) personality ptr @p {
  %s = alloca i32
  %l = load atomic i32, ptr %x seq_cst, align 4
  %r = atomicrmw add ptr %x, i32 1 seq_cst
  %c = cmpxchg ptr %x, i32 0, i32 1 seq_cst seq_cst
  %e = extractvalue { i32, i1 } %c, 0
  %q = getelementptr i32, ptr %x, i32 %e
  %t = icmp eq i32 %l, 0
  fence seq_cst
  invoke void @f(ptr %q) to label %next unwind label %pad
next:
  %m = phi i32 [ 0, %0 ]
  switch i32 %m, label %end []
pad:
  %k = landingpad i32 cleanup
  br label %end
end:
  ret void
}
"""


@pytest.mark.parametrize("path", WRONG, ids=lambda path: path.name)
def test_a_wrong_rewrite_is_not_proved(path, long_profile):
    if path.name.startswith("twin-") and not long_profile and "alias" not in path.name:
        pytest.skip("slow; run with --long")
    paths = dict.fromkeys([str(path), str(path).replace(".before.", ".after.")])
    allowed = (1,) if path.name.startswith("twin-") else (1, 3)
    assert (
        dispatch(["check", "--assume-copies", f"--timeout={20 if allowed == (1,) else 2}", *paths]) in allowed
    )


@pytest.mark.parametrize(
    "name",
    """inline-pure ipsccp library-calls-with-nothing-to-do linear-sum malloc-removed unroll2-const1024
    unroll4-runtime-sum vec-alias-diff vec-remainder""".split(),
)
def test_a_large_rewrite_is_proved(name):
    assert dispatch(["check", "--timeout=120", str(WRONG[0].parents[1] / "right" / f"{name}.ll")]) == 0


def test_every_field_is_sorted():
    module = parse_module(EVERYTHING)
    if not hasattr(module, "__dict__") or not vars(module):
        pytest.skip("compiled objects do not list their fields")
    function = module.functions["f"]
    symbols = [function, module.variables["g"], module.aliases["a"]]
    for fields, objects in [
        (MODULE_FIELDS, [module]),
        (GLOBAL_FIELDS, symbols),
        (INSTRUCTION_FIELDS, function.instructions),
    ]:
        assert {name for each in objects for name in vars(each)} - {
            name for group in fields for name in group
        } == set()


def test_a_source_that_is_always_undefined_is_named():
    text = "define i8 @{}(ptr %p) {{\n store i8 0, ptr {}\n ret i8 0\n}}\n"
    functions = parse_module(text.format("src", "poison") + text.format("tgt", "%p")).functions
    result = check_functions(functions["src"], functions["tgt"])
    assert result.verdict == "proved" and "reaches no exit" in result.reason


def test_trust_in_nofree_is_named(tmp_path, capsys):
    pair = tmp_path / "pair.ll"
    pair.write_text("""declare void @unlock() nofree
    define void @src(ptr %p) { %a = load i8, ptr %p call void @unlock() ret void }
    define void @tgt(ptr %p) { %a = load i8, ptr %p call void @unlock() %b = load i8, ptr %p ret void }""")
    assert dispatch(["check", str(pair)]) == 0
    assert "assuming nofree" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("before", "after", "assumption"),
    [
        ("", "%a = alloca i8, i64 %n", "stack"),
        (*["store i8 0, ptr %p\n call void @release(ptr %p) memory(argmem: readwrite)"] * 2, "locks"),
        (*["call void @release(ptr dereferenceable(4) %p)"] * 2, "dereferenceable"),
        ("fence seq_cst", "fence seq_cst\n %v = load i8, ptr %p", "dereferenceable"),
        ("", "%x = sitofp i64 %n to float\n %r = frem float %x, %x", "repeatable floats"),
        (
            "%v = atomicrmw xchg ptr %p, i32 0 seq_cst",
            "%v = atomicrmw xchg ptr %p, i32 0 seq_cst",
            "no outside undef",
        ),
        (
            "call void @release(ptr %p)",
            "%t = alloca i64\n call void @release(ptr %p)\n"
            "call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 8, i1 false)",
            "dereferenceable",
        ),
    ],
)
def test_a_proof_names_what_it_assumes(before, after, assumption):
    head = "(ptr dereferenceable(8) %p, i64 noundef %n)"
    module = parse_module(
        "declare void @release(ptr)\n"
        + "".join(
            f"define void @{name}{head} {{\n{body}\nret void\n}}\n"
            for name, body in [("src", before), ("tgt", after)]
        )
    )
    result = check_functions(module.functions["src"], module.functions["tgt"], 20)
    assert result.verdict == "proved"
    assert any(each.startswith(assumption) for each in result.assumptions)


@pytest.mark.parametrize(
    "before, after, verdict",
    [
        ("i32 undef", "i32 0", "unknown"),
        ("{ i32, i32 } { i32 1, i32 2 }", "[2 x i32] [i32 1, i32 2]", "unknown"),
        ("[2 x i32] [i32 1, i32 3]", "[2 x i32] [i32 1, i32 2]", "counterexample"),
    ],
)
def test_an_initializer_is_refuted_only_if_it_plainly_differs(before, after, verdict):
    (result,) = module_differences(*[parse_module(f"@g = global {each}") for each in (before, after)])
    assert result.verdict == verdict
