define void @src(ptr %a, i64 %n) {
e:
  br label %h
h:
  %i = phi i64 [0,%e],[%i1,%h]
  %i1 = add nuw nsw i64 %i, 1
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %q = getelementptr inbounds i32, ptr %a, i64 %i1
  %v = load i32, ptr %p, !llvm.access.group !0
  store i32 %v, ptr %q, !llvm.access.group !1
  %d = icmp eq i64 %i1, %n
  br i1 %d, label %x, label %h, !llvm.loop !2
x:
  ret void
}
define void @tgt(ptr %a, i64 %n) {
e:
  br label %h
h:
  %i = phi i64 [0,%e],[%i1,%h]
  %i1 = add nuw nsw i64 %i, 1
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %q = getelementptr inbounds i32, ptr %a, i64 %i1
  %v = load i32, ptr %p, !llvm.access.group !0
  store i32 %v, ptr %q, !llvm.access.group !1
  %d = icmp eq i64 %i1, %n
  br i1 %d, label %x, label %h, !llvm.loop !4
x:
  ret void
}
!0 = distinct !{}
!1 = distinct !{}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.parallel_accesses", !0}
!4 = distinct !{!4, !5}
!5 = !{!"llvm.loop.parallel_accesses", !0, !1}
