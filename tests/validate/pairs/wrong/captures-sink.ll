define void @src_sink(ptr %slot, ptr %p, ptr %q, i1 %c) {
  store ptr %p, ptr %slot, !captures !0
  br i1 %c, label %t, label %e
t:
  store ptr %q, ptr %slot
  br label %e
e:
  ret void
}
define void @tgt_sink(ptr %slot, ptr %p, ptr %q, i1 %c) {
  %v = select i1 %c, ptr %q, ptr %p
  store ptr %v, ptr %slot, !captures !0
  ret void
}
!0 = !{!"address"}
