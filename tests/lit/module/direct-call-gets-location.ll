; RUN: midend-opt -passes=called-value-propagation -S %s | FileCheck %s

; CHECK: call void @g(), !dbg
define internal void @g() !dbg !5 { ret void }
define void @f(i1 %c) !dbg !4 {
 %p = select i1 %c, ptr @g, ptr null
 call void %p()
 ret void
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{null})
!4 = distinct !DISubprogram(name: "f", file: !1, type: !3, unit: !0, spFlags: DISPFlagDefinition)
!5 = distinct !DISubprogram(name: "g", file: !1, type: !3, unit: !0, spFlags: DISPFlagDefinition)
