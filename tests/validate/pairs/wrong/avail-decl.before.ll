@x = external global i32
define available_externally void @h() {
 store i32 1, ptr @x
 ret void
}
define void @f() {
 ret void
}
