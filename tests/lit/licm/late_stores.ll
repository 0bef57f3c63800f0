; RUN: midend-opt -passes=licm -S %s | FileCheck %s

declare noalias dereferenceable(4) align 4 ptr @allocate()
declare void @release(ptr captures(none))

; The loop does not touch the object once it is freed, and so neither may a store after the loop.
; CHECK-LABEL: @freed_before(
; CHECK: done:
; CHECK-NEXT: ret void
define void @freed_before(i1 %gone, i32 %n) {
entry:
  %object = call ptr @allocate()
  br i1 %gone, label %free, label %start
free:
  call void @release(ptr %object)
  br label %start
start:
  br label %loop
loop:
  %i = phi i32 [0, %start], [%next, %latch]
  br i1 %gone, label %latch, label %write
write:
  store i32 %i, ptr %object
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Where a coroutine has been suspended, its frame may be gone.
; CHECK-LABEL: @suspended(
; CHECK: loop:
; CHECK: store i32 %i, ptr %slot
; CHECK-NEXT: @llvm.coro.suspend(
define i32 @suspended() presplitcoroutine {
entry:
  %slot = alloca i32
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %resumed]
  store i32 %i, ptr %slot
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %suspended [i8 0, label %resumed  i8 1, label %destroyed]
resumed:
  %next = add i32 %i, 1
  br label %loop
destroyed:
  %last = load i32, ptr %slot
  ret i32 %last
suspended:
  ret i32 0
}

; CHECK-LABEL: @assembly_with_effects(
; CHECK: loop:
; CHECK: call void asm
define void @assembly_with_effects(ptr %port, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  call void asm sideeffect "", "r"(ptr %port) nounwind willreturn memory(argmem: write)
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
