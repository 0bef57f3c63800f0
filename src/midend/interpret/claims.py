"""Checks what the metadata of accesses claims: `!tbaa`, `!alias.scope` and `!noalias`."""

from __future__ import annotations

from typing import Final, final

from midend.interpret.stops import UndefinedBehaviour
from midend.interpret.values import Allocation
from midend.ir.instruction import Instruction
from midend.ir.metadata import MetadataNode
from midend.ir.schema import metadata as md
from midend.semantics.type_tags import are_apart, name_of_tag

_MOST_TYPES: Final = 255


def set_type(target: Allocation, offset: int, size: int, tag: int) -> None:
    """As in C, a store gives bytes its type. Any other write leaves them with none."""
    types = target.types
    if types is None:
        types = target.types = bytearray(target.size)
        target.palette = [0]
    if tag not in target.palette:
        if len(target.palette) > _MOST_TYPES:
            return
        target.palette.append(tag)
    colour = target.palette.index(tag)
    for position in range(offset, offset + size):
        types[position] = colour


def check_type(source: Allocation, offset: int, size: int, tag: int) -> None:
    types = source.types
    if types is not None:
        for position in range(offset, offset + size):
            stored = source.palette[types[position]]
            if stored and stored != tag and are_apart(stored, tag):
                raise UndefinedBehaviour(
                    f"{source.describe()} is read as {name_of_tag(tag)}, and was stored as {name_of_tag(stored)}; "
                    "their '!tbaa' says that they are apart"
                )


def _identity(node: MetadataNode) -> object:
    name = node.string(0)
    return node if name is None or node.distinct else name


def _listed(scopes: MetadataNode | None) -> list[MetadataNode]:
    return [] if scopes is None else [each for each in scopes.operands if isinstance(each, MetadataNode)]


@final
class Claim:
    """The scopes that an access is in, domain by domain, and those that it is apart from."""

    def __init__(self, inside: MetadataNode | None, apart: MetadataNode | None) -> None:
        domains: dict[object, set[object]] = {}
        for scope in _listed(inside):
            domain = scope.node(1)
            if domain is not None:
                domains.setdefault(_identity(domain), set()).add(_identity(scope))
        self.groups = list(domains.values())
        self.excluded = {_identity(scope) for scope in _listed(apart)}


def claim_of(instruction: Instruction, known: dict[object, Claim]) -> Claim | None:
    inside, apart = instruction.get_metadata(md.ALIAS_SCOPE), instruction.get_metadata(md.NOALIAS)
    if inside is None and apart is None:
        return None
    return known.setdefault((inside, apart), Claim(inside, apart))


@final
class ScopeHistory:
    """The scoped accesses of one call. A scope relates those between two runs of its declaration."""

    def __init__(self) -> None:
        self._time = 0
        self._declared: dict[object, int] = {}
        # For each byte: when each claim last read it, and last wrote it.
        self._bytes: dict[tuple[int, int], dict[tuple[Claim, bool], int]] = {}

    def declare(self, scopes: MetadataNode) -> None:
        self._time += 1
        for scope in _listed(scopes):
            self._declared[_identity(scope)] = self._time

    def note(self, claim: Claim, target: Allocation, address: int, size: int, writes: bool) -> None:
        for position in range(address, address + size):
            history = self._bytes.setdefault((target.serial, position), {})
            for (earlier, wrote), time in history.items():
                if (writes or wrote) and (
                    self._excludes(earlier, claim, time) or self._excludes(claim, earlier, time)
                ):
                    raise UndefinedBehaviour(
                        f"{target.describe()} is modified, and accessed both in a scope and as '!noalias' to it"
                    )
            history[(claim, writes)] = self._time

    def _excludes(self, first: Claim, second: Claim, since: int) -> bool:
        for group in second.groups:
            if group <= first.excluded and all(self._declared.get(scope, 0) <= since for scope in group):
                return True
        return False
