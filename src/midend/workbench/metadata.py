"""Metadata nodes, and the mapping of those that are attached to an instruction."""

from __future__ import annotations

from collections.abc import Iterator, MutableMapping

import midend
from midend.ir.constants import const_int
from midend.ir.metadata import Metadata as CoreMetadata
from midend.ir.metadata import MetadataNode, MetadataString, ValueMetadata
from midend.ir.types import I64
from midend.support.errors import IRError
from midend.verify.attachments import attachment_fault
from midend.workbench import core
from midend.workbench.editing import editing
from midend.workbench.read_only import ReadOnly
from midend.workbench.views import adopt, alive, expect, label_of, unwrap, view, view_as


class Metadata(ReadOnly):
    """A node: `Metadata("name", 4, other)` is `!{!"name", i64 4, !other}`. It cannot be changed once made."""

    __slots__ = ()
    _core: MetadataNode

    def __init__(
        self, *operands: str | int | midend.Constant | Metadata | None, distinct: bool = False
    ) -> None:
        """A `distinct` node is equal to no other."""
        adopt(self, MetadataNode([_operand(each) for each in operands], bool(distinct)), Metadata)

    @property
    def kind(self) -> str:
        """Such as `DILocation`; empty for a plain tuple."""
        return self._core.kind

    @property
    def operands(self) -> tuple[str | midend.Value | Metadata | None, ...]:
        """What it refers to."""
        return tuple(map(_shown, self._core.operands))

    def __repr__(self) -> str:
        parts = ["!{...}" if isinstance(each, Metadata) else repr(each) for each in self.operands]
        return f"<Metadata !{self.kind}{{{', '.join(parts)}}}>"


def _operand(given: object) -> CoreMetadata | None:
    if given is None or isinstance(given, Metadata):
        return None if given is None else given._core
    if isinstance(given, str):
        return MetadataString(given)
    if isinstance(given, int):
        return ValueMetadata(const_int(I64, given))
    constant = unwrap(given, core.Constant, "an operand of metadata")
    if isinstance(constant, core.Global) or constant.operands:
        raise IRError("metadata that is made from Python can hold only plain constants")
    return ValueMetadata(constant).pinned()


def _shown(operand: CoreMetadata | None) -> str | midend.Value | Metadata | None:
    if isinstance(operand, MetadataNode):
        return view_as(Metadata, operand)
    if isinstance(operand, ValueMetadata):
        return view(operand.value)
    return operand.text if isinstance(operand, MetadataString) else None


def _is_beside(instruction: core.Instruction) -> bool:
    """Whether a neighbour has its location, which is then known to fit the function."""
    neighbours = [each.location for each in (instruction.previous, instruction.next) if each is not None]
    return instruction.location is not None and instruction.location in neighbours


class Attachments(MutableMapping[str, Metadata]):
    """By kind, without the `!`. The source location is `dbg`."""

    def __init__(self, instruction: core.Instruction) -> None:
        self._instruction = instruction

    def _all(self) -> dict[str, MetadataNode]:
        instruction = alive(self._instruction)
        return {
            **({"dbg": instruction.location} if instruction.location else {}),
            **(instruction.metadata or {}),
        }

    def __getitem__(self, kind: str) -> Metadata:
        return view_as(Metadata, self._all()[kind])

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())

    def __setitem__(self, kind: str, node: Metadata) -> None:
        if (
            not expect(kind, str, "the kind").replace(".", "_").replace("-", "_").isidentifier()
            or not kind.isascii()
        ):
            raise IRError(f"{kind!r} cannot be a kind of metadata: use letters, digits, dots and dashes")
        self._set(kind, expect(node, Metadata, "the node")._core)

    def __delitem__(self, kind: str) -> None:
        if kind not in self._all():
            raise KeyError(kind)
        self._set(kind, None)

    def _set(self, kind: str, node: MetadataNode | None) -> None:
        old = self._all().get(kind)
        editing(self._instruction.function)
        self._put(kind, node)
        if kind == "dbg" or kind == "DIAssignID":
            fault = (
                ""
                if node is None or node.kind == ("DILocation" if kind == "dbg" else kind)
                else "it is of another kind"
            )
            self._instruction.function.unverified |= node is not old and not _is_beside(self._instruction)
        else:
            fault = "" if node is None else attachment_fault(self._instruction, {kind: node}, {})
        if fault:
            self._put(kind, old)
            raise IRError(f"{label_of(self._instruction)} cannot have this !{kind}: {fault}")

    def _put(self, kind: str, node: MetadataNode | None) -> None:
        if kind == "dbg":
            self._instruction.location = node
        else:
            self._instruction.set_metadata(kind, node)

    def __repr__(self) -> str:
        return repr(dict(self))
