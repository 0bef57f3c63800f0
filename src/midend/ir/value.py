"""Values, their uses, and handles that track them: the base of guarantee 1.

Read any field. Write only `name` and `mark`; all else changes through methods, which keep the use lists,
the epochs and the journal right.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from midend.ir import opcodes as op
from midend.ir.schema.operations import ROWS
from midend.ir.spelling import spell_name
from midend.ir.types import Type
from midend.support.errors import ErasedValueError, IRError

if TYPE_CHECKING:
    from collections.abc import Callable

    from midend.ir.memo import Entry
    from midend.ir.metadata import DebugRecord


@final
class Activity:
    """What the process is doing to IR just now."""

    def __init__(self) -> None:
        self.pass_name = ""
        self.serials = 0
        self.marks = 0
        # The printer lives a layer up, and lends itself for `str(value)`.
        self.printer: Callable[[object], str] | None = None


ACTIVITY: Final = Activity()


def fresh_mark(count: int = 1) -> int:
    """The first of `count` numbers above every `mark` so far. Marks last only until other code runs."""
    first = ACTIVITY.marks + 1
    ACTIVITY.marks += count
    return first


@final
class Use:
    """The fact that `user.operands[index]` is some value; a link in that value's use list."""

    __slots__ = ("index", "next", "previous", "user")

    def __init__(self, user: Value, index: int) -> None:
        self.user = user
        self.index = index
        self.previous: Use | None = None
        self.next: Use | None = None


@final
class Handle:
    """A reference that follows `replace_all_uses_with`, and is empty once its value is erased."""

    def __init__(self, value: Value | None) -> None:
        self._value = value
        self._forward: Handle | None = None
        # Debug records that may mention the value.
        self.records: list[DebugRecord] = []

    def get(self) -> Value | None:
        last = self
        while last._forward is not None:
            last = last._forward
        if last is not self:
            self._forward = last
        return last._value


NO_OPERANDS: Final[list[Value]] = []


