"""No misuse of the public API may crash the process or corrupt a module."""

import copy
import inspect
import pickle
import random
from contextlib import suppress

import pytest

import midend


def end(f):
    return midend.Builder(before=f["join"].terminator)


def other(f):
    return copy.copy(f.module)


MISUSES = [
    ("cast it first", lambda f: end(f).add(f["x"], f["c"])),
    ("cast it first", lambda f: f["a"].replace_with(f["c"])),
    ("cast it first", lambda f: f["a"].set_operand(0, f["c"])),
    ("belongs to @g", lambda f: end(f).add(f.module.functions["g"]["y"], 1)),
    ("belongs to @g", lambda f: f["a"].replace_with(f.module.functions["g"]["z"])),
    ("belongs to @g", lambda f: f["a"].move_before(f.module.functions["g"]["z"])),
    ("@f of another module", lambda f: f["a"].set_operand(0, other(f).functions["f"]["x"])),
    ("another module", lambda f: end(f).call(other(f).functions["g"], [1])),
    ("another module", lambda f: end(f).freeze(other(f).variables["table"].initializer)),
    ("another module", lambda f: end(f).alloca(midend.parse_type("%pair", other(f)))),
    ("does not dominate", lambda f: end(f).add(f["b"], 1)),
    ("does not dominate", lambda f: f["r"].replace_with(f["b"])),
    ("does not dominate", lambda f: f["a"].set_operand(0, f["a"])),
    ("does not dominate the end of %entry", lambda f: f["r"].set_value_from(f.entry, f["b"])),
    ("does not dominate", lambda f: f["b"].move_before(f["a"])),
    ("would not dominate", lambda f: f["a"].move_before(f["b"])),
    ("its replacement %b uses it", lambda f: f["a"].replace_with(f["b"])),
    ("still uses it", lambda f: f["a"].erase()),
    ("@table still uses it", lambda f: f.module.erase(f, f.module.variables["count"])),
    ("fixed place", lambda f: f["r"].move_before(f["a"])),
    ("only phis", lambda f: midend.Builder(before=f["r"]).add(f["x"], 1)),
    ("CfgEdit", lambda f: f["then"].terminator.erase()),
    ("CfgEdit", lambda f: f.entry.terminator.set_successor(0, f["join"])),
    ("CfgEdit", lambda f: end(f).ret(f["x"])),
    ("entry block", lambda f: f["then"].terminator.set_successor(0, f.entry)),
    ("has its terminator", lambda f: midend.Builder(at_end=f.entry).add(f["x"], 1)),
    ("cannot be operand 2", lambda f: f.module.functions["sum"]["field"].set_operand(2, 5)),
    ("cannot have the flags", lambda f: f["a"].set_flags("exact")),
    ("cannot have these attributes", lambda f: f["x"].add_attribute("nonnull")),
    ("already", lambda f: setattr(f, "name", "g")),
    ("cannot be `common`", lambda f: setattr(f, "linkage", "common")),
    ("did you mean 'nsw'", lambda f: end(f).add(f["x"], 1, "nsww")),
    ("cannot build this `fadd`", lambda f: end(f).fadd(f["x"], f["x"])),
    ("cannot build this `zext`", lambda f: end(f).zext(f["x"], "i8")),
    ("cannot build this `load`", lambda f: end(f).load("i32", f["x"])),
    ("cannot build this `call`", lambda f: end(f).intrinsic("abs", "i32", [f["x"], f["c"]])),
    ("not a constant of type i32", lambda f: end(f).add(f["x"], 1 << 32)),
    ("is not known here", lambda f: end(f).add(1, 2)),
    ("takes 1 arguments", lambda f: end(f).call(f.module.functions["g"])),
    ("no type named", lambda f: end(f).alloca("%missing")),
    ("no body", lambda f: midend.loops(f.module.functions["outside"])),
]


