; RUN: midend-opt -passes=mem2reg -S %s | FileCheck %s
declare void @use(ptr)

; CHECK-LABEL: @diamond(
; CHECK-NOT: alloca
; CHECK: %x.0 = phi i32
; CHECK-NEXT: #dbg_value(i32 %x.0, [[X:![0-9]+]], !DIExpression()
; CHECK-NEXT: ret i32 %x.0
define i32 @diamond(i1 %c) !dbg !3 {
entry:
  %x = alloca i32
    #dbg_declare(ptr %x, !4, !DIExpression(), !6)
  store i32 1, ptr %x
  br i1 %c, label %then, label %end
then:
  store i32 2, ptr %x
  br label %end
end:
  %v = load i32, ptr %x
  ret i32 %v
}

; CHECK-LABEL: @unused_cast(
; CHECK-NEXT: ret i32 %x
define i32 @unused_cast(i32 %x) {
  %slot = alloca i32
  %elsewhere = addrspacecast ptr %slot to ptr addrspace(1)
  store i32 %x, ptr %slot
  %r = load i32, ptr %slot
  ret i32 %r
}

; The value from the trip before may be poison, so the phi with undef must stay.
; CHECK-LABEL: @read_before_written(
; CHECK: phi i32 [ undef, %entry ], [ %n, %loop ]
define i32 @read_before_written(i32 %n, i1 %c) {
entry:
  %x = alloca i32
  br label %loop
loop:
  %v = load i32, ptr %x
  store i32 %n, ptr %x
  br i1 %c, label %loop, label %end
end:
  ret i32 %v
}

; CHECK-LABEL: @escapes_or_volatile(
; CHECK-COUNT-2: alloca
define void @escapes_or_volatile() {
  %a = alloca i32
  %b = alloca i32
  call void @use(ptr %a)
  store volatile i32 0, ptr %b
  ret void
}

; CHECK-LABEL: @through_a_slot(
; CHECK-NEXT: ret i32 7
define i32 @through_a_slot() {
  %a = alloca i32
  %p = alloca ptr
  store ptr %a, ptr %p
  %q = load ptr, ptr %p
  store i32 7, ptr %q
  %v = load i32, ptr %a
  ret i32 %v
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = distinct !DISubprogram(name: "diamond", file: !2, unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "x", scope: !3, type: !5)
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!6 = !DILocation(line: 2, scope: !3)
