; RUN: midend-opt -mtriple=x86_64-linux-gnu -passes=div-rem-pairs -S %s | FileCheck %s --check-prefix=X86
; RUN: midend-opt -mtriple=aarch64-linux-gnu -passes=div-rem-pairs -S %s | FileCheck %s --check-prefix=ARM

; X86: srem i32 %x, %y
; X86-NEXT: sdiv i32 %x, %y
; ARM: freeze i32 %x
; ARM: sdiv
; ARM-NOT: srem
; ARM: mul
; ARM-NEXT: sub
define i32 @pair(i32 %x, i32 %y, i1 %c) {
  %q = sdiv i32 %x, %y
  br i1 %c, label %then, label %else
then:
  %r = srem i32 %x, %y
  ret i32 %r
else:
  ret i32 %q
}
