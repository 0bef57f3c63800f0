"""One row for each intrinsic that is common to all targets: its signature, its attributes and its properties.

A signature is written `result: parameter, ...`, each a pattern followed by attributes. `I`, `F`, `P`, `V` and
`A` are overloaded: any integer or float (or vector of them), pointer, vector, or type at all. They are numbered
from 0 as they appear, and their types end the intrinsic's name. `0` is the same type as overload 0, `lane0` its
lane, and `mask0` as many `i1` as it has lanes. `a+b` is a struct. Anything else is a type as it is written.
"""

from __future__ import annotations

from typing import Final, final

from midend.ir.attributes import Attribute, AttributeList, AttributeSet, attribute_set
from midend.ir.mangling import type_suffix
from midend.ir.schema.kinds import by_word
from midend.ir.types import I1, FunctionType, StructType, Type, with_scalar

_QUIET: Final = "nocallback nofree nosync nounwind willreturn"
_PURE: Final = f"{_QUIET} memory(none)"
_SPECULATABLE: Final = f"{_PURE} speculatable"
_TOTAL: Final = f"{_SPECULATABLE} nocreateundeforpoison"
_HIDDEN_STATE: Final = f"{_QUIET} memory(inaccessiblemem:readwrite)"
_VOLATILE: Final = "nocallback nofree nounwind willreturn"
_ATOMIC: Final = "nosync nounwind willreturn"
_WRITTEN: Final = "writeonly captures(none)"
_READ: Final = "readonly captures(none)"


def _constrained(names: str) -> str:
    return " ".join(["experimental.constrained." + name for name in names.split()])


