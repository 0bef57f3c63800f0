"""The two functions under comparison, and what must hold of them before anything is run."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from typing import Final

from midend.ir import opcodes as op
from midend.ir.call import Call
from midend.ir.constants import Composite, ConstantBytes, ConstantExpression, ConstantFloat, ConstantInt
from midend.ir.function import Argument, Function
from midend.ir.globals import Global, GlobalVariable
from midend.ir.instructions import Fence, MemoryAccess
from midend.ir.types import PTR, ArrayType, StructType, Type
from midend.ir.value import Value
from midend.validate.additions import keeps_promise, keeps_to_its_memory, may_hide
from midend.validate.contracts import attribute_lists, claiming_metadata, contract_of, overstates_memory
from midend.validate.flow import Flow
from midend.validate.lanes import NotModelled, scalars
from midend.validate.library import known_function
from midend.validate.memory import Table
from midend.validate.objects import Objects, find_uses

# Functions of the C and C++ libraries whose meaning an optimizer may know, though we treat them as unknown.
_KNOWN_LIBRARY: Final = re.compile(
    r"(__)?(str|stp|w?mem|wcs)([nlr]?(len|cpy|cat|chr|(case)?cmp|dup)|[cp]cpy|move|set|str|c?spn|pbrk|to[a-z]+)(_chk)?"
    r"|access|(m|c|re|v|aligned_)alloc|reallocf|free|posix_memalign|_Z[nd][wal].*"
    r"|b(cmp|copy|zero)|(ffs|fls)l*|l*abs|is(digit|ascii)|toascii|ato[ilf]+|v?sn?printf|f(write|puts)"
    r"|(a?(sin|cos|tan)h?|atan2|exp(2|10|m1)?|log(2|10|1p|b)?|pow|sqrt|cbrt|[fc]abs|floor|ceil|trunc|l*round|l*rint"
    r"|nearbyint|fm(in|ax|od|a)|copysign|ldexp|frexp|fdim|erf|rem(quo|ainder)|ilogb|nan)[fl]?"
)

SPARE_BITS: Final = "the spare bits of a stored value"


class Setting:
    """`approximations` lists why a counterexample may be spurious, and `assumptions` what a proof rests on."""

    def __init__(self, source: Function, target: Function, whole_copies: bool) -> None:
        self.source, self.target = Flow(source), Flow(target)
        _check_interfaces(source, self.target)
        self.whole_copies = whole_copies
        self.objects = Objects(self.source, self.target)
        self.approximations: dict[str, None] = {}
        self.assumptions: dict[str, None] = {}
        self.tables: dict[str, Table | None] = {}
        self._compared: set[str] = set()
        self.loaded_by_target = {
            each.type.text for each in self.target.instructions if each.opcode == op.LOAD
        }
        self._note_metadata()
        self._note_locals()
        self._note_calls()
        # The target must not pass on such a pointer even where the source passes poison.
        self.guards_captures = any(
            argument.attributes.has("captures") and find_uses(self.target, argument).escapes
            for argument in target.arguments
        )
        # The attribute holds throughout the call, so an access at its start does not show it.
        self.gains_dereferenceable = not source.stated.nofree and any(
            _is_dereferenceable(theirs) and not _is_dereferenceable(mine)
            for mine, theirs in zip(source.arguments, target.arguments)
        )
        self.doubts_returned = any(
            may_hide(self.target, theirs)
            for mine, theirs in zip(source.arguments, target.arguments)
            if theirs.attributes.returned and not mine.attributes.returned
        )
        if whole_copies:
            self.assume("copies: bytes copied as an integer keep their provenance and spread no poison")

    def approximate(self, why: str) -> None:
        self.approximations[why] = None

    def assume(self, what: str) -> None:
        self.assumptions[what] = None

    def _note_metadata(self) -> None:
        mine, theirs = (
            claiming_metadata(self.source.instructions),
            claiming_metadata(self.target.instructions),
        )
        for kind in theirs:
            # A copy that is split hands its `tbaa.struct` on as `tbaa`.
            if kind not in mine and not (
                kind.startswith("tbaa") and ("tbaa" in mine or "tbaa.struct" in mine)
            ):
                raise NotModelled(f"!{kind}, which only the target has")
        for kind in mine | theirs:
            if kind in theirs or kind == "tbaa":
                self.assume(f"!{kind}: what this metadata states is true")
            if kind in mine and not kind.startswith(("tbaa", "llvm.")):
                self.approximate(f"!{kind}")
        if any(
            tag and tag.integer(3) for tag in [each.get_metadata("tbaa") for each in self.source.instructions]
        ):
            self.approximate("!tbaa that calls memory constant")
        for argument in self.source.function.arguments:
            if argument.attributes.noalias:
                self.assume("noalias: such an argument points to memory of its own")
            if argument.attributes.has("captures") and any(
                isinstance(each, Call) for each in find_uses(self.source, argument).escapes
            ):
                self.approximate("captures")
            if (
                self.objects.null_is_valid
                and argument.type.is_pointer
                and find_uses(self.source, argument).is_observed
            ):
                self.approximate("the provenance of null")
            for name in ("dead_on_return", "dead_on_unwind", "initializes", "inalloca", "preallocated"):
                if argument.attributes.has(name):
                    self.approximate(name)

    def _note_locals(self) -> None:
        calls = [each for each in self.target.instructions if isinstance(each, Call) and not each.intrinsic]
        mine, theirs = (
            sum(each.opcode == op.INTTOPTR for each in flow.instructions)
            for flow in (self.source, self.target)
        )
        if self.whole_copies and theirs > mine:
            self.approximate("the provenance of a pointer that is packed into an integer")
        for local in self.objects.source_locals.values():
            if local.uses.is_observed and not local.is_paired:
                self.approximate("the address of a local that the target lacks")
        for local in self.objects.target_locals.values():
            escapes = local.uses.escapes
            position = self.target.position
            early = bool(escapes) and not all(
                any(
                    each.block in (call.block, self.target.blocks[0]) and position[each] <= position[call]
                    for each in escapes
                )
                for call in calls
            )
            lent = any(
                isinstance(each, Call)
                and any(each.parameter_attribute(i, "captures") for i in range(each.argument_count))
                for each in escapes
            )
            if early or lent or (escapes and (mine or not local.is_paired)):
                self.approximate("when the address of a local escapes")

    def _note_calls(self) -> None:
        defined: Counter[str] = Counter()
        for flow, sign in ((self.source, 1), (self.target, -1)):
            for each in flow.instructions:
                if isinstance(each, (MemoryAccess, Fence)) and each.ordering:
                    self.approximate("an atomic access")
                if isinstance(each, Call) and any(
                    "target_mem" in attributes.function.text for attributes in attribute_lists(each)
                ):
                    self.approximate("target memory")
                if isinstance(each, Call) and isinstance(each.callee, Function):
                    if each.called_function is None:
                        self.approximate("a call with the wrong signature")
                    if _KNOWN_LIBRARY.fullmatch(each.callee.name) and not known_function(each):
                        self.approximate(f"the library function {each.callee.label()}")
                    if not each.callee.is_declaration and not each.stated.noinline:
                        defined[each.callee.label()] += sign
        for each in self.target.instructions:
            callee = each.called_function if isinstance(each, Call) and not each.intrinsic else None
            if callee is not None and isinstance(each, Call):
                is_known = bool(known_function(each))
                if is_known or callee.stated.speculatable:
                    self._check_declaration(callee, is_known)
        for label, count in defined.items():
            if count > 0:
                self.approximate(f"the body of {label}")

    def _check_declaration(self, callee: Function, is_known: bool) -> None:
        """The target may call it anywhere, so what it states must be known or be so in the source's module too."""
        earlier = self.source.function.module.functions.get(callee.name, callee)
        mine, theirs = (
            contract_of([each.attributes], each.layout, each.attributes.function.memory)
            for each in (earlier, callee)
        )
        if mine.interface != theirs.interface or earlier.convention != callee.convention:
            raise NotModelled(f"a change to the signature of {callee.label()}")
        if theirs.excess_over(mine) and not is_known:
            raise NotModelled(f"the attribute {theirs.excess_over(mine)}, which {callee.label()} gains")

    def check_variable(self, variable: GlobalVariable) -> None:
        """One name must mean the same storage in both modules, and for a constant the same contents."""
        modules = (self.source.function.module, self.target.function.module)
        pending: list[Value] = [variable] if modules[0] is not modules[1] else []
        while pending:
            value = pending.pop()
            if not isinstance(value, Global):
                pending += value.operands
            elif isinstance(value, GlobalVariable) and value.name not in self._compared:
                self._compared.add(value.name)
                versions = [module.variables.get(value.name, value) for module in modules]
                if bool(versions[0].thread_local) != bool(versions[1].thread_local):
                    raise NotModelled(f"a change to whether {value.label()} is thread-local")
                mine, theirs = (
                    each.definitive_initializer() if each.is_constant else None for each in versions
                )
                if constant_key(mine) != constant_key(theirs):
                    raise NotModelled(f"a change to the constant {value.label()}")
                pending += [] if mine is None else [mine]


