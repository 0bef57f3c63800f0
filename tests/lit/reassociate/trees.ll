; RUN: midend-opt -passes=reassociate -S %s | FileCheck %s

; CHECK-LABEL: @invariants_first(
; CHECK: [[T:%.*]] = add i32 %a, %b
; CHECK-NEXT: %r = add i32 [[T]], %late
define i32 @invariants_first(i32 %a, i32 %b, ptr %p) {
  %late = load i32, ptr %p
  %s = add nsw i32 %late, %a
  %r = add nsw i32 %s, %b
  ret i32 %r
}

; CHECK-LABEL: @cancel(
; CHECK-NEXT: %r = sub i32 7, %b
define i32 @cancel(i32 %a, i32 %b) {
  %s = sub i32 5, %a
  %t = sub i32 %s, %b
  %u = add i32 %t, 2
  %r = add i32 %u, %a
  ret i32 %r
}

; CHECK-LABEL: @nothing_to_gain(
; CHECK-NEXT: %s = add nsw i32 %c, %a
define i32 @nothing_to_gain(i32 %a, i32 %b, i32 %c) {
  %s = add nsw i32 %c, %a
  %r = add nsw i32 %s, %b
  ret i32 %r
}

; CHECK-LABEL: @pairs_of_xor(
; CHECK-NEXT: %r = xor i32 %b, 1
define i32 @pairs_of_xor(i32 %a, i32 %b) {
  %s = xor i32 %a, %b
  %t = xor i32 %s, 1
  %r = xor i32 %t, %a
  ret i32 %r
}

; CHECK-LABEL: @floats_need_permission(
; CHECK-NEXT: %t = fmul reassoc nsz float %a, 6.0
; CHECK-NEXT: %r = fmul float %t, 5.0
define float @floats_need_permission(float %a) {
  %s = fmul reassoc nsz float %a, 2.0
  %t = fmul reassoc nsz float %s, 3.0
  %r = fmul float %t, 5.0
  ret float %r
}
