"""Passes, analyses and modules, through the public API alone."""

import copy
import pickle
from xml.etree import ElementTree

import pytest

import midend


def test_a_pass_with_options_is_validated(module):
    @midend.function_pass("to-shift")
    def to_shift(function, amount: int = 3, enabled=True):
        for mul, x in midend.match(function, "mul %x, 8") if enabled else ():
            midend.remark(mul, "shifted")
            mul.replace_with(midend.Builder(before=mul).shl(x, amount))

    assert not midend.optimize(module, "to-shift<no-enabled>").changed
    wrong = midend.optimize(module, "to-shift<amount=2>", validate="revert")
    assert wrong.verdict == "counterexample" and not wrong.changed
    before = copy.copy(module)
    report = midend.optimize(module, "to-shift,newgvn", validate=True)
    assert report.verdict == "proved" and str(report.remarks[0]) == "@f: to-shift: shifted"
    assert "mul" not in str(module) and "mul" in str(before)
    assert midend.check(before.functions["f"], module.functions["f"]).verdict == "proved"
    assert str(pickle.loads(pickle.dumps(module))) == str(module)


def test_it_feels_like_python(module):
    f = module.functions["f"]
    assert f["a"].block is f.entry is f["%entry"] and {f["a"]: 1}[f["b"].operands[1]] == 1
    assert repr(f["a"]) == "<Instruction %a = mul i32 %x, 8>" and repr(f) == "<Function @f: i32 (i32, i1)>"
    assert module.functions["g"]["0"].label() == "%0" and "a" in f and f["a"] in f and "z" not in f
    with pytest.raises(KeyError, match="did you mean 'sum'"):
        module.functions["summ"]
    seen = []
    for instruction in f.instructions:
        seen.append(instruction.name)
        if instruction.name == "a":
            f["b"].replace_with(0)
    assert seen == ["a", "small", "", "", "r", ""]
    handle = f["a"].track()
    f["a"].replace_with(f["x"])
    assert handle.get() is f["x"]
    f["x"].name = "renamed"
    assert str(f["small"]) == "%small = icmp ult i32 %renamed, 10"
    for name in module.variables:
        module.erase(*module.variables.values())
        assert name == "table"


def test_constants_read_back():
    values = [("i8", -1), ("<2 x i8>", 0), ("double", 0.5), ("[2 x i8]", b"a\0"), ("ptr", None)]
    assert [midend.constant(*each).value for each in values] == [255, 0, 0.5, b"a\0", None]
    assert midend.constant("<2 x i8>", -1).signed == -1


def test_a_notebook_shows_ir_and_graphs(module, tool):
    tool("dot")
    f = module.functions["f"]
    report = midend.optimize(copy.copy(module), "instcombine")
    for subject in (module, f, f.entry, f["a"], report):
        assert "mul i32 %x, 8" in "".join(
            ElementTree.fromstring(f"<p>{subject._repr_html_()}</p>").itertext()
        )
    assert "icmp ult" in "".join(ElementTree.fromstring(midend.graph(f)._repr_svg_()).itertext())


def test_facts_and_dominators(module):
    f = module.functions["f"]
    inside = midend.value_range(f["x"], f["b"])
    assert inside.unsigned_max == 9 and 9 in inside and -1 not in inside
    assert midend.known_bits(f["b"]).zeros == 63
    assert midend.post_dominators(f).immediate(f.entry) is f["join"]
    tree = midend.dominators(f)
    assert tree.dominates(f["a"], f["b"]) and not tree.dominates(f["then"], f["join"])
    tail = midend.split_block(f["small"])
    assert tree.immediate(f["join"]) is tail is tree.nearest_common(f["then"], f["join"])


def test_memory(module):
    function = module.functions["sum"]
    store, load = function["loop"].instructions[2:4]
    assert midend.alias(store, load) == "NoAlias" and midend.mod_ref(store, store) == ("writes",)
    memory = midend.memory_ssa(function)
    assert memory.access(load).operands == (memory.access(store),) and memory.clobber(load).kind == "entry"
    kept = memory.phi(function["loop"])
    store.set_operand(1, load.pointer)
    assert memory.clobber(load).instruction is store
    with pytest.raises(midend.StaleAnalysisError):
        kept.operands  # noqa: B018
    assert module.functions["g"]["z"].effects[-3:] == ("may unwind", "may not return", "observable")


