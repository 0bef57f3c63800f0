"""Noalias scopes for copied code. A scope makes its promise for one execution of its declaration."""

from __future__ import annotations

from midend.analysis.memory.alias_tags import SCOPE_DECLARATION
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.call import intrinsic_of
from midend.ir.instruction import Instruction
from midend.ir.metadata import Metadata, MetadataNode, MetadataString, MetadataValue
from midend.ir.schema import metadata as md
from midend.ir.types import VOID


def scope_declarations(instructions: list[Instruction]) -> list[Instruction]:
    return [
        each for each in instructions if each.opcode == op.CALL and intrinsic_of(each) == SCOPE_DECLARATION
    ]


def _declared_list(call: Instruction) -> MetadataNode | None:
    declared = call.operands[0] if intrinsic_of(call) == SCOPE_DECLARATION else None
    listed = declared.metadata if isinstance(declared, MetadataValue) else None
    return listed if isinstance(listed, MetadataNode) else None


def scopes_declared_by(call: Instruction) -> list[Metadata | None]:
    declared = _declared_list(call)
    return [] if declared is None else declared.operands


def renew_scopes(copies: list[Instruction]) -> None:
    """Give copied code its own noalias scopes, for those that it declares."""
    scopes: dict[Metadata | None, Metadata | None] = {}
    for copy in scope_declarations(copies):
        if (declared := _declared_list(copy)) is not None:
            for scope in declared.operands:
                if isinstance(scope, MetadataNode) and scope not in scopes:
                    scopes[scope] = fresh_scope(scope, scope.node(1))
            copy.set_operand(0, MetadataValue(_with_scopes(declared, scopes)))
    if scopes:
        for copy in copies:
            for kind in (md.NOALIAS, md.ALIAS_SCOPE):
                node = copy.get_metadata(kind)
                if node is not None:
                    copy.set_metadata(kind, _with_scopes(node, scopes))


def fresh_scope(like: MetadataNode, domain: MetadataNode | None) -> MetadataNode:
    operands: list[Metadata | None] = [None, domain]
    name = like.string(2)
    if name is not None:
        operands.append(MetadataString(name))
    scope = MetadataNode(operands, True)
    operands[0] = scope
    return scope


def _with_scopes(node: MetadataNode, scopes: dict[Metadata | None, Metadata | None]) -> MetadataNode:
    operands = [scopes.get(scope, scope) for scope in node.operands]
    known = scopes.get(node)
    if isinstance(known, MetadataNode):
        return known
    if operands == node.operands:
        return node
    renewed = scopes[node] = MetadataNode(operands)
    return renewed


def _renewed(node: MetadataNode, done: dict[MetadataNode, MetadataNode]) -> MetadataNode:
    if node not in done:
        scopes = [scope for scope in node.operands if isinstance(scope, MetadataNode)]
        for scope in scopes:
            if scope not in done:
                done[scope] = fresh_scope(scope, scope.node(1))
        done[node] = MetadataNode([done[scope] for scope in scopes])
    return done[node]


def renew_all_scopes(copies: list[Instruction], start: Instruction) -> None:
    """A function's scopes speak of one call of it, so an inlined copy, or a body made a loop, needs its own.

    Those that it never declares are declared at `start`, or they would speak of all the trips of a loop.
    """
    done: dict[MetadataNode, MetadataNode] = {}
    named: dict[str, dict[Metadata | None, None]] = {md.NOALIAS: {}, md.ALIAS_SCOPE: {}}
    for copy in copies:
        if copy.metadata is not None:
            for kind, scopes in named.items():
                node = copy.get_metadata(kind)
                if node is not None:
                    node = _renewed(node, done)
                    scopes.update(dict.fromkeys(node.operands))
                    copy.set_metadata(kind, node)
    undeclared = {scope: None for scope in named[md.ALIAS_SCOPE] if scope in named[md.NOALIAS]}
    for copy in scope_declarations(copies):
        if (declared := _declared_list(copy)) is not None:
            renewed = _renewed(declared, done)
            copy.set_operand(0, MetadataValue(renewed))
            for scope in renewed.operands:
                undeclared.pop(scope, None)
    for scope in undeclared:
        declare_scope(scope, start)


def declare_scope(scope: Metadata | None, before: Instruction) -> None:
    Builder(before).intrinsic(SCOPE_DECLARATION, [], VOID, [MetadataValue(MetadataNode([scope]))])
