; RUN: midend-opt -passes=correlated-propagation -S %s | FileCheck %s

@table = global i32 0
declare void @use(...)
declare i1 @more()

; CHECK-LABEL: @guarded(
; CHECK: %quotient = udiv i32 %x, 3
; CHECK-NEXT: %wide = zext nneg i32 %x to i64
; CHECK-NEXT: %next = add nuw nsw i32 %x, 1
; CHECK-NEXT: %half = lshr i32 %x, 1
; CHECK-NEXT: %byte = trunc nuw nsw i32 %x to i8
; CHECK-NEXT: @use(i1 true, i32 %quotient, i64 %wide, i32 %next, i32 %half, i8 %byte, i32 %x, i32 %x)
define void @guarded(i32 %x) {
entry:
  %small = icmp ult i32 %x, 100
  br i1 %small, label %then, label %done
then:
  %positive = icmp sgt i32 %x, -1
  %quotient = sdiv i32 %x, 3
  %wide = sext i32 %x to i64
  %next = add i32 %x, 1
  %half = ashr i32 %x, 1
  %byte = trunc i32 %x to i8
  %masked = and i32 %x, 127
  %least = call i32 @llvm.smin.i32(i32 %x, i32 200)
  call void (...) @use(i1 %positive, i32 %quotient, i64 %wide, i32 %next, i32 %half, i8 %byte, i32 %masked, i32 %least)
  br label %done
done:
  ret void
}

; The phi may be undef: a comparison may be decided, but the mask must stay.
; CHECK-LABEL: @maybe_undef(
; CHECK: %masked = and i32 %v, 255
; CHECK-NEXT: @use(i32 %masked, i1 true)
define void @maybe_undef(i1 %c, i8 %x) {
entry:
  %wide = zext i8 %x to i32
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %v = phi i32 [ undef, %other ], [ %wide, %entry ]
  %masked = and i32 %v, 255
  %small = icmp ult i32 %v, 256
  call void (...) @use(i32 %masked, i1 %small)
  ret void
}

; CHECK-LABEL: @cases(
; CHECK: switch i32 %low, label %default.unreachable [
; CHECK-NEXT: i32 0, label %zero
; CHECK-NEXT: i32 1, label %one
; CHECK-NEXT: ]
; CHECK-NOT: ret i32 30
define i32 @cases(i32 %x) {
entry:
  %low = and i32 %x, 1
  switch i32 %low, label %other [ i32 0, label %zero  i32 5, label %other  i32 1, label %one ]
zero:
  ret i32 10
one:
  ret i32 20
other:
  ret i32 30
}

; What was tested before a loop holds inside it; an access shows that a pointer is not null.
; CHECK-LABEL: @into_loop(
; CHECK: @use(i1 false, i1 false)
define void @into_loop(i32 %x, ptr %p) {
entry:
  store i32 0, ptr %p
  %sum = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %x, i32 10)
  %wrapped = extractvalue { i32, i1 } %sum, 1
  br i1 %wrapped, label %done, label %loop
loop:
  %huge = icmp ugt i32 %x, -5
  %null = icmp eq ptr %p, null
  call void (...) @use(i1 %huge, i1 %null)
  %go = call i1 @more()
  br i1 %go, label %loop, label %done
done:
  ret void
}

; An assumption does not prove itself, and an equal pointer need not have the same provenance.
; CHECK-LABEL: @left_alone(
; CHECK: call void @llvm.assume(i1 %small)
; CHECK: phi ptr [ %p, %entry ], [ null, %other ]
define ptr @left_alone(i32 %x, ptr %p) {
entry:
  %small = icmp ult i32 %x, 8
  call void @llvm.assume(i1 %small)
  %same = icmp eq ptr %p, @table
  br i1 %same, label %join, label %other
other:
  br label %join
join:
  %q = phi ptr [ %p, %entry ], [ null, %other ]
  ret ptr %q
}
