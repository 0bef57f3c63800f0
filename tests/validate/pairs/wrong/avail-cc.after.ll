declare extern_weak fastcc void @h()
define void @f() {
 ret void
}
