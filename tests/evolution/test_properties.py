"""On random loops: each expression, range, count and expansion agrees with the interpreter, and so does `indvars`."""

from evolution.observing import POISON, Observer, execute
from evolution.random_loops import random_arguments, random_function

from midend.analysis.evolution.evolution import scalar_evolution
from midend.analysis.evolution.points import has_expression
from midend.cfg.loops import loops
from midend.edit.loops.expander import Expander
from midend.interpret.code import Program
from midend.pipeline.manager import run_pipeline
from midend.pipeline.observers import VerifyAnalyses, VerifyEach
from midend.text.reader import parse_module
from midend.verify.verifier import verify_module


def check_claims(seed, runs=12):
    module = parse_module(random_function(seed))
    run_pipeline(module, "loop-simplify", [])
    observer = Observer(module)
    function = observer.function
    evolution = scalar_evolution(function)
    wanted = [(each, evolution.expression(each)) for each in function.instructions if has_expression(each)]
    with Expander(function, reuses_counters=seed % 2 == 0) as expander:
        for instruction, expression in wanted:
            before = instruction.block.terminator
            post_increment = loops(function).outer_first() if seed % 3 == 0 else None
            assert expander.can_expand(expression, before), (seed, str(instruction))
            copy = expander.expand(expression, before, post_increment)
            observer.expect_same(instruction, copy, before)
        observer.plant()
    verify_module(module)
    for arguments in random_arguments(seed, runs):
        outcome, faults = observer.run(arguments)
        assert outcome == "endless" or not faults, (seed, arguments, faults[0])
    return observer.confirmed


def check_indvars(seed, runs=12):
    text = random_function(seed)
    module = parse_module(text)
    run_pipeline(module, "indvars", [VerifyEach(), VerifyAnalyses()])
    before, after = Program(parse_module(text)), Program(module)
    # A pointer may need 2**63 trips to come round, which no run can tell from spinning.
    may_spin = "mustprogress" not in text and "ptr" not in text
    compared = 0
    for arguments in random_arguments(seed, runs):
        outcome, result, output = execute(before, arguments, {}, 1500)
        if outcome in ("returned", "threw"):
            new_outcome, new_result, new_output = execute(after, arguments, {}, 6000)
            assert (new_outcome, len(new_output)) == (outcome, len(output)), (seed, arguments)
            for old, new in zip([result, *output], [new_result, *new_output]):
                assert old is POISON or old == new, (seed, arguments)
            compared += 1
        elif outcome == "endless" and may_spin and execute(after, arguments, {}, 1000)[0] != "endless":
            assert execute(before, arguments, {}, 3_000_000)[0] != "endless", (seed, arguments)
    return compared


def test_expressions_counts_and_expansions(long_profile):
    assert sum(check_claims(seed) for seed in range(5000 if long_profile else 30)) > 5000


def test_indvars_keeps_behaviour(long_profile):
    assert sum(check_indvars(seed) for seed in range(10000 if long_profile else 60)) > 200
