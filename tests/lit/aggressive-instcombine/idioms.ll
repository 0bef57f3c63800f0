; RUN: midend-opt -passes=aggressive-instcombine -S %s | FileCheck %s
target datalayout = "e-n8:16:32:64"

; CHECK-LABEL: @count(
; CHECK-NEXT: call i32 @llvm.ctpop.i32(i32 %x)
; CHECK-NEXT: ret
define i32 @count(i32 %x) {
  %a = lshr i32 %x, 1
  %b = and i32 %a, u0x55555555
  %c = sub i32 %x, %b
  %d = and i32 %c, u0x33333333
  %e = lshr i32 %c, 2
  %f = and i32 %e, u0x33333333
  %g = add i32 %d, %f
  %h = lshr i32 %g, 4
  %i = add i32 %g, %h
  %j = and i32 %i, u0x0F0F0F0F
  %k = mul i32 %j, u0x01010101
  %l = lshr i32 %k, 24
  ret i32 %l
}

; CHECK-LABEL: @swap(
; CHECK-NEXT: call i32 @llvm.bswap.i32(i32 %x)
; CHECK-NEXT: ret
define i32 @swap(i32 %x) {
  %a = lshr i32 %x, 8
  %b = and i32 %a, u0x00FF00FF
  %c = and i32 %x, u0x00FF00FF
  %d = shl i32 %c, 8
  %e = or i32 %b, %d
  %f = call i32 @llvm.fshl.i32(i32 %e, i32 %e, i32 16)
  ret i32 %f
}

; CHECK-LABEL: @reverse(
; CHECK-NEXT: call i4 @llvm.bitreverse.i4(i4 %x)
define i4 @reverse(i4 %x) {
  %a = lshr i4 %x, 1
  %b = and i4 %a, 5
  %c = and i4 %x, 5
  %d = shl i4 %c, 1
  %e = or i4 %b, %d
  %f = call i4 @llvm.fshl.i4(i4 %e, i4 %e, i4 2)
  ret i4 %f
}

; CHECK-LABEL: @big_endian_load(
; CHECK-NEXT: [[WORD:%.*]] = load i16, ptr %p, align 1
; CHECK-NEXT: call i16 @llvm.bswap.i16(i16 [[WORD]])
define i32 @big_endian_load(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %c = zext i8 %a to i32
  %d = zext i8 %b to i32
  %e = shl i32 %c, 8
  %f = or i32 %e, %d
  ret i32 %f
}

; CHECK-LABEL: @written_between(
; CHECK-NOT: load i16
define i32 @written_between(ptr %p, ptr %other) {
  %q = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  store i8 0, ptr %other
  %b = load i8, ptr %q
  %c = zext i8 %a to i32
  %d = zext i8 %b to i32
  %e = shl i32 %d, 8
  %f = or i32 %e, %c
  ret i32 %f
}

; CHECK-LABEL: @little_endian_store(
; CHECK-NEXT: [[WORD:%.*]] = trunc i32 %x to i16
; CHECK-NEXT: store i16 [[WORD]], ptr %p, align 1
; CHECK-NEXT: ret
define void @little_endian_store(ptr %p, i32 %x) {
  %a = trunc i32 %x to i8
  store i8 %a, ptr %p
  %b = lshr i32 %x, 8
  %c = trunc i32 %b to i8
  %q = getelementptr i8, ptr %p, i64 1
  store i8 %c, ptr %q
  ret void
}

; CHECK-LABEL: @overflows(
; CHECK-NEXT: @llvm.umul.with.overflow.i64(i64 %x, i64 %y)
; CHECK-NOT: udiv
define i1 @overflows(i64 %x, i64 %y) {
  %p = mul i64 %x, %y
  %q = udiv i64 %p, %x
  %r = icmp ne i64 %q, %y
  ret i1 %r
}
