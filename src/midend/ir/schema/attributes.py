"""One row for each attribute. Use as `from midend.ir.schema import attributes as attr`.

To ask about an attribute, read a field of its `AttributeSet`. The names here serve to add and remove one. A string
attribute's name keeps its quotes.
"""

from __future__ import annotations

from typing import Final, final

from midend.ir.schema.kinds import ABI, HINT, MEANING, POISON, UNDEFINED, by_word

ALIGN: Final = "align"
ALLOCKIND: Final = "allockind"
ALLOCPTR: Final = "allocptr"
ALLOCSIZE: Final = "allocsize"
ALLOC_FAMILY: Final = '"alloc-family"'
CAPTURES: Final = "captures"
DEREFERENCEABLE: Final = "dereferenceable"
INITIALIZES: Final = "initializes"
MEMORY: Final = "memory"
MUSTPROGRESS: Final = "mustprogress"
NOALIAS: Final = "noalias"
NOFREE: Final = "nofree"
NONNULL: Final = "nonnull"
NORECURSE: Final = "norecurse"
NORETURN: Final = "noreturn"
NOSYNC: Final = "nosync"
NOUNDEF: Final = "noundef"
NOUNWIND: Final = "nounwind"
RANGE: Final = "range"
READNONE: Final = "readnone"
READONLY: Final = "readonly"
RETURNED: Final = "returned"
SIGNEXT: Final = "signext"
STRICTFP: Final = "strictfp"
WILLRETURN: Final = "willreturn"
WRITABLE: Final = "writable"
WRITEONLY: Final = "writeonly"
VECTOR_WIDTH: Final = '"min-legal-vector-width"'
# From the weakest to the strongest.
STACK_PROTECTORS: Final = ["ssp", "sspstrong", "sspreq"]

# Where it may stand.
FUNCTION: Final = 1
PARAMETER: Final = 2
RESULT: Final = 4

# Traits. `AttributeSet.traits` is the union of those of its members, and `without_trait` removes by them.
# A call is still right without it, so two calls that differ in it may be merged.
DROPPABLE: Final = 1 << 0
# A breach makes the value poison.
GIVES_POISON: Final = 1 << 1
# It makes a bad value undefined behaviour, so it goes when a call is speculated or gets another operand.
DEMANDS_VALUE: Final = 1 << 2
# It speaks of the value alone, and not of what the callee does with it.
ABOUT_VALUE: Final = 1 << 3
# It speaks of how many bytes lie at a pointer, so it goes when a call is narrowed to part of them.
ABOUT_EXTENT: Final = 1 << 4
# It tells accesses apart by which pointer they are based on, so it may break when one is replaced by an equal one.
ABOUT_PROVENANCE: Final = 1 << 5
# The callee gets memory that the call sets up, and not the pointer that is passed.
PASSES_MEMORY: Final = 1 << 6
# The argument must be the very slot or register that the front end chose.
BINDS_ARGUMENT: Final = 1 << 7
# The parameter means something to the convention, so it stays even if it is unused.
KEEPS_PARAMETER: Final = 1 << 8
# Its type says how many bytes may be read at the pointer.
SIZES_POINTEE: Final = 1 << 9
# A sanitizer that would report an access that the source did not make.
CHECKS_ACCESSES: Final = 1 << 10
# A call that has it is not copied onto paths that branch apart.
FORBIDS_COPIES: Final = 1 << 11
# The body is not all that runs, so it is neither inlined nor summarized, and its signature stays.
HIDES_BODY: Final = 1 << 12
# When inlining: both functions must agree, unless the call is `alwaysinline`; the caller keeps it only if the callee
# has it too; the caller gains it; a callee that has it sets up state of its own, and is never inlined.
MUST_MATCH: Final = 1 << 13
BOTH_MUST_PROMISE: Final = 1 << 14
SPREADS_TO_CALLER: Final = 1 << 15
OWNS_STATE: Final = 1 << 16
# The attribute has no row.
UNKNOWN: Final = 1 << 17
# What the value's type must be, and how often it may stand in one list.
NEEDS_INTEGER: Final = 1 << 18
NEEDS_POINTER: Final = 1 << 19
AT_MOST_ONCE: Final = 1 << 20
TAKES_TYPE: Final = 1 << 21
# Vector code may not be brought into the function.
FORBIDS_VECTORS: Final = 1 << 22
# It names parameters by their positions, so the signature stays.
NAMES_PARAMETERS: Final = 1 << 23

