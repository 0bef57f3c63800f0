"""Tests the verbs and the widener: makes every legal change to random nests, at any price, and runs the result."""

from __future__ import annotations

import itertools
import random
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from midend.analysis.dependence.building import Nest
from midend.analysis.dependence.polynomials import number
from midend.analysis.dependence.reasons import Declined
from midend.analysis.dependence.tree import path_to
from midend.cfg.loops import Loop, loops
from midend.edit.loops.batches import commit_changes
from midend.edit.loops.form import CLOSED, SIMPLIFIED, establish
from midend.edit.loops.nests import verbs
from midend.edit.loops.nests.cells import promote
from midend.edit.loops.nests.commit import NestChange
from midend.edit.loops.nests.divergence import diverge
from midend.edit.loops.nests.plan import Plan, plan_for, widen
from midend.edit.loops.nests.rows import row_from
from midend.interpret.code import Program
from midend.interpret.refinement import Baseline
from midend.ir.module import Module
from midend.passes.vector.planning.running import with_unit_strides
from midend.pipeline.manager import run_pipeline
from midend.testing.generator.nests import random_nest
from midend.text.printer import print_module
from midend.text.reader import parse_module
from midend.verify.verifier import verify_module

_PREPARATIONS = [
    "sroa,instcombine,simplifycfg,loop-rotate,licm,indvars,instcombine",
    "sroa,early-cse,simplifycfg,instcombine,loop-rotate,licm,indvars,gvn,instcombine,licm,simplifycfg,instcombine",
    "sroa,instsimplify,loop-rotate,simplifycfg,jump-threading",
]
_WIDTHS = [(4, 1), (2, 3), (1, 2), (8, 2), (16, 1), (1, 3)]
_STEPS = 400_000


@dataclass
class Forcing:
    """What was tried. A failure is the text of its module, headed by what went wrong."""

    modules: int = 0
    # Those for which some plan with lanes was legal.
    vectorized: int = 0
    plans: int = 0
    failures: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        share = self.vectorized / max(self.modules, 1)
        return f"{self.modules} nests, {share:.0%} vectorized, {self.plans} plans run; {len(self.failures)} failures"


def _reorderings(plan: Plan) -> list[Plan]:
    found: list[Plan] = []
    for node in plan.tree.nodes:
        stores = verbs.stores_in(node)
        later = [
            each for each in plan.tree.nodes if each.parent is node.parent and each.position > node.position
        ]
        attempts: list[Callable[[], Plan]] = [
            partial(verbs.interchange, plan, node),
            partial(diverge, plan, node),
            partial(verbs.split, plan, node, number(1)),
            *[partial(verbs.tile, plan, node, 3, around) for around in [*path_to(node), node]],
            *[partial(verbs.distribute, plan, node, stores[:count]) for count in range(1, len(stores) + 1)],
            *[partial(verbs.fuse, plan, node, other) for other in later[:1]],
        ]
        for attempt in attempts:
            with suppress(Declined):
                found.append(attempt())
    return found


def _plans(roots: list[Loop], source: random.Random) -> list[Callable[[], Plan]]:
    plan = plan_for(Nest(roots))
    orders = [plan, *filter(None, [with_unit_strides(plan)]), *_reorderings(plan)]
    orders += _reorderings(source.choice(orders))[:3]
    found: list[Callable[[], Plan]] = []
    for order in orders:
        for each in dict.fromkeys([order, promote(order)]):
            nodes = each.tree.nodes
            widths = _WIDTHS if order is plan else source.sample(_WIDTHS, 2)
            found += [partial(widen, each, {node: width}) for node in nodes for width in widths]
            found.append(partial(widen, each, {}))
            for pair in itertools.combinations(nodes, 2):
                chosen = source.sample([source.choice(_WIDTHS), source.choice([(1, 2), (1, 3)])], 2)
                found.append(partial(widen, each, dict(zip(pair, chosen))))
    return found


def _all_plans(module: Module, seed: int) -> list[Callable[[], Plan]]:
    """The same list for each copy of a module."""
    function = module.functions["nest"]
    establish(function, SIMPLIFIED | CLOSED)
    found: list[Callable[[], Plan]] = []
    for loop in loops(function).inner_first():
        row = row_from(loop, lambda _: True)
        for roots in [[loop], row] if len(row) > 1 else [[loop]]:
            with suppress(Declined):
                found += _plans(roots, random.Random(seed))
    return found


def _change(make: Callable[[], Plan]) -> NestChange | None:
    with suppress(Declined):
        return NestChange(make())
    return None


def _prepared(text: str, source: random.Random) -> Module:
    module = parse_module(text)
    run_pipeline(module, f"function({source.choice(_PREPARATIONS)})")
    return module


def planned(text: str, source: random.Random) -> tuple[str, str]:
    """A module of `random_nest`, before and after any one legal plan."""
    module = _prepared(text, source)
    makers = _all_plans(module, source.getrandbits(32))
    before = print_module(module)
    source.shuffle(makers)
    commit_changes(module.functions["nest"], list(itertools.islice(filter(None, map(_change, makers)), 1)))
    return before, print_module(module)


def force_plans(
    seed: int, depth: int, most: int, record: Forcing, run: Callable[[Module], object] | None = None
) -> None:
    """Try up to `most` plans on one random nest. `run` is another way to run a module, whose results must agree too."""
    source = random.Random(f"{seed} {depth}")
    module = _prepared(random_nest(source, depth), source)
    text = print_module(module)
    baseline = Baseline(Program(module), [0], [module.functions["main"]], _STEPS)
    if not baseline.runs:
        return  # A sum has grown until it was no number.
    expected = run and run(parse_module(text))
    makers = list(enumerate(_all_plans(parse_module(text), seed)))
    # The plans that come first, with few verbs, are those that a planner takes most.
    makers.sort(key=lambda each: source.random() * (each[0] + 10))
    legal = (index for index, make in makers if _change(make) is not None)
    changes = (_change(make) for _, make in makers)
    record.modules += 1
    record.vectorized += any(node.lanes > 1 for each in changes if each for node in each.plan.tree.nodes)
    for index in itertools.islice(legal, most):
        record.plans += 1
        changed = parse_module(text)
        change = NestChange(_all_plans(changed, seed)[index]())
        widths = [(node.lanes, node.copies) for node in change.plan.tree.nodes]
        try:
            commit_changes(changed.functions["nest"], [change])
            verify_module(changed)
            problem = str(baseline.check(Program(changed)) or "")
            problem = problem or ("its results differ" if run and run(changed) != expected else "")
        except Exception:
            problem = traceback.format_exc()
        if problem:
            title = f"seed {seed}, depth {depth}, plan {index}: {change.plan.changes} {widths}: {problem}"
            record.failures.append("".join([f"; {line}\n" for line in title.splitlines()]) + text)
            return
