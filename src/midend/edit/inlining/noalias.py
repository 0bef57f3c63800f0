"""Scopes that stand for the `noalias` arguments of an inlined function."""

from __future__ import annotations

from midend.analysis.memory.escapes import Escapes
from midend.analysis.memory.pointers import is_identified_object, underlying_objects
from midend.analysis.memory.speculation import dereferenceable_bytes
from midend.edit.scopes import declare_scope
from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.function import Argument, Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import MemoryAccess
from midend.ir.metadata import (
    Metadata,
    MetadataNode,
)
from midend.ir.schema import metadata as md
from midend.ir.value import Value


def _self_named(rest: list[Metadata | None]) -> MetadataNode:
    operands: list[Metadata | None] = [None, *rest]
    node = MetadataNode(operands, True)
    operands[0] = node
    return node


def _add_scopes(access: Instruction, kind: str, scopes: list[Metadata | None]) -> None:
    if scopes:
        old = access.get_metadata(kind)
        access.set_metadata(kind, MetadataNode(scopes if old is None else old.operands + scopes))


def _may_be_speculated(access: Instruction, bases: list[Value]) -> bool:
    """Then it may read what a `noalias` argument writes. Speculation drops the facts of a load that runs."""
    if access.opcode != op.LOAD or access.get_metadata(md.TBAA) or access.get_metadata(md.NOUNDEF):
        return False
    return any(dereferenceable_bytes(base, access.function.layout) for base in bases)


def keep_noalias_arguments(
    call: Call, callee: Function, pairs: list[tuple[Instruction, Instruction]]
) -> None:
    """Say with scopes what `noalias` said of the arguments, on the loads and stores whose bases are plain."""
    arguments = [each for each in callee.arguments if each.attributes.noalias and not each.attributes.sret]
    if not arguments:
        return
    domain = _self_named([])
    scopes: dict[Value, MetadataNode] = {}
    escaping: list[Value] = []
    for argument in arguments:
        scopes[argument] = _self_named([domain])
        declare_scope(scopes[argument], call)
        if Escapes(argument).anywhere:
            escaping.append(argument)
    for original, copy in pairs:
        bases = underlying_objects(original.pointer) if isinstance(original, MemoryAccess) else None
        if not bases or _may_be_speculated(original, bases):
            continue
        # A loaded pointer is based on an argument only if that escapes; any other unknown one may be.
        opaque = [base for base in bases if not isinstance(base, Argument) and not is_identified_object(base)]
        if len([base for base in opaque if base.opcode == op.LOAD]) < len(opaque):
            continue
        others = [each for each in scopes if each not in bases and not (opaque and each in escaping)]
        _add_scopes(copy, md.NOALIAS, [scopes[each] for each in others])
        own: list[Metadata | None] = [scopes[base] for base in bases if base in scopes]
        if len(own) == len(bases):
            _add_scopes(copy, md.ALIAS_SCOPE, own)
