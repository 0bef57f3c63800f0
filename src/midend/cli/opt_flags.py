"""The command line of `midend-opt`, which is that of LLVM's `opt`."""

from __future__ import annotations

from typing import Final

from midend.pipeline.levels import LEVELS
from midend.pipeline.options import make_options, option_types, parse_boolean, suggestion
from midend.pipeline.table import PASSES
from midend.support.errors import MidendError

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
    "print-pipeline-passes": ("", "print the pipeline in full, and stop"),
    "pass-remarks": ("REGEX", "show what the matching passes did"),
    "pass-remarks-missed": ("REGEX", "show what the matching passes did not do, and why"),
    "pass-remarks-output": ("FILE", "write all remarks as LLVM's YAML"),
    "stats": ("", "print the passes' counters"),
    "time-passes": ("", "print the time that each pass took"),
    "debug-only": ("PASSES", "print the reasoning of these passes"),
    "opt-bisect-limit": ("N", "run only the first N passes"),
    "print-passes": ("", "list the passes and their options"),
    "version": ("", "print the version, and whether the build is compiled"),
    "help": ("", "print this"),
}
_ALIASES: Final = {"p": "passes", "jobs": "j", "h": "help", "list-passes": "print-passes"}
# These steer machinery that we do not have, and need none of.
_IGNORED_WITH_VALUE: Final = ("aa-pipeline", "mattr", "pass-remarks-analysis")
# Prefixes of LLVM's flags that are not the name of their pass.
_PASS_PREFIXES: Final = {"unroll": "loop-unroll", "lsr": "loop-reduce", "rotation": "loop-rotate"}
_PLACEHOLDERS: Final[dict[object, str]] = {bool: "", str: "=TEXT"}


class Flags:
    def __init__(self) -> None:
        self.inputs: list[str] = []
        self.values: dict[str, list[str]] = {}
        # From `-O2` and the old `-PASSNAME`.
        self.named_passes: list[str] = []
        # From flags such as `-jump-threading-threshold=3`: parameters by pass name.
        self.settings: dict[str, list[str]] = {}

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
        wanted = FLAGS[name][0] if name in FLAGS else "VALUE" if name in _IGNORED_WITH_VALUE else None
        if wanted is None:
            if not name.startswith("verify-"):
                unknown.append((name, value if equals else None))
            continue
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
        return
    if "hardware-loop" in name and name in option_types(PASSES["hardware-loops"]):
        name = f"hardware-loops-{name}"  # LLVM's flags for this pass are spelled just like its parameters.
    known = [*FLAGS, *LEVELS, *PASSES]
    for prefix, owner in [*_PASS_PREFIXES.items(), *zip(PASSES, PASSES)]:
        if name.startswith(prefix + "-"):
            options = option_types(PASSES[owner])
            option = name[len(prefix) + 1 :]
            if option in options:
                parameter = option if value is None else f"{option}={value}"
                make_options(PASSES[owner], [parameter])
                flags.settings.setdefault(owner, []).append(parameter)
                return
            known += [f"{prefix}-{each}" for each in options]
    raise MidendError(f"unknown flag '-{name}'{suggestion(name, known, '-')}")


def help_text() -> str:
    rows = [("-O0 -O1 -O2 -O3 -Os -Oz", "run a standard pipeline")]
    for name, (value, summary) in FLAGS.items():
        shown = f"[={value[1:]}" if value.startswith("[") else f"={value}" if value else ""
        rows.append((f"-{name}{shown}", summary))
    rows.append(("-PASS-OPTION=VALUE", "set an option of a pass, wherever it runs"))
    body = "".join(f"  {flag:29} {summary}\n" for flag, summary in rows)
    return (
        f"usage: midend-opt [FLAG...] [INPUT]\n\nReads text or bitcode; flags take one dash or two.\n\n{body}"
    )


def passes_text() -> str:
    lines: list[str] = []
    for kind in dict.fromkeys(info.kind for info in PASSES.values()):
        lines.append(f"{'CGSCC' if kind == 'cgscc' else kind.capitalize()} passes:")
        for info in PASSES.values():
            if info.kind == kind:
                types = option_types(info)
                options = ";".join(name + _PLACEHOLDERS.get(types[name], "=N") for name in types)
                lines.append(f"  {info.name}<{options}>" if options else f"  {info.name}")
    return "\n".join(lines)
