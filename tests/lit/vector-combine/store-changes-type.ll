; RUN: midend-opt -passes=vector-combine -S %s | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

; The store gives the other lane a new type, so it must still be written.
; CHECK: store <2 x i64>
define void @f(ptr %p) {
  %v = load <2 x i64>, ptr %p, !tbaa !3
  %w = insertelement <2 x i64> %v, i64 1, i32 0
  store <2 x i64> %w, ptr %p, !tbaa !4
  ret void
}

!0 = !{!"types"}
!1 = !{!"long", !0, i64 0}
!2 = !{!"long long", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
