"""Modules that grow in one direction, for `scaling.py` and for the tests that count work.

Each shape takes a size, and gives the text of a module with about that many instructions.
"""

SHAPES = {}

DECLARATIONS = """target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
declare void @sink(i32)
declare void @escape(ptr)
declare i32 @source()
declare i32 @personality(...)
declare void @llvm.assume(i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
"""


def module_shape(make):
    SHAPES[make.__name__] = lambda size: DECLARATIONS + make(size)
    return make


def function_shape(make):
    """A shape that gives the body of one function."""
    head = "define i32 @f(i32 %x, i32 %y, ptr %m, ptr %o) personality ptr @personality {\nentry:\n"
    SHAPES[make.__name__] = lambda size: f"{DECLARATIONS}{head}{make(size)}}}\n"
    return make


def each(count, make, separator=""):
    return separator.join(make(i) for i in range(count))


def cases(count, target):
    return each(count, lambda i: f" i32 {3 * i}, label %{target(i)}")


# Loops


@function_shape
def deep_nest(size):
    """Counted loops inside one another, with their tests at the bottom."""
    n = size // 8
    heads = each(
        n,
        lambda i: (
            f"h{i}:\n %i{i} = phi i32 [0, %{f'h{i - 1}' if i else 'entry'}], [%n{i}, %l{i}]\n"
            f" call void @sink(i32 %i{i})\n br label %h{i + 1}\n"
        ),
    )
    latches = each(
        n,
        lambda i: (
            f"l{i}:\n %n{i} = add nsw i32 %i{i}, 1\n %c{i} = icmp slt i32 %n{i}, %x\n"
            f" br i1 %c{i}, label %h{i}, label %{f'l{i - 1}' if i else 'out'}\n"
        ),
    )
    return f" br label %h0\n{heads}h{n}:\n br label %l{n - 1}\n{latches}out:\n ret i32 0\n"


@function_shape
def deep_for_nest(size):
    """`for` loops inside one another as a front end emits them, around a sum."""
    n = size // 12
    slots = each(n, lambda i: f" %s{i} = alloca i32\n")
    loops = each(
        n,
        lambda i: (
            f"p{i}:\n store i32 0, ptr %s{i}\n br label %h{i}\n"
            f"h{i}:\n %i{i} = load i32, ptr %s{i}\n %c{i} = icmp slt i32 %i{i}, %x\n"
            f" br i1 %c{i}, label %p{i + 1}, label %{f'l{i - 1}' if i else 'out'}\n"
            f"l{i}:\n %j{i} = load i32, ptr %s{i}\n %n{i} = add nsw i32 %j{i}, 1\n"
            f" store i32 %n{i}, ptr %s{i}\n br label %h{i}\n"
        ),
    )
    return (
        f"{slots} %sum = alloca i32\n store i32 0, ptr %sum\n br label %p0\n{loops}"
        f"p{n}:\n %g = getelementptr inbounds i32, ptr %m, i32 %i{n - 1}\n %v = load i32, ptr %g\n"
        f" %a = load i32, ptr %sum\n %b = add i32 %a, %v\n store i32 %b, ptr %sum\n br label %l{n - 1}\n"
        "out:\n %r = load i32, ptr %sum\n ret i32 %r\n"
    )


def _array_loops(count, limit, leave):
    return each(
        count,
        lambda i: (
            f"p{i}:\n br label %h{i}\nh{i}:\n %i{i} = phi i32 [0, %p{i}], [%n{i}, %b{i}]\n"
            f" %c{i} = icmp slt i32 %i{i}, {limit}\n br i1 %c{i}, label %b{i}, label %p{i + 1}\n"
            f"b{i}:\n %w{i} = sext i32 %i{i} to i64\n %g{i} = getelementptr inbounds i32, ptr %m, i64 %w{i}\n"
            f" %v{i} = load i32, ptr %g{i}\n %u{i} = xor i32 %v{i}, {i + 1}\n store i32 %u{i}, ptr %g{i}\n"
            f" %n{i} = add nsw i32 %i{i}, 1\n br label %h{i}\n"
        ),
    ) + (f"p{count}:\n{leave}")


