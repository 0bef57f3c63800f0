"""Every built-in rule is sound and decreases the cost; the language reports its errors; patterns match."""

import random
import re

import pytest

from midend.passes.scalar.instcombine.rule_files import RULES as COMBINING
from midend.simplify.operations.rule_files import RULES as IDENTITIES
from midend.simplify.rules.cost import instruction_count, price
from midend.simplify.rules.search import Pattern
from midend.simplify.rules.syntax import parse_rule, read_rule_file, rule_lines
from midend.simplify.rules.terms import OPERATION, VARIABLE
from midend.support.errors import MidendError
from midend.testing.rule_proof import prove_rule
from midend.text.printer import print_function
from midend.text.reader import parse_module

RULES = IDENTITIES.lines + COMBINING.lines
SHARDS = 16


def can_decrease(rule):
    """Whether the rule decreases the measure when all that it matches, and does not use again, dies."""
    kept = [term.slot for term in rule.target.walk() if term.kind == VARIABLE]
    dying = instruction_count(rule.source)
    for term in rule.source.walk():
        if term.kind == OPERATION and term.slot in kept:
            dying -= instruction_count(term)
    return dying >= price(rule)


@pytest.mark.parametrize("shard", range(SHARDS))
def test_rules_are_proved(shard, long_profile):
    rules = RULES[shard::SHARDS]
    if not long_profile:
        rules = random.Random(shard).sample(
            [rule for rule in rules if " P" not in rule and "?" not in rule], 1
        )
    for rule in rules:
        # Products of unknowns are too hard for the solver at 8 bits.
        widest = 5 if re.search("mul|div|rem", rule) else 8
        result = prove_rule(rule, (1, 3, 4, widest) if long_profile else (1, 4), timeout=300)
        assert result.verdict == "proved", f"{rule}\n{result.describe()}"


@pytest.mark.parametrize(
    "rule",
    [
        "sub nsw? %x, C -> add nsw? %x, -C",  # for one constant
        "sdiv %x, C -> ashr %x, log2(C) if is_power_of_two(C)",
        "select %c, %x, false -> and %c, %x",  # for poison
        "shl %x, 1 -> add %x, %x",  # for undef
        "icmp P (add %x, %z), (add %y, %z) -> icmp P %x, %y",  # for some predicates
        "ashr %x, %y -> lshr %x, %y if non_zero(%x)",
        "fadd %x, 0.0 -> %x",
    ],
)
def test_wrong_rules_are_refuted(rule):
    assert prove_rule(rule, (4,), timeout=120).verdict == "counterexample"


def test_a_rule_that_never_applies_is_not_proved():
    assert prove_rule("add %x, %y -> %x if width == 77", (4,)).verdict == "unknown"


def test_every_rule_decreases_the_cost():
    assert [rule for rule in COMBINING.lines if not can_decrease(parse_rule(rule))] == []
    assert not can_decrease(parse_rule("shl %x, 3 -> mul %x, 8"))
    assert price(parse_rule("mul %x, 8 -> shl %x, 3")) == 1


def test_identities_create_nothing():
    assert [rule for rule in IDENTITIES.lines if parse_rule(rule).target.kind == OPERATION] == []


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "expected an operation"),
        ("mull %x, 8", "at 'mull'"),
        ("mul %x", "expected ',' at the end"),
        ("mul %x, 8 -> %y", "nothing before it binds '%y'"),
        ("mul %x, 8z", "expected a number"),
        ("icmp %x, %y", "expected a predicate"),
        ("mul %x, 8 if not non_zero(%x)", "cannot be negated"),
        ("{add|sub} %x, {1|2|3}", "same number of choices"),
        ("neg %a:(add %a, 1) -> not %a", "inside its own pattern"),
        ("add %x, %y -> add exact %y, %x", "cannot have the flag 'exact'"),
        ("select (fcmp P %x, %y), %a, %b -> icmp P %a, %b", "not a predicate of icmp"),
        ("fcmp P %x, %y -> fcmp to_signed(P) %x, %y", "a predicate of fcmp"),
        ("icmp P %x, %y -> icmp is_signed(P) %x, %y", "expected a predicate"),
        ("{" + "add|" * 5000 + "add} %x, 1", "longer than"),
        ("add %x, " + "(" * 5000, "too long"),
    ],
)
def test_bad_patterns_say_what_is_wrong(text, problem):
    with pytest.raises(MidendError, match=problem):
        Pattern(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_of_rules_reads_alike_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "my.rules"
    path.write_bytes("mul %x, 8 -> shl %x, 3\r\n\t# größer\r\nadd %x, 0 -> %x".encode(encoding))
    rules = [rule for line in read_rule_file(str(path)) for rule in rule_lines(line)]
    assert rules == ["mul %x, 8 -> shl %x, 3", "add %x, 0 -> %x"]


def test_a_file_that_holds_no_rules_is_refused(tmp_path):
    (tmp_path / "object").write_bytes(b"\x7fELF\0")
    for name, problem in [("object", "not text"), ("missing", "could not open")]:
        with pytest.raises(MidendError, match=problem):
            read_rule_file(str(tmp_path / name))


def parsed():
    text = """define i1 @f(i8 %x, i8 %y) {
      %a = mul nsw i8 8, %x
      %b = mul i8 %y, 3
      %c = icmp ult i8 %a, %b
      ret i1 %c
    }"""
    return parse_module(text).functions["f"]


def test_a_pattern_binds_names_in_either_order():
    function = parsed()
    a, b, c, _ = function.instructions
    assert Pattern("mul %v, 8").bindings(a) == {"%v": function.arguments[0]}
    assert Pattern("mul %v, 8").bindings(b) is None
    assert Pattern("mul nuw %v, _").bindings(a) is None
    assert Pattern("icmp P (mul _, 3), %other").bindings(c) == {"P": "ugt", "%other": a}


def test_a_rule_rewrites_what_meets_its_condition():
    function = parsed()
    rule = Pattern("mul nsw? %x, C -> shl nsw? %x, log2(C) if is_power_of_two(C)")
    assert [rule.apply(each) is not None for each in function.instructions] == [True, False, False, False]
    assert "%a = shl nsw i8 %x, 3\n  %b = mul i8 %y, 3" in print_function(function)
    assert Pattern("icmp ult %x, %y -> %x").apply(function.instructions[2]) is None  # The types do not fit.
