; RUN: midend-opt -passes=newgvn -S %s | FileCheck %s

; The load in %other has the store's type, but does not run before it.
; CHECK: store i64 %x, ptr %p
define i64 @f(ptr %p, i1 %c) {
  br i1 %c, label %here, label %other
other:
  %y = load i64, ptr %p, !tbaa !4
  ret i64 %y
here:
  %x = load i64, ptr %p, !tbaa !3
  store i64 %x, ptr %p, !tbaa !4
  ret i64 0
}

!0 = !{!"types"}
!1 = !{!"long", !0, i64 0}
!2 = !{!"long long", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
