"""Keeping in a register the memory that a loop reads and writes at a fixed address.

The value is loaded in the preheader, carried by phis, and stored in each exit block. That needs:

- that nothing else in the loop writes those bytes;
- that the early load cannot trap: some access is certain to run, or the address is dereferenceable;
- for the stores to move, that nothing else reads the bytes, that no exception can show them to a caller, and
  that the late store is no new write: one was certain to run, or the object is alive, writable and private.

If only the last fails, the stores stay and the loads alone go.
"""

from __future__ import annotations

from functools import cmp_to_key
from typing import Final, final

from midend.analysis.memory.alias import Location
from midend.analysis.memory.pointers import is_fresh_call, underlying_object
from midend.analysis.memory.speculation import is_dereferenceable, is_sanitized, known_alignment
from midend.cfg.dominators import dominators
from midend.edit.ssa_repair import SsaRepair
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import Call, intrinsic_of, intrinsic_row_of
from midend.ir.debug_info import merged_location
from midend.ir.deletion import erase_dead
from midend.ir.effects import OBSERVABLE, READS, WRITES, effects, why_pinned
from midend.ir.function import Argument
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Alloca, Load, MemoryAccess, Store
from midend.ir.metadata import same_metadata
from midend.ir.reporting import PASSED, count, remark
from midend.ir.schema import metadata as md
from midend.ir.value import Placeholder, Value
from midend.passes.loop.licm.sinking import ExitValues
from midend.passes.loop.licm.survey import Survey
from midend.support.budget import Budget

# Each promotion costs a search of the loop, and registers run out long before this.
_MOST_PROMOTIONS: Final = Budget("licm.promotion: most promotions", 64)
_MOST_BLOCKS_SEARCHED: Final = Budget("licm.promotion: most blocks searched", 256)


@final
class _Cell:
    """The unordered loads and stores of one type at one invariant address."""

    def __init__(self, first: MemoryAccess) -> None:
        self.first = first
        self.accesses: list[MemoryAccess] = []
        self.stores: list[Store] = []
        self.alignment = 0
        self.moves_stores = False


def promote(survey: Survey, speculates: bool) -> bool:
    """Promote what can be, and say whether anything was. All is decided before the first edit."""
    cells = _MOST_PROMOTIONS.first([cell for cell in _cells(survey) if _plan(survey, cell, speculates)])
    made: list[Value] = []
    for cell in cells:
        made += _rewrite(survey, cell)
    erase_dead([value.track() for value in made])
    return bool(cells)


def _cells(survey: Survey) -> list[_Cell]:
    cells: dict[object, _Cell] = {}
    for group in (survey.writers(), survey.readers()):
        for access in group:
            if not isinstance(access, (Load, Store)) or not survey.holds(access):
                continue
            if not access.is_unordered or not survey.loop.is_invariant(access.pointer) or why_pinned(access):
                continue
            address = survey.aliases.address(access.pointer)
            key = (
                address.origin(),
                address.offset,
                access.accessed_type,
                access.pointer.type,
                access.detail(),
            )
            cell = cells.get(key)
            if cell is None:
                if not isinstance(access, Store):
                    continue
                cell = cells[key] = _Cell(access)
            cell.accesses.append(access)
            if isinstance(access, Store):
                cell.stores.append(access)
        if not cells:
            break
    return list(cells.values())


def _plan(survey: Survey, cell: _Cell, speculates: bool) -> bool:
    layout = survey.aliases.layout
    size = layout.store_size(cell.first.accessed_type)
    if size <= 0:
        return False
    members = set(cell.accesses)
    location = _shared_location(cell, size)
    is_read_by_others = False
    for other in survey.writers():
        access = 0 if other in members else survey.access_by(other, location)
        if access & WRITES:
            return False
        is_read_by_others = is_read_by_others or access != 0
    for other in survey.readers():
        if not is_read_by_others and other not in members:
            is_read_by_others = survey.access_by(other, location) & READS != 0

    # Equal addresses may be spelled with different flags, so use one that is known not to be poison.
    always_stores = False
    for member in cell.accesses:
        if survey.is_certain(member):
            if not cell.alignment:
                cell.first = member
            cell.alignment = max(cell.alignment, member.alignment)
            always_stores = always_stores or member.opcode == op.STORE
    if not cell.alignment:
        pointer = cell.first.pointer
        cell.alignment = min(known_alignment(pointer, layout), cell.first.alignment)
        if not speculates or is_sanitized(survey.loop.function):
            return False
        if not is_dereferenceable(pointer, size, cell.alignment, layout, survey.preheader.terminator):
            return False
    if cell.first.ordering and cell.alignment < size:
        return False
    cell.moves_stores = not is_read_by_others and _can_store_late(survey, cell, always_stores)
    cell.moves_stores = cell.moves_stores and _keeps_order(survey, cell, location, always_stores)
    return cell.moves_stores or len(cell.accesses) > len(cell.stores)


