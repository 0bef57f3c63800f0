"""Runs both functions of a counterexample in the interpreter."""

from typing import Final

from midend.interpret.choosers import Choice
from midend.interpret.machine import Limits
from midend.interpret.running import run
from midend.interpret.stops import UndefinedBehaviour
from midend.interpret.values import Poison
from midend.ir import opcodes as op
from midend.support.errors import MidendError
from midend.validate.setting import SPARE_BITS, Setting

_STEPS: Final = 100_000


class _HasAChoice(Exception):
    """The source might do something else, so one run of it shows nothing."""


def _refuse(choice: Choice) -> int:
    raise _HasAChoice


def shows_difference(setting: Setting, arguments: list[object]) -> bool:
    """Whether on these arguments the source has just one behaviour, and the target another."""
    source, target = setting.source.function, setting.target.function
    if any(each.opcode in (op.PTRTOINT, op.PTRTOADDR) for each in setting.source.instructions):
        return False  # The interpreter's addresses are only one choice among many.
    if SPARE_BITS in setting.approximations:
        return False  # LangRef leaves these open, and the interpreter settles them without asking.
    try:
        expected = run(source.module, source, arguments, chooser=_refuse, limits=Limits(steps=_STEPS))
    except (MidendError, _HasAChoice):
        return False
    try:
        found = run(target.module, target, arguments, limits=Limits(steps=_STEPS))
    except MidendError as error:
        return isinstance(error, UndefinedBehaviour)
    if (expected.output, expected.exit_status) != (found.output, found.exit_status):
        return True
    return _differs(expected.value, found.value)


def _differs(expected: object, found: object) -> bool:
    if isinstance(expected, list) and isinstance(found, list):
        return any(map(_differs, expected, found))
    if isinstance(expected, (int, float)) and isinstance(found, (int, float)):
        return repr(expected) != repr(found)
    return isinstance(expected, (int, float)) and isinstance(found, Poison)
