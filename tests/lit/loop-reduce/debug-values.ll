; RUN: midend-opt -passes=loop-reduce -S %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; CHECK: %counter = phi ptr [ %p, %entry ]
; CHECK-NEXT: #dbg_value(!DIArgList(ptr %counter, ptr %p), ![[#]], !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_minus, DW_OP_consts, 12, DW_OP_div, DW_OP_consts, 18446744073709551615, DW_OP_mul, DW_OP_consts, 5, DW_OP_plus, DW_OP_stack_value)
define void @walk(ptr %p) !dbg !3 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 5, %entry ], [ %next, %loop ]
    #dbg_value(i64 %i, !4, !DIExpression(), !6)
  %index = sub i64 5, %i
  %a = getelementptr [3 x i32], ptr %p, i64 %index
  %v = load i32, ptr %a
  %next = add i64 %i, -1
  %more = icmp ne i32 %v, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "walk.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "walk", file: !1, type: !7, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "i", scope: !3, file: !1, type: !5)
!5 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!6 = !DILocation(line: 1, scope: !3)
!7 = !DISubroutineType(types: !{})
