; RUN: midend-opt -passes=instcombine -S %s | FileCheck %s

target datalayout = "e-i64:64-n8:16:32:64"

@text = private constant [4 x i8] c"abc\00"
declare void @unknown()
declare i64 @strlen(ptr)
declare noalias ptr @malloc(i64) allockind("alloc,uninitialized") "alloc-family"="malloc"
declare void @free(ptr allocptr) allockind("free") "alloc-family"="malloc"
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

; CHECK-LABEL: @byte_offsets(
; CHECK-NEXT: %r = getelementptr inbounds nuw i8, ptr %p, i64 28
define ptr @byte_offsets(ptr %p) {
  %a = getelementptr inbounds { i32, i64 }, ptr %p, i64 1, i32 1
  %r = getelementptr inbounds i32, ptr %a, i32 1
  ret ptr %r
}

; CHECK-LABEL: @addresses(
; CHECK-NEXT: %r = icmp slt i64 %i, %j
define i1 @addresses(ptr %p, i64 %i, i64 %j) {
  %a = getelementptr inbounds i32, ptr %p, i64 %i
  %b = getelementptr inbounds i32, ptr %p, i64 %j
  %r = icmp ult ptr %a, %b
  ret i1 %r
}

; CHECK-LABEL: @addresses_that_may_wrap(
; CHECK: icmp eq ptr
define i1 @addresses_that_may_wrap(ptr %p, i64 %i) {
  %a = getelementptr i32, ptr %p, i64 %i
  %r = icmp eq ptr %a, %p
  ret i1 %r
}

; CHECK-LABEL: @forward(
; CHECK: ret i32 1
define i32 @forward(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

; CHECK-LABEL: @overlap(
; CHECK: ret i32 %r
define i32 @overlap(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 3
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

; CHECK-LABEL: @store_seen_by_a_call(
; CHECK-NEXT: store i32 1
define void @store_seen_by_a_call(ptr %p) {
  store i32 1, ptr %p
  call void @unknown()
  store i32 2, ptr %p
  ret void
}

; CHECK-LABEL: @unread_allocation(
; CHECK-NEXT: ret i1 false
define i1 @unread_allocation() {
  %p = call ptr @malloc(i64 4)
  store i32 1, ptr %p
  %failed = icmp eq ptr %p, null
  call void @free(ptr %p)
  ret i1 %failed
}

; CHECK-LABEL: @copy_of_constant(
; CHECK-NEXT: getelementptr i8, ptr @text, i64 %i
define i8 @copy_of_constant(i64 %i) {
  %slot = alloca [4 x i8], align 1
  %p = getelementptr i8, ptr %slot, i64 %i
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @text, i64 4, i1 false)
  %r = load i8, ptr %p
  ret i8 %r
}

; CHECK-LABEL: @small_copy(
; CHECK-NEXT: load i64, ptr %q, align 1
; CHECK-NEXT: store i64 {{.*}}, ptr %p, align 4
; CHECK-NEXT: call void @llvm.memcpy
define void @small_copy(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %p, ptr %q, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 8, i1 true)
  ret void
}

; CHECK-LABEL: @library(
; CHECK-NEXT: %b = call
; CHECK-NEXT: %r = add i64 %b, 3
define i64 @library() {
  %a = call i64 @strlen(ptr @text)
  %b = call i64 @strlen(ptr @text) nobuiltin
  %r = add i64 %b, %a
  ret i64 %r
}

; CHECK-LABEL: @one_sided_scope(
; CHECK-NEXT: noalias.scope.decl(metadata [[USEFUL:![0-9]+]])
; CHECK-NEXT: store i8 1, ptr %p, align 1, !alias.scope [[USEFUL]]
define void @one_sided_scope(ptr %p, ptr %q) {
  call void @llvm.experimental.noalias.scope.decl(metadata !{!1})
  call void @llvm.experimental.noalias.scope.decl(metadata !{!2})
  store i8 1, ptr %p, !alias.scope !{!1}
  store i8 2, ptr %q, !noalias !{!1, !2}
  ret void
}

; CHECK-LABEL: @pair_through_phis(
; CHECK: join:
; CHECK-NEXT: [[PAIR:%.*]] = phi { ptr, i32 } [ %a, %entry ], [ %b, %then ]
; CHECK-NEXT: ret { ptr, i32 } [[PAIR]]
define { ptr, i32 } @pair_through_phis(i1 %c, { ptr, i32 } %a, { ptr, i32 } %b) {
entry:
  %a0 = extractvalue { ptr, i32 } %a, 0
  %a1 = extractvalue { ptr, i32 } %a, 1
  br i1 %c, label %then, label %join
then:
  %b0 = extractvalue { ptr, i32 } %b, 0
  %b1 = extractvalue { ptr, i32 } %b, 1
  br label %join
join:
  %first = phi ptr [ %a0, %entry ], [ %b0, %then ]
  %second = phi i32 [ %a1, %entry ], [ %b1, %then ]
  %half = insertvalue { ptr, i32 } poison, ptr %first, 0
  %r = insertvalue { ptr, i32 } %half, i32 %second, 1
  ret { ptr, i32 } %r
}

declare void @llvm.experimental.noalias.scope.decl(metadata)

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = distinct !{!2, !0}
