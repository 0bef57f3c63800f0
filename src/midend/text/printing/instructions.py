"""The text of one instruction."""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.attributes import EMPTY_SET
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.constants import scalar_int
from midend.ir.flags import flag_names
from midend.ir.instruction import Instruction
from midend.ir.instructions import (
    Alloca,
    Atomic,
    CatchSwitch,
    Compare,
    Fence,
    GetElementPtr,
    LandingPad,
    MemberAccess,
    MemoryAccess,
    Phi,
)
from midend.ir.metadata import DebugRecord, MetadataNode
from midend.ir.spelling import quote
from midend.ir.types import I32, VOID, ArrayType, address_space_of
from midend.ir.value import Value
from midend.text.printing.names import ModuleNames, Names

_CONTINUATION: Final = "\n          "
_FLAG_TEXTS: Final[dict[int, str]] = {}
_KIND_TEXTS: Final[dict[str, str]] = {}
# LLVM prints attachments in this order, and then those that it does not know.
_KINDS: Final = (
    "dbg tbaa prof fpmath range tbaa.struct invariant.load alias.scope noalias nontemporal "
    "llvm.mem.parallel_loop_access nonnull dereferenceable dereferenceable_or_null make.implicit unpredictable "
    "invariant.group align llvm.loop type section_prefix absolute_symbol associated callees irr_loop "
    "llvm.access.group callback llvm.preserve.access.index vcall_visibility noundef annotation nosanitize "
    "func_sanitize exclude memprof callsite kcfi_type pcsections DIAssignID coro.outside.frame mmra "
    "noalias.addrspace callee_type"
).split()
_KIND_RANKS: Final[dict[str, int]] = {kind: rank for rank, kind in enumerate(_KINDS)}


def spell_metadata_name(name: str) -> str:
    found = _KIND_TEXTS.get(name)
    if found is None:
        found = "!"
        for index, byte in enumerate(name.encode("utf-8", "surrogateescape")):
            character = chr(byte)
            plain = byte < 128 and (
                character.isalpha() or character in "-$._" or (index > 0 and character.isdigit())
            )
            found += character if plain else f"\\{byte:02X}"
        _KIND_TEXTS[name] = found
    return found


def _rank(attachment: tuple[str, MetadataNode]) -> int:
    return _KIND_RANKS.get(attachment[0], len(_KINDS))


def attachments_text(attachments: list[tuple[str, MetadataNode]], separator: str, names: ModuleNames) -> str:
    text = ""
    for kind, node in sorted(attachments, key=_rank) if len(attachments) > 1 else attachments:
        text += f"{separator}{spell_metadata_name(kind)} {names.node(node)}"
    return text


def record_text(record: DebugRecord, names: Names) -> str:
    """Its whole line."""
    operands = record.operands
    if len(operands) != 4:
        return f"    #dbg_{record.kind}({', '.join([names.metadata(operand) for operand in operands])})\n"
    return (
        f"    #dbg_{record.kind}({names.metadata(operands[0])}, {names.metadata(operands[1])}, "
        f"{names.metadata(operands[2])}, {names.metadata(operands[3])})\n"
    )


def write_instruction(out: list[str], instruction: Instruction, names: Names) -> None:
    """Append the parts of its text, without indentation or the last newline."""
    if instruction.type is not VOID:
        out.append(names.of(instruction))
        out.append(" = ")
    out.append(_operation(instruction, names))
    location = instruction.location
    if location is not None:
        out.append(", !dbg ")
        out.append(names.module.node(location))
    metadata = instruction.metadata
    if metadata is not None:
        if len(metadata) > 1:
            out.append(attachments_text(list(metadata.items()), ", ", names.module))
        else:
            for kind, node in metadata.items():
                out.append(f", {spell_metadata_name(kind)} {names.module.node(node)}")


