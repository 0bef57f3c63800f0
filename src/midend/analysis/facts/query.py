"""The terms on which a question about values is asked."""

from __future__ import annotations

from typing import Final, final

from midend.ir import opcodes as op
from midend.ir.flags import DISJOINT
from midend.ir.function import Argument, Function
from midend.ir.globals import Global
from midend.ir.instruction import Instruction
from midend.ir.layout import DataLayout
from midend.ir.memo import Memo
from midend.ir.value import Value

MAX_DEPTH: Final = 6
_DEFAULT_LAYOUT: Final = DataLayout()


@final
class Query:
    """What an answer may rely on.

    With `use_undef` off, undef and poison are opaque values. With `trust_flags` off, the flags, metadata and result
    attributes of instructions are ignored. With `at`, the answer need only hold just before that instruction: it
    may use the conditions and assumptions that dominate it, and so consults the dominator tree.
    """

    def __init__(
        self,
        layout: DataLayout,
        use_undef: bool = True,
        trust_flags: bool = True,
        at: Instruction | None = None,
    ) -> None:
        self.layout = layout
        self.use_undef = use_undef
        self.trust_flags = trust_flags
        self.at = at
        # Set while a cached analysis is asking, so that it learns what the answer depends on.
        self.memo: Memo | None = None

    def moved_to(self, at: Instruction | None) -> Query:
        if self.at is None:
            return self
        query = Query(self.layout, self.use_undef, self.trust_flags, at)
        query.memo = self.memo
        return query

    def read(self, value: Value) -> None:
        memo = self.memo
        if memo is not None:
            memo.read(value)

    def flags(self, value: Value) -> int:
        """The flags of a value that may be relied on."""
        if not self.trust_flags:
            return 0
        self.read(value)
        return value.flags

    def may_be_a_sum(self, value: Value) -> bool:
        """Whether it is an `or disjoint` whose flag is not trusted. Where that fails, others may take it for a sum."""
        return not self.trust_flags and value.opcode == op.OR and value.flags & DISJOINT != 0

    def width(self, value: Value) -> int:
        """The number of bits in an integer or a pointer, or in a lane of them."""
        return value.type.width or self.layout.pointer_bits(value.type)


def function_of(value: Value) -> Function | None:
    if isinstance(value, Instruction):
        block = value.parent
        return None if block is None else block.function
    return value.function if isinstance(value, Argument) else None


def query_about(value: Value, at: Instruction | None = None, trust_flags: bool = True) -> Query:
    """A query with the layout of the module that `at` or the value belongs to."""
    function = function_of(value if at is None else at)
    if function is None:
        return Query(value.module.layout if isinstance(value, Global) else _DEFAULT_LAYOUT, True, trust_flags)
    query = Query(function.module.layout, True, trust_flags, at)
    if function.memo.active:
        query.memo = function.memo
    return query
