"""Fuzz midend. Nothing may give a traceback, a signal or a hang.

`reader`, `pipeline` and `rules` are guided by coverage, so they need atheris and a pure-Python midend. `optimizer`
mutates valid modules and optimizes those that verify; run it on the compiled build. A fault does not end the run:
the smallest input of each kind is kept in WORK/TARGET/findings, and the exit code is 1.
"""

import argparse
import contextlib
import faulthandler
import hashlib
import mmap
import os
import random
import re
import resource
import signal
import struct
import sys
import time
import traceback
from pathlib import Path

from mutation import mutate_module, mutate_rule, mutate_tokens

_LONGEST_INPUT = 1 << 16
_MOST_MEMORY = 2 << 30
_HANG_SECONDS = 5
# Than compiled code, when pure Python records its coverage.
_TIMES_SLOWER = 20
_HEADER = struct.Struct("3Q")


class Campaign:
    """Runs inputs in a child process. The counts and the current input are in shared memory, so outlive it."""

    def __init__(self, options):
        self.options = options
        self.folder = Path(options.work) / options.target
        self.corpus = self.folder / "corpus"
        self.findings = self.folder / "findings"
        self.corpus.mkdir(parents=True, exist_ok=True)
        self.findings.mkdir(exist_ok=True)
        self.shared = mmap.mmap(-1, _HEADER.size + _LONGEST_INPUT)
        guided = options.target != "optimizer" and not options.replay
        with _instrumented() if guided else contextlib.nullcontext():
            from targets import TARGETS
        self.target, make_seeds = TARGETS[options.target]
        self.seeds = [] if options.replay else make_seeds(options.seeds)
        self.work = self.replay if options.replay else self.guide if guided else self.mutate
        self.patience = _HANG_SECONDS * (_TIMES_SLOWER if guided else 1)
        self.deadline = time.time() + options.seconds

    def attempt(self, data):
        data = data[:_LONGEST_INPUT]
        executions, valid, _ = _HEADER.unpack_from(self.shared)
        self.shared[: _HEADER.size + len(data)] = _HEADER.pack(executions + 1, valid, len(data)) + data
        # Compiled loops run no Python handler, so this signal ends the process.
        signal.setitimer(signal.ITIMER_PROF, self.patience)
        try:
            with open(os.devnull, "w", errors="replace") as silence, contextlib.redirect_stderr(silence):
                accepted = self.target(data)
        except Exception as error:
            accepted = False
            self.record(_kind_of(error), data, "".join(traceback.format_exception(error)))
        signal.setitimer(signal.ITIMER_PROF, 0)
        _HEADER.pack_into(self.shared, 0, executions + 1, valid + accepted, 0)
        return accepted

    def record(self, kind, data, account):
        path = self.findings / re.sub(r"\W+", "-", kind)[:100]
        if not path.exists() or len(data) < path.stat().st_size:
            path.write_bytes(data)
            path.with_suffix(".txt").write_text(account, errors="replace")

    def replay(self):
        paths = [path for folder in self.options.replay for path in sorted(Path(folder).iterdir())]
        for path in [path for path in paths if path.suffix != ".txt"][_HEADER.unpack_from(self.shared)[0] :]:
            self.attempt(path.read_bytes())

    def mutate(self):
        from targets import with_random_passes

        chance = random.Random()
        seeds = [seed for seed in self.seeds if "define " in seed]
        while time.time() < self.deadline:
            # Edits add up for as long as they leave the module valid.
            text = chance.choice(seeds)
            for _ in range(12):
                mutant = mutate_module(text, chance.choice(seeds), chance)
                data = mutant.encode("latin-1")
                if self.attempt(with_random_passes(data, chance) if chance.random() < 0.6 else data):
                    text = mutant

    def guide(self):
        import atheris

        informed = {"reader": mutate_module, "rules": mutate_rule}.get(self.options.target, mutate_tokens)

        def mutator(data, longest, seed):
            chance = random.Random(seed)
            if chance.random() < 0.25:
                return atheris.Mutate(data, longest)
            edit = informed if chance.random() < 0.6 else mutate_tokens
            text = chance.choice(self.seeds) if chance.random() < 0.2 else data.decode("latin-1")
            return edit(text, chance.choice(self.seeds), chance).encode("latin-1", "replace")[:longest]

        seconds = max(int(self.deadline - time.time()), 1)
        flags = [f"-max_total_time={seconds}", "-max_len=12000", "-timeout=3600", "-rss_limit_mb=0"]
        atheris.Setup(["fuzz", *flags, str(self.corpus)], self.attempt, custom_mutator=mutator)
        atheris.Fuzz()

    def child(self, log):
        os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
        resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY, _MOST_MEMORY))
        faulthandler.enable()
        faulthandler.register(signal.SIGPROF, chain=True)
        self.work()

    def run(self):
        log = self.folder / "log"
        while True:
            process = os.fork()
            if process == 0:
                try:
                    self.child(log)
                except BaseException:
                    traceback.print_exc()
                    os._exit(1)
                os._exit(0)
            code = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
            executions, valid, length = _HEADER.unpack_from(self.shared)
            if code == 0:
                return executions, valid
            account = log.read_text(errors="replace").partition("Extension modules:")[0][-4000:]
            if length == 0:
                sys.exit(f"the fuzzer itself failed:\n{account}")
            data = self.shared[_HEADER.size : _HEADER.size + length]
            name = hashlib.sha1(data).hexdigest()
            self.record(f"{'hang' if code == -signal.SIGPROF else 'signal'}-{name[:8]}", data, account)
            # libFuzzer names a file of its corpus by this hash, and would die on it again.
            (self.corpus / name).unlink(missing_ok=True)
            if not self.options.replay and time.time() > self.deadline:
                return executions, valid


def _instrumented():
    import atheris

    layers = ["text", "verify", "pipeline", "simplify.rules"]
    return atheris.instrument_imports(include=[f"midend.{layer}" for layer in layers])


def _kind_of(error):
    """Faults are alike if they are raised at one place, or break one rule of the verifier."""
    while error.__cause__ is not None:
        error = error.__cause__
    if type(error).__name__ in ("VerifyError", "DebugInfoError", "SourceError"):
        return re.sub(r"^.*?error: |in @\S+|[%@]\S+|'.*?'|\d+", "", str(error).partition("\n")[0]).strip()
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.name}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=["reader", "pipeline", "rules", "optimizer"])
    parser.add_argument("--seconds", type=float, default=1200)
    parser.add_argument("--work", default="build/fuzz", help="where the corpus and the findings go")
    parser.add_argument("--seeds", nargs="+", default=[], metavar="FOLDER", help="more .ll or .rules files")
    parser.add_argument("--replay", nargs="+", metavar="FOLDER", help="run each of these inputs once instead")
    options = parser.parse_args()
    campaign = Campaign(options)
    executions, valid = campaign.run()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    found = sorted(campaign.findings.glob("*.txt"))
    seconds = usage.ru_utime + usage.ru_stime
    print(
        f"{options.target}: {executions} inputs, {valid} valid, {seconds:.0f} CPU-seconds, {len(found)} findings"
    )
    for path in found:
        print(path.with_suffix(""))
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
