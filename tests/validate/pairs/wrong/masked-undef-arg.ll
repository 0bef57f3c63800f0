define i32 @src_arg(ptr dereferenceable(8) align 4 %p, i1 %c, i32 noundef %x) {
  %f = insertelement <2 x i1> <i1 true, i1 true>, i1 %c, i32 1
  %v = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 4 %p, <2 x i1> %f, <2 x i32> zeroinitializer)
  %e = extractelement <2 x i32> %v, i32 0
  ret i32 %e
}
define i32 @tgt_arg(ptr dereferenceable(8) align 4 %p, i1 noundef %c, i32 noundef %x) {
  %e = load i32, ptr %p
  ret i32 %e
}
