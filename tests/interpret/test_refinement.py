import pytest

from midend.interpret.refinement import find_mismatch
from midend.text.reader import parse_module

CASES = [
    ("%r = add nsw i8 %x, 1; ret i8 %r", "%r = add i8 %x, 1; ret i8 %r"),
    ("ret i8 poison", "ret i8 undef"),
    ("ret i8 undef", "%r = freeze i8 %x; ret i8 %r"),
    ("%r = and i8 undef, 1; ret i8 %r", "ret i8 1"),
    ("%f = freeze i2 poison; %r = zext i2 %f to i8; ret i8 %r", "ret i8 3"),
    ("udiv i8 1, %x; ret i8 0", "ret i8 0"),
    ("store i8 poison, ptr %p; ret i8 0", "store i8 1, ptr %p; ret i8 0"),
    ("load i8, ptr %p, !noundef !{}, !range !{i8 0, i8 2}; ret i8 0", "ret i8 0"),
]
DIFFERENT = [
    (
        "store i8 1, ptr %p; call void @g(); store i8 2, ptr %p; ret i8 0",
        "call void @g(); store i8 2, ptr %p; ret i8 0",
    ),
    ("call void @g(); udiv i8 1, %x; ret i8 0", "udiv i8 1, %x; call void @g(); ret i8 0"),
    ("call void @g(); %r = load i8, ptr %p; ret i8 %r", "%r = load i8, ptr %p; call void @g(); ret i8 %r"),
    ("load volatile i8, ptr %p; ret i8 0", "ret i8 0"),
    ("br label %l; l: br label %l", "ret i8 0"),
    ("ret i8 0", "br label %l; l: br label %l"),
]


def mismatch(before, after):
    def function(body):
        text = "declare void @g()\ndefine i8 @f(i8 %x, ptr %p) {\n" + body.replace(";", "\n") + "\n}"
        return parse_module(text).functions["f"]

    return find_mismatch(function(before), function(after), trials=150)


@pytest.mark.parametrize(("before", "after"), CASES)
def test_refinement_holds_in_one_direction_only(before, after):
    assert mismatch(before, after) is None
    assert mismatch(after, before) is not None


@pytest.mark.parametrize(("before", "after"), DIFFERENT)
def test_effects_must_be_kept(before, after):
    assert mismatch(before, after) is not None


def test_poison_wins_over_undef_in_an_atomic_update():
    body = "store i8 undef, ptr %p; atomicrmw umax ptr %p, i8 poison seq_cst; %r = load i8, ptr %p; ret i8 %r"
    assert mismatch(body, body) is None


@pytest.mark.parametrize("call", ["call i8 @peek(ptr @cell) memory(argmem: read)", "call i8 @peek(ptr null)"])
@pytest.mark.parametrize("promise", ["noalias", ""])
def test_noalias_binds_a_reader_in_another_module(call, promise):
    def function(first):
        text = f"""@cell = global i8 0
            declare i8 @peek(ptr) nounwind willreturn
            define internal i8 @inner(ptr {promise} %p) {{ {first} %r = {call} store i8 1, ptr %p ret i8 %r }}
            define i8 @f() {{ %r = call i8 @inner(ptr @cell) ret i8 %r }}"""
        return parse_module(text).functions["f"]

    found = find_mismatch(function("store i8 1, ptr %p"), function(""), trials=30)
    assert (found is None) == bool(promise)
