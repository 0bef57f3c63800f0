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

; Both fields are copied as one integer, and the first must arrive whatever the second is.
; CHECK-LABEL: @copied_as_an_integer(
; CHECK: freeze i32 %tag
; CHECK: freeze i32 %payload
define void @copied_as_an_integer(ptr %to, i32 %tag, i32 %payload) {
  %slot = alloca { i32, i32 }
  %second = getelementptr i8, ptr %slot, i64 4
  store i32 %tag, ptr %slot
  store i32 %payload, ptr %second
  %both = load i64, ptr %slot
  store i64 %both, ptr %to
  ret void
}
