!0 = distinct !{!0}
!1 = distinct !{!1,!0}
!2 = !{!1}
declare i32 @memcmp(ptr,ptr,i64)
define i1 @src(ptr %p, ptr %q) {
store i32 1, ptr %p, !alias.scope !2
%a = load i32, ptr %q, !noalias !2
%b = call i32 @memcmp(ptr %p, ptr %q, i64 4)
%r = icmp eq i32 0, %b
ret i1 %r
}
define i1 @tgt(ptr %p, ptr %q) {
store i32 1, ptr %p, !alias.scope !2
%a = load i32, ptr %q, !noalias !2
%b = call i32 @memcmp(ptr %p, ptr %q, i64 4), !noalias !2
%r = icmp eq i32 0, %b
ret i1 %r
}
