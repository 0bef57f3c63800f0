"""`reassociate`: reorders trees of one associative operation, after Briggs and Cooper's rank-based reassociation.

A value's rank says how late it can be computed: constants first, then arguments, then what each block in reverse
post-order brings in. The leaves of a tree are combined in order of rank, so that what is invariant in a loop, or
common to two trees, becomes a value of its own for LICM and GVN. Equal leaves merge or cancel, and the constants
fold into one that is applied last, where an addressing mode or a comparison can take it in.

Unlike the paper, it does not distribute, and it leaves alone a tree that has nothing to gain: reordering loses
`nsw`, which the loop passes need. Floats are reordered only under `reassoc` and `nsz`.
"""

from __future__ import annotations

from typing import Final, final

from midend.analysis.facts.float_classes import as_float
from midend.cfg.order import reverse_postorder
from midend.ir import opcodes as op
from midend.ir.builder import Builder
from midend.ir.constants import as_int, const_int, is_zero
from midend.ir.deletion import erase_with_operands
from midend.ir.flags import NSZ, NUW, REASSOC
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.reporting import count
from midend.ir.stated_facts import regrouped_flags
from midend.ir.value import Value
from midend.simplify.fold import fold_binary

_REORDERABLE: Final = REASSOC | NSZ


@final
class _Leaf:
    """A value and how often it occurs; in a sum, less the times that it is subtracted."""

    def __init__(self, value: Value, rank: int) -> None:
        self.value = value
        self.rank = rank
        self.weight = 0


def _rank_of_leaf(leaf: _Leaf) -> int:
    return leaf.rank


@final
class _Tree:
    def __init__(self, root: Instruction, kind: int) -> None:
        self.root = root
        self.kind = kind
        self.leaves: dict[Value, _Leaf] = {}
        self.constant: Value | None = None
        self.size = 0
        self.flags = root.flags
        # The sum, over the tree's operations, of the rank of each: less means that more can be done earlier.
        self.lateness = 0


def _kind_of(value: Value) -> int:
    """The associative operation that a value is a node of; else -1."""
    opcode = value.opcode
    if opcode == op.ADD or opcode == op.SUB:
        return op.ADD
    if opcode == op.FADD or opcode == op.FMUL:
        return opcode if value.flags & _REORDERABLE == _REORDERABLE else -1
    # The order of boolean tests is the programmer's guess at which decides most often.
    return opcode if (opcode == op.MUL or op.is_bitwise(opcode)) and value.type.width > 1 else -1


def _is_interior(value: Value, kind: int, root: Instruction) -> bool:
    """Only nodes of the root's own block are taken in, so that nothing moves into a loop."""
    return (
        _kind_of(value) == kind
        and value.has_one_use()
        and isinstance(value, Instruction)
        and value.parent is root.parent
    )


def run(function: Function) -> None:
    ranks: dict[Value, int] = {}
    for argument in function.arguments:
        ranks[argument] = 1
    for position, block in enumerate(reverse_postorder(function)):
        for instruction in block.instructions:
            if instruction.erased:
                continue
            ranks[instruction] = _rank(instruction, position + 2, ranks)
            kind = _kind_of(instruction)
            use = instruction.first_use
            if kind >= 0 and use is not None:
                user = use.user
                if not (
                    isinstance(user, Instruction)
                    and _kind_of(user) == kind
                    and _is_interior(instruction, kind, user)
                ):
                    _reassociate(instruction, kind, function, ranks)


def _rank(instruction: Instruction, block_rank: int, ranks: dict[Value, int]) -> int:
    if not instruction.row.is_arithmetic or instruction.row.is_division:
        return block_rank
    rank = 0
    for operand in instruction.operands:
        rank = max(rank, ranks.get(operand, 0))
    return rank


