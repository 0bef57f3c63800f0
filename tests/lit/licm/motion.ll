; RUN: midend-opt -passes=licm -S %s | FileCheck %s

declare void @use(i32) nounwind willreturn memory(inaccessiblemem: write)
declare void @may_leave() memory(none)
declare i1 @more() nounwind willreturn memory(inaccessiblemem: readwrite)

; CHECK-LABEL: @load_and_arithmetic(
; CHECK: load
; CHECK-NEXT: udiv
; CHECK: loop:
define void @load_and_arithmetic(ptr %p, ptr noalias %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %l = load i32, ptr %p
  %v = udiv i32 7, %l
  %to = getelementptr i32, ptr %q, i64 %i
  store i32 %v, ptr %to
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @overwritten(
; CHECK: loop:
; CHECK: load
define void @overwritten(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = load i32, ptr %p
  %to = getelementptr i32, ptr %q, i64 %i
  store i32 %v, ptr %to
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @after_a_call_that_may_leave(
; CHECK: latch:
; CHECK-NEXT: udiv
define void @after_a_call_that_may_leave(i32 %d, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %stop = call i1 @more()
  br i1 %stop, label %call, label %latch
call:
  call void @may_leave()
  br label %latch
latch:
  %v = udiv i32 7, %d
  call void @use(i32 %v)
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @after_a_loop_that_may_spin(
; CHECK: latch:
; CHECK-NEXT: udiv
define void @after_a_loop_that_may_spin(i32 %d, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br label %spin
spin:
  %again = call i1 @more()
  br i1 %again, label %spin, label %latch
latch:
  %v = udiv i32 7, %d
  call void @use(i32 %v)
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; What held only under the condition is dropped.
; CHECK-LABEL: @speculated(
; CHECK: load i32, ptr %p, align 4{{$}}
; CHECK: loop:
define void @speculated(ptr dereferenceable(4) align 4 %p, i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %v = load i32, ptr %p, !noundef !{}
  call void @use(i32 %v)
  br label %latch
latch:
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @acquire(
; CHECK: loop:
; CHECK: load
define void @acquire(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  fence acquire
  %v = load i32, ptr %p
  call void @use(i32 %v)
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @sunk(
; CHECK: done:
; CHECK: mul
; CHECK-NEXT: add
define i64 @sunk(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %square = mul i64 %i, %i
  %last = add i64 %square, 3
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret i64 %last
}

; CHECK-LABEL: @two_bounds(
; CHECK: [[M:%.*]] = freeze i64 %m
; CHECK-NEXT: @llvm.umin.i64(i64 %n, i64 [[M]])
; CHECK: loop:
define void @two_bounds(i64 %m, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a = icmp ult i64 %i, %n
  %b = icmp ult i64 %i, %m
  %next = add i64 %i, 1
  %stays = select i1 %a, i1 %b, i1 false
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; `a + b` may overflow though neither sum of the source does.
; CHECK-LABEL: @regrouped(
; CHECK: = add i32 %a, %b
; CHECK: loop:
; CHECK: %v = add i32 %x,
define void @regrouped(i32 %a, i32 %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = trunc i64 %i to i32
  %s = add nsw i32 %x, %a
  %v = add nsw i32 %s, %b
  call void @use(i32 %v)
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @row_offset(
; CHECK: getelementptr i32, ptr %p, i64 %n
; CHECK: loop:
define void @row_offset(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %column = getelementptr inbounds i32, ptr %p, i64 %i
  %cell = getelementptr inbounds i32, ptr %column, i64 %n
  store i32 0, ptr %cell
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}
