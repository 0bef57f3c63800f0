"""Deciding how to unroll a loop. In order of preference:

- fully, if its trips are few, and the copies are small or mostly fold away;
- partially, by a factor that divides the number of trips;
- at run time, by a power of two, with the old loop kept for the trips that are left over.

The last two save only the exit tests, so they are for small innermost loops with no calls. Loop metadata
overrides all of this, up to a far larger size.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.counts import NO_LIMIT, LoopCounts
from midend.analysis.evolution.evolution import scalar_evolution
from midend.analysis.evolution.expression import Expression
from midend.analysis.evolution.termination import runs_on_every_trip
from midend.cfg.loop_metadata import has_option, loop_location, option_number
from midend.cfg.loops import Loop
from midend.edit.cloning import can_clone
from midend.edit.loops.batches import LoopBody, LoopChange, LoopPlanner
from midend.edit.loops.expander import Expander
from midend.edit.loops.unrolling import FullUnrolling, KnownExit, PartialUnrolling, Peeling, RuntimeUnrolling
from midend.ir import opcodes as op
from midend.ir.function import Function
from midend.ir.reporting import MISSED, PASSED, remark, wants_remarks
from midend.ir.types import I1
from midend.simplify.loop_trips import first_trip
from midend.target.code_size import instruction_size, is_real_call, size_of_blocks, wants_small_code

_FULL_SIZE: Final = 150
# No larger than a loop of the least kind.
_SMALL_CODE_SIZE: Final = 4
_REQUESTED_SIZE: Final = 16384
# The compare and the branch, which the copies do not repeat.
_PEELED_SIZE: Final = 60
_TEST_SIZE: Final = 2
_MOST_SIMULATED_TRIPS: Final = 16
# Copies may be this many times the usual limit, if they do as many times less work than the loop.
_LARGEST_BOOST: Final = 4
_MOST_UNCERTAIN_TRIPS: Final = 8
_LARGEST_FACTOR: Final = 8
_DEAREST_COUNT: Final = 6


@final
class UnrollPlanner(LoopPlanner):
    """Sizes are those of `target.code_size`. As made, it only unrolls loops of known count fully."""

    def __init__(self, full_size: int) -> None:
        self.full_size = full_size
        self.most_full_trips = _REQUESTED_SIZE
        self.only_full = True
        self.partial_size = 0
        self.partial = False
        self.runtime = False
        # Whether a loop whose trips are only bounded may be unrolled fully.
        self.upper_bound = False
        # A factor for all loops, in place of the choice by size; or 0.
        self.factor = 0

    def plan(self, loop: Loop) -> LoopChange | None:
        factor = option_number(loop, "unroll.count") or self.factor
        wants_full = has_option(loop, "unroll.full")
        requested = factor > 1 or wants_full or has_option(loop, "unroll.enable")
        if factor == 1 or has_option(loop, "unroll.disable"):
            return None
        if not requested and has_option(loop, "disable_nonforced"):
            return None
        if not requested and has_option(loop, "isvectorized") and not _ends_at_a_constant(loop):
            return None  # Only a constant count could have it unrolled, and asking for one is dear.
        limit = _REQUESTED_SIZE if requested else max(self.full_size * _LARGEST_BOOST, self.partial_size)
        size = max(size_of_blocks(loop.blocks, limit), _TEST_SIZE + 1)
        change: LoopChange | None = None
        if size <= limit and can_clone(loop.blocks):
            counts = scalar_evolution(loop.function).counts(loop)
            change = self._plan_full(loop, counts, size, requested, factor)
            if (
                change is None
                and not requested
                and size <= min(self.full_size, _PEELED_SIZE)
                and _starts_apart(loop)
            ):
                remark(PASSED, "Peeled", loop.header.terminator, "peeled loop by 1 iteration")
                return Peeling(LoopBody(loop), 1)
            if change is None and not wants_full and not self.only_full:
                change = self._plan_part(loop, counts, size, requested, factor)
        if change is None and requested and not self.only_full:
            message = "unable to unroll loop as directed: its count is unknown, or it is too large or cannot be copied"
            remark(MISSED, "UnrollAsDirectedFailed", loop.header.terminator, message)
        elif change is None and not self.only_full and not loop.children and wants_remarks():
            why = (
                "it is too large"
                if 2 * size > self.partial_size
                else "it has a call, several exits or no count"
            )
            if not has_option(loop, "unroll.runtime.disable"):
                remark(
                    MISSED,
                    "NotUnrolled",
                    loop.header.terminator,
                    f"loop not unrolled: {why}",
                    loop_location(loop),
                )
        return change

    def _plan_full(
        self, loop: Loop, counts: LoopCounts, size: int, requested: bool, factor: int
    ) -> LoopChange | None:
        trips = counts.constant_maximum + 1
        if (
            counts.constant_maximum == NO_LIMIT
            or trips > min(self.most_full_trips, _REQUESTED_SIZE)
            or 0 < factor < trips
        ):
            return None
        limit = _REQUESTED_SIZE if requested else self.full_size
        fits = trips == 1 or _unrolled_size(size, trips) <= limit
        if not fits and trips > _MOST_SIMULATED_TRIPS:
            return None
        body = LoopBody(loop)
        exits = _known_exits(loop, body, counts)
        if trips > 1 and not any(exit.trip == trips - 1 for exit in exits):
            if not requested and not (self.upper_bound and trips <= _MOST_UNCERTAIN_TRIPS):
                return None
        if not fits and (loop.children or not _mostly_folds(loop, trips, size, limit)):
            return None
        remark(
            PASSED,
            "FullyUnrolled",
            loop.header.terminator,
            f"completely unrolled loop with {trips} iterations",
        )
        return FullUnrolling(body, trips, exits)

    def _plan_part(
        self, loop: Loop, counts: LoopCounts, size: int, requested: bool, factor: int
    ) -> LoopChange | None:
        body = LoopBody(loop)
        if not requested and (loop.children or any(is_real_call(each) for each in body.instructions())):
            return None
        limit = _REQUESTED_SIZE if factor else max(self.partial_size, self.full_size if requested else 0)
        largest = min(factor or _LARGEST_FACTOR, (limit - _TEST_SIZE) // (size - _TEST_SIZE))
        if largest < 2:
            return None
        exits = _known_exits(loop, body, counts)
        if exits:
            if not (self.partial or requested):
                return None
            trips = min([exit.trip for exit in exits]) + 1
            divisor = max([each for each in range(1, largest + 1) if trips % each == 0])
            return _partial(body, largest if factor or divisor == 1 else divisor, exits)
        if not (self.runtime or requested):
            return None
        if not factor:
            largest = 1 << largest.bit_length() - 1
        change = (
            None if has_option(loop, "unroll.runtime.disable") else _runtime(loop, counts, largest, requested)
        )
        return _partial(body, largest, []) if change is None and factor else change


def _ends_at_a_constant(loop: Loop) -> bool:
    tests = loop.latches()[0].terminator.operands
    return any(operand.row.is_constant for test in tests for operand in test.operands)


def _starts_apart(loop: Loop) -> bool:
    """Whether an innermost loop has a flag that is the same on all trips but the first."""
    latch = loop.latches()[0]
    flags = [phi for phi in loop.header.phis() if phi.type is I1 and phi.value_from(latch).row.is_constant]
    return bool(flags) and not loop.children and option_number(loop, "peeled.count") is None


def _unrolled_size(size: int, copies: int) -> int:
    return (size - _TEST_SIZE) * copies + _TEST_SIZE


def _known_exits(loop: Loop, body: LoopBody, counts: LoopCounts) -> list[KnownExit]:
    exits: list[KnownExit] = []
    for each in counts.exits:
        block = each.exiting
        count = each.exact
        if isinstance(count, Expression) and count.is_constant and block.terminator.opcode == op.BR:
            if loop.forest.loop_of(block) is loop and runs_on_every_trip(loop, block):
                exits.append(KnownExit(body, block, count.constant))
    return exits


def _mostly_folds(loop: Loop, trips: int, size: int, limit: int) -> bool:
    """Run the trips on their constants, and see whether enough of the code goes to pay for what stays."""
    trip = first_trip(loop)
    remaining = 0
    executed = 0
    for number in range(trips):
        for block in loop.blocks:
            if trip.reaches(block):
                is_decided = len(trip.visit(block)) == 1
                for instruction in block.instructions:
                    executed += instruction_size(instruction)
                    if not (is_decided if instruction is block.last else instruction in trip.values):
                        remaining += instruction_size(instruction)
        if remaining > limit * _LARGEST_BOOST or (number == 0 and remaining >= size - _TEST_SIZE):
            return False
        trip = trip.next_trip()
    return remaining * remaining <= limit * executed


def _partial(body: LoopBody, factor: int, exits: list[KnownExit]) -> LoopChange:
    remark(PASSED, "PartialUnrolled", body.header.terminator, f"unrolled loop by a factor of {factor}")
    return PartialUnrolling(body, factor, exits)


def _runtime(loop: Loop, counts: LoopCounts, factor: int, requested: bool) -> LoopChange | None:
    """Unroll by the count of the latch's test, which is known only when the loop is entered."""
    body = LoopBody(loop)
    latch = body.latch
    if (
        latch.terminator.opcode != op.BR
        or not loop.is_exiting(latch)
        or loop.forest.loop_of(latch) is not loop
    ):
        return None
    if not requested and (len(body.exit_edges) > 1 or 0 <= counts.constant_maximum < _MOST_UNCERTAIN_TRIPS):
        return None
    evolution = scalar_evolution(loop.function)
    if len(body.exit_edges) == 1 and evolution.trip_multiple(loop) % factor == 0:
        return _partial(body, factor, [KnownExit(body, latch, factor - 1)])
    count = evolution.exit_count(loop, latch).exact
    if not isinstance(count, Expression) or factor & (factor - 1) or factor.bit_length() > count.width:
        return None
    end = body.preheader.terminator
    with Expander(loop.function) as expander:
        if not expander.can_expand(count, end) or (
            not requested and expander.price(count, end) > _DEAREST_COUNT
        ):
            return None
    message = f"unrolled loop by a factor of {factor} with run-time trip count"
    remark(PASSED, "PartialUnrolled", body.header.terminator, message)
    return RuntimeUnrolling(body, factor, count)


def full_size_limit(function: Function, aggressive: bool, given: int) -> int:
    """The size up to which loops are unrolled fully, unless `given` is one."""
    if given >= 0:
        return given
    return _SMALL_CODE_SIZE if wants_small_code(function) else _FULL_SIZE * (2 if aggressive else 1)
