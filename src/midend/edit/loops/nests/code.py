"""Building structured code. What cannot trap is put outside every loop and branch that it does not depend on."""

from __future__ import annotations

from collections.abc import Callable
from typing import final

from midend.analysis.dependence.polynomials import TRIP, Polynomial, Symbol
from midend.edit.lanes import broadcast
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.builder import Builder
from midend.ir.constants import Constant, aggregate, as_int, const_int, is_zero
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.loop_identity import set_loop_identity
from midend.ir.metadata import MetadataNode
from midend.ir.types import I64, Type, vector_type
from midend.ir.value import Value


@final
class Frame:
    """A loop's body, an arm of a branch, or all the code. Its `block` is where it has got to."""

    def __init__(self, block: Block) -> None:
        self.first = block
        self.block = block
        self.made: dict[object, Value] = {}


@final
class Code:
    def __init__(self, start: Block) -> None:
        self.function = start.function
        self.frames = [Frame(start)]
        self.blocks = [start]
        self.location: MetadataNode | None = None
        # Parameters, and the trips of the loops that are open.
        self.symbols: dict[Symbol, Value] = {}
        self._depths: dict[Block, int] = {}

    @property
    def block(self) -> Block:
        return self.frames[-1].block

    def at(self, depth: int) -> Builder:
        block = self.frames[depth].block
        is_open = depth == len(self.frames) - 1
        builder = Builder(at_end=block) if is_open else Builder(before=block.terminator)
        builder.location = self.location
        return builder

    def here(self) -> Builder:
        return self.at(len(self.frames) - 1)

    def depth_for(self, operands: list[Value]) -> int:
        depth = 0
        for operand in operands:
            if isinstance(operand, Instruction):
                depth = max(depth, self._depths.get(operand.block, 0))
        return depth

    def once(self, what: object, operands: list[Value], make: Callable[[Builder], Value]) -> Value:
        depth = self.depth_for(operands)
        made = self.frames[depth].made
        key = (what, tuple(operands))
        if key not in made:
            made[key] = make(self.at(depth))
        return made[key]

    def add(self, left: Value, right: Value) -> Value:
        first, second = as_int(left), as_int(right)
        if first is not None and second is not None:
            return const_int(left.type, first.value + second.value)
        if is_zero(left) or is_zero(right):
            return left if is_zero(right) else right
        return self.binary(op.ADD, left, right)

    def plus(self, value: Value, amount: int) -> Value:
        return self.add(value, const_int(value.type, amount))

    def multiply(self, left: Value, right: Value) -> Value:
        first, second = as_int(left), as_int(right)
        if first is not None:
            return (
                self.multiply(right, left)
                if second is None
                else const_int(left.type, first.value * second.value)
            )
        return left if second is not None and second.value == 1 else self.binary(op.MUL, left, right)

    def binary(self, opcode: int, left: Value, right: Value) -> Value:
        return self.once(opcode, [left, right], lambda builder: builder.binary(opcode, left, right))

    def compare(self, predicate: int, left: Value, right: Value | int) -> Value:
        other = const_int(left.type, right) if isinstance(right, int) else right
        return self.once(("compare", predicate), [left, other], lambda at: at.compare(predicate, left, other))

    def resize(self, value: Value, type: Type, signed: bool = False) -> Value:
        constant = as_int(value)
        if constant is not None:
            return const_int(type, constant.signed if signed else constant.value)
        return self.once((type, signed), [value], lambda builder: builder.resize(value, type, signed))

    def offset(self, base: Value, amount: Value) -> Value:
        return (
            base
            if is_zero(amount)
            else self.once("offset", [base, amount], lambda at: at.offset(base, amount))
        )

    def splat(self, value: Value, lanes: int) -> Value:
        return self.once(("splat", lanes), [value], lambda builder: broadcast(builder, value, lanes))

    def lane(self, vector: Value, index: int) -> Value:
        return self.once(("lane", index), [vector], lambda builder: builder.extract_element(vector, index))

    def _terms(self, polynomial: Polynomial) -> list[Value]:
        """Its terms, those that change least often first; the constant is last."""
        fixed: Value = const_int(I64, 0)
        for monomial, coefficient in polynomial.terms.items():
            if monomial and all(symbol.kind != TRIP for symbol in monomial):
                term = self.symbols[monomial[0]]
                for symbol in monomial[1:]:
                    term = self.multiply(term, self.symbols[symbol])
                fixed = self.add(fixed, self.multiply(term, const_int(I64, coefficient)))
        steps = [
            self.multiply(self.symbols[trip], self.number(polynomial.coefficient(trip)))
            for trip in polynomial.symbols(TRIP)
        ]
        steps.sort(key=lambda step: self.depth_for([step]))
        return [fixed, *steps, const_int(I64, polynomial.constant)]

    def number(self, polynomial: Polynomial) -> Value:
        total: Value = const_int(I64, 0)
        for term in self._terms(polynomial):
            total = self.add(total, term)
        return total

    def address(self, base: Value, polynomial: Polynomial) -> Value:
        for term in self._terms(polynomial):
            base = self.offset(base, term)
        return base

    def _new_block(self, name: str, depth: int, after: Block) -> Block:
        block = self.function.add_block(name, after)
        self._depths[block] = depth
        self.blocks.append(block)
        return block

    def leave_unless(self, condition: Value, target: Block) -> None:
        """The caller gives the phis of `target` their entries."""
        following = self._new_block("", len(self.frames) - 1, self.block)
        self.here().branch_if(condition, following, target)
        self.frames[-1].block = following

    def begin_if(self, condition: Value) -> None:
        depth = len(self.frames)
        arm = self._new_block("", depth, self.block)
        self.here().branch_if(condition, arm, self._new_block("", depth - 1, arm))
        self.frames.append(Frame(arm))

    def end_if(self, taken: list[Value], skipped: list[Value]) -> list[Value]:
        fork = self.frames[-2].block
        join, last = fork.successors[1], self.block
        self.here().branch(join)
        self.frames.pop()
        self.frames[-1].block = join
        return [self._phi(join, [(new, last), (old, fork)]) for new, old in zip(taken, skipped)]

    def begin_loop(self, name: str = "") -> int:
        """Gives the depth of its body."""
        header = self._new_block(name, len(self.frames), self.block)
        self.here().branch(header)
        self.frames.append(Frame(header))
        return len(self.frames) - 1

    def loop_phi(self, depth: int, first: Value) -> Phi:
        """Its next value is given to `end_loop`."""
        return self._phi(self.frames[depth].first, [(first, self.frames[depth - 1].block)])

    def end_loop(
        self,
        repeats: Value,
        following: dict[Phi, Value],
        results: list[Value],
        identity: MetadataNode | None = None,
    ) -> list[Value]:
        """Gives the results as they are after it."""
        latch = self.block
        after = self._new_block("", len(self.frames) - 2, latch)
        set_loop_identity(self.here().branch_if(repeats, self.frames[-1].first, after), identity)
        for phi, value in following.items():
            phi.add_incoming(value, latch)
        self.frames.pop()
        self.frames[-1].block = after
        return [self._phi(after, [(value, latch)]) for value in results]

    def _phi(self, block: Block, entries: list[tuple[Value, Block]]) -> Phi:
        phi = Builder(at_end=block).phi(entries[0][0].type)
        for value, source in entries:
            phi.add_incoming(value, source)
        return phi


def lane_numbers(type: Type, lanes: int) -> Constant:
    return aggregate(vector_type(type, lanes), [const_int(type, lane) for lane in range(lanes)])
