; RUN: midend-opt -passes='loop(indvars)' -S %s | midend run --function f - 0 poison | FileCheck %s
; %p is `umin(%i, %n)`, except that the first trip does not look at %n.
; CHECK: {{^}}0{{$}}

define i32 @f(i32 %m, i32 %n) {
entry:
  br label %h
h:
  %i = phi i32 [0, %entry], [%i1, %h]
  %p = phi i32 [0, %entry], [%p1, %h]
  %i1 = add i32 %i, 1
  %p1 = call i32 @llvm.umin.i32(i32 %i1, i32 %n)
  %c = icmp eq i32 %i, %m
  br i1 %c, label %x, label %h
x:
  %r = phi i32 [%p, %h]
  ret i32 %r
}
