"""Debug information and noalias scopes of inlined code."""

from __future__ import annotations

from typing import final

from midend.analysis.escapes import Escapes
from midend.analysis.pointers import is_identified_object, underlying_objects
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.call import Call, intrinsic_of
from midend.ir.constants import poison
from midend.ir.function import Argument, Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import MemoryAccess
from midend.ir.metadata import (
    DebugRecord,
    Metadata,
    MetadataNode,
    MetadataValue,
    ValueMetadata,
    location_node,
)
from midend.ir.types import VOID
from midend.ir.value import Value
from midend.rewrite.cloning import fresh_scope


@final
class Locations:
    """Rewrites the callee's locations to say where they were inlined."""

    def __init__(self, call: Call, callee: Function) -> None:
        site = call.location
        # What stands for a location in a callee that has no debug information.
        self.fallback = site if callee.get_metadata("dbg") is None else None
        # Distinct, so that two calls on one line remain two.
        self.site = (
            None if site is None else location_node(site.line, site.column, site.operands, site.pieces, True)
        )
        self.done: dict[MetadataNode, MetadataNode] = {}
        # In a function with debug information, a call that could be inlined in turn must have a location.
        scope = call.function.get_metadata("dbg")
        self.nowhere = None if scope is None else location_node(0, 0, [scope])

    def inlined(self, location: MetadataNode) -> MetadataNode | None:
        outer = self.site
        if outer is None:
            return None
        found = self.done.get(location)
        if found is not None:
            return found
        chain: list[MetadataNode] = []
        link: MetadataNode | None = location
        while link is not None and link.kind == "DILocation" and link not in self.done and link not in chain:
            chain.append(link)
            link = link.node(1)
        if link is not None:
            outer = self.done.get(link, outer)
        for link in reversed(chain):
            outer = location_node(
                link.line, link.column, [link.operands[0], outer], link.pieces, link.distinct
            )
            self.done[link] = outer
        return outer

    def _loop(self, loop: MetadataNode) -> MetadataNode:
        found = self.done.get(loop)
        if found is None:
            operands: list[Metadata | None] = []
            found = self.done[loop] = MetadataNode(operands, True)
            for operand in loop.operands:
                if isinstance(operand, MetadataNode) and operand.kind == "DILocation":
                    if self.site is not None:
                        operands.append(self.inlined(operand))
                else:
                    operands.append(found if operand is loop else operand)
        return found

    def annotate(self, original: Instruction, copy: Instruction) -> None:
        location = original.location
        copy.location = self.fallback if location is None else self.inlined(location)
        if copy.location is None and isinstance(copy, Call) and not copy.intrinsic:
            copy.location = self.nowhere
        if copy.metadata is not None:
            copy.set_metadata("DIAssignID", None)
            loop = copy.get_metadata("llvm.loop")
            if loop is not None:
                copy.set_metadata("llvm.loop", self._loop(loop))

    def copy_record(self, record: DebugRecord, position: Instruction, mapping: dict[Value, Value]) -> None:
        location = record.operands[-1]
        inlined = self.inlined(location) if isinstance(location, MetadataNode) else None
        if inlined is not None:
            # An assignment is tied to stores of the callee, and becomes a plain value.
            kind = "value" if record.kind == "assign" else record.kind
            operands = record.operands[:3] if record.kind == "assign" else record.operands[:-1]
            position.add_record(
                DebugRecord(kind, [*[map_local(each, mapping) for each in operands], inlined])
            )


def map_local(metadata: Metadata, mapping: dict[Value, Value]) -> Metadata:
    """Metadata with the callee's values mapped; one that was not copied becomes poison."""
    if isinstance(metadata, ValueMetadata) and not op.is_constant(metadata.value.opcode):
        return ValueMetadata(mapping.get(metadata.value) or poison(metadata.type))
    if isinstance(metadata, MetadataNode) and metadata.kind == "DIArgList":
        operands = [None if each is None else map_local(each, mapping) for each in metadata.operands]
        return MetadataNode(operands, False, metadata.kind, metadata.pieces)
    return metadata


def _renewed(node: MetadataNode, done: dict[MetadataNode, MetadataNode]) -> MetadataNode:
    if node not in done:
        scopes = [scope for scope in node.operands if isinstance(scope, MetadataNode)]
        for scope in scopes:
            if scope not in done:
                done[scope] = fresh_scope(scope, scope.node(1))
        done[node] = MetadataNode([done[scope] for scope in scopes])
    return done[node]


def renew_all_scopes(copies: list[Instruction]) -> None:
    """A callee's scopes speak of one call of it, so each inlined copy needs its own."""
    done: dict[MetadataNode, MetadataNode] = {}
    for copy in copies:
        if copy.metadata is not None:
            for kind in ("noalias", "alias.scope"):
                node = copy.get_metadata(kind)
                if node is not None:
                    copy.set_metadata(kind, _renewed(node, done))
        if intrinsic_of(copy) == "experimental.noalias.scope.decl":
            declared = copy.operands[0]
            if isinstance(declared, MetadataValue) and isinstance(declared.metadata, MetadataNode):
                copy.set_operand(0, MetadataValue(_renewed(declared.metadata, done)))


def _self_named(rest: list[Metadata | None]) -> MetadataNode:
    operands: list[Metadata | None] = [None, *rest]
    node = MetadataNode(operands, True)
    operands[0] = node
    return node


def _add_scopes(access: Instruction, kind: str, scopes: list[Metadata | None]) -> None:
    if scopes:
        old = access.get_metadata(kind)
        access.set_metadata(kind, MetadataNode(scopes if old is None else old.operands + scopes))


def keep_noalias_arguments(
    call: Call, callee: Function, pairs: list[tuple[Instruction, Instruction]]
) -> None:
    """Say with scopes what `noalias` said of the arguments, on the loads and stores whose bases are plain."""
    arguments = [
        each
        for each in callee.arguments
        if each.attributes.has("noalias") and not each.attributes.has("sret")
    ]
    if not arguments:
        return
    domain = _self_named([])
    scopes: dict[Value, MetadataNode] = {}
    escaping: list[Value] = []
    for argument in arguments:
        scopes[argument] = _self_named([domain])
        declared: list[Value] = [MetadataValue(MetadataNode([scopes[argument]]))]
        Builder(call).intrinsic("experimental.noalias.scope.decl", [], VOID, declared)
        if Escapes(argument).anywhere:
            escaping.append(argument)
    for original, copy in pairs:
        bases = underlying_objects(original.pointer) if isinstance(original, MemoryAccess) else None
        if not bases:
            continue
        # A loaded pointer is based on an argument only if that escapes; any other unknown one may be.
        opaque = [base for base in bases if not isinstance(base, Argument) and not is_identified_object(base)]
        if len([base for base in opaque if base.opcode == op.LOAD]) < len(opaque):
            continue
        others = [each for each in scopes if each not in bases and not (opaque and each in escaping)]
        _add_scopes(copy, "noalias", [scopes[each] for each in others])
        own: list[Metadata | None] = [scopes[base] for base in bases if base in scopes]
        if len(own) == len(bases):
            _add_scopes(copy, "alias.scope", own)
