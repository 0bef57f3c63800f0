; RUN: midend-opt -passes=loop-nest -pass-remarks-missed=loop-nest -disable-output %s 2>&1 | FileCheck %s
; An inner loop that computes nothing, and may never end, must stay.
; CHECK: may never end

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

define dso_local void @f(ptr noalias noundef %a, ptr noalias noundef %b, i32 noundef %n, i32 noundef %m, ptr noundef %next) #0 {
entry:
  %cmp.first = icmp sgt i32 %n, 0
  br i1 %cmp.first, label %for.cond1.preheader.preheader, label %for.cond.cleanup

for.cond.cleanup:                                 ; preds = %if.then, %entry
  ret void

for.cond1.preheader.preheader:                    ; preds = %entry
  %0 = sext i32 %n to i64
  %1 = sext i32 %m to i64
  br label %for.cond1.preheader

for.cond1.preheader:                              ; preds = %if.then, %for.cond1.preheader.preheader
  %i.0.wide = phi i64 [ 0, %for.cond1.preheader.preheader ], [ %inc14.wide, %if.then ]
  %i.0 = trunc i64 %i.0.wide to i32
  %cmp2.first = icmp sgt i32 %m, 0
  br i1 %cmp2.first, label %for.body4, label %for.cond.cleanup3

for.cond.cleanup3:                                ; preds = %for.body4, %for.cond1.preheader
  %s.0.lcssa = phi float [ %add5, %for.body4 ], [ 0.000000e+00, %for.cond1.preheader ]
  %arrayidx7 = getelementptr inbounds float, ptr %a, i64 %i.0.wide
  store float %s.0.lcssa, ptr %arrayidx7, align 4, !tbaa !9
  br label %for.cond8

for.body4:                                        ; preds = %for.body4, %for.cond1.preheader
  %s.0 = phi float [ 0.000000e+00, %for.cond1.preheader ], [ %add5, %for.body4 ]
  %j.0.wide = phi i64 [ 0, %for.cond1.preheader ], [ %inc.wide, %for.body4 ]
  %mul.wide = shl nuw nsw i64 %j.0.wide, 6
  %add.wide = add nuw nsw i64 %mul.wide, %i.0.wide
  %arrayidx = getelementptr inbounds float, ptr %b, i64 %add.wide
  %2 = load float, ptr %arrayidx, align 4, !tbaa !9
  %add5 = fadd float %s.0, %2
  %inc.wide = add nuw nsw i64 %j.0.wide, 1
  %exitcond = icmp ne i64 %inc.wide, %1
  br i1 %exitcond, label %for.body4, label %for.cond.cleanup3, !llvm.loop !11

for.cond8:                                        ; preds = %for.cond8, %for.cond.cleanup3
  %x.0 = phi i32 [ %i.0, %for.cond.cleanup3 ], [ %3, %for.cond8 ]
  %idxprom9 = sext i32 %x.0 to i64
  %arrayidx10 = getelementptr inbounds i32, ptr %next, i64 %idxprom9
  %3 = load i32, ptr %arrayidx10, align 4, !tbaa !5
  %cmp11 = icmp slt i32 %3, 0
  br i1 %cmp11, label %if.then, label %for.cond8

if.then:                                          ; preds = %for.cond8
  %inc14.wide = add nuw nsw i64 %i.0.wide, 1
  %exitcond1 = icmp ne i64 %inc14.wide, %0
  br i1 %exitcond1, label %for.cond1.preheader, label %for.cond.cleanup, !llvm.loop !13
}

declare void @llvm.lifetime.start.p0(ptr captures(none)) #1

declare void @llvm.lifetime.end.p0(ptr captures(none)) #1

attributes #0 = { noinline nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.errno.tbaa = !{!5}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!5 = !{!6, !6, i64 0}
!6 = !{!"int", !7, i64 0}
!7 = !{!"omnipotent char", !8, i64 0}
!8 = !{!"Simple C/C++ TBAA"}
!9 = !{!10, !10, i64 0}
!10 = !{!"float", !7, i64 0}
!11 = distinct !{!11, !12}
!12 = !{!"llvm.loop.mustprogress"}
!13 = distinct !{!13, !12}
