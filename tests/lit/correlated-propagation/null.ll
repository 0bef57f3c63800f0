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

; A pointer at address 0 may still lead back to its object, which null does not.
; CHECK-LABEL: @keeps_provenance(
; CHECK: ret ptr %p
define ptr @keeps_provenance(ptr %p, ptr %q) {
  %c = icmp eq ptr %p, null
  br i1 %c, label %zero, label %other
zero:
  ret ptr %p
other:
  ret ptr %q
}

; CHECK-LABEL: @gains_provenance(
; CHECK: ret ptr %p
; CHECK-LABEL: @object_at_null(
; CHECK: ret ptr %r
define ptr @gains_provenance(ptr %p) {
entry:
  %c = icmp eq ptr %p, null
  br i1 %c, label %join, label %other
other:
  br label %join
join:
  %r = phi ptr [ null, %entry ], [ %p, %other ]
  ret ptr %r
}

define ptr @object_at_null(ptr %p) null_pointer_is_valid {
entry:
  %c = icmp eq ptr %p, null
  br i1 %c, label %join, label %other
other:
  br label %join
join:
  %r = phi ptr [ null, %entry ], [ %p, %other ]
  ret ptr %r
}