_FLOAT_LICENCES: Final = """ "no-infs-fp-math" "no-nans-fp-math" "no-signed-zeros-fp-math" "unsafe-fp-math"
    "approx-func-fp-math" "less-precise-fpmad" """
_SME_MODES: Final = '"aarch64_pstate_sm_enabled" "aarch64_pstate_sm_compatible" "aarch64_pstate_sm_body"'
_SME_SHARING: Final = """ "aarch64_in_za" "aarch64_out_za" "aarch64_inout_za" "aarch64_preserves_za" "aarch64_in_zt0"
    "aarch64_out_zt0" "aarch64_inout_zt0" "aarch64_preserves_zt0" "aarch64_za_state_agnostic" """
_SME_OWNING: Final = '"aarch64_new_za" "aarch64_new_zt0"'
_SANITIZERS: Final = "sanitize_address sanitize_hwaddress sanitize_memtag sanitize_thread"

# The places, the kind of fact, and the names. A string attribute's name that ends in `*` stands for a family.
_TABLE: Final[list[tuple[int, int, str]]] = [
    (
        FUNCTION,
        HINT,
        """alwaysinline cold coro_elide_safe hot inlinehint minsize nodivergencesource noinline nomerge nonlazybind
        noprofile optdebug optforfuzzing optnone optsize skipprofile
        "tune-cpu" "prefer-vector-width" "no-trapping-math" "no-jump-tables" "no-inline-line-tables"
        "disable-tail-calls" "warn-stack-size" "reciprocal-estimates" "use-sample-profile" "profile-sample-accurate"
        "sample-profile-suffix-elision-policy" "function-inline-*" "inline-remark" "vector-function-abi-variant"
        "alloc-variant-zeroed" "modular-format" "uniform-work-group-size" "prefer-vector-*" "loop-*" "polly*"
        "no-frame-pointer-elim*" "correctly-rounded-divide-sqrt-fp-math" "trap-func-name" "split-stack-*"
        "clang.arc.*" "kernel" "nvvm.*" "omp_target_*" "ompx_*" "llvm.assume" "zero-call-used-regs" """,
    ),
    (
        FUNCTION,
        UNDEFINED,
        """argmemonly inaccessiblemem_or_argmemonly inaccessiblememonly memory mustprogress nocallback
        nocreateundeforpoison norecurse noreturn nosync nounwind speculatable willreturn""",
    ),
    (
        FUNCTION,
        ABI,
        f"""disable_sanitizer_instrumentation fn_ret_thunk_extern hybrid_patchable jumptable naked nocf_check
        noimplicitfloat noredzone nosanitize_bounds nosanitize_coverage safestack sanitize_alloc_token sanitize_memory
        sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_type shadowcallstack
        speculative_load_hardening ssp sspreq sspstrong uwtable {_SANITIZERS} {_SME_MODES} {_SME_SHARING} {_SME_OWNING}
        "target-cpu" "target-features" "target-abi" "min-legal-vector-width" "frame-pointer" "use-soft-float"
        "stack-protector-*" "probe-stack" "stack-probe-size" "no-stack-arg-probe" "stackrealign" "no-realign-stack"
        "split-stack" "backchain" "packed-stack" "sign-return-address" "sign-return-address-key"
        "branch-target-enforcement" "branch-protection-pauth-lr" "guarded-control-stack" "ptrauth-*"
        "aarch64-jump-table-hardening" "patchable-function*" "fentry-call" "mnop-mcount" "mrecord-mcount"
        "instrument-function-*" "function-instrument" "xray-*" "indirect-tls-seg-refs" "interrupt" "signal"
        "no_caller_saved_registers" "no_callee_saved_registers" "cmse_nonsecure_*" "wasm-*" "amdgpu-*" "fmv-features"
        "implicit-section-name" "bss-section" "data-section" "rodata-section" "relro-section" "guard_nocf" "thunk"
        "dontcall-error" "dontcall-warn" "gc-leaf-function" "statepoint-*" "deopt-lowering" "long-call" "short-call"
        "mips16" "nomips16" "micromips" "nomicromips" "save-reg-params" "sanitize_thread_no_checking_at_run_time" """,
    ),
    (
        FUNCTION,
        MEANING,
        f"""allockind allocsize builtin convergent coro_only_destroy_when_complete nobuiltin noduplicate
        null_pointer_is_valid presplitcoroutine returns_twice strictfp vscale_range {_FLOAT_LICENCES}
        "alloc-family" "denormal-fp-math" "denormal-fp-math-f32" "no-builtins" "no-builtin-*" """,
    ),
    (PARAMETER, UNDEFINED, "captures dead_on_return dead_on_unwind initializes nocapture returned writable"),
    (PARAMETER, ABI, "byref byval elementtype immarg inalloca nest sret swiftasync swifterror swiftself"),
    (PARAMETER, MEANING, "allocalign allocptr"),
    (FUNCTION | PARAMETER, UNDEFINED, "nofree readnone readonly writeonly"),
    (FUNCTION | PARAMETER, ABI, "preallocated"),
    (PARAMETER | RESULT, POISON, "nofpclass nonnull range"),
    (PARAMETER | RESULT, UNDEFINED, "dereferenceable dereferenceable_or_null noalias noundef"),
    (PARAMETER | RESULT, ABI, "inreg noext signext zeroext"),
    (FUNCTION | PARAMETER | RESULT, POISON, "align"),
    (FUNCTION | PARAMETER | RESULT, ABI, "alignstack"),
]

