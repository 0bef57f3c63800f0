"""Drops the stores that are written over unread, so that a cell and a register which holds it come to look alike."""

from dataclasses import replace
from functools import cache

from midend.ir.schema import metadata as md
from midend.validate import terms as t
from midend.validate.nests import arithmetic, whole
from midend.validate.nests.arithmetic import POINTER_BITS
from midend.validate.nests.meeting import Meetings
from midend.validate.nests.summary import Access, Summary, after
from midend.validate.terms import Term


def without_dead_stores(summary: Summary, meetings: Meetings) -> Summary:
    may_meet = cache(meetings.may_meet)
    spans = _spans(summary.accesses)

    def is_alone(store: Access, others: list[Access], shared: list[Term]) -> bool:
        # One question about all lanes and copies mostly saves one about each.
        return not any(
            may_meet(spans.get(store, store), spans.get(each, each), tuple(shared))
            and may_meet(store, each, tuple(shared))
            for each in others
        )

    accesses = list(summary.accesses)
    for index, store in enumerate(accesses):
        while store.stored is not None and _is_spare(store) and _writes_one_cell(store):
            loop = store.loops[-1]
            others = [each for each in accesses if each is not store and loop in each.loops]
            if not is_alone(store, others, store.trips[:-1]):
                break
            store = replace(store, loops=loop.outer, place=loop.end, stored=after(loop, store.stored))
            accesses[index] = store
    stores = list(filter(_is_spare, accesses))
    loads = [each for each in accesses if each.stored is None]
    dead = {
        store
        for store in stores
        for later in stores
        if _replaces(later, store)
        and is_alone(store, [each for each in loads if store.place < each.place < later.place], store.trips)
    }
    return replace(summary, accesses=[each for each in accesses if each not in dead])


def _spans(accesses: list[Access]) -> dict[Access, Access]:
    """For each access, one that covers all which run with it and lie a constant away."""
    groups: dict[object, list[tuple[int, Access]]] = {}
    for each in accesses:
        distance = whole.monomials(each.pointer.bits).get((), 0)
        groups.setdefault((each.domain, t.add_constant(each.pointer.bits, -distance)), []).append(
            (distance, each)
        )
    spans: dict[Access, Access] = {}
    for members in groups.values():
        low, first = min(members, key=lambda member: member[0])
        size = max([distance + each.size for distance, each in members]) - low
        pointer = arithmetic.plain(POINTER_BITS, first.pointer.bits, base=first.pointer.base)
        spans |= dict.fromkeys([each for _, each in members], replace(first, pointer=pointer, size=size))
    return spans


def _is_spare(access: Access) -> bool:
    """Whether it is a store that claims nothing of its value, so that only what is read of it matters."""
    kinds = access.instruction.metadata or ()
    return access.stored is not None and not any(
        md.metadata_row(each).traits & md.ABOUT_VALUES for each in kinds
    )


def _writes_one_cell(store: Access) -> bool:
    """On every trip of its innermost loop."""
    moving = whole.trips_in(store.pointer.bits) | whole.trips_in(store.pointer.needs)
    return bool(store.loops) and store.reach is store.loops[-1].reach and store.trips[-1] not in moving


def _replaces(later: Access, store: Access) -> bool:
    """It must claim all that the earlier store does, since only it is left to be held against the source."""

    def outline(access: Access) -> object:
        made = access.instruction
        return access.pointer, access.type.text, access.lane, access.loops, made.alignment, made.metadata

    is_certain = set(t.conjuncts(later.reach)) <= set(t.conjuncts(store.reach))
    return store.place < later.place and is_certain and outline(store) == outline(later)
