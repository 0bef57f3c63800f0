"""`print<scalar-evolution>`, in LLVM's format.

Expressions carry no flags. The `<nuw>` and `<nsw>` shown on a recurrence are what holds where its instruction stands.
"""

from __future__ import annotations

from midend.analysis.evolution.evolution import ScalarEvolution, scalar_evolution
from midend.analysis.evolution.expression import CONSTANT, Expression, NoAnswer
from midend.analysis.evolution.iteration import is_computable
from midend.analysis.evolution.points import has_expression
from midend.cfg.dominators import dominators
from midend.cfg.loops import Loop, loops
from midend.ir import opcodes as op
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.support.integers import mask, to_decimal, to_signed
from midend.text.printer import print_instruction
from midend.text.printing.names import Names


def describe(function: Function) -> str:
    evolution = scalar_evolution(function)
    names = Names(function)
    lines = [
        f"Printing analysis 'Scalar Evolution Analysis' for function '{function.name}':",
        f"Classifying expressions for: {names.of(function)}",
    ]
    tree = dominators(function)
    for instruction in function.instructions:
        if has_expression(instruction) and instruction.opcode != op.ICMP and instruction.opcode != op.FCMP:
            if tree.is_reachable(instruction.block):
                lines.append("  " + print_instruction(instruction, names).strip())
                lines.append("  -->  " + _classify(evolution, instruction, names))
    lines.append(f"Determining loop execution counts for: {names.of(function)}")
    for top in reversed(loops(function).top_level):
        for loop in _inner_first(top):
            lines.extend(_describe_loop(evolution, loop, names))
    return "\n".join(lines) + "\n"


def _inner_first(top: Loop) -> list[Loop]:
    order: list[Loop] = []
    pending = [top]
    while pending:
        order.append(pending.pop())
        pending.extend(order[-1].children)
    return order[::-1]


def _classify(evolution: ScalarEvolution, instruction: Instruction, names: Names) -> str:
    expression = evolution.expression(instruction)
    text = expression.text(names)
    if expression.loop is not None:
        flags = "".join(
            f"<n{letter}w>"
            for letter in "us"
            if _keeps_in_range(evolution, expression, letter == "s", instruction)
        )
        head, _, tail = text.rpartition("}<")
        text = f"{head}}}{flags}<{tail}"
    for letter in "US":
        low, high = evolution.bounds(expression, letter == "S", instruction)
        text += f" {letter}: {_range_text(low, high, expression.width)}"
    loop = loops(instruction.function).loop_of(instruction.block)
    if loop is None:
        return text
    final = evolution.value_after(instruction, loop)
    text += "\t\tExits: " + ("<<Unknown>>" if isinstance(final, NoAnswer) else final.text(names))
    related: list[Loop] = []
    outer: Loop | None = loop
    while outer is not None:
        related.append(outer)
        outer = outer.parent
    dispositions = [
        f"{names.of(each.header)}: {_disposition(expression, each)}" for each in related + loop.nest()[1:]
    ]
    return text + "\t\tLoopDispositions: { " + ", ".join(dispositions) + " }"


def _keeps_in_range(
    evolution: ScalarEvolution, recurrence: Expression, signed: bool, at: Instruction
) -> bool:
    # To LLVM, a falling counter wraps as unsigned on every trip.
    if not recurrence.is_affine or not evolution.cannot_wrap(recurrence, signed, at):
        return False
    return signed or evolution.bounds(recurrence.operands[1], True, at)[0] >= 0


def _range_text(low: int, high: int, width: int) -> str:
    if high - low == mask(width):
        return "full-set"
    lower, upper = [to_decimal(to_signed(bound & mask(width), width)) for bound in (low, high + 1)]
    return f"[{lower},{upper})"


def _disposition(expression: Expression, loop: Loop) -> str:
    if expression.is_invariant(loop):
        return "Invariant"
    return "Computable" if is_computable(expression, loop) else "Variant"


def _count_text(count: Expression | NoAnswer | None, names: Names) -> str:
    if not isinstance(count, Expression):
        return "***COULDNOTCOMPUTE***"
    return f"{count.type} {count.text(names)}" if count.kind == CONSTANT else count.text(names)


def _describe_loop(evolution: ScalarEvolution, loop: Loop, names: Names) -> list[str]:
    counts = evolution.counts(loop)
    bound = evolution.upper_bound(loop)
    prefix = f"Loop {names.of(loop.header)}: "
    several = "" if len(counts.exits) == 1 else "<multiple exits> "
    listed = counts.exits if len(counts.exits) > 1 else []
    if isinstance(counts.exact, NoAnswer):
        lines = [f"{prefix}{several}Unpredictable backedge-taken count."]
    else:
        lines = [f"{prefix}{several}backedge-taken count is {_count_text(counts.exact, names)}"]
    for each in listed:
        lines.append(f"  exit count for {names.of(each.exiting)[1:]}: {_count_text(each.exact, names)}")
    if isinstance(bound, NoAnswer):
        lines.append(prefix + "Unpredictable constant max backedge-taken count. ")
        lines.append(f"{prefix}{several}Unpredictable symbolic max backedge-taken count. ")
    else:
        limit = evolution.algebra.constant(
            max(bound.expression.width, bound.constant.bit_length()), bound.constant
        )
        lines.append(f"{prefix}constant max backedge-taken count is {_count_text(limit, names)}")
        lines.append(f"{prefix}symbolic max backedge-taken count is {_count_text(bound.expression, names)}")
    for each in listed:
        lines.append(
            f"  symbolic max exit count for {names.of(each.exiting)[1:]}: {_count_text(each.maximum, names)}"
        )
    if isinstance(counts.exact, Expression):
        lines.append(f"{prefix}Trip multiple is {evolution.trip_multiple(loop)}")
    return lines