# By function attributes, then by signature: the names.
_TABLE: Final[dict[str, dict[str, str]]] = {
    _TOTAL: {
        "I: 0": "bitreverse bswap ctpop",
        "I: 0, 0": "smax smin umax umin sadd.sat ssub.sat uadd.sat usub.sat clmul",
        "I: 0, 0, 0": "fshl fshr",
        "I: I, 1": "scmp ucmp",
        "I+mask0: 0, 0": "sadd.with.overflow ssub.with.overflow smul.with.overflow "
        "uadd.with.overflow usub.with.overflow umul.with.overflow",
        "F: 0": "sqrt sin cos exp exp2 exp10 log log2 log10 fabs floor ceil trunc rint nearbyint round "
        "roundeven canonicalize arithmetic.fence",
        "F: 0, 0": "pow minnum maxnum minimum maximum minimumnum maximumnum copysign",
        "F: 0, 0, 0": "fma fmuladd",
        "F: 0, I": "powi ldexp",
        "F+I: 0": "frexp",
        "F: F, metadata": "fptrunc.round",
        "I: F": "lround llround lrint llrint fptosi.sat fptoui.sat",
        "mask0: F, i32 immarg": "is.fpclass",
        "A: 0, I": "ptrmask",
    },
    _SPECULATABLE: {
        "I:": "vscale",
        "I: 0, i1 immarg": "abs ctlz cttz",
        "I: 0, 0": "sshl.sat ushl.sat",
        "I: 0, 0, i32 immarg": "smul.fix umul.fix smul.fix.sat umul.fix.sat",
        "F: 0": "tan asin acos atan sinh cosh tanh",
        "F: 0, 0": "atan2",
        "F+0: 0": "sincos sincospi modf",
        "lane0: V": "vector.reduce.add vector.reduce.mul vector.reduce.and vector.reduce.or vector.reduce.xor "
        "vector.reduce.smax vector.reduce.smin vector.reduce.umax vector.reduce.umin vector.reduce.fmax "
        "vector.reduce.fmin vector.reduce.fmaximum vector.reduce.fminimum",
        "lane0: lane0, V": "vector.reduce.fadd vector.reduce.fmul",
        "V:": "stepvector",
        "V: 0": "vector.reverse",
        "V: 0, V, i64 immarg": "vector.insert",
        "V: V, i64 immarg": "vector.extract",
        "V: 0, 0, i32 immarg": "vector.splice.left vector.splice.right",
        "V: I, 1": "get.active.lane.mask",
        "i32: I, i32 immarg, i1 immarg": "experimental.get.vector.length",
        "I: P, i1 immarg, i1 immarg, i1 immarg": "objectsize",
        "P: 0": "strip.invariant.group",
        "P nonnull: 0 nonnull": "threadlocal.address",
        "i1: ptr, metadata": "type.test public.type.test",
    },
    _PURE: {
        "void:": "donothing",
        "I: 0, 0": "expect",
        "I: 0, 0, double immarg": "expect.with.probability",
        "I: 0, 0, i32 immarg": "sdiv.fix udiv.fix sdiv.fix.sat udiv.fix.sat",
        "A: 0 returned": "ssa.copy",
        "ptr: i32 immarg": "returnaddress",
        "P: i32 immarg": "frameaddress",
        "P:": "addressofreturnaddress sponentry thread.pointer",
        "ptr: ptr, ptr, i32 immarg": "localrecover",
        "A: token, i32 immarg, i32 immarg": "experimental.gc.relocate",
        "A: token": "experimental.gc.result",
        "i16: F": "convert.to.fp16",
        "F: i16": "convert.from.fp16",
        "ptr+i1: ptr, i32, metadata": "type.checked.load type.checked.load.relative",
    },
    f"{_PURE} convergent": {
        "i1: A": "is.constant",
        "token:": "experimental.convergence.entry experimental.convergence.anchor experimental.convergence.loop",
    },
    _QUIET: {
        "void: P": "va_start va_end stackrestore",
        "void: P, 0": "va_copy",
        "P:": "stacksave",
        "I:": "get.dynamic.area.offset",
        "i64:": "readcyclecounter readsteadycounter",
        "void: ...": "localescape",
    },
    f"{_QUIET} noduplicate": {
        "void: I": "set.loop.iterations",
        "I: 0": "start.loop.iterations",
        "i1: I": "test.set.loop.iterations loop.decrement",
        "I+i1: 0": "test.start.loop.iterations",
        "I: 0, 0": "loop.decrement.reg",
    },
    _HIDDEN_STATE: {
        "void:": "sideeffect",
        "void: ...": "fake.use",
        "void: metadata": "experimental.noalias.scope.decl",
        "void: i64, i64, i32, i64": "pseudoprobe",
        "i32:": "get.rounding",
        "void: i32": "set.rounding",
        "i1 noundef: metadata": "allow.runtime.check",
        "i1 noundef: i8 immarg": "allow.ubsan.check",
    },
    f"{_HIDDEN_STATE} speculatable": {
        "P: 0": "launder.invariant.group",
        "i1 noundef:": "experimental.widenable.condition",
    },
    f"{_QUIET} memory(inaccessiblemem:write)": {"void: i1 noundef": "assume"},
    f"{_QUIET} memory(argmem:readwrite)": {
        "void: P captures(none)": "lifetime.start lifetime.end",
        f"void: ptr {_WRITTEN}, ptr readnone, ptr readnone": "init.trampoline",
        "ptr: i64 immarg, P captures(none)": "invariant.start",
        "void: ptr, i64 immarg, P captures(none)": "invariant.end",
    },
    f"{_QUIET} memory(argmem:readwrite,inaccessiblemem:readwrite)": {
        f"void: P {_READ}, i32 immarg, i32 immarg, i32 immarg": "prefetch"
    },
    f"{_QUIET} memory(argmem:read)": {
        "V: P captures(none), mask0, 0": "masked.load",
        "V: P captures(none), mask0, i32": "vp.load",
        "V: ptr captures(none), I, i1 immarg, i32 immarg, i32 immarg": "matrix.column.major.load",
        "ptr: ptr, I": "load.relative",
        "ptr: ptr": "adjust.trampoline",
    },
    f"{_QUIET} memory(argmem:write)": {
        "void: V, P captures(none), mask0": "masked.store",
        "void: V, P captures(none), mask0, i32": "vp.store",
        f"void: V, ptr {_WRITTEN}, I, i1 immarg, i32 immarg, i32 immarg": "matrix.column.major.store",
    },
    f"{_QUIET} memory(read)": {"V: V, mask0, 0": "masked.gather", "I: metadata": "read_register"},
    f"{_QUIET} memory(write)": {"void: V, V, mask0": "masked.scatter"},
    f"{_VOLATILE} memory(argmem:readwrite)": {
        f"void: P noalias {_WRITTEN}, P noalias {_READ}, I, i1 immarg": "memcpy memcpy.inline",
        f"void: P {_WRITTEN}, P {_READ}, I, i1 immarg": "memmove",
    },
    f"{_VOLATILE} memory(argmem:write)": {
        f"void: P {_WRITTEN}, i8, I, i1 immarg": "memset memset.inline",
        f"void: P {_WRITTEN}, A, I, i1 immarg": "experimental.memset.pattern",
    },
    f"{_ATOMIC} memory(argmem:readwrite)": {
        f"void: P {_WRITTEN}, P {_READ}, I, i32 immarg": "memcpy.element.unordered.atomic "
        "memmove.element.unordered.atomic"
    },
    f"{_ATOMIC} memory(argmem:write)": {
        f"void: P {_WRITTEN}, i8, I, i32 immarg": "memset.element.unordered.atomic"
    },
    f"{_HIDDEN_STATE} strictfp": {
        "F: 0, 0, metadata, metadata": _constrained("fadd fsub fmul fdiv frem pow atan2"),
        "F: 0, 0, 0, metadata, metadata": _constrained("fma fmuladd"),
        "F: 0, metadata, metadata": _constrained("sqrt sin cos tan exp exp2 log log2 log10 rint nearbyint"),
        "F: 0, metadata": _constrained("ceil floor round roundeven trunc"),
        "F: 0, 0, metadata": _constrained("maxnum minnum maximum minimum"),
        "F: F, metadata, metadata": _constrained("fptrunc"),
        "F: F, metadata": _constrained("fpext"),
        "F: I, metadata, metadata": _constrained("sitofp uitofp"),
        "I: F, metadata": _constrained("fptosi fptoui lround llround"),
        "mask0: F, 0, metadata, metadata": _constrained("fcmp fcmps"),
    },
    "cold noreturn nounwind memory(inaccessiblemem:write)": {"void:": "trap", "void: i8 immarg": "ubsantrap"},
    "nounwind memory(none)": {"i32: P": "eh.typeid.for"},
    "nounwind": {"void:": "debugtrap"},
    "": {"void: i1, ...": "experimental.guard", "A: ...": "experimental.deoptimize"},
}

