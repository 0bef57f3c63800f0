"""The table of shapes, and what they are written with."""

SHAPES = {}

DECLARATIONS = """target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
declare void @sink(i32)
declare void @escape(ptr)
declare i32 @source()
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @personality(...)
declare void @llvm.assume(i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare i32 @llvm.smax.i32(i32, i32)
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


def one_loop(phis, body, after=" ret i32 %i\n"):
    """A counted loop. Its body ends in the block `latch`."""
    return (
        f" br label %top\ntop:\n %i = phi i32 [0, %entry], [%next, %latch]\n{phis} br label %b0\n{body}"
        f"latch:\n %next = add nsw i32 %i, 1\n %more = icmp slt i32 %next, %x\n"
        f" br i1 %more, label %top, label %out\nout:\n{after}"
    )
