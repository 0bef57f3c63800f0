"""Users' one-line rules. None is applied at an integer width that it has not been proved for."""

from __future__ import annotations

import os

import midend
from midend.ir import reporting
from midend.simplify.rules import terms
from midend.simplify.rules.search import Pattern
from midend.simplify.rules.syntax import read_rule_file, rule_lines
from midend.support.errors import MidendError, PatternError
from midend.testing.rule_instances import FLOAT_TYPES
from midend.testing.rule_proof import prove_rule
from midend.workbench import core
from midend.workbench.editing import editing
from midend.workbench.making import as_seconds
from midend.workbench.passes import function_pass

_USUAL_WIDTHS = frozenset([1, 2, 4, 8, 16, 32, 64])


def _depth(term: terms.Term) -> int:
    return 1 + max(map(_depth, term.operands)) if term.kind == terms.OPERATION else 0


class _ProvedRule:
    def __init__(self, text: str, timeout: float) -> None:
        self.text = text
        self.timeout = timeout
        result = prove_rule(text, sorted(_USUAL_WIDTHS), timeout)
        if result.verdict != "proved":
            raise MidendError(f"the rule `{text}` is not proved\n{result.describe()}")
        self.pattern = Pattern(text)
        self.depth = max(_depth(rule.source) for rule in self.pattern.rules)
        self.verdicts: dict[tuple[core.Type, ...], str] = {}

    def _types_at(self, root: core.Instruction) -> set[core.Type]:
        """Those of all integers that the pattern can reach."""
        level: list[core.Value] = [root]
        reached = set(level)
        for _ in range(self.depth):
            level = [
                each for value in level if isinstance(value, core.Instruction) for each in value.operands
            ]
            reached.update(level)
        return {
            value.type.scalar for value in reached if value.type.scalar.is_int or value.type.scalar.is_float
        }

    def _holds_at(self, root: core.Instruction) -> bool:
        types = tuple(sorted(self._types_at(root), key=lambda type: (type.width, type.text)))
        widths, floats = (
            [each.width for each in types if each.is_int],
            [each for each in types if each.is_float],
        )
        if _USUAL_WIDTHS.issuperset(widths) and set(FLOAT_TYPES).issuperset(floats):
            return True
        if types not in self.verdicts:
            self.verdicts[types] = prove_rule(self.text, widths, self.timeout, floats).verdict
        if self.verdicts[types] != "proved":
            message = f"`{self.text}` is not proved at {', '.join(map(str, types))}"
            reporting.remark(reporting.MISSED, "NotProved", root, f"{message}: {self.verdicts[types]}")
        return self.verdicts[types] == "proved"

    def apply(self, function: core.Function) -> None:
        for each in function.instructions:
            if not each.erased and self.pattern.bindings(each) is not None and self._holds_at(each):
                editing(function)
                self.pattern.apply(each)


def load_rules(path: str | os.PathLike[str], name: str | None = None, *, timeout: float = 10.0) -> str:
    """Prove the rules in a file, one a line, and register a function pass that applies each once.

    A rule is proved for integers of 1, 2, 4, 8, 16, 32 and 64 bits and for `half`, `float` and `double`, for at most
    `timeout` seconds each. If one is not, `MidendError` says why and nothing is registered.
    Where the pass meets another type it tries a proof then, and without one leaves the code alone.
    Gives the pass's name, by default the file's stem.
    """
    file, seconds = os.fsdecode(path), as_seconds(timeout)
    rules: list[_ProvedRule] = []
    for number, line in enumerate(read_rule_file(file), 1):
        try:
            rules += [_ProvedRule(text, seconds) for text in rule_lines(line)]
        except MidendError as error:
            # A line with choices stands for other texts than its own, so its faults are put at its start.
            offset = error.offset if isinstance(error, PatternError) and "{" not in line else 0
            column = len(line) - len(line.lstrip()) + offset + 1
            raise MidendError(f"{file}:{number}:{column}: error: {error}") from None

    def apply_rules(function: midend.Function) -> None:
        for rule in rules:
            rule.apply(function._core)

    name = name or os.path.splitext(os.path.basename(file))[0]
    function_pass(name)(apply_rules)
    return name
