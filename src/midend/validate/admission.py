"""Which pairs the validator admits. Each field of the IR is modelled, inert, or must be equal on both sides.

Attributes, metadata and loop properties are sorted by their rows in the schema. What has no row must be equal.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from typing import Final, NamedTuple

from midend.ir import opcodes as op
from midend.ir.attributes import AttributeList
from midend.ir.call import Call, intrinsic_of
from midend.ir.constants import Composite, ConstantBytes, ConstantExpression, ConstantFloat, ConstantInt
from midend.ir.function import Function
from midend.ir.globals import Comdat, Global, GlobalVariable
from midend.ir.instruction import Instruction
from midend.ir.instructions import MemoryAccess
from midend.ir.metadata import MetadataNode
from midend.ir.schema import metadata as md
from midend.ir.schema.kinds import HINT
from midend.ir.types import PTR, ArrayType, StructType, Type
from midend.ir.value import Value
from midend.validate.additions import keeps_promise, keeps_to_its_memory
from midend.validate.contracts import contract_of, overstates_memory, promises_more
from midend.validate.flow import Flow
from midend.validate.lanes import NotModelled, scalars
from midend.validate.scopes import check_scopes


class Fields(NamedTuple):
    modelled: tuple[str, ...]
    # Names, caches, and links between the objects that hold the IR.
    inert: tuple[str, ...]
    equal: tuple[str, ...]


def _fields(modelled: str, inert: str, equal: str = "") -> Fields:
    return Fields(tuple(modelled.split()), tuple(inert.split()), tuple(equal.split()))


_VALUE: Final = """row name tracked first_use erased erased_by handle readers mark view serial
    _first_link _second_link _more_links"""
MODULE_FIELDS: Final = _fields(
    "layout variables aliases functions structs comdats named_metadata",
    "identifier source_filename epoch has_type_tags hidden_variables name_suffix wanted_names",
    "triple cpu features relocation_model assembly",
)
GLOBAL_FIELDS: Final = _fields(
    "opcode type operands flags value_type roles attributes signature arguments first last alignment unnamed_addr",
    f"""{_VALUE} composites module metadata intrinsic intrinsic_row block_count index_limit epoch cfg_epoch analyses
    finished_at forgotten_at outline printed edge_log ranked rank_gap edit_depth cuts unranked unverified
    after_edit _memo""",
    """linkage dso_local visibility dll_storage thread_local section partition comdat is_constant
    externally_initialized is_ifunc extras convention garbage_collector""",
)
INSTRUCTION_FIELDS: Final = _fields(
    """opcode type operands flags successors metadata predicate blocks source_type indices allocated_type alignment
    ordering failure_ordering scope volatile weak operation cleanup signature attributes convention tail bundles
    argument_count inalloca swifterror unwinds_to_caller""",
    f"{_VALUE} parent previous next location records order changed_at _positions",
)
# Loop metadata is checked here. The others make a value poison or an access undefined, and are encoded.
_MODELLED_METADATA: Final = frozenset(
    "align dereferenceable dereferenceable_or_null llvm.loop nofpclass nonnull noundef range".split()
)


def unmodelled_metadata(instruction: Instruction) -> list[str]:
    """The kinds that state something which the target may state only where the source does."""
    kinds = [kind for kind in instruction.metadata or () if kind not in _MODELLED_METADATA]
    return [kind for kind in kinds if md.metadata_row(kind).fact != HINT or kind == "callees"]


def _plain(field: object) -> object:
    return (field.name, field.selection) if isinstance(field, Comdat) else field


def _is_only_accessed(symbol: Global) -> bool:
    """Whether nothing in its module can tell where it lies."""
    pointers: list[Value] = [symbol]
    seen = set(pointers)
    for pointer in pointers:
        for use in pointer.uses():
            user = use.user
            opcode = user.operation if isinstance(user, ConstantExpression) else user.opcode
            if opcode in (op.GETELEMENTPTR, op.SELECT, op.PHI):
                if user not in seen:
                    seen.add(user)
                    pointers.append(user)
            elif not (isinstance(user, Instruction) and _is_address_of(user, use.index)):
                return False
    return True


def _is_address_of(user: Instruction, index: int) -> bool:
    if intrinsic_of(user) in ("memcpy", "memmove", "memset"):
        return True
    return user.opcode in (op.LOAD, op.STORE, op.CALL, op.INVOKE) and index == len(user.operands) - 1


def _alignment_may_change(source: Global, target: Global) -> bool:
    """It may grow where this module places the symbol; but the linker may join a named section into a table."""
    implied = source.module.layout.alignment(source.value_type) if isinstance(source, GlobalVariable) else 1
    is_placed_here = source.is_sole_definition and not source.section
    return is_placed_here and target.alignment >= (source.alignment or implied)


def changed_field(source: Global, target: Global, is_same_symbol: bool) -> str:
    """One that must be equal and is not. Of two symbols only the code is compared, and not how they are linked."""
    for name in GLOBAL_FIELDS.equal if is_same_symbol else ("convention", "garbage_collector"):
        mine, theirs = (getattr(each, name, None) for each in (source, target))
        loses_copy = (mine, theirs) == ("available_externally", "external") and target.is_declaration
        if _plain(mine) != _plain(theirs) and not loses_copy:
            return name.replace("_", " ")
    for role in ("prefix", "prologue"):
        if constant_key(source.get_role(role)) != constant_key(target.get_role(role)):
            return role
    if not is_same_symbol:
        return ""
    if target.alignment != source.alignment and not _alignment_may_change(source, target):
        return "alignment"
    if target.unnamed_addr not in ("", source.unnamed_addr) and source.unnamed_addr != "unnamed_addr":
        is_unseen_outside = source.is_local or target.unnamed_addr == "local_unnamed_addr"
        if not (is_unseen_outside and (_is_only_accessed(source) or _is_only_accessed(target))):
            return "unnamed_addr"
    return ""


def admit(source: Flow, target: Flow) -> None:
    """Raise `NotModelled` for a difference that the encoding would not see."""
    check_interfaces(source.function, target)
    field = changed_field(source.function, target.function, False)
    if field:
        raise NotModelled(f"a change of the function's {field}")
    for name in loop_promises(target) - loop_promises(source):
        raise NotModelled(f"the loop property {name[0]}, which the target adds")
    if _placed_calls(source) != _placed_calls(target):
        raise NotModelled("a change of the control flow around a convergent call")
    check_scopes(source, target)
    if _miscalls(target) - _miscalls(source):
        raise NotModelled("a call whose attributes pass values in another way than its callee's")
    may_spin = not all(each.must_end(False) for each in source.cycles.values())
    if may_spin and _bound_to_return(target) - _bound_to_return(source):
        raise NotModelled("a promise of progress that comes to cover a call")
    if any(each.get_metadata("captures") for each in target.instructions) and (
        _full_captures(target) < _full_captures(source)
    ):
        raise NotModelled("a store with !captures that may stand for one without")
    mine, theirs = (Counter([each.opcode for each in flow.instructions]) for flow in (source, target))
    if (theirs[op.PTRTOINT] - mine[op.PTRTOINT]) * (theirs[op.PTRTOADDR] - mine[op.PTRTOADDR]) < 0:
        raise NotModelled("`ptrtoint` and `ptrtoaddr` in place of each other")
    if any(each.attributes.initializes for each in target.function.arguments) and any(
        each.opcode != op.LOAD and isinstance(each, MemoryAccess) and not each.is_simple
        for each in target.instructions
    ):
        raise NotModelled("a volatile or atomic write in a function that promises `initializes`")


def _bound_to_return(flow: Flow) -> Counter[str]:
    """The callees that might spin for ever, but for the `mustprogress` of a loop around their call."""
    loops = [each for each in flow.cycles.values() if each.must_end(False)]
    calls = [
        each
        for cycle in loops
        for each in cycle.instructions
        if isinstance(each, Call) and not each.intrinsic
    ]
    return Counter([each.callee.name for each in set(calls) if not each.stated.willreturn])


def _full_captures(flow: Flow) -> int:
    stores = [
        each for each in flow.instructions if each.opcode == op.STORE and each.operands[0].type.is_pointer
    ]
    return sum([each.get_metadata("captures") is None for each in stores])


def loop_promises(flow: Flow) -> set[tuple[str, int, int, tuple[bool, ...]]]:
    """Each with the depth of its loop, the place of that among the loops, and what it is about."""
    found = set()
    latches = [
        block for block in flow.blocks if any(flow.goes_back(block, each) for each in block.successors)
    ]
    for place, block in enumerate(latches):
        identity = block.terminator.get_metadata(md.LOOP)
        for option in identity.operands if identity else []:
            if isinstance(option, MetadataNode) and option is not identity and (name := option.string(0)):
                row = md.loop_property_row(name)
                if not row or (row.fact != HINT and row.name != md.MUST_PROGRESS):
                    found.add((name, flow.depth(block), place, _grouped(flow, option)))
    return found


def _grouped(flow: Flow, option: MetadataNode) -> tuple[bool, ...]:
    """For each access with a group, whether the option names that."""
    groups = [each.get_metadata(md.ACCESS_GROUP) for each in flow.instructions]
    return tuple(
        [any(each in option.operands for each in group.operands or [group]) for group in groups if group]
    )


def _placed_calls(flow: Flow) -> object:
    """Threads that run together see which of them make such a call, and one thread alone cannot show that."""
    ranks = {block: rank for rank, block in enumerate(flow.blocks)}
    calls = [
        (each.callee.name, ranks[each.block])
        for each in flow.instructions
        if isinstance(each, Call) and (each.stated.convergent or each.has_attribute("noduplicate"))
    ]
    forks = [[ranks[each] for each in block.successors] for block in flow.blocks]
    return calls and (calls, forks) if any(len(each) > 1 for each in forks) else [name for name, _ in calls]


def constant_key(value: Value | None) -> Hashable:
    """Equal for constants of two modules that are written alike."""
    if value is None or isinstance(value, Global):
        return value and value.name
    if isinstance(value, ConstantInt):
        detail: Hashable = value.value
    elif isinstance(value, ConstantFloat):
        detail = value.bits
    elif isinstance(value, ConstantBytes):
        detail = value.data
    elif isinstance(value, ConstantExpression):
        detail = (value.operation, value.flags, type_key(value.source_type), value.inrange)
    else:
        detail = value if value.opcode == op.BLOCK_ADDRESS else None
    members = tuple(map(constant_key, value.operands)) if isinstance(value, Composite) else ()
    return value.opcode, type_key(value.type), detail, members


def type_key(type: Type | None) -> Hashable:
    """Two modules may give one name to different structs."""
    if isinstance(type, StructType):
        return type.packed, *map(type_key, type.elements)
    return (type.count, type_key(type.element)) if isinstance(type, ArrayType) else type and type.text


def outline_of(type: Type) -> Hashable:
    """How a value is passed. Two aggregates of the same scalars may go in different registers."""
    return (type_key(type) if type.is_aggregate else type.is_vector), *scalars(type)


def _miscalls(flow: Flow) -> set[Hashable]:
    """The calls that pass values in another way than their callee takes them."""
    found: set[Hashable] = set()
    for call in flow.instructions:
        if isinstance(call, Call) and (callee := call.called_function) and not call.intrinsic:
            given = _way_of_passing(call.attributes, callee)
            if given != _way_of_passing(callee.attributes, callee):
                found.add((callee.name, given))
    return found


def _way_of_passing(attributes: AttributeList, callee: Function) -> Hashable:
    """Of the result and the named parameters."""
    interface = contract_of([attributes], callee.layout).interface
    return frozenset([each for each in interface if -1 <= each[0] < len(callee.arguments)])


def check_interfaces(source: Function, flow: Flow) -> None:
    target = flow.function
    layout = source.layout
    if layout.text != target.layout.text:
        raise NotModelled("a change of data layout")
    if layout.index_bits(PTR) != layout.pointer_bits(PTR) or layout.pointer_bits(PTR) < 16:
        raise NotModelled("pointers that are this narrow, or wider than their indices")

    def outline(function: Function) -> object:
        types = [function.signature.result, *function.signature.parameters]
        manner = function.signature.variadic, function.convention, function.garbage_collector
        return list(map(outline_of, types)), manner

    mine, theirs = (
        contract_of([each.attributes], layout, each.attributes.function.memory) for each in (source, target)
    )
    if any(overstates_memory(each.attributes.function) for each in (source, target)) and (
        mine.interface != theirs.interface
        or any(isinstance(each, MemoryAccess) for each in flow.instructions)
    ):
        raise NotModelled("an access to target memory")
    if outline(source) != outline(target) or mine.interface != theirs.interface:
        raise NotModelled("a change of signature")
    if promises_more(source, target):
        raise NotModelled("a new promise of a function that the linker may replace")
    if source.personality and target.personality:
        if constant_key(source.personality) != constant_key(target.personality):
            raise NotModelled("a change of personality")
    theirs = replace(
        theirs, promises=frozenset(each for each in theirs.promises if not keeps_promise(flow, *each))
    )
    if theirs.excess_over(mine) == "memory" and keeps_to_its_memory(flow):
        theirs = replace(theirs, access=mine.access, target_access=mine.target_access)
    if theirs.excess_over(mine):
        raise NotModelled(f"the attribute {theirs.excess_over(mine)}, which the target adds")
    for function in (source, target):
        for attribute in function.attributes.function.attributes:
            relaxed = attribute.name.startswith('"denormal-fp-math') and set(attribute.argument) - set('"ie,')
            if relaxed and any(
                each.type.scalar.is_float for one in function.instructions for each in one.operands
            ):
                raise NotModelled("flushing of denormals")
            if attribute.name in ("presplitcoroutine", "naked"):
                raise NotModelled(f"the attribute {attribute.name}")
