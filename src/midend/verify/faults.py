"""What the verifier raises. Each rule is a function that returns what is wrong, or an empty string."""

from __future__ import annotations

from typing import Final

from midend.ir.block import Block
from midend.ir.globals import Global
from midend.ir.instruction import Instruction
from midend.support.errors import MidendError
from midend.text.printer import print_instruction

_LONGEST_EXCERPT: Final = 600


class VerifyError(MidendError):
    """IR that is not well formed. `subject` is the instruction, block, global or node that breaks the `rule`."""

    def __init__(self, rule: str, subject: object, owner: Global | None = None) -> None:
        self.rule = rule if owner is None else f"in {owner.label()}: {rule}"
        self.subject = subject
        super().__init__(self.rule + _excerpt(subject))


class DebugInfoError(VerifyError):
    """All is well but for the debug information."""


def _excerpt(subject: object) -> str:
    if isinstance(subject, Block):
        return f"\n  block {subject.label()}"
    if not isinstance(subject, Instruction):
        return ""
    try:
        return "\n  " + print_instruction(subject)[:_LONGEST_EXCERPT]
    except IndexError:
        return f"\n  {subject.label()}, which lacks operands"
