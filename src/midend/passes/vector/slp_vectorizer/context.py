"""What all attempts in one function share: the machine, prices, and the vectors made so far."""

from __future__ import annotations

from typing import Final, final

from midend.analysis.memory.alias import AliasAnalysis
from midend.cfg.dominators import dominators
from midend.cfg.loops import loops
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.constants import ConstantInt
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Load
from midend.ir.types import I1, Type
from midend.ir.value import Value
from midend.support.budget import Budget
from midend.target.code_size import wants_small_code
from midend.target.costs import Cost, instruction_cost, lane_bits
from midend.target.description import Target

_BUNDLES: Final = Budget("bundles tried for each instruction", 4)
_SPARE_BUNDLES: Final = 200
_TRIPS: Final = 8.0
_DEEPEST_LOOP: Final = 6
_NEAREST_SOURCES: Final = 12
_FEW_USES: Final = 3


@final
class Context:
    def __init__(self, function: Function, target: Target, bits: int, size: int) -> None:
        self.function = function
        self.layout = function.layout
        self.target = target
        self.bits = bits
        self.aliases = AliasAnalysis(function)
        self.for_size = wants_small_code(function)
        # The vector that holds some scalars, which may have stayed for other users.
        self.made: dict[object, Value] = {}
        self._size = size + _SPARE_BUNDLES
        self._bundles = 0
        self._loads: dict[Block, dict[object, Load]] = {}

    def may_go_on(self) -> bool:
        """Count one more bundle. The whole function's are limited, so that time stays linear."""
        self._bundles += 1
        return _BUNDLES.allows(self._bundles // self._size)

    def fits_lanes(self, type: Type) -> bool:
        return type is I1 or self.fits_memory(type)

    def fits_memory(self, type: Type) -> bool:
        """Whether a vector of this type lies in memory as an array does."""
        bits = lane_bits(type)
        return bits > 0 and self.layout.bits(type) == bits and self.layout.size(type) * 8 == bits

    def most_lanes(self, type: Type) -> int:
        return self.bits // lane_bits(type)

    def price(self, cost: Cost, block: Block) -> float:
        if self.for_size:
            return cost.instructions
        return cost.weight * self.frequency(block)

    def scalar_price(self, instruction: Instruction) -> float:
        return self.price(instruction_cost(self.target, instruction), instruction.block)

    def frequency(self, block: Block) -> float:
        loop = loops(self.function).loop_of(block)
        return 1.0 if loop is None else _TRIPS ** min(loop.depth, _DEEPEST_LOOP)

    def is_no_later(self, first: Instruction, second: Instruction) -> bool:
        """Whether what is put before `first` can be used by what is afterwards put before `second`."""
        if first.parent is second.parent:
            return first is second or first.comes_before(second)
        return dominators(self.function).dominates(first.block, second.block)

    def is_available(self, value: Value, position: Instruction) -> bool:
        return dominators(self.function).value_dominates(value, position)

    def outside_loops(self, position: Instruction, needed: list[Block]) -> Instruction:
        """Where to compute, in place of `position`, something that cannot trap and uses values of these blocks."""
        loop = loops(self.function).loop_of(position.block)
        while loop is not None:
            entering = loop.entering_block()
            if entering is None or entering.terminator.opcode != op.BR:
                break
            for block in needed:
                if loop.contains(block):
                    return position
            position = entering.terminator
            loop = loops(self.function).loop_of(entering)
        return position

    def source_of(self, value: Value) -> tuple[object, int]:
        """The array or vector that the value mainly comes from, and the place in it, by which to sort lanes."""
        reached = [value]
        for source in reached:
            if isinstance(source, Load):
                address = self.aliases.address(source.pointer)
                return address.origin(), address.offset
            if source.opcode == op.EXTRACTELEMENT:
                index = source.operands[1]
                return source.operands[0], index.value if isinstance(index, ConstantInt) else 0
            if source.opcode != op.PHI and len(reached) < _NEAREST_SOURCES:
                # What all lanes share, such as a factor, has many uses.
                reached += [each for each in source.operands if _has_few_uses(each) and each not in reached]
        return None, 0

    def load_at(self, block: Block, origin: object, offset: int, type: Type) -> Load | None:
        """A plain load of the block from this address. It may be erased, and live on in a vector of `made`."""
        table = self._loads.get(block)
        if table is None:
            table = self._loads[block] = {}
            for instruction in block.instructions:
                if isinstance(instruction, Load) and instruction.is_simple:
                    address = self.aliases.address(instruction.pointer)
                    table[(address.origin(), address.offset, instruction.type)] = instruction
        return table.get((origin, offset, type))


def _has_few_uses(value: Value) -> bool:
    use = value.first_use
    for _ in range(_FEW_USES):
        if use is not None:
            use = use.next
    return use is None and isinstance(value, Instruction)
