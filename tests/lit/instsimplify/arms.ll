; RUN: midend-opt -passes=instsimplify -S %s | FileCheck %s

; Each select equals its arm, but for what the arm states about the value that it was not chosen for.
; CHECK-LABEL: @no_nan(
; CHECK: ret float %r
define float @no_nan(i1 %c, float %x, float %y) {
  %arm = select nnan i1 %c, float %x, float %y
  %r = select i1 %c, float %arm, float %y
  ret float %r
}

; CHECK-LABEL: @no_signed_zero(
; CHECK: ret float %r
define float @no_signed_zero(i1 %c, float %x, float %y) {
  %arm = select nsz i1 %c, float %x, float %y
  %r = select i1 %c, float %arm, float %y
  ret float %r
}

; CHECK-LABEL: @result_range(
; CHECK: ret i8 %r
define i8 @result_range(i8 %x, i8 %y) {
  %c = icmp ugt i8 %x, %y
  %arm = call range(i8 0, 10) i8 @llvm.umax.i8(i8 %x, i8 %y)
  %r = select i1 %c, i8 %x, i8 %arm
  ret i8 %r
}

; CHECK-LABEL: @argument_range(
; CHECK: ret i8 %r
define i8 @argument_range(i8 %x, i8 %y) {
  %c = icmp ugt i8 %x, %y
  %arm = call i8 @llvm.umax.i8(i8 range(i8 0, 10) %x, i8 %y)
  %r = select i1 %c, i8 %x, i8 %arm
  ret i8 %r
}

; Here the condition is poison whenever the arm is.
; CHECK-LABEL: @tested_arm(
; CHECK: ret i8 %arm
define i8 @tested_arm(i8 %x, i8 %y) {
  %arm = add nsw i8 %y, 1
  %c = icmp eq i8 %x, %arm
  %r = select i1 %c, i8 %x, i8 %arm
  ret i8 %r
}
