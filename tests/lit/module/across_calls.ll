; RUN: midend-opt -passes=argpromotion,function-specialization,constmerge -S %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.pair = type { i32, i32 }

; A call may change what `late` reads, and `maybe` need not read at all.
define i32 @user(ptr %p, ptr %x, i32 %n) {
; CHECK-LABEL: @user(
; CHECK: @each.specialized.0(
; CHECK: @sum.argprom(i32 %{{.*}}, i32 %
; CHECK: @late(ptr
; CHECK: @maybe(ptr
; CHECK: call i32 @twice(
entry:
  call void @each(ptr @twice, ptr %x, i32 %n)
  %call = call i32 @sum(ptr %p)
  %call1 = call i32 @late(ptr %x)
  %add = add nsw i32 %call, %call1
  %call2 = call i32 @maybe(ptr %x, i32 %n)
  %add3 = add nsw i32 %add, %call2
  ret i32 %add3
}

define internal void @each(ptr %f, ptr %x, i32 %n) {
entry:
  br label %for.cond

for.cond:
  %i.0 = phi i32 [ 0, %entry ], [ %inc, %for.inc ]
  %cmp = icmp slt i32 %i.0, %n
  br i1 %cmp, label %for.body, label %for.end

for.body:
  %idxprom = sext i32 %i.0 to i64
  %arrayidx = getelementptr inbounds i32, ptr %x, i64 %idxprom
  %0 = load i32, ptr %arrayidx, align 4
  %call = call i32 %f(i32 %0)
  %idxprom1 = sext i32 %i.0 to i64
  %arrayidx2 = getelementptr inbounds i32, ptr %x, i64 %idxprom1
  store i32 %call, ptr %arrayidx2, align 4
  br label %for.inc

for.inc:
  %inc = add nsw i32 %i.0, 1
  br label %for.cond, !llvm.loop !4

for.end:
  ret void
}

define internal i32 @twice(i32 %x) {
entry:
  %mul = mul nsw i32 2, %x
  ret i32 %mul
}

define internal i32 @sum(ptr %p) {
entry:
  %a = getelementptr inbounds nuw %struct.pair, ptr %p, i32 0, i32 0
  %0 = load i32, ptr %a, align 4
  %b = getelementptr inbounds nuw %struct.pair, ptr %p, i32 0, i32 1
  %1 = load i32, ptr %b, align 4
  %add = add nsw i32 %0, %1
  ret i32 %add
}

define internal i32 @late(ptr %p) {
entry:
  call void @other()
  %0 = load i32, ptr %p, align 4
  ret i32 %0
}

define internal i32 @maybe(ptr noalias %p, i32 %c) {
entry:
  %tobool = icmp ne i32 %c, 0
  br i1 %tobool, label %cond.true, label %cond.false

cond.true:
  %0 = load i32, ptr %p, align 4
  br label %cond.end

cond.false:
  br label %cond.end

cond.end:
  %cond = phi i32 [ %0, %cond.true ], [ 0, %cond.false ]
  ret i32 %cond
}

declare void @other()

!4 = distinct !{!4, !5}
!5 = !{!"llvm.loop.mustprogress"}
