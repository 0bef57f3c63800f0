"""Counts the verdicts of `-validate` on a seeded sample of the workloads' functions.

    python benchmarks/validation.py [--passes PIPELINE] [--sample COUNT] [--timeout SECONDS] [INPUT...]

An input is the name of a workload, or a file of IR. Each change that is not proved is listed with its reason. The
exit code is 1 if one is refuted. Workloads need clang 22, and the libraries that docs/performance.md lists.
"""

import argparse
import random
import subprocess
import sys
from pathlib import Path

from compare import FRONT_END, WORKLOADS

from midend.pipeline.manager import run_pipeline
from midend.pipeline.validation import ReportedValidation
from midend.verify.loading import load_module


class SampledValidation(ReportedValidation):
    """Checks only the functions in `names`, and goes on after a counterexample."""

    def __init__(self, timeout):
        super().__init__(timeout, revert=True)
        self.names = set()

    def is_sampled(self, run):
        return run.is_local and run.functions[0].name in self.names

    def before(self, run):
        if self.is_sampled(run):
            super().before(run)

    def after(self, run):
        if self.is_sampled(run) and run.changed_functions():
            super().after(run)
            change = self.changes[-1]
            if change.verdict != "proved":
                print(f"{run.name} @{change.function}: {change.verdict}: {change.result.reason}", flush=True)

    def finish(self):
        """One table serves all the modules."""


def load(name):
    source = next((each for each in WORKLOADS if name in (each.name, each.stem)), None)
    if source is None:
        return load_module(Path(name).read_bytes(), name)
    text = subprocess.run(["clang-22", *FRONT_END, source, "-o", "-"], check=True, capture_output=True).stdout
    return load_module(text, name)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("inputs", nargs="*", metavar="INPUT", default=[each.stem for each in WORKLOADS])
    parser.add_argument("--passes", default="default<O2>")
    parser.add_argument("--sample", type=int, metavar="COUNT", help="how many functions; all by default")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--timeout", type=float, default=10, metavar="SECONDS", help="for one change")
    options = parser.parse_args()
    modules = [load(name) for name in options.inputs]
    functions = [function for module in modules for function in module.definitions()]
    count = len(functions) if options.sample is None else min(options.sample, len(functions))
    sample = random.Random(options.seed).sample(functions, count)
    validation = SampledValidation(options.timeout)
    for module in modules:
        validation.names = {function.name for function in sample if function.module is module}
        run_pipeline(module, options.passes, [validation])
    ReportedValidation.finish(validation)
    verdicts = [change.verdict for change in validation.changes]
    share = verdicts.count("proved") / max(len(verdicts), 1)
    print(f"{count} functions, {len(verdicts)} changes, {share:.1%} proved")
    sys.exit("counterexample" in verdicts)


if __name__ == "__main__":
    main()
