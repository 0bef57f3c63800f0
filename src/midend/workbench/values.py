"""Values other than instructions and globals, their uses, and what all values share."""

from __future__ import annotations

from dataclasses import dataclass

import midend
from midend.ir import opcodes as op
from midend.ir.constants import ConstantBytes, ConstantFloat, as_int, member_of
from midend.ir.types import PTR
from midend.ir.value import Handle as CoreHandle
from midend.ir.value import InlineAsm
from midend.semantics.arithmetic import format_of
from midend.support.errors import IRError
from midend.text.printer import print_value
from midend.workbench import core
from midend.workbench.containers import survivors
from midend.workbench.editing import editing
from midend.workbench.making import as_constant, as_name, as_type
from midend.workbench.read_only import ReadOnly
from midend.workbench.views import (
    alive,
    as_html,
    expect,
    forget_names,
    function_of,
    is_erased,
    label_of,
    names_in,
    operands_of,
    users_of,
    view,
    view_as,
)

_OPNAMES = {
    op.ARGUMENT: "argument",
    op.FUNCTION: "function",
    op.VARIABLE: "variable",
    op.ALIAS: "alias",
    op.UNDEF: "undef",
    op.POISON: "poison",
    op.INLINE_ASM: "asm",
    op.METADATA: "metadata",
}
_LONGEST_REPR = 100


@dataclass(frozen=True)
class Use:
    """The fact that `user.operands[index]` is some value."""

    user: Value
    index: int


class Handle(ReadOnly):
    """A reference, from `Value.track`, that follows its value when all its uses are replaced."""

    __slots__ = ()
    _core: CoreHandle

    def get(self) -> Value | None:
        """The value, or what has replaced it; None once that is erased."""
        value = self._core.get()
        return None if value is None or is_erased(value) else view(value)

    def __repr__(self) -> str:
        return f"<Handle of {self.get()!r}>"


class Value(ReadOnly):
    """Anything that can be an operand. `str` gives its IR.

    Of an erased value, only `erased`, `name`, `type`, `opname` and `label` may be asked.
    """

    __slots__ = ()
    _core: core.Value

    @property
    def name(self) -> str:
        """Without `%` or `@`; empty if it has none. It may be assigned. Namesakes are numbered in print."""
        return self._core.name

    @name.setter
    def name(self, name: str) -> None:
        self._rename(as_name(name))

    def _rename(self, name: str) -> None:
        rename_local(self._core, name)

    @property
    def type(self) -> midend.Type:
        """Its type."""
        return view(self._core.type)

    @property
    def opname(self) -> str:
        """An instruction's word, such as `add`; else `argument`, `constant`, `undef`, `poison`, `function`,
        `variable`, `alias`, `asm` or `metadata`."""
        opcode = self._core.opcode
        return op.NAMES[opcode] if op.is_instruction(opcode) else _OPNAMES.get(opcode, "constant")

    @property
    def operands(self) -> tuple[Value, ...]:
        """The values that it is made of. Blocks are not among them, and a call's last is its callee."""
        return operands_of(self._core)

    @property
    def erased(self) -> bool:
        """Whether it is gone."""
        return is_erased(self._core)

    def uses(self) -> tuple[Use, ...]:
        """Its uses, newest first. A constant that mentions no global is shared by all modules, and has none."""
        uses = alive(self._core).uses()
        return tuple(Use(view(use.user), use.index) for use in uses if not is_erased(use.user))

    def users(self) -> tuple[Value, ...]:
        """What uses it, each once. Only a global has users that are not instructions."""
        return survivors(users_of(self._core))

    def label(self) -> str:
        """How it is written as an operand: `%x`, `%7`, `@f` or `42`."""
        return label_of(self._core)

    def track(self) -> Handle:
        """A handle that follows replacement, and is empty after erasure."""
        return view_as(Handle, alive(self._core).track())

    def __str__(self) -> str:
        value = self._core
        if is_erased(value):
            return f"{value.label()} (erased)"
        return (
            names_in(value.function).typed(value) if isinstance(value, core.Argument) else print_value(value)
        )

    def __repr__(self) -> str:
        text = " ".join(str(self).split())
        return (
            f"<{type(self).__name__} {text if len(text) <= _LONGEST_REPR else text[:_LONGEST_REPR] + '...'}>"
        )

    def _repr_html_(self) -> str:
        return as_html(str(self))


def rename_local(value: core.Value, name: str) -> None:
    function = function_of(alive(value))
    if function is None or (name and value.type.text == "void"):
        raise IRError(f"{label_of(value)} cannot have a name")
    editing(function)
    value.name = name
    forget_names()


class Constant(Value):
    """A constant; `constant` makes one. Globals are constants too."""

    __slots__ = ()
    _core: core.Constant

    @property
    def value(self) -> int | float | bytes | None:
        """An integer read as unsigned, or a float; that of all lanes of a vector; the bytes of a string.

        None for any other constant.
        """
        value: core.Value | None = self._core
        if self._core.type.is_vector and self._core.opcode in (op.SPLAT, op.ZERO):
            value = member_of(self._core, 0)
        if isinstance(value, ConstantFloat) and (form := format_of(value.type)) is not None:
            return form.to_float(value.bits)
        if isinstance(value, ConstantBytes):
            return value.data
        number = as_int(self._core)
        return None if number is None else number.value

    @property
    def signed(self) -> int | None:
        """An integer, or all lanes of a vector, read as signed. None for any other constant."""
        number = as_int(self._core)
        return None if number is None else number.signed


def constant(type: midend.Type | str, value: object) -> Constant:
    """A constant from a number, a list of members, bytes, None for all zeros, `"undef"` or `"poison"`.

    A number for a vector type fills every lane. An integer must fit its width, as signed or as unsigned.
    """
    return view(as_constant(as_type(type, None), value))


def inline_assembly(text: str, constraints: str = "", *, side_effects: bool = True) -> Value:
    """A callee for `Builder.call`, `invoke` or `callbr`. The constraints are written as in IR."""
    keywords = ["sideeffect"] if side_effects else []
    return view(InlineAsm(PTR, as_name(expect(text, str, "the text")), as_name(constraints), keywords))
