; RUN: midend-opt -passes=indvars -S %s | FileCheck %s

target datalayout = "n8:16:32:64"

declare void @use(i8)
declare void @use.wide(i64)
declare i1 @visit(ptr, ptr)

; %positive implies %valid, but only %valid keeps a poison %loaded from the branch.
; CHECK-LABEL: @test_that_shields(
; CHECK: select i1 %valid, i1 %loaded, i1 false
define void @test_that_shields(i8 noundef %start, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i8 [%start, %entry], [%next, %loop]
  call void @use(i8 %i)
  %loaded = load i1, ptr %p
  %valid = icmp sge i8 %i, 0
  %positive = icmp sgt i8 %i, 0
  %next = add i8 %i, -2
  %guarded = select i1 %valid, i1 %loaded, i1 false
  %again = and i1 %guarded, %positive
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @nothing_to_shield(
; CHECK: select i1 %exitcond, i1 %loaded, i1 false
define void @nothing_to_shield(i8 noundef %start, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i8 [%start, %entry], [%next, %loop]
  call void @use(i8 %i)
  %loaded = load i1, ptr %p, !noundef !{}
  %valid = icmp sge i8 %i, 0
  %positive = icmp sgt i8 %i, 0
  %next = add i8 %i, -2
  %guarded = select i1 %valid, i1 %loaded, i1 false
  %again = and i1 %guarded, %positive
  br i1 %again, label %loop, label %done
done:
  ret void
}

; With %n zero the stride is never added, so the count of the outer loop must not take on its poison.
; CHECK-LABEL: @inner_stride_may_be_poison(
; CHECK-NOT: mul i8 %n, %stride{{$}}
; CHECK: freeze i8 %stride
; CHECK-NOT: mul i8 %n, %stride{{$}}
; CHECK: ret i8
define i8 @inner_stride_may_be_poison(i8 %stride, i8 noundef %n, i8 noundef %goal) {
entry:
  br label %outer
outer:
  %i = phi i8 [0, %entry], [%i.next, %latch]
  br label %inner
inner:
  %k = phi i8 [0, %outer], [%k.next, %inner]
  %x = phi i8 [%i, %outer], [%x.next, %inner]
  %x.next = add i8 %x, %stride
  %k.next = add i8 %k, 1
  %last = icmp eq i8 %k, %n
  br i1 %last, label %latch, label %inner
latch:
  %i.next = add i8 %i, 1
  %found = icmp eq i8 %x, %goal
  br i1 %found, label %done, label %outer
done:
  ret i8 %i
}

; CHECK-LABEL: @inner_stride_is_defined(
; CHECK: done:
; CHECK-NEXT: [[TRAVEL:%.*]] = mul i8 %n, %stride
; CHECK-NEXT: sub i8 %goal, [[TRAVEL]]
define i8 @inner_stride_is_defined(i8 noundef %stride, i8 noundef %n, i8 noundef %goal) {
entry:
  br label %outer
outer:
  %i = phi i8 [0, %entry], [%i.next, %latch]
  br label %inner
inner:
  %k = phi i8 [0, %outer], [%k.next, %inner]
  %x = phi i8 [%i, %outer], [%x.next, %inner]
  %x.next = add i8 %x, %stride
  %k.next = add i8 %k, 1
  %last = icmp eq i8 %k, %n
  br i1 %last, label %latch, label %inner
latch:
  %i.next = add i8 %i, 1
  %found = icmp eq i8 %x, %goal
  br i1 %found, label %done, label %outer
done:
  ret i8 %i
}

; Both advance by one byte, but only the first may leave its object on the way.
; CHECK-LABEL: @equal_strides_by_other_indices(
; CHECK-NOT: inbounds {{.*}} 100
; CHECK: ret void
define void @equal_strides_by_other_indices(ptr %p) {
entry:
  br label %loop
loop:
  %x = phi ptr [%p, %entry], [%x.next, %loop]
  %y = phi ptr [%p, %entry], [%y.next, %loop]
  %x.next = getelementptr inbounds [4 x i8], ptr %x, i64 100, i64 -399
  %y.next = getelementptr inbounds [4 x i8], ptr %y, i64 0, i64 1
  %again = call i1 @visit(ptr %x, ptr %y)
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @bit_compared_with_widened_test(
; CHECK: [[BELOW:%.*]] = icmp slt i64
; CHECK: icmp eq i1 [[BELOW]],
define void @bit_compared_with_widened_test(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %bit = phi i1 [0, %entry], [%flipped, %loop]
  %flipped = add nuw i1 %bit, true
  %i.long = sext i32 %i to i64
  %bit.long = zext i1 %bit to i64
  call void @use.wide(i64 %i.long)
  call void @use.wide(i64 %bit.long)
  %next = add nsw i32 %i, 1
  %below = icmp slt i32 %next, %n
  %again = icmp eq i1 %below, %bit
  br i1 %again, label %loop, label %done
done:
  ret void
}
