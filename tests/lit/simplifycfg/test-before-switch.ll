; RUN: midend-opt -passes=simplifycfg -S %s | FileCheck %s
; A test joins the switch after it. Only where every value but one came to that switch, it needs no freeze.

declare void @use(i32)

; CHECK-LABEL: @interpreter_step(
; CHECK-NEXT: switch i32 %code,
define void @interpreter_step(i32 %code) {
  %done = icmp eq i32 %code, 33
  br i1 %done, label %end, label %dispatch
dispatch:
  switch i32 %code, label %other [i32 0, label %zero  i32 1, label %one]
zero:
  call void @use(i32 10)
  ret void
one:
  call void @use(i32 11)
  ret void
other:
  call void @use(i32 12)
  ret void
end:
  ret void
}

; CHECK-LABEL: @two_comparisons(
; CHECK-NEXT: freeze i32 %code
define void @two_comparisons(i32 %code) {
  %done = icmp eq i32 %code, 33
  br i1 %done, label %end, label %next
next:
  %is_zero = icmp eq i32 %code, 0
  br i1 %is_zero, label %zero, label %other
zero:
  call void @use(i32 10)
  ret void
other:
  call void @use(i32 12)
  ret void
end:
  ret void
}
