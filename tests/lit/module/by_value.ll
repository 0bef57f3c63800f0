; RUN: midend-opt -passes=function-attrs -S %s | FileCheck %s

; The recursive call copies what %next points to.
; CHECK: memory(argmem: read)
; CHECK-NEXT: @copies(
define void @copies(ptr byval(i64) %copy, ptr %next) {
  call void @copies(ptr byval(i64) %next, ptr %copy)
  ret void
}
