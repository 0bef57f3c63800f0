"""Random functions of narrow counters, guards and nested loops, in which wrapping is the rule."""

import random

PRELUDE = """target datalayout = "n4:8:16"
declare void @out(i16) nounwind willreturn
declare void @tick()
declare void @stop() nounwind
declare void @pure() nounwind willreturn memory(none)
"""
PREDICATES = "eq ne ult ule ugt uge slt sle sgt sge".split()
_WIDTHS = [4, 4, 4, 8, 16]
_OPERATIONS = "add add add sub sub mul shl lshr ashr and or xor udiv urem sdiv srem".split()
_INTRINSICS = "smax smin umax umin usub.sat uadd.sat sadd.sat".split()


class _Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.values = [("%a", 4), ("%b", 4), ("%c", 4), ("%d", 8)]
        self.count = 0
        self.block = "entry"
        self.is_quiet = self.chance(0.4)

    def chance(self, probability):
        return self.random.random() < probability

    def name(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def emit(self, text, width=0):
        name = self.name("%v")
        self.lines.append(f"  {name} = {text}")
        if width:
            self.values.append((name, width))
        return name

    def begin(self, block):
        self.lines.append(f"{block}:")
        self.block = block

    def constant(self, width):
        half = 1 << (width - 1)
        return str(
            self.random.choice([0, 1, 1, 2, 3, 4, -1, -2, half - 1, -half, self.random.randrange(-8, 8)])
        )

    def pick(self, width, constants=0.3, among=None):
        names = [name for name, each in among or self.values if each == width]
        if not names or self.chance(constants):
            return self.constant(width)
        return self.random.choice(names[-4:] if self.chance(0.6) else names)

    def flags(self):
        return self.random.choice(["", "", "nsw", "nsw", "nuw", "nuw nsw"])

    def compare(self, left=None, width=None, among=None):
        if left is None:
            left, width = self.random.choice(self.values[-6:])
        predicate = self.random.choice(PREDICATES + ["ne", "slt", "ult"])
        sides = [left, self.pick(width, 0.3, among)][:: self.random.choice([1, 1, -1])]
        return self.emit(f"icmp {'samesign ' * self.chance(0.05)}{predicate} i{width} {sides[0]}, {sides[1]}")

    def condition(self, left=None, width=None, among=None):
        test = self.compare(left, width, among)
        if self.chance(0.8):
            return test
        form = self.random.choice(["and i1 {}, {}", "or i1 {}, {}", "select i1 {}, i1 {}, i1 false"])
        form = "select i1 {}, i1 true, i1 {}" if self.chance(0.25) else form
        return self.emit(form.format(test, self.compare(left, width, among)))

    def statement(self):
        value, width = self.random.choice(self.values[-5:])
        kind = self.random.random()
        if kind < 0.4:
            operation = self.random.choice(_OPERATIONS)
            flags = self.flags() if operation in ("add", "sub", "mul", "shl") else ""
            flags = "disjoint" if operation == "or" and self.chance(0.5) else flags
            right = self.pick(width, 0.5)
            if operation[1:] in ("hl", "shr", "div", "rem") and self.chance(0.8):
                right = self.random.randint(1, 3)
            self.emit(f"{operation} {flags} i{width} {value}, {right}", width)
        elif kind < 0.65:
            target = self.random.choice([each for each in (4, 8, 16) if each != width])
            cast = (
                "trunc"
                if target < width
                else self.random.choice(["sext", "sext", "zext", "zext", "zext nneg"])
            )
            result = self.emit(f"{cast} i{width} {value} to i{target}", target)
            if self.chance(0.5):
                self.output(result, target)
        elif kind < 0.72:
            stem = self.random.choice(_INTRINSICS)
            self.emit(
                f"call i{width} @llvm.{stem}.i{width}(i{width} {value}, i{width} {self.pick(width)})", width
            )
        elif kind < 0.82:
            other = self.pick(width)
            test = self.emit(f"icmp {self.random.choice(PREDICATES)} i{width} {value}, {other}")
            arms = [value, other if self.chance(0.6) else self.pick(width)][:: self.random.choice([1, -1])]
            self.emit(f"select i1 {test}, i{width} {arms[0]}, i{width} {arms[1]}", width)
        elif kind < 0.86:
            stem = self.random.choice(["sadd", "uadd", "ssub", "usub", "smul"])
            type = f"{{i{width}, i1}}"
            arguments = f"i{width} {value}, i{width} {self.pick(width, 0.7)}"
            pair = self.emit(f"call {type} @llvm.{stem}.with.overflow.i{width}({arguments})")
            self.emit(f"extractvalue {type} {pair}, 0", width)
            self.leave_if(self.emit(f"extractvalue {type} {pair}, 1"))
        elif kind < 0.88:
            self.lines.append(f"  call void @llvm.assume(i1 {self.compare()})")
        elif kind < 0.92 and not self.is_quiet:
            self.lines.append("  call void @tick()")
        else:
            self.output(value, width)

    def output(self, value, width, always=False):
        if always or not self.is_quiet:
            wide = (
                value if width == 16 else self.emit(f"{self.random.choice('sz')}ext i{width} {value} to i16")
            )
            self.lines.append(f"  call void @out(i16 {'noundef ' * self.chance(0.2)}{wide})")

    def leave_if(self, test):
        gone, stay = self.name("gone"), self.name("stay")
        self.lines.append(f"  br i1 {test}, label %{gone}, label %{stay}")
        self.begin(gone)
        if self.chance(0.5):
            self.output(*self.random.choice(self.values[-5:]), always=True)
        self.lines.append(f"  ret i4 {self.pick(4, 0.5)}")
        self.begin(stay)

    def statements(self, depth):
        for _ in range(self.random.randint(0, 4)):
            kind = self.random.random()
            if kind < 0.12:
                self.leave_if(self.condition())
            elif kind < 0.22 and depth < 2:
                self.loop(depth + 1)
            elif kind < 0.3:
                self.triangle()
            else:
                self.statement()

    def triangle(self):
        then, join, source, known = self.name("then"), self.name("join"), self.block, len(self.values)
        self.lines.append(f"  br i1 {self.condition()}, label %{then}, label %{join}")
        self.begin(then)
        self.statement()
        self.statement()
        value, width = self.values[-1]
        del self.values[known:]
        self.lines.append(f"  br label %{join}")
        last = self.block
        self.begin(join)
        self.emit(f"phi i{width} [{value}, %{last}], [{self.pick(width)}, %{source}]", width)

    def loop(self, depth):
        header, done, entering = self.name("loop"), self.name("done"), self.block
        outside = self.values.copy()
        self.lines.append(f"  br label %{header}")
        self.begin(header)
        counters = []
        for index in range(self.random.choice([1, 1, 2, 2, 3])):
            width = self.random.choice(_WIDTHS if index else _WIDTHS[:4])
            start, step = self.pick(width, 0.5, outside), self.pick(width, 0.75, outside)
            step = self.random.choice(["1", "1", "-1"]) if self.chance(0.5) else step
            if counters and self.chance(0.3):
                _, width, start, step, _ = counters[0]
            phi = self.emit("", width)
            counters.append((phi, width, start, step, len(self.lines) - 1))
        phi, width = counters[0][:2]
        tests_first = self.chance(0.35)
        if tests_first:
            known, body = len(self.values), self.name("body")
            self.branch(self.condition(phi, width, outside), body, done)
            self.begin(body)
        self.statements(depth)
        following = []
        for each, size, _, step, _ in counters:
            step = self.pick(size, 0) if each != phi and self.chance(0.25) else step
            operation = f"{self.random.choice(['add'] * 5 + ['sub'])} {self.flags()}"
            operation = self.random.choice(["lshr", "shl", "ashr", "mul"]) if self.chance(0.06) else operation
            following.append(self.emit(f"{operation} i{size} {each}, {step}", size))
        if self.chance(0.3):
            self.statement()
        if tests_first:
            self.lines.append(f"  br label %{header}")
            del self.values[known:]
        else:
            tested = self.random.choice([following[0], following[0], phi])
            if self.chance(0.15):
                cast = self.random.choice(["zext", "sext"]) if width == 4 else "trunc"
                tested, width = self.emit(f"{cast} i{width} {tested} to i{12 - width}"), 12 - width
            self.branch(self.condition(tested, width, outside if self.chance(0.9) else None), header, done)
        for (each, size, start, _, line), value in zip(counters, following):
            self.lines[line] = f"  {each} = phi i{size} [{start}, %{entering}], [{value}, %{self.block}]"
        self.begin(done)

    def single_block_loop(self, type, start, body):
        """`body` is given the phi, and gives the next value and the terminator's text."""
        header, done, entering = self.name("loop"), self.name("done"), self.block
        self.lines.append(f"  br label %{header}")
        self.begin(header)
        phi, line = self.emit(""), len(self.lines) - 1
        following, terminator = body(phi, header, done)
        self.lines[line] = f"  {phi} = phi {type} [{start}, %{entering}], [{following}, %{header}]"
        self.lines.append("  " + terminator)
        self.begin(done)

    def pointer_loop(self):
        def moved(pointer, index):
            flags = self.random.choice(["", "inbounds", "inbounds", "nuw", "nusw"])
            return self.emit(
                f"getelementptr {flags} {self.random.choice(['i8', 'i16'])}, ptr {pointer}, i4 {index}"
            )

        def body(phi, header, done):
            following = moved(phi, step)
            ends = [self.emit(f"ptrtoint ptr {each} to i16") for each in (phi, middle)]
            self.output(self.emit(f"sub i16 {ends[0]}, {ends[1]}", 16), 16)
            predicate = self.random.choice(["ne", "ne", "ult", "ule", "ugt", "uge"])
            test = self.emit(f"icmp {predicate} ptr {self.random.choice([phi, following])}, {end}")
            return following, f"br i1 {test}, label %{header}, label %{done}"

        middle = self.emit(f"getelementptr i8, ptr {self.emit('alloca [48 x i8], align 4')}, i8 24")
        end, step = moved(middle, self.pick(4)), self.random.choice(["1", "1", "-1", "2", self.pick(4)])
        self.single_block_loop("ptr", moved(middle, self.pick(4)), body)

    def float_loop(self):
        def body(phi, header, done):
            self.output(self.emit(f"fptosi half {phi} to i16", 16), 16)
            following = self.emit(
                f"{self.random.choice(['fadd', 'fsub'])} half {phi}, {self.random.randint(-3, 3)}.0"
            )
            predicate = self.random.choice("olt ole ogt oge one une ult oeq".split())
            tested, bound = self.random.choice([phi, following]), near + 2 * self.random.randint(-9, 9)
            test = self.emit(f"fcmp {predicate} half {tested}, {bound}.0")
            return following, f"br i1 {test}, label %{header}, label %{done}"

        near = self.random.choice([0, 2046, -2046])
        self.single_block_loop("half", f"{near}.0", body)

    def switch_loop(self):
        def body(phi, header, done):
            self.values.append((phi, 4))
            following = self.emit(f"add {self.flags()} i4 {phi}, {step}", 4)
            targets = [header, done][:: self.random.choice([1, 1, 1, -1])]
            cases = [
                f"i4 {each}, label %{targets[1]}"
                for each in self.random.sample(range(8), 1 + (targets[1] == done))
            ]
            return following, f"switch i4 {following}, label %{targets[0]} [{' '.join(cases)}]"

        step = self.pick(4, 0.8)
        self.single_block_loop("i4", self.pick(4), body)

    def branch(self, test, stay, leave):
        targets = (stay, leave) if self.chance(0.7) else (leave, stay)
        self.lines.append(f"  br i1 {test}, label %{targets[0]}, label %{targets[1]}")


def random_function(seed):
    """The text of a module with `i4 @f(i4, i4, i4, i8)`."""
    writer = _Writer(seed)
    for _ in range(writer.random.choice([1, 1, 2])):
        writer.statements(2)
        if writer.chance(0.4):
            writer.leave_if(writer.compare(*writer.random.choice(writer.values)))
        if writer.chance(0.8):
            writer.loop(1)
        else:
            writer.random.choice([writer.pointer_loop] * 3 + [writer.float_loop, writer.switch_loop])()
        if writer.chance(0.7):
            writer.output(*writer.random.choice(writer.values[-6:]), always=True)
    writer.lines.append(f"  ret i4 {writer.pick(4, 0.2)}")
    attribute = "mustprogress" if writer.chance(0.4) else ""
    body = "\n".join(writer.lines)
    return f"{PRELUDE}define i4 @f(i4 %a, i4 %b, i4 %c, i8 %d) {attribute} {{\nentry:\n{body}\n}}\n"


def random_arguments(seed, count):
    source = random.Random(seed)
    for _ in range(count):
        arguments = [source.randrange(16) for _ in range(3)]
        arguments.append(source.choice([source.randrange(-10, 20), source.randrange(256)]))
        if source.random() < 0.1:
            arguments[source.randrange(4)] = "poison"
        yield arguments
