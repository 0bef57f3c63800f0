define void @src(ptr noundef initializes((0, 4)) %p) {
  store i32 1, ptr %p
  store volatile i32 2, ptr %p
  ret void
}
define void @tgt(ptr noundef initializes((0, 4)) %p) {
  store volatile i32 2, ptr %p
  ret void
}
