"""Random programs that are mostly loops: nested, counted either way, with early exits and memory that may overlap.

Variables live in stack slots, so `mem2reg` comes first. Counters stay in 0..12 and every program ends.
"""

import random

HEAD = """
target datalayout = "e-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"
@array = global [48 x i32] [{cells}]
@scalar = global i32 5
declare void @observe(i32) nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @exit(i32)

define void @stop_if(i1 %stops) {{
  br i1 %stops, label %stop, label %go
stop:
  call void @report()
  call void @exit(i32 3)
  unreachable
go:
  ret void
}}

declare void @dump(ptr, ptr)
define void @report() {{
  call void @dump(ptr @array, ptr @scalar)
  ret void
}}

define i32 @start(i32 %n, i32 %m, i32 %shift) {{
  %q = getelementptr i32, ptr @array, i32 %shift
  %result = call i32 @f(i32 %n, i32 %m, ptr @array, ptr %q)
  call void @report()
  ret i32 %result
}}
"""
VARIABLES = ["%a", "%b", "%c"]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.slots = list(VARIABLES)
        self.names = 0
        self.counters = []
        self.jumps = []

    def name(self):
        self.names += 1
        return f"x{self.names}"

    def emit(self, text):
        self.lines.append("  " + text)

    def value(self, text):
        name = "%" + self.name()
        self.emit(f"{name} = {text}")
        return name

    def label(self, name):
        self.lines.append(name + ":")

    def fall_into(self, name):
        self.emit(f"br label %{name}")
        self.label(name)

    def invariant(self):
        return self.random.choice(["%n", "%m", "%m", str(self.random.randrange(5))])

    def operand(self):
        kind = self.random.random()
        if kind < 0.3:
            return self.invariant()
        slots = self.counters if kind < 0.55 and self.counters else VARIABLES
        return self.value(f"load i32, ptr {self.random.choice(slots) if kind < 0.85 else self.address()}")

    def address(self, moving=False):
        base = self.random.choice(["@array", "%p", "%q"])
        if self.counters and (moving or self.random.random() < 0.4):
            index = self.value(f"load i32, ptr {self.counters[-1]}")
            base = self.value(f"getelementptr inbounds i32, ptr {base}, i32 {index}")
        elif self.random.random() < 0.5:
            return self.random.choice(["@scalar", "%local"])
        return self.value(
            f"getelementptr inbounds i32, ptr {base}, i32 {self.random.choice([0, 0, 1, 2, 16])}"
        )

    def expression(self, depth=2):
        if depth == 0 or self.random.random() < 0.3:
            return self.operand()
        opcode = self.random.choice(["add", "add", "sub", "mul", "xor", "and"])
        return self.value(f"{opcode} i32 {self.expression(depth - 1)}, {self.operand()}")

    def condition(self, depth=1):
        if depth and self.random.random() < 0.3:
            form = self.random.choice(
                [
                    "and i1 {}, {}",
                    "or i1 {}, {}",
                    "select i1 {}, i1 {}, i1 false",
                    "select i1 {}, i1 true, i1 {}",
                ]
            )
            return self.value(form.format(self.condition(0), self.condition(0)))
        predicate = self.random.choice(["eq", "eq", "ne", "slt", "ugt"])
        left = self.random.choice([self.invariant, self.operand])()
        return self.value(f"icmp {predicate} i32 {left}, {self.invariant()}")

    def statements(self, depth):
        for _ in range(self.random.choice([1, 1, 2, 3])):
            kinds = [self.assign, self.assign, self.store, self.update, self.fill, self.call, self.divide]
            kinds += [self.jump, self.jump, self.switch] if self.jumps else []
            kinds += [self.loop] * 3 + [self.choice, self.choice, self.tangle] if depth else []
            self.random.choice(kinds)(depth - 1)

    def assign(self, _):
        self.emit(f"store i32 {self.expression()}, ptr {self.random.choice(VARIABLES)}")

    def store(self, _):
        self.emit(f"store i32 {self.expression(1)}, ptr {self.address()}")

    def update(self, _):
        address = self.address()
        total = self.value(f"add i32 {self.value(f'load i32, ptr {address}')}, {self.operand()}")
        self.emit(f"store i32 {total}, ptr {address}")

    def fill(self, _):
        copies = self.random.random() < 0.5
        value = (
            self.value(f"load i32, ptr {self.address(True)}") if copies else self.random.choice(["0", "-1"])
        )
        self.emit(f"store i32 {value}, ptr {self.address(True)}")

    def call(self, _):
        if self.random.random() < 0.7:
            self.emit(f"call void @observe(i32 {self.operand()})")
        else:
            self.emit(f"call void @stop_if(i1 {self.condition(0)})")

    def divide(self, _):
        guarded, after = self.name(), self.name()
        self.emit(f"br i1 {self.value('icmp ne i32 %m, 0')}, label %{guarded}, label %{after}")
        self.label(guarded)
        self.emit(f"store i32 {self.value('udiv i32 %n, %m')}, ptr {self.random.choice(VARIABLES)}")
        self.fall_into(after)

    def jump(self, _):
        after = self.name()
        targets = self.random.sample([after, self.random.choice(self.jumps)], 2)
        self.emit(f"br i1 {self.condition()}, label %{targets[0]}, label %{targets[1]}")
        self.label(after)

    def switch(self, _):
        after = self.name()
        default, *cases = [self.random.choice([after, self.random.choice(self.jumps)]) for _ in range(4)]
        listing = " ".join(f"i32 {number}, label %{target}" for number, target in enumerate(cases))
        self.emit(f"switch i32 {self.random.choice(['%m', self.operand()])}, label %{default} [{listing}]")
        self.label(after)

    def choice(self, depth):
        then, otherwise, after = self.name(), self.name(), self.name()
        self.emit(f"br i1 {self.condition()}, label %{then}, label %{otherwise}")
        self.label(then)
        self.statements(depth)
        self.emit(f"br label %{after}")
        self.label(otherwise)
        self.fall_into(after)

    def new_counter(self, start):
        counter = "%" + self.name()
        self.slots.append(counter)
        self.emit(f"store i32 {start}, ptr {counter}")
        return counter

    def step(self, counter, amount):
        stepped = self.value(f"add nsw i32 {self.value(f'load i32, ptr {counter}')}, {amount}")
        self.emit(f"store i32 {stepped}, ptr {counter}")
        return stepped

    def tangle(self, depth):
        """A cycle with two ways in."""
        first, second, after = self.name(), self.name(), self.name()
        fuel = self.new_counter(2)
        self.emit(f"br i1 {self.condition()}, label %{first}, label %{second}")
        self.label(first)
        self.statements(0)
        self.fall_into(second)
        self.statements(depth)
        self.emit(
            f"br i1 {self.value(f'icmp sgt i32 {self.step(fuel, -1)}, 0')}, label %{first}, label %{after}"
        )
        self.label(after)

    def loop(self, depth):
        header, body, latch, after = self.name(), self.name(), self.name(), self.name()
        bound = self.random.choice(["%n", "%n", "%n", "1", "3", "4", "11", "12"])
        amount = self.random.choice([1, 1, 1, -1, -1, 2])
        counter = self.new_counter(0 if amount > 0 else bound)
        test = f"icmp slt i32 {{}}, {bound}" if amount > 0 else "icmp sgt i32 {}, 0"
        tests_first = self.random.random() < 0.6
        self.fall_into(header)
        if tests_first:
            stays = self.value(test.format(self.value(f"load i32, ptr {counter}")))
            self.emit(f"br i1 {stays}, label %{body}, label %{after}")
            self.label(body)
        self.counters.append(counter)
        self.jumps += [latch, after]
        self.statements(depth)
        del self.jumps[-2:], self.counters[-1]
        self.fall_into(latch)
        stepped = self.step(counter, amount)
        if tests_first:
            self.emit(f"br label %{header}")
        else:
            self.emit(f"br i1 {self.value(test.format(stepped))}, label %{header}, label %{after}")
        self.label(after)
        if self.random.random() < 0.3:
            self.emit(
                f"store i32 {self.value(f'load i32, ptr {counter}')}, ptr {self.random.choice(VARIABLES)}"
            )


def loop_program(seed):
    """A module whose `@start(n, m, shift)` may be run with arguments in 0..12."""
    writer = Writer(seed)
    for _ in range(2):
        writer.loop(writer.random.choice([0, 0, 1, 2]))
    for slot in [*VARIABLES, "%local"]:
        if writer.random.random() < 0.7:
            writer.emit(f"call void @observe(i32 {writer.value(f'load i32, ptr {slot}')})")
    slots = "".join(f"  {slot} = alloca i32\n  store i32 1, ptr {slot}\n" for slot in writer.slots)
    # The offset keeps `mem2reg` away, and leaves a local object for `licm`.
    local = "  %room = alloca [2 x i32]\n  %local = getelementptr i32, ptr %room, i32 1\n  store i32 2, ptr %local\n"
    head = HEAD.format(cells=", ".join(f"i32 {cell % 7}" for cell in range(48)))
    body = "\n".join(writer.lines)
    return (
        f"{head}\ndefine i32 @f(i32 %n, i32 %m, ptr %p, ptr %q) {{\n{slots}{local}{body}\n  ret i32 0\n}}\n"
    )
