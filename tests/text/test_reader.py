"""What the reader accepts, and what the printer makes of it."""

import random
import re
import subprocess
from pathlib import Path

import pytest

from midend.ir.metadata import MetadataNode, MetadataString
from midend.ir.types import DOUBLE, FLOAT, HALF
from midend.support.errors import MidendError
from midend.text.diagnostics import SourceError
from midend.text.floats import parse_float, spell_float
from midend.text.printer import Names, print_module
from midend.text.reader import parse_module
from midend.verify.loading import load_module
from midend.verify.verifier import verify_module

EVERYTHING = (Path(__file__).parent / "everything.ll").read_text()
DEBUG_NODES = """
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!5}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1)
!1 = !DIFile(filename: "é, (x).c", directory: "/")
!2 = distinct !DISubprogram(name: "f", unit: !0, spFlags: DISPFlagDefinition)
!3 = !DILocalVariable(name: "x", ; a comment, with a comma
                      scope:!2)
!4 = !DILocation(line: 7, scope: !2)
!5 = !{i32 2, !"Debug Info Version", i32 3}
"""


def reprint(text):
    module = parse_module(text)
    verify_module(module)
    return print_module(module)


def test_every_construct_prints_as_it_was_read():
    assert print_module(load_module(EVERYTHING.encode(), "everything.ll")) == EVERYTHING


def test_llvm_prints_the_same_text(tool):
    command = [tool("opt-22"), "-S"]
    printed = subprocess.run(
        command, input=EVERYTHING, text=True, capture_output=True, timeout=60, check=True
    )
    assert printed.stdout.split("\n")[1:] == EVERYTHING.split("\n")[1:]


def test_typed_pointers_and_old_attributes_are_upgraded():
    printed = reprint("""
        @g = global i8* bitcast (void (i32 addrspace(1)**)* @f to i8*)
        declare void @f(i32 addrspace(1)** nocapture) argmemonly readonly
    """)
    assert "@g = global ptr @f\n" in printed
    assert "declare void @f(ptr captures(none)) #0" in printed
    assert "#0 = { memory(argmem: read) }" in printed


def test_old_intrinsics_are_upgraded():
    printed = reprint("""
        declare void @llvm.lifetime.start.p0i8(i64, i8*)
        declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i32, i1)
        declare i32 @llvm.ctlz.i32(i32)
        define i32 @f(i8* %p) {
          %a = alloca i32
          %b = bitcast i32* %a to i8*
          call void @llvm.lifetime.start.p0i8(i64 4, i8* %b)
          call void @llvm.lifetime.start.p0i8(i64 4, i8* %p)
          call void @llvm.memset.p0i8.i64(i8* %p, i8 0, i64 8, i32 4, i1 false)
          %n = call i32 @llvm.ctlz.i32(i32 1)
          %m = call i32 @llvm.umax(i32 %n, i32 2)
          ret i32 %m
        }
    """)
    assert re.findall(r"call .*", printed) == [
        "call void @llvm.lifetime.start.p0(ptr %a)",
        "call void @llvm.memset.p0.i64(ptr align 4 %p, i8 0, i64 8, i1 false)",
        "call i32 @llvm.ctlz.i32(i32 1, i1 false)",
        "call i32 @llvm.umax.i32(i32 %n, i32 2)",
    ]


def test_debug_intrinsics_become_records():
    module = parse_module(
        """
        declare void @llvm.dbg.value(metadata, metadata, metadata)
        define i32 @f() !dbg !2 {
          call void @llvm.dbg.value(metadata i32 %later, metadata !3, metadata !DIExpression()), !dbg !4
          %later = add i32 1, 2
          ret i32 %later
        }"""
        + DEBUG_NODES
    )
    verify_module(module)
    addition = module.functions["f"].entry.first
    value, variable, _, location = addition.records[0].operands
    assert list(module.functions) == ["f"]
    assert value.value is addition
    assert variable.node_field("scope") is location.node_field("scope") is not None
    assert (variable.text_field("name"), location.number_field("line")) == ('"x"', 7)
    assert r'filename: "\C3\A9, (x).c"' in print_module(module)


