; RUN: midend-opt -passes=gvn -S %s | FileCheck %s
; RUN: midend-opt -passes=early-cse -S %s | FileCheck %s

; The two addresses are equal, but what is invariant through the old one is not through the new.
; CHECK: %v = load i32, ptr %new
@slot = global [2 x i32] zeroinitializer
declare ptr @llvm.launder.invariant.group.p0(ptr)
define void @rebuild(ptr %p) noinline {
  %l = call ptr @llvm.launder.invariant.group.p0(ptr %p)
  %a = getelementptr i8, ptr %l, i64 4
  store i32 2, ptr %a, !invariant.group !0
  ret void
}
define i32 @f(ptr %p) noinline {
  %old = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %old, !invariant.group !0
  call void @rebuild(ptr %p)
  %q = call ptr @llvm.launder.invariant.group.p0(ptr %p)
  %new = getelementptr i8, ptr %q, i64 4
  %same = icmp eq ptr %new, %old
  br i1 %same, label %yes, label %no
yes:
  %v = load i32, ptr %new, !invariant.group !0
  ret i32 %v
no:
  ret i32 9
}
!0 = !{}
