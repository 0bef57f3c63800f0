"""Random functions that are rich in redundancy: few variables, few constants and few addresses.

Control flow is arbitrary, irreducible cycles included. Every back edge spends fuel, so each function ends.
"""

import random

from midend.pipeline.manager import run_pipeline
from midend.text.reader import parse_module

SIGNATURE = "i32 @f(i32 %a, i32 %b, i32 %c)"
PRELUDE = """
target datalayout = "e-i64:64-n8:16:32:64"
@g = global [8 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8]
@h = global [8 x i32] zeroinitializer
@kept = global ptr @h
define void @bump() {
  %p = load ptr, ptr @kept
  %v = load i32, ptr %p
  %w = add i32 %v, 3
  store i32 %w, ptr %p
  ret void
}
define i32 @peek(ptr captures(none) %p) memory(argmem: read) nounwind willreturn {
  %v = load i32, ptr %p, align 1
  ret i32 %v
}
define void @fill(ptr captures(none) %p) memory(argmem: write) nounwind willreturn {
  store i64 81985529216486895, ptr %p, align 1
  ret void
}
"""
VARIABLES = ["%x0", "%x1", "%x2", "%x3"]
POINTERS = ["%p0", "%p1"]
OBJECTS = ["@g", "@h", "%local", "%other"]


