; RUN: midend-opt -passes=loop-vectorize -mcpu=x86-64-v3 -S %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@table = global [512 x i32] zeroinitializer, align 16

define void @overlap(ptr %y, ptr %x, i64 %n) {
; CHECK-LABEL: @overlap(
; CHECK: ptrtoint ptr %
; CHECK: load <8 x float>
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.end

for.body:
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds float, ptr %x, i64 %i.0
  %0 = load float, ptr %arrayidx, align 4
  %add = fadd float %0, 1.000000e+00
  %arrayidx1 = getelementptr inbounds float, ptr %y, i64 %i.0
  store float %add, ptr %arrayidx1, align 4
  %inc = add nuw nsw i64 %i.0, 1
  %exitcond = icmp ne i64 %inc, %n
  br i1 %exitcond, label %for.body, label %for.end, !llvm.loop !4

for.end:
  ret void
}

define void @masked(ptr noalias %y, ptr %x, i64 %n) {
; CHECK-LABEL: @masked(
; CHECK: @llvm.masked.load.v8f32
; CHECK: @llvm.masked.store.v8f32
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.end

for.body:
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds float, ptr %x, i64 %i.0
  %0 = load float, ptr %arrayidx, align 4
  %cmp1 = fcmp ogt float %0, 0.000000e+00
  br i1 %cmp1, label %if.then, label %if.end

if.then:
  %arrayidx2 = getelementptr inbounds float, ptr %y, i64 %i.0
  %1 = load float, ptr %arrayidx2, align 4
  %add = fadd float %1, 1.000000e+00
  store float %add, ptr %arrayidx2, align 4
  br label %if.end

if.end:
  %inc = add nuw nsw i64 %i.0, 1
  %exitcond = icmp ne i64 %inc, %n
  br i1 %exitcond, label %for.body, label %for.end, !llvm.loop !6

for.end:
  ret void
}

define void @backwards(ptr noalias %y, ptr %x, i64 %n) {
; CHECK-LABEL: @backwards(
; CHECK: <i32 3, i32 2, i32 1, i32 0>
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.end

for.body:
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %sub = sub nuw nsw i64 %n, %i.0
  %arrayidx = getelementptr inbounds double, ptr %x, i64 %sub
  %0 = load double, ptr %arrayidx, align 8
  %arrayidx1 = getelementptr inbounds double, ptr %y, i64 %i.0
  store double %0, ptr %arrayidx1, align 8
  %inc = add nuw nsw i64 %i.0, 1
  %exitcond = icmp ne i64 %inc, %n
  br i1 %exitcond, label %for.body, label %for.end, !llvm.loop !7

for.end:
  ret void
}

define void @fields(ptr noalias %y, ptr %x, i64 %n) {
; CHECK-LABEL: @fields(
; CHECK: load <16 x float>
; CHECK: <i32 0, i32 2, i32 4,
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.end

for.body:
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %mul = shl nuw nsw i64 %i.0, 1
  %arrayidx = getelementptr inbounds float, ptr %x, i64 %mul
  %0 = load float, ptr %arrayidx, align 4
  %add = or disjoint i64 %mul, 1
  %arrayidx2 = getelementptr inbounds float, ptr %x, i64 %add
  %1 = load float, ptr %arrayidx2, align 4
  %mul3 = fmul float %0, %1
  %arrayidx4 = getelementptr inbounds float, ptr %y, i64 %i.0
  store float %mul3, ptr %arrayidx4, align 4
  %inc = add nuw nsw i64 %i.0, 1
  %exitcond = icmp ne i64 %inc, %n
  br i1 %exitcond, label %for.body, label %for.end, !llvm.loop !8

for.end:
  ret void
}

define void @bytes(ptr noalias %y, ptr %a, ptr %b, i64 %n) {
; CHECK-LABEL: @bytes(
; CHECK: lshr <32 x i16>
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.end

for.body:
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i8, ptr %a, i64 %i.0
  %0 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %0 to i32
  %mul = mul nuw nsw i32 %conv, 3
  %arrayidx1 = getelementptr inbounds i8, ptr %b, i64 %i.0
  %1 = load i8, ptr %arrayidx1, align 1
  %conv2 = zext i8 %1 to i32
  %add = add nuw nsw i32 %mul, %conv2
  %shr = lshr i32 %add, 2
  %conv3 = trunc i32 %shr to i8
  %arrayidx4 = getelementptr inbounds i8, ptr %y, i64 %i.0
  store i8 %conv3, ptr %arrayidx4, align 1
  %inc = add nuw nsw i64 %i.0, 1
  %exitcond = icmp ne i64 %inc, %n
  br i1 %exitcond, label %for.body, label %for.end, !llvm.loop !9

for.end:
  ret void
}

; Eight lanes would load what they have yet to store.
define void @near(ptr %x, i64 %n) {
; CHECK-LABEL: @near(
; CHECK-NOT: <8 x float>
; CHECK: load <4 x float>
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.end

for.body:
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds float, ptr %x, i64 %i.0
  %0 = load float, ptr %arrayidx, align 4
  %mul = fmul float %0, 3.000000e+00
  %1 = getelementptr float, ptr %x, i64 %i.0
  %arrayidx1 = getelementptr i8, ptr %1, i64 16
  store float %mul, ptr %arrayidx1, align 4
  %inc = add nuw nsw i64 %i.0, 1
  %exitcond = icmp ne i64 %inc, %n
  br i1 %exitcond, label %for.body, label %for.end, !llvm.loop !10

for.end:
  ret void
}

define i64 @find(i32 %k) {
; CHECK-LABEL: @find(
; CHECK: freeze <8 x i1>
; CHECK: @llvm.vector.reduce.or
entry:
  br label %for.body

for.body:
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr @table, i64 %i.0
  %0 = load i32, ptr %arrayidx, align 4
  %cmp1 = icmp eq i32 %0, %k
  br i1 %cmp1, label %return, label %if.end

if.end:
  %inc = add nuw nsw i64 %i.0, 1
  %exitcond = icmp ne i64 %i.0, 511
  br i1 %exitcond, label %for.body, label %return, !llvm.loop !11

return:
  %retval.0 = phi i64 [ %i.0, %for.body ], [ -1, %if.end ]
  ret i64 %retval.0
}

; The array may end with the element that is found.
define i64 @unbounded(ptr %x, i32 %k, i64 %n) {
; CHECK-LABEL: @unbounded(
; CHECK-NOT: x i32>
; CHECK: ret i64
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %return

for.body:
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %x, i64 %i.0
  %0 = load i32, ptr %arrayidx, align 4
  %cmp1 = icmp eq i32 %0, %k
  br i1 %cmp1, label %return, label %if.end

if.end:
  %inc = add nuw nsw i64 %i.0, 1
  %exitcond = icmp ne i64 %inc, %n
  br i1 %exitcond, label %for.body, label %return, !llvm.loop !12

return:
  %retval.0 = phi i64 [ -1, %if.end ], [ -1, %entry ], [ %i.0, %for.body ]
  ret i64 %retval.0
}

!4 = distinct !{!4, !5}
!5 = !{!"llvm.loop.mustprogress"}
!6 = distinct !{!6, !5}
!7 = distinct !{!7, !5}
!8 = distinct !{!8, !5}
!9 = distinct !{!9, !5}
!10 = distinct !{!10, !5}
!11 = distinct !{!11, !5}
!12 = distinct !{!12, !5}
