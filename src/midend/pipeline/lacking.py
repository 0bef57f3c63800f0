"""What becomes of LLVM's passes that the table does not have.

An optimization or a printer may be left out, and the module is still right. What lowers, instruments or gives a
promised form may be left out only where it would find nothing to do.
"""

from __future__ import annotations

from typing import Final

from midend.ir import opcodes as op
from midend.ir.module import Module
from midend.pipeline.llvm_names import code_generator_passes, llvm_passes
from midend.pipeline.table import PASSES
from midend.support.errors import MidendError

_ALWAYS: Final = ""
# What makes a module need each pass: the start of an intrinsic's name, a function attribute, or an opcode.
_NEEDED_FOR: Final = {
    "@llvm.coro.": "coro-early coro-split coro-cleanup",
    "@llvm.instrprof.": "instrprof ctx-instr-lower ctx-prof-flatten ctx-prof-flatten-prethinlink",
    "@llvm.matrix.": "lower-matrix-intrinsics",
    "@llvm.type. @llvm.public.type. @llvm.icall.": "lowertypetests",
    "@llvm.allow.": "lower-allow-check",
    "@llvm.experimental.guard": "lower-guard-intrinsic make-guards-explicit",
    "@llvm.experimental.widenable.": "lower-widenable-condition",
    "@llvm.experimental.gc.": "strip-gc-relocates",
    "@llvm.gc": "gc-lowering shadow-stack-gc-lowering",
    "@llvm.masked.": "scalarize-masked-mem-intrin",
    "@llvm.vector.reduce.": "expand-reductions",
    "@llvm.objc.": "objc-arc-contract",
    "@llvm.alloc.token. #sanitize_alloc_token": "alloc-token",
    """#"instrument-function-entry" #"instrument-function-exit" #"instrument-function-entry-inlined"
    #"instrument-function-exit-inlined" """: "ee-instrument",
    "#safestack": "safe-stack",
    "#ssp #sspstrong #sspreq": "stack-protector",
    "switch": "lower-switch",
    "invoke": "lower-invoke sjlj-eh-prepare",
    "resume": "dwarf-eh-prepare",
    "catchpad cleanuppad": "win-eh-prepare wasm-eh-prepare",
    "indirectbr": "indirectbr-expand",
    "callbr": "callbr-prepare",
    _ALWAYS: """asan hwasan msan tsan tsan-module dfsan nsan rtsan tysan sancov-module sanmd-module memprof
        memprof-module bounds-checking cfguard cross-dso-cfi kcfi jmc-instrumenter insert-gcov-profiling pgo-instr-gen
        ctx-instr-gen pseudo-probe debugify check-debugify assign-guid embed-bitcode dxil-upgrade declare-to-assign
        declare-runtime-libcalls hipstdpar-interpose-alloc hipstdpar-math-fixup hipstdpar-select-accelerator-code
        atomic-expand lower-atomic expand-ir-insts expand-variadics lower-emutls lower-global-dtors lower-ifunc
        pre-isel-intrinsic-lowering rewrite-statepoints-for-gc place-safepoints rewrite-symbols function-import
        internalize extract-blocks loop-extract name-anon-globals canonicalize-aliases metarenamer instnamer normalize
        strip strip-debug-declare strip-nondebug strip-nonlinetable-debuginfo break-crit-edges mergereturn reg2mem
        fix-irreducible structurizecfg unify-loop-exits scalarizer trigger-crash-module trigger-crash-function
        trigger-verifier-error""",
}
_SIGNS: Final = {name: signs.split() for signs, names in _NEEDED_FOR.items() for name in names.split()}


def is_llvm_pass(name: str) -> bool:
    return name in llvm_passes() or name in code_generator_passes()


def lacking_passes() -> list[str]:
    return [name for name in llvm_passes() if name not in PASSES]


def is_lowering(name: str) -> bool:
    return name in _SIGNS or name in code_generator_passes()


def skipped_warning(names: list[str]) -> str:
    skipped = [name for name in names if not is_lowering(name)]
    return f"skipping passes of LLVM that midend lacks: {', '.join(skipped)}" if skipped else ""


def refuse_if_needed(names: list[str], module: Module) -> None:
    for name in filter(is_lowering, names):
        signs = _SIGNS.get(name, [])
        found = next(filter(None, [_find(sign, module) for sign in signs]), "")
        if found or not signs:
            need = f", and the module needs it for {found}" if found else ""
            raise MidendError(
                f"midend lacks LLVM's pass '{name}', which lowers or instruments and so cannot be skipped{need}; "
                f"run it with `opt -passes={name}`"
            )


def _find(sign: str, module: Module) -> str:
    """Something in the module that shows the sign."""
    for function in module.functions.values():
        if sign.startswith("@"):
            if function.name.startswith(sign[1:]) and function.has_uses():
                return function.label()
        elif sign.startswith("#"):
            if not function.is_declaration and function.has_attribute(sign[1:]):
                return f"{sign[1:]} on {function.label()}"
        elif any(op.NAMES[each.opcode] == sign for each in function.instructions):
            return f"the {sign} in {function.label()}"
    return ""
