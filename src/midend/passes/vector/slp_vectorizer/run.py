"""Finding the seeds: adjacent stores, vectors built lane by lane, reductions, and the phis of a loop's header."""

from __future__ import annotations

from typing import Final, final

from midend.cfg.loops import loops
from midend.cfg.order import reverse_postorder
from midend.edit.lanes import share_facts
from midend.ir import opcodes as op
from midend.ir.block import Block
from midend.ir.builder import Builder
from midend.ir.constants import Constant, ConstantInt
from midend.ir.deletion import erase_with_operands
from midend.ir.effects import may_leave
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.instructions import Phi, Store
from midend.ir.reporting import PASSED, count, remark
from midend.ir.types import Type, element_count
from midend.ir.value import Use, Value
from midend.passes.vector.slp_vectorizer.accesses import can_join, is_plain, last_of
from midend.passes.vector.slp_vectorizer.context import Context
from midend.passes.vector.slp_vectorizer.emission import Emission
from midend.passes.vector.slp_vectorizer.growth import Growth
from midend.passes.vector.slp_vectorizer.nodes import GATHER, PHI, Node
from midend.passes.vector.slp_vectorizer.prices import Balance
from midend.passes.vector.slp_vectorizer.reductions import ends_reduction, pack_reduction
from midend.support.budget import Budget
from midend.target.costs import lane_bits, operation_cost
from midend.target.machines import target_of

# Narrower vectors are done better in integer registers, which the code generator sees to.
_FEWEST_BITS: Final = 64
# Less than this is within the model's error.
_LEAST_GAIN: Final = 0.1
_MOST_PHIS: Final = Budget("slp_vectorizer: most phis", 64)


def run(function: Function) -> None:
    target = target_of(function)
    if target.vector is None:
        return
    # Later blocks go first, so that a store after a loop packs the loop's phis in its own order.
    seeded: list[tuple[Block, bool, list[Instruction]]] = []
    size = 0
    for block in reversed(reverse_postorder(function)):
        stores = 0
        roots: list[Instruction] = []
        instruction = block.last
        while instruction is not None and instruction.opcode != op.PHI:
            size += 1
            if instruction.opcode == op.STORE:
                stores += 1
            elif instruction.opcode == op.INSERTELEMENT:
                roots.append(instruction)
            elif (instruction.row.is_commutative or instruction.opcode == op.CALL) and ends_reduction(
                instruction
            ):
                roots.append(instruction)
            instruction = instruction.previous
        if stores > 1 or roots or (instruction is not None and instruction.previous is not None):
            seeded.append((block, stores > 1, roots))
    if not seeded:
        return
    context = Context(function, target, target.vector.bits, size)
    for block, has_stores, roots in seeded:
        if has_stores:
            for chain in _store_chains(block, context):
                _pack_chain(chain, context)
        for root in roots:
            if root.erased:
                continue
            if root.opcode == op.INSERTELEMENT:
                _pack_insertions(root, context)
            elif ends_reduction(root):
                pack_reduction(root, context)
    for block, _, _ in seeded:
        if block.has_phis() and loops(function).is_header(block):
            _pack_phis(block, context)


def _store_chains(block: Block, context: Context) -> list[list[Store]]:
    """Runs of stores to adjacent elements, each from its lowest address up."""
    groups: list[dict[int, Store]] = []
    current: dict[object, dict[int, Store]] = {}
    for instruction in block.instructions:
        if isinstance(instruction, Store) and is_plain(instruction):
            type = instruction.value.type
            if context.fits_memory(type):
                address = context.aliases.address(instruction.pointer)
                key: object = (address.origin(), type)
                group = current.get(key)
                if group is None or address.offset in group:
                    group = current[key] = {}
                    groups.append(group)
                group[address.offset] = instruction
        elif current and not instruction.row.is_pure and may_leave(instruction):
            current = {}
    chains: list[list[Store]] = []
    for group in reversed(groups):
        for offset in sorted(group) if len(group) > 1 else []:
            store = group[offset]
            if chains and group.get(offset - context.layout.size(store.value.type)) is chains[-1][-1]:
                chains[-1].append(store)
            else:
                chains.append([store])
    return [chain for chain in chains if len(chain) > 1]


@final
class _StorePlan:
    def __init__(self, stores: list[Store], root: Node, balance: Balance, gain: float) -> None:
        self.stores = stores
        self.root = root
        self.balance = balance
        self.gain = gain


def _plan_stores(stores: list[Store], context: Context) -> _StorePlan | None:
    type = stores[0].value.type
    values = [store.value for store in stores]
    bits = len(stores) * lane_bits(type)
    if bits < _FEWEST_BITS or (bits == _FEWEST_BITS and all(isinstance(value, Constant) for value in values)):
        return None
    instructions: list[Instruction] = list(stores)
    last = last_of(instructions)
    root = Growth(context, instructions).grow(values, last)
    balance = Balance([root], _uses(instructions, 0), context)
    gain = balance.gain + context.scalar_price(last) * len(stores)
    gain -= context.price(operation_cost(context.target, "store", type, len(stores)), last.block)
    if not _pays(gain, last, context) or not can_join(context.aliases, instructions, True, set()):
        return None
    return _StorePlan(stores, root, balance, gain)


