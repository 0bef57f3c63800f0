"""Random nests of loops that walk through arrays, with uses after each loop and inputs that may be poison."""

TRIPLES = {
    "x86": ("x86_64-unknown-linux-gnu", ""),
    "aarch64": ("aarch64-unknown-linux-gnu", ""),
    "power": ("powerpc64le-unknown-linux-gnu", ' "target-cpu"="pwr9"'),
}


class Writer:
    def __init__(self, source):
        self.random = source
        self.lines = []
        self.number = 0
        self.block = "entry"
        self.small = ["%a", "%b", "0", "1", "3"]

    def fresh(self):
        self.number += 1
        return f"v{self.number}"

    def emit(self, text):
        name = "%" + self.fresh()
        self.lines.append(f"  {name} = {text}")
        return name

    def begin(self, name):
        self.lines.append(f"{name}:")
        self.block = name

    def index(self, counters):
        choose = self.random.choice
        value = counters[-1]
        flags = choose(["", "nsw "])
        factor = choose(["1", "1", "2", "3", "-1", "%a"])
        if factor != "1":
            value = self.emit(f"mul {flags}i64 {value}, {factor}")
        for _ in range(choose([0, 1, 1, 2])):
            value = self.emit(f"add {flags}i64 {value}, {choose(self.small + counters[:-1])}")
        return value

    def record(self, value):
        old = self.emit("load i64, ptr @sum")
        mixed = self.emit(f"add i64 {self.emit(f'mul i64 {old}, 31')}, {value}")
        self.lines.append(f"  store i64 {mixed}, ptr @sum")

    def use(self, counters):
        choose = self.random.choice
        index = self.index(counters)
        kind = choose(["load", "store", "store", "value", "narrow", "test", "chain"])
        if kind == "value":
            self.record(index)
        elif kind == "narrow":
            narrow = self.emit(f"trunc i64 {index} to i16")
            self.record(self.emit(f"zext i16 {narrow} to i64"))
        elif kind == "test":
            test = self.emit(f"icmp {choose(['eq', 'ne', 'slt'])} i64 {index}, {choose(self.small)}")
            self.record(self.emit(f"zext i1 {test} to i64"))
        else:
            self.access(kind, index)

    def access(self, kind, index):
        choose = self.random.choice
        type, base = choose(["i8", "i32", "i64"]), choose(["%p", "%p", "%q"])
        address = self.emit(f"getelementptr {choose(['', 'inbounds '])}{type}, ptr {base}, i64 {index}")
        for _ in range(4 if kind == "chain" else choose([1, 1, 3])):
            offset = "%b" if kind == "chain" else choose([0, 1, 4, 8, -3])
            address = self.emit(f"getelementptr i8, ptr {address}, i64 {offset}")
            if kind == "store":
                self.lines.append(f"  store {type} {self.number % 100}, ptr {address}, align 1")
            else:
                value = self.emit(f"load {type}, ptr {address}, align 1")
                self.record(value if type == "i64" else self.emit(f"sext {type} {value} to i64"))

    def maybe(self, counters):
        then, join = self.fresh(), self.fresh()
        self.lines.append(f"  br i1 %flag, label %{then}, label %{join}")
        self.begin(then)
        self.use(counters)
        self.lines.append(f"  br label %{join}")
        self.begin(join)

    def loop(self, outer):
        choose = self.random.choice
        header, exit, counter, following = self.fresh(), self.fresh(), "%" + self.fresh(), "%" + self.fresh()
        type, step = choose(["i64", "i64", "i32", "i8"]), choose([1, 1, 2, -1, "%stride"])
        start, limit = choose(self.small + outer), choose(["%n", "%n", "4"])
        if type != "i64":
            start, limit = (self.emit(f"trunc i64 {each} to {type}") for each in (start, limit))
            step = 1 if step == "%stride" else step
        limit = self.emit(f"add {type} {start}, {self.emit(f'mul {type} {limit}, {step}')}")
        before = self.block
        self.lines.append(f"  br label %{header}")
        self.begin(header)
        phi_line = len(self.lines)
        self.lines.append("")
        wide = counter if type == "i64" else self.emit(f"sext {type} {counter} to i64")
        counters = [*outer, wide]
        for _ in range(choose([1, 2, 3])):
            kind = choose(["use"] * 4 + ["maybe", "maybe", "leave", "loop"])
            if kind == "loop" and not outer:
                self.loop(counters)
            elif kind == "leave":
                stay = self.fresh()
                test = self.emit(f"icmp eq i64 {self.index(counters)}, {choose(['%n', '%b', '5'])}")
                self.lines.append(f"  br i1 {test}, label %{exit}, label %{stay}")
                self.begin(stay)
            else:
                (self.maybe if kind == "maybe" else self.use)(counters)
        self.lines.append(f"  {following} = add {choose(['', 'nsw '])}{type} {counter}, {step}")
        predicate = choose(["ne", "sgt" if step == -1 else "slt"])
        test = self.emit(f"icmp {predicate} {type} {choose([following, following, counter])}, {limit}")
        self.lines.append(f"  br i1 {test}, label %{header}, label %{exit}")
        self.lines[phi_line] = f"  {counter} = phi {type} [{start}, %{before}], [{following}, %{self.block}]"
        self.begin(exit)
        if choose([True, False]):
            self.use(counters)
        if not outer:
            self.small = [*self.small, wide]


def address_loops(source, target):
    triple, cpu = TRIPLES[target]
    writer = Writer(source)
    for _ in range(source.choice([1, 2])):
        writer.loop([])
    defined = source.choice(["", "noundef "])
    body = "\n".join(writer.lines)
    return f"""target triple = "{triple}"
@first = global [2048 x i8] zeroinitializer
@second = global [2048 x i8] zeroinitializer
@sum = global i64 0
define void @f(i64 {defined}%x, i64 {defined}%y, i64 {defined}%z, i1 %flag){cpu} {{
entry:
  %a = and i64 %x, 3
  %b = and i64 %y, 7
  %m = and i64 %z, 3
  %n = add i64 %m, 1
  %stride = add i64 %a, 1
  %p = getelementptr i8, ptr @first, i64 1024
  %middle = getelementptr i8, ptr @second, i64 1024
  %q = select i1 %flag, ptr %middle, ptr {source.choice(["%p", "%p", "%p", "poison"])}
{body}
  ret void
}}
"""
