; RUN: midend-opt -passes=inline -S %s | FileCheck %s

declare i32 @personality(...)
declare void @caught()

define internal void @resumes(ptr %handle) {
  call void @llvm.coro.resume(ptr %handle)
  ret void
}

; CHECK-LABEL: @intrinsic_that_throws(
; CHECK: invoke void @llvm.coro.resume(
define void @intrinsic_that_throws(ptr %handle) personality ptr @personality {
  invoke void @resumes(ptr %handle) to label %done unwind label %handler
done:
  ret void
handler:
  %pad = landingpad { ptr, i32 } catch ptr null
  call void @caught()
  ret void
}

define void @described() noinline !dbg !3 {
  ret void
}

define internal void @undescribed() {
  call void @described()
  ret void
}

; CHECK-LABEL: @call_without_location(
; CHECK: call void @described(), !dbg
define void @call_without_location() !dbg !4 {
  call void @undescribed()
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "described", file: !1, spFlags: DISPFlagDefinition, unit: !0)
!4 = distinct !DISubprogram(name: "call_without_location", file: !1, spFlags: DISPFlagDefinition, unit: !0)
