"""Writes a loop that fills an array as the `memset` that it is.

Unrolling reaches only short arrays, but a length that is computed in too few bits is wrong only for a huge one. This
form lets the exact encoding find that. It serves to refute, and never to prove.
"""

from __future__ import annotations

from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.block import Block
from midend.ir.builder import Builder
from midend.ir.cfg_edit import CfgEdit, branch_always
from midend.ir.constants import const_int, is_all_ones, is_zero
from midend.ir.copying import Snapshot
from midend.ir.deletion import erase_together
from midend.ir.flags import NUW
from midend.ir.function import Function
from midend.ir.instruction import instruction_users
from midend.ir.instructions import Compare, GetElementPtr, Phi, Store
from midend.ir.types import I8, VOID
from midend.ir.value import Value
from midend.validate.expansion import forget_constants


def with_fills_summed(source: Function) -> Function | None:
    """A copy of the source that does just the same; None if it has no such loop."""
    if not any(map(_fill_of, source.blocks)):
        return None
    copy = Snapshot(source).function
    for block in copy.blocks:
        found = _fill_of(block)
        if found is not None:
            _sum_up(block, *found)
    forget_constants(copy)
    return copy


def _fill_of(block: Block) -> tuple[Store, Value, Block] | None:
    """For `i = 0; do a[i] = c; while (++i < n)`, or with `!=`: the store, `n`, and the way out."""
    parts = block.instructions
    if [each.opcode for each in parts] != [op.PHI, op.GETELEMENTPTR, op.STORE, op.ADD, op.ICMP, op.BR]:
        return None
    counter, address, store, following, test, branch = parts
    assert isinstance(counter, Phi) and isinstance(address, GetElementPtr)
    assert isinstance(store, Store) and isinstance(test, Compare)
    if branch.operands != [test] or branch.successors.count(block) != 1 or len(counter.operands) != 2:
        return None
    stays = test.predicate if branch.successors[0] is block else predicates.inverse(test.predicate)
    layout, type = block.function.layout, store.accessed_type
    is_counted = (
        counter.type.width == layout.index_bits(address.type)
        and any(map(is_zero, counter.operands))
        and counter.value_from(block) is following
        and following.operands == [counter, const_int(counter.type, 1)]
        and test.operands[0] is following
        and stays in (predicates.ULT, predicates.NE)
        and not test.flags
    )
    is_dense = (
        store.pointer is address
        and address.operands[1:] == [counter]
        and layout.size(address.source_type) == layout.store_size(type) == type.width // 8
        and store.is_simple
        and not store.metadata
        and store.alignment <= type.width // 8
        and (is_zero(store.value) or is_all_ones(store.value))
        and type.width in (8, 16, 32, 64)
    )
    is_closed = all(user.parent is block for each in parts for user in instruction_users(each))
    if (
        not (is_counted and is_dense and is_closed)
        or test.operands[1] in parts
        or address.operands[0] in parts
    ):
        return None
    return store, test.operands[1], branch.successors[branch.successors[0] is block]


def _sum_up(block: Block, store: Store, limit: Value, onward: Block) -> None:
    """With a limit of zero the loop is taken as undefined, which can only lose a counterexample."""
    parts = block.instructions[:-1]
    builder = Builder(block.terminator)
    size = store.accessed_type.width // 8
    length = builder.mul(builder.add(builder.sub(limit, 1, NUW), 1), size, NUW)
    builder.intrinsic("assume", [], VOID, [builder.compare(predicates.SGT, length, 0)])
    byte = const_int(I8, 0 if is_zero(store.value) else 255)
    builder.memset(store.pointer.operands[0], byte, length, store.alignment)
    with CfgEdit(block.function):
        branch_always(block, onward)
    erase_together([each for each in parts if not each.erased])
