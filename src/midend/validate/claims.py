"""What an access claims of the bytes that it touches: that it may write them, and what its metadata says.

One arbitrary byte is the probe. Where the source touches it, its claims are facts; where the target does, they are
debts. So the target may claim of a byte only what the source has claimed of it.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache
from typing import TYPE_CHECKING, Final, NamedTuple

from midend.ir.instruction import Instruction
from midend.ir.metadata import Metadata, MetadataNode, MetadataString, ValueMetadata
from midend.ir.schema import metadata as md
from midend.semantics.type_tags import is_weaker, number_of, says_nothing
from midend.validate import terms as t
from midend.validate.admission import constant_key, loop_promises, unmodelled_metadata
from midend.validate.lanes import OWNER_WIDTH, SHAPE_WIDTH, Lanes
from midend.validate.memory import Area
from midend.validate.run import Run
from midend.validate.scopes import renewals
from midend.validate.terms import BOOLEAN, Term

if TYPE_CHECKING:
    from midend.validate.flow import Flow

OVERCLAIM: Final = "the target's metadata claims more of some bytes than the source's"
RACE: Final = "the target writes bytes that the source does not, which another thread may be using"
_LISTS: Final = (md.ALIAS_SCOPE, md.NOALIAS, md.ACCESS_GROUP)


class Claim(NamedTuple):
    kind: str
    content: Hashable


def metadata_key(metadata: Metadata | None, open: tuple[MetadataNode, ...] = ()) -> Hashable:
    if isinstance(metadata, MetadataNode):
        return (
            None
            if metadata in open
            else tuple([metadata_key(each, (*open, metadata)) for each in metadata.operands])
        )
    if isinstance(metadata, ValueMetadata):
        return constant_key(metadata.value)
    return metadata.text if isinstance(metadata, MetadataString) else None


class Claims:
    def __init__(self, source: Flow, target: Flow) -> None:
        # Scopes and groups mean something only within a function, so those of two modules are matched up in order.
        shared: dict[Metadata | None, int] = {}
        is_one_module = source.function.module is target.function.module
        self._numbers = {source: shared, target: shared if is_one_module else {}}
        self._parts = {
            flow: {each: self._read(flow, each) for each in flow.instructions if each.metadata}
            for flow in (source, target)
        }
        self._granted = {claim: None for parts in self._parts[source].values() for _, _, claim in parts}
        self._owed = {claim: None for parts in self._parts[target].values() for _, _, claim in parts}
        self._source = source
        self.renewals = renewals(source, target) | renewals(target, target)
        self._has_parallel_loops = bool(loop_promises(target))

    def number(self, flow: Flow, node: Metadata | None) -> int:
        return self._numbers[flow].setdefault(node, len(self._numbers[flow]))

    def _read(self, flow: Flow, instruction: Instruction) -> list[tuple[int, int, Claim]]:
        """Each claim with the offset and the size of the bytes that it is about; a size of 0 means all."""
        found: list[tuple[int, int, Claim]] = []
        for kind in unmodelled_metadata(instruction):
            node = instruction.get_metadata(kind)
            assert node is not None
            if kind == "tbaa.struct":
                for at in range(0, len(node.operands) - 2, 3):
                    tag = Claim(md.TBAA, number_of(node.node(at + 2)) or metadata_key(node.node(at + 2)))
                    found.append((node.integer(at) or 0, node.integer(at + 1) or 0, tag))
            elif kind == md.TBAA:
                found.append((0, 0, Claim(kind, number_of(node) or metadata_key(node))))
            elif kind in _LISTS:
                members = [self._member(flow, each) for each in node.operands or [node]]
                found.append((0, 0, Claim(kind, frozenset(members))))
            else:
                found.append((0, 0, Claim(kind, metadata_key(node))))
        return [
            each for each in found if not (isinstance(each[2].content, int) and says_nothing(each[2].content))
        ]

    def _member(self, flow: Flow, node: Metadata | None) -> tuple[int, int]:
        """With its domain."""
        domain = node.node(1) if isinstance(node, MetadataNode) and len(node.operands) > 1 else None
        return self.number(flow, node), self.number(flow, domain)

    def of(self, flow: Flow, instruction: Instruction) -> list[Claim]:
        return [claim for _, _, claim in self._parts[flow].get(instruction, [])]

    def excess(self, target: Flow, instruction: Instruction, twin: Instruction | None) -> str:
        """A kind of claim that an instruction of the target makes, and neither its twin nor, with None, the source."""
        granted = self._granted if twin is None else self.of(self._source, twin)
        for claim in self.of(target, instruction):
            if not any(_follows(claim, each) for each in granted):
                return claim.kind
        return ""

    def made_by(self, flow: Flow, run: Run, access: Instruction, area: Area, writes: bool) -> Term:
        """A fact if the source makes the access, and a debt if the target does."""
        assert area.address is not None
        needs: list[Term] = []
        for offset, size, claim in self._parts[flow].get(access, []):
            part = area
            if size:
                part = Area(
                    area.owner, t.add_constant(area.address, offset), t.constant(size, area.address.width)
                )
            touches = t.all_of(_has_probe(area), _has_probe(part))
            for kind in {False, writes} if flow is self._source else {writes}:
                needs += [
                    t.implies(touches, _made(each, kind, self._instance(each, run)))
                    for each in self._stated(flow, claim)
                ]
        return t.all_of(*needs)

    def made_for(
        self, flow: Flow, run: Run, instruction: Instruction, is_access: bool, memory: Lanes
    ) -> Term:
        """Likewise for a claim about that operation on those operands and that memory, or what an access has read."""
        claims = [
            each
            for each in self.of(flow, instruction)
            if not is_access or md.metadata_row(each.kind).traits & md.ABOUT_VALUES
        ]
        if not claims:
            return t.TRUE
        subjects = [*instruction.operands, instruction] if is_access else instruction.operands
        lanes = [*memory, *[lane for each in subjects for lane in run.values.get(each, ())]]
        terms = [lane.bits for lane in lanes] + [lane.owner for lane in lanes if lane.owner and is_access]
        constants = tuple([constant_key(each) for each in instruction.operands if each.row.is_constant])
        name = (instruction.opcode, constants, tuple([each.width for each in terms]))
        stated = [each for claim in claims for each in self._stated(flow, claim)]
        return t.all_of(
            *[
                t.apply(("claimed", each, name, self._instance(each, run)), BOOLEAN, t.constant(0, 1), *terms)
                for each in stated
            ]
        )

    def _instance(self, claim: Claim, run: Run) -> int:
        """A scope speaks of one run of its declaration, and a parallel loop's group of one trip."""
        if claim.kind == md.ACCESS_GROUP:
            return run.laps if self._has_parallel_loops else 0
        return run.declarations if claim.kind in _LISTS else 0

    def _stated(self, flow: Flow, claim: Claim) -> list[Claim]:
        """The source states each debt that its claim pays, so that most are paid by the very same term."""
        return [each for each in self._owed if _follows(each, claim)] if flow is self._source else [claim]


