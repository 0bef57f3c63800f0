"""Calls: `call`, `invoke` and `callbr`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from midend.ir import opcodes as op
from midend.ir.attributes import ANY_ACCESS, NO_ATTRIBUTES, Attribute, AttributeList, AttributeSet
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.metadata import location_node
from midend.ir.schema import metadata as md
from midend.ir.schema.intrinsics import NO_INTRINSIC, Intrinsic
from midend.ir.schema.metadata import bundle_row
from midend.ir.types import FunctionType
from midend.ir.value import Value

if TYPE_CHECKING:
    from midend.ir.block import Block

_NO_BUNDLES: Final[list[tuple[str, int]]] = []


@final
class Call(Instruction):
    """Its operands are the arguments, then those of the bundles, then the callee.

    `bundles` gives each bundle's tag and number of operands. Set `convention` before inserting it.
    """

    def __init__(
        self,
        signature: FunctionType,
        operands: list[Value],
        attributes: AttributeList = NO_ATTRIBUTES,
        opcode: int = op.CALL,
        successors: list[Block] | None = None,
        bundles: list[tuple[str, int]] | None = None,
    ) -> None:
        super().__init__(opcode, signature.result, operands, 0, successors)
        self.signature = signature
        self.attributes = attributes
        self.bundles = bundles or _NO_BUNDLES
        self.argument_count = len(operands) - 1
        for _, count in self.bundles:
            self.argument_count -= count
        # As written: empty for the C convention, else `fastcc`, `cc 99` and so on.
        self.convention = ""
        # Empty, `tail`, `musttail` or `notail`.
        self.tail = ""

    @property
    def callee(self) -> Value:
        return self.operands[-1]

    @property
    def arguments(self) -> list[Value]:
        return self.operands[: self.argument_count]

    @property
    def called_function(self) -> Function | None:
        """The callee, if it is a function with the signature that this call assumes."""
        callee = self.operands[-1]
        return callee if isinstance(callee, Function) and callee.signature is self.signature else None

    @property
    def intrinsic(self) -> str:
        """The intrinsic's name without `llvm.` and its types, such as `memcpy`; else empty."""
        callee = self.operands[-1]
        return callee.intrinsic if isinstance(callee, Function) else ""

    @property
    def intrinsic_row(self) -> Intrinsic:
        """Its row of the schema; one with no properties if it calls no intrinsic."""
        callee = self.operands[-1]
        return callee.intrinsic_row if isinstance(callee, Function) else NO_INTRINSIC

    @property
    def returns_twice(self) -> bool:
        return self.stated.returns_twice or self.intrinsic_row.returns_twice

    @property
    def stated(self) -> AttributeSet:
        """The function attributes of the call and of its callee. For `memory`, ask `memory_access`."""
        callee = self.called_function
        own = self.attributes.function
        return own if callee is None else own.joined(callee.attributes.function)

    @property
    def result(self) -> AttributeSet:
        """What the call and its callee state of the result."""
        callee = self.called_function
        own = self.attributes.result
        return own if callee is None else own.joined(callee.attributes.result)

    def parameter(self, index: int) -> AttributeSet:
        """What the call and its callee state of an argument."""
        callee = self.called_function
        own = self.attributes.parameter(index)
        return own if callee is None else own.joined(callee.attributes.parameter(index))

    def has_attribute(self, name: str) -> bool:
        """Whether the call or its callee has a function attribute."""
        if self.attributes.function.has(name):
            return True
        callee = self.called_function
        return callee is not None and callee.attributes.function.has(name)

    def result_attribute(self, name: str) -> Attribute | None:
        found = self.attributes.result.get(name)
        callee = self.called_function
        return callee.attributes.result.get(name) if found is None and callee is not None else found

    def parameter_attribute(self, index: int, name: str) -> Attribute | None:
        found = self.attributes.parameter(index).get(name)
        callee = self.called_function
        return callee.attributes.parameter(index).get(name) if found is None and callee is not None else found

    def parameter_alignment(self, index: int) -> int:
        """The alignment that the call itself states for a pointer argument; at least 1."""
        return max(self.attributes.parameter(index).alignment, 1)

    def memory_access(self) -> int:
        """What it may do to memory, as bits from `attributes`."""
        callee = self.called_function
        access = ANY_ACCESS if callee is None else callee.attributes.function.memory
        if self.bundles and self.intrinsic != "assume":
            for tag, _ in self.bundles:
                access |= bundle_row(tag).access
        return access & self.attributes.function.memory

    def bundle_operands(self) -> list[tuple[str, list[Value]]]:
        result: list[tuple[str, list[Value]]] = []
        start = self.argument_count
        for tag, count in self.bundles:
            result.append((tag, self.operands[start : start + count]))
            start += count
        return result

    def set_operand(self, index: int, value: Value) -> None:
        super().set_operand(index, value)
        # A call that has become direct could be inlined, and then needs a location.
        if (
            self.location is None
            and self.parent is not None
            and value.opcode == op.FUNCTION
            and value is self.callee
        ):
            subprogram = self.function.get_metadata(md.DEBUG)
            if subprogram is not None:
                self.location = location_node(0, 0, [subprogram])

    def set_attributes(self, attributes: AttributeList) -> None:
        self.check_alive()
        if not attributes.same_as(self.attributes):
            self.attributes = attributes
            self.record_change()

    def set_tail(self, tail: str) -> None:
        self.check_alive()
        if tail != self.tail:
            self.tail = tail
            self.record_change()

    def set_convention(self, convention: str) -> None:
        self.check_alive()
        self.convention = convention
        self.record_change()

    def recast(self, opcode: int, successors: list[Block] | None = None) -> Call:
        """A copy in no block, as another kind of call: an `invoke` for a `call`, or the reverse."""
        copy = Call(self.signature, self.operands.copy(), self.attributes, opcode, successors, self.bundles)
        copy.convention = self.convention
        copy.flags = self.flags
        copy.name = self.name
        copy.location = self.location
        copy.metadata = self.metadata
        copy.set_metadata("prof", None)
        return copy

    def detail(self) -> object:
        return (self.signature, self.convention, tuple(self.bundles), self.tail == "musttail")

    def bare_copy(self, operands: list[Value]) -> Instruction:
        copy = Call(self.signature, operands, self.attributes, self.opcode, None, self.bundles)
        copy.convention = self.convention
        copy.tail = self.tail
        return copy


def intrinsic_of(value: Value) -> str:
    """The name of the intrinsic that this value calls; else empty."""
    return value.intrinsic if isinstance(value, Call) else ""


def intrinsic_row_of(value: Value) -> Intrinsic:
    return value.intrinsic_row if isinstance(value, Call) else NO_INTRINSIC
