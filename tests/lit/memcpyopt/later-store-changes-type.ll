; RUN: midend-opt -passes=memcpyopt -S %s | FileCheck %s

; The bytes are read before the store, which may give them another type.
; CHECK: load [4 x i32], ptr %old
; CHECK-NEXT: store float
define void @f(ptr %old, ptr %new, ptr noalias %out) {
  %v = load [4 x i32], ptr %old, !tbaa !3
  store float 1.0, ptr %new, !tbaa !4
  store [4 x i32] %v, ptr %out
  ret void
}

!0 = !{!"types"}
!1 = !{!"int", !0}
!2 = !{!"float", !0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
