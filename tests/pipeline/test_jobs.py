"""`-j N` gives what one core gives, and leaves no process behind."""

import os
import random
import select
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from midend.analysis.calls.call_graph import bottom_up_waves
from midend.cli.main import dispatch
from midend.pipeline.manager import Manager, Observer
from midend.pipeline.observers import Statistics, TimePasses, VerifyEach
from midend.pipeline.plan import plan_pipeline
from midend.pipeline.remarks import Remarks
from midend.support.errors import MidendError
from midend.testing.generator.modules import random_module
from midend.text.printer import print_module
from midend.verify.loading import load_module
from midend.verify.verifier import verify_module

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="watches processes as only Linux can")

TESTS = Path(__file__).parents[1]
TABLE = """
define i64 @{0}(i32 %x, i32 %y) {{
  switch i32 %x, label %next [i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d]
a: br label %next
b: br label %next
c: br label %next
d: br label %next
next:
  %p = phi i64 [0, %0], [7, %a], [900, %b], [{1}, %c], [5, %d]
  switch i32 %y, label %end [i32 0, label %e  i32 1, label %f  i32 2, label %g  i32 3, label %h]
e: br label %end
f: br label %end
g: br label %end
h: br label %end
end:
  %q = phi i64 [0, %next], [1, %e], [77, %f], [{1}, %g], [3, %h]
  %less = icmp {2} i64 %p, %q
  %r = select i1 %less, i64 %p, i64 %q
  ret i64 %r
}}"""
# The second table of each function needs a suffix, and `f.1` wants the name that `f` then takes.
TABLES = 'target triple = "x86_64-unknown-linux-gnu"\ntarget datalayout = "e-n8:16:32:64"\n' + "".join(
    TABLE.format(name, 40 + number, ("slt", "ugt", "sgt")[number % 3])
    for number, name in enumerate(["f", "f.1", "g", "h", "i", "j"])
)
ADDRESSES = """
@targets = constant [2 x ptr] [ptr blockaddress(@jump, %live), ptr blockaddress(@jump, %dead)]
define void @jump() {
  indirectbr ptr blockaddress(@jump, %live), [label %live, label %dead]
live: ret void
dead: ret void
}"""
PEEK = "define ptr @peek() {\n  %p = load ptr, ptr getelementptr (ptr, ptr @targets, i64 1)\n  ret ptr %p\n}"


def read(text):
    return load_module(text if isinstance(text, bytes) else text.encode(), "test")


def optimize(text, pipeline, jobs, *observers, is_last_user=False):
    manager = Manager(read(text), observers, jobs)
    manager.is_last_user = is_last_user
    manager.least_share = 0
    manager.run(plan_pipeline(pipeline))
    return manager


def compare(text, pipeline="default<O2>", jobs=3):
    alone, shared = optimize(text, pipeline, 1), optimize(text, pipeline, jobs)
    sealed = [optimize(text, pipeline, count, is_last_user=True) for count in (1, jobs)]
    for manager in [shared, *sealed]:
        assert print_module(manager.module) == print_module(alone.module)
        verify_module(manager.module)
    return shared


def children():
    return Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()


def test_random_modules(long_profile):
    sent_back = 0
    for seed in range(300 if long_profile else 1):
        text = random_module(random.Random(seed), True)
        sent_back += compare(text, f"default<O{'23s'[seed % 3]}>", 2 + seed % 3).sent_back
    assert sent_back > 0


def test_a_program_with_exceptions_and_debug_information(tool):
    source = b"""
        struct Guard { int *p; ~Guard() { ++*p; } };
        struct Pair { long a, b; };
        void may_throw(int);
        static int total(const int *__restrict v, int n) { int s = 0; while (n--) s += v[n]; return s; }
        int first(int *v, int n) { Guard g{v}; may_throw(n); return total(v, n); }
        int second(int *v) { try { return first(v, 3); } catch (int e) { return e; } }
        long third(Pair p) { Pair q = p; q.a += __atomic_fetch_add((long *)q.b, 1, 5); return q.a; }
        void fourth(char *v, int n) { for (int i = 0; i < n; i++) v[i] = 0; asm volatile("nop"); }
    """
    flags = "-x c++ - -g -O2 -Xclang -disable-llvm-passes -fno-discard-value-names -S -emit-llvm -o -"
    text = subprocess.run([tool("clang-22"), *flags.split()], input=source, capture_output=True, check=True)
    assert compare(text.stdout).sent_back > 3


