"""Attempts to break guarantees 1 and 2: nothing holds a deleted value, and no analysis is stale."""

import pytest

from midend.cfg.dominators import dominators
from midend.ir import flags
from midend.ir.builder import Builder
from midend.ir.cfg_edit import branch_always, split_block
from midend.ir.constants import const_int
from midend.ir.copying import Snapshot
from midend.ir.deletion import erase_dead, erase_with_operands
from midend.ir.memo import MemoTable
from midend.ir.reachability import remove_unreachable_blocks
from midend.ir.types import I32, I64
from midend.pipeline import table
from midend.pipeline.manager import run_pipeline
from midend.support.errors import ErasedValueError, IRError
from midend.text.printer import print_function, print_module
from midend.text.reader import parse_module
from midend.verify.verifier import verify_module

SOURCE = """
@g = global i32 0
@table = global [2 x ptr] [ptr getelementptr (i8, ptr @g, i64 1), ptr @g]
@h = global i32 1
declare void @sink(i32)
define i32 @f(i32 %x, i1 %c) {
entry:
  %a = add nsw i32 %x, 1
  %b = mul i32 %a, 2
  %unused = xor i32 %b, 3
  br i1 %c, label %loop, label %exit
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %v = load i32, ptr @g
  br i1 %c, label %loop, label %exit
exit:
  ret i32 %a
}
"""


@pytest.fixture
def function():
    function = parse_module(SOURCE).functions["f"]
    remove_unreachable_blocks(function)
    return function


def named(function, *names):
    values = {value.name: value for value in [*function.arguments, *function.blocks, *function.instructions]}
    return [values[name] for name in names]


@pytest.fixture
def user_pass():
    yield lambda run: table.register("mine", table.FUNCTION, table.Implementation(run))
    table.PASSES.pop("mine", None)


def test_erasing_a_used_value_is_refused(function):
    (a,) = named(function, "a")
    with pytest.raises(IRError, match="cannot erase %a: .* still uses it"):
        a.erase()
    verify_module(function.module)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda dead, live: live.set_operand(0, dead),
        lambda dead, live: dead.set_operand(0, live),
        lambda dead, live: dead.set_flags(flags.NUW),
        lambda dead, live: dead.erase(),
        lambda dead, live: dead.clone(),
        lambda dead, live: dead.track(),
        lambda dead, live: dead.insert_before(live),
        lambda dead, live: live.move_before(dead),
        lambda dead, live: live.replace_all_uses_with(dead),
        lambda dead, live: Builder(before=live).add(dead, 1),
        lambda dead, live: Builder(before=dead).add(live, 1),
    ],
)
def test_an_erased_value_names_itself_and_its_pass(function, user_pass, misuse):
    unused, b = named(function, "unused", "b")
    user_pass(lambda function: unused.erase())
    run_pipeline(function.module, "mine")
    before = print_function(function)
    with pytest.raises(ErasedValueError, match="%unused was erased by the pass 'mine'"):
        misuse(unused, b)
    assert print_function(function) == before


def test_a_replacement_must_have_the_same_type(function):
    with pytest.raises(IRError, match="of type i32, with 1, of type i64"):
        named(function, "a")[0].replace_all_uses_with(const_int(I64, 1))


def test_a_handle_follows_replacement_and_empties(function):
    unused, b, a = named(function, "unused", "b", "a")
    first, second = unused.track(), b.track()
    unused.replace_with(b)
    assert first.get() is second.get() is b
    b.erase()
    assert first.get() is second.get() is None
    assert not a.erased


def test_deletion_takes_dead_operands_and_cycles_along(function):
    unused, b, a, counter, step = named(function, "unused", "b", "a", "i", "next")
    handles = [b.track(), counter.track()]
    erase_with_operands(unused)
    erase_dead(handles)
    assert [value.erased for value in (b, a, counter, step)] == [True, False, True, True]


def test_replacing_a_global_rebuilds_the_constants_on_it(function):
    module = function.module
    module.variables["g"].replace_all_uses_with(module.variables["h"])
    module.erase([module.variables["g"]])
    assert "[ptr getelementptr (i8, ptr @h, i64 1), ptr @h]" in print_module(module)


def test_a_terminator_cannot_be_removed_outside_an_edit(function):
    with pytest.raises(IRError, match="CfgEdit"):
        function.entry.terminator.erase()


def remember(table, key, *reads):
    entry = table.begin(key)
    for read in reads:
        read()
    table.finish(entry, key)


def test_the_memo_evicts_along_recorded_reads(function):
    a, b = named(function, "a", "b")
    first, second = MemoTable(function), MemoTable(function)
    remember(first, "about a", lambda: function.memo.read(a))
    remember(first, "about b", lambda: function.memo.read(b))
    remember(second, "built on a", lambda: first.find("about a"))
    a.set_flags(0)
    assert second.find("built on a") is None
    assert first.find("about a") is None
    assert first.find("about b") is not None


def test_the_memo_hears_of_calls_edges_and_attributes(function):
    loop, step = named(function, "loop", "next")
    memo, answers = function.memo, MemoTable(function)
    remember(answers, "exits", lambda: memo.read_effects(loop))
    remember(answers, "edges", lambda: memo.read_edges(loop))
    remember(answers, "nothing")
    Builder(before=step).add(const_int(I32, 1), 1)
    assert answers.find("exits") is not None
    Builder(before=step).call(function.module.functions["sink"], [const_int(I32, 1)])
    assert answers.find("exits") is None
    assert answers.find("edges") is not None
    branch_always(function.entry, loop)
    assert answers.find("edges") is None
    assert answers.find("nothing") is not None
    function.set_attributes(
        function.attributes.with_function(function.attributes.function.adding("nounwind"))
    )
    assert answers.find("nothing") is None


def test_a_kept_dominator_tree_refreshes_itself(function):
    loop, exit, b = named(function, "loop", "exit", "b")
    tree = dominators(function)
    assert tree.immediate(exit) is function.entry
    tail = split_block(b)
    assert tree.immediate(exit) is tail
    branch_always(tail, loop)
    assert tree.immediate(exit) is loop


def test_a_snapshot_restores_and_adds_no_users(function):
    before = print_module(function.module)
    users = len(function.module.variables["g"].users())
    snapshot = Snapshot(function)
    assert len(function.module.variables["g"].users()) == users
    run_pipeline(function.module, "adce,simplifycfg")
    assert print_module(function.module) != before
    snapshot.restore()
    verify_module(function.module)
    assert print_module(function.module) == before
