; RUN: midend-opt -mcpu=haswell -passes='loop-vectorize' -S %s | midend run --function t - | FileCheck %s
; The `!range` of a load that never runs says nothing of the cell that it reads.
; CHECK: {{^}}500{{$}}

target triple = "x86_64-unknown-linux-gnu"
@c = global [16 x i8] zeroinitializer
@in = global [16 x i32] zeroinitializer
@out = global [16 x i32] zeroinitializer
@p = global i32 1000
define void @f(ptr noalias %c, ptr noalias %in, ptr noalias %out, ptr noalias %p, i64 %n) {
e: br label %l
l: %i = phi i64 [0,%e],[%i1,%j]
 %cp = getelementptr i8, ptr %c, i64 %i
 %cv = load i8, ptr %cp
 %t = icmp ne i8 %cv, 0
 br i1 %t, label %g, label %j
g: %x = load i32, ptr %p, !range !0
 br label %j
j: %xx = phi i32 [%x,%g],[0,%l]
 %y = load i32, ptr %p
 %s = lshr i32 %y, 1
 %r = add i32 %s, %xx
 %op = getelementptr i32, ptr %out, i64 %i
 store i32 %r, ptr %op
 %ip = getelementptr i32, ptr %in, i64 %i
 %v = load i32, ptr %ip
 store i32 %v, ptr %p
 %i1 = add i64 %i, 1
 %d = icmp eq i64 %i1, %n
 br i1 %d, label %x2, label %l
x2: ret void
}
define i32 @t() { call void @f(ptr @c, ptr @in, ptr @out, ptr @p, i64 16)
 %r = load i32, ptr @out
 ret i32 %r }
!0 = !{i32 0, i32 2}
