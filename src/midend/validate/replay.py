"""Runs both functions in the interpreter: on the inputs of a counterexample, or on random ones to find one."""

import math
import random
import time
from typing import Final

from midend.interpret.choosers import Choice
from midend.interpret.code import Program
from midend.interpret.inputs import BufferOffset, Scenario
from midend.interpret.machine import Limits
from midend.interpret.refinement import Baseline
from midend.interpret.running import run
from midend.interpret.stops import UndefinedBehaviour
from midend.interpret.values import Poison
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.function import Function
from midend.semantics.type_tags import are_apart, tag_of
from midend.support.errors import MidendError
from midend.text.printer import Names
from midend.validate.admission import unmodelled_metadata
from midend.validate.result import Counterexample, Result, Verdict
from midend.validate.setting import SPARE_BITS, Setting

_STEPS: Final = 100_000
_TRIALS: Final = 100
_SHORT_TRIALS: Final = 24
_TRIAL_STEPS: Final = 30_000
_LONG_STEPS: Final = 1_000_000
_ARRAY: Final = 8192
_LONGEST_EXTENT: Final = 127
_MOST_TRIPS: Final = 32_000
_MARGIN: Final = 256
_TAME: Final = bytes([*range(0x38, 0x48), 0, 1, 2, 3, 0xB8, 0xBF, 0xC0, 0xC1] * 11)[:256]


class _HasAChoice(Exception):
    """The source might do something else, so one run of it shows nothing."""


def _refuse(choice: Choice) -> int:
    raise _HasAChoice


def shows_difference(setting: Setting, arguments: list[object]) -> bool:
    """Whether on these arguments the source has just one behaviour, and the target another."""
    source, target = setting.source.function, setting.target.function
    if any(each.opcode in (op.PTRTOINT, op.PTRTOADDR) for each in setting.source.instructions):
        return False  # The interpreter's addresses are only one choice among many.
    if SPARE_BITS in setting.approximations:
        return False  # LangRef leaves these open, and the interpreter settles them without asking.
    try:
        expected = run(source.module, source, arguments, chooser=_refuse, limits=Limits(steps=_STEPS))
    except (MidendError, _HasAChoice):
        return False
    try:
        found = run(target.module, target, arguments, limits=Limits(steps=_STEPS))
    except MidendError as error:
        return isinstance(error, UndefinedBehaviour)
    if (expected.output, expected.exit_status) != (found.output, found.exit_status):
        return True
    return _differs(expected.value, found.value)


