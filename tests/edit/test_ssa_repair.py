"""SSA repair and cloning, on the shapes that trip them."""

from midend.edit.cloning import can_clone, clone_region
from midend.edit.ssa_repair import SsaRepair, repair_uses
from midend.interpret.running import run
from midend.ir.cfg_edit import CfgEdit, redirect_edges
from midend.ir.constants import const_int
from midend.ir.reachability import remove_unreachable_blocks
from midend.ir.types import I32
from midend.text.reader import parse_module
from midend.verify.verifier import verify_function


def parsed(text):
    module = parse_module(text)
    function = module.functions["f"]
    remove_unreachable_blocks(function)
    return module, function, {block.name: block for block in function.blocks}


IRREDUCIBLE = """
define void @f(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  br label %ping
right:
  br label %pong
ping:
  br i1 %c, label %pong, label %exit
pong:
  br label %ping
exit:
  ret void
}"""


def test_one_value_needs_no_phi_in_an_irreducible_cycle():
    _, _, blocks = parsed(IRREDUCIBLE)
    repair = SsaRepair(I32)
    for name in "left", "right":
        repair.define(blocks[name], const_int(I32, 1))
    assert repair.value_at_start(blocks["exit"]) is const_int(I32, 1)
    assert repair.phis == []


def test_two_values_meet_at_both_entries_of_an_irreducible_cycle():
    _, function, blocks = parsed(IRREDUCIBLE)
    repair = SsaRepair(I32)
    repair.define(blocks["left"], const_int(I32, 1))
    repair.define(blocks["right"], const_int(I32, 2))
    assert repair.value_at_start(blocks["exit"]) is blocks["ping"].first
    assert sorted(phi.block.name for phi in repair.phis) == ["ping", "pong"]
    verify_function(function)


def test_phis_of_a_block_that_is_its_own_successor_are_assigned_at_once():
    module, function, blocks = parsed("""
define i32 @f(i32 %n) {
entry:
  br label %loop
loop:
  %a = phi i32 [ 1, %entry ], [ %b, %loop ]
  %b = phi i32 [ 2, %entry ], [ %a, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %go = icmp ult i32 %next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret i32 %a
}""")
    loop, mapping = blocks["loop"], {}
    with CfgEdit(function):
        (second,) = clone_region([loop], mapping, ".odd")
        # Unroll by two: each copy's back edge goes to the other, with the values that it brought.
        for phi in loop.phis():
            twin = mapping[phi]
            mine, theirs = phi.value_from(loop), twin.value_from(second)
            twin.remove_incoming(twin.index_of(blocks["entry"]))
            twin.add_incoming(mine, loop)
            phi.add_incoming(theirs, second)
        redirect_edges(loop, loop, second)
        redirect_edges(second, second, loop)
    first = loop.phis()[0]
    assert len(repair_uses(first, [(second, mapping[first])]).phis) == 1
    verify_function(function)
    assert [run(module, "f", [n]).value for n in range(1, 6)] == [1, 2, 1, 2, 1]


def test_a_call_that_gives_a_token_is_cloned_only_if_its_attributes_allow():
    for attribute in ("nounwind", "convergent", "noduplicate"):
        module = parse_module(
            "declare token @llvm.x86.token(ptr) nounwind\n"
            f"define void @f() {{\n  %t = call token @llvm.x86.token(ptr null) {attribute}\n  ret void\n}}"
        )
        assert can_clone(module.functions["f"].blocks) == (attribute == "nounwind")
