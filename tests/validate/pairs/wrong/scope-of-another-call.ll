; @peek(p) returns **p.
declare i32 @peek(ptr) memory(read) nounwind willreturn
define i32 @src(ptr noundef %p, ptr noundef %q) {
  %x = call i32 @peek(ptr %p), !noalias !2
  store ptr %q, ptr %p
  store i32 7, ptr %q, !alias.scope !2
  %y = call i32 @peek(ptr %p)
  %r = add i32 %x, %y
  ret i32 %r
}
define i32 @tgt(ptr noundef %p, ptr noundef %q) {
  %x = call i32 @peek(ptr %p), !noalias !2
  store ptr %q, ptr %p
  store i32 7, ptr %q, !alias.scope !2
  %y = call i32 @peek(ptr %p), !noalias !2
  %r = add i32 %x, %y
  ret i32 %r
}
!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
