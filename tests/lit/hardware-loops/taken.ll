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

@own = thread_local global i32 0

; Finding a thread's variable may take a call.
; CHECK-LABEL: @thread_local(
; CHECK-NOT: llvm.loop.decrement
; CHECK: ret void
define void @thread_local() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  store volatile i32 %i, ptr @own
  %i.next = add i32 %i, 1
  %c = icmp ne i32 %i.next, 100
  br i1 %c, label %loop, label %done
done:
  ret void
}

; A jump table may be entered through the counter's register.
; CHECK-LABEL: @jump_table(
; CHECK-NOT: llvm.loop.decrement
; CHECK: ret void
define void @jump_table(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  switch i32 %i, label %latch [ i32 3, label %write  i32 5, label %write ]
write:
  store i32 %i, ptr %p
  br label %latch
latch:
  %i.next = add i32 %i, 1
  %c = icmp ne i32 %i.next, 100
  br i1 %c, label %loop, label %done
done:
  ret void
}
