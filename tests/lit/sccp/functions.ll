; RUN: midend-opt -passes=sccp -S %s | FileCheck %s

@limits = constant [2 x i32] [i32 4, i32 9]
declare i1 @more()

; Only an optimistic solver sees that the other arm never runs.
; CHECK-LABEL: @optimistic(
; CHECK-NOT: {{^}}change:
; CHECK: ret i32 9
define i32 @optimistic() {
entry:
  br label %loop
loop:
  %v = phi i32 [ 1, %entry ], [ %next, %latch ]
  %one = icmp eq i32 %v, 1
  br i1 %one, label %latch, label %change
change:
  br label %latch
latch:
  %next = phi i32 [ %v, %loop ], [ 0, %change ]
  %go = call i1 @more()
  br i1 %go, label %loop, label %done
done:
  %slot = getelementptr i32, ptr @limits, i32 %next
  %limit = load i32, ptr %slot
  ret i32 %limit
}

; A counter is widened, not followed step by step.
; CHECK-LABEL: @counter(
; CHECK: br i1 %go
; CHECK: ret i64 %next
define i64 @counter(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %go = icmp ne i64 %next, %n
  br i1 %go, label %loop, label %done
done:
  ret i64 %next
}

; CHECK-LABEL: @guards_and_fields(
; CHECK: {{^}}then:
; CHECK: ret i1 false
define i1 @guards_and_fields(i8 %x) {
entry:
  %small = icmp ult i8 %x, 10
  br i1 %small, label %then, label %else
then:
  %pair = call { i8, i1 } @llvm.umul.with.overflow.i8(i8 %x, i8 20)
  %wrapped = extractvalue { i8, i1 } %pair, 1
  ret i1 %wrapped
else:
  ret i1 true
}

; CHECK-LABEL: @frozen_range(
; CHECK: ret i1 %small
define i1 @frozen_range(i8 %x) {
  %low = and i8 %x, 3
  %frozen = freeze i8 %low
  %small = icmp ult i8 %frozen, 4
  ret i1 %small
}