def _shared_location(cell: _Cell, size: int) -> Location:
    """The bytes as the loads see them, with the alias tags that all the accesses have."""
    location = Location(cell.first.pointer, size, cell.first)
    location.is_written = False
    for access in cell.accesses:
        if not same_metadata(location.type_tag, access.get_metadata(md.TBAA)):
            location.type_tag = None
        if not same_metadata(location.scopes, access.get_metadata(md.ALIAS_SCOPE)):
            location.scopes = None
        if not same_metadata(location.noalias, access.get_metadata(md.NOALIAS)):
            location.noalias = None
    return location


def _keeps_order(survey: Survey, cell: _Cell, tagged: Location, always_stores: bool) -> bool:
    """Whether the late store passes no access that only the cell's tags kept apart from it.

    The tags of a store that may never run prove nothing. And a type tag cannot keep a later store of another
    type away, so that one must be followed by one of ours on every way out of the loop.
    """
    if tagged.type_tag is None and tagged.scopes is None and tagged.noalias is None:
        return True
    tree = dominators(survey.loop.function)
    exits = survey.loop.exit_blocks()
    final = [store for store in cell.stores if all(tree.dominates(store.block, exit) for exit in exits)]
    location = Location(tagged.pointer, tagged.size)
    if final or always_stores:
        location.is_written = True
        location.type_tag, location.scopes, location.noalias = tagged.type_tag, tagged.scopes, tagged.noalias
    members = set(cell.accesses)
    for other in survey.writers() + survey.readers():
        if other not in members and survey.access_by(other, location):
            if all(tree.value_dominates(store, other) for store in final):
                return False
    return True


def _can_store_late(survey: Survey, cell: _Cell, always_stores: bool) -> bool:
    if survey.suspends():
        return False  # On the exit that leaves a coroutine suspended, its frame may be gone already.
    exits = survey.loop.exit_blocks()
    for exit in exits:
        if exit.insertion_point() is None:
            return False
    target = underlying_object(cell.first.pointer)
    if survey.may_escape() and not _is_hidden_from_callers(survey, target):
        return False
    if always_stores:
        return True
    tree = dominators(survey.loop.function)
    for store in cell.stores:
        if all(tree.dominates(store.block, exit) for exit in exits):
            return True
    # The loaded value may be stored back, which must leave every bit as it was.
    layout = survey.aliases.layout
    type = cell.first.accessed_type
    if type.is_aggregate or layout.bits(type) != 8 * layout.store_size(type):
        return False
    if isinstance(target, Argument) and not is_dereferenceable(
        cell.first.pointer, layout.store_size(type), 1, layout, survey.header.terminator, False
    ):
        return False  # `writable` covers only the bytes that `dereferenceable` does.
    if isinstance(target, Alloca) and not _is_alive_after(target, survey.preheader):
        return False
    if is_fresh_call(target) and not survey.is_certain(cell.first) and _may_be_freed(survey, target):
        return False
    return (
        _is_writable(target) and _stays_private(survey, target) and not _may_be_released(survey, cell, target)
    )


def _may_be_released(survey: Survey, cell: _Cell, target: Value) -> bool:
    """Whether a release may lie between the last store to the cell and the loop, for a thread that gets it later."""
    if isinstance(target, Argument) or not survey.aliases.escapes(target).is_ever_published:
        return False
    location = Location(cell.first.pointer, survey.aliases.location(cell.first).size)
    pending = [survey.preheader]
    for block in pending:
        for each in reversed(block.instructions):
            if each is target or (isinstance(each, Store) and each.pointer is cell.first.pointer):
                break
            if effects(each) & OBSERVABLE and survey.aliases.mod_ref(each, location):
                return True
        else:
            pending += [each for each in block.predecessors if each not in pending]
            if not _MOST_BLOCKS_SEARCHED.allows(len(pending)):
                return True
    return False


def _is_alive_after(slot: Alloca, block: Block) -> bool:
    """Whether the last lifetime marker on every path to the end of a block is a start, if the slot has any."""
    if not slot.is_static():
        return False  # `stackrestore` ends it too.
    last: dict[Block, Instruction] = {}
    for user in instruction_users(slot):
        if intrinsic_row_of(user).is_lifetime:
            if user.block not in last or last[user.block].comes_before(user):
                last[user.block] = user
    pending = [block] if last else []
    seen = {block}
    for each in pending:
        marker = last.get(each)
        if marker is not None:
            if intrinsic_of(marker) == "lifetime.end":
                return False
        elif each is slot.block or not _MOST_BLOCKS_SEARCHED.allows(len(pending)):
            return False
        else:
            for source in each.predecessors:
                if source not in seen:
                    seen.add(source)
                    pending.append(source)
    return True


