; PASSES: loop-vectorize,simplifycfg,licm
; WHY: Each outer trip has its own instance of the scope, also once the loop that declared it is replaced.
; OUTPUT: 14

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"
@fmt = private constant [4 x i8] c"%d\0A\00"
@x = global [64 x i32] zeroinitializer
@m = global [8 x i32] zeroinitializer
define i32 @f(ptr noalias %x, ptr %a, ptr dereferenceable(4) align 4 %b, i64 %n) noinline {
entry:
  br label %outer
outer:
  %k = phi i64 [0, %entry], [%k1, %latch]
  %s = phi i32 [0, %entry], [%s1, %latch]
  br label %inner
inner:
  %i = phi i64 [0, %outer], [%i1, %inner]
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %p = getelementptr inbounds i32, ptr %x, i64 %i
  %v = load i32, ptr %p
  %w = add i32 %v, 3
  store i32 %w, ptr %p
  %i1 = add nuw nsw i64 %i, 1
  %c = icmp eq i64 %i1, 64
  br i1 %c, label %after, label %inner
after:
  %z = icmp eq i64 %k, 1
  br i1 %z, label %wr, label %rd
wr:
  store i32 7, ptr %a, !alias.scope !2
  br label %latch
rd:
  %r = load i32, ptr %b, !noalias !2
  br label %latch
latch:
  %t = phi i32 [0, %wr], [%r, %rd]
  %s1 = add i32 %s, %t
  %k1 = add nuw nsw i64 %k, 1
  %d = icmp eq i64 %k1, %n
  br i1 %d, label %end, label %outer
end:
  ret i32 %s1
}
define i32 @main() {
  %r = call i32 @f(ptr @x, ptr @m, ptr @m, i64 4)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %r)
  ret i32 0
}
declare i32 @printf(ptr, ...)
!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
