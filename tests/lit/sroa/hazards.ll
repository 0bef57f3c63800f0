; RUN: midend-opt -passes=sroa -S %s | FileCheck %s

; A slot that began at the volatile load would leave the atomic one misaligned.
; CHECK-LABEL: @atomic_stays_aligned(
; CHECK-NEXT: %slot = alloca [16 x i8], align 8
define i32 @atomic_stays_aligned() {
  %slot = alloca [16 x i8], align 8
  %odd = getelementptr i8, ptr %slot, i64 6
  %even = getelementptr i8, ptr %slot, i64 8
  store volatile i32 1, ptr %odd, align 2
  %r = load atomic i32, ptr %even seq_cst, align 4
  ret i32 %r
}

; The sanitizer would report a race on a load that the source never makes.
; CHECK-LABEL: @sanitized(
; CHECK-NOT: load i32, ptr %p
; CHECK: load i32, ptr %chosen
define i32 @sanitized(i1 %c, ptr align 4 dereferenceable(4) %p) sanitize_thread {
  %slot = alloca i32
  store i32 1, ptr %slot
  %chosen = select i1 %c, ptr %slot, ptr %p
  %r = load i32, ptr %chosen
  ret i32 %r
}
