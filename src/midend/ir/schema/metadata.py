"""One row for each kind of attachment, loop property and operand bundle.

Use as `from midend.ir.schema import metadata as md`. A copy of an instruction keeps every attachment, though a copied
declaration gets new scopes. When two instructions are merged, an attachment stays only if both have it.
"""

from __future__ import annotations

from typing import Final, final

from midend.ir.schema.kinds import ABI, HINT, MEANING, POISON, UNDEFINED, by_word
from midend.ir.schema.payloads import ANY_ACCESS, ANY_READ

ACCESS_GROUP: Final = "llvm.access.group"
ALIAS_SCOPE: Final = "alias.scope"
ALIGN: Final = "align"
ASSIGN_ID: Final = "DIAssignID"
CALLBACK: Final = "callback"
CALLEES: Final = "callees"
DEBUG: Final = "dbg"
DEREFERENCEABLE: Final = "dereferenceable"
FPMATH: Final = "fpmath"
INVARIANT_GROUP: Final = "invariant.group"
INVARIANT_LOAD: Final = "invariant.load"
LOOP: Final = "llvm.loop"
NOALIAS: Final = "noalias"
NONNULL: Final = "nonnull"
NONTEMPORAL: Final = "nontemporal"
NOUNDEF: Final = "noundef"
PROFILE: Final = "prof"
RANGE: Final = "range"
TBAA: Final = "tbaa"
UNPREDICTABLE: Final = "unpredictable"

# Traits. `keep_metadata` and `drop_metadata` select by them.
# It still holds where its instruction did not run before.
SPECULATED: Final = 1 << 0
# It still holds when the instruction runs earlier or later on the same paths, maybe in another iteration's place.
MOVED: Final = 1 << 1
# It still holds for an access of the same bytes as another type.
RETYPED: Final = 1 << 2
# It still holds for an access of some of the bytes, or for a load or a store that does a block operation's work.
NARROWED: Final = 1 << 3
# It holds for a vector instruction if every lane has it.
WIDENED: Final = 1 << 4
# A breach makes the value poison.
GIVES_POISON: Final = 1 << 5
# It relates accesses within one run of a scope's declaration, or of the function.
SCOPED: Final = 1 << 6
# It says which accesses may overlap.
ALIASING: Final = 1 << 7
# It says how a branch or a select tends to go.
ABOUT_CHOICE: Final = 1 << 8
# The code generator needs it, so its instruction is pinned. So is one that has an attachment with no row.
PINS: Final = 1 << 9
# Speaks of the pointer and the value that is loaded or stored, and not of the bytes.
ABOUT_VALUES: Final = 1 << 10

_TABLE: Final[dict[int, str]] = {
    HINT: """dbg DIAssignID annotation prof unpredictable srcloc nontemporal make.implicit irr_loop callees memprof
        callsite heapallocsite nosanitize pcsections section_prefix inline_history callee_type alloc_token
        coro.outside.frame clang.arc.no_objc_arc_exceptions clang.imprecise_release amdgpu.noclobber amdgpu.uniform""",
    POISON: "range nonnull align nofpclass",
    UNDEFINED: """noundef dereferenceable dereferenceable_or_null tbaa tbaa.struct alias.scope noalias
        noalias.addrspace invariant.load invariant.group llvm.access.group llvm.mem.parallel_loop_access llvm.loop
        captures nofree absolute_symbol callback amdgpu.no.fine.grained.memory amdgpu.no.remote.memory""",
    ABI: """associated type vcall_visibility kcfi_type func_sanitize exclude implicit.ref llvm.preserve.access.index
        mmra""",
    MEANING: "fpmath",
}
_TRAITS: Final = by_word(
    {
        SPECULATED: "fpmath llvm.loop",
        MOVED: "tbaa tbaa.struct noundef invariant.load invariant.group",
        RETYPED: """tbaa alias.scope noalias noalias.addrspace invariant.load llvm.access.group
            llvm.mem.parallel_loop_access nontemporal nosanitize annotation""",
        NARROWED: "alias.scope noalias noalias.addrspace llvm.access.group nosanitize",
        WIDENED: """tbaa alias.scope noalias noalias.addrspace invariant.load llvm.access.group nontemporal fpmath
            nosanitize""",
        SCOPED: "alias.scope noalias",
        ALIASING: "tbaa tbaa.struct alias.scope noalias",
        ABOUT_CHOICE: "prof unpredictable",
        ABOUT_VALUES: "captures invariant.group",
    }
)


