define i32 @src(ptr %p) {
  %a = load i32, ptr %p, !invariant.group !0
  %n = add i32 %a, 1
  store i32 %n, ptr %p
  %b = load i32, ptr %p
  ret i32 %b
}
define i32 @tgt(ptr %p) {
  %a = load i32, ptr %p, !invariant.group !0
  %n = add i32 %a, 1
  store i32 %n, ptr %p
  %b = load i32, ptr %p, !invariant.group !0
  ret i32 %b
}
!0 = !{}
