; RUN: midend-opt -passes=loop-nest -mcpu=x86-64-v3 -disable-output -pass-remarks=loop -pass-remarks-missed=loop %s 2>&1 | FileCheck %s --check-prefix=REMARK-NEST
; RUN: midend-opt -passes=loop-interchange -mcpu=x86-64-v3 -disable-output -pass-remarks=loop -pass-remarks-missed=loop %s 2>&1 | FileCheck %s --check-prefix=REMARK-SWAP
; RUN: midend-opt -passes=loop-fusion -mcpu=x86-64-v3 -disable-output -pass-remarks=loop -pass-remarks-missed=loop %s 2>&1 | FileCheck %s --check-prefix=REMARK-FUSE
; RUN: midend-opt -passes=loop-unroll-and-jam -mcpu=x86-64-v3 -disable-output -pass-remarks=loop -pass-remarks-missed=loop %s 2>&1 | FileCheck %s --check-prefix=REMARK-JAM
; RUN: midend-opt -passes=loop-distribute -mcpu=x86-64-v3 -disable-output -pass-remarks=loop -pass-remarks-missed=loop %s 2>&1 | FileCheck %s --check-prefix=REMARK-SPLIT
; RUN: midend-opt -passes=loop-load-elim -mcpu=x86-64-v3 -disable-output -pass-remarks=loop -pass-remarks-missed=loop %s 2>&1 | FileCheck %s --check-prefix=REMARK-KEEP
; RUN: midend-opt -passes='loop-simplify,print<da>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=REMARK-DA

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

define void @product(ptr noalias %c, ptr %a, ptr %b, i64 %n) !dbg !8 {
; REMARK-NEST: a.c:2:3: planned nest: {{.*}}4 lanes and {{.}} copies on the loop at a.c:3, {{.}} copies on the loop at a.c:2
; REMARK-JAM: a.c:2:3: {{.*}} copies on the loop at a.c:2
entry:
  %cmp.first = icmp sgt i64 %n, 0, !dbg !11
  br i1 %cmp.first, label %for.cond1.preheader.preheader, label %for.end19, !dbg !12

for.cond1.preheader.preheader:
  br label %for.cond1.preheader, !dbg !12

for.cond1.preheader:
  %i.0 = phi i64 [ 0, %for.cond1.preheader.preheader ], [ %inc18, %for.end16 ]
  br i1 true, label %for.cond4.preheader.preheader, label %for.end16, !dbg !13

for.cond4.preheader.preheader:
  %mul = mul nsw i64 %i.0, %n
  br label %for.cond4.preheader, !dbg !13

for.cond4.preheader:
  %j.0 = phi i64 [ 0, %for.cond4.preheader.preheader ], [ %inc15, %for.end ]
  br i1 true, label %for.body6.preheader, label %for.end, !dbg !14

for.body6.preheader:
  %add12 = add nuw nsw i64 %mul, %j.0
  %arrayidx13 = getelementptr inbounds double, ptr %c, i64 %add12
  %arrayidx13.promoted = load double, ptr %arrayidx13, align 8
  br label %for.body6, !dbg !14

for.body6:
  %arrayidx13.promoted1 = phi double [ %2, %for.body6 ], [ %arrayidx13.promoted, %for.body6.preheader ]
  %k.0 = phi i64 [ 0, %for.body6.preheader ], [ %inc, %for.body6 ]
  %add = add nuw nsw i64 %mul, %k.0, !dbg !15
  %arrayidx = getelementptr inbounds double, ptr %a, i64 %add, !dbg !16
  %0 = load double, ptr %arrayidx, align 8, !dbg !16
  %mul7 = mul nsw i64 %k.0, %n, !dbg !17
  %add8 = add nuw nsw i64 %mul7, %j.0, !dbg !18
  %arrayidx9 = getelementptr inbounds double, ptr %b, i64 %add8, !dbg !19
  %1 = load double, ptr %arrayidx9, align 8, !dbg !19
  %2 = call double @llvm.fmuladd.f64(double %0, double %1, double %arrayidx13.promoted1), !dbg !20
  %inc = add nuw nsw i64 %k.0, 1, !dbg !21
  %exitcond = icmp ne i64 %inc, %n, !dbg !14
  br i1 %exitcond, label %for.body6, label %for.end.loopexit, !dbg !14, !llvm.loop !22

for.end.loopexit:
  store double %2, ptr %arrayidx13, align 8, !dbg !26
  br label %for.end, !dbg !14

for.end:
  %inc15 = add nuw nsw i64 %j.0, 1, !dbg !27
  %exitcond2 = icmp ne i64 %inc15, %n, !dbg !13
  br i1 %exitcond2, label %for.cond4.preheader, label %for.end16, !dbg !13, !llvm.loop !28

for.end16:
  %inc18 = add nuw nsw i64 %i.0, 1, !dbg !30
  %exitcond3 = icmp ne i64 %inc18, %n, !dbg !12
  br i1 %exitcond3, label %for.cond1.preheader, label %for.end19, !dbg !12, !llvm.loop !31

for.end19:
  ret void, !dbg !33
}

