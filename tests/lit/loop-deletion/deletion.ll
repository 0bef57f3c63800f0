; RUN: midend-opt -passes=loop-deletion -S %s | FileCheck %s

declare void @effect()

; CHECK-LABEL: @counted(
; CHECK-NOT: loop:
; CHECK: ret
define void @counted(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @may_spin(
; CHECK: loop:
define void @may_spin(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = load i64, ptr %p
  %next = add i64 %i, 1
  %stays = icmp ne i64 %v, 0
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @obliged_to_end(
; CHECK-NOT: loop:
; CHECK: ret
define void @obliged_to_end(ptr %p, i64 %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = load i64, ptr %p
  %next = add i64 %i, 1
  %stays = icmp ne i64 %v, 0
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @observed(
; CHECK: loop:
define void @observed(ptr %p, i64 %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = load volatile i64, ptr %p
  %next = add i64 %i, 1
  %stays = icmp ne i64 %v, 0
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @inner_may_spin(
; CHECK: br i1 %c, label %spin
define void @inner_may_spin(i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br label %spin
spin:
  br i1 %c, label %spin, label %latch
latch:
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @irreducible_inside(
; CHECK: right:
define void @irreducible_inside(i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %left, label %right
left:
  br label %right
right:
  br i1 %c, label %left, label %latch
latch:
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @result_is_used(
; CHECK: loop:
define i64 @result_is_used(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret i64 %i
}

; CHECK-LABEL: @result_is_invariant(
; CHECK-NOT: loop:
; CHECK: ret i64 %twice
define i64 @result_is_invariant(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %twice = shl i64 %n, 1
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret i64 %twice
}

; CHECK-LABEL: @one_trip(
; CHECK: call void @effect()
; CHECK-NEXT: br label %done
define void @one_trip(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @effect()
  %left = sub i64 %n, %i
  %next = add i64 %i, 1
  %stays = icmp ne i64 %left, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}
