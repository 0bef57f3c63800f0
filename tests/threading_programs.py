"""Random functions that test a few small variables again and again, in any kind of control flow."""

import random

PREDICATES = "eq ne eq ne ult ule ugt uge slt sle sgt sge".split()
OPERATIONS = "add sub mul and or xor shl lshr ashr udiv urem sdiv srem".split()
FLAGS = {
    "add": ["nsw", "nuw"],
    "sub": ["nsw", "nuw"],
    "mul": ["nsw", "nuw"],
    "shl": ["nuw"],
    "or": ["disjoint"],
}
INTRINSICS = "umin umax smin smax uadd.sat usub.sat sadd.sat ssub.sat".split()
CONSTANTS = [0, 0, 1, 1, 2, 3, 4, 7, 8, 16, 100, 127, -128, -1, -2]
NUMBERS, TRUTHS = 3, 2


class Writer:
    def __init__(self, generator, callee, undef):
        self.random = generator
        self.callee = callee
        self.undef = undef
        self.lines = []

    def emit(self, text):
        self.lines.append(f"  %v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def constant(self):
        return "undef" if self.undef and self.random.random() < 0.1 else str(self.random.choice(CONSTANTS))

    def variable(self):
        return self.random.choice([f"%n{index}" for index in range(NUMBERS)] * 2 + ["@cell", "%place"])

    def number(self, depth=0):
        kind = self.random.randrange(15 if depth < 2 else 7)
        if kind < 7:
            return self.constant() if kind < 2 else self.emit(f"load i8, ptr {self.variable()}")
        left = self.number(depth + 1)
        right = self.number(depth + 1) if self.random.random() < 0.4 else self.constant()
        if kind < 10:
            name = self.random.choice(OPERATIONS)
            flag = self.random.choice(FLAGS.get(name, []) + [""] * 3)
            return self.emit(f"{name} {flag} i8 {left}, {right}")
        if kind < 12:
            return self.emit(f"select i1 {self.truth(depth + 1)}, i8 {left}, i8 {right}")
        if kind == 12:
            return self.emit(f"call i8 @llvm.{self.random.choice(INTRINSICS)}.i8(i8 {left}, i8 {right})")
        if kind == 13:
            wide = [
                self.emit(f"{self.random.choice(['zext', 'sext'])} i8 {each} to i32")
                for each in (left, right)
            ]
            result = self.emit(f"{self.random.choice(OPERATIONS)} i32 {wide[0]}, {wide[1]}")
            return self.emit(f"trunc i32 {result} to i8")
        others = [
            f"freeze i8 {left}",
            f"call i8 @llvm.abs.i8(i8 {left}, i1 false)",
            f"call i8 {self.callee}(i8 {left})",
        ]
        return self.emit(self.random.choice(others))

    def truth(self, depth=0):
        kind = self.random.randrange(14 if depth < 2 else 9)
        if kind < 3:
            return self.emit(f"load i1, ptr %t{self.random.randrange(TRUTHS)}")
        if kind < 9:
            left, right = self.number(depth + 1), self.constant() if kind < 8 else self.number(2)
            return self.emit(f"icmp {self.random.choice(PREDICATES)} i8 {left}, {right}")
        if kind == 9:
            name = self.random.choice("su") + self.random.choice(["add", "sub", "mul"])
            pair = self.emit(
                f"call {{i8, i1}} @llvm.{name}.with.overflow.i8(i8 {self.number(2)}, i8 {self.constant()})"
            )
            return self.emit(f"extractvalue {{i8, i1}} {pair}, 1")
        first = self.truth(depth + 1)
        if kind == 10:
            return self.emit(f"freeze i1 {first}")
        second = self.truth(depth + 1)
        forms = [f"{name} i1 {first}, {second}" for name in ("and", "or", "xor", "xor")]
        forms += [f"select i1 {first}, i1 {second}, i1 false", f"select i1 {first}, i1 true, i1 {second}"]
        return self.emit(self.random.choice(forms))

    def statement(self):
        kind = self.random.randrange(20)
        if kind < 10:
            self.lines.append(
                f"  store i8 {self.constant() if kind < 5 else self.number()}, ptr {self.variable()}"
            )
        elif kind < 15:
            value = self.random.choice(["true", "false"]) if kind < 13 else self.truth()
            self.lines.append(f"  store i1 {value}, ptr %t{self.random.randrange(TRUTHS)}")
        elif kind < 19:
            self.lines.append(f"  call void @observe(i8 {self.number(1)})")
        else:
            self.lines.append(f"  call void @llvm.assume(i1 {self.truth(1)})")

    def terminator(self, index, size):
        def target():
            anywhere = self.random.random() < 0.07
            near = min(index + self.random.randint(1, 3), size)
            return f"label %b{self.random.randint(1, size) if anywhere else near}"

        kind = self.random.randrange(10)
        if kind < 3:
            return f"br {target()}"
        if kind < 9:
            return f"br i1 {self.truth()}, label %b{index + 1}, {target()}"
        cases = " ".join(f"i8 {value}, {target()}" for value in self.random.sample(range(-1, 5), 3))
        return f"switch i8 {self.number(1)}, {target()} [{cases}]"

    def body(self, size):
        self.lines.append("b0:\n  %place = select i1 %c, ptr @cell, ptr @other")
        for index, start in zip(range(NUMBERS), ["%x", "%y", self.constant()]):
            self.lines.append(f"  %n{index} = alloca i8\n  store i8 {start}, ptr %n{index}")
        for index, start in zip(range(TRUTHS), ["%c", "false"]):
            self.lines.append(f"  %t{index} = alloca i1\n  store i1 {start}, ptr %t{index}")
        for index in range(size):
            for _ in range(self.random.choice([0, 0, 1, 1, 2])):
                self.statement()
            self.lines.append(f"  {self.terminator(index, size)}\nb{index + 1}:")
        self.lines.append(f"  ret i8 {self.number(1)}")
        return "\n".join(self.lines)


def branchy_module(seed, undef=False):
    """`@f(i8, i8, i1)`, in need of mem2reg. It reports through `@observe`."""
    generator = random.Random(seed)
    helper = Writer(generator, "@opaque", undef).body(generator.randint(1, 3))
    main = Writer(generator, "@helper", undef).body(generator.randint(3, 14))
    return f"""
@cell = internal global i8 1
@other = internal global i8 0
declare void @observe(i8) memory(inaccessiblemem: readwrite)
define i8 @opaque(i8 %x) {{\n  ret i8 %x\n}}
define internal i8 @helper(i8 %x) {{\n{helper.replace("%y", "3").replace("%c,", "true,")}\n}}
define i8 @f(i8 %x, i8 %y, i1 %c) {{\n{main}\n}}
"""
