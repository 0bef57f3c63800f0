"""Counting in integers where a loop counts in floats, if every value on the way is a whole number held exactly."""

from __future__ import annotations

from typing import Final

from midend.analysis.evolution.termination import runs_on_every_trip
from midend.cfg.loops import Loop
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.builder import Builder
from midend.ir.constants import ConstantFloat, const_int
from midend.ir.deletion import erase_if_dead, erase_together
from midend.ir.flags import NSW
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Compare, Phi
from midend.ir.reporting import count
from midend.ir.types import I32
from midend.ir.value import Value
from midend.passes.loop.indvars.plan import latch_of, preheader_of
from midend.semantics.arithmetic import format_of
from midend.support.floats import EQUAL, GREATER, LESS, UNORDERED

_LARGEST_COUNTER: Final = (1 << 31) - 1
# By the outcomes for which a float predicate holds. Whole numbers are never unordered.
_INTEGER_PREDICATES: Final = {
    EQUAL: predicates.EQ,
    GREATER: predicates.SGT,
    GREATER | EQUAL: predicates.SGE,
    LESS: predicates.SLT,
    LESS | EQUAL: predicates.SLE,
    LESS | GREATER: predicates.NE,
}


def convert_float_counters(nest: list[Loop]) -> None:
    for loop in nest:
        for phi in loop.header.phis():
            if phi.type.is_float and not phi.erased:
                _convert(loop, phi)


def _whole_number(value: Value) -> int | None:
    form = format_of(value.type)
    if form is None or not isinstance(value, ConstantFloat):
        return None
    number = form.exact_integer(value.bits)
    is_negative_zero = number == 0 and value.bits != 0
    return None if number is None or is_negative_zero or abs(number) > _LARGEST_COUNTER else number


def _last_value(first: int, step: int, stays_on: int, bound: int) -> int | None:
    """The first of `first`, `first + step`, ... whose comparison with the bound is none of these outcomes."""
    if step < 0:
        mirrored = _last_value(-first, -step, predicates.swapped(stays_on), -bound)
        return None if mirrored is None else -mirrored
    reached = first + max(-((first - bound) // step), 0) * step
    for value in (first, reached, reached + step):
        if not stays_on & (LESS if value < bound else EQUAL if value == bound else GREATER):
            return value
    return None


def _extent(loop: Loop, tested: Instruction, first: int, step: int) -> int | None:
    """The last value of a counter, by a test of it that is made on every trip."""
    for test in instruction_users(tested):
        bound = _whole_number(test.operands[1]) if test.opcode == op.FCMP else None
        if bound is None or not isinstance(test, Compare):
            continue
        for branch in instruction_users(test):
            block = branch.block
            if branch.opcode == op.BR and loop.contains(block) and loop.is_exiting(block):
                if runs_on_every_trip(loop, block):
                    stays_on = test.predicate if loop.contains(branch.successors[0]) else test.predicate ^ 15
                    last = _last_value(first, step, stays_on, bound)
                    if last is not None:
                        return last
    return None


def _convert(loop: Loop, phi: Phi) -> None:
    increment = phi.value_from(latch_of(loop))
    form = format_of(phi.type)
    if form is None or not isinstance(increment, Instruction) or increment.opcode not in (op.FADD, op.FSUB):
        return
    swapped = increment.opcode == op.FADD and increment.operands[1] is phi
    start = _whole_number(phi.value_from(preheader_of(loop)))
    step = _whole_number(increment.operands[0 if swapped else 1])
    if start is None or not step or not (swapped or increment.operands[0] is phi):
        return
    step = step if increment.opcode == op.FADD else -step
    last = _extent(loop, increment, start + step, step)
    if last is None:
        last = _extent(loop, phi, start, step)
        last = None if last is None else last + step
    if last is None or max(abs(start), abs(last)) > min(1 << form.precision, _LARGEST_COUNTER):
        return
    counter = Builder(phi).phi(I32, phi.name and phi.name + ".int")
    following = Builder(increment).add(counter, step, NSW, increment.name and increment.name + ".int")
    counter.add_incoming(const_int(I32, start), preheader_of(loop))
    counter.add_incoming(following, latch_of(loop))
    position = loop.header.insertion_point()
    assert position is not None
    conversions = [_redirect(increment, following, increment), _redirect(phi, counter, position)]
    erase_together([phi, increment])
    for conversion in conversions:
        erase_if_dead(conversion)
    count("Number of floating-point counters turned into integers")


def _redirect(old: Instruction, new: Instruction, position: Instruction) -> Value:
    """Compare the integer where a whole number is the bound, and convert it for the other users."""
    for test in instruction_users(old):
        if isinstance(test, Compare) and not test.erased:
            bound = _whole_number(test.operands[1])
            predicate = _INTEGER_PREDICATES.get(test.predicate & ~UNORDERED)
            if bound is not None and predicate is not None:
                test.replace_with(Builder(test).compare(predicate, new, bound))
    conversion = Builder(position).cast(op.SITOFP, new, old.type, 0, old.name)
    old.replace_all_uses_with(conversion)
    return conversion
