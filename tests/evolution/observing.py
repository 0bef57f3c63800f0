"""Running a function in the interpreter while comparing what scalar evolution says with what happens."""

from math import comb, prod

from midend.analysis.evolution import expression as kinds
from midend.analysis.evolution.evolution import scalar_evolution
from midend.analysis.evolution.points import has_expression
from midend.cfg.loops import loops
from midend.interpret.code import Program
from midend.interpret.machine import Limits, Machine
from midend.interpret.running import from_python
from midend.interpret.stops import LimitExceeded, UndefinedBehaviour, Unwind
from midend.interpret.values import Pointer
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.constants import const_int
from midend.ir.types import I32, VOID, function_type
from midend.support.integers import mask, to_signed

POISON = None


def evaluate(expression, values, trips):
    """The reference meaning of an expression."""
    kind, width = expression.kind, expression.width
    if kind == kinds.CONSTANT:
        return expression.constant
    if kind == kinds.UNKNOWN:
        return values.get(expression.value, 0)
    operands = [evaluate(operand, values, trips) for operand in expression.operands]
    if kind == kinds.SEQUENTIAL_UMIN and 0 in operands:
        operands = operands[: operands.index(0) + 1]
    if kind == kinds.RECURRENCE:
        operands = operands[: trips[expression.loop] + 1]
    if kind == kinds.QUOTIENT:
        operands[1] = operands[1] or 1
    if POISON in operands:
        return POISON
    signed = [to_signed(value, operand.width) for value, operand in zip(operands, expression.operands)]
    if kind == kinds.RECURRENCE:
        result = sum(value * comb(trips[expression.loop], degree) for degree, value in enumerate(operands))
    elif kind == kinds.QUOTIENT:
        result = operands[0] // operands[1]
    else:
        combine = {kinds.PRODUCT: prod, kinds.UMAX: max, kinds.SMAX: max, kinds.SUM: sum}.get(kind, min)
        result = combine(signed if kind in (kinds.SIGN_EXTEND, kinds.SMAX, kinds.SMIN) else operands)
    return result & mask(width)


def plain(value):
    if isinstance(value, Pointer):
        return value.address
    return value if isinstance(value, int) else POISON


def execute(program, arguments, externals, steps=4000):
    """Run @f. The outcome is `returned`, `threw`, `endless` or `undefined`, with the result and the output."""
    output = []

    def tick(call, callee, operands):
        output.append("tick")
        if output.count("tick") == 7:
            raise Unwind

    machine = Machine(program, limits=Limits(steps))
    machine.externals.update(
        tick=tick,
        stop=tick,
        pure=lambda *_: None,
        out=lambda call, callee, operands: output.append(plain(operands[0])),
        **externals,
    )
    function = program.module.functions["f"]
    given = [from_python(machine, value, formal.type) for value, formal in zip(arguments, function.arguments)]
    if "see" in externals:
        externals["see"].start({formal: plain(value) for formal, value in zip(function.arguments, given)})
    try:
        return "returned", plain(machine.call(function, given)), output
    except Unwind:
        return "threw", None, output
    except LimitExceeded:
        return "endless", None, output
    except UndefinedBehaviour:
        return "undefined", None, output