def _is_dereferenceable(argument: Argument) -> bool:
    return any(map(argument.attributes.has, ("dereferenceable", "dereferenceable_or_null", "byval")))


def changes_copies(setting: Setting) -> bool:
    """Whether the target moves bytes in other units than the source, so that the assumption about copies may matter."""

    def units(flow: Flow) -> set[Hashable]:
        found: set[Hashable] = {
            each.accessed_type.text for each in flow.instructions if isinstance(each, MemoryAccess)
        }
        names = [each.intrinsic if isinstance(each, Call) else each.opname for each in flow.instructions]
        return found | {
            (name, names.count(name)) for name in ("inttoptr", "ptrtoint", "memcpy", "memmove", "trunc")
        }

    repacked = any(
        len(each.uses.access_types) > 1 and not each.is_paired
        for each in setting.objects.source_locals.values()
    )
    touches_memory = any(
        each.opcode in (op.LOAD, op.STORE, op.CALL, op.INTTOPTR) for each in setting.source.instructions
    )
    return repacked or (touches_memory and units(setting.source) != units(setting.target))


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
        detail = (value.operation, value.flags, _type_key(value.source_type), value.inrange)
    else:
        detail = value if value.opcode == op.BLOCK_ADDRESS else None
    members = tuple(map(constant_key, value.operands)) if isinstance(value, Composite) else ()
    return value.opcode, _type_key(value.type), detail, members


def _type_key(type: Type | None) -> Hashable:
    """Two modules may give one name to different structs."""
    if isinstance(type, StructType):
        return type.packed, *map(_type_key, type.elements)
    return (type.count, _type_key(type.element)) if isinstance(type, ArrayType) else type and type.text


def _check_interfaces(source: Function, flow: Flow) -> None:
    target = flow.function
    layout = source.layout
    if layout.text != target.layout.text:
        raise NotModelled("a change of data layout")
    if layout.index_bits(PTR) != layout.pointer_bits(PTR) or layout.pointer_bits(PTR) < 16:
        raise NotModelled("pointers that are this narrow, or wider than their indices")

    def outline(function: Function) -> object:
        types = [function.signature.result, *function.signature.parameters]
        lanes = tuple((type.is_vector, type.is_aggregate, *scalars(type)) for type in types)
        packing = [type.packed for type in types if isinstance(type, StructType)]
        return lanes, packing, function.signature.variadic, function.convention, function.garbage_collector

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
