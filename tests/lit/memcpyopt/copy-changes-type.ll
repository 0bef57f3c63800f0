; RUN: midend-opt -passes=memcpyopt -S %s | FileCheck %s

declare void @fill_with_floats(ptr captures(none)) nounwind willreturn

; Once the callee is inlined, its tags would keep its stores apart from the load.
; CHECK-LABEL: @as_bits(
; CHECK: call void @fill_with_floats(ptr %floats)
define i32 @as_bits() {
  %ints = alloca i32
  %floats = alloca float
  call void @fill_with_floats(ptr %floats)
  call void @llvm.memcpy.p0.p0.i64(ptr %ints, ptr %floats, i64 4, i1 false)
  %bits = load i32, ptr %ints, !tbaa !0
  ret i32 %bits
}

; CHECK-LABEL: @assigned(
; CHECK: call void @fill_with_floats(ptr %kept)
define float @assigned() {
  %kept = alloca float
  %floats = alloca float
  call void @fill_with_floats(ptr %floats)
  call void @llvm.memcpy.p0.p0.i64(ptr %kept, ptr %floats, i64 4, i1 false), !tbaa !3
  %value = load float, ptr %kept, !tbaa !3
  ret float %value
}

!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"types"}
!3 = !{!4, !4, i64 0}
!4 = !{!"float", !2, i64 0}
