; RUN: midend-opt -passes=early-cse,instcombine,dse,memcpyopt,gvn -S %s | FileCheck %s
; A write that leaves the bytes as they are may still give them the type by which they are read.

; CHECK-LABEL: @another_struct
; CHECK-NOT: ret i32 1
; CHECK: }
define i32 @another_struct(ptr %p, ptr %q, i32 %v) {
  store i32 1, ptr %q, !tbaa !6
  store i32 %v, ptr %p, !tbaa !5
  store i32 %v, ptr %p, !tbaa !6
  %r = load i32, ptr %q, !tbaa !6
  ret i32 %r
}

; CHECK-LABEL: @no_tag
; CHECK-NOT: ret i32 1
; CHECK: }
define i32 @no_tag(ptr %p, ptr %q, ptr %r) {
  store i32 1, ptr %q, !tbaa !5
  store i32 7, ptr %r, !tbaa !6
  %v = load i32, ptr %p
  store i32 %v, ptr %p
  %x = load i32, ptr %q, !tbaa !5
  ret i32 %x
}

; CHECK-LABEL: @moved_onto_itself
; CHECK-NOT: ret i32 1
; CHECK: }
define i32 @moved_onto_itself(ptr %p, ptr %q, ptr %r, i64 %n) {
  store i32 1, ptr %q, !tbaa !5
  store i32 7, ptr %r, !tbaa !6
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %p, i64 %n, i1 false)
  %x = load i32, ptr %q, !tbaa !5
  ret i32 %x
}

; CHECK-LABEL: @filled_again
; CHECK-COUNT-2: @llvm.memset
define i32 @filled_again(ptr %p, ptr %out) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 64, i1 false), !tbaa !5
  %seen = call i32 @reads(ptr %p) memory(argmem: read) nounwind willreturn
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 64, i1 false)
  ret i32 %seen
}

; CHECK-LABEL: @one_byte_of_a_union
; CHECK: store i8
define void @one_byte_of_a_union(ptr %p) {
  %v = load i8, ptr %p, !tbaa !{!1, !1, i64 0}
  store i8 %v, ptr %p, !tbaa !{!1, !1, i64 0}
  ret void
}

declare i32 @reads(ptr)

!0 = !{!"root"}
!1 = !{!"omnipotent char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"S", !2, i64 0}
!4 = !{!"T", !2, i64 0}
!5 = !{!3, !2, i64 0}
!6 = !{!4, !2, i64 0}
