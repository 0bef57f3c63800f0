"""The verbs that move, merge and copy one instruction: guarantee 6.

A verb checks, weakens the stated facts, and edits. It returns the empty string, or changes nothing and returns why.
Each has a `why_not_` twin that only checks, for a pass that plans for a group; `done` then insists on the edit.
The caller sees to it that the operands are there at the new place, and that a load reads the same bytes there.
"""

from __future__ import annotations

from collections.abc import Collection

from midend.analysis.calls.call_graph import is_bound_to_return
from midend.analysis.memory.speculation import why_unsafe_to_speculate
from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.debug_info import line_zero, merged_location
from midend.ir.effects import SIDE_EFFECTS, effects, why_immovable, why_not_duplicate, why_pinned
from midend.ir.instruction import Instruction
from midend.ir.instructions import Alloca
from midend.ir.metadata import Metadata
from midend.ir.schema import metadata as md
from midend.ir.stated_facts import can_merge, drop_facts_for_speculation, intersect_facts, keep_metadata
from midend.ir.types import TOKEN
from midend.ir.value import Value
from midend.support.errors import IRError


def done(reason: str) -> None:
    """For a verb whose check has been made already."""
    if reason:
        raise IRError(f"an edit that was checked is declined: {reason}")


def why_not_speculate(instruction: Instruction, at: Instruction | None = None) -> str:
    return why_immovable(instruction) or why_unsafe_to_speculate(instruction, at)


def speculate(instruction: Instruction, before: Instruction) -> str:
    """Run it at an earlier place, from which it was not certain to run."""
    reason = why_not_speculate(instruction, before)
    if not reason:
        drop_facts_for_speculation(instruction)
        instruction.move_before(before)
        instruction.location = line_zero(instruction.location)
    return reason


def speculative_copy(instruction: Instruction, operands: list[Value], before: Instruction) -> Instruction:
    """A copy at a place from which the original is not certain to run. `why_not_speculate` has allowed it."""
    copy = instruction.clone(operands)
    drop_facts_for_speculation(copy)
    copy.insert_before(before)
    copy.location = line_zero(copy.location)
    return copy


def advance(instruction: Instruction, before: Instruction, passed: Collection[Metadata | None]) -> str:
    """Run it at an earlier place, from which it was certain to run.

    So its facts hold there, unless they name one of the scopes whose declarations it has `passed`.
    """
    reason = why_immovable(instruction)
    if not reason:
        for kind in (md.ALIAS_SCOPE, md.NOALIAS):
            named = instruction.get_metadata(kind)
            if named is not None and any(scope in passed for scope in named.operands):
                instruction.set_metadata(kind, None)
        instruction.move_before(before)
    return reason


def run_unconditionally(store: Instruction, before: Instruction) -> None:
    """Move a store that the caller has made harmless, since where it did not run it writes what is there."""
    keep_metadata(store, 0)
    store.move_before(before)
    store.location = line_zero(store.location)


def why_not_sink(instruction: Instruction) -> str:
    reason = why_immovable(instruction)
    if reason or effects(instruction) & SIDE_EFFECTS:
        return reason or "it has side effects"
    if isinstance(instruction, Call):
        if instruction.bundles or any(operand.type is TOKEN for operand in instruction.operands):
            return "it takes a token or a bundle"
        if instruction.function.personality is not None and not instruction.intrinsic:
            return "in a funclet it would need a bundle that names it"
    return ""


def sink(instruction: Instruction, before: Instruction) -> str:
    """Run it at a later place, on some of the paths on which it ran."""
    reason = why_not_sink(instruction)
    if not reason:
        instruction.move_before(before)
    return reason


def why_not_merge(first: Instruction, second: Instruction) -> str:
    """For two instructions on different paths, which are to become one where the paths part or meet."""
    if first.opcode != second.opcode or not can_merge(first, second):
        return "they are different operations, or are called in different ways"
    for each in (first, second):
        if each.opcode == op.PHI or each.row.is_pad or each.type is TOKEN:
            return "its place in its block matters"
        if isinstance(each, Call) and (each.stated.nomerge or each.returns_twice or is_bound_to_return(each)):
            return "the call must stay apart from others"
        reason = why_not_duplicate(each)
        if reason:
            return reason
    return ""


def merge(twins: list[Instruction], before: Instruction) -> str:
    """Make the first of some instructions on different paths do the work of all, at a place on all those paths."""
    survivor = twins[0]
    for twin in twins[1:]:
        reason = why_not_merge(survivor, twin)
        if reason:
            return reason
    survivor.move_before(before)
    for twin in twins[1:]:
        intersect_facts(survivor, twin, True)
        survivor.location = merged_location(survivor.location, twin.location)
        twin.replace_all_uses_with(survivor)
        twin.erase()
    return ""


def replace_by_equal(instruction: Instruction, twin: Instruction) -> str:
    """Let an earlier instruction that computes the same stand for this one."""
    reason = why_pinned(instruction) or why_pinned(twin)
    if not reason:
        intersect_facts(twin, instruction)
        instruction.replace_with(twin)
    return reason


def move_slot_to_entry(slot: Alloca) -> None:
    """For a slot of fixed size whose block runs once in each activation that it serves."""
    slot.move_before(slot.function.entry.first_non_phi())


def copy_for_edge(load: Instruction, pointer: Value, is_certain: bool) -> Instruction:
    """A copy of a load, in no block, for an edge into its block. Its scopes may be declared after that edge."""
    copy = load.clone([pointer])
    keep_metadata(copy, md.MOVED)
    if not is_certain:
        drop_facts_for_speculation(copy)
    return copy
