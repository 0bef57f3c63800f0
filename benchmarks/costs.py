"""Holds the tables in `midend/target/costs` against llvm-mca. Needs llc-22 and llvm-mca-22.

    python benchmarks/costs.py [--print] [TABLE...]

Each entry's operation is compiled in a loop, so that its constants are set up outside, and the loop's body is
simulated. `--print` writes the measured tables in the form of those files.
"""

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass

from midend.target.cost_tables import TYPES, read_table


@dataclass
class Machine:
    triple: str
    code_for: str
    timed_on: str
    bits: int
    register: str


X86, ARM, POWER = "x86_64-linux-gnu", "aarch64-linux-gnu", "powerpc64le-linux-gnu"
# Code for old instruction sets runs on newer cores, so it is timed on one.
MACHINES = {
    "x86-64": Machine(X86, "x86-64", "icelake-server", 0, "x"),
    "sse2": Machine(X86, "x86-64", "icelake-server", 128, "x"),
    "sse4": Machine(X86, "x86-64-v2", "icelake-server", 128, "x"),
    "avx2": Machine(X86, "x86-64-v3", "icelake-server", 256, "x"),
    "avx512": Machine(X86, "skylake-avx512", "icelake-server", 256, "v"),
    "aarch64": Machine(ARM, "generic", "neoverse-n2", 0, "w"),
    "neon": Machine(ARM, "generic", "neoverse-n2", 128, "w"),
    "power9": Machine(POWER, "pwr9", "pwr9", 0, "d"),
    "vsx": Machine(POWER, "pwr9", "pwr9", 128, "v"),
}
INTEGERS, FLOATS = TYPES[:4], TYPES[4:]
MASK = "%m = icmp slt {I} %i, zeroinitializer\n"


def call(name, *arguments):
    return f"%r = call {{T}} @llvm.{name}({', '.join(each if ' ' in each else '{T} ' + each for each in arguments)})"


def shuffle(second, mask):
    return f"%r = shufflevector {{T}} %a, {{T}} {second}, <{{n}} x i32> {{{mask}}}"


def compare(words):
    return f"%m = {words} {{T}} %a, %b\n%r = sext {{M}} %m to {{I}}"


# An operation's types, its code and the type of its result. T is the type, I an integer of its shape, M a mask,
# E an element, H has elements of half the width, and D of twice the width.
OPERATIONS = {
    **{name: (INTEGERS, f"%r = {name} {{T}} %a, %b", "T") for name in "add mul shl lshr ashr".split()},
    **{
        f"{name}.uniform": (INTEGERS, f"%r = {name} {{T}} %a, {{three}}", "T")
        for name in "shl lshr ashr".split()
    },
    **{f"{name}.constant": (INTEGERS, f"%r = {name} {{T}} %a, {{ten}}", "T") for name in "udiv sdiv".split()},
    "icmp.equal": (INTEGERS, compare("icmp eq"), "I"),
    "icmp.signed": (INTEGERS, compare("icmp sgt"), "I"),
    "icmp.unsigned": (INTEGERS, compare("icmp ugt"), "I"),
    "select": (TYPES, "%m = icmp eq {I} %i, %j\n%r = select {M} %m, {T} %a, {T} %b", "T"),
    **{name: (INTEGERS, call(name, "%a", "%b"), "T") for name in "smin umin sadd.sat uadd.sat".split()},
    **{name: (INTEGERS, call(name, "%a", "i1 false"), "T") for name in "abs ctlz cttz".split()},
    "ctpop": (INTEGERS, call("ctpop", "%a"), "T"),
    "bitreverse": (INTEGERS, call("bitreverse", "%a"), "T"),
    "bswap": (INTEGERS[1:], call("bswap", "%a"), "T"),
    "fshl": (INTEGERS, call("fshl", "%a", "%b", "%c"), "T"),
    "fshl.uniform": (INTEGERS, call("fshl", "%a", "%a", "{three}"), "T"),
    **{name: (FLOATS, f"%r = {name} {{T}} %a, %b", "T") for name in "fadd fmul fdiv".split()},
    "fneg": (FLOATS, "%r = fneg {T} %a", "T"),
    "fcmp": (FLOATS, compare("fcmp olt"), "I"),
    **{name: (FLOATS, call(name, "%a"), "T") for name in "sqrt floor round".split()},
    **{name: (FLOATS, call(name, "%a", "%b"), "T") for name in "copysign minnum minimum".split()},
    **{name: (FLOATS, call(name, "%a", "%b", "%c"), "T") for name in "fmuladd fma".split()},
    **{name: (FLOATS, f"%r = {name} {{I}} %i to {{T}}", "T") for name in "sitofp uitofp".split()},
    **{name: (FLOATS, f"%r = {name} {{T}} %a to {{I}}", "I") for name in "fptosi fptoui".split()},
    **{name: (INTEGERS[1:], f"{{half}}%r = {name} {{H}} %h to {{T}}", "T") for name in "zext sext".split()},
    "fpext": (FLOATS[1:], "{half}%r = fpext {H} %h to {T}", "T"),
    "trunc": (INTEGERS[:3], "{double}%r = trunc {D} %d to {T}", "T"),
    "fptrunc": (FLOATS[:1], "{double}%r = fptrunc {D} %d to {T}", "T"),
    "load": (TYPES, "%r = load {T}, ptr %p, align 1", "T"),
    "store": (TYPES, "store {T} %a, ptr %p, align 1", ""),
}
VECTOR_OPERATIONS = {
    "splat": (
        TYPES,
        "%v = insertelement {T} poison, {E} %e, i32 0\n" + shuffle("poison", "zeros").replace("%a", "%v"),
        "T",
    ),
    "insert": (TYPES, "%r = insertelement {T} %a, {E} %e, i32 {last}", "T"),
    "extract": (TYPES, "%r = extractelement {T} %a, i32 {last}", "E"),
    "reverse": (TYPES, shuffle("poison", "reverse"), "T"),
    "permute": (TYPES, shuffle("poison", "permute"), "T"),
    "blend": (TYPES, shuffle("%b", "blend"), "T"),
    "splice": (TYPES, shuffle("%b", "splice"), "T"),
    "zip": (TYPES, shuffle("%b", "zip"), "T"),
    "unzip": (TYPES, shuffle("%b", "unzip"), "T"),
    "any": (INTEGERS, MASK + "%t = call i1 @llvm.vector.reduce.or({M} %m)\n%r = zext i1 %t to {E}", "E"),
}
# A scalar comparison sets flags, so there is nothing to measure by itself.
for _name in ("icmp.equal", "icmp.signed", "icmp.unsigned", "fcmp", "select"):
    VECTOR_OPERATIONS[_name] = OPERATIONS.pop(_name)


