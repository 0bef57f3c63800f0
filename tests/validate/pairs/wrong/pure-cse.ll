!0 = distinct !{!0}
!1 = distinct !{!1,!0}
!2 = !{!1}
declare i32 @rd(ptr) memory(argmem: read) nounwind willreturn
define i32 @src(ptr %p, ptr %q, i1 noundef %c) {
store i32 1, ptr %q, !alias.scope !2
br i1 %c, label %a, label %b
a:
%x = call i32 @rd(ptr %p), !noalias !2
ret i32 %x
b:
%y = call i32 @rd(ptr %p)
ret i32 %y
}
define i32 @tgt(ptr %p, ptr %q, i1 noundef %c) {
store i32 1, ptr %q, !alias.scope !2
%x = call i32 @rd(ptr %p), !noalias !2
ret i32 %x
}
