"""Many two-way branches, and invokes."""

from .parts import each, function_shape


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


@function_shape
def decided_chain(size):
    """Branches that each become known when the one before is folded, written from the last to the first."""
    n = size // 5
    steps = [
        f"b{i}:\n %v{i} = phi i32 [{f'%a{i - 1}, %b{i - 1}], [%s{i - 1}, %t{i - 1}' if i else '0, %entry'}]\n"
        f" %a{i} = add i32 %v{i}, 1\n %c{i} = icmp eq i32 %v{i}, {i}\n br i1 %c{i}, label %b{i + 1}, label %t{i}\n"
        f"t{i}:\n %s{i} = call i32 @source()\n br label %b{i + 1}\n"
        for i in range(n)
    ]
    return f" br label %b0\nb{n}:\n ret i32 %a{n - 1}\n{''.join(reversed(steps))}"


@function_shape
def partial_loads(size):
    """Diamonds that each load what one arm of the one before has stored, and a value from the very top."""
    n = size // 8
    early = each(
        n, lambda i: f" %g{i} = getelementptr inbounds i32, ptr %m, i64 {i + 1}\n store i32 {i}, ptr %g{i}\n"
    )
    diamonds = each(
        n,
        lambda i: (
            f"b{i}:\n %l{i} = load i32, ptr %m\n %k{i} = load i32, ptr %g{i}\n %c{i} = icmp slt i32 %l{i}, %k{i}\n"
            f" br i1 %c{i}, label %t{i}, label %b{i + 1}\n"
            f"t{i}:\n %v{i} = udiv i32 %x, %l{i}\n store i32 %v{i}, ptr %m\n br label %b{i + 1}\n"
        ),
    )
    return f"{early} br label %b0\n{diamonds}b{n}:\n ret i32 0\n"


@function_shape
def cleanups(size):
    """Objects that each have a landing pad, which destroys one and goes on to destroy those before it."""
    n = size // 7
    slots = each(n, lambda i: f" %s{i} = alloca i32\n")
    steps = each(
        n,
        lambda i: (
            f"b{i}:\n invoke void @escape(ptr %s{i}) to label %b{i + 1} unwind label %pad{i}\n"
            f"pad{i}:\n %e{i} = landingpad {{ ptr, i32 }} cleanup\n store {{ ptr, i32 }} %e{i}, ptr %caught\n"
            f" br label %d{i + 1}\nd{i + 1}:\n call void @escape(ptr %s{i})\n br label %d{i}\n"
        ),
    )
    return (
        f"{slots} %caught = alloca {{ ptr, i32 }}\n br label %b0\n{steps}b{n}:\n ret i32 0\n"
        "d0:\n %e = load { ptr, i32 }, ptr %caught\n resume { ptr, i32 } %e\n"
    )


@function_shape
def error_flag(size):
    """Steps that run while a flag is clear, and move a pointer on."""
    n = size // 8
    steps = each(
        n,
        lambda i: (
            f"b{i}:\n br i1 %failed{i}, label %j{i}, label %t{i}\n"
            f"t{i}:\n %v{i} = call i32 @source()\n store i32 %v{i}, ptr %p{i}\n %c{i} = icmp slt i32 %v{i}, 0\n"
            f" %g{i} = getelementptr inbounds i32, ptr %p{i}, i64 1\n br label %j{i}\n"
            f"j{i}:\n %failed{i + 1} = phi i1 [true, %b{i}], [%c{i}, %t{i}]\n"
            f" %p{i + 1} = phi ptr [%p{i}, %b{i}], [%g{i}, %t{i}]\n br label %b{i + 1}\n"
        ),
    )
    return (
        f" %failed0 = icmp eq i32 %x, 0\n %p0 = load ptr, ptr %m\n br label %b0\n{steps}"
        f"b{n}:\n %r = load i32, ptr %p{n}\n ret i32 %r\n"
    )


@function_shape
def late_uses(size):
    """Values that are all made at the top, and each used by one rung of a ladder."""
    n = size // 5
    values = each(n, lambda i: f" %a{i} = udiv i32 %y, {2 * i + 3}\n")
    rungs = each(
        n,
        lambda i: (
            f"b{i}:\n %v{i} = call i32 @source()\n %c{i} = icmp eq i32 %v{i}, %a{i}\n"
            f" br i1 %c{i}, label %t{i}, label %b{i + 1}\nt{i}:\n ret i32 {i}\n"
        ),
    )
    return f"{values} br label %b0\n{rungs}b{n}:\n ret i32 %x\n"