@pytest.mark.parametrize(("message", "misuse"), MISUSES)
def test_misuse_is_refused_before_any_change(module, message, misuse):
    f, before = module.functions["f"], str(module)
    users = set(f["x"].users())
    with pytest.raises(midend.IRError, match=message):
        misuse(f)
    assert str(module) == before and set(f["x"].users()) == users


def test_fields_cannot_be_written_and_values_cannot_be_copied(module):
    f = module.functions["f"]
    for subject, name in (
        (f["a"], "operands"),
        (f["a"], "parent"),
        (f.entry, "successors"),
        (module, "triple"),
    ):
        with pytest.raises(AttributeError):
            setattr(subject, name, None)
    for container in (f["a"].operands, f.entry.successors, module.functions):
        with pytest.raises(TypeError):
            container[0] = None
    for value in (f, f.entry, f["a"]):
        for copier in (copy.copy, copy.deepcopy, pickle.dumps):
            with pytest.raises(TypeError, match="copy the module"):
                copier(value)


def test_what_nests_without_end_is_refused(module):
    nest = midend.parse("%s0 = type i8\n" + "".join(f"%s{n + 1} = type {{ %s{n} }}\n" for n in range(200)))
    value = 1
    with pytest.raises(midend.IRError, match="nested at most"):
        for depth in range(1, 200):
            value = midend.constant(midend.parse_type(f"%s{depth}", nest), [value])
    function = module.functions["f"]
    expression = midend.scalar_evolution(function).expression(function["x"])
    with pytest.raises(midend.IRError, match="at most 400 nodes"):
        for _ in range(100):
            expression = expression // (expression + 1)


def test_an_unfinished_module_is_refused_by_all_that_needs_it_whole(module, tmp_path):
    f = module.functions["f"]
    block = f.add_block("open")
    for use in (str, copy.copy, midend.optimize, midend.jit, midend.run, midend.check, midend.to_llvmlite):
        with pytest.raises(midend.IRError, match="%open has no terminator"):
            use(module)
    with pytest.raises(midend.IRError, match="%open has no terminator"):
        midend.value_range(f["x"])
    assert "open:" in str(f)
    midend.Builder(at_end=block).br(f["join"])
    with pytest.raises(midend.IRError, match="%r has no value for the edge from %open"):
        midend.save(module, tmp_path / "out.ll")
    f["r"].set_value_from(block, 0)
    assert midend.run(module, "f", [1, 0]).value == 64


def test_a_bad_edit_of_edges_is_undone(module):
    function, before = module.functions["sum"], str(module)
    with pytest.raises(midend.IRError, match="%item does not dominate"), midend.CfgEdit(function):
        function.entry.terminator.set_successor(0, function["exit"])
    assert str(module) == before


@pytest.mark.parametrize("fault", ["raises", "leaves a block open"])
def test_a_failing_module_pass_changes_nothing(module, fault):
    @midend.module_pass("bad")
    def bad(module):
        f, g, count = module.functions["f"], module.functions["g"], module.variables["count"]
        added = module.add_variable("added", "ptr", f)
        end(f).store(count, added)
        count.set_initializer(8)
        count.name, count.linkage = "renamed", "external"
        module.erase(module.variables["table"], g, module.functions["outside"])
        module.add_function("g").add_attribute("nounwind")
        assert g.erased and "@table" not in str(module)
        f.add_block()
        if fault == "raises":
            raise ZeroDivisionError

    before = str(module)
    with pytest.raises((ZeroDivisionError, midend.IRError)):
        midend.optimize(module, "bad")
    assert str(module) == before and len(module.functions["g"].users()) == 1
    midend.optimize(module)


def test_a_function_pass_keeps_to_its_function(module):
    @midend.function_pass("stray")
    def stray(function):
        end(function).intrinsic("smax", "i32", [function["x"]] * 2)
        module.functions["g"]["z"].replace_with(0)

    before = str(module)
    with pytest.raises(midend.IRError, match="make it a module pass"):
        midend.optimize(module, "stray")
    assert str(module) == before


