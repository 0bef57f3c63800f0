"""Where adjacent loads or stores can be made as one."""

from __future__ import annotations

from typing import Final

from midend.analysis.memory.alias import AliasAnalysis, Location, location_of
from midend.ir import opcodes as op
from midend.ir.call import intrinsic_row_of
from midend.ir.effects import ACCESSES_MEMORY, MAY_LEAVE, WRITES, effects, why_pinned
from midend.ir.instruction import Instruction
from midend.ir.instructions import Load, MemoryAccess
from midend.ir.schema import metadata as md
from midend.passes.vector.slp_vectorizer.context import Context
from midend.support.budget import Budget

_SPAN: Final = Budget("instructions between accesses that are joined", 1024)
_QUERIES: Final = Budget("alias queries to join accesses", 2048)


def is_plain(access: MemoryAccess) -> bool:
    return access.is_simple and not why_pinned(access) and access.get_metadata(md.INVARIANT_GROUP) is None


def first_of(instructions: list[Instruction]) -> Instruction:
    first = instructions[0]
    for instruction in instructions:
        if instruction.comes_before(first):
            first = instruction
    return first


def last_of(instructions: list[Instruction]) -> Instruction:
    last = instructions[0]
    for instruction in instructions:
        if last.comes_before(instruction):
            last = instruction
    return last


def runs_holding(loads: list[Load], width: int, context: Context) -> list[list[Load]]:
    """One or two runs of so many adjacent loads of the block, which hold these between them; else none."""
    type = loads[0].type
    size = context.layout.size(type)
    places = {load: context.aliases.address(load.pointer) for load in loads}
    own: dict[object, Load] = {(place.origin(), place.offset): load for load, place in places.items()}
    runs: list[list[Load]] = []
    for load in sorted(places, key=lambda each: places[each].offset):
        if any(load in run for run in runs):
            continue
        if len(runs) == 2 or width < 2 or len(own) < len(places):
            return []
        origin, offset = places[load].origin(), places[load].offset
        exact = all((origin, offset + step * size) in own for step in range(width))
        # Other bundles are most likely to want a run that starts at a multiple of its size.
        for before in [0] if exact else [offset // size % width, 0, width - 1]:
            run: list[Load] = []
            for step in range(-before, width - before):
                place = offset + step * size
                found = own.get((origin, place)) or context.load_at(load.block, origin, place, type)
                if found is None:
                    break
                run.append(found)
            if len(run) == width:
                runs.append(run)
                break
        else:
            return []
    return runs


def can_join(
    aliases: AliasAnalysis, accesses: list[Instruction], downward: bool, ignored: set[Instruction]
) -> bool:
    """Whether all can move down to the last of them, or up to the first. `ignored` ones will move further down."""
    members = set(accesses)
    storing = accesses[0].opcode == op.STORE
    moving: list[Location] = []
    untyped: list[Location] = []
    steps = queries = 0
    passed = first_of(accesses) if downward else last_of(accesses)
    while True:
        if passed in members:
            if len(moving) + 1 == len(members):
                return True
            assert isinstance(passed, MemoryAccess)
            moving.append(location_of(passed))
            untyped.append(location_of(passed).untyped())
        elif not passed.row.is_pure and passed not in ignored:
            effect = effects(passed)
            if effect & MAY_LEAVE and (storing or not downward):
                return False
            if intrinsic_row_of(passed).is_note:
                if any(location.scopes is not None or location.noalias is not None for location in moving):
                    if passed.operands[0].opcode == op.METADATA:
                        return False  # The declaration of a scope parts one run of it from the next.
            elif effect & (ACCESSES_MEMORY if storing else WRITES):
                queries += len(moving)
                for location in untyped if downward and effect & WRITES else moving:
                    if aliases.mod_ref(passed, location) & (ACCESSES_MEMORY if storing else WRITES):
                        return False
        steps += 1
        following = passed.next if downward else passed.previous
        if following is None or not _SPAN.allows(steps) or not _QUERIES.allows(queries):
            return False
        passed = following
