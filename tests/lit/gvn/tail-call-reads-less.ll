; RUN: midend-opt -passes=gvn -S %s | FileCheck %s

; What is found for the tail call, which cannot read the slot, does not hold for the other.
; CHECK: %r2 = call i32 @g()
@gp = global ptr null
@other = global i32 7
define i32 @g() noinline memory(read) nounwind willreturn {
  %p = load ptr, ptr @gp
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @f(i1 %c) noinline {
  %a = alloca i32
  store i32 1, ptr %a
  %p = select i1 %c, ptr @other, ptr %a
  store ptr %p, ptr @gp
  %r0 = call i32 @g()
  store i32 2, ptr %a
  br i1 %c, label %t, label %e
t:
  %r1 = tail call i32 @g()
  %s1 = mul i32 %r0, %r1
  ret i32 %s1
e:
  %r2 = call i32 @g()
  %s2 = add i32 %r0, %r2
  ret i32 %s2
}
