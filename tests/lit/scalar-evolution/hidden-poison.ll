; RUN: midend-opt -disable-output -passes='print<scalar-evolution>' %s 2>&1 | FileCheck %s

target datalayout = "n8:16:32:64"

; With %a zero, the loop never looks at %b. That the first count mentions %b does not make the second safe.
; CHECK: backedge-taken count is ((zext i8 (%a umin_seq %b) to i32) umin_seq (zext i8 (-3 + %b) to i32))
define i32 @behind_a_lazy_test(i8 %a, i8 %b) {
entry:
  %less = add i8 %b, -3
  %limit = zext i8 %less to i32
  br label %loop

loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %latch ]
  %j = phi i32 [ 0, %entry ], [ %j.next, %latch ]
  %below.a = icmp ult i8 %i, %a
  %below.b = icmp ult i8 %i, %b
  %both = select i1 %below.a, i1 %below.b, i1 false
  br i1 %both, label %latch, label %exit

latch:
  %i.next = add i8 %i, 1
  %j.next = add i32 %j, 1
  %more = icmp ne i32 %j, %limit
  br i1 %more, label %loop, label %exit

exit:
  ret i32 %j
}
