; RUN: midend-opt -passes='loop(indvars)' -S %s | midend run --function f - 0 poison | FileCheck %s
; %s equals the count, but has the poison of %b where the count hides it.
; CHECK: {{^}}0{{$}}

define i32 @f(i32 %a, i32 %b) {
entry:
  %z = icmp eq i32 %a, 0
  %m = call i32 @llvm.umin.i32(i32 %a, i32 %b)
  %zero = sub i32 %b, %b
  %s = select i1 %z, i32 %zero, i32 %m
  store i32 %s, ptr @g
  br label %h
h:
  %i = phi i32 [0, %entry], [%i1, %h]
  %c = icmp eq i32 %i, %a
  %i1 = add i32 %i, 1
  %d = icmp eq i32 %i, %m
  %e = select i1 %c, i1 true, i1 %d
  br i1 %e, label %x, label %h
x:
  %r = phi i32 [%i, %h]
  ret i32 %r
}
@g = global i32 0
