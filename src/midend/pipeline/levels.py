"""The standard pipelines, as one table. Each row is a pass and the levels that run it, or an extension point."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from midend.support.errors import MidendError

LEVELS: Final = ("O0", "O1", "O2", "O3", "Os", "Oz")

_ALL: Final = "123sz"
_FULL: Final = "23sz"
_FAST: Final = "23"

# Dead functions go first, so that no time is spent on them.
_PREPARE: Final = [
    ("@pipeline-start", "0" + _ALL),
    ("globaldce", _ALL),
    ("inferattrs", _ALL),
]
_CLEAN_UP: Final = [
    ("lower-expect", _ALL),
    ("sroa", _ALL),
    ("simplifycfg", _ALL),
]
_ACROSS_FUNCTIONS: Final = [
    ("@pipeline-early-simplification", "0" + _ALL),
    ("always-inline", "0" + _ALL),
    ("ipsccp", _ALL),
    ("called-value-propagation", _FAST),
    ("function-specialization", _FAST),
    ("globalopt", _ALL),
    ("deadargelim", _ALL),
]
# Bottom-up over the call graph: a function is tidied, so that its size is known, before it is inlined.
_INLINE: Final = [
    ("inline", "12sz"),
    ("inline<threshold=250;hot-threshold=525>", "3"),
]
_TIDY: Final = [
    ("sroa", _ALL),
    ("early-cse", _ALL),
    ("simplifycfg", _ALL),
    ("instcombine", _ALL),
    ("@peephole", _ALL),
    ("tailcallelim", _FULL),
]
_SUMMARIZE: Final = [
    ("function-attrs", _ALL),
    ("@cgscc-optimizer-late", _ALL),
]
# The costly passes wait until inlining is over, so they see each instruction once, and not once for each caller
# above it. -O3 also runs them before a function is inlined.
_OPTIMIZE: Final = [
    ("jump-threading", _FULL),
    ("correlated-propagation", _FULL),
    ("simplifycfg", _ALL),
    ("aggressive-instcombine", _FULL),
    ("constraint-elimination", "3"),
    ("reassociate", _ALL),
    ("loop-rotate", "123s"),
    ("licm", _ALL),
    ("simple-loop-unswitch", "12sz"),
    ("simple-loop-unswitch<nontrivial>", "3"),
    ("loop-idiom", _ALL),
    ("indvars", _ALL),
    ("@late-loop-optimizations", _ALL),
    ("loop-deletion", _ALL),
    ("loop-unroll-full", "12"),
    ("loop-unroll-full<O3>", "3"),
    ("@loop-optimizer-end", _ALL),
    ("sroa", _ALL),
    ("mldst-motion", "3"),
    ("gvn<no-rotate-loads;no-revisit>", "2sz"),
    ("gvn<no-rotate-loads>", "3"),
    ("bdce", "3"),
    ("instcombine", _ALL),
    ("@peephole", _ALL),
    ("memcpyopt", _ALL),
    ("dse", _ALL),
    ("licm", _FULL),
    ("adce", _ALL),
    ("@scalar-optimizer-late", _ALL),
    ("simplifycfg<hoist-common-insts;sink-common-insts;switch-range-to-icmp>", _ALL),
    ("instcombine", _ALL),
    ("@peephole", _ALL),
]
_SHRINK: Final = [
    ("argpromotion", _FAST),
    ("deadargelim", _ALL),
    ("globalopt", _ALL),
    ("elim-avail-extern", _ALL),
    ("globaldce", _ALL),
    ("@optimizer-early", "0" + _ALL),
]
# What would hide a function's meaning from the other passes comes last.
_FINISH: Final = [
    ("float2int", _FULL),
    ("lower-constant-intrinsics", _ALL),
    ("loop-rotate", _FAST),
    ("@vectorizer-start", _ALL),
    ("loop-nest", "2"),
    ("loop-nest<O3>", "3"),
    ("loop-vectorize<vectorize-forced-only>", "1z"),
    ("loop-vectorize", "23s"),
    ("@vectorizer-end", _ALL),
    ("loop-unroll", "2"),
    ("loop-unroll<O3>", "3"),
    ("simplifycfg<switch-to-lookup;switch-range-to-icmp;no-keep-loops>", _ALL),
    ("instcombine", _ALL),
    ("slp-vectorizer", "23s"),
    ("vector-combine", _ALL),
    ("instcombine", "23s"),
    ("@peephole", _ALL),
    ("div-rem-pairs", _FULL),
]
_LAST: Final = [
    ("globaldce", _ALL),
    ("constmerge", _ALL),
    ("@optimizer-last", "0" + _ALL),
]

# The names of `opt`'s flags `-passes-ep-NAME`.
EXTENSION_POINTS: Final = tuple(
    dict.fromkeys(
        name[1:]
        for name, _ in _PREPARE + _ACROSS_FUNCTIONS + _SUMMARIZE + _OPTIMIZE + _SHRINK + _FINISH + _LAST
        if name.startswith("@")
    )
)
# Users' passes in the standard levels: for each, whether it runs before its neighbour, and that neighbour.
_PLACES: Final[dict[str, tuple[bool, str]]] = {}


def place(name: str, before: str | None = None, after: str | None = None) -> None:
    """Run a pass beside the last run of another, in each level that has that one. With neither, stop doing so."""
    if before is not None and after is not None:
        raise MidendError("give a pass either `before` or `after`, not both")
    neighbour = after if before is None else before
    if neighbour is None:
        _PLACES.pop(name, None)
        return
    earlier = _PLACES.pop(name, None)
    known = sorted({_name(row) for level in LEVELS for part in _parts(level, {}) for row in part})
    if neighbour not in known:
        if earlier is not None:
            _PLACES[name] = earlier
        raise MidendError(f"no standard level runs '{neighbour}'; they run {', '.join(known)}")
    _PLACES[name] = (before is not None, neighbour)


def _name(row: str) -> str:
    return row.partition("<")[0]


def _parts(level: str, extensions: dict[str, str]) -> list[list[str]]:
    """The passes of each part of a level, in the order in which they run."""
    early = _TIDY + _OPTIMIZE if level == "O3" else _TIDY
    tables = [_PREPARE, _CLEAN_UP, _ACROSS_FUNCTIONS, _INLINE, early, _SUMMARIZE, _SHRINK]
    parts = []
    for table in [*tables, _OPTIMIZE + _FINISH, _LAST]:
        rows = [extensions.get(row[1:], "") if row[0] == "@" else row for row, on in table if level[1] in on]
        parts.append([row for row in rows if row])
    for name, (is_before, neighbour) in _PLACES.items():
        places = [(part, at) for part in parts for at, row in enumerate(part) if _name(row) == neighbour]
        if places:
            part, at = places[-1]
            part.insert(at if is_before else at + 1, name)
    return parts


def standard_pipeline(
    level: str, without: Iterable[str] = (), extensions: dict[str, str] | None = None
) -> str:
    """`without` names passes to leave out. `extensions` gives the text to run at some extension points."""
    omitted = set(without)
    prepare, clean_up, across, inline, early, summarize, shrink, optimize, last = (
        _joined(*[row for row in part if _name(row) not in omitted])
        for part in _parts(level, extensions or {})
    )
    bottom_up = _group("cgscc", _group("devirt<4>", _joined(inline, _group("function", early), summarize)))
    return _joined(
        prepare, _group("function", clean_up), across, bottom_up, shrink, _group("function", optimize), last
    )


def _joined(*texts: str) -> str:
    return ",".join([text for text in texts if text])


def _group(kind: str, text: str) -> str:
    return f"{kind}({text})" if text else ""


def function_pipeline(level: str) -> str:
    """The passes of a level that work on one function."""
    _, clean_up, _, _, early, _, _, optimize, _ = _parts(level, {})
    return _joined(*clean_up, *early, *optimize)
