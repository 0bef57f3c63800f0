; RUN: midend-opt -passes=always-inline -S %s | FileCheck %s

define internal i32 @callee(i32 %x) alwaysinline {
  %slot = alloca i32
  store volatile i32 %x, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %x
}

; Without a start, the slot would be dead when a loop comes here again.
; CHECK-LABEL: @caller(
; CHECK: lifetime.start
; CHECK-NEXT: store volatile
define i32 @caller(i32 %x) {
  %result = call i32 @callee(i32 %x)
  ret i32 %result
}
