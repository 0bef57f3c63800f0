"""The share of jump threading's time that goes to keeping every block reachable.

    python benchmarks/reachability.py [FILE.ll ...]

It measures a generated interpreter, and the largest function of each file after `sroa`. The share is found by
sampling the stack, so this needs the pure Python install. Deleting dead blocks and their phi entries is shown apart:
any implementation does that sooner or later. The last column is what one search of the CFG per edit would add.
"""

import argparse
import gc
import signal
import sys
import time
from collections import Counter
from pathlib import Path

from midend.cfg.order import reverse_postorder
from midend.ir import reachability
from midend.ir.copying import Snapshot
from midend.passes.scalar.jump_threading import run as threading
from midend.pipeline.manager import run_pipeline
from midend.text.files import read_module
from midend.text.reader import parse_module

BAR = 0.05
DELETION = {"delete_blocks", "_trim_phis"}


def interpreter(handlers):
    """A dispatch loop. Each handler has a flag to thread, and a guard that cuts off a retry loop when it folds."""
    cases = " ".join(f"i32 {index}, label %op{index}" for index in range(handlers))
    results = "".join(f", [%next{index}, %done{index}]" for index in range(handlers))
    handler = """
op#:
  %small# = icmp ult i32 %value, #
  br i1 %small#, label %checked#, label %grow#
grow#:
  call void @trace(i32 #)
  br label %checked#
checked#:
  %grown# = phi i1 [false, %op#], [true, %grow#]
  br i1 %grown#, label %guard#, label %done#
guard#:
  %other# = icmp ne i32 %code, #
  br i1 %other#, label %retry#, label %done#
retry#:
  %again# = call i32 @fetch()
  %stop# = icmp eq i32 %again#, 0
  br i1 %stop#, label %done#, label %retry#
done#:
  %next# = xor i32 %value, #
  br label %dispatch"""
    body = "".join(handler.replace("#", str(index)) for index in range(handlers))
    return parse_module(f"""
declare void @trace(i32)
declare i32 @fetch()
define i32 @interpreter(i32 %start) {{
entry:
  br label %dispatch
dispatch:
  %value = phi i32 [%start, %entry]{results}
  %code = call i32 @fetch()
  switch i32 %code, label %halt [{cases}]{body}
halt:
  ret i32 %value
}}""").functions["interpreter"]


def largest_function(path):
    module = read_module(path.read_bytes(), str(path))
    largest = max(module.definitions(), key=lambda function: function.block_count)
    for function in module.definitions():
        if function is not largest:
            function.delete_body()
    run_pipeline(module, "sroa", [])
    return largest


def measure(function, seconds):
    samples, edits = Counter(), []

    def sample(_, frame):
        names = set()
        while frame is not None:
            if frame.f_code.co_filename == reachability.__file__:
                names.add(frame.f_code.co_name)
            frame = frame.f_back
        samples["deletion" if names & DELETION else "ranks" if names else "rest"] += 1

    signal.signal(signal.SIGPROF, sample)
    snapshot, blocks, spent, searches, runs = Snapshot(function), function.block_count, 0.0, 0.0, 0
    function.after_edit = edits.append
    while spent < seconds:
        snapshot.restore()
        reachability.remove_unreachable_blocks(function)
        gc.collect()
        start = time.process_time()
        reverse_postorder(function)
        searches += time.process_time() - start
        start = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
        threading.run(function, threading.Options())
        signal.setitimer(signal.ITIMER_PROF, 0)
        spent += time.process_time() - start
        runs += 1
    total = samples.total()
    print(
        f"{function.name:20} {blocks:7} {len(edits) // runs:7} {spent / runs:8.3f} s {samples['ranks'] / total:7.1%}"
        f" {samples['deletion'] / total:9.1%} {len(edits) * searches / runs / spent:12.0%}"
    )
    return samples["ranks"] / total


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path, help="modules whose largest function to measure too")
    parser.add_argument("--seconds", type=float, default=10, help="CPU time to sample for each function")
    options = parser.parse_args()
    if not reachability.__file__.endswith(".py"):
        sys.exit(
            "compiled code has no stack to sample: run this on a pure install, such as `pip install -e .`"
        )
    gc.disable()
    functions = [interpreter(500), *map(largest_function, options.files)]
    print(
        f"{'function':20} {'blocks':>7} {'edits':>7} {'time':>10} {'ranks':>7} {'deletion':>9} {'by searching':>12}"
    )
    return int(max([measure(function, options.seconds) for function in functions]) >= BAR)


if __name__ == "__main__":
    sys.exit(main())