def function(name, machine, element, code, result):
    is_float, width = element in FLOATS, int(element[1:])
    lanes = machine.bits // width

    def spelled(bits, floating=is_float, count=lanes):
        scalar = {16: "half", 32: "float", 64: "double", 128: "fp128"}[bits] if floating else f"i{bits}"
        return f"<{count} x {scalar}>" if count else scalar

    def register(type):
        if type.startswith("<"):
            return machine.register
        return "r" if type.startswith(("i", "ptr")) else "f" if machine.triple == POWER else machine.register

    def fresh(value, type):
        return f'{value} = call {type} asm sideeffect "", "={register(type)}"()\n'

    def mask(indices):
        return "<" + ", ".join(f"i32 {index}" for index in indices) + ">"

    every = range(lanes)
    words = {
        "T": spelled(width),
        "I": spelled(width, False),
        "M": spelled(1, False),
        "E": spelled(width, count=0),
        "H": spelled(width // 2),
        "D": spelled(width * 2),
        "n": lanes,
        "last": lanes - 1,
        "three": f"splat (i{width} 3)" if lanes else "3",
        "ten": f"splat (i{width} 10)" if lanes else "10",
        "zeros": "zeroinitializer",
        "reverse": mask(reversed(every)),
        "permute": mask((3 * lane + 1) % lanes for lane in every),
        "blend": mask(lane + lane % 2 * lanes for lane in every),
        "splice": mask(lane + lanes - 1 for lane in every),
        "zip": mask(lane // 2 + lane % 2 * lanes for lane in every),
        "unzip": mask(2 * lane for lane in every),
        "half": fresh("%h", spelled(width // 2)),
        "double": fresh("%d", spelled(width * 2)),
    }
    if lanes:
        whole, part = spelled(width // 2, count=2 * lanes), spelled(width * 2, count=lanes // 2)
        words["half"] = (
            fresh("%w", whole)
            + f"%h = shufflevector {whole} %w, {whole} poison, <{lanes} x i32> {mask(every)}\n"
        )
        joined = f"%d = shufflevector {part} %x, {part} %y, <{lanes} x i32> {mask(every)}\n"
        words["double"] = fresh("%x", part) + fresh("%y", part) + joined
    body = code.format(**words)
    inputs = {"%a": "T", "%b": "T", "%c": "T", "%i": "I", "%j": "I", "%e": "E"}
    start = "".join(
        fresh(value, words[type]) for value, type in inputs.items() if re.search(value + r"\b", body)
    )
    end = f'call void asm sideeffect "", "{register(words[result])}"({words[result]} %r)\n' if result else ""
    return (
        f'define void @"{name}"(ptr %p) "min-legal-vector-width"="512" {{\nbr label %loop\nloop:\n'
        f'call void asm sideeffect "# BEGIN {name}", "~{{memory}}"()\n{start}{body}\n{end}'
        f'call void asm sideeffect "# END", "~{{memory}}"()\nbr label %loop\n}}\n'
    ).replace("# ", "// " if machine.triple == ARM else "# ")


def run(command, text):
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    return done.stdout if done.returncode == 0 else sys.exit(f"{command[0]}: {done.stderr[:2000]}")


def measure(machine):
    """The instructions, latency and cycles of each operation and type that has straight-line code."""
    operations = {**OPERATIONS, **VECTOR_OPERATIONS} if machine.bits else OPERATIONS
    module = "".join(
        function(f"{name}_{element}", machine, element, code, result)
        for name, (types, code, result) in operations.items()
        for element in types
    )
    assembly = run(["llc-22", f"-mtriple={machine.triple}", f"-mcpu={machine.code_for}"], module)
    bodies = {}
    for name, text in re.findall(r"BEGIN (\S+)\n((?:(?!BEGIN).)*?)(?:#|//) END", assembly, re.S):
        lines = [line for line in text.splitlines() if re.match(r"\t[a-z]", line)]
        if not re.search(r"^\.LBB|\t(call\w*|bl)[\t ]", text, re.M):
            bodies[name] = lines
    comment = "//" if machine.triple == ARM else "#"
    regions = {name: lines for name, lines in bodies.items() if lines}
    text = "".join(
        "\n".join([f"{comment} LLVM-MCA-BEGIN {name}", *lines, f"{comment} LLVM-MCA-END\n"])
        for name, lines in regions.items()
    )
    flags = [f"-mtriple={machine.triple}", f"-mcpu={machine.timed_on}", "-all-views=false", "-summary-view"]
    report = run(["llvm-mca-22", *flags, "-iterations=1", "-skip-unsupported-instructions=lack-sched"], text)
    found = dict.fromkeys(bodies, (0, 0, 0.0))
    pattern = r"Code Region - (\S+).*?Total Cycles: +(\d+).*?RThroughput: +([\d.]+)"
    for name, total, cycles in re.findall(pattern, report, re.S):
        # Three cycles go to dispatch and retirement. A register's copy is no work.
        count = sum(not re.match(r"\t(v?mov(dqa|aps|apd)\t%\w+, %\w+)", line) for line in bodies[name])
        found[name] = (count, max(int(total) - 3, 1), float(cycles))
    for element in TYPES if machine.bits else ():
        # A select was measured with the comparison that feeds it.
        both, test = found[f"select_{element}"], found[f"icmp.equal_i{element[1:]}"]
        count = max(both[0] - test[0], 1)
        found[f"select_{element}"] = (count, max(both[1] - test[1], 1), round(both[2] * count / both[0], 1))
    return {name: [found.get(f"{name}_{element}") for element in TYPES] for name in operations}


def spell(entry):
    return "-" if entry is None else f"{entry[0]}/{entry[1]}/{entry[2]:g}"


def agrees(ours, theirs):
    if ours is None or theirs is None:
        return ours is theirs
    return all(abs(mine - other) <= 0.25 * max(mine, other, 1) for mine, other in zip(ours, theirs))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", default=list(MACHINES))
    parser.add_argument("--print", action="store_true")
    options = parser.parse_args()
    entries = differences = 0
    for table in options.tables:
        machine = MACHINES[table]
        measured = measure(machine)
        if options.print:
            print(f"# Code for {machine.code_for}, timed on {machine.timed_on}: instructions/latency/cycles.")
            for name, row in [("#", TYPES), *((name, map(spell, row)) for name, row in measured.items())]:
                print((f"{name:15}" + "".join(f"{entry:13}" for entry in row)).rstrip())
            continue
        rows = read_table(table)
        for name, row in measured.items():
            for element, ours, theirs in zip(TYPES, rows[name], row):
                entries += theirs is not None
                if not agrees(ours, theirs):
                    differences += 1
                    print(f"{table} {name} {element}: the table has {spell(ours)}, llvm-mca {spell(theirs)}")
    if not options.print:
        print(f"{differences} of {entries} entries differ by more than a quarter")
    return int(differences > 0)


if __name__ == "__main__":
    sys.exit(main())
