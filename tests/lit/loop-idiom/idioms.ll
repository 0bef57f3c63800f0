; RUN: midend-opt -passes=loop-idiom -S %s | FileCheck %s

declare void @may_leave() memory(none)

; CHECK-LABEL: @fill(
; CHECK: [[SIZE:%.*]] = shl i64 %n, 2
; CHECK-NEXT: @llvm.memset.p0.i64(ptr align 4 %p, i8 -1, i64 [[SIZE]],
; CHECK-NOT: store
; CHECK: ret
define void @fill(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %p, i64 %i
  store i32 -1, ptr %to
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @two_fields(
; CHECK: @llvm.memset.p0.i64(ptr align 4 %p, i8 0,
; CHECK-NOT: store
; CHECK: ret
define void @two_fields(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = getelementptr [2 x i32], ptr %p, i64 %i
  %y = getelementptr i32, ptr %x, i64 1
  store i32 0, ptr %y
  store i32 0, ptr %x
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @gaps(
; CHECK-NOT: @llvm.mem
; CHECK: store
define void @gaps(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %p, i64 %i
  store i16 0, ptr %to
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @bytes_differ(
; CHECK-NOT: @llvm.mem
; CHECK: store
define void @bytes_differ(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %p, i64 %i
  store i32 1, ptr %to
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @may_stop_early(
; CHECK-NOT: @llvm.mem
; CHECK: store
define void @may_stop_early(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %to
  call void @may_leave()
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; It would call itself.
; CHECK-LABEL: @memset(
; CHECK-NOT: @llvm.mem
; CHECK: store
define void @memset(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %to
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @copy(
; CHECK: @llvm.memcpy.p0.p0.i64(ptr align 4 %p, ptr align 4 %q,
define void @copy(ptr noalias %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %p, i64 %i
  %from = getelementptr i32, ptr %q, i64 %i
  %v = load i32, ptr %from
  store i32 %v, ptr %to
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @may_overlap(
; CHECK-NOT: @llvm.mem
; CHECK: store
define void @may_overlap(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %p, i64 %i
  %from = getelementptr i32, ptr %q, i64 %i
  %v = load i32, ptr %from
  store i32 %v, ptr %to
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @shift_down(
; CHECK: @llvm.memmove
define void @shift_down(ptr %p, i64 %n) {
entry:
  %q = getelementptr i32, ptr %p, i64 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %p, i64 %i
  %from = getelementptr i32, ptr %q, i64 %i
  %v = load i32, ptr %from
  store i32 %v, ptr %to
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @smear_up(
; CHECK-NOT: @llvm.mem
; CHECK: store
define void @smear_up(ptr %q, i64 %n) {
entry:
  %p = getelementptr i32, ptr %q, i64 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %p, i64 %i
  %from = getelementptr i32, ptr %q, i64 %i
  %v = load i32, ptr %from
  store i32 %v, ptr %to
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}
