"""`print<lazy-value-info>`: the function, with what is known of each value in the blocks where that may differ."""

from midend.analysis.facts.lattice import ANYTHING
from midend.analysis.facts.lazy_ranges import lazy_ranges
from midend.cfg.dominators import dominators
from midend.ir.block import distinct_blocks
from midend.ir.function import Function
from midend.ir.instructions import block_of_use
from midend.ir.types import VOID
from midend.text.printer import Names, print_instruction


def describe(function: Function) -> str:
    ranges = lazy_ranges(function)
    tree = dominators(function)
    names = Names(function)
    lines = [f"LVI for function '{function.name}':"]
    for block in function.blocks:
        if not tree.is_reachable(block):
            continue
        lines.append(names.of(block)[1:] + ":")
        for argument in function.arguments:
            fact = ranges.at(argument, block.first_non_phi())
            if fact is not ANYTHING:
                lines.append(f"; LatticeVal for: '{argument.type} {names.of(argument)}' is: {fact}")
        for instruction in block.instructions:
            text = "  " + print_instruction(instruction, names).strip()
            if instruction.type is not VOID and not instruction.is_terminator:
                later = [each for each in block.successors if tree.dominates(block, each)]
                later += [block_of_use(use) for use in reversed(instruction.uses())]
                for place in distinct_blocks([block, *later]):
                    fact = ranges.at(instruction, place.terminator)
                    lines.append(f"; LatticeVal for: '{text}' in BB: '{names.of(place)}' is: {fact}")
            lines.append(text)
    return "\n".join(lines) + "\n"
