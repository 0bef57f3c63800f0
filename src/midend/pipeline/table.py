"""The table of passes. A pass's module is imported when it is first needed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final

from midend.support.errors import MidendError
from midend.support.importing import import_module

# What a pass is given: a function, the functions of one call-graph cycle, or the module. A loop pass gets a
# function whose loops are in the form that it declares. A printer gets a function and returns text.
FUNCTION: Final = "function"
LOOP: Final = "loop"
CGSCC: Final = "cgscc"
MODULE: Final = "module"
PRINTER: Final = "printer"


class Implementation:
    """`run` takes an instance of `options` as a second argument if there is one."""

    def __init__(self, run: Callable[..., Any], options: type | None = None, form: int | None = None) -> None:
        self.run = run
        self.options = options
        self.form = form


class PassInfo:
    def __init__(self, name: str, kind: str, source: str | Implementation) -> None:
        self.name = name
        self.kind = kind
        # A user's pass is checked after each run, and undone if it fails.
        self.built_in = isinstance(source, str)
        self._source = source

    def load(self) -> Implementation:
        if isinstance(self._source, str):
            path, _, entry = self._source.partition(":")
            module = import_module(f"midend.passes.{path}")
            if hasattr(module, "__path__"):
                module = import_module(f"midend.passes.{path}.run")
            run = getattr(module, entry or ("describe" if self.kind == PRINTER else "run"))
            self._source = Implementation(
                run, getattr(module, "Options", None), getattr(module, "FORM", None)
            )
        return self._source


def _rows(kind: str, folder: str, names: str) -> list[PassInfo]:
    """Rows from words such as `early-cse`, or `NAME=MODULE` and `NAME=MODULE:FUNCTION` where they differ."""
    rows = []
    for word in names.split():
        name, _, source = word.partition("=")
        rows.append(PassInfo(name, kind, f"{folder}.{source or name.replace('-', '_')}"))
    return rows


PASSES: Final[dict[str, PassInfo]] = {
    row.name: row
    for row in _rows(
        MODULE,
        "module",
        """always-inline argpromotion constmerge deadargelim elim-avail-extern function-specialization globaldce
        globalopt inferattrs""",
    )
    + _rows(MODULE, "propagation", "called-value-propagation ipsccp")
    + _rows(CGSCC, "module", "function-attrs inline")
    + _rows(
        FUNCTION,
        "scalar",
        """adce aggressive-instcombine bdce dce div-rem-pairs dse float2int instcombine instsimplify jump-threading
        lower-constant-intrinsics lower-expect mem2reg memcpyopt mldst-motion
        reassociate refcount-pairs simplifycfg sroa tailcallelim unreachableblockelim""",
    )
    + _rows(FUNCTION, "numbering", "early-cse gvn newgvn")
    + _rows(FUNCTION, "propagation", "correlated-propagation sccp")
    + _rows(FUNCTION, "loop", "constraint-elimination hardware-loops lcssa loop-simplify loop-unroll")
    + _rows(
        FUNCTION,
        "vector",
        """loop-nest loop-vectorize slp-vectorizer vector-combine loop-interchange=reordering:interchange
        loop-distribute=reordering:distribute loop-fusion=reordering:fuse loop-load-elim=reordering:eliminate_loads
        loop-unroll-and-jam=reordering:unroll_and_jam""",
    )
    + _rows(FUNCTION, "powerpc", "ppc-loop-instr-form-prep")
    + _rows(
        LOOP,
        "loop",
        """indvars licm loop-deletion loop-idiom loop-reduce loop-rotate loop-unroll-full
        simple-loop-unswitch""",
    )
    + _rows(
        PRINTER,
        "printers",
        """aa-eval print<domtree>=domtree print<postdomtree>=postdomtree print<loops>=loops
        print<memoryssa>=memoryssa print<lazy-value-info>=lazy_value_info
        print<scalar-evolution>=scalar_evolution print<iv-users>=iv_users print<da>=dependences
        dot-cfg dot-cfg-only=dot_cfg:describe_shape dot-dom dot-dom-only=dot_dom:describe_shape""",
    )
}


def register(name: str, kind: str, implementation: Implementation) -> None:
    """Add a user's pass, in place of an earlier one of theirs with that name."""
    if not name or any(character in "(),<>; \t\n" for character in name):
        raise MidendError(f"'{name}' cannot be the name of a pass: use letters, digits and dashes")
    if name in PASSES and PASSES[name].built_in:
        raise MidendError(f"'{name}' is the name of a built-in pass; choose another")
    PASSES[name] = PassInfo(name, kind, implementation)
