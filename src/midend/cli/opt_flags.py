"""The command line of `midend-opt`, which is that of LLVM's `opt`."""

from __future__ import annotations

from typing import Final

from midend.ir.module import Module
from midend.ir.strip_debug_info import strip_debug_info
from midend.pipeline.levels import EXTENSION_POINTS, LEVELS
from midend.pipeline.llvm_names import is_llvm_option, llvm_flags
from midend.pipeline.options import make_options, option_types, parse_boolean, suggestion
from midend.pipeline.plan import UNROLLERS, VECTORIZERS, Group, is_built_into_syntax, plan_pipeline
from midend.pipeline.table import PASSES, PassInfo
from midend.support.errors import MidendError
from midend.text.files import read_module
from midend.verify.loading import load_module

# Each flag's value (empty for a switch, in brackets if it may be left out) and what it does.
FLAGS: Final = {
    "passes": ("PIPELINE", "the passes to run, as in `sroa,loop(indvars)` or `default<O2>`; also -p"),
    "S": ("", "write text, not bitcode"),
    "o": ("FILE", "where to write; the default is standard output"),
    "f": ("", "write bitcode even to a terminal"),
    "disable-output": ("", "write nothing"),
    "j": ("N", "use up to N cores; the output is the same. Also -jN and --jobs"),
    "mtriple": ("TRIPLE", "override the module's target"),
    "mcpu": ("CPU", "the processor to tune for"),
    "mattr": ("FEATURES", "features of the processor to add or take away, as in `+avx2,-fma`"),
    "relocation-model": (
        "MODEL",
        "how the code will be placed; under ropi and rwpi, no table holds an address",
    ),
    "strip-debug": ("", "remove debug information"),
    "vectorize-loops": ("[true|false]", "whether the standard levels vectorize loops and nests"),
    "vectorize-slp": ("[true|false]", "whether they vectorize straight-line code"),
    "disable-loop-unrolling": ("", "keep them from unrolling"),
    **{
        f"passes-ep-{point}": ("PIPELINE", "passes to add to the standard levels")
        for point in EXTENSION_POINTS
    },
    "data-layout": ("LAYOUT", "override the module's data layout"),
    "load-pass-plugin": ("FILE", "load passes written in Python"),
    "disable-verify": ("", "do not verify the input and the output"),
    "verify-each": ("", "verify after every pass"),
    "verify-analyses": ("", "hold every cached analysis against a fresh one, after every pass"),
    "validate": ("[revert]", "prove each change; stop at a wrong one, or undo it"),
    "validate-timeout": ("SECONDS", "the time limit for one proof"),
    "print-before": ("PASSES", "dump the IR before these passes"),
    "print-after": ("PASSES", "dump the IR after these passes"),
    "print-before-all": ("", "dump the IR before every pass"),
    "print-after-all": ("", "dump the IR after every pass"),
    "print-changed": ("[quiet|diff|diff-quiet]", "dump the IR after each pass that changed it"),
    "filter-print-funcs": ("NAMES", "dump only these functions"),
    "print-module-scope": ("", "dump the whole module each time"),
    "print-pipeline-passes": ("", "print the pipeline in full, and stop"),
    "pass-remarks": ("REGEX", "show what the matching passes did"),
    "pass-remarks-missed": ("REGEX", "show what the matching passes did not do, and why"),
    "pass-remarks-analysis": ("REGEX", "the same, since each of those remarks gives its reason"),
    "pass-remarks-output": ("FILE", "write all remarks as LLVM's YAML"),
    "pass-remarks-filter": ("REGEX", "write only those of the matching passes"),
    "pass-remarks-format": ("[yaml]", "the only format"),
    "stats": ("", "print the passes' counters"),
    "time-passes": ("", "print the time that each pass took"),
    "debug-only": ("PASSES", "print the reasoning of these passes"),
    "opt-bisect-limit": ("N", "run only the first N passes"),
    "print-passes": ("", "list the passes and their options"),
    "version": ("", "print the version, and whether the build is compiled"),
    "help": ("", "print this"),
}
_ALIASES: Final = {"p": "passes", "jobs": "j", "h": "help", "list-passes": "print-passes"}
# LLVM's other flags are ignored, since they tune or check machinery that we do not have. But those that start like
# this change what the module means, or ask for output that would never come.
_LACKING: Final = tuple(
    """thin module-summary module-hash unified-lto enable-debugify debugify pgo-kind cspgo-kind cs-profile
    profile-file force-attribute force-remove-attribute forceattrs strip-named-metadata disable-builtin
    disable-simplify-libcalls march float-abi frame-pointer denormal-fp-math stackrealign disable-tail-calls trap-func
    enable-no-infs enable-no-nans enable-no-signed enable-no-trapping print- debug-pass ir-dump time-trace save-stats
    stats-json info-output-file""".split()
)
# Prefixes of LLVM's flags that are not the name of their pass.
_PASS_PREFIXES: Final = {"unroll": "loop-unroll", "lsr": "loop-reduce", "rotation": "loop-rotate"}
# LLVM's flags that hold these words are spelled just like the options of a pass.
_BARE_OPTIONS: Final = {"hardware-loop": "hardware-loops", "force-vector": "loop-vectorize"}
_PLACEHOLDERS: Final[dict[object, str]] = {bool: "", str: "=TEXT"}