@function_shape
def sibling_loops(size):
    """`for` loops over one array and up to one limit, inside one outer loop."""
    leave = " %s = call i32 @source()\n %c = icmp eq i32 %s, 0\n br i1 %c, label %out, label %p0\n"
    return " br label %p0\n" + _array_loops(size // 24, "%x", leave) + "out:\n ret i32 0\n"


@function_shape
def short_loops(size):
    """Loops that are unrolled in full."""
    return " br label %p0\n" + _array_loops(size // 24, 3, " ret i32 0\n")


def _one_loop(phis, body, after=" ret i32 %i\n"):
    """A counted loop. Its body ends in the block `latch`."""
    return (
        f" br label %top\ntop:\n %i = phi i32 [0, %entry], [%next, %latch]\n{phis} br label %b0\n{body}"
        f"latch:\n %next = add nsw i32 %i, 1\n %more = icmp slt i32 %next, %x\n"
        f" br i1 %more, label %top, label %out\nout:\n{after}"
    )


@function_shape
def loop_exits(size):
    """A loop with many exits, half of them on its counter."""
    n = size // 6
    body = each(
        n,
        lambda i: (
            f"b{i}:\n %g{i} = getelementptr i32, ptr %m, i64 {i}\n %v{i} = load i32, ptr %g{i}\n"
            f" %c{i} = icmp {'eq' if i % 2 else 'sgt'} i32 %i, %v{i}\n br i1 %c{i}, label %e{i}, label %b{i + 1}\n"
            f"e{i}:\n %r{i} = add i32 %i, {i}\n ret i32 %r{i}\n"
        ),
    )
    return _one_loop("", f"{body}b{n}:\n br label %latch\n")


@function_shape
def loop_latches(size):
    """A loop with many back edges."""
    n = size // 4
    incoming = each(n, lambda i: f", [%n{i}, %b{i}]")
    body = each(
        n,
        lambda i: (
            f"b{i}:\n %v{i} = call i32 @source()\n %n{i} = add i32 %i, {i}\n %c{i} = icmp ult i32 %v{i}, %i\n"
            f" br i1 %c{i}, label %top, label %b{i + 1}\n"
        ),
    )
    return f" br label %top\ntop:\n %i = phi i32 [0, %entry]{incoming}\n br label %b0\n{body}b{n}:\n ret i32 %i\n"


@function_shape
def loop_counters(size):
    """A loop with many induction variables, each of which walks an array."""
    n = size // 8
    phis = each(n, lambda i: f" %k{i} = phi i32 [{i}, %entry], [%n{i}, %latch]\n")
    body = each(
        n,
        lambda i: (
            f" %w{i} = sext i32 %k{i} to i64\n %g{i} = getelementptr inbounds i32, ptr %m, i64 %w{i}\n"
            f" store i32 %i, ptr %g{i}\n %n{i} = add nsw i32 %k{i}, {i + 2}\n"
        ),
    )
    return _one_loop(phis, f"b0:\n{body} br label %latch\n")


@function_shape
def loop_invariants(size):
    """A loop with many cells to keep in registers, and as many invariant loads."""
    n = size // 8
    body = each(
        n,
        lambda i: (
            f" %g{i} = getelementptr inbounds i32, ptr %m, i64 {2 * i}\n %v{i} = load i32, ptr %g{i}\n"
            f" %h{i} = getelementptr inbounds i32, ptr %m, i64 {2 * i + 1}\n %w{i} = load i32, ptr %h{i}\n"
            f" %u{i} = mul i32 %v{i}, %w{i}\n store i32 %u{i}, ptr %g{i}\n"
        ),
    )
    return _one_loop("", f"b0:\n{body} br label %latch\n")


@function_shape
def loop_switches(size):
    """A loop with many branches on invariant conditions, half of which leave it."""
    n = size // 6
    body = each(
        n,
        lambda i: (
            f"b{i}:\n %c{i} = icmp eq i32 %y, {i * i}\n br i1 %c{i}, label %t{i}, label %b{i + 1}\n"
            f"t{i}:\n call void @sink(i32 {i})\n br label %{f'b{i + 1}' if 2 * i > n else 'out'}\n"
        ),
    )
    return _one_loop("", f"{body}b{n}:\n call void @sink(i32 %i)\n br label %latch\n", " ret i32 0\n")


@function_shape
def shift_register(size):
    """Phis that hand a value along, so that a solver learns one more fact on each trip."""
    n = size // 2
    phis = each(n, lambda i: f" %k{i} = phi i32 [0, %entry], [%k{i + 1}, %latch]\n")
    return _one_loop(phis, f"b0:\n %k{n} = call i32 @source()\n br label %latch\n", " ret i32 %k0\n")


@function_shape
def irreducible_mesh(size):
    """Blocks that branch to one another at random, and share a variable."""
    n = size // 6
    blocks = each(
        n,
        lambda i: (
            f"b{i}:\n %v{i} = call i32 @source()\n %l{i} = load i32, ptr %s\n %a{i} = add i32 %l{i}, %v{i}\n"
            f" store i32 %a{i}, ptr %s\n %c{i} = icmp slt i32 %v{i}, {i}\n"
            f" br i1 %c{i}, label %b{i + 1}, label %b{(i * i * 31 + 17) % n}\n"
        ),
    )
    return (
        f" %s = alloca i32\n store i32 %x, ptr %s\n br label %b0\n{blocks}"
        f"b{n}:\n %r = load i32, ptr %s\n ret i32 %r\n"
    )


# Phis and switches


@function_shape
def wide_phi(size):
    """A switch to distinct blocks, which meet in one phi."""
    n = size // 3
    arms = each(
        n, lambda i: f"a{i}:\n %s{i} = call i32 @source()\n %v{i} = add i32 %s{i}, {i}\n br label %out\n"
    )
    incoming = each(n, lambda i: f", [%v{i}, %a{i}]")
    return (
        f" switch i32 %x, label %out [{cases(n, lambda i: f'a{i}')} ]\n{arms}"
        f"out:\n %r = phi i32 [0, %entry]{incoming}\n ret i32 %r\n"
    )


@function_shape
def constant_switch(size):
    """A switch that chooses a constant, and a second switch on that."""
    n = size // 4
    arms = each(n, lambda i: f"a{i}:\n br label %join\nb{i}:\n call void @sink(i32 {i})\n br label %out\n")
    incoming = each(n, lambda i: f", [{3 * (n - 1 - i)}, %a{i}]")
    return (
        f" switch i32 %x, label %join [{cases(n, lambda i: f'a{i}')} ]\n{arms}"
        f"join:\n %p = phi i32 [%y, %entry]{incoming}\n"
        f" switch i32 %p, label %out [{cases(n, lambda i: f'b{i}')} ]\nout:\n ret i32 0\n"
    )


@function_shape
def shared_target(size):
    """A switch whose cases go to two blocks."""
    incoming = each(size // 2, lambda i: ", [%y, %entry]")
    return (
        f" switch i32 %x, label %other [{cases(size // 2 * 2, lambda i: 'out' if i % 2 else 'empty')} ]\n"
        "other:\n %s = call i32 @source()\n br label %out\nempty:\n br label %out\n"
        f"out:\n %r = phi i32 [%s, %other], [1, %empty]{incoming}\n ret i32 %r\n"
    )


@function_shape
def fall_through(size):
    """A switch whose cases each run into the next."""
    n = size // 4
    arms = each(
        n,
        lambda i: (
            f"a{i}:\n %l{i} = load i32, ptr %m\n %v{i} = mul i32 %l{i}, %y\n store i32 %v{i}, ptr %m\n"
            f" br label %a{i + 1}\n"
        ),
    )
    return f" switch i32 %x, label %a{n} [{cases(n, lambda i: f'a{i}')} ]\n{arms}a{n}:\n ret i32 0\n"


@function_shape
def state_machine(size):
    """A switch in a loop, each of whose cases chooses the next."""
    n = size // 6
    arms = each(
        n,
        lambda i: (
            f"a{i}:\n %s{i} = call i32 @source()\n %c{i} = icmp eq i32 %s{i}, {i}\n"
            f" %v{i} = select i1 %c{i}, i32 {3 * (i + 1)}, i32 {3 * (i * 7 % n)}\n br label %top\n"
        ),
    )
    incoming = each(n, lambda i: f", [%v{i}, %a{i}]")
    return (
        f" br label %top\ntop:\n %state = phi i32 [0, %entry]{incoming}\n"
        f" switch i32 %state, label %out [{cases(n, lambda i: f'a{i}')} ]\n{arms}out:\n ret i32 %state\n"
    )


@function_shape
def interpreter(size):
    """A bytecode loop with a stack pointer and a program counter."""
    n = size // 10
    arms = each(
        n,
        lambda i: (
            f"a{i}:\n %p{i} = load ptr, ptr %sp\n %l{i} = load i32, ptr %p{i}\n %k{i} = load i32, ptr %o\n"
            f" %u{i} = mul i32 %l{i}, {i + 2}\n %v{i} = add i32 %u{i}, %k{i}\n"
            f" %q{i} = getelementptr inbounds i32, ptr %p{i}, i64 {i % 3 - 1}\n"
            f" store i32 %v{i}, ptr %q{i}\n store ptr %q{i}, ptr %sp\n br label %top\n"
        ),
    )
    return (
        " %sp = alloca ptr\n %pc = alloca i32\n store ptr %m, ptr %sp\n store i32 0, ptr %pc\n br label %top\n"
        "top:\n %at = load i32, ptr %pc\n %on = add nsw i32 %at, 1\n store i32 %on, ptr %pc\n"
        " %g = getelementptr inbounds i32, ptr %o, i32 %at\n %op = load i32, ptr %g\n"
        f" switch i32 %op, label %out [{cases(n, lambda i: f'a{i}')} ]\n{arms}out:\n ret i32 %at\n"
    )


@function_shape
def many_phis(size):
    """One diamond that decides many values."""
    n = size // 4
    left = each(n, lambda i: f" %a{i} = call i32 @source()\n")
    right = each(n, lambda i: f" %b{i} = xor i32 %y, {i}\n")
    phis = each(n, lambda i: f" %p{i} = phi i32 [%a{i}, %left], [%b{i}, %right]\n")
    uses = each(n, lambda i: f" call void @sink(i32 %p{i})\n")
    return (
        f" %c = icmp slt i32 %x, 0\n br i1 %c, label %left, label %right\nleft:\n{left} br label %out\n"
        f"right:\n{right} br label %out\nout:\n{phis}{uses} ret i32 0\n"
    )


# One block


@function_shape
def long_sum(size):
    """One associative expression."""
    n = size // 3
    terms = each(
        n,
        lambda i: (
            f" %s{i} = call i32 @source()\n %t{i} = mul i32 %s{i}, {i % 7 + 1}\n"
            f" %v{i + 1} = {'sub' if i % 5 == 0 else 'add'} i32 %v{i}, %t{i}\n"
        ),
    )
    return f" %v0 = add i32 %x, %y\n{terms} ret i32 %v{n}\n"


@function_shape
def arithmetic(size):
    """Each value depends on the two before it, and the last decides a loop."""
    names = ("add", "xor", "mul", "sub", "or", "add", "and", "add")
    steps = each(size, lambda i: f" %v{i + 2} = {names[i % 8]} i32 %v{i + 1}, %v{max(0, i - i % 3)}\n")
    body = f"b0:\n %v0 = add i32 %i, %y\n %v1 = call i32 @source()\n{steps} br label %latch\n"
    return _one_loop("", body, f" ret i32 %v{size + 1}\n")


@function_shape
def select_chain(size):
    n = size // 2
    steps = each(
        n, lambda i: f" %c{i} = icmp eq i32 %x, {i * 5}\n %v{i + 1} = select i1 %c{i}, i32 {i}, i32 %v{i}\n"
    )
    return f" %v0 = add i32 %y, 1\n{steps} ret i32 %v{n}\n"


@function_shape
def address_chain(size):
    """Each address is a step from the one before, by a constant or not."""
    n = size // 3
    steps = each(
        n,
        lambda i: (
            f" %g{i + 1} = getelementptr inbounds i32, ptr %g{i}, i32 {1 if i % 4 else '%x'}\n"
            f" %l{i} = load i32, ptr %g{i + 1}\n store i32 %l{i}, ptr %g{i}\n"
        ),
    )
    return _one_loop("", f"b0:\n %g0 = getelementptr i32, ptr %m, i32 %i\n{steps} br label %latch\n")


@function_shape
def stores_then_loads(size):
    n = size // 5
    stores = each(
        n, lambda i: f" %g{i} = getelementptr inbounds i32, ptr %m, i64 {i}\n store i32 0, ptr %g{i}\n"
    )
    loads = each(
        n,
        lambda i: f" %l{i} = load i32, ptr %g{i}\n %v{i} = add i32 %l{i}, %x\n store i32 %v{i}, ptr %g{i}\n",
    )
    return f"{stores}{loads} ret i32 0\n"


@function_shape
def copies(size):
    """A structure that is copied from slot to slot, with calls between."""
    n = size // 5
    slots = each(n + 1, lambda i: f" %s{i} = alloca [40 x i32]\n")
    steps = each(
        n,
        lambda i: (
            f" call void @llvm.lifetime.start.p0(ptr %s{i + 1})\n"
            f" call void @llvm.memcpy.p0.p0.i64(ptr %s{i + 1}, ptr %s{i}, i64 160, i1 false)\n"
            f" call void @llvm.lifetime.end.p0(ptr %s{i})\n call void @escape(ptr %s{i + 1 - i % 2})\n"
        ),
    )
    return f"{slots} call void @escape(ptr %s0)\n{steps} ret i32 0\n"


@function_shape
def many_users(size):
    """One value and one slot that everything uses."""
    steps = each(
        size // 6,
        lambda i: (
            f" %a{i} = add i32 %v, {i}\n %c{i} = icmp ult i32 %v, {i}\n %l{i} = load i32, ptr %s\n"
            f" %r{i} = select i1 %c{i}, i32 %a{i}, i32 %l{i}\n store i32 %r{i}, ptr %s\n call void @escape(ptr %s)\n"
        ),
    )
    return f" %s = alloca i32\n %v = mul i32 %x, %y\n store i32 %v, ptr %s\n{steps} ret i32 %v\n"


@function_shape
def assumptions(size):
    steps = each(
        size // 5,
        lambda i: (
            f" %v{i} = call i32 @source()\n %c{i} = icmp ult i32 %x, %v{i}\n call void @llvm.assume(i1 %c{i})\n"
            f" %d{i} = sdiv i32 %x, %v{i}\n call void @sink(i32 %d{i})\n"
        ),
    )
    return f"{steps} ret i32 %x\n"


@function_shape
def long_lives(size):
    """Many slots, all set at the top and read at the bottom, with branches between."""
    n = size // 8
    slots = each(n, lambda i: f" %s{i} = alloca i32\n store i32 {i}, ptr %s{i}\n")
    middle = each(
        n,
        lambda i: (
            f"b{i}:\n %v{i} = call i32 @source()\n %c{i} = icmp slt i32 %v{i}, 0\n"
            f" br i1 %c{i}, label %t{i}, label %b{i + 1}\nt{i}:\n store i32 %v{i}, ptr %s{i}\n br label %b{i + 1}\n"
        ),
    )
    reads = each(n, lambda i: f" %l{i} = load i32, ptr %s{i}\n call void @sink(i32 %l{i})\n")
    return f"{slots} br label %b0\n{middle}b{n}:\n{reads} ret i32 0\n"


@function_shape
def huge_aggregate(size):
    """One slot that is filled field by field, copied, and read."""
    n = size // 6
    stores = each(
        n,
        lambda i: (
            f" %v{i} = call i32 @source()\n %g{i} = getelementptr inbounds [{n} x i32], ptr %s, i64 0, i64 {i}\n"
            f" store i32 %v{i}, ptr %g{i}\n"
        ),
    )
    loads = each(
        n,
        lambda i: (
            f" %h{i} = getelementptr inbounds i32, ptr %t, i64 {i}\n %l{i} = load i32, ptr %h{i}\n"
            f" call void @sink(i32 %l{i})\n"
        ),
    )
    return (
        f" %s = alloca [{n} x i32]\n %t = alloca [{n} x i32]\n{stores}"
        f" call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %s, i64 {4 * n}, i1 false)\n{loads} ret i32 0\n"
    )


@function_shape
def member_chain(size):
    """An aggregate value that is built member by member, and taken apart."""
    n = size // 4
    kind = f"[{n} x i32]"
    built = each(
        n, lambda i: f" %s{i} = call i32 @source()\n %v{i + 1} = insertvalue {kind} %v{i}, i32 %s{i}, {i}\n"
    )
    taken = each(n, lambda i: f" %e{i} = extractvalue {kind} %v{n}, {i}\n call void @sink(i32 %e{i})\n")
    return f" %v0 = insertvalue {kind} poison, i32 %x, 0\n{built}{taken} ret i32 0\n"


# Branches


def _ladder(size, predicate):
    n = size // 4
    rungs = each(
        n,
        lambda i: (
            f"b{i}:\n %c{i} = icmp {predicate} i32 %x, {3 * i}\n br i1 %c{i}, label %t{i}, label %b{i + 1}\n"
            f"t{i}:\n %v{i} = call i32 @source()\n br label %out\n"
        ),
    )
    incoming = each(n, lambda i: f", [%v{i}, %t{i}]")
    return f" br label %b0\n{rungs}b{n}:\n br label %out\nout:\n %r = phi i32 [%x, %b{n}]{incoming}\n ret i32 %r\n"


@function_shape
def equality_ladder(size):
    return _ladder(size, "eq")


@function_shape
def range_ladder(size):
    return _ladder(size, "slt")


@function_shape
def short_circuit(size):
    """One long `a && b && ...`, whose parts are safe to run early."""
    n = size // 3
    tests = each(
        n,
        lambda i: (
            f"b{i}:\n %v{i} = mul i32 %x, {2 * i + 3}\n %c{i} = icmp ult i32 %v{i}, %y\n"
            f" br i1 %c{i}, label %b{i + 1}, label %out\n"
        ),
    )
    return f" br label %b0\n{tests}b{n}:\n call void @sink(i32 0)\n br label %out\nout:\n ret i32 0\n"


@function_shape
def nested_ifs(size):
    n = size // 8
    levels = each(
        n,
        lambda i: (
            f"b{i}:\n %v{i} = call i32 @source()\n %c{i} = icmp slt i32 %v{i}, %x\n"
            f" br i1 %c{i}, label %b{i + 1}, label %j{i}\n"
            f"j{i}:\n %p{i} = phi i32 [%v{i}, %b{i}], [%a{i + 1}, %j{i + 1}]\n %l{i} = load i32, ptr %m\n"
            f" %a{i} = add i32 %p{i}, %l{i}\n store i32 %a{i}, ptr %m\n br label %{f'j{i - 1}' if i else 'out'}\n"
        ),
    )
    return (
        f" br label %b0\n{levels}b{n}:\n br label %j{n}\nj{n}:\n %a{n} = add i32 %x, %y\n br label %j{n - 1}\n"
        "out:\n ret i32 %a0\n"
    )


@function_shape
def same_condition(size):
    """Diamonds that all test the same two things."""
    n = size // 4
    diamonds = each(
        n,
        lambda i: (
            f"b{i}:\n br i1 %c{i % 2}, label %t{i}, label %b{i + 1}\n"
            f"t{i}:\n call void @sink(i32 {i})\n br label %b{i + 1}\n"
        ),
    )
    return (
        f" %c0 = icmp slt i32 %x, 0\n %c1 = icmp eq i32 %y, 0\n br label %b0\n{diamonds}b{n}:\n ret i32 0\n"
    )


@function_shape
def bounds_checks(size):
    """Accesses that are each checked against one length, and fail in one block."""
    n = size // 6
    checks = each(
        n,
        lambda i: (
            f"b{i}:\n %i{i + 1} = add nuw i32 %i{i}, 1\n %c{i} = icmp ult i32 %i{i + 1}, %y\n"
            f" br i1 %c{i}, label %t{i}, label %fail\nt{i}:\n %g{i} = getelementptr i32, ptr %m, i32 %i{i + 1}\n"
            f" store i32 {i}, ptr %g{i}\n br label %b{i + 1}\n"
        ),
    )
    return (
        f" %i0 = lshr i32 %x, 1\n br label %b0\n{checks}b{n}:\n ret i32 0\n"
        "fail:\n call void @sink(i32 0)\n unreachable\n"
    )


@function_shape
def invokes(size):
    """Calls that share a landing pad, every other one to a function that is inlined."""
    n = size // 3
    calls = each(
        n,
        lambda i: (
            f"b{i}:\n store i32 {i}, ptr %s\n %v{i} = invoke i32 @{'wrapper' if i % 2 else 'source'}()"
            f" to label %b{i + 1} unwind label %pad\n"
        ),
    )
    return (
        f" %s = alloca i32\n br label %b0\n{calls}b{n}:\n ret i32 0\n"
        "pad:\n %e = landingpad { ptr, i32 } cleanup\n %at = load i32, ptr %s\n call void @sink(i32 %at)\n"
        " resume { ptr, i32 } %e\n}\ndefine internal i32 @wrapper() {\n %v = call i32 @source()\n ret i32 %v\n"
    )


# Modules


def _small_function(name, callee, linkage="internal"):
    return (
        f"define {linkage} i32 @{name}(i32 %x) {{\nentry:\n %c = icmp slt i32 %x, 7\n br i1 %c, label %t, label %e\n"
        f"t:\n %y = add i32 %x, 1\n %v = call i32 @{callee}(i32 %y)\n call void @sink(i32 %v)\n br label %e\n"
        "e:\n %r = phi i32 [%v, %t], [%x, %entry]\n ret i32 %r\n}\n"
    )


@module_shape
def many_functions(size):
    functions = each(size // 12, lambda i: _small_function(f"f{i}", "leaf", ""))
    return functions + _small_function("leaf", "last") + "declare i32 @last(i32)\n"


@module_shape
def call_chain(size):
    n = size // 24
    functions = each(n, lambda i: _small_function(f"f{i}", f"f{i + 1}", "internal" if i else ""))
    return f"{functions}declare i32 @f{n}(i32)\n"


@module_shape
def call_cycle(size):
    n = size // 24
    return each(n, lambda i: _small_function(f"f{i}", f"f{(i + 1) % n}", "internal" if i else ""))


@module_shape
def many_calls(size):
    """One caller, whose callees are all inlined: half its own, half shared."""
    n = size // 12
    callees = each(n // 2 + 1, lambda i: _small_function(f"g{i}", "last"))
    calls = each(n, lambda i: f" %v{i + 1} = call i32 @g{i // 2 + 1 if i % 2 else 0}(i32 %v{i})\n")
    return f"{callees}declare i32 @last(i32)\ndefine i32 @f(i32 %v0) {{\n{calls} ret i32 %v{n}\n}}\n"


@module_shape
def many_arguments(size):
    """A function with many arguments, half of them unused."""
    n = size // 2
    uses = each(n // 2, lambda i: f" call void @sink(i32 %a{2 * i})\n")
    passed = each(n, lambda i: f"i32 {'%x' if i % 4 else i}", ", ")
    return (
        f"define internal void @g({each(n, lambda i: f'i32 %a{i}', ', ')}) noinline {{\n{uses} ret void\n}}\n"
        f"define void @f(i32 %x) {{\n call void @g({passed})\n ret void\n}}\n"
    )


@module_shape
def many_globals(size):
    """Variables that point at one another, are listed in a table, or are only read."""
    n = size // 6
    variables = each(
        n,
        lambda i: (
            f"@link{i} = internal global ptr @link{min(i + 1, n - 1)}\n@listed{i} = internal global i32 {i}\n"
            f"@read{i} = internal global i32 {i}\n"
        ),
    )
    table = f"@table = global [{n} x ptr] [{each(n, lambda i: f'ptr @listed{i}', ', ')}]\n"
    body = each(n, lambda i: f" %v{i} = load i32, ptr @read{i}\n store i32 %v{i}, ptr @listed{i}\n")
    return f"{variables}{table}define ptr @f() {{\n{body} %p = load ptr, ptr @link0\n ret ptr %p\n}}\n"


@module_shape
def debug_records(size):
    """Values that die one after another, each of which a variable names."""
    n = size // 4
    body = each(
        n,
        lambda i: (
            f" %v{i + 1} = add i32 %v{i}, {i}, !dbg !4\n #dbg_value(i32 %v{i + 1}, !{i + 5}, !DIExpression(), !4)\n"
            f" store i32 %v{i + 1}, ptr %s, !dbg !4\n"
        ),
    )
    variables = each(n + 1, lambda i: f'!{i + 5} = !DILocalVariable(name: "v{i}", scope: !3, file: !2)\n')
    return (
        f"define i32 @f(i32 %v0) !dbg !3 {{\n %s = alloca i32\n #dbg_declare(ptr %s, !{n + 5}, !DIExpression(), !4)\n"
        f"{body} ret i32 %v0, !dbg !4\n}}\n!llvm.dbg.cu = !{{!1}}\n!llvm.module.flags = !{{!0}}\n"
        '!0 = !{i32 2, !"Debug Info Version", i32 3}\n'
        "!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)\n"
        '!2 = !DIFile(filename: "f.c", directory: "")\n'
        '!3 = distinct !DISubprogram(name: "f", file: !2, spFlags: DISPFlagDefinition, unit: !1)\n'
        f"!4 = !DILocation(line: 1, scope: !3)\n{variables}"
    )
