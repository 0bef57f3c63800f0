; RUN: midend-opt -passes=memcpyopt -S %s | FileCheck %s

declare void @make(ptr sret([16 x i8]) captures(none)) nounwind willreturn
declare void @sees(ptr)
declare void @takes(ptr byval([16 x i8]) align 1)

; CHECK-LABEL: @copy_of_a_copy(
; CHECK: memmove{{.*}}%to, ptr align 1 %from, i64 8,
define void @copy_of_a_copy(ptr %to, ptr %from) {
  %t = alloca [16 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %from, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %t, i64 8, i1 false)
  ret void
}

; CHECK-LABEL: @source_has_changed(
; CHECK: memcpy{{.*}}%to, ptr %t,
define void @source_has_changed(ptr %to, ptr %from) {
  %t = alloca [16 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %from, i64 16, i1 false)
  store i8 0, ptr %from
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %t, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: @copy_of_a_memset(
; CHECK: memset{{.*}}%to, i8 %byte, i64 16,
; CHECK-NOT: memcpy
define void @copy_of_a_memset(ptr %to, i8 %byte) {
  %t = alloca [16 x i8]
  %fresh = alloca [16 x i8]
  call void @llvm.memset.p0.i64(ptr %t, i8 %byte, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %t, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %fresh, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: @call_slot(
; CHECK: call void @make(ptr %to)
; CHECK-NEXT: call void @sees(ptr %to)
define void @call_slot() {
  %t = alloca [16 x i8]
  %to = alloca [16 x i8]
  call void @make(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %t, i64 16, i1 false)
  call void @sees(ptr %to)
  ret void
}

; CHECK-LABEL: @callee_can_see_the_destination(
; CHECK: call void @make(ptr %t)
define void @callee_can_see_the_destination() {
  %t = alloca [16 x i8]
  %to = alloca [16 x i8]
  call void @sees(ptr %to)
  call void @make(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %t, i64 16, i1 false)
  call void @sees(ptr %to)
  ret void
}

; CHECK-LABEL: @by_value(
; CHECK: @takes({{.*}} %from)
define void @by_value(ptr %from) {
  %t = alloca [16 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %from, i64 16, i1 false)
  call void @takes(ptr byval([16 x i8]) align 1 %t)
  ret void
}

; CHECK-LABEL: @aggregate(
; CHECK-NEXT: memcpy{{.*}}%to, ptr align 4 %from, i64 16,
; CHECK-NEXT: ret void
define void @aggregate(ptr noalias %to, ptr %from) {
  %v = load [4 x i32], ptr %from
  store [4 x i32] %v, ptr %to
  ret void
}

; After the release, another thread may write the first source.
; CHECK-LABEL: @source_released(
; CHECK: store atomic
; CHECK-NEXT: memcpy{{.*}}%to, ptr %kept,
define void @source_released(ptr %from, ptr noalias %to, ptr noalias %lock) {
  %kept = alloca [16 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %kept, ptr %from, i64 16, i1 false)
  store atomic i32 0, ptr %lock release, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %kept, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: @aggregate_released(
; CHECK-NEXT: load [2 x i64]
define void @aggregate_released(ptr %from, ptr noalias %to) {
  %v = load [2 x i64], ptr %from
  fence release
  store [2 x i64] %v, ptr %to
  ret void
}

; CHECK-LABEL: @slot_address_seen(
; CHECK: @make_and_compare(ptr %temporary,
define void @slot_address_seen() {
  %temporary = alloca [16 x i8]
  %to = alloca [16 x i8]
  call void @make_and_compare(ptr %temporary, ptr %to)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %temporary, i64 16, i1 false)
  call void @sees(ptr %to)
  ret void
}
declare void @make_and_compare(ptr captures(address), ptr readnone captures(address))