class Flags:
    def __init__(self) -> None:
        self.inputs: list[str] = []
        self.values: dict[str, list[str]] = {}
        # From `-O2` and the old `-PASSNAME`.
        self.named_passes: list[str] = []
        # From flags such as `-jump-threading-threshold=3`: parameters by pass name.
        self.settings: dict[str, list[str]] = {}
        self.setting_words: list[str] = []
        # Passes to leave out of the standard levels, beside those that flags turn off.
        self.without: list[str] = []

    def has(self, name: str) -> bool:
        return name in self.values

    def get(self, name: str, default: str = "") -> str:
        return self.values[name][-1] if name in self.values else default

    def items(self, name: str) -> list[str]:
        """The comma-separated items of all uses of a flag."""
        return [item for value in self.values.get(name, []) for item in value.split(",") if item]

    def number(self, name: str, default: float) -> float:
        try:
            number = float(self.get(name, str(default)))
            int(number)
        except (ValueError, OverflowError):
            raise MidendError(f"-{name} needs a number, not '{self.get(name)}'") from None
        return number

    @property
    def jobs(self) -> int:
        text = self.get("j", "1")
        if not (text.isascii() and text.isdigit() and len(text) < 5 and int(text) > 0):
            raise MidendError(f"-j needs a number of cores from 1 to 9999, not '{text}'")
        return int(text)

    @property
    def pipeline(self) -> str:
        if self.named_passes and self.has("passes"):
            raise MidendError("-passes= cannot be used with -O or -PASSNAME; write all of them in -passes=")
        return self.get("passes", ",".join(self.named_passes))

    def plan(self, default: str = "") -> Group:
        """The pipeline as all the flags shape it; `default` is for when they name none."""
        without = self.without + (list(UNROLLERS) if self.has("disable-loop-unrolling") else [])
        without += VECTORIZERS if self.get("vectorize-loops") == "false" else ()
        without += ["slp-vectorizer"] if self.get("vectorize-slp") == "false" else []
        extensions = {
            point: ",".join(self.values.get(f"passes-ep-{point}", [])) for point in EXTENSION_POINTS
        }
        for text in filter(None, extensions.values()):
            plan_pipeline(text)  # A mistake is shown in the user's own text, not in the level around it.
        return plan_pipeline(self.pipeline or default, self.settings, without, extensions)

    def load(self, data: bytes, name: str, is_trusted: bool = False) -> Module:
        """The module in a file, for the target that the flags describe."""
        read = read_module if is_trusted or self.has("disable-verify") else load_module
        module = read(data, name, self.get("mtriple"), self.get("data-layout"))
        module.cpu = self.get("mcpu")
        module.features = ",".join(self.items("mattr"))
        module.relocation_model = self.get("relocation-model")
        if self.has("strip-debug"):
            strip_debug_info(module)
        return module


def parse_flags(arguments: list[str]) -> Flags:
    flags = Flags()
    unknown: list[tuple[str, str | None]] = []
    remaining = arguments[::-1]
    while remaining:
        argument = remaining.pop()
        if argument == "--":
            flags.inputs += remaining[::-1]
            break
        if argument == "-" or not argument.startswith("-"):
            flags.inputs.append(argument)
            continue
        name, equals, value = argument.removeprefix("-").removeprefix("-").partition("=")
        if name.startswith("j") and name[1:].isdigit() and not equals:
            name, equals, value = "j", "=", name[1:]
        name = _ALIASES.get(name, name)
        if name not in FLAGS:
            if (
                not equals
                and remaining
                and name not in LEVELS
                and name not in PASSES
                and llvm_flags().get(name)
            ):
                equals, value = "=", remaining.pop()
            unknown.append((name, value if equals else None))
            continue
        wanted = FLAGS[name][0]
        if wanted == "[true|false]":
            value = {"1": "true", "0": "false"}.get(value, value.lower())
        if wanted.isupper() and not equals:
            if not remaining:
                raise MidendError(f"-{name} needs a value")
            value = remaining.pop()
        elif equals and not wanted:
            try:
                if not parse_boolean(value):
                    flags.values.pop(name, None)
                    continue
            except ValueError:
                raise MidendError(f"-{name} takes no value") from None
        elif equals and wanted.startswith("[") and value not in wanted[1:-1].split("|"):
            raise MidendError(f"-{name} takes {wanted[1:-1].replace('|', ' or ')}, not '{value}'")
        flags.values.setdefault(name, []).append(value)
    # Plugins bring passes, whose names and options are flags too.
    for path in flags.values.get("load-pass-plugin", []):
        from midend.pipeline.plugins import load_plugin

        load_plugin(path)
    if flags.has("print-passes") or [
        name for name, _ in unknown if name not in LEVELS and name not in PASSES
    ]:
        from midend.pipeline.plugins import load_installed_plugins

        load_installed_plugins()
    for name, given in unknown:
        _add_pass_flag(flags, name, given)
    return flags


