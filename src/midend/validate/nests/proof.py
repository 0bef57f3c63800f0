"""The proof as a whole, once where the tests in front of the new loops pass and once where they fail."""

from copy import copy
from itertools import chain, groupby, product
from typing import Final

from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.types import PTR
from midend.validate import terms as t
from midend.validate.admission import loop_promises
from midend.validate.flow import Cycle, Flow
from midend.validate.lanes import NotModelled
from midend.validate.nests import whole
from midend.validate.nests.arithmetic import POINTER_BITS
from midend.validate.nests.coverage import is_covered
from midend.validate.nests.dead_stores import without_dead_stores
from midend.validate.nests.facts import Facts
from midend.validate.nests.meeting import Meetings
from midend.validate.nests.order import keeps_order
from midend.validate.nests.reading import summarize
from midend.validate.nests.summary import Demand, Summary
from midend.validate.nests.twins import Pairing
from midend.validate.setting import Setting

_MOST_GUARDED_NESTS: Final = 3
_Edge = tuple[Block, Block]


def nest_failure(setting: Setting, end: float) -> str:
    """What could not be ruled out, or nothing if the target refines the source."""
    mine, theirs = setting.source.function, setting.target.function
    if any(isinstance(each, Call) and not each.intrinsic for each in setting.target.instructions):
        raise NotModelled("a call in a function whose nest has changed")
    if loop_promises(setting.target) or any(
        each.get_metadata("llvm.mem.parallel_loop_access") for each in setting.target.instructions
    ):
        raise NotModelled("a promise about the trips of a loop, in a nest that has changed")
    if not (setting.source.is_reducible and setting.target.is_reducible):
        raise NotModelled("an irreducible loop")
    if _stated(setting.source) != _stated(setting.target) or mine.layout.pointer_bits(PTR) != POINTER_BITS:
        raise NotModelled("other attributes, or narrow pointers")
    if mine.signature.result.text != theirs.signature.result.text:
        raise NotModelled("another type of result")
    facts = Facts(end)
    source = summarize(setting, setting.source, facts, {})
    if not _holds(source.counts, facts):
        return "a loop of the source wraps"
    # Its loops end and it has no event, so it is undefined throughout if any trip is.
    facts.assume(t.all_of(*filter(whole.is_linear, map(_on_first_trip, source.demands))))
    if facts.excludes(t.TRUE):
        return "the source is always undefined"
    failures = (_failure(setting, source, forced, copy(facts)) for forced in _cases(setting))
    return next(filter(None, failures), "")


def _stated(flow: Flow) -> object:
    """With the same accesses and the same result, the target then breaks no promise that the source keeps."""
    attributes = flow.function.attributes
    places = [attributes.function, attributes.result, *[each.attributes for each in flow.function.arguments]]
    return [each.text for each in places], [each.type.text for each in flow.function.arguments]


def _holds(demands: list[Demand], facts: Facts) -> bool:
    return all(facts.proves(each.domain, each.needs) for each in demands)


def _on_first_trip(demand: Demand) -> t.Term:
    return whole.replaced(
        t.implies(demand.reach, demand.needs), {each.trip: whole.ZERO for each in demand.loops}
    )


def _failure(setting: Setting, source: Summary, forced: dict[Block, Block], facts: Facts) -> str:
    target = summarize(setting, setting.target, facts, forced)
    if not _holds(target.counts, facts):
        return "a loop of the target misses its end"
    if not _holds(target.demands, facts):
        return "the target branches on poison"
    meetings = Meetings(setting.source.function, facts)
    failure = _difference(setting, source, target, meetings, facts)
    if failure:
        lean = without_dead_stores(source, meetings)
        if lean.accesses != source.accesses:
            return _difference(setting, lean, without_dead_stores(target, meetings), meetings, facts)
    return failure


def _difference(setting: Setting, source: Summary, target: Summary, meetings: Meetings, facts: Facts) -> str:
    pairing = Pairing(setting, source, target, facts)
    if not pairing.succeeds():
        return "the target makes an access, or stores a value, that no trip of the source does"
    if not all(is_covered(each, pairing.twins, facts) for each in source.stores):
        return "the target leaves out a store"
    if not keeps_order(source, pairing.twins, meetings, facts):
        return "two accesses to the same bytes trade places"
    return ""


def _cases(setting: Setting) -> list[dict[Block, Block]]:
    """Branches to force: for each row of new loops, all the edges that lead to it are taken, or the last is not."""
    old = {_outline(each) for each in setting.source.cycles.values()}
    outermost = [each for each in setting.target.cycles.values() if each.parent is None]
    leading = _leading_edges(setting.target)
    choices = []
    for is_old, row in groupby(outermost, lambda each: _outline(each) in old):
        first, *others = [leading[each.header] for each in row]
        edges = [each for each in first if all(each in other for other in others)]
        if edges and not is_old:
            block, taken = edges[-1]
            choices.append([edges, [(block, each) for each in block.successors if each is not taken]])
    # Where two rows force one branch, the earlier gives way. The case then covers all that it would with both.
    forced = [dict(chain(*choice)) for choice in product(*choices[:_MOST_GUARDED_NESTS])]
    return [each for index, each in enumerate(forced) if each not in forced[:index]]


def _outline(cycle: Cycle) -> object:
    work = [each for each in cycle.instructions if each.opcode not in (op.PHI, op.BR)]
    return tuple([(each.opcode, each.type.text) for each in work])


def _leading_edges(flow: Flow) -> dict[Block, list[_Edge]]:
    """For each block, the ways of two-way branches outside the loops that every path to it takes."""
    leading: dict[Block, list[_Edge]] = {}
    for block in flow.blocks:
        ways = [
            leading[each] + [(each, block)] * (len(set(each.successors)) == 2 and not flow.depth(each))
            for each in block.predecessors
            if each in leading
        ]
        leading[block] = [edge for edge in ways[0] if all(edge in each for each in ways)] if ways else []
    return leading
