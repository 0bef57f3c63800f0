; RUN: midend-opt -passes='loop(simple-loop-unswitch)' -S %s | FileCheck %s
declare i32 @ballot(i1) convergent nounwind willreturn memory(none)

; The threads that leave take part in the first ballot.
; CHECK-LABEL: @votes_first(
; CHECK-NOT: br i1
; CHECK: call i32 @ballot
; CHECK-NEXT: br i1 %leaves
define void @votes_first(i1 %leaves, ptr %p) {
entry:
  br label %head
head:
  %votes = call i32 @ballot(i1 true)
  br i1 %leaves, label %exit, label %body
body:
  store volatile i32 %votes, ptr %p
  br label %head
exit:
  ret void
}