def test_loops_and_their_counts_follow_edits(module):
    function = module.functions["sum"]
    (loop,), evolution = midend.loops(function), midend.scalar_evolution(function)
    old = evolution.backedge_count(loop)
    assert str(old + 1) == "(1 umax %n)" and evolution.exit_count(loop, loop.header).expression is old
    assert evolution.expression(function["slot"]).step.constant == 4
    function["more"].set_operand(1, 10)
    assert evolution.certain_count(loop).expression.constant == evolution.upper_bound(loop).constant == 9
    counter = evolution.expression(function["i"])
    assert evolution.bounds(counter, function["more"]) == (0, 9)
    assert evolution.decide("ult", counter, 10, function["more"]) and evolution.cannot_wrap(
        counter, function["more"]
    )
    assert evolution.value_after(function["next"], loop) is evolution.at_iteration(counter, loop, 10)
    call = midend.Builder(before=function["more"]).call(module.functions["outside"], [1])
    assert list(evolution.abnormal_exits(loop)) == [call] and "unwind" in evolution.certain_count(loop).reason

    midend.optimize(module, "dce")
    assert evolution.backedge_count(loop).constant == 9 and midend.loops(function)[0] is loop
    with pytest.raises(midend.StaleAnalysisError, match="ask again"):
        old + 1
    with midend.CfgEdit(function):
        loop.header.terminator.set_successor(0, function["exit"])
    assert not loop.exists
    with pytest.raises(midend.StaleAnalysisError, match="no longer heads a loop"):
        evolution.backedge_count(loop)


def test_peeling_a_loop_with_cloning_and_ssa_repair(module):
    @midend.loop_pass("peel")
    def peel(loop):
        function, header = loop.function, loop.header
        preheader = loop.preheader()
        with midend.CfgEdit(function):
            copies = midend.clone_blocks([header])
            preheader.terminator.set_successor(0, copies[header])
            copies[header].terminator.set_successor(0, header)
            for phi in header.phis():
                phi.set_value_from(copies[header], copies[phi.value_from(header)])

    before = copy.copy(module)
    midend.optimize(module, "peel")
    for count in (1, 3):
        arguments = [bytes(range(12)), bytearray(4), count]
        assert midend.run(module, "sum", arguments).value == midend.run(before, "sum", arguments).value
    assert "loop.copy" in str(module)

    f = module.functions["f"]
    repair = midend.SsaRepair(f, "i32", "joined")
    repair.define(f.entry, 1)
    repair.define(f["then"], f["b"])
    repair.rewrite_use(f["r"].uses()[0])
    assert [midend.run(module, "f", [x, 0]).value for x in (2, 20)] == [128, 1]


def test_rules_are_proved_before_use(module, tmp_path):
    path = tmp_path / "mine.rules"
    path.write_text("# wrong\nsdiv %x, 8 -> ashr %x, 3\n")
    with pytest.raises(midend.MidendError, match=r"(?s)mine.rules:2.*counterexample"):
        midend.load_rules(path)
    path.write_text("and %a:(and %x, %y), %z -> %a if disjoint(%a, %z)\n")
    with pytest.raises(midend.MidendError, match="mine.rules:1:1: error: 'disjoint' of %a, an operation"):
        midend.load_rules(path)
    path.write_text("mul %x, 8 -> shl %x, 3\n")
    midend.optimize(module, midend.load_rules(path))
    assert "mul" not in str(module)


def test_a_rule_is_proved_again_at_an_unusual_width(tmp_path):
    (tmp_path / "narrow.rules").write_text("and %x, C -> %x if C == mask(min(width, 64))\n")
    name = midend.load_rules(tmp_path / "narrow.rules")
    for width, changed in ((7, True), (128, False)):
        body = f"%y = and i{width} %x, {(1 << min(width, 64)) - 1}\n ret i{width} %y"
        report = midend.optimize(midend.parse(f"define i{width} @f(i{width} %x) {{\n{body}\n}}"), name)
        assert report.changed == changed and len(report.remarks) == (not changed)


def test_the_random_tester_runs_a_users_pass():
    seen = []
    midend.function_pass("watch")(lambda function: seen.append(function.name))
    assert midend.check_pass("watch", examples=2) and seen


@pytest.mark.parametrize(
    ("rule", "column"),
    [("add %x, 0 -> %y", 16), ("add %x 0 -> %x", 10), ("add %x, 0 ->", 15), ("{add|or} %x 0 -> %x", 3)],
)
def test_a_fault_in_a_file_of_rules_has_a_column(tmp_path, rule, column):
    (tmp_path / "bad.rules").write_text(f"# Mine.\n  {rule}\n")
    with pytest.raises(midend.MidendError, match=f"bad.rules:2:{column}: error: cannot read"):
        midend.load_rules(tmp_path / "bad.rules")
