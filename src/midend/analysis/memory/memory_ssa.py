"""MemorySSA: all of memory as one variable in SSA form, and a walker that finds what a location depends on.

Every instruction that may write defines a new state; one that only reads uses a state. Building takes linear
time and asks no alias question. The walker asks them lazily, and stops when its budget is spent. It passes a
phi if nothing between the phi and its immediate dominator writes the location, so a clobber always dominates.

After a change to the function the form is built anew, and the accesses of the old one are refused.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.memory.alias import AliasAnalysis, Location
from midend.cfg.dominators import dominators
from midend.cfg.frontiers import iterated_frontier
from midend.cfg.order import reverse_postorder
from midend.ir.block import Block
from midend.ir.call import Call, intrinsic_of, intrinsic_row_of
from midend.ir.effects import ACCESSES_MEMORY, WRITES, effects
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import MemoryAccess
from midend.ir.schema import metadata as md
from midend.support.errors import StaleAnalysisError

LIVE_ON_ENTRY: Final = 0
DEFINITION: Final = 1
USE: Final = 2
MERGE: Final = 3

WALK_BUDGET: Final = 100


def memory_effects(instruction: Instruction) -> int:
    """`READS` and `WRITES`; neither for the intrinsics that claim them only to keep their place."""
    if instruction.row.is_pure:
        return 0
    if isinstance(instruction, Call) and (
        intrinsic_row_of(instruction).is_note or intrinsic_of(instruction) == "sideeffect"
    ):
        return 0
    return effects(instruction) & ACCESSES_MEMORY


@final
class Access:
    """A state of memory, or a `USE` of one."""

    def __init__(self, kind: int, block: Block, instruction: Instruction | None, epoch: int) -> None:
        self.kind = kind
        self.block = block
        self.instruction = instruction
        self.epoch = epoch
        # States are numbered in reverse post-order, from 0 on entry.
        self.number = 0
        # The state before it; for a `MERGE`, the one at the end of its immediate dominator.
        self.previous: Access = self
        # For a `MERGE`, the state at the end of each reachable predecessor.
        self.incoming: dict[Block, Access] | None = None
        self.clobber: Access | None = None
        self.visit = 0


@final
class MemorySSA:
    def __init__(self, function: Function, aliases: AliasAnalysis | None = None) -> None:
        self.function = function
        self.aliases = AliasAnalysis(function) if aliases is None else aliases
        self._epoch = -1
        self._accesses: dict[Instruction, Access] = {}
        self._merges: dict[Block, Access] = {}
        # For each location, the clobber that a walk from some state has found.
        self._walks: dict[object, dict[Access, Access]] = {}
        self._budget = 0
        self._visit = 0
        self._upward = False

    def _refresh(self) -> None:
        epoch = self.function.epoch + self.function.module.epoch
        if epoch != self._epoch:
            self._epoch = epoch
            self._accesses = {}
            self._merges = {}
            self._walks = {}
            self._build()

    def _build(self) -> None:
        function = self.function
        order = reverse_postorder(function)
        tree = dominators(function)
        lists: list[list[Access]] = []
        writers: list[Block] = []
        for block in order:
            accesses: list[Access] = []
            writes = 0
            instruction = block.first
            while instruction is not None:
                effect = memory_effects(instruction)
                if effect:
                    writes |= effect & WRITES
                    access = Access(DEFINITION if effect & WRITES else USE, block, instruction, self._epoch)
                    self._accesses[instruction] = access
                    accesses.append(access)
                instruction = instruction.next
            lists.append(accesses)
            if writes:
                writers.append(block)
        for block in iterated_frontier(tree, writers):
            self._merges[block] = Access(MERGE, block, None, self._epoch)
        ends: dict[Block, Access] = {}
        number = 0
        for block, accesses in zip(order, lists):
            above = tree.immediate(block)
            state = Access(LIVE_ON_ENTRY, block, None, self._epoch) if above is None else ends[above]
            merge = self._merges.get(block)
            if merge is not None:
                accesses.insert(0, merge)
            for access in accesses:
                access.previous = state
                if access.kind != USE:
                    number += 1
                    access.number = number
                    state = access
            ends[block] = state
        for block, merge in self._merges.items():
            merge.incoming = {source: ends[source] for source in block.predecessors if source in ends}

    def access(self, instruction: Instruction) -> Access | None:
        """None for an instruction that leaves memory alone or cannot be reached."""
        self._refresh()
        return self._accesses.get(instruction)

    def merge(self, block: Block) -> Access | None:
        """The block's memory phi."""
        self._refresh()
        return self._merges.get(block)

    def dominates(self, first: Access, second: Access) -> bool:
        """Whether one state is the other, or is passed on every way to it."""
        if first.block is second.block:
            return first.number <= second.number
        return dominators(self.function).dominates(first.block, second.block)

    def clobber(self, instruction: Instruction) -> Access:
        """The nearest state that may matter to what a load, a store or a call that only reads accesses."""
        access = self.access(instruction)
        if access is None:
            raise StaleAnalysisError(f"{instruction.label()} makes no access in {self.function.label()}")
        found = access.clobber
        if found is None:
            found = self.clobber_from(access.previous, instruction)
            access.clobber = found
        return found

    def clobber_from(self, state: Access, instruction: Instruction) -> Access:
        """As `clobber`, if the instruction stood just after `state`, which must dominate it."""
        if isinstance(instruction, MemoryAccess) and instruction.is_unordered:
            return self.clobber_of_location(state, self.aliases.location(instruction), True)
        if isinstance(instruction, Call) and not effects(instruction) & WRITES:
            if instruction.metadata is None and not instruction.bundles:
                attributes = instruction.attributes
                call = (
                    attributes.function,
                    tuple(attributes.parameters),
                    tuple(instruction.operands),
                    instruction.tail,
                )
                return self._walk(state, call, None, instruction)
            return self._walk(state, instruction, None, instruction)
        return state

    def clobber_of_location(self, state: Access, location: Location, upward: bool = False) -> Access:
        """The nearest state, from this one upward, that may have changed the location. See `mod_ref`."""
        self._upward = upward
        return self._walk(state, location.key(upward), location, None)

    def _walk(self, start: Access, key: object, location: Location | None, call: Call | None) -> Access:
        self._refresh()
        if start.epoch != self._epoch:
            raise StaleAnalysisError(f"{self.function.label()} has changed since this access was looked up")
        known = self._walks.get(key)
        if known is None:
            known = {}
            self._walks[key] = known
        self._budget = WALK_BUDGET
        state = start
        while state.kind != LIVE_ON_ENTRY:
            found = known.get(state)
            if found is not None:
                state = found
                break
            if state.kind == MERGE:
                if self._is_written_before(state, location, call):
                    break
            elif self._writes(state, location, call, None):
                break
            state = state.previous
        known[start] = state
        known[state] = state
        return state

    def _writes(
        self, state: Access, location: Location | None, call: Call | None, across: Block | None
    ) -> bool:
        writer = state.instruction
        self._budget -= 1
        if writer is None or self._budget < 0:
            return True
        if location is not None:
            return self.aliases.mod_ref(writer, location, across, self._upward) & WRITES != 0
        return call is None or self.aliases.may_change_result(writer, call, across)

    def _may_renew_scopes(self, merge: Block, location: Location | None, call: Call | None) -> bool:
        """If it heads a loop that declares the reader's scopes, they say nothing of the earlier trips."""
        if location is not None:
            scopes, noalias = location.scopes, location.noalias
        elif call is not None:
            scopes, noalias = call.get_metadata(md.ALIAS_SCOPE), call.get_metadata(md.NOALIAS)
        else:
            return False
        return self.aliases.declares_below(scopes, merge) or self.aliases.declares_below(noalias, merge)

    def _is_written_before(self, merge: Access, location: Location | None, call: Call | None) -> bool:
        """Whether some path from the immediate dominator of a merge to the merge may write it."""
        tree = dominators(self.function)
        self._visit += 1
        merge.visit = self._visit
        merge.previous.visit = self._visit
        pending = [merge]
        while pending:
            incoming = pending.pop().incoming
            assert incoming is not None
            self._budget -= len(incoming)
            if self._budget < 0:
                return True
            for state in incoming.values():
                while state.visit != self._visit:
                    state.visit = self._visit
                    if state.kind == MERGE:
                        if self._may_renew_scopes(state.block, location, call):
                            return True
                        pending.append(state)
                        break
                    # What the merge dominates comes before it only in an earlier iteration.
                    across = merge.block if tree.dominates(merge.block, state.block) else None
                    if self._writes(state, location, call, across):
                        return True
                    state = state.previous
        return False
