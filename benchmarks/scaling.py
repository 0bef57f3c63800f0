"""Prints how time and memory grow when a module grows tenfold in one direction.

    python benchmarks/scaling.py [--size N] [--passes PIPELINE] [SHAPE...]
    python benchmarks/scaling.py --copies 10 MODULE.ll

The shapes are in `shapes`. Each goes through -O2, and through the passes outside it. With `--copies`, one module
is compared with that many renamed copies of itself. Run it with a Python that has the compiled midend.

A budget that only the larger module reaches looks like growth. To tell them apart, run the shape at a larger size.
"""

import argparse
import gc
import json
import mmap
import os
import re
import resource
import signal
import sys
import time
from collections import Counter
from pathlib import Path

from shapes import SHAPES

from midend.pipeline.manager import Observer, run_pipeline
from midend.pipeline.table import PASSES
from midend.text.printer import print_module
from midend.verify.loading import load_module
from midend.verify.verifier import verify_module

PIPELINES = {
    "O2": "default<O2>",
    "others": "function(mem2reg,sccp,newgvn,jump-threading,bdce,instsimplify,dce,loop-reduce,hardware-loops)",
}
GROWTH = 10
TINY = 100
# The name of what is running, where it can be read after its process has died.
RUNNING = mmap.mmap(-1, 64)


class Timer(Observer):
    """CPU seconds by pass. It reads the thread's clock: under a CPU limit, that of the process is coarse."""

    def __init__(self):
        self.seconds = Counter()

    def start(self, name):
        RUNNING[:] = name.encode()[: len(RUNNING)].ljust(len(RUNNING))
        self.seconds[name] -= time.thread_time()

    def before(self, run):
        self.start(run.name)

    def after(self, run):
        self.seconds[run.name] += time.thread_time()

    def stage(self, name, action, *arguments):
        self.start(name)
        result = action(*arguments)
        self.seconds[name] += time.thread_time()
        return result


def resident_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def optimize(text, pipeline):
    """Do what `midend-opt -S` does. Gives the CPU seconds of each pass and stage, and the megabytes gained."""
    timer, before = Timer(), resident_megabytes()
    module = timer.stage("(reading)", load_module, text.encode(), "input")
    gc.freeze()
    run_pipeline(module, pipeline, [timer])
    timer.stage("(verifying)", verify_module, module)
    timer.stage("(printing)", print_module, module)
    return timer.seconds, resident_megabytes() - before


def measure(text, warm_up, pipeline, limit):
    """`optimize` in a process of its own. A failure gives its cause, as a string."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        resource.setrlimit(resource.RLIMIT_CPU, (limit, limit + 1))
        try:
            optimize(warm_up, pipeline)  # A new process must first copy the pages that it shares.
            result = optimize(text, pipeline)
        except Exception as error:
            result = str(error)
        os.write(writer, json.dumps(result).encode())
        os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        answer = pipe.read()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return f"{signal.strsignal(-code)} in {RUNNING[:].decode().strip()}" if code else json.loads(answer)


def compare(title, texts, factor, pipeline, limit):
    """Print one row, and give the growth in time. There are three texts: tiny, small and large."""
    results = []
    for text in texts[1:]:
        results.append(measure(text, texts[0], pipeline, limit))
        if isinstance(results[-1], str):
            print(f"{title:26} {'smaller' if len(results) == 1 else 'larger'}: {results[-1]}", flush=True)
            return float("inf")
    (small, small_memory), (large, large_memory) = results
    before, after = sum(small.values()), sum(large.values())
    # A part is named if it grows twice as fast as the input, and is large enough to matter.
    steep = [
        f"{name} {seconds:.2f} s, {seconds / small[name]:.0f}x"
        for name, seconds in sorted(large.items(), key=lambda item: -item[1])
        if seconds > max(2 * factor * small.get(name, seconds), after / 20)
    ]
    row = f"{title:26}{before:7.2f}{after:7.2f}{after / before:7.1f}x{small_memory:7.0f}{large_memory:7.0f}"
    print(f"{row}  {'; '.join(steep)}".rstrip(), flush=True)
    return after / before


def renamed_copies(text, count):
    """A module with `count` copies of all that `text` defines. Declarations, types and metadata are shared."""
    definition = re.compile(r"^(?:define [^\n]*\n.*?^}\n|@(?!llvm\.)\S+ = (?!extern)[^\n]*\n)", re.M | re.S)
    name = re.compile(r'@([\w.$-]+|"[^"\n]*")')
    definitions = definition.findall(text)
    defined = {name.search(each)[1] for each in definitions}
    original = "".join(definitions)

    def copy(number):
        def renamed(found):
            return f'@"copy{number}.{found[1].strip(chr(34))}"' if found[1] in defined else found[0]

        # A string constant is left as it is, though it may hold what looks like a name.
        parts = re.split(r'( c"[^"\n]*")', original)
        return "".join(part if index % 2 else name.sub(renamed, part) for index, part in enumerate(parts))

    return text + "".join(copy(number) for number in range(1, count))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--size", type=int, default=30_000, help="instructions in the larger module")
    parser.add_argument("--passes", help="one pipeline, in place of the usual two")
    parser.add_argument(
        "--copies", nargs=2, metavar=("COUNT", "MODULE.ll"), help="a module without debug info"
    )
    parser.add_argument("--limit", type=int, default=300, help="CPU seconds for one run")
    options = parser.parse_args()
    for name in options.names:
        if name not in SHAPES:
            parser.error(f"there is no shape '{name}'")
    pipelines = {"": options.passes} if options.passes else PIPELINES
    # As on the command line. What a process does once, it does here, before any clock runs.
    gc.disable()
    for info in PASSES.values():
        info.load()
    for warm_up in ("short_loops", "interpreter", "many_calls"):
        optimize(SHAPES[warm_up](TINY), "default<O2>")
    print(f"{'':26}{'CPU seconds':^22}{'MB':^14}\n{'':26}  small  large  growth  small  large")
    if options.copies:
        count, text = int(options.copies[0]), Path(options.copies[1]).read_text()
        texts = SHAPES["interpreter"](TINY), text, renamed_copies(text, count)
        growths = [compare(f"{count} copies", texts, count, options.passes or PIPELINES["O2"], options.limit)]
    else:
        growths = []
        for name in options.names or SHAPES:
            texts = [SHAPES[name](size) for size in (TINY, options.size // GROWTH, options.size)]
            for label, pipeline in pipelines.items():
                growths.append(compare(f"{name} {label}", texts, GROWTH, pipeline, options.limit))
    if max(growths) == float("inf"):
        sys.exit("some runs failed")
    print(f"The time grows at most {max(growths):.1f}x.")


if __name__ == "__main__":
    main()
