; RUN: midend-opt -passes=sroa -S %s | FileCheck %s

; The second store hides half of a value that may be poison.
; CHECK-LABEL: @overwritten_half(
; CHECK: [[BITS:%.*]] = bitcast double %wide to i64
; CHECK-NEXT: [[OLD:%.*]] = freeze i64 [[BITS]]
; CHECK-NEXT: freeze i32 %half
; CHECK-NEXT: and i64 [[OLD]], -4294967296
define i32 @overwritten_half(i32 %half, double %wide) {
  %slot = alloca double
  store double %wide, ptr %slot
  store i32 %half, ptr %slot
  %v = load i32, ptr %slot
  ret i32 %v
}
