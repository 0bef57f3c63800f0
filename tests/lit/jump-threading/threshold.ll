; RUN: midend-opt -passes=jump-threading -S %s | FileCheck %s --check-prefix=KEPT
; RUN: midend-opt -passes='jump-threading<threshold=8>' -S %s | FileCheck %s --check-prefix=COPIED
; RUN: midend-opt -passes=jump-threading -jump-threading-threshold=8 -S %s | FileCheck %s --check-prefix=COPIED

declare void @work(i32)

; KEPT: br i1 %flag
; COPIED-NOT: %flag
; COPIED: #dbg_value(i32 %x,
; COPIED-NEXT: call void @work(i32 %x)
; COPIED-NOT: %flag
; COPIED: #dbg_value(i32 7,
; COPIED-NEXT: call void @work(i32 7)
define void @costly(i1 %c, i32 %x) !dbg !3 {
entry:
  br i1 %c, label %a, label %join
a:
  call void @work(i32 0)
  br label %join
join:
  %flag = phi i1 [ true, %a ], [ false, %entry ]
  %v = phi i32 [ 7, %a ], [ %x, %entry ]
    #dbg_value(i32 %v, !4, !DIExpression(), !5)
  call void @work(i32 %v)
  call void @work(i32 2)
  br i1 %flag, label %yes, label %no
yes:
  call void @work(i32 3)
  ret void
no:
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "costly.c", directory: "/")
!3 = distinct !DISubprogram(name: "costly", file: !2, line: 1, type: !DISubroutineType(types: !{}), unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "v", scope: !3, file: !2, line: 2)
!5 = !DILocation(line: 2, scope: !3)
