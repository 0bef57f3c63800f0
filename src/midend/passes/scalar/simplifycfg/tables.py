"""Turns a switch that only picks values into selects, arithmetic, a bit mask or a table in memory."""

from __future__ import annotations

from typing import Final, final

from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.block import Block
from midend.ir.builder import Builder
from midend.ir.cfg_edit import CfgEdit
from midend.ir.constants import Constant, ConstantInt, aggregate, const_int, poison
from midend.ir.flags import INBOUNDS, NUSW, NUW
from midend.ir.globals import Global, GlobalVariable
from midend.ir.instructions import Phi, Switch, conditional_branch
from midend.ir.types import Type, array_type, int_type
from midend.ir.value import Value
from midend.passes.scalar.simplifycfg.context import Context, decide, jump_target, replace_choice
from midend.passes.scalar.simplifycfg.switches import is_dead_end

_FEWEST_CASES: Final = 3
_LEAST_DENSITY_PERCENT: Final = 40
_REGISTER_BITS: Final = 64


@final
class _Choice:
    """A switch whose cases all lead straight to one block."""

    def __init__(self, switch: Switch, join: Block, sources: list[Block | None]) -> None:
        self.switch = switch
        self.join = join
        # For each successor, the block from which it enters the join; None for a default that goes elsewhere.
        self.sources = sources
        self.total = is_dead_end(switch.successors[0])

    def values(self, phi: Phi) -> list[Value | None]:
        return [None if source is None else phi.value_from(source) for source in self.sources]


def _forward(block: Block) -> Block | None:
    return jump_target(block) if block.first is block.last else None


def _as_choice(switch: Switch) -> _Choice | None:
    if len(switch.successors) < 3:
        return None
    join = _forward(switch.successors[1]) or switch.successors[1]
    if not join.has_phis() or join is switch.block:
        return None
    sources: list[Block | None] = []
    for successor in switch.successors:
        source = switch.block if successor is join else successor if _forward(successor) is join else None
        if source is None and sources:
            return None
        sources.append(source)
    return _Choice(switch, join, sources)


def switch_to_values(switch: Switch, context: Context) -> bool:
    choice = _as_choice(switch)
    if choice is None:
        return False
    return _to_selects(choice) or (context.options.switch_to_lookup and _to_tables(choice))


def _enter_join(choice: _Choice, source: Block, values: dict[Phi, Value]) -> None:
    for phi, value in values.items():
        if phi.index_of(source) >= 0:
            phi.set_value_from(source, value)
        else:
            phi.add_incoming(value, source)


def _to_selects(choice: _Choice) -> bool:
    """With at most two keys whose value differs from the rest, compare and select."""
    switch = choice.switch
    phis = choice.join.phis()
    if (choice.sources[0] is None and not choice.total) or len(phis) > 2:
        return False
    plans: list[tuple[Phi, Value, list[tuple[Value, Value]]]] = []
    tests = 0
    for phi in phis:
        values = choice.values(phi)
        fallback = values[0] or values[-1]
        assert fallback is not None
        picks: list[tuple[Value, Value]] = []
        for index in range(1, len(values)):
            value = values[index]
            if value is not None and value is not fallback:
                picks.append((switch.operands[index], value))
        tests += len(picks)
        plans.append((phi, fallback, picks))
    if tests > 2:
        return False
    builder = Builder(switch)
    results: dict[Phi, Value] = {}
    for phi, result, picks in plans:
        for key, picked in picks:
            test = builder.compare(predicates.EQ, switch.operands[0], key, 0, "switch.selectcmp")
            result = builder.select(test, picked, result, "switch.select")
        results[phi] = result
    with CfgEdit(switch.function):
        _enter_join(choice, switch.block, results)
        decide(switch.block, choice.join)
    return True


def _fits_table(value: Value | None) -> bool:
    if isinstance(value, Global):
        # Under ROPI and RWPI nothing relocates an address that lies in read-only memory.
        is_placed_late = value.module.relocation_model.startswith(("ropi", "rwpi"))
        return not (value.thread_local or value.dll_storage or is_placed_late)
    return value is not None and value.row.is_literal and not value.type.is_aggregate


