define void @src(ptr noundef %a) {
e:
  br label %o
o:
  %i = phi i64 [0,%e],[%i1,%ol]
  br label %in
in:
  %j = phi i64 [0,%o],[%j1,%in]
  %p = getelementptr i32, ptr %a, i64 %i
  %v = load i32, ptr %p, !llvm.access.group !0
  %w = add i32 %v, 1
  store i32 %w, ptr %p, !llvm.access.group !0
  %j1 = add i64 %j, 1
  %c = icmp ult i64 %j1, 4
  br i1 %c, label %in, label %ol
ol:
  %i1 = add i64 %i, 1
  %d = icmp ult i64 %i1, 4
  br i1 %d, label %o, label %x, !llvm.loop !1
x:
  ret void
}
define void @tgt(ptr noundef %a) {
e:
  br label %o
o:
  %i = phi i64 [0,%e],[%i1,%ol]
  br label %in
in:
  %j = phi i64 [0,%o],[%j1,%in]
  %p = getelementptr i32, ptr %a, i64 %j
  %v = load i32, ptr %p, !llvm.access.group !0
  %w = add i32 %v, 1
  store i32 %w, ptr %p, !llvm.access.group !0
  %j1 = add i64 %j, 1
  %c = icmp ult i64 %j1, 4
  br i1 %c, label %in, label %ol
ol:
  %i1 = add i64 %i, 1
  %d = icmp ult i64 %i1, 4
  br i1 %d, label %o, label %x, !llvm.loop !3
x:
  ret void
}
!0 = distinct !{}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.parallel_accesses", !0}
!3 = distinct !{!3, !2}