def _pays(gain: float, at: Instruction, context: Context) -> bool:
    return gain > _LEAST_GAIN * (1.0 if context.for_size else context.frequency(at.block))


def _uses(instructions: list[Instruction], index: int) -> set[Use]:
    return {use for use in [instruction.link(index) for instruction in instructions] if use is not None}


def _pack_chain(chain: list[Store], context: Context) -> None:
    start = 0
    while start + 1 < len(chain):
        width = min(context.most_lanes(chain[start].value.type), len(chain) - start)
        width = 1 << (width.bit_length() - 1)
        plan = _plan_stores(chain[start : start + width], context)
        while width > 2:
            width //= 2
            half = _plan_stores(chain[start : start + width], context)
            # A wide vector may owe its gain to few of its lanes, and spend much of it on shuffles.
            if plan is None or (half is not None and 2 * half.gain > plan.gain):
                plan = half
            else:
                break
        if plan is None:
            start += 1
        else:
            _commit_stores(plan, context)
            start += len(plan.stores)


def _commit_stores(plan: _StorePlan, context: Context) -> None:
    stores: list[Instruction] = list(plan.stores)
    lowest = plan.stores[0]
    emission = Emission(context)
    vector = emission.commit([plan.root], plan.balance)[0]
    store = Builder(before=last_of(stores)).store(vector, lowest.pointer, lowest.alignment)
    share_facts(store, stores)
    count("Number of store chains vectorized")
    remark(PASSED, "StoresVectorized", store, f"{len(stores)} stores became one of {vector.type}")
    for each in stores:
        erase_with_operands(each)
    emission.sweep()


def _pack_insertions(last: Instruction, context: Context) -> None:
    """A vector whose every lane is inserted."""
    width = element_count(last.type)
    insertions: dict[int, Instruction] = {}
    vector: Value = last
    while len(insertions) < width:
        if not isinstance(vector, Instruction) or vector.opcode != op.INSERTELEMENT:
            return
        index = vector.operands[2]
        if not isinstance(index, ConstantInt) or index.value >= width or index.value in insertions:
            return
        if vector is not last and not vector.has_one_use():
            return
        insertions[index.value] = vector
        vector = vector.operands[0]
    if width < 2 or width & (width - 1):
        return
    ordered = [insertions[lane] for lane in range(width)]
    root = Growth(context, []).grow([insertion.operands[1] for insertion in ordered], last)
    if root.kind == GATHER:
        return
    balance = Balance([root], _uses(ordered, 1), context)
    if _pays(balance.gain + context.scalar_price(last) * (width - 1), last, context):
        emission = Emission(context)
        last.replace_all_uses_with(emission.commit([root], balance)[0])
        count("Number of built vectors vectorized")
        remark(PASSED, "VectorizedList", last, f"the lanes of a {last.type} are computed together")
        erase_with_operands(last)
        emission.sweep()


def _pack_phis(header: Block, context: Context) -> None:
    """Values that a loop carries side by side, though nothing stores them side by side."""
    groups: dict[tuple[Type, int], list[Phi]] = {}
    for phi in _MOST_PHIS.first(header.phis()):
        # Counters and pointers are needed as scalars.
        step = _carried_value(phi)
        if phi.type.is_float or (
            phi.type.is_int and not (step.operands and isinstance(step.operands[-1], Constant))
        ):
            if context.fits_memory(phi.type):
                groups.setdefault((phi.type, step.opcode), []).append(phi)
    for (type, _), group in groups.items():
        phis = [phi for phi in group if not phi.erased]
        if len(phis) > 1:
            phis.sort(key=lambda phi: context.source_of(_carried_value(phi))[1])
        while len(phis) > 1:
            width = 1 << (min(len(phis), context.most_lanes(type)).bit_length() - 1)
            while (
                width * lane_bits(type) >= _FEWEST_BITS
                and width > 1
                and not _pack_phi_group(phis[:width], context)
            ):
                width //= 2
            phis = [phi for phi in phis[max(width, 1) :] if not phi.erased]


def _carried_value(phi: Phi) -> Value:
    loop = loops(phi.function).loop_of(phi.block)
    assert loop is not None
    return phi.value_from(loop.latches()[0])


def _pack_phi_group(phis: list[Phi], context: Context) -> bool:
    at = phis[0].block.terminator
    root = Growth(context, []).grow(list(phis), at)
    if root.kind != PHI:
        return False
    balance = Balance([root], set(), context)
    if not _pays(balance.gain, at, context):
        return False
    emission = Emission(context)
    vector = emission.commit([root], balance)[0]
    count("Number of groups of phis vectorized")
    remark(PASSED, "VectorizedList", at, f"{len(phis)} values that the loop carries became one {vector.type}")
    emission.sweep()
    return True
