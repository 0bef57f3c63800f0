"""Which files a command line names, and where the result of each goes."""

from __future__ import annotations

import os
from dataclasses import dataclass

from midend.cli.opt_flags import parse_flags
from midend.support.errors import MidendError


@dataclass(frozen=True)
class Job:
    inputs: list[str]
    output: str | None


@dataclass(frozen=True)
class Work:
    jobs: list[Job]
    # For each job.
    flags: list[str]
    plugins: list[str]
    # Where the results go unless `--results` says otherwise.
    results: str = "-"
    # From `-j`, which here means files at a time: that beats sharing out each one.
    processes: int = 0
    uses_plugins: bool = False


def _modules_in(path: str, excluded: str = "") -> list[tuple[str, str]]:
    """Each module's path, and its name within the folder."""
    if not os.path.isdir(path):
        return [(path, os.path.basename(path))]
    found = []
    for folder, inner, names in os.walk(path):
        inner[:] = sorted(each for each in inner if os.path.realpath(os.path.join(folder, each)) != excluded)
        found += [os.path.join(folder, name) for name in sorted(names) if name.endswith((".ll", ".bc"))]
    return [(each, os.path.relpath(each, path)) for each in found]


def opt_work(arguments: list[str]) -> Work | None:
    """None if no input is a folder after all."""
    flags = parse_flags(arguments)
    if not any(map(os.path.isdir, flags.inputs)):
        return None
    plan = flags.plan()
    target = None if flags.has("disable-output") else flags.get("o", "-")
    if target == "-" or flags.has("pass-remarks-output"):
        raise MidendError("for a folder give -o FOLDER or -disable-output, and no -pass-remarks-output")
    excluded = os.path.realpath(target) if target else ""
    if excluded in map(os.path.realpath, flags.inputs):
        raise MidendError("the output folder must not be an input")
    suffix = ".ll" if flags.has("S") else ".bc"
    jobs: dict[str, Job] = {}
    for path, name in [each for place in flags.inputs for each in _modules_in(place, excluded)]:
        output = os.path.join(target, os.path.splitext(name)[0] + suffix) if target else None
        if output in jobs:
            raise MidendError(f"{jobs[output].inputs[0]} and {path} would both be written to {output}")
        jobs[output or path] = Job([path], output)
    words = [f"-passes={flags.pipeline}", *flags.setting_words]
    for name, values in flags.values.items():
        if name not in ("o", "j", "passes", "load-pass-plugin"):
            words += [f"-{name}={value}" if value else f"-{name}" for value in values]
    results = os.path.join(target, "results.jsonl") if target else "-"
    plugins = flags.values.get("load-pass-plugin", [])
    processes = flags.jobs if flags.has("j") else 0
    uses_plugins = bool(plugins) or not all(step.info.built_in for step in plan.steps())
    return Work(list(jobs.values()), words, plugins, results, processes, uses_plugins)


def check_work(arguments: list[str]) -> Work | None:
    """None if no input is a folder after all."""
    from midend.cli.check import argument_parser  # It loads the validator, which `opt` can do without.

    options = argument_parser().parse_intermixed_args(arguments)
    inputs = [options.before] if options.after is None else [options.before, options.after]
    if not any(map(os.path.isdir, inputs)):
        return None
    if not all(map(os.path.isdir, inputs)):
        raise MidendError("give one folder of pairs, or a folder BEFORE and a folder AFTER")
    jobs = [
        Job([path, *(os.path.join(after, name) for after in inputs[1:])], None)
        for path, name in _modules_in(inputs[0])
    ]
    words = [f"--timeout={options.timeout}", *(f"--function={name}" for name in options.function or [])]
    return Work(jobs, words + ["--assume-copies"] * options.assume_copies, [])
