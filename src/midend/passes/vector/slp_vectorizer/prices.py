"""The price of each node, and of a whole plan against the scalars that it makes dead."""

from __future__ import annotations

from typing import final

from midend.ir import opcodes as op
from midend.ir.constants import Constant, is_undef_or_poison, is_zero
from midend.ir.instruction import Instruction, as_instruction
from midend.ir.instructions import Phi
from midend.ir.types import I1, element_count
from midend.ir.value import Use, Value
from midend.passes.vector.slp_vectorizer.context import Context
from midend.passes.vector.slp_vectorizer.nodes import GATHER, LOAD, OPERATION, PHI, SHUFFLE, Node, reachable
from midend.target.costs import (
    FREE,
    Cost,
    Work,
    instruction_cost,
    operation_cost,
    operation_name,
    shuffle_cost,
)
from midend.target.description import Target


def node_price(node: Node, context: Context) -> float:
    position = node.position
    assert position is not None
    return context.price(_cost(node, context.target), position.block)


def _cost(node: Node, target: Target) -> Cost:
    type = node.lanes[0].type
    count = len(node.lanes)
    if node.kind == GATHER:
        return _gather_cost(node, target)
    if node.kind == LOAD:
        return operation_cost(target, "load", type, count)
    if node.kind == SHUFFLE:
        source = node.operands[0]
        assert source is not None
        width = len(source.lanes) if source.vector is None else element_count(source.vector.type)
        return shuffle_cost(target, type, width, node.mask)
    if node.kind == PHI:
        return FREE
    cost = _form_cost(node, node.forms[0].model, target)
    if len(node.forms) == 2:
        cost = cost.beside(_form_cost(node, node.forms[1].model, target))
        return cost.then(shuffle_cost(target, type, count, node.mask))
    return cost


def _form_cost(node: Node, model: Instruction, target: Target) -> Cost:
    count = len(node.lanes)
    last = node.operands[-1]
    if last is None or len(set(last.lanes)) == 1 or model.row.is_cast or model.row.is_comparison:
        return instruction_cost(target, model, count)
    # The model's constant may have a cheap form that lanes with different ones lack.
    name, _, manner = operation_name(model).rpartition(".")
    if manner not in ("uniform", "constant"):
        return instruction_cost(target, model, count)
    name = (
        operation_name(model).removesuffix(".uniform") if model.opcode == op.CALL else op.NAMES[model.opcode]
    )
    cost = operation_cost(target, name, model.type, count)
    if model.opcode == op.SHL and not last.inputs and last.kind == GATHER:
        product = operation_cost(target, "mul", model.type, count)
        return product if product.weight < cost.weight else cost
    return cost


def _gather_cost(node: Node, target: Target) -> Cost:
    lanes = node.lanes
    type = lanes[0].type
    count = len(lanes)
    cost = FREE
    if any(
        isinstance(lane, Constant) and not is_zero(lane) and not is_undef_or_poison(lane) for lane in lanes
    ):
        cost = operation_cost(target, "load", type, count)
    if not node.inputs:
        return cost
    if len(set(lanes)) == 1:
        return operation_cost(target, "splat", type, count)
    variables = sum(not isinstance(lane, Constant) for lane in lanes)
    # A float is in the first lane of its register already.
    free = type.is_float and variables == count
    return cost.then(
        operation_cost(target, "insert", type, count).times(variables * (2 if type is I1 else 1) - free)
    )


@final
class Extraction:
    """A use that will get its lane from the node's vector, just before `place`."""

    def __init__(self, use: Use, node: Node, place: Instruction) -> None:
        self.use = use
        self.value = use.user.operands[use.index]
        self.node = node
        self.place = place


@final
class Balance:
    """What a plan gains, once the uses in `retired` are gone.

    A member that something else uses is taken out of its vector, if that is made in time; else it stays.
    """

    def __init__(self, roots: list[Node], retired: set[Use], context: Context) -> None:
        self.nodes = reachable(roots)
        self.extractions: list[Extraction] = []
        self.gain = 0.0
        self._context = context
        self._holders: dict[Value, Node] = {member: node for node in self.nodes for member in node.members}
        self._kept: dict[Value, None] = {}
        self._pending: list[Value] = []
        for node in self.nodes:
            self.gain -= node.price
            for value in node.inputs:
                self._keep(value)
        for member in self._holders:
            for use in member.uses():
                if use not in retired and use.user not in self._holders:
                    self._serve(use)
        while self._pending:
            user = self._pending.pop()
            for index in range(len(user.operands)):
                if (link := user.link(index)) is not None:
                    self._serve(link)
        self.extractions = [each for each in self.extractions if each.value not in self._kept]
        paid: set[object] = set()
        for each in self.extractions:
            value, lanes, block = each.value, each.node.lanes, each.place.block
            if (value, block) not in paid and not (value.type.is_float and lanes[0] is value):
                paid.add((value, block))
                self.gain -= context.price(
                    operation_cost(context.target, "extract", value.type, len(lanes)), block
                )
        for member in self._holders:
            if member not in self._kept:
                self.gain += context.scalar_price(as_instruction(member))
        if (
            self.gain > 0
            and not context.for_size
            and any(node.kind == PHI and self._waits_longer(node) for node in self.nodes)
        ):
            self.gain = -1e9

    def _waits_longer(self, phi: Node) -> bool:
        """Whether a trip of a loop would wait longer for the vector of the last than all its scalar work takes now."""
        target = self._context.target
        latencies = {phi: (0.0, 0.0)}
        seen = {phi}
        pending = [(each, False) for each in phi.operands if each is not None]
        while pending:
            node, is_ready = pending.pop()
            waits = [latencies[each] for each in node.operands if each in latencies]
            if is_ready and waits:
                own = instruction_cost(target, node.forms[0].model).latency if node.kind == OPERATION else 0.0
                vector = max([each[0] for each in waits]) + _cost(node, target).latency
                latencies[node] = (vector, max([each[1] for each in waits]) + own)
            elif node not in seen:
                seen.add(node)
                pending += [(node, True), *[(each, False) for each in node.operands if each is not None]]
        work = Work()
        for instruction in as_instruction(phi.lanes[0]).block.instructions:
            work.add(instruction_cost(target, instruction))
        carried = [latencies[each] for each in phi.operands if each in latencies]
        return any(vector > max(scalar, work.cycles()) for vector, scalar in carried)

    def _keep(self, value: Value) -> None:
        if value in self._holders and value not in self._kept:
            self._kept[value] = None
            self._pending.append(value)

    def _serve(self, use: Use) -> None:
        value = use.user.operands[use.index]
        holder = self._holders.get(value)
        if holder is None or value in self._kept:
            return
        position = holder.position
        assert position is not None
        user = use.user
        place = user.blocks[use.index].terminator if isinstance(user, Phi) else as_instruction(user)
        context = self._context
        if (
            holder.kind not in (OPERATION, PHI)
            or place.row.is_pad
            or not context.is_no_later(position, place)
        ):
            self._keep(value)
            return
        # A loop should pay neither for a use after it nor for a value from before it.
        if context.frequency(position.block) <= context.frequency(place.block):
            place = position
        self.extractions.append(Extraction(use, holder, place))
