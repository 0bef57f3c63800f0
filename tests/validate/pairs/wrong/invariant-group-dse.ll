define void @src_dse(ptr %p) {
  store i32 1, ptr %p, !invariant.group !0
  store i32 2, ptr %p
  ret void
}
define void @tgt_dse(ptr %p) {
  store i32 2, ptr %p, !invariant.group !0
  ret void
}
!0 = !{}
