"""Many functions, arguments, globals or debug records."""

from .parts import cases, each, module_shape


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


@module_shape
def wide_callee(size):
    """A function with a wide switch, and as many callers that each choose one case."""
    n = size // 8
    arms = each(n, lambda i: f"a{i}:\n call void @sink(i32 {i})\n br label %out\n")
    callers = each(n, lambda i: f"define void @f{i}() {{\n call void @g(i32 {3 * i})\n ret void\n}}\n")
    return (
        f"define internal void @g(i32 %x) {{\n switch i32 %x, label %out [{cases(n, lambda i: f'a{i}')} ]\n"
        f"{arms}out:\n ret void\n}}\n{callers}"
    )


@module_shape
def recursive_descent(size):
    """One function that calls many, which all call it back and share a variable."""
    n = size // 10
    arms = each(n, lambda i: f"a{i}:\n %v{i} = call i32 @g{i}(i32 %x)\n ret i32 %v{i}\n")
    callees = each(
        n,
        lambda i: (
            f"define internal i32 @g{i}(i32 %x) {{\n %l = load i32, ptr @depth\n %a = add i32 %l, {i}\n"
            " store i32 %a, ptr @depth\n %v = call i32 @f(i32 %a)\n ret i32 %v\n}\n"
        ),
    )
    return (
        f"@depth = internal global i32 0\n{callees}define i32 @f(i32 %x) {{\n"
        f" switch i32 %x, label %out [{cases(n, lambda i: f'a{i}')} ]\n{arms}out:\n ret i32 0\n}}\n"
    )


@module_shape
def wrappers(size):
    """Functions of one block that each add a step to the next, and are all inlined."""
    n = size // 100
    functions = each(
        n,
        lambda i: (
            f"define {'internal' if i else ''} i32 @f{i}(i32 %x, ptr %m) {{\n %v = call i32 @f{i + 1}(i32 %x, ptr %m)\n"
            " %a = mul i32 %v, %v\n %b = xor i32 %a, %x\n ret i32 %b\n}\n"
        ),
    )
    return f"{functions}declare i32 @f{n}(i32, ptr)\n"


@module_shape
def tail_calls(size):
    """A function that calls itself from many places, last of all."""
    n = size // 5
    arms = each(
        n,
        lambda i: (
            f"a{i}:\n %s{i} = call i32 @source()\n %v{i} = call i32 @f(i32 %s{i})\n %r{i} = add i32 %v{i}, {i}\n"
            f" ret i32 %r{i}\n"
        ),
    )
    return (
        f"define i32 @f(i32 %x) {{\n switch i32 %x, label %out [{cases(n, lambda i: f'a{i}')} ]\n"
        f"{arms}out:\n ret i32 0\n}}\n"
    )
