"""Noalias scopes for copied code. A scope makes its promise for one execution of its declaration."""

from __future__ import annotations

from midend.analysis.memory.alias_tags import SCOPE_DECLARATION
from midend.ir import opcodes as op
from midend.ir.call import intrinsic_of
from midend.ir.instruction import Instruction
from midend.ir.metadata import Metadata, MetadataNode, MetadataString, MetadataValue


def scope_declarations(instructions: list[Instruction]) -> list[Instruction]:
    return [
        each for each in instructions if each.opcode == op.CALL and intrinsic_of(each) == SCOPE_DECLARATION
    ]


def renew_scopes(copies: list[Instruction]) -> None:
    """Give copied code its own noalias scopes, for those that it declares."""
    scopes: dict[Metadata | None, Metadata | None] = {}
    for copy in scope_declarations(copies):
        declared = copy.operands[0]
        if isinstance(declared, MetadataValue) and isinstance(declared.metadata, MetadataNode):
            for scope in declared.metadata.operands:
                if isinstance(scope, MetadataNode) and scope not in scopes:
                    scopes[scope] = fresh_scope(scope, scope.node(1))
            copy.set_operand(0, MetadataValue(_with_scopes(declared.metadata, scopes)))
    if scopes:
        for copy in copies:
            for kind in ("noalias", "alias.scope"):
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