def _made(claim: Claim, writes: bool, instance: int) -> Term:
    return t.variable(("claimed", claim, writes, instance), BOOLEAN)


def _has_probe(area: Area) -> Term:
    assert area.address is not None
    return area.contains(
        t.variable("probed owner", OWNER_WIDTH), t.variable("probed address", area.address.width)
    )


def may_write(area: Area, stretch: Term | None) -> Term:
    """That no other thread is using the probe: between the synchronizations that `stretch` names, or at all."""
    is_now = t.TRUE if stretch is None else t.equal(stretch, t.variable("probed stretch", SHAPE_WIDTH))
    return t.negate(t.all_of(t.variable("is contended", BOOLEAN), is_now, _has_probe(area)))


@cache
def _follows(claim: Claim, granted: Claim) -> bool:
    mine, theirs = claim.content, granted.content
    if claim == granted or claim.kind != granted.kind:
        return claim == granted
    if isinstance(mine, int) and isinstance(theirs, int):
        return is_weaker(mine, theirs)
    if not isinstance(mine, frozenset) or not isinstance(theirs, frozenset):
        return False
    if claim.kind != md.ALIAS_SCOPE:
        return mine <= theirs
    # To be apart from an access, another must exclude all its scopes of some domain.
    domains = {domain for _, domain in mine}
    return domains <= {domain for _, domain in theirs} and all(
        each in mine for each in theirs if each[1] in domains
    )
