"""Patterns and rules for passes written by users."""

from __future__ import annotations

from midend.analysis.facts.query import Query
from midend.ir.builder import Builder
from midend.ir.deletion import erase_if_dead
from midend.ir.instruction import Instruction
from midend.ir.predicates import name_of
from midend.ir.value import Value
from midend.simplify.rules.match import Match
from midend.simplify.rules.probes import code_of, predicate_of
from midend.simplify.rules.replacement import build, fits
from midend.simplify.rules.rule_set import RuleSet, Variant, variants_of
from midend.simplify.rules.syntax import expand_choices, parse_line


class Pattern:
    """A pattern such as `mul %x, 8`, or a rule such as `mul %x, 8 -> shl %x, 3`."""

    def __init__(self, text: str) -> None:
        lines = expand_choices(text)
        self.rules = [parse_line(line) for line in lines]
        for rule in self.rules:
            # A pattern with too many orders is refused now, not at its first match.
            variants_of(rule, True)
        self._set = RuleSet(lines, True)

    def _variants_for(self, instruction: Instruction) -> list[Variant]:
        return self._set.variants_for(
            code_of(instruction),
            instruction.type,
            instruction.operands,
            instruction.flags,
            predicate_of(instruction),
        )

    def _attempt(self, instruction: Instruction, variant: Variant) -> Match | None:
        query = Query(instruction.function.layout, True, True, instruction)
        match = Match(query, instruction.type, len(variant.rule.names))
        if match.root(variant.source, instruction.operands, instruction.flags, predicate_of(instruction)):
            return match if match.holds(variant.rule.condition) else None
        return None

    def bindings(self, instruction: Instruction) -> dict[str, Value | str] | None:
        """What each name stands for, in the order of first mention; None if the instruction does not match."""
        for variant in self._variants_for(instruction):
            match = self._attempt(instruction, variant)
            if match is not None:
                return {
                    name: name_of(match.numbers[slot]) if name.startswith("P") else match.values[slot]
                    for slot, name in enumerate(variant.rule.names)
                }
        return None

    def apply(self, instruction: Instruction) -> Value | None:
        """Replace the instruction if the rule matches it, whatever that costs; gives the replacement."""
        for variant in self._variants_for(instruction):
            target = variant.rule.target
            match = None if target is None else self._attempt(instruction, variant)
            if target is not None and match is not None and fits(target, instruction.type, match):
                operands = instruction.operands.copy()
                replacement = build(target, instruction.type, match, Builder(before=instruction))
                instruction.replace_with(replacement)
                for operand in operands:
                    if operand is not replacement:
                        erase_if_dead(operand)
                return replacement
        return None
