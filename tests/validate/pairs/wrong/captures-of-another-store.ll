define void @src(ptr noundef %p, ptr noundef %x) {
  store ptr %x, ptr %p, !captures !0
  store ptr %x, ptr %p
  ret void
}
define void @tgt(ptr noundef %p, ptr noundef %x) {
  store ptr %x, ptr %p, !captures !0
  ret void
}
declare void @look(ptr)
declare void @write_through(ptr)
define void @src_calls(ptr noundef %p, ptr noundef %x) {
  store ptr %x, ptr %p, !captures !0
  call void @look(ptr %p)
  store ptr %x, ptr %p
  call void @write_through(ptr %p)
  ret void
}
define void @tgt_calls(ptr noundef %p, ptr noundef %x) {
  store ptr %x, ptr %p, !captures !0
  call void @look(ptr %p)
  store ptr %x, ptr %p, !captures !0
  call void @write_through(ptr %p)
  ret void
}
!0 = !{!"address"}
