; RUN: midend-opt -passes=instcombine -verify-each -S %s | FileCheck %s

; No rule may give the `ret` another value.
; CHECK: %result = musttail call
; CHECK-NEXT: ret i32 %result
define i32 @nested_minimum(i32 %x, i32 %y) {
  %inner = call i32 @llvm.umin.i32(i32 %x, i32 7)
  %result = musttail call i32 @llvm.umin.i32(i32 %inner, i32 3)
  ret i32 %result
}
