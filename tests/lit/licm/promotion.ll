; RUN: midend-opt -passes=licm -S %s | FileCheck %s

declare void @use(i32) nounwind willreturn memory(inaccessiblemem: write)
declare void @may_leave() memory(none)
declare i1 @more() nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @may_throw(i64) memory(none)

; CHECK-LABEL: @counter(
; CHECK: %p.promoted = load
; CHECK: loop:
; CHECK-NOT: {{load|store}}
; CHECK: done:
; CHECK: store
define void @counter(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %p
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; Another thread may own the memory when the store does not run, so only the load moves.
; CHECK-LABEL: @conditional_and_shared(
; CHECK: load
; CHECK: then:
; CHECK-NEXT: add
; CHECK-NEXT: store
; CHECK: done:
; CHECK-NEXT: ret
define void @conditional_and_shared(ptr dereferenceable(4) align 4 %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %c = call i1 @more()
  br i1 %c, label %then, label %latch
then:
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %p
  br label %latch
latch:
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @conditional_and_local(
; CHECK: loop:
; CHECK-NOT: store
; CHECK: done:
; CHECK: store
define i32 @conditional_and_local(i64 %n) {
entry:
  %p = alloca i32
  store i32 0, ptr %p
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %c = call i1 @more()
  br i1 %c, label %then, label %latch
then:
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %p
  br label %latch
latch:
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  %sum = load i32, ptr %p
  ret i32 %sum
}

; CHECK-LABEL: @writable_only_in_part(
; CHECK: then:
; CHECK: store
; CHECK: done:
; CHECK-NEXT: ret
define void @writable_only_in_part(ptr noalias writable dereferenceable(2) %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %seen = load i32, ptr %p
  call void @use(i32 %seen)
  %c = call i1 @more()
  br i1 %c, label %then, label %latch
then:
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %p
  br label %latch
latch:
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @seen_after_unwinding(
; CHECK: loop:
; CHECK: store
; CHECK-NEXT: @may_throw
define void @seen_after_unwinding(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %p
  call void @may_throw(i64 %i)
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @volatile(
; CHECK: loop:
; CHECK: load
; CHECK: store volatile
define void @volatile(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  store volatile i32 %new, ptr %p
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}