_LANE_WISE: Final = 1 << 0
_COMMUTATIVE: Final = 1 << 1
_NOTE: Final = 1 << 2
_LIFETIME: Final = 1 << 3
_BLOCK_OPERATION: Final = 1 << 4
_ATOMIC_BLOCK_OPERATION: Final = 1 << 5
_DELETABLE: Final = 1 << 6
_SAME_ADDRESS: Final = 1 << 7
_SAME_OBJECT: Final = 1 << 8
_EXPOSES_FRAME: Final = 1 << 9
_NEEDS_OWN_FRAME: Final = 1 << 10
_SUSPENDS: Final = 1 << 11
_MASKED: Final = 1 << 12
_RETURNS_TWICE: Final = 1 << 13
_ONLY_OBSERVES: Final = 1 << 14

_EXTREMES: Final = "smax smin umax umin minnum maxnum minimum maximum minimumnum maximumnum"
_FIXED_POINT: Final = "smul.fix umul.fix smul.fix.sat umul.fix.sat"
# A name here that `_TABLE` lacks has no signature, and stays pinned.
_PROPERTIES: Final = by_word(
    {
        _LANE_WISE: f"""{_EXTREMES} {_FIXED_POINT} bitreverse bswap ctpop abs ctlz cttz sadd.sat ssub.sat uadd.sat
            usub.sat sshl.sat ushl.sat clmul fshl fshr scmp ucmp sqrt sin cos tan asin acos atan sinh cosh tanh atan2
            exp exp2 exp10 log log2 log10 fabs floor ceil trunc rint nearbyint round roundeven canonicalize pow powi
            ldexp copysign fma fmuladd lround llround lrint llrint fptosi.sat fptoui.sat is.fpclass
            sadd.with.overflow ssub.with.overflow smul.with.overflow uadd.with.overflow usub.with.overflow
            umul.with.overflow""",
        _COMMUTATIVE: f"""{_EXTREMES} {_FIXED_POINT} sadd.sat uadd.sat sadd.with.overflow uadd.with.overflow
            smul.with.overflow umul.with.overflow fma fmuladd""",
        _NOTE: "assume experimental.noalias.scope.decl pseudoprobe",
        _LIFETIME: "lifetime.start lifetime.end",
        _BLOCK_OPERATION: "memcpy memmove memset memcpy.inline memset.inline",
        _ATOMIC_BLOCK_OPERATION: """memcpy.element.unordered.atomic memmove.element.unordered.atomic
            memset.element.unordered.atomic""",
        _DELETABLE: "stacksave launder.invariant.group allow.runtime.check allow.ubsan.check",
        _SAME_ADDRESS: "launder.invariant.group strip.invariant.group",
        _SAME_OBJECT: "ptrmask threadlocal.address",
        _EXPOSES_FRAME: "va_start frameaddress stacksave stackaddress addressofreturnaddress sponentry localaddress",
        _NEEDS_OWN_FRAME: """va_start localescape icall.branch.funnel experimental.deoptimize experimental.guard gcroot
            experimental.gc.statepoint""",
        _SUSPENDS: "coro.suspend coro.suspend.retcon coro.suspend.async",
        _MASKED: "masked.load masked.store masked.gather masked.scatter",
        _RETURNS_TWICE: "eh.sjlj.setjmp",
        _ONLY_OBSERVES: "invariant.start experimental.guard",
    }
)
# Beside those marked `immarg`, the operands that stay scalar when a call is widened.
_SCALAR_OPERANDS: Final = {"powi": 1}
# The intrinsics of these targets do not care which threads run them together, and mean what their declarations say.
_PROCESSORS: Final = (
    "x86.",
    "aarch64.",
    "arm.",
    "ppc.",
    "riscv.",
    "s390.",
    "mips.",
    "loongarch.",
    "hexagon.",
    "wasm.",
)
_OVERLOADS: Final = ("I", "F", "P", "V", "A")


