; An inner loop's `mustprogress` must not pass to the loop around it, which may spin for ever.
; RUN: midend-opt -passes='simplifycfg<no-keep-loops>' -S %s | FileCheck %s --implicit-check-not='!llvm.loop'
; RUN: midend-opt -passes='sccp,simplifycfg,loop(loop-deletion)' -S %s | FileCheck %s --check-prefix=SPINS
; RUN: midend-opt -passes='jump-threading,simplifycfg,loop(loop-deletion)' -S %s | FileCheck %s --check-prefix=SPINS
; RUN: midend-opt -passes='simplifycfg<no-keep-loops>,loop(loop-deletion)' -S %s | FileCheck %s --check-prefix=SPINS
; SPINS-NOT: unreachable
; SPINS: @kept(
declare void @work()

; CHECK-LABEL: @back_edge_goes(
define void @back_edge_goes() {
entry:
  br label %outer
outer:
  br label %inner
inner:
  br i1 false, label %inner, label %latch, !llvm.loop !0
latch:
  br label %outer
}

; CHECK-LABEL: @case_goes(
define void @case_goes(i1 %c) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  %x = zext i1 %c to i8
  switch i8 %x, label %latch [
    i8 7, label %inner
    i8 1, label %exit
  ], !llvm.loop !0
latch:
  br label %outer
exit:
  ret void
}

; CHECK-LABEL: @bypassed(
define void @bypassed(i1 %c) {
entry:
  br label %head
head:
  br i1 %c, label %head, label %latch, !llvm.loop !0
latch:
  br label %head
}

; CHECK-LABEL: @speculated(
define void @speculated(ptr %p, i1 %d) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %i, %test ], [ %next, %latch ]
  br i1 %d, label %exit, label %test
test:
  store i32 %i, ptr %p
  %c = icmp eq i32 %i, -1
  br i1 %c, label %head, label %latch, !llvm.loop !0
latch:
  %next = xor i32 %i, 1
  br label %head
exit:
  ret void
}

; CHECK-LABEL: @folded(
define void @folded(i1 %c, i1 %d) {
entry:
  br label %head
head:
  br i1 %c, label %head, label %latch, !llvm.loop !0
latch:
  br i1 %d, label %head, label %exit
exit:
  ret void
}

; CHECK-LABEL: @joined(
define void @joined(i32 noundef %x) {
entry:
  br label %head
head:
  %c = icmp eq i32 %x, 1
  br i1 %c, label %head, label %latch, !llvm.loop !0
latch:
  %d = icmp eq i32 %x, 5
  br i1 %d, label %head, label %exit
exit:
  ret void
}

; CHECK-LABEL: @kept(
; CHECK: br label %head, !llvm.loop
define void @kept() {
entry:
  br label %head
head:
  call void @work()
  br i1 true, label %head, label %exit, !llvm.loop !0
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
