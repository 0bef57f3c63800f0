import copy
import pickle

import numpy
import pytest

import midend
from midend.ir import opcodes

TEXT = """
%pair = type { i32, i64 }
declare i32 @outside(i32)
define i32 @f(i32 %x, i1 %c) {
entry:
  %a = mul i32 %x, 8
  %small = icmp ult i32 %x, 10
  br i1 %small, label %then, label %join
then:
  %b = mul i32 8, %a
  br label %join
join:
  %r = phi i32 [ %a, %entry ], [ %b, %then ]
  ret i32 %r
}
define i32 @g(i32 %y) {
  %z = call i32 @outside(i32 %y)
  ret i32 %z
}
"""


@pytest.fixture
def module():
    return midend.parse(TEXT)


def named(function):
    return {each.name: each for each in [*function.arguments, *function.instructions]}


def test_every_export_has_help():
    for name in midend.__all__:
        assert getattr(midend, name).__name__ == name
    assert [name for name in midend.__all__ if not getattr(midend, name).__doc__] == []


def test_a_pass_with_options_is_validated(module):
    @midend.function_pass("to-shift")
    def to_shift(function, amount: int = 3, enabled=True):
        for mul, x in midend.match(function, "mul %x, 8") if enabled else ():
            mul.replace_with(midend.Builder(before=mul).shl(x, amount))

    assert not midend.optimize(module, "to-shift<no-enabled>").changed
    wrong = midend.optimize(module, "to-shift<amount=2>", validate="revert")
    assert wrong.verdict == "counterexample" and not wrong.changed
    before = copy.copy(module)
    assert midend.optimize(module, "to-shift,newgvn", validate=True).verdict == "proved"
    assert "mul" not in str(module) and "mul" in str(before)
    assert midend.check(before, module)["f"].verdict == "proved"
    assert str(pickle.loads(pickle.dumps(module))) == str(module)


@pytest.mark.parametrize("fault", ["raises", "breaks dominance"])
def test_a_failing_pass_changes_nothing(module, fault):
    @midend.function_pass("bad")
    def bad(function):
        values = named(function)
        values["r"].replace_with(values["b"])
        if fault == "raises":
            raise ZeroDivisionError

    before = str(module)
    with pytest.raises((ZeroDivisionError, midend.MidendError)):
        midend.optimize(module, "bad")
    assert str(module) == before


MISUSES = {
    "cast it first": lambda b, v, m: b.add(v["x"], v["c"]),
    "belongs to @g": lambda b, v, m: b.add(m.functions["g"].arguments[0], 1),
    "does not dominate": lambda b, v, m: b.add(v["b"], 1),
    "did you mean 'nsw'": lambda b, v, m: b.add(v["x"], 1, "nsww"),
    "cannot build this `add`": lambda b, v, m: b.add(v["x"], 1, "exact"),
    "cannot build this `fadd`": lambda b, v, m: b.fadd(v["x"], v["x"]),
    "cannot build this `zext`": lambda b, v, m: b.zext(v["x"], "i8"),
    "cannot build this `load`": lambda b, v, m: b.load("i32", v["x"]),
    "not a constant of type i32": lambda b, v, m: b.add(v["x"], 1 << 32),
    "is not known here": lambda b, v, m: b.add(1, 2),
    "takes 1 arguments": lambda b, v, m: b.call(m.functions["g"]),
    "another module": lambda b, v, m: b.call(midend.parse(TEXT).functions["g"], [1]),
    "no type named": lambda b, v, m: b.alloca("%missing"),
    "cannot put": lambda b, v, m: b.ret(v["x"]),
}


@pytest.mark.parametrize("message", MISUSES)
def test_misuse_is_refused_before_any_change(module, message):
    function = module.functions["f"]
    values, before = named(function), str(module)
    users = values["x"].users()
    with pytest.raises(midend.IRError, match=message):
        MISUSES[message](midend.Builder(before=function.last.terminator), values, module)
    assert str(module) == before and values["x"].users() == users


def test_a_value_is_not_copied_alone(module):
    function = module.functions["f"]
    for value in (function, function.entry, *named(function).values()):
        for copier in (copy.copy, copy.deepcopy, pickle.dumps):
            with pytest.raises(TypeError, match="copy the module"):
                copier(value)


