; A pointer that equals null keeps its provenance, so null stands for it in comparisons alone.
; RUN: midend-opt -passes=sccp -S %s | FileCheck %s

; CHECK-LABEL: @object_at_zero(
; CHECK: store i32 2, ptr addrspace(3) %q
define void @object_at_zero(ptr addrspace(3) noalias %p) {
entry:
  %c = icmp eq ptr addrspace(3) %p, null
  br i1 %c, label %zero, label %exit
zero:
  %q = getelementptr i8, ptr addrspace(3) %p, i32 4
  store i32 2, ptr addrspace(3) %q
  br label %exit
exit:
  ret void
}

; CHECK-LABEL: @led_back(
; CHECK: store i1 false, ptr %q
define void @led_back(ptr %p) {
entry:
  %z = getelementptr i8, ptr %p, i64 -4096
  %c = icmp eq ptr %z, null
  br i1 %c, label %zero, label %exit
zero:
  %q = getelementptr i8, ptr %z, i64 4096
  %again = icmp ne ptr %z, null
  store i1 %again, ptr %q
  br label %exit
exit:
  ret void
}
