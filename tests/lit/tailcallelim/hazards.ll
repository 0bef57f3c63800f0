; RUN: midend-opt -passes=tailcallelim -S %s | FileCheck %s

declare i32 @other(i32)
declare void @use(ptr)

; No accumulator can be applied after a `musttail` call.
; CHECK-LABEL: @ends_in_musttail(
; CHECK: musttail call
; CHECK-NEXT: ret
define i32 @ends_in_musttail(i32 %n) {
  %zero = icmp eq i32 %n, 0
  br i1 %zero, label %base, label %step
base:
  %b = musttail call i32 @other(i32 %n)
  ret i32 %b
step:
  %less = sub i32 %n, 1
  %r = call i32 @ends_in_musttail(i32 %less)
  %sum = add i32 %r, %n
  ret i32 %sum
}

; CHECK-LABEL: @exposes_its_frame(
; CHECK-NOT: tail
; CHECK: ret void
define void @exposes_its_frame() {
  %p = call ptr @llvm.addressofreturnaddress.p0()
  call void @use(ptr %p)
  ret void
}