@pytest.mark.parametrize(
    ("fields", "printed"),
    [
        ("line: 7, column: 3, scope: !0", "line: 7, column: 3, scope: !1"),
        ("scope:!0,\n column: u0x3, line: 7, inlinedAt: null", "line: 7, column: 3, scope: !1"),
        ("scope: !0", "line: 0, scope: !1"),
        ("line: 7, column: 0, scope: !0, inlinedAt: !4000000000", "line: 7, scope: !1, inlinedAt: !2"),
        ("line: 1, column: 2, scope: !0, atomGroup: 4", "line: 1, column: 2, scope: !1, atomGroup: 4"),
    ],
)
def test_a_location_reads_alike_in_any_spelling(fields, printed):
    module = parse_module(f"""
        !all = !{{!1, !2}}
        !0 = distinct !DISubprogram()
        !1 = !DILocation({fields})
        !2 = !DILocation({fields})
        !4000000000 = distinct !DILocation(line: 1, column: 1, scope: !0)
    """)
    first, second = module.named_metadata["all"]
    assert first.fields() == second.fields()
    assert print_module(module).count(f" = !DILocation({printed})\n") == 2


def test_equal_tuples_become_one_node():
    module = parse_module("""
        define void @f() {
          fence acquire, !a !0, !b !2, !c !{!{!"x", ptr @f}}, !d !4
          ret void
        }
        !0 = !{!1}
        !1 = !{!"x", ptr @f}
        !2 = !{!3}
        !3 = !{!"x", ptr @f}
        !4 = distinct !{!1}
    """)
    nodes = module.functions["f"].entry.first.metadata
    assert nodes["a"] is nodes["b"] is nodes["c"] is not nodes["d"]


def test_equal_tuples_that_a_pass_makes_share_a_number():
    module = parse_module("define void @f() {\n ret void\n}")
    for kind in "ab":
        module.functions["f"].entry.first.set_metadata(
            kind, MetadataNode([MetadataNode([MetadataString("x")])])
        )
    assert print_module(module).endswith('!a !0, !b !0\n}\n\n!0 = !{!1}\n!1 = !{!"x"}\n')


def test_braces_in_strings_and_comments_do_not_end_a_body():
    assert "ret void" in reprint('define void @f() { ; }\n /* } */ %"}" = alloca {}\n ret void }')


def test_namesakes_get_free_names():
    function = parse_module("define void @f(i8 %x, i8 %x1, i8 %y, i8) {\n ret void\n}").functions["f"]
    function.arguments[2].name = "x"
    names = Names(function)
    assert [names.of(each) for each in [*function.arguments, function.entry]] == [
        "%x",
        "%x1",
        "%x2",
        "%0",
        "%1",
    ]


def test_a_triple_implies_the_default_alignments():
    text = "define void @f(ptr %p) {\n store i64 0, ptr %p\n ret void\n}"
    assert "align 4" in reprint(text)
    assert "align 8" in reprint('target triple = "x86_64-apple-macosx"\n' + text)


@pytest.mark.parametrize("type", [HALF, FLOAT, DOUBLE], ids=str)
def test_floats_keep_their_bits(type):
    choices = random.Random(1)
    for bits in [0, 1, (1 << type.width) - 1] + [choices.getrandbits(type.width) for _ in range(500)]:
        assert parse_float(spell_float(bits, type), type) == bits


@pytest.mark.parametrize("number", [10**5000, -(10**5000), -(1 << 16383), -(1 << 19999)], ids="abcd")
def test_very_wide_integers_keep_their_value(number):
    digits = "1" + "0" * 5000 if number == 10**5000 else f"u0x{number % (1 << 20000):X}"
    module = parse_module(reprint(f"@g = global i20000 {digits}"))
    assert module.variables["g"].initializer.signed == number


def test_mutated_text_is_read_or_refused():
    choices = random.Random(2)
    tokens = re.findall(
        r'\s+|"[^"\n]*"|[%@!#$]?[\w.$-]+|.', EVERYTHING + DEBUG_NODES.replace("!0", "!9").replace("!1", "!8")
    )
    refused = 0
    for _ in range(300):
        mutant = tokens.copy()
        mutant[choices.randrange(len(tokens))] = choices.choice(tokens)
        try:
            reprint(print_module(load_module("".join(mutant).encode(), "mutant.ll")))
        except MidendError as error:
            assert re.match(r"mutant\.ll:\d+:\d+: error: ", str(error))
            refused += 1
    assert 100 < refused < 300


@pytest.mark.parametrize(
    "text, message",
    [
        (
            "define void @f(ptr %p) {\n%x = load label, ptr %p\nbr label %x\n}",
            "3:10: error: expected a basic block",
        ),
        (
            DEBUG_NODES + "!6 = !DILocation(scope: !2, atomGroup: !1)",
            "invalid value for the field 'atomGroup'",
        ),
    ],
)
def test_a_value_of_the_wrong_kind_is_refused(text, message):
    with pytest.raises(SourceError, match=message):
        parse_module(text)


def test_a_bound_may_be_a_variable():
    nodes = "!kept = !{!6}\n!6 = !DISubrange(count: !3, lowerBound: !3)"
    assert "!DISubrange(count: !" in reprint(DEBUG_NODES + nodes)