class Runs:
    """Random runs, which go round a loop more often than unrolling can."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._reached: set[Block] = set()

    def coverage(self) -> str:
        """A remark on the blocks of the target that no run came to."""
        names = Names(self._setting.target.function)
        blocks = [names.of(block) for block in self._setting.target.blocks if block not in self._reached]
        if not self._reached:
            return "; it could not be run"
        return (
            f"; no run reached {', '.join(blocks[:4])}{' and others' * (len(blocks) > 4)}"
            if blocks
            else "; runs reached every block"
        )

    def refute(self, end: float) -> Result | None:
        setting = self._setting
        source, target = setting.source.function, setting.target.function
        if SPARE_BITS in setting.approximations:
            return None
        for each in setting.source.instructions + setting.target.instructions:
            # A callee's faults would be charged to its caller.
            if isinstance(each, Call) and not (each.called_function and each.called_function.is_declaration):
                return None
        original, twin = (each.module.functions.get(source.name) for each in (source, target))
        if original is None or twin is None:
            return None
        before, after = Program(source.module, {original: source}), Program(target.module, {twin: target})
        depth = max([cycle.depth for cycle in setting.source.cycles.values()], default=0)
        for seed in range(_TRIALS if source.arguments else 1):
            scenario, steps = _scenario(original, seed, _may_overlap(setting), depth)
            baseline = Baseline(before, [], [original], steps if source.arguments else _LONG_STEPS)
            try:
                baseline.add(scenario)
                mismatch = baseline.check(after)
            except MidendError:
                return None
            if mismatch is not None and mismatch.is_certain:
                names, values = Names(source), mismatch.scenario.calls[0][1]
                inputs = [
                    f"{each.type} {names.of(each)} = {value}" for each, value in zip(source.arguments, values)
                ]
                example = Counterexample(inputs, [], [], True)
                return Result(source.name, Verdict.COUNTEREXAMPLE, mismatch.problem, counterexample=example)
            self._reached |= after.code(twin).reached() if baseline.runs else set()
            if time.monotonic() > end:
                break
        return None


def _may_overlap(setting: Setting) -> bool:
    """The interpreter ignores what metadata says is apart, so such a function gets a buffer for each pointer."""
    accesses = [each for each in setting.source.instructions if unmodelled_metadata(each)]
    if any(kind != "tbaa" for each in accesses for kind in unmodelled_metadata(each)):
        return False
    tags = {tag_of(each) for each in accesses}
    return not any(are_apart(first, second) for first in tags for second in tags)


def _scenario(function: Function, seed: int, may_overlap: bool, depth: int) -> tuple[Scenario, int]:
    """With the steps that it may take. Most are like a kernel's tests: sizes around a vector's, on arrays that fit."""
    scenario, source = Scenario(seed, [function]), random.Random(seed)
    values = scenario.calls[0][1]
    sizes = [each.index for each in function.arguments if each.type.is_int and each.type.width > 9]
    pointers = [each for each in function.arguments if each.type.is_pointer]
    if seed % 4 == 3 and may_overlap:
        return scenario, _TRIAL_STEPS
    for index in sizes:
        values[index] = source.randint(0, source.choice([5, 9, 20, 70, 140]))
    length, steps = _ARRAY, _TRIAL_STEPS if pointers else _LONG_STEPS
    if sizes and depth > 1 and seed >= _SHORT_TRIALS and seed % 4 == 0:
        extents = _extents(source, len(sizes), depth, seed // 4)
        for index, extent in zip(sizes, extents):
            values[index] = extent
        length, steps = _ARRAY + 8 * max(extents) ** 2, _LONG_STEPS
    elif sizes and seed % 8 == 6:
        # A count at which a byte has wrapped; or, where no array limits it, a half word.
        values[source.choice(sizes)] = source.randint(256, 300) + (
            0 if pointers or seed % 16 > 8 else 1 << 16
        )
    shares = may_overlap and seed % 2
    # With nothing before an array, a step back from its start shows.
    margin = 0 if seed % 8 == 2 else _MARGIN
    for pointer in pointers:
        if pointer.attributes.noalias or not shares:
            scenario.contents.append(_contents(source, length))
            values[pointer.index] = BufferOffset(len(scenario.contents) - 1, margin)
        else:
            values[pointer.index] = BufferOffset(0, _MARGIN + source.choice([4, 8]) * source.randint(-3, 3))
    scenario.contents[0] = _contents(source, length)
    return scenario, steps


def _extents(source: random.Random, count: int, depth: int, turn: int) -> list[int]:
    """Sizes for a nest, each long in its turn. One short of a power of two visits every tail, and the power none."""
    extents = [1 if index == turn % count else source.choice([1, 3, 7]) for index in range(count)]
    longest = _LONGEST_EXTENT >> turn // count % 3
    # Loops that have no size of their own may go by the longest.
    while math.prod(extents) * longest ** max(depth - count + 1, 1) > _MOST_TRIPS and longest > 1:
        longest >>= 1
    extents[turn % count] = longest
    return [each + 1 for each in extents] if source.random() < 0.3 else extents


def _contents(source: random.Random, length: int) -> bytes:
    """Small numbers, which as floats are no NaN."""
    return source.randbytes(length).translate(_TAME)


def _differs(expected: object, found: object) -> bool:
    if isinstance(expected, list) and isinstance(found, list):
        return any(map(_differs, expected, found))
    if isinstance(expected, (int, float)) and isinstance(found, (int, float)):
        return repr(expected) != repr(found)
    return isinstance(expected, (int, float)) and isinstance(found, Poison)
