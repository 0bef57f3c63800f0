; RUN: midend-opt -passes='simple-loop-unswitch<nontrivial>' -S %s | FileCheck %s

declare void @effect()
declare void @barrier() convergent

; CHECK-LABEL: @two_copies(
; CHECK: %c.fr = freeze i1 %c
; CHECK-NEXT: br i1 %c.fr
; CHECK: loop.us:
; CHECK: @effect
; CHECK: loop:
; CHECK-NOT: @effect
; CHECK: ret
define void @two_copies(i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  call void @effect()
  br label %latch
latch:
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @convergent(
; CHECK-NOT: .us
; CHECK: ret
define void @convergent(i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  call void @barrier()
  br label %latch
latch:
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; One copy no longer repeats, and must not keep the loop's promise to end.
; CHECK-LABEL: @promise_stays_with_the_loop(
; CHECK: br label %loop.us, !llvm.loop
; CHECK-NOT: !llvm.loop
; CHECK: ret void
define void @promise_stays_with_the_loop(i1 %c) {
entry:
  br label %loop
loop:
  call void @effect()
  br i1 %c, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
