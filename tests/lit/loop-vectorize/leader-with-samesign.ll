; RUN: midend-opt -mcpu=haswell -passes='loop-vectorize' -S %s | midend run --function t - | FileCheck %s
; Each lane compares with its own least value, so it makes comparisons that the source does not.
; CHECK: {{^}}1{{$}}

target triple = "x86_64-unknown-linux-gnu"
@a = global [16 x i8] c"\C8\05\C9\C9\C9\C9\C9\C9\C9\C9\C9\C9\C9\C9\C9\C9"
@b = global [16 x i8] c"\06\05\09\09\09\09\09\09\09\09\09\09\09\09\09\09"
define i32 @f(ptr %a, i64 %n) {
e: br label %l
l: %i = phi i64 [0,%e],[%i1,%l]
 %m = phi i8 [-1,%e],[%m1,%l]
 %k = phi i32 [-1,%e],[%k1,%l]
 %p = getelementptr i8, ptr %a, i64 %i
 %v = load i8, ptr %p
 %t = icmp samesign ult i8 %v, %m
 %it = trunc i64 %i to i32
 %k1 = select i1 %t, i32 %it, i32 %k
 %m1 = call i8 @llvm.umin.i8(i8 %v, i8 %m)
 %i1 = add i64 %i, 1
 %d = icmp eq i64 %i1, %n
 br i1 %d, label %x, label %l
x: ret i32 %k1
}
define i32 @t() { %r = call i32 @f(ptr @b, i64 16)
 ret i32 %r }