def _flags(bits: int) -> str:
    if not bits:
        return ""
    found = _FLAG_TEXTS.get(bits)
    if found is None:
        found = _FLAG_TEXTS[bits] = " " + " ".join(flag_names(bits))
    return found


def _typed_list(values: list[Value], names: Names) -> str:
    return ", ".join([names.typed(value) for value in values])


def _labels(blocks: list[Block], names: Names) -> str:
    return "[" + ", ".join([names.typed(block) for block in blocks]) + "]"


def _operation(instruction: Instruction, names: Names) -> str:
    if isinstance(instruction, MemoryAccess):
        return _memory_access(instruction, names)
    if isinstance(instruction, Call):
        return _call(instruction, names)
    opcode = instruction.opcode
    if op.is_terminator(opcode):
        return _terminator(instruction, names)
    operands = instruction.operands
    head = op.NAMES[opcode] + _flags(instruction.flags)
    if isinstance(instruction, GetElementPtr):
        return f"{head} {instruction.source_type.text}, {_typed_list(operands, names)}"
    if op.is_binary(opcode):
        return f"{head} {operands[0].type.text} {names.of(operands[0])}, {names.of(operands[1])}"
    if isinstance(instruction, Compare):
        predicate = predicates.name_of(instruction.predicate)
        return f"{head} {predicate} {operands[0].type.text} {names.of(operands[0])}, {names.of(operands[1])}"
    if op.is_cast(opcode):
        return f"{head} {operands[0].type.text} {names.of(operands[0])} to {instruction.type.text}"
    if isinstance(instruction, Phi):
        blocks = instruction.blocks
        entries = [
            f"[ {names.of(operands[index])}, {names.of(blocks[index])} ]" for index in range(len(blocks))
        ]
        return f"{head} {instruction.type.text} {', '.join(entries)}"
    if isinstance(instruction, Alloca):
        return _alloca(instruction, names)
    if isinstance(instruction, MemberAccess):
        return f"{head} {_typed_list(operands, names)}, {', '.join([str(index) for index in instruction.indices])}"
    if isinstance(instruction, Fence):
        return f"fence{_atomicity(instruction.scope, instruction.ordering)}"
    if isinstance(instruction, LandingPad):
        lines = [f"landingpad {instruction.type.text}"] + (["cleanup"] if instruction.cleanup else [])
        for clause in operands:
            lines.append(
                ("filter " if isinstance(clause.type, ArrayType) else "catch ") + names.typed(clause)
            )
        return _CONTINUATION.join(lines)
    if op.is_pad(opcode):
        return f"{head} within {names.of(operands[0])} [{_typed_list(operands[1:], names)}]"
    if opcode == op.VA_ARG:
        return f"va_arg {names.typed(operands[0])}, {instruction.type.text}"
    return f"{head} {_typed_list(operands, names)}"


def _atomicity(scope: str, ordering: str) -> str:
    return f" syncscope({quote(scope)}) {ordering}" if scope else " " + ordering


def _memory_access(access: MemoryAccess, names: Names) -> str:
    operands = access.operands
    volatile = " volatile" if access.volatile else ""
    atomicity = _atomicity(access.scope, access.ordering) if access.ordering else ""
    if isinstance(access, Atomic):
        if access.opcode == op.CMPXCHG:
            head = f"cmpxchg{' weak' if access.weak else ''}{volatile}"
            atomicity += " " + access.failure_ordering
        else:
            head = f"atomicrmw{volatile} {access.operation}"
        return f"{head} {_typed_list(operands, names)}{atomicity}, align {access.alignment}"
    manner = " atomic" + volatile if atomicity else volatile
    first = operands[0]
    if access.opcode == op.LOAD:
        return f"load{manner} {access.type.text}, {names.typed(first)}{atomicity}, align {access.alignment}"
    second = operands[1]
    return (
        f"store{manner} {first.type.text} {names.of(first)}, {second.type.text} {names.of(second)}"
        f"{atomicity}, align {access.alignment}"
    )


