"""Printing IR as `opt -S` does. Importing this module also makes `str(value)` print IR."""

from __future__ import annotations

from midend.ir.attributes import EMPTY_SET, AttributeSet
from midend.ir.block import Block
from midend.ir.function import Argument, Function
from midend.ir.globals import Comdat, GlobalAlias, GlobalVariable
from midend.ir.instruction import Instruction
from midend.ir.module import Module
from midend.ir.spelling import quote, spell_name
from midend.ir.types import struct_body_text
from midend.ir.value import ACTIVITY, Value
from midend.text.printing.globals import alias_text, function_text, variable_text, write_block
from midend.text.printing.instructions import spell_metadata_name, write_instruction
from midend.text.printing.names import ModuleNames, Names

__all__ = ["Names", "print_function", "print_instruction", "print_module", "print_value"]


def print_module(module: Module) -> str:
    names = ModuleNames()
    # Numbers are given on first use, so the order here is LLVM's order of numbering.
    variables = [variable_text(variable, names) for variable in module.variables.values()]
    named_metadata = [
        f"{spell_metadata_name(name)} = !{{{', '.join([names.node(node) for node in nodes])}}}"
        for name, nodes in module.named_metadata.items()
    ]
    for function in module.functions.values():
        if function.attributes.function is not EMPTY_SET:
            names.group(function.attributes.function)
    sections = [_heading(module)]
    _add_section(sections, ["module asm " + quote(line) for line in module.assembly])
    _add_section(sections, _type_definitions(module))
    for comdat in _used_comdats(module):
        sections.append(f"${spell_name(comdat.name)} = comdat {comdat.selection}\n")
    _add_section(sections, variables)
    for ifuncs in (False, True):
        _add_section(
            sections, [alias_text(each, names) for each in module.aliases.values() if each.is_ifunc == ifuncs]
        )
    for function in module.functions.values():
        sections.append(function_text(function, names))
    _add_section(sections, group_definitions(names))
    _add_section(sections, named_metadata)
    _add_section(sections, names.node_definitions())
    return "\n".join(sections)


def _add_section(sections: list[str], lines: list[str]) -> None:
    if lines:
        sections.append("\n".join([*lines, ""]))


def _heading(module: Module) -> str:
    text = f"; ModuleID = '{quote(module.identifier)[1:-1]}'\n"
    if module.source_filename:
        text += f"source_filename = {quote(module.source_filename)}\n"
    if module.layout.text:
        text += f"target datalayout = {quote(module.layout.text)}\n"
    if module.triple:
        text += f"target triple = {quote(module.triple)}\n"
    return text


def _type_definitions(module: Module) -> list[str]:
    return [
        f"{struct.text} = type {'opaque' if struct.opaque else struct_body_text(struct.elements, struct.packed)}"
        for struct in module.structs.values()
    ]


def _used_comdats(module: Module) -> list[Comdat]:
    used: dict[Comdat, None] = {}
    for value in [*module.functions.values(), *module.variables.values()]:
        if value.comdat is not None:
            used[value.comdat] = None
    return list(used)


def group_definitions(names: ModuleNames) -> list[str]:
    return [f"attributes {name} = {{ {_group_text(group)} }}" for group, name in names.groups.items()]


def _group_text(group: AttributeSet) -> str:
    """In a group, alignments are written with `=`."""
    return " ".join(
        [
            f"{each.name}={each.argument}" if each.name in ("align", "alignstack") else each.text
            for each in group.attributes
        ]
    )


def print_function(function: Function) -> str:
    """The function alone. Its metadata and attribute groups are numbered from 0, and are not shown."""
    return function_text(function, ModuleNames())


def print_instruction(instruction: Instruction, names: Names | None = None) -> str:
    """One instruction, not indented. To print many of a function, make its `Names` once."""
    if names is None:
        names = Names(None if instruction.parent is None else instruction.parent.function)
    out: list[str] = []
    write_instruction(out, instruction, names)
    return "".join(out)


def print_value(subject: object) -> str:
    """The text of a module or of any value, without a last newline unless it is a module."""
    if isinstance(subject, Module):
        return print_module(subject)
    if isinstance(subject, Function):
        return print_function(subject).rstrip("\n")
    if isinstance(subject, Instruction):
        return print_instruction(subject)
    if isinstance(subject, Block):
        out: list[str] = []
        write_block(out, subject, Names(subject.function))
        return "".join(out).strip("\n")
    if isinstance(subject, GlobalVariable):
        return variable_text(subject, ModuleNames())
    if isinstance(subject, GlobalAlias):
        return alias_text(subject, ModuleNames())
    assert isinstance(subject, Value)
    return Names(subject.function if isinstance(subject, Argument) else None).typed(subject)


ACTIVITY.printer = print_value
