; RUN: midend-opt -passes=gvn -S %s | FileCheck %s

; The declaration starts a new instance of the scope, so the store before it may be to the same bytes.
; CHECK: ret i32 %found
define i32 @f(ptr %p, ptr %q) {
  store i32 0, ptr %p
  store i32 1, ptr %q, !noalias !0
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %found = load i32, ptr %p, !alias.scope !0
  ret i32 %found
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
