"""The invariant of a pair of loops, found as Houdini does: guess much, and drop what is not inductive.

`weaken` drops whatever a state does not meet of a `Recipe`. A wrong guess costs time or a proof, never soundness.
"""

from midend.ir.instructions import Phi
from midend.validate import terms as t
from midend.validate.guesses import Form, Group, Poison, Relation, Slot
from midend.validate.lanes import WIDE, Lane, refines, scalars
from midend.validate.memory import Area
from midend.validate.objects import OUTSIDE, reach
from midend.validate.product import SOURCE, TARGET, State
from midend.validate.recipe import Recipe
from midend.validate.run import SHARED
from midend.validate.terms import FALSE, TRUE, Term


class Invariant(Recipe):
    def weaken(self, state: State, count: Term) -> bool:
        """Drop guesses that the state at the headers does not meet. False if it meets them all."""
        if self._split(state):
            # The formulas of a new group cannot be tested on a state that was computed without them.
            self.is_stale = True
            return True
        changed = False
        for group in self._groups:
            changed |= self._weaken_group(state, group, count)
        if changed or self._weaken_memories(state, count):
            return True
        ideal = self.as_header_state(state, count)
        for group in self._groups:
            if group.form == Form.DERIVED:
                changed |= self._weaken_origins(state, ideal, group, True)
        for group in self._groups:
            if group.form == Form.TOTAL:
                slot = group.slots[0]
                # A part that may be undef would be another number at each use.
                varies = any(each.varies for each in self._groups if each.slots[0].side == TARGET)
                if varies or not self._prover.proves(
                    state.path, self._fit(state, slot, self._read(ideal, slot)), 3.0
                ):
                    group.form = Form.FREE
                    changed = self.is_stale = True
        facts = [] if changed else self._facts(ideal, count)
        goals = [fact for _, fact in facts]
        is_paced = self._product.mode.paces
        held = (self._prover.counting_survivors if is_paced else self._prover.survivors)(state.path, goals)
        for (key, fact), holds in zip(facts, held):
            if not holds and not (key == "filled" and self._prover.proves(state.path, fact, 3.0)):
                self._guesses.dropped.add(key)
                changed = True
        return changed

    def _holds(self, state: State, goal: Term, ask: bool) -> bool:
        return self._prover.plainly(state.path, goal) if ask else state.path.simplify(goal) is TRUE

    def _weaken_memories(self, state: State, count: Term) -> bool:
        changed = False
        for region in self._writes:
            guess = self._guesses.regions[region]
            memories = [run.memories[region] for run in state.runs if region in run.memories]
            # A number may be loaded as a pointer to anything.
            widest = self._product.setting.objects.widest_reach
            reaches = [max(each.reach, widest if each.has_numbers else OUTSIDE) for each in memories]
            levels = (
                max(guess.undef, *[each.undef for each in memories]),
                max(guess.reach, *reaches),
            )
            changed |= levels != (guess.undef, guess.reach)
            guess.undef, guess.reach = levels
            if guess.relation == Relation.FILLED:
                goal = self._product.memory_refines(state.path, region, memories[SOURCE], self._filled(count))
                if not self._prover.proves(state.path, goal, 3.0):
                    guess.relation = Relation.SEPARATE
                    changed = self.is_stale = True
            elif guess.relation != Relation.SEPARATE:
                goal = self._product.memory_refines(
                    state.path, region, self._target_memory(region, memories[SOURCE]), memories[TARGET]
                )
                if not self._prover.proves(
                    state.path, goal, (5.0 if self._product.mode.paces else 1.0) if region is SHARED else 0.3
                ):
                    promotes = guess.relation == Relation.COMMON and self._promoted(region)
                    guess.relation = Relation.PROMOTED if promotes and region is SHARED else Relation.SEPARATE
                    self._guesses.is_damaged |= region is SHARED
                    self._regroup()
                    changed = True
        if changed:
            # New cells cannot be judged by a state that was computed without them.
            return True
        for slot in [slot for group in self._groups for slot in group.slots]:
            if isinstance(slot.place, Area):
                reader = self._product.machines[slot.side].storage.reader
                held = state.runs[slot.side].memories[slot.place.owner or SHARED]
                is_punned = slot.is_pointer and self._read(state, slot).is_number is not FALSE
                if is_punned or not reader.holds_scalar(held, slot.place, set()):
                    self._guesses.dropped.add((slot.side, slot.place))
                    self._regroup()
                    changed = True
        return changed

    def _fit(self, state: State, slot: Slot, lane: Lane) -> Term:
        own = self._read(state, slot)
        return refines(own, lane) if slot.side == SOURCE else self._product.refine((lane,), (own,))

    def _may_keep_pace(self, slot: Slot, other: Slot) -> bool:
        first, second = (
            self._strides[each.place] if isinstance(each.place, Phi) else None for each in (slot, other)
        )
        if first and second:
            return t.equal(first.bits, second.bits) is not FALSE
        return slot.side != other.side or first is second

    def _split(self, state: State) -> bool:
        groups: list[Group] = []
        strays: list[list[Slot]] = []
        for group in self._groups:
            parts = [[group.slots[0]]]
            for slot in group.slots[1:]:
                own = self._read(state, slot)
                leaders = [self._read(state, part[0]) for part in parts]
                # Equal bits are the likeliest. The solver is asked about others only for the target's sake.
                steps = [self._stride(Group([each])) is None for each in (*[part[0] for part in parts], slot)]
                order = sorted(
                    range(len(parts)), key=lambda i: (leaders[i].bits is not own.bits, steps[i] != steps[-1])
                )
                for index in [index for index in order if self._may_keep_pace(slot, parts[index][0])]:
                    ask = slot.side == TARGET and parts[index][0].side == SOURCE
                    fits = self._fit(state, slot, leaders[index])
                    if ask and self._counts and self._stride(Group([slot])):
                        # A counter that has shed its flags must not inherit the source's poison.
                        fits = t.all_of(fits, t.implies(leaders[index].poison, own.poison))
                    if self._holds(state, fits, ask):
                        parts[index].append(slot)
                        break
                else:
                    parts.append([slot])
            group.slots = parts[0]
            groups.append(group)
            groups += [Group(part) for part in parts[1:] if part[0].side == SOURCE]
            strays += [part for part in parts[1:] if part[0].side == TARGET]
            self._guesses.dropped.update(
                (slot, parts[0][0]) for part in parts[1:] for slot in part if slot.side == TARGET
            )
        changed = bool(strays) or len(groups) != len(self._groups)
        for part in strays:
            left = [slot for slot in part if not self._rehouse(slot, groups)]
            groups += [Group(left)] if left else []
        self._guesses.groups = groups
        return changed

    def _rehouse(self, slot: Slot, groups: list[Group]) -> bool:
        """Try a target slot that has left one group in another that starts out alike."""
        own = self._read(self._entry, slot)
        for group in groups:
            leader = group.slots[0]
            start = self._read(self._entry, leader)
            alike = (
                leader.side == SOURCE
                and group.form != Form.TOTAL
                and self._kind(leader) == self._kind(slot)
                and start.bits is own.bits
            )
            if alike and self._may_keep_pace(slot, leader) and (slot, leader) not in self._guesses.dropped:
                group.slots.append(slot)
                return True
        self._guesses.is_damaged |= len(self._bodies) == 2 and not self._stride(Group([slot]))
        return False

    def _weaken_group(self, state: State, group: Group, count: Term) -> bool:
        before = (group.form, group.poison, group.reach, group.varies, group.exact)
        leader, stride = group.slots[0], self._stride(group)
        start, actual = self._read(self._entry, leader), self._read(state, leader)
        if group.form == Form.UNCHANGED:
            fits = t.all_of(*[self._fit(state, slot, start) for slot in group.slots])
            moves = any(
                isinstance(slot.place, Phi) and self._bodies[slot.side].computes(slot.place)
                for slot in group.slots
            )
            if moves or not self._holds(state, fits, self._counts):
                group.form = Form.AFFINE
        if group.form == Form.AFFINE and not (
            self._counts and stride and self._stays_affine(state, group, count)
        ):
            group.form = Form.FREE
            if leader.side == TARGET and SOURCE in self._bodies:
                group.form = Form.DERIVED
                self._weaken_origins(self._entry, self._entry, group, False)
                # This guess is not weaker than the last, so states computed from that one cannot judge it.
                self.is_stale |= group.form == Form.DERIVED
        if group.form in (Form.AFFINE, Form.FREE):
            group.varies |= not self._holds(state, t.negate(actual.varies), True)
            if group.poison == Poison.NEVER and not self._holds(state, t.negate(actual.poison), self._counts):
                group.poison = Poison.AS_ON_ENTRY
            if group.poison == Poison.AS_ON_ENTRY:
                relate = t.implies if leader.side == TARGET else t.equal
                if not self._holds(state, relate(actual.poison, self._entry_poison(group)), self._counts):
                    group.poison = Poison.FREE
            if group.varies:
                group.form, group.poison = Form.FREE, Poison.FREE
            same_owner = t.equal(actual.provenance, start.provenance)
            if group.reach or not self._holds(state, t.any_of(actual.poison, same_owner), self._counts):
                group.reach = max(group.reach, reach(actual.provenance))
        return before != (group.form, group.poison, group.reach, group.varies, group.exact)

    def _stays_affine(self, state: State, group: Group, count: Term) -> bool:
        actual = self._read(state, group.slots[0])
        ideal = self._lane(group, actual, count)
        if not self._holds(state, t.any_of(actual.poison, t.equal(actual.bits, ideal.bits)), True):
            return False
        wides = {signed: self._wide(group, count, signed) for signed in group.exact}
        group.exact = tuple(
            signed
            for signed, wide in wides.items()
            if wide
            and self._holds(
                state, t.any_of(actual.poison, t.equal(actual.extended(WIDE, signed), wide)), True
            )
        )
        return True

    def _weaken_origins(self, state: State, ideal: State, group: Group, ask: bool) -> bool:
        leader, body = group.slots[0], self._bodies[SOURCE]
        if group.origins is None:
            type = (
                leader.place.type
                if isinstance(leader.place, Phi) and len(scalars(leader.place.type)) == 1
                else None
            )
            group.origins = [
                each for each in body.cycle.instructions if each.type is type and each not in body.phis
            ]
            group.origins += [
                area
                for area in body.cells
                if area.length and 8 * area.length.data == self._read(state, leader).bits.width
            ]
        before = group.origins
        group.origins = []
        for origin in before:
            lane = self._derived(ideal, origin)
            if lane is not None:
                lane = lane if leader.is_pointer else lane._replace(owner=None)
                if self._holds(state, t.all_of(*[self._fit(state, slot, lane) for slot in group.slots]), ask):
                    group.origins.append(origin)
        if not group.origins:
            group.form = Form.FREE
        return before[:1] != group.origins[:1]
