declare void @spin(i32) memory(none) nounwind
define void @src_mp() {
e: br label %l
l: %i = phi i32 [0,%e],[%j,%l]
 call void @spin(i32 %i)
 %j = add i32 %i, 1
 %c = icmp ult i32 %j, 100
 br i1 %c, label %l, label %x
x: ret void }
define void @tgt_mp() {
e: br label %l
l: %i = phi i32 [0,%e],[%j,%l]
 call void @spin(i32 %i)
 %j = add i32 %i, 1
 %c = icmp ult i32 %j, 100
 br i1 %c, label %l, label %x, !llvm.loop !0
x: ret void }
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
