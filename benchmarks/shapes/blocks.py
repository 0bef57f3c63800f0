"""Long stretches of code with few branches."""

from .parts import each, function_shape, one_loop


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
    return one_loop("", body, f" ret i32 %v{size + 1}\n")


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
    return one_loop("", f"b0:\n %g0 = getelementptr i32, ptr %m, i32 %i\n{steps} br label %latch\n")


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


@function_shape
def allocations(size):
    """Blocks of the heap that are all filled before any is read and freed."""
    n = size // 6
    filled = each(n, lambda i: f" %p{i} = call noalias ptr @malloc(i64 8)\n store i32 %x, ptr %p{i}\n")
    freed = each(
        n,
        lambda i: f" %l{i} = load i32, ptr %p{i}\n call void @sink(i32 %l{i})\n call void @free(ptr %p{i})\n",
    )
    return f"{filled}{freed} ret i32 0\n"


@function_shape
def repeats(size):
    """A few expressions, over and over, and a long `or` of their tests."""
    n = size // 5
    steps = each(
        n,
        lambda i: (
            f" %l{i} = load i32, ptr %m\n %a{i} = add i32 %l{i}, %x\n %c{i} = icmp eq i32 %a{i}, {i * 7}\n"
            f" %v{i + 1} = or i1 %v{i}, %c{i}\n store i32 %a{i}, ptr %o\n"
        ),
    )
    return (
        f" %v0 = icmp eq i32 %x, %y\n{steps} br i1 %v{n}, label %yes, label %no\n"
        "yes:\n call void @sink(i32 0)\n ret i32 1\nno:\n ret i32 0\n"
    )


@function_shape
def slot_chain(size):
    """Each slot holds the address of the one before, so each can be promoted only after the next."""
    n = size // 3
    slots = each(n, lambda i: f" %s{i + 1} = alloca ptr\n store ptr %s{i}, ptr %s{i + 1}\n")
    loads = each(n, lambda i: f" %l{i + 1} = load ptr, ptr %l{i}\n")
    return (
        f" %s0 = alloca i32\n store i32 %x, ptr %s0\n{slots} %l0 = getelementptr i8, ptr %s{n}, i64 0\n{loads}"
        f" %r = load i32, ptr %l{n}\n ret i32 %r\n"
    )


@function_shape
def typed_chains(size):
    """Chains of floats, vectors, casts, extremes, addresses and truth values."""
    n = size // 12
    steps = each(
        n,
        lambda i: (
            f" %s{i} = call i32 @source()\n %u{i} = sitofp i32 %s{i} to float\n"
            f" %f{i + 1} = {'fmul' if i % 9 == 0 else 'fadd'} fast float %f{i}, %u{i}\n"
            f" %v{i + 1} = insertelement <8 x i32> %v{i}, i32 %s{i}, i32 {'%x' if i % 5 == 0 else i % 8}\n"
            f" %w{i} = zext i32 %k{i} to i64\n %z{i} = mul nuw i64 %w{i}, %w{i}\n %h{i} = lshr i64 %z{i}, 7\n"
            f" %k{i + 1} = trunc i64 %h{i} to i32\n %e{i + 1} = call i32 @llvm.smax.i32(i32 %e{i}, i32 %s{i})\n"
            f" %c{i} = icmp sgt i32 %s{i}, %y\n %p{i + 1} = select i1 %c{i}, ptr %p{i}, ptr %o\n"
            f" %t{i + 1} = select i1 %t{i}, i1 %c{i}, i1 false\n"
        ),
    )
    return (
        " %f0 = sitofp i32 %x to float\n %v0 = load <8 x i32>, ptr %m\n %k0 = freeze i32 %x\n %e0 = freeze i32 %y\n"
        f" %p0 = load ptr, ptr %m\n %t0 = icmp eq i32 %x, 0\n{steps} br i1 %t{n}, label %yes, label %no\n"
        f"yes:\n store float %f{n}, ptr %p{n}\n store <8 x i32> %v{n}, ptr %m\n ret i32 %k{n}\nno:\n ret i32 %e{n}\n"
    )


@function_shape
def dead_stores(size):
    """A buffer that is cleared, filled at its own offsets twice over, and given away."""
    n = size // 4
    stores = each(
        2 * n,
        lambda i: f" %g{i} = getelementptr inbounds i32, ptr %s, i64 {i % n}\n store i32 %x, ptr %g{i}\n",
    )
    return (
        f" %s = alloca [{n} x i32]\n call void @llvm.memset.p0.i64(ptr %s, i8 0, i64 {4 * n}, i1 false)\n"
        f"{stores} call void @escape(ptr %s)\n ret i32 0\n"
    )