def _reassociate(root: Instruction, kind: int, function: Function, ranks: dict[Value, int]) -> None:
    if not _is_interior(root.operands[0], kind, root) and not _is_interior(root.operands[1], kind, root):
        return
    tree = _gather(root, kind, function, ranks)
    leaves = [leaf for leaf in tree.leaves.values() if _occurrences(leaf, tree)]
    leaves.sort(key=_rank_of_leaf)
    size, lateness = _measure(leaves, tree)
    if size > tree.size or (size == tree.size and lateness >= tree.lateness):
        return
    result = _emit(leaves, tree, ranks)
    root.replace_all_uses_with(result)
    if not result.name and isinstance(result, Instruction):
        result.name = root.name
    erase_with_operands(root)
    count("Number of expressions reassociated")


def _gather(root: Instruction, kind: int, function: Function, ranks: dict[Value, int]) -> _Tree:
    tree = _Tree(root, kind)
    pending: list[tuple[Value, int]] = [(root, 1)]
    while pending:
        value, sign = pending.pop()
        if value is root or _is_interior(value, kind, root):
            tree.size += 1
            tree.lateness += ranks.get(value, 0)
            tree.flags &= 0 if value.opcode == op.SUB else value.flags
            pending.append((value.operands[1], -sign if value.opcode == op.SUB else sign))
            pending.append((value.operands[0], sign))
        elif as_int(value) is not None or as_float(value) is not None:
            if sign < 0:
                value = fold_binary(op.SUB, 0, const_int(value.type, 0), value, function.layout) or value
            joined = (
                None if tree.constant is None else fold_binary(kind, 0, tree.constant, value, function.layout)
            )
            tree.constant = value if joined is None else joined
        else:
            leaf = tree.leaves.get(value)
            if leaf is None:
                leaf = _Leaf(value, ranks.get(value, 0))
                tree.leaves[value] = leaf
            leaf.weight += sign
    if kind == op.ADD and tree.constant is not None and is_zero(tree.constant):
        tree.constant = None
    return tree


def _occurrences(leaf: _Leaf, tree: _Tree) -> int:
    """How many times the leaf is an operand of the new tree."""
    if tree.kind == op.XOR:
        return leaf.weight & 1
    if tree.kind == op.ADD or tree.kind == op.AND or tree.kind == op.OR:
        return int(leaf.weight != 0)
    return leaf.weight


def _measure(leaves: list[_Leaf], tree: _Tree) -> tuple[int, int]:
    """The size and lateness that `_emit` would give."""
    size = lateness = 0
    for index, leaf in enumerate(leaves):
        steps = _occurrences(leaf, tree) - int(index == 0)
        if tree.kind == op.ADD and abs(leaf.weight) > 1:
            steps += 1
        size += steps
        lateness += steps * leaf.rank
    negated = tree.kind == op.ADD and all(leaf.weight < 0 for leaf in leaves)
    if leaves and (tree.constant is not None or negated):
        return size + 1, lateness + leaves[-1].rank
    return size, lateness


def _emit(leaves: list[_Leaf], tree: _Tree, ranks: dict[Value, int]) -> Value:
    """Combine the leaves in order. While only subtracted leaves have been seen, the total is kept negated."""
    builder = Builder(before=tree.root)
    kind = tree.kind
    # A sum that never wraps as unsigned does not in any order.
    flags = (
        regrouped_flags(tree.flags)
        if op.ROWS[kind].is_float_binary
        else tree.flags & NUW
        if kind == op.ADD
        else 0
    )
    total: Value | None = None
    negated = False
    for leaf in leaves:
        term = leaf.value
        if kind == op.ADD and abs(leaf.weight) > 1:
            term = builder.mul(term, abs(leaf.weight))
            ranks[term] = leaf.rank
        for _ in range(_occurrences(leaf, tree)):
            if total is None:
                total = term
                negated = leaf.weight < 0
                continue
            if negated == (leaf.weight < 0):
                total = builder.binary(kind, total, term, flags)
            else:
                total = builder.sub(term, total) if negated else builder.sub(total, term)
                negated = False
            ranks[total] = leaf.rank
    constant = (
        const_int(tree.root.type, 0)
        if tree.constant is None and (negated or total is None)
        else tree.constant
    )
    if total is None or constant is None:
        found = constant or total
        assert found is not None
        return found
    result = builder.sub(constant, total) if negated else builder.binary(kind, total, constant, flags)
    ranks[result] = ranks.get(total, 0)
    return result
