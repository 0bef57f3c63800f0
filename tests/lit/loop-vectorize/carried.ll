; RUN: midend-opt -passes=loop-vectorize -mcpu=x86-64-v3 -S %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; Other partial sums may wrap.
define i32 @total(ptr %x, i64 %n) {
; CHECK-LABEL: @total(
; CHECK: add <8 x i32>
; CHECK: @llvm.vector.reduce.add.v8i32
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.end

for.body:
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %s.0 = phi i32 [ 0, %entry ], [ %add, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %x, i64 %i.0
  %0 = load i32, ptr %arrayidx, align 4
  %add = add nsw i32 %s.0, %0
  %inc = add nuw nsw i64 %i.0, 1
  %exitcond = icmp ne i64 %inc, %n
  br i1 %exitcond, label %for.body, label %for.end, !llvm.loop !4

for.end:
  %s.0.lcssa = phi i32 [ %add, %for.body ], [ 0, %entry ]
  ret i32 %s.0.lcssa
}

define float @ordered(ptr %x, i64 %n) {
; CHECK-LABEL: @ordered(
; CHECK-NOT: x float>
; CHECK: ret float
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.end

for.body:
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %s.0 = phi float [ 0.000000e+00, %entry ], [ %add, %for.body ]
  %arrayidx = getelementptr inbounds float, ptr %x, i64 %i.0
  %0 = load float, ptr %arrayidx, align 4
  %add = fadd float %s.0, %0
  %inc = add nuw nsw i64 %i.0, 1
  %exitcond = icmp ne i64 %inc, %n
  br i1 %exitcond, label %for.body, label %for.end, !llvm.loop !6

for.end:
  %s.0.lcssa = phi float [ %add, %for.body ], [ 0.000000e+00, %entry ]
  ret float %s.0.lcssa
}

define i64 @lines(ptr %x, i64 %n) {
; CHECK-LABEL: @lines(
; CHECK: bitcast <32 x i1>
; CHECK: @llvm.ctpop.i32
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.end

for.body:
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %s.0 = phi i64 [ 0, %entry ], [ %add, %for.body ]
  %arrayidx = getelementptr inbounds i8, ptr %x, i64 %i.0
  %0 = load i8, ptr %arrayidx, align 1
  %cmp1 = icmp eq i8 %0, 10
  %conv3 = zext i1 %cmp1 to i64
  %add = add nuw nsw i64 %s.0, %conv3
  %inc = add nuw nsw i64 %i.0, 1
  %exitcond = icmp ne i64 %inc, %n
  br i1 %exitcond, label %for.body, label %for.end, !llvm.loop !7

for.end:
  %s.0.lcssa = phi i64 [ %add, %for.body ], [ 0, %entry ]
  ret i64 %s.0.lcssa
}

; Of equal lanes, the one that changed first wins.
define i32 @largest(ptr %x, i32 %n) {
; CHECK-LABEL: @largest(
; CHECK: fcmp ogt <8 x float>
; CHECK: icmp ult <4 x i32>
entry:
  %cmp.first = icmp sgt i32 %n, 0
  br i1 %cmp.first, label %for.body.preheader, label %for.end

for.body.preheader:
  %0 = zext nneg i32 %n to i64
  br label %for.body

for.body:
  %at.0 = phi i32 [ -1, %for.body.preheader ], [ %at.1, %for.body ]
  %m.0 = phi float [ 0.000000e+00, %for.body.preheader ], [ %m.1, %for.body ]
  %i.0.wide = phi i64 [ 0, %for.body.preheader ], [ %inc.wide, %for.body ]
  %i.0 = trunc i64 %i.0.wide to i32
  %arrayidx = getelementptr inbounds float, ptr %x, i64 %i.0.wide
  %1 = load float, ptr %arrayidx, align 4
  %cmp1 = fcmp ogt float %1, %m.0
  %at.1 = select i1 %cmp1, i32 %i.0, i32 %at.0
  %m.1 = select i1 %cmp1, float %1, float %m.0
  %inc.wide = add nuw nsw i64 %i.0.wide, 1
  %exitcond = icmp ne i64 %inc.wide, %0
  br i1 %exitcond, label %for.body, label %for.end, !llvm.loop !8

for.end:
  %at.0.lcssa = phi i32 [ %at.1, %for.body ], [ -1, %entry ]
  ret i32 %at.0.lcssa
}

define void @deltas(ptr noalias %y, ptr %x, i64 %n) {
; CHECK-LABEL: @deltas(
; CHECK: shufflevector <8 x i32> {{.*}} <i32 7, i32 8, i32 9,
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.end

for.body:
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %p.0 = phi i32 [ 0, %entry ], [ %1, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %x, i64 %i.0
  %0 = load i32, ptr %arrayidx, align 4
  %sub = sub nsw i32 %0, %p.0
  %arrayidx1 = getelementptr inbounds i32, ptr %y, i64 %i.0
  store i32 %sub, ptr %arrayidx1, align 4
  %1 = load i32, ptr %arrayidx, align 4
  %inc = add nuw nsw i64 %i.0, 1
  %exitcond = icmp ne i64 %inc, %n
  br i1 %exitcond, label %for.body, label %for.end, !llvm.loop !9

for.end:
  ret void
}

; The sum stays in a register.
define void @prefix(ptr %x, i64 %n) {
; CHECK-LABEL: @prefix(
; CHECK-NOT: x i32>
; CHECK: phi i32
entry:
  %cmp.first = icmp sgt i64 %n, 1
  br i1 %cmp.first, label %for.body, label %for.end

for.body:
  %i.0 = phi i64 [ 1, %entry ], [ %inc, %for.body ]
  %0 = getelementptr i32, ptr %x, i64 %i.0
  %arrayidx = getelementptr i8, ptr %0, i64 -4
  %1 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds i32, ptr %x, i64 %i.0
  %2 = load i32, ptr %arrayidx1, align 4
  %add = add nsw i32 %2, %1
  store i32 %add, ptr %arrayidx1, align 4
  %inc = add nuw nsw i64 %i.0, 1
  %exitcond = icmp ne i64 %inc, %n
  br i1 %exitcond, label %for.body, label %for.end, !llvm.loop !10

for.end:
  ret void
}

!4 = distinct !{!4, !5}
!5 = !{!"llvm.loop.mustprogress"}
!6 = distinct !{!6, !5}
!7 = distinct !{!7, !5}
!8 = distinct !{!8, !5}
!9 = distinct !{!9, !5}
!10 = distinct !{!10, !5}