class Value:
    """Anything that can be an operand.

    Every value has an `opcode`, its `row` of the schema, `operands` and `flags`, so a pattern can be matched with no
    casts. Constants that mention no global are shared by all modules, and keep no use list.
    """

    def __init__(self, opcode: int, type: Type, operands: list[Value], tracked: bool = True) -> None:
        self.opcode = opcode
        self.row = ROWS[opcode]
        self.type = type
        self.name = ""
        self.operands = operands
        self.flags = 0
        self.tracked = tracked
        self.first_use: Use | None = None
        self.erased = False
        self.erased_by = ""
        self.handle: Handle | None = None
        self.readers: list[Entry] | None = None
        # Scratch space; see `fresh_mark`.
        self.mark = 0
        # What stands for it in the public API, once that has been asked for.
        self.view: object = None
        # Orders values by age, the same on every run. Constants are shared, so theirs means nothing.
        ACTIVITY.serials += 1
        self.serial = ACTIVITY.serials
        # The `Use` of each operand that is tracked. Most values have at most two, and need no list.
        self._first_link: Use | None = None
        self._second_link: Use | None = None
        self._more_links: list[Use | None] | None = None
        if operands is not NO_OPERANDS:
            for operand in operands:
                if operand.erased:
                    raise operand.erased_error()
            for index in range(len(operands)):
                self._link_operand(index, operands[index])

    def link(self, index: int) -> Use | None:
        """The use that an operand is, unless it keeps no use list."""
        if index < 2:
            return self._second_link if index else self._first_link
        more = self._more_links
        return more[index - 2] if more is not None and index - 2 < len(more) else None

    def has_uses(self) -> bool:
        return self.first_use is not None

    def has_one_use(self) -> bool:
        use = self.first_use
        return use is not None and use.next is None

    def uses(self) -> list[Use]:
        """The uses, newest first. In a hot loop that edits nothing, follow `first_use` and `next`."""
        uses: list[Use] = []
        use = self.first_use
        while use is not None:
            uses.append(use)
            use = use.next
        return uses

    def users(self) -> list[Value]:
        """The user of each use. Only globals and constants have users that are not instructions."""
        users: list[Value] = []
        use = self.first_use
        while use is not None:
            users.append(use.user)
            use = use.next
        return users

    def track(self) -> Handle:
        self.check_alive()
        handle = self.handle
        if handle is None:
            handle = self.handle = Handle(self)
        return handle

    def set_operand(self, index: int, value: Value) -> None:
        if self.erased or value.erased:
            raise (self if self.erased else value).erased_error()
        old = self.operands[index]
        if old is value:
            return
        if index < 0:
            index += len(self.operands)
        use = self.link(index)
        if use is not None and value.tracked:
            old._remove_use(use)
            value._add_use(use)
        else:
            self.unlink_operand(index)
            self._link_operand(index, value)
        self.operands[index] = value
        self.record_change()

    def replace_all_uses_with(self, value: Value) -> None:
        """Make every user, handle and debug record of this value refer to `value`."""
        if self.erased or value.erased:
            raise (self if self.erased else value).erased_error()
        if value is self or not self.tracked:
            raise IRError(f"cannot replace {self.label()} with {value.label()}")
        if value.type is not self.type:
            raise IRError(
                f"cannot replace {self.label()}, of type {self.type}, "
                f"with {value.label()}, of type {value.type}"
            )
        use = self.first_use
        while use is not None:
            use.user.operand_replaced(use.index, value)
            use = self.first_use
        handle = self.handle
        if handle is not None:
            self.handle = None
            target = value.track()
            handle._value = None
            handle._forward = target
            if handle.records and not value.row.is_constant:
                if len(target.records) < len(handle.records):
                    target.records, handle.records = handle.records, target.records
                target.records.extend(handle.records)
            handle.records = []
        self.record_change()

    def disown(self) -> None:
        """Empty its handles, so that debug records read poison: an edit has made it another value."""
        handle = self.handle
        if handle is not None:
            handle._value = None
            handle.records = []
            self.handle = None

    def label(self) -> str:
        """A short description, for messages."""
        if self.name:
            return "%" + spell_name(self.name)
        return f"an unnamed {op.NAMES[self.opcode]}"

    def check_alive(self) -> None:
        if self.erased:
            raise self.erased_error()

    def erased_error(self) -> ErasedValueError:
        culprit = f" by the pass '{self.erased_by}'" if self.erased_by else ""
        return ErasedValueError(
            f"{self.label()} was erased{culprit}; test `.erased`, or keep a handle from `.track()`"
        )

    def __str__(self) -> str:
        printer = ACTIVITY.printer
        return self.label() if printer is None or self.erased else printer(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.label()}{' (erased)' if self.erased else ''}>"

    # What follows is for this package alone.

    def record_change(self) -> None:
        """Tell whoever may have cached something about this value."""

    def operand_replaced(self, index: int, value: Value) -> None:
        self.set_operand(index, value)

    def append_operand(self, value: Value) -> None:
        if self.erased or value.erased:
            raise (self if self.erased else value).erased_error()
        if self.operands is NO_OPERANDS:
            self.operands = []
        self._link_operand(len(self.operands), value)
        self.operands.append(value)
        self.record_change()

    def remove_operand(self, index: int) -> None:
        """Remove an operand in constant time: the last one takes its place."""
        self.unlink_operand(index)
        last = self.operands.pop()
        end = len(self.operands)
        if index < end:
            self.operands[index] = last
            use = self.link(end)
            if use is not None:
                use.index = index
                self._set_link(index, use)
                self._set_link(end, None)
        self.record_change()

    def unlink_operand(self, index: int) -> None:
        """Leave the operand's use list, though still pointing at it."""
        use = self.link(index)
        if use is not None:
            self.operands[index]._remove_use(use)
            self._set_link(index, None)

    def renew_use(self, use: Use) -> None:
        """Make one of its uses the newest."""
        if use.previous is not None:
            self._remove_use(use)
            self._add_use(use)

    def drop_operands(self) -> None:
        for index in range(len(self.operands)):
            self.unlink_operand(index)
        self.operands = NO_OPERANDS
        self._more_links = None

    def mark_erased(self) -> None:
        self.erased = True
        self.erased_by = ACTIVITY.pass_name
        self.disown()

    def _link_operand(self, index: int, operand: Value) -> None:
        if operand.tracked:
            use = Use(self, index)
            self._set_link(index, use)
            operand._add_use(use)

    def _set_link(self, index: int, use: Use | None) -> None:
        if index == 0:
            self._first_link = use
        elif index == 1:
            self._second_link = use
        else:
            more = self._more_links
            if more is None:
                more = self._more_links = []
            while len(more) <= index - 2:
                more.append(None)
            more[index - 2] = use

    def _add_use(self, use: Use) -> None:
        first = self.first_use
        use.previous = None
        use.next = first
        if first is not None:
            first.previous = use
        self.first_use = use

    def _remove_use(self, use: Use) -> None:
        previous = use.previous
        following = use.next
        if previous is None:
            self.first_use = following
        else:
            previous.next = following
        if following is not None:
            following.previous = previous


@final
class InlineAsm(Value):
    """Inline assembly, as a callee. `keywords` holds `sideeffect` and its kin."""

    def __init__(self, type: Type, text: str, constraints: str, keywords: list[str]) -> None:
        super().__init__(op.INLINE_ASM, type, NO_OPERANDS, False)
        self.text = text
        self.constraints = constraints
        self.keywords = keywords


@final
class Placeholder(Value):
    """Stands for a value that is not made yet, until `replace_all_uses_with`."""

    def __init__(self, type: Type) -> None:
        super().__init__(op.PLACEHOLDER, type, NO_OPERANDS)
