"""Wide switches and phis."""

from .parts import cases, each, function_shape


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


@function_shape
def alike_arms(size):
    """Cases that end alike, and choose an address and a constant that the code after them uses."""
    n = size // 5
    arms = each(
        n,
        lambda i: (
            f"a{i}:\n %g{i} = getelementptr inbounds i32, ptr %m, i64 {i}\n %v{i} = mul i32 %y, {i}\n"
            f" store i32 %v{i}, ptr %o\n br label %join\n"
        ),
    )
    return (
        f" switch i32 %x, label %out [{cases(n, lambda i: f'a{i}')} ]\n{arms}"
        f"join:\n %p = phi ptr {each(n, lambda i: f'[%g{i}, %a{i}]', ', ')}\n"
        f" %k = phi i32 {each(n, lambda i: f'[{i * i}, %a{i}]', ', ')}\n"
        " %l = load i32, ptr %p\n %w = load i32, ptr %o\n %s = add i32 %l, %w\n %odd = trunc i32 %k to i1\n"
        " br i1 %odd, label %more, label %out\nmore:\n call void @sink(i32 %s)\n ret i32 %k\nout:\n ret i32 0\n"
    )


@function_shape
def switch_pair(size):
    """A switch on the value that another has just tested, with half of the same cases."""
    n = size // 4
    arms = each(n, lambda i: f"a{i}:\n call void @sink(i32 {i})\n ret i32 %x\n")
    return (
        f" switch i32 %x, label %out [{cases(n, lambda i: 'again' if i % 2 else f'a{i}')} ]\n{arms}"
        f"again:\n call void @sink(i32 %y)\n switch i32 %x, label %out [{cases(n, lambda i: f'a{i}')} ]\n"
        "out:\n ret i32 0\n"
    )


@function_shape
def computed_goto(size):
    n = size // 4
    arms = each(
        n,
        lambda i: (
            f"a{i}:\n %v{i} = add i32 %sum, {i}\n store ptr blockaddress(@f, %a{i}), ptr %o\n br label %top\n"
        ),
    )
    return (
        f" br label %top\ntop:\n %sum = phi i32 [0, %entry]{each(n, lambda i: f', [%v{i}, %a{i}]')}\n"
        f" %to = load ptr, ptr %m\n indirectbr ptr %to, [label %out{each(n, lambda i: f', label %a{i}')}]\n"
        f"{arms}out:\n ret i32 %sum\n"
    )


@function_shape
def stacked_labels(size):
    """Cases with no code of their own, one after another."""
    n = size // 2
    labels = each(n, lambda i: f"a{i}:\n br label %a{i + 1}\n")
    return (
        f" switch i32 %x, label %out [{cases(n, lambda i: f'a{i}')} ]\n{labels}"
        f"a{n}:\n call void @sink(i32 0)\n br label %out\nout:\n ret i32 0\n"
    )
