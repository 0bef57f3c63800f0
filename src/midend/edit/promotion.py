"""Promotion of stack slots to SSA values: pruned SSA after Cytron et al.

One scan forwards stores to loads within each block, which is all that most slots need. What remains is each
block's last store and the loads before its first. Phis go on the iterated frontier of the storing blocks, where
the slot is live, and one walk of the dominator tree renames all slots together.

Finding where a slot is live costs as much as its life is long, so that has a budget. Past it, phis go on the whole
frontier, and those that nothing needs are removed afterwards: the result is the same.
"""

from __future__ import annotations

from typing import Final, final

from midend.cfg.dominators import DominatorTree, dominators
from midend.cfg.frontiers import JoinEdges, iterated_frontier
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.builder import Builder
from midend.ir.call import Call, intrinsic_of
from midend.ir.constants import TRUE, is_undef_or_poison, undef
from midend.ir.debug_info import declarations_of, value_record
from midend.ir.deletion import erase_together
from midend.ir.function import Function
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Alloca, Load, Phi, Store
from midend.ir.metadata import DebugRecord, ValueMetadata
from midend.ir.reporting import count
from midend.ir.types import Type
from midend.ir.value import Use, Value, fresh_mark
from midend.simplify.simplifier import simplify

# The edges that the search for live ranges may follow: for each block of the function, and for each access.
_STEPS_PER_BLOCK: Final = 32
_STEPS_PER_ACCESS: Final = 16


def is_lifetime_marker(value: Value) -> bool:
    intrinsic = intrinsic_of(value)
    return intrinsic == "lifetime.start" or intrinsic == "lifetime.end"


def is_assumption_about(use: Use) -> bool:
    """Whether a pointer is used in a bundle of `llvm.assume`, which only states a fact and may be dropped."""
    return use.index > 0 and intrinsic_of(use.user) == "assume"


def drop_assumptions_about(pointer: Value) -> None:
    for call in instruction_users(pointer):
        if isinstance(call, Call) and not call.erased and call.intrinsic == "assume":
            kept = [(tag, values) for tag, values in call.bundle_operands() if pointer not in values]
            if kept or call.operands[0] is not TRUE:
                operands = [call.operands[0], *[value for _, values in kept for value in values], call.callee]
                bundles = [(tag, len(values)) for tag, values in kept]
                Builder(call).insert(Call(call.signature, operands, call.attributes, bundles=bundles))
            call.erase()


def _is_only_assumed_about(address: Value) -> bool:
    if address.opcode not in (op.GETELEMENTPTR, op.BITCAST, op.ADDRSPACECAST):
        return False
    for use in address.uses():
        if not is_assumption_about(use):
            return False
    return True


def accessed_type(alloca: Alloca) -> Type | None:
    """The one type that the slot is loaded and stored as, if nothing else is done with it."""
    found: Type | None = None
    use = alloca.first_use
    while use is not None:
        user = use.user
        if isinstance(user, Load) and not user.volatile:
            type = user.type
        elif isinstance(user, Store) and not user.volatile and use.index == 1:
            type = user.operands[0].type
        elif is_lifetime_marker(user) or is_assumption_about(use) or _is_only_assumed_about(user):
            use = use.next
            continue
        else:
            return None
        if found is not None and found is not type:
            return None
        found = type
        use = use.next
    return alloca.allocated_type if found is None else found


def is_promotable(alloca: Alloca) -> bool:
    return not alloca.inalloca and not alloca.swifterror and accessed_type(alloca) is not None


@final
class _Slot:
    def __init__(self, alloca: Alloca) -> None:
        self.alloca = alloca
        type = accessed_type(alloca)
        assert type is not None
        self.type = type
        self.declarations = declarations_of(alloca)
        # The last store of each block, and the loads that no store in their block precedes.
        self.stores: list[Store] = []
        self.loads: list[Load] = []
        self.value: Value = undef(type)


@final
class _Work:
    """What the renaming walk has to do in one block."""

    def __init__(self) -> None:
        self.phis: list[tuple[_Slot, Phi]] = []
        self.loads: list[tuple[_Slot, Load]] = []
        self.stores: list[tuple[_Slot, Store]] = []


