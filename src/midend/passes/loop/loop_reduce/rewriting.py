"""Building the chosen counters and formulae. The old counters die with their last use."""

from __future__ import annotations

from typing import final

from midend.analysis.evolution.counter_uses import split_offset
from midend.analysis.evolution.expression import Expression
from midend.edit.loops.counters import Counter, add_counter, pinned
from midend.edit.loops.expander import Expander
from midend.edit.motion import advance, done
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.builder import Builder
from midend.ir.constants import const_int
from midend.ir.instruction import Instruction
from midend.ir.instructions import Compare
from midend.ir.types import I8, int_type
from midend.ir.value import Value
from midend.passes.loop.loop_reduce.debug_values import restate_debug_values
from midend.passes.loop.loop_reduce.demands import Survey
from midend.passes.loop.loop_reduce.formulae import Formula
from midend.support.integers import exact_log2


@final
class _Seed:
    """What a counter is made from."""

    def __init__(self, start: Value, step: Value) -> None:
        self.start = start
        self.step = step


@final
class Rewrite:
    """Make it while the analysis stands, then `compute_invariants` of all loops, and then `commit` each."""

    def __init__(self, survey: Survey, formulae: list[Formula], expander: Expander) -> None:
        self.survey = survey
        self.formulae = formulae
        self.expander = expander
        self._seeds: dict[Expression, _Seed] = {}
        # For each formula: its invariant operand, if it has one, and its constant.
        self._operands: list[tuple[Value | None, int]] = []
        self._made: dict[object, Instruction] = {}
        self._names: dict[Expression, str] = {}
        self._flags: dict[Expression, int] = {}
        self._inherit()

    def _inherit(self) -> None:
        """A counter that is there already keeps its name, and the flags that are known to hold."""
        survey = self.survey
        position = survey.increment_position
        for phi in survey.loop.header.phis():
            recurrence = survey.derived.get(phi)
            if recurrence is None:
                continue
            self._names[recurrence] = phi.name
            increment = phi.value_from(survey.latch)
            if isinstance(increment, Instruction) and increment.opcode == op.ADD:
                if phi in increment.operands and survey.tree.value_dominates(increment, position):
                    if survey.evolution.is_not_poison(increment, position):
                        self._flags[recurrence] = increment.flags

    def compute_invariants(self) -> None:
        entry = self.survey.entry
        frozen = {formula.counter: True for formula in self.formulae if formula.needs_frozen_start}
        for formula in self.formulae:
            counter = formula.counter
            if counter not in self._seeds:
                start = self.expander.expand(counter.operands[0], entry)
                step = pinned(self.expander.expand(counter.operands[1], entry), entry)
                self._seeds[counter] = _Seed(pinned(start, entry) if counter in frozen else start, step)
            rest = formula.rest
            if formula.needs_frozen_start:
                rest = self._from_start(formula, self._seeds[counter].start)
            base, offset = split_offset(rest) if formula.keeps_offset and not formula.is_limit else (rest, 0)
            is_absent = base.equals(0) and not formula.is_limit
            self._operands.append((None if is_absent else self.expander.expand(base, entry), offset))

    def _from_start(self, formula: Formula, start: Value) -> Expression:
        """The formula's invariant, with the counter's start as one value that has no parts."""
        algebra = self.survey.evolution.algebra
        old, new = formula.counter.operands[0], algebra.unknown(start)
        if formula.is_limit:
            return algebra.add(new, algebra.subtract(formula.rest, old))
        change = algebra.truncate(algebra.subtract(old, new), formula.rest.width)
        return algebra.add(formula.rest, algebra.scale(change, formula.scale))

    def commit(self) -> None:
        survey = self.survey
        counters: dict[Expression, Counter] = {}
        for recurrence, seed in self._seeds.items():
            name = self._names.get(recurrence) or "counter"
            counter = add_counter(survey.loop, seed.start, seed.step, survey.increment_position, name)
            counter.increment.set_flags(self._flags.get(recurrence, 0))
            counters[recurrence] = counter
        for index, formula in enumerate(self.formulae):
            counter = counters[formula.counter]
            operand, offset = self._operands[index]
            source = counter.increment if formula.is_late else counter.phi
            if formula.is_limit:
                assert operand is not None
                self._replace_test(formula, source, operand)
            else:
                value = self._value(formula, source, operand, offset)
                for use in formula.demand.uses:
                    use.user.set_operand(use.index, value)
        restate_debug_values(survey, counters)
        for derived in reversed(survey.derived):
            self.expander.delete_later(derived)
        for phi in survey.loop.header.phis():
            self.expander.delete_later(phi)

    def _replace_test(self, formula: Formula, source: Value, limit: Value) -> None:
        old = formula.demand.position
        exit = formula.demand.exit
        assert isinstance(old, Compare)
        predicate = old.predicate
        if formula.is_counted and exit is not None:
            predicate = predicates.NE if exit.stays_if else predicates.EQ
        old.replace_all_uses_with(Builder(old).compare(predicate, source, limit, 0, old.name))
        self.expander.delete_later(old)

    def _value(self, formula: Formula, value: Value, base: Value | None, offset: int) -> Value:
        position = formula.demand.position
        scale = formula.scale
        type = int_type(formula.rest.width)
        if value.type.is_int and value.type is not type:
            value = self._operation(position, op.TRUNC, value, const_int(type, 0))
        if scale == -1 and not formula.rest.type.is_pointer:
            if base is None:
                return self._operation(position, op.SUB, const_int(type, offset), value)
            value, base = self._operation(position, op.SUB, base, value), None
        elif scale > 1 and exact_log2(scale) >= 0:
            value = self._operation(position, op.SHL, value, const_int(type, exact_log2(scale)))
        elif scale != 1:
            value = self._operation(position, op.MUL, value, const_int(type, scale))
        if base is not None:
            value = (
                self._sum(position, base, value) if base.type.is_pointer else self._sum(position, value, base)
            )
        return self._sum(position, value, const_int(type, offset)) if offset else value

    def _sum(self, position: Instruction, left: Value, right: Value) -> Value:
        return self._operation(position, op.GETELEMENTPTR if left.type.is_pointer else op.ADD, left, right)

    def _operation(self, position: Instruction, opcode: int, left: Value, right: Value) -> Value:
        """An instruction before `position`, made once for each block. A truncation takes the type of `right`."""
        key = (position.block, opcode, left, right)
        made = self._made.get(key)
        if made is not None:
            if not made.comes_before(position):
                done(advance(made, position, ()))
            return made
        builder = Builder(position)
        if opcode == op.TRUNC:
            made = builder.insert(Instruction(opcode, right.type, [left]))
        elif opcode == op.GETELEMENTPTR:
            made = builder.gep(I8, left, [right], 0, "address")
        else:
            made = builder.binary(opcode, left, right)
        self._made[key] = made
        return made
