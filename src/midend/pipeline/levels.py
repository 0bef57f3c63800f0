"""The standard pipelines, as one table. Each row is a pass and the levels that run it."""

from __future__ import annotations

from typing import Final

LEVELS: Final = ("O0", "O1", "O2", "O3", "Os", "Oz")

_ALL: Final = "123sz"
_FULL: Final = "23sz"
_FAST: Final = "23"

# Dead functions go first, so that no time is spent on them.
_PREPARE: Final = [
    ("globaldce", _ALL),
    ("inferattrs", _ALL),
]
_CLEAN_UP: Final = [
    ("lower-expect", _ALL),
    ("sroa", _ALL),
    ("simplifycfg", _ALL),
]
_ACROSS_FUNCTIONS: Final = [
    ("always-inline", "0" + _ALL),
    ("ipsccp", _ALL),
    ("globalopt", _ALL),
    ("deadargelim", _ALL),
]
# Bottom-up over the call graph: a function is tidied, so that its size is known, before it is inlined.
_INLINE: Final = [
    ("inline", "12sz"),
    ("inline<threshold=250>", "3"),
]
_TIDY: Final = [
    ("sroa", _ALL),
    ("early-cse", _ALL),
    ("simplifycfg", _ALL),
    ("instcombine", _ALL),
    ("tailcallelim", _FULL),
]
# The costly passes wait until inlining is over, so they see each instruction once, and not once for each caller
# above it. -O3 also runs them before a function is inlined.
_OPTIMIZE: Final = [
    ("jump-threading", _FULL),
    ("correlated-propagation", _FULL),
    ("simplifycfg", _ALL),
    ("reassociate", _ALL),
    ("loop-rotate", "123s"),
    ("licm", _ALL),
    ("simple-loop-unswitch", "12sz"),
    ("simple-loop-unswitch<nontrivial>", "3"),
    ("loop-idiom", _ALL),
    ("indvars", _ALL),
    ("loop-deletion", _ALL),
    ("loop-unroll-full", "12"),
    ("loop-unroll-full<O3>", "3"),
    ("sroa", _ALL),
    ("gvn", _FULL),
    ("bdce", "3"),
    ("instcombine", _ALL),
    ("memcpyopt", _ALL),
    ("dse", _ALL),
    ("licm", _FULL),
    ("adce", _ALL),
    ("simplifycfg<hoist-common-insts;sink-common-insts;switch-range-to-icmp>", _ALL),
    ("instcombine", _ALL),
]
_SHRINK: Final = [
    ("deadargelim", _ALL),
    ("globalopt", _ALL),
    ("elim-avail-extern", _ALL),
    ("globaldce", _ALL),
]
# What would hide a function's meaning from the other passes comes last.
_FINISH: Final = [
    ("lower-constant-intrinsics", _ALL),
    ("loop-rotate", _FAST),
    ("loop-unroll", "2"),
    ("loop-unroll<O3>", "3"),
    ("simplifycfg<switch-to-lookup;switch-range-to-icmp;no-keep-loops>", _ALL),
    ("instcombine", _ALL),
]


def standard_pipeline(level: str) -> str:
    def rows(table: list[tuple[str, str]]) -> str:
        return ",".join(name for name, levels in table if level[1] in levels)

    if level == "O0":
        return rows(_ACROSS_FUNCTIONS)
    early = _TIDY + _OPTIMIZE if level == "O3" else _TIDY
    return (
        f"{rows(_PREPARE)},function({rows(_CLEAN_UP)}),{rows(_ACROSS_FUNCTIONS)},"
        f"cgscc({rows(_INLINE)},function({rows(early)}),function-attrs),"
        f"{rows(_SHRINK)},function({rows(_OPTIMIZE + _FINISH)}),globaldce"
    )
