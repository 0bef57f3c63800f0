"""The text of variables, aliases and functions."""

from __future__ import annotations

from typing import Final

from midend.ir.attributes import EMPTY_SET
from midend.ir.block import Block
from midend.ir.function import HOLE, Function, PrintedBody
from midend.ir.globals import Global, GlobalAlias, GlobalVariable
from midend.ir.spelling import quote, spell_name
from midend.ir.types import address_space_of
from midend.text.printing.instructions import attachments_text, record_text, write_instruction
from midend.text.printing.names import ModuleNames, Names

_COMMENT_COLUMN: Final = 50


def _joined(words: list[str], separator: str = " ") -> str:
    return separator.join([word for word in words if word])


def _linking(value: Global) -> list[str]:
    return [
        "" if value.linkage == "external" else value.linkage,
        "dso_local" if value.dso_local and not value.is_implicitly_dso_local else "",
        value.visibility,
        value.dll_storage,
    ]


def _placement(value: Global, extras: list[str]) -> list[str]:
    words = [
        "section " + quote(value.section) if value.section else "",
        "partition " + quote(value.partition) if value.partition else "",
        *extras,
    ]
    comdat = value.comdat
    if comdat is not None:
        words.append("comdat" if comdat.name == value.name else f"comdat(${spell_name(comdat.name)})")
    return [*words, f"align {value.alignment}" if value.alignment else ""]


def variable_text(variable: GlobalVariable, names: ModuleNames) -> str:
    space = address_space_of(variable.type)
    initializer = variable.initializer
    words = [
        names.constant(variable),
        "=",
        "external" if initializer is None and variable.linkage == "external" else "",
        *_linking(variable),
        variable.thread_local,
        variable.unnamed_addr,
        f"addrspace({space})" if space else "",
        "externally_initialized" if variable.externally_initialized else "",
        "constant" if variable.is_constant else "global",
        variable.value_type.text,
        "" if initializer is None else names.constant(initializer),
    ]
    text = _joined([_joined(words), *_placement(variable, variable.extras)], ", ")
    text += attachments_text(variable.metadata, ", ", names)
    return text if variable.attributes is EMPTY_SET else f"{text} {names.group(variable.attributes)}"


def alias_text(alias: GlobalAlias, names: ModuleNames) -> str:
    words = [names.constant(alias), "=", *_linking(alias), alias.thread_local, alias.unnamed_addr]
    words += ["ifunc" if alias.is_ifunc else "alias", alias.value_type.text]
    # LLVM reads an expression here without its type.
    aliasee = names.constant(alias.aliasee)
    if not aliasee.startswith(("bitcast ", "getelementptr ", "addrspacecast ", "inttoptr ")):
        aliasee = names.typed(alias.aliasee)
    text = _joined([_joined(words), aliasee, *_placement(alias, [])], ", ")
    return text + attachments_text(alias.metadata, ", ", names)


def function_head(function: Function, names: Names) -> str:
    """The `declare` line, or the `define` line without its brace."""
    attributes = function.attributes
    declared = function.is_declaration
    parameters: list[str] = []
    for argument in function.arguments:
        name = "" if declared else names.of(argument)
        parameters.append(_joined([argument.type.text, argument.attributes.text, name]))
    if function.signature.variadic:
        parameters.append("...")
    space = address_space_of(function.type)
    attachments = attachments_text(function.metadata, " ", names.module)
    words = [
        "declare" + attachments if declared else "define",
        *_linking(function),
        function.convention,
        attributes.result.text,
        function.signature.result.text,
        f"{names.of(function)}({', '.join(parameters)})",
        function.unnamed_addr,
        f"addrspace({space})" if space or function.layout.program_address_space else "",
        "" if attributes.function is EMPTY_SET else names.module.group(attributes.function),
        *_placement(function, []),
        "gc " + quote(function.garbage_collector) if function.garbage_collector else "",
    ]
    for role in ("prefix", "prologue", "personality"):
        constant = function.get_role(role)
        if constant is not None:
            words.append(f"{role} {names.typed(constant)}")
    return _joined(words) + ("" if declared else attachments)


def function_text(function: Function, module: ModuleNames) -> str:
    names = Names(None if function.is_declaration else function, module)
    out: list[str] = []
    keywords = [
        each.text for each in function.attributes.function.attributes if not each.name.startswith('"')
    ]
    if keywords:
        out.append(f"; Function Attrs: {' '.join(keywords)}\n")
    out.append(function_head(function, names))
    if function.printed is not None:
        out += _filled(function.printed, module)
    elif not function.is_declaration:
        write_body(out, function, names)
    out.append("\n")
    return "".join(out)


def _filled(printed: PrintedBody, names: ModuleNames) -> list[str]:
    # The fillers are in the order of their first use, which is the order in which numbers are given.
    spellings = {str(number): names.filler(filler) for number, filler in enumerate(printed.fillers)}
    parts = printed.text.split(HOLE)
    for index in range(1, len(parts), 2):
        parts[index] = spellings[parts[index]]
    return parts


def write_body(out: list[str], function: Function, names: Names) -> None:
    out.append(" {")
    block = function.first
    while block is not None:
        write_block(out, block, names)
        block = block.next
    out.append("}")


def write_block(out: list[str], block: Block, names: Names) -> None:
    """Append its text, which starts with a newline."""
    label = names.of(block)[1:] + ":"
    if not block.is_entry:
        sources = ", ".join([names.of(source) for source in reversed(block.predecessors)])
        comment = "; preds = " + sources if sources else "; No predecessors!"
        out.append(f"\n{label}{' ' * max(_COMMENT_COLUMN - len(label), 1)}{comment}\n")
    else:
        out.append(f"\n{label}\n" if block.name else "\n")
    instruction = block.first
    while instruction is not None:
        if instruction.records is not None:
            for record in instruction.records:
                out.append(record_text(record, names))
        out.append("  ")
        write_instruction(out, instruction, names)
        out.append("\n")
        instruction = instruction.next
