; RUN: midend-opt -passes='loop-simplify,licm,dse' -S %s | FileCheck %s
; A call that does not return may go back to a caller by `longjmp`, and that caller can read a `noalias` argument.

declare void @may_jump() nounwind
declare void @returns() nosync nounwind willreturn

; CHECK-LABEL: @before_a_jump
; CHECK-NEXT: store i32 1
define void @before_a_jump(ptr noalias %p) {
  store i32 1, ptr %p
  call void @may_jump()
  store i32 2, ptr %p
  ret void
}

; CHECK-LABEL: @before_a_return
; CHECK-NEXT: call void @returns
define void @before_a_return(ptr noalias %p) {
  store i32 1, ptr %p
  call void @returns()
  store i32 2, ptr %p
  ret void
}

; CHECK-LABEL: @in_a_loop
; CHECK: store i32 %i, ptr %p
; CHECK-NEXT: call void @may_jump
define void @in_a_loop(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %p
  call void @may_jump()
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}