declare double @llvm.fmuladd.f64(double, double, double)

define void @columns(ptr noalias %y, ptr %x, i64 %n) !dbg !34 {
; REMARK-NEST: a.c:7:3: planned nest:
; REMARK-SWAP: a.c:7:3: moved the loop at a.c:8 outside the loop at a.c:7
entry:
  %cmp.first = icmp sgt i64 %n, 0, !dbg !35
  br i1 %cmp.first, label %for.cond1.preheader.preheader, label %for.end12, !dbg !36

for.cond1.preheader.preheader:
  %add = add nsw i64 %n, 1
  br label %for.cond1.preheader, !dbg !36

for.cond1.preheader:
  %j.0 = phi i64 [ 0, %for.cond1.preheader.preheader ], [ %inc11, %for.end ]
  br i1 true, label %for.body3, label %for.end, !dbg !37

for.body3:
  %i.0 = phi i64 [ 0, %for.cond1.preheader ], [ %inc, %for.body3 ]
  %mul = mul nsw i64 %i.0, %add, !dbg !38
  %add4 = add nuw nsw i64 %mul, %j.0, !dbg !39
  %arrayidx = getelementptr inbounds float, ptr %x, i64 %add4, !dbg !40
  %0 = load float, ptr %arrayidx, align 4, !dbg !40
  %add5 = fadd float %0, 1.000000e+00, !dbg !41
  %arrayidx9 = getelementptr inbounds float, ptr %y, i64 %add4, !dbg !42
  store float %add5, ptr %arrayidx9, align 4, !dbg !43
  %inc = add nuw nsw i64 %i.0, 1, !dbg !44
  %exitcond = icmp ne i64 %inc, %n, !dbg !37
  br i1 %exitcond, label %for.body3, label %for.end, !dbg !37, !llvm.loop !45

for.end:
  %inc11 = add nuw nsw i64 %j.0, 1, !dbg !48
  %exitcond1 = icmp ne i64 %inc11, %n, !dbg !36
  br i1 %exitcond1, label %for.cond1.preheader, label %for.end12, !dbg !36, !llvm.loop !49

for.end12:
  ret void, !dbg !51
}

define void @skewed(ptr %x, i64 %n) !dbg !52 {
; REMARK-NEST: a.c:11:3: nest left as it is: the load at a.c:14 may read what the store at a.c:13 writes one trip later of the loop at a.c:11
; REMARK-DA: [< >] the load at a.c:14 may read what the store at a.c:13 writes
entry:
  %cmp.first = icmp sgt i64 %n, 1, !dbg !53
  br i1 %cmp.first, label %for.cond1.preheader.preheader, label %for.end16, !dbg !54

for.cond1.preheader.preheader:
  br label %for.cond1.preheader, !dbg !54

for.cond1.preheader:
  %j.0 = phi i64 [ 1, %for.cond1.preheader.preheader ], [ %inc15, %for.end ]
  br i1 true, label %for.body3.preheader, label %for.end, !dbg !55

for.body3.preheader:
  %invariant.op = add nsw i64 %j.0, -1
  br label %for.body3, !dbg !55

for.body3:
  %i.0 = phi i64 [ 1, %for.body3.preheader ], [ %inc, %for.body3 ]
  %sub = add nsw i64 %i.0, -1, !dbg !56
  %mul = mul nsw i64 %sub, %n, !dbg !57
  %add = add nuw nsw i64 %mul, %j.0, !dbg !58
  %arrayidx = getelementptr inbounds float, ptr %x, i64 %add, !dbg !59
  %0 = load float, ptr %arrayidx, align 4, !dbg !59
  %mul4 = mul nuw nsw i64 %i.0, %n, !dbg !60
  %sub6 = add nuw i64 %mul4, %invariant.op, !dbg !61
  %add7 = add nsw i64 %sub6, %n, !dbg !62
  %arrayidx8 = getelementptr inbounds float, ptr %x, i64 %add7, !dbg !63
  %1 = load float, ptr %arrayidx8, align 4, !dbg !63
  %add9 = fadd float %0, %1, !dbg !64
  %arrayidx13 = getelementptr inbounds float, ptr %x, i64 %sub6, !dbg !65
  store float %add9, ptr %arrayidx13, align 4, !dbg !66
  %inc = add nuw nsw i64 %i.0, 1, !dbg !67
  %exitcond = icmp ne i64 %inc, %n, !dbg !55
  br i1 %exitcond, label %for.body3, label %for.end, !dbg !55, !llvm.loop !68

for.end:
  %inc15 = add nuw nsw i64 %j.0, 1, !dbg !71
  %exitcond1 = icmp ne i64 %inc15, %n, !dbg !54
  br i1 %exitcond1, label %for.cond1.preheader, label %for.end16, !dbg !54, !llvm.loop !72

for.end16:
  ret void, !dbg !74
}

