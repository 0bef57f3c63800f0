"""The two functions under comparison, and what must hold of them before anything is run."""

import re
from collections import Counter
from collections.abc import Hashable
from typing import Final

from midend.ir import opcodes as op
from midend.ir.call import Call, intrinsic_row_of
from midend.ir.effects import READS, effects
from midend.ir.function import Argument, Function
from midend.ir.globals import Global, GlobalVariable
from midend.ir.instruction import Instruction
from midend.ir.instructions import Alloca, Fence, MemoryAccess
from midend.ir.schema import metadata as md
from midend.ir.schema.payloads import ANY_WRITE as ANY_WRITE
from midend.ir.schema.payloads import WRITE_OTHER
from midend.ir.value import Value
from midend.validate.additions import may_hide
from midend.validate.admission import admit, constant_key, unmodelled_metadata
from midend.validate.claims import Claims
from midend.validate.contracts import (
    attribute_constraints,
    attribute_lists,
    contract_of,
    metadata_constraints,
)
from midend.validate.flow import Flow
from midend.validate.lanes import NotModelled
from midend.validate.library import heap_function, known_function
from midend.validate.memory import Table
from midend.validate.objects import Objects, find_uses
from midend.validate.terms import Term
from midend.validate.varargs import LISTS, local_lists

LOST_ADDRESS: Final = "the address of a local that the target lacks"
# Functions of the C and C++ libraries whose meaning an optimizer may know, though we treat them as unknown.
_KNOWN_LIBRARY: Final = re.compile(
    r"(__)?(str|stp|w?mem|wcs)([nlr]?(len|cpy|cat|chr|(case)?cmp|dup)|[cp]cpy|move|set|str|c?spn|pbrk|to[a-z]+)(_chk)?"
    r"|access|(m|c|re|v|aligned_)alloc|reallocf|free|posix_memalign|_Z[nd][wal].*"
    r"|b(cmp|copy|zero)|(ffs|fls)l*|l*abs|is(digit|ascii)|toascii|ato[ilf]+|v?sn?printf|f(write|puts)"
    r"|(a?(sin|cos|tan)h?|atan2|exp(2|10|m1)?|log(2|10|1p|b)?|pow|sqrt|cbrt|[fc]abs|floor|ceil|trunc|l*round|l*rint"
    r"|nearbyint|fm(in|ax|od|a)|copysign|ldexp|frexp|fdim|erf|rem(quo|ainder)|ilogb|nan)[fl]?"
)

_SMALL_FRAME: Final = 256
SPARE_BITS: Final = "the spare bits of a stored value"