def _add_pass_flag(flags: Flags, name: str, value: str | None) -> None:
    if value is None and (name in LEVELS or name in PASSES or name == "verify"):
        flags.named_passes.append(f"default<{name}>" if name in LEVELS else name)
    elif not set_pass_option(flags, name, value):
        from midend.pipeline.lacking import is_llvm_pass

        if name in llvm_flags():
            if (name == "load" or name.startswith(_LACKING)) and value not in ("0", "false"):
                raise MidendError(f"midend lacks LLVM's flag '-{name}', and cannot ignore it")
        elif value is None and is_llvm_pass(name):
            flags.named_passes.append(name)
        else:
            ours = [*FLAGS, *LEVELS, *PASSES]
            ours += [f"{prefix}{each}" for prefix, owner in _owners(name) for each in option_types(owner)]
            raise MidendError(f"unknown flag '-{name}'{suggestion(name, ours, '-')}")


def _owners(flag: str) -> list[tuple[str, PassInfo]]:
    """The passes that a flag may be for, each with what stands before the name of the option."""
    prefixes = [(f"{prefix}-", name) for prefix, name in [*_PASS_PREFIXES.items(), *zip(PASSES, PASSES)]]
    prefixes += [("", name) for word, name in _BARE_OPTIONS.items() if word in flag]
    return [(prefix, PASSES[name]) for prefix, name in prefixes if flag.startswith(prefix) and name in PASSES]


def set_pass_option(flags: Flags, flag: str, value: str | None) -> bool:
    """False if the flag is not one such as `-jump-threading-threshold=3`."""
    for prefix, owner in _owners(flag):
        option = flag.removeprefix(prefix)
        if option in option_types(owner) or is_llvm_option(owner.name, option):
            parameter = option if value is None else f"{option}={value}"
            make_options(owner, [parameter])
            flags.settings.setdefault(owner.name, []).append(parameter)
            flags.setting_words.append(f"-{prefix}{parameter}")
            return True
    return False


def help_text() -> str:
    rows = [("-O0 -O1 -O2 -O3 -Os -Oz", "run a standard pipeline")]
    for name, (value, summary) in FLAGS.items():
        shown = f"[={value[1:]}" if value.startswith("[") else f"={value}" if value else ""
        if not name.startswith("passes-ep-"):
            rows.append((f"-{name}{shown}", summary))
    rows.append(
        ("-passes-ep-POINT=PIPELINE", f"add passes to the standard levels, at {', '.join(EXTENSION_POINTS)}")
    )
    rows.append(("-PASS-OPTION=VALUE", "set an option of a pass, wherever it runs"))
    body = "".join(f"  {flag:29} {summary}\n" for flag, summary in rows)
    return (
        f"usage: midend-opt [FLAG...] [INPUT]\n\nReads text or bitcode; flags take one dash or two.\n\n{body}"
    )


def passes_text() -> str:
    from midend.pipeline.lacking import is_lowering, lacking_passes

    lines: list[str] = []
    for kind in dict.fromkeys(info.kind for info in PASSES.values()):
        lines.append(f"{'CGSCC' if kind == 'cgscc' else kind.capitalize()} passes:")
        for info in PASSES.values():
            if info.kind == kind:
                types = option_types(info)
                options = ";".join(name + _PLACEHOLDERS.get(types[name], "=N") for name in types)
                lines.append(f"  {info.name}<{options}>" if options else f"  {info.name}")
    lacking = [name for name in lacking_passes() if not is_built_into_syntax(name)]
    lines.append("LLVM's passes that are skipped:")
    lines += [f"  {name}" for name in lacking if not is_lowering(name)]
    lines.append("LLVM's passes that are refused if the module needs them:")
    lines += [f"  {name}" for name in lacking if is_lowering(name)]
    return "\n".join(lines)