class Observer:
    """Notes all claims about @f, and then plants calls that check them as it runs."""

    def __init__(self, module, with_values=True):
        self.function = module.functions["f"]
        self.evolution = scalar_evolution(self.function)
        self.forest = loops(self.function)
        self.probes = []
        self.confirmed = 0
        self.counts = {loop: self.evolution.counts(loop) for loop in self.forest}
        self.certain = {loop: self.evolution.certain_count(loop) for loop in self.forest}
        self.multiples = {loop: self.evolution.trip_multiple(loop) for loop in self.forest}
        self.finals = {}
        for block in self.function.blocks:
            self._claim_block(block, with_values)

    def _claim_block(self, block, with_values):
        evolution = self.evolution
        first = block.insertion_point()
        loop = self.forest.loop_of(block)
        self.probes.append((first, None, self._enter, block))
        instructions = [each for each in block.instructions if has_expression(each)]
        for each in instructions:
            self.probes.append((first if each.opcode == op.PHI else each.next, each, self._record, each))
        for each in instructions:
            if loop is not None:
                self.finals.setdefault(loop, []).append((each, evolution.value_after(each, loop)))
            if with_values:
                expression = evolution.expression(each)
                bounds = [evolution.bounds(expression, signed, each) for signed in (False, True)]
                outcome = None
                if each.opcode == op.ICMP:
                    sides = [evolution.expression(operand, block) for operand in each.operands]
                    outcome = evolution.decide(each.predicate, *sides, each)
                claim = each, expression, bounds, evolution.multiple(expression, each), outcome
                self.probes.append((first if each.opcode == op.PHI else each.next, each, self._value, claim))

    def expect_same(self, original, copy, before):
        """Wherever `original` is not poison, `copy` must equal it."""
        self.probes.append((before, copy, self._same, original))

    def plant(self):
        module = self.function.module
        see = module.add_function("see", function_type(VOID, [I32], True))
        for number, (before, value, _, _) in enumerate(self.probes):
            Builder(before).call(see, [const_int(I32, number)] + ([] if value is None else [value]))
        self.program = Program(module)

    def run(self, arguments, steps=6000):
        """The outcome of a run, and the claims that it refutes. An undefined run refutes nothing."""
        outcome = execute(self.program, arguments, {"see": self}, steps)[0]
        if outcome == "threw":
            for loop in self.forest:
                if self.certain[loop] and loop.contains(self.block):
                    self.faults.append(f"{loop} is left abnormally, though its count is certain")
        return outcome, [] if outcome == "undefined" else self.faults

    def start(self, values):
        self.values, self.trips, self.faults, self.block = values, {}, [], None

    def __call__(self, call, callee, operands):
        _, _, action, subject = self.probes[operands[0]]
        action(subject, plain(operands[1]) if len(operands) > 1 else None)

    def _check(self, holds, *message):
        self.confirmed += 1
        if not holds:
            self.faults.append(" ".join(map(str, message)))

    def _evaluate(self, expression):
        return evaluate(expression, self.values, self.trips)

    def _record(self, instruction, value):
        self.values[instruction] = value

    def _same(self, original, value):
        expected = self.values[original]
        self._check(expected is POISON or value == expected, "the expansion of", original, "gives", value)

    def _value(self, claim, value):
        instruction, expression, bounds, multiple, outcome = claim
        if value is not POISON:
            self._check(self._evaluate(expression) == value, instruction, "is", value, "and not", expression)
            for (low, high), number in zip(bounds, (value, to_signed(value, expression.width))):
                self._check(low <= number <= high, instruction, "is", number, "outside", (low, high))
            self._check(value % multiple == 0, instruction, "is no multiple of", multiple)
            self._check(outcome in (None, bool(value)), instruction, "is not", outcome)

    def _enter(self, block, _):
        previous, self.block = self.block, block
        loop = None if previous is None else self.forest.loop_of(previous)
        while loop is not None:
            self._take_edge(loop, previous, not loop.contains(block))
            loop = loop.parent
        if self.forest.is_header(block):
            loop = self.forest.loop_of(block)
            self.trips[loop] = trips = self.trips[loop] + 1 if loop.contains(previous) else 0
            counts = self.counts[loop]
            if trips and counts.maximum is not None:
                limit = self._evaluate(counts.maximum)
                self._check(limit is POISON or trips <= limit, loop, "exceeds", counts.maximum)
                self._check(
                    not 0 <= counts.constant_maximum < trips, loop, "exceeds", counts.constant_maximum
                )

    def _take_edge(self, loop, source, leaves):
        counts, trips = self.counts[loop], self.trips[loop]
        for count in counts.exits:
            if count.exiting is source:
                self._check(not (leaves and count.is_never_taken), source, "is left")
                if count.exact:
                    expected = self._evaluate(count.exact)
                    agrees = expected is not POISON and leaves == (expected == trips)
                    self._check(agrees, source.label(), "on trip", trips, "has the count", count.exact)
        if leaves and counts.exact:
            self._check(self._evaluate(counts.exact) == trips, loop, "makes", trips, "and not", counts.exact)
            self._check((trips + 1) % self.multiples[loop] == 0, loop, "has a wrong trip multiple")
            for instruction, final in self.finals.get(loop, []):
                if final and (instruction.block is source or instruction.block is loop.header):
                    value, claimed = self.values[instruction], self._evaluate(final)
                    agrees = value is POISON or claimed == value or (claimed is POISON and trips == 0)
                    self._check(agrees, instruction, "ends as", value, "and not", final)
