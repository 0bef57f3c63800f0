"""Each kind of change to a nest is proved, and no mutant of it that is wrong."""

import itertools
import random
import re
import time
from contextlib import suppress
from pathlib import Path

import pytest

from midend.interpret.running import run
from midend.pipeline.manager import run_pipeline
from midend.text.reader import parse_module
from midend.validate import terms as t
from midend.validate.check import check_functions
from midend.validate.lanes import NotModelled
from midend.validate.nests import whole
from midend.validate.nests.facts import Facts
from midend.validate.nests.proof import nest_failure
from midend.validate.nests.reading import summarize
from midend.validate.setting import Setting

PAIRS = {path.stem: path.read_text() for path in sorted(Path(__file__).with_name("nests").glob("*.ll"))}
# A line `; WRONG: old => new` edits the target, and `; BOTH:` both sides.
MUTANTS = [
    (name, *each)
    for name, text in PAIRS.items()
    for each in re.findall(r"; (WRONG|BOTH): (.*) => (.*)", text)
]


def setting_of(text):
    functions = parse_module(text).functions
    return Setting(functions["src"], functions["tgt"], False)


@pytest.mark.parametrize("name", PAIRS)
def test_it_is_proved(name):
    assert nest_failure(setting_of(PAIRS[name]), time.monotonic() + 120) == ""


@pytest.mark.parametrize("name, where, old, new", MUTANTS)
def test_a_mutant_is_not_proved(name, where, old, new):
    _, source, target = PAIRS[name].split("\ndefine ")
    assert old in (source if where == "BOTH" else target)
    source = source.replace(old, new) if where == "BOTH" else source
    assert nest_failure(
        setting_of(f"define {source}\ndefine {target.replace(old, new)}"), time.monotonic() + 120
    )


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("wrong_nests/*.ll")), ids=lambda path: path.stem
)
def test_a_wrong_target_is_not_proved(path):
    functions = parse_module(path.read_text()).functions
    verdicts = []
    for name in [each for each in functions if each.startswith("src")]:
        try:
            setting = Setting(functions[name], functions[name.replace("src", "tgt")], False)
            verdicts.append(nest_failure(setting, time.monotonic() + 120))
        except NotModelled as why:
            verdicts.append(str(why))
    assert verdicts and all(verdicts)


def test_what_the_planner_makes_is_proved():
    """It gets lanes on one loop, copies on another, remainders for both, and a cell in a register."""
    text = Path(__file__).with_name("product.ll").read_text()
    before, after = parse_module(text), parse_module(text)
    run_pipeline(after, "loop-nest")
    assert any(each.type.is_vector for each in after.functions["product"].instructions)
    assert check_functions(before.functions["product"], after.functions["product"], 120).verdict == "proved"


def random_counting(source):
    """A function on `i8` that computes a few numbers, counts in a loop, and returns where it stopped."""
    values, lines = ["%a", "%b"], []
    for index in range(source.randrange(4)):
        left, amount = source.choice(values), source.choice([1, 2, 3, 4, 7, -1, -4])
        kinds = [
            "add",
            "add nsw",
            "sub nuw",
            "mul",
            "mul nsw",
            "shl nuw",
            "and",
            "xor",
            "udiv",
            "urem",
            "lshr",
            "ashr",
        ]
        kind = source.choice(kinds)
        right = (
            source.choice(values)
            if kind[:3] in ("add", "sub", "mul")
            else abs(amount)
            if "sh" in kind
            else amount
        )
        lines.append(f"%v{index} = {kind} i8 {left}, {right}")
        values.append(f"%v{index}")
    step = source.choice(["add", "add nsw", "add nuw", "sub", "sub nuw"])
    test = source.choice(["ne", "ult", "ule", "slt", "sle", "ugt", "sge", "samesign ult"])
    return f"""define i8 @f(i8 noundef %a, i8 noundef %b) {{
    entry: {" ".join(lines)} br label %loop
    loop: %i = phi i8 [ {source.choice(values)}, %entry ], [ %next, %loop ]
      %next = {step} i8 %i, {source.choice([1, 1, 2, 3, -1])}
      %more = icmp {test} i8 {source.choice(["%i", "%next"])}, {values[-1]}
      br i1 %more, label %loop, label %done
    done: ret i8 %i }}"""


def evaluated(term, arguments):
    done = {}
    for each in t.walk([term]):
        if isinstance(each.data, whole.Unknown):
            done[each] = whole.number(arguments[each.data.name[1]])
        else:
            done[each] = whole.rebuilt(each, tuple(map(done.get, each.arguments))) if each.arguments else each
    return done[term]


def test_counts_and_numbers_agree_with_the_interpreter(long_profile):
    compared = 0
    for seed in range(3000 if long_profile else 80):
        source = random.Random(seed)
        module = parse_module(random_counting(source))
        function = module.functions["f"]
        with suppress(NotModelled):
            setting = Setting(function, function, False)
            summary = summarize(setting, setting.target, Facts(time.monotonic() + 60), {})
            (count,), (test,), (result,) = summary.counts, summary.demands, summary.result
            for arguments in itertools.product(*[source.sample(range(-128, 128), 2) + [3] for _ in "ab"]):
                last = whole.value_of(evaluated(test.loops[0].last, arguments))
                needs = [
                    whole.replaced(test.needs, {test.loops[0].trip: whole.number(each)}) for each in (0, last)
                ]
                if evaluated(t.all_of(count.needs, *needs, result.needs), arguments) is t.TRUE:
                    compared += 1
                    expected = run(module, function, [each & 255 for each in arguments]).value
                    assert whole.value_of(evaluated(result.unsigned, arguments)) == expected & 255, (
                        seed,
                        arguments,
                    )
    assert compared > 100
