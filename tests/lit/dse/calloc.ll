; RUN: midend-opt -passes=inferattrs,dse -S %s | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"
declare ptr @malloc(i64)

; CHECK-LABEL: @tested(
; CHECK-NEXT: call ptr @calloc(i64 1, i64 %n)
; CHECK-NOT: memset
define ptr @tested(i64 %n) {
  %p = call ptr @malloc(i64 %n)
  %failed = icmp eq ptr %p, null
  br i1 %failed, label %done, label %fill
fill:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 false)
  br label %done
done:
  ret ptr %p
}

; CHECK-LABEL: @freestanding(
; CHECK-NEXT: @malloc
define ptr @freestanding(i64 %n) "no-builtin-calloc" {
  %p = call ptr @malloc(i64 %n)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 false)
  ret ptr %p
}
