"""The builder that users see. It takes words and Python numbers, and refuses what is wrong before any change."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Protocol, cast

from midend.ir import builder as plain
from midend.ir import instructions as kinds
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.attributes import EMPTY_SET, AttributeList, AttributeSet, attribute_set
from midend.ir.intrinsic_table import find_intrinsic
from midend.ir.intrinsics import declare_intrinsic
from midend.ir.schema.kinds import ABI
from midend.ir.type_rules import address_fault, is_sized, is_storable, member_type
from midend.ir.types import (
    I1,
    I32,
    I64,
    PTR,
    TOKEN,
    VOID,
    FunctionType,
    VectorType,
    function_type,
    struct_type,
    vector_type,
)
from midend.support.errors import IRError
from midend.workbench import core
from midend.workbench.blocks import Block
from midend.workbench.editing import branch_target, editing
from midend.workbench.globals import Function
from midend.workbench.instructions import Instruction
from midend.workbench.making import as_constant, as_flags, as_name, as_type, one_of
from midend.workbench.placing import insert, operand, pair
from midend.workbench.value_types import Type
from midend.workbench.values import Value
from midend.workbench.views import alive, expect, label_of, unwrap, view

Operand = Value | int | float
_ORDERINGS = ("unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst")
_ATOMIC_OPERATIONS = """xchg add sub and nand or xor max min umax umin fadd fsub fmax fmin fmaximum fminimum
    uinc_wrap udec_wrap usub_cond usub_sat"""


class _Binary(Protocol):
    def __call__(self, left: Operand, right: Operand, flags: str = "", *, name: str = "") -> Instruction: ...


class _Cast(Protocol):
    def __call__(self, value: Value, type: Type | str, flags: str = "", *, name: str = "") -> Instruction: ...


def _binary(word: str) -> _Binary:
    def method(
        self: Builder, left: Operand, right: Operand, flags: str = "", *, name: str = ""
    ) -> Instruction:
        bits, operands = as_flags(flags), pair(self._core, left, right)
        return insert(self._core, core.Instruction(op.BY_NAME[word], operands[0].type, operands, bits), name)

    method.__name__, method.__doc__ = word, f"Insert `{word}`."
    return cast(_Binary, method)


def _cast(word: str) -> _Cast:
    def method(
        self: Builder, value: Value, type: Type | str, flags: str = "", *, name: str = ""
    ) -> Instruction:
        made = core.Instruction(
            op.BY_NAME[word], self._type(type), [operand(self._core, value)], as_flags(flags)
        )
        return insert(self._core, made, name)

    method.__name__, method.__doc__ = word, f"Insert `{word}` of a value to a type."
    return cast(_Cast, method)


def _ordering(word: str) -> str:
    return "" if word == "" else one_of(word, _ORDERINGS, "an ordering")


def _alignment(align: int, default: int) -> int:
    return int(expect(align, int, "the alignment")) or default


class Builder:
    """Makes instructions, and inserts them `before` an instruction or `at_end` of a block.

    Each method has the name of its instruction. Types, flags, predicates and orderings are written as in IR:
    `builder.add(x, 1, "nuw nsw")`, `builder.icmp("slt", i, n)`, `builder.load("double", p)`. A Python number
    stands for a constant wherever its type follows from the other operands. Nothing is folded.
    """

    def __init__(self, before: Instruction | None = None, at_end: Block | None = None) -> None:
        self._core = plain.Builder(
            None if before is None else unwrap(before, core.Instruction, "`before`"),
            None if at_end is None else unwrap(at_end, core.Block, "`at_end`"),
        )

    @property
    def _function(self) -> core.Function:
        return alive(self._core.block).function

    @property
    def block(self) -> Block:
        """The block that instructions go to."""
        return view(alive(self._core.block))

    @property
    def function(self) -> Function:
        """The function that instructions go to."""
        return view(self._function)

    def __repr__(self) -> str:
        before = self._core.before
        return f"<Builder {'at the end of' if before is None else 'before'} {label_of(before or self._core.block)}>"

    add = _binary("add")
    sub = _binary("sub")
    mul = _binary("mul")
    udiv = _binary("udiv")
    sdiv = _binary("sdiv")
    urem = _binary("urem")
    srem = _binary("srem")
    shl = _binary("shl")
    lshr = _binary("lshr")
    ashr = _binary("ashr")
    and_ = _binary("and")
    or_ = _binary("or")
    xor = _binary("xor")
    fadd = _binary("fadd")
    fsub = _binary("fsub")
    fmul = _binary("fmul")
    fdiv = _binary("fdiv")
    frem = _binary("frem")

    trunc = _cast("trunc")
    zext = _cast("zext")
    sext = _cast("sext")
    fptrunc = _cast("fptrunc")
    fpext = _cast("fpext")
    fptoui = _cast("fptoui")
    fptosi = _cast("fptosi")
    uitofp = _cast("uitofp")
    sitofp = _cast("sitofp")
    ptrtoint = _cast("ptrtoint")
    ptrtoaddr = _cast("ptrtoaddr")
    inttoptr = _cast("inttoptr")
    bitcast = _cast("bitcast")
    addrspacecast = _cast("addrspacecast")

    def fneg(self, value: Value, flags: str = "", *, name: str = "") -> Instruction:
        """Flip the sign of a float."""
        operands = [operand(self._core, value)]
        return insert(
            self._core, core.Instruction(op.FNEG, operands[0].type, operands, as_flags(flags)), name
        )

    def freeze(self, value: Value, *, name: str = "") -> Instruction:
        """Turn undef or poison into some fixed value."""
        operands = [operand(self._core, value)]
        return insert(self._core, core.Instruction(op.FREEZE, operands[0].type, operands), name)

    def icmp(
        self, predicate: str, left: Operand, right: Operand, flags: str = "", *, name: str = ""
    ) -> Instruction:
        """Compare integers or pointers, with `eq`, `slt`, `uge` and so on."""
        code = predicates.INTEGER_BY_NAME[
            one_of(predicate, predicates.INTEGER_BY_NAME, "an integer predicate")
        ]
        first, second = pair(self._core, left, right)
        return insert(self._core, kinds.Compare(code, first, second, as_flags(flags)), name)

    def fcmp(
        self, predicate: str, left: Operand, right: Operand, flags: str = "", *, name: str = ""
    ) -> Instruction:
        """Compare floats, with `oeq`, `olt`, `uno` and so on."""
        code = predicates.FLOAT_BY_NAME[one_of(predicate, predicates.FLOAT_BY_NAME, "a float predicate")]
        first, second = pair(self._core, left, right)
        return insert(self._core, kinds.Compare(code, first, second, as_flags(flags)), name)

    def select(
        self, condition: Value, if_true: Operand, if_false: Operand, flags: str = "", *, name: str = ""
    ) -> Instruction:
        """Choose between two values."""
        operands = [operand(self._core, condition), *pair(self._core, if_true, if_false)]
        return insert(
            self._core, core.Instruction(op.SELECT, operands[1].type, operands, as_flags(flags)), name
        )

    def phi(
        self, type: Type | str, incoming: Mapping[Block, Operand] | None = None, *, name: str = ""
    ) -> Instruction:
        """A phi, after the block's other phis. Its `set_value_from` takes the values that are not known yet."""
        result, name = self._type(type), as_name(name)
        if not is_storable(result):
            raise IRError(f"no phi can have type {result}")
        if self._core.block.is_entry:
            raise IRError("nothing leads to the entry block, so it cannot have a phi")
        editing(self._function).unverified = True
        phi = view(self._core.phi(result, name))
        try:
            for block, value in (incoming or {}).items():
                phi.set_value_from(block, value)
        except Exception:
            phi.erase()
            raise
        return phi

    def alloca(
        self, type: Type | str, count: Value | int = 1, *, align: int = 0, name: str = ""
    ) -> Instruction:
        """Reserve stack memory for so many values of a type."""
        element, layout = self._sized(self._type(type)), self._function.layout
        number = operand(self._core, count, None if isinstance(count, Value) else I32)
        align = _alignment(align, layout.preferred_alignment(element))
        return insert(self._core, kinds.Alloca(element, number, align, layout.alloca_address_space), name)

    def load(
        self,
        type: Type | str,
        pointer: Value,
        *,
        align: int = 0,
        volatile: bool = False,
        ordering: str = "",
        name: str = "",
    ) -> Instruction:
        """Read memory; atomically if there is an `ordering`."""
        result, ordering = self._sized(self._type(type)), _ordering(ordering)
        align = _alignment(align, self._function.layout.alignment(result))
        made = kinds.Load(result, operand(self._core, pointer), align)
        return self._access(made, volatile, ordering, name)

    def store(
        self, value: Value, pointer: Value, *, align: int = 0, volatile: bool = False, ordering: str = ""
    ) -> Instruction:
        """Write memory; atomically if there is an `ordering`."""
        stored, ordering = operand(self._core, value), _ordering(ordering)
        align = _alignment(align, self._function.layout.alignment(self._sized(stored.type)))
        made = kinds.Store(stored, operand(self._core, pointer), align)
        return self._access(made, volatile, ordering, "")

    def atomicrmw(
        self,
        operation: str,
        pointer: Value,
        value: Value,
        ordering: str = "seq_cst",
        *,
        volatile: bool = False,
        name: str = "",
    ) -> Instruction:
        """Combine memory with a value, by `add`, `xchg` and so on; gives what was there."""
        one_of(operation, _ATOMIC_OPERATIONS.split(), "an atomic operation")
        operands, ordering = [operand(self._core, pointer), operand(self._core, value)], _ordering(ordering)
        type = operands[1].type
        made = kinds.Atomic(op.ATOMICRMW, type, operands, self._atomic_alignment(type))
        made.operation = operation
        return self._access(made, volatile, ordering, name)

    def cmpxchg(
        self,
        pointer: Value,
        expected: Operand,
        new: Operand,
        success: str = "seq_cst",
        failure: str = "seq_cst",
        *,
        weak: bool = False,
        volatile: bool = False,
        name: str = "",
    ) -> Instruction:
        """Compare and exchange; gives a struct of what was there and whether it was replaced."""
        success, failure = _ordering(success), _ordering(failure)
        operands = [operand(self._core, pointer), *pair(self._core, expected, new)]
        type = operands[1].type
        made = kinds.Atomic(op.CMPXCHG, struct_type([type, I1]), operands, self._atomic_alignment(type))
        made.failure_ordering, made.weak = failure, bool(weak)
        return self._access(made, volatile, success, name)

    def fence(self, ordering: str = "seq_cst") -> Instruction:
        """Order the memory accesses around it."""
        return insert(self._core, kinds.Fence(_ordering(ordering)))

    def gep(
        self,
        type: Type | str,
        base: Value,
        indices: Iterable[Value | int],
        flags: str = "",
        *,
        name: str = "",
    ) -> Instruction:
        """`getelementptr`. A Python integer is an `i32`, as a field number must be, if it fits one."""
        element, operands = self._type(type), [operand(self._core, base)]
        for index in indices:
            small = isinstance(index, int) and abs(index) < 1 << 31
            operands.append(
                operand(self._core, index, None if isinstance(index, Value) else I32 if small else I64)
            )
        if fault := address_fault(element, operands):
            raise IRError(f"cannot build this `getelementptr`: {fault}")
        return insert(self._core, kinds.GetElementPtr(element, operands, as_flags(flags)), name)

    def extractvalue(self, aggregate: Value, *indices: int, name: str = "") -> Instruction:
        """A member of a struct or an array."""
        self._member(aggregate, indices)
        return insert(self._core, kinds.MemberAccess([operand(self._core, aggregate)], list(indices)), name)

    def insertvalue(self, aggregate: Value, member: Operand, *indices: int, name: str = "") -> Instruction:
        """A struct or an array with one member replaced."""
        operands = [
            operand(self._core, aggregate),
            operand(self._core, member, self._member(aggregate, indices)),
        ]
        return insert(self._core, kinds.MemberAccess(operands, list(indices)), name)

    def extractelement(self, vector: Value, index: Value | int, *, name: str = "") -> Instruction:
        """A lane of a vector."""
        operands = [operand(self._core, vector), self._lane(index)]
        return insert(
            self._core, core.Instruction(op.EXTRACTELEMENT, operands[0].type.scalar, operands), name
        )

    def insertelement(
        self, vector: Value, element: Operand, index: Value | int, *, name: str = ""
    ) -> Instruction:
        """A vector with one lane replaced."""
        whole = operand(self._core, vector)
        operands = [whole, operand(self._core, element, whole.type.scalar), self._lane(index)]
        return insert(self._core, core.Instruction(op.INSERTELEMENT, whole.type, operands), name)

    def shufflevector(
        self, first: Value, second: Value, mask: Value | Sequence[int | str], *, name: str = ""
    ) -> Instruction:
        """Lanes of two vectors, picked by a list of numbers and `"poison"`."""
        if isinstance(mask, Value):
            lanes = operand(self._core, mask)
        else:
            lanes = as_constant(vector_type(I32, max(len(mask), 1)), list(mask))
        operands, shape = [*pair(self._core, first, second), lanes], lanes.type
        if not isinstance(shape, VectorType) or not operands[0].type.is_vector:
            raise IRError("`shufflevector` takes two vectors and a mask")
        type = vector_type(operands[0].type.scalar, shape.count, shape.scalable)
        return insert(self._core, core.Instruction(op.SHUFFLEVECTOR, type, operands), name)

    def call(
        self,
        callee: Value,
        arguments: Iterable[Operand] = (),
        *,
        signature: Type | str | None = None,
        funclet: Value | None = None,
        name: str = "",
    ) -> Instruction:
        """Call a function. Any other callee needs a `signature`, such as `"i32 (ptr)"`.

        Inside a funclet, give its pad.
        """
        return self._call(op.CALL, callee, arguments, signature, None, funclet, name)

    def intrinsic(
        self, stem: str, result: Type | str, arguments: Iterable[Value], *, name: str = ""
    ) -> Instruction:
        """Call `llvm.STEM`, which is declared if need be: `builder.intrinsic("smax", "i32", [a, b])`."""
        values = [operand(self._core, each) for each in arguments]
        signature = function_type(self._type(result), [each.type for each in values])
        row = find_intrinsic(expect(stem, str, "the stem"))
        overloads = None if row is None else row.overloads(signature)
        if overloads is None:
            raise IRError(
                f"no intrinsic `llvm.{stem}` of type {signature} is known; declare it with `add_function`"
            )
        module, count = self._function.module, len(self._function.module.functions)
        callee = declare_intrinsic(module, stem, overloads, signature)
        try:
            return self.call(view(callee), [view(each) for each in values], name=name)
        except Exception:
            module.erase([callee] if len(module.functions) > count else [])
            raise

    def va_arg(self, arguments: Value, type: Type | str, *, name: str = "") -> Instruction:
        """The next argument of a variable list."""
        return insert(
            self._core,
            core.Instruction(op.VA_ARG, self._sized(self._type(type)), [operand(self._core, arguments)]),
            name,
        )

    def ret(self, value: Operand | None = None) -> Instruction:
        """Return from the function."""
        operands = [] if value is None else [operand(self._core, value, self._function.signature.result)]
        return insert(self._core, core.Instruction(op.RET, VOID, operands))

    def br(self, target: Block) -> Instruction:
        """Always go to a block."""
        return insert(self._core, kinds.branch(self._target(target)))

    def br_if(self, condition: Value, if_true: Block, if_false: Block) -> Instruction:
        """The conditional `br`."""
        targets = self._target(if_true), self._target(if_false)
        return insert(self._core, kinds.conditional_branch(operand(self._core, condition, I1), *targets))

    def switch(self, value: Value, default: Block, cases: Mapping[int, Block]) -> Instruction:
        """Go to the block for an integer's value."""
        tested = operand(self._core, value)
        operands = [tested, *(operand(self._core, number, tested.type) for number in cases)]
        return insert(self._core, kinds.Switch(operands, self._targets([default, *cases.values()])))

    def indirectbr(self, address: Value, targets: Iterable[Block]) -> Instruction:
        """Go to an address from `Block.address`."""
        return insert(
            self._core,
            core.Instruction(op.INDIRECTBR, VOID, [operand(self._core, address)], 0, self._targets(targets)),
        )

    def unreachable(self) -> Instruction:
        """End a block that control never gets to the end of."""
        return insert(self._core, kinds.unreachable())

    def invoke(
        self,
        callee: Value,
        arguments: Iterable[Operand],
        normal: Block,
        unwind: Block,
        *,
        signature: Type | str | None = None,
        funclet: Value | None = None,
        name: str = "",
    ) -> Instruction:
        """Call a function, and go to `unwind` if it throws."""
        return self._call(
            op.INVOKE, callee, arguments, signature, self._targets([normal, unwind]), funclet, name
        )

    def callbr(
        self,
        assembly: Value,
        arguments: Iterable[Operand],
        targets: Iterable[Block],
        *,
        signature: Type | str,
        name: str = "",
    ) -> Instruction:
        """Run `inline_assembly` that goes on to the first target, or jumps to another."""
        return self._call(op.CALLBR, assembly, arguments, signature, self._targets(targets), None, name)

    def landingpad(
        self, type: Type | str, clauses: Iterable[Value] = (), *, cleanup: bool = False, name: str = ""
    ) -> Instruction:
        """Receive an exception. A clause of array type is a `filter`, and any other a `catch`."""
        made = kinds.LandingPad(
            self._sized(self._type(type)), [operand(self._core, each) for each in clauses], bool(cleanup)
        )
        return insert(self._core, made, name)

    def resume(self, exception: Value) -> Instruction:
        """Go on unwinding."""
        return insert(self._core, core.Instruction(op.RESUME, VOID, [operand(self._core, exception)]))

    def catchswitch(
        self, parent: Value | None, handlers: Iterable[Block], unwind: Block | None = None, *, name: str = ""
    ) -> Instruction:
        """Choose among funclets. None stands for no parent pad, and for unwinding to the caller."""
        targets = self._targets([*handlers] if unwind is None else [*handlers, unwind])
        return insert(
            self._core,
            kinds.CatchSwitch(TOKEN, operand(self._core, parent, TOKEN), targets, unwind is None),
            name,
        )

    def catchpad(self, switch: Value, arguments: Iterable[Value] = (), *, name: str = "") -> Instruction:
        """Begin a handler of a `catchswitch`."""
        operands = [operand(self._core, switch, TOKEN), *map(partial(operand, self._core), arguments)]
        return insert(self._core, core.Instruction(op.CATCHPAD, TOKEN, operands), name)

    def cleanuppad(
        self, parent: Value | None, arguments: Iterable[Value] = (), *, name: str = ""
    ) -> Instruction:
        """Begin a cleanup funclet."""
        operands = [operand(self._core, parent, TOKEN), *map(partial(operand, self._core), arguments)]
        return insert(self._core, core.Instruction(op.CLEANUPPAD, TOKEN, operands), name)

    def catchret(self, pad: Value, target: Block) -> Instruction:
        """Leave a handler."""
        return insert(
            self._core,
            core.Instruction(op.CATCHRET, VOID, [operand(self._core, pad, TOKEN)], 0, [self._target(target)]),
        )

    def cleanupret(self, pad: Value, unwind: Block | None = None) -> Instruction:
        """Leave a cleanup funclet, for another pad or for the caller."""
        targets = self._targets([] if unwind is None else [unwind])
        return insert(
            self._core, core.Instruction(op.CLEANUPRET, VOID, [operand(self._core, pad, TOKEN)], 0, targets)
        )

    def _access(self, access: core.MemoryAccess, volatile: bool, ordering: str, name: str) -> Instruction:
        access.volatile, access.ordering = bool(volatile), ordering
        return insert(self._core, access, name)

    def _call(
        self,
        opcode: int,
        callee: Value,
        arguments: Iterable[Operand],
        signature: Type | str | None,
        targets: list[core.Block] | None,
        funclet: Value | None,
        name: str,
    ) -> Instruction:
        target = operand(self._core, callee, None if isinstance(callee, Function) else PTR)
        type: core.Type
        if signature is not None:
            type = self._type(signature)
        elif isinstance(target, core.Function):
            type = target.signature
        else:
            raise IRError(f"a call through {label_of(target)} needs a `signature`")
        if not isinstance(type, FunctionType):
            raise IRError(f'{type} is no signature; write it like "i32 (ptr, i64)"')
        given, count = list(arguments), len(type.parameters)
        if len(given) < count or (len(given) > count and not type.variadic):
            raise IRError(f"{label_of(target)} takes {count} arguments, not {len(given)}")
        operands = [
            *map(partial(operand, self._core), given, type.parameters),
            *map(partial(operand, self._core), given[count:]),
        ]
        pads = [] if funclet is None else [operand(self._core, funclet, TOKEN)]
        bundles = [("funclet", 1)] * len(pads)
        call = core.Call(type, [*operands, *pads, target], opcode=opcode, successors=targets, bundles=bundles)
        if isinstance(target, core.Function):
            call.set_convention(target.convention)
            if type is target.signature and not target.intrinsic:
                call.set_attributes(_passing(target.attributes))
        return insert(self._core, call, name)

    def _lane(self, index: Value | int) -> core.Value:
        return operand(self._core, index, None if isinstance(index, Value) else I64)

    def _member(self, aggregate: Value, indices: Sequence[int]) -> core.Type:
        path, whole = (
            [expect(index, int, "an index") for index in indices],
            operand(self._core, aggregate).type,
        )
        type = member_type(whole, path) if path and min(path) >= 0 else None
        if type is None:
            raise IRError(f"{whole} has no member at {path}")
        return type

    def _type(self, type: Type | str) -> core.Type:
        return as_type(type, self._function.module)

    def _sized(self, type: core.Type) -> core.Type:
        if not is_sized(type):
            raise IRError(f"{type} has no size, and cannot be in memory")
        return type

    def _atomic_alignment(self, type: core.Type) -> int:
        return self._function.layout.store_size(self._sized(type))

    def _target(self, block: Block) -> core.Block:
        return branch_target(block, self._function)

    def _targets(self, blocks: Iterable[Block]) -> list[core.Block]:
        return [self._target(block) for block in blocks]


def _passing(declared: AttributeList) -> AttributeList:
    """The attributes that say how arguments and the result are passed, which a call must repeat."""

    def kept(group: AttributeSet) -> AttributeSet:
        is_copied = group.byval is not None
        return attribute_set(
            [
                each
                for each in group.attributes
                if each.row.fact == ABI or (is_copied and each.name == "align")
            ]
        )

    return AttributeList(EMPTY_SET, kept(declared.result), list(map(kept, declared.parameters)))
