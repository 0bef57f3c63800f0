"""A recipe for the state at the headers of a pair of loops, by the guesses so far.

Each *slot* that a loop changes (a phi's lane, a cell of a private local, a lifetime) belongs to a *group*, whose slots
all get one lane: a variable, or a formula in the number of iterations or in other slots. A real state meets the recipe
if its source slots are refined by that lane and its target slots refine it, so that making the state into the recipe
only helps the target to go wrong. Memories are treated alike. Facts about the slots, mostly ranges, come last.
"""

from collections.abc import Hashable, Iterator, Sequence

from midend.ir import opcodes as op
from midend.ir.instructions import Phi
from midend.ir.value import Value
from midend.support.integers import mask, to_signed
from midend.validate import memory
from midend.validate import terms as t
from midend.validate.claims import may_write
from midend.validate.guesses import Form, Group, Guesses, Poison, Region, Relation, Slot
from midend.validate.lanes import NO_OWNER, SHAPE_WIDTH, WIDE, Lane, scalars
from midend.validate.loop_body import LoopBody, Stride
from midend.validate.machine import EXCEPTION
from midend.validate.memory import Area, Memory
from midend.validate.objects import unknown_owner
from midend.validate.product import SOURCE, TARGET, Product, State
from midend.validate.run import SHARED, Alive, Met
from midend.validate.shares import Selection, shares
from midend.validate.terms import BOOLEAN, FALSE, Term


