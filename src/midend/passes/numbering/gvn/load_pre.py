"""Loads whose value comes by different ways: full and partial redundancy across joins and back edges.

From a load, search backward for what supplies its value on each path. The address is translated through phis as
base and offsets, so no instruction needs to hold it. If all paths supply the value, phis bring it to the load. If
just one edge into the nearest join does not, the load moves to that edge, provided that it was sure to run from
there or cannot trap.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.memory.alias import Location
from midend.analysis.memory.alias_tags import SCOPE_DECLARATION
from midend.analysis.memory.memory_ssa import MERGE, MemorySSA, memory_effects
from midend.analysis.memory.pointers import Address, add_index, initial_value
from midend.analysis.memory.speculation import is_dereferenceable, is_sanitized
from midend.cfg.dominators import dominators
from midend.cfg.order import reverse_postorder
from midend.edit.forwarding import Available, available_from, report_load
from midend.edit.motion import copy_for_edge
from midend.ir import opcodes as op
from midend.ir.block import Block, distinct_blocks
from midend.ir.call import intrinsic_of
from midend.ir.debug_info import line_zero
from midend.ir.deletion import erase_if_dead
from midend.ir.effects import WRITES, effects, may_leave, why_pinned
from midend.ir.instruction import Instruction
from midend.ir.instructions import Load, Phi
from midend.ir.reporting import MISSED, PASSED, count, remark, wants_remarks
from midend.ir.schema import metadata as md
from midend.ir.stated_facts import prepare_for_reuse
from midend.ir.value import Handle, Value
from midend.passes.numbering.edge_code import EdgeCode
from midend.support.budget import Budget

# For one load: the accesses and edges to look at.
_BUDGET: Final = Budget("gvn.load_pre: steps", 240)
_MOST_ADDRESSES_IN_BLOCK: Final = Budget("gvn.load_pre: most addresses in block", 2)
# Each value that a loop hands on to its next iteration takes a register and a move.
_MOST_ROTATING: Final = 2
_DEEPEST_ADDRESS: Final = Budget("gvn.load_pre: deepest address", 6)
_LONGEST_APPROACH: Final = Budget("gvn.load_pre: longest approach", 8)


@final
class _Visit:
    """What a block holds at some address: at its end, or for the load's own visit at its start."""

    def __init__(self, block: Block, address: Address) -> None:
        self.block = block
        self.address = address
        self.available: Available | None = None
        # If nothing in the block touches the address, the visit of each predecessor; None where there is no address.
        self.sources: dict[Block, _Visit | None] | None = None
        self.dependents: list[_Visit] = []
        # Some path to it that does not pass the nearest join has no value.
        self.lacking = False
        # It was put aside unsearched, since all that depended on it lacked the value anyway.
        self.dormant = False
        self.value: Value | None = None


def eliminate_loads_at_joins(memory: MemorySSA, partial: bool, rotates_loads: bool) -> None:
    """With `partial`, a load may be added on one edge. With `rotates_loads`, a trip may use what the last loaded."""
    if not is_sanitized(memory.function):
        _Loads(memory, partial, rotates_loads).run()


