"""The symbolic execution of what touches memory: allocas, loads, stores, block operations and masked accesses."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from midend.ir.call import Call
from midend.ir.function import Argument
from midend.ir.instruction import Instruction
from midend.ir.instructions import Alloca, MemoryAccess, Store
from midend.ir.types import VOID, Type, element_count
from midend.validate import memory
from midend.validate import terms as t
from midend.validate.claims import OVERCLAIM, RACE, may_write
from midend.validate.contracts import (
    metadata_constraints,
)
from midend.validate.knowledge import Path
from midend.validate.lanes import (
    Lane,
    Lanes,
    NotModelled,
    merge_lane,
    merge_lanes,
    poison_lane,
    scalars,
)
from midend.validate.memory import Area, area_at
from midend.validate.run import SHARED, Alive, Met, Run, Stop
from midend.validate.terms import FALSE, TRUE, Term

if TYPE_CHECKING:
    from midend.validate.machine import Machine


class Accesses:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.setting = machine.setting
        self.objects = machine.objects
        self.storage = machine.storage

    def allocate(self, run: Run, path: Path, alloca: Alloca) -> None:
        local = self.machine.locals.get(alloca)
        if local is None:
            return
        if local.known.size is None:
            element = self.objects.layout.size(alloca.allocated_type)
            if element < 0:
                raise NotModelled(f"an alloca of {alloca.allocated_type}")
            count = self.machine.operand(run, path, alloca.operands[0]).bits
            if self.machine.is_source and self.machine.choices.has_picked:
                # The source could choose against this fact, and so pass for undefined.
                self.setting.approximate("the size of an alloca")
            else:
                path.assume(self.objects.holds(local.owner, count, element))
        self.machine.define(run, alloca, (self.objects.start(local.known),))
        self.set_alive(run, local.owner, not local.uses.has_start)

    def set_alive(self, run: Run, owner: Term, alive: bool) -> None:
        run.values[Alive(owner)] = (Lane(t.constant(alive, 1)),)
        if alive and Met(owner) in run.values:
            run.values[Met(owner)] = tuple(
                Lane(t.to_bit(t.any_of(t.is_set(met.bits), t.is_set(run.values[Alive(other)][0].bits))))
                for other, met in zip(self.objects.sharing, run.values[Met(owner)])
            )
        self.storage.write(run, Area(owner), None if alive else poison_lane(8), True)

    def accessible(self, run: Run, path: Path, pointer: Lane, length: Term, writes: bool) -> Term:
        within = self.storage.is_dereferenceable(pointer, length, path.epoch)
        return t.all_of(within, self.storage.may_access(run, pointer, writes))

    def _elements(self, pointer: Lane, type: Type) -> list[tuple[Lane, Type]]:
        """Taken one by one, those of a vector are the very terms of the scalar code that it came from."""
        size = self.objects.layout.store_size(type.scalar) if type.is_vector else 0
        if not self.machine.mode.paces or not size or 8 * size != self.objects.layout.bits(type.scalar):
            return [(pointer, type)]
        places = [t.add_constant(pointer.bits, index * size) for index in range(element_count(type))]
        return [(Lane(place, FALSE, pointer.owner), type.scalar) for place in places]

    def access(self, run: Run, path: Path, access: MemoryAccess) -> None:
        scalars(access.accessed_type)
        pointer = self.machine.operand(run, path, access.pointer)
        self.machine.require(path, self.objects.is_aligned(pointer, access.alignment))
        parts = [
            self._touch(run, path, access, *each) for each in self._elements(pointer, access.accessed_type)
        ]
        if isinstance(access, Store):
            run.stop, run.operands = Stop.STORE, (pointer, *self.machine.value(run, access.value))
        else:
            value = tuple([lane for part in parts for lane in part])
            self.machine.define(
                run, access, self.machine.constrain(path, value, access.type, metadata_constraints(access))
            )

    def _touch(self, run: Run, path: Path, access: MemoryAccess, pointer: Lane, type: Type) -> Lanes:
        """Gives what a load reads."""
        area, writes = (
            area_at(pointer, self.objects.layout.store_size(type), self.machine.tag(access)),
            isinstance(access, Store),
        )
        assert area.length is not None
        is_legible = TRUE
        if area.length.data and (self.machine.is_source or writes or not self.storage.has_write_only):
            self.machine.require(path, self.accessible(run, path, pointer, area.length, writes))
        elif area.length.data:
            # What may only be written gives poison when it is read, so it may be loaded in vain.
            is_legible = self.storage.is_allowed(pointer, False)
            path.owe(self.storage.is_dereferenceable(pointer, area.length, path.epoch))
            path.owe(
                TRUE if is_legible is TRUE else t.any_of(is_legible, self.storage.is_allowed(pointer, True))
            )
            is_legible = path.simplify(is_legible)
        self.machine.accesses[area] = None
        self._claim(run, path, access, area, writes)
        if writes:
            return ()
        value = self.storage.load(self._before_misses(run, path, area), pointer, type, area.tag)
        if is_legible is not TRUE:
            value = merge_lanes(is_legible, value, self.machine.operations.poison(type))
        if self.machine.mode.exact and not (type.is_aggregate or type.scalar.is_pointer):
            view = self.storage.view(run, pointer.provenance)
            for offset in range(area.length.data):
                byte = self.storage.reader.byte(
                    view, pointer.provenance, t.add_constant(pointer.bits, offset)
                )
                self.machine.number_owners[byte.provenance] = None
        return value

    def misses(self, path: Path, stored: Area, area: Area) -> bool:
        """Whether they are plainly apart, or the facts, such as a test for overlap, show them to be."""
        if stored.misses(area):
            return True
        if stored.address is None or stored.length is None or area.address is None or area.length is None:
            return False
        gap = t.subtract(area.address, stored.address)
        meets = t.any_of(
            t.less(gap, stored.length), t.less(t.subtract(stored.address, area.address), area.length)
        )
        follows = self.machine.follows
        return follows is not None and not gap.is_constant and follows(path, t.negate(meets))

    def _before_misses(self, run: Run, path: Path, area: Area) -> Run:
        """A run to load from, without the latest stores that miss the area."""
        shared = run.memories[SHARED]
        while self.machine.follows is not None and isinstance(shared, memory.Written):
            if not self.misses(path, shared.areas[0], area):
                break
            shared = shared.previous
        return (
            run if shared is run.memories[SHARED] else replace(run, memories={**run.memories, SHARED: shared})
        )

    def _claim(
        self, run: Run, path: Path, access: Instruction, area: Area, writes: bool, when: Term = TRUE
    ) -> None:
        claimed = t.implies(when, self.setting.claims.made_by(self.machine.flow, run, access, area, writes))
        self.setting.doubts.update(dict.fromkeys(t.conjuncts(claimed), OVERCLAIM))
        self.machine.require(path, claimed)
        assert area.owner is not None
        if not writes or self.objects.is_local(area.owner) or area.owner in self.setting.new_objects:
            return
        local = self.storage.locals.get(area.owner)
        argument = None if local is None else local.value
        if isinstance(argument, Argument) and argument.attributes.writable:
            when = t.all_of(when, t.negate(self._is_within_promise(area, argument)))
        # No other thread may use what a `noalias` pointer writes, at any time during the call.
        allowed = may_write(area, None if local is not None else path.stretch)
        allowed = t.any_of(self.is_on_stack(Lane(area.owner, FALSE, area.owner)), allowed)
        allowed = t.implies(when, allowed)
        self.setting.doubts.update(dict.fromkeys(t.conjuncts(allowed), RACE))
        self.machine.require(path, allowed)

    def _is_within_promise(self, area: Area, argument: Argument) -> Term:
        """`writable` speaks only of the bytes that are known to be there."""
        assert area.address is not None and area.length is not None
        size = t.constant(argument.attributes.dereferenceable, area.address.width)
        offset = t.subtract(area.address, self.machine.inputs[argument.index][0].bits)
        return t.all_of(t.at_most(area.length, size), t.at_most(offset, t.subtract(size, area.length)))

    def finish_store(self, run: Run) -> None:
        store = run.position
        assert isinstance(store, Store)
        elements, value = self._elements(run.operands[0], store.accessed_type), run.operands[1:]
        for index, (pointer, type) in enumerate(elements):
            self.storage.store(
                run,
                pointer,
                type,
                value[index : index + 1] if len(elements) > 1 else value,
                self.machine.tag(store),
            )
        self.machine.proceed(run)

    def is_in_reach(self, call: Call, pointer: Lane) -> Term:
        """A tail call may not access its caller's locals."""
        return t.negate(self.is_on_stack(pointer)) if call.tail in ("tail", "musttail") else TRUE

    def is_on_stack(self, pointer: Lane) -> Term:
        owners = [local.owner for local in self.machine.locals.values() if local.known.is_local]
        return t.any_of(*[t.equal(pointer.provenance, owner) for owner in owners])

    def transfer(self, run: Run, path: Path, call: Call, arguments: list[Lanes]) -> None:
        """`memset`, `memcpy` or `memmove`. With no length, the pointers may be anything."""
        width = self.objects.width
        given = self.machine.settled(path, arguments[2][0]).bits
        length = t.extend(given, width)
        needs, pointers = [t.equal(t.extend(length, given.width), given)], []
        for index in (0,) if call.intrinsic.startswith("memset") else (0, 1):
            unsettled, pointer = self.machine.choices.settle(arguments[index][0])
            needs += [t.negate(unsettled), self.accessible(run, path, pointer, length, not index)]
            needs.append(self.is_in_reach(call, pointer))
            pointers.append(pointer)
        if call.intrinsic.startswith("memcpy"):
            first, second = (area_at(pointer, length) for pointer in pointers)
            overlap = t.any_of(
                *[a.contains(b.provenance, b.bits) for a, b in ((first, pointers[1]), (second, pointers[0]))]
            )
            needs.append(t.implies(overlap, t.equal(pointers[0].bits, pointers[1].bits)))
        for need in needs:
            self.machine.require(path, t.any_of(t.is_zero(length), need))
        for pointer in pointers:
            self._claim(run, path, call, area_at(pointer, length), pointer is pointers[0])
        if len(pointers) == 1:
            self.storage.write(run, area_at(pointers[0], length), arguments[1][0], True)
        else:
            self.storage.copy(run, area_at(pointers[0], length), pointers[1])

    def masked(self, run: Run, path: Path, call: Call, arguments: list[Lanes]) -> Lanes:
        """A masked load, store, gather or scatter: an access for each lane, in order, where its mask is set."""
        writes = call.type is VOID
        type = (call.operands[0] if writes else call).type.scalar
        size = self.objects.layout.store_size(type)
        if 8 * size != self.objects.layout.bits(type) or call.flags:
            raise NotModelled(f"a masked access of {type}")
        pointers, data, result = arguments[writes], arguments[0 if writes else 2], []
        mask = arguments[1 + writes]
        self.machine.require(path, t.negate(t.any_of(*[bit.poison for bit in mask])))
        # An undef bit may be either.
        for index, bit in enumerate(
            self.machine.frozen(run, tuple([each._replace(poison=FALSE) for each in mask]))
        ):
            is_on = t.is_set(bit.bits)
            is_window = not call.operands[writes].type.is_vector
            unsettled, base = self.machine.choices.settle(pointers[0 if is_window else index])
            pointer = base._replace(bits=t.add_constant(base.bits, index * size * is_window))
            area = area_at(pointer, size)
            assert area.length is not None
            needs = [t.negate(unsettled), self.objects.is_aligned(base, call.parameter_alignment(writes))]
            needs.append(self.is_in_reach(call, base))
            self.machine.require(
                path,
                t.implies(is_on, t.all_of(*needs, self.accessible(run, path, pointer, area.length, writes))),
            )
            self._claim(run, path, call, area, writes, is_on)
            if writes:
                before = run.memories.copy()
                self.storage.store(run, pointer, type, (data[index],))
                run.memories = {
                    key: memory.merged(is_on, each, before[key]) for key, each in run.memories.items()
                }
            else:
                result.append(merge_lane(is_on, self.storage.load(run, pointer, type)[0], data[index]))
        return tuple(result)
