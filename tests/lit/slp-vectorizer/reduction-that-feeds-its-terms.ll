; RUN: midend-opt -passes='slp-vectorizer' -S %s | midend run --function f - 1 | FileCheck %s
; Growth comes round to an inner step of the sum and gives it a second use. It is still no term.
; CHECK: {{^}}24{{$}}

target triple = "x86_64-unknown-linux-gnu"
@g = global i32 0
@A = global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
define i32 @f(i32 %n) #0 {
entry:
  br label %h
h:
  %i = phi i32 [0, %entry], [%i1, %h]
  %p0 = phi i32 [1, %entry], [%n0, %h]
  %p1 = phi i32 [2, %entry], [%n1, %h]
  %p2 = phi i32 [3, %entry], [%n2, %h]
  %p3 = phi i32 [4, %entry], [%n3, %h]
  %a0 = load i32, ptr @A
  %a1 = load i32, ptr getelementptr (i8, ptr @A, i64 4)
  %a2 = load i32, ptr getelementptr (i8, ptr @A, i64 8)
  %a3 = load i32, ptr getelementptr (i8, ptr @A, i64 12)
  %x0 = xor i32 %p0, %a0
  %x1 = xor i32 %p1, %a1
  %x2 = xor i32 %p2, %a2
  %x3 = xor i32 %p3, %a3
  %y0 = lshr i32 %x0, 1
  %y1 = lshr i32 %x1, 1
  %y2 = lshr i32 %x2, 1
  %y3 = lshr i32 %x3, 1
  %v0 = add i32 %y0, %a0
  %v1 = add i32 %y1, %a1
  %v2 = add i32 %y2, %a2
  %v3 = add i32 %y3, %a3
  %t0 = xor i32 %v0, 5
  %t1 = xor i32 %v1, 6
  %t2 = xor i32 %v2, 7
  %t3 = xor i32 %v3, 8
  %s1 = add i32 %t3, %t1
  %s2 = add i32 %s1, %t2
  %n0 = add i32 %s2, %t0
  store i32 %n0, ptr @g
  %n1 = add i32 %i, %t1
  %n2 = add i32 %i, %t2
  %n3 = add i32 %i, %t3
  %i1 = add i32 %i, 1
  %c = icmp eq i32 %i1, %n
  br i1 %c, label %x, label %h
x:
  %r = load i32, ptr @g
  ret i32 %r
}
attributes #0 = {"target-cpu"="haswell"}
