; RUN: midend-opt -passes=float2int -S %s | FileCheck %s

; CHECK-LABEL: @exact(
; CHECK-NOT: float
; CHECK: mul i32 {{.*}}, -3
define i32 @exact(i8 %x, i16 %y) {
  %a = uitofp i8 %x to float
  %b = sitofp i16 %y to float
  %c = fadd float %a, %b
  %d = fmul float %c, -3.0
  %e = fptosi float %d to i32
  ret i32 %e
}

; CHECK-LABEL: @rounds(
; CHECK: fmul float
define i32 @rounds(i16 %x) {
  %a = sitofp i16 %x to float
  %b = fmul float %a, %a
  %c = fptosi float %b to i32
  ret i32 %c
}
