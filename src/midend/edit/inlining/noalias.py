"""The noalias scopes of inlined code: the callee's own, and those that stand for its `noalias` arguments."""

from __future__ import annotations

from midend.analysis.memory.alias_tags import SCOPE_DECLARATION
from midend.analysis.memory.escapes import Escapes
from midend.analysis.memory.pointers import is_identified_object, underlying_objects
from midend.edit.scopes import fresh_scope, scope_declarations
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.call import Call
from midend.ir.function import Argument, Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import MemoryAccess
from midend.ir.metadata import (
    Metadata,
    MetadataNode,
    MetadataValue,
)
from midend.ir.types import VOID
from midend.ir.value import Value


def _renewed(node: MetadataNode, done: dict[MetadataNode, MetadataNode]) -> MetadataNode:
    if node not in done:
        scopes = [scope for scope in node.operands if isinstance(scope, MetadataNode)]
        for scope in scopes:
            if scope not in done:
                done[scope] = fresh_scope(scope, scope.node(1))
        done[node] = MetadataNode([done[scope] for scope in scopes])
    return done[node]


def renew_all_scopes(copies: list[Instruction], start: Instruction) -> None:
    """A callee's scopes speak of one call of it, so each inlined copy needs its own.

    Those that it never declares are declared at `start`, or they would speak of all the trips of a loop.
    """
    done: dict[MetadataNode, MetadataNode] = {}
    named: dict[str, dict[Metadata | None, None]] = {"noalias": {}, "alias.scope": {}}
    for copy in copies:
        if copy.metadata is not None:
            for kind, scopes in named.items():
                node = copy.get_metadata(kind)
                if node is not None:
                    node = _renewed(node, done)
                    scopes.update(dict.fromkeys(node.operands))
                    copy.set_metadata(kind, node)
    undeclared = {scope: None for scope in named["alias.scope"] if scope in named["noalias"]}
    for copy in scope_declarations(copies):
        declared = copy.operands[0]
        if isinstance(declared, MetadataValue) and isinstance(declared.metadata, MetadataNode):
            renewed = _renewed(declared.metadata, done)
            copy.set_operand(0, MetadataValue(renewed))
            for scope in renewed.operands:
                undeclared.pop(scope, None)
    for scope in undeclared:
        _declare(scope, start)


def _declare(scope: Metadata | None, before: Instruction) -> None:
    Builder(before).intrinsic(SCOPE_DECLARATION, [], VOID, [MetadataValue(MetadataNode([scope]))])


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
        _declare(scopes[argument], call)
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
