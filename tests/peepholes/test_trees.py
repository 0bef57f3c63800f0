"""A decision tree names every rule that `Match` accepts, and few others."""

import itertools
import random

import pytest

from midend.analysis.facts.query import Query
from midend.ir.builder import Builder
from midend.ir.constants import const_float, const_int
from midend.ir.instruction import Instruction
from midend.ir.module import Module
from midend.ir.predicates import swapped
from midend.ir.types import VOID, function_type, vector_type
from midend.passes.scalar.instcombine.rule_files import RULES as COMBINING
from midend.simplify.operations.rule_files import RULES as IDENTITIES
from midend.simplify.rules import rule_set, terms
from midend.simplify.rules.match import Match, float_bits
from midend.simplify.rules.probes import code_of, predicate_of
from midend.simplify.rules.rule_set import RuleSet, variants_of
from midend.simplify.rules.syntax import parse_rule
from midend.simplify.rules.trees import module_source
from midend.testing.rule_instances import instances
from midend.text.reader import parse_module


def example(rule, variant, instance, lanes, rng):
    """An instruction with the shape of a variant's source, and random constants."""
    types = {
        term: vector_type(type, lanes, False) if lanes else type for term, type in instance.types.items()
    }
    originals = dict(zip(variant.source.walk(), rule.source.walk()))
    variables = [each for each in rule.source.walk() if each.kind == terms.VARIABLE]
    function = Module().add_function("f", function_type(VOID, [types[each] for each in variables]))
    builder = Builder(at_end=function.add_block("entry"))
    values = {each.slot: argument for each, argument in zip(variables, function.arguments)}
    match = Match(Query(function.layout), VOID, 16)
    match.numbers[:] = [
        instance.numbers.get(slot, rng.choice([0, 1, 2, 3, 4, 7, 8, 15])) for slot in range(16)
    ]

    def make(term):
        type = types[originals[term]]
        if term.kind == terms.VARIABLE:
            return values[term.slot]
        if term.kind == terms.FLOAT:
            return const_float(type, float_bits(term, type))
        if term.kind != terms.OPERATION:
            return const_int(type, match.evaluate(term, type.width))
        operands = [make(operand) for operand in term.operands][:: -1 if term.swapped else 1]
        if term.predicate is not None:
            predicate = match.evaluate(term.predicate, 0)
            made = builder.compare(swapped(predicate) if term.swapped else predicate, *operands)
        elif term.code >= terms.FIRST_INTRINSIC:
            made = builder.intrinsic(term.name, [type], type, operands)
        else:
            made = builder.insert(Instruction(term.code, type, operands))
        made.set_flags(term.flags)
        values[term.slot] = made
        return made

    return make(variant.source)


@pytest.mark.parametrize("rules", [IDENTITIES, COMBINING], ids=["identities", "combining"])
def test_a_tree_misses_no_match(rules, long_profile):
    rng = random.Random(1)
    matched = tried = 0
    for line in rules.lines:
        rule = parse_rule(line)
        choices = list(itertools.islice(instances(rule, (4, 1, 8)), 200 if long_profile else 10))
        for variant in variants_of(rule, False) * (20 if long_profile else 1):
            root = example(rule, variant, rng.choice(choices), rng.choice([0, 0, 2]), rng)
            match = Match(Query(root.function.layout), root.type, len(rule.names))
            facts = root.operands, root.flags, predicate_of(root)
            tried += 1
            if match.root(variant.source, *facts) and match.holds(rule.condition):
                matched += 1
                named = rules.variants_for(code_of(root), root.type, *facts)
                assert line in [each.rule.text for each in named], root.function
    assert matched > 0.7 * tried


def built(lines):
    if not rule_set.__file__.endswith(".py"):
        pytest.skip(
            "a compiled class takes no interpreted subclass; here the built-in rules are such a module"
        )
    names = {}
    exec(module_source(lines), names)
    return names["RULES"]


@pytest.mark.parametrize("make", [RuleSet, built])
def test_a_tree_names_only_the_rules_that_fit(make):
    rules = make(["add %x, %y -> %x if width == 1", "add (mul %x, C), %x -> %x", "add %x, 0 -> %x"])
    text = """define void @f(i8 %x, i8 %y) {
      %m = mul i8 %x, 3
      %fits = add i8 %x, %m
      %other = add i8 %y, %m
      %one = add i8 %y, 1
      ret void
    }"""
    named = [
        {variant.rule.text for variant in rules.variants_for(each.opcode, each.type, each.operands, 0, 0)}
        for each in parse_module(text).functions["f"].instructions
    ]
    assert named == [set(), {"add (mul %x, C), %x -> %x"}, set(), set(), set()]
