"""Hunts for false proofs: mutates optimized functions, and asks for a proof of each mutant that running shows wrong.

    python benchmarks/mutants.py [--seconds N] [--seed N] [--vectors | --nests | --pairs] [FILE.ll...]

The files are optimized modules, whose small functions are mutated. With `--vectors` the functions are random loops,
vectorized or unrolled, and with `--nests` random nests under any plan that can be proved.
With `--pairs` each file has a `@src` and then a `@tgt`, which is mutated.
It exits with 1 on a false proof, which it prints.
"""

import argparse
import random
import re
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from midend.ir.schema import metadata
from midend.pipeline.manager import run_pipeline
from midend.support.errors import MidendError
from midend.testing.forcing import planned
from midend.testing.generator.nests import random_nest
from midend.text.printer import print_function, print_module
from midend.text.reader import parse_module
from midend.validate.check import proves
from midend.validate.lanes import NotModelled
from midend.validate.nests.proof import nest_failure
from midend.validate.prover import OutOfTime
from midend.validate.replay import Runs
from midend.validate.setting import Setting
from midend.verify.verifier import verify_function

EMPTY_KINDS = [kind for kind in metadata.ROWS if kind in ("nonnull", "noundef", "invariant.load")]
MUTATIONS = [
    (r"= (add|sub|mul|shl|trunc)( nuw)?( nsw)?\b", ["= \\1 nsw", "= \\1 nuw"]),
    (r"= (add|sub|or|xor|and)( nuw)?( nsw)?( disjoint)?\b", ["= add", "= sub", "= or disjoint", "= xor"]),
    (r"= (zext|sext)( nneg)?", ["= zext", "= sext", "= zext nneg"]),
    (r"= (lshr|ashr|udiv|sdiv)\b", ["= \\1 exact", "= lshr", "= ashr"]),
    (r"icmp (samesign )?\w+", [f"icmp {each}" for each in "eq ne ult ule ugt uge slt sgt".split()]),
    (
        r"(, |\[ |i\d+ )(-?\d+)(?=[,\n>)])",
        [lambda found, by=by: f"{found[1]}{int(found[2]) + by}" for by in (1, -1, 4)],
    ),
    (r"getelementptr (inbounds )?(nuw )?", ["getelementptr inbounds nuw "]),
    (r", align \d+", [", align 16"]),
    (r"(= load [^\n]*)", [f"\\1, !{kind} !{{}}" for kind in EMPTY_KINDS]),
    (
        r"\(ptr (?=[^\n]*\{\n)",
        [f"(ptr {each} " for each in ("nonnull noundef", "readonly", "dereferenceable(9999)")],
    ),
    (r"\n *store [^\n]*", [""]),
    (r"(\n *(?:store|%\S+ = load) [^\n]*)(\n[^\n]*)", ["\\2\\1", "\\2\\1"]),
    (r"(\n[^\n]*)(\n *store [^\n]*)", ["\\2\\1"]),
    (r"= and i1 (\S+), \S+", ["= and i1 \\1, true"]),
    (r"= and i1 \S+,", ["= and i1 true,"]),
    (r"store i8 (\S+),", ["store i32 0,"]),
    (
        r"br i1 (\S+), label (\S+), label ([^\s,]+)",
        ["br i1 \\1, label \\3, label \\2", "br i1 true, label \\2, label \\3"],
    ),
]


def small_functions(paths):
    """Each in a module of its own, twice: it is its own source."""
    for path in paths:
        text = Path(path).read_text()
        for function in parse_module(text).definitions():
            body = print_function(function)
            if 4 < len(function.instructions) < 70 and not re.search(
                r"@(?!llvm\.)", body.partition("{\n")[2]
            ):
                heading = "\n".join(re.findall(r"^(?:target |%\S+ = type ).*", text, re.MULTILINE))
                bare = re.sub(r",? ![\w.]+ !\d+| #\d+|^;.*| +; preds.*| comdat", "", body, flags=re.MULTILINE)
                yield function.name, f"{heading}\n{bare}", f"{heading}\n{bare}"


def pairs(paths):
    """But those under `reassoc`, where a run may differ from the source's and be right."""
    for text in [Path(path).read_text() for path in paths]:
        heading, source, target = re.split(r"^(?=define )", text, flags=re.MULTILINE)
        if "reassoc" not in source:
            yield "src", heading + source, heading + target.replace("@tgt", "@src")


def vector_loop(source):
    module = parse_module(random_nest(source, 1, 0))
    run_pipeline(module, "sroa,instcombine,simplifycfg,loop-rotate,licm,indvars,instcombine,adce")
    before = print_module(module)
    run_pipeline(
        module,
        source.choice(["loop-vectorize<width=2;interleave=1>", "loop-vectorize", "loop-unroll<count=2>"]),
    )
    return "nest", before, print_module(module)


def planned_nest(source):
    while True:
        text = random_nest(source, source.choice([2, 2, 3]), 0)
        defined = re.sub(r" (%(a\d|[nms]|results)[,)])(?=[^\n]*\{\n)", r" noundef \1", text)
        before, after = planned(defined, source)
        with suppress(NotModelled, OutOfTime):
            setting = Setting(*[parse_module(each).functions["nest"] for each in (before, after)], False)
            if before != after and not nest_failure(setting, time.monotonic() + 2):
                return "nest", before, after


def mutated(text, source):
    pattern, replacements = source.choice(MUTATIONS)
    found = list(re.compile(pattern).finditer(text, text.index("define ")))
    if not found:
        return text
    place, replacement = source.choice(found), source.choice(replacements)
    new = replacement(place) if callable(replacement) else place.expand(replacement)
    return text[: place.start()] + new + text[place.end() :]


def judge(name, before, after, is_nest):
    with suppress(MidendError, NotModelled):
        source, target = (parse_module(each).functions[name] for each in (before, after))
        verify_function(target)
        setting = Setting(source, target, False)
        if is_nest:
            # Here a proof is the quicker, and the runs must be long.
            with suppress(NotModelled, OutOfTime):
                if not nest_failure(setting, time.monotonic() + 2):
                    return (
                        "FALSE PROOF"
                        if Runs(setting).refute(time.monotonic() + 0.5)
                        else "proved, and runs agree"
                    )
            return "not proved"
        if Runs(setting).refute(time.monotonic() + 0.05) is None:
            return "not shown wrong"
        return "FALSE PROOF" if proves(source, target, 1.0) else "wrong, and not proved"
    return "invalid or not admitted"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--vectors", action="store_true")
    parser.add_argument("--nests", action="store_true")
    parser.add_argument("--pairs", action="store_true")
    options = parser.parse_args()
    pool = list((pairs if options.pairs else small_functions)(options.files))
    make = planned_nest if options.nests and not pool else vector_loop if options.vectors else None
    source, tally, end = random.Random(options.seed), Counter(), time.monotonic() + options.seconds
    while time.monotonic() < end and not tally["FALSE PROOF"]:
        name, before, after = make(source) if make else source.choice(pool)
        for mutant in {mutated(after, source) for _ in range(8)} - {after}:
            outcome = judge(name, before, mutant, options.nests)
            tally[outcome] += 1
            if outcome == "FALSE PROOF":
                print(before, mutant, sep="\n; ---- is said to be refined by\n")
    print(dict(tally))
    return bool(tally["FALSE PROOF"])


if __name__ == "__main__":
    sys.exit(main())
