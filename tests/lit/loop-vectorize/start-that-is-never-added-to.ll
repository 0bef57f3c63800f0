; RUN: midend-opt -passes='loop-vectorize<width=4;interleave=1>' -S %s | midend run --function f - inf 16 | FileCheck %s
; No addition is chosen, so `fast` promises nothing of the start.
; CHECK: {{^}}inf{{$}}

target triple = "x86_64-unknown-linux-gnu"
@a = global [16 x float] zeroinitializer
define float @f(float %s0, i64 %n) {
entry:
  br label %h
h:
  %i = phi i64 [0, %entry], [%i1, %h]
  %s = phi float [%s0, %entry], [%s1, %h]
  %p = getelementptr float, ptr @a, i64 %i
  %x = load float, ptr %p
  %c = fcmp ogt float %x, 0.0
  %t = fadd fast float %s, %x
  %s1 = select i1 %c, float %t, float %s
  %i1 = add i64 %i, 1
  %e = icmp eq i64 %i1, %n
  br i1 %e, label %x1, label %h
x1:
  ret float %s1
}
