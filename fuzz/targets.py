"""What is fuzzed. Each target takes bytes, says whether they were valid, and raises only if midend is at fault."""

import contextlib
from pathlib import Path

from mutation import small_modules

from midend.ir.module import Module
from midend.pipeline.levels import LEVELS, standard_pipeline
from midend.pipeline.manager import Manager, run_pipeline
from midend.pipeline.options import option_types
from midend.pipeline.plan import plan_pipeline
from midend.pipeline.table import PASSES
from midend.simplify.rules.search import Pattern
from midend.simplify.rules.syntax import rule_lines
from midend.support.errors import MidendError
from midend.testing.rule_proof import rule_pairs
from midend.text.files import encode_module
from midend.verify.loading import load_module
from midend.verify.verifier import verify_function, verify_module

ROOT = Path(__file__).resolve().parent.parent
_PIPELINE_MARK = b"; passes: "
_PIPELINE_SUBJECT = b"""
define internal void @fill(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr i32, ptr %p, i64 %i
  store i32 7, ptr %slot
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @f(ptr %p) {
  call void @fill(ptr %p, i64 3)
  ret void
}"""
_RULE_SUBJECT = b"""
define void @f(i8 %x, i8 %y, <2 x i32> %v, float %f, ptr %p) {
  %a = add nsw i8 %x, 3
  %b = xor i8 %a, -1
  %c = icmp ult i8 %b, %y
  %d = select i1 %c, i8 %a, i8 0
  %e = zext i8 %d to i64
  %g = shl i64 %e, 63
  %h = sub i8 0, %x
  %i = and i8 %h, %a
  %j = mul <2 x i32> %v, splat (i32 8)
  %k = fadd float %f, 0.0
  %l = icmp eq ptr %p, null
  %m = call i8 @llvm.umin.i8(i8 %i, i8 4)
  %n = udiv i8 %m, 4
  ret void
}"""


def _load(data: bytes) -> Module | None:
    try:
        return load_module(data, "input.ll")
    except MidendError:
        return None


def reader(data):
    """Read, verify and print. What is printed must read and verify again."""
    # Bitcode would test LLVM, in a process of its own.
    module = None if data.startswith((b"BC", b"\xde\xc0")) else _load(data)
    if module is not None:
        load_module(encode_module(module, False), "printed.ll")
    return module is not None


def pipeline(data):
    """Plan a pipeline. Its text must plan again, and a short one must run."""
    try:
        plan = plan_pipeline(data.decode("utf-8", "surrogateescape"))
    except MidendError:
        return False
    plan_pipeline(plan.text)
    if len(plan.steps()) < 5 and "dot-" not in plan.text:
        module = load_module(_PIPELINE_SUBJECT, "subject.ll")
        Manager(module).run(plan)
        verify_module(module)
    return True


def rules(data):
    """Read a file of rules, and apply them, which must leave valid IR. Each must be ready to prove."""
    try:
        patterns = [Pattern(line) for line in rule_lines(data.decode("utf-8", "surrogateescape"))]
    except MidendError:
        return False
    for pattern in patterns[:4]:
        subjects = [load_module(_RULE_SUBJECT, "subject.ll").functions["f"]]
        if pattern.rules[0].target is not None:
            with contextlib.suppress(MidendError, StopIteration):
                pair = next(rule_pairs(pattern.rules[0].text, (4, 8)))
                # For a proof, an operand that must be a constant may be an argument.
                for function in pair:
                    verify_function(function)
                subjects += pair
        for function in subjects:
            for instruction in function.instructions:
                pattern.bindings(instruction)
            if [each for each in function.instructions if not each.erased and pattern.apply(each)]:
                verify_function(function)
    return True


def optimizer(data):
    """Run the passes that the first line names, or -O2. The result must verify, print and read again."""
    module = _load(data)
    if module is not None:
        named = data.startswith(_PIPELINE_MARK) and data.partition(b"\n")[0].removeprefix(_PIPELINE_MARK)
        run_pipeline(module, named.decode() if named else "default<O2>")
        verify_module(module)
        load_module(encode_module(module, False), "optimized.ll")
    return module is not None


def with_random_passes(data, random):
    """-O2 tidies a module before most passes see it, so these run first."""
    names = [name for name in PASSES if not name.startswith("dot-")]
    return _PIPELINE_MARK + ",".join([*random.sample(names, 3), "default<O2>\n"]).encode() + data


def module_seeds(folders):
    paths = sorted(path for folder in [ROOT / "tests", *folders] for path in Path(folder).rglob("*.ll"))
    modules = [each for path in paths for each in small_modules(path.read_text("latin-1"))]
    return [each for each in modules if len(each) < 12_000]


def pipeline_seeds(folders):
    seeds = ["module(cgscc(devirt<4>(inline,function(repeat<2>(loop-mssa(licm),verify)))),require<aa>)"]
    seeds += [f"default<{level}>" for level in LEVELS] + [standard_pipeline("O1"), *PASSES]
    for name, info in PASSES.items():
        seeds += [f"{name}<{option}=1;no-{option}>" for option in option_types(info)]
    return seeds


def rule_seeds(folders):
    paths = sorted(path for folder in [ROOT / "src", *folders] for path in Path(folder).rglob("*.rules"))
    return [line for path in paths for line in path.read_text().splitlines() if "->" in line]


TARGETS = {
    "reader": (reader, module_seeds),
    "pipeline": (pipeline, pipeline_seeds),
    "rules": (rules, rule_seeds),
    "optimizer": (optimizer, module_seeds),
}
