; RUN: midend-opt -passes='hardware-loops<force-hardware-loops>' -S %s | FileCheck %s

; The outer loop has the counter already.
; CHECK-LABEL: @taken(
; CHECK: inner:
; CHECK-NOT: llvm.loop.decrement
; CHECK: latch:
define void @taken(ptr %p) {
entry:
  call void @llvm.set.loop.iterations.i32(i32 5)
  br label %outer
outer:
  br label %inner
inner:
  %i = phi i32 [ 0, %outer ], [ %i.next, %inner ]
  store volatile i32 %i, ptr %p
  %i.next = add i32 %i, 1
  %c = icmp ne i32 %i.next, 100
  br i1 %c, label %inner, label %latch
latch:
  %stay = call i1 @llvm.loop.decrement.i32(i32 1)
  br i1 %stay, label %outer, label %done
done:
  ret void
}