_TRAITS: Final = by_word(
    {
        DROPPABLE: "cold hot",
        DEMANDS_VALUE: "noundef dereferenceable dereferenceable_or_null",
        ABOUT_VALUE: "align dereferenceable dereferenceable_or_null nofpclass nonnull noundef range",
        ABOUT_EXTENT: "dereferenceable dereferenceable_or_null initializes",
        ABOUT_PROVENANCE: "noalias readnone readonly writeonly captures",
        PASSES_MEMORY: "byval inalloca preallocated",
        BINDS_ARGUMENT: "inalloca preallocated swifterror",
        KEEPS_PARAMETER: "byval inalloca preallocated swifterror swiftself swiftasync nest",
        SIZES_POINTEE: "byval byref sret inalloca",
        CHECKS_ACCESSES: _SANITIZERS,
        FORBIDS_COPIES: "convergent noduplicate",
        HIDES_BODY: "naked presplitcoroutine",
        MUST_MATCH: f"""{_SANITIZERS} sanitize_memory sanitize_type safestack shadowcallstack strictfp
            "denormal-fp-math" "denormal-fp-math-f32" "use-soft-float" "sign-return-address" {_SME_MODES}
            {_SME_SHARING}""",
        BOTH_MUST_PROMISE: _FLOAT_LICENCES,
        SPREADS_TO_CALLER: """noimplicitfloat null_pointer_is_valid speculative_load_hardening strictfp "no-jump-tables"
            "probe-stack" "stack-probe-size" """,
        OWNS_STATE: _SME_OWNING,
        FORBIDS_VECTORS: f"noimplicitfloat {_SME_MODES}",
        NAMES_PARAMETERS: 'allocsize allockind "modular-format"',
        NEEDS_INTEGER: "signext zeroext allocalign",
        NEEDS_POINTER: """noalias captures readnone readonly writeonly dereferenceable dereferenceable_or_null writable
            nest dead_on_unwind dead_on_return initializes swifterror preallocated inalloca byval sret byref
            elementtype allocptr""",
        AT_MOST_ONCE: "nest returned sret swiftself swiftasync swifterror",
        TAKES_TYPE: "byval byref sret inalloca preallocated elementtype",
    }
)


@final
class AttributeRow:
    def __init__(self, name: str, places: int, fact: int, traits: int) -> None:
        self.name = name
        self.places = places
        self.fact = fact
        if fact == POISON:
            traits |= DROPPABLE | GIVES_POISON
        self.traits = traits | DROPPABLE if fact == UNDEFINED else traits
        self.is_string = name.startswith('"')


ROWS: Final[dict[str, AttributeRow]] = {
    name: AttributeRow(name, places, fact, _TRAITS.get(name, 0))
    for places, fact, names in _TABLE
    for name in names.split()
}
_FAMILIES: Final = [row for row in ROWS.values() if row.name.endswith('*"')]
NO_ROW: Final = AttributeRow("", FUNCTION | PARAMETER | RESULT, MEANING, UNKNOWN)


def attribute_row(name: str) -> AttributeRow:
    """The row of an attribute or of its family; else `NO_ROW`, which pins the calls that it speaks of."""
    found = ROWS.get(name)
    if found is None:
        for family in _FAMILIES:
            if name.startswith(family.name[:-2]):
                return family
        return NO_ROW
    return found
