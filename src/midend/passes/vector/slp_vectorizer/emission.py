"""Carrying out a plan. Vector code is only added; the scalars go afterwards, as far as they are dead."""

from __future__ import annotations

from typing import final

from midend.edit.lanes import broadcast, reshaped, share_facts, shuffle
from midend.ir.block import Block
from midend.ir.builder import Builder
from midend.ir.constants import Constant, aggregate, poison
from midend.ir.deletion import erase_if_dead, erase_together
from midend.ir.instruction import Instruction, instruction_users
from midend.ir.instructions import Load, Phi
from midend.ir.types import vector_type
from midend.ir.value import Value
from midend.passes.vector.slp_vectorizer.context import Context
from midend.passes.vector.slp_vectorizer.nodes import GATHER, LOAD, PHI, SHUFFLE, Node
from midend.passes.vector.slp_vectorizer.prices import Balance, Extraction


@final
class Emission:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._open: list[Node] = []
        self._replaced: list[Instruction] = []

    def commit(self, roots: list[Node], balance: Balance) -> list[Value]:
        vectors = [self._vector(root) for root in roots]
        while self._open:
            self._close(self._open.pop())
        self._extract(balance.extractions)
        for node in balance.nodes:
            self._replaced += node.members
        return vectors

    def sweep(self) -> None:
        """Erase the members that only other such members use, once the seed is replaced."""
        dead = {member: None for member in self._replaced if not member.erased}
        pending = [member for member in dead if any(user not in dead for user in instruction_users(member))]
        while pending:
            member = pending.pop()
            if member in dead:
                del dead[member]
                pending += [operand for operand in member.operands if isinstance(operand, Instruction)]
        operands = [operand for member in dead for operand in member.operands]
        erase_together(list(dead))
        for operand in operands:
            erase_if_dead(operand)
        self._replaced = []

    def _vector(self, node: Node) -> Value:
        vector = node.vector
        if vector is None:
            vector = node.vector = self._made(node)
            self._context.made[tuple(node.lanes)] = vector
        return vector

    def _made(self, node: Node) -> Value:
        builder = Builder(before=node.position)
        if node.members:
            builder.location = node.members[0].location
        count = len(node.lanes)
        if node.kind == GATHER:
            return _gathered(builder, node.lanes)
        if node.kind == PHI:
            self._open.append(node)
            return builder.phi(vector_type(node.lanes[0].type, count), node.lanes[0].name)
        if node.kind == LOAD:
            lowest = node.lanes[0]
            assert isinstance(lowest, Load)
            pointer = builder.offset(node.inputs[0], -node.mask[0] * self._context.layout.size(lowest.type))
            load = builder.load(vector_type(lowest.type, count), pointer, lowest.alignment)
            share_facts(load, node.members)
            return load
        scalars = node.inputs.copy()
        operands = [scalars.pop(0) if each is None else self._vector(each) for each in node.operands]
        if node.kind != SHUFFLE:
            results = [
                reshaped(builder, form.model, operands.copy(), count, form.flags) for form in node.forms
            ]
            if len(node.members) == count and len(results) == 1:
                share_facts(results[0], node.members)
            operands = list(results)
        return shuffle(builder, operands[0], operands[1] if len(operands) == 2 else None, node.mask)

    def _close(self, node: Node) -> None:
        phi, first = node.vector, node.lanes[0]
        assert isinstance(phi, Phi) and isinstance(first, Phi)
        for block, operand in zip(first.blocks, node.operands):
            assert operand is not None
            phi.add_incoming(self._vector(operand), block)

    def _extract(self, extractions: list[Extraction]) -> None:
        earliest: dict[tuple[Value, Block], Instruction] = {}
        for each in extractions:
            key = (each.value, each.place.block)
            if key not in earliest or each.place.comes_before(earliest[key]):
                earliest[key] = each.place
        made: dict[tuple[Value, Block], Value] = {}
        for each in extractions:
            key = (each.value, each.place.block)
            if key not in made:
                lane = each.node.lanes.index(each.value)
                builder = Builder(before=earliest[key])
                made[key] = builder.extract_element(self._vector(each.node), lane, each.value.name)
            each.use.user.set_operand(each.use.index, made[key])


def _gathered(builder: Builder, lanes: list[Value]) -> Value:
    type = lanes[0].type
    if len(set(lanes)) == 1:
        return broadcast(builder, lanes[0], len(lanes))
    constants = [lane if isinstance(lane, Constant) else poison(type) for lane in lanes]
    vector: Value = aggregate(vector_type(type, len(lanes)), constants)
    for index, lane in enumerate(lanes):
        if not isinstance(lane, Constant):
            vector = builder.insert_element(vector, lane, index)
    return vector
