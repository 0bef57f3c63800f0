"""Each rule of the verifier that a pass is likely to break."""

import pytest

from midend.cfg.dominators import dominators
from midend.ir import flags
from midend.ir import opcodes as op
from midend.ir.constants import const_int
from midend.ir.instruction import Instruction
from midend.ir.types import I64
from midend.text.diagnostics import SourceError
from midend.text.reader import parse_module
from midend.verify.loading import load_module
from midend.verify.verifier import VerifyError, verify_function, verify_module

PRELUDE = """
declare i32 @g(i32)
!0 = !{!"branch_weights", i32 1}
!1 = !{i8 0, i8 2}
define i32 @f(i32 %x, i1 %c, ptr %p) personality ptr @g {
entry:
"""
PAD = "pad: %e = landingpad i8 cleanup | "
DEBUG = """
define void @f() !dbg !1 {
  ret void, !dbg !DILocation(line: 1, scope: !2)
}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DISubprogram(name: "f")
!2 = distinct !DISubprogram(name: "another")
"""


def function_of(body):
    return parse_module(PRELUDE + body.replace("|", "\n") + "\n}").functions["f"]


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("%a = add i32 %b, 1 | %b = add i32 1, 1 | ret i32 0", "%b does not dominate"),
        ("%a = add i32 %a, 1 | ret i32 0", "%a does not dominate"),
        (
            "br i1 %c, label %a, label %b | a: %v = add i32 1, 1 | br label %b | b: ret i32 %v",
            "%v does not dominate",
        ),
        (
            "%v = invoke i32 @g(i32 0) to label %a unwind label %pad | a: ret i32 0 |" + PAD + "ret i32 %v",
            "%v does not dominate",
        ),
        (
            "%v = invoke i32 @g(i32 0) to label %a unwind label %b | a: ret i32 0 | b: "
            "%w = phi i32 [%v, %entry] | landingpad i8 cleanup | ret i32 0",
            "no value when it unwinds",
        ),
        ("br label %a | a: %v = phi i32 [0, %entry], [1, %entry] | ret i32 0", "it has 2 for 1"),
        ("br label %a | a: %v = phi i32 [0, %a] | ret i32 0", "%a does not"),
        (
            "br i1 %c, label %a, label %a | a: %v = phi i32 [0, %entry], [1, %entry] | ret i32 0",
            "different values",
        ),
        ("br label %a | a: fence acquire | %v = phi i32 [0, %entry] | ret i32 0", "must come first"),
        ("br label %entry", "entry block must have no predecessors"),
        ("br i32 %x, label %a, label %a | a: ret i32 0", "must have 'i1' type"),
        ("br i1 %c, label %a, label %a, !prof !0 | a: ret i32 0", "2 branch weights, not 1"),
        ("switch i32 %x, label %a [i32 1, label %a i32 1, label %a] | a: ret i32 0", "duplicate case"),
        ("ret i1 %c", "result type 'i32'"),
        ("%v = fadd i32 %x, %x | ret i32 0", "floating-point operands"),
        ("%v = zext i32 %x to i32 | ret i32 0", "invalid cast"),
        ("%v = select i1 %c, i32 0, i8 0 | ret i32 0", "both values"),
        ("%v = getelementptr {i8}, ptr %p, i32 0, i32 1 | ret i32 0", "no field 1"),
        ("%v = load i32, ptr %p, !range !1 | ret i32 0", "bounds of type 'i32'"),
        ("%v = load atomic i32, ptr %p release, align 4 | ret i32 0", "ordering 'release'"),
        ("%v = call i32 (i32) @g(i1 %c) | ret i32 0", "argument 1 has type 'i1'"),
        ("%v = call nonnull i32 @g(i32 0) | ret i32 0", "incompatible type"),
        ("%v = musttail call i32 @g(i32 0) | ret i32 0", "must be returned"),
        ("%v = call i32 @llvm.abs.i32(i32 %x, i1 %c) | ret i32 0", "immediate"),
        ("call void @llvm.lifetime.end.p0(ptr %p) | ret i32 0", "on an alloca"),
        ("br label %pad |" + PAD + "ret i32 0", "only an unwind edge"),
        ("invoke i32 @g(i32 0) to label %a unwind label %a | a: ret i32 0", "must start with a pad"),
    ],
    ids=lambda text: text[:30],
)
def test_a_broken_function_is_refused(body, rule):
    with pytest.raises(VerifyError, match="^in @f: ") as caught:
        verify_function(function_of(body))
    assert rule in str(caught.value)


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("declare internal void @f()", "cannot have 'internal' linkage"),
        ("@a = alias i8, ptr @b\n@b = alias i8, ptr @a", "cycle"),
        ("@g = common global i8 1", "must start as zero"),
        ("@llvm.used = appending global [1 x ptr] zeroinitializer", "must list globals"),
        ("declare void @f() noinline alwaysinline", "incompatible"),
        ("declare void @llvm.trap()\n@g = global ptr @llvm.trap", "address of an intrinsic"),
        ('!llvm.module.flags = !{!0, !0}\n!0 = !{i32 1, !"x", i32 1}', "given twice"),
    ],
)
def test_a_broken_module_is_refused(text, rule):
    with pytest.raises(VerifyError, match=rule):
        verify_module(parse_module(text))


def test_unreachable_code_may_use_itself():
    function = function_of("ret i32 0 | dead: %a = add i32 %a, %b | %b = add i32 %a, 1 | br label %dead")
    verify_function(function)
    assert function.block_count == 2


def test_faults_that_only_an_edit_can_make():
    edits = {
        "cannot have the flags 'exact'": lambda addition: addition.set_flags(flags.EXACT),
        "type of its result": lambda addition: addition.set_operand(1, const_int(I64, 1)),
        "is not in this function": lambda addition: addition.set_operand(1, addition.clone()),
        "takes 2 operands": lambda addition: Instruction(op.MUL, I64, []).insert_before(addition),
        "must end in a terminator": lambda addition: addition.next.erase(),
    }
    for rule, edit in edits.items():
        function = function_of("%a = add i32 %x, 1 | ret i32 %a")
        edit(function.entry.first)
        with pytest.raises(VerifyError, match=rule):
            verify_function(function)


def test_verifying_leaves_the_dominator_tree_listening():
    function = function_of("br label %a | a: %v = add i32 1, 1 | br label %b | b: ret i32 %v")
    dominators(function).preorder()
    log = function.edge_log
    verify_function(function)
    assert function.edge_log is log is not None


def test_a_fault_in_a_file_shows_its_place():
    with pytest.raises(SourceError) as caught:
        load_module(b"define i8 @f() {\n  ret i32 0\n}\n", "in.ll")
    assert str(caught.value) == (
        "in.ll:2:3: error: in @f: value doesn't match function result type 'i8'\n  ret i32 0\n  ^"
    )


def test_invalid_debug_info_is_an_error_but_in_input(capsys):
    with pytest.raises(VerifyError, match="not in this function's DISubprogram"):
        verify_module(parse_module(DEBUG))
    assert "!dbg" not in str(load_module(DEBUG.encode(), "in.ll"))
    assert "ignoring invalid debug info" in capsys.readouterr().err
