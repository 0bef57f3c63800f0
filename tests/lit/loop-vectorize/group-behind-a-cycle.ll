; RUN: midend-opt -mcpu=haswell -passes='loop-vectorize<width=8;interleave=1>' -S %s | midend run --function t - | FileCheck %s
; As in group-behind-a-previous-value.ll, for a phi that runs trip by trip.
; CHECK: {{^}}6{{$}}

target triple = "x86_64-unknown-linux-gnu"
@a = global [64 x i8] zeroinitializer
define void @f(ptr %a, i64 %n) {
e: br label %l
l: %i = phi i64 [0,%e],[%i1,%l]
 %p = phi i8 [1,%e],[%p1,%l]
 %b = getelementptr [2 x i8], ptr %a, i64 %i
 %s0 = getelementptr i8, ptr %b, i64 4
 %s1 = getelementptr i8, ptr %b, i64 5
 store i8 7, ptr %s0
 store i8 %p, ptr %s1
 %v = load i8, ptr %b
 %p1 = xor i8 %v, %p
 %i1 = add i64 %i, 1
 %d = icmp eq i64 %i1, %n
 br i1 %d, label %x, label %l
x: ret void
}
define i8 @t() { call void @f(ptr @a, i64 20)
 %r = load i8, ptr getelementptr (i8, ptr @a, i64 11)
 ret i8 %r }
