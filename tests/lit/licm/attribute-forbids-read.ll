; RUN: midend-opt -passes=licm -S %s | FileCheck %s
@g = global i32 1
declare void @may_throw() memory(none)

; The function is right only as long as the call throws, so the load must stay behind it.
; CHECK: call void @may_throw()
; CHECK-NEXT: load i32, ptr @g
define void @f(ptr noalias %p) memory(argmem: readwrite) {
entry:
  br label %loop
loop:
  call void @may_throw()
  %v = load i32, ptr @g
  store volatile i32 %v, ptr %p
  br label %loop
}
