; RUN: midend-opt -passes=inline -S %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define i32 @needs_sse2() "target-cpu"="x86-64" "target-features"="+sse,+sse2" {
  ret i32 1
}

define i32 @needs_sse41() "target-cpu"="x86-64" "target-features"="+sse4.1" {
  ret i32 2
}

; CHECK-LABEL: @every_machine_has_sse2(
; CHECK-NEXT: call i32 @needs_sse41()
; CHECK-NEXT: add i32 1,
define i32 @every_machine_has_sse2() "target-cpu"="x86-64" {
  %a = call i32 @needs_sse2()
  %b = call i32 @needs_sse41()
  %r = add i32 %a, %b
  ret i32 %r
}

; CHECK-LABEL: @avx2_implies_sse41(
; CHECK-NEXT: ret i32 2
define i32 @avx2_implies_sse41() "target-cpu"="x86-64" "target-features"="+avx2" {
  %r = call i32 @needs_sse41()
  ret i32 %r
}

; CHECK-LABEL: @kernel(
; CHECK-NEXT: call i32 @needs_sse2()
define i32 @kernel() "target-cpu"="x86-64" "target-features"="-sse" {
  %r = call i32 @needs_sse2()
  ret i32 %r
}