define void @sweeps(ptr noalias %y, ptr noalias %x, i64 %n) !dbg !75 {
; REMARK-FUSE: fused the loop at a.c:20 into the loop at a.c:19
entry:
  %cmp = icmp sgt i64 %n, 0, !dbg !76
  br i1 %cmp, label %do.body, label %if.end, !dbg !77

do.body:
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %do.body ]
  %arrayidx = getelementptr inbounds float, ptr %x, i64 %i.0, !dbg !78
  %0 = load float, ptr %arrayidx, align 4, !dbg !79
  %mul = fmul float %0, 2.000000e+00, !dbg !80
  store float %mul, ptr %arrayidx, align 4, !dbg !81
  %inc = add nuw nsw i64 %i.0, 1, !dbg !82
  %exitcond = icmp ne i64 %inc, %n, !dbg !83
  br i1 %exitcond, label %do.body, label %do.body2, !dbg !83, !llvm.loop !84

do.body2:
  %j.0 = phi i64 [ 0, %do.body ], [ %inc6, %do.body2 ]
  %arrayidx3 = getelementptr inbounds float, ptr %x, i64 %j.0, !dbg !87
  %1 = load float, ptr %arrayidx3, align 4, !dbg !87
  %arrayidx4 = getelementptr inbounds float, ptr %y, i64 %j.0, !dbg !88
  %2 = load float, ptr %arrayidx4, align 4, !dbg !89
  %add = fadd float %2, %1, !dbg !90
  store float %add, ptr %arrayidx4, align 4, !dbg !91
  %inc6 = add nuw nsw i64 %j.0, 1, !dbg !92
  %exitcond1 = icmp ne i64 %inc6, %n, !dbg !93
  br i1 %exitcond1, label %do.body2, label %if.end, !dbg !93, !llvm.loop !94

if.end:
  ret void, !dbg !97
}

define void @mixed(ptr noalias %y, ptr noalias %x, ptr %z, i64 %n) !dbg !98 {
; REMARK-KEEP: a.c:24:3: kept what the store at a.c:26 writes for the next trip
entry:
  %cmp.first = icmp sgt i64 %n, 0, !dbg !99
  br i1 %cmp.first, label %for.body, label %for.end, !dbg !100

for.body:
  %i.0 = phi i64 [ 0, %entry ], [ %add4, %for.body ]
  %arrayidx = getelementptr inbounds float, ptr %z, i64 %i.0, !dbg !101
  %0 = load float, ptr %arrayidx, align 4, !dbg !101
  %div = fdiv float %0, 3.000000e+00, !dbg !102
  %arrayidx1 = getelementptr inbounds float, ptr %y, i64 %i.0, !dbg !103
  store float %div, ptr %arrayidx1, align 4, !dbg !104
  %arrayidx2 = getelementptr inbounds float, ptr %x, i64 %i.0, !dbg !105
  %1 = load float, ptr %arrayidx2, align 4, !dbg !105
  %2 = load float, ptr %arrayidx, align 4, !dbg !106
  %add = fadd float %1, %2, !dbg !107
  %add4 = add nuw nsw i64 %i.0, 1, !dbg !108
  %arrayidx5 = getelementptr inbounds float, ptr %x, i64 %add4, !dbg !109
  store float %add, ptr %arrayidx5, align 4, !dbg !110
  %exitcond = icmp ne i64 %add4, %n, !dbg !100
  br i1 %exitcond, label %for.body, label %for.end, !dbg !100, !llvm.loop !111

for.end:
  ret void, !dbg !114
}