def _alloca(alloca: Alloca, names: Names) -> str:
    manner = (" inalloca" if alloca.inalloca else "") + (" swifterror" if alloca.swifterror else "")
    count = "" if alloca.operands[0] is scalar_int(I32, 1) else ", " + names.typed(alloca.operands[0])
    space = address_space_of(alloca.type)
    text = f"alloca{manner} {alloca.allocated_type.text}{count}, align {alloca.alignment}"
    return f"{text}, addrspace({space})" if space else text


def _terminator(instruction: Instruction, names: Names) -> str:
    opcode = instruction.opcode
    operands = instruction.operands
    targets = instruction.successors
    if opcode == op.BR:
        if not operands:
            return "br label " + names.of(targets[0])
        return f"br {names.typed(operands[0])}, label {names.of(targets[0])}, label {names.of(targets[1])}"
    if not operands:
        return "ret void" if opcode == op.RET else op.NAMES[opcode]
    if opcode == op.SWITCH:
        cases = [
            f"    {names.typed(operands[index])}, label {names.of(targets[index])}\n"
            for index in range(1, len(targets))
        ]
        return f"switch {names.typed(operands[0])}, label {names.of(targets[0])} [\n{''.join(cases)}  ]"
    if opcode == op.INDIRECTBR:
        return f"indirectbr {names.typed(operands[0])}, {_labels(targets, names)}"
    if opcode == op.CATCHRET:
        return f"catchret from {names.of(operands[0])} to {names.typed(targets[0])}"
    if opcode == op.CLEANUPRET:
        return f"cleanupret from {names.of(operands[0])} unwind {names.typed(targets[0]) if targets else 'to caller'}"
    if isinstance(instruction, CatchSwitch):
        handlers = _labels(targets if instruction.unwinds_to_caller else targets[:-1], names)
        unwind = "to caller" if instruction.unwinds_to_caller else names.typed(targets[-1])
        return f"catchswitch within {names.of(operands[0])} {handlers} unwind {unwind}"
    return f"{op.NAMES[opcode]} {names.typed(operands[0])}"


def _call(call: Call, names: Names) -> str:
    attributes = call.attributes
    callee = call.operands[-1]
    block = call.parent
    text = op.NAMES[call.opcode] + _flags(call.flags)
    if call.tail and call.opcode == op.CALL:
        text = f"{call.tail} {text}"
    if call.convention:
        text = f"{text} {call.convention}"
    if attributes.result is not EMPTY_SET:
        text = f"{text} {attributes.result.text}"
    space = address_space_of(callee.type)
    if space or (block is not None and block.function.module.layout.program_address_space):
        text = f"{text} addrspace({space})"
    arguments: list[str] = []
    for index in range(call.argument_count):
        argument = call.operands[index]
        parameter = attributes.parameter(index)
        if parameter is EMPTY_SET:
            arguments.append(names.typed(argument))
        else:
            arguments.append(f"{argument.type.text} {parameter.text} {names.of(argument)}")
    if call.tail == "musttail" and block is not None and block.function.signature.variadic:
        arguments.append("...")
    type = call.signature if call.signature.variadic else call.signature.result
    text = f"{text} {type.text} {names.of(callee)}({', '.join(arguments)})"
    if attributes.function is not EMPTY_SET:
        text = f"{text} {names.module.group(attributes.function)}"
    if call.bundles:
        bundles = [f"{quote(tag)}({_typed_list(values, names)})" for tag, values in call.bundle_operands()]
        text = f"{text} [ {', '.join(bundles)} ]"
    if call.opcode == op.CALL:
        return text
    targets = call.successors
    others = "unwind " + names.typed(targets[1]) if call.opcode == op.INVOKE else _labels(targets[1:], names)
    return f"{text}{_CONTINUATION}to {names.typed(targets[0])} {others}"
