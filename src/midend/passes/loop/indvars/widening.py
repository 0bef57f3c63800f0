"""Widening counters, so that they need not be extended on every trip.

A narrow value gets a wide twin, made by the same operation on wide operands. The twin's truncation is always the
narrow value. The twin is also its extension if a flag says so (where the flag is broken the narrow value is poison,
and anything may stand for it) or if scalar evolution proves so at the use. Such extensions and comparisons take
the twin; every other user takes its truncation.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.evolution.evolution import ScalarEvolution, scalar_evolution
from midend.analysis.evolution.expression import Expression
from midend.cfg.loops import Loop, loops
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.builder import Builder
from midend.ir.constants import ConstantInt, const_int
from midend.ir.deletion import erase_if_dead, erase_together
from midend.ir.flags import DISJOINT, NNEG, NSW, NUW
from midend.ir.function import Function
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Compare, Phi
from midend.ir.reporting import PASSED, count, remark
from midend.ir.types import Type
from midend.ir.value import Value
from midend.passes.loop.indvars.plan import latch_of, preheader_of
from midend.support.budget import Budget

_LARGEST_FAMILY: Final = 256
_LONGEST_INCREMENT: Final = Budget("indvars.widening: longest increment", 16)


@final
class _Operand:
    """A wide operand: the twin of a narrow value, or else its extension."""

    def __init__(self, value: Value, twin: _Twin | None, signed: bool) -> None:
        self.value = value
        self.twin = twin
        self.signed = signed


@final
class _Twin:
    def __init__(self, narrow: Instruction, type: Type, signed: bool, expression: Expression) -> None:
        self.narrow = narrow
        self.type = type
        # The extension that the counter is widened for, and whether the twin is known to be that extension.
        self.signed = signed
        self.is_extension = False
        self.expression = expression
        self.operands: list[_Operand] = []
        self.flags = 0
        self.is_needed = False
        self.wide: Instruction | None = None


def widen_counters(function: Function, nest: list[Loop]) -> None:
    with scalar_evolution(function) as evolution:
        planner = _Planner(evolution)
        for loop in nest:
            for phi in loop.header.phis():
                # Not a single bit: comparisons are replaced, so none may be an operand of a twin.
                if phi.type.is_int and phi.type.width > 1:
                    planner.consider(loop, phi)
        planner.plan_comparisons()
    if planner.extensions:
        _Widener(function).commit(planner)


def _is_widenable(instruction: Instruction) -> bool:
    """Whether the low bits of the result depend on the low bits of the operands alone."""
    opcode = instruction.opcode
    if opcode == op.SHL:
        amount = instruction.operands[1]
        return isinstance(amount, ConstantInt) and amount.value < amount.type.width
    if opcode == op.PHI:
        return len(instruction.operands) == 1
    return op.ROWS[opcode].is_ring or (opcode == op.OR and instruction.flags & DISJOINT != 0)


def _promises(instruction: Instruction, signed: bool) -> bool:
    return instruction.opcode == op.PHI or instruction.flags & (DISJOINT | (NSW if signed else NUW)) != 0


def _increment_chain(loop: Loop, phi: Phi) -> list[Instruction]:
    """The additions of invariants that lead from a phi to its next value, in order; empty if there is more to it."""
    chain: list[Instruction] = []
    value = phi.value_from(latch_of(loop))
    while value is not phi:
        if not isinstance(value, Instruction) or not _LONGEST_INCREMENT.has_room(len(chain)):
            return []
        if value.opcode not in (op.ADD, op.SUB, op.OR) or not _is_widenable(value):
            return []
        chain.append(value)
        carried = 1 if value.opcode != op.SUB and loop.is_invariant(value.operands[0]) else 0
        if not loop.is_invariant(value.operands[1 - carried]):
            return []
        value = value.operands[carried]
    return chain[::-1]


@final
class _Planner:
    def __init__(self, evolution: ScalarEvolution) -> None:
        self.evolution = evolution
        self.algebra = evolution.algebra
        # In an order in which operands come first, but for those of header phis.
        self.twins: dict[Value, _Twin] = {}
        self.extensions: list[tuple[Instruction, _Twin]] = []
        self.comparisons: list[tuple[Compare, int, list[_Operand]]] = []

    def consider(self, loop: Loop, phi: Phi) -> None:
        family = [phi, *_increment_chain(loop, phi)]
        chain = family[1:]
        extensions: list[Instruction] = []
        seen: dict[Value, bool] = dict.fromkeys(family, True)
        for member in family if chain else []:
            for user in instruction_users(member):
                if user.opcode == op.SEXT or user.opcode == op.ZEXT:
                    if self.evolution.function.layout.is_native_width(user.type.width):
                        extensions.append(user)
                elif _is_widenable(user) and user not in seen and len(family) < _LARGEST_FAMILY:
                    seen[user] = True
                    family.append(user)
        inside = [each for each in extensions if loop.contains(each.block)]
        if not inside:
            return
        type = inside[0].type
        for extension in inside:
            type = extension.type if extension.type.width > type.width else type
        signed = any(each.opcode == op.SEXT and each.type is type for each in inside)
        if self._add_counter(loop, phi, chain, type, signed) or self._add_counter(
            loop, phi, chain, type, not signed
        ):
            self._add_family(family, extensions, type)

    def _add_counter(self, loop: Loop, phi: Phi, chain: list[Instruction], type: Type, signed: bool) -> bool:
        algebra = self.algebra
        if self.evolution.expression(phi).loop is not loop or any(link in self.twins for link in chain):
            return False
        is_promised = all(_promises(link, signed) for link in chain)
        steps: list[Expression] = []
        for link in chain:
            for operand in link.operands:
                if loop.is_invariant(operand):
                    step = self._extension(operand, link, type, self._view(link, operand, signed))
                    steps.append(algebra.negate(step) if link.opcode == op.SUB else step)
        preheader = preheader_of(loop)
        start = self._operand(phi.value_from(preheader), preheader.terminator, type, signed)
        first = self._extension(start.value, preheader.terminator, type, signed)
        twin = _Twin(phi, type, signed, algebra.recurrence([first, algebra.sum(steps)], loop))
        if not is_promised and not self._is_extension_at(twin, signed, phi):
            return False
        twin.is_extension = True
        self.twins[phi] = last = twin
        for link in chain:
            last = self._add_operation(link, type, signed, last.narrow)
        twin.operands = [start, _Operand(last.narrow, last, signed)]
        return True

    def _view(self, user: Instruction, operand: Value, signed: bool) -> bool:
        """How to extend an operand. Without a promise, a constant with the top bit set is a step down."""
        return signed or (isinstance(operand, ConstantInt) and not _promises(user, False))

    def _extension(self, value: Value, at: Instruction, type: Type, signed: bool) -> Expression:
        return self.algebra.extend(self.evolution.expression(value, at.block), type.width, signed)

    def _is_extension_at(self, twin: _Twin, signed: bool, at: Instruction) -> bool:
        if twin.is_extension and twin.signed == signed:
            return True
        narrow = self.evolution.expression(twin.narrow, at.block)
        scope = self.evolution.scope(at)
        if twin.is_extension:
            return scope.is_non_negative(narrow)
        loop = loops(self.evolution.function).loop_of(twin.narrow.block)
        is_visible = twin.narrow.opcode != op.PHI or twin.narrow is at
        if not is_visible or loop is None or not loop.contains(at.block):
            return False
        return scope.is_extension(twin.expression, narrow, signed)

    def _operand(self, value: Value, at: Instruction, type: Type, signed: bool) -> _Operand:
        """An operand that is the extension of the value."""
        twin = self.twins.get(value)
        if twin is not None and twin.type is type and self._is_extension_at(twin, signed, at):
            return _Operand(value, twin, signed)
        return _Operand(value, None, signed)

    def _add_operation(self, narrow: Instruction, type: Type, signed: bool, carried: Value | None) -> _Twin:
        """In an increment, all but the `carried` operand must be true extensions, as the stride was taken to be."""
        operands: list[_Operand] = []
        parts: list[Expression] = []
        is_exact = _promises(narrow, signed)
        for value in narrow.operands:
            source = self.twins.get(value)
            if carried is not None and value is not carried:
                operands.append(self._operand(value, narrow, type, self._view(narrow, value, signed)))
                parts.append(self._extension(value, narrow, type, operands[-1].signed))
            elif source is not None and source.type is type:
                is_exact = is_exact and self._is_extension_at(source, signed, narrow)
                operands.append(_Operand(value, source, signed))
                parts.append(source.expression)
            else:
                operands.append(_Operand(value, None, self._view(narrow, value, signed)))
                parts.append(self._extension(value, narrow, type, operands[-1].signed))
        twin = self.twins[narrow] = _Twin(narrow, type, signed, self._apply(narrow.opcode, parts))
        twin.operands = operands
        twin.is_extension = is_exact
        if is_exact and narrow.opcode != op.PHI:
            twin.flags = NSW if signed else NSW | NUW
        elif not is_exact and narrow.opcode != op.PHI:
            twin.is_extension = self._is_extension_at(twin, signed, narrow)
        return twin

    def _apply(self, opcode: int, parts: list[Expression]) -> Expression:
        if opcode == op.SUB:
            return self.algebra.subtract(parts[0], parts[1])
        if opcode == op.SHL:
            return self.algebra.scale(parts[0], 1 << parts[1].constant)
        return self.algebra.product(parts) if opcode == op.MUL else self.algebra.sum(parts)

    def _add_family(self, family: list[Instruction], extensions: list[Instruction], type: Type) -> None:
        for member in family:
            sources = [self.twins[each] for each in member.operands if each in self.twins]
            if member not in self.twins and sources and all(each.type is type for each in sources):
                if self._is_worth_a_twin(member, sources):
                    signed = sources[0].signed
                    if not _promises(member, signed) and _promises(member, not signed):
                        if all(self._is_extension_at(each, not signed, member) for each in sources):
                            signed = not signed
                    self._add_operation(member, type, signed, None)
        for extension in extensions:
            twin = self.twins.get(extension.operands[0])
            if twin is not None and extension.type.width <= twin.type.width:
                # With `nneg` the two extensions are the same, or else it is poison.
                either = extension.flags & NNEG != 0 and twin.is_extension
                if either or self._is_extension_at(twin, extension.opcode == op.SEXT, extension):
                    self.extensions.append((extension, twin))
                    _need(twin)

    def _is_worth_a_twin(self, member: Instruction, sources: list[_Twin]) -> bool:
        """Not if another operand would have to be extended in the same loop, or if the twin's expression is foreign."""
        forest = loops(self.evolution.function)
        loop = forest.loop_of(member.block)
        if member.opcode == op.PHI:
            return sources[0].is_extension and member.block.insertion_point() is not None
        if any(each.narrow.opcode == op.PHI and len(each.operands) == 1 for each in sources):
            return False
        for value in member.operands:
            if value not in self.twins and (loop is None or not loop.is_invariant(value)):
                if value.opcode != op.SEXT and value.opcode != op.ZEXT:
                    return False
        return sum(each.expression.size for each in sources) < _LARGEST_FAMILY // 4

    def plan_comparisons(self) -> None:
        seen: dict[Value, bool] = {}
        for twin in self.twins.values():
            if twin.is_needed:
                is_truncated = self._needs_truncation(twin)
                for user in instruction_users(twin.narrow):
                    if isinstance(user, Compare) and user not in seen:
                        seen[user] = True
                        self._plan_comparison(user, twin, is_truncated)

    def _plan_comparison(self, test: Compare, twin: _Twin, is_truncated: bool) -> None:
        predicate = test.predicate
        # Sign extension keeps both orders, and zero extension only the unsigned one.
        for signed in [True] if predicates.is_signed(predicate) else [twin.signed, not twin.signed]:
            operands = [self._operand(value, test, twin.type, signed) for value in test.operands]
            for operand in operands:
                if operand.twin is not None and not operand.twin.is_needed:
                    operand.twin = None
            if any(operand.twin is twin for operand in operands):
                loop = loops(self.evolution.function).loop_of(test.block)
                costs = [
                    each
                    for each in operands
                    if each.twin is None and not (loop and loop.is_invariant(each.value))
                ]
                if not costs or not is_truncated:
                    self.comparisons.append((test, predicate, operands))
                return

    def _needs_truncation(self, twin: _Twin) -> bool:
        for user in instruction_users(twin.narrow):
            other = self.twins.get(user)
            if user.opcode not in (op.SEXT, op.ZEXT, op.PHI, op.ICMP) and (
                other is None or not other.is_needed
            ):
                return True
        return False


