"""Builds a plan in front of its nest. The original stays for when a test fails, and for the last trips."""

from __future__ import annotations

from typing import final

from midend.analysis.dependence.conditions import Equals
from midend.analysis.dependence.polynomials import PARAMETER, TRIP, Polynomial, Symbol
from midend.analysis.dependence.reasons import Declined
from midend.analysis.dependence.tree import COUNTER, Node, Step, flattened
from midend.edit.loops.batches import Leftovers, LoopBody, LoopChange
from midend.edit.loops.expander import Expander
from midend.edit.loops.nests.code import Code
from midend.edit.loops.nests.entry_tests import EntryTests, anchors_of, is_scanned, polynomials_of
from midend.edit.loops.nests.looping import Looper, finished_identity
from midend.edit.loops.nests.plan import Plan, known_trips
from midend.ir import predicates
from midend.ir.block import Block
from midend.ir.builder import Builder
from midend.ir.cfg_edit import redirect_edges, split_edge
from midend.ir.constants import TRUE, const_int
from midend.ir.instruction import Instruction
from midend.ir.loop_identity import loop_identity, set_loop_identity
from midend.ir.types import I64
from midend.ir.value import Value


def _parameters(plan: Plan) -> list[Symbol]:
    steps = [item for item in flattened(plan.tree.body) if isinstance(item, Step)]
    steps += plan.nest.resumed.values()
    # A condition may outlive the access, and the loop, that it was asked for.
    anchors = [anchor for condition in plan.conditions.all() for anchor in anchors_of(condition)]
    steps += anchors
    polynomials: list[Polynomial] = [step.form for step in steps]
    polynomials += [
        trip.last for each in anchors for trip in each.form.symbols(TRIP) if trip.last is not None
    ]
    polynomials += [node.trip.last for node in plan.tree.nodes if node.trip.last is not None]
    found = [each.symbol for step in steps for each in [step, *step.operands] if each.symbol is not None]
    for condition in plan.conditions.all():
        polynomials += polynomials_of(condition)
        found += [condition.symbol] if isinstance(condition, Equals) else []
    found += [symbol for polynomial in polynomials for symbol in polynomial.symbols(PARAMETER)]
    for symbol in found:
        found += [] if symbol.definition is None else symbol.definition.symbols(PARAMETER)
    # A definition speaks of symbols that were there before it.
    return sorted(set(found), key=lambda symbol: symbol.number)


def resumed_root(plan: Plan) -> Node | None:
    """The outermost loop, if the original makes its last trips."""
    root = plan.tree.nodes[0]
    return root if plan.tree.can_resume and (root.width > 1 or not plan.nest.finishes) else None


