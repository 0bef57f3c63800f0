define void @src(ptr %slot, ptr %p, ptr %q) {
  store ptr %p, ptr %slot, !captures !0
  store ptr %q, ptr %slot
  ret void
}
define void @tgt(ptr %slot, ptr %p, ptr %q) {
  store ptr %q, ptr %slot, !captures !0
  ret void
}
!0 = !{!"address"}
