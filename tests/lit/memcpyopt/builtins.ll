; RUN: midend-opt -passes=memcpyopt -S %s | FileCheck %s --implicit-check-not=llvm.mem

; The intrinsic may become a call of the library function, which here would call itself.
; CHECK-LABEL: @memcpy(
define void @memcpy(ptr noalias %to, ptr noalias %from) {
  %block = load [64 x i8], ptr %from
  store [64 x i8] %block, ptr %to
  ret void
}

; CHECK-LABEL: @forbidden(
define void @forbidden(ptr %to) "no-builtin-memset" {
  store [64 x i8] zeroinitializer, ptr %to
  ret void
}
