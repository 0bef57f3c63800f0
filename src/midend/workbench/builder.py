"""The builder that users see. It takes words and Python numbers, and refuses what is wrong before any change."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol, TypeVar, cast

from midend.cfg.dominators import dominators
from midend.ir import builder as core
from midend.ir import flags as flag_bits
from midend.ir import instructions as kinds
from midend.ir import opcodes as op
from midend.ir import predicates
from midend.ir.block import Block
from midend.ir.call import Call
from midend.ir.function import Argument, Function
from midend.ir.globals import Global
from midend.ir.instruction import Instruction
from midend.ir.intrinsic_table import find_intrinsic
from midend.ir.intrinsics import declare_intrinsic
from midend.ir.type_rules import address_fault, is_sized, member_type
from midend.ir.types import (
    I1,
    I32,
    I64,
    PTR,
    TOKEN,
    VOID,
    FunctionType,
    Type,
    VectorType,
    function_type,
    struct_type,
    vector_type,
)
from midend.ir.value import Value
from midend.support.errors import IRError
from midend.verify.operations import operation_fault
from midend.workbench.making import constant, expect, one_of, parse_type

Operand = Value | int | float
Made = TypeVar("Made", bound=Instruction)
_ORDERINGS = ("unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst")
_ATOMIC_OPERATIONS = """xchg add sub and nand or xor max min umax umin fadd fsub fmax fmin fmaximum fminimum
    uinc_wrap udec_wrap usub_cond usub_sat"""


class _Binary(Protocol):
    def __call__(self, left: Operand, right: Operand, flags: str = "", *, name: str = "") -> Instruction: ...


class _Cast(Protocol):
    def __call__(self, value: Value, type: Type | str, flags: str = "", *, name: str = "") -> Instruction: ...


def _binary(word: str) -> _Binary:
    def method(self: Builder, left: Operand, right: Operand, flags: str = "", *, name: str = "") -> Value:
        bits, operands = _flags(flags), self._pair(left, right)
        return self._insert(Instruction(op.BY_NAME[word], operands[0].type, operands, bits), name)

    method.__name__, method.__doc__ = word, f"Insert `{word}`."
    return cast(_Binary, method)


def _cast(word: str) -> _Cast:
    def method(self: Builder, value: Value, type: Type | str, flags: str = "", *, name: str = "") -> Value:
        made = Instruction(op.BY_NAME[word], self._type(type), [self._value(value)], _flags(flags))
        return self._insert(made, name)

    method.__name__, method.__doc__ = word, f"Insert `{word}` of a value to a type."
    return cast(_Cast, method)


def _flags(words: str) -> int:
    bits = 0
    for word in expect(words, str, "the flags").split():
        bits |= flag_bits.BY_NAME[one_of(word, flag_bits.BY_NAME, "a flag")]
    return bits


def _ordering(word: str) -> str:
    return word and one_of(word, _ORDERINGS, "an ordering")


class Builder:
    """Makes instructions, and inserts them `before` an instruction or `at_end` of a block.

    Each method has the name of its instruction. Types, flags, predicates and orderings are written as in IR:
    `builder.add(x, 1, "nuw nsw")`, `builder.icmp("slt", i, n)`, `builder.load("double", p)`. A Python number
    stands for a constant wherever its type follows from the other operands. Nothing is folded.
    """

    def __init__(self, before: Instruction | None = None, at_end: Block | None = None) -> None:
        self._core = core.Builder(
            None if before is None else expect(before, Instruction, "`before`"),
            None if at_end is None else expect(at_end, Block, "`at_end`"),
        )

    @property
    def block(self) -> Block:
        """The block that instructions go to."""
        return self._core.block

    @property
    def function(self) -> Function:
        """The function that instructions go to."""
        return self.block.function

    def __repr__(self) -> str:
        before = self._core.before
        return f"<Builder {'at the end of' if before is None else 'before'} {(before or self.block).label()}>"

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
        operands = [self._value(value)]
        return self._insert(Instruction(op.FNEG, value.type, operands, _flags(flags)), name)

    def freeze(self, value: Value, *, name: str = "") -> Instruction:
        """Turn undef or poison into some fixed value."""
        operands = [self._value(value)]
        return self._insert(Instruction(op.FREEZE, value.type, operands), name)

    def icmp(
        self, predicate: str, left: Operand, right: Operand, flags: str = "", *, name: str = ""
    ) -> Instruction:
        """Compare integers or pointers, with `eq`, `slt`, `uge` and so on."""
        code = predicates.INTEGER_BY_NAME[
            one_of(predicate, predicates.INTEGER_BY_NAME, "an integer predicate")
        ]
        first, second = self._pair(left, right)
        return self._insert(kinds.Compare(code, first, second, _flags(flags)), name)

    def fcmp(
        self, predicate: str, left: Operand, right: Operand, flags: str = "", *, name: str = ""
    ) -> Instruction:
        """Compare floats, with `oeq`, `olt`, `uno` and so on."""
        code = predicates.FLOAT_BY_NAME[one_of(predicate, predicates.FLOAT_BY_NAME, "a float predicate")]
        first, second = self._pair(left, right)
        return self._insert(kinds.Compare(code, first, second, _flags(flags)), name)

    def select(
        self, condition: Value, if_true: Operand, if_false: Operand, flags: str = "", *, name: str = ""
    ) -> Instruction:
        """Choose between two values."""
        operands = [self._value(condition), *self._pair(if_true, if_false)]
        return self._insert(Instruction(op.SELECT, operands[1].type, operands, _flags(flags)), name)

    def phi(
        self, type: Type | str, incoming: Mapping[Block, Operand] | None = None, *, name: str = ""
    ) -> kinds.Phi:
        """A phi, after the block's other phis. `add_incoming` gives it the entries that are not known yet."""
        phi = self._core.phi(self._type(type), name)
        try:
            for block, value in (incoming or {}).items():
                self.add_incoming(phi, value, block)
        except Exception:
            phi.erase()
            raise
        return phi

    def add_incoming(self, phi: kinds.Phi, value: Operand, block: Block) -> None:
        """Give a phi its value for one edge from a block."""
        expect(phi, kinds.Phi, "the phi").add_incoming(self._own(value, phi.type), self._target(block))

    def alloca(
        self, type: Type | str, count: Value | int = 1, *, align: int = 0, name: str = ""
    ) -> Instruction:
        """Reserve stack memory for so many values of a type."""
        type, layout = self._sized(type), self.function.layout
        number = self._value(count, I32 if isinstance(count, int) else None)
        align = align or layout.preferred_alignment(type)
        return self._insert(kinds.Alloca(type, number, align, layout.alloca_address_space), name)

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
        type, ordering = self._sized(type), _ordering(ordering)
        made = kinds.Load(type, self._value(pointer), align or self.function.layout.alignment(type))
        return self._access(made, volatile, ordering, name)

    def store(
        self, value: Value, pointer: Value, *, align: int = 0, volatile: bool = False, ordering: str = ""
    ) -> Instruction:
        """Write memory; atomically if there is an `ordering`."""
        type, ordering = self._sized(self._value(value).type), _ordering(ordering)
        made = kinds.Store(value, self._value(pointer), align or self.function.layout.alignment(type))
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
        operands, ordering = [self._value(pointer), self._value(value)], _ordering(ordering)
        made = kinds.Atomic(op.ATOMICRMW, value.type, operands, self._atomic_alignment(value.type))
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
        operands = [self._value(pointer), *self._pair(expected, new)]
        type = operands[1].type
        made = kinds.Atomic(op.CMPXCHG, struct_type([type, I1]), operands, self._atomic_alignment(type))
        made.failure_ordering, made.weak = failure, bool(weak)
        return self._access(made, volatile, success, name)

    def fence(self, ordering: str = "seq_cst") -> Instruction:
        """Order the memory accesses around it."""
        return self._insert(kinds.Fence(_ordering(ordering)))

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
        type, operands = self._type(type), [self._value(base)]
        for index in indices:
            literal = None if isinstance(index, Value) else I32 if abs(index) < 1 << 31 else I64
            operands.append(self._value(index, literal))
        if fault := address_fault(type, operands):
            raise IRError(f"cannot build this `getelementptr`: {fault}")
        return self._insert(kinds.GetElementPtr(type, operands, _flags(flags)), name)

    def extractvalue(self, aggregate: Value, *indices: int, name: str = "") -> Instruction:
        """A member of a struct or an array."""
        self._member(aggregate, indices)
        return self._insert(kinds.MemberAccess([aggregate], list(indices)), name)

    def insertvalue(self, aggregate: Value, member: Operand, *indices: int, name: str = "") -> Instruction:
        """A struct or an array with one member replaced."""
        operands = [aggregate, self._value(member, self._member(aggregate, indices))]
        return self._insert(kinds.MemberAccess(operands, list(indices)), name)

    def extractelement(self, vector: Value, index: Value | int, *, name: str = "") -> Instruction:
        """A lane of a vector."""
        operands = [self._value(vector), self._lane(index)]
        return self._insert(Instruction(op.EXTRACTELEMENT, vector.type.scalar, operands), name)

    def insertelement(
        self, vector: Value, element: Operand, index: Value | int, *, name: str = ""
    ) -> Instruction:
        """A vector with one lane replaced."""
        operands = [self._value(vector), self._value(element, vector.type.scalar), self._lane(index)]
        return self._insert(Instruction(op.INSERTELEMENT, vector.type, operands), name)

    def shufflevector(
        self, first: Value, second: Value, mask: Value | Sequence[int | str], *, name: str = ""
    ) -> Instruction:
        """Lanes of two vectors, picked by a list of numbers and `"poison"`."""
        if not isinstance(mask, Value):
            mask = constant(vector_type(I32, max(len(mask), 1)), list(mask))
        shape = expect(mask.type, VectorType, "the type of the mask")
        operands = [*self._pair(first, second), mask]
        type = vector_type(operands[0].type.scalar, shape.count, shape.scalable)
        return self._insert(Instruction(op.SHUFFLEVECTOR, type, operands), name)

    def call(
        self,
        callee: Value,
        arguments: Iterable[Operand] = (),
        *,
        signature: Type | str | None = None,
        name: str = "",
    ) -> Instruction:
        """Call a function. A call through a pointer needs a `signature`, such as `"i32 (ptr)"`."""
        return self._call(op.CALL, callee, arguments, signature, None, name)

    def intrinsic(
        self, stem: str, result: Type | str, arguments: Iterable[Value], *, name: str = ""
    ) -> Instruction:
        """Call `llvm.STEM`, which is declared if need be: `builder.intrinsic("smax", "i32", [a, b])`."""
        values = [self._value(each) for each in arguments]
        signature = function_type(self._type(result), [each.type for each in values])
        row = find_intrinsic(stem)
        overloads = None if row is None else row.overloads(signature)
        if overloads is None:
            raise IRError(
                f"no intrinsic `llvm.{stem}` of type {signature} is known; declare it with add_function"
            )
        return self.call(
            declare_intrinsic(self.function.module, stem, overloads, signature), values, name=name
        )

    def va_arg(self, arguments: Value, type: Type | str, *, name: str = "") -> Instruction:
        """The next argument of a variable list."""
        return self._insert(Instruction(op.VA_ARG, self._type(type), [self._value(arguments)]), name)

    def ret(self, value: Operand | None = None) -> Instruction:
        """Return from the function."""
        operands = [] if value is None else [self._value(value, self.function.signature.result)]
        return self._insert(Instruction(op.RET, VOID, operands))

    def br(self, target: Block) -> Instruction:
        """Always go to a block."""
        return self._insert(kinds.branch(self._target(target)))

    def br_if(self, condition: Value, if_true: Block, if_false: Block) -> Instruction:
        """The conditional `br`."""
        targets = self._target(if_true), self._target(if_false)
        return self._insert(kinds.conditional_branch(self._value(condition, I1), *targets))

    def switch(self, value: Value, default: Block, cases: Mapping[int, Block]) -> Instruction:
        """Go to the block for an integer's value."""
        operands = [self._value(value), *(constant(value.type, number) for number in cases)]
        return self._insert(kinds.Switch(operands, self._targets([default, *cases.values()])))

    def indirectbr(self, address: Value, targets: Iterable[Block]) -> Instruction:
        """Go to an address from `Block.take_address`."""
        return self._insert(
            Instruction(op.INDIRECTBR, VOID, [self._value(address)], 0, self._targets(targets))
        )

    def unreachable(self) -> Instruction:
        """End a block that control never gets to the end of."""
        return self._insert(kinds.unreachable())

    def invoke(
        self,
        callee: Value,
        arguments: Iterable[Operand],
        normal: Block,
        unwind: Block,
        *,
        signature: Type | str | None = None,
        name: str = "",
    ) -> Instruction:
        """Call a function, and go to `unwind` if it throws."""
        return self._call(op.INVOKE, callee, arguments, signature, self._targets([normal, unwind]), name)

    def callbr(
        self,
        assembly: Value,
        arguments: Iterable[Operand],
        targets: Iterable[Block],
        *,
        signature: Type | str,
        name: str = "",
    ) -> Instruction:
        """Run inline assembly that goes on to the first target, or jumps to another."""
        return self._call(op.CALLBR, assembly, arguments, signature, self._targets(targets), name)

    def landingpad(
        self, type: Type | str, clauses: Iterable[Value] = (), *, cleanup: bool = False, name: str = ""
    ) -> Instruction:
        """Receive an exception. A clause of array type is a `filter`, and any other a `catch`."""
        made = kinds.LandingPad(self._type(type), [self._value(each) for each in clauses], cleanup)
        return self._insert(made, name)

    def resume(self, exception: Value) -> Instruction:
        """Go on unwinding."""
        return self._insert(Instruction(op.RESUME, VOID, [self._value(exception)]))

    def catchswitch(
        self, parent: Value | None, handlers: Iterable[Block], unwind: Block | None = None, *, name: str = ""
    ) -> Instruction:
        """Choose among funclets. None stands for no parent pad, and for unwinding to the caller."""
        targets = self._targets([*handlers] if unwind is None else [*handlers, unwind])
        return self._insert(
            kinds.CatchSwitch(TOKEN, self._value(parent, TOKEN), targets, unwind is None), name
        )

    def catchpad(self, switch: Value, arguments: Iterable[Value] = (), *, name: str = "") -> Instruction:
        """Begin a handler of a `catchswitch`."""
        operands = [self._value(switch, TOKEN), *map(self._value, arguments)]
        return self._insert(Instruction(op.CATCHPAD, TOKEN, operands), name)

    def cleanuppad(
        self, parent: Value | None, arguments: Iterable[Value] = (), *, name: str = ""
    ) -> Instruction:
        """Begin a cleanup funclet."""
        operands = [self._value(parent, TOKEN), *map(self._value, arguments)]
        return self._insert(Instruction(op.CLEANUPPAD, TOKEN, operands), name)

    def catchret(self, pad: Value, target: Block) -> Instruction:
        """Leave a handler."""
        return self._insert(
            Instruction(op.CATCHRET, VOID, [self._value(pad, TOKEN)], 0, [self._target(target)])
        )

    def cleanupret(self, pad: Value, unwind: Block | None = None) -> Instruction:
        """Leave a cleanup funclet, for another pad or for the caller."""
        targets = self._targets([] if unwind is None else [unwind])
        return self._insert(Instruction(op.CLEANUPRET, VOID, [self._value(pad, TOKEN)], 0, targets))

    def _insert(self, instruction: Made, name: str = "") -> Made:
        try:
            if isinstance(self._core.before, kinds.Phi):
                raise IRError("only phis may stand before a phi; build before `block.insertion_point()`")
            # Some checks need to know the block, but a terminator cannot simply be taken back.
            if not instruction.is_terminator:
                self._core.insert(instruction, name)
            if fault := operation_fault(instruction, self.function):
                raise IRError(f"cannot build this `{instruction.opname}`: {fault}")
            return self._core.insert(instruction, name) if instruction.is_terminator else instruction
        except Exception:
            # It is among the users of its operands already.
            instruction.erase()
            raise

    def _access(self, access: kinds.MemoryAccess, volatile: bool, ordering: str, name: str) -> Instruction:
        access.volatile, access.ordering = bool(volatile), ordering
        return self._insert(access, name)

    def _call(
        self,
        opcode: int,
        callee: Value,
        arguments: Iterable[Operand],
        signature: Type | str | None,
        targets: list[Block] | None,
        name: str,
    ) -> Instruction:
        self._value(callee, None if isinstance(callee, Function) else PTR)
        if signature is None:
            if not isinstance(callee, Function):
                raise IRError(f"a call through {callee.label()} needs a `signature`")
            signature = callee.signature
        type = expect(self._type(signature), FunctionType, "the signature")
        given, count = list(arguments), len(type.parameters)
        if len(given) < count or (len(given) > count and not type.variadic):
            raise IRError(f"{callee.label()} takes {count} arguments, not {len(given)}")
        operands = [*map(self._value, given, type.parameters), *map(self._value, given[count:]), callee]
        call = Call(type, operands, opcode=opcode, successors=targets)
        if isinstance(callee, Function):
            call.set_convention(callee.convention)
        return self._insert(call, name)

    def _own(self, operand: object, type: Type | None) -> Value:
        """A live value of this function or module, and of the type if there is one."""
        if not isinstance(operand, Value):
            if type is None:
                raise IRError(f"the type of {operand!r} is not known here; use midend.constant(type, value)")
            return constant(type, operand)
        operand.check_alive()
        if isinstance(operand, Instruction | Argument) and operand.function is not self.function:
            raise IRError(
                f"{operand.label()} belongs to {operand.function.label()}, and cannot be used in "
                f"{self.function.label()}; pass it as an argument"
            )
        if isinstance(operand, Global) and operand.module is not self.function.module:
            raise IRError(f"{operand.label()} belongs to another module; declare it in this one")
        if type is not None and operand.type is not type:
            raise IRError(f"{operand.label()} has type {operand.type}, where {type} is needed; cast it first")
        return operand

    def _value(self, operand: object, type: Type | None = None) -> Value:
        value, position = self._own(operand, type), self._core.before
        # While blocks are being added or edges moved, dominance means nothing yet, and is left to the verifier.
        if position is not None and isinstance(value, Instruction) and not self.function.edit_depth:
            tree = dominators(self.function)
            if tree.is_reachable(position.block) and not tree.value_dominates(value, position):
                raise IRError(
                    f"{value.label()} does not dominate {position.label()}; build after its definition, or "
                    "bring it here through phis with SsaRepair"
                )
        return value

    def _pair(self, left: Operand, right: Operand) -> list[Value]:
        type = next((each.type for each in (left, right) if isinstance(each, Value)), None)
        return [self._value(left, type), self._value(right, type)]

    def _lane(self, index: Value | int) -> Value:
        return self._value(index, I64 if isinstance(index, int) else None)

    def _member(self, aggregate: Value, indices: Sequence[int]) -> Type:
        type = member_type(self._value(aggregate).type, list(indices))
        if type is None or not indices:
            raise IRError(f"{aggregate.type} has no member at {list(indices)}")
        return type

    def _type(self, type: Type | str) -> Type:
        return parse_type(type, self.function.module)

    def _sized(self, written: Type | str) -> Type:
        type = self._type(written)
        if not is_sized(type):
            raise IRError(f"{type} has no size, and cannot be in memory")
        return type

    def _atomic_alignment(self, type: Type) -> int:
        return self.function.layout.store_size(self._sized(type))

    def _target(self, block: Block) -> Block:
        self.block.check_can_branch_to(expect(block, Block, "a target"))
        return block

    def _targets(self, blocks: Iterable[Block]) -> list[Block]:
        return [self._target(block) for block in blocks]