def promote_allocas(function: Function, allocas: list[Alloca]) -> None:
    """Replace promotable slots by values. The function must have no unreachable blocks."""
    if not allocas:
        return
    slots = [_Slot(alloca) for alloca in allocas]
    _forward_within_blocks(function, slots)
    live = [slot for slot in slots if slot.loads]
    placer = _Placer(function)
    phis = _rename(function, live, placer) if live else []
    for slot in slots:
        drop_assumptions_about(slot.alloca)
        for user in instruction_users(slot.alloca):
            if user.first_use is not None:
                drop_assumptions_about(user)
            user.erase()
        slot.alloca.erase()
    if placer.unpruned:
        _remove_unneeded_phis(placer.unpruned)
    _remove_redundant_phis(phis)
    count("Number of allocas promoted", len(slots))


def _forward_within_blocks(function: Function, slots: list[_Slot]) -> None:
    first_mark = fresh_mark(len(slots))
    for index, slot in enumerate(slots):
        slot.alloca.mark = first_mark + index
    for block in function.blocks:
        following = block.first
        while following is not None:
            instruction = following
            following = instruction.next
            if instruction.records is not None:
                _drop_declarations(instruction, instruction.records, first_mark)
            if isinstance(instruction, Load):
                index = instruction.operands[0].mark - first_mark
                if index >= 0:
                    slot = slots[index]
                    if slot.stores and slot.stores[-1].parent is block:
                        instruction.replace_all_uses_with(slot.stores[-1].operands[0])
                        instruction.erase()
                    else:
                        slot.loads.append(instruction)
            elif isinstance(instruction, Store):
                index = instruction.operands[1].mark - first_mark
                if index >= 0:
                    slot = slots[index]
                    if slot.stores and slot.stores[-1].parent is block:
                        slot.stores.pop().erase()
                    slot.stores.append(instruction)
                    if slot.declarations:
                        _describe(slot, instruction.operands[0], instruction)


def _drop_declarations(instruction: Instruction, records: list[DebugRecord], first_mark: int) -> None:
    """Remove the records that place a variable in a slot which is promoted, or is gone already."""
    kept: list[DebugRecord] = []
    for record in records:
        address = record.operands[0]
        if record.kind == "declare" and isinstance(address, ValueMetadata):
            if address.value.mark >= first_mark or address.value.opcode == op.POISON:
                continue
        kept.append(record)
    instruction.records = kept or None


def _describe(slot: _Slot, value: Value, position: Instruction) -> None:
    for declaration in slot.declarations:
        record = value_record(declaration, value)
        if record is not None:
            position.add_record(record)


@final
class _Placer:
    """Makes the phis of slots."""

    def __init__(self, function: Function) -> None:
        self._steps = _STEPS_PER_BLOCK * function.block_count
        self._join_edges: JoinEdges | None = None
        # The phis that were made without knowing that their slot is live.
        self.unpruned: list[Phi] = []

    def place(self, slot: _Slot, tree: DominatorTree) -> list[Phi]:
        storing = [store.block for store in slot.stores]
        live = self._live_in_blocks(slot, set(storing))
        if live is not None:
            return _insert_phis(slot, iterated_frontier(tree, storing, live))
        edges = self._join_edges
        if edges is None:
            edges = self._join_edges = JoinEdges(tree)
        phis = _insert_phis(slot, edges.iterated_frontier(storing, _store_above_loads(slot, tree)))
        self.unpruned.extend(phis)
        return phis

    def _live_in_blocks(self, slot: _Slot, storing: set[Block]) -> set[Block] | None:
        """None if that is over the budget."""
        self._steps += _STEPS_PER_ACCESS * (len(slot.loads) + len(slot.stores))
        pending = [load.block for load in slot.loads]
        live: set[Block] = set()
        while pending:
            block = pending.pop()
            if block not in live:
                if len(block.predecessors) > self._steps:
                    return None
                self._steps -= len(block.predecessors)
                live.add(block)
                for predecessor in block.predecessors:
                    if predecessor not in storing:
                        pending.append(predecessor)
        return live


