define available_externally void @h() {
 ret void
}
define void @f() {
 ret void
}
