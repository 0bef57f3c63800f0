; RUN: midend-opt -passes='loop-mssa(licm)' -S %s | FileCheck %s

; The slot is gone, and the store that never runs must not come to run.
; CHECK-LABEL: @gone(
; CHECK: stackrestore
; CHECK-NOT: load
; CHECK: write:
; CHECK-NEXT: load
; CHECK: done:
; CHECK-NEXT: ret void
define void @gone(i1 %never, i32 %n) {
  br label %scope
scope:
  %saved = call ptr @llvm.stacksave.p0()
  %slot = alloca i32
  call void @llvm.stackrestore.p0(ptr %saved)
  br label %loop
loop:
  %i = phi i32 [ 0, %scope ], [ %next, %latch ]
  br i1 %never, label %write, label %latch
write:
  %old = load i32, ptr %slot
  %new = add i32 %old, 1
  store i32 %new, ptr %slot
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
