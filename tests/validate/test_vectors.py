"""Each kind of vectorized loop is proved, and no mutant of it that is wrong."""

import random
import re
from pathlib import Path

import pytest

from midend.text.reader import parse_module
from midend.validate import terms as t
from midend.validate.check import check_functions, proves
from midend.validate.linear import Linear
from midend.validate.solver import Solver
from midend.validate.totals import REGROUPED

PAIRS = {path.stem: path.read_text() for path in sorted(Path(__file__).with_name("vectors").glob("*.ll"))}
# A line `; WRONG: old => new` makes a mutant of the target.
MUTANTS = [
    (name, *each) for name, text in PAIRS.items() for each in re.findall(r"; WRONG: (.*) => (.*)", text)
]


def sides(text):
    functions = parse_module(text).functions
    return functions["src"], functions["tgt"]


@pytest.mark.parametrize("name", PAIRS)
def test_it_is_proved(name):
    result = check_functions(*sides(PAIRS[name]), 120)
    assert result.verdict == "proved", result.describe()
    assert (REGROUPED in result.assumptions) == (name == "reassoc")


@pytest.mark.parametrize("name, old, new", MUTANTS)
def test_a_mutant_is_not_proved(name, old, new, long_profile):
    source, target = PAIRS[name].split(" @tgt(")
    assert old in target
    if not long_profile and (name, old, new) != next(each for each in MUTANTS if each[0] == name):
        pytest.skip("needs --long")
    assert not proves(*sides(f"{source} @tgt({target.replace(old, new)}"), 10 if long_profile else 0.7)


def random_number(source, width, depth):
    if not depth:
        return (
            t.variable(source.choice("ab"), width)
            if source.random() < 0.7
            else t.constant(source.randrange(64), width)
        )
    left, right = (random_number(source, width, depth - 1) for _ in range(2))
    low = source.randrange(width - 1)
    return source.choice(
        [
            t.linear(
                width, [(left, source.randint(-5, 5)), (right, source.randint(-2, 2))], source.randrange(64)
            ),
            t.extend(t.extract(left, low, source.randint(1, width - low)), width, source.random() < 0.5),
            t.binary("and", left, t.constant(-1 << low, width)),
            t.choose(random_condition(source, left, right), left, right),
        ]
    )


def random_condition(source, left, right):
    signed = source.random() < 0.5
    overflows = t.overflows(source.choice(["add", "sub"]), left, right, signed)
    return source.choice([t.equal(left, right), t.less(left, right, signed), overflows])


def test_the_integers_agree_with_the_bits(long_profile):
    linear, solver = Linear(), Solver()
    for seed in range(3000 if long_profile else 60):
        source = random.Random(seed)
        facts = [random_condition(source, *[random_number(source, 6, 2) for _ in range(2)]) for _ in range(2)]
        assert linear.is_impossible(facts, 2) in (None, solver.solve(facts, 60).impossible), seed
