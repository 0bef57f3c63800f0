; RUN: midend-opt -passes=instcombine -S %s | FileCheck %s

target datalayout = "e-i64:64-n8:16:32:64"
declare void @use(i32)

; CHECK-LABEL: @rule_keeps_flags(
; CHECK-NEXT: %r = shl nsw i32 %x, 3
define i32 @rule_keeps_flags(i32 %x) {
  %r = mul nsw i32 8, %x
  ret i32 %r
}

; The rule would add an instruction, since the products live on.
; CHECK-LABEL: @shared_operands(
; CHECK: %r = add i32 %a, %b
define i32 @shared_operands(i32 %x, i32 %y, i32 %z) {
  %a = mul i32 %x, %y
  %b = mul i32 %x, %z
  call void @use(i32 %a)
  call void @use(i32 %b)
  %r = add i32 %a, %b
  ret i32 %r
}

; CHECK-LABEL: @promoted_arithmetic(
; CHECK-NEXT: %m = mul i8 %x, %y
; CHECK-NEXT: ret i8 %m
define i8 @promoted_arithmetic(i8 %x, i8 %y) {
  %a = zext i8 %x to i32
  %b = sext i8 %y to i32
  %m = mul nsw i32 %a, %b
  %r = trunc i32 %m to i8
  ret i8 %r
}

; CHECK-LABEL: @demanded_bits_drop_flags(
; CHECK-NEXT: %s = add i32 %x, 1
define i32 @demanded_bits_drop_flags(i32 %x) {
  %m = and i32 %x, 65535
  %s = add nuw i32 %m, 1
  %r = and i32 %s, 255
  ret i32 %r
}

; CHECK-LABEL: @range_test(
; CHECK-NEXT: [[D:%.*]] = add i32 %x, -48
; CHECK-NEXT: %r = icmp ult i32 [[D]], 10
define i1 @range_test(i32 %x) {
  %a = icmp sge i32 %x, 48
  %b = icmp sle i32 %x, 57
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}

; CHECK-LABEL: @logical_and_blocks_poison(
; CHECK-NEXT: %r = select
define i1 @logical_and_blocks_poison(i1 %a, i1 %b) {
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}

; CHECK-LABEL: @clamp(
; CHECK: @llvm.smax.i32(i32 %x, i32 0)
; CHECK-NEXT: @llvm.umin.i32
define i32 @clamp(i32 %y) {
  %x = ashr i32 %y, 20
  %outside = icmp ugt i32 %x, 255
  %negative = icmp slt i32 %x, 0
  %end = select i1 %negative, i32 0, i32 255
  %r = select i1 %outside, i32 %end, i32 %x
  ret i32 %r
}

; CHECK-LABEL: @rotate(
; CHECK-NEXT: @llvm.fshl.i32(i32 %x, i32 %x, i32 7)
define i32 @rotate(i32 %x) {
  %a = shl i32 %x, 7
  %b = lshr i32 %x, 25
  %r = or i32 %b, %a
  ret i32 %r
}

; CHECK-LABEL: @narrow_float(
; CHECK-NEXT: %r = fmul float %x, 1.5
define float @narrow_float(float %x) {
  %wide = fpext float %x to double
  %m = fmul double %wide, 1.5
  %r = fptrunc double %m to float
  ret float %r
}

; CHECK-LABEL: @inexact_constant(
; CHECK: fdiv double
define float @inexact_constant(float %x) {
  %wide = fpext float %x to double
  %m = fdiv double %wide, 0.1
  %r = fptrunc double %m to float
  ret float %r
}

; CHECK-LABEL: @test_of_phi(
; CHECK: %r = phi i1 [ false, %entry ], [ true, %then ]
define i1 @test_of_phi(i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %p = phi i32 [ 0, %entry ], [ 7, %then ]
  %r = icmp ne i32 %p, 0
  ret i1 %r
}

; CHECK-LABEL: @branch_on_not(
; CHECK-NEXT: br i1 %c, label %else, label %then
; CHECK: then:
; CHECK-NEXT: %square = mul
define i32 @branch_on_not(i1 %c, i32 %x) {
  %square = mul i32 %x, %x
  %n = xor i1 %c, true
  br i1 %n, label %then, label %else
then:
  ret i32 %square
else:
  ret i32 0
}