def test_the_builder_has_every_instruction():
    words = {name.rstrip("_") for name in dir(midend.Builder)} | {"getelementptr"}
    assert set(opcodes.BY_NAME) - words == set()


def test_rare_instructions_are_valid(module):
    function = midend.add_function(module, "rare", "i32", {"p": "ptr", "v": "<2 x i32>"})
    function.set_role("personality", midend.add_function(module, "personality", "i32", variadic=True))
    p, v = function.arguments
    entry, normal, pad, other = (function.add_block() for _ in range(4))
    b = midend.Builder(at_end=entry)
    lane = b.extractelement(b.shufflevector(b.insertelement(v, 7, 0), v, [3, "poison", 0]), 2)
    pair = b.insertvalue(b.load("%pair", b.alloca("[2 x %pair]")), lane, 0)
    b.store(b.extractvalue(pair, 1), b.gep("%pair", p, [0, 1]), ordering="release", align=8)
    b.cmpxchg(p, b.atomicrmw("umax", p, b.freeze(b.va_arg(p, "i32"))), 1)
    b.fence()
    chosen = b.select(b.fcmp("olt", b.fneg(b.sitofp(lane, "float"), "fast"), 0.5), lane, 3)
    result = b.invoke(module.functions["g"], [b.intrinsic("smax", "i32", [lane, chosen])], normal, pad)
    b = midend.Builder(at_end=pad)
    b.resume(b.landingpad("{ ptr, i32 }", cleanup=True))
    midend.Builder(at_end=normal).switch(result, other, {-1: other})
    b = midend.Builder(at_end=other)
    phi = b.phi("i32", {normal: 4})
    b.add_incoming(phi, 4, normal)
    b.ret(phi)
    assert "cmpxchg" in str(midend.from_llvmlite(midend.to_llvmlite(module)))


def test_analyses(module):
    function = module.functions["f"]
    values = named(function)
    assert midend.value_range(values["x"], values["b"]).unsigned_max == 9
    assert midend.known_bits(values["b"]).zeros == 63
    assert midend.post_dominators(function).immediate(function.entry) is function.last
    with pytest.raises(midend.IRError, match="no body"):
        midend.loops(module.functions["outside"])
    with midend.CfgEdit(function):
        then = values["b"].block
        function.entry.terminator.set_successor(0, midend.clone_blocks([then])[then])
    assert not then.predecessors and midend.run(module, "f", [2, 0]).value == 128


def test_rules_are_proved_before_use(module, tmp_path):
    path = tmp_path / "mine.rules"
    path.write_text("# wrong\nsdiv %x, 8 -> ashr %x, 3\n")
    with pytest.raises(midend.MidendError, match=r"(?s)mine.rules:2.*counterexample"):
        midend.load_rules(path)
    path.write_text("mul %x, 8 -> shl %x, 3\n")
    midend.optimize(module, midend.load_rules(path))
    assert "mul" not in str(module)


def test_the_random_tester_runs_a_users_pass():
    seen = []
    midend.function_pass("watch")(lambda function: seen.append(function.name))
    assert midend.check_pass("watch", examples=2) and seen


def test_jit_externals_and_misuse(module):
    with pytest.raises(midend.MidendError, match="nothing defines @outside"):
        midend.jit(module)
    compiled = midend.jit(module, {"outside": lambda number: 100 // number})
    assert (compiled.f(2, True), compiled["g"](-5)) == (128, -20)
    with pytest.raises(ZeroDivisionError):
        compiled.g(0)
    for arguments in [(1,), (1.5, 0), (1 << 32, 0)]:
        with pytest.raises(TypeError):
            compiled.f(*arguments)


def test_jit_runs_what_numba_emits():
    numba = pytest.importorskip("numba")

    @numba.cfunc("float64(CPointer(float64), int64)")
    def total(values, count):
        result = 0.0
        for index in range(count):
            result += values[index] * index
        return result

    module = midend.parse(total.inspect_llvm())
    midend.optimize(module)
    assert midend.jit(module)[total.native_name](numpy.arange(4.0), 4) == 14.0
