define void @src(ptr %p, <2 x i32> %v) {
  call void @llvm.masked.store.v2i32.p0(<2 x i32> %v, ptr align 4 %p, <2 x i1> <i1 true, i1 undef>)
  ret void
}
define void @tgt(ptr %p, <2 x i32> %v) {
  ret void
}
