; RUN: midend-opt -passes=tailcallelim -S %s | FileCheck %s
declare void @use(ptr)

; CHECK-LABEL: @factorial(
; CHECK: tailrecurse:
; CHECK: mul i32
; CHECK-NOT: call
; CHECK: br label %tailrecurse
define i32 @factorial(i32 %n) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %step
base:
  ret i32 1
step:
  %less = sub i32 %n, 1
  %rest = call i32 @factorial(i32 %less)
  %product = mul nsw i32 %n, %rest
  ret i32 %product
}

; CHECK-LABEL: @frame_escapes(
; CHECK-NOT: tail
; CHECK: ret void
define void @frame_escapes() {
  %slot = alloca i32
  call void @use(ptr %slot)
  call void @frame_escapes()
  ret void
}

; CHECK-LABEL: @replaceable(
; CHECK-NEXT: call void @replaceable()
define weak void @replaceable() {
  call void @replaceable()
  ret void
}
