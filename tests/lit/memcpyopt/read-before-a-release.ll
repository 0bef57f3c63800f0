; RUN: midend-opt -passes=memcpyopt -S %s | FileCheck %s

; The thread that is handed %p may write it, so it is read before the release.
; CHECK-LABEL: @aggregate(
; CHECK: load [8 x i64], ptr %p
; CHECK-NEXT: store atomic i32 1
; CHECK-LABEL: @byval(
; CHECK: call void @take({{.*}} %t)
target triple="x86_64-unknown-linux-gnu"
@slot = global ptr null
@flag = global i32 0
declare noalias ptr @make()
declare void @take(ptr byval([8 x i64]) align 8)
declare void @unlock()
define void @aggregate(ptr noalias %out) {
  %p = call noalias ptr @make()
  %v = load [8 x i64], ptr %p
  store atomic i32 1, ptr @flag release, align 4
  store atomic ptr %p, ptr @slot monotonic, align 8
  store [8 x i64] %v, ptr %out
  ret void
}
define void @byval() {
  %t = alloca [8 x i64]
  %p = call noalias ptr @make()
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %t, ptr align 8 %p, i64 64, i1 false)
  call void @unlock()
  store atomic ptr %p, ptr @slot monotonic, align 8
  call void @take(ptr byval([8 x i64]) align 8 %t)
  ret void
}