@final
class MetadataRow:
    def __init__(self, name: str, fact: int, traits: int) -> None:
        self.name = name
        self.fact = fact
        if fact == POISON:
            traits |= SPECULATED | GIVES_POISON
        elif fact == HINT:
            traits |= SPECULATED
        elif fact == ABI:
            traits |= PINS
        self.traits = traits | MOVED if traits & SPECULATED else traits


ROWS: Final[dict[str, MetadataRow]] = {
    name: MetadataRow(name, fact, _TRAITS.get(name, 0))
    for fact, names in _TABLE.items()
    for name in names.split()
}
NO_ROW: Final = MetadataRow("", MEANING, PINS)


def metadata_row(name: str) -> MetadataRow:
    return ROWS.get(name, NO_ROW)


# What follows a loop property's name.
NOTHING: Final = 0
BOOLEAN: Final = 1
NUMBER: Final = 2
NODES: Final = 3

MUST_PROGRESS: Final = "mustprogress"
PARALLEL_ACCESSES: Final = "parallel_accesses"
LOOP_PREFIX: Final = "llvm.loop."

_LOOP_TABLE: Final[dict[int, str]] = {
    NOTHING: """mustprogress disable_nonforced unroll.disable unroll.enable unroll.full unroll.runtime.disable
        unroll_and_jam.disable unroll_and_jam.enable licm_versioning.disable licm.disable unswitch.partial.disable
        unswitch.nontrivial.disable unswitch.injection.disable""",
    BOOLEAN: """vectorize.enable vectorize.predicate.enable vectorize.scalable.enable distribute.enable
        interchange.enable pipeline.disable""",
    NUMBER: """vectorize.width interleave.count isvectorized unroll.count unroll_and_jam.count peeled.count
        estimated_trip_count pipeline.initiationinterval align""",
    NODES: """parallel_accesses vectorize.followup_vectorized vectorize.followup_epilogue vectorize.followup_all
        unroll.followup_all unroll.followup_unrolled unroll.followup_remainder unroll_and_jam.followup_outer
        unroll_and_jam.followup_inner unroll_and_jam.followup_remainder_outer unroll_and_jam.followup_remainder_inner
        unroll_and_jam.followup_all distribute.followup_coincident distribute.followup_sequential
        distribute.followup_fallback distribute.followup_all""",
}


@final
class LoopPropertyRow:
    """`name` lacks the `llvm.loop.`. A promise speaks of one source loop: a copy keeps it, and no other loop may."""

    def __init__(self, name: str, payload: int) -> None:
        self.name = name
        self.payload = payload
        self.fact = UNDEFINED if name == MUST_PROGRESS or name == PARALLEL_ACCESSES else HINT
        # The transformation that it asks for or forbids, which drops the whole family once it is done.
        self.family = name.partition(".")[0]


LOOP_PROPERTIES: Final[dict[str, LoopPropertyRow]] = {
    name: LoopPropertyRow(name, payload) for payload, names in _LOOP_TABLE.items() for name in names.split()
}


def loop_property_row(name: str) -> LoopPropertyRow | None:
    return LOOP_PROPERTIES.get(name.removeprefix(LOOP_PREFIX).removeprefix("llvm."))


@final
class BundleRow:
    def __init__(self, access: int, inlinable: bool) -> None:
        # What the call may do to memory, whatever its callee says.
        self.access = access
        self.inlinable = inlinable


BUNDLES: Final[dict[str, BundleRow]] = {
    "ptrauth": BundleRow(0, False),
    "kcfi": BundleRow(0, True),
    "convergencectrl": BundleRow(0, False),
    "deopt": BundleRow(ANY_READ, True),
    "funclet": BundleRow(ANY_READ, True),
}
_OTHER_BUNDLE: Final = BundleRow(ANY_ACCESS, False)


def bundle_row(tag: str) -> BundleRow:
    return BUNDLES.get(tag, _OTHER_BUNDLE)