def _need(twin: _Twin) -> None:
    pending = [twin]
    for each in pending:
        if not each.is_needed:
            each.is_needed = True
            pending.extend([operand.twin for operand in each.operands if operand.twin is not None])


@final
class _Widener:
    def __init__(self, function: Function) -> None:
        self.forest = loops(function)
        self._extended: dict[tuple[Value, Type, bool, Instruction], Value] = {}

    def commit(self, planner: _Planner) -> None:
        twins = [twin for twin in planner.twins.values() if twin.is_needed]
        for twin in twins:
            twin.wide = self._make(twin)
        for twin in twins:
            if isinstance(twin.wide, Phi):
                self._fill(twin, twin.wide)
        for test, predicate, operands in planner.comparisons:
            left, right = [self._value(operand, _type_of(operands), test) for operand in operands]
            test.replace_with(Builder(test).compare(predicate, left, right))
        for extension, twin in planner.extensions:
            if not extension.erased:
                assert twin.wide is not None
                extension.replace_with(Builder(extension).cast(op.TRUNC, twin.wide, extension.type))
                count("Number of IV sign/zero extends eliminated")
        truncations = [self._truncate(twin) for twin in twins]
        leftovers = [operand for twin in twins for operand in twin.narrow.operands]
        erase_together([twin.narrow for twin in twins])
        for truncation, twin in zip(truncations, twins):
            if not erase_if_dead(truncation) and twin.wide is not None:
                self._sink(truncation, twin.wide)
        for value in leftovers:
            erase_if_dead(value)

    def _make(self, twin: _Twin) -> Instruction:
        narrow = twin.narrow
        name = narrow.name and narrow.name + ".wide"
        if narrow.opcode == op.PHI:
            if len(narrow.operands) > 1:
                count("Number of indvars widened")
                remark(
                    PASSED,
                    "Widened",
                    narrow.block.terminator,
                    f"widened a counter from {narrow.type} to {twin.type}",
                )
            return Builder(narrow).phi(twin.type, name)
        left, right = [self._value(operand, twin.type, narrow) for operand in twin.operands]
        opcode = op.ADD if narrow.opcode == op.OR else narrow.opcode
        return Builder(narrow).binary(opcode, left, right, twin.flags, name)

    def _fill(self, twin: _Twin, wide: Phi) -> None:
        narrow = twin.narrow
        assert isinstance(narrow, Phi)
        for index, block in enumerate(narrow.blocks):
            operand = [each for each in twin.operands if each.value is narrow.operands[index]][0]
            wide.add_incoming(self._value(operand, twin.type, block.terminator), block)

    def _value(self, operand: _Operand, type: Type, before: Instruction) -> Value:
        if operand.twin is not None:
            assert operand.twin.wide is not None
            return operand.twin.wide
        value, signed = operand.value, operand.signed
        if isinstance(value, ConstantInt):
            return const_int(type, value.signed if signed else value.value)
        if value.opcode == op.ZEXT or (value.opcode == op.SEXT and signed):
            value, signed = value.operands[0], value.opcode == op.SEXT
        loop = self.forest.loop_of(before.block)
        while loop is not None and loop.is_invariant(value) and loop.preheader() is not None:
            before = preheader_of(loop).terminator
            loop = loop.parent
        key = (value, type, signed, before)
        if key not in self._extended:
            self._extended[key] = Builder(before).resize(value, type, signed)
        return self._extended[key]

    def _truncate(self, twin: _Twin) -> Value:
        narrow = twin.narrow
        position = narrow.block.insertion_point() if narrow.opcode == op.PHI else narrow
        assert twin.wide is not None and position is not None
        truncation = Builder(position).cast(op.TRUNC, twin.wide, narrow.type, 0, narrow.name)
        narrow.replace_all_uses_with(truncation)
        return truncation

    def _sink(self, truncation: Value, wide: Instruction) -> None:
        """If only closing phis need the narrow value, truncate after the loop."""
        users = instruction_users(truncation)
        for user in users:
            if user.opcode != op.PHI or len(user.operands) != 1 or user.block.insertion_point() is None:
                return
        for user in users:
            assert isinstance(user, Phi)
            carried = Builder(user).phi(wide.type, user.name and user.name + ".wide")
            carried.add_incoming(wide, user.blocks[0])
            user.replace_with(Builder(user.block.insertion_point()).cast(op.TRUNC, carried, user.type))
        erase_if_dead(truncation)


def _type_of(operands: list[_Operand]) -> Type:
    return [operand.twin.type for operand in operands if operand.twin is not None][0]