def _may_be_freed(survey: Survey, target: Value) -> bool:
    """Whether a local object is lent to a call that may free it."""
    for user in survey.aliases.escapes(target).users:
        if isinstance(user, Call) and not user.stated.nofree:
            return True
    return False


def _stays_private(survey: Survey, target: Value) -> bool:
    """Whether a local object has not escaped by the end of any trip."""
    return survey.aliases.is_private(target, survey.header.terminator)


def _is_hidden_from_callers(survey: Survey, target: Value) -> bool:
    """Whether nobody can look at the object after the function has unwound."""
    if isinstance(target, Argument):
        return target.attributes.byval is not None or target.attributes.dead_on_unwind
    return isinstance(target, Alloca) or (is_fresh_call(target) and _stays_private(survey, target))


def _is_writable(target: Value) -> bool:
    if isinstance(target, Argument):
        attributes = target.attributes
        return attributes.byval is not None or (attributes.writable and attributes.noalias)
    return isinstance(target, Alloca) or is_fresh_call(target)


def _rewrite(survey: Survey, cell: _Cell) -> list[Value]:
    """Returns the new values that may turn out to be unused."""
    remark(PASSED, "PromoteLoopAccessesToScalar", cell.first, "memory kept in a register throughout the loop")
    count("Number of loads and stores promoted" if cell.moves_stores else "Number of load-only promotions")
    model = cell.first
    pointer = model.pointer
    name = pointer.name and pointer.name + ".promoted"
    initial = model.give_manner_to(Load(model.accessed_type, pointer, cell.alignment))
    initial.name = name
    _tag(survey, cell, initial)
    initial.insert_before(survey.preheader.terminator)

    # A stored value may be one of the loads, so each stands behind a placeholder until all are replaced.
    variable = SsaRepair(initial.type, name)
    variable.define(survey.preheader, initial)
    stored: dict[Instruction, Value] = {store: Placeholder(initial.type) for store in cell.stores}
    by_block = _in_running_order(cell.accesses)
    for block, accesses in by_block.items():
        for access in accesses:
            if access in stored:
                variable.define(block, stored[access])
    for block, accesses in by_block.items():
        current: Value | None = None
        for access in accesses:
            if access in stored:
                current = stored[access]
            else:
                access.replace_all_uses_with(variable.value_at_start(block) if current is None else current)
    late = _store_in_exits(survey, cell, variable) if cell.moves_stores else []
    for store in cell.stores:
        stored[store].replace_all_uses_with(store.value)
    closing = ExitValues(survey.loop.forest)
    for store in late:
        for index in range(2):
            operand = store.operands[index]
            if not (isinstance(operand, Instruction) and operand.parent is store.parent):
                store.set_operand(index, closing.seen_in(operand, store.block))
    for access in cell.accesses:
        if cell.moves_stores or access.opcode == op.LOAD:
            access.erase()
    return [*variable.phis, initial]


def _in_running_order(accesses: list[MemoryAccess]) -> dict[Block, list[MemoryAccess]]:
    by_block: dict[Block, list[MemoryAccess]] = {}
    for access in accesses:
        by_block.setdefault(access.block, []).append(access)
    for group in by_block.values():
        group.sort(key=cmp_to_key(_by_place))
    return by_block


def _by_place(first: Instruction, second: Instruction) -> int:
    return -1 if first.comes_before(second) else 1


def _store_in_exits(survey: Survey, cell: _Cell, variable: SsaRepair) -> list[Store]:
    location = cell.stores[0].location
    for old in cell.stores:
        location = merged_location(location, old.location)
    stores: list[Store] = []
    for exit in survey.loop.exit_blocks():
        store = Store(variable.value_at_start(exit), cell.first.pointer, cell.alignment)
        cell.first.give_manner_to(store)
        store.location = location
        _tag(survey, cell, store)
        exit.insert(store, exit.insertion_point())
        stores.append(store)
    return stores


def _tag(survey: Survey, cell: _Cell, access: MemoryAccess) -> None:
    """A type tag speaks only of an access that runs, and a load's only of the bytes as they are by then."""
    if access.opcode == op.STORE:
        holds = any(survey.is_certain(store) for store in cell.stores)
    else:
        tree = dominators(survey.loop.function)
        is_first = cell.first.opcode == op.LOAD and all(
            tree.value_dominates(cell.first, each) for each in cell.stores
        )
        holds = is_first and survey.is_certain(cell.first)
    if holds:
        access.set_metadata(md.TBAA, _shared_location(cell, 1).type_tag)
