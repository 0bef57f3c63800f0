; RUN: midend-opt -passes=loop-vectorize,loop-vectorize -mcpu=x86-64-v3 -S %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

define void @forbidden(ptr %x, i64 %n) {
; CHECK-LABEL: @forbidden(
; CHECK-NOT: x i32>
; CHECK: ret void
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.end

for.body:
  %i.0 = phi i64 [ 0, %entry ], [ %inc1, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %x, i64 %i.0
  %0 = load i32, ptr %arrayidx, align 4
  %inc = add nsw i32 %0, 1
  store i32 %inc, ptr %arrayidx, align 4
  %inc1 = add nuw nsw i64 %i.0, 1
  %exitcond = icmp ne i64 %inc1, %n
  br i1 %exitcond, label %for.body, label %for.end, !llvm.loop !4

for.end:
  ret void
}

; Neither the vector loop nor the remainder is vectorized again.
define void @narrow(ptr %x, i64 %n) {
; CHECK-LABEL: @narrow(
; CHECK: store <2 x i32>
; CHECK-NOT: store <
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.end

for.body:
  %i.0 = phi i64 [ 0, %entry ], [ %inc1, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %x, i64 %i.0
  %0 = load i32, ptr %arrayidx, align 4
  %inc = add nsw i32 %0, 1
  store i32 %inc, ptr %arrayidx, align 4
  %inc1 = add nuw nsw i64 %i.0, 1
  %exitcond = icmp ne i64 %inc1, %n
  br i1 %exitcond, label %for.body, label %for.end, !llvm.loop !7

for.end:
  ret void
}

define void @promised(ptr %x, ptr %y, i64 %n) {
; CHECK-LABEL: @promised(
; CHECK-NOT: ptrtoint
; CHECK: store <8 x i32>
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.end

for.body:
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %y, i64 %i.0
  %0 = load i32, ptr %arrayidx, align 4, !llvm.access.group !12
  %add = add nsw i32 %0, 1
  %arrayidx1 = getelementptr inbounds i32, ptr %x, i64 %i.0
  store i32 %add, ptr %arrayidx1, align 4, !llvm.access.group !12
  %inc = add nuw nsw i64 %i.0, 1
  %exitcond = icmp ne i64 %inc, %n
  br i1 %exitcond, label %for.body, label %for.end, !llvm.loop !13

for.end:
  ret void
}

!4 = distinct !{!4, !5, !6}
!5 = !{!"llvm.loop.mustprogress"}
!6 = !{!"llvm.loop.vectorize.width", i32 1}
!7 = distinct !{!7, !5, !8, !9, !10, !11}
!8 = !{!"llvm.loop.vectorize.width", i32 2}
!9 = !{!"llvm.loop.vectorize.scalable.enable", i1 false}
!10 = !{!"llvm.loop.interleave.count", i32 1}
!11 = !{!"llvm.loop.vectorize.enable", i1 true}
!12 = distinct !{}
!13 = distinct !{!13, !5, !14, !11}
!14 = !{!"llvm.loop.parallel_accesses", !12}