def _attributes(words: list[str]) -> AttributeSet:
    attributes: list[Attribute] = []
    for word in words:
        name, _, argument = word.partition("(")
        attributes.append(Attribute(name, argument[:-1].replace(":", ": ").replace(",", ", ")))
    return attribute_set(attributes)


@final
class Intrinsic:
    """One row. With no signature, it stands for an intrinsic that we do not know, or for a function that is none."""

    def __init__(self, stem: str, signature: str, attributes: str) -> None:
        self.stem = stem
        self.is_known = bool(signature)
        signature = signature or "void:"
        result, _, rest = signature.partition(":")
        self.variadic = rest.endswith("...")
        parameters = [each.split() for each in rest.removesuffix("...").split(",") if each.strip()]
        self.results = result.split()[0].split("+")
        self.parameters = [words[0] for words in parameters]
        self.attributes = AttributeList(
            _attributes(attributes.split()),
            _attributes(result.split()[1:]),
            [_attributes(words[1:]) for words in parameters],
        )

        properties = _PROPERTIES.get(stem, 0)
        # On vectors it works on each lane alone. `scalar_operands` keep their type, and must be the same in all lanes.
        self.is_lane_wise = properties & _LANE_WISE != 0
        self.scalar_operands = [
            index
            for index, words in enumerate(parameters)
            if "immarg" in words or _SCALAR_OPERANDS.get(stem) == index
        ]
        # `add` for `vector.reduce.add`; else empty.
        self.reduces = stem.removeprefix("vector.reduce.") if stem.startswith("vector.reduce.") else ""
        # It accesses memory only in the lanes that its mask enables.
        self.is_masked = properties & _MASKED != 0
        # In its first two operands.
        self.is_commutative = properties & _COMMUTATIVE != 0
        # It only states a fact. It writes memory on paper, to keep its place, and may go with the code around it.
        self.is_note = properties & _NOTE != 0
        self.is_lifetime = properties & _LIFETIME != 0
        # It makes no machine code.
        self.is_marker = self.is_note or self.is_lifetime
        # A `memset`, `memcpy` or `memmove`. The last operand of a plain one says whether it is volatile.
        self.is_plain_block_operation = properties & _BLOCK_OPERATION != 0
        self.is_block_operation = properties & (_BLOCK_OPERATION | _ATOMIC_BLOCK_OPERATION) != 0
        # It may go if its value is unused, whatever its attributes say.
        self.is_deletable = properties & _DELETABLE != 0
        # Its result is its first operand by another name; or points into the same object.
        self.keeps_address = properties & _SAME_ADDRESS != 0
        self.keeps_object = properties & (_SAME_ADDRESS | _SAME_OBJECT) != 0
        # It gives a way into the frame; it means something else once its function is inlined.
        self.exposes_frame = properties & _EXPOSES_FRAME != 0
        self.needs_own_frame = properties & _NEEDS_OWN_FRAME != 0
        # The function returns here for a while, and its caller runs on.
        self.suspends = properties & _SUSPENDS != 0
        self.returns_twice = properties & _RETURNS_TWICE != 0
        # It writes memory on paper only, but must see every earlier write.
        self.only_observes = properties & _ONLY_OBSERVES != 0
        self._is_of_processor = stem.startswith(_PROCESSORS)

    def is_pinned(self, declared: AttributeSet) -> bool:
        """Whether we cannot tell what it does. LLVM gives an intrinsic its attributes, whatever the text says."""
        if self.is_known or not self.stem or declared.speculatable:
            return False
        return not (self._is_of_processor and declared.nounwind)

    def overloads(self, signature: FunctionType) -> list[Type] | None:
        """The types that a signature gives to the overloads; None if it does not fit."""
        results = [signature.result]
        if len(self.results) > 1 and isinstance(signature.result, StructType):
            results = signature.result.elements
        if len(results) != len(self.results) or len(signature.parameters) != len(self.parameters):
            return None
        pairs = list(zip(self.results + self.parameters, results + signature.parameters))
        overloads = [type for pattern, type in pairs if pattern in _OVERLOADS]
        for pattern, type in pairs:
            if not _fits(pattern, type, overloads):
                return None
        return overloads if signature.variadic == self.variadic else None

    def full_name(self, overloads: list[Type]) -> str:
        return ".".join(["llvm", self.stem] + [type_suffix(type) for type in overloads])


