"""Unrolling as an edit: copies of a loop's body, each entered by the back edge of the one before.

The loop is closed, so each copy just adds its entries to the phis of the exit blocks. Every copy keeps every exit
test, but for those that the planner knows cannot fire there.
"""

from __future__ import annotations

from typing import final

from midend.analysis.evolution.expression import Expression
from midend.cfg.loop_metadata import derived_id
from midend.edit.cloning import add_entries_like, clone_region
from midend.edit.loops.batches import Leftovers, LoopBody, LoopChange, cut_back_edge
from midend.edit.loops.expander import Expander
from midend.ir import predicates
from midend.ir.block import Block
from midend.ir.builder import Builder
from midend.ir.cfg_edit import redirect_edges, replace_terminator
from midend.ir.constants import const_bool, const_int
from midend.ir.copying import mapped_block
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi, conditional_branch
from midend.ir.loop_identity import (
    loop_identity,
    set_loop_identity,
)
from midend.ir.metadata import MetadataNode
from midend.ir.reporting import count
from midend.ir.value import Value


@final
class _Chain:
    """Copies of a body in a row. The last one's back edge still goes to its own header."""

    def __init__(self, body: LoopBody, length: int, starts_with_original: bool) -> None:
        self.body = body
        self.mappings: list[dict[Value, Value]] = [{}] if starts_with_original else []
        self.identity = loop_identity(body.latch.terminator)
        set_loop_identity(body.latch.terminator, None)
        body.close_debug_records()
        if length > 1:
            body.close_scopes()
        position = body.latch if starts_with_original else body.preheader
        for number in range(len(self.mappings), length):
            mapping: dict[Value, Value] = {}
            position = clone_region(body.blocks, mapping, f".{number}", position)[-1]
            self.mappings.append(mapping)
        for number in range(1, length):
            self._enter_from_previous(number)

    def block(self, original: Block, number: int) -> Block:
        return mapped_block(original, self.mappings[number])

    def carried(self, phi: Phi, number: int) -> Value:
        """What a copy hands to a phi of the header."""
        value = phi.value_from(self.body.latch)
        return self.mappings[number].get(value, value)

    def _enter_from_previous(self, number: int) -> None:
        header = self.body.header
        mapping = self.mappings[number]
        for phi in header.phis():
            copy = mapping[phi]
            assert isinstance(copy, Phi)
            mapping[phi] = self.carried(phi, number - 1)
            copy.replace_all_uses_with(mapping[phi])
            copy.erase()
        latch = self.block(self.body.latch, number - 1)
        redirect_edges(latch, self.block(header, number - 1), self.block(header, number))

    def close(self) -> None:
        """Make a loop of the row, which is not to be unrolled again."""
        header = self.body.header
        latch = self.block(self.body.latch, -1)
        for phi in header.phis():
            first = self.mappings[0].get(phi, phi)
            assert isinstance(first, Phi)
            first.add_incoming(self.carried(phi, -1), latch)
        redirect_edges(latch, self.block(header, -1), self.block(header, 0))
        set_loop_identity(latch.terminator, self.finished_identity())

    def finished_identity(self) -> MetadataNode:
        return derived_id(self.identity, ["unroll."], ["unroll.disable"])

    def decide(self, exiting: Block, number: int, leaves: bool, stays_if: bool) -> None:
        """Settle an exit test in one copy. The branch goes when the leftovers are tidied."""
        self.block(exiting, number).terminator.set_operand(0, const_bool(stays_if != leaves))

    def leave(self, leftovers: Leftovers) -> None:
        for number in range(len(self.mappings)):
            for original in self.body.blocks:
                block = self.block(original, number)
                leftovers.instructions.extend(block.instructions)
                leftovers.seams.append(block)


@final
class KnownExit:
    """A branch that runs on every trip and leaves on trip `trip`, counted from 0, and not before."""

    def __init__(self, body: LoopBody, block: Block, trip: int) -> None:
        self.block = block
        self.trip = trip
        self.stays_if = block.successors[0] in body.inside


@final
class FullUnrolling(LoopChange):
    """One copy for each of at most `trips` trips, and no loop."""

    def __init__(self, body: LoopBody, trips: int, exits: list[KnownExit]) -> None:
        self.body = body
        self.trips = trips
        self.exits = exits

    def commit(self, leftovers: Leftovers) -> None:
        count("Number of loops completely unrolled")
        chain = _Chain(self.body, self.trips, True)
        for exit in self.exits:
            for number in range(self.trips):
                chain.decide(exit.block, number, number == exit.trip, exit.stays_if)
        cut_back_edge(chain.block(self.body.latch, -1), chain.block(self.body.header, -1))
        chain.leave(leftovers)