class Recipe:
    def __init__(
        self, product: Product, bodies: dict[int, LoopBody], entry: State, guesses: Guesses, pace: int = 1
    ) -> None:
        self._product = product
        self._prover = product.prover
        self._counts = product.mode.counts
        self._bodies = bodies
        self._entry = entry
        self._guesses = guesses
        self._name = tuple([(body.cycle.header, entry.runs[side].laps) for side, body in bodies.items()])
        self.count = t.variable((self._name, "count"), WIDE)
        # Whether the groups have changed since the last `header_state`.
        self.is_stale = False
        self._strides = {phi: body.stride(phi) for body in bodies.values() for phi in body.phis}
        self._shares = shares(bodies[SOURCE], bodies[TARGET], entry.runs) if pace > 1 else {}
        self._selected = {
            part: None
            for share in self._shares.values()
            if isinstance(share, Selection)
            for part in share.parts
        }
        for phi in bodies[SOURCE].phis if pace > 1 else ():
            stride = self._strides[phi]
            self._strides[phi] = stride and stride.times(pace)
        self._bounds = list(dict.fromkeys(bound for body in bodies.values() for bound in body.bounds()))
        self._writes: dict[Term, dict[int, list[Area]]] = {}
        for side, body in bodies.items():
            for area in body.writes:
                for region in body.machine.storage.regions(area.owner):
                    self._writes.setdefault(region, {}).setdefault(side, []).append(area)
            if body.calls_write:
                self._writes.setdefault(SHARED, {})[side] = [Area(None)]
        self._fill_from = bodies[SOURCE].fill() if self._counts and TARGET not in bodies else None
        for region in self._writes:
            paired = len(bodies) == 2 and all(region in run.memories for run in entry.runs)
            alone = Relation.FILLED if self._fill_from and region is SHARED else Relation.SEPARATE
            guesses.regions.setdefault(region, Region(Relation.COMMON if paired else alone))
        if guesses.groups is None or {*self._slots()} != {
            slot for group in guesses.groups for slot in group.slots
        }:
            self._regroup()

    # Slots.

    def _slots(self) -> Iterator[Slot]:
        objects = self._product.setting.objects
        for side, body in self._bodies.items():
            for phi in body.phis:
                yield from (
                    Slot(side, phi, index, each.is_pointer) for index, each in enumerate(scalars(phi.type))
                )
            yield from (Slot(side, Alive(owner), 0, False) for owner in body.marked)
            for area, is_pointer in body.cells.items():
                region = (
                    None
                    if area.owner is None or area.owner is SHARED
                    else self._guesses.regions.get(area.owner)
                )
                if (
                    region
                    and region.relation == Relation.SEPARATE
                    and area.owner
                    and area.owner not in body.marked
                ):
                    fixed = area.address and t.subtract(area.address, objects.base(area.owner)).is_constant
                    if fixed and (side, area) not in self._guesses.dropped:
                        yield Slot(side, area, 0, is_pointer)

    def _kind(self, slot: Slot) -> Hashable:
        return self._read(self._entry, slot).bits.width, slot.is_pointer, isinstance(slot.place, Alive)

    def _regroup(self) -> None:
        alike: dict[Hashable, list[Slot]] = {}
        parts = {part for share in self._shares.values() for part in share.parts}
        apart: list[Group] = []
        poison = Poison.NEVER if self._selected else Poison.FREE
        for slot in self._slots():
            if slot.place in self._shares or slot.place in parts:
                apart.append(Group([slot], Form.FREE if slot.place in parts else Form.TOTAL, poison))
            else:
                alike.setdefault(self._kind(slot), []).append(slot)
        self._guesses.groups = [Group(slots) for slots in alike.values()] + apart
        dropped = self._guesses.dropped
        dropped -= {(slot, other) for slots in alike.values() for slot in slots for other in slots}
        self.is_stale = True

    @property
    def _groups(self) -> list[Group]:
        return self._guesses.groups or []

    def _read(self, state: State, slot: Slot) -> Lane:
        run, place = state.runs[slot.side], slot.place
        if isinstance(place, Area):
            return self._product.machines[slot.side].storage.reader.load(
                run.memories[place.owner or SHARED], place
            )
        return run.values[place][slot.lane]

    def _write(self, state: State, slot: Slot, lane: Lane) -> None:
        run, place = state.runs[slot.side], slot.place
        lane = lane._replace(
            owner=lane.provenance if slot.is_pointer or lane.provenance is not NO_OWNER else None,
            is_number=FALSE,
        )
        if isinstance(place, Area):
            self._product.machines[slot.side].storage.write(run, place, lane)
        else:
            old = run.values[place]
            run.values[place] = (*old[: slot.lane], lane, *old[slot.lane + 1 :])

    def _stride(self, group: Group) -> Stride | None:
        strides = [self._strides[slot.place] for slot in group.slots if isinstance(slot.place, Phi)]
        return next(filter(None, strides), None)

    # The recipe.

    def _lane(self, group: Group, free: Lane, count: Term) -> Lane:
        """The group's lane after `count` iterations, with what the guesses leave open taken from `free`."""
        start, stride = self._read(self._entry, group.slots[0]), self._stride(group)
        if group.form == Form.UNCHANGED:
            return start
        poison = (FALSE, self._entry_poison(group), free.poison)[group.poison]
        lane = Lane(free.bits, poison, free.owner if group.reach else start.owner)
        if group.varies:
            return lane._replace(varies=free.varies, shape=free.full_shape)
        if group.form != Form.AFFINE or stride is None:
            return lane
        lane = lane._replace(
            bits=t.add(start.bits, t.multiply(t.extend(count, start.bits.width), stride.bits))
        )
        signed, unsigned = (
            self._wide(group, count, each) if each in group.exact else None for each in (True, False)
        )
        return lane._replace(signed=signed, unsigned=unsigned)

    def _wide(self, group: Group, count: Term, signed: bool) -> Term | None:
        start, stride = self._read(self._entry, group.slots[0]), self._stride(group)
        if stride is None or start.bits.width >= WIDE:
            return None
        return t.add(start.extended(WIDE, signed), t.multiply(count, stride.wide(signed)))

    def _entry_poison(self, group: Group) -> Term:
        stride = self._stride(group) if group.slots[0].side == TARGET else None
        return t.any_of(self._read(self._entry, group.slots[0]).poison, stride.poison if stride else FALSE)

    def _derived(self, state: State, origin: Value | Area) -> Lane | None:
        body, run = self._bodies[SOURCE], state.runs[SOURCE]
        if isinstance(origin, Area):
            return body.machine.storage.reader.load(
                body.machine.storage.view(run, origin.owner or NO_OWNER), origin
            )
        lanes = body.at_header(origin, run)
        return lanes[0] if lanes else None

    def _fill(self, state: State, frees: Sequence[Lane], count: Term) -> None:
        """Write the slots. Derived groups have only target slots, and are computed from the source's."""
        for group, free in zip(self._groups, frees):
            if group.form not in (Form.DERIVED, Form.TOTAL):
                lane = self._lane(group, free, count)
                for slot in group.slots:
                    self._write(state, slot, lane)
        for group in self._groups:
            place = group.slots[0].place
            if group.form == Form.TOTAL and isinstance(place, Phi):
                self._write(state, group.slots[0], self._shares[place].value(state.runs[TARGET]))
        for group in self._groups:
            if group.form == Form.DERIVED and group.origins:
                derived = self._derived(state, group.origins[0])
                assert derived is not None
                for slot in group.slots:
                    self._write(state, slot, derived if slot.is_pointer else derived._replace(owner=None))

    def _promoted(self, region: Term) -> tuple[Area, ...]:
        writes = self._writes[region]
        kept = {area._replace(tag=0) for area in writes.get(TARGET, ())}
        return tuple(
            [area for area in writes.get(SOURCE, ()) if area.address and area._replace(tag=0) not in kept]
        )

    def _target_memory(self, region: Term, common: Memory) -> Memory:
        if self._guesses.regions[region].relation != Relation.PROMOTED:
            return common
        return memory.copied(common, self._promoted(region), self._entry.runs[TARGET].memories[region], None)

    def _filled(self, count: Term) -> Memory:
        held = self._entry.runs[SOURCE].memories[SHARED]
        if self._fill_from is None:
            return held
        start, size, byte = self._fill_from
        length = t.multiply(t.extend(count, start.bits.width), t.constant(size, start.bits.width))
        return memory.written(held, memory.area_at(start, length), byte, True)

    def header_state(self) -> State:
        """Any state that meets the invariant."""
        state = self._entry.copy()
        self.is_stale = False
        for region, writes in self._writes.items():
            guess = self._guesses.regions[region]
            if guess.relation == Relation.FILLED:
                state.runs[SOURCE].memories[region] = self._filled(self.count)
                continue
            separate = guess.relation == Relation.SEPARATE
            for side in writes if separate else (SOURCE,):
                areas = writes[side] if separate else [area for each in writes.values() for area in each]
                changed: Memory = memory.arbitrary((self._name, region, side), guess.undef, guess.reach)
                if Area(None) not in areas:
                    changed = memory.copied(
                        state.runs[side].memories[region], tuple(dict.fromkeys(areas)), changed, None
                    )
                state.runs[side].memories[region] = changed
            if not separate:
                state.runs[TARGET].memories[region] = self._target_memory(
                    region, state.runs[SOURCE].memories[region]
                )
        if any(body.has_events for body in self._bodies.values()):
            state.path.epoch = t.variable((self._name, "epoch"), SHAPE_WIDTH)
            state.path.era = t.variable((self._name, "era"), SHAPE_WIDTH)
            state.path.stretch = t.variable((self._name, "stretch"), SHAPE_WIDTH)
        for side, body in self._bodies.items():
            pad = body.cycle.header.first_non_phi()
            if pad.opcode == op.LANDINGPAD:
                # Each round lands with another exception. If both sides do, one call has thrown it.
                state.runs[side].values[EXCEPTION] = self._product.fresh((self._name, EXCEPTION), pad.type)
        if TARGET not in self._bodies:
            # No round is held against the target, and in an earlier one these may have met any local.
            values = state.runs[SOURCE].values
            for key in [Met(owner) for owner in self._bodies[SOURCE].marked if Met(owner) in values]:
                values[key] = (Lane(t.constant(1, 1)),) * len(values[key])
        self._fill(state, [self._variable(group) for group in self._groups], self.count)
        for group in self._groups:
            lane = self._read(state, group.slots[0])
            for signed, wide in ((True, lane.signed), (False, lane.unsigned)):
                if wide is not None and group.form == Form.AFFINE:
                    state.path.assume(t.any_of(lane.poison, t.equal(t.extend(lane.bits, WIDE, signed), wide)))
        for _, fact in self._facts(state, self.count):
            state.path.assume(fact)
        return state

    def _variable(self, group: Group) -> Lane:
        name = (self._name, group.slots[0])
        return Lane(
            t.variable(name, self._read(self._entry, group.slots[0]).bits.width),
            t.variable((name, "poison"), BOOLEAN),
            unknown_owner((name, "owner"), group.reach) if group.reach else None,
            t.variable((name, "varies"), BOOLEAN),
            t.variable((name, "shape"), SHAPE_WIDTH),
        )

    def as_header_state(self, state: State, count: Term) -> State:
        """The state that the recipe makes of one which meets it."""
        ideal = state.copy()
        self._fill(ideal, [self._read(state, group.slots[0]) for group in self._groups], count)
        return ideal

    def _facts(self, state: State, count: Term) -> list[tuple[Hashable, Term]]:
        candidates = [*self._candidates(state), *self._count_limits(count)] if self._counts else []
        filled = self._filled(count) if self._fill_from else None
        if isinstance(filled, memory.Written):
            candidates.append(("filled", may_write(filled.areas[0], self._entry.path.stretch)))
        return [each for each in candidates if each[0] not in self._guesses.dropped]

    def _count_limits(self, count: Term) -> Iterator[tuple[Hashable, Term]]:
        """That a counter has not gone full circle. Otherwise steps of 3, say, would reach every value."""
        for group in self._groups:
            stride = self._stride(group) if group.form == Form.AFFINE else None
            if stride is not None and stride.bits.is_constant and stride.bits.width <= WIDE:
                size = abs(to_signed(stride.bits.data, stride.bits.width))
                if size & (size - 1) or (size > 1 and self._product.mode.paces):
                    most = mask(stride.bits.width) // size
                    yield ("count", most), t.at_most(count, t.constant(most, WIDE))

    def _candidates(self, state: State) -> Iterator[tuple[Hashable, Term]]:
        lanes = [
            (group, self._read(state, group.slots[0]))
            for group in self._groups
            if group.form not in (Form.UNCHANGED, Form.TOTAL) and not is_lane(group.slots[0])
        ]
        for group, lane in lanes:
            leader = group.slots[0]
            if (
                isinstance(leader.place, Phi)
                and (group.form == Form.AFFINE or not self._product.mode.paces)
                and not leader.place.type.scalar.is_float
                and lane.bits.width > 1
            ):
                for key, fact in self._ranges(group, lane.bits):
                    yield (leader, key), t.any_of(lane.poison, fact)
            if leader.side == TARGET and group.poison == Poison.FREE:
                for other, its_lane in lanes:
                    if other.slots[0].side == SOURCE and other.poison == Poison.FREE:
                        yield (leader, "poison", other.slots[0]), t.implies(lane.poison, its_lane.poison)
        yield from self._places(state)
        # After rotation, one side has already passed the test that the other is about to make.
        for side, body in self._bodies.items():
            branch = body.cycle.header.terminator
            leaves = [successor not in body.cycle.blocks for successor in branch.successors]
            if branch.opcode == op.BR and any(leaves) and len(body.cycle.blocks) > 1:
                for test in body.at_header(branch.operands[0], state.runs[side]) or ():
                    yield branch, t.any_of(test.poison, t.equal(test.bits, t.constant(leaves[1], 1)))

    def _places(self, state: State) -> Iterator[tuple[Hashable, Term]]:
        """A lane that keeps the place of a match has not got ahead of the counter."""
        for part in self._selected:
            values = state.runs[TARGET].values
            for phi in self._bodies[TARGET].phis:
                for signed in (True, False) if self._strides[phi] and phi.type is part.type else ():
                    behind = [t.at_most(lane.bits, values[phi][0].bits, signed) for lane in values[part]]
                    yield (part, phi, signed), t.all_of(*behind)

    def _ranges(self, group: Group, bits: Term) -> Iterator[tuple[Hashable, Term]]:
        leader, stride = group.slots[0], self._stride(group)
        if not leader.is_pointer:
            yield "natural", t.negate(t.is_negative(bits))
        start = self._read(self._entry, leader).bits
        is_known = stride is not None and stride.bits.is_constant
        for rises in (t.is_negative(stride.bits) is FALSE,) if stride and is_known else (True, False):
            for signed in (False,) if leader.is_pointer else (True, False):
                yield (
                    (rises, signed),
                    t.at_most(start, bits, signed) if rises else t.at_most(bits, start, signed),
                )
                for index, bound in enumerate(self._bounds if stride else ()):
                    if bound.width == bits.width:
                        low, high = (bits, bound) if rises else (bound, bits)
                        yield (rises, signed, index, "<"), t.less(low, high, signed)
                        yield (rises, signed, index, "<="), t.at_most(low, high, signed)

    def has_lost_memory(self) -> bool:
        """Whether nothing relates the two sides' shared memories any more."""
        return SHARED in self._writes and self._guesses.regions[SHARED].relation == Relation.SEPARATE

    def last_counts(self) -> list[Term]:
        """What the count may be in the last iteration, if a counter goes to a bound in steps of one."""
        found = []
        for group in self._groups:
            stride = self._stride(group) if group.form == Form.AFFINE else None
            if (
                stride
                and stride.bits.is_constant
                and abs(to_signed(stride.bits.data, stride.bits.width)) == 1
            ):
                start = self._read(self._entry, group.slots[0]).bits
                for bound in [each for each in self._bounds if each.width == start.width]:
                    distance = t.multiply(t.subtract(bound, start), stride.bits)
                    found += [t.add_constant(distance, offset) for offset in (-1, 0, 1)]
        return found

    def measures(self, state: State, count: Term) -> list[Term]:
        """Unsigned terms of which one may fall in every iteration."""
        found = [t.subtract(t.constant(-1, WIDE), count)] if self._counts else []
        for group in self._groups:
            bits = self._read(state, group.slots[0]).bits
            flipped = t.add_constant(bits, 1 << (bits.width - 1))
            rising = [bits, flipped]
            for bound in self._bounds:
                if bound.width == bits.width:
                    rising += [t.add_constant(t.subtract(bits, bound), offset) for offset in (0, 1, -1)]
            found += rising + [t.subtract(t.constant(-1, bits.width), each) for each in rising]
        return found


def is_lane(slot: Slot) -> bool:
    return isinstance(slot.place, Phi) and slot.place.type.is_vector and slot.side == TARGET