@final
class _Loads:
    def __init__(self, memory: MemorySSA, partial: bool, rotates_loads: bool) -> None:
        self.memory = memory
        self.aliases = memory.aliases
        self.function = memory.function
        self.partial = partial
        self.rotates_loads = rotates_loads
        self.tree = dominators(self.function)
        self.code = EdgeCode(self.function)
        # By block: the instructions that a search must look at, and the first that control may not get past.
        self.accesses: dict[Block, list[Instruction]] = {}
        self.barriers: dict[Block, Instruction] = {}
        # Loads that have lost their users stay till the end, since later searches stop at them.
        self.replaced: dict[Value, Handle] = {}
        self.rotating: dict[Block, int] = {}
        self.budget = 0
        # The predecessors of the nearest join that lack the value.
        self.gaps: list[Block] = []
        # The visits of this search whose blocks leave the address untouched.
        self.transparent: list[_Visit] = []

    def run(self) -> None:
        for load in self.candidates():
            self.try_load(load)
            # Visits point at one another, which counting references alone would never free.
            while self.transparent:
                visit = self.transparent.pop()
                visit.sources = None
                visit.dependents.clear()
        self.code.finish()
        for value in self.replaced:
            erase_if_dead(value)

    def candidates(self) -> list[Load]:
        """The loads that nothing in their own block clobbers."""
        loads: list[Load] = []
        for block in reverse_postorder(self.function):
            accesses: list[Instruction] = []
            self.accesses[block] = accesses
            instruction = block.first
            while instruction is not None:
                if not instruction.row.is_pure:
                    if block not in self.barriers and may_leave(instruction):
                        self.barriers[block] = instruction
                    if memory_effects(instruction) or intrinsic_of(instruction) == SCOPE_DECLARATION:
                        accesses.append(instruction)
                    if isinstance(instruction, Load) and instruction.is_unordered and not block.is_entry:
                        clobber = self.memory.clobber(instruction)
                        if (clobber.block is not block or clobber.kind == MERGE) and not why_pinned(
                            instruction
                        ):
                            loads.append(instruction)
                instruction = instruction.next
        return loads

    def try_load(self, load: Load) -> None:
        start = _Visit(load.block, self.aliases.address(load.pointer))
        if load.first_use is None or not self.is_translatable(start) or self.scope_starts_before(load):
            return
        join = self.search(load, start)
        if join is None:
            return
        if self.gaps:
            if not self.supply_missing(load, join, self.is_sure_to_run(load, start, join)):
                return
            if wants_remarks():
                remark(PASSED, "LoadPRE", load, "load eliminated by PRE")
        else:
            report_load(load)
        self.replace(load, start)

    def is_translatable(self, visit: _Visit) -> bool:
        """Whether the address can be stated in terms of what is known when its block starts."""
        for term in visit.address.terms:
            if _is_computed_in(term.value, visit.block):
                return False
        return not _is_computed_in(visit.address.base, visit.block)

    def scope_starts_before(self, load: Load) -> bool:
        if load.get_metadata(md.NOALIAS) is None and load.get_metadata(md.ALIAS_SCOPE) is None:
            return False
        for access in _BUDGET.first(self.accesses[load.block]):
            if access is load:
                return False
            if intrinsic_of(access) == SCOPE_DECLARATION:
                break
        return True

    def is_sure_to_run(self, load: Load, visit: _Visit, join: _Visit) -> bool:
        """Whether all that enters the join comes to the load."""
        while visit is not join:
            assert visit.sources is not None
            above = visit.sources[visit.block.predecessors[0]]
            if above is None or len(above.block.successors) != 1 or above.block in self.barriers:
                return False
            visit = above
        barrier = self.barriers.get(load.block)
        return barrier is None or not barrier.comes_before(load)

    def search(self, load: Load, start: _Visit) -> _Visit | None:
        """Visit, nearest first, what the start depends on, and give the nearest join, with its `gaps`.

        Give None as soon as a load on one edge into that join cannot make up for what is lacking.
        """
        self.budget = _BUDGET.size
        self.gaps = []
        visits: dict[Block, list[_Visit]] = {}
        self.transparent = [start]
        join = start
        approach = 0
        for visit in self.transparent:
            if visit is not start and not _is_wanted(visit):
                visit.dormant = True
                continue
            self.expand(load, visit, join, visits)
            if join.lacking or len(self.gaps) > 1:
                return None
            if visit is join and visit.sources is not None and len(visit.sources) == 1:
                above = visit.sources[visit.block.predecessors[0]]
                if above is not None and not self.gaps and _LONGEST_APPROACH.has_room(approach):
                    join = above
                    approach += 1
            if self.gaps and not (self.partial and self.code.accepts(self.gaps[0], join.block)):
                return None
        return join

    def expand(self, load: Load, visit: _Visit, join: _Visit, visits: dict[Block, list[_Visit]]) -> None:
        """Look for the value in the predecessors of a block that leaves it untouched."""
        block = visit.block
        self.budget -= len(block.predecessors)
        if self.budget < 0 or not block.predecessors or not self.is_translatable(visit):
            self.mark_lacking(visit, join)
            return
        sources: dict[Block, _Visit | None] = {}
        visit.sources = sources
        for source in distinct_blocks(block.predecessors):
            address = self.translate(visit.address, block, source)
            others = visits.setdefault(source, [])
            found = _with_address(others, address)
            if found is None and _MOST_ADDRESSES_IN_BLOCK.has_room(len(others)):
                found = _Visit(source, address)
                others.append(found)
                found.dormant = self.scan(load, found)
                found.lacking = not found.dormant and found.available is None
            sources[source] = found
            if found is None or (found.lacking and visit is not join):
                self.mark_lacking(visit, join)
                return
            found.dependents.append(visit)
            if found.lacking:
                self.gaps.append(source)
            elif found.dormant:
                found.dormant = False
                self.transparent.append(found)

    def mark_lacking(self, first: _Visit, join: _Visit) -> None:
        """The mark does not spread through the join, which is to have the value on all its edges."""
        pending = [first]
        while pending:
            visit = pending.pop()
            if not visit.lacking:
                visit.lacking = True
                for dependent in visit.dependents:
                    if dependent is join:
                        self.gaps.append(visit.block)
                    else:
                        pending.append(dependent)

    def translate(self, address: Address, block: Block, source: Block) -> Address:
        base = address.base
        moves = isinstance(base, Phi) and base.parent is block
        if not moves and not address.terms:
            return address
        result = Address(base, address.width)
        result.offset = address.offset
        result.exact = address.exact
        terms = address.terms
        if moves and isinstance(base, Phi):
            start = self.aliases.address(base.value_from(source))
            result = result.moved_to(start)
        for term in terms:
            value = term.value
            if isinstance(value, Phi) and value.parent is block:
                add_index(result, value.value_from(source), term.unsigned, term.scale)
            else:
                result.add_term(value, term.unsigned, term.scale)
        result.wrap()
        return result

    def scan(self, load: Load, visit: _Visit) -> bool:
        """Look for the value from the end of a block backward, and say whether the block leaves it untouched."""
        address = visit.address
        location: Location | None = None
        accesses = self.accesses[visit.block]
        for index in range(len(accesses) - 1, -1, -1):
            access = accesses[index]
            self.budget -= 1
            if self.budget < 0:
                _BUDGET.run_out()
                return False
            if not access.is_terminator:
                visit.available = available_from(self.aliases, access, load, address)
                if visit.available is not None:
                    if access in self.replaced:
                        visit.available.source = self.replaced[access]
                    return False
            if isinstance(access, Load) and access.is_unordered:
                continue
            if location is None:
                location = Location(address.base, self.aliases.location(load).size, load)
                location.address = address
            if intrinsic_of(access) == SCOPE_DECLARATION:
                # Beyond it lies another instance of the scope, of which the load's tags say nothing.
                if location.scopes is not None or location.noalias is not None:
                    return False
            elif effects(access) & WRITES and self.aliases.mod_ref(access, location, None, True) & WRITES:
                return False
        base = address.base
        if isinstance(base, Instruction) and base.opcode == op.ALLOCA and base.parent is visit.block:
            fresh = initial_value(base, load.type)
            visit.available = None if fresh is None else Available(fresh)
            return False
        return True

    def supply_missing(self, load: Load, join: _Visit, certain: bool) -> bool:
        """Load the value on the one edge into the join that lacks it, if that is safe."""
        if join.sources is None or len(join.sources) < 2 or why_pinned(load):
            return False
        missing = self.gaps[0]
        if self.rotates(join):
            if self.rotating.get(join.block, 0) >= _MOST_ROTATING:
                return False
            for source in [] if self.rotates_loads else self.transparent:
                for visit in (source.sources or {}).values():
                    if visit is not None and visit.available is not None and visit.available.reloaded:
                        return False
        copies: list[Instruction] = []
        pointer = self.pointer_on_edge(load.pointer, join.block, missing, copies, _DEEPEST_ADDRESS.size)
        layout = self.function.layout
        if pointer is not None and not certain:
            if not is_dereferenceable(
                pointer, layout.store_size(load.type), load.alignment, layout, missing.terminator
            ):
                pointer = None
                remark(MISSED, "LoadPRE", load, "load not moved: it might trap where it did not run before")
        if pointer is None:
            for copy in reversed(copies):
                copy.erase()
            return False
        moved = copy_for_edge(load, pointer, certain)
        moved.name = load.name and load.name + ".pre"
        prepare_for_reuse(moved)  # It may come to stand for later loads too.
        for copy in [*copies, moved]:
            copy.location = line_zero(copy.location)
            self.code.add(copy, missing, join.block)
        if not self.code.is_waiting(moved):
            self.accesses[missing].append(moved)
        supplied = _Visit(missing, join.address)
        supplied.value = moved
        join.sources[missing] = supplied
        if self.rotates(join):
            self.rotating[join.block] = self.rotating.get(join.block, 0) + 1
        count("Number of loads PRE'd")
        return True

    def rotates(self, join: _Visit) -> bool:
        """Whether the value comes round a loop from another address, as `a[i]` does from `a[i + 1]`."""
        assert join.sources is not None
        for source, visit in join.sources.items():
            if (
                visit is not None
                and visit.address.base is join.address.base
                and self.tree.dominates(join.block, source)
            ):
                if visit.address.offset != join.address.offset:
                    return True
        return False

    def pointer_on_edge(
        self, value: Value, join: Block, source: Block, copies: list[Instruction], depth: int
    ) -> Value | None:
        """The value that this one will have after the edge, from copies of the arithmetic below the join."""
        if not isinstance(value, Instruction) or self.tree.value_dominates_block(value, join):
            return value
        if isinstance(value, Phi):
            if value.parent is not join:
                return None
            incoming = value.value_from(source)
            return None if incoming is source.last else incoming
        if depth == 0 or not value.row.is_arithmetic or effects(value):
            return None
        operands: list[Value] = []
        for operand in value.operands:
            translated = self.pointer_on_edge(operand, join, source, copies, depth - 1)
            if translated is None:
                return None
            operands.append(translated)
        copy = value.clone(operands)
        copy.name = value.name and value.name + ".pre"
        copies.append(copy)
        return copy

    def replace(self, load: Load, start: _Visit) -> None:
        """Bring the supplied values to the load, through phis at the joins on the way."""
        phis: list[tuple[Phi, _Visit]] = []
        value = self.value_of(load, start, phis)
        for phi, visit in phis:
            assert visit.sources is not None
            for source in visit.block.predecessors:
                above = visit.sources[source]
                assert above is not None
                phi.add_incoming(self.value_of(load, above, phis), source)
        self.replaced[load] = load.track()
        load.replace_all_uses_with(value)
        changed = True
        while changed:
            changed = False
            for phi, _ in phis:
                only = None if phi.erased else phi.unique_value()
                if only is not None and self.tree.value_dominates(only, phi):
                    phi.replace_with(only)
                    changed = True

    def value_of(self, load: Load, visit: _Visit, phis: list[tuple[Phi, _Visit]]) -> Value:
        while visit.value is None and visit.sources is not None and len(visit.sources) == 1:
            above = visit.sources[visit.block.predecessors[0]]
            assert above is not None
            visit = above
        value = visit.value
        if value is None:
            if visit.available is not None:
                value = visit.available.materialize(load, visit.block.terminator)
            else:
                value = Phi(load.type)
                value.name = load.name
                value.location = load.location
                visit.block.insert_phi(value)
                phis.append((value, visit))
            visit.value = value
        return value


def _is_computed_in(value: Value, block: Block) -> bool:
    return isinstance(value, Instruction) and value.parent is block and value.opcode != op.PHI


def _with_address(visits: list[_Visit], address: Address) -> _Visit | None:
    for visit in visits:
        other = visit.address
        if other.base is address.base and other.offset == address.offset and other.same_terms(address):
            return visit
    return None


def _is_wanted(visit: _Visit) -> bool:
    for dependent in visit.dependents:
        if not dependent.lacking:
            return True
    return False
