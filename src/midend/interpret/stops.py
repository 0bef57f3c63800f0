"""The ways in which a run stops early."""

from __future__ import annotations

from midend.interpret.values import NULL, Pointer, Poison
from midend.ir.debug_info import source_position
from midend.ir.instruction import Instruction
from midend.support.errors import MidendError

_FRAMES_SHOWN = 20


class RunError(MidendError):
    """A run could not go on. The machine adds `stack`: the running instruction of each call, innermost
    first."""

    def __init__(self, rule: str) -> None:
        super().__init__(rule)
        self.rule = rule
        self.stack: list[Instruction] = []
        self.poison: Poison | None = None
        # What the program had printed, if the run collected it.
        self.output = ""

    def headline(self) -> str:
        return self.rule

    def __str__(self) -> str:
        if self.args[0] != self.rule:
            return str(self.args[0])  # It came from another process, with its whole message and no stack.
        lines = [self.headline()]
        if self.stack:
            lines.append(f"  at: {_spelled(self.stack[0])}")
        for index, instruction in enumerate(self.stack[:_FRAMES_SHOWN]):
            lines.append(f"  {'called from' if index else 'in'} {_place(instruction)}")
        if len(self.stack) > _FRAMES_SHOWN:
            lines.append(f"  and {len(self.stack) - _FRAMES_SHOWN} more calls")
        poison = self.poison
        if poison is not None:
            lines.append(f"  the poison comes from {poison.reason}")
            origin = poison.origin
            if isinstance(origin, Instruction):
                lines += [f"    at: {_spelled(origin)}", f"    in {_place(origin)}"]
        return "\n".join(lines)


class UndefinedBehaviour(RunError):
    """The program broke `rule`."""

    def headline(self) -> str:
        return f"undefined behaviour: {self.rule}"


class LimitExceeded(RunError):
    """The run needs more steps, calls or memory than it was allowed."""


class EndlessLoop(LimitExceeded):
    """The run came back to a state that it was in before, so no limit would be enough."""


class Unsupported(RunError):
    """The program needs something that the interpreter does not have."""


class Aborted(RunError):
    """The program called `abort` or the like, or nothing caught its exception."""


class Exit(Exception):
    """The program called `exit`."""

    def __init__(self, status: int, cleans_up: bool = True) -> None:
        super().__init__(status)
        self.cleans_up = cleans_up
        self.status = status


class Unwind(Exception):
    """An exception of the running program. An external function raises this to throw."""

    def __init__(self, exception: Pointer = NULL, type_info: Pointer = NULL) -> None:
        super().__init__()
        self.exception = exception
        self.type_info = type_info


def misuse(action: str, value: object) -> UndefinedBehaviour:
    """The error for an action that needs a well-defined value, such as "branch on", and got this one."""
    if isinstance(value, Poison):
        error = UndefinedBehaviour(f"{action} poison")
        error.poison = value
        return error
    return UndefinedBehaviour(f"{action} undef (uninitialized data)")


def _spelled(instruction: Instruction) -> str:
    from midend.text.printer import print_instruction

    return " ".join(print_instruction(instruction).split())


def _place(instruction: Instruction) -> str:
    file, line, column = source_position(instruction.location)
    position = f" ({file}:{line}:{column})" if line else ""
    block = instruction.block
    return block.function.label() + (f", block {block.label()}" if block.name else "") + position
