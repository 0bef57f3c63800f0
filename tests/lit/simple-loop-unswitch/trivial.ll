; RUN: midend-opt -passes=simple-loop-unswitch -S %s | FileCheck %s

declare void @effect()

; CHECK-LABEL: @invariant_exit(
; CHECK-NEXT: entry:
; CHECK-NEXT: br i1 %c,
; CHECK: loop:
; CHECK-NOT: %c
; CHECK: ret
define void @invariant_exit(i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %done, label %latch
latch:
  call void @effect()
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @effect_comes_first(
; CHECK: loop:
; CHECK: br i1 %c,
define void @effect_comes_first(i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  call void @effect()
  br i1 %c, label %done, label %latch
latch:
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @part_of_a_condition(
; CHECK: freeze i1 %c
; CHECK: loop:
; CHECK: br i1 %far,
define void @part_of_a_condition(i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %far = icmp eq i64 %i, 9
  %either = select i1 %far, i1 true, i1 %c
  br i1 %either, label %done, label %latch
latch:
  call void @effect()
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @cases(
; CHECK: switch i32 %k
; CHECK: loop:
; CHECK-NOT: switch
; CHECK: ret
define void @cases(i32 %k, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  switch i32 %k, label %done [ i32 1, label %latch i32 2, label %done ]
latch:
  call void @effect()
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}