def _to_tables(choice: _Choice) -> bool:
    switch = choice.switch
    function = switch.function
    keys = [switch.case_value(index).signed for index in range(1, len(switch.operands))]
    first = min(keys)
    size = max(keys) - first + 1
    width = switch.operands[0].type.width
    if len(keys) < _FEWEST_CASES or len(keys) * 100 < size * _LEAST_DENSITY_PERCENT or width > _REGISTER_BITS:
        return False
    if function.stated.no_jump_tables:
        return False
    tables: dict[Phi, list[Value]] = {}
    for phi in choice.join.phis():
        values = choice.values(phi)
        hole = poison(phi.type) if choice.total or size == len(keys) else values[0]
        if hole is None:
            return False
        table = [hole] * size
        for key, value in zip(keys, values[1:]):
            assert value is not None
            table[key - first] = value
        if _only_value(table) is None:
            for value in table:
                if not _fits_table(value) or value.type.is_vector or value.type.width > _REGISTER_BITS:
                    return False
        tables[phi] = table
    block = switch.block
    builder = Builder(switch)
    index = builder.sub(switch.operands[0], first, 0, "switch.tableidx") if first else switch.operands[0]
    with CfgEdit(function):
        lookup = function.add_block("switch.lookup", block)
        inner = Builder(at_end=lookup)
        inner.location = switch.location
        _enter_join(choice, lookup, {phi: _look_up(inner, table, index) for phi, table in tables.items()})
        inner.branch(choice.join)
        if choice.total or size >> width:
            decide(block, lookup)
        else:
            within = builder.compare(predicates.ULT, index, size)
            replace_choice(block, conditional_branch(within, lookup, switch.successors[0]))
    return True


def _only_value(table: list[Value]) -> Value | None:
    """The value of every entry, if there is one. It is then known before the switch, as all arms are empty."""
    defined = [value for value in table if value.opcode != op.POISON] or table
    return defined[0] if defined.count(defined[0]) == len(defined) else None


def _look_up(builder: Builder, table: list[Value], index: Value) -> Value:
    only = _only_value(table)
    if only is not None:
        return only
    type = table[0].type
    numbers = [value.value for value in table if isinstance(value, ConstantInt)]
    if len(numbers) == len(table):
        step = numbers[1] - numbers[0]
        if table == [const_int(type, numbers[0] + step * position) for position in range(len(table))]:
            scaled = builder.resize(index, type)
            scaled = scaled if step == 1 else builder.mul(scaled, step)
            return builder.add(scaled, numbers[0], 0, "switch.offset") if numbers[0] else scaled
        if type.width * len(table) <= _REGISTER_BITS:
            return _look_up_bits(builder, numbers, type, index)
    function = builder.block.function
    module = function.module
    array = array_type(type, len(table))
    name = module.unused_name("switch.table." + function.name.replace("\0", ""))
    variable = GlobalVariable(module, name, array, module.layout.global_address_space)
    variable.linkage = "private"
    variable.unnamed_addr = "unnamed_addr"
    variable.is_constant = True
    variable.alignment = module.layout.alignment(type)
    variable.set_initializer(aggregate(array, [value for value in table if isinstance(value, Constant)]))
    module.add(variable)
    position = builder.resize(index, module.layout.index_type(variable.type))
    return builder.load(
        type, builder.gep(type, variable, [position], INBOUNDS | NUSW | NUW), 0, "switch.load"
    )


def _look_up_bits(builder: Builder, numbers: list[int], type: Type, index: Value) -> Value:
    word = int_type(32 if type.width * len(numbers) <= 32 else _REGISTER_BITS)
    packed = sum([number << position * type.width for position, number in enumerate(numbers)])
    shift = builder.resize(index, word)
    shift = shift if type.width == 1 else builder.mul(shift, type.width)
    return builder.resize(builder.lshr(const_int(word, packed), shift), type, False, "switch.masked")
