"""The order, loops and live values of a function.

The validator works these out for itself, so that a bug in an analysis cannot hide behind the same bug here.
"""

from dataclasses import dataclass, field

from midend.ir.block import Block
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi
from midend.ir.value import Value


@dataclass(eq=False)
class Cycle:
    """A natural loop."""

    header: Block
    blocks: dict[Block, None]
    instructions: list[Instruction] = field(default_factory=list)
    parent: "Cycle | None" = None

    def defines(self, value: Value) -> bool:
        return isinstance(value, Instruction) and value.block in self.blocks

    @property
    def depth(self) -> int:
        return 1 if self.parent is None else self.parent.depth + 1

    def must_end(self, surely: bool) -> bool:
        """Whether it is undefined behaviour to stay in it for ever with no event: by all its back edges, or by some."""
        function = self.header.function
        if function.stated.mustprogress or function.stated.willreturn:
            return True
        latches = [block for block in self.header.predecessors if block in self.blocks]
        promised = (all if surely else any)(map(_promises_progress, latches))
        return promised or (self.parent is not None and self.parent.must_end(surely))


def _promises_progress(latch: Block) -> bool:
    node = latch.terminator.get_metadata("llvm.loop")
    properties = [] if node is None else [node.node(index) for index in range(1, len(node.operands))]
    return any(each is not None and each.string(0) == "llvm.loop.mustprogress" for each in properties)


class Flow:
    """Only reachable blocks count. `position` numbers the instructions in reverse post-order."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.blocks = _reverse_post_order(function.entry)
        self.instructions = [instruction for block in self.blocks for instruction in block.instructions]
        self.position: dict[Value, int] = {each: index for index, each in enumerate(self.instructions)}
        self.phis = {block: block.phis() for block in self.blocks}
        self.is_reducible = True
        self._rank = {block: index for index, block in enumerate(self.blocks)}
        self.cycles = self._find_cycles()
        self._live: dict[Block, int] = {}

    def goes_back(self, block: Block, successor: Block) -> bool:
        return self._rank[successor] <= self._rank[block]

    def depth(self, block: Block) -> int:
        return sum([block in cycle.blocks for cycle in self.cycles.values()])

    def _find_cycles(self) -> dict[Block, Cycle]:
        cycles: dict[Block, Cycle] = {}
        innermost: dict[Block, Cycle] = {}
        for header in self.blocks:
            pending = [
                each for each in header.predecessors if each in self._rank and self.goes_back(each, header)
            ]
            if not pending:
                continue
            members = {header}
            while pending:
                block = pending.pop()
                if block not in members and block in self._rank:
                    members.add(block)
                    pending += block.predecessors
            self.is_reducible &= self.blocks[0] not in members
            blocks = dict.fromkeys(sorted(members, key=self._rank.__getitem__))
            instructions = [instruction for block in blocks for instruction in block.instructions]
            cycle = cycles[header] = Cycle(header, blocks, instructions, innermost.get(header))
            innermost.update(dict.fromkeys(blocks, cycle))
        return cycles

    def may_be_read(self, value: Value, block: Block) -> bool:
        """Whether a value may be used in the block or after it. What is no instruction always may."""
        if not self._live:
            self._find_live_values()
        position = self.position.get(value)
        return position is None or bool(self._live[block] >> position & 1)

    def _find_live_values(self) -> None:
        used, defined = dict.fromkeys(self.blocks, 0), dict.fromkeys(self.blocks, 0)
        for instruction, position in zip(self.instructions, range(len(self.instructions))):
            defined[instruction.block] |= 1 << position
            for index, operand in enumerate(instruction.operands):
                block = instruction.blocks[index] if isinstance(instruction, Phi) else instruction.block
                if operand in self.position and block in used:
                    used[block] |= 1 << self.position[operand]
        changed = True
        while changed:
            changed = False
            for block in reversed(self.blocks):
                live = used[block]
                for successor in block.successors:
                    live |= used[successor] & ~defined[successor]
                changed |= live != used[block]
                used[block] = live
        self._live = {block: used[block] | defined[block] for block in self.blocks}


def _reverse_post_order(entry: Block) -> list[Block]:
    order, seen = [], {entry}
    stack = [(entry, reversed(entry.successors))]
    while stack:
        successor = next((each for each in stack[-1][1] if each not in seen), None)
        if successor is None:
            order.append(stack.pop()[0])
        else:
            seen.add(successor)
            stack.append((successor, reversed(successor.successors)))
    return order[::-1]
