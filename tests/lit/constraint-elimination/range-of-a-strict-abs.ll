; RUN: midend-opt -passes='constraint-elimination' -S %s | midend run --function f - 15 15 128 false | FileCheck %s
; %a is poison, and its range says nothing of %s.
; CHECK: {{^}}0{{$}}

define i1 @f(i4 %x, i4 %y, i8 %z, i1 %c) {
entry:
  br label %b
b:
  %p = zext i4 %x to i8
  %q = zext i4 %y to i8
  %a = call i8 @llvm.abs.i8(i8 %z, i1 true)
  %w = or i8 %a, %q
  %t = icmp ult i8 %w, 3
  %s = call i8 @llvm.abs.i8(i8 %z, i1 false)
  %u = icmp ult i8 %s, 128
  %r = select i1 %c, i1 %t, i1 %u
  ret i1 %r
}
