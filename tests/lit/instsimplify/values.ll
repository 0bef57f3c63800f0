; RUN: midend-opt -passes=instsimplify -S %s | FileCheck %s

target datalayout = "e-i64:64-n8:16:32:64"

@table = constant { i16, [2 x i16] } { i16 1, [2 x i16] [i16 2, i16 3] }
@replaceable = weak constant i32 1
declare double @log(double)

; CHECK-LABEL: @identity(
; CHECK-NEXT: ret i8 %x
define i8 @identity(i8 %x, i8 %y) {
  %sum = add i8 %y, %x
  %r = sub i8 %sum, %y
  ret i8 %r
}

; CHECK-LABEL: @overflow(
; CHECK-NEXT: ret i8 poison
define i8 @overflow() {
  %r = add nsw i8 127, 1
  ret i8 %r
}

; CHECK-LABEL: @lanes(
; CHECK-NEXT: ret <2 x i8> <i8 8, i8 poison>
define <2 x i8> @lanes() {
  %r = shl <2 x i8> <i8 1, i8 1>, <i8 3, i8 8>
  ret <2 x i8> %r
}

; CHECK-LABEL: @load_across_members(
; CHECK-NEXT: ret i32 196610
define i32 @load_across_members() {
  %p = getelementptr i8, ptr @table, i64 2
  %r = load i32, ptr %p, align 2
  ret i32 %r
}

; CHECK-LABEL: @load_of_weak(
; CHECK-NEXT: %r = load
define i32 @load_of_weak() {
  %r = load i32, ptr @replaceable
  ret i32 %r
}

; The second call sets errno.
; CHECK-LABEL: @library(
; CHECK: fadd double 0.000000e+00, %b
define double @library() {
  %a = call double @log(double 1.0)
  %b = call double @log(double 0.0)
  %r = fadd double %a, %b
  ret double %r
}

; CHECK-LABEL: @signed_zero(
; CHECK-NEXT: %r = fadd float %x, 0.0
define float @signed_zero(float %x) {
  %a = fadd float %x, -0.0
  %r = fadd float %a, 0.0
  ret float %r
}

; CHECK-LABEL: @dominated(
; CHECK: ret i1 true
; CHECK: ret i1 %s
define i1 @dominated(i32 %x) {
  %small = icmp ult i32 %x, 10
  br i1 %small, label %then, label %else
then:
  %r = icmp slt i32 %x, 20
  ret i1 %r
else:
  %s = icmp slt i32 %x, 20
  ret i1 %s
}

; CHECK-LABEL: @phi_of_undef(
; CHECK: %r = mul i8 %a, %defined
define i8 @phi_of_undef(i1 %c, i8 %maybe_poison, i8 noundef %defined) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %a = phi i8 [ undef, %entry ], [ %maybe_poison, %then ]
  %b = phi i8 [ undef, %entry ], [ %defined, %then ]
  %r = mul i8 %a, %b
  ret i8 %r
}

; CHECK-LABEL: @equal_pointers_differ(
; CHECK: ret ptr %r
define ptr @equal_pointers_differ(ptr %p, ptr %q) {
  %same = icmp eq ptr %p, %q
  %r = select i1 %same, ptr %p, ptr %q
  ret ptr %r
}

; The other arm is poison just when the test holds.
; CHECK-LABEL: @equality_guards_a_flag(
; CHECK: ret i8 %r
define i8 @equality_guards_a_flag(i8 %x) {
  %top = icmp eq i8 %x, 127
  %next = add nsw i8 %x, 1
  %r = select i1 %top, i8 -128, i8 %next
  ret i8 %r
}

; CHECK-LABEL: @equality_guards_nothing(
; CHECK: ret i8 %next
define i8 @equality_guards_nothing(i8 %x) {
  %top = icmp eq i8 %x, 127
  %next = add i8 %x, 1
  %r = select i1 %top, i8 -128, i8 %next
  ret i8 %r
}
