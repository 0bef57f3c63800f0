; RUN: midend-opt -passes='constraint-elimination' -S %s | midend run --function f - 15 15 0 false | FileCheck %s
; %a is poison, and its range as an `or` says nothing of the sum that it is read as.
; CHECK: {{^}}0{{$}}

define i1 @f(i4 %x, i4 %y, i8 %z, i1 %c) {
entry:
  br label %b
b:
  %p = zext i4 %x to i8
  %q = zext i4 %y to i8
  %a = or disjoint i8 %p, %q
  %w = or i8 %a, %q
  %t = icmp ult i8 %w, 3
  %s = add i8 %p, %q
  %u = icmp ult i8 %s, 16
  %r = select i1 %c, i1 %t, i1 %u
  ret i1 %r
}
