; RUN: midend-opt -passes=instcombine -S %s | FileCheck %s --check-prefixes=CHECK,COMBINE
; RUN: midend-opt -passes=bdce -S %s | FileCheck %s
; An edit that changes bits which no user reads must not show the debugger the new value.

; CHECK-LABEL: @unread_bits(
; CHECK:       #dbg_value(i32 %x,
; CHECK-NOT:   #dbg_value(i32 %x, {{.*}}, !DIExpression(),
; CHECK:       %product = mul i32 %x, %y
; CHECK-NEXT:  #dbg_value(i32 poison,
; CHECK-NEXT:  %low = and
; CHECK-NEXT:  #dbg_value(i32 %low,
define i32 @unread_bits(i32 %x, i32 %y) !dbg !3 {
    #dbg_value(i32 %x, !4, !DIExpression(), !6)
  %marked = or i32 %x, 256
    #dbg_value(i32 %marked, !4, !DIExpression(), !6)
  %product = mul i32 %marked, %y
    #dbg_value(i32 %product, !4, !DIExpression(), !6)
  %low = and i32 %product, 255
    #dbg_value(i32 %low, !4, !DIExpression(), !6)
  ret i32 %low
}

; COMBINE-LABEL: @smaller_constant(
; COMBINE-NEXT:  xor i32 %x, 1
; COMBINE-NEXT:  #dbg_value(!DIArgList(i32 poison, i32 %x),
define i32 @smaller_constant(i32 %x) !dbg !8 {
  %flipped = xor i32 %x, 257
    #dbg_value(!DIArgList(i32 %flipped, i32 %x), !9, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !10)
  %low = and i32 %flipped, 255
  ret i32 %low
}

; COMBINE-LABEL: @inverted_test(
; COMBINE-NEXT:  icmp uge i32 %x, %y
; COMBINE-NEXT:  #dbg_value(i1 poison,
define i1 @inverted_test(i32 %x, i32 %y, i1 %other) !dbg !11 {
  %less = icmp ult i32 %x, %y
    #dbg_value(i1 %less, !12, !DIExpression(), !13)
  %both = select i1 %less, i1 false, i1 %other
  ret i1 %both
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "bits.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "unread_bits", file: !1, type: !7, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "v", scope: !3, file: !1, type: !5)
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!6 = !DILocation(line: 1, scope: !3)
!7 = !DISubroutineType(types: !{})
!8 = distinct !DISubprogram(name: "smaller_constant", file: !1, type: !7, unit: !0, spFlags: DISPFlagDefinition)
!9 = !DILocalVariable(name: "v", scope: !8, file: !1, type: !5)
!10 = !DILocation(line: 2, scope: !8)
!11 = distinct !DISubprogram(name: "inverted_test", file: !1, type: !7, unit: !0, spFlags: DISPFlagDefinition)
!12 = !DILocalVariable(name: "v", scope: !11, file: !1, type: !5)
!13 = !DILocation(line: 3, scope: !11)
