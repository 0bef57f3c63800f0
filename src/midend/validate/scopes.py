"""An alias scope that is declared in a loop speaks of one trip, so it must not come to span more accesses.

The encoding tells instances apart only by counting declarations. So the two sides must be alike in where they stand.
"""

from __future__ import annotations

from collections import Counter

from midend.ir.call import intrinsic_of
from midend.ir.instruction import Instruction
from midend.ir.instructions import MemoryAccess
from midend.ir.metadata import Metadata, MetadataNode, MetadataValue
from midend.ir.schema import metadata as md
from midend.validate.flow import Cycle, Flow
from midend.validate.lanes import NotModelled


def _declared(instruction: Instruction) -> list[Metadata | None]:
    given = instruction.operands[0] if "noalias.scope.decl" in intrinsic_of(instruction) else None
    scopes = given.metadata if isinstance(given, MetadataValue) else None
    return scopes.operands if isinstance(scopes, MetadataNode) else []


def _named(instruction: Instruction) -> list[Metadata | None]:
    lists = [instruction.get_metadata(kind) for kind in (md.ALIAS_SCOPE, md.NOALIAS)]
    return [scope for each in lists if each for scope in each.operands]


def _users(flow: Flow) -> list[Instruction]:
    return [each for each in flow.instructions if _named(each)]


def _declared_depth(flow: Flow) -> int:
    return sum([flow.depth(each.block) for each in flow.instructions if _declared(each)])


def binds_scopes_to_trips(source: Flow, target: Flow) -> bool:
    """Then one trip of the target must stand for one of the source."""
    return _declared_depth(source) > 0 and bool(_users(target))


def renewals(flow: Flow, target: Flow) -> set[Instruction]:
    """The declarations that may run after another of the same scope; none if the target names no scope."""
    declarations = [each for each in flow.instructions if _declared(each)] if _users(target) else []
    counts = Counter([scope for each in declarations for scope in _declared(each)])
    return {
        each
        for each in declarations
        if flow.depth(each.block) or any(counts[one] > 1 for one in _declared(each))
    }


def check_scopes(source: Flow, target: Flow) -> None:
    if not _users(target):
        return
    is_wider = binds_scopes_to_trips(source, target) and (
        _declared_depth(target) < _declared_depth(source)
        or _accessed(target) - _accessed(source)
        or _uses_across_trips(target) > _uses_across_trips(source)
    )
    if is_wider or _early_uses(source) != _early_uses(target):
        raise NotModelled("noalias scopes that may span more than one trip of a loop")


def _accessed(flow: Flow) -> Counter[int]:
    """How many users there are of each size."""
    size = flow.function.layout.store_size
    return Counter(
        [size(each.accessed_type) if isinstance(each, MemoryAccess) else 0 for each in _users(flow)]
    )


def _uses_across_trips(flow: Flow) -> int:
    return sum(map(_uses_before_renewal, flow.cycles.values()))


def _uses_before_renewal(cycle: Cycle) -> int:
    """How often a trip may name a scope that it has not declared."""
    fresh_after: dict[object, set[Metadata | None]] = {}
    uses = 0
    for block in cycle.blocks:
        # The blocks are in reverse post-order, and a back edge only adds declarations.
        before = [fresh_after[each] for each in block.predecessors if each in fresh_after]
        fresh = set.intersection(*before) if before else set()
        for instruction in block.instructions:
            uses += sum([scope not in fresh for scope in _named(instruction)])
            fresh.update(_declared(instruction))
        fresh_after[block] = fresh
    return uses


def _early_uses(flow: Flow) -> int:
    """How often a scope is named before it is declared, and so is that of the trip before."""
    named: list[Metadata | None] = []
    early = 0
    for each in flow.instructions:
        early += sum([named.count(scope) for scope in _declared(each)])
        named += _named(each)
    return early
