"""The prover never proves a mutant that running refutes."""

import random
import re
import time

from midend.interpret.refinement import find_mismatch
from midend.pipeline.manager import run_pipeline
from midend.support.errors import MidendError
from midend.text.printer import print_module
from midend.validate.check import check_functions
from midend.validate.induction import Induction
from midend.validate.lanes import NotModelled
from midend.validate.mode import Mode
from midend.validate.prover import OutOfTime, Prover
from midend.validate.setting import Setting
from midend.validate.solver import Solver
from midend.verify.loading import load_module

OPERATIONS = ["add", "add nsw", "add nuw", "sub", "sub nsw", "mul", "shl", "lshr", "and", "or", "xor", "udiv"]
PREDICATES = ["eq", "ne", "ult", "ule", "slt", "sgt"]
PIPELINES = [
    "",
    "",
    "instcombine",
    "gvn",
    "sroa",
    "loop-rotate,licm",
    "indvars",
    "simplifycfg",
    "loop-deletion",
]
MUTATIONS = [
    (r"\b(add|sub|mul|shl)( nuw)?( nsw)?\b", ["\\1", "\\1 nsw", "\\1 nuw", "add", "or"]),
    (r"icmp (samesign )?\w+", [f"icmp {predicate}" for predicate in PREDICATES]),
    (r"(, |\[ )-?\d(?=,|\n)", ["\\g<1>0", "\\g<1>1", "\\g<1>2", "\\1undef", "\\1poison"]),
    (r"%(a|b|i|s|v\d)\b(?! =)", ["%a", "%b", "%i", "%s", "%v0"]),
    (r"freeze i4 (\S+)", ["add i4 \\1, 0"]),
    (r"\n *(store|call void) [^\n]*", [""]),
    (r"(\n *(?:store|call void) [^\n]*)(\n[^\n]*)", ["\\2\\1"]),
]


def program(source):
    """A function on `i4`, most often with a loop, that has memory, calls and undef to get wrong."""
    values, lines = ["%a", "%b", "0", "1", "3"], []

    def pick():
        return source.choice(values[-4:] if source.random() < 0.6 else values)

    def statements(count):
        for _ in range(count):
            name, place = f"%v{len(lines)}", source.choice(["%cell", "%cell", "@g", "%p"])
            kind = source.randrange(10)
            if kind == 0:
                lines.append(f"call void @see(i4 {pick()})")
                continue
            if kind == 1:
                lines.append(f"{name} = zext i4 {pick()} to i8\nstore i8 {name}, ptr {place}")
                continue
            if kind == 2:
                lines.append(f"{name}w = load i8, ptr {place}\n{name} = trunc i8 {name}w to i4")
            elif kind == 3:
                test = f"{name}c = icmp {source.choice(PREDICATES)} i4 {pick()}, {pick()}"
                lines.append(
                    f"{test}\n{name} = select i1 {name}c, i4 {pick()}, i4 {source.choice([pick(), 'undef'])}"
                )
            elif kind == 4:
                lines.append(f"{name} = freeze i4 {pick()}")
            else:
                lines.append(f"{name} = {source.choice(OPERATIONS)} i4 {pick()}, {pick()}")
            values.append(name)

    statements(source.randrange(1, 4))
    if source.random() < 0.7:
        start, total, bound, step = pick(), pick(), pick(), source.choice(["1", "1", "2", "-1", "%b"])
        lines.append(f"br label %loop\nloop:\n%i = phi i4 [ {start}, %entry ], [ %next, %body ]")
        lines.append(f"%s = phi i4 [ {total}, %entry ], [ %sum, %body ]")
        lines.append(
            f"%go = icmp {source.choice(PREDICATES)} i4 %i, {bound}\nbr i1 %go, label %body, label %done\nbody:"
        )
        values += ["%i", "%s"]
        outer = len(values)
        statements(source.randrange(3))
        lines.append(f"%sum = {source.choice(OPERATIONS[:5])} i4 %s, {pick()}")
        lines.append(f"%next = {source.choice(OPERATIONS[:3])} i4 %i, {step}\nbr label %loop\ndone:")
        del values[outer:]
    statements(source.randrange(2))
    defined, progress = source.choice(["", "noundef", "noundef"]), source.choice(["", "mustprogress"])
    return (
        f"@g = global i8 5\ndeclare void @see(i4)\n"
        f"define i4 @f(i4 noundef %a, i4 {defined} %b, ptr noundef %p) {progress} {{\n"
        "entry:\n%cell = alloca i8\n" + "\n".join(lines) + f"\nret i4 {pick()}\n}}\n"
    )


def load(text):
    return load_module(text.encode(), "mutant.ll")


def mutant(source, text):
    """The function after some pass, and then one small edit; None if that leaves it invalid or as it was."""
    module, pipeline = load(text), source.choice(PIPELINES)
    if pipeline:
        run_pipeline(module, pipeline, [])
    head, body = print_module(module).split("entry:", 1)
    pattern, replacements = source.choice(MUTATIONS)
    matches = list(re.finditer(pattern, body))
    if not matches:
        return None
    match = source.choice(matches)
    edited = body[: match.start()] + match.expand(source.choice(replacements)) + body[match.end() :]
    try:
        return load(f"{head}entry:{edited}").functions["f"] if edited != body else None
    except MidendError:
        return None


def is_proved_by_induction(before, after, counts):
    setting = Setting(before, after, False)
    try:
        return not Induction(
            setting, Mode(counts=counts), Prover(setting.objects, Solver(), time.monotonic() + 2)
        ).failure()
    except (OutOfTime, NotModelled):
        return False


def test_no_mutant_that_running_refutes_is_proved(long_profile):
    pairs = refuted = seed = 0
    while pairs < (2000 if long_profile else 16):
        seed += 1
        source = random.Random(seed)
        text = program(source)
        before, after = load(text).functions["f"], mutant(source, text)
        if after is None:
            continue
        pairs += 1
        mismatch = find_mismatch(before, after, seed, 20)
        if mismatch is not None:
            refuted += 1
            assert check_functions(before, after, 2).verdict != "proved", (seed, str(mismatch))
            # Small functions seldom get as far as this engine, so ask it too.
            assert not is_proved_by_induction(before, after, seed % 2 == 0), (seed, str(mismatch))
    assert refuted >= pairs // 8