def sample_files(long_profile):
    paths = sorted(TESTS.glob("lit/**/*.ll")) + sorted(TESTS.glob("traps/*.ll"))
    for path in paths if long_profile else random.Random(1).sample(paths, 6):
        with suppress(MidendError):
            yield print_module(read(path.read_bytes()))


def test_bodies_of_every_kind_come_back(long_profile):
    assert (
        sum(
            compare(text + TABLES.partition('64"')[2].replace("@", "@added.")).sent_back
            for text in sample_files(long_profile)
        )
        > 6
    )


def rereading(text, level):
    """The result if the module is printed and read again before each group and each module pass."""
    for item in plan_pipeline(f"default<{level}>").items:
        plan, module = plan_pipeline(""), read(text)
        plan.items.append(item)
        Manager(module).run(plan)
        text = print_module(module)
    return text


def test_results_depend_on_the_text_alone(long_profile):
    texts = [random_module(random.Random(seed), True) for seed in range(200 if long_profile else 1)]
    for number, text in enumerate([*texts, TABLES, *sample_files(long_profile)]):
        level = f"O{'23s'[number % 3]}"
        assert rereading(text, level) == print_module(optimize(text, f"default<{level}>", 1).module)


def test_new_globals_keep_their_names_and_order():
    shared = compare(TABLES, "simplifycfg<switch-to-lookup>,instcombine")
    assert shared.sent_back >= 5
    assert len(shared.module.variables) == 12
    assert [name for name in shared.module.functions if "llvm" in name] == [
        f"llvm.{name}.i64" for name in ("smin", "umax", "smax")
    ]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_printed_body_follows_its_globals(jobs):
    text = """
        @kept = private unnamed_addr constant [2 x i8] c"a\\00"
        @twin = private unnamed_addr constant [2 x i8] c"a\\00"
        @0 = internal global i8 0
        @1 = internal global i8 0
        define internal ptr @dead() { ret ptr @0 }
        define ptr @f() { ret ptr @kept }
        define ptr @g() { ret ptr getelementptr (i8, ptr @twin, i64 1) }
        define ptr @h() { ret ptr @1 }
    """
    module = optimize(text, "function(dce),globaldce,constmerge", jobs, is_last_user=True).module
    assert all(function.printed is not None for function in module.definitions())
    assert [line.strip() for line in print_module(module).splitlines() if "ret" in line] == [
        "ret ptr @kept",
        "ret ptr getelementptr (i8, ptr @kept, i64 1)",
        "ret ptr @0",
    ]
    assert len(module.variables) == 2


def test_a_body_stays_while_a_later_pass_may_read_it():
    module = optimize(TABLES, "function(dce),ipsccp", 1, is_last_user=True).module
    assert not any(function.printed for function in module.definitions())


@pytest.mark.parametrize("pipeline", ["function(dce),globaldce", "function(dce),function(dce)"])
def test_the_unreachable_blocks_of_a_function_that_passes_skip(pipeline):
    text = """
        @dead = internal global i8 0
        define ptr @skipped() noinline optnone {
          ret ptr null
        never:
          ret ptr @dead
        }"""
    shared = compare(TABLES + text, pipeline)
    assert ("dead" in shared.module.variables) == ("globaldce" not in pipeline)


def test_block_addresses():
    assert compare(TABLES + ADDRESSES, "simplifycfg,instcombine").sent_back > 0
    assert compare(TABLES + ADDRESSES + PEEK, "simplifycfg,instcombine").sent_back == 0


def test_statistics_and_remarks(capfd):
    text = (TESTS / "lit/loop-deletion/deletion.ll").read_text()
    shown = []
    for jobs in (1, 3):
        manager = optimize(text, "loop-deletion", jobs, Statistics(), Remarks(".", ".", ""), VerifyEach())
        shown.append(capfd.readouterr().err)
    assert manager.sent_back > 0
    assert shown[0] == shown[1]
    assert shown[0].count("remark:") > 1
    assert "Number of" in shown[0]


