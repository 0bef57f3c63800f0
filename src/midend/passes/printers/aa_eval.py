"""`aa-eval`: alias analysis's answer for each pair of accessed pointers, and for each call and pointer."""

from __future__ import annotations

from typing import Final

from midend.analysis.memory.alias import ALIAS_NAMES, AliasAnalysis, Location
from midend.ir.call import Call
from midend.ir.function import Function
from midend.ir.instructions import MemoryAccess
from midend.text.printer import Names, print_instruction

_EFFECT_NAMES: Final = ["NoModRef", "Just Ref", "Just Mod", "Both ModRef"]


def describe(function: Function) -> str:
    aliases = AliasAnalysis(function)
    names = Names(function)
    locations: dict[str, Location] = {}
    calls: list[Call] = []
    for instruction in function.instructions:
        if isinstance(instruction, MemoryAccess):
            label = f"{instruction.accessed_type}* {names.of(instruction.pointer)}"
            locations.setdefault(label, aliases.location(instruction))
        elif isinstance(instruction, Call):
            calls.append(instruction)
    lines = [f"Function: {function.name}: {len(locations)} pointers, {len(calls)} call sites"]
    labels = list(locations)
    for position, label in enumerate(labels):
        for earlier in labels[:position]:
            answer = ALIAS_NAMES[aliases.alias(locations[earlier], locations[label])]
            pair = sorted([earlier, label], key=_pointer_name)
            lines.append(f"  {answer}:\t{pair[0]}, {pair[1]}")
    for call in calls:
        text = print_instruction(call, names).strip()
        for label, location in locations.items():
            lines.append(f"  {_EFFECT_NAMES[aliases.mod_ref(call, location)]}:  Ptr: {label}\t<->  {text}")
    return "\n".join(lines) + "\n"


def _pointer_name(label: str) -> str:
    return label.partition("* ")[2]
