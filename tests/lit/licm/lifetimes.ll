; RUN: midend-opt -passes=licm -S %s | FileCheck %s

declare void @free(ptr)
declare void @combine(ptr byval(i64), ptr) nounwind willreturn memory(argmem: write)
declare i1 @more() nounwind willreturn memory(inaccessiblemem: readwrite)

; Memory that never changes can still be freed, so these loads do not sink.
; CHECK-LABEL: @constant_until_freed(
; CHECK: %a = load i32
; CHECK: %b = load i32
; CHECK: call void @free
define i32 @constant_until_freed(ptr %first) {
entry:
  br label %loop
loop:
  %node = phi ptr [%first, %entry], [%next, %loop]
  %a = load i32, ptr %node, !invariant.load !{}
  %b = load i32, ptr %node, !tbaa !2
  %next = load ptr, ptr %node
  call void @free(ptr %node)
  %end = icmp eq ptr %next, null
  br i1 %end, label %done, label %loop
done:
  %sum = add i32 %a, %b
  ret i32 %sum
}

; CHECK-LABEL: @constant_and_never_freed(
; CHECK: done:
; CHECK: load i32
define i32 @constant_and_never_freed(ptr %first, ptr %last) {
entry:
  br label %loop
loop:
  %node = phi ptr [%first, %entry], [%next, %loop]
  %a = load i32, ptr %node, !invariant.load !{}
  %next = load ptr, ptr %node
  store ptr %next, ptr %last
  %end = icmp eq ptr %next, null
  br i1 %end, label %done, label %loop
done:
  ret i32 %a
}

; Each call is given a copy of what the one before wrote.
; CHECK-LABEL: @copy_of_own_result(
; CHECK: loop:
; CHECK-NEXT: call void @combine
define void @copy_of_own_result(ptr %p) {
entry:
  br label %loop
loop:
  call void @combine(ptr byval(i64) %p, ptr %p)
  %again = call i1 @more()
  br i1 %again, label %loop, label %done
done:
  ret void
}

; Storing to a slot outside its lifetime is undefined, even if it stores back what was there.
; CHECK-LABEL: @slot_may_be_dead(
; CHECK: write:
; CHECK-NEXT: store i32 1
; CHECK: done:
; CHECK-NEXT: ret void
define void @slot_may_be_dead(i1 %used) {
entry:
  %slot = alloca i32
  br i1 %used, label %start, label %before
start:
  call void @llvm.lifetime.start.p0(ptr %slot)
  br label %before
before:
  br label %loop
loop:
  br i1 %used, label %write, label %latch
write:
  store i32 1, ptr %slot
  br label %latch
latch:
  %again = call i1 @more()
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @slot_is_alive(
; CHECK: done:
; CHECK: store i32
define void @slot_is_alive(i1 %used) {
entry:
  %slot = alloca i32
  br label %start
start:
  call void @llvm.lifetime.start.p0(ptr %slot)
  br label %before
before:
  br label %loop
loop:
  br i1 %used, label %write, label %latch
write:
  store i32 1, ptr %slot
  br label %latch
latch:
  %again = call i1 @more()
  br i1 %again, label %loop, label %done
done:
  ret void
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!1, !1, i64 0, i64 1}
