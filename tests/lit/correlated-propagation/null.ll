; RUN: midend-opt -passes=correlated-propagation -S %s | FileCheck %s

; CHECK-LABEL: @empty_access(
; CHECK: ret i1 %r
define i1 @empty_access(ptr %p) {
  %v = load {}, ptr %p
  %r = icmp eq ptr %p, null
  ret i1 %r
}

; Outside address space 0, an object may lie at null.
; CHECK-LABEL: @other_address_space(
; CHECK-NOT: ret i1 false
define i1 @other_address_space() {
  %r = icmp eq ptr addrspace(1) getelementptr inbounds (i8, ptr addrspace(1) inttoptr (i64 4 to ptr addrspace(1)), i64 -4), null
  ret i1 %r
}