define void @counts(ptr noalias %y, ptr noalias %bins, ptr %x, i64 %n) !dbg !115 {
; REMARK-SPLIT: a.c:30:3: split the loop at a.c:30 in two
entry:
  %cmp.first = icmp sgt i64 %n, 0, !dbg !116
  br i1 %cmp.first, label %for.body, label %for.end, !dbg !117

for.body:
  %i.0 = phi i64 [ 0, %entry ], [ %inc6, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %x, i64 %i.0, !dbg !118
  %0 = load i32, ptr %arrayidx, align 4, !dbg !118
  %conv = sitofp i32 %0 to float, !dbg !118
  %div = fdiv float 1.000000e+00, %conv, !dbg !119
  %div1 = fdiv float %div, 3.000000e+00, !dbg !120
  %div2 = fdiv float %div1, 7.000000e+00, !dbg !121
  %arrayidx3 = getelementptr inbounds float, ptr %y, i64 %i.0, !dbg !122
  store float %div2, ptr %arrayidx3, align 4, !dbg !123
  %1 = load i32, ptr %arrayidx, align 4, !dbg !124
  %idxprom = sext i32 %1 to i64, !dbg !125
  %arrayidx5 = getelementptr inbounds i32, ptr %bins, i64 %idxprom, !dbg !125
  %2 = load i32, ptr %arrayidx5, align 4, !dbg !126
  %inc = add nsw i32 %2, 1, !dbg !127
  store i32 %inc, ptr %arrayidx5, align 4, !dbg !128
  %inc6 = add nuw nsw i64 %i.0, 1, !dbg !129
  %exitcond = icmp ne i64 %inc6, %n, !dbg !117
  br i1 %exitcond, label %for.body, label %for.end, !dbg !117, !llvm.loop !130

for.end:
  ret void, !dbg !132
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "a.c", directory: ".")
!2 = !{i32 7, !"Dwarf Version", i32 5}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !{i32 1, !"wchar_size", i32 4}
!5 = !{i32 8, !"PIC Level", i32 2}
!6 = !{i32 7, !"PIE Level", i32 2}
!8 = distinct !DISubprogram(name: "product", scope: !1, file: !1, line: 1, type: !9, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!9 = !DISubroutineType(types: !10)
!10 = !{}
!11 = !DILocation(line: 2, column: 22, scope: !8, atomGroup: 2, atomRank: 1)
!12 = !DILocation(line: 2, column: 3, scope: !8, atomGroup: 3, atomRank: 1)
!13 = !DILocation(line: 3, column: 5, scope: !8, atomGroup: 6, atomRank: 1)
!14 = !DILocation(line: 4, column: 7, scope: !8, atomGroup: 9, atomRank: 1)
!15 = !DILocation(line: 4, column: 60, scope: !8)
!16 = !DILocation(line: 4, column: 52, scope: !8)
!17 = !DILocation(line: 4, column: 71, scope: !8)
!18 = !DILocation(line: 4, column: 75, scope: !8)
!19 = !DILocation(line: 4, column: 67, scope: !8)
!20 = !DILocation(line: 4, column: 49, scope: !8, atomGroup: 10, atomRank: 2)
!21 = !DILocation(line: 4, column: 32, scope: !8, atomGroup: 11, atomRank: 2)
!22 = distinct !{!22, !23, !24, !25}
!23 = !DILocation(line: 4, column: 7, scope: !8)
!24 = !DILocation(line: 4, column: 78, scope: !8)
!25 = !{!"llvm.loop.mustprogress"}
!26 = !DILocation(line: 4, column: 49, scope: !8, atomGroup: 10, atomRank: 1)
!27 = !DILocation(line: 3, column: 30, scope: !8, atomGroup: 13, atomRank: 2)
!28 = distinct !{!28, !29, !24, !25}
!29 = !DILocation(line: 3, column: 5, scope: !8)
!30 = !DILocation(line: 2, column: 28, scope: !8, atomGroup: 15, atomRank: 2)
!31 = distinct !{!31, !32, !24, !25}
!32 = !DILocation(line: 2, column: 3, scope: !8)
!33 = !DILocation(line: 5, column: 1, scope: !8, atomGroup: 17, atomRank: 1)
!34 = distinct !DISubprogram(name: "columns", scope: !1, file: !1, line: 6, type: !9, scopeLine: 6, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!35 = !DILocation(line: 7, column: 22, scope: !34, atomGroup: 2, atomRank: 1)
!36 = !DILocation(line: 7, column: 3, scope: !34, atomGroup: 3, atomRank: 1)
!37 = !DILocation(line: 8, column: 5, scope: !34, atomGroup: 6, atomRank: 1)
!38 = !DILocation(line: 8, column: 59, scope: !34)
!39 = !DILocation(line: 8, column: 69, scope: !34)
!40 = !DILocation(line: 8, column: 55, scope: !34)
!41 = !DILocation(line: 8, column: 74, scope: !34, atomGroup: 7, atomRank: 2)
!42 = !DILocation(line: 8, column: 34, scope: !34)
!43 = !DILocation(line: 8, column: 53, scope: !34, atomGroup: 7, atomRank: 1)
!44 = !DILocation(line: 8, column: 30, scope: !34, atomGroup: 8, atomRank: 2)
!45 = distinct !{!45, !46, !47, !25}
!46 = !DILocation(line: 8, column: 5, scope: !34)
!47 = !DILocation(line: 8, column: 76, scope: !34)
!48 = !DILocation(line: 7, column: 28, scope: !34, atomGroup: 10, atomRank: 2)
!49 = distinct !{!49, !50, !47, !25}
!50 = !DILocation(line: 7, column: 3, scope: !34)
!51 = !DILocation(line: 9, column: 1, scope: !34, atomGroup: 12, atomRank: 1)
!52 = distinct !DISubprogram(name: "skewed", scope: !1, file: !1, line: 10, type: !9, scopeLine: 10, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!53 = !DILocation(line: 11, column: 22, scope: !52, atomGroup: 2, atomRank: 1)
!54 = !DILocation(line: 11, column: 3, scope: !52, atomGroup: 3, atomRank: 1)
!55 = !DILocation(line: 12, column: 5, scope: !52, atomGroup: 6, atomRank: 1)
!56 = !DILocation(line: 14, column: 14, scope: !52)
!57 = !DILocation(line: 14, column: 19, scope: !52)
!58 = !DILocation(line: 14, column: 23, scope: !52)
!59 = !DILocation(line: 14, column: 9, scope: !52)
!60 = !DILocation(line: 14, column: 34, scope: !52)
!61 = !DILocation(line: 14, column: 42, scope: !52)
!62 = !DILocation(line: 14, column: 46, scope: !52)
!63 = !DILocation(line: 14, column: 30, scope: !52)
!64 = !DILocation(line: 14, column: 28, scope: !52, atomGroup: 7, atomRank: 2)
!65 = !DILocation(line: 13, column: 7, scope: !52)
!66 = !DILocation(line: 13, column: 24, scope: !52, atomGroup: 7, atomRank: 1)
!67 = !DILocation(line: 12, column: 30, scope: !52, atomGroup: 8, atomRank: 2)
!68 = distinct !{!68, !69, !70, !25}
!69 = !DILocation(line: 12, column: 5, scope: !52)
!70 = !DILocation(line: 14, column: 49, scope: !52)
!71 = !DILocation(line: 11, column: 28, scope: !52, atomGroup: 10, atomRank: 2)
!72 = distinct !{!72, !73, !70, !25}
!73 = !DILocation(line: 11, column: 3, scope: !52)
!74 = !DILocation(line: 15, column: 1, scope: !52, atomGroup: 12, atomRank: 1)
!75 = distinct !DISubprogram(name: "sweeps", scope: !1, file: !1, line: 16, type: !9, scopeLine: 16, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!76 = !DILocation(line: 17, column: 9, scope: !75, atomGroup: 1, atomRank: 2)
!77 = !DILocation(line: 17, column: 9, scope: !75, atomGroup: 1, atomRank: 1)
!78 = !DILocation(line: 19, column: 8, scope: !75)
!79 = !DILocation(line: 19, column: 13, scope: !75)
!80 = !DILocation(line: 19, column: 13, scope: !75, atomGroup: 4, atomRank: 2)
!81 = !DILocation(line: 19, column: 13, scope: !75, atomGroup: 4, atomRank: 1)
!82 = !DILocation(line: 19, column: 26, scope: !75, atomGroup: 5, atomRank: 2)
!83 = !DILocation(line: 19, column: 8, scope: !75, atomGroup: 7, atomRank: 1)
!84 = distinct !{!84, !85, !86, !25}
!85 = !DILocation(line: 19, column: 5, scope: !75)
!86 = !DILocation(line: 19, column: 33, scope: !75)
!87 = !DILocation(line: 20, column: 16, scope: !75)
!88 = !DILocation(line: 20, column: 8, scope: !75)
!89 = !DILocation(line: 20, column: 13, scope: !75)
!90 = !DILocation(line: 20, column: 13, scope: !75, atomGroup: 8, atomRank: 2)
!91 = !DILocation(line: 20, column: 13, scope: !75, atomGroup: 8, atomRank: 1)
!92 = !DILocation(line: 20, column: 29, scope: !75, atomGroup: 9, atomRank: 2)
!93 = !DILocation(line: 20, column: 8, scope: !75, atomGroup: 11, atomRank: 1)
!94 = distinct !{!94, !95, !96, !25}
!95 = !DILocation(line: 20, column: 5, scope: !75)
!96 = !DILocation(line: 20, column: 36, scope: !75)
!97 = !DILocation(line: 22, column: 1, scope: !75, atomGroup: 12, atomRank: 1)
!98 = distinct !DISubprogram(name: "mixed", scope: !1, file: !1, line: 23, type: !9, scopeLine: 23, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!99 = !DILocation(line: 24, column: 22, scope: !98, atomGroup: 2, atomRank: 1)
!100 = !DILocation(line: 24, column: 3, scope: !98, atomGroup: 3, atomRank: 1)
!101 = !DILocation(line: 25, column: 12, scope: !98)
!102 = !DILocation(line: 25, column: 17, scope: !98, atomGroup: 4, atomRank: 2)
!103 = !DILocation(line: 25, column: 5, scope: !98)
!104 = !DILocation(line: 25, column: 10, scope: !98, atomGroup: 4, atomRank: 1)
!105 = !DILocation(line: 26, column: 16, scope: !98)
!106 = !DILocation(line: 26, column: 23, scope: !98)
!107 = !DILocation(line: 26, column: 21, scope: !98, atomGroup: 5, atomRank: 2)
!108 = !DILocation(line: 26, column: 9, scope: !98)
!109 = !DILocation(line: 26, column: 5, scope: !98)
!110 = !DILocation(line: 26, column: 14, scope: !98, atomGroup: 5, atomRank: 1)
!111 = distinct !{!111, !112, !113, !25}
!112 = !DILocation(line: 24, column: 3, scope: !98)
!113 = !DILocation(line: 27, column: 3, scope: !98)
!114 = !DILocation(line: 28, column: 1, scope: !98, atomGroup: 8, atomRank: 1)
!115 = distinct !DISubprogram(name: "counts", scope: !1, file: !1, line: 29, type: !9, scopeLine: 29, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!116 = !DILocation(line: 30, column: 22, scope: !115, atomGroup: 2, atomRank: 1)
!117 = !DILocation(line: 30, column: 3, scope: !115, atomGroup: 3, atomRank: 1)
!118 = !DILocation(line: 30, column: 46, scope: !115)
!119 = !DILocation(line: 30, column: 44, scope: !115)
!120 = !DILocation(line: 30, column: 51, scope: !115)
!121 = !DILocation(line: 30, column: 55, scope: !115, atomGroup: 4, atomRank: 2)
!122 = !DILocation(line: 30, column: 32, scope: !115)
!123 = !DILocation(line: 30, column: 37, scope: !115, atomGroup: 4, atomRank: 1)
!124 = !DILocation(line: 30, column: 65, scope: !115)
!125 = !DILocation(line: 30, column: 60, scope: !115)
!126 = !DILocation(line: 30, column: 70, scope: !115)
!127 = !DILocation(line: 30, column: 70, scope: !115, atomGroup: 5, atomRank: 2)
!128 = !DILocation(line: 30, column: 70, scope: !115, atomGroup: 5, atomRank: 1)
!129 = !DILocation(line: 30, column: 28, scope: !115, atomGroup: 6, atomRank: 2)
!130 = distinct !{!130, !131, !126, !25}
!131 = !DILocation(line: 30, column: 3, scope: !115)
!132 = !DILocation(line: 31, column: 1, scope: !115, atomGroup: 8, atomRank: 1)
