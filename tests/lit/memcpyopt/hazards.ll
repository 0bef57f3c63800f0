; RUN: midend-opt -passes=memcpyopt -verify-each -S %s | FileCheck %s

declare void @takes_in_place(ptr inalloca(i64) captures(none)) nounwind willreturn
declare void @takes_copy(ptr byval([24 x i8]) align 8)
declare void @sees(ptr)

; CHECK-LABEL: @argument_area(
; CHECK: @takes_in_place(ptr inalloca(i64) %area)
define void @argument_area() {
  %result = alloca i64
  %area = alloca inalloca i64
  call void @takes_in_place(ptr inalloca(i64) %area)
  call void @llvm.memcpy.p0.p0.i64(ptr %result, ptr %area, i64 8, i1 false)
  call void @sees(ptr %result)
  ret void
}

; CHECK-LABEL: @promises_more_than_is_copied(
; CHECK: dereferenceable(64) %slot
define void @promises_more_than_is_copied(ptr noalias align 8 %from) {
  %slot = alloca [64 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %slot, ptr align 8 %from, i64 24, i1 false)
  call void @takes_copy(ptr byval([24 x i8]) align 8 dereferenceable(64) %slot)
  ret void
}

; CHECK-LABEL: @memmove(
; CHECK-NOT: llvm.memmove
define void @memmove(ptr %to, ptr %from, i64 %size) {
  %buffer = alloca i8, i64 %size
  call void @llvm.memcpy.p0.p0.i64(ptr %buffer, ptr %from, i64 %size, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %buffer, i64 %size, i1 false)
  ret void
}