def test_what_depends_on_order_runs_on_one_core():
    assert optimize(TABLES, "instcombine", 2, TimePasses()).sent_back == 0
    assert optimize(TABLES, "instcombine,print<domtree>", 2).sent_back == 0


def test_the_first_error_in_the_module_is_the_one_raised():
    class Fail(Observer):
        allows_workers = True

        def after(self, run):
            if run.unit in ("g", "j"):
                raise ValueError(run.unit)

    before = children()
    with pytest.raises(ValueError, match=r"^g$"):
        optimize(TABLES, "instcombine", 3, Fail())
    assert children() == before


def test_a_worker_that_dies():
    class Die(Observer):
        allows_workers = True
        parent = os.getpid()

        def after(self, run):
            if os.getpid() != self.parent:
                os.kill(os.getpid(), signal.SIGKILL)

    before = children()
    with pytest.raises(MidendError, match="a worker process was killed"):
        optimize(TABLES, "instcombine", 3, Die())
    assert children() == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_workers_end_with_their_parent(number):
    script = (
        "import os, signal, time\n"
        "from midend.pipeline.workers import share_out\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "list(share_out(lambda task: (os.write(1, b'x'), time.sleep(100)), 2, 2))\n"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as parent:
        assert parent.stdout.read(2) == b"xx"
        parent.send_signal(number)
        # The pipe ends only when every process that has it is gone.
        assert select.select([parent.stdout], [], [], 60)[0]
        assert parent.stdout.read() == b""


def test_waves_follow_calls_and_earlier_mentions():
    module = read(
        "define void @leaf() { ret void }\n"
        "define void @even() { call void @odd()\n call void @leaf()\n ret void }\n"
        "define void @odd() { call void @even()\n ret void }\n"
        "define ptr @mention() { ret ptr @odd }\n"
        "define void @alone() { ret void }\n"
    )
    waves = [
        [sorted(each.name for each in component) for component in wave] for wave in bottom_up_waves(module)
    ]
    assert waves == [[["leaf"], ["alone"]], [["even", "odd"]], [["mention"]]]


@pytest.mark.parametrize(
    ("flags", "code"), [("-j 2", 0), ("-j2", 0), ("--j=64", 0), ("-j 0", 1), ("-j=two", 1), ("-j -1", 1)]
)
def test_the_flag(flags, code, tmp_path, capfd):
    source = tmp_path / "in.ll"
    source.write_text(TABLES)
    assert dispatch(["opt", "-passes=dce", "-S", str(source), *flags.split()]) == code
    output, errors = capfd.readouterr()
    assert "-j needs a number of cores" in errors if code else "define" in output


def test_a_function_does_not_see_how_far_the_others_have_got():
    lender = "define void @lend() {\n %unused = ptrtoint ptr @hidden to i64\n ret void\n}\n"
    readers = "".join(
        f"define i32 @read{number}(ptr %p) {{\n store i32 1, ptr @hidden\n store i32 2, ptr %p\n"
        " %v = load i32, ptr @hidden\n ret i32 %v\n}\n"
        for number in range(4)
    )
    text = "@hidden = internal global i32 0\n" + lender + readers
    assert "ret i32 1" not in print_module(compare(text, "function(dce,gvn)").module)
    assert print_module(compare(text, "function(dce),function(gvn)").module).count("ret i32 1") == 4


def test_a_table_of_addresses_reveals_a_hidden_variable():
    text = """
        target triple = "x86_64-unknown-linux-gnu"
        target datalayout = "e-n8:16:32:64"
        @a = internal global i32 0
        @b = internal global i32 0
        @c = internal global i32 0
        define i32 @f(i32 %x) {
          switch i32 %x, label %end [i32 0, label %w  i32 1, label %y  i32 2, label %z  i32 3, label %v]
        w: br label %end
        y: br label %end
        z: br label %end
        v: br label %end
        end:
          %p = phi ptr [@b, %0], [@a, %w], [@c, %y], [@a, %z], [@c, %v]
          store i32 1, ptr @a
          store i32 2, ptr %p
          %r = load i32, ptr @a
          ret i32 %r
        }"""
    output = print_module(optimize(text, "function(simplifycfg<switch-to-lookup>,gvn)", 1).module)
    assert "switch.table" in output
    assert "load i32, ptr @a" in output
