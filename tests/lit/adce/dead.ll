; RUN: midend-opt -passes=adce -S %s | FileCheck %s
; RUN: midend-opt -passes=dce -S %s | FileCheck %s --check-prefix=DCE
; RUN: midend-opt -passes=lower-expect -S %s | FileCheck %s --check-prefix=EXPECT
declare i32 @may_spin() nounwind memory(none)

; CHECK-LABEL: @dead_branch(
; CHECK-NOT: br i1
; CHECK: call i32 @may_spin()
; DCE-LABEL: @dead_branch(
; DCE-NOT: mul
; DCE: call i32 @may_spin()
; EXPECT-NOT: call i1 @llvm.expect
; EXPECT: br i1 %c, label %then, label %end, !prof [[WEIGHTS:![0-9]+]]
; EXPECT: [[WEIGHTS]] = !{!"branch_weights", !"expected", i32 1, i32 2000}
define void @dead_branch(i1 %c, i32 %x) {
entry:
  %rare = call i1 @llvm.expect.i1(i1 %c, i1 false)
  br i1 %rare, label %then, label %end
then:
  %y = mul i32 %x, %x
  br label %end
end:
  %p = phi i32 [ %y, %then ], [ 0, %entry ]
  %v = call i32 @may_spin()
  ret void
}

; The counter is dead, but the loop may not end.
; CHECK-LABEL: @loop_stays(
; CHECK: br i1 %enter
; CHECK-NOT: phi
; CHECK: br i1 %again
define void @loop_stays(i1 %enter, i1 %again) {
entry:
  br i1 %enter, label %loop, label %end
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  br i1 %again, label %loop, label %end
end:
  ret void
}