@final
class Peeling(LoopChange):
    """A copy for each of the first trips, and then the loop."""

    def __init__(self, body: LoopBody, trips: int) -> None:
        self.body = body
        self.trips = trips

    def commit(self, leftovers: Leftovers) -> None:
        count("Number of loops peeled")
        body = self.body
        body.close_scopes()
        chain = _Chain(body, self.trips, False)
        last, first = chain.block(body.latch, -1), chain.block(body.header, 0)
        for phi in body.header.phis():
            for _ in last.edges_to(chain.block(body.header, -1)):
                phi.add_incoming(chain.carried(phi, -1), last)
        redirect_edges(last, chain.block(body.header, -1), body.header)
        redirect_edges(body.preheader, body.header, first)
        set_loop_identity(
            body.latch.terminator, derived_id(chain.identity, ["peeled."], [f"peeled.count={self.trips}"])
        )
        chain.leave(leftovers)
        leftovers.instructions.extend(body.header.phis())


@final
class PartialUnrolling(LoopChange):
    """A loop of `factor` copies. The trips of `exits` need be known only modulo the factor."""

    def __init__(self, body: LoopBody, factor: int, exits: list[KnownExit]) -> None:
        self.body = body
        self.factor = factor
        self.exits = exits

    def commit(self, leftovers: Leftovers) -> None:
        count("Number of loops partially unrolled")
        chain = _Chain(self.body, self.factor, True)
        for exit in self.exits:
            for number in range(self.factor):
                if number != exit.trip % self.factor:
                    chain.decide(exit.block, number, False, exit.stays_if)
        chain.close()
        chain.leave(leftovers)


@final
class RuntimeUnrolling(LoopChange):
    """A new loop makes the trips `factor` at a time with no test between, and the old loop makes the rest.

    `backedges` is how often the latch's test stays: an expression that can be expanded in the preheader.
    The factor is a power of two, so the arithmetic is right even if the number of trips wraps to zero.
    """

    def __init__(self, body: LoopBody, factor: int, backedges: Expression) -> None:
        self.body = body
        self.factor = factor
        self.backedges = backedges
        self.frozen: Instruction | None = None

    def prepare(self) -> None:
        end = self.body.preheader.terminator
        with Expander(self.body.function) as expander:
            # The loop may be left in another way before its test has had a chance to branch on poison.
            self.frozen = Builder(before=end).freeze(expander.expand(self.backedges, end))

    def commit(self, leftovers: Leftovers) -> None:
        count("Number of loops unrolled with run-time trip counts")
        body = self.body
        backedges = self.frozen
        assert backedges is not None
        stays_if = body.latch.successors[0] is body.header
        exit = body.latch.successors[1 if stays_if else 0]
        chain = _Chain(body, self.factor, False)
        chain.close()
        for number in range(self.factor - 1):
            chain.decide(body.latch, number, False, stays_if)
        top = chain.block(body.header, 0)
        bottom = chain.block(body.latch, -1)

        builder = Builder(before=body.preheader.terminator)
        trips = builder.add(backedges, 1)
        rest = builder.and_(trips, self.factor - 1, "xtraiter")
        bulk = builder.and_(trips, -self.factor, "unroll_iter")
        is_short = builder.compare(predicates.ULT, backedges, self.factor - 1)
        replace_terminator(body.preheader, conditional_branch(is_short, body.header, top))
        leftovers.instructions.extend([backedges, trips, rest, bulk, is_short, body.preheader.terminator])

        between = body.function.add_block(exit.name and exit.name + ".unr", bottom)
        builder = Builder(at_end=between)
        builder.location = bottom.terminator.location
        has_rest = builder.compare(predicates.NE, rest, 0)
        leftovers.instructions.extend([has_rest, builder.branch_if(has_rest, body.header, exit)])
        add_entries_like(exit, body.latch, between, chain.mappings[-1])
        for phi in body.header.phis():
            phi.add_incoming(chain.carried(phi, -1), between)

        made = Builder(at_end=top).phi(bulk.type, "niter")
        builder = Builder(before=bottom.terminator)
        made_next = builder.add(made, self.factor, 0, "niter.next")
        made.add_incoming(const_int(bulk.type, 0), body.preheader)
        made.add_incoming(made_next, bottom)
        replace_terminator(
            bottom, conditional_branch(builder.compare(predicates.EQ, made_next, bulk), between, top)
        )
        chain.leave(leftovers)

        if self.factor == 2:
            cut_back_edge(body.latch, body.header)
            leftovers.instructions.extend(body.instructions())
        else:
            set_loop_identity(body.latch.terminator, chain.finished_identity())