def _store_above_loads(slot: _Slot, tree: DominatorTree) -> Block | None:
    """The deepest storing block that strictly dominates all loads. The slot is live only under it."""
    loading = [load.block for load in slot.loads]
    common = loading[0]
    for block in loading:
        common = tree.common(common, block)
    is_loaded_there = common in loading
    found: Block | None = None
    for store in slot.stores:
        block = store.block
        if tree.dominates(block, common) and not (block is common and is_loaded_there):
            if found is None or tree.dominates(found, block):
                found = block
    return found


def _insert_phis(slot: _Slot, blocks: list[Block]) -> list[Phi]:
    phis: list[Phi] = []
    for block in blocks:
        phi = Phi(slot.type)
        phi.name = slot.alloca.name and f"{slot.alloca.name}.{len(phis)}"
        block.insert_phi(phi)
        phis.append(phi)
        if slot.declarations:
            position = block.insertion_point()
            if position is not None:
                _describe(slot, phi, position)
    return phis


def _forward_only_store(slot: _Slot, tree: DominatorTree) -> bool:
    store = slot.stores[0]
    for load in slot.loads:
        if not tree.strictly_dominates(store.block, load.block):
            return False
    for load in slot.loads:
        load.replace_all_uses_with(store.operands[0])
    return True


def _work_in(work: dict[Block, _Work], block: Block) -> _Work:
    found = work.get(block)
    if found is None:
        found = work[block] = _Work()
    return found


def _rename(function: Function, slots: list[_Slot], placer: _Placer) -> list[Phi]:
    tree = dominators(function)
    work: dict[Block, _Work] = {}
    phis: list[Phi] = []
    for slot in slots:
        if len(slot.stores) == 1 and _forward_only_store(slot, tree):
            continue
        for load in slot.loads:
            _work_in(work, load.block).loads.append((slot, load))
        for store in slot.stores:
            _work_in(work, store.block).stores.append((slot, store))
        for phi in placer.place(slot, tree):
            phis.append(phi)
            _work_in(work, phi.block).phis.append((slot, phi))
    if work:
        _walk(tree, work)
    return phis


def _walk(tree: DominatorTree, work: dict[Block, _Work]) -> None:
    undo: list[tuple[_Slot, Value]] = []
    # The length of `undo` on entering each block of the path from the root.
    heights: list[int] = []
    root_depth = -1
    for block in tree.preorder():
        if root_depth < 0:
            root_depth = tree.depth(block)
        depth = tree.depth(block) - root_depth
        if depth < len(heights):
            height = heights[depth]
            while len(heights) > depth:
                heights.pop()
            while len(undo) > height:
                slot, value = undo.pop()
                slot.value = value
        heights.append(len(undo))
        here = work.get(block)
        if here is not None:
            for slot, phi in here.phis:
                undo.append((slot, slot.value))
                slot.value = phi
            for slot, load in here.loads:
                load.replace_all_uses_with(slot.value)
            for slot, store in here.stores:
                undo.append((slot, slot.value))
                slot.value = store.operands[0]
        for successor in block.successors:
            if successor.has_phis():
                there = work.get(successor)
                if there is not None:
                    for slot, phi in there.phis:
                        phi.add_incoming(slot.value, block)


def _remove_unneeded_phis(phis: list[Phi]) -> None:
    """Erase those that serve only one another."""
    unneeded: dict[Value, Instruction] = {phi: phi for phi in phis}
    pending: list[Value] = [phi for phi in phis if any(user not in unneeded for user in phi.users())]
    while pending:
        value = pending.pop()
        if value in unneeded:
            del unneeded[value]
            pending.extend(value.operands)
    erase_together(list(unneeded.values()))


def _remove_redundant_phis(phis: list[Phi]) -> None:
    new = set(phis)
    pending = dict.fromkeys(phis)
    while pending:
        wave = pending
        pending = {}
        for phi in wave:
            value = None if phi.erased else _redundant_value(phi)
            if value is not None:
                for user in phi.users():
                    if isinstance(user, Phi) and user in new:
                        pending[user] = None
                phi.replace_all_uses_with(value)
                phi.erase()


def _redundant_value(phi: Phi) -> Value | None:
    found: Value | None = None
    has_undef = False
    for value in phi.operands:
        if is_undef_or_poison(value):
            has_undef = True
        elif value is not phi and value is not found:
            if found is not None:
                return None
            found = value
    # Dropping an undef input needs dominance and freedom from poison, which the simplifier checks.
    return simplify(phi) if has_undef else found