class Monkey:
    """Calls whatever is public, with arguments that are mostly of the right class and seldom right."""

    UNTRIED = """load save jit check check_pass load_rules optimize register_target to_llvmlite from_llvmlite
        Report popitem pop update""".split()
    WORDS = ["", *"x i32 i1 i64 ptr void label token %pair nsw slt smax nounwind".split()]
    WORDS += ["<2 x i32>", "{ i32, ptr }", "i32 (i32)"]
    ODD = [None, -1, 0, 1, 2, 1 << 70, 0.5, b"ab", "\ud800", [], [0], {}, object()]

    def __init__(self, seed, module):
        self.random = random.Random(seed)
        self.module = module
        self.things = [midend, midend, module]
        for function in [*module.definitions(), copy.copy(module).functions["g"]]:
            self.things += [function, *function.arguments, *function.blocks, *function.instructions]
        function = module.functions["sum"]
        evolution = midend.scalar_evolution(function)
        self.things += [
            evolution,
            *midend.loops(function),
            *(evolution.expression(function[each]) for each in "inp"),
        ]
        self.things += [midend.Builder(before=each) for each in function.instructions[2:]]
        self.things += [midend.SsaRepair(function, "i32"), midend.Expander(function).__enter__()]

    def argument(self, hint):
        choice = self.random.choice
        if self.random.random() < 0.1:
            return choice(self.ODD + self.things)
        if "Iterable" in hint or "Sequence" in hint:
            return [self.argument(hint.partition("[")[2]) for _ in range(choice([0, 1, 1, 2]))]
        hint = hint.replace("Operand", "Value")
        fitting = [each for each in self.things if any(kind.__name__ in hint for kind in type(each).__mro__)]
        fitting += self.WORDS * ("str" in hint) + [0, 1, 2] * ("int" in hint or "bool" in hint)
        return choice(fitting or self.ODD)

    def act(self):
        subject = self.random.choice(self.things)
        names = [each for each in dir(subject) if each[0] != "_" and each not in self.UNTRIED]
        names += [
            each for each in ("__add__", "__sub__", "__mul__", "__floordiv__") if hasattr(subject, each)
        ]
        member = getattr(subject, self.random.choice([*names, "__repr__", "__str__"]))
        if callable(member) and not (isinstance(member, type) and issubclass(member, Exception)):
            parameters = inspect.signature(member).parameters.values()
            wanted = [each for each in parameters if each.kind is not each.KEYWORD_ONLY]
            wanted = wanted[
                : self.random.randint(sum(each.default is each.empty for each in wanted), len(wanted))
            ]
            member = member(*(self.argument(str(each.annotation)) for each in wanted))
        found = member if isinstance(member, tuple) else [member]
        self.things += [each for each in found if type(each).__module__.startswith("midend.")][:2]

    def enrol(self, fails):
        @midend.module_pass("monkey")
        def play(module):
            self.play(150)
            if fails:
                raise ZeroDivisionError

    def play(self, moves):
        for _ in range(moves):
            # Anything else, such as an assertion or an index out of range deep inside, is a check that is missing.
            try:
                if self.random.random() < 0.02:
                    with midend.CfgEdit(self.random.choice(self.module.definitions())):
                        self.play(10)
                self.act()
            except (midend.MidendError, TypeError, AttributeError, LookupError) as error:
                place = inspect.getinnerframes(error.__traceback__, 0)[-1].filename
                at_the_border = "workbench" in place or place == midend.__file__
                assert at_the_border or isinstance(error, midend.MidendError | TypeError)


def test_random_calls_leave_a_module_that_is_whole_or_refused(sample, long_profile):
    whole = 0
    for seed in range(300 if long_profile else 10):
        module = midend.parse(sample)
        monkey, before = Monkey(seed, module), str(module)
        monkey.enrol(fails=seed % 2)
        try:
            midend.optimize(module, "monkey")
        except (ZeroDivisionError, midend.MidendError):
            assert str(module) == before, seed
        monkey.play(100)
        with suppress(midend.IRError):
            midend.optimize(module, "instcombine,simplifycfg,verify")
            whole += str(copy.copy(module)) != ""
    assert whole
