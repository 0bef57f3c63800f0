; RUN: midend-opt -passes='loop-mssa(licm),gvn' -S %s | FileCheck %s

; The store and the load are apart only within one trip.
; CHECK: store i32 7, ptr %p, align 4{{$}}
; CHECK: ret i32 %r
declare void @llvm.experimental.noalias.scope.decl(metadata)
define i32 @run(ptr %p, ptr %q) noinline {
entry:
  store i32 1, ptr %q
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %last = icmp eq i32 %i, 5
  br i1 %last, label %exit, label %body
body:
  store i32 7, ptr %p, !alias.scope !0
  %next = add i32 %i, 1
  br label %loop
exit:
  %r = load i32, ptr %q, !noalias !0
  ret i32 %r
}
!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
