; The loop that is marked parallel now carries a dependence.
define void @src(ptr noundef %a) {
entry:
  br label %outer
outer:
  %i = phi i64 [0, %entry], [%i.n, %latch]
  br label %inner
inner:
  %j = phi i64 [0, %outer], [%j.n, %inner]
  %p = getelementptr inbounds [1000 x i32], ptr %a, i64 %i, i64 %j
  %x = load i32, ptr %p, !llvm.access.group !0
  %y = add i32 %x, 1
  %q = getelementptr inbounds i32, ptr %p, i64 1000
  store i32 %y, ptr %q, !llvm.access.group !0
  %j.n = add nsw i64 %j, 1
  %m = icmp slt i64 %j.n, 1000
  br i1 %m, label %inner, label %latch, !llvm.loop !2
latch:
  %i.n = add nsw i64 %i, 1
  %k = icmp slt i64 %i.n, 1000
  br i1 %k, label %outer, label %done
done:
  ret void
}
define void @tgt(ptr noundef %a) {
entry:
  br label %outer
outer:
  %j = phi i64 [0, %entry], [%j.n, %latch]
  br label %inner
inner:
  %i = phi i64 [0, %outer], [%i.n, %inner]
  %p = getelementptr inbounds [1000 x i32], ptr %a, i64 %i, i64 %j
  %x = load i32, ptr %p, !llvm.access.group !0
  %y = add i32 %x, 1
  %q = getelementptr inbounds i32, ptr %p, i64 1000
  store i32 %y, ptr %q, !llvm.access.group !0
  %i.n = add nsw i64 %i, 1
  %m = icmp slt i64 %i.n, 1000
  br i1 %m, label %inner, label %latch, !llvm.loop !3
latch:
  %j.n = add nsw i64 %j, 1
  %k = icmp slt i64 %j.n, 1000
  br i1 %k, label %outer, label %done
done:
  ret void
}
!0 = distinct !{}
!1 = !{!"llvm.loop.parallel_accesses", !0}
!2 = distinct !{!2, !1}
!3 = distinct !{!3, !1}
