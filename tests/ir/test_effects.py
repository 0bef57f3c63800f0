import pytest

from midend.ir import effects as e
from midend.ir.layout import DataLayout
from midend.ir.types import I1, I8, I32, I64, X86_FP80, array_type, int_type, struct_type, vector_type
from midend.support.errors import MidendError
from midend.text.reader import parse_module

DECLARATIONS = """
declare void @unknown()
declare void @pure() memory(none) nounwind willreturn
declare void @spins() memory(none) nounwind
declare void @fills(ptr) memory(argmem: write) nounwind willreturn nosync
declare void @llvm.made.up()
"""


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("add i32 %x, 1", 0),
        ("udiv i32 %x, 3", 0),
        ("udiv i32 1, %x", e.MAY_TRAP),
        ("sdiv i32 %x, -1", e.MAY_TRAP),
        ("load i32, ptr %p", e.READS | e.MAY_TRAP),
        ("store i32 0, ptr %p", e.WRITES | e.MAY_TRAP),
        ("store volatile i32 0, ptr %p", e.ALL_EFFECTS & ~e.MAY_UNWIND),
        ("load atomic i32, ptr %p acquire, align 4", e.READS | e.WRITES | e.MAY_TRAP | e.OBSERVABLE),
        ("call void @unknown()", e.ALL_EFFECTS),
        ("call void %p()", e.ALL_EFFECTS),
        ("call void @llvm.made.up()", e.ALL_EFFECTS),
        ("call void @pure()", e.MAY_TRAP),
        ("call void @pure(i32 1)", e.ALL_EFFECTS),
        ('call void @pure() ["odd"()]', e.ALL_EFFECTS & ~e.MAY_LEAVE),
        ("call void @spins()", e.MAY_TRAP | e.MAY_NOT_RETURN),
        ("call void @fills(ptr %p)", e.MAY_TRAP | e.WRITES),
    ],
)
def test_effects(instruction, expected):
    module = parse_module(f"{DECLARATIONS}define void @f(i32 %x, ptr %p) {{\n{instruction}\nret void\n}}")
    assert e.effects(module.functions["f"].entry.first) == expected


def test_sizes_and_offsets():
    layout = DataLayout("e-i64:64-f80:128")
    record = struct_type([I8, I64, array_type(I1, 3)])
    assert (layout.offsets(record), layout.size(record)) == ([0, 8, 16], 24)
    assert layout.size(struct_type([I8, I32], packed=True)) == 5
    assert (layout.store_size(X86_FP80), layout.size(X86_FP80)) == (10, 16)
    assert (layout.size(int_type(24)), layout.size(vector_type(I32, 3))) == (4, 16)
    assert DataLayout().alignment(I64) == 4


@pytest.mark.parametrize("text", ["x", "p:0:8", "i32:24", "i32:64:32", "e--", "p:32:32:32:64"])
def test_a_malformed_layout_is_refused(text):
    with pytest.raises(MidendError, match="malformed data layout"):
        DataLayout(text)
