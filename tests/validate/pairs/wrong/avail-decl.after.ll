@x = external global i32
declare void @h() memory(none) noreturn
define void @f() {
 ret void
}
