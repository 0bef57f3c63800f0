; RUN: midend-opt -passes=bdce -S %s | FileCheck %s

; CHECK-LABEL: @dead_high_half(
; CHECK-NEXT: %high = shl i32 0, 16
; CHECK-NEXT: %both = add i32 %high, %x
define i8 @dead_high_half(i32 %x, i32 %y) {
  %square = mul i32 %y, %y
  %high = shl nuw i32 %square, 16
  %both = add nsw i32 %high, %x
  %r = trunc i32 %both to i8
  ret i8 %r
}

; CHECK-LABEL: @mask_in_a_loop(
; CHECK: [ %next, %loop ]
; CHECK-NEXT: %next = add i32 %sum, 3
define i8 @mask_in_a_loop(i32 %start, i1 %again) {
entry:
  br label %loop
loop:
  %sum = phi i32 [ %start, %entry ], [ %masked, %loop ]
  %next = add nuw i32 %sum, 3
  %masked = and i32 %next, 255
  br i1 %again, label %loop, label %exit
exit:
  %r = trunc i32 %masked to i8
  ret i8 %r
}

; CHECK-LABEL: @sign_is_demanded(
; CHECK-NEXT: sext
define i32 @sign_is_demanded(i8 %x) {
  %wide = sext i8 %x to i32
  %r = and i32 %wide, 256
  ret i32 %r
}
