"""`print<loops>`: the loop forest, in LLVM's format and order."""

from __future__ import annotations

from midend.cfg.loops import Loop, loops
from midend.ir.block import Block
from midend.ir.function import Function
from midend.text.printer import Names


def describe(function: Function) -> str:
    names = Names(function)
    finished = _finishing_times(function)
    lines = [f"Loop info for function '{function.name}':\n"]
    pending = sorted(loops(function).top_level, key=lambda loop: -finished[loop.header])
    while pending:
        loop = pending.pop()
        blocks = sorted(loop.blocks, key=lambda block: -finished[block])
        listing = ",".join([names.of(block) + _roles(loop, block) for block in blocks])
        lines.append(f"{'    ' * (loop.depth - 1)}Loop at depth {loop.depth} containing: {listing}\n")
        pending += sorted(loop.children, key=lambda child: finished[child.header])
    return "".join(lines)


def _roles(loop: Loop, block: Block) -> str:
    header = "<header>" if block is loop.header else ""
    latch = "<latch>" if loop.header in block.successors else ""
    return header + latch + ("<exiting>" if loop.is_exiting(block) else "")


def _finishing_times(function: Function) -> dict[Block, int]:
    """Post-order numbers from a search that takes successors first to last, as LLVM's does."""
    times: dict[Block, int] = {}
    seen: set[Block] = set()
    pending = [(function.entry, False)]
    while pending:
        block, done = pending.pop()
        if done:
            times[block] = len(times)
        elif block not in seen:
            seen.add(block)
            pending.append((block, True))
            pending += [(successor, False) for successor in reversed(block.successors)]
    return times