class Setting:
    """`approximations` lists why a counterexample may be spurious, and `assumptions` what a proof rests on."""

    def __init__(self, source: Function, target: Function, whole_copies: bool) -> None:
        self.source, self.target = Flow(source), Flow(target)
        admit(self.source, self.target)
        self.claims = Claims(self.source, self.target)
        # What calls have allocated; and the debts that are claims, with what it means if one is not paid.
        self.new_objects: set[Term] = set()
        self.doubts: dict[Term, str] = {}
        self.whole_copies = whole_copies
        self.lists = local_lists(self.source, self.target)
        self.objects = Objects(self.source, self.target, self.lists)
        self.approximations: dict[str, None] = {}
        self.assumptions: dict[str, None] = {}
        self.tables: dict[str, Table | None] = {}
        self._compared: set[str] = set()
        self.target_reads = any(map(_reads, self.target.instructions))
        self.loaded_by_target = {
            each.type.text for each in self.target.instructions if each.opcode == op.LOAD
        }
        # The target may pack the parts of such a local into one integer, where poison would spread.
        self.packs_inputs = whole_copies and any(
            len(each.uses.access_types) > 1 for each in self.objects.source_locals.values()
        )
        tags = [each.get_metadata("tbaa") for each in self.source.instructions]
        self.has_constant_tags = any(tag and tag.integer(3) for tag in tags)
        self._note_metadata()
        self._note_locals()
        self._note_calls()
        self._note_surroundings()
        # The target must not pass on such a pointer even where the source passes poison.
        self.guards_captures = any(
            argument.attributes.has("captures") and find_uses(self.target, argument).escapes
            for argument in target.arguments
        )
        # The attribute holds throughout the call, so an access at its start does not show it.
        self.gains_dereferenceable = not (source.stated.nofree and source.stated.nosync) and any(
            _is_dereferenceable(theirs) and not _is_dereferenceable(mine)
            for mine, theirs in zip(source.arguments, target.arguments)
        )
        self.doubts_returned = any(
            may_hide(self.target, theirs)
            for mine, theirs in zip(source.arguments, target.arguments)
            if theirs.attributes.returned and not mine.attributes.returned
        )
        if self.lists:
            self.assume(LISTS)
        if whole_copies:
            self.assume(
                "copies: memory and inputs hold no poison, and bytes copied as an integer keep their provenance"
            )

    def approximate(self, why: str) -> None:
        self.approximations[why] = None

    def assume(self, what: str) -> None:
        self.assumptions[what] = None

    def _note_surroundings(self) -> None:
        """What a callee or another thread could do to make a proof untrue."""
        target = self.target
        calls = [each for each in target.instructions if isinstance(each, Call) and not each.intrinsic]
        is_ordered = any(
            isinstance(each, (MemoryAccess, Fence)) and each.ordering for each in target.instructions
        )
        if is_ordered or any(call.memory_access() & ANY_WRITE for call in calls):
            is_used = self.target_reads and any(map(_is_dereferenceable, self.source.function.arguments))
            if is_used or any(map(_states_dereferenceable, target.instructions)):
                self.assume("dereferenceable: what such a pointer points to is not freed during the call")
            if any(map(_may_hide_a_lock, calls)) and (
                self.target_reads or any(map(_stores, target.instructions))
            ):
                self.assume(
                    "locks: a callee that keeps to its arguments and its own memory does not synchronize"
                )
            if any(call.stated.nofree and not call.stated.nosync for call in calls):
                self.assume("nofree: such a callee does not let another thread free memory")
            if self.objects.shares_locals and any(map(_stores, target.instructions)):
                self.assume("locals: no other thread is using one while the function runs")
        mine, theirs = (sum(map(_stores, each.instructions)) for each in (self.source, target))
        # A tag is held against what the source claims of the same bytes, at whatever time.
        is_tagged = any(
            kind.startswith(md.TBAA) for each in target.instructions for kind in each.metadata or ()
        )
        if is_tagged or (mine > theirs and target.function.module.has_type_tags):
            self.assume("types: bytes keep their `!tbaa` type while the function runs")
        self.note_stack(self.source.function)

    def note_stack(self, source: Function) -> None:
        mine, theirs = (
            sum([max(each.size(), 0) for each in function.instructions if isinstance(each, Alloca)])
            for function in (source, self.target.function)
        )
        is_dynamic = any(isinstance(each, Alloca) and each.size() < 0 for each in self.target.instructions)
        if theirs > mine + _SMALL_FRAME or is_dynamic:
            self.assume("stack: there is room for the target's larger frame")

    def _note_metadata(self) -> None:
        for each in self.target.instructions:
            kind = self.claims.excess(self.target, each, None)
            if kind:
                raise NotModelled(f"!{kind} that claims more than any in the source")
        for kind in {kind: None for each in self.source.instructions for kind in unmodelled_metadata(each)}:
            if not kind.startswith("tbaa") and kind != md.CALLEES:
                self.approximate(f"!{kind}")
        if any(
            each.attributes.initializes and find_uses(self.target, each).is_read
            for each in self.target.function.arguments
        ):
            self.assume("initializes: bytes that are read before they are written are not poison")
        if self.has_constant_tags:
            self.approximate("!tbaa that calls memory constant")
        for argument in self.source.function.arguments:
            if argument.attributes.noalias:
                self.assume(
                    "noalias: such an argument points to memory of its own, which nobody else sees before the return"
                )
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
                self.approximate(LOST_ADDRESS)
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
            if count:
                self.approximate(f"the body of {label}")

    def _check_declaration(self, callee: Function, is_known: bool) -> None:
        """The target may call it anywhere, so what it states must be known or be so in the source's module too."""
        functions = self.source.function.module.functions
        if callee.name not in functions and not callee.is_declaration:
            raise NotModelled(f"what the new function {callee.label()} promises")
        earlier = functions.get(callee.name, callee)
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
    return any(map(argument.attributes.has, ("dereferenceable", "dereferenceable_or_null", "byval", "sret")))


def _states_dereferenceable(instruction: Instruction) -> bool:
    stated = [metadata_constraints(instruction)]
    if isinstance(instruction, Call) and not instruction.intrinsic:
        stated += map(
            attribute_constraints, [instruction.attributes.result, *instruction.attributes.parameters]
        )
    return any(each.dereferenceable or each.dereferenceable_or_null for each in stated)


def _may_hide_a_lock(call: Call) -> bool:
    """The encoding lets other memory pass such a call, as LLVM does."""
    access = call.memory_access()
    is_limited = bool(access & ANY_WRITE) and not access & WRITE_OTHER
    return is_limited and not (call.stated.nosync or heap_function(call))


def changes_copies(setting: Setting) -> bool:
    """Whether the target moves bytes in other units than the source, so that the assumption about copies may matter."""

    def units(flow: Flow) -> set[Hashable]:
        found: set[Hashable] = {
            each.accessed_type.text for each in flow.instructions if isinstance(each, MemoryAccess)
        }
        names = [each.intrinsic if isinstance(each, Call) else each.opname for each in flow.instructions]
        return found | {(name, names.count(name)) for name in ("inttoptr", "ptrtoint", "memcpy", "memmove")}

    repacked = any(
        len(each.uses.access_types) > 1 and not each.is_paired
        for each in setting.objects.source_locals.values()
    )
    touches_memory = any(
        each.opcode in (op.LOAD, op.STORE, op.CALL, op.INTTOPTR) for each in setting.source.instructions
    )
    mine, theirs = (
        sum(each.opcode == op.TRUNC for each in flow.instructions)
        for flow in (setting.source, setting.target)
    )
    return repacked or (touches_memory and (units(setting.source) != units(setting.target) or theirs > mine))


def _reads(instruction: Instruction) -> bool:
    """Whether it takes in what others have left in memory, or have returned."""
    if isinstance(instruction, Call) and not instruction.intrinsic:
        return instruction.has_uses()
    return (
        instruction.opcode != op.STORE
        and bool(effects(instruction) & READS)
        and not intrinsic_row_of(instruction).is_marker
    )


def _stores(instruction: Instruction) -> bool:
    row = intrinsic_row_of(instruction)
    return instruction.opcode == op.STORE or row.is_block_operation or row.is_masked
