; RUN: midend-opt -passes=inline -S %s | FileCheck %s

declare void @takes_vector(<8 x float>)
declare void @takes_number(i32)

define void @passes_vector(ptr %p) "target-features"="+sse2" {
  %v = load <8 x float>, ptr %p
  call void @takes_vector(<8 x float> %v)
  ret void
}

define void @passes_number() "target-features"="+sse2" {
  call void @takes_number(i32 1)
  ret void
}

; With AVX the vector would be passed in one register, and not in two.
; CHECK-LABEL: @has_wider_registers(
; CHECK-NEXT: call void @passes_vector(
; CHECK-NEXT: call void @takes_number(
define void @has_wider_registers(ptr %p) "target-features"="+avx,+sse2" {
  call void @passes_vector(ptr %p)
  call void @passes_number()
  ret void
}

define void @protected() sspstrong {
  call void @takes_number(i32 2)
  ret void
}

; It may be the function that sets the canary, so it gets no check of it.
; CHECK: define void @unprotected() {
; CHECK-NEXT: call void @takes_number(
define void @unprotected() {
  call void @protected()
  ret void
}

declare i32 @personality(...)

define void @lands_with_a_number() personality ptr @personality {
  invoke void @takes_number(i32 3) to label %done unwind label %handler
done:
  ret void
handler:
  %caught = landingpad i32 cleanup
  resume i32 %caught
}

; All the landing pads of a function have one type.
; CHECK-LABEL: @lands_with_a_pair(
; CHECK-NEXT: call void @lands_with_a_number(
; CHECK-NEXT: invoke void @lands_with_a_number(
define void @lands_with_a_pair() personality ptr @personality {
  call void @lands_with_a_number()
  invoke void @lands_with_a_number() to label %done unwind label %handler
done:
  ret void
handler:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
}
