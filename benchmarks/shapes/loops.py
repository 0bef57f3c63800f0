"""Deep nests, many loops, and loops with many of one thing."""

from .parts import each, function_shape, one_loop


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
    return " br label %p0\n" + _array_loops(size // 40, "%x", leave) + "out:\n ret i32 0\n"


@function_shape
def short_loops(size):
    """Loops that are unrolled in full."""
    return " br label %p0\n" + _array_loops(size // 24, 3, " ret i32 0\n")


@function_shape
def loop_exits(size):
    """A loop with many exits, half of them on its counter."""
    n = size // 30
    body = each(
        n,
        lambda i: (
            f"b{i}:\n %g{i} = getelementptr i32, ptr %m, i64 {i}\n %v{i} = load i32, ptr %g{i}\n"
            f" %c{i} = icmp {'eq' if i % 2 else 'sgt'} i32 %i, %v{i}\n br i1 %c{i}, label %e{i}, label %b{i + 1}\n"
            f"e{i}:\n %r{i} = add i32 %i, {i}\n ret i32 %r{i}\n"
        ),
    )
    return one_loop("", f"{body}b{n}:\n br label %latch\n")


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
    return one_loop(phis, f"b0:\n{body} br label %latch\n")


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
    return one_loop("", f"b0:\n{body} br label %latch\n")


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
    return one_loop("", f"{body}b{n}:\n call void @sink(i32 %i)\n br label %latch\n", " ret i32 0\n")


@function_shape
def shift_register(size):
    """Phis that hand a value along, so that a solver learns one more fact on each trip."""
    n = size // 2
    phis = each(n, lambda i: f" %k{i} = phi i32 [0, %entry], [%k{i + 1}, %latch]\n")
    return one_loop(phis, f"b0:\n %k{n} = call i32 @source()\n br label %latch\n", " ret i32 %k0\n")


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


@function_shape
def deep_exits(size):
    """A nest whose every level may return, and whose counters start from those around them."""
    n = size // 12
    levels = each(
        n,
        lambda i: (
            f"h{i}:\n %i{i + 1} = phi i32 [%i{i}, %{f'b{i - 1}' if i else 'entry'}], [%n{i}, %l{i}]\n"
            f" %c{i} = icmp slt i32 %i{i + 1}, %x\n br i1 %c{i}, label %b{i}, label %{f'l{i - 1}' if i else 'out'}\n"
            f"b{i}:\n %g{i} = getelementptr inbounds i32, ptr %m, i32 %i{i + 1}\n %v{i} = load i32, ptr %g{i}\n"
            f" %z{i} = icmp eq i32 %v{i}, %y\n br i1 %z{i}, label %e{i}, label %h{i + 1}\n"
            f"e{i}:\n ret i32 %i{i + 1}\nl{i}:\n %n{i} = add nsw i32 %i{i + 1}, 1\n br label %h{i}\n"
        ),
    )
    return (
        f" %i0 = add i32 %y, 1\n br label %h0\n{levels}h{n}:\n store i32 %i{n}, ptr %o\n br label %l{n - 1}\n"
        "out:\n ret i32 0\n"
    )


@function_shape
def deep_constant_nest(size):
    """`do` loops of four trips inside one another, each with a slot, and all in the address of one store."""
    n = size // 12
    slots = each(n, lambda i: f" %s{i} = alloca i64\n")
    levels = each(
        n,
        lambda i: (
            f"p{i}:\n store i64 0, ptr %s{i}\n br label %h{i}\n"
            f"h{i}:\n %i{i} = load i64, ptr %s{i}\n %a{i + 1} = add nsw i64 %a{i}, %i{i}\n br label %p{i + 1}\n"
            f"l{i}:\n %j{i} = load i64, ptr %s{i}\n %n{i} = add nsw i64 %j{i}, 1\n store i64 %n{i}, ptr %s{i}\n"
            f" %c{i} = icmp slt i64 %n{i}, 4\n br i1 %c{i}, label %h{i}, label %{f'l{i - 1}' if i else 'out'}\n"
        ),
    )
    return (
        f"{slots} %a0 = sext i32 %x to i64\n br label %p0\n{levels}"
        f"p{n}:\n %g = getelementptr i32, ptr %m, i64 %a{n}\n store i32 %y, ptr %g\n br label %l{n - 1}\n"
        "out:\n ret i32 0\n"
    )


@function_shape
def summing_loops(size):
    """Loops with a closed form, each of which starts from the result of the last."""
    n = size // 40
    loops = each(
        n,
        lambda i: (
            f"h{i}:\n %i{i} = phi i32 [0, %{f'h{i - 1}' if i else 'entry'}], [%n{i}, %h{i}]\n"
            f" %a{i} = phi i32 [%s{i}, %{f'h{i - 1}' if i else 'entry'}], [%s{i + 1}, %h{i}]\n"
            f" %s{i + 1} = add i32 %a{i}, %s{i}\n %n{i} = add nuw i32 %i{i}, 1\n %c{i} = icmp ult i32 %n{i}, %x\n"
            f" br i1 %c{i}, label %h{i}, label %h{i + 1}\n"
        ),
    )
    return f" %s0 = add i32 %y, 1\n br label %h0\n{loops}h{n}:\n ret i32 %s{n}\n"


@function_shape
def loop_results(size):
    """A loop that changes many slots, each under a test of its own, for the code after it."""
    n = size // 10
    slots = each(n, lambda i: f" %s{i} = alloca i32\n store i32 {i}, ptr %s{i}\n")
    body = each(
        n,
        lambda i: (
            f"b{i}:\n %v{i} = call i32 @source()\n %c{i} = icmp slt i32 %v{i}, %i\n"
            f" br i1 %c{i}, label %t{i}, label %b{i + 1}\n"
            f"t{i}:\n store i32 %v{i}, ptr %s{i}\n call void @sink(i32 {i})\n br label %b{i + 1}\n"
        ),
    )
    reads = each(n, lambda i: f" %l{i} = load i32, ptr %s{i}\n call void @sink(i32 %l{i})\n")
    return slots + one_loop("", f"{body}b{n}:\n br label %latch\n", f"{reads} ret i32 0\n")


@function_shape
def loop_checks(size):
    """A loop whose many tests of its counter all leave to one block."""
    n = size // 30
    body = each(
        n,
        lambda i: (
            f"b{i}:\n %a{i} = add nuw nsw i32 %i, {i}\n %c{i} = icmp ult i32 %a{i}, %y\n"
            f" br i1 %c{i}, label %t{i}, label %out\nt{i}:\n %g{i} = getelementptr i32, ptr %m, i32 %a{i}\n"
            f" store i32 {i}, ptr %g{i}\n br label %b{i + 1}\n"
        ),
    )
    incoming = each(n, lambda i: f", [%a{i}, %b{i}]")
    return one_loop(
        "", f"{body}b{n}:\n br label %latch\n", f" %r = phi i32 [0, %latch]{incoming}\n ret i32 %r\n"
    )
