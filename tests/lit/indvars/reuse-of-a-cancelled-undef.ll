; RUN: midend-opt -passes='loop(indvars)' -S %s | midend run --function f - 3 4 | FileCheck %s
; %v is no poison, since a branch depends on it. But it is undef.
; CHECK: {{^}}7{{$}}

@g = global i32 0
define i32 @f(i32 %a, i32 %b) {
entry:
  %mem = alloca i32
  %u = load i32, ptr %mem
  %t = add i32 %a, %u
  %t2 = add i32 %t, %b
  %v = sub i32 %t2, %u
  %o = or i32 %v, 1
  %z = and i32 %v, 0
  %c0 = icmp eq i32 %z, 0
  br i1 %c0, label %ph, label %no
no:
  ret i32 0
ph:
  br label %h
h:
  %i = phi i32 [0, %ph], [%i1, %h]
  %p = phi i32 [%a, %ph], [%p1, %h]
  %i1 = add i32 %i, 1
  %p1 = add i32 %p, 1
  %c = icmp eq i32 %i, %b
  br i1 %c, label %x, label %h
x:
  %r = phi i32 [%p, %h]
  ret i32 %r
}