def _fits(pattern: str, type: Type, overloads: list[Type]) -> bool:
    if pattern == "I":
        return type.scalar.is_int
    if pattern == "F":
        return type.scalar.is_float
    if pattern == "P":
        return type.is_pointer
    if pattern == "V":
        return type.is_vector
    if pattern.isdigit():
        return type is overloads[int(pattern)]
    if pattern.startswith("lane"):
        return type is overloads[int(pattern[4:])].scalar
    if pattern.startswith("mask"):
        return type is with_scalar(overloads[int(pattern[4:])], I1)
    return pattern == "A" or pattern == type.text


_ROWS: Final[dict[str, tuple[str, str]]] = {
    stem: (signature, attributes)
    for attributes, group in _TABLE.items()
    for signature, stems in group.items()
    for stem in stems.split()
}
NO_INTRINSIC: Final = Intrinsic("", "", "")
_PARSED: Final[dict[str, Intrinsic]] = {"": NO_INTRINSIC}


def intrinsic_row(stem: str) -> Intrinsic:
    found = _PARSED.get(stem)
    if found is None:
        signature, attributes = _ROWS.get(stem, ("", ""))
        found = _PARSED[stem] = Intrinsic(stem, signature, attributes)
    return found


def find_intrinsic(stem: str) -> Intrinsic | None:
    """The row for a name such as `memcpy`, if we know its signature."""
    return intrinsic_row(stem) if stem in _ROWS else None


def intrinsic_attributes(stem: str, signature: FunctionType) -> AttributeList | None:
    """The attributes that LLVM gives to the intrinsic; None if it is unknown or has another signature."""
    found = find_intrinsic(stem)
    return None if found is None or found.overloads(signature) is None else found.attributes
