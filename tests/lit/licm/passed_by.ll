; RUN: midend-opt -passes='loop-mssa(licm)' -S %s | FileCheck %s

@type = external constant ptr
declare void @may_unwind() memory(none)
declare i32 @personality(...)

; An exception of another type never enters the pad, so a store there would not be made.
; CHECK-LABEL: @one_handler(
; CHECK: loop:
; CHECK: store i32 %i
; CHECK-NEXT: invoke
define void @one_handler(ptr %p) personality ptr @personality {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  store i32 %i, ptr %p
  invoke void @may_unwind() to label %latch unwind label %pad
latch:
  %next = add i32 %i, 1
  br label %loop
pad:
  %caught = landingpad { ptr, i32 } catch ptr @type
  ret void
}
