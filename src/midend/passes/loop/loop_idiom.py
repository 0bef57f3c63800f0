"""`loop-idiom`: replaces stores that fill or copy an array by one `memset`, `memcpy` or `memmove` before the loop.

The writes of all trips then come first, so the loop must be certain to make every trip, and nothing else in it
may touch those bytes. What is left of the loop is for `loop-deletion`.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.calls.library import may_introduce_call
from midend.analysis.evolution.evolution import scalar_evolution
from midend.analysis.evolution.expression import Expression, NoAnswer
from midend.analysis.evolution.termination import runs_on_every_trip
from midend.analysis.memory.alias import AFTER, AliasAnalysis, Location
from midend.cfg.dominators import dominators
from midend.cfg.loops import Loop
from midend.edit.loops.expander import Expander
from midend.edit.loops.form import CLOSED, SIMPLIFIED, loops_to_optimize
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.constants import Constant, ConstantInt, is_zero, zero
from midend.ir.effects import ACCESSES_MEMORY, WRITES, effects
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Load, Store
from midend.ir.reporting import MISSED, PASSED, count, remark
from midend.ir.schema import metadata as md
from midend.ir.types import I8, PTR, Type
from midend.ir.value import Value
from midend.simplify.fold import load_from_constant
from midend.support.budget import Budget

FORM: Final = SIMPLIFIED | CLOSED

# Each candidate is compared with every access of its loop.
_MOST_CANDIDATES: Final = Budget("loop.loop_idiom: most candidates", 32)
_WIDEST_PATTERN: Final = 64


def run(function: Function) -> None:
    if function.stated.no_builtins or function.stated.null_pointer_is_valid:
        return
    aliases = AliasAnalysis(function)
    for loop in loops_to_optimize(function):
        if loop.is_simplified():
            writes = _candidates(loop)
            if writes:
                _Recognizer(loop, aliases).replace(writes)


@final
class _Write:
    """A store or a `memset` of `size` bytes: all equal to `byte`, or else those that `source` loads."""

    def __init__(
        self, instruction: Instruction, pointer: Value, size: int, byte: Value | None, source: Load | None
    ) -> None:
        self.instruction = instruction
        self.pointer = pointer
        self.size = size
        self.byte = byte
        self.source = source

    @property
    def alignment(self) -> int:
        instruction = self.instruction
        if isinstance(instruction, Call):
            return instruction.attributes.parameter(0).alignment or 1
        assert isinstance(instruction, Store)
        return instruction.alignment


def _candidates(loop: Loop) -> list[_Write]:
    writes: list[_Write] = []
    for block in loop.own_blocks():
        instruction = block.first
        while instruction is not None and _MOST_CANDIDATES.has_room(len(writes)):
            write = _as_write(loop, instruction)
            if write is not None and write.pointer.type is PTR and not loop.is_invariant(write.pointer):
                writes.append(write)
            instruction = instruction.next
    return writes


def _as_write(loop: Loop, instruction: Instruction) -> _Write | None:
    if isinstance(instruction, Call):
        if instruction.intrinsic != "memset" or not is_zero(instruction.operands[3]):
            return None
        length = instruction.operands[2]
        if not isinstance(length, ConstantInt) or not loop.is_invariant(instruction.operands[1]):
            return None
        return _Write(instruction, instruction.operands[0], length.value, instruction.operands[1], None)
    if not isinstance(instruction, Store) or not instruction.is_simple:
        return None
    value = instruction.value
    size = _plain_size(loop.function, value.type)
    if size <= 0 or instruction.get_metadata(md.NONTEMPORAL) is not None:
        return None
    if isinstance(value, Load) and not loop.is_invariant(value):
        is_copy = value.is_simple and value.pointer.type is PTR and loop.forest.loop_of(value.block) is loop
        return _Write(instruction, instruction.pointer, size, None, value) if is_copy else None
    byte = _repeated_byte(loop, value, size)
    return None if byte is None else _Write(instruction, instruction.pointer, size, byte, None)


def _plain_size(function: Function, type: Type) -> int:
    """The size of a type that is nothing but its bytes; else 0."""
    layout = function.layout
    scalar = type.scalar
    if not (scalar.is_int or scalar.is_float or (scalar.is_pointer and layout.is_integral(scalar))):
        return 0
    size = layout.store_size(type)
    return size if layout.bits(type) == 8 * size else 0


def _repeated_byte(loop: Loop, value: Value, size: int) -> Value | None:
    if value.type is I8:
        return value if loop.is_invariant(value) else None
    if is_zero(value):
        return zero(I8)
    if not isinstance(value, Constant) or size > _WIDEST_PATTERN:
        return None
    found = [load_from_constant(value, offset, I8, loop.function.layout) for offset in range(size)]
    first = found[0]
    return first if isinstance(first, ConstantInt) and found.count(first) == size else None


def _untyped(start: Value, extent: int, access: Instruction | None) -> Location:
    """The bytes of all trips. Their type tag does not count, since a loop may give them another type in place."""
    return Location(start, extent, access).untyped()


@final
class _Run:
    """Writes that lie side by side and move by `stride` bytes on each trip. `start` is where the first begins."""

    def __init__(self, write: _Write, start: Expression, stride: int) -> None:
        self.writes = [write]
        self.start = start
        self.stride = stride
        self.size = write.size


@final
class _Recognizer:
    def __init__(self, loop: Loop, aliases: AliasAnalysis) -> None:
        preheader = loop.preheader()
        assert preheader is not None
        self.loop = loop
        self.aliases = aliases
        self.end = preheader.terminator
        self.evolution = scalar_evolution(loop.function)
        self.algebra = self.evolution.algebra

    def replace(self, writes: list[_Write]) -> None:
        runs = self._runs(writes)
        if not runs:
            return
        certain = self.evolution.certain_count(self.loop)
        if isinstance(certain, NoAnswer):
            at = runs[0].writes[0].instruction
            remark(MISSED, "UncertainCount", at, "stores not combined: the loop's trips are not certain")
            return
        backedges = certain.expression
        width = runs[0].start.width
        if backedges.equals(0) or backedges.width > width:
            return
        backedges = (
            self.evolution.extend(backedges, width, False, self.end) if backedges.width < width else backedges
        )
        with Expander(self.loop.function) as expander:
            for each in runs:
                self._replace_run(each, backedges, expander)

    def _walk(self, pointer: Value) -> tuple[Expression, int] | None:
        """Where a pointer starts and how far it moves on each trip."""
        expression = self.evolution.expression(pointer)
        if (
            expression.loop is not self.loop
            or not expression.is_affine
            or not expression.operands[1].is_constant
        ):
            return None
        return expression.operands[0], expression.operands[1].signed

    def _runs(self, writes: list[_Write]) -> list[_Run]:
        """The groups of writes that leave no gap from one trip to the next."""
        tree = dominators(self.loop.function)
        exiting = self.loop.exiting_blocks()
        runs: list[_Run] = []
        for write in writes:
            block = write.instruction.block
            if runs_on_every_trip(self.loop, block) and all(tree.dominates(block, each) for each in exiting):
                walk = self._walk(write.pointer)
                if walk is not None and not any(self._join(each, write, walk[0], walk[1]) for each in runs):
                    runs.append(_Run(write, walk[0], walk[1]))
        return [each for each in runs if each.size == abs(each.stride)]

    def _join(self, group: _Run, write: _Write, start: Expression, stride: int) -> bool:
        if write.byte is None or write.byte is not group.writes[0].byte or stride != group.stride:
            return False
        if group.size + write.size > abs(stride):
            return False
        distance = self._distance(group.start, start)
        if distance == group.size:
            group.writes.append(write)
        elif distance == -write.size:
            group.writes.insert(0, write)
            group.start = start
        else:
            return False
        group.size += write.size
        return True

    def _distance(self, first: Expression, second: Expression) -> int | None:
        if self.algebra.pointer_base(first) is not self.algebra.pointer_base(second):
            return None
        difference = self.algebra.subtract(second, first)
        return difference.signed if difference.is_constant else None

    def _replace_run(self, group: _Run, backedges: Expression, expander: Expander) -> None:
        """The length cannot wrap: a loop that wrote so much would have written at null."""
        first = group.writes[0]
        length = self.algebra.scale(self.algebra.offset(backedges, 1), group.size)
        extent = length.constant if length.is_constant else AFTER
        target = self._lowest_address(group.start, group.stride, backedges, expander)
        if target is None or not expander.can_expand(length, self.end):
            return
        members = [write.instruction for write in group.writes]
        written = _untyped(target, extent, first.instruction if len(members) == 1 else None)
        builder = Builder(before=self.end)
        builder.location = first.instruction.location
        name = "memset" if first.source is None else self._kind_of_copy(group, first.source, written)
        others = members if first.source is None or name == "memcpy" else [*members, first.source]
        if not name or not may_introduce_call(self.loop.function, name):
            return
        if self._is_touched(written, ACCESSES_MEMORY, others):
            remark(
                MISSED, "LoopMayAccessStore", first.instruction, f"no {name}: the loop may use those bytes"
            )
            return
        if first.byte is not None:
            builder.memset(target, first.byte, expander.expand(length, self.end), first.alignment)
        else:
            load = first.source
            walk = None if load is None else self._walk(load.pointer)
            assert load is not None and walk is not None
            origin = self._lowest_address(walk[0], group.stride, backedges, expander)
            if origin is None or self._is_touched(_untyped(origin, extent, load), WRITES, members):
                return
            builder.memcpy(
                target, origin, expander.expand(length, self.end), (first.alignment, load.alignment), name
            )
        remark(
            PASSED, "ProcessLoopStore", first.instruction, f"stores of the loop replaced by a call of {name}"
        )
        count(f"Number of {name} calls formed from loop stores")
        for member in members:
            for operand in member.operands:
                expander.delete_later(operand)
            member.erase()

    def _kind_of_copy(self, group: _Run, load: Load, written: Location) -> str:
        """`memcpy`, `memmove`, or nothing if a trip may read what an earlier one wrote."""
        walk = self._walk(load.pointer)
        if walk is None or walk[1] != group.stride:
            return ""
        if not self.aliases.mod_ref(load, written, self.loop.header):
            return "memcpy"
        ahead = self._distance(group.start, walk[0])
        return "memmove" if ahead is not None and ahead * group.stride > 0 and load.has_one_use() else ""

    def _lowest_address(
        self, start: Expression, stride: int, backedges: Expression, expander: Expander
    ) -> Value | None:
        if stride < 0:
            start = self.algebra.add(start, self.algebra.scale(backedges, stride))
        return expander.expand(start, self.end) if expander.can_expand(start, self.end) else None

    def _is_touched(self, location: Location, access: int, ignored: list[Instruction]) -> bool:
        for block in self.loop.blocks:
            for instruction in block.instructions:
                if effects(instruction) & access and instruction not in ignored:
                    if self.aliases.mod_ref(instruction, location, self.loop.header) & access:
                        return True
        return False