class Writer:
    def __init__(self, seed, memory, flags):
        self.random = random.Random(seed)
        self.memory = memory
        self.flags = flags
        self.lines = []
        self.count = 0
        # Statements come from a small stock, so that they repeat.
        self.stock = [self.random.random() for _ in range(self.random.randint(4, 12))]

    def value(self, text):
        self.count += 1
        self.lines.append(f"%t{self.count} = {text}")
        return f"%t{self.count}"

    def operand(self, choose):
        if choose.random() < 0.3:
            return choose.choice(["0", "1", "2", "%a", "%b"])
        return self.value(f"load i32, ptr {choose.choice(VARIABLES)}")

    def address(self, choose):
        """A pointer with at least 8 bytes after it."""
        base = choose.choice(OBJECTS)
        if choose.random() < 0.3:
            base = self.value(f"load ptr, ptr {choose.choice(POINTERS)}")
        if choose.random() < 0.3:
            index = self.value(f"and i32 {self.operand(choose)}, 1")
            base = self.value(f"getelementptr inbounds i32, ptr {base}, i32 {index}")
        return self.value(
            f"getelementptr inbounds i8, ptr {base}, i64 {choose.choice([0, 0, 0, 4, 4, 1, 8])}"
        )

    def memory_statement(self, choose, target):
        address = self.address(choose)
        # The same address is loaded in one place and stored in another.
        kind = self.random.choice(["load"] * 8 + ["store"] * 5 + ["memset", "copy", "call", "point", "slot"])
        type = self.random.choice(["i32"] * 5 + ["i8", "i16"])
        if kind == "load":
            loaded = self.value(f"load {type}, ptr {address}, align 1")
            loaded = loaded if type == "i32" else self.value(f"zext {type} {loaded} to i32")
            self.lines.append(f"store i32 {loaded}, ptr {target}")
        elif kind == "store":
            stored = self.operand(self.random)
            stored = stored if type == "i32" else self.value(f"trunc i32 {stored} to {type}")
            self.lines.append(f"store {type} {stored}, ptr {address}, align 1")
        elif kind == "memset":
            byte = self.random.choice(["0", "7", self.value(f"trunc i32 {self.operand(choose)} to i8")])
            self.lines.append(f"call void @llvm.memset.p0.i64(ptr {address}, i8 {byte}, i64 8, i1 false)")
        elif kind == "copy":
            for size in self.random.choice([[8], [8, 4], [8, 8]]):
                other = self.address(self.random)
                self.lines.append(
                    f"call void @llvm.memmove.p0.p0.i64(ptr {other}, ptr {address}, i64 {size}, i1 0)"
                )
                address = other
        elif kind == "slot":
            self.lines.append(f"call void @fill(ptr {address})")
        elif kind == "point":
            base = self.value(
                f"getelementptr inbounds i8, ptr {choose.choice(OBJECTS)}, i64 {choose.choice([0, 4])}"
            )
            self.lines.append(f"store ptr {base}, ptr {self.random.choice([*POINTERS, *POINTERS, '@kept'])}")
        elif self.random.random() < 0.5:
            self.lines.append("call void @bump()")
        else:
            self.lines.append(f"store i32 {self.value(f'call i32 @peek(ptr {address})')}, ptr {target}")

    def statement(self):
        choose = random.Random(self.random.choice(self.stock))
        target = self.random.choice(VARIABLES)
        if self.memory and choose.random() < 0.6:
            self.memory_statement(choose, target)
        elif choose.random() < 0.3:
            # Twins that step alike.
            step = self.operand(choose)
            for variable in choose.sample(VARIABLES, 2):
                result = self.value(f"add{self.flag()} i32 {self.value(f'load i32, ptr {variable}')}, {step}")
                self.lines.append(f"store i32 {result}, ptr {variable}")
        else:
            name = choose.choice(["add", "sub", "mul", "and", "xor"])
            flag = self.flag() if name in ("add", "sub", "mul") else ""
            result = self.value(f"{name}{flag} i32 {self.operand(choose)}, {self.operand(choose)}")
            self.lines.append(f"store i32 {result}, ptr {target}")

    def flag(self):
        return self.random.choice(["", "", "", " nsw", " nuw"]) if self.flags else ""

    def block(self, number, count):
        self.lines.append(f"b{number}:")
        for _ in range(self.random.randint(0, 4)):
            self.statement()
        if self.random.random() < 0.25:
            self.lines.append(f"br label %b{number + 1}")
            return
        choose = random.Random(self.random.choice(self.stock))
        predicate = self.random.choice(["eq", "ne", "ult", "slt"])
        condition = self.value(f"icmp {predicate} i32 {self.operand(choose)}, {self.operand(choose)}")
        target = self.random.randint(max(number - 3, 0), min(number + 4, count))
        if target <= number:
            fuel = self.value("load i32, ptr %fuel")
            self.lines.append(f"store i32 {self.value(f'add i32 {fuel}, -1')}, ptr %fuel")
            if self.random.random() < 0.5:
                condition = self.value(f"icmp sgt i32 {fuel}, 0")
            else:
                condition = self.value(f"and i1 {condition}, {self.value(f'icmp sgt i32 {fuel}, 0')}")
        self.lines.append(f"br i1 {condition}, label %b{target}, label %b{number + 1}")

    def function(self):
        lines = self.lines
        for variable in [*VARIABLES, "%fuel"]:
            lines += [f"{variable} = alloca i32"]
            start = "6" if variable == "%fuel" else self.random.choice(["0", "0", "1", "%a", "%c"])
            lines += [f"store i32 {start}, ptr {variable}"]
        if self.memory:
            for name in ("%local", "%other"):
                lines += [
                    f"{name} = alloca [8 x i32]",
                    f"store i256 {self.random.getrandbits(250)}, ptr {name}, align 4",
                ]
            for name in POINTERS:
                lines += [f"{name} = alloca ptr", f"store ptr {self.random.choice(OBJECTS)}, ptr {name}"]
        lines.append("br label %b0")
        count = self.random.randint(2, 9)
        for number in range(count):
            self.block(number, count)
        lines.append(f"b{count}:")
        result = "0"
        for variable in self.random.sample(VARIABLES, self.random.randint(1, 4)):
            result = self.value(
                f"xor i32 {self.value(f'mul i32 {result}, 31')}, {self.value(f'load i32, ptr {variable}')}"
            )
        if self.memory:
            lines.append("store ptr @h, ptr @kept")
        lines.append(f"ret i32 {result}")
        return f"define {SIGNATURE} {{\n" + "\n".join(lines) + "\n}\n"


def random_module(seed, memory=True, flags=False):
    """A module whose `@f` is in SSA form."""
    module = parse_module((PRELUDE if memory else "") + Writer(seed, memory, flags).function())
    run_pipeline(module, "mem2reg", [])
    return module