@final
class NestChange(LoopChange):
    """It raises `Declined` if the plan needs a number that cannot be computed in front of the nest."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.bodies = [LoopBody(root) for root in plan.nest.roots]
        self.latches = [
            (loop.latches()[0], not loop.children) for root in plan.nest.roots for loop in root.nest()
        ]
        parameters = _parameters(plan)
        self.symbols = [symbol for symbol in parameters if symbol.definition is None]
        self.defined = {each: each.definition for each in parameters if each.definition is not None}
        self.holders: list[Instruction] = []
        # With `keeps_original`, `switch` will be a branch on true whose other edge leads to the original.
        self.keeps_original = False
        self.switch: Instruction | None = None
        if not plan.nest.finishes and resumed_root(plan) is None:
            raise Declined("it may be left in mid-trip")
        with Expander(plan.nest.function) as expander:
            for symbol in self.symbols:
                assert symbol.expression is not None
                if not expander.can_expand(symbol.expression, self.bodies[0].preheader.terminator):
                    raise Declined("its bounds cannot be computed in front of it")

    def prepare(self) -> None:
        end = self.bodies[0].preheader.terminator
        with Expander(self.plan.nest.function) as expander:
            for symbol in self.symbols:
                assert symbol.expression is not None
                # The nest may never come to use a parameter, which could then be poison.
                self.holders.append(Builder(before=end).freeze(expander.expand(symbol.expression, end)))

    def commit(self, leftovers: Leftovers) -> None:
        first, last = self.bodies[0], self.bodies[-1]
        for body in self.bodies:
            body.close_debug_records()
            body.close_scopes(first.preheader)
        fallback = split_edge(first.preheader, first.header, "scalar.ph")
        code = Code(first.function.add_block("", first.preheader))
        code.location = self.plan.tree.nodes[0].location
        if self.keeps_original:
            code.leave_unless(TRUE, fallback)
            self.switch = code.blocks[0].terminator
        self._bind_parameters(code)
        looper = Looper(self.plan, code)
        root = resumed_root(self.plan)
        wanted = [] if root is None else [stage for stage in looper.stages_of(root) if stage != (1, 1)]
        if root is not None and not wanted:
            wanted = [(1, 1)]
        self._test(code, looper, root, wanted, fallback)
        redirect_edges(first.preheader, fallback, code.blocks[0])
        if root is None:
            looper.items(self.plan.tree.body)
            self._finish(code, looper, last)
        else:
            # Around it stand only the accesses of cells, which are in memory again when the original takes over.
            items = self.plan.tree.body
            looper.items(items[: items.index(root)])
            made = looper.begin(root, wanted)
            looper.items(items[items.index(root) + 1 :])
            self._resume(code, looper, root, made, fallback)
        is_remainder = root is not None and not root.children()
        for latch, is_innermost in self.latches:
            end = latch.terminator
            set_loop_identity(end, finished_identity(loop_identity(end), is_remainder and is_innermost))
        leftovers.instructions.extend(self.holders)
        for block in [*code.blocks, fallback]:
            leftovers.instructions.extend([each for each in block.instructions if each is not self.switch])
        leftovers.seams.extend(code.blocks)

    def _bind_parameters(self, code: Code) -> None:
        for symbol, holder in zip(self.symbols, self.holders):
            is_pointer = holder.type.is_pointer
            code.symbols[symbol] = (
                holder.operands[0] if is_pointer else code.resize(holder, I64, symbol.signed)
            )
        for symbol, definition in self.defined.items():
            code.symbols[symbol] = code.number(definition)
        trip = self.plan.tree.nodes[0].trip
        if self.plan.tree.stops and trip.last is not None:
            # What a loop that leaves at once would count up to may be anything, but the loads are safe only so far.
            for symbol in trip.last.symbols(PARAMETER):
                arguments = [code.plus(code.symbols[symbol], 1), const_int(I64, trip.high + 1)]
                code.symbols[symbol] = code.plus(code.here().intrinsic("umin", [I64], I64, arguments), -1)

    def _test(
        self, code: Code, looper: Looper, root: Node | None, wanted: list[tuple[int, int]], fallback: Block
    ) -> None:
        tests = EntryTests(code)
        if root is not None:
            lanes, copies = wanted[-1]
            least = lanes * copies + (lanes > 1 and self.plan.spares_last_trip(root))
            end = looper.span(root)[1]
            assert end is not None
            if known_trips(root) < least:
                code.leave_unless(code.compare(predicates.UGE, end, least), fallback)
        conditions = self.plan.conditions.all()
        for scans in (False, True):
            test = tests.all_of([each for each in conditions if is_scanned(each) == scans])
            if test is not TRUE:
                code.leave_unless(test, fallback)

    def _finish(self, code: Code, looper: Looper, last: LoopBody) -> None:
        exit = next(block for block in last.latch.successors if block not in last.inside)
        for phi in exit.phis():
            phi.add_incoming(looper.widener.value(self.plan.tree.results[phi]), code.block)
        code.here().branch(exit)

    def _resume(self, code: Code, looper: Looper, root: Node, made: Value, fallback: Block) -> None:
        body, end = self.bodies[0], looper.span(root)[1]
        assert end is not None
        if self.plan.nest.finishes:
            code.begin_if(code.compare(predicates.EQ, made, end))
            rest = code.frames[-2].block.successors[1]
            self._finish(code, looper, body)
            code.frames.pop()
            code.frames[-1].block = rest
        code.symbols[root.trip] = made
        tested = list(fallback.predecessors)
        for phi, step in self.plan.nest.resumed.items():
            if step.kind == COUNTER:
                value = looper.widener.scalar(step, 0)
            else:
                value = looper.widener.value(self.plan.tree.results[phi])
            start = Builder(at_end=fallback).phi(phi.type)
            for source in tested:
                start.add_incoming(phi.value_from(fallback), source)
            start.add_incoming(value, code.block)
            phi.set_value_from(fallback, start)
        code.here().branch(fallback)
